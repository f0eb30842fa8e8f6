//! The true equalities of a space of terms that a rule set does not derive.

use std::collections::BTreeSet;

use serde::Serialize;

use super::condition::{Condition, points};
use super::derive::Derivation;
use super::enumerate::Enumerator;
use super::idea::{Finding, Idea};
use super::space::{Description, Space};
use super::{Error, map};
use crate::batch::Pool;
use crate::cost::Target;
use crate::prove::Prover;
use crate::rules::RuleSet;

const POINTS: usize = 256;
/// The most terms under one set of conditions, and the most such sets.
const MAX_TERMS: usize = 250_000;
const MAX_CONTEXTS: usize = 4096;

#[derive(Debug, Serialize)]
pub struct Discovery {
    pub space: Description,
    /// The equalities that are derived or proved.
    pub equalities: usize,
    pub derived: usize,
    /// How many of those need only their left side.
    pub derived_from_left: usize,
    /// Those that test values suggested, but that the prover did not confirm.
    pub unproved: usize,
    /// The share of the equalities that is derived, in percent.
    pub completeness: f64,
    /// Rules that derive the rest, none of which follows from the others. Best saving first.
    pub missing: Vec<Finding>,
}

pub fn discover(
    space: &Space,
    rules: &RuleSet,
    prover: &Prover,
    target: &Target,
    pool: &Pool,
) -> Result<Discovery, Error> {
    let contexts = space.contexts(MAX_CONTEXTS).ok_or(Error::TooManyTerms(MAX_TERMS))?;
    let ideas = map(pool, &contexts, |conditions| equalities(space, conditions, target))?;
    let ideas = Vec::from_iter(BTreeSet::from_iter(ideas.into_iter().flatten()));
    let ideas = map(pool, &ideas, |idea| {
        let mut idea = idea.clone();
        idea.loosen(Idea::seems_true);
        Ok(idea)
    })?;
    let ideas = Vec::from_iter(BTreeSet::from_iter(ideas));

    // What proved rules derive needs no proof of its own.
    let outcomes = map(pool, &ideas, |idea| match idea.derivation(rules) {
        derivation if derivation.is_derived() => Ok((derivation, None)),
        derivation => Ok((derivation, idea.prove(prover)?)),
    })?;
    let count = |wanted| outcomes.iter().filter(|outcome| outcome.0 == wanted).count();
    let derived_from_left = count(Derivation::FromLeft);
    let derived = derived_from_left + count(Derivation::BothSides);
    let lacking: Vec<Idea> = outcomes.into_iter().filter_map(|outcome| outcome.1).collect();
    let equalities = derived + lacking.len();
    Ok(Discovery {
        space: space.describe(),
        equalities,
        derived,
        derived_from_left,
        unproved: ideas.len() - equalities,
        completeness: if equalities == 0 {
            100.0
        } else {
            100.0 * derived as f64 / equalities as f64
        },
        missing: minimal_rules(lacking, rules, prover, target)?,
    })
}

fn equalities(
    space: &Space,
    conditions: &[Condition],
    target: &Target,
) -> Result<Vec<Idea>, Error> {
    let types = space.variable_types();
    let points = points(&types, conditions, &space.constants, POINTS);
    if points.len() < POINTS {
        return Ok(Vec::new());
    }
    let mut enumerator = Enumerator::new(space, &types, &points);
    let (mut ideas, mut terms) = (Vec::new(), 0);
    for _ in 0..space.size {
        terms += enumerator.count_next(MAX_TERMS);
        if terms > MAX_TERMS {
            return Err(Error::TooManyTerms(MAX_TERMS));
        }
        let pairs = enumerator.grow(Some(target));
        ideas.extend(pairs.iter().filter_map(|(left, right)| Idea::new(left, right, conditions)));
    }
    Ok(ideas)
}

/// Takes the simplest ideas first, and then drops the rules that later ones made needless.
fn minimal_rules(
    mut ideas: Vec<Idea>,
    rules: &RuleSet,
    prover: &Prover,
    target: &Target,
) -> Result<Vec<Finding>, Error> {
    ideas
        .sort_by_cached_key(|idea| (idea.left.size(), idea.conditions.len(), -idea.saving(target)));
    let mut grown = rules.clone();
    let mut findings: Vec<(Finding, &Idea)> = Vec::new();
    for idea in &ideas {
        if !idea.derivation(&grown).is_derived() {
            let finding = idea.finding(&grown, prover, target)?;
            finding.add_to(&mut grown);
            findings.push((finding, idea));
        }
    }
    findings.retain(|(finding, idea)| {
        let mut others = grown.clone();
        others.retain(|rule| rule.name != finding.name);
        // Meeting from both sides does not give the right side to a larger term that needs it.
        let is_needless = idea.derivation(&others) == Derivation::FromLeft;
        if is_needless {
            grown = others;
        }
        !is_needless
    });
    findings.sort_by(|a, b| b.0.saving.total_cmp(&a.0.saving));
    Ok(findings.into_iter().map(|(finding, _)| finding).collect())
}
