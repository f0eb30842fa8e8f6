//! Polynomials in a rewrite's leaves. Exponents may be negative or halves, for reciprocals and roots.

use smallvec::{SmallVec, smallvec};

pub const MAX_LEAVES: usize = 32;
/// A larger product is given up, and its rewrite refused.
const MAX_TERMS: usize = 96;
/// So that the product of two monomials cannot wrap.
const MAX_HALVES: i8 = 63;
/// Coefficients this close are the same but for the rounding of constants, which is charged by itself.
pub const TOLERANCE: f64 = 1.0 / (1 << 21) as f64;
/// A coefficient that cancels to this share is the noise of double precision.
const NOISE: f64 = 1.0 / (1u64 << 46) as f64;

/// Twice the exponent of each leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Monomial(pub [i8; MAX_LEAVES]);

impl Monomial {
    pub const ONE: Self = Self([0; MAX_LEAVES]);

    pub fn times(self, other: Self) -> Self {
        Self(std::array::from_fn(|leaf| self.0[leaf] + other.0[leaf]))
    }

    pub fn inverse(self) -> Self {
        Self(self.0.map(|halves| -halves))
    }

    /// Its leaves, with their exponents.
    pub fn factors(self) -> impl Iterator<Item = (usize, f64)> {
        let present = self.0.into_iter().enumerate().filter(|&(_, halves)| halves != 0);
        present.map(|(leaf, halves)| (leaf, f64::from(halves) / 2.0))
    }

    pub fn divides(self, other: Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .all(|(&a, b)| a == 0 || a.signum() == b.signum() && a.abs() <= b.abs())
    }
}

pub type Term = (Monomial, f64);

/// Terms with distinct monomials, and no coefficient of zero.
#[derive(Clone, Debug, Default)]
pub struct Polynomial(SmallVec<[Term; 2]>);

impl Polynomial {
    pub fn of(term: Term) -> Self {
        Self(if term.1 == 0.0 { SmallVec::new() } else { smallvec![term] })
    }

    pub fn constant(value: f64) -> Self {
        Self::of((Monomial::ONE, value))
    }

    pub fn leaf(leaf: usize) -> Self {
        let mut monomial = Monomial::ONE;
        monomial.0[leaf] = 2;
        Self::of((monomial, 1.0))
    }

    pub fn terms(&self) -> &[Term] {
        &self.0
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_term(&self) -> Option<Term> {
        (self.0.len() == 1).then(|| self.0[0])
    }

    pub fn as_constant(&self) -> Option<f64> {
        match self.0[..] {
            [] => Some(0.0),
            [(Monomial::ONE, value)] => Some(value),
            _ => None,
        }
    }

    pub fn coefficient(&self, monomial: Monomial) -> f64 {
        self.0.iter().find(|term| term.0 == monomial).map_or(0.0, |term| term.1)
    }

    /// Adds `factor` times `other`.
    pub fn add(&mut self, other: &Self, factor: f64) {
        other.0.iter().for_each(|&(monomial, value)| self.add_term((monomial, value * factor)));
    }

    fn add_term(&mut self, (monomial, value): Term) {
        match self.0.iter().position(|term| term.0 == monomial) {
            Some(at) if (self.0[at].1 + value).abs() <= NOISE * value.abs() => {
                _ = self.0.remove(at)
            }
            Some(at) => self.0[at].1 += value,
            None if value == 0.0 => {}
            None => self.0.push((monomial, value)),
        }
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        (self.0.len() * other.0.len() <= MAX_TERMS).then_some(())?;
        let mut product = Self::default();
        for (a, b) in self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b))) {
            let (monomial, value) = (a.0.times(b.0), a.1 * b.1);
            let fits = monomial.0.iter().all(|halves| halves.abs() <= MAX_HALVES);
            (fits && value.is_normal()).then_some(())?;
            product.add_term((monomial, value));
        }
        Some(product)
    }

    pub fn inverse(&self) -> Option<Self> {
        self.as_term().map(|(monomial, value)| Self::of((monomial.inverse(), value.recip())))
    }

    /// Only of one leaf or its reciprocal: the root of `x * x` is not `x`.
    pub fn root(&self) -> Option<Self> {
        let (monomial, value) = self.as_term().filter(|term| term.1 > 0.0)?;
        let is_single = monomial.factors().map(|(_, power)| power.abs()).eq([1.0]);
        is_single.then(|| Self::of((Monomial(monomial.0.map(|halves| halves / 2)), value.sqrt())))
    }

    /// The number by which `other` has to be multiplied to give this.
    pub fn ratio_to(&self, other: &Self) -> Option<f64> {
        let &(monomial, value) = other.0.first().filter(|_| self.0.len() == other.0.len())?;
        let ratio = self.coefficient(monomial) / value;
        let agrees = |&(monomial, value): &Term| {
            (other.coefficient(monomial) * ratio - value).abs() <= TOLERANCE * value.abs()
        };
        self.0.iter().all(agrees).then_some(ratio)
    }
}
