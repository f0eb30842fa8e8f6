//! Reads the trace of an optimization as stages, each with its changes and what they saved.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::{Change, Labels};
use super::graph::Graph;
use super::refusals::{self, Refused};
use super::savings::{Snapshot, Succession};
use super::{passes, rewrites};
use crate::accuracy::{Promise, Refusal};
use crate::cost::Cost;
use crate::egraph::{ClassId, Member, Round, Saturated};
use crate::ir::{Function, Ty};
use crate::optimize::{Event, Options};
use crate::research::instructions;

const PASSES: &str = "passes";

#[derive(Serialize)]
pub struct Stage {
    pub function: String,
    /// The `algebra` or the `exact` round, or the `passes` between rounds.
    pub stage: &'static str,
    pub changes: Vec<Change>,
    pub others: Vec<Other>,
    #[serde(skip)]
    pub(super) graph: Option<Graph>,
}

/// A saving that belongs to no one value, such as that of a branch that goes.
#[derive(Serialize)]
pub struct Other {
    pub reason: &'static str,
    pub saving: f64,
}

pub struct Stages<'a> {
    options: &'a Options,
    stages: Vec<Stage>,
    places: Vec<(Promise, Refused)>,
    /// What all stages have saved.
    saved: Cost,
    /// Of the present function: its name, its first stage, and what it cost once lifted.
    start: (String, usize, Cost),
    labels: Labels,
    latest: Snapshot,
    round: Option<(Round, Function, Saturated)>,
    refused: BTreeMap<ClassId, Refusal>,
}

impl<'a> Stages<'a> {
    pub fn new(options: &'a Options) -> Self {
        let (stages, places, saved, start, labels, latest, round, refused) = Default::default();
        Self { options, stages, places, saved, start, labels, latest, round, refused }
    }

    pub fn read(&mut self, event: Event) {
        let options = self.options;
        let snapshot = |function| Snapshot::new(function, &options.target);
        match event {
            Event::Started { name, function, names, lines } => {
                (self.labels, self.latest) = (Labels { names, lines }, snapshot(function));
                self.start = (name, self.stages.len(), self.latest.total());
            }
            Event::Passed(pass, function) => {
                let (new, labels) = (snapshot(function), self.labels.of(&self.latest.function));
                let step = Succession::new(&self.latest, &new);
                let mut changes = passes::changes(pass, &step, &labels, &options.rules);
                let rest = self.latest.total() - new.total() - share(&step, &mut changes);
                self.passes().changes.append(&mut changes);
                self.passes().add(passes::name(pass), rest);
                self.latest = new;
            }
            Event::Saturated(round, function, saturated) => {
                self.round = Some((round, function, saturated))
            }
            Event::Refused(refusals) => self.refused = refusals,
            Event::Extracted(chosen, function) => self.end_round(chosen, snapshot(function)),
            Event::Reverted(function) => {
                for stage in &mut self.stages[self.start.1..] {
                    (stage.changes, stage.others) = Default::default();
                }
                self.latest = snapshot(function);
                self.start.2 = self.latest.total();
            }
            Event::Finished(_, [before, after]) => {
                let (lifted, last) = (self.start.2, self.latest.total());
                self.passes().add("tables, positions and matrix chains", before - lifted);
                self.passes().add("pricing by later facts", last - after);
                self.saved += before - after;
            }
        }
    }

    fn end_round(&mut self, chosen: Vec<(ClassId, Ty, Member)>, new: Snapshot) {
        let Some((round, function, saturated)) = self.round.take() else { return };
        let target = &self.options.target;
        let (old, labels) = (Snapshot::new(function.clone(), target), self.labels.of(&function));
        let graph = Graph::new(labels, function, saturated, chosen, target.clone());
        self.places.extend(refusals::places(&graph, std::mem::take(&mut self.refused)));
        let mut changes = rewrites::changes(&graph, self.options);
        let shared = share(&Succession::new(&old, &new), &mut changes);
        let name = if round == Round::Algebra { "algebra" } else { "exact" };
        let mut stage = Stage { changes, graph: Some(graph), ..self.stage(name) };
        stage.add("sharing and fusion", self.latest.total() - new.total() - shared);
        self.stages.push(stage);
        self.latest = new;
    }

    fn stage(&self, stage: &'static str) -> Stage {
        let (changes, others, graph) = Default::default();
        Stage { function: self.start.0.clone(), stage, changes, others, graph }
    }

    /// The stage of the passes since the last round.
    fn passes(&mut self) -> &mut Stage {
        if self.stages[self.start.1..].last().is_none_or(|last| last.stage != PASSES) {
            self.stages.push(self.stage(PASSES));
        }
        let last = self.stages.len() - 1;
        &mut self.stages[last]
    }

    /// With the places where a promise refused a cheaper form.
    pub fn finish(mut self, is_unchanged: bool) -> (Vec<Stage>, Vec<(Promise, Refused)>) {
        let lost = if is_unchanged { -self.saved } else { 0 };
        self.passes().add("leaving the module as it is", lost);
        self.stages.retain(|stage| stage.graph.is_some() || !stage.is_empty());
        (self.stages, self.places)
    }
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.others.is_empty()
    }

    fn add(&mut self, reason: &'static str, saving: Cost) {
        let saving = instructions(saving);
        self.others.extend((saving != 0.0).then_some(Other { reason, saving }));
    }
}

/// Gives each change its saving, and returns their sum.
fn share(step: &Succession<'_>, changes: &mut [Change]) -> Cost {
    let savings = step.savings(&Vec::from_iter(changes.iter().map(|change| change.id)));
    let mut sum = 0;
    // Rounding the running sum keeps the errors of many small savings from adding up.
    for (change, saving) in changes.iter_mut().zip(savings) {
        change.saving =
            ((instructions(sum + saving) - instructions(sum)) * 100.0).round() / 100.0 + 0.0;
        sum += saving;
    }
    sum
}
