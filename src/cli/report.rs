//! `satura report`, and the summary and report files that `satura opt` shares with it.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::failure::{Failure, Outcome};
use super::terminal::{self, counted};
use crate::batch::{Report, ReportFormat, Totals};
use crate::files;

const OPAQUE_SHOWN: usize = 5;
pub const SKIPPED: &str = "other files, skipped";

const EXAMPLES: &str = "\
Examples:
  satura report shard1.json shard2.json shard3.json -o all.json
  satura report all.json -o all.html
  satura report all.json --measured navi21.json -o all.html";

/// Merge the JSON reports of shards, or turn one into CSV or a web page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Reports written by `satura opt --report FILE.json`
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Where to write the result, as .json, .csv or .html; may be repeated
    #[arg(short, long, value_name = "FILE", value_parser = Destination::parser())]
    output: Vec<Destination>,
    /// Show the output of `satura measure --json` in the web page too; may be repeated
    #[arg(long, value_name = "FILE")]
    measured: Vec<PathBuf>,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
}

/// A report file to write.
#[derive(Clone)]
pub struct Destination {
    pub path: PathBuf,
    pub format: ReportFormat,
}

impl Destination {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        PathBufValueParser::new().try_map(|path| match ReportFormat::of(&path) {
            Some(format) => Ok(Self { path, format }),
            None => Err("a report's name ends in .json, .csv or .html"),
        })
    }

    pub fn write(&self, report: &Report) -> Result<(), Failure> {
        let bytes = report.render(self.format).map_err(Failure::input)?;
        files::write_atomically(&self.path, &bytes).map_err(Failure::input)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut report = Report::merge(&arguments.reports).map_err(Failure::input)?;
    for path in &arguments.measured {
        let text = files::read_text(path).map_err(Failure::input)?;
        report.measured.push(serde_json::from_str(&text).map_err(|cause| {
            Failure::input(format!("{}: not the JSON of `satura measure`: {cause}", path.display()))
        })?);
    }
    if let Some(shard) = report.missing_shard() {
        terminal::warning(format!("shard {shard} is missing, so the totals are partial"));
    }
    warn_of_unmatched_assumptions(&report);
    arguments.output.iter().try_for_each(|destination| destination.write(&report))?;
    if !arguments.quiet {
        terminal::print(summary(&report.totals))?;
    }
    Ok(true)
}

/// A shard cannot tell: the entry may match in another.
pub fn warn_of_unmatched_assumptions(report: &Report) {
    let Totals { unmatched_assumptions, failed, shaders, .. } = &report.totals;
    if report.missing_shard().is_none() && failed < shaders {
        for name in unmatched_assumptions {
            terminal::warning(format!("the assumption {name} matches nothing in any input"));
        }
    }
}

pub fn summary(totals: &Totals) -> String {
    let Totals { helped, unchanged, hurt, failed, cost, bytes, arithmetic, lifted, .. } = totals;
    let hurt = if *hurt > 0 { format!("{hurt} hurt, ") } else { String::new() };
    let shaders = counted(totals.shaders, "shader");
    let mut text =
        format!("{shaders}: {helped} helped, {unchanged} unchanged, {hurt}{failed} failed\n");
    if *failed == totals.shaders {
        return text;
    }
    text += &terminal::table(&[("cost", cost), ("bytes", bytes)]);
    let share = totals.lifted_percent;
    text += &format!(
        "{lifted} of {arithmetic} arithmetic instructions ({share:.1}%) reached the e-graph\n"
    );
    let opaque = totals.opaque.iter().take(OPAQUE_SHOWN);
    let opaque: Vec<_> = opaque.map(|entry| format!("{} {}", entry.name, entry.count)).collect();
    if !opaque.is_empty() {
        text += &format!("commonest opaque: {}\n", opaque.join(", "));
    }
    text + &tallies(&[
        (totals.budget_stops, "budgets that ran out, where the best program so far was kept"),
        (totals.contradictions, "rounds dropped on a contradiction (a false assumption or rule)"),
        (totals.restored, "originals that the driver preferred"),
    ])
}

/// A line for each count that is not zero.
pub fn tallies(counts: &[(u64, &str)]) -> String {
    let shown = counts.iter().filter(|&&(count, _)| count > 0);
    shown.map(|(count, what)| format!("{what}: {count}\n")).collect()
}
