//! `satura check`.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::failure::{Failure, Outcome};
use super::settings::WgslArguments;
use super::terminal::{self, Threads, counted};
use super::{report, settings};
use crate::batch::{self, Pair};
use crate::check::{self, Difference, Errors, Mismatch, Report, Settings, Tolerance, Verdict};
use crate::files;

const INPUTS_SHOWN: usize = 24;

const EXAMPLES: &str = "\
Examples:
  satura check a.spv a.opt.spv
  satura check shaders optimized --float exact     after `satura opt --float exact`
  satura check a.spv a.opt.spv --runs 5000 --seed 7

The exit status is 1 if there is a difference, a file cannot be read, or nothing could be judged.";

/// Run two files or trees on generated inputs, and compare what they do
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    sides: Sides,
    /// How closely floats must agree
    #[arg(long, value_enum, value_name = "MODE", default_value_t = Tolerance::Module)]
    float: Tolerance,
    /// Runs for each entry point. Slow shaders get fewer, and doubtful ones more
    #[arg(long, value_name = "N", default_value_t = check::DEFAULT_RUNS)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Choose other inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Keep inputs within the promises of this file, as given to `satura opt`
    #[arg(long, value_name = "FILE")]
    assume: Option<PathBuf>,
    /// Print every figure of every shader as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    wgsl: WgslArguments,
}

#[derive(clap::Args)]
pub struct Sides {
    /// The original file, or a tree of them
    old: PathBuf,
    /// The optimized file or tree
    new: PathBuf,
}

impl Sides {
    /// The pairs to `verb`, if they are `wanted`, and the number of files that are no shaders.
    pub fn pairs(
        &self,
        verb: &str,
        wanted: impl Fn(&Pair) -> bool,
    ) -> Result<(Vec<Pair>, u64), Failure> {
        let (mut pairs, skipped) = batch::pairs(&self.old, &self.new).map_err(Failure::input)?;
        pairs.retain(wanted);
        if pairs.is_empty() {
            let old = self.old.display();
            return Err(Failure::input(format!(
                "{old}: there is no .spv file or other shader to {verb}"
            )));
        }
        Ok((pairs, skipped))
    }
}

#[derive(Serialize)]
struct Shader {
    name: String,
    #[serde(flatten)]
    report: Report,
}

#[derive(Serialize)]
struct Unread {
    name: String,
    error: String,
}

#[derive(Serialize)]
struct Results {
    float: Tolerance,
    seed: u64,
    shaders: Vec<Shader>,
    failed: Vec<Unread>,
    /// The files of the tree that are no shaders.
    skipped: u64,
}

impl Results {
    fn count(&self, verdict: Verdict) -> usize {
        self.shaders.iter().filter(|shader| shader.report.verdict == verdict).count()
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { sides, float, runs, seed, assume, json, threads, wgsl } = arguments;
    let assumptions = settings::assumptions(assume.as_deref())?;
    let ((pairs, skipped), wgsl) = (sides.pairs("check", |_| true)?, wgsl.options());
    let settings = Settings { float, runs, seed, assumptions, preshader: None };
    let reports = threads.run(false, |pool| {
        pool.map(
            &pairs,
            |pair| files::size(&pair.old),
            |pair| batch::check_pair(pair, &settings, &wgsl),
        )
    });

    let mut results = Results { float, seed, shaders: Vec::new(), failed: Vec::new(), skipped };
    for (Pair { name, .. }, report) in pairs.into_iter().zip(reports.map_err(Failure::input)?) {
        match report.unwrap_or_else(|panicked| Err(format!("{name}: {panicked}"))) {
            Ok(report) => results.shaders.push(Shader { name, report }),
            Err(error) => {
                terminal::error(&error);
                results.failed.push(Unread { name, error });
            }
        }
    }
    let summary = || text(&results) + &report::tallies(&[(skipped, report::SKIPPED)]);
    terminal::print(if json { terminal::json(&results)? } else { summary() })?;
    Ok(results.failed.is_empty()
        && results.count(Verdict::Different) == 0
        && results.count(Verdict::Same) > 0)
}

fn percent(part: u64, whole: u64) -> u64 {
    (100 * part).checked_div(whole).unwrap_or(0)
}

fn text(results: &Results) -> String {
    let Results { shaders, failed, .. } = results;
    if shaders.len() + failed.len() == 1 {
        return shaders.iter().map(shader).collect();
    }
    let notable = shaders.iter().filter(|shader| shader.report.verdict != Verdict::Same);
    let sum =
        |figure: fn(&Report) -> u64| shaders.iter().map(|shader| figure(&shader.report)).sum();
    let mut text: String = notable.map(shader).collect();
    _ = writeln!(
        text,
        "{}: {} same, {} different, {} not judged, {} not read; {} identical byte for byte",
        counted((shaders.len() + failed.len()) as u64, "shader"),
        results.count(Verdict::Same),
        results.count(Verdict::Different),
        results.count(Verdict::NotJudged),
        failed.len(),
        sum(|report| report.identical.into()),
    );
    _ = writeln!(
        text,
        "{}% of instructions ran; of {}, {} were outside the tolerance, {} had a new NaN or \
         infinity, and {} diverged",
        percent(sum(|report| report.instructions_run), sum(|report| report.instructions)),
        counted(sum(|report| report.runs.total), "run"),
        sum(|report| report.runs.outside_tolerance),
        sum(|report| report.runs.new_nan_or_infinity),
        sum(|report| report.runs.diverged),
    );
    text
}

fn shader(Shader { name, report }: &Shader) -> String {
    let Report { runs, reason, difference, .. } = report;
    let verdict = match (reason, difference) {
        (_, Some(found)) => format!("DIFFERENT: {}", found.mismatch.cause.describe()),
        (Some(reason), _) => format!("not judged: {reason}"),
        _ => "same".into(),
    };
    let identical = if report.identical { " (the files are identical byte for byte)" } else { "" };
    let mut text = format!("{name}: {verdict}{identical}\n");
    _ = writeln!(
        text,
        "  {} of {} judged, {}% of instructions ran",
        runs.judged,
        counted(runs.total, "run"),
        percent(report.instructions_run, report.instructions),
    );
    if let (Some(old), Some(new)) = (report.old_error, report.new_error) {
        let show =
            |errors: Errors| format!("{:.1e} and {:.1e}", errors.median, errors.percentile_99);
        _ = writeln!(
            text,
            "  relative error, median and 99th percentile: old {}, new {}\n  \
             {} of {} outside the tolerance, {} with a new NaN or infinity, {} diverged",
            show(old),
            show(new),
            runs.outside_tolerance,
            counted(runs.ordinary, "ordinary run"),
            runs.new_nan_or_infinity,
            runs.diverged,
        );
    }
    text + &difference.as_ref().map(evidence).unwrap_or_default()
}

fn evidence(Difference { mismatch, entry_point, run, inputs }: &Difference) -> String {
    let Mismatch { place, old, new, precise, allowed, .. } = mismatch;
    let mut text =
        format!("  {place}, in run {run} of {entry_point}\n    old: {old}\n    new: {new}\n");
    text.extend(precise.iter().map(|precise| format!("    in double precision: {precise}\n")));
    text.extend(allowed.iter().map(|allowed| format!("    rounding explains: {allowed}\n")));
    if !inputs.is_empty() {
        text += "  inputs\n";
    }
    for input in inputs.iter().take(INPUTS_SHOWN) {
        _ = writeln!(text, "    {} = {}", input.place, input.value);
    }
    if inputs.len() > INPUTS_SHOWN {
        _ = writeln!(text, "    and {} more, which --json lists", inputs.len() - INPUTS_SHOWN);
    }
    text
}
