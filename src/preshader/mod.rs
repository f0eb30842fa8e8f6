//! Work that depends on uniforms alone, moved to the host. `docs/preshader.md` is its manual.
//!
//! [`hosted`] finds what the host can compute, [`split`] chooses the words of the block, and
//! [`Builder`] writes the [`Preshader`] that fills them.

mod build;
mod code;
mod hosted;
mod ops;
mod program;
mod split;
mod words;

pub use build::{Builder, Input};
pub use hosted::Hosted;
pub use program::{Preshader, PreshaderError, PreshaderOptions, Scalar, Source, SourceKind};
pub use split::{Inputs, Loads, split};
