//! `satura rules discover`.

use std::path::PathBuf;

use super::shared::{RuleArguments, RunArguments, SolverArguments, commented, parse_op};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::settings;
use crate::ir::{Const, Op, Ty};
use crate::research::Space;
use crate::research::discover::{Discovery, discover};
use crate::rules;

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
    /// The operations
    #[arg(long, value_name = "OP", value_delimiter = ',', value_parser = parse_op)]
    ops: Option<Vec<Op>>,
    /// The types of variables and conversions [default: i32]
    #[arg(long, value_name = "TYPE", value_delimiter = ',', value_parser = parse_type)]
    types: Option<Vec<Ty>>,
    /// Literals, each taken at every type that has it
    #[arg(long, value_name = "LITERAL", value_delimiter = ',', allow_hyphen_values = true)]
    constants: Option<Vec<String>>,
    /// Shift counts, and bitfield offsets and counts
    #[arg(long, value_name = "N", value_delimiter = ',')]
    counts: Option<Vec<u32>>,
    /// How many variables each type has [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    variables: Option<u8>,
    /// The most operations in a term [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    size: Option<u8>,
    /// Look for equalities that hold only on ranges between the constants [default: false]
    #[arg(long, value_name = "BOOL")]
    guards: Option<bool>,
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    /// Chains of integer conversions
    Casts,
    /// Minimum, maximum and saturate, with guards
    Saturate,
    /// Shifts, masks and extracts
    Bitfields,
}

fn parse_type(name: &str) -> Result<Ty, String> {
    let expected = || format!("expected one of {}", Ty::ALL.map(Ty::name).join(", "));
    Ty::from_name(name).ok_or_else(expected)
}

impl Arguments {
    fn space(&self) -> Result<Space, Failure> {
        let base = match self.preset {
            Some(Preset::Casts) => Space::casts(),
            Some(Preset::Saturate) => Space::saturate(),
            Some(Preset::Bitfields) => Space::bitfields(),
            None => Space::default(),
        };
        let types = self.types.clone().unwrap_or(base.types);
        let inherited = || base.constants.iter().map(Const::to_string).collect();
        let mut constants = Vec::new();
        for text in self.constants.clone().unwrap_or_else(inherited) {
            let known = constants.len();
            constants.extend(types.iter().filter_map(|&ty| rules::literal(&text, ty)));
            if constants.len() == known {
                let message =
                    format!("`{text}` is a literal of none of the types; floats have a point");
                return Err(Failure::usage(message));
            }
        }
        Ok(Space {
            ops: self.ops.clone().unwrap_or(base.ops),
            types,
            constants,
            counts: self.counts.clone().unwrap_or(base.counts),
            variables: self.variables.map_or(base.variables, usize::from),
            size: self.size.map_or(base.size, usize::from),
            guards: self.guards.unwrap_or(base.guards),
        })
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (space, rules) = (arguments.space()?, arguments.rules.load()?);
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
        ("variables", format!("{} of each type", space.variables)),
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
