//! Arithmetic, as steps that work lane by lane. Every step of a formula rounds.

use rspirv::spirv::{Decoration, GroupOperation};

use super::decoder::Decoder;
use super::modes::{hold_of, latitude_used_by};
use super::types::Shape;
use super::unsupported::Decoded;
use crate::check::cell::{Kind, Scalar};
use crate::check::program::{Hold, Lanes, Operation, Span, Step, is_between};
use crate::check::random::mix;
use crate::check::run::is_lanewise;
use crate::spirv::{Id, Inst, Op};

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
        // Such as a cooperative matrix.
        if result.ty.kind == Kind::Handle && inst.op != Op::Select {
            return Ok(false);
        }
        self.latitude = self.latitude_for(inst, operands[0].ty, result.ty);
        self.is_precise = self.types.decorations.has(inst.id, None, Decoration::NoContraction);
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

    pub(super) fn lanes(
        &mut self,
        op: impl Into<Operation>,
        result: Span,
        operands: &[Span],
    ) -> Decoded<Span> {
        let operation = op.into();
        self.require(operands.iter().all(|span| span.count == 1 || span.count == result.count))?;
        let operands = std::array::from_fn(|at| operands[at.min(operands.len() - 1)]);
        let latitude = self.latitude & latitude_used_by(operation);
        let hold = if self.is_precise { Hold::Everything } else { hold_of(operation) };
        self.emit(Step::Lanes(Lanes { operation, result, operands, latitude, hold }));
        Ok(result)
    }

    /// Applies `op` into fresh cells of type `ty`.
    pub(super) fn convert(
        &mut self,
        op: impl Into<Operation>,
        ty: Scalar,
        operands: &[Span],
    ) -> Decoded<Span> {
        let count = operands.iter().map(|span| span.count).max().unwrap_or(1);
        let result = self.allocate(ty, count)?;
        self.lanes(op, result, operands)
    }

    pub(super) fn apply(&mut self, op: impl Into<Operation>, operands: &[Span]) -> Decoded<Span> {
        self.convert(op, operands[0].ty, operands)
    }

    /// Combines the lanes of `vector`, from the first to the last.
    fn reduce(&mut self, op: Op, vector: Span) -> Decoded<Span> {
        (1..vector.count)
            .try_fold(vector.lane(0), |sum, at| self.apply(op, &[sum, vector.lane(at)]))
    }

    pub(super) fn dot(&mut self, a: Span, b: Span) -> Decoded<Span> {
        let products = self.apply(Op::FMul, &[a, b])?;
        self.reduce(Op::FAdd, products)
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
    pub(super) fn pair(
        &mut self,
        inst: &Inst,
        ops: [Operation; 2],
        operands: &[Span],
    ) -> Decoded<Span> {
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
        let within = |first, last| is_between(inst.op, first, last);
        let is_known = within(Op::GroupNonUniformShuffle, Op::GroupNonUniformQuadSwap)
            || within(Op::GroupNonUniformAll, Op::GroupNonUniformAny)
            || within(Op::GroupNonUniformBroadcast, Op::GroupNonUniformBroadcastFirst);
        let (true, &[_scope, value, ref lanes @ ..]) = (is_known, operands) else {
            return Ok(None);
        };
        let is_reduction = within(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor);
        let kind = if is_reduction { inst.word(1) } else { 0 };
        let lanes = lanes.iter().map(|lane| lane.start).collect();
        self.emit(Step::Exchange { signature: mix(inst.op as u64, kind.into()), value, lanes });
        if within(Op::GroupNonUniformShuffle, Op::GroupNonUniformShuffleDown) {
            self.copy(result, value)?;
            self.emit(Step::Shuffled(result));
            return Ok(Some(result));
        }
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

    pub(super) fn split(&mut self, whole: Span, ty: Scalar, count: u32) -> Decoded<Span> {
        let parts = self.allocate(ty, count)?;
        self.bitcast(parts, whole).map(|()| parts)
    }
}
