//! What the user asks of a check.

use crate::assume::Assumptions;

pub const DEFAULT_RUNS: u32 = 500;

#[derive(Clone)]
pub struct Settings {
    /// Whether floats must match bit for bit, whatever the module allows.
    pub is_exact: bool,
    /// At least one. Slow shaders get fewer runs, and doubtful ones more.
    pub runs: u32,
    pub seed: u64,
    /// Inputs stay within these.
    pub assumptions: Assumptions,
}

impl Default for Settings {
    fn default() -> Self {
        Self { is_exact: false, runs: DEFAULT_RUNS, seed: 0, assumptions: Assumptions::default() }
    }
}
