//! Simplifying operations by what the branches around their uses prove.

use smallvec::SmallVec;

use super::counters::Counter;
use crate::facts::{Analysis, Analyzer, Facts, may_wrap};
use crate::ir::{Const, Def, Function, Node, Op, Uniformity, Value};
use crate::rules::RuleSet;

/// Replaces each operation that is constant, or equal to one operand, wherever it is used,
/// and makes the divisions of numbers that are not negative there unsigned.
pub fn decide(function: &mut Function, analyzer: &mut Analyzer, rules: &RuleSet) -> bool {
    let analysis = analyzer.current(function);
    let cfg = function.cfg();
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        // A driver unrolls a loop only while it can see it count.
        let is_stepped =
            |&arg: &Value| Counter::of(function, &cfg, arg).is_some_and(|it| it.next == old);
        if function.args(old).iter().any(is_stepped) {
            return None;
        }
        let known = analysis.where_used(old).as_const();
        if let Some(constant) = known.or_else(|| overflow_test(function, analysis, old)) {
            return Some(function.constant(constant));
        }
        let args: SmallVec<[Facts; 4]> =
            function.args(old).iter().map(|&arg| analysis.operand(old, arg)).collect();
        if let Some((_, index)) = rules.equal_operand(node, &args) {
            return Some(node.args[index]);
        }
        let is_natural = |arg: &Facts| arg.int().is_some_and(|int| int.smin >= 0);
        let op = match node.op {
            _ if node.flags.is_relaxed() || !args.iter().all(is_natural) => return None,
            // The driver folds it anyway, and how a loop counts decides whether it unrolls.
            _ if analysis.everywhere(old).uniformity == Uniformity::Constant => return None,
            Op::SDiv => Op::UDiv,
            Op::SRem | Op::SMod => Op::URem,
            _ => return None,
        };
        Some(function.add(Node { op, ..node.clone() }))
    })
}

/// The outcome of `a + b < a` or of `a <= a + b`, if the sum cannot wrap.
fn overflow_test(function: &Function, analysis: &Analysis, test: Value) -> Option<Const> {
    let (sum, addend, outcome) = match [Op::ULt, Op::ULe].map(|op| function.args_of(test, op)) {
        [Some(&[sum, addend]), _] => (sum, addend, false),
        [_, Some(&[addend, sum])] => (sum, addend, true),
        _ => return None,
    };
    let addends = function.args_of(sum, Op::IAdd)?;
    let [a, b] = [0, 1].map(|index| analysis.operand(sum, addends[index]));
    (addends.contains(&addend) && !may_wrap(&a, &b)).then(|| Const::bool(outcome))
}
