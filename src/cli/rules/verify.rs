//! `satura rules verify`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::terminal::{Threads, counted};
use super::{Failure, Format, Outcome, RuleArguments, SolverArguments, select};
use crate::batch::Pool;
use crate::prove::{self, Verdict};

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
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Serialize)]
struct Entry<'a> {
    name: &'a str,
    family: &'a str,
    claim: &'static str,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(Serialize)]
struct Report<'a> {
    /// For each status, how many rules of each claim have it.
    totals: BTreeMap<&'static str, BTreeMap<&'static str, usize>>,
    rules: Vec<Entry<'a>>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (rules, prover) = (arguments.rules.load()?, arguments.solver.prover());
    let chosen = select(&rules, &arguments.names)?;
    let verify = |pool: &Pool| pool.map(&chosen, |_| 0, |rule| prover.verify(rule));
    let verdicts = arguments.threads.run(false, verify).map_err(Failure::input)?;
    let mut report = Report { totals: BTreeMap::new(), rules: Vec::new() };
    for (rule, verdict) in chosen.into_iter().zip(verdicts) {
        let verdict = verdict.map_err(Failure::input)?.map_err(Failure::input)?;
        let claim = prove::label(rule);
        *report.totals.entry(verdict.word()).or_default().entry(claim).or_default() += 1;
        report.rules.push(Entry { name: &rule.name, family: &rule.family, claim, verdict });
    }
    arguments.format.print(&report, || summary(&report))?;
    Ok(report.rules.iter().all(|entry| entry.verdict.passes()))
}

fn summary(report: &Report) -> String {
    let mut notable: Vec<&Entry> = report.rules.iter().filter(|e| !e.verdict.is_proved()).collect();
    notable.sort_by_key(|entry| !entry.verdict.passes());
    let mut text = String::new();
    for Entry { name, family, verdict, .. } in notable {
        text += &format!("{} {name} ({family}): {verdict}\n", verdict.word());
    }
    text += &format!("{}\n", counted(report.rules.len() as u64, "rule"));
    for (status, claims) in &report.totals {
        let parts: Vec<String> = claims.iter().map(|(claim, n)| format!("{n} {claim}")).collect();
        text += &format!("{:7} {status}: {}\n", claims.values().sum::<usize>(), parts.join(", "));
    }
    text
}
