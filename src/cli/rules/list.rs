//! `satura rules list`.

use serde::Serialize;

use super::shared::{RuleArguments, SolverArguments, select};
use crate::cli::failure::Outcome;
use crate::cli::terminal::{Format, columns};
use crate::prove;

/// Show each rule with its family, its guards and what `verify` last found
#[derive(clap::Args)]
pub struct Arguments {
    /// Rules or families to show in full [default: a table of all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    solver: SolverArguments,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    family: &'a str,
    claim: &'static str,
    status: &'static str,
    guards: Vec<String>,
    text: String,
}

#[derive(Serialize)]
struct Report<'a> {
    rules: Vec<Entry<'a>>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (rules, prover) = (arguments.rules.load()?, arguments.solver.prover());
    let entries = select(&rules, &arguments.names)?.into_iter().map(|rule| Entry {
        name: &rule.name,
        family: &rule.family,
        claim: prove::label(rule),
        status: prover.cached(rule).map_or("unverified", |verdict| verdict.word()),
        guards: rule.guards(),
        text: rule.to_string(),
    });
    let text = if arguments.names.is_empty() { table } else { in_full };
    arguments.format.print(&Report { rules: entries.collect() }, text)?;
    Ok(true)
}

fn table(report: &Report) -> String {
    let row = |entry: &Entry| {
        let guards = entry.guards.join(" ");
        [entry.name, entry.family, entry.claim, entry.status, &guards].map(str::to_owned)
    };
    columns(["rule", "family", "claim", "status", "guards"], report.rules.iter().map(row))
}

fn in_full(report: &Report) -> String {
    let full = |Entry { family, claim, status, text, .. }: &Entry| {
        format!("; {family}, {claim}, {status}\n{text}\n")
    };
    report.rules.iter().map(full).collect()
}
