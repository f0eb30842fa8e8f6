//! What the caller chooses.

use std::borrow::Cow;

use super::stopwatch::{Phase, Stopwatch};
use super::trace::{Event, Trace};
use crate::accuracy::{Promises, RuleAccuracy, accuracy_of};
use crate::assume::Assumptions;
use crate::cost::Target;
use crate::preshader::PreshaderOptions;
use crate::rules::RuleSet;

/// Which float rewrites are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatMode {
    /// Those that the module allows and that are proved to keep the picture.
    #[default]
    Module,
    /// Only those that keep every bit.
    Exact,
    /// Whatever the module allows, except in what feeds a step or a precise operation.
    Fast,
}

/// What to optimize for, and what may be assumed. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The costs to minimize.
    pub target: Target,
    /// Which float rewrites are allowed.
    pub float: FloatMode,
    /// Promises about inputs and the device.
    pub assumptions: Assumptions,
    /// The rewrite rules.
    pub rules: RuleSet,
    /// From 0 to 3: more time for more gain. A higher number counts as 3.
    pub effort: u8,
    /// Removes names, source text and line information from SPIR-V.
    pub strip_debug: bool,
    /// Moves work on uniforms to the host, which then has to fill one more uniform block.
    /// [`Report::preshader`](crate::Report::preshader) does that.
    pub preshader: Option<PreshaderOptions>,
    /// For research: promises that the float mode would keep, and does not.
    pub(crate) lifted: Promises,
    /// For testing: extract a random member of each class, by this seed.
    pub(crate) scramble: Option<u64>,
    /// For research: where each step is recorded.
    pub(crate) trace: Option<Trace>,
    /// Where the time of each phase is added up.
    pub(crate) stopwatch: Option<Stopwatch>,
}

impl Options {
    pub(crate) const DEFAULT_EFFORT: u8 = 2;

    pub(crate) fn promises(&self) -> Promises {
        let kept = if self.float == FloatMode::Fast { Promises::FAST } else { Promises::ALL };
        kept.without(self.lifted)
    }

    /// These options without the user's rules that the float mode cannot admit, and a note on each.
    pub(crate) fn vetted(&self) -> (Cow<'_, Self>, Vec<String>) {
        let (mut options, mut notes) = (Cow::Borrowed(self), Vec::new());
        for rule in self.rules.foreign_real_rules().filter(|_| self.float == FloatMode::Module) {
            if let Some(verdict @ RuleAccuracy::FastOnly(_)) = accuracy_of(rule) {
                notes.push(format!("rule {} is not used, since it is {verdict}", rule.name));
                options.to_mut().rules.retain(|other| other.name != rule.name);
            }
        }
        (options, notes)
    }

    pub(super) fn record(&self, event: impl FnOnce() -> Event) {
        if let Some(trace) = &self.trace {
            trace.record(event());
        }
    }

    pub(super) fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        match &self.stopwatch {
            Some(stopwatch) => stopwatch.time(phase, work),
            None => work(),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            float: FloatMode::default(),
            assumptions: Assumptions::default(),
            rules: RuleSet::builtin(),
            effort: Self::DEFAULT_EFFORT,
            strip_debug: false,
            preshader: None,
            lifted: Promises::NONE,
            scramble: None,
            trace: None,
            stopwatch: None,
        }
    }
}
