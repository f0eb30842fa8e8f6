//! The running error bound: how far each operation lets an optimizer move its result.
//!
//! A radius is a multiple of the first-order bound, and is carried through each operation as an
//! interval would be. So it covers the higher orders too, and becomes infinite near a jump or a
//! pole. Most approximate functions are charged what Vulkan allows them.

use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::check::cell::Scalar;
use crate::check::program::Operation;
use crate::spirv::{Glsl, Op};

/// The new module may have 8 times the original's bound, and the original is off by 1 more. The
/// rest is margin against false alarms, which costs one bit of sensitivity.
const FACTOR: f64 = 16.0;
/// Vulkan's bounds, in units of roundoff. An ULP is at most two of those.
const DIVISION: f64 = 5.0;
const INVERSE_ROOT: f64 = 4.0;
const LOGARITHM: f64 = 6.0;
/// Vulkan's absolute bound for a logarithm near one.
const LEAST_ABSOLUTE: f64 = 1.0 / (1 << 21) as f64;
const ANY: f64 = f64::INFINITY;

/// A value, and how far it may be moved.
#[derive(Clone, Copy)]
pub struct Ball {
    pub value: f64,
    pub radius: f64,
}

impl Ball {
    const ZERO: Self = Self::exact(0.0);
    const ONE: Self = Self::exact(1.0);

    const fn exact(value: f64) -> Self {
        Self { value, radius: 0.0 }
    }

    fn most(self) -> f64 {
        self.value.abs() + self.radius
    }

    fn least(self) -> f64 {
        (self.value.abs() - self.radius).max(0.0)
    }

    fn negated(self) -> Self {
        Self { value: -self.value, ..self }
    }

    /// Whether moving the two could change their order.
    pub fn touches(self, other: Self) -> bool {
        let reach = self.radius + other.radius;
        reach > 0.0 && (self.value - other.value).abs() <= reach
    }

    /// Whether `function`, which changes only in steps, could jump.
    pub fn crosses<T: PartialEq>(self, function: impl Fn(f64) -> T) -> bool {
        self.radius > 0.0
            && function(self.value - self.radius) != function(self.value + self.radius)
    }

    /// Through a monotonic function. Outside its domain, anything goes.
    fn through(self, function: impl Fn(f64) -> f64) -> Self {
        let value = function(self.value);
        if self.radius == 0.0 {
            return Self::exact(value);
        }
        let [low, high] =
            [-self.radius, self.radius].map(|by| (function(self.value + by) - value).abs());
        Self { value, radius: if (low + high).is_nan() { ANY } else { low.max(high) } }
    }

    fn lesser(self, other: Self) -> Self {
        let chosen = if other.value < self.value { other } else { self };
        let radius =
            if self.touches(other) { self.radius.max(other.radius) } else { chosen.radius };
        Self { radius, ..chosen }
    }

    fn greater(self, other: Self) -> Self {
        self.negated().lesser(other.negated()).negated()
    }
}

/// Arithmetic on balls, in one type.
#[derive(Clone, Copy)]
pub struct Rounding {
    ty: Scalar,
    /// What one rounding adds to a radius, relatively.
    pub unit: f64,
}

impl Rounding {
    pub fn of(ty: Scalar) -> Self {
        Self { ty, unit: FACTOR * ty.unit_roundoff() }
    }

    /// What a flush to zero adds to a radius.
    pub fn flush(self) -> f64 {
        FACTOR * self.ty.decode(self.ty.least_normal())
    }

    fn charged(self, ball: Ball, units: f64) -> Ball {
        Ball { radius: ball.radius + units * self.unit * ball.most(), ..ball }
    }

    /// One of Vulkan's absolute bounds, for wide floats and for halves.
    fn absolute(self, wide: f64) -> f64 {
        FACTOR * if self.ty.width == 16 { 1.0 / 128.0 } else { wide }
    }

    fn add(self, x: Ball, y: Ball) -> Ball {
        self.charged(Ball { value: x.value + y.value, radius: x.radius + y.radius }, 1.0)
    }

    fn subtract(self, x: Ball, y: Ball) -> Ball {
        self.add(x, y.negated())
    }

    fn multiply(self, x: Ball, y: Ball) -> Ball {
        let radius = x.most() * y.radius + y.value.abs() * x.radius;
        self.charged(Ball { value: x.value * y.value, radius }, 1.0)
    }

    /// A GPU multiplies by the reciprocal, so that must be a normal number too.
    fn divide(self, x: Ball, y: Ball) -> Ball {
        let (value, flush) = (x.value / y.value, self.flush());
        if y.least() <= y.radius.max(flush) || y.most() * flush > FACTOR {
            return Ball { value, radius: ANY };
        }
        let radius = (x.radius + value.abs() * y.radius) / y.least();
        self.charged(Ball { value, radius }, DIVISION)
    }

    /// The promise keeps its operand from going negative.
    fn root(self, x: Ball) -> Ball {
        self.charged(x.through(|x| x.max(0.0).sqrt()), INVERSE_ROOT + DIVISION)
    }

    /// The radius of `value`, which is `exp(x * scale)`.
    fn exponential(self, x: Ball, scale: f64, value: f64) -> f64 {
        // Past 1, `exp(reach) - 1` is no longer below twice the reach.
        let radius = match x.radius * scale {
            reach if reach < 1.0 => value * reach * (1.0 + reach),
            _ => x.through(|x| libm::exp(x * scale)).radius,
        };
        self.charged(Ball { value, radius }, 6.0 + 4.0 * x.most()).radius + self.flush()
    }

    fn logarithm(self, x: Ball, value: f64) -> Ball {
        let is_near_one = x.most() >= 0.5 && x.least() <= 2.0;
        let near_one = if is_near_one { self.absolute(LEAST_ABSOLUTE) } else { 0.0 };
        let moved = if x.least() > x.radius { x.radius / x.least() / LN_2 } else { ANY };
        self.charged(Ball { value, radius: moved + near_one }, LOGARITHM)
    }

    fn power(self, x: Ball, y: Ball, value: f64) -> f64 {
        if x.most() == 0.0 {
            return if y.touches(Ball::ZERO) { ANY } else { 0.0 };
        }
        let exponent = self.multiply(y, self.logarithm(x, libm::log2(x.value)));
        if exponent.radius.is_finite() { self.exponential(exponent, LN_2, value) } else { ANY }
    }

    /// The angle is scaled to turns first. Vulkan allows 2^-11 more, but that is the device's to
    /// spend on both sides, and would hide a wrong term beside a sine.
    fn wave(self, x: Ball) -> f64 {
        self.charged(x, 2.0).radius + self.absolute(LEAST_ABSOLUTE)
    }

    fn angle(self, moved: f64, value: f64) -> f64 {
        let units = if self.ty.width == 16 { 10.0 } else { 8192.0 };
        self.charged(Ball { value, radius: moved }, units).radius
    }

    /// Vulkan defines it by one formula, and drivers use another.
    fn mix(self, x: Ball, y: Ball, t: Ball) -> f64 {
        let defined = self.add(self.multiply(x, self.subtract(Ball::ONE, t)), self.multiply(y, t));
        self.add(x, self.multiply(self.subtract(y, x), t)).radius.max(defined.radius)
    }

    fn smooth_step(self, low: Ball, high: Ball, x: Ball) -> f64 {
        let share = self.divide(self.subtract(x, low), self.subtract(high, low));
        let t = share.greater(Ball::ZERO).lesser(Ball::ONE);
        let rest = self.subtract(Ball::exact(3.0), self.multiply(Ball::exact(2.0), t));
        self.multiply(self.multiply(t, t), rest).radius
    }

    /// The radius of `value`, which `operation` gives for these operands.
    #[inline]
    pub fn radius(self, operation: Operation, [x, y, z]: [Ball; 3], value: f64) -> f64 {
        let op = match operation {
            Operation::Core(op) => op,
            Operation::Glsl(op) => return self.extended(op, [x, y, z], value),
        };
        match op {
            Op::FAdd => self.add(x, y).radius,
            Op::FSub => self.subtract(x, y).radius,
            Op::FMul => self.multiply(x, y).radius,
            Op::FDiv => self.divide(x, y).radius,
            Op::FmaKHR => self.extended(Glsl::Fma, [x, y, z], value),
            Op::FNegate => x.radius,
            Op::FConvert => self.charged(x, 1.0).radius,
            Op::QuantizeToF16 => {
                let half = Self::of(Scalar { width: 16, ..self.ty });
                half.charged(x, 1.0).radius + half.flush()
            }
            Op::FMod | Op::FRem => {
                if x.radius + y.radius > 0.0 && self.divide(x, y).crosses(f64::floor) {
                    return ANY;
                }
                let whole = Ball::exact((x.value - value) / y.value);
                self.subtract(x, self.multiply(y, whole)).radius
            }
            _ => ANY,
        }
    }

    fn extended(self, op: Glsl, [x, y, z]: [Ball; 3], value: f64) -> f64 {
        use Glsl::*;
        let unless = |jumps: bool, radius: f64| if jumps { ANY } else { radius };
        let rounded = |radius: f64| self.charged(Ball { value, radius }, 1.0).radius;
        // These are made of exponentials and logarithms, whose errors do not vanish at zero.
        let hyperbolic = |function: fn(f64) -> f64| {
            let moved = x.through(function).radius;
            let units = 64.0 + 8.0 * x.most() + if op == Asinh { x.most().powi(2) } else { 0.0 };
            moved + units * self.unit * (1.0 + value.abs() + moved)
        };
        match op {
            FAbs => x.radius,
            FMin | NMin => x.lesser(y).radius,
            FMax | NMax => x.greater(y).radius,
            FClamp | NClamp => unless(y.touches(z), x.greater(y).lesser(z).radius),
            FSign => unless(x.touches(Ball::ZERO), 0.0),
            Step => unless(x.touches(y), 0.0),
            Floor | Ceil | Trunc => unless(x.crosses(|x| [x.floor(), x.ceil()]), 0.0),
            Round | RoundEven => unless(x.crosses(f64::round_ties_even), 0.0),
            Fract | Modf => unless(x.crosses(|x| [x.floor(), x.ceil()]), rounded(x.radius)),
            Frexp => unless(x.radius > 0.0, 0.0),
            Ldexp => rounded(libm::ldexp(x.radius, y.value as i32)),
            Fma => self.add(self.multiply(x, y), z).radius,
            FMix => self.mix(x, y, z),
            SmoothStep => self.smooth_step(x, y, z),
            Sqrt => self.root(x).radius,
            InverseSqrt => self.charged(x.through(|x| x.sqrt().recip()), INVERSE_ROOT).radius,
            Exp => self.exponential(x, 1.0, value),
            Exp2 => self.exponential(x, LN_2, value),
            Log | Log2 => self.logarithm(x, value).radius,
            Pow => self.power(x, y, value),
            Sin | Cos => self.wave(x),
            Tan => {
                let (cosine, radius) = (libm::cos(x.value), self.wave(x));
                let [sine, cosine] = [value * cosine, cosine].map(|value| Ball { value, radius });
                self.divide(sine, cosine).radius
            }
            Asin | Acos => self.angle(x.through(libm::asin).radius, FRAC_PI_2),
            Atan => self.angle(x.radius, value),
            Atan2 => {
                let (reach, distance) = (x.radius + y.radius, x.least().max(y.least()));
                let jumps = distance <= reach || x.least() == 0.0 && y.value < 0.0;
                unless(jumps, self.angle(reach / distance, value))
            }
            Sinh => hyperbolic(libm::sinh),
            Cosh => hyperbolic(libm::cosh),
            Tanh => hyperbolic(libm::tanh),
            Asinh => hyperbolic(libm::asinh),
            Acosh => hyperbolic(libm::acosh),
            Atanh => hyperbolic(libm::atanh),
            _ => ANY,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::cell::Kind;
    use crate::check::run::float::{DOUBLE, compute};
    use crate::check::run::integer::Computed;

    #[test]
    fn a_radius_covers_every_move_of_the_operands() {
        let core = [Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FMod, Op::FRem, Op::FNegate];
        let extended = (1..=81).filter_map(Glsl::from_u32).map(Operation::from);
        let rounding = Rounding::of(Scalar::new(Kind::Float, 32));
        let (mut random, mut covered) = (fastrand::Rng::with_seed(0), 0);
        for operation in core.map(Operation::from).into_iter().chain(extended) {
            let is_root = operation == Glsl::Sqrt.into();
            for _ in 0..2000 {
                let mut number = |least| (random.f64() - 0.3) * 2f64.powi(random.i32(least..4));
                let mut balls =
                    [(); 3].map(|()| Ball { value: number(-4), radius: number(-20).abs() / 8.0 });
                if operation == Glsl::Ldexp.into() {
                    balls[1].radius = 0.0;
                }
                let result = |values| match compute(operation, DOUBLE, values) {
                    Computed::Value(value) => value,
                    _ => f64::NAN,
                };
                let value = result(balls.map(|ball| ball.value));
                let radius = rounding.radius(operation, balls, value);
                if value.is_finite() && radius.is_finite() {
                    let mut shift = || (4.0 * random.f64() - 2.0).clamp(-1.0, 1.0);
                    let moved = balls.map(|ball| ball.value + shift() * ball.radius);
                    let moved = if is_root { moved.map(|x| x.max(0.0)) } else { moved };
                    let distance = (result(moved) - value).abs();
                    assert!(distance <= radius * 1.000001 + 1e-14, "{operation:?} of {moved:?}");
                    covered += 1;
                }
            }
        }
        assert!(covered > 50_000, "{covered}");
    }
}
