//! Writes an optimized function back as SPIR-V.

mod branch;
mod gather;
mod packs;
mod phis;
mod spell;

use super::debug::{DebugOp, VALUE_OPERAND};
use super::editor::Editor;
use super::flow::Flow;
use super::formula::Lanes;
use super::modes::Modes;
use super::origin::{Origin, Read, Role};
use super::preshaded::load_member;
use super::{Function, Id, Inst, Op, Operand, Unsupported};
use crate::ir::{self, Cfg, Exit, Point, Schedule};
use crate::preshader::Loads;
use branch::decide_branch;
use gather::Emitter;
pub use packs::Style;
use packs::{Request, Step};
use phis::{Handover, Phis, plan_phis, vectors_of};

pub struct Optimized<'a> {
    pub ir: &'a mut ir::Function,
    pub origin: &'a Origin,
    pub schedule: &'a Schedule,
    pub style: Style,
    pub loads: &'a Loads,
}

/// Replaces the lifted instructions of `function` with the optimized ones.
pub fn emit(
    editor: &mut Editor,
    modes: &Modes,
    function: &mut Function,
    optimized: Optimized<'_>,
    block_variable: Id,
) -> Result<(), Unsupported> {
    let Optimized { ir, origin, schedule, style, loads } = optimized;
    let (cfg, flow) = (ir.cfg(), Flow::new(function));
    let mut phis = plan_phis(editor, function, ir, &cfg, origin)?;
    let requests = requests(editor, ir, &cfg, origin, &phis);
    let steps = packs::plan(ir, &cfg, schedule, &origin.recipes, requests, style);

    let homes = vec![None; ir.value_count()];
    let (gathered, block, insts) = Default::default();
    let mut emitter =
        Emitter { editor, modes, ir, cfg: &cfg, origin, homes, gathered, block, insts };
    emitter.house_inputs(function);
    for &(leaf, member) in loads {
        let (id, ty) = load_member(
            emitter.editor,
            block_variable,
            member,
            emitter.ir.ty(leaf),
            &mut emitter.insts,
        );
        emitter.define(&[leaf], id, ty);
    }
    for phi in &phis.new {
        emitter.block = phi.block;
        emitter.define(&phi.leaves, phi.inst.id, phi.inst.ty);
    }

    let (mut dead_ends, labels) =
        (Vec::new(), Vec::from_iter(function.blocks.iter().map(|it| it.label)));
    for at in cfg.dominator_order() {
        let block = &mut function.blocks[at.index()];
        let merge = block.merge().is_some().then(|| block.insts.pop()).flatten();
        emitter.block = at;
        emitter.write_body(std::mem::take(&mut block.insts), &steps[at.index()])?;
        phis.hand_over(&mut emitter, block.label)?;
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
            // A back edge that is never taken has to stay.
            Exit::Jump(next) if block.terminator.word(0) != labels[next.index()] => {
                let always = emitter.editor.plain_constant(ir::Const::bool(true));
                let ids = [always, labels[next.index()], block.terminator.word(0)];
                block.terminator = Inst::with_ids(Op::BranchConditional, 0, 0, ids);
            }
            _ => emitter.fill(&mut block.terminator, origin.roles[at.index()].last())?,
        }
        block.insts = std::mem::take(&mut emitter.insts);
        block.insts.extend(merge);
    }
    phis.write(function);
    function.blocks.extend(dead_ends);
    Ok(())
}

/// The vectors that kept instructions and phis read.
fn requests(
    editor: &Editor,
    ir: &ir::Function,
    cfg: &Cfg,
    origin: &Origin,
    phis: &Phis,
) -> Vec<Request> {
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
            reads.map(of_read).chain(phis.handovers[block.index()].iter().map(of_handover))
        {
            for (lanes, ty) in vectors_of(editor, &lanes, ty) {
                requests.push(Request { lanes, signed: editor.is_signed(ty), at });
            }
        }
    }
    requests
}

fn lanes_read(editor: &Editor, ir: &ir::Function, read: &Read) -> Lanes {
    ir.uses[read.first.index()..][..editor.lane_count(read.ty)]
        .iter()
        .map(|used| used.value)
        .collect()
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
            let Some((lanes, &ty)) = origin.lanes.get(id).zip(origin.types.get(*id)) else {
                continue;
            };
            let lanes: Lanes = lanes.iter().map(|&lane| self.ir.successor(lane)).collect();
            *id = self.gather(&lanes, ty).unwrap_or_else(|_| self.editor.undefined(ty));
        }
    }
}
