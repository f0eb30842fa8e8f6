//! Random values of a given type.

use std::sync::LazyLock;

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use super::builder::{Plain, ids, literals};
use super::{Generator, shapes};
use crate::check::cell::{Kind, Scalar};
use crate::check::program::Operation;
use crate::sexp::{self, Sexp};
use crate::spirv::{Glsl, Id, Op, Operand};

static OPERATIONS: LazyLock<FxHashMap<String, Operation>> = LazyLock::new(|| {
    let core = (0..256).filter_map(Op::from_u32).map(|op| (format!("{op:?}"), op.into()));
    core.chain((0..82).filter_map(Glsl::from_u32).map(|op| (format!("{op:?}"), op.into())))
        .collect()
});

static SHAPES: LazyLock<[Vec<Sexp>; 6]> = LazyLock::new(|| {
    use shapes::*;
    [INTEGERS, WORDS, FLOATS, TRANSCENDENTAL, INTEGER_TESTS, FLOAT_TESTS]
        .map(|text| sexp::parse(text).unwrap())
});

/// One use of a shape.
struct Filling {
    outermost: Scalar,
    depth: u32,
    letters: Vec<(&'static str, Plain, Id)>,
}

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

    fn constant_bits(&mut self, ty: Scalar) -> u64 {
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

    fn number(&mut self, ty: Plain, value: f64) -> Id {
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

    fn shape(&mut self, mut ty: Plain, depth: u32) -> Id {
        let is_test = ty.scalar == Scalar::BOOL;
        if is_test {
            let is_float = self.chance(self.floats);
            ty.scalar = self.number_type(is_float);
        }
        let is_float = ty.scalar.is_float();
        let is_special = if is_float {
            ty.scalar.width <= 32
        } else {
            ty == ty.with_lanes(1) && ty.scalar.width == 32
        };
        let table = match is_test {
            true => 4 + usize::from(is_float),
            false => 2 * usize::from(is_float) + usize::from(is_special && self.chance(14)),
        };
        let shape = &SHAPES[table][self.random.usize(..SHAPES[table].len())];
        self.fill(shape, ty, &mut Filling { outermost: ty.scalar, depth, letters: Vec::new() })
    }

    fn fill(&mut self, shape: &'static Sexp, ty: Plain, filling: &mut Filling) -> Id {
        let Some((head, parts)) = shape.form() else {
            return self.letter(shape.atom().unwrap(), ty, filling);
        };
        if head == "via" {
            let from =
                ty.with_scalar(self.other_type(parts[0].atom().unwrap(), ty.scalar, filling));
            let inner = self.fill(&parts[1], from, filling);
            return self.convert(inner, from, ty);
        }
        let (name, parts) =
            if head == "sorted" { (parts[0].atom().unwrap(), &parts[1..]) } else { (head, parts) };
        let operation = OPERATIONS[name];
        if matches!(name, "UDiv" | "UMod") && ty.scalar.kind == Kind::Signed {
            let unsigned = ty.with_scalar(Scalar::new(Kind::Unsigned, ty.scalar.width));
            let mut operands = Vec::new();
            for part in parts {
                let signed = self.fill(part, ty, filling);
                operands.push(self.op(Op::Bitcast, unsigned, &[signed]));
            }
            let result = self.op(operation, unsigned, &operands);
            return self.op(Op::Bitcast, ty, &[result]);
        }
        let mut operands: Vec<Id> = parts.iter().map(|part| self.fill(part, ty, filling)).collect();
        if head == "sorted" {
            let scalar = ty.scalar;
            let mut bounds = [self.constant_bits(scalar), self.constant_bits(scalar)];
            match name {
                "UClamp" => bounds.sort_unstable(),
                "SClamp" => bounds.sort_by_key(|&bits| scalar.signed(bits)),
                _ => bounds.sort_by(|&a, &b| scalar.decode(a).total_cmp(&scalar.decode(b))),
            }
            operands.extend(bounds.map(|bits| self.code.constant(ty, bits)));
        }
        let is_test = ["Than", "Equal", "Is"].iter().any(|part| name.contains(part))
            || name.starts_with("Logical");
        self.op(operation, if is_test { ty.with_scalar(Scalar::BOOL) } else { ty }, &operands)
    }

    fn other_type(&mut self, name: &str, ty: Scalar, filling: &Filling) -> Scalar {
        let kind =
            if ty.is_float() { Kind::Float } else { self.pick(&[Kind::Unsigned, Kind::Signed]) };
        match name {
            "same" => filling.outermost,
            "narrow" => Scalar::new(
                kind,
                (ty.width >> self.random.u8(1..3)).max(if ty.is_float() { 16 } else { 8 }),
            ),
            "wide" => Scalar::new(kind, (ty.width * 2).min(64)),
            _ => self.number_type(name == "float"),
        }
    }

    fn letter(&mut self, name: &'static str, ty: Plain, filling: &mut Filling) -> Id {
        if let Some(found) = filling.letters.iter().find(|found| (found.0, found.1) == (name, ty)) {
            return found.2;
        }
        let width = u64::from(ty.scalar.width);
        let any = self.random.u64(..width);
        let amount = self.pick(&[any, any, any, any & !7, any % 4, width - 1]);
        let id = match name {
            "x" => self.value(ty, filling.depth),
            "y" | "z" | "w" => self.value(ty, filling.depth / 2),
            "b" => self.value(ty.with_scalar(Scalar::BOOL), filling.depth / 2),
            "c" | "d" => self.constant(ty),
            "k" | "j" => self.code.constant(ty, amount),
            "m" => self.code.constant(ty, (1 << amount.max(1)) - 1),
            "p" => self.code.constant(ty, 1 << amount),
            "top" => self.code.constant(ty, width - 1),
            _ => self.number(ty, name.parse().unwrap()),
        };
        filling.letters.push((name, ty, id));
        id
    }

    pub(super) fn index_below(&mut self, count: u32) -> Id {
        if self.chance(55) {
            let index = self.random.u32(..count);
            return self.code.word(index);
        }
        let (any, last) = (self.value(Plain::WORD, 0), self.code.word(count - 1));
        self.op(Glsl::UMin, Plain::WORD, &[any, last])
    }

    /// An operation that does not work lane by lane, if the one drawn can give a `ty`.
    fn across_lanes(&mut self, ty: Plain, depth: u32) -> Option<Id> {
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
