//! Runs one entry point of two modules until there is a verdict.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashSet;

use super::cell::Kind;
use super::compare::{Grade, compare};
use super::decode::{Request, Unsupported, decode, limits};
use super::explore::Example;
use super::hunt::hunt;
use super::inputs::{Hints, Inputs, Recipe};
use super::limits::Limits;
use super::noise::find_noise;
use super::program::Program;
use super::progress::{Progress, evidence_of_excess};
use super::random::mix;
use super::report::{Cause, Difference, Input, Mismatch, Runs};
use super::run::{End, Machine, Tracking};
use super::settings::{Settings, Tolerance};
use crate::spirv::{Inst, Module, Op};

/// How many runs share one choice of specialization constants.
const BATCH: u64 = 8;
/// Of this many hunting runs, the first has new inputs, and each other steers the one before.
const CHAIN: u64 = 4;
/// A doubtful share of misses is sampled up to this many times as long.
const PATIENCE: u64 = 16;
/// The steps that a run may take at first, at most, and on average.
const FIRST_STEPS: u64 = 30_000;
const MOST_STEPS: u64 = 8_000_000;
const MEAN_STEPS: u64 = 6_000;
/// The odds of a false alarm are below 1 in 20,000 at each look, and 1 in 100 at the last.
const EVIDENCE: f64 = 10.0;
const LAST_EVIDENCE: f64 = 4.7;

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
    /// For each ordinary run, the worst relative error of each side.
    pub errors: Vec<[f64; 2]>,
    /// For each block of the original: its instructions, and whether it ran.
    pub blocks: Vec<(u32, bool)>,
}

/// One entry point, in the original and in the new module.
pub struct Judge<'a> {
    pub modules: [&'a Module; 2],
    pub entries: [&'a Inst; 2],
    pub settings: &'a Settings,
    pub hints: &'a Hints,
}

/// Both programs under one specialization.
struct Pair {
    programs: [Program; 2],
    machines: [Machine; 2],
}

impl Judge<'_> {
    pub fn run(&self, tally: &mut Tally) -> Finding {
        let prepared = limits(self.request(0, None), &self.settings.assumptions)
            .map_err(|cause| (SIDES[0], cause))
            .and_then(|limits| Ok((limits, self.decode(None)?)));
        let (limits, mut default) = match prepared {
            Ok(prepared) => prepared,
            Err((side, cause)) => return Finding::NotJudged(format!("in {side}, {cause}")),
        };
        let mut progress = Progress::new(default.programs[0].block_sizes.len());
        let finding = match self.find_difference(&mut default, &limits, &mut progress) {
            Some(difference) => Finding::Different(difference),
            None => without_difference(&progress.runs),
        };
        let sizes = default.programs[0].block_sizes.iter().copied();
        tally.blocks.extend(sizes.zip(progress.explorer.entered()));
        tally.runs.add(&progress.runs);
        tally.errors.append(&mut progress.errors);
        finding
    }

    fn request(&self, side: usize, specialization: Option<u64>) -> Request<'_> {
        Request {
            module: self.modules[side],
            entry: self.entries[side],
            specialization,
            tracks_latitude: side == 0 && self.settings.float != Tolerance::Exact,
            original: self.modules[0],
        }
    }

    fn decode(&self, seed: Option<u64>) -> Result<Pair, (&'static str, Unsupported)> {
        let side = |side| decode(self.request(side, seed)).map_err(|cause| (SIDES[side], cause));
        let programs = [side(0)?, side(1)?];
        let mut machines = programs.each_ref().map(Machine::new);
        if self.hunts() {
            machines[0].tracker.tracking = Tracking::Bound;
        }
        Ok(Pair { machines, programs })
    }

    fn hunts(&self) -> bool {
        self.settings.float == Tolerance::Module
    }

    /// Some values make no program, such as one with a huge array.
    fn specialized(&self, seed: u64, limits: &Limits) -> Option<Pair> {
        let pair = self.decode(Some(seed)).ok()?;
        limits.admits_workgroup(pair.programs[0].workgroup_size).then_some(pair)
    }

    fn find_difference(
        &self,
        default: &mut Pair,
        limits: &Limits,
        progress: &mut Progress,
    ) -> Option<Box<Difference>> {
        let wanted = u64::from(self.settings.runs);
        let is_specializable = self.modules.iter().any(|module| is_specializable(module));
        for batch in 0.. {
            // Batches take turns: default constants, other constants, then two of variations.
            let parent = progress.explorer.suggest(self.settings.seed).filter(|_| batch % 4 >= 2);
            let seed = (is_specializable && batch % 2 == 1).then(|| mix(self.settings.seed, batch));
            let specialization = parent.map_or(seed, |parent| parent.specialization);
            let mut specialized = specialization.and_then(|seed| self.specialized(seed, limits));
            let pair = specialized.as_mut().unwrap_or(default);
            let (seed, first) = (self.settings.seed, progress.plain_runs);
            let count = if first < wanted { BATCH.min(wanted - first) } else { BATCH };
            let mut recipe = Recipe::fresh(seed, first);
            for turn in 0..if self.hunts() { 2 * count } else { count } {
                let tape = &pair.machines[0].tracker.tape;
                let (run, is_hunt) = (first + turn % count, turn >= count);
                if turn == count && tape.last() == 0 {
                    break;
                }
                let is_steered = is_hunt && !run.is_multiple_of(CHAIN);
                let steered = is_steered.then(|| hunt(recipe, tape, mix(seed, run))).flatten();
                recipe = steered.unwrap_or_else(|| match parent {
                    Some(parent) => parent.recipe.varied(if is_hunt { !run } else { run }),
                    None if is_hunt => Recipe::harsh(seed, !run, run / CHAIN + batch / 4),
                    None => Recipe::fresh(seed, run),
                });
                let example = Example { recipe, specialization };
                if let Some(wrong) = self.once(pair, limits, example, is_hunt, progress) {
                    return Some(wrong);
                }
            }
            let Runs { ordinary, outside_tolerance, judged, .. } = progress.runs;
            let total = progress.plain_runs;
            let effort = (total / wanted).max(progress.steps / (wanted * MEAN_STEPS));
            let evidence = evidence_of_excess(outside_tolerance, ordinary);
            let is_last = effort >= PATIENCE;
            let needed = if is_last { LAST_EVIDENCE } else { EVIDENCE };
            if evidence > needed && progress.first_miss.is_some() {
                return progress.first_miss.take();
            }
            let is_thin = judged * 16 < wanted || batch == 0 && wanted > total;
            if is_last || effort >= 1 && evidence == 0.0 && !(is_thin && effort < PATIENCE / 2) {
                break;
            }
        }
        None
    }

    /// Makes the next run, and returns a difference that needs no statistics.
    fn once(
        &self,
        pair: &mut Pair,
        limits: &Limits,
        example: Example,
        is_hunt: bool,
        progress: &mut Progress,
    ) -> Option<Box<Difference>> {
        let run = progress.runs.total;
        let [size, new_size] = pair.programs.each_ref().map(|program| program.workgroup_size);
        let mut inputs = Inputs::new(example.recipe, size, self.hints, limits);
        if let Some(preshader) = &self.settings.preshader {
            inputs.preshade(preshader, &pair.programs[0].specialized);
        }
        let lengths = pair.programs.each_ref().map(|program| program.steps.len() as u64);
        let limit = (FIRST_STEPS << (2 * progress.raises)).min(MOST_STEPS) + 2 * lengths[0];
        let [old, new] = &mut pair.machines;
        old.run(&pair.programs[0], &inputs, limit);
        let slack = if old.trace.end == End::Finished { 32 } else { 1 };
        let new_limit = slack * old.trace.steps + 2 * lengths[1] + FIRST_STEPS;
        new.run(&pair.programs[1], &inputs, new_limit);
        let mut comparison = compare(&old.trace, &new.trace, self.settings.float);
        if comparison.grade < Grade::Wrong
            && comparison.has_moved
            && old.trace.incidents.uniform_cancellation
            && let Some(noise) = find_noise(&pair.programs, &inputs, [limit, new_limit], &old.trace)
        {
            (comparison.grade, comparison.mismatch) = (Grade::Wrong, Some(noise));
        }
        if size != new_size {
            let [old, new] = [size, new_size].map(|size| format!("{size:?}"));
            comparison.grade = Grade::Wrong;
            comparison.mismatch =
                Some(Mismatch::new(Cause::Interface, "workgroup size".into(), old, new));
        }
        progress.count(old, &comparison, example, is_hunt);

        let is_wrong = comparison.grade == Grade::Wrong;
        let is_first_miss = example.recipe.is_ordinary() && progress.first_miss.is_none();
        let mismatch = comparison.mismatch.filter(|_| is_wrong || is_first_miss)?;
        let entry_point = self.entries[0].string(2);
        let inputs = inputs_read(old, &pair.programs[0], &inputs, limit);
        progress.first_miss = Some(Box::new(Difference { mismatch, entry_point, run, inputs }));
        progress.first_miss.take_if(|_| is_wrong)
    }
}

/// Runs that found no difference show something only if some of them were judged.
fn without_difference(runs: &Runs) -> Finding {
    if runs.judged > 0 {
        return Finding::Same;
    }
    let reason = if runs.unfinished * 2 > runs.total {
        "the original does not finish"
    } else if runs.undefined * 2 > runs.total {
        "the original has undefined behaviour on these inputs"
    } else {
        "no run gave a defined result to compare"
    };
    Finding::NotJudged(reason.into())
}

fn is_specializable(module: &Module) -> bool {
    let spec_id = Decoration::SpecId as u32;
    module.annotations.iter().any(|inst| inst.op == Op::Decorate && inst.word(1) == spec_id)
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
    read.filter(|&(address, ty, bits)| ty.kind != Kind::Handle && seen.insert((address, bits)))
        .map(|(address, ty, bits)| Input { place: address.to_string(), value: ty.show(bits) })
        .take(MOST)
        .collect()
}
