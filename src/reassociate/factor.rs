//! Finds a cheap way to evaluate a polynomial.
//!
//! Atoms have ranks: constants, uniform values, values that all lanes share,
//! and values of one lane. An operation costs by the highest rank among its
//! operands, so good plans combine the low ranks first. This is a heuristic:
//! it tries a few factors at each step, and the real cost model has the last word.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::polynomial::{Coefficient, MAX_ATOMS, Monomial, Polynomial, Ring, Term};
use crate::cost::{Cost, Target};

/// How many polynomials one request may factor with more than one candidate.
const BREADTH: u32 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    #[default]
    Constant,
    Uniform,
    Shared,
    Lane,
}

/// What a plan's cost depends on, besides the polynomial.
#[derive(Clone, PartialEq, Eq)]
pub struct Setting {
    pub ring: Ring,
    pub ranks: [Rank; MAX_ATOMS],
    /// The atoms that are reciprocals still to be taken.
    pub inverted: u32,
    /// The cost of an addition in each rank.
    pub weights: [Cost; 4],
}

/// The derived hash would take the ranks one by one.
impl Hash for Setting {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let ranks = self.ranks.iter().fold(0u64, |packed, &rank| packed << 2 | rank as u64);
        (ranks, self.inverted, self.weights[Rank::Lane as usize]).hash(state);
    }
}

#[derive(Clone)]
pub enum Factor {
    Atom(usize),
    Sum(Rc<Sum>),
}

#[derive(Clone)]
pub struct Product {
    pub coefficient: Coefficient,
    /// In order of rank.
    pub factors: SmallVec<[Factor; 3]>,
    pub rank: Rank,
    cost: Cost,
    /// What is saved if an addition takes in its last multiply.
    fusable: Cost,
}

pub struct Sum {
    /// In the order in which to add them.
    pub addends: Vec<Product>,
    pub rank: Rank,
    pub cost: Cost,
}

impl Sum {
    /// How often the plan reads an atom.
    pub fn reads(&self, atom: usize) -> usize {
        let of_factor = |factor: &Factor| match factor {
            Factor::Atom(other) => usize::from(*other == atom),
            Factor::Sum(sum) => sum.reads(atom),
        };
        self.addends.iter().flat_map(|addend| &addend.factors).map(of_factor).sum()
    }
}

/// Plans that were already made. Shaders repeat the same shapes.
#[derive(Default)]
pub struct Plans(FxHashMap<Setting, FxHashMap<Polynomial, Rc<Sum>>>);

impl Plans {
    /// A plan for `polynomial`, and the number of steps that it took.
    pub fn get(
        &mut self,
        target: &Target,
        setting: &Setting,
        polynomial: &Polynomial,
    ) -> (Rc<Sum>, u32) {
        let known = self.0.entry(setting.clone()).or_default();
        let mut planner = Planner { target, setting, ring: setting.ring, known, steps: 0 };
        (planner.best(polynomial), planner.steps)
    }
}

struct Planner<'a> {
    target: &'a Target,
    setting: &'a Setting,
    ring: Ring,
    known: &'a mut FxHashMap<Polynomial, Rc<Sum>>,
    steps: u32,
}

impl Setting {
    pub fn rank(&self, factor: &Factor) -> Rank {
        match factor {
            Factor::Atom(atom) => self.ranks[*atom],
            Factor::Sum(sum) => sum.rank,
        }
    }

    pub fn is_inverted(&self, factor: &Factor) -> bool {
        matches!(factor, Factor::Atom(atom) if self.inverted >> atom & 1 != 0)
    }

    fn weight(&self, rank: Rank) -> Cost {
        self.weights[rank as usize]
    }
}

impl Planner<'_> {
    /// The recursion removes a term or lowers a degree at each step.
    fn best(&mut self, polynomial: &Polynomial) -> Rc<Sum> {
        if let Some(known) = self.known.get(polynomial) {
            return known.clone();
        }
        self.steps += 1;
        let mut best = self.sum(polynomial.iter().map(|&term| self.product(term, [])).collect());
        let tried = if self.steps < BREADTH { 2 } else { 1 };
        for atom in self.common_atoms(polynomial).into_iter().take(tried) {
            let (with, rest): (Polynomial, Polynomial) =
                polynomial.iter().copied().partition(|term| term.monomial.exponent(atom) > 0);
            let monomial =
                with.iter().fold(with[0].monomial, |common, term| common.gcd(term.monomial));
            let scale = self.ring.magnitude(with[0].coefficient);
            let is_common = !self.ring.is_unit(scale)
                && with.iter().all(|term| self.ring.magnitude(term.coefficient) == scale);
            for coefficient in
                [Some(self.ring.whole(1)), is_common.then_some(scale)].into_iter().flatten()
            {
                self.consider(&mut best, Term { monomial, coefficient }, &with, rest.clone());
            }
        }
        if let Some(coefficient) = self.common_coefficient(polynomial) {
            let (with, rest): (Polynomial, Polynomial) = polynomial
                .iter()
                .copied()
                .partition(|term| self.ring.magnitude(term.coefficient) == coefficient);
            self.consider(&mut best, Term { monomial: Monomial::ONE, coefficient }, &with, rest);
        }
        let best = Rc::new(best);
        self.known.insert(polynomial.clone(), best.clone());
        best
    }

    /// The atoms of more than one term, the most promising first.
    fn common_atoms(&self, polynomial: &[Term]) -> SmallVec<[usize; 8]> {
        let mut counts = [0u8; MAX_ATOMS];
        let mut atoms: SmallVec<[usize; 8]> = SmallVec::new();
        for term in polynomial {
            let mut last = usize::MAX;
            for atom in term.monomial.atoms() {
                if std::mem::replace(&mut last, atom) != atom {
                    counts[atom] += 1;
                    if counts[atom] == 2 {
                        atoms.push(atom);
                    }
                }
            }
        }
        atoms.sort_unstable_by_key(|&atom| {
            let weight = self.setting.weight(self.setting.ranks[atom]);
            (Reverse(Cost::from(counts[atom] - 1) * (1 + weight)), atom)
        });
        atoms
    }

    fn common_coefficient(&self, polynomial: &[Term]) -> Option<Coefficient> {
        let magnitudes = || polynomial.iter().map(|term| self.ring.magnitude(term.coefficient));
        let counted = magnitudes()
            .filter(|&scale| !self.ring.is_unit(scale))
            .map(|scale| (magnitudes().filter(|&other| other == scale).count(), scale));
        counted.max().filter(|&(count, _)| count > 1).map(|(_, scale)| scale)
    }

    /// Tries `factor * (with / factor) + rest`, and takes other multiples of that quotient along.
    fn consider(&mut self, best: &mut Sum, factor: Term, with: &[Term], mut rest: Polynomial) {
        let ring = self.ring;
        let Some(inner) =
            with.iter().map(|&term| ring.quotient(term, factor)).collect::<Option<Polynomial>>()
        else {
            return;
        };
        let mut outer: Polynomial = smallvec::smallvec![factor];
        let multiple = |rest: &Polynomial| {
            rest.iter().filter(|_| rest.len() >= inner.len()).find_map(|&term| {
                let by = ring.quotient(term, inner[0])?;
                let terms = ring.scaled(&inner, by)?;
                terms.iter().all(|term| rest.contains(term)).then_some((by, terms))
            })
        };
        while let Some((by, terms)) = multiple(&rest) {
            outer.push(by);
            rest.retain(|term| !terms.contains(term));
        }
        let product = if outer.len() == 1 {
            let inner = self.best(&inner);
            self.product(factor, [inner])
        } else {
            outer.sort_unstable();
            let sums = [self.best(&outer), self.best(&inner)];
            self.product(ring.number(1), sums)
        };
        let others = (!rest.is_empty()).then(|| self.best(&rest));
        let others = others.iter().flat_map(|others| &others.addends);
        let mut addends = Vec::with_capacity(rest.len() + 1);
        addends.extend(others.cloned().chain([product]));
        let candidate = self.sum(addends);
        if candidate.cost < best.cost {
            *best = candidate;
        }
    }

    fn product(&self, term: Term, sums: impl IntoIterator<Item = Rc<Sum>>) -> Product {
        let (setting, ring) = (self.setting, self.ring);
        let mut coefficient = term.coefficient;
        let mut factors: SmallVec<[Factor; 3]> = term.monomial.atoms().map(Factor::Atom).collect();
        for sum in sums {
            match &sum.addends[..] {
                [only] => {
                    coefficient = ring.times(coefficient, only.coefficient);
                    factors.extend(only.factors.iter().cloned());
                }
                _ => factors.push(Factor::Sum(sum)),
            }
        }
        factors.sort_by_key(|factor| (setting.rank(factor), !setting.is_inverted(factor)));

        let (mut cost, mut last, mut reciprocal_rank) = (0, 0, None);
        for (position, factor) in factors.iter().enumerate() {
            let rank = setting.rank(factor);
            let is_shift = position == 0 && coefficient.is_shift();
            let multiply = if ring.is_real() || is_shift {
                setting.weight(rank)
            } else {
                setting.weight(rank) * 3 / 2
            };
            last = if position > 0 || !ring.is_unit(coefficient) { multiply } else { 0 };
            cost += last;
            if let Factor::Sum(sum) = factor {
                cost += sum.cost;
            } else if setting.is_inverted(factor) && reciprocal_rank.replace(rank) != Some(rank) {
                cost += setting.weight(rank) * 3 / 2;
            }
        }
        if coefficient.is_free_scale(self.target) && matches!(factors.first(), Some(Factor::Sum(_)))
        {
            cost -= setting.weight(setting.rank(&factors[0]));
            last = if factors.len() > 1 { last } else { 0 };
        }
        let is_fusable = ring.is_real() || factors.len() == 1 && coefficient.is_shift();
        let rank = factors.last().map_or(Rank::Constant, |factor| setting.rank(factor));
        Product { coefficient, factors, rank, cost, fusable: if is_fusable { last } else { 0 } }
    }

    fn sum(&self, mut addends: Vec<Product>) -> Sum {
        addends.sort_by_key(|addend| (addend.rank, addend.fusable));
        let mut cost: Cost = addends.iter().map(|addend| addend.cost).sum();
        for (position, addend) in addends.iter().enumerate().skip(1) {
            let first = if position == 1 { addends[0].fusable } else { 0 };
            cost += self.setting.weight(addend.rank) - addend.fusable.max(first);
        }
        Sum { rank: addends.last().map_or(Rank::Constant, |addend| addend.rank), addends, cost }
    }
}
