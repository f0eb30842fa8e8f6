//! Float operations that a device only approximates, with the error that Vulkan allows.
//! Operands arrive flushed.

use super::float::{each_pair, each_side, mul, sub};
use super::relation::Relation;
use crate::facts::FloatFacts;
use crate::facts::float::Side;
use crate::facts::rounding::{max_finite, min_normal, ulp};
use crate::ir::Ty;

const INFINITY: f64 = f64::INFINITY;

/// The least magnitude within `ulps` of `exact`.
fn at_least(ty: Ty, exact: f64, ulps: f64) -> f64 {
    exact.min(max_finite(ty)) * (1.0 - ulps * ulp(ty))
}

/// The greatest magnitude within `ulps` of `exact`, which is not zero but may have underflowed.
fn at_most(ty: Ty, exact: f64, ulps: f64) -> f64 {
    exact.max(min_normal(ty)) * (1.0 + ulps * ulp(ty))
}

fn maybe_negative(x: &FloatFacts) -> bool {
    x.lo < 0.0
}

pub fn div(a: &FloatFacts, b: &FloatFacts) -> FloatFacts {
    const ULPS: f64 = 3.0;
    let (ty, normal) = (a.ty, min_normal(a.ty));
    // The reciprocal of a larger divisor is subnormal, and may become zero.
    let largest = 1.0 / normal;
    let mut quotient = each_pair(a, b, |x, y| {
        let least =
            if y.most > largest { 0.0 } else { at_least(ty, x.least / y.most.max(normal), ULPS) };
        let most = if x.most == 0.0 || y.least == INFINITY {
            0.0
        } else {
            at_most(ty, x.most / y.least.min(largest), ULPS)
        };
        Some(Side { is_negative: x.is_negative != y.is_negative, least, most }.ends())
    });
    quotient.maybe_nan |= a.maybe_zero() && b.maybe_zero()
        || a.maybe_infinite() && (b.lo < -largest || b.hi > largest);
    quotient.with_integral(false)
}

pub fn sqrt(x: &FloatFacts) -> FloatFacts {
    /// Those of an inverse square root and of a division.
    const ULPS: f64 = 5.0;
    let root = each_side(x, |side| match side {
        Side { is_negative: true, least, .. } => (least == 0.0).then_some((-0.0, -0.0)),
        Side { most: 0.0, .. } => Some((0.0, 0.0)),
        Side { least, most, .. } => {
            Some((at_least(x.ty, least.sqrt(), ULPS), at_most(x.ty, most.sqrt(), ULPS)))
        }
    });
    root.with_nan(x.maybe_nan || maybe_negative(x))
}

pub fn inverse_sqrt(x: &FloatFacts) -> FloatFacts {
    const ULPS: f64 = 2.5;
    let root = each_side(x, |side| match side {
        Side { is_negative: true, least, .. } => (least == 0.0).then_some((-INFINITY, -INFINITY)),
        Side { least, most, .. } => {
            Some((at_least(x.ty, 1.0 / most.sqrt(), ULPS), at_most(x.ty, 1.0 / least.sqrt(), ULPS)))
        }
    });
    root.with_nan(x.maybe_nan || maybe_negative(x))
}

pub fn exponential(x: &FloatFacts, exact: fn(f64) -> f64) -> FloatFacts {
    // The error grows with the operand, until the result has long overflowed or vanished.
    let ulps = |x: f64| 3.5 + 2.0 * x.abs().min(256.0);
    each_side(x, |side| {
        let (lo, hi) = side.ends();
        let most = if hi == -INFINITY { 0.0 } else { at_most(x.ty, exact(hi), ulps(hi)) };
        Some((at_least(x.ty, exact(lo), ulps(lo)), most))
    })
}

pub fn logarithm(x: &FloatFacts, exact: fn(f64) -> f64) -> FloatFacts {
    let near_one = if x.ty == Ty::F16 { 1.0 / 128.0 } else { 1.0 / 2_097_152.0 };
    let widened = |operand: f64, outward: f64| match exact(operand) {
        result if result.is_infinite() => result,
        result => result + outward * (result.abs() * 3.5 * ulp(x.ty) + near_one),
    };
    let logarithm = each_side(x, |side| match side {
        Side { is_negative: true, least, .. } => (least == 0.0).then_some((-INFINITY, -INFINITY)),
        Side { least, most, .. } => {
            Some((widened(least.min(max_finite(x.ty)), -1.0), widened(most, 1.0)))
        }
    });
    logarithm.with_nan(x.maybe_nan || maybe_negative(x))
}

pub fn pow(base: &FloatFacts, exponent: &FloatFacts) -> FloatFacts {
    let power = mul(exponent, &logarithm(base, libm::log2), Relation::Unrelated);
    exponential(&power, libm::exp2)
}

/// A sine or a cosine, of which nothing is promised beyond half a period from zero.
pub fn wave(x: &FloatFacts, half_period: f64) -> FloatFacts {
    let peak = 1.0 + if x.ty == Ty::F16 { 1.0 / 128.0 } else { 1.0 / 2048.0 };
    if x.lo >= -half_period && x.hi <= half_period {
        FloatFacts::between(x.ty, -peak, peak).with_nan(x.maybe_nan)
    } else {
        FloatFacts::any(x.ty)
    }
}

pub fn smooth_step(from: &FloatFacts, to: &FloatFacts, x: &FloatFacts) -> FloatFacts {
    let position = div(&sub(x, from), &sub(to, from));
    FloatFacts::between(x.ty, 0.0, at_most(x.ty, 1.0, 8.0)).with_nan(position.maybe_nan)
}
