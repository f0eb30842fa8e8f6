//! The rules that replace an operation by one of its operands, applied to facts without an e-graph.

use smallvec::SmallVec;

use super::expr::{Expr, ExprId};
use super::guard::Guard;
use super::instance::Instance;
use super::plan::Heads;
use super::rule::Rule;
use super::set::RuleSet;
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Flags, Node};

impl RuleSet {
    /// A bit-exact rule that puts an operand in place of `node`, whose operands have the facts
    /// `args`, and the position of that operand.
    pub(crate) fn equal_operand(&self, node: &Node, args: &[Facts]) -> Option<(&Rule, usize)> {
        let ty = Rule::dispatch_type(node.op, node.ty, args[0].ty());
        let orders = if node.op.commutes() { 2 } else { 1 };
        let constants: SmallVec<[Const; 4]> = args.iter().filter_map(Facts::as_const).collect();
        self.plans(node.op, ty).admitted(Heads::CONSTANT, &constants).find_map(|plan| {
            let (rule, instance) = (self.rule(plan.rule), &plan.instance);
            let kept =
                instance.args(instance.left).iter().position(|&arg| arg == instance.right)?;
            let runs = plan.depth == 1 && rule.is_bit_exact() && node.flags.contains(rule.needs);
            (0..orders).filter(|_| runs).find_map(|swap| {
                let place = |at: usize| if at < 2 { at ^ swap } else { at };
                let operands: SmallVec<[Facts; 4]> =
                    (0..args.len()).map(|at| args[place(at)]).collect();
                holds(instance, &operands).then(|| (rule, place(kept)))
            })
        })
    }
}

/// Whether operands with these facts match the left side and meet the guards.
fn holds(instance: &Instance, operands: &[Facts]) -> bool {
    let patterns = instance.args(instance.left);
    let fits = |(at, (&pattern, facts)): (usize, (&ExprId, &Facts))| match instance[pattern] {
        Expr::Const(literal) => facts.as_const().is_some_and(|only| only.same(literal)),
        // Facts cannot show that two operands are the same.
        _ => facts.ty() == instance.ty(pattern) && !patterns[..at].contains(&pattern),
    };
    let is_met = |guard: &Guard| {
        let ends = guard.operands();
        let [first, last] =
            [ends[0], ends[ends.len() - 1]].map(|id| deduce(instance, operands, id));
        first.zip(last).is_some_and(|(first, last)| guard.is_implied(&first, &last))
    };
    patterns.iter().zip(operands).enumerate().all(fits) && instance.guards.iter().all(is_met)
}

/// What is known of an expression, if it is certainly defined. The recursion is as deep as a guard.
fn deduce(instance: &Instance, operands: &[Facts], id: ExprId) -> Option<Facts> {
    match &instance[id] {
        Expr::Const(literal) => Some(Facts::of_const(*literal)),
        Expr::Variable(_) => {
            Some(operands[instance.args(instance.left).iter().position(|&arg| arg == id)?])
        }
        Expr::Op(op, parts) => {
            let args = parts.iter().map(|&part| deduce(instance, operands, part));
            let (args, ty) = (args.collect::<Option<SmallVec<[Facts; 4]>>>()?, instance.ty(id));
            facts::is_defined_for(*op, ty, &args)
                .then(|| facts::transfer(*op, ty, Flags::NONE, &args, Relation::by_identity(parts)))
        }
    }
}
