//! Builds the right side of a match, and joins it to the left as far as is sound.

use std::collections::BTreeMap;

use egg::Id;
use smallvec::SmallVec;

use super::analysis::{EGraph, FactAnalysis, Round};
use super::language::{ENode, Operation};
use super::log::Application;
use super::matcher::{Match, is_circular};
use crate::facts::{self, Facts};
use crate::ir::{BlockId, Cfg, Flags, Op, Ty};
use crate::rules::{Expr, ExprId, IfUndefined, Kind, RuleId, RuleSet};

/// An e-graph, and what egg cannot hold.
pub struct Rewriter<'a> {
    pub egraph: EGraph,
    /// For each of egg's nodes, the rule that added it.
    pub origins: Vec<Option<RuleId>>,
    /// The second class may stand in for the first, but not the reverse. These stay
    /// outside egg, so that neither congruence nor facts can pass through them.
    pub refinements: BTreeMap<(Id, Id), Option<RuleId>>,
    pub firings: BTreeMap<RuleId, u64>,
    pub log: Vec<Application<Id>>,
    pub log_space: usize,
    pub keeps_values_apart: bool,
    rules: &'a RuleSet,
    cfg: &'a Cfg,
}

impl<'a> Rewriter<'a> {
    pub fn new(rules: &'a RuleSet, cfg: &'a Cfg, round: Round, types: &[Ty]) -> Self {
        let egraph = EGraph::new(FactAnalysis::new(round, types));
        let (origins, refinements, firings, log, log_space, keeps_values_apart) =
            Default::default();
        Self {
            egraph,
            origins,
            refinements,
            firings,
            log,
            log_space,
            keeps_values_apart,
            rules,
            cfg,
        }
    }

    /// Credits the nodes added since the last call.
    pub fn credit(&mut self, rule: Option<RuleId>) {
        self.origins.resize(self.egraph.nodes().len(), rule);
    }

    /// Rebuilds egg's invariants, and renames the classes of refinements.
    pub fn rebuild(&mut self) {
        // egg times this for its log. Calibrating the real clock takes longer than most shaders do.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
        self.credit(None);
        for ((from, to), rule) in std::mem::take(&mut self.refinements) {
            self.refine(self.egraph.find(from), self.egraph.find(to), rule);
        }
    }

    pub fn apply(&mut self, class: Id, mut found: Match) {
        let rule = found.plan.rule;
        if self.egraph[class].data.constant.is_some() {
            return;
        }
        let Some(is_equality) = self.is_equality(&found) else { return };
        let first_new = Id::from(self.egraph.nodes().len());
        let right = self.build(&mut found);
        self.credit(Some(rule));
        let Some(right) = right else { return };
        let (left, right) = (self.egraph.find(class), self.egraph.find(right));
        if left == right {
            return;
        }
        let (known, new) = (&self.egraph[left].data.facts, &self.egraph[right].data.facts);
        // A value that is never defined may have any facts.
        if known.maybe_undefined && known.meet(new).is_none() {
            return;
        }
        let entry =
            (self.log.len() < self.log_space).then(|| Application::of(&self.egraph, left, &found));
        // A class that this match has made has no readers yet, so joining it joins no others.
        let is_fresh = right >= first_new && self.egraph[right].data.constant.is_none();
        let is_new = if is_equality && (is_fresh || !self.keeps_values_apart) {
            self.egraph.union(left, right)
        } else {
            self.refine(left, right, Some(rule))
        };
        self.credit(Some(rule));
        if is_new {
            *self.firings.entry(rule).or_default() += 1;
            self.log.extend(entry);
        }
    }

    fn refine(&mut self, from: Id, to: Id, rule: Option<RuleId>) -> bool {
        let is_new = from != to && !self.refinements.contains_key(&(from, to));
        is_new && self.refinements.insert((from, to), rule).is_none()
    }

    /// Whether the two sides may stand in for each other. `None` if not even one way holds.
    fn is_equality(&self, found: &Match) -> Option<bool> {
        let plan = found.plan;
        let undefined = plan.sensitive.iter().filter(|(variable, _)| {
            self.egraph[found.bindings[variable.index()].class].data.facts.maybe_undefined
        });
        let fate = undefined.map(|&(_, fate)| fate).max().unwrap_or(IfUndefined::Holds);
        // An undefined result is still some value. What reads it may be its guard, and has to go
        // on reading it; and it must not take on the range of something that stands in for it.
        let may_be_undefined = |id: &&ExprId| {
            let Expr::Op(op, args) = &plan.instance[**id] else { return false };
            let facts = |arg: &ExprId| self.egraph[found.bindings[arg.index()].class].data.facts;
            let args: SmallVec<[Facts; 4]> = args.iter().map(facts).collect();
            !facts::is_defined_for(*op, plan.instance.ty(**id), &args)
        };
        let fate = plan.partial.iter().filter(may_be_undefined).fold(fate, |fate, &id| {
            fate.max(if id == plan.instance.left {
                IfUndefined::HoldsOneWay
            } else {
                IfUndefined::Fails
            })
        });
        let by_kind = match self.rules.rule(plan.rule).kind {
            Kind::Equality => true,
            Kind::OneWay => false,
            // Merging `x*y/x` with `y` would make `y` and `z` one class wherever `x*y` is `x*z`.
            Kind::Real => !plan.drops_variable,
        };
        let keeps_flags = found.matched[0].flags == common_flags(found)
            && !found.matched.iter().any(|operation| operation.flags.is_relaxed());
        (fate != IfUndefined::Fails).then_some(by_kind && keeps_flags && fate == IfUndefined::Holds)
    }

    fn build(&mut self, found: &mut Match) -> Option<Id> {
        let (plan, flags) = (found.plan, common_flags(found));
        let instance = &plan.instance;
        let mut used = plan.build.iter().flat_map(|id| match plan.computed[id.index()] {
            true => [].iter().chain([id]),
            false => instance.args(*id).iter().chain([id]),
        });
        if !used.all(|&id| self.egraph.analysis.is_usable(instance.ty(id))) {
            return None;
        }
        for &id in &plan.build {
            let node = match &instance[id] {
                Expr::Op(op, args) if !plan.computed[id.index()] => {
                    let (op, ty) = (*op, instance.ty(id));
                    let children: SmallVec<[Id; 4]> =
                        args.iter().map(|arg| found.bindings[arg.index()].class).collect();
                    let flags = match ty.is_float() {
                        true => flags,
                        false if instance.ty(args[0]).is_float() => flags.without(Flags::RELAXED),
                        false => Flags::FAST,
                    };
                    let may_trap = op.may_trap() && !self.is_safe(op, ty, &children);
                    let pin = if may_trap { Some(self.deepest_pin(found)?) } else { None };
                    ENode::Op(Operation { op, ty, flags, pin }, children)
                }
                _ => ENode::Const(found.bindings[id.index()].constant?),
            };
            found.bindings[id.index()].class = self.egraph.add(node);
        }
        Some(found.bindings[instance.right.index()].class)
    }

    /// Whether an operation that may trap cannot do so on these operands.
    fn is_safe(&self, op: Op, ty: Ty, children: &[Id]) -> bool {
        let args: SmallVec<[Facts; 4]> =
            children.iter().map(|&child| self.egraph[child].data.facts).collect();
        self.egraph.analysis.round() == Round::Exact
            && args.iter().all(|arg| !arg.maybe_undefined)
            && facts::is_defined_for(op, ty, &args)
    }

    /// The pin under which all matched operations may run, if any has one.
    fn deepest_pin(&self, found: &Match) -> Option<BlockId> {
        let mut pins = found.matched.iter().filter_map(|operation| operation.pin);
        let deepest = pins.clone().max_by_key(|&pin| self.cfg.rank(pin))?;
        pins.all(|pin| self.cfg.dominates(pin, deepest)).then_some(deepest)
    }

    /// Hides the members that can never be chosen from the matcher, and counts the rest.
    pub fn prune(&mut self, class: Id) -> usize {
        let mut members = std::mem::take(&mut self.egraph[class].nodes);
        let has_leaf = members.iter().any(|member| matches!(member, ENode::Leaf(_)));
        members.retain(|member| match member {
            ENode::Op(_, children) => !has_leaf && !is_circular(&self.egraph, class, children),
            ENode::Const(_) | ENode::Leaf(_) => true,
        });
        let count = members.len();
        self.egraph[class].nodes = members;
        count
    }

    /// Adds what facts alone allow: the only value of a class that may be undefined,
    /// and for each pinned member that cannot trap, a twin that is free to move.
    pub fn use_facts(&mut self, class: Id) {
        if let Some(only) = self.egraph.analysis.only_value(&self.egraph[class].data.facts) {
            let constant = self.egraph.add(ENode::Const(only));
            self.refine(class, constant, None);
        }
        let free_twin = |node: &ENode| match node {
            ENode::Op(pinned @ Operation { op, ty, pin: Some(_), .. }, children) => self
                .is_safe(*op, *ty, children)
                .then(|| ENode::Op(Operation { pin: None, ..*pinned }, children.clone())),
            _ => None,
        };
        let twins: Vec<ENode> = self.egraph[class].nodes.iter().filter_map(free_twin).collect();
        for twin in twins {
            let added = self.egraph.add(twin);
            self.egraph.union(class, added);
        }
        self.credit(None);
    }
}

fn common_flags(found: &Match) -> Flags {
    found.matched.iter().fold(Flags::ALL, |flags, operation| flags & operation.flags)
}
