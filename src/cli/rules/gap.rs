//! `satura rules gap`.

use std::path::PathBuf;

use super::shared::{RunArguments, SolverArguments};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::settings::OptimizerArguments;
use crate::cli::terminal::{columns, counted};
use crate::research::Source;
use crate::research::gap::{Gap, Gaps, gaps};

/// Compare extraction with the cheapest program in the same e-graph, which an SMT solver finds
#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, or a directory to search for .spv and .sx files
    corpus: PathBuf,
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
    let prover = arguments.solver.prover();
    arguments.run.answer(|pool| gaps(&sources, optimizer.options(), &prover, pool), table)?;
    Ok(true)
}

fn table(Gaps { graphs }: &Gaps) -> String {
    let gap = |graph: &Gap| Some(graph.extracted? - graph.optimum?);
    let row = |graph: &Gap| {
        let [extracted, optimum, gap] = [graph.extracted, graph.optimum, gap(graph)]
            .map(|cost| cost.map_or("unknown".to_owned(), |cost| format!("{cost:.2}")));
        [
            graph.classes.to_string(),
            extracted,
            optimum,
            gap,
            format!("{}: {}", graph.shader, graph.function),
        ]
    };
    let solved = Vec::from_iter(graphs.iter().filter_map(gap));
    format!(
        "{}{}: {} optimal, {} undecided; the gaps add up to {:.2}\n",
        columns(["classes", "extracted", "optimum", "gap", ""], graphs.iter().map(row)),
        counted(graphs.len() as u64, "e-graph"),
        solved.iter().filter(|&&gap| gap == 0.0).count(),
        graphs.len() - solved.len(),
        solved.iter().sum::<f64>() + 0.0,
    )
}
