//! Writes an optimized function back as SPIR-V.

mod gather;
mod packs;
mod spell;

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use super::debug::{DebugOp, VALUE_OPERAND};
use super::editor::Editor;
use super::flow::Flow;
use super::formula::Lanes;
use super::lift::{Origin, Read, Role};
use super::modes::Modes;
use super::{Block, Function, Id, Inst, Op, Operand, Unsupported};
use crate::ir::{self, BlockId, Cfg, Const, Exit, Point, Schedule, Source};
use gather::Home;
use packs::{Request, Step};

/// A phi to be written: some live lanes of one vector of an original phi.
struct Phi {
    block: BlockId,
    leaves: Lanes,
    inst: Inst,
}

/// Lanes that a predecessor must hand to a phi.
struct Handover {
    lanes: Lanes,
    ty: Id,
    phi: usize,
}

struct Emitter<'a> {
    editor: &'a mut Editor,
    modes: &'a Modes,
    ir: &'a ir::Function,
    cfg: &'a Cfg,
    origin: &'a Origin,
    homes: Vec<Option<Home>>,
    /// Lanes that have been assembled in a type, and the block where that was done.
    gathered: FxHashMap<(Lanes, Id), (Id, BlockId)>,
    block: BlockId,
    insts: Vec<Inst>,
}

/// How vectors may be formed.
#[derive(Clone, Copy)]
pub struct Style {
    pub vector_bitfield_extracts: bool,
}

pub struct Optimized<'a> {
    pub ir: &'a mut ir::Function,
    pub origin: &'a Origin,
    pub schedule: &'a Schedule,
    pub style: Style,
}

/// Replaces the lifted instructions of `function` with the optimized ones.
pub fn emit(
    editor: &mut Editor,
    modes: &Modes,
    function: &mut Function,
    optimized: Optimized<'_>,
) -> Result<(), Unsupported> {
    let Optimized { ir, origin, schedule, style } = optimized;
    let (cfg, flow) = (ir.cfg(), Flow::new(function));
    let (mut phis, handovers) = plan_phis(editor, function, ir, &cfg, origin)?;
    let mut requests = Vec::new();
    for &block in &cfg.order {
        let reads = origin.roles[block.index()].iter().flat_map(|role| match role {
            Role::Kept(reads) => &reads[..],
            _ => &[],
        });
        let of_read = |read: &Read| (lanes_read(editor, ir, read), read.ty, ir[read.first].at);
        let of_handover =
            |handover: &Handover| (handover.lanes.clone(), handover.ty, Point::end_of(block));
        for (lanes, ty, at) in
            reads.map(of_read).chain(handovers[block.index()].iter().map(of_handover))
        {
            for (lanes, ty) in vectors_of(editor, &lanes, ty) {
                requests.push(Request { lanes, signed: editor.is_signed(ty), at });
            }
        }
    }
    let steps = packs::plan(ir, &cfg, schedule, &origin.recipes, requests, style);

    let homes = vec![None; ir.value_count()];
    let (gathered, block, insts) = Default::default();
    let mut emitter =
        Emitter { editor, modes, ir, cfg: &cfg, origin, homes, gathered, block, insts };
    emitter.house_inputs(function);
    for phi in &phis {
        emitter.block = phi.block;
        emitter.define(&phi.leaves, phi.inst.id, phi.inst.ty);
    }

    let order = cfg.dominator_order();
    let mut kept_phi_inputs = vec![Vec::new(); function.blocks.len()];
    for (block, roles) in function.blocks.iter().zip(&origin.roles) {
        for (phi, role) in block.insts.iter().zip(roles).filter(|(inst, _)| inst.op == Op::Phi) {
            let Role::Kept(reads) = role else { continue };
            reads.iter().for_each(|read| {
                kept_phi_inputs[emitter.ir[read.first].at.block.index()].push((phi.id, *read))
            });
        }
    }
    let mut patches: FxHashMap<(Id, usize), Id> = FxHashMap::default();
    let mut dead_ends = Vec::new();
    for at in order {
        let block = &mut function.blocks[at.index()];
        let merge = block.merge().is_some().then(|| block.insts.pop()).flatten();
        emitter.block = at;
        emitter.write_body(std::mem::take(&mut block.insts), &steps[at.index()])?;
        for handover in &handovers[at.index()] {
            let value = emitter.gather(&handover.lanes, handover.ty)?;
            phis[handover.phi].inst.operands.extend([value, block.label].map(Operand::Id));
        }
        for (phi, read) in &kept_phi_inputs[at.index()] {
            patches.insert((*phi, read.position), emitter.gather_read(read)?);
        }
        match emitter.ir.blocks[at.index()].exit {
            Exit::Jump(next) if block.terminator.op != Op::Branch => {
                let is_selection =
                    merge.as_ref().is_some_and(|merge| merge.op == Op::SelectionMerge);
                dead_ends.extend(decide_branch(
                    emitter.editor,
                    &flow,
                    at,
                    &mut block.terminator,
                    is_selection,
                    next,
                ));
            }
            _ => emitter.fill(&mut block.terminator, origin.roles[at.index()].last())?,
        }
        block.insts = std::mem::take(&mut emitter.insts);
        block.insts.extend(merge);
    }

    for group in phis.chunk_by(|a, b| a.block == b.block) {
        let insts = group.iter().map(|phi| phi.inst.clone());
        function.blocks[group[0].block.index()].insts.splice(0..0, insts);
    }
    for block in &mut function.blocks {
        block.insts.sort_by_key(|inst| !matches!(inst.op, Op::Phi | Op::Variable));
        for phi in block.insts.iter_mut().filter(|inst| inst.op == Op::Phi) {
            let id = phi.id;
            phi.ids_mut().enumerate().for_each(|(position, input)| {
                *input = *patches.get(&(id, position)).unwrap_or(input)
            });
        }
    }
    function.blocks.extend(dead_ends);
    Ok(())
}

fn lanes_read(editor: &Editor, ir: &ir::Function, read: &Read) -> Lanes {
    ir.uses[read.first.index()..][..editor.lane_count(read.ty)]
        .iter()
        .map(|used| used.value)
        .collect()
}

/// Splits the lanes of an aggregate into its vectors and scalars.
fn vectors_of(editor: &Editor, lanes: &[ir::Value], ty: Id) -> Vec<(Lanes, Id)> {
    let mut parts = Vec::new();
    let mut first = 0;
    while first < lanes.len() {
        let (_, part, _) = editor.descend(ty, first, |part| editor.is_scalar_or_vector(part));
        let end = (first + editor.lane_count(part).max(1)).min(lanes.len());
        parts.push((lanes[first..end].into(), part));
        first = end;
    }
    parts
}

/// The phis that are still needed, and for each block what it hands to them.
fn plan_phis(
    editor: &mut Editor,
    function: &Function,
    ir: &ir::Function,
    cfg: &Cfg,
    origin: &Origin,
) -> Result<(Vec<Phi>, Vec<Vec<Handover>>), Unsupported> {
    let live = ir.live_values(cfg);
    let mut phis = Vec::new();
    let mut handovers: Vec<Vec<Handover>> = function.blocks.iter().map(|_| Vec::new()).collect();
    for &block in &cfg.order {
        let insts = function.blocks[block.index()].insts.iter().zip(&origin.roles[block.index()]);
        for (original, _) in insts.filter(|(_, role)| matches!(role, Role::Phi)) {
            for (mut leaves, part) in vectors_of(editor, &origin.lanes[&original.id], original.ty) {
                leaves.retain(|leaf| live[leaf.index()]);
                let Some(&first) = leaves.first() else { continue };
                let ty = editor.numeric_type(ir.ty(first), editor.is_signed(part), leaves.len());
                let mut inputs: Vec<(BlockId, Lanes)> = Vec::new();
                for leaf in leaves.iter().filter_map(|&leaf| ir.as_leaf(leaf)) {
                    if !matches!(leaf.source, Source::Phi(_)) {
                        return Err(Unsupported::Types);
                    }
                    for (index, input) in ir.reachable_inputs(leaf, cfg).enumerate() {
                        if index == inputs.len() {
                            inputs.push((ir[input].at.block, Lanes::new()));
                        }
                        inputs[index].1.push(ir[input].value);
                    }
                }
                for (parent, lanes) in inputs {
                    handovers[parent.index()].push(Handover { lanes, ty, phi: phis.len() });
                }
                let id = editor.fresh_id();
                if editor.is_decorated(original.id, Decoration::RelaxedPrecision) {
                    editor.decorate(id, Decoration::RelaxedPrecision, None);
                }
                phis.push(Phi { block, leaves, inst: Inst::new(Op::Phi, ty, id, []) });
            }
        }
    }
    Ok((phis, handovers))
}

/// Makes `branch` always go to `next`, within what structured control flow
/// allows. Tidying then simplifies it. May need a new block for the dead edge.
fn decide_branch(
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

impl Emitter<'_> {
    /// Records where parameters and specialization constants are.
    fn house_inputs(&mut self, function: &Function) {
        let origin = self.origin;
        let mut inputs: Vec<(Id, Id)> =
            function.parameters().map(|parameter| (parameter.id, parameter.ty)).collect();
        let globals = origin.lanes.keys().filter_map(|&id| self.editor.global(id));
        inputs.extend(
            globals.filter(|global| global.op != Op::Undef).map(|global| (global.id, global.ty)),
        );
        // A scalar is a better home than a composite that holds it.
        inputs.sort_by_key(|&(id, ty)| (self.editor.lane_count(ty), id));
        for (id, ty) in inputs {
            if let Some(lanes) = origin.lanes.get(&id) {
                self.define(lanes, id, ty);
            }
        }
    }

    fn write_body(&mut self, insts: Vec<Inst>, steps: &[(u32, Step)]) -> Result<(), Unsupported> {
        let origin = self.origin;
        let mut steps = steps.iter().peekable();
        for ((mut inst, role), index) in
            insts.into_iter().zip(&origin.roles[self.block.index()]).zip(0..)
        {
            while let Some((_, step)) = steps.next_if(|(at, _)| *at <= index && inst.op != Op::Phi)
            {
                self.write_step(step)?;
            }
            if !matches!(role, Role::Kept(_)) {
                continue;
            }
            if self.editor.debug_op(&inst) == Some(DebugOp::DebugValue) {
                self.update_debug_value(&mut inst);
            } else if inst.op != Op::Phi {
                self.fill(&mut inst, Some(role))?;
            }
            if let Some(lanes) = origin.lanes.get(&inst.id) {
                self.define(lanes, inst.id, inst.ty);
            }
            self.insts.push(inst);
        }
        steps.try_for_each(|(_, step)| self.write_step(step))
    }

    fn gather_read(&mut self, read: &Read) -> Result<Id, Unsupported> {
        self.gather(&lanes_read(self.editor, self.ir, read), read.ty)
    }

    fn fill(&mut self, inst: &mut Inst, role: Option<&Role>) -> Result<(), Unsupported> {
        if let Some(Role::Kept(reads)) = role {
            for read in reads {
                inst.operands[read.position] = Operand::Id(self.gather_read(read)?);
            }
        }
        Ok(())
    }

    /// Debug information keeps no computation alive: a value that is gone becomes undefined.
    fn update_debug_value(&mut self, inst: &mut Inst) {
        let origin = self.origin;
        for id in inst.ids_mut().skip(VALUE_OPERAND - 1) {
            let Some((lanes, &ty)) = origin.lanes.get(id).zip(origin.types.get(id)) else {
                continue;
            };
            let lanes: Lanes = lanes.iter().map(|&lane| self.ir.successor(lane)).collect();
            *id = self.gather(&lanes, ty).unwrap_or_else(|_| self.editor.undefined(ty));
        }
    }
}
