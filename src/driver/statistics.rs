//! What a driver reports, and which way is better. Every driver has its own names.

use serde::{Deserialize, Serialize};

/// Parts of the names of statistics that count work, the most telling first.
const WORK: [&str; 5] = ["valu", "instr", "cycle", "size", "register"];
/// Parts of the names of statistics that estimate run time, or that ruin it.
const TIME: [&str; 3] = ["inverse throughput", "cycle", "spill"];
/// Parts of the names of statistics that count the threads that fit on a core.
const OCCUPANCY: [&str; 5] = ["subgroups per", "waves", "warps", "occupancy", "thread count"];

fn mentions(name: &str, parts: &[&str]) -> bool {
    let name = name.to_lowercase();
    parts.iter().any(|part| name.contains(part))
}

pub fn higher_is_better(name: &str) -> bool {
    mentions(name, &OCCUPANCY)
}

/// Named figures, in the driver's order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics(Vec<(String, f64)>);

impl Statistics {
    /// Adds one entry point's figure. Hashes are left out, being no quantity.
    pub fn add(&mut self, name: &str, value: f64) {
        if mentions(name, &["hash"]) || !value.is_finite() {
            return;
        }
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) if higher_is_better(name) => *total = total.min(value),
            Some((_, total)) => *total += value,
            None => self.0.push((name.to_owned(), value)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.iter().find(|(known, _)| known == name).map(|&(_, value)| value)
    }

    /// The name of the statistic that best measures arithmetic.
    pub fn headline(&self) -> Option<&str> {
        let first_with = |&part| self.names().find(|name| mentions(name, &[part]));
        WORK.iter().find_map(first_with).or(self.names().next())
    }

    /// How this is worse than `original` in arithmetic, run time, spills or occupancy, if it is.
    pub fn regression_from(&self, original: &Self) -> Option<String> {
        let headline = original.headline()?;
        let decisive = |name: &&str| mentions(name, &TIME) || higher_is_better(name);
        let mut names = [headline].into_iter().chain(original.names().filter(decisive));
        names.find_map(|name| {
            let (before, after) = (original.get(name)?, self.get(name)?);
            let worse = if higher_is_better(name) { after < before } else { after > before };
            worse.then(|| format!("{name} went from {before} to {after}"))
        })
    }
}
