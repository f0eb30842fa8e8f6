//! What the operations on floats compute: round to nearest, subnormals kept.

use super::integer::Computed;
use crate::check::cell::{Kind, Scalar};
use crate::check::program::Operation;
use crate::spirv::{Glsl, Op};

pub const DOUBLE: Scalar = Scalar::new(Kind::Float, 64);

/// A float result, before its last rounding. Steps on the way round to `ty`.
#[inline]
pub fn compute(operation: Operation, ty: Scalar, [x, y, z]: [f64; 3]) -> Computed<f64> {
    let op = match operation {
        Operation::Core(op) => op,
        Operation::Glsl(op) => return extended(op, ty, [x, y, z]),
    };
    Computed::Value(match op {
        Op::FAdd => x + y,
        Op::FSub => x - y,
        Op::FMul => x * y,
        Op::FDiv => x / y,
        Op::FNegate => -x,
        Op::FmaKHR => fused(ty, x, y, z),
        Op::FMod | Op::FRem if y == 0.0 => return Computed::UndefinedValue,
        Op::FMod => x - ty.round(y * ty.round(x / y).floor()),
        Op::FRem => x - ty.round(y * ty.round(x / y).trunc()),
        Op::FConvert => x,
        Op::QuantizeToF16 => match Scalar::new(Kind::Float, 16).round(x) {
            half if half.abs() < 1.0 / 16384.0 => 0f64.copysign(x),
            half => half,
        },
        _ => return Computed::Unknown,
    })
}

fn extended(op: Glsl, ty: Scalar, [x, y, z]: [f64; 3]) -> Computed<f64> {
    let is_undefined = match op {
        Glsl::FClamp | Glsl::NClamp => y > z,
        // Descending edges are undefined too, but every driver gives a falling curve.
        Glsl::SmoothStep => x == y,
        Glsl::Pow => x < 0.0 || x == 0.0 && y <= 0.0,
        Glsl::Asin | Glsl::Acos => x.abs() > 1.0,
        Glsl::Acosh => x < 1.0,
        Glsl::Atanh => x.abs() >= 1.0,
        Glsl::Atan2 => x == 0.0 && y == 0.0,
        Glsl::Frexp => !x.is_finite(),
        Glsl::Ldexp => {
            let highest = match ty.width {
                16 => 16.0,
                32 => 128.0,
                _ => 1024.0,
            };
            y > highest || x.is_finite() && !ty.round(libm::ldexp(x, y as i32)).is_finite()
        }
        _ => false,
    };
    if is_undefined {
        return Computed::UndefinedValue;
    }
    Computed::Value(match op {
        Glsl::FAbs => x.abs(),
        Glsl::FSign if x > 0.0 => 1.0,
        Glsl::FSign if x < 0.0 => -1.0,
        Glsl::FSign if x == 0.0 => x,
        Glsl::FSign => 0.0,
        Glsl::FMin | Glsl::NMin => lesser(x, y),
        Glsl::FMax | Glsl::NMax => greater(x, y),
        Glsl::FClamp | Glsl::NClamp => lesser(greater(x, y), z),
        Glsl::Floor => x.floor(),
        Glsl::Ceil => x.ceil(),
        Glsl::Trunc => x.trunc(),
        Glsl::Round | Glsl::RoundEven => x.round_ties_even(),
        Glsl::Fract => x - x.floor(),
        Glsl::Modf => libm::modf(x).0,
        Glsl::Frexp => libm::frexp(x).0,
        Glsl::Ldexp => libm::ldexp(x, y as i32),
        Glsl::Fma => fused(ty, x, y, z),
        Glsl::FMix => x + ty.round(ty.round(y - x) * z),
        Glsl::Step if y < x => 0.0,
        Glsl::Step => 1.0,
        Glsl::SmoothStep => {
            let t = lesser(greater(ty.round(ty.round(z - x) / ty.round(y - x)), 0.0), 1.0);
            ty.round(t * t) * ty.round(3.0 - 2.0 * t)
        }
        Glsl::Sqrt => x.sqrt(),
        Glsl::InverseSqrt => x.sqrt().recip(),
        Glsl::Exp => libm::exp(x),
        Glsl::Exp2 => libm::exp2(x),
        Glsl::Log => libm::log(x),
        Glsl::Log2 => libm::log2(x),
        Glsl::Pow if x.is_nan() || y.is_nan() => f64::NAN,
        Glsl::Pow => libm::pow(x.abs(), y),
        Glsl::Sin => libm::sin(x),
        Glsl::Cos => libm::cos(x),
        Glsl::Tan => libm::tan(x),
        Glsl::Asin => libm::asin(x),
        Glsl::Acos => libm::acos(x),
        Glsl::Atan => libm::atan(x),
        Glsl::Atan2 => libm::atan2(x, y),
        Glsl::Sinh => libm::sinh(x),
        Glsl::Cosh => libm::cosh(x),
        Glsl::Tanh => libm::tanh(x),
        Glsl::Asinh => libm::asinh(x),
        Glsl::Acosh => libm::acosh(x),
        Glsl::Atanh => libm::atanh(x),
        _ => return Computed::Unknown,
    })
}

/// A boolean or integer result of type `to`.
pub fn decide(operation: Operation, to: Scalar, [x, y, _]: [f64; 3]) -> Computed<u64> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let order = x.partial_cmp(&y);
    let normalized = |lowest: f64, scale: u64| {
        let scaled = lesser(greater(x, lowest), 1.0) * scale as f64;
        Computed::Value((scaled as f32).round_ties_even() as i64 as u64)
    };
    let whole_within = |lowest: f64, limit: f64| match x.trunc() {
        whole if (lowest..limit).contains(&whole) => Computed::Value(whole as i128 as u64),
        _ => Computed::UndefinedBehaviour,
    };
    let half_range = to.sign_bit() as f64;
    let op = match operation {
        Operation::Core(op) => op,
        Operation::Glsl(Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16) => {
            return normalized(0.0, to.mask());
        }
        Operation::Glsl(Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16) => {
            return normalized(-1.0, to.mask() / 2);
        }
        Operation::Glsl(Glsl::FrexpStruct) => {
            return x.is_finite().then(|| libm::frexp(x).1 as u64).into();
        }
        Operation::Glsl(_) => return Computed::Unknown,
    };
    Computed::Value(u64::from(match op {
        Op::ConvertFToU => return whole_within(0.0, 2.0 * half_range),
        Op::ConvertFToS => return whole_within(-half_range, half_range),
        Op::IsNan => x.is_nan(),
        Op::IsInf => x.is_infinite(),
        Op::FOrdEqual => order == Some(Equal),
        Op::FOrdNotEqual => matches!(order, Some(Less | Greater)),
        Op::FOrdLessThan => order == Some(Less),
        Op::FOrdGreaterThan => order == Some(Greater),
        Op::FOrdLessThanEqual => matches!(order, Some(Less | Equal)),
        Op::FOrdGreaterThanEqual => matches!(order, Some(Greater | Equal)),
        Op::FUnordEqual => matches!(order, None | Some(Equal)),
        Op::FUnordNotEqual => order != Some(Equal),
        Op::FUnordLessThan => matches!(order, None | Some(Less)),
        Op::FUnordGreaterThan => matches!(order, None | Some(Greater)),
        Op::FUnordLessThanEqual => order != Some(Greater),
        Op::FUnordGreaterThanEqual => order != Some(Less),
        _ => return Computed::Unknown,
    }))
}

/// Skips a NaN, and orders -0 below +0.
pub fn lesser(x: f64, y: f64) -> f64 {
    if x.is_nan() || y < x || y == x && y.is_sign_negative() { y } else { x }
}

pub fn greater(x: f64, y: f64) -> f64 {
    if x.is_nan() || y > x || y == x && y.is_sign_positive() { y } else { x }
}

fn fused(ty: Scalar, x: f64, y: f64, z: f64) -> f64 {
    if ty.width == 32 {
        return libm::fmaf(x as f32, y as f32, z as f32).into();
    }
    // Where a double cannot hold the sum of halves, it is too far from a tie to round wrongly.
    libm::fma(x, y, z)
}
