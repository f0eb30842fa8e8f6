//! One row for each shader, as RFC 4180 has it.

use super::{Figures, Report, Shader};

const HEADER: &str = "name,status,cost_before,cost_after,bytes_before,bytes_after,\
                      arithmetic,lifted,budget_stops,contradictions,remarks\r\n";

pub fn render(report: &Report) -> String {
    [HEADER.to_owned()].into_iter().chain(report.shaders.iter().map(row)).collect()
}

fn row(shader: &Shader) -> String {
    let Figures { cost_before, cost_after, bytes_before, bytes_after, .. } = shader.figures;
    let Figures { arithmetic, lifted, budget_stops, contradictions, .. } = shader.figures;
    let (name, status) = (text(&shader.name), shader.status.name());
    let remarks = text(&shader.remarks().collect::<Vec<_>>().join("; "));
    format!(
        "{name},{status},{cost_before},{cost_after},{bytes_before},{bytes_after},\
         {arithmetic},{lifted},{budget_stops},{contradictions},{remarks}\r\n"
    )
}

/// A cell that a spreadsheet shows as text. It would run one that starts like a formula.
fn text(cell: &str) -> String {
    let is_formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    let cell = if is_formula { format!("'{cell}") } else { cell.to_owned() };
    if cell.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}
