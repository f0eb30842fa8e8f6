//! Values of classes on a fixed set of sample inputs.

use std::rc::Rc;

use smallvec::SmallVec;

use crate::facts::Facts;
use crate::ir::{Const, Op, Ty, evaluate};

pub const COUNT: usize = 512;

/// Booleans are 0 or 1, and integers are read with their sign.
pub type Samples = Rc<[f64; COUNT]>;

/// The kinds of input that the samples cycle through.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Regime {
    /// Colours, weights and coordinates.
    Unit,
    /// Directions.
    Moderate,
    /// Any magnitude from 2^-10 to 2^10.
    Wide,
    WidePositive,
    /// Numbers that people type, whose sums and products tie and cancel exactly.
    Round,
}

pub fn regime(sample: usize) -> Regime {
    use Regime::*;
    [Unit, Wide, Moderate, Round, Unit, WidePositive, Moderate][sample % 7]
}

/// Whether samples follow an operation through, rather than start afresh from its result.
pub fn is_followed(op: Op, ty: Ty, source: Ty) -> bool {
    match op {
        Op::Bitcast | Op::Ldexp => false,
        Op::IAdd | Op::ISub => ty == Ty::I32,
        Op::UToF | Op::SToF => source == Ty::I32,
        Op::Select => !ty.is_int(),
        _ => source.is_float() && !ty.is_int() || source == Ty::Bool,
    }
}

/// Ordinary values within `facts`, and now and then a zero.
pub fn draw(facts: &Facts, seed: u64) -> Samples {
    let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let ty = facts.ty();
    let one = |sample: usize| {
        let sign = if random.bool() { 1.0 } else { -1.0 };
        let wide = (1.0 + random.f64()) * f64::from(1 << random.u8(..20)) / 1024.0;
        let value = match regime(sample) {
            _ if sample.is_multiple_of(3) && random.u8(..8) == 0 => 0.0,
            Regime::Unit => random.f64(),
            Regime::Round if random.bool() => {
                [0.0, 0.25, 0.5, 1.0, 1.0, 2.0, 3.0, -1.0][random.u8(..8) as usize]
            }
            Regime::Moderate | Regime::Round => 2.0 * sign * random.f64(),
            Regime::Wide => sign * wide,
            Regime::WidePositive => wide,
        };
        match (facts.float(), facts.int()) {
            (Some(range), _) => {
                let is_outside = !range.contains(value) && (range.hi - range.lo).is_finite();
                let value = if is_outside {
                    range.lo + random.f64() * (range.hi - range.lo)
                } else {
                    value.max(range.lo).min(range.hi)
                };
                Const::float(ty, if range.integral { value.round() } else { value }).as_float()
            }
            (_, Some(range)) if range.umax < 1 << 16 => random.u64(range.umin..=range.umax) as f64,
            (_, Some(range)) => (value * 4.0).round().max(range.smin as f64).min(range.smax as f64),
            _ => value,
        }
    };
    Rc::new(std::array::from_fn(one))
}

/// For each sample, that of one of `inputs`. Equal seeds pick alike.
pub fn pick(inputs: &[Samples], seed: u64) -> Samples {
    let mut random = fastrand::Rng::with_seed(seed);
    Rc::new(std::array::from_fn(|at| inputs[random.u32(..inputs.len() as u32) as usize][at]))
}

pub fn constant(constant: Const) -> Samples {
    Rc::new([number(constant); COUNT])
}

fn number(constant: Const) -> f64 {
    match constant.ty {
        Ty::Bool => constant.bits as f64,
        ty if ty.is_float() => constant.as_float(),
        _ => constant.as_signed() as f64,
    }
}

/// Applies `op`, whose operands have the given types. If `is_precise`, floats are not rounded to their type.
pub fn apply(op: Op, ty: Ty, operands: &[(Ty, Samples)], is_precise: bool) -> Samples {
    let widen = |ty: Ty| if is_precise && ty.is_float() { Ty::F64 } else { ty };
    let operand = |index: usize| &*operands[index.min(operands.len() - 1)].1;
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let mut result = [0.0; COUNT];
    macro_rules! each {
        (|$x:ident, $y:pat_param, $z:pat_param| $value:expr) => {
            for (at, slot) in result.iter_mut().enumerate() {
                let ($x, $y, $z) = (a[at], b[at], c[at]);
                *slot = $value;
            }
        };
    }
    // The commonest operations skip the evaluator, so that they vectorize.
    match op {
        Op::FAdd | Op::IAdd => each!(|x, y, _| x + y),
        Op::FSub | Op::ISub => each!(|x, y, _| x - y),
        Op::FMul => each!(|x, y, _| x * y),
        Op::FDiv => each!(|x, y, _| x / y),
        Op::FRcp => each!(|x, _, _| 1.0 / x),
        Op::FNeg => each!(|x, _, _| -x),
        Op::FAbs => each!(|x, _, _| x.abs()),
        Op::Sqrt => each!(|x, _, _| x.sqrt()),
        Op::RSqrt => each!(|x, _, _| 1.0 / x.sqrt()),
        Op::FMin | Op::NMin => each!(|x, y, _| if x < y || y.is_nan() { x } else { y }),
        Op::FMax | Op::NMax => each!(|x, y, _| if x > y || y.is_nan() { x } else { y }),
        Op::FSat | Op::NSat => each!(|x, _, _| if x > 0.0 { x.min(1.0) } else { 0.0 }),
        Op::FLt => each!(|x, y, _| f64::from(x < y)),
        Op::FLe => each!(|x, y, _| f64::from(x <= y)),
        Op::Select => each!(|x, y, z| if x != 0.0 { y } else { z }),
        Op::SToF | Op::FConvert => each!(|x, _, _| x),
        _ => {
            for (at, slot) in result.iter_mut().enumerate() {
                let as_constant = |(ty, samples): &(Ty, Samples)| match ty.is_float() {
                    true => Const::float(widen(*ty), samples[at]),
                    false => Const::new(*ty, samples[at] as i64 as u64),
                };
                let args: SmallVec<[Const; 4]> = operands.iter().map(as_constant).collect();
                *slot = evaluate(op, widen(ty), &args).map_or(f64::NAN, number);
            }
        }
    }
    match widen(ty) {
        Ty::F32 => result.iter_mut().for_each(|value| *value = f64::from(*value as f32)),
        Ty::F16 => result.iter_mut().for_each(|value| *value = Const::float(ty, *value).as_float()),
        _ => {}
    }
    Rc::new(result)
}
