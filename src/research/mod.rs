//! Questions about a rule set: what it derives, what it lacks, and what each rule is worth.

pub mod ablate;
mod condition;
mod corpus;
pub mod derive;
pub mod discover;
mod enumerate;
pub mod explain;
pub mod gap;
mod idea;
pub mod mine;
pub mod notation;
pub mod precision;
mod space;
mod tree;
pub mod verify;

pub use corpus::Source;
pub use idea::Finding;
pub use space::Space;

use crate::batch::{Panicked, Pool, PoolError};
use crate::cost::{Cost, INSTRUCTION};
use crate::files::FileError;
use crate::prove::SolverError;

/// A question could not be answered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{name}: {cause}")]
    Shader { name: String, cause: String },
    #[error("{0}: there is no .spv or .sx file")]
    NoShaders(String),
    #[error(
        "the space has more than {0} terms; choose fewer operations or constants, or a smaller size"
    )]
    TooManyTerms(usize),
    #[error(transparent)]
    Solver(#[from] SolverError),
    #[error(transparent)]
    Pool(#[from] PoolError),
    #[error(transparent)]
    Panicked(#[from] Panicked),
}

/// A cost in instructions, to two places.
fn instructions(cost: Cost) -> f64 {
    (cost as f64 / INSTRUCTION as f64 * 100.0).round() / 100.0 + 0.0
}

/// Maps `items` in parallel, and stops at the first error in their order.
fn map<T: Sync, R: Send>(
    pool: &Pool,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    pool.map(items, |_| 0, work)?.into_iter().map(|result| result?).collect()
}
