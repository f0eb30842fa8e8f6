//! `satura rules mine`.

use std::path::PathBuf;

use super::shared::{RunArguments, SolverArguments, commented};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::settings::OptimizerArguments;
use crate::cli::terminal::counted;
use crate::research::Source;
use crate::research::mine::{Mined, Mining, mine};

/// Find cheaper forms of the expressions that remain in optimized shaders, and print them as rules
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, or a directory to search for .spv and .sx files
    corpus: PathBuf,
    /// How many expressions to search, those that the most shaders have first
    #[arg(long, value_name = "N", default_value_t = 1000)]
    limit: usize,
    #[command(flatten)]
    optimizer: OptimizerArguments,
    #[command(flatten)]
    solver: SolverArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let optimizer = arguments.optimizer.configure()?.optimizer;
    let sources = Source::read_all(&arguments.corpus).map_err(Failure::input)?;
    let (options, prover, limit) =
        (optimizer.options(), arguments.solver.prover(), arguments.limit);
    arguments.run.answer(|pool| mine(&sources, options, &prover, limit, pool), rule_file)?;
    Ok(true)
}

fn rule_file(found: &Mining) -> String {
    let header = format!(
        "; {}: {} of {} searched\n",
        counted(found.shaders as u64, "shader"),
        found.searched,
        counted(found.expressions as u64, "expression"),
    );
    let rule = |Mined { finding, occurrences, example }: &Mined| {
        let places = counted(*occurrences as u64, "place");
        commented(&format!(" in {places}, as in {}", example.escape_debug()), finding)
    };
    [header].into_iter().chain(found.rules.iter().map(rule)).collect()
}
