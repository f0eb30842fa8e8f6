//! Random operations on whole vectors, matrices and packed words.

use super::builder::{Plain, ids, literals};
use super::generator::Generator;
use crate::check::cell::{Kind, Scalar};
use crate::check::program::Operation;
use crate::spirv::{Glsl, Id, Op, Operand};

impl Generator {
    /// An operation that does not work lane by lane, if the one drawn can give a `ty`.
    pub(super) fn across_lanes(&mut self, ty: Plain, depth: u32) -> Option<Id> {
        let (other, lane) = (ty.with_lanes(self.random.u32(2..5)), ty.with_lanes(1));
        let (is_vector, is_float) = (ty.lanes > 1, ty.scalar.is_float());
        let (result, kind) = (self.code.ty(ty), self.random.u32(..10));
        let values = |this: &mut Self, types: &[Plain]| -> Vec<Id> {
            types.iter().map(|&ty| this.value(ty, depth / 2)).collect()
        };
        let (operation, operands): (Operation, _) = match (kind, is_vector) {
            (0, false) => {
                let lane = Operand::Literal(self.random.u32(..other.lanes));
                let vector = self.value(other, depth);
                return Some(self.code.emit(
                    Op::CompositeExtract,
                    result,
                    ids([vector]).chain([lane]),
                ));
            }
            (0, true) => {
                let lanes: Vec<u32> =
                    (0..ty.lanes).map(|_| self.random.u32(..other.lanes + ty.lanes)).collect();
                let vectors = ids(values(self, &[other, ty]));
                return Some(self.code.emit(
                    Op::VectorShuffle,
                    result,
                    vectors.chain(literals(lanes)),
                ));
            }
            (1, false) => (
                Op::VectorExtractDynamic.into(),
                vec![self.value(other, depth), self.index_below(other.lanes)],
            ),
            (1, true) => {
                let operands =
                    [values(self, &[ty, lane]), vec![self.index_below(ty.lanes)]].concat();
                (Op::VectorInsertDynamic.into(), operands)
            }
            (2, true) => {
                let index = Operand::Literal(self.random.u32(..ty.lanes));
                let operands = ids(values(self, &[lane, ty])).chain([index]);
                return Some(self.code.emit(Op::CompositeInsert, result, operands));
            }
            (_, false) if ty == Plain::BOOL => {
                (self.pick(&[Op::Any, Op::All]).into(), values(self, &[other]))
            }
            (2..=4, false) if is_float => (Op::Dot.into(), values(self, &[other, other])),
            (5, false) if is_float => (Glsl::Length.into(), values(self, &[other])),
            (6, false) if is_float => (Glsl::Distance.into(), values(self, &[other, other])),
            (3 | 4, true) if is_float => (Op::VectorTimesScalar.into(), values(self, &[ty, lane])),
            (5 | 6, true) if is_float => {
                let matrix = self.matrix(ty, other.lanes, depth);
                (Op::MatrixTimesVector.into(), vec![matrix, self.value(other, depth)])
            }
            (7, true) if is_float => {
                let matrix = self.matrix(other, ty.lanes, depth);
                (Op::VectorTimesMatrix.into(), vec![self.value(other, depth), matrix])
            }
            (8, true) if is_float && ty.lanes == 3 => (Glsl::Cross.into(), values(self, &[ty, ty])),
            (8, true) if is_float => (Glsl::Refract.into(), values(self, &[ty, ty, lane])),
            _ => return self.packing(ty, depth),
        };
        Some(self.op(operation, ty, &operands))
    }

    fn packing(&mut self, ty: Plain, depth: u32) -> Option<Id> {
        use Glsl::*;
        let floats = |lanes| Plain::FLOAT.with_lanes(lanes);
        let (op, from): (Operation, _) = match ty {
            _ if ty == floats(2) => {
                (self.pick(&[UnpackHalf2x16, UnpackUnorm2x16, UnpackSnorm2x16]).into(), Plain::WORD)
            }
            _ if ty == floats(4) => {
                (self.pick(&[UnpackUnorm4x8, UnpackSnorm4x8]).into(), Plain::WORD)
            }
            Plain::FLOAT => (Op::QuantizeToF16.into(), ty),
            Plain::WORD if self.chance(self.floats / 2) => {
                let (op, lanes) = self.pick(&[
                    (PackHalf2x16, 2),
                    (PackUnorm2x16, 2),
                    (PackSnorm2x16, 2),
                    (PackUnorm4x8, 4),
                    (PackSnorm4x8, 4),
                ]);
                (op.into(), floats(lanes))
            }
            _ if matches!(ty.scalar.kind, Kind::Bool | Kind::Float) => return None,
            _ if ty.scalar == Scalar::WORD && self.chance(50) => {
                return Some(self.extended(ty, depth));
            }
            _ => {
                let (bits, lanes) = (ty.lanes * u32::from(ty.scalar.width), self.pick(&[1, 2, 4]));
                let width =
                    [8, 16, 32, 64].into_iter().find(|&width| u32::from(width) * lanes == bits)?;
                let from = Plain { scalar: Scalar::new(Kind::Unsigned, width), lanes };
                (Op::Bitcast.into(), Some(from).filter(|_| lanes != ty.lanes)?)
            }
        };
        let operand = self.value(from, depth);
        Some(self.op(op, ty, &[operand]))
    }

    /// One half of a double-width result.
    fn extended(&mut self, ty: Plain, depth: u32) -> Id {
        let (half, operands) = (self.code.ty(ty), [self.value(ty, depth), self.value(ty, 0)]);
        let op = self.pick(&[Op::UMulExtended, Op::SMulExtended, Op::IAddCarry, Op::ISubBorrow]);
        let (pair, member) =
            (self.code.intern(Op::TypeStruct, 0, ids([half; 2])), self.pick(&[0, 1, 1]));
        let both = self.code.emit(op, pair, ids(operands));
        self.code.emit(Op::CompositeExtract, half, ids([both]).chain(literals([member])))
    }

    fn matrix(&mut self, column: Plain, columns: u32, depth: u32) -> Id {
        let (element, row) = (self.code.ty(column), column.with_lanes(columns));
        let (ty, inner) =
            (self.code.repeated(Op::TypeMatrix, element, columns), self.random.u32(2..4));
        let (op, operands) = match self.random.u32(..if depth == 0 { 2 } else { 6 }) {
            0 => (Op::CompositeConstruct, (0..columns).map(|_| self.value(column, 0)).collect()),
            1 => (Op::OuterProduct, vec![self.value(column, 0), self.value(row, 0)]),
            2 => (Op::Transpose, vec![self.matrix(row, column.lanes, 0)]),
            3 => (
                Op::MatrixTimesScalar,
                vec![self.matrix(column, columns, 0), self.value(column.with_lanes(1), 0)],
            ),
            _ => {
                let right = self.matrix(column.with_lanes(inner), columns, 0);
                (Op::MatrixTimesMatrix, vec![self.matrix(column, inner, depth - 1), right])
            }
        };
        self.code.emit(op, ty, ids(operands))
    }
}
