//! Arithmetic on interval ends that rounds outward, and the limits of each float type.

use crate::ir::{Const, Ty};

/// The way in which an interval end may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toward {
    Down,
    Up,
}

pub fn min_normal(ty: Ty) -> f64 {
    match ty {
        Ty::F16 => 1.0 / 16384.0,
        Ty::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

pub fn max_finite(ty: Ty) -> f64 {
    match ty {
        Ty::F16 => 65504.0,
        Ty::F32 => f32::MAX.into(),
        _ => f64::MAX,
    }
}

/// The most that one ULP of error is, relative to a result. Vulkan promises no more
/// precision for a double than for a single.
pub fn ulp(ty: Ty) -> f64 {
    if ty == Ty::F16 { 1.0 / 1024.0 } else { f32::EPSILON.into() }
}

/// Whether `a` comes before `b`, with -0 before +0.
pub fn is_below(a: f64, b: f64) -> bool {
    a.total_cmp(&b).is_lt()
}

pub fn lesser(a: f64, b: f64) -> f64 {
    if is_below(b, a) { b } else { a }
}

pub fn greater(a: f64, b: f64) -> f64 {
    if is_below(a, b) { b } else { a }
}

impl Toward {
    /// The nearest value of type `ty` on this side of `value`.
    pub fn round(self, ty: Ty, value: f64) -> f64 {
        let near = Const::float(ty, value);
        let is_short = match self {
            Toward::Down => near.as_float() > value,
            Toward::Up => near.as_float() < value,
        };
        let grows = (self == Toward::Up) == value.is_sign_positive();
        match (is_short, grows) {
            (false, _) => near.as_float(),
            (true, true) => Const::new(ty, near.bits + 1).as_float(),
            (true, false) => Const::new(ty, near.bits - 1).as_float(),
        }
    }

    /// A double on this side of `near + error`, where `error` is less than one step.
    fn past(self, near: f64, error: f64) -> f64 {
        match self {
            Toward::Down if error < 0.0 => near.next_down(),
            Toward::Up if error > 0.0 => near.next_up(),
            _ => near,
        }
    }

    /// A NaN at a corner is no outcome, so that end yields to the other one.
    fn unless_nan(self, value: f64, otherwise: f64) -> f64 {
        match self {
            _ if !value.is_nan() => value,
            Toward::Down => f64::INFINITY,
            Toward::Up => otherwise,
        }
    }

    pub fn sum(self, a: f64, b: f64) -> f64 {
        let sum = a + b;
        let b_part = sum - a;
        let error = match (a - (sum - b_part)) + (b - b_part) {
            _ if a.is_infinite() || b.is_infinite() => 0.0,
            _ if sum.is_infinite() => -sum,
            // The two-sum itself can overflow next to the largest double.
            error if error.is_nan() && self == Toward::Up => 1.0,
            error if error.is_nan() => -1.0,
            error => error,
        };
        self.unless_nan(self.past(sum, error), f64::NEG_INFINITY)
    }

    /// The product of two magnitudes of type `ty`.
    pub fn product(self, ty: Ty, a: f64, b: f64) -> f64 {
        /// Below this, the error of a product may be too small for a double.
        const TINY: f64 = 1e-290;
        let product = a * b;
        let is_exact = ty != Ty::F64 || a == 0.0 || b == 0.0 || a.is_infinite() || b.is_infinite();
        match self {
            _ if is_exact => self.unless_nan(product, 0.0),
            Toward::Down if product < TINY => product.next_down().max(0.0),
            Toward::Up if product < TINY => product.next_up(),
            _ => self.past(product, libm::fma(a, b, -product)),
        }
    }

    pub fn integer(self, value: i128) -> f64 {
        let near = value as f64;
        self.past(near, (value - near as i128) as f64)
    }
}
