//! Promotes variables to SSA values.
//!
//! An aggregate is promoted whole, with inserts and extracts for its parts.
//! Lifting then sees through those, which splits it into scalars.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Blocks, Cfg};
use crate::spirv::debug::{DebugOp, VALUE_OPERAND};
use crate::spirv::editor::Editor;
use crate::spirv::flow::{Flow, resolve};
use crate::spirv::types::Path;
use crate::spirv::{Function, Id, Inst, Op, Operand};

/// Many variables that meet at a join of many edges would take quadratic space.
const PHI_INPUTS_PER_INSTRUCTION: usize = 8;
/// Smaller functions get the budget of one with this many instructions.
const LEAST_SIZE: usize = 2048;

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
    /// The deepest block that dominates its loads and stores.
    scope: Option<BlockId>,
    /// The blocks whose first access to it writes all of it.
    reset_in: Vec<BlockId>,
    last_access: Option<BlockId>,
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
    if variables.is_empty() {
        return;
    }
    let flow = Flow::new(function);
    let mut places = trace_uses(editor, function, &flow.cfg, &mut variables);
    let phis = place_phis(editor, function, &flow.cfg, &mut variables);
    places.retain(|_, (variable, _)| variables[*variable].is_promoted());
    if places.is_empty() {
        return;
    }
    let is_output = |&at: &usize| variables[at].is_output && variables[at].is_promoted();
    let (outputs, loaded) = ((0..variables.len()).filter(is_output).collect(), function.table());
    let mut renamer = Renamer { editor, cfg: &flow.cfg, variables, outputs, places, phis, loaded };
    for at in flow.cfg.dominator_order() {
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
            scope: None,
            reset_in: Vec::new(),
            last_access: None,
            escapes: false,
            stored_in: Vec::new(),
            declarations: Vec::new(),
            values: Vec::new(),
        })
    }

    fn note_access(&mut self, cfg: &Cfg, block: BlockId, is_reset: bool) {
        if self.last_access.replace(block) == Some(block) || !cfg.is_reachable(block) {
            return;
        }
        self.scope = Some(self.scope.map_or(block, |scope| cfg.common_dominator(scope, block)));
        self.reset_in.extend(is_reset.then_some(block));
    }

    /// A block that strictly dominates all where its value can matter on entry, if one does.
    fn closed_scope(&self, cfg: &Cfg) -> Option<BlockId> {
        let is_closed =
            |scope: &BlockId| cfg.loop_depth(*scope) == 0 || self.reset_in.contains(scope);
        self.scope.filter(|scope| !self.is_output && is_closed(scope))
    }

    /// The blocks that need a phi for it, unless those have more than `inputs_left` inputs.
    fn joins(
        &self,
        cfg: &Cfg,
        frontiers: &[Blocks],
        inputs_left: &mut usize,
    ) -> Option<Vec<BlockId>> {
        let scope = self.closed_scope(cfg);
        let is_inside =
            |&join: &BlockId| scope.is_none_or(|top| top != join && cfg.dominates(top, join));
        let (mut stack, mut joins) = (self.stored_in.clone(), Vec::new());
        let mut seen = FxHashSet::default();
        while let Some(block) = stack.pop() {
            for join in frontiers[block.index()].iter().copied().filter(is_inside) {
                if seen.insert(join) {
                    *inputs_left = inputs_left.checked_sub(cfg.predecessors(join).len())?;
                    joins.push(join);
                    stack.push(join);
                }
            }
        }
        Some(joins)
    }

    fn is_promoted(&self) -> bool {
        !self.escapes && (self.is_read || !self.is_output)
    }
}

/// Finds the pointers into each variable, and whether it is only loaded and stored at fixed places.
fn trace_uses(
    editor: &Editor,
    function: &Function,
    cfg: &Cfg,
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
                if matches!(inst.op, Op::Load | Op::Store) {
                    variable.note_access(cfg, BlockId(at), inst.op == Op::Store && path.is_empty());
                }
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
/// A variable whose phis are beyond the budget stays in memory.
fn place_phis(
    editor: &mut Editor,
    function: &Function,
    cfg: &Cfg,
    variables: &mut [Variable],
) -> Vec<Vec<(usize, Inst)>> {
    let frontiers = cfg.dominance_frontiers();
    let mut inputs_left = PHI_INPUTS_PER_INSTRUCTION * function.inst_count().max(LEAST_SIZE);
    let mut phis = vec![Vec::new(); function.blocks.len()];
    for (number, variable) in variables.iter_mut().enumerate() {
        if !variable.is_promoted() || !variable.crosses_blocks {
            continue;
        }
        let Some(joins) = variable.joins(cfg, &frontiers, &mut inputs_left) else {
            variable.escapes = true;
            continue;
        };
        for join in joins {
            let id = editor.fresh_id();
            if editor.is_decorated(variable.id, Decoration::RelaxedPrecision) {
                editor.decorate(id, Decoration::RelaxedPrecision, None);
            }
            phis[join.index()].push((number, Inst::new(Op::Phi, variable.ty, id, [])));
        }
    }
    phis
}

struct Renamer<'a> {
    editor: &'a mut Editor,
    cfg: &'a Cfg,
    variables: Vec<Variable>,
    /// The promoted variables that are outputs.
    outputs: Vec<usize>,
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
        if block.returns() {
            self.write_outputs(at, &mut block.insts);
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

    fn write_outputs(&mut self, at: BlockId, out: &mut Vec<Inst>) {
        for index in 0..self.outputs.len() {
            let output = self.outputs[index];
            let value = self.current(output, at);
            if self.editor.global_as(Op::Undef, value).is_none() {
                out.push(Inst::store(self.variables[output].id, value));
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
