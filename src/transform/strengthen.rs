//! Turning `fmin`, `fmax`, `fclamp` and `fsat` into the forms that never let a NaN through.

use smallvec::SmallVec;

use crate::facts::{Analyzer, Facts, Relation, transfer};
use crate::ir::{Def, Family, Function, Node, Op, Ty, Value};
use crate::rules::RuleSet;

/// Strengthens only where that decides a later clamp, minimum, maximum or comparison,
/// because a driver is less free with the N forms.
pub fn strengthen(function: &mut Function, analyzer: &mut Analyzer, rules: &RuleSet) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let nodes = || {
        function
            .values()
            .filter(|v| live[v.index()])
            .filter_map(|v| Some((v, function.as_node(v)?)))
    };
    if nodes().all(|(_, node)| n_form(node.op).is_none()) {
        return false;
    }
    let analysis = analyzer.current(function);
    let plain = |value: Value| analysis.everywhere(value);

    // The facts that would hold with every form strengthened, where they differ.
    let mut strong: Vec<Option<Facts>> = vec![None; function.value_count()];
    let mut is_candidate = vec![false; function.value_count()];
    let mut is_needed = vec![false; function.value_count()];
    for (value, node) in nodes() {
        let has_strong_operand = node.args.iter().any(|arg| strong[arg.index()].is_some());
        if !has_strong_operand && n_form(node.op).is_none() {
            continue;
        }
        let before: SmallVec<[Facts; 4]> = node.args.iter().map(|&arg| plain(arg)).collect();
        let after: SmallVec<[Facts; 4]> = node
            .args
            .iter()
            .map(|&arg| strong[arg.index()].unwrap_or_else(|| plain(arg)))
            .collect();
        let result = |op| transfer(op, node.ty, node.flags, &after, Relation::of(function, node));
        let unchanged = result(node.op);
        if !is_decided(rules, node, &before, &plain(value))
            && is_decided(rules, node, &after, &unchanged)
        {
            node.args.iter().for_each(|arg| is_needed[arg.index()] = true);
        }
        let best = n_form(node.op).map_or(unchanged, result);
        is_candidate[value.index()] = !best.has_range_of(&unchanged);
        strong[value.index()] = Some(best).filter(|best| !best.has_range_of(&plain(value)));
    }
    for (value, node) in nodes().rev() {
        // An N form removes a NaN whatever its operands are, so they can stay as they are.
        let at = value.index();
        if is_needed[at] && strong[at].is_some() && !is_candidate[at] {
            node.args.iter().for_each(|arg| is_needed[arg.index()] = true);
        }
    }
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        let op = n_form(node.op).filter(|_| is_needed[old.index()] && is_candidate[old.index()])?;
        Some(function.add(Node { op, ..node.clone() }))
    })
}

fn n_form(op: Op) -> Option<Op> {
    match op {
        Op::FMin => Some(Op::NMin),
        Op::FMax => Some(Op::NMax),
        Op::FClamp => Some(Op::NClamp),
        Op::FSat => Some(Op::NSat),
        _ => None,
    }
}

fn is_decided(rules: &RuleSet, node: &Node, args: &[Facts], result: &Facts) -> bool {
    let is_limit = node.op.family() == Family::Limit;
    let is_constant = result.as_const().is_some();
    is_limit && (is_constant || rules.equal_operand(node, args).is_some())
        || node.ty == Ty::Bool && is_constant
}
