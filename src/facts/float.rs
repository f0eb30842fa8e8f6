//! Floats: an interval, a gap around zero, and whether NaN or a fraction can occur.

use super::rounding::{Toward, greater, is_below, lesser, min_normal};
use crate::ir::{Const, Ty};

const INFINITY: f64 = f64::INFINITY;

/// The possible values of a float.
#[derive(Clone, Copy, Debug)]
pub struct FloatFacts {
    pub ty: Ty,
    /// The outcomes other than NaN lie from `lo` to `hi`, with -0 below +0.
    /// If there are none, `lo` is +∞ and `hi` is -∞.
    pub lo: f64,
    pub hi: f64,
    /// None of them has a smaller magnitude.
    pub least: f64,
    pub maybe_nan: bool,
    /// Every finite outcome is a whole number.
    pub integral: bool,
    /// The bits of a constant NaN.
    payload: Option<u64>,
}

/// Outcomes of one sign, by magnitude. Most operations are monotonic on them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub is_negative: bool,
    pub least: f64,
    pub most: f64,
}

impl Side {
    pub fn ends(self) -> (f64, f64) {
        if self.is_negative { (-self.most, -self.least) } else { (self.least, self.most) }
    }
}

impl FloatFacts {
    pub fn any(ty: Ty) -> Self {
        let (lo, hi) = (-INFINITY, INFINITY);
        Self { lo, hi, least: 0.0, maybe_nan: true, integral: false, ..Self::nothing(ty) }
    }

    /// No outcome at all, which is where a union starts.
    pub(super) fn nothing(ty: Ty) -> Self {
        let (lo, hi, least) = (INFINITY, -INFINITY, INFINITY);
        Self { ty, lo, hi, least, maybe_nan: false, integral: true, payload: None }
    }

    pub(super) fn of_const(constant: Const) -> Self {
        let (value, nothing) = (constant.as_float(), Self::nothing(constant.ty));
        if value.is_nan() {
            return Self { maybe_nan: true, payload: Some(constant.bits), ..nothing };
        }
        let integral = value == value.trunc();
        Self { lo: value, hi: value, least: value.abs(), integral, ..nothing }
    }

    /// The numbers from `lo` to `hi`, rounded outward.
    pub(super) fn between(ty: Ty, lo: f64, hi: f64) -> Self {
        Self { integral: false, ..Self::nothing(ty) }.including(lo, hi)
    }

    pub(super) fn declared(ty: Ty, lo: f64, hi: f64, nan: bool, integral: bool) -> Option<Self> {
        let is_ordered = lo <= hi && !is_below(hi, lo);
        is_ordered
            .then(|| Self { maybe_nan: nan, integral, ..Self::between(ty, lo, hi) }.tightened())?
    }

    pub fn as_const(&self) -> Option<Const> {
        match self.payload {
            Some(bits) => Some(Const::new(self.ty, bits)),
            None => (!self.maybe_nan && self.lo.to_bits() == self.hi.to_bits())
                .then(|| Const::float(self.ty, self.lo)),
        }
    }

    pub fn contains(&self, value: f64) -> bool {
        if value.is_nan() {
            return self.maybe_nan;
        }
        !is_below(value, self.lo)
            && !is_below(self.hi, value)
            && value.abs() >= self.least
            && (!self.integral || value == value.trunc())
    }

    pub fn is_always_nan(&self) -> bool {
        self.lo > self.hi
    }

    pub fn maybe_infinite(&self) -> bool {
        self.lo == -INFINITY || self.hi == INFINITY
    }

    pub fn is_finite(&self) -> bool {
        !self.maybe_nan && !self.maybe_infinite()
    }

    /// Whether an operation may see a zero, as it may for a subnormal.
    pub fn maybe_zero(&self) -> bool {
        self.least < min_normal(self.ty)
    }

    pub fn meet(&self, other: &Self) -> Option<Self> {
        Self {
            ty: self.ty,
            lo: greater(self.lo, other.lo),
            hi: lesser(self.hi, other.hi),
            least: self.least.max(other.least),
            maybe_nan: self.maybe_nan && other.maybe_nan,
            integral: self.integral || other.integral,
            payload: self.payload.or(other.payload),
        }
        .tightened()
    }

    pub fn join(&self, other: &Self) -> Self {
        Self {
            ty: self.ty,
            lo: lesser(self.lo, other.lo),
            hi: greater(self.hi, other.hi),
            least: self.least.min(other.least),
            maybe_nan: self.maybe_nan || other.maybe_nan,
            integral: self.integral && other.integral,
            payload: self.payload.filter(|_| self.payload == other.payload),
        }
    }

    /// Adds the numbers from `lo` to `hi`, rounded outward.
    pub(super) fn including(self, lo: f64, hi: f64) -> Self {
        if is_below(hi, lo) {
            return self;
        }
        let (lo, hi) = (Toward::Down.round(self.ty, lo), Toward::Up.round(self.ty, hi));
        let least = if lo <= 0.0 && hi >= 0.0 { 0.0 } else { lo.abs().min(hi.abs()) };
        let (lo, hi) = (lesser(self.lo, lo), greater(self.hi, hi));
        Self { lo, hi, least: self.least.min(least), payload: None, ..self }
    }

    pub(super) fn including_side(self, side: Side) -> Self {
        let (lo, hi) = side.ends();
        self.including(lo, hi)
    }

    pub(super) fn with_nan(self, maybe_nan: bool) -> Self {
        Self { maybe_nan, payload: None, ..self }
    }

    pub(super) fn with_integral(self, integral: bool) -> Self {
        Self { integral, ..self }
    }

    pub(super) fn sides(&self) -> impl Iterator<Item = Side> + Clone + use<> {
        let negative = (self.lo.is_sign_negative(), true, -self.hi, -self.lo);
        let positive = (self.hi.is_sign_positive(), false, self.lo, self.hi);
        let gap = self.least;
        [negative, positive].into_iter().filter_map(move |(exists, is_negative, least, most)| {
            let least = greater(least, gap);
            (exists && least <= most).then_some(Side { is_negative, least, most })
        })
    }

    /// The outcomes once subnormals may have become zeros, as they may on the way into and
    /// out of any operation but a move.
    pub fn flushed(&self) -> Self {
        let normal = min_normal(self.ty);
        if self.least >= normal {
            return *self;
        }
        Self { lo: lesser(self.lo, 0.0), hi: greater(self.hi, -0.0), least: 0.0, ..*self }
    }

    /// The values that these outcomes may have been before a flush.
    pub(super) fn with_subnormals(&self) -> Self {
        let normal = min_normal(self.ty);
        if self.least == 0.0 { self.including(-normal, normal).with_integral(false) } else { *self }
    }

    pub(super) fn negated(&self) -> Self {
        Self { lo: -self.hi, hi: -self.lo, payload: None, ..*self }
    }

    /// Makes every field as tight as the others allow; `None` if no value is left.
    pub(super) fn tightened(self) -> Option<Self> {
        let mut tight = Self { maybe_nan: self.maybe_nan, ..Self::nothing(self.ty) };
        for mut side in self.sides() {
            if self.integral {
                (side.least, side.most) = (side.least.ceil(), side.most.floor());
            }
            if side.least <= side.most {
                let (lo, hi) = side.ends();
                (tight.lo, tight.hi) = (lesser(tight.lo, lo), greater(tight.hi, hi));
                tight.least = tight.least.min(side.least);
                tight.integral &= self.integral || lo == hi && lo == lo.trunc();
            }
        }
        tight.payload = self.payload.filter(|_| tight.is_always_nan());
        (tight.maybe_nan || !tight.is_always_nan()).then_some(tight)
    }

    pub(super) fn notes(&self) -> Vec<String> {
        if self.is_always_nan() {
            return vec!["always NaN".into()];
        }
        let show = |value| Const::float(self.ty, value);
        let is_bounded = self.lo != -INFINITY || self.hi != INFINITY;
        let has_gap = self.lo < 0.0 && self.hi > 0.0 && self.least > 0.0;
        let notes = [
            is_bounded.then(|| format!("in [{}, {}]", show(self.lo), show(self.hi))),
            (is_bounded && self.maybe_nan).then(|| "or NaN".into()),
            (!is_bounded && !self.maybe_nan).then(|| "not NaN".into()),
            has_gap.then(|| format!("magnitude at least {}", show(self.least))),
            self.integral.then(|| "integral".into()),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Compares by bits, so that the zeros stay apart.
impl PartialEq for FloatFacts {
    fn eq(&self, other: &Self) -> bool {
        let key = |facts: &Self| {
            let ends = [facts.lo, facts.hi, facts.least].map(f64::to_bits);
            (facts.ty, ends, facts.maybe_nan, facts.integral, facts.payload)
        };
        key(self) == key(other)
    }
}
