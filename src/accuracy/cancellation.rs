//! A4: where the source lets something cancel, its grouping is the point.
//!
//! `(x + big) - big` rounds `x`, and `w * one - (w - x)` splits it. The regrouped form has the
//! smaller error bound, and is useless.

use super::polynomial::{Monomial, Term};
use super::rewrite::{Case, Side};
use crate::ir::Op;

/// Two constants cancel altogether if no more than this share of them is left.
const LEAST_REMAINDER: f64 = 1.0 / 4096.0;

pub fn cancels(case: &Case<'_>) -> bool {
    case.operations(Side::Old).any(|(node, operation)| {
        let [a, b] = case.args(node).map(|arg| case.values[arg].terms());
        let mut pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
        match operation.op {
            Op::FAdd => pairs.any(|(a, b)| are_opposed(case, a, b)),
            Op::FSub => pairs.any(|(a, b)| are_opposed(case, a, (b.0, -b.1))),
            Op::FMul => {
                pairs.any(|(a, b)| a.0.0.iter().zip(b.0.0).any(|(&a, b)| a != 0 && a == -b))
            }
            _ => false,
        }
    })
}

/// Whether two terms of a sum hold the same value with both signs.
fn are_opposed(case: &Case<'_>, (a, x): Term, (b, y): Term) -> bool {
    let varying =
        |monomial: Monomial| monomial.factors().filter(|&(leaf, _)| case.rewrite.is_varying(leaf));
    match (a == Monomial::ONE, b == Monomial::ONE) {
        _ if (x < 0.0) == (y < 0.0) => false,
        (true, true) => (x + y).abs() <= LEAST_REMAINDER * x.abs(),
        (false, false) => {
            a.divides(b) || b.divides(a) || varying(a).next().is_some() && varying(a).eq(varying(b))
        }
        _ => false,
    }
}
