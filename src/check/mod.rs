//! Runs two SPIR-V modules on the same seeded inputs, and compares what they do.
//!
//! The interpreter shares only the reader with the optimizer, so that a mistake in one is not
//! repeated in the other.

mod cell;
mod compare;
mod decode;
mod explore;
mod hunt;
mod inputs;
mod judge;
mod limits;
mod noise;
mod place;
mod program;
mod progress;
mod random;
mod report;
mod run;
mod settings;
#[cfg(test)]
mod tests;

use self::inputs::Hints;
use self::judge::{Finding, Judge, Tally};
pub use self::report::{Cause, Difference, Errors, Mismatch, Report, Verdict};
pub use self::settings::{DEFAULT_RUNS, Settings, Tolerance};
use crate::spirv::{Inst, Module};

/// Judges each entry point of `old` against its namesake in `new`.
pub fn check(old: &Module, new: &Module, settings: &Settings) -> Report {
    let hints = Hints::of(old);
    let mut tally = Tally::default();
    let mut report = Report::default();
    if old.entry_points().next().is_none() {
        (report.verdict, report.reason) =
            (Verdict::NotJudged, Some("there is no entry point".into()));
    }
    for entry in old.entry_points() {
        let is_namesake =
            |other: &&Inst| other.word(0) == entry.word(0) && other.string(2) == entry.string(2);
        let finding = match new.entry_points().find(is_namesake) {
            Some(other) => {
                let (modules, entries) = ([old, new], [entry, other]);
                Judge { modules, entries, settings, hints: &hints }.run(&mut tally)
            }
            None => missing(entry.string(2)),
        };
        match finding {
            Finding::Same => {}
            Finding::NotJudged(reason) => {
                (report.verdict, report.reason) = (Verdict::NotJudged, Some(reason))
            }
            Finding::Different(difference) => {
                (report.verdict, report.reason) = (Verdict::Different, None);
                report.difference = Some(*difference);
                break;
            }
        }
    }
    for (size, entered) in tally.blocks {
        report.instructions += u64::from(size);
        report.instructions_run += u64::from(size) * u64::from(entered);
    }
    let errors = |side: usize| Errors::of(tally.errors.iter().map(|errors| errors[side]));
    Report { runs: tally.runs, old_error: errors(0), new_error: errors(1), ..report }
}

fn missing(entry_point: String) -> Finding {
    let place = format!("entry point {entry_point}");
    let mismatch = Mismatch::new(Cause::Interface, place, "present".into(), "missing".into());
    Finding::Different(Box::new(Difference { mismatch, entry_point, run: 0, inputs: Vec::new() }))
}
