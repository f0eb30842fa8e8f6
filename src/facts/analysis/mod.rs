//! The facts of every value of a function.
//!
//! A pure value has no place of its own. Its *home* is the common dominator of the blocks that use
//! it, so every branch condition that guards its home holds whenever the value is observed.

mod definition;
mod guards;
mod lanes;
mod layout;
mod operands;
mod refinements;
mod sweep;
mod uniformity;
mod widen;

use smallvec::SmallVec;

use super::Facts;
use crate::ir::{BlockId, Cfg, Def, Function, UseId, Value};
use definition::{of_node, without_analysis};
use layout::Layout;
use operands::GuardedOperands;
use sweep::Sweep;

/// What is known about the live values of one function.
pub struct Analysis {
    is_live: Vec<bool>,
    everywhere: Vec<Facts>,
    where_used: Vec<Facts>,
    operands: GuardedOperands,
    /// For each block, the successors that control can go to.
    taken: Vec<SmallVec<[BlockId; 2]>>,
}

impl Analysis {
    /// Whether the value was live when the function was analyzed.
    pub fn covers(&self, value: Value) -> bool {
        self.is_live.get(value.index()) == Some(&true)
    }

    /// What holds wherever the value is evaluated.
    pub fn everywhere(&self, value: Value) -> Facts {
        self.everywhere[value.index()]
    }

    /// Replaces what is known of a leaf, for an e-graph that starts from given facts.
    pub fn suppose(&mut self, leaf: Value, facts: Facts) {
        self.everywhere[leaf.index()] = facts;
    }

    /// What holds whenever one of its present uses observes the value.
    pub fn where_used(&self, value: Value) -> Facts {
        self.everywhere(value).with_range_of(&self.where_used[value.index()])
    }

    /// What holds of `operand` whenever its `user` is observed.
    pub fn operand(&self, user: Value, operand: Value) -> Facts {
        let guarded = self.operands.get(user, operand);
        self.everywhere(operand).with_range_of(guarded.unwrap_or(&self.where_used[operand.index()]))
    }

    /// The successors that control can go to from `block`: none, if it never gets there.
    pub fn taken_successors(&self, block: BlockId) -> &[BlockId] {
        &self.taken[block.index()]
    }
}

pub fn analyze(function: &Function, cfg: &Cfg) -> Analysis {
    let layout = Layout::new(function, cfg);
    let settled = Sweep::new(function, cfg, &layout).settle();
    let uniformity = uniformity::of_values(function, cfg, &layout.homes);
    let (mut where_used, mut everywhere) =
        (settled.facts, Vec::with_capacity(function.value_count()));
    // The sweep's results stand for values that no condition has had a part in.
    let mut is_conditional = vec![false; function.value_count()];
    for value in function.values() {
        let at = value.index();
        let is_observed = layout.homes[at].is_some_and(|home| settled.reached[home.index()]);
        let facts = match &function[value] {
            Def::Node(node) if layout.homes[at].is_some() => {
                is_conditional[at] = !is_observed
                    || node.args.iter().any(|&arg| {
                        is_conditional[arg.index()] || settled.operands.get(value, arg).is_some()
                    });
                if is_conditional[at] {
                    of_node(function, node, |arg| everywhere[arg.index()])
                } else {
                    where_used[at]
                }
            }
            Def::Leaf(_) if layout.homes[at].is_some() && !is_observed => {
                without_analysis(function, value)
            }
            _ => where_used[at],
        };
        if !is_observed {
            where_used[at] = facts;
        }
        everywhere.push(facts);
    }
    let is_live: Vec<bool> = layout.homes.iter().map(Option::is_some).collect();
    for ((facts, uniformity), &is_live) in everywhere.iter_mut().zip(uniformity).zip(&is_live) {
        if is_live && facts.as_const().is_none() {
            facts.uniformity = uniformity;
        }
    }
    spread_undefined(function, cfg, &is_live, &mut everywhere);
    Analysis { is_live, everywhere, where_used, operands: settled.operands, taken: settled.taken }
}

/// Marks what may be undefined because an input of a phi or a lane operation is.
fn spread_undefined(function: &Function, cfg: &Cfg, is_live: &[bool], facts: &mut [Facts]) {
    const EXACT_PASSES: usize = 8;
    let mut is_marked = vec![false; facts.len()];
    for pass in 0..=EXACT_PASSES {
        let mut changed = false;
        for value in function.values().filter(|value| is_live[value.index()]) {
            // The last pass gives up, and takes every input to be undefined.
            let is_undefined = |input: UseId| {
                pass == EXACT_PASSES || facts[function[input].value.index()].maybe_undefined
            };
            let is_reached = match function.as_leaf(value) {
                Some(leaf) => {
                    !facts[value.index()].maybe_undefined
                        && function.reachable_inputs(leaf, cfg).any(is_undefined)
                }
                None => function.args(value).iter().any(|arg| is_marked[arg.index()]),
            };
            if is_reached && !std::mem::replace(&mut is_marked[value.index()], true) {
                facts[value.index()].maybe_undefined = true;
                changed = true;
            }
        }
        if !changed {
            break;
        }
    }
}
