//! What a report says of its run, and of each shader.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::optimize::Report;

/// What the shaders were optimized with.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The release.
    pub satura: String,
    pub target: String,
    pub float: String,
    /// The names of the entries of the assumptions file.
    pub assumptions: Vec<String>,
    /// A hash of the release, every option and every file that options name.
    pub fingerprint: String,
}

/// How the modelled cost moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Helped,
    Unchanged,
    /// Lowering an operation that the target lacks can cost more.
    Hurt,
    Failed,
}

impl Status {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Shader {
    pub name: String,
    pub status: Status,
    /// Names the file and the cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Figures {
    pub cost_before: f64,
    pub cost_after: f64,
    pub bytes_before: u64,
    pub bytes_after: u64,
    /// Arithmetic instructions, and how many of them reached the e-graph.
    pub arithmetic: u64,
    pub lifted: u64,
    pub budget_stops: u64,
    pub contradictions: u64,
    /// Whether the driver preferred the original.
    pub restored: bool,
    /// The arithmetic that did not reach the e-graph, by instruction.
    pub opaque: BTreeMap<String, u64>,
    /// How often each rule shaped the result.
    pub rules: BTreeMap<String, u64>,
    /// The entries of the assumptions file that matched.
    pub assumptions: Vec<String>,
    /// The WGSL overrides that were given and matched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<String>,
    /// The size of its preshader's block, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preshader_bytes: Option<u64>,
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listings: Option<Listings>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Listings {
    pub before: String,
    pub after: String,
}

impl Shader {
    pub fn done(name: &str, figures: Figures) -> Self {
        let status = match figures.cost_after - figures.cost_before {
            change if change < 0.0 => Status::Helped,
            change if change > 0.0 => Status::Hurt,
            _ => Status::Unchanged,
        };
        Self { name: name.to_owned(), status, error: None, figures }
    }

    pub fn failed(name: &str, error: impl ToString) -> Self {
        let (name, error) = (name.to_owned(), Some(error.to_string()));
        Self { name, status: Status::Failed, error, figures: Figures::default() }
    }

    /// Its error, or its notes.
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        self.error.iter().chain(&self.figures.notes).map(String::as_str)
    }
}

impl From<Report> for Figures {
    fn from(report: Report) -> Self {
        Self {
            cost_before: report.cost_before,
            cost_after: report.cost_after,
            arithmetic: report.arithmetic,
            lifted: report.lifted,
            budget_stops: report.budget_stops,
            contradictions: report.contradictions,
            opaque: report.opaque,
            rules: report.rules,
            assumptions: report.assumptions.into_iter().collect(),
            notes: report.notes,
            ..Self::default()
        }
    }
}

impl Figures {
    /// For a shader whose result is not used, and the reason.
    pub fn unchanged(mut self, note: String) -> Self {
        self.notes.push(note);
        Self { cost_after: self.cost_before, rules: Default::default(), ..self }
    }
}
