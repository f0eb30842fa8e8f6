//! `satura rules ablate`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::shared::{RunArguments, load, select};
use crate::cli::failure::{Failure, Outcome};
use crate::cli::settings::OptimizerArguments;
use crate::cli::terminal::{columns, counted};
use crate::research::Source;
use crate::research::ablate::{Ablation, Group, Worth, ablate};
use crate::rules::RuleSet;

const EXAMPLES: &str = "\
Examples:
  satura rules ablate shaders --families
  satura rules ablate shaders saturate             a family, and each of its rules
  satura rules ablate shaders --add ideas.rules    what new rules would be worth";

/// Measure what each rule and family is worth, by optimizing a corpus without it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A shader, or a directory to search for .spv and .sx files
    corpus: PathBuf,
    /// Rules or families to measure [default: all, or those of --add]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Add the rules of this file or directory to the others
    #[arg(long, value_name = "FILE")]
    add: Option<PathBuf>,
    /// Measure only whole families, which is much faster
    #[arg(long)]
    families: bool,
    #[command(flatten)]
    optimizer: OptimizerArguments,
    #[command(flatten)]
    run: RunArguments,
}

impl Arguments {
    fn groups(&self, rules: &RuleSet) -> Result<Vec<Group>, Failure> {
        let chosen = select(rules, &self.names)?;
        let is_wanted = |family: &&str| {
            self.families || self.names.is_empty() || self.names.iter().any(|name| name == family)
        };
        let families: BTreeSet<&str> = chosen.iter().map(|rule| &*rule.family).collect();
        let families = families.into_iter().filter(is_wanted);
        let mut groups: Vec<Group> = families.map(|family| Group::family(family, rules)).collect();
        if !self.families {
            groups.extend(chosen.into_iter().map(Group::single));
        }
        Ok(groups)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut options = arguments.optimizer.configure()?.optimizer.options().clone();
    let added = load(arguments.add.as_deref())?;
    if let Some(added) = &added {
        options.rules.extend(added);
    }
    let measured = added.as_ref().filter(|_| arguments.names.is_empty());
    let groups = arguments.groups(measured.unwrap_or(&options.rules))?;
    let sources = Source::read_all(&arguments.corpus).map_err(Failure::input)?;
    arguments.run.answer(|pool| ablate(&sources, &options, &groups, pool), table)?;
    Ok(true)
}

fn table(result: &Ablation) -> String {
    let row = |worth: &Worth| {
        let Worth { name, fired, shaders, chosen, lost, helped, hurt, .. } = worth;
        let name = if worth.is_family { format!("{name} (family)") } else { name.clone() };
        let [shaders, helped, hurt] = [shaders, helped, hurt].map(usize::to_string);
        [name, fired.to_string(), shaders, chosen.to_string(), format!("{lost:.2}"), helped, hurt]
    };
    let heading = ["rule", "fired", "shaders", "chosen", "lost", "helped", "hurt"];
    let fired = result.groups.iter().filter(|worth| worth.fired > 0);
    format!(
        "{}{} cost {:.2} with every rule; {} of {} never fired\n",
        columns(heading, fired.clone().map(row)),
        counted(result.shaders as u64, "shader"),
        result.cost,
        result.groups.len() - fired.count(),
        result.groups.len(),
    )
}
