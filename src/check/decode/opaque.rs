//! The instructions that are not modelled.

use super::decoder::Decoder;
use super::unsupported::{Decoded, Unsupported};
use crate::check::cell::{Kind, Scalar};
use crate::check::place::Region;
use crate::check::program::{Opaque, Operation, Register, Span, Step};
use crate::check::random::mix;
use crate::spirv::{Id, Inst, Op, Operand};

impl Decoder<'_> {
    /// Decodes an instruction as an effect, or as some function of its operands.
    pub(super) fn unmodelled(&mut self, inst: &Inst) -> Decoded {
        match inst.op {
            Op::DemoteToHelperInvocation => self.emit(Step::Demote),
            Op::IsHelperInvocationEXT => self.emit(Step::IsHelper(self.scalar(inst.id)?)),
            Op::AssumeTrueKHR => {}
            Op::Nop => self.opaque(&self.with_guessed_result(inst))?,
            _ => self.opaque(inst)?,
        }
        match inst.op {
            Op::ControlBarrier if self.shares_outputs() => self.emit(Step::ShareOutputs),
            Op::IgnoreIntersectionNV | Op::TerminateRayNV => self.emit(Step::Finish),
            _ => {}
        }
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

    /// A local variable that is an operand, such as a payload or a ray query, stands for its
    /// contents. An effect may change them.
    fn opaque(&mut self, inst: &Inst) -> Decoded {
        let mut signature = inst.foreign_opcode.map_or(inst.op as u64, u64::from);
        let (mut operands, mut results, mut lent) = (Vec::new(), Vec::new(), Vec::new());
        if inst.ty != 0 {
            let span = self.result(inst)?;
            results = self.scalars(span, inst.ty)?;
        }
        let is_effect = results.is_empty()
            || matches!(inst.op, Op::ReportIntersectionKHR | Op::RayQueryProceedKHR);
        let implied = self.implied_operands(inst).into_iter().map(Operand::Id);
        for operand in inst.operands.iter().copied().chain(implied) {
            match (operand, self.values.get(&operand.word()).copied()) {
                (Operand::Literal(word), _) | (Operand::Unknown(word), None) => {
                    signature = mix(signature, word.into());
                }
                (_, Some(value)) if self.is_local(value.ty) => {
                    let (storage, ty) = self.pointer_type(value.ty)?;
                    let contents = self.allocate_for(ty)?;
                    if !is_effect && contents.ty.kind != Kind::Handle {
                        return Err(Unsupported::Instruction(inst.op));
                    }
                    self.access(Op::Load, operand.word(), contents, false)?;
                    operands.extend(self.scalars(contents, ty)?);
                    let region = Region::Passed(storage.map_or(0, |storage| storage as u32));
                    lent.push((operand.word(), region, ty, contents));
                }
                (_, Some(value)) => operands.extend(self.scalars(value.span, value.ty)?),
                (_, None) => {}
            }
        }
        let operation = self.glsl(inst).map_or(Operation::Core(inst.op), Operation::Glsl);
        let (operands, results) = (operands.into(), results.into());
        self.emit(Step::Opaque(Box::new(Opaque {
            operation,
            is_effect,
            signature,
            operands,
            results,
        })));
        if is_effect && inst.op != Op::ReportIntersectionKHR {
            for (pointer, region, ty, contents) in lent {
                self.receive(region, ty, contents)?;
                self.access(Op::Store, pointer, contents, false)?;
            }
        }
        Ok(())
    }

    fn scalars(&mut self, span: Span, ty: Id) -> Decoded<Vec<(Register, Scalar)>> {
        let types = self.fields(ty, None)?.into_iter().map(|field| field.ty);
        Ok((span.start..span.start + span.count).zip(types).collect())
    }
}
