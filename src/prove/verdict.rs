//! What the prover concludes about a rule.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::choice::MAX_CHOICES;

/// How an instance was checked, weakest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The solver found that its guards exclude these types.
    Inapplicable,
    Smt,
    /// The evaluator tried every value of every variable.
    Exhaustive,
    /// The evaluator tried edge and random values. This is not a proof.
    Sampled,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Verdict {
    /// Every instance holds. The map counts the instances that each method settled.
    Proved {
        instances: BTreeMap<Method, usize>,
    },
    /// Some instances were only sampled, and nothing was found against them.
    Tested {
        instances: BTreeMap<Method, usize>,
    },
    Refuted {
        counterexample: Counterexample,
    },
    /// No values satisfy the guards and give the left side a value.
    Vacuous,
    /// The solver gave up, and no values were found to test with.
    Untestable,
    /// Over the reals: the solver gave up, and rounding spoils the samples.
    OnlyRounding,
    TooManyChoices,
}

impl Verdict {
    pub fn of(instances: BTreeMap<Method, usize>) -> Self {
        match instances.keys().next_back() {
            None | Some(Method::Inapplicable) => Self::Vacuous,
            Some(Method::Sampled) => Self::Tested { instances },
            Some(_) => Self::Proved { instances },
        }
    }

    pub fn passes(&self) -> bool {
        matches!(self, Self::Proved { .. } | Self::Tested { .. })
    }

    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved { .. })
    }

    pub fn word(&self) -> &'static str {
        match self {
            Self::Proved { .. } => "proved",
            Self::Tested { .. } => "tested",
            Self::Refuted { .. } => "refuted",
            Self::Vacuous => "vacuous",
            Self::Untestable | Self::OnlyRounding | Self::TooManyChoices => "undecided",
        }
    }
}

/// Prints the reason for the verdict.
impl Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Proved { instances } | Self::Tested { instances } => {
                let count = |(method, count): (&Method, &usize)| match method {
                    Method::Inapplicable => format!("{count} excluded by the guards"),
                    Method::Smt => format!("{count} by SMT"),
                    Method::Exhaustive => format!("{count} exhaustively"),
                    Method::Sampled => format!("{count} on samples only"),
                };
                out.write_str(&instances.iter().map(count).collect::<Vec<_>>().join(", "))
            }
            Self::Refuted { counterexample } => counterexample.fmt(out),
            Self::Vacuous => out.write_str("no values satisfy its guards and define its left side"),
            Self::Untestable => out
                .write_str("the solver gave up, and no values were found that satisfy its guards"),
            Self::OnlyRounding => {
                out.write_str("the solver gave up, and the samples that differ do so by rounding")
            }
            Self::TooManyChoices => {
                write!(
                    out,
                    "a side leaves the device more than {MAX_CHOICES} choices; split the rule"
                )
            }
        }
    }
}

/// The part of a claim that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    Value,
    RightUndefined,
    LeftUndefined,
    Trap,
    Choice,
    NanBits,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    /// The rule at the types that break it.
    pub instance: String,
    pub fault: Fault,
    pub values: BTreeMap<String, String>,
    pub left: String,
    pub right: String,
}

impl Display for Counterexample {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fault = match self.fault {
            Fault::Value => "the sides differ",
            Fault::RightUndefined => "the right side is undefined where the left is defined",
            Fault::LeftUndefined => {
                "only the right side is defined, so the rule is :one-way at best"
            }
            Fault::Trap => "the right side runs an operation with undefined behaviour",
            Fault::Choice => "a device may give a result for one side that the other cannot have",
            Fault::NanBits => {
                "the result depends on the bits of a computed NaN, which are arbitrary"
            }
        };
        let values: Vec<String> =
            self.values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let Self { instance, left, right, .. } = self;
        write!(out, "{fault}\n    rule   {instance}\n    with   {}", values.join(", "))?;
        write!(out, "\n    left   {left}\n    right  {right}")
    }
}
