//! What one optimization did.

use std::collections::{BTreeMap, BTreeSet};

use crate::preshader::Preshader;

/// What the optimizer did to one shader.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The cost under the target's model, in vector instructions, once calls are inlined.
    pub cost_before: f64,
    /// The same for the result.
    pub cost_after: f64,
    /// The number of arithmetic instructions.
    pub arithmetic: u64,
    /// How many of them reached the e-graph.
    pub lifted: u64,
    /// Those that did not, by name.
    pub opaque: BTreeMap<String, u64>,
    /// The number of functions that were optimized.
    pub functions: u64,
    /// In how many of them the exact round ran out of budget before it saturated.
    pub budget_stops: u64,
    /// How many rounds were dropped because facts contradicted each other.
    pub contradictions: u64,
    /// How many operations of the result each rule made.
    pub rules: BTreeMap<String, u64>,
    /// The entries of the assumptions that matched something.
    pub assumptions: BTreeSet<String>,
    /// What was left alone or cut short, and why.
    pub notes: Vec<String>,
    /// What fills the block that the result reads, if a preshader was asked for and gains.
    pub preshader: Option<Preshader>,
}
