//! The record of which rule did what.
//!
//! egg's own explanations see only merges. They would miss refinements, and the facts behind guards.

use egg::Id;

use super::analysis::EGraph;
use super::language::ClassId;
use super::matcher::Match;
use crate::facts::Facts;
use crate::rules::{Expr, Instance, RuleId};

/// One match that added something.
#[derive(Clone, Debug)]
pub struct Application<Class = ClassId> {
    pub rule: RuleId,
    pub instance: Instance,
    /// For each expression of the two sides, its class.
    pub classes: Vec<Option<Class>>,
    /// For each variable, what was known of it then.
    pub facts: Vec<Option<Facts>>,
}

impl Application<Id> {
    pub(super) fn of(egraph: &EGraph, root: Id, found: &Match) -> Self {
        let (plan, instance) = (found.plan, &found.plan.instance);
        let on_left = instance.reachable_from(instance.left);
        let mut classes = vec![None; on_left.len()];
        let mut facts = vec![None; instance.variables.len()];
        for id in instance.ids() {
            let binding = found.bindings[id.index()];
            if on_left[id.index()] || plan.build.contains(&id) {
                classes[id.index()] = Some(if id == instance.left { root } else { binding.class });
            }
            if let Expr::Variable(index) = instance[id] {
                let of_class = || classes[id.index()].map(|class| egraph[class].data.facts);
                facts[index] = binding.constant.map(Facts::of_const).or_else(of_class);
            }
        }
        Self { rule: plan.rule, instance: instance.clone(), classes, facts }
    }

    pub(super) fn rename(self, class_of: impl Fn(Id) -> Option<ClassId>) -> Application {
        let classes = self.classes.into_iter().map(|id| class_of(id?)).collect();
        Application { rule: self.rule, instance: self.instance, classes, facts: self.facts }
    }
}
