//! Cheaper forms of the small expressions that remain in optimized shaders.

mod patterns;
mod replacements;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::derive::Derivation;
use super::idea::{Finding, Idea};
use super::{Error, Source, instructions, map};
use crate::batch::Pool;
use crate::optimize::{Event, Options};
use crate::prove::Prover;
use patterns::{Pattern, patterns};
use replacements::replacements;

#[derive(Debug, Serialize)]
pub struct Mined {
    #[serde(flatten)]
    pub finding: Finding,
    pub occurrences: usize,
    /// A shader that has it.
    pub example: String,
}

#[derive(Debug, Serialize)]
pub struct Mining {
    pub shaders: usize,
    /// The distinct expressions that were found, and how many of them were searched.
    pub expressions: usize,
    pub searched: usize,
    /// By occurrences times saving.
    pub rules: Vec<Mined>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    occurrences: usize,
    shaders: usize,
    first_shader: usize,
}

/// Searches the `limit` expressions that the most shaders have.
pub fn mine(
    sources: &[Source],
    options: &Options,
    prover: &Prover,
    limit: usize,
    pool: &Pool,
) -> Result<Mining, Error> {
    let mut ranked = Vec::from_iter(tally_patterns(sources, options, pool)?);
    let expressions = ranked.len();
    ranked.sort_by_key(|(_, tally)| Reverse((tally.shaders, tally.occurrences)));
    ranked.truncate(limit);

    let ideas = map(pool, &ranked, |(pattern, tally)| {
        let idea = improve(pattern, options, prover)?;
        if let Some(idea) = &idea {
            let (saving, places) = (instructions(idea.saving(&options.target)), tally.occurrences);
            pool.progress
                .tell(&format!("{} ; saves {saving} x {places}", idea.text("found", true)));
        }
        Ok(idea)
    })?;
    let mut merged: BTreeMap<Idea, Tally> = BTreeMap::new();
    for (idea, (_, tally)) in ideas.into_iter().zip(&ranked) {
        let Some(idea) = idea else { continue };
        merged.entry(idea).and_modify(|sum| sum.occurrences += tally.occurrences).or_insert(*tally);
    }
    // Small ones first, since they make the larger ones that hold them needless.
    let mut merged = Vec::from_iter(merged);
    merged.sort_by_key(|(idea, tally)| (idea.left.size(), Reverse(tally.occurrences)));
    let (mut grown, mut rules) = (options.rules.clone(), Vec::new());
    for (idea, tally) in merged {
        if idea.derivation(&grown) != Derivation::FromLeft {
            let finding = idea.finding(&grown, prover, &options.target)?;
            finding.add_to(&mut grown);
            let example = sources[tally.first_shader].name.clone();
            rules.push(Mined { finding, occurrences: tally.occurrences, example });
        }
    }
    let worth = |mined: &Mined| mined.occurrences as f64 * mined.finding.saving;
    rules.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    Ok(Mining { shaders: sources.len(), expressions, searched: ranked.len(), rules })
}

fn tally_patterns(
    sources: &[Source],
    options: &Options,
    pool: &Pool,
) -> Result<BTreeMap<Pattern, Tally>, Error> {
    let found = map(pool, sources, |source| {
        let mut counts: BTreeMap<Pattern, usize> = BTreeMap::new();
        for event in source.trace(options, 0)?.1 {
            let Event::Finished(function, _) = event else { continue };
            for pattern in patterns(&function) {
                *counts.entry(pattern).or_default() += 1;
            }
        }
        Ok(counts)
    })?;
    let mut tallies = BTreeMap::new();
    for (first_shader, counts) in found.into_iter().enumerate() {
        for (pattern, count) in counts {
            let tally =
                tallies.entry(pattern).or_insert(Tally { first_shader, ..Tally::default() });
            tally.occurrences += count;
            tally.shaders += 1;
        }
    }
    Ok(tallies)
}

/// A proved, cheaper form of a pattern, under as few of its conditions as possible.
fn improve(pattern: &Pattern, options: &Options, prover: &Prover) -> Result<Option<Idea>, Error> {
    for mut idea in replacements(pattern, &options.target) {
        if idea.derivation(&options.rules) == Derivation::FromLeft {
            break;
        }
        if idea.prove(prover)?.is_some() {
            idea.loosen(|looser| {
                looser.seems_true() && matches!(looser.prove(prover), Ok(Some(_)))
            });
            return Ok(idea.prove(prover)?);
        }
    }
    Ok(None)
}
