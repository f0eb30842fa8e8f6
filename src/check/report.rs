//! What a check found. The JSON report is these types, so their fields only ever grow.

use serde::Serialize;

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Same,
    NotJudged,
    Different,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Value,
    Tolerance,
    NotFinite,
    Undefined,
    UndefinedBehaviour,
    Effects,
    Interface,
    Unbounded,
    Noise,
}

impl Cause {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Value => "a value differs",
            Self::Tolerance => "a float is outside the tolerance",
            Self::Noise => "a steady error became noise that differs between invocations",
            Self::NotFinite => "there is a new NaN or infinity",
            Self::Undefined => "a defined value became undefined",
            Self::UndefinedBehaviour => "there is new undefined behaviour",
            Self::Unbounded => "an undefined value has lost its bounds",
            Self::Effects => "the effects differ",
            Self::Interface => "the entry points differ",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    pub cause: Cause,
    /// The output or effect concerned.
    pub place: String,
    pub old: String,
    pub new: String,
    /// The original's result in double precision.
    pub precise: Option<String>,
    /// The most by which the original's error bound lets the result be off.
    pub allowed: Option<String>,
}

impl Mismatch {
    pub fn new(cause: Cause, place: String, old: String, new: String) -> Self {
        Self { cause, place, old, new, precise: None, allowed: None }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Input {
    pub place: String,
    pub value: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub mismatch: Mismatch,
    pub entry_point: String,
    pub run: u64,
    /// What the original read in that run, in order.
    pub inputs: Vec<Input>,
}

/// Relative errors against double precision, of the worst float of each run.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Errors {
    pub median: f64,
    pub percentile_99: f64,
}

impl Errors {
    pub fn of(samples: impl Iterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = samples.collect();
        sorted.sort_by(f64::total_cmp);
        let at = |percent: usize| sorted.get(sorted.len().checked_sub(1)? * percent / 100).copied();
        Some(Self { median: at(50)?, percentile_99: at(99)? })
    }
}

/// Counts of runs.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Runs {
    pub total: u64,
    /// Those that compared something defined.
    pub judged: u64,
    /// Those with ordinary inputs, which the tolerance is about.
    pub ordinary: u64,
    pub outside_tolerance: u64,
    pub new_nan_or_infinity: u64,
    pub diverged: u64,
    /// Those in which the original did not finish within its steps.
    pub unfinished: u64,
    /// Those in which the original had undefined behaviour.
    pub undefined: u64,
}

impl Runs {
    pub(super) fn add(&mut self, other: &Self) {
        self.total += other.total;
        self.judged += other.judged;
        self.ordinary += other.ordinary;
        self.outside_tolerance += other.outside_tolerance;
        self.new_nan_or_infinity += other.new_nan_or_infinity;
        self.diverged += other.diverged;
        self.unfinished += other.unfinished;
        self.undefined += other.undefined;
    }
}

/// The result for one pair of modules.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub verdict: Verdict,
    /// Why the verdict is `not-judged`.
    pub reason: Option<String>,
    pub difference: Option<Difference>,
    /// Whether the two files are the same byte for byte.
    pub identical: bool,
    pub runs: Runs,
    /// The instructions that the original's entry points can reach, and those that ran.
    pub instructions: u64,
    pub instructions_run: u64,
    pub old_error: Option<Errors>,
    pub new_error: Option<Errors>,
}
