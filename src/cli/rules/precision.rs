//! `satura rules precision`.

use serde::Serialize;

use super::terminal::Threads;
use super::{Failure, Format, Outcome, columns, parse_op};
use crate::ir::Op;
use crate::research::precision::{Loss, Precision, precision, small_signature};

/// How many of the loosest operations have their worst case shown.
const EXAMPLES_SHOWN: usize = 10;

/// Compare each transfer function with the best possible one, at 8 and 16 bits
#[derive(clap::Args)]
pub struct Arguments {
    /// The operations [default: all that exist at those widths]
    #[arg(value_name = "OP", value_parser = parse_op)]
    ops: Vec<Op>,
    /// How many choices of operand facts to try for each
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    trials: u16,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Serialize)]
struct Report {
    operations: Vec<Precision>,
}

pub fn run(arguments: Arguments) -> Outcome {
    if let Some(op) = arguments.ops.iter().find(|&&op| small_signature(op).is_none()) {
        return Err(Failure::usage(format!("`{op}` works on 32 bits only, too many to enumerate")));
    }
    let ops = if arguments.ops.is_empty() { Op::ALL } else { &arguments.ops };
    let found = arguments.threads.run(false, |pool| precision(ops, arguments.trials.into(), pool));
    let report = Report { operations: found.map_err(Failure::input)? };
    arguments.format.print(&report, || table(&report.operations))?;
    Ok(report.operations.iter().all(|operation| operation.unsound == 0))
}

fn table(operations: &[Precision]) -> String {
    let row = |Precision { op, types, trials, best, unsound, bits_lost, .. }: &Precision| {
        let (best, lost) = (format!("{best}/{trials}"), format!("{bits_lost:.2}"));
        [(*op).to_owned(), types.clone(), best, lost, unsound.to_string()]
    };
    let example = |operation: &Precision| {
        let Loss { operands, found, best, .. } = operation.worst.as_ref()?;
        let operands: String =
            operands.iter().map(|each| format!("    operand  {each}\n")).collect();
        Some(format!("\n{}\n{operands}    found    {found}\n    best     {best}\n", operation.op))
    };
    let heading = ["operation", "types", "best", "bits lost", "unsound"].map(str::to_owned);
    let table = columns([heading].into_iter().chain(operations.iter().map(row)));
    [table].into_iter().chain(operations.iter().filter_map(example).take(EXAMPLES_SHOWN)).collect()
}
