//! `satura rules`, and the arguments that its subcommands share.

mod ablate;
mod derive;
mod discover;
mod list;
mod mine;
mod precision;
mod verify;

use std::path::PathBuf;

use serde::Serialize;

use super::terminal;
use super::{Failure, Outcome};
use crate::ir::Op;
use crate::prove::{self, Prover};
use crate::research::Finding;
use crate::rules::{Rule, RuleSet};

/// Raised when a JSON field is removed or changes its meaning.
const JSON_VERSION: u32 = 1;

/// List, prove and study rewrite rules
#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Arguments),
    Verify(verify::Arguments),
    Derive(derive::Arguments),
    Discover(discover::Arguments),
    Mine(mine::Arguments),
    Ablate(ablate::Arguments),
    Precision(precision::Arguments),
}

pub fn run(arguments: Arguments) -> Outcome {
    match arguments.command {
        Command::List(arguments) => list::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Derive(arguments) => derive::run(arguments),
        Command::Discover(arguments) => discover::run(arguments),
        Command::Mine(arguments) => mine::run(arguments),
        Command::Ablate(arguments) => ablate::run(arguments),
        Command::Precision(arguments) => precision::run(arguments),
    }
}

#[derive(clap::Args)]
struct RuleArguments {
    /// A .rules file, or a directory of them, to use in place of the built-in rules
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    /// Leave out these rules or families
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    drop: Vec<String>,
}

impl RuleArguments {
    fn load(&self) -> Result<RuleSet, Failure> {
        let loaded = self.rules.as_deref().map(RuleSet::load).transpose();
        let mut rules = loaded.map_err(Failure::usage)?.unwrap_or_else(RuleSet::builtin);
        check_names(&rules, &self.drop)?;
        rules.retain(|rule| !is_named(rule, &self.drop));
        Ok(rules)
    }
}

fn is_named(rule: &Rule, names: &[String]) -> bool {
    names.iter().any(|name| *name == rule.name || **name == *rule.family)
}

fn check_names(rules: &RuleSet, names: &[String]) -> Result<(), Failure> {
    let is_known = |name: &[String]| rules.iter().any(|(_, rule)| is_named(rule, name));
    names.chunks(1).find(|name| !is_known(name)).map_or(Ok(()), |name| {
        Err(Failure::usage(format!(
            "no rule or family is named `{}`; see `satura rules list`",
            name[0]
        )))
    })
}

/// The rules that `names` name, or all if there is none.
fn select<'a>(rules: &'a RuleSet, names: &[String]) -> Result<Vec<&'a Rule>, Failure> {
    check_names(rules, names)?;
    let all = rules.iter().map(|(_, rule)| rule);
    Ok(all.filter(|rule| names.is_empty() || is_named(rule, names)).collect())
}

#[derive(clap::Args)]
struct SolverArguments {
    /// A program, with its arguments, that reads SMT-LIB from standard input
    #[arg(long, value_name = "COMMAND", default_value = prove::DEFAULT_SOLVER)]
    solver: String,
    /// Neither read nor write the proofs in the user's cache directory
    #[arg(long)]
    no_cache: bool,
}

impl SolverArguments {
    fn prover(&self) -> Prover {
        Prover::new(&self.solver, prove::user_directory().filter(|_| !self.no_cache))
    }
}

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn print(
        &self,
        report: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<(), Failure> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u32,
            #[serde(flatten)]
            report: &'a T,
        }
        let json = || serde_json::to_string_pretty(&Versioned { version: JSON_VERSION, report });
        terminal::print(if self.json { json().map_err(Failure::input)? + "\n" } else { text() })
    }
}

/// A rule as part of a rule file, under a comment.
fn commented(comment: &str, finding: &Finding) -> String {
    format!("\n; saves {}{comment}\n{}\n", finding.saving, finding.text)
}

fn parse_op(name: &str) -> Result<Op, String> {
    Op::from_name(name).ok_or_else(|| "there is no such operation".to_owned())
}

/// Aligns the cells of each column. The first row is the heading.
fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<[String; N]> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
