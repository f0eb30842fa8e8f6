//! Shares the saving of one step among its changes, so that all savings add up to the shader's.

use crate::accuracy::Fence;
use crate::cost::{Cost, Priced, Target};
use crate::facts;
use crate::ir::{Function, Value};
use crate::transform::{self, Purpose};

/// A function between two steps.
#[derive(Default)]
pub struct Snapshot {
    pub function: Function,
    pub live: Vec<bool>,
    /// What each value costs, with the parts that a driver spells it out in.
    costs: Vec<Cost>,
}

impl Snapshot {
    pub fn new(function: Function, target: &Target) -> Self {
        let cfg = function.cfg();
        let (live, analysis) = (function.live_values(&cfg), facts::analyze(&function, &cfg));
        let mut spelled = function.clone();
        spelled.forget_successors();
        Fence::remove_all(&mut spelled);
        transform::expand(&mut spelled, Purpose::Pricing);
        let mut wholes = vec![None; spelled.value_count()];
        for value in function.values().filter(|value| live[value.index()]) {
            wholes[spelled.successor(value).index()].get_or_insert(value);
        }
        let (priced, is_live) =
            (Priced::on_device(&spelled, &cfg, &analysis, target), spelled.live_values(&cfg));
        let mut costs = vec![0; live.len()];
        for part in spelled.values().rev().filter(|part| is_live[part.index()]) {
            let Some(whole) = wholes[part.index()] else { continue };
            costs[whole.index()] += priced.share(part);
            spelled.args(part).iter().for_each(|arg| _ = wholes[arg.index()].get_or_insert(whole));
        }
        Self { function, live, costs }
    }

    pub fn total(&self) -> Cost {
        self.costs.iter().sum()
    }

    pub fn live_values(&self) -> impl DoubleEndedIterator<Item = Value> {
        self.function.values().filter(|value| self.live[value.index()])
    }
}

/// How the values of one snapshot go on in the next.
pub struct Succession<'a> {
    pub old: &'a Snapshot,
    pub new: &'a Snapshot,
    /// For each new value, the old one that it merely carries on.
    origins: Vec<Option<Value>>,
}

impl<'a> Succession<'a> {
    pub fn new(old: &'a Snapshot, new: &'a Snapshot) -> Self {
        let mut succession = Self { old, new, origins: vec![None; new.live.len()] };
        for value in old.live_values() {
            if let Some(next) = succession.next(value).filter(|_| succession.is_carried(value)) {
                succession.origins[next.index()].get_or_insert(value);
            }
        }
        succession
    }

    /// What stands in the place of an old value, unless nothing needs it any more.
    pub fn next(&self, value: Value) -> Option<Value> {
        let Snapshot { function, live, .. } = self.new;
        let is_there = |next: &Value| live[next.index()] || function.as_const(*next).is_some();
        [value, function.successor(value)].into_iter().find(is_there)
    }

    pub fn origin(&self, new: Value) -> Option<Value> {
        self.origins[new.index()]
    }

    /// Whether it is still the same operation on what has become of its operands.
    pub fn is_carried(&self, value: Value) -> bool {
        let Some(next) = self.next(value) else { return false };
        let nodes = self.old.function.as_node(value).zip(self.new.function.as_node(next));
        next == value
            || nodes.is_some_and(|(old, new)| {
                let orders = if old.op.commutes() { 2 } else { 1 };
                let follows = |swap: usize, at: usize| {
                    self.next(old.args[at]) == Some(new.args[if at < 2 { at ^ swap } else { at }])
                };
                old.op == new.op
                    && (0..orders).any(|swap| (0..old.args.len()).all(|at| follows(swap, at)))
            })
    }

    /// For each changed value: the cost of the work that went with it, less that of the work that
    /// came, and what its neighbours gained by fusing or sharing.
    pub fn savings(&self, changed: &[Value]) -> Vec<Cost> {
        let Self { old, new, .. } = *self;
        let mut owners = vec![None; old.live.len()];
        changed.iter().enumerate().for_each(|(index, value)| owners[value.index()] = Some(index));
        let mut heirs = vec![None; new.live.len()];
        for (index, next) in changed.iter().enumerate().map(|(at, &it)| (at, self.next(it))) {
            next.inspect(|next| _ = heirs[next.index()].get_or_insert(index));
        }
        for value in old.live_values().rev().filter(|&value| !self.is_carried(value)) {
            for arg in old.function.args(value) {
                owners[arg.index()] = owners[arg.index()].or(owners[value.index()]);
            }
        }
        let owner = |value: Value| {
            let below = || old.function.args(value).iter().find_map(|arg| owners[arg.index()]);
            owners[value.index()].or_else(below)
        };
        let mut savings = vec![0; changed.len()];
        for value in old.live_values() {
            owner(value).inspect(|&index| savings[index] += old.costs[value.index()]);
        }
        for value in new.live_values().rev() {
            let heir = self.origin(value).map_or(heirs[value.index()], owner);
            heir.inspect(|&index| savings[index] -= new.costs[value.index()]);
            for arg in new.function.args(value).iter().filter(|_| self.origin(value).is_none()) {
                heirs[arg.index()] = heirs[arg.index()].or(heir);
            }
        }
        savings
    }
}
