//! Types seen as flat lists of scalar lanes.

use std::rc::Rc;

use rspirv::spirv::StorageClass;
use smallvec::SmallVec;

use super::editor::{Editor, Shape};
use super::{Id, Inst, Op, Operand};
use crate::ir::Ty;

/// Larger aggregates stay in memory, since every update copies all lanes.
const MAX_LANES: usize = 128;
/// Bounds the recursion over a type's members.
const MAX_DEPTH: u32 = 12;

pub type Path = SmallVec<[u32; 4]>;

impl Editor {
    pub(super) fn measure(&self, inst: &Inst) -> Option<Shape> {
        if let Some(ty) = scalar_of(inst) {
            return self
                .usable_types
                .contains(&ty)
                .then(|| Shape { lanes: Rc::new([ty]), depth: 0 });
        }
        let count = self.member_count(inst).filter(|&count| count > 0 && count <= MAX_LANES)?;
        let (mut lanes, mut depth) = (Vec::new(), 0);
        for index in 0..count {
            let member =
                self.shapes.get(&inst.word(if inst.op == Op::TypeStruct { index } else { 0 }))?;
            lanes.extend(member.lanes.iter());
            depth = depth.max(member.depth + 1);
        }
        let is_proper = match inst.op {
            Op::TypeVector => depth == 1 && (2..=4).contains(&count),
            Op::TypeMatrix => {
                self.global_as(Op::TypeVector, inst.word(0)).is_some() && (2..=4).contains(&count)
            }
            _ => true,
        };
        (is_proper && lanes.len() <= MAX_LANES && depth <= MAX_DEPTH)
            .then(|| Shape { lanes: lanes.into(), depth })
    }

    fn member_count(&self, ty: &Inst) -> Option<usize> {
        match ty.op {
            Op::TypeVector | Op::TypeMatrix => Some(ty.word(1) as usize),
            Op::TypeArray => self.constant_value(ty.word(1))?.bits.try_into().ok(),
            Op::TypeStruct => Some(ty.operands.len()),
            _ => None,
        }
    }

    /// The scalars of a type in order, if it can be lifted.
    pub fn lanes(&self, ty: Id) -> Option<&Rc<[Ty]>> {
        self.shapes.get(&ty).map(|shape| &shape.lanes)
    }

    /// The scalars of a type that can be lifted, or the one of a type that is only for storage.
    pub fn scalars(&self, ty: Id) -> Vec<Ty> {
        let stored = || self.scalar(self.component(ty)).into_iter().collect();
        self.lanes(ty).map_or_else(stored, |lanes| lanes.to_vec())
    }

    pub fn lane_count(&self, ty: Id) -> usize {
        self.lanes(ty).map_or(0, |lanes| lanes.len())
    }

    /// What a scalar type is, even if it is only for storage.
    pub fn scalar(&self, ty: Id) -> Option<Ty> {
        scalar_of(self.global(ty)?)
    }

    /// The component type of a vector, or the type itself.
    pub fn component(&self, ty: Id) -> Id {
        self.global_as(Op::TypeVector, ty).map_or(ty, |vector| vector.word(0))
    }

    pub fn is_scalar_or_vector(&self, ty: Id) -> bool {
        self.scalar(self.component(ty)).is_some()
    }

    pub fn is_signed(&self, ty: Id) -> bool {
        self.global_as(Op::TypeInt, self.component(ty)).is_some_and(|int| int.word(1) != 0)
    }

    /// The number of rows of a matrix.
    pub fn rows(&self, ty: Id) -> Option<usize> {
        self.global_as(Op::TypeMatrix, ty).map(|matrix| self.lane_count(matrix.word(0)))
    }

    /// The storage class and pointee of a pointer type.
    pub fn pointee(&self, ty: Id) -> Option<(StorageClass, Id)> {
        let pointer = self.global_as(Op::TypePointer, ty)?;
        Some((StorageClass::from_u32(pointer.word(0))?, pointer.word(1)))
    }

    /// The type of a member. An unknown index is fine for anything but a struct.
    pub fn member_type(&self, ty: Id, index: Option<u32>) -> Option<Id> {
        let inst = self.global(ty)?;
        match inst.op {
            Op::TypeStruct => inst.ids().nth(index? as usize),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => {
                Some(inst.word(0))
            }
            _ => None,
        }
    }

    /// The type that is left once all arrays around it are taken away.
    pub fn innermost_element(&self, ty: Id) -> Id {
        let element = |&ty: &Id| {
            let array = self.global(ty)?;
            matches!(array.op, Op::TypeArray | Op::TypeRuntimeArray).then(|| array.word(0))
        };
        // A malformed array may hold itself.
        std::iter::successors(Some(ty), element)
            .take(self.module.globals.len())
            .last()
            .unwrap_or(ty)
    }

    /// The types of the members of a type that can be lifted.
    pub fn members(&self, ty: Id) -> impl Iterator<Item = Id> {
        let count = self.lanes(ty).and_then(|_| self.member_count(self.global(ty)?)).unwrap_or(0);
        (0..count as u32).filter_map(move |index| self.member_type(ty, Some(index)))
    }

    /// The first lane and the type of the part at `path`.
    pub fn part_at(&self, mut ty: Id, path: impl IntoIterator<Item = u32>) -> Option<(usize, Id)> {
        let mut first = 0;
        for index in path {
            let mut members = self.members(ty);
            first += members
                .by_ref()
                .take(index as usize)
                .map(|member| self.lane_count(member))
                .sum::<usize>();
            ty = members.next()?;
        }
        Some((first, ty))
    }

    /// Descends toward `lane` until `stop` accepts a part, or a scalar is reached.
    /// Gives the path, that part's type, and the lane's position in it.
    pub fn descend(
        &self,
        mut ty: Id,
        mut lane: usize,
        stop: impl Fn(Id) -> bool,
    ) -> (Path, Id, usize) {
        let mut path = Path::new();
        while !stop(ty) {
            let holder = self.members(ty).zip(0..).find(|&(member, _)| {
                lane.checked_sub(self.lane_count(member)).map(|rest| lane = rest).is_none()
            });
            let Some((member, index)) = holder else { break };
            path.push(index);
            ty = member;
        }
        (path, ty, lane)
    }

    /// Declares a scalar type, or a vector of `count` of them.
    pub fn numeric_type(&mut self, ty: Ty, signed: bool, count: usize) -> Id {
        let width = Operand::Literal(ty.width());
        let scalar = match ty {
            Ty::Bool => self.intern(Op::TypeBool, 0, []),
            _ if ty.is_float() => self.intern(Op::TypeFloat, 0, [width]),
            _ => self.intern(Op::TypeInt, 0, [width, Operand::Literal(signed.into())]),
        };
        match count {
            1 => scalar,
            _ => self.intern(
                Op::TypeVector,
                0,
                [Operand::Id(scalar), Operand::Literal(count as u32)],
            ),
        }
    }

    pub fn local_pointer_type(&mut self, pointee: Id) -> Id {
        self.intern(
            Op::TypePointer,
            0,
            [Operand::Literal(StorageClass::Function as u32), Operand::Id(pointee)],
        )
    }
}

fn scalar_of(ty: &Inst) -> Option<Ty> {
    match ty.op {
        Op::TypeBool => Some(Ty::Bool),
        Op::TypeInt => Ty::int(ty.word(0)),
        // A second operand names an encoding other than IEEE 754.
        Op::TypeFloat if ty.operands.len() == 1 => Ty::float(ty.word(0)),
        _ => None,
    }
}
