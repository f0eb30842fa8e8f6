//! The magnitudes that a value must be expected to take, for the promise on range.
//!
//! An operand is ordinary unless the shader provides for more: by a constant or guard of its own,
//! a declared range, an exponential or a squared length. What it provides for carries on to readers.

use crate::facts::{Facts, FloatFacts};
use crate::ir::{Family, Op};

/// Ordinary operands are zero, or within this many binades of one.
const ORDINARY: f64 = 24.0;
/// The exponents of normal floats.
pub const LEAST_NORMAL: f64 = -126.0;
pub const OVERFLOW: f64 = 128.0;

/// Base-2 logarithms of the least and greatest magnitude other than zero.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub least: f64,
    pub most: f64,
    pub maybe_infinite: bool,
    /// It is a square, or a sum of squares.
    is_square: bool,
}

impl Extent {
    pub const ORDINARY: Self = Self::between(-ORDINARY, ORDINARY);
    /// Distances in world space reach 2^32, so two squared lengths are never multiplied.
    const SQUARED_LENGTH: Self = Self::between(-64.0, 64.0);
    /// That of zero.
    pub const EMPTY: Self = Self::between(f64::INFINITY, f64::NEG_INFINITY);

    pub const fn between(least: f64, most: f64) -> Self {
        Self { least, most, maybe_infinite: false, is_square: false }
    }

    /// That of an input or a constant, whose facts were declared.
    pub fn declared(facts: &Facts) -> Self {
        let Some(range) = facts.float() else { return Self::ORDINARY };
        let (least, most) = (range.least.log2(), greatest(range).log2());
        if most == f64::NEG_INFINITY {
            return Self::EMPTY;
        }
        // That an input is finite does not say that it is large.
        let has_most = most < OVERFLOW - 1.0 || least == most;
        let least = if least.is_finite() { least } else { (most - ORDINARY).min(-ORDINARY) };
        let most = if has_most { most.min(OVERFLOW) } else { (least + ORDINARY).max(ORDINARY) };
        Self { maybe_infinite: range.least.is_infinite(), ..Self::between(least, most) }
    }

    /// That of an operation with these facts. `is_square` if both operands are one value.
    pub fn of(op: Op, args: &[(Self, Facts)], is_square: bool, facts: &Facts) -> Self {
        use Op::*;
        let floats = args.iter().filter(|(_, facts)| facts.ty().is_float());
        let all = floats.fold(Self::EMPTY, |all, (extent, _)| all.union(*extent));
        let pole = |extent: Self, at: usize| {
            let maybe_zero = args[at].1.float().is_some_and(FloatFacts::maybe_zero);
            Self { maybe_infinite: maybe_zero, ..extent }
        };
        let whole = Self { maybe_infinite: true, ..Self::between(LEAST_NORMAL, OVERFLOW) };
        let extent = match (op, args) {
            (FAdd, [(a, _), (b, _)]) if a.is_square && b.is_square => {
                Self { is_square: true, ..all.union(Self::SQUARED_LENGTH) }
            }
            (FMul, [(a, _), (b, _)]) => Self { is_square, ..a.times(*b) },
            (FDiv, [(a, _), (b, _)]) => a.times(pole(b.power(-1.0), 1)),
            (Fma, [(a, _), (b, _), (c, _)]) => a.times(*b).union(*c),
            (FMix, [(a, _), (b, _), (t, _)]) => a.union(*b).times(*t).union(all),
            (FRcp, _) => pole(all.power(-1.0), 0),
            (Sqrt, _) => all.power(0.5).union(Self::ORDINARY),
            (RSqrt, _) => pole(all.power(-0.5).union(Self::ORDINARY), 0),
            (Log | Log2, _) => pole(Self::ORDINARY, 0),
            (Pow, [(base, _), (_, exponent)]) => match exponent.as_const() {
                Some(power) if power.as_float() > 0.0 => base.power(power.as_float()).union(*base),
                _ => whole,
            },
            (Exp | Exp2 | Sinh | Cosh | Ldexp, _) => whole,
            (FAdd | FSub | FNeg | FAbs | Select | FConvert, _) => all,
            _ if op.family() == Family::Limit => all,
            _ => Self::ORDINARY,
        };
        extent.within(facts)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            maybe_infinite: self.maybe_infinite || other.maybe_infinite,
            ..Self::between(self.least.min(other.least), self.most.max(other.most))
        }
    }

    pub fn power(self, exponent: f64) -> Self {
        let (a, b) = (self.least * exponent, self.most * exponent);
        let (least, most) = if exponent < 0.0 { (b, a) } else { (a, b) };
        Self { least, most, is_square: false, ..self }
    }

    /// A product of ordinary operands is again an ordinary operand, so only what lies beyond adds up.
    fn times(self, other: Self) -> Self {
        let beyond = |it: Self| {
            let slack = if it.least == it.most { 0.0 } else { ORDINARY };
            let part = |end: f64| if end > ORDINARY { end - slack } else { 0.0 };
            (part(-it.least), part(it.most))
        };
        let (a, b) = (beyond(self), beyond(other));
        let most = ORDINARY + a.1 + b.1;
        Self {
            maybe_infinite: self.maybe_infinite || other.maybe_infinite || most > OVERFLOW,
            ..Self::between(-ORDINARY - a.0 - b.0, most)
        }
    }

    pub fn within(self, facts: &Facts) -> Self {
        let Some(range) = facts.float() else { return Self::ORDINARY };
        let floor = range.least.log2().max(LEAST_NORMAL);
        let ceiling = greatest(range).log2().min(OVERFLOW).max(floor);
        Self {
            least: self.least.min(ceiling).max(floor),
            most: self.most.max(floor).min(ceiling),
            maybe_infinite: self.maybe_infinite && range.maybe_infinite(),
            ..self
        }
    }
}

pub fn greatest(range: &FloatFacts) -> f64 {
    range.lo.abs().max(range.hi.abs())
}
