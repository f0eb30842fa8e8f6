//! The meaning of each operation, and so all constant folding.
//!
//! This is the reference: round to nearest, subnormals kept. Transcendental
//! functions come from `libm`, so that every host gives the same bits.

use std::f64::consts::TAU;

use super::{Const, Op, Ty};

/// The result of `op`, or `None` where it is undefined or the operands do not fit it.
pub fn evaluate(op: Op, ty: Ty, args: &[Const]) -> Option<Const> {
    use Op::*;
    if args.len() != op.operands().len() {
        return None;
    }
    let arg = |index: usize| args[index.min(args.len() - 1)];
    let (a, b, c) = (arg(0).bits, arg(1).bits, arg(2).bits);
    let (sa, sb, sc) = (arg(0).as_signed(), arg(1).as_signed(), arg(2).as_signed());
    let (x, y, z) = (arg(0).as_float(), arg(1).as_float(), arg(2).as_float());
    let width = u64::from(ty.width());
    let int = |bits: u64| Const::new(ty, bits);
    let signed = |value: i64| int(value as u64);
    // A double holds enough bits that rounding a basic operation twice is the same as once.
    let float = |value: f64| Const::float(ty, value);
    let round = |value: f64| float(value).as_float();
    let divisible = b != 0 && !(a == ty.sign_bit() && sb == -1);
    let unordered = x.is_nan() || y.is_nan();
    Some(match op {
        IAdd => int(a.wrapping_add(b)),
        ISub => int(a.wrapping_sub(b)),
        IMul => int(a.wrapping_mul(b)),
        INeg => int(a.wrapping_neg()),
        IAbs => signed(sa.wrapping_abs()),
        ISign => signed(sa.signum()),
        UMulHi => int(((u128::from(a) * u128::from(b)) >> width) as u64),
        SMulHi => int(((i128::from(sa) * i128::from(sb)) >> width) as u64),
        UDiv => int(a.checked_div(b)?),
        URem => int(a.checked_rem(b)?),
        SDiv => divisible.then(|| signed(sa / sb))?,
        SRem => divisible.then(|| signed(sa % sb))?,
        SMod => {
            let rest = divisible.then(|| sa % sb)?;
            signed(if rest != 0 && (rest < 0) != (sb < 0) { rest + sb } else { rest })
        }
        UMin => int(a.min(b)),
        UMax => int(a.max(b)),
        SMin => signed(sa.min(sb)),
        SMax => signed(sa.max(sb)),
        UClamp => (b <= c).then(|| int(a.clamp(b, c)))?,
        SClamp => (sb <= sc).then(|| signed(sa.clamp(sb, sc)))?,

        And => int(a & b),
        Or => int(a | b),
        Xor => int(a ^ b),
        Not => int(!a),
        Shl => (b < width).then(|| int(a << b))?,
        LShr => (b < width).then(|| int(a >> b))?,
        AShr => (b < width).then(|| signed(sa >> b))?,
        UBfe | SBfe if b.saturating_add(c) > width => return None,
        UBfe | SBfe if c == 0 => int(0),
        UBfe => int(a << (64 - b - c) >> (64 - c)),
        SBfe => signed((a << (64 - b - c)) as i64 >> (64 - c)),
        Bfi => match arg(3).bits {
            count if c.saturating_add(count) > width => return None,
            0 => int(a),
            count => {
                let mask = u64::MAX >> (64 - count) << c;
                int(a & !mask | (b << c) & mask)
            }
        },
        BitMask => int(((1 << (a % 32)) - 1) << (b % 32)),
        Sad => {
            let difference =
                |byte: u64| u64::from(((a >> (8 * byte)) as u8).abs_diff((b >> (8 * byte)) as u8));
            int(c.wrapping_add((0..4).map(difference).sum()))
        }
        BitCount => int(a.count_ones().into()),
        BitReverse => int(a.reverse_bits() >> (64 - width)),
        FindLsb => int(if a == 0 { u64::MAX } else { a.trailing_zeros().into() }),
        FindUMsb => int(a.checked_ilog2().map_or(u64::MAX, u64::from)),
        FindSMsb => int(sa.max(!sa).checked_ilog2().map_or(u64::MAX, u64::from)),

        IEq => Const::bool(a == b),
        INe => Const::bool(a != b),
        ULt => Const::bool(a < b),
        ULe => Const::bool(a <= b),
        SLt => Const::bool(sa < sb),
        SLe => Const::bool(sa <= sb),
        FEq => Const::bool(x == y),
        FNe => Const::bool(x != y && !unordered),
        FLt => Const::bool(x < y),
        FLe => Const::bool(x <= y),
        FUEq => Const::bool(x == y || unordered),
        FUNe => Const::bool(x != y),
        FULt => Const::bool(x < y || unordered),
        FULe => Const::bool(x <= y || unordered),
        IsNan => Const::bool(x.is_nan()),
        IsInf => Const::bool(x.is_infinite()),
        Select => arg(if a != 0 { 1 } else { 2 }),

        ZExt | Trunc | Bitcast => int(a),
        SExt => signed(sa),
        // Going through a double would round a 64-bit integer twice.
        UToF => float(if ty == Ty::F32 { (a as f32).into() } else { a as f64 }),
        SToF => float(if ty == Ty::F32 { (sa as f32).into() } else { sa as f64 }),
        FToU => (x > -1.0 && x < 2.0 * ty.sign_bit() as f64).then(|| int(x as u64))?,
        FToS => {
            let limit = ty.sign_bit() as f64;
            (-limit..limit).contains(&x.trunc()).then(|| signed(x as i64))?
        }
        FConvert => float(x),
        QuantizeF16 => {
            let half = Const::float(Ty::F16, x).as_float();
            float(if half.abs() < half::f16::MIN_POSITIVE.to_f64() {
                0f64.copysign(x)
            } else {
                half
            })
        }
        PackHalf => int(Const::float(Ty::F16, x).bits | Const::float(Ty::F16, y).bits << 16),
        PackUnorm16 | PackUnorm8 => int(pack_normalized(args, false)),
        PackSnorm16 | PackSnorm8 => int(pack_normalized(args, true)),
        UnpackHalf => float(Const::new(Ty::F16, a >> (b % 2 * 16)).as_float()),
        UnpackUnorm16 => float(f64::from((a >> (b % 2 * 16)) as u16) / 65535.0),
        UnpackSnorm16 => float((f64::from((a >> (b % 2 * 16)) as i16) / 32767.0).max(-1.0)),
        UnpackUnorm8 => float(f64::from((a >> (b % 4 * 8)) as u8) / 255.0),
        UnpackSnorm8 => float((f64::from((a >> (b % 4 * 8)) as i8) / 127.0).max(-1.0)),

        FAdd => float(x + y),
        FSub => float(x - y),
        FMul => float(x * y),
        FMulLegacy => float(if x == 0.0 || y == 0.0 { 0.0 } else { x * y }),
        FDiv => float(x / y),
        FRcp => float(1.0 / x),
        Fma => float(if ty == Ty::F64 { libm::fma(x, y, z) } else { sum_rounded_to_odd(x * y, z) }),
        FNeg => int(a ^ ty.sign_bit()),
        FAbs => int(a & !ty.sign_bit()),
        FSign if x.is_nan() => float(0.0),
        FSign => float(if x == 0.0 { x } else { x.signum() }),
        FMin | NMin => float(min(x, y)),
        FMax | NMax => float(max(x, y)),
        FClamp | NClamp if y > z => return None,
        FClamp | NClamp => float(min(max(x, y), z)),
        FSat | NSat => float(min(max(x, 0.0), 1.0)),
        Floor => float(x.floor()),
        Ceil => float(x.ceil()),
        FTrunc => float(x.trunc()),
        Round | RoundEven => float(x.round_ties_even()),
        Fract => float(x - x.floor()),
        FMod | FRem if y == 0.0 => return None,
        FMod => float(x - round(y * round(x / y).floor())),
        FRem => float(x - round(y * round(x / y).trunc())),
        FMix => float(x + round(round(y - x) * z)),
        Step => float(if y < x { 0.0 } else { 1.0 }),
        SmoothStep if x >= y => return None,
        SmoothStep => {
            let t = min(max(round(round(z - x) / round(y - x)), 0.0), 1.0);
            float(round(t * t) * round(3.0 - 2.0 * t))
        }
        Ldexp => {
            let highest = match ty {
                Ty::F16 => 16,
                Ty::F32 => 128,
                _ => 1024,
            };
            let result = float(libm::ldexp(x, sb as i32));
            (sb <= highest && (result.as_float().is_finite() || !x.is_finite()))
                .then_some(result)?
        }
        Sqrt => float(x.sqrt()),
        RSqrt => float(1.0 / x.sqrt()),
        Exp => float(libm::exp(x)),
        Exp2 => float(libm::exp2(x)),
        Log => float(libm::log(x)),
        Log2 => float(libm::log2(x)),
        Pow if x < 0.0 || x == 0.0 && y <= 0.0 => return None,
        Pow => float(if unordered { f64::NAN } else { libm::pow(x.abs(), y) }),
        Sin => float(libm::sin(x)),
        Cos => float(libm::cos(x)),
        SinTurns => float(libm::sin(round(x * round(TAU)))),
        CosTurns => float(libm::cos(round(x * round(TAU)))),
        Tan => float(libm::tan(x)),
        Asin | Acos if x.abs() > 1.0 => return None,
        Asin => float(libm::asin(x)),
        Acos => float(libm::acos(x)),
        Atan => float(libm::atan(x)),
        Atan2 if x == 0.0 && y == 0.0 => return None,
        Atan2 => float(libm::atan2(x, y)),
        Sinh => float(libm::sinh(x)),
        Cosh => float(libm::cosh(x)),
        Tanh => float(libm::tanh(x)),
    })
}

/// The lesser operand, skipping a NaN, with -0 below +0.
fn min(x: f64, y: f64) -> f64 {
    if x.is_nan() || !y.is_nan() && y.total_cmp(&x).is_lt() { y } else { x }
}

fn max(x: f64, y: f64) -> f64 {
    -min(-x, -y)
}

/// A sum that can be rounded again, to a narrower type, as if it were exact.
fn sum_rounded_to_odd(x: f64, y: f64) -> f64 {
    let sum = x + y;
    let y_part = sum - x;
    let lost = (x - (sum - y_part)) + (y - y_part);
    if !sum.is_finite() || lost == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

fn pack_normalized(lanes: &[Const], signed: bool) -> u64 {
    let width = 32 / lanes.len();
    let mask = (1u64 << width) - 1;
    let (lowest, scale) = if signed { (-1.0, mask / 2) } else { (0.0, mask) };
    lanes.iter().rev().fold(0, |word, lane| {
        let scaled = (min(max(lane.as_float(), lowest), 1.0) * scale as f64) as f32;
        word << width | scaled.round_ties_even() as i64 as u64 & mask
    })
}
