//! Weighted MaxSAT, through a solver's soft assertions.

use std::ops::Not;

use super::smt::Query;
use crate::ir::Ty;
use crate::sexp::{Datum, datum};

#[derive(Clone, Copy, Debug)]
pub struct Literal {
    variable: usize,
    is_negated: bool,
}

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }
}

impl Literal {
    fn datum(self) -> Datum {
        let name = Datum::of(format_args!("v{}", self.variable));
        if self.is_negated { datum!("not" name) } else { name }
    }
}

/// Asks for the values that meet every clause at the least sum of weights.
#[derive(Clone, Default)]
pub struct Problem {
    /// What it costs for each variable to be true.
    weights: Vec<i64>,
    ranks: usize,
    assertions: Vec<Datum>,
}

impl Problem {
    pub fn variable(&mut self, weight: i64) -> Literal {
        self.weights.push(weight);
        Literal { variable: self.weights.len() - 1, is_negated: false }
    }

    /// At least one of these is true.
    pub fn require(&mut self, clause: impl IntoIterator<Item = Literal>) {
        self.assertions.push(datum!("or" false [clause.into_iter().map(Literal::datum)]));
    }

    /// Where `condition` is true, at most one of `these` is.
    pub fn exclude(&mut self, condition: Option<Literal>, these: &[Literal]) {
        for (at, &first) in these.iter().enumerate() {
            for &second in &these[..at] {
                self.require([first, second].into_iter().chain(condition).map(Not::not));
            }
        }
    }

    /// Where `condition` is true, one item ranks above another. So these edges form no cycle.
    pub fn order(&mut self, condition: Literal, above: usize, below: usize) {
        self.ranks = self.ranks.max(above.max(below) + 1);
        let [above, below] = [above, below].map(|item| format!("r{item}"));
        self.assertions.push(datum!("=>" {condition.datum()} (">" above below)));
    }

    pub(super) fn query(&self) -> Query {
        let variables =
            (0..self.weights.len()).map(|it| datum!("declare-const" {format!("v{it}")} "Bool"));
        let ranks = (0..self.ranks).map(|it| datum!("declare-const" {format!("r{it}")} "Int"));
        let hard = self.assertions.iter().map(|assertion| datum!("assert" assertion));
        let soft = self.weighted().map(|(variable, weight)| {
            datum!("assert-soft" {Literal { variable, is_negated: true }.datum()} ":weight" weight)
        });
        Query {
            logic: "ALL",
            script: variables.chain(ranks).chain(hard).chain(soft).collect(),
            variables: self.weighted().map(|(variable, _)| (variable, Ty::Bool)).collect(),
            is_exact: true,
        }
    }

    fn weighted(&self) -> impl Iterator<Item = (usize, i64)> {
        self.weights.iter().copied().enumerate().filter(|&(_, weight)| weight > 0)
    }

    pub(super) fn weight(&self, variable: usize) -> i64 {
        self.weights[variable]
    }
}
