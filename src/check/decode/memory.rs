//! Variables, pointers, loads, stores and atomics.

use rspirv::spirv::{Decoration, MemoryAccess, StorageClass};

use super::decoder::Decoder;
use super::types::{Layout, Shape};
use super::unsupported::{Decoded, Unsupported};
use crate::check::cell::{Cell, Kind, Scalar};
use crate::check::place::DESCRIPTOR_STRIDE;
use crate::check::program::{Access, Atomic, Field, Register, Sharing, Span, Step, is_between};
use crate::spirv::{Id, Inst, Op};

/// A pointer part of the way through an access chain.
struct Walk {
    base: Register,
    /// A constant that is still to be added.
    offset: u64,
    is_constant: bool,
}

impl Decoder<'_> {
    /// Decodes `inst` if it concerns memory.
    pub(super) fn memory(&mut self, inst: &Inst) -> Decoded<bool> {
        let is_volatile = |index| inst.word(index) & MemoryAccess::VOLATILE.bits() != 0;
        match inst.op {
            Op::Variable => _ = self.variable(inst)?,
            Op::Load => {
                let result = self.result(inst)?;
                self.access(Op::Load, inst.word(0), result, is_volatile(1))?;
            }
            Op::Store => {
                self.access(Op::Store, inst.word(0), self.operand(inst, 1)?, is_volatile(2))?
            }
            Op::CopyMemory => {
                let (_, pointee) = self.pointer_type(self.value(inst.word(0))?.ty)?;
                let between = self.allocate_for(pointee)?;
                self.access(Op::Load, inst.word(1), between, is_volatile(2))?;
                self.access(Op::Store, inst.word(0), between, is_volatile(2))?;
            }
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(inst, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.chain(inst, true)?,
            op if is_between(op, Op::AtomicLoad, Op::AtomicXor) => self.atomic(inst)?,
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.atomic(inst)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn pointer_type(&self, ty: Id) -> Decoded<(Option<StorageClass>, Id)> {
        match self.types.get(ty).shape {
            Shape::Pointer { storage, pointee } => Ok((storage, pointee)),
            _ => Err(Unsupported::Instruction(self.op)),
        }
    }

    /// Whether `ty` points to memory that only this invocation sees while it runs.
    pub(super) fn is_local(&self, ty: Id) -> bool {
        use StorageClass::*;
        let Ok((Some(storage), _)) = self.pointer_type(ty) else { return false };
        matches!(storage, Function | Private | Output)
            || matches!(storage, RayPayloadKHR | IncomingRayPayloadKHR | HitAttributeKHR)
            || matches!(storage, CallableDataKHR | IncomingCallableDataKHR)
            || matches!(storage, HitObjectAttributeNV | HitObjectAttributeEXT)
    }

    /// Makes the result of `inst` a pointer that is known before the program starts.
    pub(super) fn fix_pointer(&mut self, inst: &Inst, pointer: Cell) -> Decoded {
        let result = self.result(inst)?;
        self.program.cells[result.range()].fill(pointer);
        self.values.entry(inst.id).and_modify(|value| value.is_constant = true);
        Ok(())
    }

    /// Allocates and initializes a local variable, and returns its contents.
    pub(super) fn variable(&mut self, inst: &Inst) -> Decoded<Span> {
        let contents = self.allocate_for(self.pointer_type(inst.ty)?.1)?;
        self.fix_pointer(inst, Cell::new(contents.start.into()))?;
        if inst.operands.len() > 1 {
            self.copy(contents, self.operand(inst, 1)?)?;
        } else {
            self.emit(Step::Undefine(contents));
        }
        Ok(contents)
    }

    pub(super) fn fields(&mut self, ty: Id, layout: Option<Layout>) -> Decoded<Vec<Field>> {
        self.reserve(self.types.get(ty).cells)?;
        let mut fields = Vec::new();
        self.types.fields(ty, 0, layout.unwrap_or_default(), &mut fields);
        Ok(fields)
    }

    /// A load into `value`, or a store of it.
    pub(super) fn access(&mut self, op: Op, id: Id, value: Span, is_volatile: bool) -> Decoded {
        let (found, pointer) = (self.value(id)?, self.scalar(id)?);
        let (storage, pointee) = self.pointer_type(found.ty)?;
        self.require(self.types.get(pointee).cells == value.count)?;
        let step = if self.is_local(found.ty) {
            let fits = |start: &u64| {
                start.saturating_add(value.count.into()) <= self.program.cells.len() as u64
            };
            let count = value.count;
            match (self.known(id).filter(fits).map(|start| start as Register), op) {
                (Some(from), Op::Load) => Step::Copy { to: value.start, from, count },
                (Some(to), _) => Step::Copy { to, from: value.start, count },
                (None, Op::Load) => Step::LoadLocal { to: value, pointer },
                (None, _) => Step::StoreLocal { from: value, pointer },
            }
        } else {
            let layout = found.layout.unwrap_or(Layout::new(storage));
            let fields = self.fields(pointee, Some(layout))?.into();
            let sharing = if is_volatile { Sharing::Volatile } else { layout.sharing };
            let is_uniform = layout.is_uniform && sharing == Sharing::Nobody;
            let access = Access { pointer, value: value.start, fields, sharing, is_uniform };
            if op == Op::Load { Step::Load(access) } else { Step::Store(access) }
        };
        self.emit(step);
        Ok(())
    }

    fn chain(&mut self, inst: &Inst, has_element: bool) -> Decoded {
        let base = self.value(inst.word(0))?;
        let (storage, mut ty) = self.pointer_type(base.ty)?;
        let is_local = self.is_local(base.ty);
        let mut layout = base.layout.unwrap_or(Layout::new(storage));
        let (to, start) = (self.scalar(inst.id)?, self.scalar(inst.word(0))?);
        let mut walk = Walk { base: start, offset: 0, is_constant: base.is_constant };
        let mut indices = inst.words_from(1);
        if has_element && let Some(index) = indices.next() {
            let stride = self.types.decorations.get(base.ty, None, Decoration::ArrayStride);
            let stride = stride.filter(|_| !is_local).ok_or(Unsupported::Instruction(inst.op))?;
            self.index(&mut walk, to, index, stride.into(), None)?;
        }
        for index in indices {
            if let Shape::Sequence { element, count, .. } = self.types.get(ty).shape {
                let stride = if is_local {
                    self.types.get(element).cells.into()
                } else if self.is_descriptor(element, storage) {
                    DESCRIPTOR_STRIDE
                } else {
                    self.types.stride(ty, layout)
                };
                self.index(&mut walk, to, index, stride, is_local.then_some(count))?;
                ty = element;
                continue;
            }
            let member = self.known(index).ok_or_else(|| self.malformed())? as u32;
            let found = match is_local {
                true => self.types.part(ty, member).map(|(ty, first)| (ty, first.into(), layout)),
                false => self.types.member(ty, member, layout),
            };
            let offset: u64;
            (ty, offset, layout) = found.ok_or_else(|| self.malformed())?;
            walk.offset = walk.offset.wrapping_add(offset);
        }
        self.values.entry(inst.id).and_modify(|value| value.layout = Some(layout));
        if walk.is_constant {
            let base = self.program.cells[walk.base as usize];
            return self
                .fix_pointer(inst, Cell { bits: base.bits.wrapping_add(walk.offset), ..base });
        }
        if walk.base != to || walk.offset != 0 {
            self.emit(Step::Offset { to, base: walk.base, by: walk.offset });
        }
        Ok(())
    }

    pub(super) fn is_descriptor(&self, ty: Id, storage: Option<StorageClass>) -> bool {
        let has = |decoration| self.types.decorations.has(ty, None, decoration);
        storage == Some(StorageClass::UniformConstant)
            || storage != Some(StorageClass::Input)
                && (has(Decoration::Block) || has(Decoration::BufferBlock))
    }

    fn index(
        &mut self,
        walk: &mut Walk,
        to: Register,
        id: Id,
        stride: u64,
        count: Option<u32>,
    ) -> Decoded {
        self.scalar(id)?;
        let index = self.value(id)?.span;
        let known = self.known(id).map(|bits| index.ty.signed(bits) as u64);
        match known.filter(|&at| count.is_none_or(|count| at < count.into())) {
            Some(at) => walk.offset = walk.offset.wrapping_add(at.wrapping_mul(stride)),
            None => {
                self.emit(Step::Index { to, base: walk.base, index, stride, count });
                (walk.base, walk.is_constant) = (to, false);
            }
        }
        Ok(())
    }

    /// A pointer to the lane of `vector` that the value `index` names.
    pub(super) fn lane_pointer(&mut self, vector: Span, index: Id) -> Decoded<Register> {
        let pointer = Scalar::new(Kind::Pointer, 64);
        let base = self.constant(pointer, Cell::new(vector.start.into()))?.start;
        let to = self.allocate(pointer, 1)?.start;
        self.scalar(index)?;
        let index = self.value(index)?.span;
        self.emit(Step::Index { to, base, index, stride: 1, count: Some(vector.count) });
        Ok(to)
    }

    fn atomic(&mut self, inst: &Inst) -> Decoded {
        let pointer_type = self.value(inst.word(0))?.ty;
        let pointee = self.types.get(self.pointer_type(pointer_type)?.1);
        if self.is_local(pointer_type) || pointee.cells != 1 {
            return Err(Unsupported::Instruction(inst.op));
        }
        let operand = |id| self.scalar(id).and_then(|_| Ok(self.value(id)?.span));
        let atomic = Atomic {
            op: inst.op,
            pointer: self.scalar(inst.word(0))?,
            ty: pointee.scalar,
            result: (inst.ty != 0).then(|| self.scalar(inst.id)).transpose()?,
            operands: inst.words_from(1).map(operand).collect::<Decoded<_>>()?,
        };
        self.emit(Step::Atomic(Box::new(atomic)));
        Ok(())
    }
}
