//! Steers runs toward the blocks of the original that few runs reach.
//!
//! Only the original is watched, so the inputs are no harder on one new module than on another.

use super::inputs::Recipe;
use super::random::{fraction, mix};

/// A run that is worth varying.
#[derive(Clone, Copy)]
pub struct Example {
    pub recipe: Recipe,
    pub specialization: Option<u64>,
}

#[derive(Default)]
pub struct Explorer {
    /// For each block, how many runs entered it, and the last judged one that did.
    blocks: Vec<(u32, Option<Example>)>,
    runs: u32,
}

impl Explorer {
    pub fn new(blocks: usize) -> Self {
        Self { blocks: vec![(0, None); blocks], runs: 0 }
    }

    /// `example` is `None` if the run showed nothing.
    pub fn record(&mut self, entered: &[bool], example: Option<Example>) {
        self.runs += 1;
        for (block, _) in self.blocks.iter_mut().zip(entered).filter(|pair| *pair.1) {
            let is_plain = |example: &Example| example.recipe.is_ordinary();
            let keeps =
                block.1.as_ref().is_some_and(is_plain) && !example.as_ref().is_some_and(is_plain);
            *block = (block.0 + 1, if keeps { block.1 } else { example.or(block.1) });
        }
    }

    pub fn entered(&self) -> impl Iterator<Item = bool> {
        self.blocks.iter().map(|block| block.0 > 0)
    }

    /// A run that entered a rare block, if any block is rare.
    pub fn suggest(&self, seed: u64) -> Option<Example> {
        let rare = self.blocks.iter().filter(|block| block.0 * 4 < self.runs);
        let weighted =
            rare.filter_map(|&(count, example)| Some((f64::from(count).powi(-2), example?)));
        let total: f64 = weighted.clone().map(|entry| entry.0).sum();
        let mut left = total * fraction(mix(seed, self.runs.into()));
        weighted.into_iter().find_map(|(weight, example)| {
            left -= weight;
            (left <= 0.0).then_some(example)
        })
    }
}
