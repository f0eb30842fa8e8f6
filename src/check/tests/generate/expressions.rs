//! Random values of a given type.

use rspirv::spirv::Decoration;

use super::builder::{Plain, ids};
use super::generator::Generator;
use crate::check::cell::{Kind, Scalar};
use crate::check::program::Operation;
use crate::spirv::{Glsl, Id, Op, Operand};

impl Generator {
    pub(super) fn number_type(&mut self, is_float: bool) -> Scalar {
        let widths: &[u8] = if is_float { &[16, 32, 64] } else { &[8, 16, 32, 64] };
        let width = if self.chance(self.odd_widths) { self.pick(widths) } else { 32 };
        Scalar::new(
            if is_float { Kind::Float } else { self.pick(&[Kind::Unsigned, Kind::Signed]) },
            width,
        )
    }

    pub(super) fn plain_type(&mut self) -> Plain {
        let is_float = self.chance(self.floats);
        let scalar = if self.chance(8) { Scalar::BOOL } else { self.number_type(is_float) };
        Plain { scalar, lanes: self.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 4]) }
    }

    pub(super) fn op(&mut self, op: impl Into<Operation>, ty: Plain, operands: &[Id]) -> Id {
        let (operation, result) = (op.into(), self.code.ty(ty));
        let operands = ids(operands.iter().copied());
        let id = match operation {
            Operation::Core(op) => self.code.emit(op, result, operands),
            Operation::Glsl(op) => {
                let head = [Operand::Id(self.glsl), Operand::Literal(op as u32)];
                self.code.emit(Op::ExtInst, result, head.into_iter().chain(operands))
            }
        };
        let is_arithmetic = matches!(
            operation,
            Operation::Core(
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot | Op::MatrixTimesVector
            ) | Operation::Glsl(Glsl::FMix | Glsl::Fma)
        );
        if is_arithmetic && self.chance(self.precise) {
            self.code.decorate(id, Decoration::NoContraction, None);
        }
        if ty.scalar.width == 32 && self.chance(self.relaxed) {
            self.code.decorate(id, Decoration::RelaxedPrecision, None);
        }
        id
    }

    pub(super) fn value(&mut self, ty: Plain, depth: u32) -> Id {
        let known: Vec<Id> =
            self.scope.values.iter().filter(|at| at.0 == ty).map(|at| at.1).collect();
        let id = if !known.is_empty() && self.chance(if depth == 0 { 45 } else { 15 }) {
            return self.pick(&known);
        } else if depth == 0 || self.chance(15) {
            self.leaf(ty)
        } else if let Some(id) = self.chance(22).then(|| self.across_lanes(ty, depth - 1)).flatten()
        {
            id
        } else {
            self.shape(ty, depth - 1)
        };
        self.scope.values.push((ty, id));
        id
    }

    fn leaf(&mut self, ty: Plain) -> Id {
        if self.chance(10) {
            return self.constant(ty);
        }
        if let Some(id) = self.chance(50).then(|| self.load_variable(ty)).flatten() {
            return id;
        }
        if ty.lanes > 1 {
            let lanes: Vec<Id> = (0..ty.lanes).map(|_| self.value(ty.with_lanes(1), 0)).collect();
            return self.op(Op::CompositeConstruct, ty, &lanes);
        }
        match (ty.scalar.kind, ty.scalar.width) {
            (Kind::Bool, _) => self.shape(ty, 0),
            (Kind::Float, _) => {
                let float = self.input(Plain::FLOAT);
                self.convert(float, Plain::FLOAT, ty)
            }
            (_, 64) if self.chance(50) => {
                let halves = self.value(Plain::WORD.with_lanes(2), 0);
                self.op(Op::Bitcast, ty, &[halves])
            }
            _ => {
                let word = self.input(Plain::WORD);
                self.convert(word, Plain::WORD, ty)
            }
        }
    }

    pub(super) fn constant_bits(&mut self, ty: Scalar) -> u64 {
        let bits = if ty.is_float() && self.chance(self.edges) {
            let tiny = ty.decode(1);
            let edges =
                [-0.0, tiny, -tiny, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 16777216.0, 6e4];
            ty.encode(self.pick(&edges))
        } else if ty.is_float() {
            let usual =
                [0.0, 1.0, 1.0, -1.0, 0.5, 2.0, -2.0, 0.25, 3.0, 0.1, 0.7, -1.3, 255.0, 1.5];
            ty.encode(self.pick(&usual))
        } else {
            let (power, any) = (1 << self.random.u8(..ty.width), self.random.u64(..));
            let small = any % 12;
            let near = [power - 1, power, power + 1, !(power - 1), small.wrapping_neg(), any];
            let edges = [0, 1, 255, ty.mask(), ty.sign_bit(), ty.sign_bit() - 1];
            let choices = [small, small, self.pick(&near), self.pick(&near), self.pick(&edges)];
            self.pick(&choices)
        };
        bits & ty.mask()
    }

    pub(super) fn constant(&mut self, ty: Plain) -> Id {
        if ty.lanes == 1 || self.chance(60) {
            let bits = self.constant_bits(ty.scalar);
            return self.code.constant(ty, bits);
        }
        let lanes: Vec<Id> = (0..ty.lanes).map(|_| self.constant(ty.with_lanes(1))).collect();
        let ty = self.code.ty(ty);
        self.code.intern(Op::ConstantComposite, ty, ids(lanes))
    }

    pub(super) fn number(&mut self, ty: Plain, value: f64) -> Id {
        let bits = if ty.scalar.is_float() { ty.scalar.encode(value) } else { value as i64 as u64 };
        self.code.constant(ty, bits)
    }

    pub(super) fn convert(&mut self, mut id: Id, from: Plain, to: Plain) -> Id {
        let (source, target) = (from.scalar, to.scalar);
        let op = match (source.kind, target.kind) {
            _ if from == to => return id,
            (Kind::Bool, _) => {
                let arms = [self.number(to, 1.0), self.number(to, 0.0)];
                return self.op(Op::Select, to, &[id, arms[0], arms[1]]);
            }
            (Kind::Float, Kind::Float) => Op::FConvert,
            _ if source.width == target.width
                && (source.is_float() == target.is_float() || self.chance(self.edges)) =>
            {
                Op::Bitcast
            }
            (Kind::Float, kind) => {
                // Mostly in range, so that most runs are defined.
                if self.chance(85) {
                    let limit =
                        if target.width == 8 { 127.0 } else { self.pick(&[100.0, 30000.0]) };
                    let low = self.number(from, if kind == Kind::Signed { -limit } else { 0.0 });
                    let (high, clamp) =
                        (self.number(from, limit), self.pick(&[Glsl::FClamp, Glsl::NClamp]));
                    id = self.op(clamp, from, &[id, low, high]);
                }
                if kind == Kind::Signed { Op::ConvertFToS } else { Op::ConvertFToU }
            }
            (_, Kind::Float) => self.pick(&[Op::ConvertSToF, Op::ConvertUToF]),
            (_, Kind::Unsigned) => self.pick(&[Op::UConvert, Op::UConvert, Op::SConvert]),
            _ => Op::SConvert,
        };
        self.op(op, to, &[id])
    }

    pub(super) fn index_below(&mut self, count: u32) -> Id {
        if self.chance(55) {
            let index = self.random.u32(..count);
            return self.code.word(index);
        }
        let (any, last) = (self.value(Plain::WORD, 0), self.code.word(count - 1));
        self.op(Glsl::UMin, Plain::WORD, &[any, last])
    }
}
