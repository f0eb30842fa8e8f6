//! The operations that a pass between the rounds took out or replaced.

use super::change::{Change, Labels, MAX_OPERATIONS, Step};
use super::savings::Succession;
use crate::facts::{self, Analysis, Facts};
use crate::ir::{Op, Value};
use crate::optimize::Pass;
use crate::research::tree::Tree;
use crate::rules::RuleSet;

pub fn name(pass: Pass) -> &'static str {
    match pass {
        Pass::LowerExtracts => "lower-extracts",
        Pass::FoldBranches => "fold-branches",
        Pass::DropLoopGuards => "drop-loop-guards",
        Pass::EndSingleTrips => "end-single-trips",
        Pass::Decide => "facts",
        Pass::Flatten => "flatten",
        Pass::MergeTwinPhis => "merge-twin-phis",
        Pass::SplitCounters => "split-counters",
        Pass::SplitShifts => "split-shifts",
        Pass::LiftFlags => "lift-flags",
        Pass::SinkLikeArms => "sink-like-arms",
        Pass::Expand => "expand",
        Pass::Contract => "contract",
        Pass::ExpandArctangents => "expand-arctangents",
        Pass::Strengthen => "strengthen",
        Pass::PruneMinMax => "prune-min-max",
        Pass::DropUnusedBits => "drop-unused-bits",
        Pass::Tabulate => "tabulate",
        Pass::Preshader => "preshader",
    }
}

pub fn changes(pass: Pass, step: &Succession<'_>, labels: &Labels, rules: &RuleSet) -> Vec<Change> {
    let old = &step.old.function;
    let analysis = facts::analyze(old, &old.cfg());
    let reader = Reader { pass, step, analysis, labels, rules };
    let change = |value: Value| {
        let next = step.next(value).filter(|_| !step.is_carried(value))?;
        let trees = [reader.before(value, &mut 0), reader.after(next, &mut 0)];
        Some(labels.change(old, value, trees, vec![reader.reason(value, next)?]))
    };
    step.old.live_values().filter_map(change).collect()
}

struct Reader<'a> {
    pass: Pass,
    step: &'a Succession<'a>,
    analysis: Analysis,
    labels: &'a Labels,
    rules: &'a RuleSet,
}

impl Reader<'_> {
    /// The expression of `value`, down to the values that go on. `shown` counts its operations.
    fn before(&self, value: Value, shown: &mut usize) -> Tree {
        let function = &self.step.old.function;
        let is_open = *shown == 0 || *shown < MAX_OPERATIONS && self.step.next(value).is_none();
        match function.as_node(value).filter(|_| is_open) {
            Some(node) => {
                *shown += 1;
                Tree::Op(
                    node.op,
                    node.ty,
                    node.args.iter().map(|&it| self.before(it, shown)).collect(),
                )
            }
            None => Tree::leaf(function, value),
        }
    }

    fn after(&self, value: Value, shown: &mut usize) -> Tree {
        let (function, origin) = (&self.step.new.function, self.step.origin(value));
        match function.as_node(value).filter(|_| origin.is_none() && *shown < MAX_OPERATIONS) {
            Some(node) => {
                *shown += 1;
                Tree::Op(
                    node.op,
                    node.ty,
                    node.args.iter().map(|&it| self.after(it, shown)).collect(),
                )
            }
            None => Tree::leaf(function, origin.unwrap_or(value)),
        }
    }

    /// `None` for a compound operation that is only spelled out, or put together again.
    fn reason(&self, value: Value, next: Value) -> Option<Step> {
        let (old, new) = (&self.step.old.function, &self.step.new.function);
        let Some(node) = old.as_node(value) else { return Some(Step::by(name(self.pass))) };
        let constant = |arg: &Value| new.as_const(self.step.next(*arg)?);
        let is_zero =
            |arg| constant(arg).is_some_and(|it| it.ty.is_float() && it.as_float() == 0.0);
        Some(match (self.pass, node.op) {
            _ if node.args.iter().all(|arg| constant(arg).is_some()) => Step::by("fold"),
            (Pass::Expand, Op::FAdd | Op::FSub | Op::FMul) if node.args.iter().any(is_zero) => {
                Step::by("drop-zero")
            }
            (Pass::Expand, _) if new.args_of(next, Op::Select).is_some() => Step::by("expand"),
            (Pass::Expand | Pass::Contract, _) => return None,
            (Pass::Decide, _) => {
                let args: Vec<Facts> =
                    node.args.iter().map(|&arg| self.analysis.operand(value, arg)).collect();
                let open = node.args.iter().zip(&args).filter(|it| old.as_const(*it.0).is_none());
                let facts = open.map(|(&arg, known)| format!("{} {known}", self.labels.name(arg)));
                let is_constant = self.analysis.where_used(value).as_const().is_some();
                match self.rules.equal_operand(node, &args).filter(|_| !is_constant) {
                    Some((rule, _)) if rule.guards().is_empty() => Step::by(&rule.name),
                    Some((rule, _)) => Step::by_rule(rule, facts.collect()),
                    None => Step::by_facts(facts.collect()),
                }
            }
            (pass, _) => Step::by(name(pass)),
        })
    }
}
