//! The definitions that hold bit for bit.

use std::f64::consts::TAU;

use super::{Lowering, term};
use crate::ir::Op::{self, *};
use crate::ir::Ty;
use crate::prove::formula::{Kind, Term};

impl Lowering<'_> {
    pub(super) fn exact(&mut self, op: Op, ty: Ty, args: &[Term]) -> Term {
        let [a, b, c] = Self::spread(args);
        let source = self.formula[a].ty;
        let [zero, ones] = [0, u64::MAX].map(|bits| self.formula.int(ty, bits));
        let one = if ty.is_float() { self.formula.float(ty, 1.0) } else { self.formula.int(ty, 1) };
        let [none, width] = [0, ty.width()].map(|value| self.word(value));
        match op {
            IAbs => term!(self, Select(SLt(a, zero), INeg(a), a)),
            ISign => term!(self, Select(SLt(a, zero), ones, UMin(a, one))),
            UMin => term!(self, Select(ULt(b, a), b, a)),
            UMax => term!(self, Select(ULt(a, b), b, a)),
            SMin => term!(self, Select(SLt(b, a), b, a)),
            SMax => term!(self, Select(SLt(a, b), b, a)),
            UClamp => term!(self, UMin(UMax(a, b), c)),
            SClamp => term!(self, SMin(SMax(a, b), c)),
            UBfe | SBfe => {
                let shift = if op == UBfe { LShr } else { AShr };
                let field = term!(self, shift(Shl(a, ISub(ISub(width, b), c)), ISub(width, c)));
                term!(self, Select(IEq(c, none), zero, field))
            }
            Bfi => {
                let count = args[3];
                let mask = term!(self, Shl(LShr(ones, ISub(width, count)), c));
                let merged = term!(self, Or(And(a, Not(mask)), And(Shl(b, c), mask)));
                term!(self, Select(IEq(count, none), a, merged))
            }
            BitMask => {
                let low = self.word(31);
                term!(self, Shl(ISub(Shl(one, And(a, low)), one), And(b, low)))
            }
            Sad => (0..4).fold(c, |sum, byte| {
                let [offset, count] = [8 * byte, 8].map(|value| self.word(value));
                term!(self, IAdd(sum, IAbs(ISub(UBfe(a, offset, count), UBfe(b, offset, count)))))
            }),
            BitCount | BitReverse | FindLsb | FindUMsb => self.bit_by_bit(op, ty, a),
            FindSMsb => term!(self, FindUMsb(SMax(a, Not(a)))),

            INe => term!(self, Not(IEq(a, b))),
            FNe => term!(self, Or(FLt(a, b), FLt(b, a))),
            FUEq => term!(self, Not(FNe(a, b))),
            FUNe => term!(self, Not(FEq(a, b))),
            FULt => term!(self, Not(FLe(b, a))),
            FULe => term!(self, Not(FLt(b, a))),

            Bitcast if source.is_float() => self.bits_of(a, ty),
            QuantizeF16 => {
                let half = self.value(FConvert, Ty::F16, &[a]);
                let rounded = self.value(FConvert, ty, &[half]);
                let least = self.formula.float(ty, half::f16::MIN_POSITIVE.to_f64());
                term!(self, Select(FLt(FAbs(rounded), least), FMul(rounded, zero), rounded))
            }
            PackHalf | PackUnorm16 | PackSnorm16 | PackUnorm8 | PackSnorm8 => self.pack(op, args),
            UnpackHalf | UnpackUnorm16 | UnpackSnorm16 => self.unpack(op, Ty::I16, a, b),
            UnpackUnorm8 | UnpackSnorm8 => self.unpack(op, Ty::I8, a, b),

            FSub => term!(self, FAdd(a, FNeg(b))),
            FMulLegacy => term!(self, Select(Or(FEq(a, zero), FEq(b, zero)), zero, FMul(a, b))),
            FRcp => term!(self, FDiv(one, a)),
            FSign => {
                let rest = term!(self, Select(FLt(zero, a), one, Select(IsNan(a), zero, a)));
                term!(self, Select(FLt(a, zero), FNeg(one), rest))
            }
            FMin => term!(self, NMin(a, b)),
            FMax => term!(self, NMax(a, b)),
            FClamp | NClamp => term!(self, NMin(NMax(a, b), c)),
            FSat | NSat => term!(self, NMin(NMax(a, zero), one)),
            Round => term!(self, RoundEven(a)),
            Fract => term!(self, FSub(a, Floor(a))),
            FMod => term!(self, FSub(a, FMul(b, Floor(FDiv(a, b))))),
            FRem => term!(self, FSub(a, FMul(b, FTrunc(FDiv(a, b))))),
            FMix => term!(self, FAdd(a, FMul(FSub(b, a), c))),
            Step => term!(self, Select(FLt(b, a), zero, one)),
            SmoothStep => {
                let [two, three] = [2.0, 3.0].map(|value| self.formula.float(ty, value));
                let t = term!(self, NSat(FDiv(FSub(c, a), FSub(b, a))));
                term!(self, FMul(FMul(t, t), FSub(three, FMul(two, t))))
            }
            SinTurns | CosTurns => {
                let wave = if op == SinTurns { Sin } else { Cos };
                let turn = self.formula.float(ty, TAU);
                term!(self, wave(FMul(a, turn)))
            }

            // Solvers know these.
            IAdd | ISub | IMul | INeg | UMulHi | SMulHi | UDiv | SDiv | URem | SRem | SMod | And
            | Or | Xor | Not | Shl | LShr | AShr | IEq | ULt | ULe | SLt | SLe | FEq | FLt | FLe
            | IsNan | IsInf | Select | ZExt | SExt | Trunc | UToF | SToF | FToU | FToS | FConvert
            | Bitcast | FAdd | FMul | FDiv | Fma | FNeg | FAbs | NMin | NMax | Floor | Ceil
            | FTrunc | RoundEven | Ldexp | Sqrt
            // These stay uninterpreted.
            | RSqrt | Exp | Exp2 | Log | Log2 | Pow | Sin | Cos | Tan | Asin | Acos | Atan | Atan2
            | Sinh | Cosh | Tanh => self.formula.typed(op, ty, args),
        }
    }

    /// Moves keep the bits of a NaN. Those of a computed NaN are arbitrary.
    fn bits_of(&mut self, float: Term, ty: Ty) -> Term {
        let node = self.formula[float].clone();
        match node.kind {
            Kind::Op(Bitcast) => node.args[0],
            Kind::Const(value) => self.formula.int(ty, value.bits),
            Kind::Op(Select) => {
                let [then, otherwise] = [1, 2].map(|arm| self.bits_of(node.args[arm], ty));
                self.formula.select(node.args[0], then, otherwise)
            }
            _ => self.formula.typed(Bitcast, ty, &[float]),
        }
    }

    fn bit_by_bit(&mut self, op: Op, ty: Ty, value: Term) -> Term {
        let top = u64::from(ty.width()) - 1;
        let zero = self.formula.int(ty, 0);
        let start = if matches!(op, BitCount | BitReverse) { zero } else { term!(self, Not(zero)) };
        (0..=top).fold(start, |so_far, step| {
            let bit = if op == FindLsb { top - step } else { step };
            let [mask, mirrored, index, one] =
                [1 << bit, 1 << (top - bit), bit, 1].map(|bits| self.formula.int(ty, bits));
            let is_set = term!(self, IEq(And(value, mask), mask));
            match op {
                BitCount => term!(self, IAdd(so_far, Select(is_set, one, zero))),
                BitReverse => term!(self, Or(so_far, Select(is_set, mirrored, zero))),
                _ => term!(self, Select(is_set, index, so_far)),
            }
        })
    }

    fn pack(&mut self, op: Op, lanes: &[Term]) -> Term {
        let width = 32 / lanes.len() as u32;
        let mask = (1 << width) - 1;
        let signed = matches!(op, PackSnorm16 | PackSnorm8);
        let (lowest, scale) = if signed { (-1.0, mask / 2) } else { (0.0, mask) };
        let [lowest, one, scale] =
            [lowest, 1.0, scale.into()].map(|value| self.formula.float(Ty::F32, value));
        let [empty, width, mask] = [0, width, mask].map(|value| self.word(value));
        lanes.iter().rev().fold(empty, |word, &lane| {
            let field = if op == PackHalf {
                let half = self.value(FConvert, Ty::F16, &[lane]);
                let bits = self.value(Bitcast, Ty::I16, &[half]);
                self.value(ZExt, Ty::I32, &[bits])
            } else {
                let whole = term!(self, RoundEven(FMul(NClamp(lane, lowest, one), scale)));
                self.value(FToS, Ty::I32, &[whole])
            };
            term!(self, Or(Shl(word, width), And(field, mask)))
        })
    }

    fn unpack(&mut self, op: Op, field_ty: Ty, word: Term, lane: Term) -> Term {
        let log_width = field_ty.width().ilog2();
        let [last, log_width] = [32 / field_ty.width() - 1, log_width].map(|n| self.word(n));
        let shifted = term!(self, LShr(word, Shl(And(lane, last), log_width)));
        let field = self.value(Trunc, field_ty, &[shifted]);
        if op == UnpackHalf {
            let half = self.value(Bitcast, Ty::F16, &[field]);
            return self.value(FConvert, Ty::F32, &[half]);
        }
        let signed = matches!(op, UnpackSnorm16 | UnpackSnorm8);
        let whole = self.value(if signed { SToF } else { UToF }, Ty::F32, &[field]);
        let scale = (field_ty.ones() >> u32::from(signed)) as f64;
        let [scale, lowest] = [scale, -1.0].map(|value| self.formula.float(Ty::F32, value));
        let ratio = term!(self, FDiv(whole, scale));
        if signed { term!(self, NMax(ratio, lowest)) } else { ratio }
    }
}
