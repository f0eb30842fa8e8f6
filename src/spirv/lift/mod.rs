//! Turns a prepared function into scalar IR.
//!
//! Arithmetic and the moving of lanes dissolve into pure values. Every other
//! instruction is kept: its operands become uses, and its result leaves.

mod address;
mod arithmetic;
mod assumed;
mod built_ins;
mod census;
mod control;
mod inputs;
mod memory;
mod packed;
mod results;

use std::collections::BTreeSet;

use rspirv::spirv::{Decoration, SelectionControl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::editor::Editor;
use super::flow::Flow;
use super::formula::Lanes;
use super::modes::{self, Modes};
use super::origin::{Origin, Read, Role};
use super::sensitive::Sensitive;
use super::tables::find_tables;
use super::{Function, Id, Inst, Op, Operand};
use crate::assume::Assumptions;
use crate::ir::{
    self, BlockId, Bounds, Const, Leaf, Node, Point, Source, Uniformity, UseId, Value,
};
use crate::preshader::Inputs;
pub use census::Census;

pub struct Lifted {
    pub function: ir::Function,
    pub origin: Origin,
    pub census: Census,
    /// Source names of what was loaded from variables, if they were asked for.
    pub load_names: FxHashMap<Value, String>,
    /// The assumptions that applied.
    pub assumed: BTreeSet<String>,
    /// The length of the table, summed over the lookups that became arithmetic.
    pub table_entries: usize,
    /// The leaves that the host has, if they were asked for.
    pub inputs: Inputs,
}

/// What is the same for all functions of a module.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub editor: &'a Editor,
    pub modes: &'a Modes,
    pub assumptions: &'a Assumptions,
    /// Instructions that are left as written.
    pub frozen: &'a FxHashSet<Id>,
    pub sensitive: &'a Sensitive,
    pub wants_names: bool,
    /// A constant table that fits this many words is read as arithmetic.
    pub table_words: usize,
    pub finds_inputs: bool,
}

struct Lifter<'a> {
    editor: &'a Editor,
    setting: Setting<'a>,
    flow: &'a Flow,
    out: Lifted,
    memory: address::Memory,
    /// Where each operation that may trap was last seen.
    pins: FxHashMap<Node, BlockId>,
    /// The variable that each image value was loaded from.
    images: FxHashMap<Id, Id>,
    tables: FxHashMap<Id, Id>,
    at: Point,
}

pub fn lift(setting: Setting<'_>, function: &Function) -> Lifted {
    let flow = Flow::new(function);
    let roles = vec![Vec::new(); function.blocks.len()];
    let origin = Origin { roles, types: function.local_types(), ..Origin::default() };
    let (census, load_names, assumed, table_entries, inputs) = Default::default();
    let mut lifter = Lifter {
        editor: setting.editor,
        setting,
        flow: &flow,
        out: Lifted {
            function: ir::Function::default(),
            origin,
            census,
            load_names,
            assumed,
            table_entries,
            inputs,
        },
        memory: address::Memory::default(),
        pins: FxHashMap::default(),
        images: FxHashMap::default(),
        tables: find_tables(setting.editor, function),
        at: Point::default(),
    };
    lifter.out.function.has_open_skeleton = true;
    let size = function.inst_count();
    lifter.out.function.reserve(size);
    lifter.out.origin.lanes.reserve(size);
    lifter.out.function.blocks = vec![ir::Block::default(); function.blocks.len()];
    for parameter in function.parameters() {
        lifter.define_leaves(parameter, Point::default(), |_, _| {
            (Source::Opaque(Vec::new()), Bounds::default())
        });
    }
    let order = flow.cfg.dominator_order();
    for &block in &order {
        lifter.lift_block(block, &function.blocks[block.index()]);
    }
    for &block in &order {
        lifter.connect_phis(block, &function.blocks[block.index()]);
    }
    lifter.out
}

impl Lifter<'_> {
    fn lift_block(&mut self, id: BlockId, block: &super::Block) {
        self.memory.forget_mutable();
        self.out.origin.roles[id.index()].reserve_exact(block.insts.len() + 1);
        for (inst, index) in block.all_insts().zip(0..) {
            // The merge instruction and the terminator cannot be parted.
            let is_last =
                index as usize + usize::from(block.merge().is_some()) >= block.insts.len();
            self.at = if is_last { Point::end_of(id) } else { Point { block: id, index } };
            let role = self.lift_inst(inst);
            if matches!(role, Role::Kept(_)) {
                self.hide(inst);
            }
            self.out.origin.roles[id.index()].push(role);
        }
        self.out.function.blocks[id.index()].exit = self.exit(&block.terminator);
    }

    /// Tells the IR that a kept instruction depends on control flow, unless it is known not to.
    /// Every instruction that does not dissolve comes through here.
    fn hide(&mut self, inst: &Inst) {
        let blocks = &mut self.out.function.blocks;
        let here = self.at.block.index();
        match inst.op {
            Op::Phi => {
                for (_, parent) in inst.phi_inputs() {
                    blocks[self.flow.block(parent).index()].has_observed_exit = true;
                }
            }
            Op::SelectionMerge => {
                blocks[here].has_observed_exit |=
                    inst.word(1) & SelectionControl::DONT_FLATTEN.bits() != 0;
            }
            Op::LoopMerge => blocks[here].loop_merge = Some(self.flow.block(inst.word(0))),
            Op::Branch | Op::BranchConditional | Op::Switch | Op::Variable => {}
            _ if self.memory.is_traced(inst.id) || self.editor.is_marker(inst) => {}
            _ => blocks[here].has_effects = true,
        }
    }

    fn lift_inst(&mut self, inst: &Inst) -> Role {
        if self.editor.is_debug(inst) {
            return Role::Kept(SmallVec::new());
        }
        let is_plain = !self.setting.frozen.contains(&inst.id)
            && self.editor.has_only(inst.id, &modes::UNDERSTOOD);
        if inst.op == Op::Phi {
            let is_plain =
                is_plain && !self.editor.is_decorated(inst.id, Decoration::FPFastMathMode);
            let source =
                if is_plain { Source::Phi(Vec::new()) } else { Source::Opaque(Vec::new()) };
            let has_leaves = self.define_leaves(inst, Point::start_of(self.at.block), |_, _| {
                (source.clone(), Bounds::default())
            });
            return if is_plain && has_leaves { Role::Phi } else { Role::Kept(SmallVec::new()) };
        }
        let lanes = if is_plain { self.dissolve(inst) } else { None };
        if let Some(name) = census::census_name(self.editor, inst) {
            match lanes {
                Some(_) => self.out.census.lifted += 1,
                None => *self.out.census.opaque.entry(name.name()).or_default() += 1,
            }
        }
        match lanes {
            Some(lanes) => {
                self.out.origin.lanes.insert(inst.id, lanes);
                Role::Dissolved
            }
            None => self.keep(inst, is_plain),
        }
    }

    fn keep(&mut self, inst: &Inst, is_plain: bool) -> Role {
        let mut reads = SmallVec::new();
        for (position, operand) in inst.operands.iter().enumerate() {
            let Operand::Id(id) = *operand else { continue };
            // Many operands must stay constants, but a branch needs a use.
            if self.editor.global(id).is_none() || inst.targets().next().is_some() {
                let first = self.out.function.uses.len();
                reads.extend(self.read(position, id, self.at, true));
                self.mark_uses(inst, id, first);
            }
        }
        self.trace_pointer(inst, &reads);
        if !self.editor.is_pure(inst) {
            self.memory.forget_mutable();
        }
        self.trace_image(inst);
        let after = Point { index: self.at.index.saturating_add(1), ..self.at };
        if inst.op == Op::Load {
            self.define_load(inst, after, is_plain);
        } else {
            self.define_leaves(inst, after, |lifter, lane| {
                lifter.describe_result(inst, &reads, lane)
            });
        }
        Role::Kept(reads)
    }

    /// Marks the uses from `first` on, by which a kept instruction reads `operand`.
    fn mark_uses(&mut self, inst: &Inst, operand: Id, first: usize) {
        // Nothing is known of the arithmetic that stays, so it may have a step or a pole.
        let keeps_bits = self.setting.sensitive.keeps_bits(inst, operand)
            || census::census_name(self.editor, inst).is_some();
        let is_address = self.editor.pointee(inst.ty).is_some();
        for used in &mut self.out.function.uses[first..] {
            (used.keeps_bits, used.is_address) = (keeps_bits, is_address);
        }
    }

    /// Makes a leaf for each lane of `inst`'s result, if its type has lanes.
    fn define_leaves(
        &mut self,
        inst: &Inst,
        at: Point,
        mut describe: impl FnMut(&mut Self, usize) -> (Source, Bounds),
    ) -> bool {
        let Some(types) = self.editor.lanes(inst.ty).filter(|_| inst.id != 0) else { return false };
        let leaf = |(lane, &ty): (usize, &ir::Ty)| {
            let (source, bounds) = describe(self, lane);
            let flags = self.setting.modes.flags(self.editor, inst.id, &[ty]);
            self.out.function.add_leaf(Leaf { ty, at, source, bounds, flags })
        };
        let lanes = types.iter().enumerate().map(leaf).collect();
        self.out.origin.lanes.insert(inst.id, lanes);
        true
    }

    fn read(&mut self, position: usize, id: Id, at: Point, is_root: bool) -> Option<Read> {
        let lanes = self.lanes_of(id)?;
        let first = UseId::new(self.out.function.uses.len());
        for lane in lanes {
            self.out.function.add_use(lane, at, is_root);
        }
        Some(Read { position, ty: self.type_of(id), first })
    }

    fn type_of(&self, id: Id) -> Id {
        let local = self.out.origin.types.get(id).copied();
        local.or_else(|| self.editor.global(id).map(|global| global.ty)).unwrap_or(0)
    }

    /// The lanes of a value that is already lifted, or of a global.
    fn lanes_of(&mut self, id: Id) -> Option<Lanes> {
        if let Some(lanes) = self.out.origin.lanes.get(&id) {
            return Some(lanes.clone());
        }
        let global = self.editor.global(id)?;
        let types = self.editor.lanes(global.ty)?;
        let lanes: Lanes = match global.op {
            Op::ConstantNull => {
                types.iter().map(|&ty| self.out.function.constant(Const::new(ty, 0))).collect()
            }
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => {
                [self.out.function.constant(self.editor.constant_value(id)?)][..].into()
            }
            // Each part has a shallower type, which bounds the recursion.
            Op::ConstantComposite | Op::SpecConstantComposite
                if global
                    .ids()
                    .map(|part| self.type_of(part))
                    .eq(self.editor.members(global.ty)) =>
            {
                global
                    .ids()
                    .map(|part| self.lanes_of(part))
                    .collect::<Option<Vec<_>>>()?
                    .concat()
                    .into()
            }
            _ => {
                let source = if global.op == Op::Undef {
                    Source::Undefined
                } else {
                    Source::Opaque(Vec::new())
                };
                let bounds = Bounds { uniformity: Uniformity::Constant, ..Bounds::default() };
                self.define_leaves(global, Point::default(), |_, _| (source.clone(), bounds));
                let lanes = self.out.origin.lanes.get(&id)?.clone();
                let input = self.setting.finds_inputs.then(|| self.specialization_input(global));
                self.out.inputs.extend(input.flatten().map(|input| (lanes[0], input)));
                return Some(lanes);
            }
        };
        self.out.origin.lanes.insert(id, lanes.clone());
        Some(lanes)
    }
}
