//! The promises that a float mode keeps.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Promise {
    Error,
    Range,
    Steps,
    Cancellation,
    SharedError,
    Positions,
    Precise,
}

impl Promise {
    /// Its name in the manual.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "A1 error",
            Self::Range => "A2 range",
            Self::Steps => "A3 steps",
            Self::Cancellation => "A4 cancellation",
            Self::SharedError => "A5 shared error",
            Self::Positions => "A6 positions",
            Self::Precise => "A7 precise",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Promises(u8);

impl Promises {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u8::MAX);
    /// Those that even `--float fast` keeps.
    pub const FAST: Self = Self::NONE.with(Promise::Steps).with(Promise::Precise);

    pub fn keeps(self, promise: Promise) -> bool {
        self.with(promise) == self
    }

    pub const fn with(self, promise: Promise) -> Self {
        Self(self.0 | 1 << promise as u8)
    }

    pub fn without(self, others: Self) -> Self {
        Self(self.0 & !others.0)
    }

    /// Whether each regrouping needs a proof.
    pub fn need_proof(self) -> bool {
        [Promise::Error, Promise::Range, Promise::Cancellation].into_iter().any(|it| self.keeps(it))
    }

    /// Fails with `promise` if it is kept and does not hold.
    pub(super) fn require(
        self,
        promise: Promise,
        holds: impl FnOnce() -> bool,
    ) -> Result<(), Promise> {
        if !self.keeps(promise) || holds() { Ok(()) } else { Err(promise) }
    }
}
