//! Arguments and printing. One file a subcommand, and no logic.

#![allow(clippy::print_stdout, clippy::print_stderr)]

mod check;
mod explain;
mod facts;
mod failure;
mod measure;
mod opt;
mod report;
mod rules;
mod settings;
mod stream;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use failure::{Failure, Outcome};

/// An equality-saturation optimizer for GPU shaders.
#[derive(Parser)]
#[command(name = "satura", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Opt(opt::Arguments),
    Facts(facts::Arguments),
    Check(check::Arguments),
    Measure(measure::Arguments),
    Report(report::Arguments),
    /// Print a script that completes satura's arguments in a shell
    #[command(after_help = "Examples:\n  source <(satura completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    Explain(explain::Arguments),
    Rules(rules::Arguments),
    #[cfg(feature = "vulkan")]
    #[command(name = crate::driver::WORKER_COMMAND, hide = true)]
    DriverWorker {
        device: String,
    },
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let outcome: Outcome = match Arguments::parse().command {
        Command::Opt(arguments) => opt::run(arguments),
        Command::Facts(arguments) => facts::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Measure(arguments) => measure::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Completions { shell } => completions(shell),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Rules(arguments) => rules::run(arguments),
        #[cfg(feature = "vulkan")]
        Command::DriverWorker { device } => measure::serve(device),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(failure) => {
            terminal::error(&failure);
            ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "satura", &mut script);
    terminal::print(script).map(|()| true)
}
