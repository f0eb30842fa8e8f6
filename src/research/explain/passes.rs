//! The operations that the passes between rounds took out or replaced.

use super::{Change, Labels, Step};
use crate::cost::Target;
use crate::facts;
use crate::ir::{Function, Value};
use crate::research::tree::Tree;

/// The operations of `old` that in `new` are a constant, one of their operands, or another
/// operation on the same operands.
pub fn between(old: &Function, new: &Function, labels: &Labels, target: &Target) -> Vec<Change> {
    let cfg = old.cfg();
    let (live, analysis) = (old.live_values(&cfg), facts::analyze(old, &cfg));
    let leaf = |value| Tree::leaf(old, value);
    let change = |value: Value| {
        let (node, successor) = (old.as_node(value)?, new.successor(value));
        let kept = node.args.iter().copied().find(|&arg| new.successor(arg) == successor);
        let with = |op| Tree::Op(op, node.ty, node.args.iter().copied().map(leaf).collect());
        let swapped = new.as_node(successor).filter(|other| {
            other.op != node.op
                && other.args.iter().copied().eq(node.args.iter().map(|&arg| new.successor(arg)))
        });
        let after = new.as_const(successor).map(Tree::Const).or(kept.map(leaf));
        let (before, after) = (with(node.op), after.or(swapped.map(|other| with(other.op)))?);
        let open = node.args.iter().filter(|&&arg| old.as_const(arg).is_none());
        let facts =
            open.map(|&arg| format!("{} {}", labels.name(arg), analysis.operand(value, arg)));
        let step = Step::by_facts(facts.collect());
        let known = |index| Some(analysis.everywhere(Value::new(index)));
        let price = |tree: &Tree| tree.price_given(target, known);
        Some(labels.change(old, value, [before, after], vec![step], price))
    };
    old.values().filter(|value| live[value.index()]).filter_map(change).collect()
}
