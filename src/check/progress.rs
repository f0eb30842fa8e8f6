//! What the runs of one entry point have shown so far.

use super::compare::{Comparison, Grade};
use super::explore::{Example, Explorer};
use super::report::{Difference, Runs};
use super::run::{End, Machine};

/// The share of ordinary runs that may fall outside the tolerance.
const ALLOWED_MISSES: f64 = 0.01;

#[derive(Default)]
pub struct Progress {
    pub runs: Runs,
    pub errors: Vec<[f64; 2]>,
    /// The runs that did not hunt, and their steps. Hunts come on top of what was asked for.
    pub plain_runs: u64,
    pub steps: u64,
    /// How many times the limit on steps has been raised.
    pub raises: u32,
    /// The runs that were judged and ran to their end.
    finished: u64,
    pub first_miss: Option<Box<Difference>>,
    pub explorer: Explorer,
}

impl Progress {
    pub fn new(blocks: usize) -> Self {
        Self { explorer: Explorer::new(blocks), ..Self::default() }
    }

    pub fn count(
        &mut self,
        old: &Machine,
        comparison: &Comparison,
        example: Example,
        is_hunt: bool,
    ) {
        let is_ordinary = example.recipe.is_ordinary();
        let (runs, trace) = (&mut self.runs, &old.trace);
        // A shader with nothing to show is judged by running to its end.
        let is_mute = trace.end == End::Finished
            && trace.effects.is_empty()
            && trace.outputs.is_empty()
            && old.entered.iter().all(|&entered| entered);
        let is_judged = comparison.agreed > 0 || comparison.grade >= Grade::Miss || is_mute;
        let is_undefined =
            matches!(trace.end, End::Lost(_)) || trace.incidents.undefined_behaviour.is_some();
        runs.add(&Runs {
            total: 1,
            judged: is_judged.into(),
            ordinary: (is_judged && is_ordinary).into(),
            outside_tolerance: (is_ordinary && comparison.grade == Grade::Miss).into(),
            new_nan_or_infinity: comparison.has_new_special.into(),
            diverged: comparison.diverged.into(),
            unfinished: (trace.end == End::OutOfSteps).into(),
            undefined: is_undefined.into(),
        });
        self.errors.extend(comparison.errors.filter(|_| is_ordinary));
        let is_telling = is_judged && trace.end == End::Finished;
        if !is_hunt {
            self.explorer.record(&old.entered, is_telling.then_some(example));
            self.plain_runs += 1;
            self.steps += trace.steps;
        }
        self.finished += u64::from(is_telling);
        // Long runs are worth their time only if short ones show little.
        let is_starved = runs.unfinished > 2 * u64::from(self.raises + 1) + 2 * self.finished;
        self.raises += u32::from(trace.end == End::OutOfSteps && is_starved && self.raises < 5);
    }
}

/// Chernoff's bound: if the true share of misses is allowed, this many or more happen with a
/// probability below `exp(-evidence)`.
pub fn evidence_of_excess(misses: u64, runs: u64) -> f64 {
    let expected = ALLOWED_MISSES * runs as f64;
    let term =
        |seen: f64, expected: f64| if seen > 0.0 { seen * libm::log(seen / expected) } else { 0.0 };
    if misses as f64 <= expected {
        return 0.0;
    }
    term(misses as f64, expected) + term((runs - misses) as f64, runs as f64 - expected)
}
