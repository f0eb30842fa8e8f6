//! The instructions that are not modelled.

use super::{Decoded, Decoder, Unsupported};
use crate::check::cell::Scalar;
use crate::check::program::{Opaque, Operation, Register, Span, Step};
use crate::check::random::mix;
use crate::spirv::{Id, Inst, Op, Operand};

impl Decoder<'_> {
    /// Decodes an instruction as an effect, or as some function of its operands.
    pub(super) fn unmodelled(&mut self, inst: &Inst) -> Decoded {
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
}
