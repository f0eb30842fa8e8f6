//! Removes dead blocks and needless branches, keeping the structure valid.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::editor::Editor;
use super::flow::Flow;
use super::{Block, Function, Id, IdMap, Inst, Op, Operand, Unsupported};
use crate::ir::BlockId;

pub fn tidy(editor: &mut Editor, function: &mut Function) -> Result<(), Unsupported> {
    if let [only] = &function.blocks[..]
        && only.terminator.targets().next().is_none()
        && only.merge().is_none()
        && !only.has_phis()
    {
        return Ok(());
    }
    let flow = Flow::new(function);
    let is_in_order =
        flow.cfg.order.len() == function.blocks.len() && flow.structured_order.is_sorted();
    drop_unreachable(editor, function, &flow)?;
    let flow = if is_in_order { flow } else { Flow::new(function) };
    if dissolve_selections(editor, function, &flow) | dissolve_loops(editor, function, &flow) {
        drop_unreachable(editor, function, &Flow::new(function))?;
    }
    join_blocks(function);
    Ok(())
}

/// Also puts the blocks in structured order, and gives each phi one input a predecessor.
fn drop_unreachable(
    editor: &mut Editor,
    function: &mut Function,
    flow: &Flow,
) -> Result<(), Unsupported> {
    let labels: Vec<Id> = function.blocks.iter().map(|block| block.label).collect();
    let mut blocks: Vec<Option<Block>> = function.blocks.drain(..).map(Some).collect();
    // A continue target that nothing reaches must still branch to its header.
    let mut idle_latches = FxHashMap::default();
    for &at in &flow.structured_order {
        let Some(mut block) = blocks[at.index()].take() else { continue };
        if !flow.cfg.is_reachable(at) {
            function.blocks.push(match idle_latches.get(&block.label) {
                Some(&header) => Block::jumping(block.label, header),
                None => Block::unreachable(block.label),
            });
            continue;
        }
        let mut parents: SmallVec<[Id; 4]> =
            flow.cfg.predecessors(at).iter().map(|from| labels[from.index()]).collect();
        let reachable_parents = parents.len();
        if let Some(latch) = block.declared_exits().nth(1) {
            if !flow.cfg.is_reachable(flow.block(latch)) {
                idle_latches.insert(latch, block.label);
                parents.push(latch);
            } else if !flow.cfg.is_loop_header(at) {
                return Err(Unsupported::ControlFlow);
            }
        }
        for phi in block.insts.iter_mut().filter(|inst| inst.op == Op::Phi) {
            if parents.len() == reachable_parents
                && phi.phi_inputs().map(|(_, parent)| parent).eq(parents.iter().copied())
                && phi.operands.len() % 2 == 0
            {
                continue;
            }
            let inputs: FxHashMap<Id, Id> =
                phi.phi_inputs().map(|(value, parent)| (parent, value)).collect();
            phi.operands.clear();
            for (index, &parent) in parents.iter().enumerate() {
                let value = inputs.get(&parent).copied().filter(|_| index < reachable_parents);
                let value = value.unwrap_or_else(|| editor.undefined(phi.ty));
                phi.operands.extend([value, parent].map(Operand::Id));
            }
        }
        function.blocks.push(block);
    }
    Ok(())
}

/// Turns a selection into a jump if its branch is decided, or if all its arms are empty.
fn dissolve_selections(editor: &Editor, function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &header in flow.cfg.order.iter().rev() {
        let block = &function.blocks[header.index()];
        let Some(merge) =
            block.merge().filter(|merge| merge.op == Op::SelectionMerge).map(|merge| merge.word(0))
        else {
            continue;
        };
        // Breaks from deeper inside need the construct to stay.
        let has_plain_exit = match *flow.cfg.predecessors(flow.block(merge)) {
            [] => true,
            [from] => {
                let last = &function.blocks[from.index()];
                from == header
                    || flow.construct(from) == Some(header)
                        && last.terminator.op == Op::Branch
                        && !last.is_loop_header()
            }
            _ => false,
        };
        let is_empty = !function.blocks[flow.block(merge).index()].has_phis()
            && block
                .terminator
                .targets()
                .all(|arm| is_idle_until(editor, function, flow, arm, merge));
        let target = decided_target(editor, &block.terminator).filter(|_| has_plain_exit);
        if let Some(target) = if is_empty { Some(merge) } else { target } {
            let block = &mut function.blocks[header.index()];
            block.insts.pop();
            block.terminator = Inst::jump(target);
            changed = true;
        }
    }
    changed
}

/// Turns a loop whose back edge is never taken into plain code, or into a selection if one test
/// may leave it early.
fn dissolve_loops(editor: &Editor, function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &header in &flow.cfg.order {
        let block = |at: BlockId| &function.blocks[at.index()];
        let [merge, latch] = Vec::from_iter(block(header).declared_exits())[..] else { continue };
        let latch = flow.block(latch);
        let &[last] = flow.cfg.predecessors(latch) else { continue };
        let is_plain = |at: BlockId, op: Op| {
            block(at).terminator.op == op
                && (at == header
                    || flow.construct(at) == Some(header) && block(at).merge().is_none())
        };
        let mut tests = flow.cfg.predecessors(flow.block(merge)).to_vec();
        tests.retain(|&from| from != latch);
        if decided_target(editor, &block(latch).terminator) != Some(merge)
            || latch == header
            || block(latch).merge().is_some()
            || !is_plain(last, Op::Branch)
            || tests.len() > 1
            || !tests
                .iter()
                .all(|&it| is_plain(it, Op::BranchConditional) && flow.cfg.dominates(it, last))
            || !tests.contains(&header) && !is_plain(header, Op::Branch)
        {
            continue;
        }
        function.blocks[header.index()].insts.pop();
        function.blocks[latch.index()].terminator = Inst::jump(merge);
        for test in tests {
            let operands = [Operand::Id(merge), Operand::Literal(0)];
            function.blocks[test.index()].insts.push(Inst::new(Op::SelectionMerge, 0, 0, operands));
        }
        changed = true;
    }
    changed
}

fn decided_target(editor: &Editor, branch: &Inst) -> Option<Id> {
    match branch.op {
        Op::Switch => (branch.operands.len() == 2).then(|| branch.word(1)),
        Op::BranchConditional => {
            Some(branch.word(if editor.constant_value(branch.word(0))?.bits != 0 { 1 } else { 2 }))
        }
        _ => None,
    }
}

/// Whether control passes from `start` to `end` through empty blocks.
fn is_idle_until(editor: &Editor, function: &Function, flow: &Flow, start: Id, end: Id) -> bool {
    let step = |&label: &Id| {
        let at: BlockId = flow.block(label);
        let block = &function.blocks[at.index()];
        let next = block.terminator.word(0);
        let is_idle = block.terminator.op == Op::Branch
            && block.insts.iter().all(|inst| editor.is_marker(inst));
        let stays_inside = flow.construct(at).is_some_and(|header| {
            function.blocks[header.index()].declared_exits().next() == Some(end)
        });
        (is_idle && stays_inside && flow.cfg.rank(flow.block(next)) > flow.cfg.rank(at))
            .then_some(next)
    };
    std::iter::successors(Some(start), step).any(|label| label == end)
}

/// Appends to each block a successor that has no other predecessor and no structural role.
fn join_blocks(function: &mut Function) {
    let mut entries: FxHashMap<Id, u32> = FxHashMap::default();
    for target in function.blocks.iter().flat_map(|block| block.terminator.targets()) {
        *entries.entry(target).or_default() += 1;
    }
    let declared: FxHashSet<Id> = function.blocks.iter().flat_map(Block::declared_exits).collect();
    let mut parents = IdMap::default();
    let mut joined: Vec<Block> = Vec::new();
    for mut block in function.blocks.drain(..) {
        let is_plain = entries.get(&block.label) == Some(&1)
            && !declared.contains(&block.label)
            && !block.is_loop_header();
        match joined.last_mut() {
            Some(last)
                if is_plain
                    && last.terminator == Inst::jump(block.label)
                    && last.merge().is_none() =>
            {
                for phi in block.insts.iter_mut().filter(|inst| inst.op == Op::Phi) {
                    *phi = Inst::with_ids(Op::CopyObject, phi.ty, phi.id, [phi.word(0)]);
                }
                last.insts.append(&mut block.insts);
                last.terminator = block.terminator;
                parents.insert(block.label, last.label);
            }
            _ => joined.push(block),
        }
    }
    function.blocks = joined;
    function.reparent_phis(&parents);
}
