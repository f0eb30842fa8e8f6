//! Arithmetic, as steps that work lane by lane. Every step of a formula rounds.

use rspirv::spirv::{Decoration, GroupOperation};

use super::globals::latitude_of;
use super::types::Shape;
use super::{Decoded, Decoder};
use crate::check::cell::{Cell, Kind, Marks, Scalar, mix};
use crate::check::program::{Lanes, Operation, Span, Step};
use crate::check::run::is_lanewise;
use crate::spirv::{Glsl, Id, Inst, Op};

impl Decoder<'_> {
    /// Decodes `inst` if it is arithmetic that the interpreter knows.
    pub(super) fn arithmetic(&mut self, inst: &Inst) -> Decoded<bool> {
        let Ok(result) = self.value(inst.id).map(|value| value.span) else { return Ok(false) };
        let glsl = self.glsl(inst);
        let ids = inst.ids().skip(usize::from(glsl.is_some()));
        let operands: Decoded<Vec<Span>> = ids.map(|id| Ok(self.value(id)?.span)).collect();
        let Ok(operands) = operands else { return Ok(false) };
        if operands.is_empty() || result.count == 0 || operands.iter().any(|span| span.count == 0) {
            return Ok(false);
        }
        self.latitude = self.latitude_for(inst, operands[0].ty, result.ty);
        let value = match glsl {
            Some(op) => self.extended(inst, op, result, &operands)?,
            None => self.core(inst, result, &operands)?,
        };
        let operation = glsl.map_or(Operation::Core(inst.op), Operation::Glsl);
        match value {
            Some(value) if value.start == result.start => {}
            Some(value) => self.copy(result, value)?,
            None if is_lanewise(operation) => _ = self.lanes(operation, result, &operands)?,
            None => return Ok(false),
        }
        Ok(true)
    }

    fn latitude_for(&self, inst: &Inst, operand: Scalar, result: Scalar) -> Marks {
        let ty = if operand.is_float() { operand } else { result };
        if !self.request.tracks_latitude || !ty.is_float() {
            return Marks::NONE;
        }
        let decorations = &self.types.decorations;
        let usual = self.default_latitude[usize::from(ty.width / 32)];
        let own = decorations.get(inst.id, None, Decoration::FPFastMathMode);
        let is_precise = decorations.has(inst.id, None, Decoration::NoContraction);
        own.map_or(usual, latitude_of).without(Marks::ROUNDED.when(is_precise))
    }

    fn lanes(
        &mut self,
        op: impl Into<Operation>,
        result: Span,
        operands: &[Span],
    ) -> Decoded<Span> {
        let operation = op.into();
        self.require(operands.iter().all(|span| span.count == 1 || span.count == result.count))?;
        let operands = std::array::from_fn(|at| operands[at.min(operands.len() - 1)]);
        let latitude = self.latitude & latitude_used_by(operation);
        self.emit(Step::Lanes(Lanes { operation, result, operands, latitude }));
        Ok(result)
    }

    /// Applies `op` into fresh cells of type `ty`.
    fn convert(
        &mut self,
        op: impl Into<Operation>,
        ty: Scalar,
        operands: &[Span],
    ) -> Decoded<Span> {
        let count = operands.iter().map(|span| span.count).max().unwrap_or(1);
        let result = self.allocate(ty, count)?;
        self.lanes(op, result, operands)
    }

    fn apply(&mut self, op: impl Into<Operation>, operands: &[Span]) -> Decoded<Span> {
        self.convert(op, operands[0].ty, operands)
    }

    fn number(&mut self, ty: Scalar, value: f64) -> Decoded<Span> {
        self.constant(ty, Cell::new(ty.encode(value)))
    }

    /// Combines the lanes of `vector`, from the first to the last.
    fn reduce(&mut self, op: Op, vector: Span) -> Decoded<Span> {
        (1..vector.count)
            .try_fold(vector.lane(0), |sum, at| self.apply(op, &[sum, vector.lane(at)]))
    }

    fn dot(&mut self, a: Span, b: Span) -> Decoded<Span> {
        let products = self.apply(Op::FMul, &[a, b])?;
        self.reduce(Op::FAdd, products)
    }

    fn length(&mut self, vector: Span) -> Decoded<Span> {
        let squared = self.dot(vector, vector)?;
        self.apply(Glsl::Sqrt, &[squared])
    }

    /// A matrix's cells, rows and columns.
    pub(super) fn matrix(&self, id: Id) -> Decoded<(Span, u32, u32)> {
        let value = self.value(id)?;
        match self.types.get(value.ty).shape {
            Shape::Sequence { count, .. } if value.span.count > 0 => {
                Ok((value.span, value.span.count / count, count))
            }
            _ => Err(self.malformed()),
        }
    }

    /// Multiplies two matrices that share a dimension of size `inner`.
    fn product(&mut self, result: Span, left: Span, right: Span, inner: u32) -> Decoded<Span> {
        let (rows, columns) = (left.count / inner, right.count / inner);
        self.require(rows.checked_mul(columns) == Some(result.count))?;
        for column in 0..columns {
            let sum = result.part(column * rows, rows);
            for at in 0..inner {
                let factors = [left.part(at * rows, rows), right.lane(column * inner + at)];
                if at == 0 {
                    self.lanes(Op::FMul, sum, &factors)?;
                } else {
                    let term = self.apply(Op::FMul, &factors)?;
                    self.lanes(Op::FAdd, sum, &[sum, term])?;
                }
            }
        }
        Ok(result)
    }

    /// Fills the two members of a structure, each by its own operation.
    fn pair(&mut self, inst: &Inst, ops: [Operation; 2], operands: &[Span]) -> Decoded<Span> {
        let result = self.result(inst)?;
        for (member, op) in (0..).zip(ops) {
            let (ty, first) = self.types.part(inst.ty, member).ok_or_else(|| self.malformed())?;
            let ty = self.types.get(ty);
            self.lanes(op, Span { ty: ty.scalar, ..result.part(first, ty.cells) }, operands)?;
        }
        Ok(result)
    }

    fn core(&mut self, inst: &Inst, result: Span, operands: &[Span]) -> Decoded<Option<Span>> {
        let with_low = |low: Op| [low.into(), inst.op.into()];
        Ok(Some(match (inst.op, operands) {
            (Op::VectorTimesScalar | Op::MatrixTimesScalar, _) => {
                self.lanes(Op::FMul, result, operands)?
            }
            (Op::Dot, &[a, b]) => self.dot(a, b)?,
            (Op::MatrixTimesVector, &[a, b]) => self.product(result, a, b, b.count)?,
            (Op::VectorTimesMatrix, &[a, b]) => self.product(result, a, b, a.count)?,
            (Op::OuterProduct, &[a, b]) => self.product(result, a, b, 1)?,
            (Op::MatrixTimesMatrix, &[a, b]) => {
                self.product(result, a, b, self.matrix(inst.word(0))?.2)?
            }
            (Op::Any, &[a]) => self.reduce(Op::LogicalOr, a)?,
            (Op::All, &[a]) => self.reduce(Op::LogicalAnd, a)?,
            (Op::IAddCarry, _) => self.pair(inst, with_low(Op::IAdd), operands)?,
            (Op::ISubBorrow, _) => self.pair(inst, with_low(Op::ISub), operands)?,
            (Op::UMulExtended | Op::SMulExtended, _) => {
                self.pair(inst, with_low(Op::IMul), operands)?
            }
            (Op::SDot, &[a, b]) => {
                self.integer_dot(result, [(a, Op::SConvert), (b, Op::SConvert)])?
            }
            (Op::UDot, &[a, b]) => {
                self.integer_dot(result, [(a, Op::UConvert), (b, Op::UConvert)])?
            }
            (Op::SUDot, &[a, b]) => {
                self.integer_dot(result, [(a, Op::SConvert), (b, Op::UConvert)])?
            }
            _ => return self.subgroup(inst, result, operands),
        }))
    }

    /// The last of two active invocations that hold the same value gets this result. Any other
    /// could contradict what is known of the operand.
    fn subgroup(&mut self, inst: &Inst, result: Span, operands: &[Span]) -> Decoded<Option<Span>> {
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(inst.op as u32));
        let is_known = within(Op::GroupNonUniformShuffle, Op::GroupNonUniformQuadSwap)
            || within(Op::GroupNonUniformAll, Op::GroupNonUniformAny)
            || within(Op::GroupNonUniformBroadcast, Op::GroupNonUniformBroadcastFirst);
        let (true, &[_scope, value, ref lanes @ ..]) = (is_known, operands) else {
            return Ok(None);
        };
        let is_reduction = within(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor);
        let kind = if is_reduction { inst.word(1) } else { 0 };
        let lanes = lanes.iter().map(|lane| lane.start).collect();
        self.emit(Step::Exchange { signature: mix(inst.op as u64, kind.into()), lanes });
        let op = match inst.op {
            _ if kind > GroupOperation::InclusiveScan as u32 => return Ok(Some(value)),
            Op::GroupNonUniformIAdd => Op::IAdd,
            Op::GroupNonUniformFAdd => Op::FAdd,
            Op::GroupNonUniformIMul => Op::IMul,
            Op::GroupNonUniformFMul => Op::FMul,
            Op::GroupNonUniformBitwiseXor => Op::BitwiseXor,
            Op::GroupNonUniformLogicalXor => Op::LogicalNotEqual,
            _ => return Ok(Some(value)),
        };
        self.lanes(op, result, &[value, value]).map(Some)
    }

    fn integer_dot(&mut self, result: Span, mut factors: [(Span, Op); 2]) -> Decoded<Span> {
        for (factor, extend) in &mut factors {
            if factor.count == 1 {
                *factor = self.split(*factor, Scalar::new(Kind::Unsigned, 8), 4)?;
            }
            *factor = self.convert(*extend, result.ty, &[*factor])?;
        }
        let products = self.apply(Op::IMul, &factors.map(|(factor, _)| factor))?;
        self.reduce(Op::IAdd, products)
    }

    fn split(&mut self, whole: Span, ty: Scalar, count: u32) -> Decoded<Span> {
        let parts = self.allocate(ty, count)?;
        self.bitcast(parts, whole).map(|()| parts)
    }

    fn extended(
        &mut self,
        inst: &Inst,
        op: Glsl,
        result: Span,
        operands: &[Span],
    ) -> Decoded<Option<Span>> {
        use Glsl::*;
        let narrow = |count: u32| Scalar::new(Kind::Unsigned, if count == 4 { 8 } else { 16 });
        let half = Scalar::new(Kind::Float, 16);
        let is_precise = self.types.decorations.has(inst.id, None, Decoration::NoContraction);
        Ok(Some(match (op, operands) {
            (FMix, &[a, b, t]) if is_precise => {
                let one = self.number(t.ty, 1.0)?;
                let rest = self.apply(Op::FSub, &[one, t])?;
                let terms = [self.apply(Op::FMul, &[a, rest])?, self.apply(Op::FMul, &[b, t])?];
                self.apply(Op::FAdd, &terms)?
            }
            (Radians | Degrees, &[x]) => {
                let factor = if op == Radians { 1f64.to_radians() } else { 1f64.to_degrees() };
                let factor = self.number(x.ty, factor)?;
                self.apply(Op::FMul, &[x, factor])?
            }
            (ModfStruct, _) => self.pair(inst, [Modf.into(), Trunc.into()], operands)?,
            (FrexpStruct, _) => self.pair(inst, [Frexp.into(), FrexpStruct.into()], operands)?,
            (Modf | Frexp, &[x, _]) => {
                let (_, pointee) = self.pointer_type(self.value(inst.word(3))?.ty)?;
                let stored = self.allocate_for(pointee)?;
                self.lanes(if op == Modf { Trunc } else { FrexpStruct }, stored, &[x])?;
                self.access(Op::Store, inst.word(3), stored, false)?;
                self.lanes(op, result, &[x])?
            }
            (PackHalf2x16, &[x]) => {
                let halves = self.convert(Op::FConvert, half, &[x])?;
                self.split(halves, result.ty, 1)?
            }
            (UnpackHalf2x16, &[word]) => {
                let halves = self.split(word, half, 2)?;
                self.lanes(Op::FConvert, result, &[halves])?
            }
            (PackUnorm4x8 | PackSnorm4x8 | PackUnorm2x16 | PackSnorm2x16, &[x]) => {
                let parts = self.convert(op, narrow(x.count), &[x])?;
                self.split(parts, result.ty, 1)?
            }
            (UnpackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm2x16 | UnpackSnorm2x16, &[word]) => {
                let parts = self.split(word, narrow(result.count), result.count)?;
                self.lanes(op, result, &[parts])?
            }
            (PackDouble2x32 | UnpackDouble2x32, &[x]) => self.split(x, result.ty, result.count)?,
            _ => return self.geometry(op, operands),
        }))
    }

    fn geometry(&mut self, op: Glsl, operands: &[Span]) -> Decoded<Option<Span>> {
        Ok(Some(match (op, operands) {
            (Glsl::Length, &[v]) => self.length(v)?,
            (Glsl::Distance, &[a, b]) => {
                let difference = self.apply(Op::FSub, &[a, b])?;
                self.length(difference)?
            }
            (Glsl::Normalize, &[v]) => {
                let squared = self.dot(v, v)?;
                let scale = self.apply(Glsl::InverseSqrt, &[squared])?;
                self.apply(Op::FMul, &[v, scale])?
            }
            (Glsl::Cross, &[a, b]) if a.count == 3 && b.count == 3 => {
                let result = self.allocate(a.ty, 3)?;
                for (x, y, z) in [(0, 1, 2), (1, 2, 0), (2, 0, 1)] {
                    let first = self.apply(Op::FMul, &[a.lane(y), b.lane(z)])?;
                    let second = self.apply(Op::FMul, &[b.lane(y), a.lane(z)])?;
                    self.lanes(Op::FSub, result.lane(x), &[first, second])?;
                }
                result
            }
            (Glsl::Reflect, &[incident, normal]) => {
                let factors = [self.number(normal.ty, 2.0)?, self.dot(normal, incident)?];
                let twice = self.apply(Op::FMul, &factors)?;
                let step = self.apply(Op::FMul, &[normal, twice])?;
                self.apply(Op::FSub, &[incident, step])?
            }
            (Glsl::FaceForward, &[normal, incident, reference]) => {
                let facing = self.dot(reference, incident)?;
                let negated = self.apply(Op::FNegate, &[normal])?;
                self.if_negative(facing, normal, negated)?
            }
            (Glsl::Refract, &[incident, normal, eta]) => self.refract(incident, normal, eta)?,
            _ => return Ok(None),
        }))
    }

    fn if_negative(&mut self, x: Span, then: Span, otherwise: Span) -> Decoded<Span> {
        let zero = self.number(x.ty, 0.0)?;
        let is_negative = self.convert(Op::FOrdLessThan, Scalar::BOOL, &[x, zero])?;
        self.convert(Op::Select, then.ty, &[is_negative, then, otherwise])
    }

    fn refract(&mut self, incident: Span, normal: Span, mut eta: Span) -> Decoded<Span> {
        if eta.ty != normal.ty {
            eta = self.convert(Op::FConvert, normal.ty, &[eta])?;
        }
        let (zero, one) = (self.number(eta.ty, 0.0)?, self.number(eta.ty, 1.0)?);
        let cosine = self.dot(normal, incident)?;
        let squared = self.apply(Op::FMul, &[cosine, cosine])?;
        let factors = [self.apply(Op::FMul, &[eta, eta])?, self.apply(Op::FSub, &[one, squared])?];
        let bent = self.apply(Op::FMul, &factors)?;
        let k = self.apply(Op::FSub, &[one, bent])?;
        let terms = [self.apply(Op::FMul, &[eta, cosine])?, self.apply(Glsl::Sqrt, &[k])?];
        let scale = self.apply(Op::FAdd, &terms)?;
        let terms =
            [self.apply(Op::FMul, &[eta, incident])?, self.apply(Op::FMul, &[scale, normal])?];
        let refracted = self.apply(Op::FSub, &terms)?;
        self.if_negative(k, zero, refracted)
    }
}

/// The marks that an operation can add: one that never rounds is never rearranged by itself.
fn latitude_used_by(operation: Operation) -> Marks {
    use Glsl::*;
    match operation {
        Operation::Core(
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMod | Op::FRem | Op::FmaKHR,
        ) => Marks::ROUNDED | Marks::LAX,
        Operation::Core(Op::FNegate | Op::FConvert | Op::QuantizeToF16) => Marks::LAX,
        Operation::Core(_) => Marks::NONE,
        Operation::Glsl(
            FAbs | FSign | Floor | Ceil | Trunc | Round | RoundEven | FMin | FMax | FClamp,
        ) => Marks::LAX,
        Operation::Glsl(
            Step | NMin | NMax | NClamp | PackUnorm4x8 | PackSnorm4x8 | PackUnorm2x16
            | PackSnorm2x16,
        ) => Marks::NONE,
        Operation::Glsl(_) => Marks::ROUNDED | Marks::LAX,
    }
}
