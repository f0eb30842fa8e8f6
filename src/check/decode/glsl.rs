//! The instructions of `GLSL.std.450` that are formulas of others.

use super::decoder::Decoder;
use super::unsupported::Decoded;
use crate::check::cell::{Cell, Kind, Scalar};
use crate::check::program::Span;
use crate::spirv::{Glsl, Inst, Op};

impl Decoder<'_> {
    pub(super) fn glsl(&self, inst: &Inst) -> Option<Glsl> {
        let set = self.imports.get(&inst.word(0)).filter(|_| inst.op == Op::ExtInst)?;
        Glsl::from_u32(inst.word(1)).filter(|_| set == "GLSL.std.450")
    }

    pub(super) fn extended(
        &mut self,
        inst: &Inst,
        op: Glsl,
        result: Span,
        operands: &[Span],
    ) -> Decoded<Option<Span>> {
        use Glsl::*;
        let narrow = |count: u32| Scalar::new(Kind::Unsigned, if count == 4 { 8 } else { 16 });
        let half = Scalar::new(Kind::Float, 16);
        Ok(Some(match (op, operands) {
            (FMix, &[a, b, t]) if self.is_precise => {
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

    fn number(&mut self, ty: Scalar, value: f64) -> Decoded<Span> {
        self.constant(ty, Cell::new(ty.encode(value)))
    }

    fn length(&mut self, vector: Span) -> Decoded<Span> {
        let squared = self.dot(vector, vector)?;
        self.apply(Glsl::Sqrt, &[squared])
    }
}
