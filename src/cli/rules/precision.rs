//! `satura rules precision`.

use serde::Serialize;

use super::shared::{RunArguments, parse_op};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::terminal::columns;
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
    run: RunArguments,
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
    let report = arguments.run.answer(
        |pool| Ok(Report { operations: precision(ops, arguments.trials.into(), pool)? }),
        table,
    )?;
    Ok(report.operations.iter().all(|operation| operation.unsound == 0))
}

fn table(Report { operations }: &Report) -> String {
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
    let heading = ["operation", "types", "best", "bits lost", "unsound"];
    let mut text = columns(heading, operations.iter().map(row));
    text.extend(operations.iter().filter_map(example).take(EXAMPLES_SHOWN));
    text
}
