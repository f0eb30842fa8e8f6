//! The seeds and the style of one run.

use crate::check::random::mix;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Floats {
    /// From 0 to 1, like colours and texture coordinates.
    Unit,
    /// From -2 to 2.
    Signed,
    /// Magnitudes from 2^-10 to 2^10, of either sign or positive.
    Wide { is_signed: bool },
    /// Small multiples of a quarter, which make comparisons tie.
    Round,
    /// Also NaN, infinities, subnormals and the shader's own constants.
    Edges,
}

/// What decides the inputs of a run: a seed, and for some inputs the seeds of variations.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) seed: u64,
    pub(super) floats: Floats,
    /// The latest first. Zero is none.
    variations: [u64; 6],
}

impl Recipe {
    pub fn fresh(seed: u64, run: u64) -> Self {
        use Floats::{Edges, Round, Signed, Unit, Wide};
        let (signed, positive) = (Wide { is_signed: true }, Wide { is_signed: false });
        let floats = [Unit, Signed, signed, Unit, positive, Signed, Round, Edges];
        Self {
            seed: mix(seed, run),
            floats: floats[run as usize % floats.len()],
            variations: [0; 6],
        }
    }

    /// The same inputs, but for some.
    pub fn varied(mut self, run: u64) -> Self {
        if self.variations.contains(&0) {
            self.variations.rotate_right(1);
        }
        self.variations[0] = mix(self.seed, run) | 1;
        self
    }

    /// Whether the tolerance for floats covers this run.
    pub fn is_ordinary(&self) -> bool {
        self.floats != Floats::Edges
    }

    /// The seed in charge of the input that `name` stands for.
    pub(super) fn seed_of(&self, name: u64) -> u64 {
        let mut variations = self.variations.iter().take_while(|&&seed| seed != 0);
        // Each variation redraws a half, a quarter, an eighth or a sixteenth of the inputs.
        *variations
            .find(|&&seed| mix(!seed, name) >> (63 - (seed >> 62)) == 0)
            .unwrap_or(&self.seed)
    }
}
