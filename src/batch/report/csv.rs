//! One row for each shader, as RFC 4180 has it.

use std::io;

use csv::{Terminator, WriterBuilder};

use super::entry::Shader;
use super::record::Report;

/// A heading, and the cell under it.
type Column = (&'static str, fn(&Shader) -> String);

const COLUMNS: [Column; 11] = [
    ("name", |shader| text(&shader.name)),
    ("status", |shader| shader.status.name()),
    ("cost_before", |shader| shader.figures.cost_before.to_string()),
    ("cost_after", |shader| shader.figures.cost_after.to_string()),
    ("bytes_before", |shader| shader.figures.bytes_before.to_string()),
    ("bytes_after", |shader| shader.figures.bytes_after.to_string()),
    ("arithmetic", |shader| shader.figures.arithmetic.to_string()),
    ("lifted", |shader| shader.figures.lifted.to_string()),
    ("budget_stops", |shader| shader.figures.budget_stops.to_string()),
    ("contradictions", |shader| shader.figures.contradictions.to_string()),
    ("remarks", |shader| text(&shader.remarks().collect::<Vec<_>>().join("; "))),
];

pub fn render(report: &Report) -> io::Result<Vec<u8>> {
    let mut table = WriterBuilder::new().terminator(Terminator::CRLF).from_writer(Vec::new());
    table.write_record(COLUMNS.map(|(heading, _)| heading))?;
    for shader in &report.shaders {
        table.write_record(COLUMNS.map(|(_, cell)| cell(shader)))?;
    }
    table.into_inner().map_err(|error| error.into_error())
}

/// A cell that a spreadsheet shows as text. It would run what starts like a formula, and it may
/// start a new cell at a semicolon or a tab.
fn text(cell: &str) -> String {
    let is_formula = |part: &str| {
        part.trim_start().starts_with(['=', '+', '-', '@']) || part.starts_with(['\t', '\r'])
    };
    let parts = cell.split_inclusive([';', '\t']);
    parts.flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}
