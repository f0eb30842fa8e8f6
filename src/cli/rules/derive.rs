//! `satura rules derive`.

use std::path::PathBuf;

use serde::Serialize;

use super::terminal::{Threads, counted};
use super::{Failure, Format, Outcome, RuleArguments, columns, select};
use crate::research::derive::{self, Answer, Derivation};
use crate::rules::RuleSet;

const EXAMPLES: &str = "\
Examples:
  satura rules derive ideas.rules
  satura rules derive ideas.rules --drop saturate
  satura rules derive --redundant --only casts";

/// Say whether rules follow from the ones that exist
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The rules to derive: a .rules file, or a directory of them
    #[arg(required_unless_present = "redundant", conflicts_with = "redundant")]
    file: Option<PathBuf>,
    /// Name the existing rules that follow from the others
    #[arg(long)]
    redundant: bool,
    /// Ask only about these rules or families
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Serialize)]
struct Report {
    asked: usize,
    derived: usize,
    rules: Vec<Answer>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let rules = arguments.rules.load()?;
    let file = arguments.file.as_deref().map(RuleSet::load).transpose().map_err(Failure::usage)?;
    let goals = select(file.as_ref().unwrap_or(&rules), &arguments.only)?;
    let ask = if arguments.redundant { derive::derive_from_others } else { derive::derive_all };
    let answers = arguments.threads.run(false, |pool| ask(&rules, &goals, pool));
    let mut answers = answers.map_err(Failure::input)?;
    let is_derived = |answer: &Answer| answer.derivation.is_derived();
    let derived = answers.iter().filter(|answer| is_derived(answer)).count();
    answers.retain(|answer| !arguments.redundant || is_derived(answer));
    let report = Report { asked: goals.len(), derived, rules: answers };
    arguments.format.print(&report, || {
        let heading = ["rule", "derived", ""].map(str::to_owned);
        let table = columns([heading].into_iter().chain(report.rules.iter().map(row)));
        format!("{table}{derived} of {} derived\n", counted(goals.len() as u64, "rule"))
    })?;
    Ok(true)
}

fn row(answer: &Answer) -> [String; 3] {
    let using = match answer.using.is_empty() {
        true => "by facts and folding alone".to_owned(),
        false => format!("using {}", answer.using.join(", ")),
    };
    let (verdict, detail) = match answer.derivation {
        Derivation::FromLeft => ("from the left", using),
        Derivation::BothSides => ("from both sides", using),
        Derivation::Untried => ("unknown", "no values were found that satisfy its guards".into()),
        Derivation::No => ("no", answer.gap.clone().unwrap_or_default()),
    };
    [answer.name.clone(), verdict.to_owned(), detail]
}
