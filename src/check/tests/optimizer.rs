//! The optimizer on generated shaders and on damaged ones.
//!
//! `SATURA_GENERATED=N` makes a long run, from `SATURA_SEED` on.

use std::collections::BTreeSet;

use super::generate::{Audience, generate};
use super::shrink::shrink;
use super::tools::{bytes_of, listing, load, repository, setting, validate};
use crate::check::{Cause, Settings, Tolerance, Verdict, check};
use crate::cost::Target;
use crate::files;
use crate::optimize::{Error, FloatMode, Optimizer, Options};
use crate::panics::catch_panic;
use crate::preshader::PreshaderOptions;
use crate::research::Source;
use crate::research::explain::explain;
use crate::spirv::Module;
use crate::survey::Survey;

const TARGETS: [&str; 11] = [
    "rdna2", "gcn5", "rdna3", "rdna4", "generic", "rdna2", "intel", "nvidia", "adreno", "apple",
    "mali",
];
const QUICK_RUN: u64 = 1200;
/// How many modules get `spirv-val` before it is sampled.
const ALL_VALIDATED: u64 = 400;
const MOST_FAULTS: usize = 20;

struct Trial {
    optimizer: Optimizer,
    settings: Settings,
    validates: bool,
}

#[derive(Debug, PartialEq)]
enum Fault {
    Panic,
    Refused,
    Invalid,
    Contradiction,
    Different(Cause),
}

/// The rules behind a result that is changed and judged the same, or else what went wrong.
type Outcome = Result<Option<Vec<String>>, (Fault, String)>;

impl Trial {
    /// The seed also picks the float mode, the target and whether extraction is random.
    fn new(seed: u64, defaults: &Options, validates: bool) -> Self {
        let is_exact = seed.is_multiple_of(2);
        let target = Target::builtin(TARGETS[seed as usize % TARGETS.len()]).unwrap();
        let options = Options {
            float: if is_exact { FloatMode::Exact } else { FloatMode::Module },
            scramble: (seed % 4 < 2).then_some(seed),
            target: if seed.is_multiple_of(7) { target.without("bfe").unwrap() } else { target },
            ..defaults.clone()
        };
        let float = if is_exact { Tolerance::Exact } else { Tolerance::Module };
        let settings =
            Settings { float, runs: if is_exact { 48 } else { 32 }, seed, ..Settings::default() };
        Self { optimizer: Optimizer::new(options), settings, validates }
    }

    fn run(&self, module: &Module) -> Outcome {
        let before = module.write();
        let (after, report) = self.optimizer.optimize_spirv(&before).map_err(|error| {
            let is_panic = matches!(error, Error::Internal(_));
            (if is_panic { Fault::Panic } else { Fault::Refused }, error.to_string())
        })?;
        let fault = |fault, text: String| {
            Err((fault, format!("{text}\n{:?}\nafter:\n{}", report.rules, listing(&after))))
        };
        if report.contradictions > 0 {
            return fault(Fault::Contradiction, report.notes.join("; "));
        }
        if after == before {
            return Ok(None);
        }
        let read = Module::read(&after).map_err(|error| error.to_string());
        let optimized = match read.and_then(|read| {
            if self.validates { validate(&after).map(|()| read) } else { Ok(read) }
        }) {
            Ok(optimized) => optimized,
            Err(complaint) => return fault(Fault::Invalid, complaint),
        };
        let checked = check(
            module,
            &optimized,
            &Settings { preshader: report.preshader.clone(), ..self.settings.clone() },
        );
        match (checked.difference, checked.reason) {
            (Some(found), _) => {
                let inputs: Vec<_> = found
                    .inputs
                    .iter()
                    .take(12)
                    .map(|input| format!("{} = {}", input.place, input.value))
                    .collect();
                let text =
                    format!("{:?}\n{:?}\n{}", found.mismatch, checked.runs, inputs.join("\n"));
                fault(Fault::Different(found.mismatch.cause), text)
            }
            (_, Some(reason)) if reason.contains("the new module") => fault(Fault::Invalid, reason),
            _ => Ok((checked.verdict == Verdict::Same).then(|| report.rules.into_keys().collect())),
        }
    }
}

#[test]
fn generated_shaders_keep_their_meaning() {
    try_generated(Audience::Optimizer, &Options::default());
}

#[test]
fn generated_shaders_are_the_same_with_a_preshader() {
    let preshader = Some(PreshaderOptions { max_bytes: 128, ..PreshaderOptions::new(7, 0) });
    try_generated(Audience::Preshader, &Options { preshader, ..Options::default() });
}

fn try_generated(audience: Audience, defaults: &Options) {
    let (first, count) = (setting("SATURA_SEED", 0), setting("SATURA_GENERATED", QUICK_RUN));
    let (mut judged, mut rules, mut faults) = (0, BTreeSet::new(), Vec::new());
    for seed in first..first + count {
        let module = generate(seed, audience);
        let trial = Trial::new(seed, defaults, seed - first < ALL_VALIDATED || seed % 13 == 0);
        match trial.run(&module) {
            Ok(None) => {}
            Ok(Some(used)) => {
                judged += 1;
                rules.extend(used);
            }
            Err((fault, _)) => {
                validate(&module.write())
                    .unwrap_or_else(|error| panic!("seed {seed} is invalid: {error}"));
                let trial = Trial { validates: fault == Fault::Invalid, ..trial };
                let small =
                    shrink(module, |module| trial.run(module).is_err_and(|found| found.0 == fault));
                let text = trial.run(&small).err().map(|found| found.1).unwrap_or_default();
                println!("== seed {seed}: {fault:?}: {text}\nbefore:\n{}", listing(&small.write()));
                faults.push((seed, fault));
            }
        }
        assert!(faults.len() < MOST_FAULTS, "{faults:?}");
    }
    println!(
        "of {count} shaders, {judged} were changed and judged the same, by {} rules",
        rules.len()
    );
    assert_eq!(faults, []);
    assert!(judged >= count / 2 && rules.len() >= 50);
}

/// Nothing is promised of their floats, so there is nothing to compare.
#[test]
fn generated_shaders_stay_valid_with_fast_floats() {
    let optimizer = Optimizer::new(Options { float: FloatMode::Fast, ..Options::default() });
    for seed in 0..ALL_VALIDATED / 2 {
        let (after, report) =
            optimizer.optimize_spirv(&generate(seed, Audience::Optimizer).write()).unwrap();
        assert_eq!((validate(&after), report.contradictions), (Ok(()), 0), "seed {seed}");
    }
}

#[test]
fn shaders_that_once_failed_keep_their_meaning() {
    // A matrix chain under `--without bfe`, and a select that hides a phi's undefined input.
    for (name, seed) in [("lowered-matrix-chain", 52619), ("undefined-phi-input", 85773)] {
        let path = repository(&format!("tests/generated/{name}.spv"));
        let outcome = Trial::new(seed, &Options::default(), true).run(&load(&path));
        assert!(matches!(outcome, Ok(Some(_))), "{name}: {outcome:?}");
    }
}

#[test]
fn generated_shaders_are_explained_and_surveyed() {
    let (first, count) = (setting("SATURA_SEED", 0), setting("SATURA_GENERATED", QUICK_RUN) / 4);
    let (options, file) = (Options::default(), tempfile::NamedTempFile::new().unwrap());
    let (mut changes, mut rows) = (0, 0);
    for seed in first..first + count {
        let bytes = bytes_of(&generate(seed, Audience::Optimizer).write());
        std::fs::write(&file, &bytes).unwrap();
        let studied = catch_panic(|| {
            let explanation = explain(&Source::read(file.path()).unwrap(), &options).unwrap();
            (explanation, Survey::of_spirv(&bytes, &options.assumptions).unwrap())
        });
        let (explanation, survey) = studied.unwrap_or_else(|panic| panic!("seed {seed}: {panic}"));
        changes += explanation.stages.iter().map(|stage| stage.changes.len() as u64).sum::<u64>();
        rows += survey.functions.iter().map(|(_, rows)| rows.len() as u64).sum::<u64>();
    }
    assert!(changes >= count && rows >= count, "{changes} changes and {rows} rows");
}

/// Most of these are invalid, so only a panic or a hang is a fault.
#[test]
fn damaged_modules_are_optimized_checked_or_refused() {
    let root = repository("corpus");
    let names = files::walk(&root, &["spv"]).into_iter().flatten();
    let originals: Vec<Module> = names.map(|name| load(&root.join(name))).collect();
    let (optimizer, settings) = (Optimizer::default(), Settings { runs: 1, ..Settings::default() });
    let (first, count) = (setting("SATURA_SEED", 0), setting("SATURA_DAMAGED", 600));
    let mut readable = 0;
    for seed in first..first + count {
        let mut random = fastrand::Rng::with_seed(seed);
        let generated = generate(seed, Audience::Optimizer);
        let original = if seed % 4 == 0 { random.choice(&originals).unwrap() } else { &generated };
        let mut words = original.write();
        for _ in 0..random.u32(1..4) {
            let at = random.usize(5..words.len());
            let others = [
                words[at] ^ 1,
                words[at].wrapping_add(1),
                random.u32(..original.bound),
                u32::MAX,
                0,
            ];
            words[at] = random.choice(others).unwrap();
        }
        let Ok(damaged) = Module::read(&words) else { continue };
        readable += 1;
        let checked = catch_panic(|| {
            check(original, &damaged, &settings);
            check(&damaged, original, &settings);
        });
        assert!(checked.is_ok(), "seed {seed}: {checked:?}");
        // The optimizer catches its own panics.
        if let Err(Error::Internal(panic)) = optimizer.optimize_spirv(&words) {
            panic!("seed {seed}: {panic}");
        }
    }
    assert!(readable >= count / 10, "only {readable} could be read");
}
