//! `satura rules derive`.

use std::path::PathBuf;

use super::shared::{RuleArguments, RunArguments, load, select};
use crate::cli::failure::Outcome;
use crate::cli::terminal::{columns, counted};
use crate::research::derive::{Answer, Answers, Derivation, derive_all, redundant};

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
    run: RunArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (rules, file) = (arguments.rules.load()?, load(arguments.file.as_deref())?);
    let goals = select(file.as_ref().unwrap_or(&rules), &arguments.only)?;
    let ask = if arguments.redundant { redundant } else { derive_all };
    arguments.run.answer(|pool| ask(&rules, &goals, pool), table)?;
    Ok(true)
}

fn table(Answers { asked, derived, rules }: &Answers) -> String {
    let table = columns(["rule", "derived", ""], rules.iter().map(row));
    format!("{table}{derived} of {} derived\n", counted(*asked as u64, "rule"))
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
