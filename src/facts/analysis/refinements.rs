//! What the conditions around the current block say about values, as a stack.

use crate::facts::Facts;
use crate::ir::{BlockId, Cfg, Value};

/// Something that a condition says about a value, in the blocks that `from` dominates.
struct Refinement {
    value: Value,
    facts: Facts,
    from: BlockId,
    /// The refinement of the same value that this one hides.
    hidden: Option<u32>,
}

pub struct Refinements {
    stack: Vec<Refinement>,
    /// For each value, where its innermost refinement is on the stack.
    innermost: Vec<Option<u32>>,
}

impl Refinements {
    pub fn new(value_count: usize) -> Self {
        Self { stack: Vec::new(), innermost: vec![None; value_count] }
    }

    pub fn of(&self, value: Value) -> Option<&Facts> {
        self.innermost[value.index()].map(|at| &self.stack[at as usize].facts)
    }

    pub fn push(&mut self, value: Value, facts: Facts, from: BlockId) {
        let hidden = self.innermost[value.index()].replace(self.stack.len() as u32);
        self.stack.push(Refinement { value, facts, from, hidden });
    }

    /// A point to return to.
    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    pub fn since(&self, mark: usize) -> Vec<(Value, Facts)> {
        self.stack[mark..].iter().map(|each| (each.value, each.facts)).collect()
    }

    pub fn undo(&mut self, mark: usize) {
        for refinement in self.stack.drain(mark..).rev() {
            self.innermost[refinement.value.index()] = refinement.hidden;
        }
    }

    /// Drops those that do not hold in `block`, the next one down the dominator tree.
    pub fn move_to(&mut self, block: BlockId, cfg: &Cfg) {
        let holding = self.stack.iter().rposition(|each| cfg.dominates(each.from, block));
        self.undo(holding.map_or(0, |last| last + 1));
    }
}
