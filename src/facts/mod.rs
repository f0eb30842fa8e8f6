//! What is known about values: abstract values, transfer functions and whole-function analyses.
//!
//! A range covers every result that Vulkan permits: any value where an operation is undefined,
//! either neighbour of an inexact result, the error of approximate operations, and subnormals
//! flushed at any step. It never relies on the `NotNaN` and `NotInf` flags.

mod analysis;
mod analyzer;
mod bits_used;
mod float;
mod int;
mod rounding;
#[cfg(test)]
pub mod tests;
mod transfer;
mod value;

pub use analysis::{Analysis, analyze};
pub use analyzer::Analyzer;
pub use bits_used::bits_used;
pub use float::FloatFacts;
pub use int::IntFacts;
pub use transfer::{Relation, is_defined_for, may_wrap, transfer, with_operands};
pub use value::Facts;
