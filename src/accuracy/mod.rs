//! Every decision on whether a float may change. `docs/float-modes.md` states the promises.
//!
//! Before the algebra round, [`Fence`] puts out of reach whatever must keep its bits, its sign or
//! its range. During it, [`Prover`] holds each changed value against its source, as a
//! [`rewrite::Rewrite`] over common leaves, and accepts it only by an argument for every input.

mod cancellation;
mod demand;
mod error;
mod extent;
mod fence;
mod ledger;
mod polynomial;
mod promise;
mod proof;
mod prover;
mod range;
mod rewrite;
mod rules;
mod source;
#[cfg(test)]
mod tests;
mod window;

pub use fence::Fence;
pub use promise::{Promise, Promises};
pub use prover::{Prover, Refusal};
pub use rules::{RuleAccuracy, accuracy_of};
