//! The guards that can be inferred, and test values that satisfy them.

use super::tree::variable_name;
use crate::ir::{Const, Ty};
use crate::prove::Sampler;
use crate::sexp::{Datum, datum};

/// How often a value is drawn before its conditions count as unsatisfiable.
const DRAWS: usize = 500;

/// What facts can tell of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Test {
    NotNan,
    Finite,
    Integral,
    /// Signed, for an integer. True of a NaN.
    AtLeast(Const),
    /// Unsigned, for an integer. True of a NaN.
    AtMost(Const),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Condition {
    pub variable: usize,
    pub test: Test,
}

impl Test {
    pub fn passes(self, value: Const) -> bool {
        let number = value.as_float();
        let in_order = |low: Const, high: Const| low.as_float().total_cmp(&high.as_float()).is_le();
        match self {
            Self::NotNan => !value.is_nan(),
            Self::Finite => number.is_finite(),
            Self::Integral => value.is_nan() || number.floor() == number,
            Self::AtLeast(low) if low.ty.is_float() => value.is_nan() || in_order(low, value),
            Self::AtMost(high) if high.ty.is_float() => value.is_nan() || in_order(value, high),
            Self::AtLeast(low) => low.as_signed() <= value.as_signed(),
            Self::AtMost(high) => value.bits <= high.bits,
        }
    }
}

impl Condition {
    pub fn guard(&self) -> Datum {
        let name = variable_name(self.variable);
        match self.test {
            Test::NotNan => datum!("not-nan" name),
            Test::Finite => datum!("finite" name),
            Test::Integral => datum!("integral" name),
            Test::AtLeast(low) if low.ty.is_float() => datum!("at-most" low name),
            Test::AtMost(high) if high.ty.is_float() => datum!("at-most" name high),
            Test::AtLeast(low) => datum!("sle" low name),
            Test::AtMost(high) => datum!("ule" name high),
        }
    }
}

/// Up to `count` choices of values for variables of `types`, all of which satisfy `conditions`.
/// They favour the neighbours of `constants`, and each other's values.
pub fn points(
    types: &[Ty],
    conditions: &[Condition],
    constants: &[Const],
    count: usize,
) -> Vec<Vec<Const>> {
    let (mut sampler, mut random) = (Sampler::new(0), fastrand::Rng::with_seed(1));
    let mut draw = |earlier: &[Const], ty: Ty| {
        let known = constants.iter().chain(earlier).filter(|value| value.ty == ty);
        let known: Vec<Const> = known.copied().collect();
        let value = match random.u8(..8) {
            0 | 1 if !known.is_empty() => {
                let near = known[random.usize(..known.len())];
                Const::new(ty, near.bits.wrapping_add_signed(random.i64(-2..=2) / 2))
            }
            2 | 3 if ty.is_int() => Const::new(ty, random.u64(..) >> random.u32(..64)),
            2 if ty.is_float() && random.bool() => Const::float(ty, f64::NAN),
            _ => sampler.value(ty),
        };
        if value.is_nan() { Const::float(ty, f64::NAN) } else { value }
    };
    let mut point = || {
        let mut values = Vec::new();
        for (index, &ty) in types.iter().enumerate() {
            let tests = || conditions.iter().filter(|condition| condition.variable == index);
            let mut drawn = std::iter::repeat_with(|| draw(&values, ty)).take(DRAWS);
            let value = drawn.find(|&value| tests().all(|each| each.test.passes(value)))?;
            values.push(value);
        }
        Some(values)
    };
    (0..count).map_while(|_| point()).collect()
}
