//! Integer arithmetic. `None` means that the operation is never defined.

use super::relation::Relation;
use crate::facts::IntFacts;
use crate::facts::int::low_bits;
use crate::ir::{Op, Ty};

/// The whole numbers from `lo` to `hi`, wrapped to `ty`.
pub fn between(ty: Ty, lo: i128, hi: i128) -> Option<IntFacts> {
    IntFacts::any(ty).wrapped_within(lo, hi).tightened()
}

pub fn union(parts: impl Iterator<Item = Option<IntFacts>>) -> Option<IntFacts> {
    parts.flatten().reduce(|a, b| a.join(&b))
}

fn unsigned(a: &IntFacts) -> (i128, i128) {
    (a.umin.into(), a.umax.into())
}

fn signed(a: &IntFacts) -> (i128, i128) {
    (a.smin.into(), a.smax.into())
}

/// The least and greatest value of `op` at the corners of two intervals.
fn corners(a: (i128, i128), b: (i128, i128), op: impl Fn(i128, i128) -> i128) -> (i128, i128) {
    let values = [op(a.0, b.0), op(a.0, b.1), op(a.1, b.0), op(a.1, b.1)];
    values.into_iter().fold((i128::MAX, i128::MIN), |(lo, hi), end| (lo.min(end), hi.max(end)))
}

pub fn not(a: &IntFacts) -> IntFacts {
    let (umin, umax) = (!a.umax & a.ty.ones(), !a.umin & a.ty.ones());
    IntFacts { ty: a.ty, umin, umax, smin: !a.smax, smax: !a.smin, zeros: a.ones, ones: a.zeros }
}

pub fn add(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    add_with_carry(a, b, 0)
}

pub fn sub(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    add_with_carry(a, &not(b), 1)
}

fn add_with_carry(a: &IntFacts, b: &IntFacts, carry: u64) -> Option<IntFacts> {
    // Carries only grow with the operands, so one is known where the extremes agree on it.
    let least = a.ones.wrapping_add(b.ones).wrapping_add(carry);
    let most = (!a.zeros).wrapping_add(!b.zeros).wrapping_add(carry);
    let known = (a.zeros | a.ones) & (b.zeros | b.ones) & !(least ^ most);
    let mut sum = IntFacts::any(a.ty).with_bits(known & !least, known & least);
    for read in [unsigned, signed] {
        let (a, b, carry) = (read(a), read(b), i128::from(carry));
        sum = sum.wrapped_within(a.0 + b.0 + carry, a.1 + b.1 + carry);
    }
    sum.tightened()
}

pub fn mul(a: &IntFacts, b: &IntFacts, relation: Relation) -> Option<IntFacts> {
    let (a_zeros, b_zeros) = (a.zeros.trailing_ones(), b.zeros.trailing_ones());
    let known = low_bits((a.known_low_bits() + b_zeros).min(b.known_low_bits() + a_zeros));
    let low = a.ones.wrapping_mul(b.ones);
    let mut product = IntFacts::any(a.ty).with_bits(known & !low, known & low);
    if let Some(most) = i128::from(a.umax).checked_mul(b.umax.into()) {
        product = product.wrapped_within(i128::from(a.umin) * i128::from(b.umin), most);
    }
    let (lo, hi) = corners(signed(a), signed(b), |a, b| a * b);
    let lo = if relation == Relation::Same { lo.max(0) } else { lo };
    product.wrapped_within(lo, hi).tightened()
}

pub fn abs(a: &IntFacts) -> Option<IntFacts> {
    let mirror = |(lo, hi): (i128, i128)| if lo < 0 { (-hi, -lo) } else { (lo, hi) };
    let hull = union(a.signed_halves().map(mirror).map(|(lo, hi)| between(a.ty, lo, hi)))?;
    hull.with_bits(low_bits(a.zeros.trailing_ones()), 0).tightened()
}

pub fn sign(a: &IntFacts) -> Option<IntFacts> {
    union(a.signed_halves().map(|(lo, hi)| between(a.ty, lo.signum(), hi.signum())))
}

pub fn unsigned_mul_high(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let high = |x: u64, y: u64| ((u128::from(x) * u128::from(y)) >> a.ty.width()) as i128;
    between(a.ty, high(a.umin, b.umin), high(a.umax, b.umax))
}

pub fn signed_mul_high(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let (lo, hi) = corners(signed(a), signed(b), |x, y| (x * y) >> a.ty.width());
    between(a.ty, lo, hi)
}

pub fn unsigned_div(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    between(a.ty, a.umin.checked_div(b.umax)?.into(), (a.umax / b.umin.max(1)).into())
}

pub fn unsigned_rem(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    if a.umax < b.umin {
        return Some(*a);
    }
    let (lo, hi) = match b.as_const() {
        Some(by @ 1..) if a.umin / by == a.umax / by => (a.umin % by, a.umax % by),
        _ => (0, a.umax.min(b.umax.checked_sub(1)?)),
    };
    // Taking away multiples of the divisor leaves the bits below its lowest one.
    let kept = low_bits(b.zeros.trailing_ones());
    IntFacts::any(a.ty).unsigned_within(lo, hi).with_bits(a.zeros & kept, a.ones & kept).tightened()
}

/// Taken apart by the signs of the operands.
pub fn signed_div(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let part = |x: (i128, i128), y: (i128, i128)| {
        let (lo, hi) =
            (y.1 != 0).then(|| corners(x, (if y.0 == 0 { 1 } else { y.0 }, y.1), |x, y| x / y))?;
        between(a.ty, lo, hi)
    };
    union(a.signed_halves().flat_map(|x| b.signed_halves().map(move |y| part(x, y))))
}

/// A minimum or a maximum, which is always one of its operands.
pub fn extreme(op: Op, a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let limit = |x: &IntFacts, other: &IntFacts| match op {
        Op::UMin => x.unsigned_within(0, other.umax).tightened(),
        Op::UMax => x.unsigned_within(other.umin, u64::MAX).tightened(),
        Op::SMin => x.signed_within(i64::MIN, other.smax).tightened(),
        _ => x.signed_within(other.smin, i64::MAX).tightened(),
    };
    union([limit(a, b), limit(b, a)].into_iter())
}

pub fn clamp([max, min]: [Op; 2], x: &IntFacts, lo: &IntFacts, hi: &IntFacts) -> Option<IntFacts> {
    extreme(min, &extreme(max, x, lo)?, hi)
}
