//! One value that is computed in another way, under the source's names.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ir::{Function, Point, Value};
use crate::research::tree::Tree;
use crate::rules::Rule;

/// How many operations are spelled out on each side of a change.
pub const MAX_OPERATIONS: usize = 24;

#[derive(Serialize)]
pub struct Change {
    #[serde(skip)]
    pub(super) id: Value,
    pub value: String,
    pub line: Option<String>,
    pub before: String,
    pub after: String,
    /// Its share of what the step saved, in instructions.
    pub saving: f64,
    /// In the order in which they were taken.
    pub steps: Vec<Step>,
}

#[derive(Serialize, PartialEq)]
pub struct Step {
    /// A rule, a pass, or else `facts`, `fold`, `drop-zero` or `regroup`.
    pub rule: String,
    pub guards: Vec<String>,
    /// What was known of the variables that the guards read.
    pub facts: Vec<String>,
}

impl Step {
    pub fn by(name: &str) -> Self {
        Self { rule: name.to_owned(), guards: Vec::new(), facts: Vec::new() }
    }

    pub fn by_facts(facts: Vec<String>) -> Self {
        Self { facts, ..Self::by("facts") }
    }

    pub fn by_rule(rule: &Rule, facts: Vec<String>) -> Self {
        Self { rule: rule.name.clone(), guards: rule.guards(), facts }
    }
}

/// What the source calls a function's values, and where it computes them.
#[derive(Clone, Default)]
pub struct Labels {
    pub names: BTreeMap<Value, String>,
    pub lines: BTreeMap<Point, String>,
}

impl Labels {
    /// For the values that have replaced those of the source. The oldest name wins.
    pub fn of(&self, function: &Function) -> Self {
        let names =
            self.names.iter().rev().map(|(&old, name)| (function.successor(old), name.clone()));
        Self { names: names.collect(), lines: self.lines.clone() }
    }

    pub fn name(&self, value: Value) -> String {
        self.names.get(&value).cloned().unwrap_or_else(|| format!("%{}", value.index()))
    }

    /// The variables of the trees are numbered by their values.
    pub fn change(
        &self,
        function: &Function,
        value: Value,
        trees: [Tree; 2],
        steps: Vec<Step>,
    ) -> Change {
        let [before, after] =
            trees.map(|tree| tree.show(false, &|index, _| self.name(Value::new(index))));
        let line = function.site(value).and_then(|at| self.lines.get(&at).cloned());
        Change { id: value, value: self.name(value), line, before, after, saving: 0.0, steps }
    }
}
