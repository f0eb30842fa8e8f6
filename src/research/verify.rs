//! The prover's verdicts on many rules.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Error, map};
use crate::accuracy::{RuleAccuracy, accuracy_of};
use crate::batch::Pool;
use crate::prove::{self, Prover, Verdict};
use crate::rules::Rule;

#[derive(Serialize)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub family: &'a str,
    pub claim: &'static str,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// For a rule over the reals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<RuleAccuracy>,
}

#[derive(Default, Serialize)]
pub struct Verification<'a> {
    /// For each status, how many rules of each claim have it.
    pub totals: BTreeMap<&'static str, BTreeMap<&'static str, usize>>,
    pub rules: Vec<Entry<'a>>,
}

pub fn verify<'a>(
    rules: &[&'a Rule],
    prover: &Prover,
    pool: &Pool,
) -> Result<Verification<'a>, Error> {
    let verdicts = map(pool, rules, |rule| Ok(prover.verify(rule)?))?;
    let mut report = Verification::default();
    for (rule, verdict) in rules.iter().zip(verdicts) {
        let claim = prove::label(rule);
        *report.totals.entry(verdict.word()).or_default().entry(claim).or_default() += 1;
        let (name, family, accuracy) = (&rule.name, &rule.family, accuracy_of(rule));
        report.rules.push(Entry { name, family, claim, verdict, accuracy });
    }
    Ok(report)
}
