//! What a program costs on a target.
//!
//! Each operation has a [`Price`] by itself. [`Program`] says which of them then share an
//! instruction, for a finished function and for a selection in the making alike.

mod function;
mod fusion;
mod price;
mod target;
#[cfg(test)]
mod tests;

pub use function::{Priced, Sharing};
pub use fusion::{Fusion, Program, can_fuse, takes, takes_result_modifier};
pub use price::{OPERATION, Operand, Part, Price};
pub(crate) use target::Modifier;
pub use target::{Cost, INSTRUCTION, Target, UnknownName};
