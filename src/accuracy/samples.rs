//! Values of classes on a fixed set of sample inputs.

use std::rc::Rc;

use crate::facts::{Facts, max_finite};
use crate::ir::{Const, Op, Ty, evaluate};

pub const COUNT: usize = 512;

/// Booleans are 0 or 1, and integers are read with their sign.
pub type Samples = Rc<[f64; COUNT]>;

/// Samples that nothing reads any more. The latest are still in the processor's cache,
/// which the allocator's choice in a large function is not.
#[derive(Default)]
pub struct Spares(Vec<Samples>);

impl Spares {
    const LIMIT: usize = 256;

    pub fn keep(&mut self, samples: Samples) {
        if Rc::strong_count(&samples) == 1 && self.0.len() < Self::LIMIT {
            self.0.push(samples);
        }
    }

    /// The samples that `fill` writes, which must be all of them.
    pub fn filled(&mut self, fill: impl FnOnce(&mut [f64; COUNT])) -> Samples {
        let mut samples = self.0.pop().unwrap_or_else(|| Rc::new([0.0; COUNT]));
        fill(Rc::make_mut(&mut samples));
        samples
    }
}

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
    let mut samples = [0.0; COUNT];
    for (at, sample) in samples.iter_mut().enumerate() {
        *sample = ordinary(at, random.u64(..));
    }
    match (facts.float(), facts.int()) {
        (Some(range), _) => {
            let (lo, hi, width) = (range.lo, range.hi, range.hi - range.lo);
            for sample in samples.iter_mut().filter(|_| lo.is_finite() || hi.is_finite()) {
                if width.is_finite() && !range.contains(*sample) {
                    *sample = lo + random.f64() * width;
                }
                *sample = limited(*sample, lo, hi);
            }
            if range.integral {
                samples.iter_mut().for_each(|sample| *sample = sample.round());
            }
            round_to(range.ty, &mut samples);
        }
        (_, Some(range)) if range.umax < 1 << 16 => {
            samples.fill_with(|| random.u64(range.umin..=range.umax) as f64);
        }
        (_, Some(range)) => {
            let whole = |sample: f64| (sample * 4.0 + 0.5f64.copysign(sample)) as i64;
            samples = samples.map(|sample| whole(sample).clamp(range.smin, range.smax) as f64);
        }
        (None, None) => {}
    }
    Rc::new(samples)
}

/// A value of the regime of sample `at`, made from random `bits`.
fn ordinary(at: usize, bits: u64) -> f64 {
    const ROUND: [f64; 8] = [0.0, 0.25, 0.5, 1.0, 1.0, 2.0, 3.0, -1.0];
    let field = |first: u32, width: u32| (bits >> first) as usize & ((1 << width) - 1);
    let unit = f64::from((bits >> 32) as u32) / (1u64 << 32) as f64;
    let sign = [1.0, -1.0][field(0, 1)];
    let wide = || (1.0 + unit) * f64::from(1 << ((field(1, 12) * 20) >> 12)) / 1024.0;
    let value = match regime(at) {
        Regime::Unit => unit,
        Regime::Moderate => 2.0 * sign * unit,
        Regime::Round => [2.0 * sign * unit, ROUND[field(13, 3)]][field(16, 1)],
        Regime::Wide => sign * wide(),
        Regime::WidePositive => wide(),
    };
    [value, 0.0][usize::from(at.is_multiple_of(3) & (field(17, 3) == 0))]
}

/// Unlike `f64::min` and `max`, this gives the same zero in every build.
fn limited(value: f64, lo: f64, hi: f64) -> f64 {
    let value = if value < lo { lo } else { value };
    if value > hi { hi } else { value }
}

fn round_to(ty: Ty, samples: &mut [f64; COUNT]) {
    match ty {
        Ty::F32 => samples.iter_mut().for_each(|value| *value = f64::from(*value as f32)),
        Ty::F16 => {
            samples.iter_mut().for_each(|value| *value = Const::float(ty, *value).as_float())
        }
        _ => {}
    }
}

/// Whether they agree on every sample. Any NaN equals any other, since builds differ in their bits.
pub fn are_same(first: &Samples, second: &Samples) -> bool {
    let is_same = |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
    Rc::ptr_eq(first, second) || first.iter().zip(&**second).all(is_same)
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
pub fn apply(
    op: Op,
    ty: Ty,
    operands: &[(Ty, &Samples)],
    is_precise: bool,
    result: &mut [f64; COUNT],
) {
    let widen = |ty: Ty| if is_precise && ty.is_float() { Ty::F64 } else { ty };
    let operand = |index: usize| &**operands[index.min(operands.len() - 1)].1;
    let (a, b, c) = (operand(0), operand(1), operand(2));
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
        Op::FSat | Op::NSat => each!(|x, _, _| if x > 0.0 { limited(x, 0.0, 1.0) } else { 0.0 }),
        Op::FClamp | Op::NClamp => each!(|x, y, z| match x.is_nan() {
            _ if y > z => f64::NAN,
            true => y,
            false => limited(x, y, z),
        }),
        Op::FLt => each!(|x, y, _| f64::from(x < y)),
        Op::FLe => each!(|x, y, _| f64::from(x <= y)),
        Op::Select => each!(|x, y, z| if x != 0.0 { y } else { z }),
        Op::SToF | Op::FConvert => each!(|x, _, _| x),
        _ => {
            let mut args = [Const::bool(false); 4];
            for (at, slot) in result.iter_mut().enumerate() {
                for (arg, &(ty, samples)) in args.iter_mut().zip(operands) {
                    *arg = match ty.is_float() {
                        true => Const::float(widen(ty), samples[at]),
                        false => Const::new(ty, samples[at] as i64 as u64),
                    };
                }
                *slot = evaluate(op, widen(ty), &args[..operands.len()]).map_or(f64::NAN, number);
            }
        }
    }
    if matches!(op, Op::Pow | Op::Exp | Op::Exp2) {
        stop_short_of_overflow(ty, [a, b], result);
    }
    round_to(widen(ty), result);
}

/// A power that leaves the range of its type also takes the values just inside, where one more
/// factor overflows it or its reciprocal. Few inputs lead there, so most that go past stand in.
fn stop_short_of_overflow(ty: Ty, [a, b]: [&[f64; COUNT]; 2], powers: &mut [f64; COUNT]) {
    let edge = 0.75 * max_finite(ty);
    for at in (0..COUNT).filter(|at| at % 4 != 1) {
        // A zero or infinite operand gives an exact zero or infinity, which must still show.
        if a[at] != 0.0 && a[at].is_finite() && b[at].is_finite() {
            powers[at] = limited(powers[at], 1.0 / edge, edge);
        }
    }
}
