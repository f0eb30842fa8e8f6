//! `satura rules import` and `satura rules export`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::shared::{RuleArguments, select};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::{self, counted};
use crate::files;
use crate::research::notation::{self, Map, Translation};
use crate::sexp::TextError;

/// Print rules that are in egg's notation, `LEFT => RIGHT`, as a rule file
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  satura rules import ruler.txt --map ruler.toml > ruler.rules")]
pub struct Import {
    /// One rule on each line
    file: PathBuf,
    /// A TOML file that maps their operators to ours
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
}

/// Print rules in egg's notation
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  satura rules export logic integers --map ruler.toml")]
pub struct Export {
    /// Rules or families [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A TOML file that maps their operators to ours
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    #[command(flatten)]
    rules: RuleArguments,
}

pub fn import(arguments: Import) -> Outcome {
    let (map, path) = (read_map(arguments.map.as_deref())?, &arguments.file);
    let translation = read(path, |text| notation::import(text, &map)).map_err(Failure::input)?;
    for (name, reason) in &translation.left_out {
        terminal::warning(format!("{}: {name} is left out: {reason}", path.display()));
    }
    finish(&translation)
}

pub fn export(arguments: Export) -> Outcome {
    let (map, rules) = (read_map(arguments.map.as_deref())?, arguments.rules.load()?);
    let translation = notation::export(&select(&rules, &arguments.names)?, &map);
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (name, reason) in &translation.left_out {
        by_reason.entry(reason).or_default().push(name);
    }
    for (reason, names) in by_reason {
        let count = counted(names.len() as u64, "rule");
        terminal::warning(format!("left out where {reason}: {count}, such as {}", names[0]));
    }
    finish(&translation)
}

fn read<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, TextError>) -> Result<T, String> {
    let text = files::read_text(path).map_err(|error| error.to_string())?;
    parse(&text).map_err(|error| format!("{}: {error}", path.display()))
}

fn read_map(path: Option<&Path>) -> Result<Map, Failure> {
    path.map_or(Ok(Map::default()), |path| read(path, Map::parse)).map_err(Failure::usage)
}

fn finish(translation: &Translation) -> Outcome {
    match translation.count {
        0 => Err(Failure::input("there is no rule that both notations can state")),
        _ => terminal::print(&translation.text).map(|()| true),
    }
}
