//! S-expressions: reading them with positions, and building them to print.

mod build;
mod read;

pub use build::Datum;
pub(crate) use build::datum;
pub use read::{Position, Sexp, TextError, normalized, parse};
