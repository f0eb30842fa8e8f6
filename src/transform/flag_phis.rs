//! Carries a weight that is 0 or 1 on every path as a boolean, so that a blend by it is a select.

use rustc_hash::FxHashMap;

use super::branches::substitute;
use crate::ir::{Cfg, Const, Flags, Function, Node, Op, Source, Ty, Value};

/// How deep phis and selects may be nested under a weight.
const MAX_DEPTH: u32 = 6;

pub fn lift_flags_through_phis(function: &mut Function) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let mixes = function.values().filter(|value| live[value.index()]);
    let mixes = mixes.filter_map(|value| function.as_node(value));
    let mut weights: Vec<Value> = mixes
        .filter(|it| it.op == Op::FMix && it.flags == Flags::FAST)
        .map(|it| it.args[2])
        .collect();
    weights.sort_unstable();
    weights.dedup();
    let (mut flags, mut stand_ins) = (FxHashMap::default(), Vec::new());
    for weight in weights {
        let Some(leaf) = function.as_leaf(weight).cloned() else { continue };
        let Some(flag) = as_flag(function, &cfg, &mut flags, weight, MAX_DEPTH) else { continue };
        let [one, zero] = [1.0, 0.0].map(|end| function.constant(Const::float(leaf.ty, end)));
        let select = function.add(Node::new(Op::Select, leaf.ty, leaf.flags, &[flag, one, zero]));
        stand_ins.push((weight, select));
    }
    substitute(function, &live, &stand_ins)
}

/// A boolean that is true where `value` is 1, if it is +0 everywhere else.
fn as_flag(
    function: &mut Function,
    cfg: &Cfg,
    known: &mut FxHashMap<Value, Option<Value>>,
    value: Value,
    depth: u32,
) -> Option<Value> {
    if let Some(constant) = function.as_const(value) {
        let end = [0.0, 1.0].iter().position(|&end| constant == Const::float(constant.ty, end))?;
        return Some(function.constant(Const::bool(end == 1)));
    }
    if let Some(&flag) = known.get(&value) {
        return flag;
    }
    known.insert(value, None);
    let depth = depth.checked_sub(1)?;
    let flag = if let Some(&[condition, a, b]) = function.args_of(value, Op::Select) {
        let [a, b] = [a, b].map(|arm| as_flag(function, cfg, known, arm, depth));
        function.add(Node::new(Op::Select, Ty::Bool, Flags::INTEGER, &[condition, a?, b?]))
    } else if let Some(&[edge, x]) = function.args_of(value, Op::Step) {
        let flags = function.as_node(value)?.flags;
        let is_below = function.add(Node::new(Op::FLt, Ty::Bool, flags, &[x, edge]));
        function.add(Node::new(Op::Not, Ty::Bool, Flags::INTEGER, &[is_below]))
    } else {
        let leaf = function.as_leaf(value).filter(|leaf| matches!(leaf.source, Source::Phi(_)))?;
        let block = leaf.at.block;
        let inputs = Vec::from_iter(function.reachable_inputs(leaf, cfg).map(|it| function[it]));
        let flag = |input: crate::ir::Use| {
            Some((input.at.block, as_flag(function, cfg, known, input.value, depth)?))
        };
        let inputs: Vec<_> = inputs.into_iter().map(flag).collect::<Option<_>>()?;
        function.add_phi(block, Flags::INTEGER, &inputs)
    };
    known.insert(value, Some(flag));
    Some(flag)
}
