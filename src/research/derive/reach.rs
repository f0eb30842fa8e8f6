//! Whether the whole optimizer makes a rule's left side as cheap as its right.
//!
//! Passes, regrouping and other forms of the same cost count here, and none of them derives a rule.

use serde::Serialize;

use super::cases::{Case, cases, instances};
use crate::cost::INSTRUCTION;
use crate::facts::Facts;
use crate::ir::Ty;
use crate::optimize::{Optimizer, Report};
use crate::research::tree::{bounds, price};
use crate::rules::Rule;

/// Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    AsCheap,
    /// No input can declare the facts that a guard needs, or no values satisfy it.
    Unknown,
    Dearer,
}

/// The worst outcome among the cases of `goal`. It is tried at 32 bits if it holds there.
pub fn reach(optimizer: &Optimizer, goal: &Rule) -> Reach {
    let mut all = Vec::from_iter(instances(goal));
    all.sort_by_key(|it| it.variables.iter().filter(|variable| variable.ty.width() != 32).count());
    let cases = all.iter().map(|it| cases(it, goal.kind)).find(|cases| !cases.is_empty());
    cases.iter().flatten().map(|case| case.reach(optimizer)).max().unwrap_or(Reach::Unknown)
}

impl Case<'_> {
    fn reach(&self, optimizer: &Optimizer) -> Reach {
        let [mut left, right] =
            self.sides.each_ref().map(|side| side.function(|index| Some(self.facts[index])));
        optimizer.optimize_ir(&mut left, &Ty::ALL, &mut Report::default());
        let target = &optimizer.options().target;
        let is_declared = |&(index, ty): &(usize, Ty)| {
            Facts::of_bounds(ty, &bounds(&self.facts[index])).has_range_of(&self.facts[index])
        };
        // Operations that are free still count for a little.
        if price(&left, target) < price(&right, target) + INSTRUCTION / 16 {
            Reach::AsCheap
        } else if self.sides[0].variables().iter().all(is_declared) {
            Reach::Dearer
        } else {
            Reach::Unknown
        }
    }
}
