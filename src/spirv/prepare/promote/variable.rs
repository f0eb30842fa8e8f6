//! How a variable is used, and so whether it can be promoted and where it needs phis.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{BlockId, Blocks, Cfg};
use crate::spirv::debug::{DebugOp, VALUE_OPERAND};
use crate::spirv::editor::Editor;
use crate::spirv::types::Path;
use crate::spirv::{Function, Id, Inst, Op, Operand};

pub const PLAIN: [Decoration; 2] = [Decoration::RelaxedPrecision, Decoration::NoContraction];

pub struct Variable {
    pub id: Id,
    pub ty: Id,
    pub initial: Option<Id>,
    /// It must be written back before each return.
    pub is_output: bool,
    is_read: bool,
    /// Some block needs the value that it had on entry.
    pub crosses_blocks: bool,
    /// The deepest block that dominates its loads and stores.
    scope: Option<BlockId>,
    /// The blocks whose first access to it writes all of it.
    reset_in: Vec<BlockId>,
    last_access: Option<BlockId>,
    pub escapes: bool,
    stored_in: Vec<BlockId>,
    pub declarations: Vec<Inst>,
}

/// A variable's number, and the part of it that a pointer names.
pub type Place = (usize, Path);

impl Variable {
    pub fn new(editor: &Editor, inst: &Inst) -> Option<Self> {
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
    pub fn joins(
        &self,
        cfg: &Cfg,
        frontiers: &[Blocks],
        inputs_left: &mut usize,
    ) -> Option<Vec<BlockId>> {
        let scope = self.closed_scope(cfg);
        let is_inside =
            |&join: &BlockId| scope.is_none_or(|top| top != join && cfg.dominates(top, join));
        let (mut stack, mut joins) = (self.stored_in.clone(), Vec::new());
        let (mut seen, mut inputs) = (FxHashSet::default(), 0);
        while let Some(block) = stack.pop() {
            for join in frontiers[block.index()].iter().copied().filter(is_inside) {
                if seen.insert(join) {
                    inputs += cfg.predecessors(join).len();
                    if inputs > *inputs_left {
                        // Only the search is paid for, which leaves room for cheaper variables.
                        *inputs_left -= joins.len();
                        return None;
                    }
                    joins.push(join);
                    stack.push(join);
                }
            }
        }
        *inputs_left -= inputs;
        Some(joins)
    }

    pub fn is_promoted(&self) -> bool {
        // Stores to an output in several blocks become one phi, which the steps can see.
        let is_spread = self.stored_in.first() != self.stored_in.last();
        !self.escapes && (self.is_read || !self.is_output || is_spread)
    }
}

/// Finds the pointers into each variable, and whether it is only loaded and stored at fixed places.
pub fn trace_uses(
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
                    _ if [*id, inst.id].iter().any(|id| editor.rounding_points.contains(id)) => {
                        variable.escapes = true
                    }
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
