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
    /// Magnitudes from 2^-24 to 2^24.
    Vast,
    /// Small numbers, most of them on top of one large offset.
    Offset,
    /// Equal or nearly equal to one number.
    Close,
    /// Half are 1, and the rest of any size, and positive in some runs.
    Ones,
    /// Most or all are zero.
    Sparse,
}

/// How many inputs of a run can be steered. More let hunts stack, but make recipes slower to copy.
const MOST_STEERED: usize = 6;

/// What decides the inputs of a run: a seed, and for some inputs the seeds of variations.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub(super) seed: u64,
    pub(super) floats: Floats,
    /// The latest first. Zero is none.
    variations: [u64; 6],
    /// Floats that are given, by name. The latest first. Zero is none.
    steered: [(u64, f64); MOST_STEERED],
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
            steered: [(0, 0.0); MOST_STEERED],
        }
    }

    /// Inputs that are hard on rounding. The styles take turns as `count` goes up.
    pub fn harsh(seed: u64, run: u64, count: u64) -> Self {
        use Floats::{Close, Offset, Ones, Signed, Sparse, Unit, Vast};
        let floats = [Offset, Ones, Signed, Close, Sparse, Unit, Vast, Ones];
        Self { floats: floats[count as usize % floats.len()], ..Self::fresh(seed, run) }
    }

    /// The same inputs, but with `value` for the float that `name` stands for.
    pub fn steered(mut self, name: u64, value: f64) -> Self {
        self.steered.rotate_right(1);
        self.steered[0] = (name, value);
        self
    }

    pub(super) fn steered_value(&self, name: u64) -> Option<f64> {
        let mut given = self.steered.iter().take_while(|given| given.0 != 0);
        given.find(|given| given.0 == name).map(|given| given.1)
    }

    /// The same inputs, but for some.
    pub fn varied(mut self, run: u64) -> Self {
        if self.variations.contains(&0) {
            self.variations.rotate_right(1);
        }
        self.variations[0] = mix(self.seed, run) | 1;
        self
    }

    /// Whether its floats are neither extreme nor chosen to be hard.
    pub fn is_ordinary(&self) -> bool {
        use Floats::{Round, Signed, Unit, Wide};
        matches!(self.floats, Unit | Signed | Wide { .. } | Round) && self.steered[0].0 == 0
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
