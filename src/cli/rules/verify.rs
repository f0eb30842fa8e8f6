//! `satura rules verify`.

use super::shared::{RuleArguments, RunArguments, SolverArguments, select};
use crate::cli::failure::Outcome;
use crate::cli::terminal::counted;
use crate::research::verify::{Entry, Verification, verify};

const EXAMPLES: &str = "\
Examples:
  satura rules verify
  satura rules verify casts sat-of-unit       one family and one rule
  satura rules verify --rules my.rules --solver bitwuzla";

/// Prove rules at every width with an SMT solver, or find a counterexample
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Rules or families to verify [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    solver: SolverArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (rules, prover) = (arguments.rules.load()?, arguments.solver.prover());
    let chosen = select(&rules, &arguments.names)?;
    let report = arguments.run.answer(|pool| verify(&chosen, &prover, pool), summary)?;
    Ok(report.rules.iter().all(|entry| entry.verdict.passes()))
}

fn summary(report: &Verification) -> String {
    let mut notable: Vec<&Entry> = report.rules.iter().filter(|e| !e.verdict.is_proved()).collect();
    notable.sort_by_key(|entry| !entry.verdict.passes());
    let mut text = String::new();
    for Entry { name, family, verdict, .. } in notable {
        text += &format!("{} {name} ({family}): {verdict}\n", verdict.word());
    }
    let mut real: Vec<_> =
        report.rules.iter().filter_map(|e| Some((e.accuracy?, e.name))).collect();
    real.sort_by_key(|&(accuracy, _)| accuracy);
    text.extend(real.iter().map(|(accuracy, name)| format!("accuracy of {name}: {accuracy}\n")));
    text += &format!("{}\n", counted(report.rules.len() as u64, "rule"));
    for (status, claims) in &report.totals {
        let parts: Vec<String> = claims.iter().map(|(claim, n)| format!("{n} {claim}")).collect();
        text += &format!("{:7} {status}: {}\n", claims.values().sum::<usize>(), parts.join(", "));
    }
    text
}
