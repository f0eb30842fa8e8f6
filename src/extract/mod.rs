//! Chooses the cheapest program among the forms that saturation found, and those proposed later.
//!
//! Cost is that of the program as a graph, so the best form of a class
//! depends on the other choices. The search starts from the original program
//! and keeps the moves that make it cheaper.

mod candidates;
mod propose;
mod rebuild;
mod search;
mod selection;
#[cfg(test)]
pub(crate) mod tests;
mod veto;

pub use candidates::{Candidates, Form};
pub use propose::Expression;
pub use rebuild::{Extracted, rebuild};
pub use search::{Judge, Search};
pub use selection::{Mark, Moment, Selection};
pub use veto::Veto;
