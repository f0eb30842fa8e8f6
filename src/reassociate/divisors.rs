//! Rewrites a polynomial in terms of something that the program computes anyway.

use smallvec::smallvec;

use super::factor::Rank;
use super::polynomial::{MAX_ATOMS, Monomial, Polynomial, Ring, Term};
use super::reading::Reading;
use super::window::{Kind, kind_of};
use crate::egraph::ClassId;
use crate::extract::Selection;

const MAX_DIVISORS: usize = 24;
const MAX_USERS: usize = 16;
const MAX_TERMS: usize = 8;
const MAX_READINGS: usize = 3;

/// Readings of one lane that use a live class as an atom, those with the fewest terms first.
/// `replaced` are the classes that the reading replaces.
pub fn resubstitutions(
    selection: &Selection<'_>,
    reading: &Reading,
    replaced: &[ClassId],
) -> Vec<Reading> {
    let (ring, polynomial) = (reading.setting.ring, &reading.polynomial);
    if polynomial.len() > MAX_TERMS || reading.atoms.len() == MAX_ATOMS {
        return Vec::new();
    }
    let atom = Monomial::atom(reading.atoms.len());
    let degree =
        |terms: &[Term]| terms.iter().map(|term| 1 + term.monomial.atoms().count()).sum::<usize>();
    let mut found: Vec<(ClassId, Polynomial)> = Vec::new();
    for (class, divisor) in over_same_atoms(selection, reading, replaced) {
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
        reading.setting.ranks[reading.atoms.len()] = Rank::of(selection, &[class], ring);
        reading.atoms.push((smallvec![class], false));
        reading
    };
    found.into_iter().take(MAX_READINGS).map(with_atom).collect()
}

/// The live classes that are polynomials in the reading's atoms.
fn over_same_atoms(
    selection: &Selection<'_>,
    reading: &Reading,
    replaced: &[ClassId],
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
            let is_new = known.iter().all(|(class, _)| *class != user) && !replaced.contains(&user);
            if is_new
                && let Some(terms) = polynomial_of(selection, ring, user, &known)
                && terms.len() <= MAX_TERMS
            {
                known.push((user, terms));
            }
        }
        next += 1;
    }
    known.drain(..atoms);
    known
}

/// A sum or product of constants and `known` classes.
fn polynomial_of(
    selection: &Selection<'_>,
    ring: Ring,
    class: ClassId,
    known: &[(ClassId, Polynomial)],
) -> Option<Polynomial> {
    let &[left, right] = &selection.form(class).children[..] else { return None };
    let find = |operand: ClassId| known.iter().find(|(class, _)| *class == operand);
    let is_readable =
        |operand| selection.graph[operand].constant.is_some() || find(operand).is_some();
    if !is_readable(left) || !is_readable(right) {
        return None;
    }
    let read = |operand: ClassId| match selection.graph[operand].constant {
        Some(constant) => ring.constant_polynomial(constant),
        None => find(operand).map(|(_, terms)| Polynomial::from_slice(terms)),
    };
    match kind_of(selection, class)? {
        Kind::Add => ring.sum(read(left)?, &read(right)?),
        Kind::Subtract => ring.difference(read(left)?, &read(right)?),
        Kind::Multiply => ring.product(&read(left)?, &read(right)?),
        _ => None,
    }
}
