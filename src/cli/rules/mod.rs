//! `satura rules`.

mod ablate;
mod derive;
mod discover;
mod gap;
mod list;
mod mine;
mod notation;
mod precision;
mod shared;
mod space;
mod verify;

use super::failure::Outcome;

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
    Gap(gap::Arguments),
    Import(notation::Import),
    Export(notation::Export),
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
        Command::Gap(arguments) => gap::run(arguments),
        Command::Import(arguments) => notation::import(arguments),
        Command::Export(arguments) => notation::export(arguments),
    }
}
