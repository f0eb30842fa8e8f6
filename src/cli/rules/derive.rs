//! `satura rules derive`.

use std::path::PathBuf;

use super::shared::{RuleArguments, RunArguments, load, select};
use crate::batch::Pool;
use crate::cli::failure::Outcome;
use crate::cli::settings;
use crate::cli::terminal::{columns, counted};
use crate::optimize::{Optimizer, Options};
use crate::research::derive::{Answer, Answers, Derivation, Reach, derive_all, redundant};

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
    /// The costs that the optimizer's result is compared in
    #[arg(long, value_name = "NAME|FILE", default_value = "rdna2")]
    target: PathBuf,
    /// Which float rewrites the optimizer may use
    #[arg(long, value_name = "MODE", default_value = "module")]
    float: settings::Float,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (rules, file) = (arguments.rules.load()?, load(arguments.file.as_deref())?);
    let goals = select(file.as_ref().unwrap_or(&rules), &arguments.only)?;
    let (target, float) = (settings::target(&arguments.target)?, arguments.float.into());
    let optimizer =
        Optimizer::new(Options { target, float, rules: rules.clone(), ..Options::default() });
    let ask = |pool: &Pool| match arguments.redundant {
        true => redundant(&rules, &goals, pool),
        false => derive_all(&optimizer, &goals, pool),
    };
    arguments.run.answer(ask, table)?;
    Ok(true)
}

fn table(Answers { asked, derived, rules }: &Answers) -> String {
    let table = columns(["rule", "derived", "optimizer", ""], rules.iter().map(row));
    let reached = rules.iter().filter(|it| it.optimizer == Some(Reach::AsCheap)).count();
    let reached = match rules.iter().any(|answer| answer.optimizer.is_some()) {
        true => format!("; the optimizer reaches the cost of {reached}"),
        false => String::new(),
    };
    format!("{table}{derived} of {} derived{reached}\n", counted(*asked as u64, "rule"))
}

fn row(answer: &Answer) -> [String; 4] {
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
    let reach = answer.optimizer.map_or("-", |reach| match reach {
        Reach::AsCheap => "as cheap",
        Reach::Unknown => "unknown",
        Reach::Dearer => "dearer",
    });
    [answer.name.clone(), verdict.to_owned(), reach.to_owned(), detail]
}
