//! Writes a branch whose outcome is known.

use crate::ir::{BlockId, Const};
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Block, Id, Inst, Op};

/// Makes `branch` always go to `next`, within what structured control flow
/// allows. Tidying then simplifies it. May need a new block for the dead edge.
pub fn decide_branch(
    editor: &mut Editor,
    flow: &Flow,
    at: BlockId,
    branch: &mut Inst,
    is_selection: bool,
    next: BlockId,
) -> Option<Block> {
    let (live, dead): (Vec<Id>, Vec<Id>) =
        branch.targets().partition(|&label| flow.block(label) == next);
    let live = *live.first()?;
    let back_edge = dead.into_iter().find(|&label| flow.cfg.dominates(flow.block(label), at));
    let dead_end = (branch.op == Op::BranchConditional && is_selection).then(|| editor.fresh_id());
    *branch = match dead_end.or(back_edge) {
        Some(dead) => Inst::with_ids(
            Op::BranchConditional,
            0,
            0,
            [editor.plain_constant(Const::bool(true)), live, dead],
        ),
        None if is_selection => {
            Inst::with_ids(Op::Switch, 0, 0, [editor.plain_constant(Const::i32(0)), live])
        }
        None => Inst::jump(live),
    };
    dead_end.map(Block::unreachable)
}
