//! What each rule and family is worth: the cost of a corpus without it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Error, Source, map};
use crate::batch::Pool;
use crate::optimize::{Event, Options};
use crate::rules::{Rule, RuleSet};

/// Rules that are left out together.
pub struct Group {
    name: String,
    is_family: bool,
    rules: Vec<String>,
}

impl Group {
    pub fn family(name: &str, rules: &RuleSet) -> Self {
        let members = rules.iter().filter(|(_, rule)| *rule.family == *name);
        let rules = members.map(|(_, rule)| rule.name.clone()).collect();
        Self { name: name.to_owned(), is_family: true, rules }
    }

    pub fn single(rule: &Rule) -> Self {
        Self { name: rule.name.clone(), is_family: false, rules: vec![rule.name.clone()] }
    }
}

#[derive(Debug, Serialize)]
pub struct Worth {
    pub name: String,
    pub is_family: bool,
    /// How often it added something to an e-graph, and in how many shaders.
    pub fired: u64,
    pub shaders: usize,
    /// How many of the forms that extraction chose it made.
    pub chosen: u64,
    /// How much more the corpus costs without it, in instructions.
    pub lost: f64,
    /// The shaders that cost more without it, and those that cost less.
    pub helped: usize,
    pub hurt: usize,
}

#[derive(Debug, Serialize)]
pub struct Ablation {
    pub shaders: usize,
    /// With every rule.
    pub cost: f64,
    /// Most valuable first.
    pub groups: Vec<Worth>,
}

struct Baseline {
    cost: f64,
    fired: BTreeMap<String, u64>,
    chosen: BTreeMap<String, u64>,
}

fn baseline(source: &Source, options: &Options) -> Result<Baseline, Error> {
    let (report, events) = source.trace(options, 0)?;
    let mut fired = BTreeMap::new();
    for event in events {
        if let Event::Saturated(_, _, saturated) = event {
            for (rule, count) in saturated.firings {
                *fired.entry(options.rules.rule(rule).name.clone()).or_default() += count;
            }
        }
    }
    Ok(Baseline { cost: report.cost_after, fired, chosen: report.rules })
}

pub fn ablate(
    sources: &[Source],
    options: &Options,
    groups: &[Group],
    pool: &Pool,
) -> Result<Ablation, Error> {
    let baselines = map(pool, sources, |source| baseline(source, options))?;
    let mut worths = map(pool, groups, |group| {
        let mut without = options.clone();
        without.rules.retain(|rule| !group.rules.contains(&rule.name));
        let sum = |counts: &BTreeMap<String, u64>| -> u64 {
            group.rules.iter().filter_map(|rule| counts.get(rule)).sum()
        };
        // Where it never fired, leaving it out changes nothing.
        let mut losses = Vec::new();
        for (source, baseline) in sources.iter().zip(&baselines) {
            if sum(&baseline.fired) > 0 {
                losses.push(source.optimize(without.clone())?.cost_after - baseline.cost);
            }
        }
        Ok(Worth {
            name: group.name.clone(),
            is_family: group.is_family,
            fired: baselines.iter().map(|baseline| sum(&baseline.fired)).sum(),
            shaders: losses.len(),
            chosen: baselines.iter().map(|baseline| sum(&baseline.chosen)).sum(),
            // An empty `sum` is -0, which would print its sign.
            lost: losses.iter().fold(0.0, |sum, loss| sum + loss),
            helped: losses.iter().filter(|&&loss| loss > 0.0).count(),
            hurt: losses.iter().filter(|&&loss| loss < 0.0).count(),
        })
    })?;
    worths.sort_by(|a, b| b.lost.total_cmp(&a.lost).then(b.fired.cmp(&a.fired)));
    let cost = baselines.iter().map(|baseline| baseline.cost).sum();
    Ok(Ablation { shaders: sources.len(), cost, groups: worths })
}
