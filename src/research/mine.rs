//! Cheaper forms of the small expressions that remain in optimized shaders.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::condition::{Condition, Test, points};
use super::derive::Derivation;
use super::enumerate::Enumerator;
use super::idea::{Finding, Idea};
use super::space::Space;
use super::tree::{Tree, apply};
use super::{Error, Source, map};
use crate::batch::Pool;
use crate::facts::{self, Facts};
use crate::ir::{Const, Def, Function, Op, Ty, Uniformity, Value, evaluate};
use crate::optimize::{Event, Options};
use crate::prove::Prover;
use crate::target::{Cost, INSTRUCTION, Target};

/// The most operations in an expression, and in what replaces it.
const MAX_SIZE: usize = 3;
const MAX_REPLACEMENT: usize = 2;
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

#[derive(Debug, Serialize)]
pub struct Mined {
    #[serde(flatten)]
    pub finding: Finding,
    pub occurrences: usize,
    /// A shader that has it.
    pub example: String,
}

#[derive(Debug, Serialize)]
pub struct Mining {
    pub shaders: usize,
    /// The distinct expressions that were found, and how many of them were searched.
    pub expressions: usize,
    pub searched: usize,
    /// By occurrences times saving.
    pub rules: Vec<Mined>,
}

/// An expression, with what is known of its variables.
type Pattern = (Tree, Vec<Condition>);

#[derive(Clone, Copy, Default)]
struct Tally {
    occurrences: usize,
    shaders: usize,
    first_shader: usize,
}

/// Searches the `limit` expressions that the most shaders have.
pub fn mine(
    sources: &[Source],
    options: &Options,
    prover: &Prover,
    limit: usize,
    pool: &Pool,
) -> Result<Mining, Error> {
    let found = map(pool, sources, |source| {
        let mut counts: BTreeMap<Pattern, usize> = BTreeMap::new();
        for event in source.trace(options, 0)?.1 {
            if let Event::Finished(function) = event {
                patterns(&function)
                    .into_iter()
                    .for_each(|each| *counts.entry(each).or_default() += 1);
            }
        }
        Ok(counts)
    })?;
    let mut tallies: BTreeMap<Pattern, Tally> = BTreeMap::new();
    for (first_shader, counts) in found.into_iter().enumerate() {
        for (pattern, count) in counts {
            let tally =
                tallies.entry(pattern).or_insert(Tally { first_shader, ..Tally::default() });
            (tally.occurrences, tally.shaders) = (tally.occurrences + count, tally.shaders + 1);
        }
    }
    let (expressions, mut ranked) = (tallies.len(), Vec::from_iter(tallies));
    ranked.sort_by_key(|(_, tally)| Reverse((tally.shaders, tally.occurrences)));
    ranked.truncate(limit);

    let ideas = map(pool, &ranked, |(pattern, _)| improve(pattern, options, prover))?;
    let mut merged: BTreeMap<Idea, Tally> = BTreeMap::new();
    for (idea, (_, tally)) in ideas.into_iter().zip(&ranked) {
        let Some(idea) = idea else { continue };
        merged.entry(idea).and_modify(|sum| sum.occurrences += tally.occurrences).or_insert(*tally);
    }
    // Small ones first, since they make the larger ones that hold them needless.
    let mut merged = Vec::from_iter(merged);
    merged.sort_by_key(|(idea, tally)| (idea.left.size(), Reverse(tally.occurrences)));
    let (mut grown, mut rules) = (options.rules.clone(), Vec::new());
    for (idea, tally) in merged {
        if idea.derivation(&grown) != Derivation::FromLeft {
            let finding = idea.finding(&grown, prover, &options.target)?;
            finding.add_to(&mut grown);
            let example = sources[tally.first_shader].name.clone();
            rules.push(Mined { finding, occurrences: tally.occurrences, example });
        }
    }
    let worth = |mined: &Mined| mined.occurrences as f64 * mined.finding.saving;
    rules.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    Ok(Mining { shaders: sources.len(), expressions, searched: ranked.len(), rules })
}

/// The varying expressions of `function` whose inner operations have no other user, so that they would go too.
fn patterns(function: &Function) -> Vec<Pattern> {
    let cfg = function.cfg();
    let (live, analysis) = (function.live_values(&cfg), facts::analyze(function, &cfg));
    let values = || function.values().filter(|value| live[value.index()]);
    let mut users = vec![0; live.len()];
    values().flat_map(|value| function.args(value)).for_each(|arg| users[arg.index()] += 1);
    function.live_uses(&cfg, &live).iter().for_each(|&id| users[function[id].value.index()] += 1);
    let mut patterns = Vec::new();
    for root in
        values().filter(|&value| analysis.everywhere(value).uniformity == Uniformity::Varying)
    {
        for tree in cuts(function, root, MAX_SIZE, &users) {
            let tests = |(variable, _)| {
                let tests = tests(&analysis.everywhere(Value::new(variable)));
                tests.into_iter().map(move |test| Condition { variable, test })
            };
            let conditions: Vec<Condition> = tree.variables().into_iter().flat_map(tests).collect();
            let idea = Idea::new(&tree, &tree, &conditions)
                .filter(|_| !conditions.is_empty() || tree.size() > 1);
            patterns.extend(idea.map(|idea| (idea.left, idea.conditions)));
        }
    }
    patterns
}

/// The trees of up to `size` operations with the root `value`. A variable is numbered by its value.
fn cuts(function: &Function, value: Value, size: usize, users: &[u32]) -> Vec<Tree> {
    let Some(node) = function.as_node(value).filter(|_| size > 0) else { return Vec::new() };
    let mut choices: Vec<Vec<Tree>> = vec![Vec::new()];
    for &arg in &node.args {
        let mut trees = vec![match function[arg] {
            Def::Const(constant) => Tree::Const(constant),
            _ => Tree::Variable(arg.index(), function.ty(arg)),
        }];
        if users[arg.index()] == 1 {
            trees.extend(cuts(function, arg, size - 1, users));
        }
        choices = (choices.iter())
            .flat_map(|args| {
                trees.iter().map(|tree| [&args[..], std::slice::from_ref(tree)].concat())
            })
            .filter(|args| args.iter().map(Tree::size).sum::<usize>() < size)
            .collect();
    }
    choices.into_iter().map(|args| Tree::op(node.op, node.ty, args)).collect()
}

/// The part of `facts` that guards can state, rounded so that like values get like tests.
fn tests(facts: &Facts) -> Vec<Test> {
    let ty = facts.ty();
    if let Some(float) = facts.float() {
        let known = [
            (!float.maybe_nan, Test::NotNan),
            (float.is_finite(), Test::Finite),
            (float.integral, Test::Integral),
            (float.lo.is_sign_positive(), Test::AtLeast(Const::float(ty, 0.0))),
            (float.hi <= 1.0, Test::AtMost(Const::float(ty, 1.0))),
        ];
        return known.into_iter().filter_map(|(holds, test)| holds.then_some(test)).collect();
    }
    let highest = facts.int().map_or(u64::MAX, |int| int.umax);
    let limit = [1, 0xff, 0xffff, ty.ones() >> 1]
        .into_iter()
        .find(|&limit| highest <= limit && limit < ty.ones());
    limit.map(|limit| Test::AtMost(Const::new(ty, limit))).into_iter().collect()
}

/// A proved, cheaper form of a pattern, under as few of its conditions as possible.
fn improve(pattern: &Pattern, options: &Options, prover: &Prover) -> Result<Option<Idea>, Error> {
    for mut idea in replacements(pattern, &options.target) {
        if idea.derivation(&options.rules) == Derivation::FromLeft {
            break;
        }
        if idea.prove(prover)?.is_some() {
            idea.loosen(|looser| {
                looser.seems_true() && matches!(looser.prove(prover), Ok(Some(_)))
            });
            return Ok(idea.prove(prover)?);
        }
    }
    Ok(None)
}

/// The cheapest terms that agree with a pattern on test values.
fn replacements((left, conditions): &Pattern, target: &Target) -> Vec<Idea> {
    let unchanged = Idea {
        left: left.clone(),
        right: left.clone(),
        conditions: conditions.clone(),
        one_way: true,
    };
    let (types, constants) = (unchanged.types(), unchanged.constants());
    let few = points(&types, conditions, &constants, POINTS);
    let wanted: Vec<(usize, Const)> = few
        .iter()
        .enumerate()
        .filter_map(|(index, point)| Some((index, left.value(point)?)))
        .collect();
    if wanted.is_empty() {
        return Vec::new();
    }
    let space = neighbourhood(left, &constants);
    let mut enumerator = Enumerator::new(&space, &types, &few);
    let mut trees = vec![Tree::Const(wanted[0].1)];
    trees.retain(|_| wanted.iter().all(|&(_, value)| value == wanted[0].1));
    let agrees =
        |values: &[Option<Const>]| wanted.iter().all(|&(at, value)| values[at] == Some(value));
    trees.extend(
        enumerator
            .representatives()
            .filter(|leaf| agrees(&leaf.values))
            .map(|leaf| leaf.tree.clone()),
    );
    for size in 1..=MAX_REPLACEMENT.min(left.size()) {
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
    let many = points(&types, conditions, &constants, 16 * POINTS);
    let ideas = trees.into_iter().map(|right| Idea { right, ..unchanged.clone() });
    let mut ideas: Vec<(Cost, Idea)> =
        ideas.filter(|idea| idea.holds_at(&many)).map(|idea| (idea.saving(target), idea)).collect();
    ideas.retain(|&(saving, _)| saving >= LEAST_SAVING);
    ideas.sort_by_key(|&(saving, _)| Reverse(saving));
    ideas.into_iter().take(ATTEMPTS).map(|(_, idea)| idea).collect()
}

/// The terms over the types of `tree`, its constants, and those that one operation makes of them.
fn neighbourhood(tree: &Tree, literals: &[Const]) -> Space {
    fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().collect::<std::collections::BTreeSet<T>>().into_iter().collect()
    }
    let parts = tree.parts();
    let types = distinct(parts.iter().map(|part| part.ty()));
    let own =
        parts.iter().filter_map(|part| if let Tree::Op(op, ..) = part { Some(*op) } else { None });
    let ops = distinct(own.chain(OPERATIONS.iter().copied()));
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
