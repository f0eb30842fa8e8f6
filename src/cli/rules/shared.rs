//! The arguments that subcommands of `satura rules` share.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::batch::Pool;
use crate::cli::failure::Failure;
use crate::cli::terminal::{Format, Threads};
use crate::ir::Op;
use crate::prove::{self, Prover};
use crate::research::{self, Finding};
use crate::rules::{Rule, RuleSet};

#[derive(clap::Args)]
pub struct RuleArguments {
    /// A .rules file, or a directory of them, to use in place of the built-in rules
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// Leave out these rules or families
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    drop: Vec<String>,
}

impl RuleArguments {
    pub fn load(&self) -> Result<RuleSet, Failure> {
        let mut rules = load(self.rules.as_deref())?.unwrap_or_else(RuleSet::builtin);
        check_names(&rules, &self.drop)?;
        rules.retain(|rule| !self.drop.iter().any(|name| is_named(rule, name)));
        Ok(rules)
    }
}

/// The rules of a file or directory, if an argument names one.
pub fn load(path: Option<&Path>) -> Result<Option<RuleSet>, Failure> {
    path.map(RuleSet::load).transpose().map_err(Failure::usage)
}

fn is_named(rule: &Rule, name: &str) -> bool {
    rule.name == name || *rule.family == *name
}

fn check_names(rules: &RuleSet, names: &[String]) -> Result<(), Failure> {
    match names.iter().find(|name| !rules.iter().any(|(_, rule)| is_named(rule, name))) {
        Some(name) => Err(Failure::usage(format!(
            "no rule or family is named `{name}`; see `satura rules list`"
        ))),
        None => Ok(()),
    }
}

/// The rules that `names` name, or all if there is none.
pub fn select<'a>(rules: &'a RuleSet, names: &[String]) -> Result<Vec<&'a Rule>, Failure> {
    check_names(rules, names)?;
    let is_chosen =
        |rule: &&Rule| names.is_empty() || names.iter().any(|name| is_named(rule, name));
    Ok(rules.iter().map(|(_, rule)| rule).filter(is_chosen).collect())
}

#[derive(clap::Args)]
pub struct SolverArguments {
    /// A program, with its arguments, that reads SMT-LIB from standard input
    #[arg(long, value_name = "COMMAND", default_value = prove::DEFAULT_SOLVER)]
    solver: String,
    /// Neither read nor write the proofs in the user's cache directory
    #[arg(long)]
    no_cache: bool,
}

impl SolverArguments {
    pub fn prover(&self) -> Prover {
        Prover::new(&self.solver, !self.no_cache)
    }
}

#[derive(clap::Args)]
pub struct RunArguments {
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

impl RunArguments {
    /// Answers a question on the threads, and prints the answer as JSON or as `text`.
    pub fn answer<R: Serialize>(
        &self,
        ask: impl FnOnce(&Pool) -> Result<R, research::Error>,
        text: impl FnOnce(&R) -> String,
    ) -> Result<R, Failure> {
        let answer = self.threads.run(false, ask).map_err(Failure::input)?;
        self.format.print(&answer, text)?;
        Ok(answer)
    }
}

/// A rule as part of a rule file, under a comment.
pub fn commented(comment: &str, finding: &Finding) -> String {
    format!("\n; saves {}{comment}\n{}\n", finding.saving, finding.text)
}

pub fn parse_op(name: &str) -> Result<Op, String> {
    Op::from_name(name).ok_or_else(|| "there is no such operation".to_owned())
}
