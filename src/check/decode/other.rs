//! Moves between composites, and the instructions that are not modelled.

use super::{Decoded, Decoder, Unsupported, Value};
use crate::check::cell::{Scalar, mix};
use crate::check::program::{Opaque, Operation, Register, Span, Step};
use crate::spirv::{Glsl, Id, Inst, Op, Operand};

impl Decoder<'_> {
    /// Decodes `inst` if it only moves scalars around.
    pub(super) fn composite(&mut self, inst: &Inst) -> Decoded<bool> {
        let Ok(Value { span: result, .. }) = self.value(inst.id) else { return Ok(false) };
        match inst.op {
            Op::Undef => {}
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                let source = self.value(inst.word(0))?;
                self.copy(result, source.span)?;
                self.values.entry(inst.id).and_modify(|value| value.layout = source.layout);
            }
            Op::CompositeConstruct => {
                let mut filled = 0;
                for id in inst.words_from(0) {
                    let part = self.value(id)?.span;
                    self.require(filled + part.count <= result.count)?;
                    self.copy(result.part(filled, part.count), part)?;
                    filled += part.count;
                }
            }
            Op::CompositeExtract => {
                let part = self.part(self.value(inst.word(0))?, inst.words_from(1))?;
                self.copy(result, part)?;
            }
            Op::CompositeInsert => {
                self.copy(result, self.operand(inst, 1)?)?;
                let part = self.part(self.value(inst.id)?, inst.words_from(2))?;
                self.copy(part, self.operand(inst, 0)?)?;
            }
            Op::VectorShuffle => {
                let (first, second) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                for (lane, index) in (0..result.count).zip(inst.words_from(2)) {
                    if index < first.count {
                        self.copy(result.lane(lane), first.lane(index))?;
                    } else if index - first.count < second.count {
                        self.copy(result.lane(lane), second.lane(index - first.count))?;
                    }
                }
            }
            Op::VectorExtractDynamic => {
                let pointer = self.lane_pointer(self.operand(inst, 0)?, inst.word(1))?;
                self.emit(Step::LoadLocal { to: result, pointer });
            }
            Op::VectorInsertDynamic => {
                self.copy(result, self.operand(inst, 0)?)?;
                let pointer = self.lane_pointer(result, inst.word(2))?;
                self.emit(Step::StoreLocal { from: self.operand(inst, 1)?, pointer });
            }
            Op::Transpose => {
                let (matrix, rows, columns) = self.matrix(inst.word(0))?;
                self.require(matrix.count == result.count)?;
                for at in 0..matrix.count {
                    self.copy(result.lane(at % rows * columns + at / rows), matrix.lane(at))?;
                }
            }
            Op::Bitcast => self.bitcast(result, self.operand(inst, 0)?)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn bitcast(&mut self, to: Span, from: Span) -> Decoded {
        let bits = |span: Span| span.count * u32::from(span.ty.width);
        self.require(bits(to) == bits(from))?;
        self.emit(Step::Bitcast { to, from });
        Ok(())
    }

    fn part(&self, whole: Value, indices: impl Iterator<Item = u32>) -> Decoded<Span> {
        let (mut ty, mut start) = (whole.ty, whole.span.start);
        for index in indices {
            let (part, first) = self.types.part(ty, index).ok_or_else(|| self.malformed())?;
            (ty, start) = (part, start + first);
        }
        let found = self.types.get(ty);
        Ok(Span { start, count: found.cells, ty: found.scalar })
    }

    /// Decodes an instruction as an effect, or as some function of its operands.
    pub(super) fn other(&mut self, inst: &Inst) -> Decoded {
        let step = match inst.op {
            Op::DemoteToHelperInvocation => Step::Demote,
            Op::IsHelperInvocationEXT => Step::IsHelper(self.scalar(inst.id)?),
            Op::AssumeTrueKHR => return Ok(()),
            Op::Nop => Step::Opaque(Box::new(self.opaque(&self.with_guessed_result(inst))?)),
            _ => Step::Opaque(Box::new(self.opaque(inst)?)),
        };
        self.emit(step);
        Ok(())
    }

    /// A foreign instruction has a result if it starts with a type and a new id.
    fn with_guessed_result(&self, inst: &Inst) -> Inst {
        let (ty, id) = (inst.word(0), inst.word(1));
        if !self.types.is_declared(ty) || id == 0 || self.values.contains_key(&id) {
            return inst.clone();
        }
        Inst { ty, id, operands: inst.operands[2..].into(), ..inst.clone() }
    }

    fn opaque(&mut self, inst: &Inst) -> Decoded<Opaque> {
        let mut signature = inst.foreign_opcode.map_or(inst.op as u64, u64::from);
        let mut operands = Vec::new();
        for &operand in &inst.operands {
            match (operand, self.values.get(&operand.word()).copied()) {
                (Operand::Literal(word), _) | (Operand::Unknown(word), None) => {
                    signature = mix(signature, word.into());
                }
                (_, Some(value)) if self.is_local(value.ty) => {
                    return Err(Unsupported::Instruction(inst.op));
                }
                (_, Some(value)) => operands.extend(self.scalars(value.span, value.ty)?),
                (_, None) => {}
            }
        }
        let mut results = Vec::new();
        if inst.ty != 0 {
            let span = self.result(inst)?;
            results = self.scalars(span, inst.ty)?;
        }
        let operation = self.glsl(inst).map_or(Operation::Core(inst.op), Operation::Glsl);
        Ok(Opaque { operation, signature, operands: operands.into(), results: results.into() })
    }

    fn scalars(&mut self, span: Span, ty: Id) -> Decoded<Vec<(Register, Scalar)>> {
        let types = self.fields(ty, None)?.into_iter().map(|field| field.ty);
        Ok((span.start..span.start + span.count).zip(types).collect())
    }

    pub(super) fn glsl(&self, inst: &Inst) -> Option<Glsl> {
        let set = self.imports.get(&inst.word(0)).filter(|_| inst.op == Op::ExtInst)?;
        Glsl::from_u32(inst.word(1)).filter(|_| set == "GLSL.std.450")
    }
}
