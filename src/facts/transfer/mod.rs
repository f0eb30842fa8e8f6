//! Transfer functions: the facts of a result from those of its operands.

mod approximate;
mod bits;
pub(super) mod compare;
mod convert;
mod defined;
mod float;
mod int;
mod relation;

pub use defined::is_defined_for;
pub use relation::Relation;

use super::{Facts, FloatFacts, IntFacts};
use crate::ir::{Const, Flags, Op, Ty, Uniformity, evaluate};

/// Whether the unsigned sum `a + b` may exceed its width.
pub fn may_wrap(a: &Facts, b: &Facts) -> bool {
    a.int().zip(b.int()).is_none_or(|(a, b)| b.umax > a.ty.ones().saturating_sub(a.umax))
}

/// Gives `read` the facts of each operand. Facts are large, so the usual counts are built in place.
pub fn with_operands<T: Copy, R>(
    operands: &[T],
    mut facts: impl FnMut(T) -> Facts,
    read: impl FnOnce(&[Facts]) -> R,
) -> R {
    match *operands {
        [a] => read(&[facts(a)]),
        [a, b] => read(&[facts(a), facts(b)]),
        [a, b, c] => read(&[facts(a), facts(b), facts(c)]),
        _ => read(&Vec::from_iter(operands.iter().copied().map(facts))),
    }
}

/// The facts of `op` applied to operands with the facts `args`.
pub fn transfer(op: Op, ty: Ty, flags: Flags, args: &[Facts], relation: Relation) -> Facts {
    let any = Facts::any(ty);
    if args.len() != op.operands().len() {
        return any;
    }
    let is_defined = is_defined_for(op, ty, args);
    let mut facts = match fold(op, ty, args) {
        Some(constant) => Facts::of_const(constant),
        // A device may answer with anything, so whatever bounds the result has to stay.
        None if !is_defined || flags.is_relaxed() => any,
        None => range(op, ty, args, relation).unwrap_or(any),
    };
    facts.maybe_undefined = match (op, args[0].as_const()) {
        (Op::Select, Some(condition)) => {
            args[0].maybe_undefined || args[2 - condition.bits as usize].maybe_undefined
        }
        _ => !is_defined || args.iter().any(|arg| arg.maybe_undefined),
    };
    facts.uniformity = match facts.as_const() {
        Some(_) => Uniformity::Constant,
        None => args.iter().map(|arg| arg.uniformity).max().unwrap_or_default(),
    };
    facts
}

fn fold(op: Op, ty: Ty, args: &[Facts]) -> Option<Const> {
    let mut constants = [args[0].as_const()?; 4];
    for (constant, arg) in constants.iter_mut().zip(args).skip(1) {
        *constant = arg.as_const()?;
    }
    evaluate(op, ty, &constants[..args.len()])
}

/// Whether one operand of a sum or product is any float, and the other cannot drown it.
fn stays_unknown(op: Op, args: &[Facts]) -> bool {
    let holds = |unknown: &Facts, other: &Facts| {
        unknown.float().zip(other.float()).is_some_and(|(unknown, other)| {
            let is_zero = other.lo == 0.0 && other.hi == 0.0;
            *unknown == FloatFacts::any(unknown.ty)
                && other.least.is_finite()
                && !(op == Op::FMul && is_zero)
        })
    };
    holds(&args[0], &args[1]) || holds(&args[1], &args[0])
}

/// The range of a result that is defined, or `None` if nothing is known.
fn range(op: Op, ty: Ty, args: &[Facts], relation: Relation) -> Option<Facts> {
    use Op::*;
    let i = |index: usize| args[index].int();
    // Any operation but a move may flush subnormals, both operands and results.
    let f = |index: usize| args[index].float().map(FloatFacts::flushed);
    let real = |result: FloatFacts| result.flushed().tightened().map(Facts::from);
    let whole = |result: Option<IntFacts>| result.map(Facts::from);
    let constant = |value: f64| FloatFacts::of_const(Const::float(ty, value));
    let skips_nan = matches!(op, NMin | NMax | NClamp | NSat);
    match op {
        IAdd => whole(int::add(i(0)?, i(1)?)),
        ISub => whole(int::sub(i(0)?, i(1)?)),
        IMul => whole(int::mul(i(0)?, i(1)?, relation)),
        INeg => whole(int::sub(&IntFacts::exactly(ty, 0), i(0)?)),
        IAbs => whole(int::abs(i(0)?)),
        ISign => whole(int::sign(i(0)?)),
        UMulHi => whole(int::unsigned_mul_high(i(0)?, i(1)?)),
        SMulHi => whole(int::signed_mul_high(i(0)?, i(1)?)),
        UDiv => whole(int::unsigned_div(i(0)?, i(1)?)),
        // The signed ones are defined only where they agree with the unsigned.
        URem | SRem | SMod => whole(int::unsigned_rem(i(0)?, i(1)?)),
        SDiv => whole(int::signed_div(i(0)?, i(1)?)),
        UMin | UMax | SMin | SMax => whole(int::extreme(op, i(0)?, i(1)?)),
        UClamp => whole(int::clamp([UMax, UMin], i(0)?, i(1)?, i(2)?)),
        SClamp => whole(int::clamp([SMax, SMin], i(0)?, i(1)?, i(2)?)),

        And => whole(bits::and(i(0)?, i(1)?)),
        Or => whole(bits::or(i(0)?, i(1)?)),
        Xor => whole(bits::xor(i(0)?, i(1)?)),
        Not => whole(Some(int::not(i(0)?))),
        Shl | LShr | AShr => whole(bits::shift(op, i(0)?, i(1)?)),
        UBfe | SBfe => whole(bits::extract(op, i(0)?, i(1)?, i(2)?)),
        Bfi => whole(bits::insert(i(0)?, i(1)?, i(2)?, i(3)?)),
        BitMask => whole(bits::mask(i(0)?, i(1)?)),
        Sad => whole(int::add(i(2)?, &int::between(ty, 0, 4 * 255)?)),
        BitCount => whole(bits::count(i(0)?)),
        BitReverse => whole(bits::reverse(i(0)?)),
        FindLsb => whole(bits::find_lowest(i(0)?)),
        FindUMsb => whole(bits::find_highest(i(0)?)),
        FindSMsb => whole(bits::find_highest_signed(i(0)?)),

        IEq | INe | ULt | ULe | SLt | SLe | FEq | FNe | FLt | FLe | FUEq | FUNe | FULt | FULe => {
            Some(compare::decide(op, &args[0], &args[1], relation))
        }
        IsNan => f(0).map(|x| compare::truth(x.maybe_nan, !x.is_always_nan())),
        IsInf => {
            f(0).map(|x| compare::truth(x.maybe_infinite(), x.maybe_nan || x.least.is_finite()))
        }
        Select => Some(match i(0)?.as_const() {
            Some(condition) => args[2 - condition as usize],
            None => args[1].join(&args[2]),
        }),

        ZExt | Trunc => whole(convert::resize(ty, i(0)?, false)),
        SExt => whole(convert::resize(ty, i(0)?, true)),
        UToF | SToF => real(convert::to_float(ty, i(0)?, op == SToF)),
        FToU | FToS => whole(convert::to_int(ty, &f(0)?)),
        FConvert => real(convert::rounded(ty, &f(0)?)),
        Bitcast if ty.is_float() => convert::from_bits(ty, i(0)?).map(Facts::from),
        Bitcast => whole(convert::to_bits(ty, args[0].float()?)),
        QuantizeF16 => real(convert::rounded(ty, &convert::rounded(Ty::F16, &f(0)?).flushed())),
        PackHalf | PackUnorm16 | PackSnorm16 | PackUnorm8 | PackSnorm8 => {
            whole(convert::pack(op, args))
        }
        UnpackHalf => real(convert::unpack_half(i(0)?, i(1)?)?),
        UnpackUnorm16 | UnpackUnorm8 => real(FloatFacts::between(ty, 0.0, 1.0)),
        UnpackSnorm16 | UnpackSnorm8 => real(FloatFacts::between(ty, -1.0, 1.0)),

        // Most floats are unknown, and stay so.
        FAdd | FSub | FMul if relation == Relation::Unrelated && stays_unknown(op, args) => None,
        FAdd => real(float::add(&f(0)?, &f(1)?)),
        FSub => real(float::sub(&f(0)?, &f(1)?)),
        FMul => real(float::mul(&f(0)?, &f(1)?, relation)),
        FMulLegacy => real(float::mul_legacy(&f(0)?, &f(1)?, relation)),
        FDiv => real(approximate::div(&f(0)?, &f(1)?)),
        FRcp => real(approximate::div(&constant(1.0), &f(0)?)),
        Fma => real(float::add(&float::mul(&f(0)?, &f(1)?, relation), &f(2)?)),
        FNeg => real(f(0)?.negated()),
        FAbs => real(float::abs(&f(0)?)),
        FSign => real(float::sign(&f(0)?)),
        FMin | NMin => real(float::min(&f(0)?, &f(1)?, skips_nan)),
        FMax | NMax => real(float::max(&f(0)?, &f(1)?, skips_nan)),
        FClamp | NClamp => real(float::clamp(&f(0)?, &f(1)?, &f(2)?, skips_nan)),
        FSat | NSat => real(float::clamp(&f(0)?, &constant(0.0), &constant(1.0), skips_nan)),
        Floor => real(float::whole(&f(0)?, f64::floor, f64::floor)),
        Ceil => real(float::whole(&f(0)?, f64::ceil, f64::ceil)),
        FTrunc => real(float::whole(&f(0)?, f64::trunc, f64::trunc)),
        Round => real(float::round(&f(0)?)),
        RoundEven => real(float::whole(&f(0)?, f64::round_ties_even, f64::round_ties_even)),
        Fract => real(float::fract(&f(0)?)),
        FMix => real(float::mix(&f(0)?, &f(1)?, &f(2)?)),
        Step => {
            let is_below = compare::decide(FLt, &args[1], &args[0], relation);
            real(convert::to_float(ty, &int::not(is_below.int()?), false))
        }
        SmoothStep => real(approximate::smooth_step(&f(0)?, &f(1)?, &f(2)?)),
        Ldexp => real(float::scale(&f(0)?, i(1)?)),
        Sqrt => real(approximate::sqrt(&f(0)?)),
        RSqrt => real(approximate::inverse_sqrt(&f(0)?)),
        Exp => real(approximate::exponential(&f(0)?, libm::exp)),
        Exp2 => real(approximate::exponential(&f(0)?, libm::exp2)),
        Log => real(approximate::logarithm(&f(0)?, libm::log)),
        Log2 => real(approximate::logarithm(&f(0)?, libm::log2)),
        Pow => real(approximate::pow(&f(0)?, &f(1)?)),
        Sin | Cos => real(approximate::wave(&f(0)?, std::f64::consts::PI)),
        SinTurns | CosTurns => real(approximate::wave(&f(0)?, 0.5)),
        // These four are good to 4096 ULP, which the round figures cover.
        Atan => real(FloatFacts::between(ty, -1.625, 1.625).with_nan(f(0)?.maybe_nan)),
        Asin => real(FloatFacts::between(ty, -1.625, 1.625).with_nan(true)),
        Acos | Atan2 => real(FloatFacts::between(ty, -3.25, 3.25).with_nan(true)),
        Cosh => real(FloatFacts::between(ty, 0.5, f64::INFINITY).with_nan(f(0)?.maybe_nan)),
        // Their precision is that of a formula which can cancel or overflow.
        FMod | FRem | Tan | Sinh | Tanh => None,
    }
}
