//! Dropping operations that change only bits that nothing reads.

use rustc_hash::FxHashSet;

use super::branches::substitute;
use crate::cost::{Cost, Target};
use crate::facts::{Analysis, Analyzer, bits_used};
use crate::ir::{Family, Flags, Function, Node, Op, Value};
use crate::rules::{Expr, ExprId, Replacement, RuleSet};

/// Applies the rules that have a `used-bits` guard, wherever that is sure to be cheaper.
pub fn drop_unused_bits(
    function: &mut Function,
    analyzer: &mut Analyzer,
    rules: &RuleSet,
    target: &Target,
) -> bool {
    let cfg = function.cfg();
    let used = bits_used(function, &cfg);
    let is_partly_used = |value: &Value| {
        function.as_node(*value).is_some()
            && ![0, function.ty(*value).ones()].contains(&used[value.index()])
    };
    let candidates: Vec<Value> = function.values().filter(is_partly_used).collect();
    if candidates.is_empty() {
        return false;
    }
    let (live, analysis) = (function.live_values(&cfg), analyzer.current(function));
    let is_narrow_factor = narrow_factors(function, analysis, &used, target.fast_multiply_bits);
    let (mut stand_ins, mut built) = (Vec::new(), FxHashSet::default());
    for value in candidates.into_iter().filter(|value| !is_narrow_factor[value.index()]) {
        let facts = |operand| analysis.everywhere(operand);
        let found = rules.with_used_bits(function, value, &used, facts, |it| pays(it, target));
        let stand_in = found.and_then(|it| build(function, &it, it.sides[1], &mut built));
        stand_ins.extend(stand_in.map(|stand_in| (value, stand_in)));
    }
    // An operation that a right side reuses has users that its used bits leave out.
    stand_ins.retain(|(value, _)| !built.contains(value));
    substitute(function, &live, &stand_ins)
}

/// The factors that fit a fast multiply. What keeps them so narrow pays for itself.
fn narrow_factors(function: &Function, analysis: &Analysis, used: &[u64], bits: u32) -> Vec<bool> {
    let mut is_narrow = vec![false; used.len()];
    for value in function.values().filter(|value| used[value.index()] != 0) {
        let product =
            function.as_node(value).filter(|node| node.op == Op::IMul && node.ty.width() > bits);
        for &factor in product.iter().flat_map(|node| &node.args) {
            let facts = analysis.everywhere(factor);
            is_narrow[factor.index()] |= facts.int().is_some_and(|int| int.umax >> bits == 0);
        }
    }
    is_narrow
}

/// Only the root is sure to go, so the new operations may cost no more than it.
fn pays(found: &Replacement<'_>, target: &Target) -> bool {
    let instance = found.instance;
    let computed = instance.computed();
    let [old, new] = found.sides.map(|side| {
        let reached = instance.reachable_from(side);
        let runs = |id: &ExprId| reached[id.index()] && !computed[id.index()];
        let operation = |id: ExprId| match instance[id] {
            Expr::Op(op, _) => Some((op, instance.ty(id))),
            _ => None,
        };
        Vec::from_iter(instance.ids().filter(runs).filter_map(operation))
    });
    let cost = |all: &[_]| all.iter().map(|&(op, ty)| target.cost(op, ty)).sum::<Cost>();
    let may_form = |&(op, ty): &(Op, _)| {
        op.is_in_vulkan(ty)
            && !op.may_trap()
            && (op.family() != Family::Bitfield || target.has_scalar_bfe && target.has_vector_bfe)
            && old.iter().any(|known| known.1 == ty)
    };
    new.iter().all(may_form)
        && cost(&new) <= cost(&old[old.len() - 1..])
        && (cost(&new), new.len()) < (cost(&old), old.len())
}

/// The recursion is as deep as the rule.
fn build(
    function: &mut Function,
    found: &Replacement<'_>,
    id: ExprId,
    built: &mut FxHashSet<Value>,
) -> Option<Value> {
    let (instance, constant) =
        (found.instance, found.known[id.index()].and_then(|it| it.as_const()));
    match (&instance[id], found.values[id.index()], constant) {
        (Expr::Variable(_), Some(value), _) => Some(value),
        (_, _, Some(constant)) if instance.computed()[id.index()] => {
            Some(function.constant(constant))
        }
        (Expr::Op(op, parts), ..) => {
            let args: Vec<Value> = parts
                .iter()
                .map(|&part| build(function, found, part, built))
                .collect::<Option<_>>()?;
            let has_floats = instance.ty(id).is_float() || instance.ty(parts[0]).is_float();
            let flags = if has_floats { found.flags } else { Flags::INTEGER };
            let value = function.add(Node::new(*op, instance.ty(id), flags, &args));
            built.insert(value);
            Some(value)
        }
        _ => None,
    }
}
