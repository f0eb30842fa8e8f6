//! The abstract value of a scalar of any type.

use super::{FloatFacts, IntFacts};
use crate::ir::{Bounds, Const, Range, Ty, Uniformity};

/// What is known about one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    pub uniformity: Uniformity,
    /// Some operation on the way to it may have had no defined result.
    pub maybe_undefined: bool,
    outcomes: Outcomes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcomes {
    Int(IntFacts),
    Float(FloatFacts),
}

impl Facts {
    /// A defined, varying value about which nothing else is known.
    pub fn any(ty: Ty) -> Self {
        if ty.is_float() { FloatFacts::any(ty).into() } else { IntFacts::any(ty).into() }
    }

    pub fn of_const(constant: Const) -> Self {
        let facts: Self = if constant.ty.is_float() {
            FloatFacts::of_const(constant).into()
        } else {
            IntFacts::exactly(constant.ty, constant.bits).into()
        };
        Self { uniformity: Uniformity::Constant, ..facts }
    }

    /// A range of the wrong kind, or one that holds no value of `ty`, says nothing.
    pub fn of_bounds(ty: Ty, bounds: &Bounds) -> Self {
        if matches!(bounds.range, Range::Any) && !bounds.not_nan && !bounds.integral {
            return Self { uniformity: bounds.uniformity, ..Self::any(ty) };
        }
        let facts = if ty.is_float() {
            let (lo, hi) = match bounds.range {
                Range::Float(lo, hi) => (lo, hi),
                _ => (f64::NEG_INFINITY, f64::INFINITY),
            };
            FloatFacts::declared(ty, lo, hi, !bounds.not_nan, bounds.integral).map(Self::from)
        } else {
            let any = IntFacts::any(ty);
            let facts = match bounds.range {
                Range::Unsigned(lo, hi) => any.unsigned_within(lo, hi),
                Range::Signed(lo, hi) => any.signed_within(lo, hi),
                Range::Any | Range::Float(..) => any,
            };
            facts.tightened().map(Self::from)
        };
        Self { uniformity: bounds.uniformity, ..facts.unwrap_or_else(|| Self::any(ty)) }
    }

    pub fn ty(&self) -> Ty {
        match &self.outcomes {
            Outcomes::Int(int) => int.ty,
            Outcomes::Float(float) => float.ty,
        }
    }

    /// The facts of an integer or a boolean.
    pub fn int(&self) -> Option<&IntFacts> {
        match &self.outcomes {
            Outcomes::Int(int) => Some(int),
            Outcomes::Float(_) => None,
        }
    }

    pub fn float(&self) -> Option<&FloatFacts> {
        match &self.outcomes {
            Outcomes::Float(float) => Some(float),
            Outcomes::Int(_) => None,
        }
    }

    /// The only bit pattern that the value can have.
    pub fn as_const(&self) -> Option<Const> {
        match &self.outcomes {
            Outcomes::Int(int) => int.as_const().map(|bits| Const::new(int.ty, bits)),
            Outcomes::Float(float) => float.as_const(),
        }
    }

    pub fn contains(&self, constant: Const) -> bool {
        constant.ty == self.ty()
            && match &self.outcomes {
                Outcomes::Int(int) => int.contains(constant.bits),
                Outcomes::Float(float) => float.contains(constant.as_float()),
            }
    }

    /// What holds when both describe one value, or `None` if they contradict each other.
    pub fn meet(&self, other: &Self) -> Option<Self> {
        let outcomes = match (&self.outcomes, &other.outcomes) {
            _ if self.ty() != other.ty() => return None,
            (Outcomes::Int(a), Outcomes::Int(b)) => Outcomes::Int(a.meet(b)?),
            (Outcomes::Float(a), Outcomes::Float(b)) => Outcomes::Float(a.meet(b)?),
            _ => return None,
        };
        Some(Self {
            uniformity: self.uniformity.min(other.uniformity),
            maybe_undefined: self.maybe_undefined && other.maybe_undefined,
            outcomes,
        })
    }

    /// What holds of a value that either one describes.
    pub fn join(&self, other: &Self) -> Self {
        let outcomes = match (&self.outcomes, &other.outcomes) {
            (Outcomes::Int(a), Outcomes::Int(b)) => Outcomes::Int(a.join(b)),
            (Outcomes::Float(a), Outcomes::Float(b)) => Outcomes::Float(a.join(b)),
            _ => Self::any(self.ty()).outcomes,
        };
        Self {
            uniformity: self.uniformity.max(other.uniformity),
            maybe_undefined: self.maybe_undefined || other.maybe_undefined,
            outcomes,
        }
    }

    /// Whether both allow the same bit patterns.
    pub fn has_range_of(&self, other: &Self) -> bool {
        self.outcomes == other.outcomes
    }

    /// These facts with another range.
    pub fn with_range_of(&self, other: &Self) -> Self {
        Self { outcomes: other.outcomes, ..*self }
    }

    fn new(outcomes: Outcomes) -> Self {
        Self { uniformity: Uniformity::Varying, maybe_undefined: false, outcomes }
    }
}

impl From<IntFacts> for Facts {
    fn from(int: IntFacts) -> Self {
        Self::new(Outcomes::Int(int))
    }
}

impl From<FloatFacts> for Facts {
    fn from(float: FloatFacts) -> Self {
        Self::new(Outcomes::Float(float))
    }
}

/// Prints what is known, such as `in [0, 255], bits 0x??, uniform`.
impl std::fmt::Display for Facts {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut notes = match (self.as_const(), &self.outcomes) {
            (Some(constant), _) => vec![format!("always {constant}")],
            (None, Outcomes::Int(int)) => int.notes(),
            (None, Outcomes::Float(float)) => float.notes(),
        };
        match self.uniformity {
            _ if self.as_const().is_some() => {}
            Uniformity::Constant => notes.push("known to the driver".into()),
            Uniformity::Draw => notes.push("known to the host".into()),
            Uniformity::Uniform => notes.push("uniform".into()),
            Uniformity::Varying => {}
        }
        notes.extend(self.maybe_undefined.then(|| "may be undefined".into()));
        out.write_str(&if notes.is_empty() { "any value".into() } else { notes.join(", ") })
    }
}
