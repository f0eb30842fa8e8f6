//! What the user asks of a check.

use crate::assume::Assumptions;
use crate::preshader::Preshader;

pub const DEFAULT_RUNS: u32 = 500;

/// How closely floats must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tolerance {
    /// Within the original's error bound in every run, and bit for bit at positions and steps
    Module,
    /// Bit for bit
    Exact,
    /// Closely in 99% of ordinary runs, where the module allows rearranging
    Fast,
}

#[derive(Clone)]
pub struct Settings {
    pub float: Tolerance,
    /// At least one. Slow shaders get fewer runs, and doubtful ones more.
    pub runs: u32,
    pub seed: u64,
    /// Inputs stay within these.
    pub assumptions: Assumptions,
    /// What fills a block of the new module.
    pub preshader: Option<Preshader>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            float: Tolerance::Module,
            runs: DEFAULT_RUNS,
            seed: 0,
            assumptions: Assumptions::default(),
            preshader: None,
        }
    }
}
