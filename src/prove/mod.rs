//! Proofs of rules, from the same instances that the optimizer matches.
//!
//! An instance becomes a [`claim`], which is a [`formula`]. The [`strategy`]
//! tests that with the evaluator, and hands it to a [`solver`] as [`smt`] text.

mod cache;
mod choice;
mod claim;
mod formula;
mod lower;
mod sample;
mod smt;
mod solver;
mod strategy;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;

pub use cache::user_directory;
pub use sample::{Sampler, edge_values, powers_and_masks};
pub use solver::SolverError;
pub use verdict::Verdict;

use crate::ir::{Flags, Ty};
use crate::rules::{Instance, Kind, Rule};
use claim::{Claim, Sense};
use smt::Theory;
use solver::Solver;
use strategy::{Attempt, Stop};
use verdict::Method;

pub const DEFAULT_SOLVER: &str = "z3";

/// Verifies rules. Threads may share one.
pub struct Prover {
    command: String,
    cache: Option<PathBuf>,
    idle: Mutex<Vec<Solver>>,
}

fn sense(rule: &Rule) -> Sense {
    let ignores_zero_sign = rule.kind != Kind::Real && rule.needs.contains(Flags::NSZ);
    Sense { kind: rule.kind, ignores_zero_sign }
}

/// What a proof of `rule` shows.
pub fn label(rule: &Rule) -> &'static str {
    match (rule.kind, sense(rule).ignores_zero_sign) {
        (Kind::Equality, false) => "equality",
        (Kind::Equality, true) => "equality up to the sign of zero",
        (Kind::OneWay, false) => "one-way",
        (Kind::OneWay, true) => "one-way up to the sign of zero",
        (Kind::Real, _) => "over the reals",
    }
}

impl Prover {
    /// `command` starts a solver. Verdicts are kept in the directory `cache`, if there is one.
    pub fn new(command: &str, cache: Option<PathBuf>) -> Self {
        Self { command: command.to_owned(), cache, idle: Mutex::default() }
    }

    fn entry(&self, sense: Sense, instances: &[Instance]) -> Option<cache::Entry> {
        Some(cache::Entry::new(self.cache.clone()?, &self.command, sense, instances))
    }

    /// The verdict on `rule`, if it has passed before.
    pub fn cached(&self, rule: &Rule) -> Option<Verdict> {
        self.entry(sense(rule), &rule.instances())?.read()
    }

    pub fn verify(&self, rule: &Rule) -> Result<Verdict, SolverError> {
        let (sense, instances) = (sense(rule), rule.instances());
        let entry = self.entry(sense, &instances);
        if let Some(verdict) = entry.as_ref().and_then(cache::Entry::read) {
            return Ok(verdict);
        }
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let mut solver = idle.unwrap_or_else(|| Solver::new(&self.command));
        solver.forget();
        let verdict = match settle(instances, sense, &mut solver) {
            Ok(verdict) | Err(Stop::Failed(verdict)) => verdict,
            Err(Stop::Solver(error)) => return Err(error),
        };
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(solver);
        }
        if let Some(entry) = entry.filter(|_| verdict.passes()) {
            entry.write(&verdict);
        }
        Ok(verdict)
    }
}

fn settle(
    mut instances: Vec<Instance>,
    sense: Sense,
    solver: &mut Solver,
) -> Result<Verdict, Stop> {
    let theory = if sense.kind == Kind::Real { Theory::Real } else { Theory::Ieee };
    let has = |instance: &Instance, ty| instance.ids().any(|id| instance.ty(id) == ty);
    // Reals have no width, and a half has too few digits to tell which number a literal means.
    if theory == Theory::Real && !instances.iter().all(|instance| has(instance, Ty::F16)) {
        instances.retain(|instance| !has(instance, Ty::F16));
    }
    let claims: Option<Vec<Claim>> = instances.iter().map(|each| Claim::new(each, sense)).collect();
    let mut claims = claims.ok_or(Stop::Failed(Verdict::TooManyChoices))?;
    if theory != Theory::Real {
        // A counterexample reads best in 32 bits.
        claims.sort_by_key(|claim| claim.types.iter().filter(|ty| ty.width() != 32).count());
        claims.iter().try_for_each(|claim| Attempt::new(claim, solver, theory).screen())?;
    }
    claims.sort_by_key(|claim| sample::total_width(&claim.types));
    let mut methods = BTreeMap::new();
    for claim in &claims {
        let hopeless = methods.contains_key(&Method::Sampled);
        *methods.entry(Attempt::new(claim, solver, theory).settle(hopeless)?).or_default() += 1;
    }
    Ok(Verdict::of(methods))
}
