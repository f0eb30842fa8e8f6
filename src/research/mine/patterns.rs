//! The small expressions of an optimized function.

use crate::facts::{self, Facts};
use crate::ir::{Const, Function, Uniformity, Value};
use crate::research::condition::{Condition, Test};
use crate::research::idea::Idea;
use crate::research::tree::Tree;

/// The most operations in an expression.
const MAX_SIZE: usize = 3;

/// An expression, with what is known of its variables.
pub type Pattern = (Tree, Vec<Condition>);

/// The varying expressions whose inner operations have no other user, and so would go with them.
pub fn patterns(function: &Function) -> Vec<Pattern> {
    let cfg = function.cfg();
    let (live, analysis) = (function.live_values(&cfg), facts::analyze(function, &cfg));
    let values = || function.values().filter(|value| live[value.index()]);
    let mut users = vec![0; live.len()];
    values().flat_map(|value| function.args(value)).for_each(|arg| users[arg.index()] += 1);
    function.live_uses(&cfg, &live).iter().for_each(|&id| users[function[id].value.index()] += 1);
    let mut patterns = Vec::new();
    let is_varying = |&value: &Value| analysis.everywhere(value).uniformity == Uniformity::Varying;
    for root in values().filter(is_varying) {
        for tree in cuts(function, root, MAX_SIZE, &users) {
            let tests = |(variable, _)| {
                let tests = tests(&analysis.everywhere(Value::new(variable)));
                tests.into_iter().map(move |test| Condition { variable, test })
            };
            let conditions: Vec<Condition> = tree.variables().into_iter().flat_map(tests).collect();
            if !conditions.is_empty() || tree.size() > 1 {
                // An idea numbers its variables in order, which makes like expressions equal.
                let idea = Idea::new(&tree, &tree, &conditions);
                patterns.extend(idea.map(|idea| (idea.left, idea.conditions)));
            }
        }
    }
    patterns
}

/// The trees of up to `size` operations with the root `value`. A variable is numbered by its value.
fn cuts(function: &Function, value: Value, size: usize, users: &[u32]) -> Vec<Tree> {
    let Some(node) = function.as_node(value).filter(|_| size > 0) else { return Vec::new() };
    let mut choices: Vec<Vec<Tree>> = vec![Vec::new()];
    for &arg in &node.args {
        let mut trees = vec![Tree::leaf(function, arg)];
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
