//! Writes the phis below a switch as variables that are set before it.
//!
//! Mesa turns a switch into a row of `if`s, and cannot see that one of them is always taken. A phi
//! then seems to keep its value from the last trip of the loop around it, and holds a register
//! all the way round.

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::flow::Flow;
use super::{Function, Id, Inst, Op, Operand};
use crate::ir::BlockId;

pub fn demote_switch_phis(editor: &mut Editor, function: &mut Function, flow: &Flow) {
    let is_switch = |at: &BlockId| {
        function.blocks[at.index()].terminator.op == Op::Switch && flow.cfg.loop_depth(*at) > 0
    };
    let headers = Vec::from_iter(flow.cfg.order.iter().copied().filter(is_switch));
    if headers.is_empty() {
        return;
    }
    let blocks = function.blocks.iter().zip((0..).map(BlockId));
    let homes: FxHashMap<Id, BlockId> =
        blocks.flat_map(|(block, at)| block.insts.iter().map(move |it| (it.id, at))).collect();
    let forks = function.blocks.iter().filter(|block| block.terminator.op != Op::Branch);
    let forks: FxHashSet<Id> = forks.map(|block| block.label).collect();
    let mut variables = Vec::new();
    for header in headers {
        let merge = function.blocks[header.index()].declared_exits().next();
        let Some(merge) = merge.map(|label| flow.block(label)) else { continue };
        if flow.cfg.is_loop_header(merge) {
            continue;
        }
        let mut stores = Vec::new();
        let insts = &mut function.blocks[merge.index()].insts;
        for phi in insts.iter_mut().filter(|inst| inst.op == Op::Phi) {
            if editor.lanes(phi.ty).is_none() || !editor.has_only(phi.id, &[]) {
                continue;
            }
            let mut early: Vec<Id> = phi.phi_inputs().map(|input| input.0).collect();
            early.retain(|id| homes.get(id).is_none_or(|&home| flow.cfg.dominates(home, header)));
            early.sort_unstable();
            let direct = phi.phi_inputs().find(|input| flow.block(input.1) == header);
            let commonest = early.chunk_by(Id::eq).max_by_key(|run| run.len()).map(|run| run[0]);
            let first = direct.map(|input| input.0).or(commonest);
            let first = first.unwrap_or_else(|| editor.undefined(phi.ty));
            let (variable, ty) = (editor.fresh_id(), editor.local_pointer_type(phi.ty));
            let class = Operand::Literal(rspirv::spirv::StorageClass::Function as u32);
            variables.push(Inst::new(Op::Variable, ty, variable, [class]));
            stores.push((header, Inst::store(variable, first)));
            // A block that may also go on within the switch would leave its value behind.
            let is_needed = |&(value, _): &(Id, Id)| value != first;
            let needs_all = phi.phi_inputs().filter(is_needed).any(|it| forks.contains(&it.1));
            let inputs = phi.phi_inputs().filter(|input| needs_all || is_needed(input));
            stores.extend(
                inputs.map(|(value, from)| (flow.block(from), Inst::store(variable, value))),
            );
            *phi = Inst::with_ids(Op::Load, phi.ty, phi.id, [variable]);
        }
        insts.sort_by_key(|inst| inst.op != Op::Phi);
        for (at, store) in stores {
            let block = &mut function.blocks[at.index()];
            block.insts.insert(block.insts.len() - usize::from(block.merge().is_some()), store);
        }
    }
    function.blocks[0].insts.splice(0..0, variables);
}
