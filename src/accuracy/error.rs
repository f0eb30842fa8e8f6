//! A1: the new side's first-order error bound is at most [`FACTOR`] times the old side's.
//!
//! Rounding a node `n` adds up to `u·|n·∂result/∂n|` to the result's error. What stands between the
//! bars is its *contribution*, a polynomial in the leaves. The old side's contributions are credits
//! and the new side's are charges. Take `(a·b + c·d) + e`, regrouped as `a·b + (c·d + e)`:
//!
//! ```text
//! credits   ab + cd     ab + cd + e     ab or cd, since a driver may fuse the other
//! charges   ab    cd    ab + cd + e     cd + e = (ab + cd + e) - ab
//! ```
//!
//! Each charge is a small combination of credits, so the bound holds at every input.
//!
//! Sums of offsets, as in `(tile + step) - camera`, are often exact, since shaders keep them on a
//! grid. A product hardly ever is. So their credits pay for new sums only.

use smallvec::smallvec;

use super::extent::greatest;
use super::ledger::Ledger;
use super::polynomial::Polynomial;
use super::rewrite::{
    Case, Def, FACTOR, Operation, Rounding, Shape, Side, is_exact_factor, is_small_whole, is_sum,
};
use crate::ir::Op;

/// The relative error of one rounding.
const UNIT: f64 = f32::EPSILON as f64 / 2.0;

/// If the bound holds, how many more roundings of the result it would allow.
///
/// `slack` is an absolute error that the old side has anyway, in roundings of 1, and `extra` counts
/// further roundings of the new result.
pub fn spare_error(case: &Case<'_>, slack: f64, extra: f64) -> Option<f64> {
    let (old, new) = (Errors::of(case, Side::Old)?, Errors::of(case, Side::New)?);
    let result = &case.values[case.root(Side::Old)];
    let mut charges = vec![(result.clone(), extra)];
    let mut products = Vec::new();
    for errors in [&new, &old] {
        for (node, operation) in case.operations(errors.side).rev() {
            if operation.rounding == Rounding::Charged && rounds(case, node, operation) {
                let charge = (errors.contribution(node)?, most_roundings(operation.op));
                if errors.side == Side::New && !is_sum(operation.op) {
                    products.push(charge.clone());
                }
                charges.push(charge);
            }
        }
    }
    // A driver may have fused this in the source, and may not fuse it now.
    for &(node, leaf) in &case.rewrite.leaves {
        if leaf.is_own_product && old.feeds_sum[node] {
            charges.push((new.contribution(node)?, 1.0));
        }
    }
    // What is left between the sides comes from folded constants.
    let mut residue = case.values[case.root(Side::New)].clone();
    residue.add(result, -1.0);
    charges.extend(residue.terms().iter().map(|&term| (Polynomial::of(term), 1.0 / UNIT)));

    charges.retain(|(charge, times)| !charge.is_zero() && *times > 0.0);
    let pay = |charges: &[(Polynomial, f64)], is_trusted: &dyn Fn(usize) -> bool| {
        let mut ledger = Ledger::default();
        old.credit(&mut ledger, is_trusted)?;
        ledger.grant(Polynomial::constant(1.0), FACTOR * slack);
        ledger.pay(charges).then_some(ledger)
    };
    let ledger = pay(&charges, &|_| true)?;
    if !products.is_empty() && (0..case.values.len()).any(|node| old.sums_offsets(node)) {
        pay(&products, &|node| !old.sums_offsets(node))?;
    }
    Some(ledger.spare(result))
}

/// Vulkan's bound. The source is credited with one rounding, which is the best that a device does.
fn most_roundings(op: Op) -> f64 {
    match op {
        Op::FRcp => 5.0,
        Op::RSqrt => 4.0,
        Op::Sqrt => 9.0,
        _ => 1.0,
    }
}

fn rounds(case: &Case<'_>, node: usize, operation: &Operation) -> bool {
    let args @ [a, b] = case.args(node);
    let constants = || args.into_iter().filter_map(|arg| case.values[arg].as_constant());
    let is_whole = || [node, a, b].iter().all(|&it| is_small_whole(&case.rewrite.nodes[it].facts));
    match operation.op {
        Op::FAdd | Op::FSub => a != b && !constants().any(|term| term == 0.0) && !is_whole(),
        Op::FMul => !constants().any(is_exact_factor) && !is_whole(),
        op => op != Op::FNeg,
    }
}

fn is_offset(case: &Case<'_>, term: usize) -> bool {
    match &case.rewrite.nodes[term].def {
        Def::Leaf(leaf) => case.rewrite.leaves[*leaf].1.shape != Shape::Product,
        Def::Apply(it) => it.op != Op::FMul,
        Def::Constant(_) => true,
    }
}

/// How errors reach the result on one side.
struct Errors<'a> {
    case: &'a Case<'a>,
    side: Side,
    /// For each node, the derivative of the result by it.
    adjoints: Vec<Polynomial>,
    feeds_sum: Vec<bool>,
    /// For each node, whether a term that is no product is added to it.
    meets_offset: Vec<bool>,
}

impl<'a> Errors<'a> {
    fn of(case: &'a Case<'a>, side: Side) -> Option<Self> {
        let values = &case.values;
        let (mut adjoints, mut feeds_sum) =
            (vec![Polynomial::default(); values.len()], vec![false; values.len()]);
        let mut meets_offset = vec![false; values.len()];
        adjoints[case.root(side)] = Polynomial::constant(1.0);
        feeds_sum[case.root(side)] = case.rewrite.feeds_sum;
        for (node, &Operation { op, .. }) in case.operations(side).rev() {
            let ([a, b], adjoint) = (case.args(node), adjoints[node].clone());
            match op {
                Op::FAdd | Op::FSub => {
                    adjoints[a].add(&adjoint, 1.0);
                    adjoints[b].add(&adjoint, if op == Op::FAdd { 1.0 } else { -1.0 });
                }
                Op::FNeg => adjoints[a].add(&adjoint, -1.0),
                Op::FMul => {
                    adjoints[a].add(&adjoint.times(&values[b])?, 1.0);
                    adjoints[b].add(&adjoint.times(&values[a])?, 1.0);
                }
                _ => {
                    let powers = [(Op::FRcp, -1.0), (Op::Sqrt, 0.5), (Op::RSqrt, -0.5)];
                    let given = values[b].as_constant().map(|exponent| (Op::Pow, exponent));
                    let (_, power) = powers.into_iter().chain(given).find(|it| it.0 == op)?;
                    adjoints[a]
                        .add(&adjoint.times(&values[node])?.times(&values[a].inverse()?)?, power);
                }
            }
            // Signs and exact scales are no obstacle to fusing.
            let is_modifier = !rounds(case, node, case.rewrite.operation(node)?);
            let is_fusing = is_sum(op) || is_modifier && feeds_sum[node];
            [a, b].into_iter().for_each(|arg| feeds_sum[arg] |= is_fusing);
            for [arg, other] in [[a, b], [b, a]].into_iter().filter(|_| is_fusing) {
                meets_offset[arg] |= meets_offset[node] || is_sum(op) && is_offset(case, other);
            }
        }
        Some(Self { case, side, adjoints, feeds_sum, meets_offset })
    }

    fn contribution(&self, node: usize) -> Option<Polynomial> {
        self.adjoints[node].times(&self.case.values[node])
    }

    /// Whether a node is a sum with a term that is no product, and another such term comes later.
    fn sums_offsets(&self, node: usize) -> bool {
        let rewrite = self.case.rewrite;
        self.meets_offset[node]
            && match &rewrite.nodes[node].def {
                Def::Leaf(leaf) => rewrite.leaves[*leaf].1.shape == Shape::SumWithOffset,
                Def::Apply(it) => {
                    is_sum(it.op) && it.args.iter().any(|&term| is_offset(self.case, term))
                }
                Def::Constant(_) => false,
            }
    }

    fn credit(&self, ledger: &mut Ledger, is_trusted: &dyn Fn(usize) -> bool) -> Option<()> {
        let mut sums = Vec::new();
        for (node, operation) in self.case.operations(Side::Old).rev() {
            let is_fusable = operation.op == Op::FMul && self.feeds_sum[node];
            if operation.rounding == Rounding::Credited
                && rounds(self.case, node, operation)
                && !is_fusable
                && is_trusted(node)
            {
                let draw = ledger.grant(self.contribution(node)?, FACTOR);
                sums.extend(is_sum(operation.op).then_some((node, operation.op, draw)));
            }
        }
        for &(node, leaf) in &self.case.rewrite.leaves {
            if leaf.spare > 0.0 && is_trusted(node) {
                ledger.grant(self.contribution(node)?, leaf.spare);
            }
        }
        sums.into_iter().try_for_each(|(node, op, draw)| self.credit_terms(ledger, node, op, draw))
    }

    /// Adds the terms of a credited sum, where something bounds them.
    fn credit_terms(
        &self,
        ledger: &mut Ledger,
        sum: usize,
        op: Op,
        (budget, ratio): (usize, f64),
    ) -> Option<()> {
        let args = self.case.args(sum);
        let range = |node: usize| self.case.rewrite.nodes[node].facts.float();
        let (a, b) = (range(args[0])?, range(args[1])?);
        let (lo, hi) = if op == Op::FSub { (-b.hi, -b.lo) } else { (b.lo, b.hi) };
        let is_one_signed = a.lo >= 0.0 && lo >= 0.0 || a.hi <= 0.0 && hi <= 0.0;
        // Only one of two products can be fused, and it is at most the other plus their sum.
        let unfused =
            args.iter().all(|&arg| self.is_own_product(arg, sum)).then(|| ledger.open(FACTOR));
        for (arg, term) in args.into_iter().zip([a, b]) {
            let credit = self.adjoints[sum].times(&self.case.values[arg])?;
            let share = greatest(term) / range(sum)?.least;
            let share = if is_one_signed { share.min(1.0) } else { share };
            if share < FACTOR {
                ledger.derive(credit, smallvec![(budget, ratio * share)]);
            } else if let Some(unfused) = unfused {
                ledger.derive(credit, smallvec![(budget, ratio), (unfused, 1.0)]);
            }
        }
        Some(())
    }

    /// Whether a node is a credited product that `user` alone reads.
    fn is_own_product(&self, node: usize, user: usize) -> bool {
        let case = self.case;
        let is_shared = case
            .operations(Side::Old)
            .any(|(other, _)| other != user && case.args(other).contains(&node));
        match &case.rewrite.nodes[node].def {
            _ if is_shared => false,
            Def::Leaf(leaf) => case.rewrite.leaves[*leaf].1.is_own_product,
            Def::Apply(it) => {
                it.op == Op::FMul && it.rounding == Rounding::Credited && rounds(case, node, it)
            }
            Def::Constant(_) => false,
        }
    }
}
