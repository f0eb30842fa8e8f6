//! Float operations that are exact or correctly rounded. Operands arrive flushed.

use super::relation::Relation;
use crate::facts::float::Side;
use crate::facts::rounding::Toward::{Down, Up};
use crate::facts::rounding::{greater, lesser, max_finite, min_normal, ulp};
use crate::facts::{FloatFacts, IntFacts};

const INFINITY: f64 = f64::INFINITY;

/// The union of `part` over the sides of `x`, with the NaNs of `x`.
pub fn each_side(x: &FloatFacts, part: impl Fn(Side) -> Option<(f64, f64)>) -> FloatFacts {
    let start = FloatFacts::nothing(x.ty).with_nan(x.maybe_nan).with_integral(false);
    x.sides().filter_map(part).fold(start, |union, (lo, hi)| union.including(lo, hi))
}

/// The union of `part` over all pairs of sides, with the NaNs of both operands.
pub fn each_pair(
    a: &FloatFacts,
    b: &FloatFacts,
    part: impl Fn(Side, Side) -> Option<(f64, f64)>,
) -> FloatFacts {
    let mut union = FloatFacts::nothing(a.ty).with_nan(a.maybe_nan || b.maybe_nan);
    let right = b.sides();
    for x in a.sides() {
        for (lo, hi) in right.clone().filter_map(|y| part(x, y)) {
            union = union.including(lo, hi);
        }
    }
    union.with_integral(a.integral && b.integral).flushed()
}

pub fn add(a: &FloatFacts, b: &FloatFacts) -> FloatFacts {
    let mut sum = each_pair(a, b, |x, y| {
        let (x, y) = (x.ends(), y.ends());
        Some((Down.sum(x.0, y.0), Up.sum(x.1, y.1)))
    });
    sum.maybe_nan |= a.hi == INFINITY && b.lo == -INFINITY || a.lo == -INFINITY && b.hi == INFINITY;
    sum
}

pub fn sub(a: &FloatFacts, b: &FloatFacts) -> FloatFacts {
    add(a, &b.negated())
}

pub fn mul(a: &FloatFacts, b: &FloatFacts, relation: Relation) -> FloatFacts {
    let mut product = each_pair(a, b, |x, y| {
        let is_negative = x.is_negative != y.is_negative;
        let (least, most) =
            (Down.product(a.ty, x.least, y.least), Up.product(a.ty, x.most, y.most));
        let occurs =
            relation == Relation::Unrelated || is_negative == (relation == Relation::Negated);
        occurs.then(|| Side { is_negative, least, most }.ends())
    });
    product.maybe_nan |= relation == Relation::Unrelated
        && (a.maybe_zero() && b.maybe_infinite() || a.maybe_infinite() && b.maybe_zero());
    product
}

pub fn mul_legacy(a: &FloatFacts, b: &FloatFacts, relation: Relation) -> FloatFacts {
    let product = mul(a, b, relation).with_nan(a.maybe_nan || b.maybe_nan);
    if a.maybe_zero() || b.maybe_zero() { product.including(0.0, 0.0) } else { product }
}

pub fn abs(x: &FloatFacts) -> FloatFacts {
    each_side(x, |side| Some((side.least, side.most))).with_integral(x.integral)
}

pub fn sign(x: &FloatFacts) -> FloatFacts {
    let unit = |magnitude: f64| if magnitude == 0.0 { 0.0 } else { 1.0 };
    let mut sign = each_side(x, |side| {
        Some(Side { least: unit(side.least), most: unit(side.most), ..side }.ends())
    });
    if x.maybe_zero() {
        sign = sign.including(0.0, 0.0);
    }
    if x.maybe_nan {
        sign = sign.including(-1.0, 1.0);
    }
    sign.with_nan(false).with_integral(true)
}

pub fn min(a: &FloatFacts, b: &FloatFacts, skips_nan: bool) -> FloatFacts {
    // Each operand counts only where it can be the result.
    let chosen = |x: &FloatFacts, other: &FloatFacts| {
        let ceiling = if other.maybe_nan { INFINITY } else { other.hi };
        let part = each_side(x, |side| Some((side.ends().0, lesser(side.ends().1, ceiling))));
        part.with_integral(x.integral || part.is_always_nan())
    };
    let maybe_nan = if skips_nan { a.maybe_nan && b.maybe_nan } else { a.maybe_nan || b.maybe_nan };
    chosen(a, b).join(&chosen(b, a)).with_nan(maybe_nan)
}

pub fn max(a: &FloatFacts, b: &FloatFacts, skips_nan: bool) -> FloatFacts {
    min(&a.negated(), &b.negated(), skips_nan).negated()
}

pub fn clamp(x: &FloatFacts, lo: &FloatFacts, hi: &FloatFacts, skips_nan: bool) -> FloatFacts {
    min(&max(x, lo, skips_nan), hi, skips_nan)
}

/// A rounding to a whole number, which lies between what `lowest` and `highest` give.
pub fn whole(x: &FloatFacts, lowest: fn(f64) -> f64, highest: fn(f64) -> f64) -> FloatFacts {
    each_side(x, |side| Some((lowest(side.ends().0), highest(side.ends().1)))).with_integral(true)
}

pub fn round(x: &FloatFacts) -> FloatFacts {
    fn ties_down(x: f64) -> f64 {
        if x.fract().abs() == 0.5 { x.floor() } else { x.round() }
    }
    whole(x, ties_down, |x| -ties_down(-x))
}

pub fn fract(x: &FloatFacts) -> FloatFacts {
    let fraction = each_side(x, |side| {
        let (lo, hi) = side.ends();
        match lo.floor() {
            _ if side.least == INFINITY => None,
            _ if x.integral => Some((0.0, 0.0)),
            floor if floor == hi.floor() => Some((Down.sum(lo, -floor), Up.sum(hi, -floor))),
            // That of a tiny negative number rounds to one.
            _ if side.is_negative => Some((0.0, 1.0)),
            _ => Some((0.0, Down.round(x.ty, 1f64.next_down()))),
        }
    });
    fraction.with_nan(!x.is_finite())
}

pub fn mix(a: &FloatFacts, b: &FloatFacts, t: &FloatFacts) -> FloatFacts {
    let times = |x: &FloatFacts, y: &FloatFacts| mul(x, y, Relation::Unrelated);
    let one = FloatFacts::between(a.ty, 1.0, 1.0).with_integral(true);
    let by_difference = add(a, &times(&sub(b, a), t));
    let by_weights = add(&times(a, &sub(&one, t)), &times(b, t));
    let either = by_difference.join(&by_weights);

    // Those formulas name an operand twice, which intervals cannot see.
    let (mut lo, mut hi) = mix_at_corners(a, b, t).unwrap_or((-INFINITY, INFINITY));
    if t.lo >= 0.0 && t.hi <= 1.0 {
        if a.lo >= 0.0 && b.lo >= 0.0 {
            lo = greater(lo, if a.lo.is_sign_positive() { 0.0 } else { -0.0 });
        }
        if a.hi <= 0.0 && b.hi <= 0.0 {
            hi = lesser(hi, 0.0);
        }
    }
    either.meet(&FloatFacts::between(a.ty, lo, hi).with_nan(true)).unwrap_or(either)
}

/// The range of the exact mix, widened by the error of any way to compute it.
fn mix_at_corners(a: &FloatFacts, b: &FloatFacts, t: &FloatFacts) -> Option<(f64, f64)> {
    let most = |x: &FloatFacts| x.lo.abs().max(x.hi.abs());
    let largest_term = (most(a) + most(b)) * (1.0 + most(t));
    let flushing = min_normal(a.ty) * (1.0 + most(a) + most(b) + most(t));
    let error = 4.0 * (largest_term * ulp(a.ty) + flushing);
    let corner = |index: usize| {
        let end = |x: &FloatFacts, bit: usize| if index & bit == 0 { x.lo } else { x.hi };
        end(a, 1) + (end(b, 2) - end(a, 1)) * end(t, 4)
    };
    let (lo, hi) =
        (0..8).map(corner).fold((INFINITY, -INFINITY), |(lo, hi), x| (lo.min(x), hi.max(x)));
    (largest_term < max_finite(a.ty) / 2.0).then_some((lo - error, hi + error))
}

/// `ldexp`.
pub fn scale(x: &FloatFacts, exponent: &IntFacts) -> FloatFacts {
    let normal = min_normal(x.ty);
    let (lowest, highest) = (exponent.smin as i32, exponent.smax as i32);
    let may_flush = libm::ldexp(1.0, lowest) < normal;
    let scaled = each_side(x, |side| {
        let least = if may_flush { 0.0 } else { libm::ldexp(side.least, lowest).min(f64::MAX) };
        let most = if side.most == 0.0 { 0.0 } else { libm::ldexp(side.most, highest).max(normal) };
        Some(Side { least, most, ..side }.ends())
    });
    scaled.with_integral(x.integral && lowest >= 0)
}
