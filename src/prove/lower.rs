//! Every operation in terms of the few that solvers know, with its domain made explicit.

use std::f64::consts::{LN_2, LOG2_E, TAU};

use super::formula::{Formula, Kind, Term};
use crate::ir::Op::{self, *};
use crate::ir::{Const, Ty};

/// What a float is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Ieee,
    /// The same, with signs and widths spelled out, so that they survive
    /// when products, quotients and conversions are left uninterpreted.
    Factored,
    Real,
}

/// `root` without [`Kind::Defined`] and derived operations. Where a term was undefined, its value is arbitrary.
pub fn lower(formula: &mut Formula, root: Term, numbers: Numbers) -> Term {
    let always = formula.truth(true);
    let mut defined = vec![always; root.index() + 1];
    formula.rewrite(root, |formula, old, node| {
        let operands: Vec<Term> =
            formula[old].args.iter().map(|arg| defined[arg.index()]).collect();
        match node.kind {
            Kind::Defined => operands[0],
            Kind::Op(Select) if operands.iter().all(|&operand| operand == always) => {
                formula.typed(Select, node.ty, &node.args)
            }
            Kind::Op(Select) => {
                let arm = formula.select(node.args[0], operands[1], operands[2]);
                defined[old.index()] = formula.all([operands[0], arm]);
                formula.typed(Select, node.ty, &node.args)
            }
            Kind::Op(op) => {
                let mut lowering = Lowering { formula, numbers };
                let domain = lowering.domain(op, node.ty, &node.args);
                let value = lowering.value(op, node.ty, &node.args);
                defined[old.index()] = formula.all(operands.into_iter().chain(domain));
                value
            }
            kind => {
                defined[old.index()] = formula.all(operands);
                formula.add(kind, node.ty, &node.args)
            }
        }
    })
}

struct Lowering<'a> {
    formula: &'a mut Formula,
    numbers: Numbers,
}

/// Builds nested operations: `term!(self, FAdd(a, FNeg(b)))`. A block is any Rust expression.
macro_rules! term {
    ($this:ident, $op:ident($($head:tt $(($($inner:tt)*))?),*)) => {{
        let args = [$(term!($this, $head $(($($inner)*))?)),*];
        $this.op($op, args)
    }};
    ($this:ident, $leaf:tt) => { $leaf };
}

impl Lowering<'_> {
    fn op<const N: usize>(&mut self, op: Op, args: [Term; N]) -> Term {
        let types = args.map(|arg| self.formula[arg].ty);
        self.value(op, op.infer(&types).unwrap_or(types[0]), &args)
    }

    fn word(&mut self, value: u32) -> Term {
        self.formula.constant(Const::i32(value))
    }

    /// The operands, padded to three.
    fn spread(args: &[Term]) -> [Term; 3] {
        [0, 1, 2].map(|index| args[index.min(args.len() - 1)])
    }

    /// The condition under which defined operands give a defined result, if there is one.
    fn domain(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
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
                let highest = self.word(1 << (super::smt::exponent_bits(ty) - 1));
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

    fn value(&mut self, op: Op, ty: Ty, args: &[Term]) -> Term {
        let special = match self.numbers {
            Numbers::Ieee => None,
            Numbers::Factored => self.factored(op, ty, args),
            Numbers::Real => self.real(op, ty, args),
        };
        special.unwrap_or_else(|| self.exact(op, ty, args))
    }

    fn factored(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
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
    fn real(&mut self, op: Op, ty: Ty, args: &[Term]) -> Option<Term> {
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
            Tan => term!(self, FDiv(Sin(a), Cos(a))),
            Ceil => term!(self, FNeg(Floor(FNeg(a)))),
            FTrunc => term!(self, Select(FLt(a, zero), Ceil(a), Floor(a))),
            _ => return None,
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

    fn exact(&mut self, op: Op, ty: Ty, args: &[Term]) -> Term {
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
