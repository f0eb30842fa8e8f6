//! What the optimizer changed in a shader, and why.

mod change;
mod graph;
mod passes;
mod refusals;
mod rewrites;
mod savings;
mod stages;

use serde::Serialize;

use super::{Error, Source};
use crate::egraph::ClassId;
use crate::optimize::Options;
use crate::preshader::Preshader;
pub use change::{Change, Step};
use graph::Graph;
pub use refusals::{Kept, Refused};
use stages::Stages;
pub use stages::{Other, Stage};

/// The most applications that are logged in one round.
const LOG_SPACE: usize = 1 << 18;

#[derive(Serialize)]
pub struct Explanation {
    pub cost_before: f64,
    pub cost_after: f64,
    pub stages: Vec<Stage>,
    /// The promises on floats that refused a cheaper form.
    pub promises: Vec<Kept>,
    /// The manifest of what moved to the host, which the cost after leaves out.
    pub preshader: Option<Preshader>,
    pub notes: Vec<String>,
}

impl Explanation {
    /// The largest e-graph among each function's first round of this kind, with the roots that
    /// [`Graph::roots`] gives for `value`.
    pub fn largest_graph(
        &self,
        round: &str,
        value: Option<&str>,
    ) -> Option<(&Graph, Vec<ClassId>)> {
        let mut rounds: Vec<&Stage> =
            self.stages.iter().filter(|each| each.stage == round).collect();
        rounds.dedup_by_key(|each| &each.function);
        let graphs = rounds.into_iter().filter_map(|each| each.graph.as_ref());
        let parts = graphs.map(|graph| (graph, graph.roots(value)));
        let parts = parts.filter(|(_, roots)| !roots.is_empty());
        parts.max_by_key(|(graph, roots)| graph.classes(roots).len())
    }
}

pub fn explain(source: &Source, options: &Options) -> Result<Explanation, Error> {
    let (report, events) = source.trace(options, LOG_SPACE)?;
    // The events name rules by their place among those that ran.
    let options = &*options.vetted().0;
    let mut reader = Stages::new(options);
    events.into_iter().for_each(|event| reader.read(event));
    let (cost_before, cost_after) = (report.cost_before, report.cost_after);
    let (stages, places) = reader.finish(cost_before == cost_after);
    let promises = refusals::kept(source, options, cost_before - cost_after, places)?;
    let (preshader, notes) = (report.preshader, report.notes);
    Ok(Explanation { cost_before, cost_after, stages, promises, preshader, notes })
}
