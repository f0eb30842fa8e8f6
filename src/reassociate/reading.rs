//! Reads the open part of a window as a polynomial.

use smallvec::{SmallVec, smallvec};

use super::factor::{Rank, Setting};
use super::polynomial::{MAX_ATOMS, Monomial, Polynomial, Ring, Term};
use super::window::{Cut, Kind, Lanes, MAX_PLACES, Window};
use crate::cost::{Cost, INSTRUCTION};
use crate::egraph::ClassId;
use crate::extract::Selection;
use crate::ir::{Const, Op, Uniformity, is_splat};

/// A window's root as a polynomial.
#[derive(Clone)]
pub struct Reading {
    pub polynomial: Polynomial,
    pub setting: Setting,
    /// Each atom's classes, and whether it is the reciprocal of those.
    pub atoms: Vec<(Lanes, bool)>,
    /// The atoms that are infinite where some divisor is zero, and how often the window reads each.
    pub poles: SmallVec<[(usize, usize); 2]>,
}

impl Window {
    pub fn read(&self, selection: &Selection<'_>, cut: Cut) -> Option<Reading> {
        let mut reader = Reader {
            window: self,
            selection,
            cut,
            atoms: SmallVec::new(),
            reads: [0; MAX_ATOMS],
            steps: 0,
        };
        let polynomial = reader.polynomial(0)?;
        let (target, lanes) = (selection.graph.target, self.lanes(0).len() as Cost);
        let scalar =
            (INSTRUCTION as f64 * target.uniform_price(self.ring.is_real())) as Cost * lanes;
        let weights = [0, scalar.min(INSTRUCTION), INSTRUCTION, INSTRUCTION * lanes];
        let mut setting =
            Setting { ring: self.ring, ranks: Default::default(), inverted: 0, weights };
        for (atom, &(place, is_inverted)) in reader.atoms.iter().enumerate() {
            let lanes = self.lanes(place);
            setting.inverted |= u32::from(is_inverted) << atom;
            setting.ranks[atom] = Rank::of(selection, lanes, self.ring);
        }
        let atom = |&(place, is_inverted): &_| (Lanes::from_slice(self.lanes(place)), is_inverted);
        let atoms: Vec<(Lanes, bool)> = reader.atoms.iter().map(atom).collect();
        let is_pole = |&atom: &usize| {
            atoms[atom].0.iter().any(|&lane| {
                if atoms[atom].1 {
                    may_be_zero(selection, lane)
                } else {
                    has_pole(selection, lane, 2)
                }
            })
        };
        let poles = (0..atoms.len())
            .filter(is_pole)
            .map(|atom| (atom, reader.reads[atom].into()))
            .collect();
        Some(Reading { polynomial, setting, atoms, poles })
    }
}

impl Rank {
    pub fn of(selection: &Selection<'_>, lanes: &[ClassId], ring: Ring) -> Self {
        let target = selection.graph.target;
        match lanes.iter().map(|&lane| selection.graph[lane].facts.uniformity).max() {
            Some(Uniformity::Constant | Uniformity::Draw) => Rank::Constant,
            Some(Uniformity::Uniform) if target.uniform_price(ring.is_real()) < 1.0 => {
                Rank::Uniform
            }
            _ if lanes.len() > 1 && is_splat(lanes) => Rank::Shared,
            _ => Rank::Lane,
        }
    }
}

fn may_be_zero(selection: &Selection<'_>, class: ClassId) -> bool {
    selection.graph[class].facts.float().is_some_and(|range| range.maybe_zero())
}

/// Whether `class` is a reciprocal of something that may be zero, or within `depth` a multiple of one.
fn has_pole(selection: &Selection<'_>, class: ClassId, depth: u32) -> bool {
    let form = selection.form(class);
    match form.op() {
        Some(Op::FRcp | Op::Log2) => may_be_zero(selection, form.children[0]),
        Some(Op::FMul | Op::FNeg) => {
            depth > 0 && form.children.iter().any(|&child| has_pole(selection, child, depth - 1))
        }
        _ => false,
    }
}

struct Reader<'a> {
    window: &'a Window,
    selection: &'a Selection<'a>,
    cut: Cut,
    atoms: SmallVec<[(usize, bool); 8]>,
    reads: [u8; MAX_ATOMS],
    steps: usize,
}

impl Reader<'_> {
    fn constant(&self, place: usize) -> Option<Const> {
        let lanes = self.window.lanes(place);
        self.selection.graph[lanes[0]].constant.filter(|_| is_splat(lanes))
    }

    fn atom(&mut self, place: usize, is_inverted: bool) -> Option<Monomial> {
        let index = self
            .atoms
            .iter()
            .position(|&atom| atom == (place, is_inverted))
            .unwrap_or(self.atoms.len());
        self.atoms.extend((index == self.atoms.len()).then_some((place, is_inverted)));
        *self.reads.get_mut(index)? += 1;
        Some(Monomial::atom(index))
    }

    /// The recursion is no deeper than the window.
    fn polynomial(&mut self, place: usize) -> Option<Polynomial> {
        let ring = self.window.ring;
        self.steps += 1;
        if self.steps > 2 * MAX_PLACES {
            return None;
        }
        if let Some(constant) = self.constant(place) {
            return ring.constant_polynomial(constant);
        }
        let Some((kind, [left, right])) = self.window.opened(place, self.cut) else {
            return Some(smallvec![Term {
                monomial: self.atom(place, false)?,
                coefficient: ring.whole(1)
            }]);
        };
        match kind {
            Kind::Reciprocal => Some(smallvec![self.reciprocal(left)?]),
            Kind::Negate => ring.scaled(&self.polynomial(left)?, ring.number(-1)),
            Kind::ShiftLeft => ring
                .product(&self.polynomial(left)?, &[ring.number(1 << self.constant(right)?.bits)]),
            Kind::Multiply => {
                let mut product =
                    ring.product(&self.polynomial(left)?, &self.polynomial(right)?)?;
                if self.atoms.iter().all(|&(_, is_inverted)| !is_inverted) {
                    return Some(product);
                }
                product.iter_mut().for_each(|term| term.monomial = self.cancelled(term.monomial));
                ring.normalized(product)
            }
            Kind::Subtract => ring.difference(self.polynomial(left)?, &self.polynomial(right)?),
            Kind::Add => ring.sum(self.polynomial(left)?, &self.polynomial(right)?),
        }
    }

    /// One over a place, as a single term. A sum stays closed under it.
    fn reciprocal(&mut self, place: usize) -> Option<Term> {
        let ring = self.window.ring;
        self.steps += 1;
        if let Some(constant) = self.constant(place) {
            return Some(Term {
                monomial: Monomial::ONE,
                coefficient: ring.over(ring.whole(1), ring.coefficient(constant)?)?,
            });
        }
        match self.window.opened(place, self.cut) {
            Some((Kind::Multiply, [left, right])) if self.steps <= 2 * MAX_PLACES => {
                ring.multiple(self.reciprocal(left)?, self.reciprocal(right)?)
            }
            _ => Some(Term { monomial: self.atom(place, true)?, coefficient: ring.whole(1) }),
        }
    }

    /// Removes each atom that meets its reciprocal.
    fn cancelled(&self, mut monomial: Monomial) -> Monomial {
        for (inverse, &(place, _)) in self.atoms.iter().enumerate().filter(|(_, atom)| atom.1) {
            let plain = self.atoms.iter().position(|&atom| atom == (place, false));
            let pair = plain.and_then(|plain| Monomial::atom(plain).times(Monomial::atom(inverse)));
            while let Some(rest) = pair.and_then(|pair| monomial.over(pair)) {
                monomial = rest;
            }
        }
        monomial
    }
}
