//! Promotes variables to SSA values.
//!
//! An aggregate is promoted whole, with inserts and extracts for its parts.
//! Lifting then sees through those, which splits it into scalars.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Cfg};
use crate::spirv::debug::{DebugOp, VALUE_OPERAND};
use crate::spirv::editor::Editor;
use crate::spirv::flow::{Flow, resolve};
use crate::spirv::types::Path;
use crate::spirv::{Function, Id, Inst, Op, Operand};

const PLAIN: [Decoration; 2] = [Decoration::RelaxedPrecision, Decoration::NoContraction];
const INTERFACE: [Decoration; 7] = [
    Decoration::RelaxedPrecision,
    Decoration::Location,
    Decoration::Component,
    Decoration::Index,
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Invariant,
];

struct Variable {
    id: Id,
    ty: Id,
    initial: Option<Id>,
    /// It must be written back before each return.
    is_output: bool,
    is_read: bool,
    /// Some block needs the value that it had on entry.
    crosses_blocks: bool,
    escapes: bool,
    stored_in: Vec<BlockId>,
    declarations: Vec<Inst>,
    /// Its values in the blocks that dominate the current one, innermost last.
    values: Vec<(BlockId, Id)>,
}

/// A variable's number, and the part of it that a pointer names.
type Place = (usize, Path);

pub fn is_candidate_global(editor: &Editor, id: Id, outputs_too: bool) -> bool {
    let Some((class, ty)) =
        editor.global_as(Op::Variable, id).and_then(|variable| editor.pointee(variable.ty))
    else {
        return false;
    };
    match class {
        StorageClass::Private => editor.has_only(id, &PLAIN),
        StorageClass::Output => {
            outputs_too && editor.is_scalar_or_vector(ty) && editor.has_only(id, &INTERFACE)
        }
        _ => false,
    }
}

/// Promotes the function's own variables and `globals`, which no callee may touch.
pub fn promote(editor: &mut Editor, function: &mut Function, globals: &[Id]) {
    let locals = function.blocks[0]
        .insts
        .iter()
        .filter(|inst| inst.op == Op::Variable && editor.has_only(inst.id, &PLAIN));
    let declared = locals.chain(globals.iter().filter_map(|&id| editor.global(id)));
    let mut variables: Vec<Variable> =
        declared.filter_map(|inst| Variable::new(editor, inst)).collect();
    let mut places = trace_uses(editor, function, &mut variables);
    places.retain(|_, (variable, _)| variables[*variable].is_promoted());
    if places.is_empty() {
        return;
    }
    let flow = Flow::new(function);
    let phis = place_phis(editor, &flow.cfg, function.blocks.len(), &variables);
    let mut renamer =
        Renamer { editor, cfg: &flow.cfg, variables, places, phis, loaded: FxHashMap::default() };
    let order = flow.cfg.dominator_order();
    for at in order {
        renamer.rename(function, &flow, at);
    }
    for (at, (block, phis)) in function.blocks.iter_mut().zip(&mut renamer.phis).enumerate() {
        for (_, phi) in phis.iter_mut() {
            // A continue target that nothing reaches is still a predecessor.
            let idle = block
                .declared_exits()
                .nth(1)
                .filter(|&latch| !flow.cfg.is_reachable(flow.block(latch)));
            if let Some(latch) = idle.filter(|_| flow.cfg.is_reachable(BlockId::new(at))) {
                phi.operands.extend([renamer.editor.undefined(phi.ty), latch].map(Operand::Id));
            }
        }
        block.insts.splice(0..0, phis.drain(..).map(|(_, phi)| phi));
    }
    function.substitute(&renamer.loaded);
}

impl Variable {
    fn new(editor: &Editor, inst: &Inst) -> Option<Self> {
        let (class, ty) = editor.pointee(inst.ty)?;
        editor.lanes(ty)?;
        Some(Self {
            id: inst.id,
            ty,
            initial: inst.ids().next(),
            is_output: class == StorageClass::Output,
            is_read: false,
            crosses_blocks: false,
            escapes: false,
            stored_in: Vec::new(),
            declarations: Vec::new(),
            values: Vec::new(),
        })
    }

    fn is_promoted(&self) -> bool {
        !self.escapes && (self.is_read || !self.is_output)
    }
}

/// Finds the pointers into each variable, and whether it is only loaded and stored at fixed places.
fn trace_uses(
    editor: &Editor,
    function: &Function,
    variables: &mut [Variable],
) -> FxHashMap<Id, Place> {
    let mut places: FxHashMap<Id, Place> = variables
        .iter()
        .enumerate()
        .map(|(at, variable)| (variable.id, (at, Path::new())))
        .collect();
    let accesses = function
        .insts()
        .filter(|inst| matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain));
    for access in accesses {
        let Some((variable, mut path)) = places.get(&access.word(0)).cloned() else { continue };
        let index = |id: Id| {
            editor
                .constant_value(id)
                .and_then(|index| index.bits.try_into().ok())
                .unwrap_or(u32::MAX)
        };
        path.extend(access.words_from(1).map(index));
        if editor.part_at(variables[variable].ty, path.iter().copied()).is_some()
            && editor.has_only(access.id, &PLAIN)
        {
            places.insert(access.id, (variable, path));
        }
    }
    for (block, at) in function.blocks.iter().zip(0..) {
        for inst in block.all_insts() {
            for (position, operand) in inst.operands.iter().enumerate() {
                let Operand::Id(id) = operand else { continue };
                let Some((variable, path)) = places.get(id) else { continue };
                let variable = &mut variables[*variable];
                let is_overwritten = inst.op == Op::Store && path.is_empty()
                    || variable.stored_in.last() == Some(&BlockId(at));
                variable.crosses_blocks |= variable.is_output
                    || matches!(inst.op, Op::Load | Op::Store) && !is_overwritten;
                match (inst.op, position) {
                    (Op::Load, 0) if inst.operands.len() == 1 => variable.is_read = true,
                    (Op::Store, 0) if inst.operands.len() == 2 => {
                        variable.stored_in.push(BlockId(at))
                    }
                    (Op::AccessChain | Op::InBoundsAccessChain, 0)
                        if places.contains_key(&inst.id) => {}
                    (_, VALUE_OPERAND) if editor.debug_op(inst) == Some(DebugOp::DebugDeclare) => {
                        variable.declarations.extend(path.is_empty().then(|| inst.clone()));
                    }
                    _ => variable.escapes = true,
                }
            }
        }
    }
    places
}

/// For each block, a phi without inputs for every variable whose stores meet there.
fn place_phis(
    editor: &mut Editor,
    cfg: &Cfg,
    block_count: usize,
    variables: &[Variable],
) -> Vec<Vec<(usize, Inst)>> {
    let mut frontiers: Vec<Vec<BlockId>> = vec![Vec::new(); block_count];
    for &join in &cfg.order {
        for &from in cfg.predecessors(join) {
            for block in std::iter::successors(Some(from), |&block| cfg.idom(block)) {
                let frontier = &mut frontiers[block.index()];
                if Some(block) == cfg.idom(join) || frontier.last() == Some(&join) {
                    break;
                }
                frontier.push(join);
            }
        }
    }
    let mut phis = vec![Vec::new(); block_count];
    for (number, variable) in variables
        .iter()
        .enumerate()
        .filter(|(_, variable)| variable.is_promoted() && variable.crosses_blocks)
    {
        let mut stack = variable.stored_in.clone();
        let mut placed = FxHashSet::default();
        while let Some(block) = stack.pop() {
            for &join in frontiers[block.index()].iter().filter(|&&join| placed.insert(join)) {
                let id = editor.fresh_id();
                if editor.is_decorated(variable.id, Decoration::RelaxedPrecision) {
                    editor.decorate(id, Decoration::RelaxedPrecision, None);
                }
                phis[join.index()].push((number, Inst::new(Op::Phi, variable.ty, id, [])));
                stack.push(join);
            }
        }
    }
    phis
}

struct Renamer<'a> {
    editor: &'a mut Editor,
    cfg: &'a Cfg,
    variables: Vec<Variable>,
    places: FxHashMap<Id, Place>,
    phis: Vec<Vec<(usize, Inst)>>,
    /// The value that each removed load had.
    loaded: FxHashMap<Id, Id>,
}

impl Renamer<'_> {
    fn current(&mut self, variable: usize, block: BlockId) -> Id {
        let variable = &mut self.variables[variable];
        while variable.values.pop_if(|(home, _)| !self.cfg.dominates(*home, block)).is_some() {}
        let value = variable.values.last().map(|&(_, value)| value).or(variable.initial);
        value.unwrap_or_else(|| self.editor.undefined(variable.ty))
    }

    fn assign(&mut self, variable: usize, block: BlockId, value: Id) {
        let variable = &mut self.variables[variable];
        variable.values.push((block, value));
        if let Some(name) = self.editor.names.get(&variable.id).cloned() {
            self.editor.names.entry(value).or_insert(name);
        }
    }

    fn rename(&mut self, function: &mut Function, flow: &Flow, at: BlockId) {
        for index in 0..self.phis[at.index()].len() {
            let (variable, phi) = &self.phis[at.index()][index];
            self.assign(*variable, at, phi.id);
        }
        let block = &mut function.blocks[at.index()];
        for inst in std::mem::take(&mut block.insts) {
            self.rewrite(inst, at, &mut block.insts);
        }
        for number in (0..self.variables.len()).take_while(|_| block.returns()).collect::<Vec<_>>()
        {
            let Variable { id, is_output, .. } = self.variables[number];
            if is_output && self.variables[number].is_promoted() {
                let value = self.current(number, at);
                block.insts.extend(
                    self.editor
                        .global_as(Op::Undef, value)
                        .is_none()
                        .then(|| Inst::store(id, value)),
                );
            }
        }
        let mut successors: Vec<BlockId> =
            block.terminator.targets().map(|label| flow.block(label)).collect();
        successors.sort_unstable();
        successors.dedup();
        for next in successors {
            for index in 0..self.phis[next.index()].len() {
                let value = self.current(self.phis[next.index()][index].0, at);
                self.phis[next.index()][index]
                    .1
                    .operands
                    .extend([value, block.label].map(Operand::Id));
            }
        }
    }

    fn rewrite(&mut self, inst: Inst, at: BlockId, out: &mut Vec<Inst>) {
        let pointer = match inst.op {
            Op::Load | Op::Store => inst.word(0),
            Op::ExtInst => inst.word(VALUE_OPERAND),
            _ => inst.id,
        };
        let Some((variable, path)) = self.places.get(&pointer).cloned() else {
            return out.push(inst);
        };
        let with_path = |ids: &[Id]| {
            let ids = ids.iter().map(|&id| Operand::Id(id));
            ids.chain(path.iter().map(|&index| Operand::Literal(index))).collect::<Vec<_>>()
        };
        match inst.op {
            Op::Load => {
                let whole = self.current(variable, at);
                if !path.is_empty() {
                    out.push(Inst::new(
                        Op::CompositeExtract,
                        inst.ty,
                        inst.id,
                        with_path(&[whole]),
                    ));
                } else if self.editor.has_only(inst.id, &PLAIN) {
                    self.loaded.insert(inst.id, whole);
                } else {
                    out.push(Inst::with_ids(Op::CopyObject, inst.ty, inst.id, [whole]));
                }
            }
            Op::Store => {
                let mut value = resolve(&self.loaded, inst.word(1));
                if !path.is_empty() {
                    let operands = with_path(&[value, self.current(variable, at)]);
                    value = self.editor.fresh_id();
                    out.push(Inst::new(
                        Op::CompositeInsert,
                        self.variables[variable].ty,
                        value,
                        operands,
                    ));
                }
                self.assign(variable, at, value);
                let declaration = self.variables[variable].declarations.first();
                out.extend(declaration.map(|declare| self.editor.debug_value(declare, value)));
            }
            Op::ExtInst if path.is_empty() => {
                let value = self.current(variable, at);
                out.push(self.editor.debug_value(&inst, value));
            }
            _ => {}
        }
    }
}
