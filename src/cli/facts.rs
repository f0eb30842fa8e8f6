//! `satura facts`.

use std::path::{Path, PathBuf};

use super::failure::{Failure, Outcome};
use super::{settings, terminal};
use crate::assume::Assumptions;
use crate::batch::Format;
use crate::files;
use crate::survey::{Row, Survey};

/// One long name or definition does not push every other line's facts further right than this.
const MAX_COLUMN_WIDTH: usize = 36;

const EXAMPLES: &str = "\
Examples:
  satura facts blur.spv
  satura facts blur.spv --assume engine.toml | grep radius";

/// Show what is known about each value of a shader
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A SPIR-V or .sx file
    file: PathBuf,
    /// A TOML file of device limits and input ranges to rely on
    #[arg(long, value_name = "FILE")]
    assume: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let assumptions = settings::assumptions(arguments.assume.as_deref())?;
    let survey = survey(&arguments.file, &assumptions)?;
    for name in assumptions.names().filter(|name| !survey.assumed.contains(*name)) {
        terminal::warning(format!(
            "the assumption {name} matches nothing in {}",
            arguments.file.display()
        ));
    }
    let section = |(name, rows): &(Option<String>, Vec<Row>)| {
        name.as_ref().map(|name| format!("function {name}\n")).unwrap_or_default() + &table(rows)
    };
    terminal::print(survey.functions.iter().map(section).collect::<Vec<_>>().join("\n"))?;
    Ok(true)
}

fn survey(path: &Path, assumptions: &Assumptions) -> Result<Survey, Failure> {
    let failed =
        |cause: &dyn std::fmt::Display| Failure::input(format!("{}: {cause}", path.display()));
    let bytes = files::read(path).map_err(Failure::input)?;
    let survey = match Format::of(path, &bytes) {
        Format::Sx => Survey::of_text(&files::decode_text(&bytes), assumptions),
        Format::Spirv => Survey::of_spirv(&bytes, assumptions),
        Format::Wgsl => return Err(failed(&"this is WGSL; `satura opt` turns it into SPIR-V")),
    };
    survey.map_err(|error| failed(&error))
}

fn table(rows: &[Row]) -> String {
    let width = |text: fn(&Row) -> &str| {
        let widths = rows.iter().map(|row| text(row).chars().count());
        widths.filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
    };
    let (names, definitions) = (width(|row| &row.name), width(|row| &row.definition));
    let line = |Row { name, definition, facts, where_used }: &Row| {
        let more = where_used.map(|facts| format!("; where used: {facts}")).unwrap_or_default();
        format!("{name:names$}  {:4}  {definition:definitions$}  {facts}{more}\n", facts.ty())
    };
    rows.iter().map(line).collect()
}
