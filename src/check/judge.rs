//! Runs one entry point of two modules until there is a verdict.

use rustc_hash::FxHashSet;

use super::Settings;
use super::cell::mix;
use super::compare::{Comparison, Grade, compare};
use super::decode::{Request, Unsupported, decode, limits};
use super::explore::{Example, Explorer};
use super::inputs::{Hints, Inputs, Recipe};
use super::limits::Limits;
use super::program::Program;
use super::report::{Cause, Difference, Input, Mismatch, Runs};
use super::run::{End, Machine};
use crate::spirv::{Inst, Module};

/// The share of ordinary runs that may fall outside the tolerance.
const ALLOWED_MISSES: f64 = 0.01;
/// How many runs share one choice of specialization constants.
const BATCH: u64 = 8;
/// A doubtful share of misses is sampled up to this many times as long.
const PATIENCE: u64 = 16;
/// The steps that a run may take at first, at most, and on average.
const FIRST_STEPS: u64 = 30_000;
const MOST_STEPS: u64 = 8_000_000;
const MEAN_STEPS: u64 = 6_000;

const SIDES: [&str; 2] = ["the original", "the new module"];

pub enum Finding {
    Same,
    NotJudged(String),
    Different(Box<Difference>),
}

/// What all entry points of a pair add to.
#[derive(Default)]
pub struct Tally {
    pub runs: Runs,
    pub errors: Vec<[f64; 2]>,
    /// For each block of the original: its instructions, and whether it ran.
    pub blocks: Vec<(u32, bool)>,
}

pub struct Judge<'a> {
    pub modules: [&'a Module; 2],
    pub entries: [&'a Inst; 2],
    pub settings: &'a Settings,
    pub hints: &'a Hints,
    /// Filled in by [`Self::run`].
    pub limits: Limits,
}

/// Both programs under one specialization.
struct Pair {
    programs: [Program; 2],
    machines: [Machine; 2],
}

struct Progress {
    runs: Runs,
    steps: u64,
    /// How many times the limit on steps has been raised.
    raises: u32,
    finished: u64,
    first_miss: Option<Box<Difference>>,
    explorer: Explorer,
}

impl Judge<'_> {
    pub fn run(mut self, tally: &mut Tally) -> Finding {
        let limits = limits(self.request(0, None), &self.settings.assumptions)
            .map_err(|cause| (SIDES[0], cause));
        let mut default =
            match limits.map(|limits| self.limits = limits).and_then(|()| self.decode(None)) {
                Ok(pair) => pair,
                Err((side, cause)) => return Finding::NotJudged(format!("in {side}, {cause}")),
            };
        let explorer = Explorer::new(default.programs[0].block_sizes.len());
        let (runs, steps, raises, finished, first_miss) = Default::default();
        let mut progress = Progress { runs, steps, raises, finished, first_miss, explorer };
        let finding = self.sample(&mut default, &mut progress, tally);
        let sizes = default.programs[0].block_sizes.iter().copied();
        tally.blocks.extend(sizes.zip(progress.explorer.entered()));
        tally.runs.add(&progress.runs);
        finding
    }

    fn request(&self, side: usize, specialization: Option<u64>) -> Request<'_> {
        Request {
            module: self.modules[side],
            entry: self.entries[side],
            specialization,
            tracks_latitude: side == 0 && !self.settings.is_exact,
            original: self.modules[0],
        }
    }

    fn decode(&self, seed: Option<u64>) -> Result<Pair, (&'static str, Unsupported)> {
        let side = |side| decode(self.request(side, seed)).map_err(|cause| (SIDES[side], cause));
        let programs = [side(0)?, side(1)?];
        Ok(Pair { machines: programs.each_ref().map(Machine::new), programs })
    }

    /// Some values make no program, such as one with a huge array.
    fn specialized(&self, seed: u64) -> Option<Pair> {
        let pair = self.decode(Some(seed)).ok()?;
        self.limits.admits_workgroup(pair.programs[0].workgroup_size).then_some(pair)
    }

    fn sample(&self, default: &mut Pair, progress: &mut Progress, tally: &mut Tally) -> Finding {
        let wanted = u64::from(self.settings.runs);
        let is_specializable = self.modules.iter().any(|module| is_specializable(module));
        for batch in 0.. {
            // Batches take turns: default constants, other constants, and twice variations of a run.
            let parent = progress.explorer.suggest(self.settings.seed).filter(|_| batch % 4 >= 2);
            let seed = (is_specializable && batch % 2 == 1).then(|| mix(self.settings.seed, batch));
            let specialization = parent.map_or(seed, |parent| parent.specialization);
            let mut specialized = specialization.and_then(|seed| self.specialized(seed));
            let pair = specialized.as_mut().unwrap_or(default);
            let left = wanted.checked_sub(progress.runs.total).filter(|&left| left > 0);
            let wrong = (0..left.map_or(BATCH, |left| left.min(BATCH))).find_map(|_| {
                let run = progress.runs.total;
                let recipe = parent.map_or(Recipe::fresh(self.settings.seed, run), |parent| {
                    parent.recipe.varied(run)
                });
                self.once(pair, Example { recipe, specialization }, progress, tally)
            });
            if let Some(difference) = wrong {
                return Finding::Different(difference);
            }
            let Runs { total, ordinary, outside_tolerance, judged, .. } = progress.runs;
            let effort = (total / wanted).max(progress.steps / (wanted * MEAN_STEPS));
            let evidence = evidence_of_excess(outside_tolerance, ordinary);
            let is_last = effort >= PATIENCE;
            // The odds of a false alarm are below 1 in 20,000 at each look, and 1 in 100 at the last.
            if evidence > if is_last { 4.7 } else { 10.0 }
                && let Some(difference) = progress.first_miss.take()
            {
                return Finding::Different(difference);
            }
            let is_thin = judged * 16 < wanted || batch == 0 && wanted > BATCH;
            if is_last || effort >= 1 && evidence == 0.0 && !(is_thin && effort < PATIENCE / 2) {
                break;
            }
        }
        let Runs { total, judged, unfinished, undefined, .. } = progress.runs;
        match judged {
            0 if unfinished * 2 > total => {
                Finding::NotJudged("the original does not finish".into())
            }
            0 if undefined * 2 > total => {
                Finding::NotJudged("the original has undefined behaviour on these inputs".into())
            }
            0 => Finding::NotJudged("no run gave a defined result to compare".into()),
            _ => Finding::Same,
        }
    }

    /// Makes the next run, and returns a difference that needs no statistics.
    fn once(
        &self,
        pair: &mut Pair,
        example: Example,
        progress: &mut Progress,
        tally: &mut Tally,
    ) -> Option<Box<Difference>> {
        let run = progress.runs.total;
        let [size, new_size] = pair.programs.each_ref().map(|program| program.workgroup_size);
        let inputs = Inputs::new(example.recipe, size, self.hints, &self.limits);
        let lengths = pair.programs.each_ref().map(|program| program.steps.len() as u64);
        let limit = (FIRST_STEPS << (2 * progress.raises)).min(MOST_STEPS) + 2 * lengths[0];
        let [old, new] = &mut pair.machines;
        old.run(&pair.programs[0], &inputs, limit);
        let slack = if old.trace.end == End::Finished { 32 } else { 1 };
        new.run(&pair.programs[1], &inputs, slack * old.trace.steps + 2 * lengths[1] + FIRST_STEPS);
        let mut comparison = compare(&old.trace, &new.trace);
        if size != new_size {
            let [old, new] = [size, new_size].map(|size| format!("{size:?}"));
            comparison.grade = Grade::Wrong;
            comparison.mismatch =
                Some(Mismatch::new(Cause::Interface, "workgroup size".into(), old, new));
        }
        // A shader with nothing to show is judged by running to its end.
        let is_mute = old.trace.end == End::Finished
            && old.trace.effects.is_empty()
            && old.trace.outputs.is_empty()
            && old.entered.iter().all(|&entered| entered);
        let is_ordinary = example.recipe.is_ordinary();
        progress.count(old, &comparison, example, is_mute);
        tally.errors.extend(comparison.errors.filter(|_| is_ordinary));

        let is_wrong = comparison.grade == Grade::Wrong;
        let is_first_miss = is_ordinary && progress.first_miss.is_none();
        let mismatch = comparison.mismatch.filter(|_| is_wrong || is_first_miss)?;
        let entry_point = self.entries[0].string(2);
        let inputs = inputs_read(old, &pair.programs[0], &inputs, limit);
        progress.first_miss = Some(Box::new(Difference { mismatch, entry_point, run, inputs }));
        progress.first_miss.take_if(|_| is_wrong)
    }
}

impl Progress {
    fn count(&mut self, old: &Machine, comparison: &Comparison, example: Example, is_mute: bool) {
        let is_ordinary = example.recipe.is_ordinary();
        let (runs, trace) = (&mut self.runs, &old.trace);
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
        let is_telling = is_judged && trace.end == End::Finished;
        self.explorer.record(&old.entered, is_telling.then_some(example));
        self.steps += trace.steps;
        self.finished += u64::from(is_telling);
        // Long runs are worth their time only if short ones show little.
        let is_starved = runs.unfinished > 2 * u64::from(self.raises + 1) + 2 * self.finished;
        self.raises += u32::from(trace.end == End::OutOfSteps && is_starved && self.raises < 5);
    }
}

impl Runs {
    fn add(&mut self, other: &Self) {
        self.total += other.total;
        self.judged += other.judged;
        self.ordinary += other.ordinary;
        self.outside_tolerance += other.outside_tolerance;
        self.new_nan_or_infinity += other.new_nan_or_infinity;
        self.diverged += other.diverged;
        self.unfinished += other.unfinished;
        self.undefined += other.undefined;
    }
}

fn is_specializable(module: &Module) -> bool {
    let spec_id = rspirv::spirv::Decoration::SpecId as u32;
    module
        .annotations
        .iter()
        .any(|inst| inst.op == crate::spirv::Op::Decorate && inst.word(1) == spec_id)
}

/// Chernoff's bound: if the true share of misses is allowed, this many or more happen with a
/// probability below `exp(-evidence)`.
fn evidence_of_excess(misses: u64, runs: u64) -> f64 {
    let expected = ALLOWED_MISSES * runs as f64;
    let term =
        |seen: f64, expected: f64| if seen > 0.0 { seen * libm::log(seen / expected) } else { 0.0 };
    if misses as f64 <= expected {
        return 0.0;
    }
    term(misses as f64, expected) + term((runs - misses) as f64, runs as f64 - expected)
}

/// Repeats a run to list its inputs.
fn inputs_read(
    machine: &mut Machine,
    program: &Program,
    inputs: &Inputs<'_>,
    limit: u64,
) -> Vec<Input> {
    const MOST: usize = 1000;
    machine.inputs_read = Some(program.specialized.clone());
    machine.run(program, inputs, limit);
    let mut seen = FxHashSet::default();
    let read = machine.inputs_read.take().into_iter().flatten();
    read.filter(|&(address, ty, bits)| {
        ty.kind != super::cell::Kind::Handle && seen.insert((address, bits))
    })
    .map(|(address, ty, bits)| Input { place: address.to_string(), value: ty.show(bits) })
    .take(MOST)
    .collect()
}
