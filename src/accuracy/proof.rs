//! Holds a rewrite to the promises, case by case.

use std::f64::consts::TAU;

use super::cancellation::cancels;
use super::error::spare_error;
use super::polynomial::Monomial;
use super::promise::{Promise, Promises};
use super::range::keeps_range;
use super::rewrite::{Case, Def, Rewrite, Rounding, Side, is_exact_factor, is_power, only_picks};
use crate::facts::Facts;
use crate::ir::{Const, Op, Ty};

/// Each condition doubles the work.
const MAX_CONDITIONS: usize = 3;
/// The sides are one polynomial if each coefficient agrees to this share. The rest is charged.
const AGREEMENT: f64 = 1.0 / (1 << 16) as f64;
/// Vulkan lets a sine err by 2^-11. An angle may draw on a small part of that: one rounding of a turn.
const SINE_SLACK: f64 = 1.0;
/// Writing an angle in turns as SPIR-V rounds 2π, and the product with it.
const TURNS_TO_RADIANS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Breaks(Promise),
    /// The sides differ as polynomials, in the leaves of this monomial.
    Differs(Monomial),
}

impl Failure {
    /// Without a proof there is no bound on the error.
    pub fn promise(self) -> Promise {
        if let Self::Breaks(promise) = self { promise } else { Promise::Error }
    }
}

/// On success, how many more roundings of the result the bound would allow.
pub fn prove(mut rewrite: Rewrite, promises: Promises) -> Result<f64, Failure> {
    if only_picks_differently(&rewrite) || only_rescales_a_power(&rewrite) {
        return Ok(0.0);
    }
    let is_wave = compare_angles(&mut rewrite);
    let is_indirect = is_wave || compare_ratios(&mut rewrite);
    let (slack, extra) = if is_wave { (SINE_SLACK, TURNS_TO_RADIANS) } else { (0.0, 0.0) };
    let unproved =
        || promises.require(Promise::Error, || false).map(|()| 0.0).map_err(Failure::Breaks);
    let conditions = rewrite.conditions().count();
    if conditions > MAX_CONDITIONS || rewrite.nodes[rewrite.old].facts.ty() != Ty::F32 {
        return unproved();
    }
    let mut least_spare = if is_indirect { 0.0 } else { f64::INFINITY };
    for truths in 0..1 << conditions {
        let Some(case) = Case::new(&rewrite, truths) else { return unproved() };
        if let Some(monomial) = difference(&case) {
            return Err(Failure::Differs(monomial));
        }
        promises.require(Promise::Cancellation, || !cancels(&case)).map_err(Failure::Breaks)?;
        least_spare = least_spare.min(spare_error(&case, slack, extra).map_or_else(unproved, Ok)?);
        promises.require(Promise::Range, || keeps_range(&case)).map_err(Failure::Breaks)?;
    }
    Ok(least_spare)
}

fn difference(case: &Case<'_>) -> Option<Monomial> {
    let [old, new] = [Side::Old, Side::New].map(|side| &case.values[case.root(side)]);
    let differs = |&monomial: &Monomial| {
        let (old, new) = (old.coefficient(monomial), new.coefficient(monomial));
        (old - new).abs() > AGREEMENT * old.abs()
    };
    let monomials = old.terms().iter().chain(new.terms()).map(|term| term.0);
    let union = |a: Monomial, b: Monomial| Monomial(std::array::from_fn(|at| a.0[at] | b.0[at]));
    monomials.filter(differs).reduce(union)
}

/// Such as `x < y ? x : y` and `min(x, y)`. Nothing rounds, so equal over the reals is equal.
fn only_picks_differently(rewrite: &Rewrite) -> bool {
    rewrite.operations().all(|it| only_picks(it.op)) && source_reads_every_leaf(rewrite)
}

fn source_reads_every_leaf(rewrite: &Rewrite) -> bool {
    let is_read =
        |node| rewrite.operations().any(|it| it.side == Side::Old && it.args.contains(node));
    rewrite.leaves.iter().all(|leaf| is_read(&leaf.0))
}

/// Such as `sqrt(exp2(x))` and `exp2(x / 2)`. The source is a chain of powers whose errors reach
/// nothing else. Of them the new side keeps at most one, on an operand that is no larger, and is
/// otherwise exact.
fn only_rescales_a_power(rewrite: &Rewrite) -> bool {
    let side = |side| rewrite.operations().filter(move |it| it.side == side);
    let had = |op| side(Side::Old).any(|it| it.op == op || it.op == Op::Pow);
    let is_scale = |&node: &usize| match rewrite.nodes[node].def {
        Def::Constant(factor) => {
            is_exact_factor(factor.as_float()) && factor.as_float().abs() <= 1.0
        }
        _ => false,
    };
    let mut rounded = side(Side::New)
        .filter(|it| !(it.op == Op::FNeg || it.op == Op::FMul && it.args.iter().any(is_scale)));
    side(Side::Old).all(|it| is_power(it.op) && it.rounding == Rounding::Credited)
        && (had(Op::Exp2) || had(Op::Log2))
        && rounded.next().is_none_or(|it| matches!(it.op, Op::Exp2 | Op::Log2) && had(it.op))
        && rounded.next().is_none()
        && source_reads_every_leaf(rewrite)
}

/// Takes the outermost operation off both sides, and leaves their operands.
fn peel(rewrite: &mut Rewrite) -> [[usize; 2]; 2] {
    rewrite.feeds_sum = false;
    [rewrite.old, rewrite.new].map(|root| {
        let outer =
            std::mem::replace(&mut rewrite.nodes[root].def, Def::Constant(Const::bool(false)));
        let Def::Apply(operation) = outer else { return [root; 2] };
        [operation.args[0], operation.args[operation.args.len() - 1]]
    })
}

fn heads(rewrite: &Rewrite) -> Option<(Op, Op)> {
    Some((rewrite.operation(rewrite.old)?.op, rewrite.operation(rewrite.new)?.op))
}

/// An operation of the proof, which no device runs.
fn exactly(rewrite: &mut Rewrite, side: Side, op: Op, args: &[usize]) -> usize {
    rewrite.apply(op, args, side, Rounding::Ignored, Facts::any(Ty::F32))
}

/// Turns a claim on two sines or cosines into one on their angles, in turns.
fn compare_angles(rewrite: &mut Rewrite) -> bool {
    use Op::*;
    let is_wave = matches!(heads(rewrite), Some((Sin, SinTurns) | (Cos, CosTurns)));
    if is_wave {
        let [[radians, _], [turns, _]] = peel(rewrite);
        let scale = rewrite.constant(Const::float(Ty::F64, TAU.recip()));
        (rewrite.old, rewrite.new) = (exactly(rewrite, Side::Old, FMul, &[radians, scale]), turns);
    }
    is_wave
}

/// Turns a claim on `a < b` and `a² < b²` into one on their ratios, if nothing is negative.
fn compare_ratios(rewrite: &mut Rewrite) -> bool {
    use Op::*;
    let compares_sizes = |root: usize| {
        let is_size =
            |&arg: &usize| rewrite.nodes[arg].facts.float().is_some_and(|it| it.lo >= 0.0);
        rewrite.operation(root).is_some_and(|it| it.args.iter().all(is_size))
    };
    let applies = matches!(heads(rewrite), Some((FLt, FLt) | (FLe, FLe)))
        && [rewrite.old, rewrite.new].into_iter().all(compares_sizes);
    if applies {
        let [old, new] = peel(rewrite);
        let [old, new] = [(Side::Old, old), (Side::New, new)].map(|(side, [a, b])| {
            let inverse = exactly(rewrite, side, FRcp, &[b]);
            exactly(rewrite, side, FMul, &[a, inverse])
        });
        (rewrite.old, rewrite.new) = (exactly(rewrite, Side::Old, FMul, &[old, old]), new);
    }
    applies
}
