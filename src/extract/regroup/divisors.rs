//! Rewrites a polynomial in terms of something that the program computes anyway.

use smallvec::{SmallVec, smallvec};

use super::factor::Tier;
use super::polynomial::{MAX_ATOMS, Monomial, Polynomial, Term};
use super::reading::Reading;
use super::window::{Kind, kind_of};
use crate::egraph::ClassId;
use crate::extract::selection::Selection;

const MAX_DIVISORS: usize = 24;
const MAX_USERS: usize = 16;
const MAX_TERMS: usize = 8;
const MAX_READINGS: usize = 3;

/// Readings of one lane that use a live class as an atom, those with the fewest terms first.
/// `doomed` are the classes that the reading replaces.
pub fn resubstitutions(
    selection: &Selection<'_>,
    reading: &Reading,
    doomed: &[ClassId],
) -> Vec<Reading> {
    let (ring, polynomial) = (reading.setting.ring, &reading.polynomial);
    if polynomial.len() > MAX_TERMS || reading.atoms.len() == MAX_ATOMS {
        return Vec::new();
    }
    let atom = Monomial::atom(reading.atoms.len());
    let degree =
        |terms: &[Term]| terms.iter().map(|term| 1 + term.monomial.atoms().count()).sum::<usize>();
    let mut found: Vec<(ClassId, Polynomial)> = Vec::new();
    for (class, divisor) in over_same_atoms(selection, reading, doomed) {
        let Some(&leading) = divisor.last().filter(|_| divisor.len() > 1) else { continue };
        let substituted = polynomial.iter().filter_map(|&term| {
            let by = ring.quotient(term, leading)?;
            let taken =
                ring.scaled(&divisor, Term { coefficient: ring.negated(by.coefficient), ..by })?;
            ring.collect(
                polynomial
                    .iter()
                    .copied()
                    .chain(taken)
                    .chain([Term { monomial: by.monomial.times(atom)?, ..by }]),
            )
        });
        found.extend(
            substituted
                .min_by_key(|terms| degree(terms))
                .filter(|terms| degree(terms) < degree(polynomial))
                .map(|terms| (class, terms)),
        );
    }
    found.sort_by_key(|(_, terms)| degree(terms));
    let with_atom = |(class, polynomial): (ClassId, Polynomial)| {
        let mut reading = Reading { polynomial, ..reading.clone() };
        reading.setting.tiers[reading.atoms.len()] = Tier::of(selection, &[class], ring);
        reading.atoms.push((smallvec![class], false));
        reading
    };
    found.into_iter().take(MAX_READINGS).map(with_atom).collect()
}

/// The live classes that are polynomials in the reading's atoms.
fn over_same_atoms(
    selection: &Selection<'_>,
    reading: &Reading,
    doomed: &[ClassId],
) -> Vec<(ClassId, Polynomial)> {
    let ring = reading.setting.ring;
    let plain = reading.atoms.iter().enumerate().filter(|(_, (_, is_inverted))| !is_inverted);
    let as_term =
        |index: usize| Term { monomial: Monomial::atom(index), coefficient: ring.whole(1) };
    let mut known: Vec<(ClassId, Polynomial)> =
        plain.map(|(index, (lanes, _))| (lanes[0], smallvec![as_term(index)])).collect();
    let atoms = known.len();
    let mut next = 0;
    while next < known.len() && known.len() < atoms + MAX_DIVISORS {
        for &user in selection.state(known[next].0).users.iter().take(MAX_USERS) {
            let of_operand = |operand: &ClassId| match selection.graph[*operand].constant {
                Some(constant) => ring.collect([Term {
                    monomial: Monomial::ONE,
                    coefficient: ring.coefficient(constant)?,
                }]),
                None => {
                    known.iter().find(|(class, _)| class == operand).map(|(_, terms)| terms.clone())
                }
            };
            let read = || {
                let kind = kind_of(selection, user).filter(|_| {
                    known.iter().all(|(class, _)| *class != user) && !doomed.contains(&user)
                })?;
                let operands: SmallVec<[Polynomial; 2]> =
                    selection.form(user).children.iter().map(of_operand).collect::<Option<_>>()?;
                match (kind, &operands[..]) {
                    (Kind::Add, [a, b]) => ring.collect(a.iter().chain(b).copied()),
                    (Kind::Subtract, [a, b]) => {
                        ring.collect(a.iter().copied().chain(ring.scaled(b, ring.number(-1))?))
                    }
                    (Kind::Multiply, [a, b]) => ring.product(a, b),
                    _ => None,
                }
            };
            known
                .extend(read().filter(|terms| terms.len() <= MAX_TERMS).map(|terms| (user, terms)));
        }
        next += 1;
    }
    known.split_off(atoms)
}
