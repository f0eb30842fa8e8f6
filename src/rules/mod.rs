//! The rule language: reading, type checking, and expansion over widths.
//!
//! A [`Rule`] is generic. Each choice of its types is an [`Instance`], which is
//! what the optimizer matches and the prover proves.

mod body;
mod decided;
mod expr;
mod guard;
mod implied;
mod instance;
mod pattern;
mod plan;
mod rule;
mod set;
mod template;
#[cfg(test)]
mod tests;
mod used_bits;

pub use expr::{Expr, ExprId};
pub use guard::{Guard, Hint};
pub use instance::Instance;
pub use pattern::literal;
pub use plan::{Gate, Heads, IfUndefined, Plan, Step};
pub use rule::{Kind, Rule, RuleId};
pub use set::{RuleError, RuleSet};
pub use used_bits::Replacement;
