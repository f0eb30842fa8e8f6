//! The search for cheaper terms that seem to equal an expression.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::patterns::Pattern;
use crate::cost::{Cost, INSTRUCTION, Target};
use crate::ir::{Const, Op, Ty, evaluate};
use crate::research::condition::points;
use crate::research::enumerate::Enumerator;
use crate::research::idea::Idea;
use crate::research::space::Space;
use crate::research::tree::{Tree, apply};

/// The most operations in a replacement.
const MAX_SIZE: usize = 2;
const POINTS: usize = 96;
/// How many of the cheapest replacements go to the prover.
const ATTEMPTS: usize = 3;
const LEAST_SAVING: Cost = INSTRUCTION / 4;

/// What a replacement may use, beside the operations of the expression itself.
const OPERATIONS: &[Op] = {
    use Op::*;
    &[
        IAdd, ISub, IMul, INeg, And, Or, Xor, Not, Shl, LShr, AShr, UBfe, UMin, UMax, SMin, SMax,
        IEq, INe, ULt, SLt, FEq, FUNe, FLt, FLe, FULe, Select, UToF, SToF, FAdd, FSub, FMul, FNeg,
        FAbs, NMin, NMax, NSat, Floor, Fract,
    ]
};

/// The cheapest terms that agree with a pattern on test values.
pub fn replacements((left, conditions): &Pattern, target: &Target) -> Vec<Idea> {
    let unchanged = Idea {
        left: left.clone(),
        right: left.clone(),
        conditions: conditions.clone(),
        one_way: true,
    };
    let (types, constants) = (unchanged.types(), unchanged.constants());
    let [few, many] =
        [POINTS, 16 * POINTS].map(|count| points(&types, conditions, &constants, count));
    let trees = smallest_matches(left, &neighbourhood(left, &constants), &types, &few);
    let ideas = trees.into_iter().map(|right| Idea { right, ..unchanged.clone() });
    let mut ideas: Vec<(Cost, Idea)> =
        ideas.filter(|idea| idea.holds_at(&many)).map(|idea| (idea.saving(target), idea)).collect();
    ideas.retain(|&(saving, _)| saving >= LEAST_SAVING);
    ideas.sort_by_key(|&(saving, _)| Reverse(saving));
    ideas.into_iter().take(ATTEMPTS).map(|(_, idea)| idea).collect()
}

/// The smallest terms of `space` that have the value of `left` at each point where it has one.
fn smallest_matches(left: &Tree, space: &Space, types: &[Ty], points: &[Vec<Const>]) -> Vec<Tree> {
    let defined = |(index, point): (usize, &Vec<Const>)| Some((index, left.value(point)?));
    let wanted: Vec<(usize, Const)> = points.iter().enumerate().filter_map(defined).collect();
    let Some(&(_, first)) = wanted.first() else { return Vec::new() };
    let mut trees = Vec::new();
    if wanted.iter().all(|&(_, value)| value == first) {
        trees.push(Tree::Const(first));
    }
    let mut enumerator = Enumerator::new(space, types, points);
    for leaf in enumerator.representatives() {
        if wanted.iter().all(|&(point, value)| leaf.values[point] == Some(value)) {
            trees.push(leaf.tree.clone());
        }
    }
    for size in 1..=MAX_SIZE.min(left.size()) {
        if !trees.is_empty() {
            break;
        }
        if size > 1 {
            enumerator.grow(None);
        }
        enumerator.visit_next(|op, ty, args| {
            let at = |point: usize| apply(op, ty, args.iter().map(|arg| arg.values[point]));
            if ty == left.ty() && wanted.iter().all(|&(point, value)| at(point) == Some(value)) {
                trees.push(Tree::op(op, ty, args.iter().map(|arg| arg.tree.clone()).collect()));
            }
            true
        });
    }
    trees
}

/// The terms over the types of `tree`, its constants, and those that one operation makes of them.
fn neighbourhood(tree: &Tree, literals: &[Const]) -> Space {
    let types = distinct(tree.parts().into_iter().map(Tree::ty));
    let ops = distinct(tree.ops().chain(OPERATIONS.iter().copied()));
    let mut constants = literals.to_vec();
    for &ty in types.iter().filter(|&&ty| ty != Ty::Bool) {
        let number = |n: u8| {
            if ty.is_float() { Const::float(ty, n.into()) } else { Const::new(ty, n.into()) }
        };
        constants.extend([0, 1].map(number));
    }
    for (&a, &b) in literals.iter().flat_map(|a| literals.iter().map(move |b| (a, b))) {
        let combine = |op: Op| {
            let args = &[a, b][..op.operands().len()];
            let fits = op.accepts(a.ty, &[a.ty, b.ty][..args.len()]) && (a != b || args.len() == 1);
            evaluate(op, a.ty, args).filter(|value| fits && !value.is_nan())
        };
        let ops = [Op::IAdd, Op::ISub, Op::IMul, Op::Shl, Op::LShr, Op::INeg, Op::FMul, Op::FNeg];
        constants.extend(ops.into_iter().filter_map(combine));
        for &ty in &types {
            let converted = match (a.ty.is_float(), ty.is_float()) {
                (true, false) if a.as_float().fract() == 0.0 => evaluate(Op::FToS, ty, &[a]),
                (false, true) => evaluate(Op::SToF, ty, &[a]),
                _ => None,
            };
            constants.extend(converted.filter(|_| ty != Ty::Bool));
        }
    }
    let constants = distinct(constants);
    let counts = constants.iter().filter(|value| value.ty == Ty::I32 && value.bits < 32);
    let counts = counts.map(|value| value.bits as u32).collect();
    Space { ops, types, constants, counts, ..Space::default() }
}

fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Vec::from_iter(BTreeSet::from_iter(items))
}
