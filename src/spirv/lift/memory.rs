//! Follows pointers, so that loading the same unchanged memory gives the same leaf.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use smallvec::SmallVec;

use super::address::{Address, Cell, Index, Pointer};
use super::{Lifter, Read};
use crate::ir::{Const, Flags, Leaf, Point, Source, Uniformity, Value};
use crate::spirv::formula::Lanes;
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    fn pointer(&self, id: Id) -> Option<Pointer> {
        let is_variable = self.editor.global_as(Op::Variable, id).is_some();
        let whole = || Pointer {
            address: Address { variable: id, path: SmallVec::new() },
            indices: Vec::new(),
        };
        self.memory.pointers.get(&id).cloned().or_else(|| is_variable.then(whole))
    }

    /// Records the pointer that `inst` makes, if it is a known one.
    pub(super) fn trace_pointer(&mut self, inst: &Inst, reads: &[Read]) {
        let mut trace = || match inst.op {
            Op::Variable => Some(Pointer {
                address: Address { variable: inst.id, path: SmallVec::new() },
                indices: Vec::new(),
            }),
            Op::AccessChain | Op::InBoundsAccessChain
                if self.editor.has_only(inst.id, &[Decoration::RelaxedPrecision]) =>
            {
                let mut pointer = self.pointer(inst.word(0))?;
                for id in inst.words_from(1) {
                    let value = *self.lanes_of(id)?.first()?;
                    let fixed = self
                        .out
                        .function
                        .as_const(value)
                        .and_then(|index: Const| index.as_signed().try_into().ok());
                    pointer.address.path.push(fixed.map_or(Index::Dynamic(value), Index::Fixed));
                }
                pointer.indices.extend(reads.iter().map(|read| read.first));
                (pointer.address.path.len() <= 32).then_some(pointer)
            }
            _ => None,
        };
        if let Some(pointer) = trace() {
            self.memory.pointers.insert(inst.id, pointer);
        }
    }

    /// The storage class of a variable, and the type left after its arrays of descriptors.
    pub(super) fn storage(&self, variable: Id) -> Option<(StorageClass, Id)> {
        let (class, ty) = self.editor.pointee(self.type_of(variable))?;
        let ty = self.editor.innermost_element(ty);
        let is_buffer =
            class == StorageClass::Uniform && self.editor.is_decorated(ty, Decoration::BufferBlock);
        Some((if is_buffer { StorageClass::StorageBuffer } else { class }, ty))
    }

    /// The time for which a load's result holds, unless every load must run.
    fn epoch(&self, load: &Inst, variable: Id) -> Option<u32> {
        let (class, ty) = self.storage(variable)?;
        let is_shared = |kind| {
            self.editor.is_decorated(variable, kind) || self.editor.has_member_decorated(ty, kind)
        };
        if !self.editor.is_pure(load) || is_shared(Decoration::Coherent) {
            return None;
        }
        match class {
            StorageClass::Input => {
                // Ray tracing stages can move between subgroups.
                let is_rasterizing_or_compute =
                    |entry: &Inst| entry.word(0) <= ExecutionModel::GLCompute as u32;
                let can_change =
                    self.editor.decoration(variable, Decoration::BuiltIn).is_some_and(|builtin| {
                        builtin == BuiltIn::HelperInvocation as u32
                            || !self.editor.module.entry_points().all(is_rasterizing_or_compute)
                    });
                (!can_change).then_some(0)
            }
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                Some(0)
            }
            StorageClass::StorageBuffer
            | StorageClass::Workgroup
            | StorageClass::Function
            | StorageClass::Private => Some(self.memory.epoch),
            _ => None,
        }
    }

    fn lane_address(&self, pointer: &Pointer, ty: Id, lane: usize) -> Address {
        let mut address = pointer.address.clone();
        address
            .path
            .extend(self.editor.descend(ty, lane, |_| false).0.into_iter().map(Index::Fixed));
        address
    }

    fn available(&self, cell: &Cell) -> Option<Value> {
        let value = *self.memory.cells.get(cell)?;
        self.flow.cfg.precedes(self.out.function.as_leaf(value)?.at, self.at).then_some(value)
    }

    /// The lanes of a load, if earlier loads have given all of them.
    pub(super) fn known_load(&self, load: &Inst) -> Option<Lanes> {
        let pointer = self.pointer(load.word(0))?;
        let epoch = self.epoch(load, pointer.address.variable)?;
        let relaxed = self.editor.is_decorated(load.id, Decoration::RelaxedPrecision);
        let lane =
            |lane| self.available(&(self.lane_address(&pointer, load.ty, lane), epoch, relaxed));
        (0..self.editor.lane_count(load.ty)).map(lane).collect()
    }

    pub(super) fn define_load(&mut self, load: &Inst, at: Point, is_plain: bool) {
        let Some(types) = self.editor.lanes(load.ty) else { return };
        let Some(pointer) = self.pointer(load.word(0)) else {
            self.define_leaves(load, at, |_, _| (Source::Opaque(Vec::new()), Default::default()));
            return;
        };
        let epoch = self.epoch(load, pointer.address.variable).filter(|_| is_plain);
        let relaxed = self.editor.is_decorated(load.id, Decoration::RelaxedPrecision);
        let flags = if relaxed { Flags::RELAXED } else { Flags::NONE };
        let mut lanes = Lanes::new();
        for (lane, &ty) in types.iter().enumerate() {
            let address = self.lane_address(&pointer, load.ty, lane);
            let cell = epoch.map(|epoch| (address.clone(), epoch, relaxed));
            let known = cell
                .as_ref()
                .and_then(|cell| self.available(cell))
                .filter(|&value| self.out.function.ty(value) == ty);
            lanes.push(known.unwrap_or_else(|| {
                let (source, mut bounds) =
                    (Source::Opaque(pointer.indices.clone()), self.memory_bounds(&address, ty));
                let is_wanted = self.setting.finds_inputs && self.editor.is_pure(load);
                let input = is_wanted.then(|| self.input_at(&address)).flatten();
                if input.is_some() {
                    bounds.uniformity = Uniformity::Draw;
                }
                let value = self.out.function.add_leaf(Leaf { ty, at, source, bounds, flags });
                self.out.inputs.extend(input.map(|input| (value, input)));
                self.memory.cells.extend(cell.map(|cell| (cell, value)));
                if self.setting.wants_names {
                    self.out.load_names.insert(value, self.name_of(&address));
                }
                value
            }));
        }
        self.out.origin.lanes.insert(load.id, lanes);
    }

    /// The variable that an image or a pointer value comes from.
    pub(super) fn variable_behind(&self, pointer: Id) -> Option<Id> {
        self.pointer(pointer).map(|pointer| pointer.address.variable)
    }

    /// An address as the source wrote it, such as `light.color.x`.
    pub(super) fn name_of(&self, address: &Address) -> String {
        let editor = self.editor;
        let mut name = editor
            .names
            .get(&address.variable)
            .cloned()
            .unwrap_or_else(|| format!("%{}", address.variable));
        let mut ty = editor.pointee(self.type_of(address.variable)).map_or(0, |(_, ty)| ty);
        for index in &address.path {
            let fixed = if let Index::Fixed(index) = *index { Some(index) } else { None };
            let member = fixed.and_then(|index| match editor.global(ty)?.op {
                Op::TypeStruct => editor.member_names.get(&(ty, index)).map(String::as_str),
                Op::TypeVector => ["x", "y", "z", "w"].get(index as usize).copied(),
                _ => None,
            });
            name = match (member, fixed) {
                (Some(member), _) if name.is_empty() => member.to_owned(),
                (Some(member), _) => format!("{name}.{member}"),
                (None, Some(index)) => format!("{name}[{index}]"),
                (None, None) => format!("{name}[]"),
            };
            ty = editor.member_type(ty, fixed).unwrap_or(0);
        }
        name
    }
}
