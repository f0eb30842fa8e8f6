//! The definitions that take the place of the exact ones under some [`Numbers`](super::Numbers).

use std::cmp::Ordering;
use std::f64::consts::{LN_2, LOG2_E};

use super::{Lowering, term};
use crate::ir::Op::{self, *};
use crate::ir::Ty;
use crate::prove::formula::{Kind, Term};

impl Lowering<'_> {
    pub(super) fn factored(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
        let [a, b, _] = Self::spread(args);
        let source = self.formula[a].ty;
        Some(match op {
            UToF if source != Ty::I64 => {
                let wide = self.value(ZExt, Ty::I64, &[a]);
                self.value(UToF, ty, &[wide])
            }
            SToF => {
                let (zero, size) = (self.formula.int(source, 0), term!(self, IAbs(a)));
                let size = self.value(UToF, ty, &[size]);
                term!(self, Select(SLt(a, zero), FNeg(size), size))
            }
            FToU | FToS => {
                let (zero, whole) = (self.formula.float(source, 0.0), term!(self, FTrunc(a)));
                let whole = term!(self, Select(FEq(whole, zero), zero, whole));
                self.formula.typed(op, ty, &[whole])
            }
            FMul | FDiv => {
                let sizes = [term!(self, FAbs(a)), term!(self, FAbs(b))];
                let size = self.formula.typed(op, ty, &sizes);
                let [plus_a, plus_b] = [0, 1].map(|n| self.formula.same(args[n], sizes[n]));
                let signed = term!(self, Select(IEq(plus_a, plus_b), size, FNeg(size)));
                term!(self, Select(IsNan(a), a, Select(IsNan(b), b, signed)))
            }
            _ => return None,
        })
    }

    /// The definitions that hold only without rounding and special values.
    pub(super) fn real(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
        let [a, b, c] = Self::spread(args);
        let [zero, log2_e, ln_2] = [0.0, LOG2_E, LN_2].map(|value| self.formula.float(ty, value));
        Some(match op {
            IsNan | IsInf => self.formula.truth(false),
            FMin | NMin => term!(self, Select(FLt(b, a), b, a)),
            FMax | NMax => term!(self, Select(FLt(a, b), b, a)),
            FRcp => self.formula.op(FRcp, [a]),
            FDiv => term!(self, FMul(a, FRcp(b))),
            Fma => term!(self, FAdd(FMul(a, b), c)),
            RSqrt => term!(self, FRcp(Sqrt(a))),
            Exp => term!(self, Exp2(FMul(a, log2_e))),
            Log => term!(self, FMul(Log2(a), ln_2)),
            Pow => term!(self, Select(FEq(a, zero), zero, Exp2(FMul(b, Log2(a))))),
            Ldexp => {
                let exponent = self.value(SToF, ty, &[b]);
                term!(self, FMul(a, Exp2(exponent)))
            }
            UToF | SToF => return self.convert_exact_arithmetic(op, ty, a),
            FToU | FToS => return self.convert_back(ty, a),
            Tan => term!(self, FDiv(Sin(a), Cos(a))),
            Ceil => term!(self, FNeg(Floor(FNeg(a)))),
            FTrunc => term!(self, Select(FLt(a, zero), Ceil(a), Floor(a))),
            _ => return None,
        })
    }

    /// The integer that `number` was made from. Wherever it fits in `ty`, resizing keeps it.
    fn convert_back(&mut self, ty: Ty, number: Term) -> Option<Term> {
        let node = self.formula[number].clone();
        let extension = match node.kind {
            Kind::Op(UToF) => ZExt,
            Kind::Op(SToF) => SExt,
            _ => return None,
        };
        let whole = node.args[0];
        Some(match self.formula[whole].ty.width().cmp(&ty.width()) {
            Ordering::Less => self.value(extension, ty, &[whole]),
            Ordering::Equal => whole,
            Ordering::Greater => self.value(Trunc, ty, &[whole]),
        })
    }

    /// Moves a conversion inside integer arithmetic, wherever that does not wrap.
    /// Solvers cannot see this for themselves through the bits of a sum.
    fn convert_exact_arithmetic(&mut self, conversion: Op, ty: Ty, whole: Term) -> Option<Term> {
        let node = self.formula[whole].clone();
        let (op, over_reals) = match node.kind {
            Kind::Op(IAdd) => (IAdd, FAdd),
            Kind::Op(ISub) => (ISub, FSub),
            Kind::Op(IMul) => (IMul, FMul),
            _ => return None,
        };
        let fits = self.formula.no_wrap(op, conversion == SToF, node.args[0], node.args[1]);
        let [a, b] = [0, 1].map(|index| self.value(conversion, ty, &[node.args[index]]));
        let wrapped = self.formula.typed(conversion, ty, &[whole]);
        Some(term!(self, Select(fits, over_reals(a, b), wrapped)))
    }
}
