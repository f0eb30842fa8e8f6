//! What the optimizer changed in a shader, and why.

mod change;
mod graph;
mod passes;
mod refusals;
mod rewrites;

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Error, Source};
use crate::egraph::{ClassId, Round};
use crate::ir::Function;
use crate::optimize::{Event, Options};
use crate::preshader::Preshader;
use change::Labels;
pub use change::{Change, Step};
use graph::Graph;
pub use refusals::{Kept, Refused};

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

#[derive(Serialize)]
pub struct Stage {
    pub function: String,
    /// The `algebra` or the `exact` round, or the `passes` between rounds.
    pub stage: &'static str,
    pub changes: Vec<Change>,
    #[serde(skip)]
    graph: Option<Graph>,
}

pub fn explain(source: &Source, options: &Options) -> Result<Explanation, Error> {
    let (report, events) = source.trace(options, LOG_SPACE)?;
    let (mut refused, mut places) = (BTreeMap::new(), Vec::new());
    // The events name rules by their place among those that ran.
    let options = &*options.vetted().0;
    let (mut current, mut labels) = (String::new(), Labels::default());
    let (mut stages, mut previous, mut latest) = (Vec::new(), Function::default(), None);
    let mut first_stage = 0;
    for event in events {
        let mut add = |stage, changes, graph| {
            stages.push(Stage { function: current.clone(), stage, changes, graph });
        };
        if let Event::Saturated(_, function, _) | Event::Finished(function) = &event {
            let changes =
                passes::between(&previous, function, &labels.of(&previous), &options.target);
            if !changes.is_empty() {
                add("passes", changes, None);
            }
        }
        match event {
            Event::Started { name, function, names, lines } => {
                (current, labels, previous) = (name, Labels { names, lines }, function);
                first_stage = stages.len();
            }
            Event::Saturated(round, function, saturated) => {
                latest = Some((round, function, saturated))
            }
            Event::Extracted(chosen, result) => {
                let Some((round, function, saturated)) = latest.take() else { continue };
                let (labels, target) = (labels.of(&function), options.target.clone());
                let graph = Graph::new(labels, function, saturated, chosen, target);
                places.extend(refusals::places(&graph, std::mem::take(&mut refused)));
                let stage = if round == Round::Algebra { "algebra" } else { "exact" };
                add(stage, rewrites::changes(&graph, options), Some(graph));
                previous = result;
            }
            Event::Reverted(function) => {
                stages[first_stage..].iter_mut().for_each(|stage| stage.changes.clear());
                previous = function;
            }
            Event::Refused(refusals) => refused = refusals,
            Event::Finished(_) => {}
        }
    }
    let (cost_before, cost_after) = (report.cost_before, report.cost_after);
    let promises = refusals::kept(source, options, cost_before - cost_after, places)?;
    let (preshader, notes) = (report.preshader, report.notes);
    Ok(Explanation { cost_before, cost_after, stages, promises, preshader, notes })
}
