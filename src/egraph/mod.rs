//! Equality saturation over the pure operations of one function.
//!
//! egg keeps the classes and their congruence. Matching is done here, because it
//! must know types, operand orders and facts, and which classes have changed.

mod analysis;
mod apply;
mod language;
mod log;
mod matcher;
mod output;
mod run;
#[cfg(test)]
mod tests;

#[cfg(test)]
use analysis::Contradiction;
pub use analysis::Round;
pub use language::ClassId;
pub use log::Application;
pub use output::{Class, Member, Saturated, Stop, Term};
pub use run::{Budget, saturate};
