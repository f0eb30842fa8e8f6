//! How far extraction is from the cheapest program in the same e-graph.

mod encoding;

use serde::Serialize;

use super::{Error, Source, instructions, map};
use crate::batch::Pool;
use crate::cost::Cost;
use crate::egraph::{Round, Saturated};
use crate::extract::{Candidates, Search, Selection};
use crate::ir::Function;
use crate::optimize::{Event, Options};
use crate::prove::Prover;
use encoding::Encoding;

/// The first exact round of one function.
#[derive(Serialize)]
pub struct Gap {
    pub shader: String,
    pub function: String,
    pub classes: usize,
    /// In instructions. `None` if the solver gave up.
    pub extracted: Option<f64>,
    pub optimum: Option<f64>,
}

#[derive(Serialize)]
pub struct Gaps {
    pub graphs: Vec<Gap>,
}

pub fn gaps(
    sources: &[Source],
    options: &Options,
    prover: &Prover,
    pool: &Pool,
) -> Result<Gaps, Error> {
    let found = map(pool, sources, |source| {
        let (mut graphs, mut started) = (Vec::new(), None);
        for event in source.trace(options, 0)?.1 {
            match event {
                Event::Started { name, .. } => started = Some(name),
                Event::Saturated(Round::Exact, input, saturated) => {
                    let Some(function) = started.take() else { continue };
                    let costs = costs(&input, &saturated, options, prover)?;
                    let [extracted, optimum] = costs.map(|cost| cost.map(instructions));
                    let (shader, classes) = (source.name.clone(), saturated.classes.len());
                    graphs.push(Gap { shader, function, classes, extracted, optimum });
                }
                _ => {}
            }
        }
        Ok(graphs)
    })?;
    Ok(Gaps { graphs: found.into_iter().flatten().collect() })
}

/// Of our choices, and of the best. The solver prices both, so both get the best fusions.
fn costs(
    function: &Function,
    saturated: &Saturated,
    options: &Options,
    prover: &Prover,
) -> Result<[Option<Cost>; 2], Error> {
    let cfg = function.cfg();
    let candidates = Candidates::new(function, &cfg, saturated, &options.target);
    let mut search = Search::new(Selection::new(candidates, function), None);
    search.improve();
    let encoding = Encoding::new(&search.selection);
    Ok([prover.minimize(&encoding.with_our_choices())?, prover.minimize(&encoding.problem)?])
}
