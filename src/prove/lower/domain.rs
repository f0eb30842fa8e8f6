//! Where each operation is defined.

use super::{Lowering, Numbers, exponent_bits, term};
use crate::ir::Op::{self, *};
use crate::ir::Ty;
use crate::prove::formula::Term;

impl Lowering<'_> {
    /// The condition under which defined operands give a defined result, if there is one.
    pub(super) fn domain(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
        let [a, b, c] = Self::spread(args);
        let source = self.formula[a].ty;
        let zero = self.formula.int(source, 0);
        let width = self.word(ty.width());
        let real = self.numbers == Numbers::Real;
        let mut number = |value| self.formula.float(source, value);
        Some(match op {
            UDiv | URem => term!(self, INe(b, zero)),
            SDiv | SRem | SMod => {
                let [least, minus_one] =
                    [ty.sign_bit(), ty.ones()].map(|n| self.formula.int(ty, n));
                term!(self, And(INe(b, zero), Or(INe(a, least), INe(b, minus_one))))
            }
            UClamp => term!(self, ULe(b, c)),
            SClamp => term!(self, SLe(b, c)),
            Shl | LShr | AShr => term!(self, ULt(b, width)),
            UBfe | SBfe | Bfi => {
                let (offset, count) = (args[args.len() - 2], args[args.len() - 1]);
                term!(self, And(ULe(offset, width), ULe(count, ISub(width, offset))))
            }
            FToU => {
                let [below, above] = [-1.0, 2.0 * ty.sign_bit() as f64].map(number);
                term!(self, And(FLt(below, a), FLt(a, above)))
            }
            FToS => {
                let limit = number(ty.sign_bit() as f64);
                // A half cannot hold the limit of a wide integer.
                let in_range = term!(self, And(FLe(FNeg(limit), FTrunc(a)), FLt(a, limit)));
                term!(self, And(in_range, Not(IsInf(a))))
            }
            FClamp | NClamp => term!(self, FULe(b, c)),
            FMod | FRem => term!(self, FUNe(b, zero)),
            SmoothStep => term!(self, FULt(a, b)),
            Ldexp if !real => {
                let highest = self.word(1 << (exponent_bits(ty) - 1));
                let no_overflow = term!(self, Or(IsInf(a), Not(IsInf(Ldexp(a, b)))));
                term!(self, And(SLe(b, highest), no_overflow))
            }
            Pow => term!(self, And(FULe(zero, a), Or(FUNe(a, zero), FULt(zero, b)))),
            Asin | Acos => {
                let one = number(1.0);
                term!(self, FULe(FAbs(a), one))
            }
            Atan2 => term!(self, Or(FUNe(a, zero), FUNe(b, zero))),
            FDiv if real => term!(self, FUNe(b, zero)),
            FRcp if real => term!(self, FUNe(a, zero)),
            Sqrt if real => term!(self, FLe(zero, a)),
            RSqrt | Log | Log2 if real => term!(self, FLt(zero, a)),
            Tan if real => term!(self, FUNe(Cos(a), zero)),
            _ => return None,
        })
    }
}
