//! Types, and the layout of outside memory.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;

use super::decorations::Decorations;
use super::unsupported::Unsupported;
use crate::check::cell::{Kind, Scalar};
use crate::check::place::{BUILT_IN_STRIDE, DESCRIPTOR_STRIDE, SLOT_BYTES};
use crate::check::program::{Field, Sharing};
use crate::spirv::{Id, Inst, Module, Op};

/// SPIR-V's own limit on nested structures. It bounds the recursion over types.
const MAX_DEPTH: u32 = 255;

pub enum Shape {
    Scalar,
    Pointer {
        storage: Option<StorageClass>,
        pointee: Id,
    },
    /// A vector, a matrix or an array, as `op` says. A runtime array has no elements.
    Sequence {
        op: Op,
        element: Id,
        count: u32,
    },
    /// Each member's type and first cell.
    Struct(Vec<(Id, u32)>),
}

pub struct Type {
    pub shape: Shape,
    /// How many scalars a value holds. It saturates.
    pub cells: u32,
    /// The type of the first of them.
    pub scalar: Scalar,
    depth: u32,
}

/// What the way to a value in outside memory says about it.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Whether offsets and strides are declared.
    pub is_explicit: bool,
    pub sharing: Sharing,
    /// Whether no invocation can write it.
    pub is_uniform: bool,
    matrix_stride: u32,
    is_row_major: bool,
}

impl Layout {
    pub fn new(storage: Option<StorageClass>) -> Self {
        use StorageClass::*;
        let is_explicit = matches!(
            storage,
            Some(
                Uniform
                    | StorageBuffer
                    | PushConstant
                    | PhysicalStorageBuffer
                    | ShaderRecordBufferKHR
            )
        );
        let sharing =
            if storage == Some(Workgroup) { Sharing::Invocations } else { Sharing::Nobody };
        Self { is_explicit, sharing, ..Self::default() }
    }
}

pub struct Types {
    table: FxHashMap<Id, Type>,
    pub decorations: Decorations,
}

static OPAQUE: Type = Type { shape: Shape::Scalar, cells: 1, scalar: Scalar::HANDLE, depth: 0 };

impl Types {
    pub fn new(module: &Module) -> Self {
        Self { table: FxHashMap::default(), decorations: Decorations::of(module) }
    }

    pub fn get(&self, id: Id) -> &Type {
        self.table.get(&id).unwrap_or(&OPAQUE)
    }

    pub fn is_declared(&self, id: Id) -> bool {
        self.table.contains_key(&id)
    }

    /// Records a type. `length` is the value of an array's length operand.
    pub fn declare(&mut self, inst: &Inst, length: u64) -> Result<(), Unsupported> {
        let leaf = |shape, scalar| Type { shape, cells: 1, scalar, depth: 0 };
        let number = |kind| match inst.word(0) {
            width @ (8 | 16 | 32 | 64) => Ok(leaf(Shape::Scalar, Scalar::new(kind, width as u8))),
            _ => Err(Unsupported::Malformed(inst.op)),
        };
        let pointer = |storage, pointee| {
            let storage = StorageClass::from_u32(storage);
            leaf(Shape::Pointer { storage, pointee }, Scalar::new(Kind::Pointer, 64))
        };
        let sequence = |count: u64| {
            let (element, count) = (inst.word(0), u32::try_from(count).unwrap_or(u32::MAX));
            let inner = self.get(element);
            let cells = inner.cells.saturating_mul(count);
            let shape = Shape::Sequence { op: inst.op, element, count };
            Type { shape, cells, scalar: inner.scalar, depth: inner.depth + 1 }
        };
        let has_parts = matches!(
            inst.op,
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct
        );
        let parts = if inst.op == Op::TypeStruct { usize::MAX } else { usize::from(has_parts) };
        // Parts are fixed before their whole, so that no type contains itself.
        if inst.words_from(0).take(parts).any(|part| !self.is_declared(part)) {
            return Err(Unsupported::Instruction(inst.op));
        }
        let ty = match inst.op {
            Op::TypeVoid => Type { cells: 0, ..leaf(Shape::Scalar, Scalar::HANDLE) },
            Op::TypeBool => leaf(Shape::Scalar, Scalar::BOOL),
            Op::TypeInt => number(if inst.word(1) == 0 { Kind::Unsigned } else { Kind::Signed })?,
            Op::TypeFloat if inst.operands.len() == 1 && inst.word(0) > 8 => number(Kind::Float)?,
            Op::TypeFloat => return Err(Unsupported::Instruction(inst.op)),
            Op::TypePointer => pointer(inst.word(0), inst.word(1)),
            Op::TypeForwardPointer => pointer(inst.word(1), 0),
            Op::TypeVector | Op::TypeMatrix => sequence(inst.word(1).into()),
            // A specialization constant's default may well be zero.
            Op::TypeArray => sequence(length.max(1)),
            Op::TypeRuntimeArray => sequence(0),
            Op::TypeStruct => self.structure(inst),
            _ => leaf(Shape::Scalar, Scalar::HANDLE),
        };
        let id = if inst.op == Op::TypeForwardPointer { inst.word(0) } else { inst.id };
        let is_pointer = |ty: &Type| matches!(ty.shape, Shape::Pointer { .. });
        let conflicts = self.table.get(&id).is_some_and(|old| !is_pointer(old) || !is_pointer(&ty));
        if ty.depth > MAX_DEPTH || conflicts {
            return Err(Unsupported::Malformed(inst.op));
        }
        self.table.insert(id, ty);
        Ok(())
    }

    fn structure(&self, inst: &Inst) -> Type {
        let (mut members, mut cells, mut depth) = (Vec::new(), 0u32, 0);
        for id in inst.words_from(0) {
            members.push((id, cells));
            cells = cells.saturating_add(self.get(id).cells);
            depth = depth.max(self.get(id).depth + 1);
        }
        Type { shape: Shape::Struct(members), cells, scalar: self.get(inst.word(0)).scalar, depth }
    }

    /// What is inside all the arrays that `ty` is, if any.
    pub fn element(&self, mut ty: Id) -> Id {
        while let Shape::Sequence { op: Op::TypeArray | Op::TypeRuntimeArray, element, .. } =
            self.get(ty).shape
        {
            ty = element;
        }
        ty
    }

    pub fn is_built_in_block(&self, ty: Id) -> bool {
        self.decorations.has(ty, Some(0), Decoration::BuiltIn)
    }

    /// The type and first cell of part `index` of a composite.
    pub fn part(&self, ty: Id, index: u32) -> Option<(Id, u32)> {
        match &self.get(ty).shape {
            &Shape::Sequence { element, count, .. } if index < count => {
                Some((element, self.get(element).cells.checked_mul(index)?))
            }
            Shape::Struct(members) => members.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The type, byte offset and layout of a member in outside memory.
    pub fn member(&self, ty: Id, index: u32, outer: Layout) -> Option<(Id, u64, Layout)> {
        let (member, first_cell) = self.part(ty, index)?;
        let get = |decoration| self.decorations.get(ty, Some(index), decoration);
        let layout = Layout {
            is_explicit: outer.is_explicit,
            sharing: outer.sharing.max(self.decorations.sharing(ty, Some(index))),
            is_uniform: outer.is_uniform || get(Decoration::NonWritable).is_some(),
            matrix_stride: get(Decoration::MatrixStride).unwrap_or(0),
            is_row_major: get(Decoration::RowMajor).is_some(),
        };
        let declared = get(Decoration::Offset).filter(|_| outer.is_explicit);
        let built_in = get(Decoration::BuiltIn).map(|number| u64::from(number) * BUILT_IN_STRIDE);
        let offset = built_in.or(declared.map(u64::from));
        Some((member, offset.unwrap_or(u64::from(first_cell) * SLOT_BYTES), layout))
    }

    /// The bytes between the elements of a sequence in outside memory.
    pub fn stride(&self, ty: Id, layout: Layout) -> u64 {
        let &Shape::Sequence { op, element, .. } = &self.get(ty).shape else { return 0 };
        if self.is_built_in_block(element) {
            return DESCRIPTOR_STRIDE;
        }
        let element = self.get(element);
        match (op, layout.is_row_major) {
            _ if !layout.is_explicit => u64::from(element.cells) * SLOT_BYTES,
            (Op::TypeVector, false) | (Op::TypeMatrix, true) => element.scalar.bytes(),
            (Op::TypeVector | Op::TypeMatrix, _) => layout.matrix_stride.into(),
            _ => self.decorations.get(ty, None, Decoration::ArrayStride).unwrap_or(0).into(),
        }
    }

    /// Appends the scalars of a value that lies at `offset`.
    pub fn fields(&self, ty: Id, offset: u64, layout: Layout, fields: &mut Vec<Field>) {
        let found = self.get(ty);
        match &found.shape {
            _ if found.cells == 0 => {}
            Shape::Scalar | Shape::Pointer { .. } => {
                fields.push(Field { offset, ty: found.scalar })
            }
            &Shape::Sequence { element, count, .. } => {
                let stride = self.stride(ty, layout);
                for index in 0..u64::from(count) {
                    self.fields(
                        element,
                        offset.wrapping_add(index.wrapping_mul(stride)),
                        layout,
                        fields,
                    );
                }
            }
            Shape::Struct(members) => {
                let members =
                    (0..members.len() as u32).filter_map(|at| self.member(ty, at, layout));
                for (member, start, layout) in members {
                    self.fields(member, offset.wrapping_add(start), layout, fields);
                }
            }
        }
    }
}
