//! Proofs of rules, from the same instances that the optimizer matches.
//!
//! An instance becomes a [`claim`], which is a [`formula`]. The [`strategy`]
//! tests that with the evaluator, and hands it to a [`solver`] as [`smt`] text.

mod choice;
mod claim;
mod formula;
mod lower;
mod maxsat;
mod sample;
mod smt;
mod solver;
mod strategy;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::BTreeMap;
use std::sync::Mutex;

pub use maxsat::{Literal, Problem};
pub use sample::{Sampler, edge_values, powers_and_masks};
pub use solver::SolverError;
pub use verdict::Verdict;

use crate::cache::{Cache, Entry, digest};
use crate::ir::{Flags, Ty};
use crate::rules::{Instance, Kind, Rule};
use claim::{Claim, Sense};
use smt::Theory;
use solver::{Answer, Effort, Solver};
use strategy::{Attempt, Stop};
use verdict::Method;

pub const DEFAULT_SOLVER: &str = "z3";
/// Raise this with any change to what is claimed of a rule, or to how it is encoded.
const ENCODING_VERSION: &str = "3";
/// About twenty seconds.
const OPTIMUM_EFFORT: Effort = Effort(40_000_000);

/// Verifies rules. Threads may share one.
pub struct Prover {
    command: String,
    cache: Option<Cache>,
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
    /// `command` starts a solver. Verdicts that pass may be kept in the user's cache directory.
    pub fn new(command: &str, is_cached: bool) -> Self {
        let context = digest([env!("CARGO_PKG_VERSION"), ENCODING_VERSION, command]);
        let directory = dirs::cache_dir().filter(|_| is_cached);
        let cache = directory.map(|user| Cache::new(user.join("satura/proofs"), context));
        Self { command: command.to_owned(), cache, idle: Mutex::default() }
    }

    /// A rule's name and spelling are left out, so that renaming it costs nothing.
    fn entry(&self, sense: Sense, instances: &[Instance]) -> Option<Entry> {
        let cache = self.cache.as_ref()?;
        let claims: String = instances.iter().map(|each| format!("{sense:?} {each}\n")).collect();
        Some(cache.entry(&[claims.as_bytes()]))
    }

    /// The verdict on `rule`, if it has passed before.
    pub fn cached(&self, rule: &Rule) -> Option<Verdict> {
        Some(self.entry(sense(rule), &rule.instances())?.load()?.0)
    }

    pub fn verify(&self, rule: &Rule) -> Result<Verdict, SolverError> {
        let (sense, instances) = (sense(rule), rule.instances());
        let entry = self.entry(sense, &instances);
        if let Some((verdict, _)) = entry.as_ref().and_then(Entry::load) {
            return Ok(verdict);
        }
        let verdict = match self.with_solver(|solver| settle(instances, sense, solver)) {
            Ok(verdict) | Err(Stop::Failed(verdict)) => verdict,
            Err(Stop::Solver(error)) => return Err(error),
        };
        if let Some(entry) = entry.filter(|_| verdict.passes()) {
            // A cache that cannot be written costs only time.
            _ = entry.store(&verdict, &[]);
        }
        Ok(verdict)
    }

    /// The least sum of weights, unless the solver gives up or nothing meets the clauses.
    pub fn minimize(&self, problem: &Problem) -> Result<Option<i64>, SolverError> {
        let answer = self.with_solver(|solver| solver.check(&problem.query(), OPTIMUM_EFFORT))?;
        let Answer::Possible(model) = answer else { return Ok(None) };
        Ok(Some(model.iter().filter(|it| it.1.bits != 0).map(|it| problem.weight(it.0)).sum()))
    }

    fn with_solver<T>(&self, work: impl FnOnce(&mut Solver) -> T) -> T {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let mut solver = idle.unwrap_or_else(|| Solver::new(&self.command));
        solver.forget();
        let result = work(&mut solver);
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(solver);
        }
        result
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
