//! Polynomials over a few atoms, with real coefficients or integers that wrap.

use ordered_float::OrderedFloat;
use smallvec::SmallVec;

use crate::cost::Target;
use crate::ir::{Const, Ty};

pub const MAX_ATOMS: usize = 32;
const MAX_TERMS: usize = 24;
/// A sum of coefficients this small beside its parts is the rounding of a zero.
const CANCELLED: f64 = 1.0 / (1u64 << 40) as f64;

/// A product of atoms: four bits of exponent for each. Packing saves a quarter of each term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(8))]
pub struct Monomial(u128);

impl Monomial {
    pub const ONE: Self = Self(0);
    /// The top bit of every exponent, which stays clear so that sums cannot carry.
    const GUARDS: u128 = u128::MAX / 15 * 8;

    pub fn atom(index: usize) -> Self {
        Self(1 << (4 * index))
    }

    pub fn exponent(self, atom: usize) -> u32 {
        (self.0 >> (4 * atom)) as u32 & 15
    }

    /// Its atoms in order, each as often as its exponent says.
    pub fn atoms(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let atom = (self.0 != 0).then(|| self.0.trailing_zeros() as usize / 4)?;
            self.0 -= Self::atom(atom).0;
            Some(atom)
        })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        Some(Self(self.0 + other.0)).filter(|product| product.0 & Self::GUARDS == 0)
    }

    pub fn over(self, other: Self) -> Option<Self> {
        let difference = (self.0 | Self::GUARDS) - other.0;
        (difference & Self::GUARDS == Self::GUARDS).then_some(Self(difference & !Self::GUARDS))
    }

    pub fn gcd(self, other: Self) -> Self {
        let widen = |common: Self, atom: usize| {
            if common.exponent(atom) < other.exponent(atom) {
                Self(common.0 + Self::atom(atom).0)
            } else {
                common
            }
        };
        self.atoms().fold(Self::ONE, widen)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Coefficient {
    Real(OrderedFloat<f64>),
    /// Extended by its sign.
    Whole(i64),
}
use Coefficient::{Real, Whole};

impl Coefficient {
    /// Whether a shift can multiply by its magnitude.
    pub fn is_shift(self) -> bool {
        matches!(self, Whole(number) if number.unsigned_abs().is_power_of_two())
    }

    /// Whether a result modifier can multiply by its magnitude.
    pub fn is_free_scale(self, target: &Target) -> bool {
        matches!(self, Real(number) if target.result_scales.contains(&number.abs()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub monomial: Monomial,
    pub coefficient: Coefficient,
}

/// Terms in order of their monomials, none of them zero.
pub type Polynomial = SmallVec<[Term; 4]>;

/// The arithmetic of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ring(pub Ty);

impl Ring {
    pub fn is_real(self) -> bool {
        self.0.is_float()
    }

    pub fn whole(self, number: i64) -> Coefficient {
        if self.is_real() {
            real(number as f64)
        } else {
            Whole(Const::new(self.0, number as u64).as_signed())
        }
    }

    pub fn coefficient(self, constant: Const) -> Option<Coefficient> {
        if !self.is_real() {
            return Some(self.whole(constant.as_signed()));
        }
        constant.as_float().is_finite().then(|| real(constant.as_float()))
    }

    /// The nearest constant, unless that would overflow or lose digits to underflow.
    pub fn constant(self, coefficient: Coefficient) -> Option<Const> {
        match coefficient {
            Whole(number) => Some(Const::new(self.0, number as u64)),
            Real(OrderedFloat(number)) => {
                (number == 0.0 || (number as f32).is_normal()).then(|| Const::float(self.0, number))
            }
        }
    }

    /// The least integer is its own negation, and does not count.
    pub fn is_negative(self, coefficient: Coefficient) -> bool {
        coefficient < self.whole(0) && self.negated(coefficient) != coefficient
    }

    pub fn negated(self, coefficient: Coefficient) -> Coefficient {
        self.times(coefficient, self.whole(-1))
    }

    pub fn magnitude(self, coefficient: Coefficient) -> Coefficient {
        if self.is_negative(coefficient) { self.negated(coefficient) } else { coefficient }
    }

    pub fn is_unit(self, coefficient: Coefficient) -> bool {
        self.magnitude(coefficient) == self.whole(1)
    }

    pub fn times(self, a: Coefficient, b: Coefficient) -> Coefficient {
        match (a, b) {
            (Real(a), Real(b)) => real(a.0 * b.0),
            (Whole(a), Whole(b)) => self.whole(a.wrapping_mul(b)),
            _ => a,
        }
    }

    fn plus(self, a: Coefficient, b: Coefficient) -> Coefficient {
        match (a, b) {
            (Real(a), Real(b)) if (a + b).abs() <= a.abs() * CANCELLED => real(0.0),
            (Real(a), Real(b)) => Real(a + b),
            (Whole(a), Whole(b)) => self.whole(a.wrapping_add(b)),
            _ => a,
        }
    }

    /// `a / b`, if multiplying by `b` gives `a` back.
    pub fn over(self, a: Coefficient, b: Coefficient) -> Option<Coefficient> {
        match (a, b) {
            (Real(x), Real(y)) => (x / y).is_finite().then(|| real(x.0 / y.0)),
            (Whole(x), Whole(y)) => {
                Some(self.whole(x.checked_div(y)?)).filter(|&quotient| self.times(quotient, b) == a)
            }
            _ => None,
        }
    }

    pub fn collect(self, terms: impl IntoIterator<Item = Term>) -> Option<Polynomial> {
        self.normalized(terms.into_iter().collect())
    }

    pub fn sum(self, mut left: Polynomial, right: &[Term]) -> Option<Polynomial> {
        left.extend_from_slice(right);
        self.normalized(left)
    }

    pub fn difference(self, mut left: Polynomial, right: &[Term]) -> Option<Polynomial> {
        left.extend(
            right.iter().map(|&term| Term { coefficient: self.negated(term.coefficient), ..term }),
        );
        self.normalized(left)
    }

    pub fn constant_polynomial(self, constant: Const) -> Option<Polynomial> {
        let term = Term { monomial: Monomial::ONE, coefficient: self.coefficient(constant)? };
        Some(Polynomial::from_elem(term, usize::from(term.coefficient != self.whole(0))))
    }

    /// Puts terms in order and joins the like ones.
    pub fn normalized(self, mut terms: Polynomial) -> Option<Polynomial> {
        terms.sort_unstable();
        terms.dedup_by(|next, kept| {
            let is_like = next.monomial == kept.monomial;
            if is_like {
                kept.coefficient = self.plus(kept.coefficient, next.coefficient);
            }
            is_like
        });
        terms.retain(|term| term.coefficient != self.whole(0));
        (terms.len() <= MAX_TERMS).then_some(terms)
    }

    pub fn scaled(self, terms: &[Term], by: Term) -> Option<Polynomial> {
        let mut scaled = Polynomial::from_slice(terms);
        for term in &mut scaled {
            *term = self.multiple(*term, by)?;
        }
        Some(scaled)
    }

    pub fn multiple(self, term: Term, by: Term) -> Option<Term> {
        Some(Term {
            monomial: term.monomial.times(by.monomial)?,
            coefficient: self.times(term.coefficient, by.coefficient),
        })
    }

    pub fn product(self, left: &[Term], right: &[Term]) -> Option<Polynomial> {
        if left.len() * right.len() > 2 * MAX_TERMS {
            return None;
        }
        let mut terms = Polynomial::new();
        for &by in right {
            for &term in left {
                terms.push(self.multiple(term, by)?);
            }
        }
        self.normalized(terms)
    }

    pub fn quotient(self, term: Term, by: Term) -> Option<Term> {
        Some(Term {
            monomial: term.monomial.over(by.monomial)?,
            coefficient: self.over(term.coefficient, by.coefficient)?,
        })
    }

    pub fn number(self, number: i64) -> Term {
        Term { monomial: Monomial::ONE, coefficient: self.whole(number) }
    }
}

/// Adding zero makes the two zeros one.
fn real(value: f64) -> Coefficient {
    Real(OrderedFloat(value + 0.0))
}
