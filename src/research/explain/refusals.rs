//! What each promise on floats costs a shader, and where it refused a cheaper form.

use std::collections::BTreeMap;

use serde::Serialize;

use super::graph::Graph;
use crate::accuracy::{Promise, Refusal};
use crate::egraph::ClassId;
use crate::optimize::{FloatMode, Options};
use crate::research::{Error, Source, instructions};

/// The order in which they are given up. After the first five, the mode is `fast`.
const ORDER: [Promise; 7] = [
    Promise::Positions,
    Promise::Range,
    Promise::Cancellation,
    Promise::SharedError,
    Promise::Error,
    Promise::Steps,
    Promise::Precise,
];
/// Less than this many instructions is the noise of the search.
const LEAST_SAVING: f64 = 0.25;

#[derive(Serialize)]
pub struct Kept {
    pub promise: Promise,
    /// What giving it up would save, after those before it, in instructions.
    pub saving: f64,
    /// The largest saving first.
    pub refusals: Vec<Refused>,
}

#[derive(Serialize)]
pub struct Refused {
    pub value: String,
    pub line: Option<String>,
    pub saving: f64,
}

/// Names the places of one round's refusals.
pub(super) fn places(
    graph: &Graph,
    refusals: BTreeMap<ClassId, Refusal>,
) -> Vec<(Promise, Refused)> {
    let place = |(class, Refusal { promise, saving }): (ClassId, Refusal)| {
        let value = *graph.values.get(&class)?.first()?;
        let line = graph.function.site(value).and_then(|at| graph.labels.lines.get(&at).cloned());
        Some((
            promise,
            Refused { value: graph.labels.name(value), line, saving: instructions(saving) },
        ))
    };
    let mut places: Vec<_> = refusals.into_iter().filter_map(place).collect();
    places.retain(|(_, refused)| refused.saving >= LEAST_SAVING);
    places
}

/// Optimizes again without each promise in turn. `gain` is what the shader saved with all of them.
pub(super) fn kept(
    source: &Source,
    options: &Options,
    mut gain: f64,
    mut places: Vec<(Promise, Refused)>,
) -> Result<Vec<Kept>, Error> {
    let (mut options, mut kept) = (options.clone(), Vec::new());
    places.sort_by(|a, b| b.1.saving.total_cmp(&a.1.saving));
    for promise in ORDER {
        if options.float == FloatMode::Exact || !options.promises().keeps(promise) {
            continue;
        }
        options.lifted = options.lifted.with(promise);
        let report = source.optimize(options.clone())?;
        let saving = (report.cost_before - report.cost_after - gain).max(0.0);
        gain += saving;
        let refusals: Vec<Refused> =
            places.extract_if(.., |place| place.0 == promise).map(|place| place.1).collect();
        if saving >= LEAST_SAVING || !refusals.is_empty() {
            kept.push(Kept { promise, saving: (saving * 100.0).round() / 100.0, refusals });
        }
    }
    Ok(kept)
}
