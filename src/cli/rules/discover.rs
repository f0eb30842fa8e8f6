//! `satura rules discover`.

use std::path::PathBuf;

use super::shared::{RuleArguments, RunArguments, SolverArguments, commented};
use super::space::{Parts, Preset};
use crate::cli::failure::Outcome;
use crate::cli::settings;
use crate::research::discover::{Discovery, discover};

const EXAMPLES: &str = "\
Examples:
  satura rules discover casts
  satura rules discover saturate --size 2 --drop saturate > found.rules
  satura rules discover --ops iadd,isub,not --constants 0,1,-1 --size 3";

/// Measure how complete the rules are over a space of terms, and print the missing ones
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A space to start from. The options below replace its parts
    #[arg(required_unless_present = "ops")]
    preset: Option<Preset>,
    #[command(flatten)]
    parts: Parts,
    /// The costs that savings are counted in
    #[arg(long, value_name = "NAME|FILE", default_value = "rdna2")]
    target: PathBuf,
    #[command(flatten)]
    rules: RuleArguments,
    #[command(flatten)]
    solver: SolverArguments,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(arguments: Arguments) -> Outcome {
    let (space, rules) = (arguments.parts.space(arguments.preset)?, arguments.rules.load()?);
    let (prover, target) = (arguments.solver.prover(), settings::target(&arguments.target)?);
    arguments.run.answer(|pool| discover(&space, &rules, &prover, &target, pool), rule_file)?;
    Ok(true)
}

fn rule_file(found: &Discovery) -> String {
    let Discovery { space, equalities, derived, derived_from_left, unproved, .. } = found;
    let counts: Vec<String> = space.counts.iter().map(u32::to_string).collect();
    let parts = [
        ("operations", space.ops.join(" ")),
        ("types", space.types.join(" ")),
        ("variables", format!("{} of each of {}", space.variables, space.inputs.join(" "))),
        ("constants", space.constants.join(" ")),
        ("counts", counts.join(" ")),
        (
            "size",
            format!("up to {}{}", space.size, if space.guards { ", with guards" } else { "" }),
        ),
        ("equalities", format!("{equalities} true, {unproved} more not proved")),
        ("derived", format!("{derived}, of which {derived_from_left} from the left side alone")),
        // Rounding down keeps 100% for a complete set.
        ("completeness", format!("{:.1}%", (found.completeness * 10.0).floor() / 10.0)),
    ];
    let parts = parts.iter().filter(|(_, value)| !value.is_empty());
    let header = parts.map(|(name, value)| format!("; {name:14}{value}\n"));
    header.chain(found.missing.iter().map(|finding| commented("", finding))).collect()
}
