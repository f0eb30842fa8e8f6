//! Conversions between types, and packing.

use super::bits;
use super::int::{between, union};
use crate::facts::float::Side;
use crate::facts::rounding::Toward::{Down, Up};
use crate::facts::{Facts, FloatFacts, IntFacts};
use crate::ir::{Const, Op, Ty};

/// An extension or a truncation.
pub fn resize(ty: Ty, a: &IntFacts, is_signed: bool) -> Option<IntFacts> {
    let halves = if is_signed || ty.width() < a.ty.width() {
        union(a.signed_halves().map(|(lo, hi)| between(ty, lo, hi)))
    } else {
        between(ty, a.umin.into(), a.umax.into())
    };
    halves?.with_bits(a.zeros, a.ones).tightened()
}

pub fn to_float(ty: Ty, a: &IntFacts, is_signed: bool) -> FloatFacts {
    let include = |union: FloatFacts, (lo, hi)| union.including(Down.integer(lo), Up.integer(hi));
    if is_signed {
        a.signed_halves().fold(FloatFacts::nothing(ty), include)
    } else {
        include(FloatFacts::nothing(ty), (a.umin.into(), a.umax.into()))
    }
}

/// For an `x` that fits.
pub fn to_int(ty: Ty, x: &FloatFacts) -> Option<IntFacts> {
    union(x.sides().map(Side::ends).map(|(lo, hi)| between(ty, lo as i128, hi as i128)))
}

pub fn rounded(ty: Ty, x: &FloatFacts) -> FloatFacts {
    let start = FloatFacts::nothing(ty).with_nan(x.maybe_nan).with_integral(x.integral);
    x.sides().fold(start, FloatFacts::including_side)
}

pub fn from_bits(ty: Ty, a: &IntFacts) -> Option<FloatFacts> {
    let (sign, infinity) = (ty.sign_bit(), Const::float(ty, f64::INFINITY).bits);
    let magnitude = |bits: u64| Const::new(ty, bits.min(infinity)).as_float();
    let mut float = FloatFacts::nothing(ty).with_integral(false);
    for (first, last) in a.halves() {
        let (is_negative, first, last) = (first & sign != 0, first & !sign, last & !sign);
        float.maybe_nan |= last > infinity;
        if first <= infinity {
            let (least, most) = (magnitude(first), magnitude(last));
            float = float.including_side(Side { is_negative, least, most });
        }
    }
    float.tightened()
}

pub fn to_bits(ty: Ty, x: &FloatFacts) -> Option<IntFacts> {
    let part = |side: Side| {
        let sign = if side.is_negative { ty.sign_bit() } else { 0 };
        let bits = |magnitude| i128::from(Const::float(x.ty, magnitude).bits | sign);
        between(ty, bits(side.least), bits(side.most))
    };
    if x.maybe_nan { None } else { union(x.sides().map(part)) }
}

pub fn pack(op: Op, lanes: &[Facts]) -> Option<IntFacts> {
    let width = 32 / lanes.len() as u32;
    let narrow = Ty::int(width)?;
    let field = |x: &FloatFacts| {
        let (lowest, scale) = match op {
            Op::PackHalf => return to_bits(narrow, &rounded(Ty::F16, &x.flushed()).flushed()),
            _ if x.maybe_nan => return None,
            Op::PackUnorm16 | Op::PackUnorm8 => (0.0, narrow.ones()),
            _ => (-1.0, narrow.ones() / 2),
        };
        let scaled = |x: f64| x.clamp(lowest, 1.0) * scale as f64;
        between(narrow, scaled(x.lo).floor() as i128, scaled(x.hi).ceil() as i128)
    };
    lanes.iter().rev().try_fold(IntFacts::exactly(Ty::I32, 0), |word, lane| {
        let field = field(lane.float()?).unwrap_or_else(|| IntFacts::any(narrow));
        let word = bits::shift(Op::Shl, &word, &IntFacts::exactly(Ty::I32, width.into()))?;
        bits::or(&word, &resize(Ty::I32, &field, false)?)
    })
}

pub fn unpack_half(word: &IntFacts, lane: &IntFacts) -> Option<FloatFacts> {
    let constant = |bits| IntFacts::exactly(Ty::I32, bits);
    let offset = bits::shift(Op::Shl, &bits::and(lane, &constant(1))?, &constant(4))?;
    let half = resize(Ty::I16, &bits::shift(Op::LShr, word, &offset)?, false)?;
    Some(rounded(Ty::F32, &from_bits(Ty::F16, &half)?.flushed()))
}
