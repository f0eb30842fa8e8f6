//! The figures of many shaders, summed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::entry::{Figures, Settings, Shader, Status};
use crate::batch::Change;

#[derive(Default, Serialize)]
pub struct Totals {
    pub shaders: u64,
    pub helped: u64,
    pub unchanged: u64,
    pub hurt: u64,
    pub failed: u64,
    pub restored: u64,
    pub cost: Change,
    pub bytes: Change,
    pub arithmetic: u64,
    pub lifted: u64,
    pub lifted_percent: f64,
    pub budget_stops: u64,
    pub contradictions: u64,
    /// The commonest first.
    pub opaque: Vec<Opaque>,
    /// The best paying first.
    pub rules: Vec<RuleTotal>,
    pub unmatched_assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct Opaque {
    pub name: String,
    pub count: u64,
}

#[derive(Default, Serialize)]
pub struct RuleTotal {
    pub name: String,
    pub uses: u64,
    pub shaders: u64,
    /// An estimate: each shader's saving, shared among its rules by their uses.
    pub saving: f64,
}

impl Totals {
    pub fn of(shaders: &[Shader], settings: &Settings) -> Self {
        let count = |status| shaders.iter().filter(|shader| shader.status == status).count() as u64;
        let done = shaders.iter().filter(|shader| shader.status != Status::Failed);
        let done: Vec<&Figures> = done.map(|shader| &shader.figures).collect();
        let sum = |field: fn(&Figures) -> u64| {
            done.iter().copied().map(field).fold(0, u64::saturating_add)
        };
        let (arithmetic, lifted) = (sum(|shader| shader.arithmetic), sum(|shader| shader.lifted));
        let matched: BTreeSet<&String> =
            done.iter().flat_map(|shader| &shader.assumptions).collect();
        let unmatched = settings.assumptions.iter().filter(|name| !matched.contains(name));
        Self {
            shaders: shaders.len() as u64,
            helped: count(Status::Helped),
            unchanged: count(Status::Unchanged),
            hurt: count(Status::Hurt),
            failed: count(Status::Failed),
            restored: sum(|shader| shader.restored.into()),
            cost: Change::of(done.iter().map(|shader| (shader.cost_before, shader.cost_after))),
            bytes: Change::of(
                done.iter().map(|shader| (shader.bytes_before as f64, shader.bytes_after as f64)),
            ),
            arithmetic,
            lifted,
            lifted_percent: match arithmetic {
                0 => 100.0,
                _ => 100.0 * lifted as f64 / arithmetic as f64,
            },
            budget_stops: sum(|shader| shader.budget_stops),
            contradictions: sum(|shader| shader.contradictions),
            opaque: commonest_opaque(&done),
            rules: best_rules(&done),
            unmatched_assumptions: unmatched.cloned().collect(),
        }
    }
}

fn commonest_opaque(shaders: &[&Figures]) -> Vec<Opaque> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for (name, &count) in shaders.iter().flat_map(|shader| &shader.opaque) {
        let total = counts.entry(name).or_default();
        *total = total.saturating_add(count);
    }
    let opaque = counts.into_iter().map(|(name, count)| Opaque { name: name.into(), count });
    let mut opaque: Vec<Opaque> = opaque.collect();
    opaque.sort_by_key(|entry| std::cmp::Reverse(entry.count));
    opaque
}

fn best_rules(shaders: &[&Figures]) -> Vec<RuleTotal> {
    let mut rules: BTreeMap<&str, RuleTotal> = BTreeMap::new();
    for shader in shaders {
        let all_uses: f64 = shader.rules.values().map(|&uses| uses as f64).sum();
        let saving_per_use = (shader.cost_before - shader.cost_after) / all_uses.max(1.0);
        for (name, &uses) in &shader.rules {
            let new = || RuleTotal { name: name.clone(), ..RuleTotal::default() };
            let total = rules.entry(name).or_insert_with(new);
            total.uses = total.uses.saturating_add(uses);
            total.shaders += 1;
            total.saving += saving_per_use * uses as f64;
        }
    }
    let mut rules: Vec<RuleTotal> = rules.into_values().collect();
    rules.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    rules
}
