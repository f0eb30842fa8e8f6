//! A2: the new side overflows, flushes to zero or gives a NaN only where the old side does.

use super::extent::{Extent, LEAST_NORMAL, OVERFLOW};
use super::polynomial::{TOLERANCE, Term};
use super::rewrite::{Case, Def, Rounding, Side, is_sum};
use crate::facts::FloatFacts;
use crate::ir::Op;

/// Binades kept free below overflow, so that a few terms can be added.
const HEADROOM: f64 = 4.0;

pub fn keeps_range(case: &Case<'_>) -> bool {
    stays_normal(case) && !spreads_infinity(case) && !opens_square(case)
}

/// Each term that the new side computes is normal, or no more extreme than one of the old side.
fn stays_normal(case: &Case<'_>) -> bool {
    let leaves = case.rewrite.leaves.iter().map(|leaf| leaf.0);
    let old_nodes = case.operations(Side::Old).flat_map(|(node, _)| case.args(node)).chain(leaves);
    let old: Vec<Term> = old_nodes
        .chain([case.root(Side::Old)])
        .filter_map(|node| case.values[node].as_term())
        .collect();
    let is_safe = |&term: &Term| {
        let over = |old: &Term| extent(case, (term.0.times(old.0.inverse()), term.1 / old.1));
        let own = extent(case, term);
        (own.most <= OVERFLOW - HEADROOM || old.iter().any(|old| over(old).most <= TOLERANCE))
            && (own.least >= LEAST_NORMAL || old.iter().any(|old| over(old).least >= -TOLERANCE))
    };
    let charged = case.operations(Side::New).filter(|(_, it)| it.rounding == Rounding::Charged);
    let mut computed = charged.flat_map(|(node, _)| case.args(node));
    computed.all(|node| case.values[node].terms().iter().all(is_safe))
}

fn extent(case: &Case<'_>, (monomial, coefficient): Term) -> Extent {
    let scale = coefficient.abs().log2();
    monomial.factors().fold(Extent::between(scale, scale), |product, (leaf, power)| {
        let factor = case.rewrite.leaves[leaf].1.extent.power(power);
        Extent::between(product.least + factor.least, product.most + factor.most)
    })
}

/// `(x - a) / w` is an infinity at `w = 0`, which a clamp mends. `x / w - a / w` is a NaN.
fn spreads_infinity(case: &Case<'_>) -> bool {
    let divides_by = |side: Side, leaf: usize| {
        let mut terms = case.operations(side).flat_map(|(node, _)| case.values[node].terms());
        terms.any(|term| term.0.0[leaf] < 0)
    };
    case.rewrite.leaves.iter().enumerate().any(|(leaf, &(node, known))| {
        let maybe_zero = case.rewrite.nodes[node].facts.float().is_some_and(FloatFacts::maybe_zero);
        let is_pole = maybe_zero && divides_by(Side::New, leaf);
        is_pole && !divides_by(Side::Old, leaf)
            || (is_pole || known.extent.maybe_infinite) && terms_with(case, node) > 1
    })
}

/// How many terms of the new side's sums hold a leaf.
fn terms_with(case: &Case<'_>, leaf: usize) -> u32 {
    let mut counts = vec![0u32; case.values.len()];
    counts[leaf] = 1;
    for (node, operation) in case.operations(Side::New) {
        let [a, b] = case.args(node).map(|arg| counts[arg]);
        counts[node] = if is_sum(operation.op) { a.saturating_add(b) } else { a.max(b) };
    }
    counts[case.root(Side::New)]
}

/// The square of a sum is never negative, but its parts may add up to that.
fn opens_square(case: &Case<'_>) -> bool {
    let mut is_squared = vec![false; case.values.len()];
    for (node, operation) in case.operations(Side::Old).rev() {
        let [a, b] = case.args(node);
        let reaches = is_squared[node] || operation.op == Op::FMul && a == b;
        [a, b].into_iter().for_each(|arg| is_squared[arg] |= reaches);
    }
    let mut squared = case.rewrite.nodes.iter().zip(is_squared).filter(|it| it.1);
    squared.any(|(node, _)| matches!(&node.def, Def::Apply(it) if is_sum(it.op)))
}
