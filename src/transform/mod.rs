//! One-way steps on a function. Each tells whether it changed anything.

mod bitfields;
mod branches;
mod decide;
mod expand;
mod flatten;
mod min_max;
mod strengthen;
#[cfg(test)]
mod tests;
mod unused_bits;

pub use bitfields::lower_bitfield_extracts;
pub use branches::fold_branches;
pub use decide::decide;
pub use expand::{Mixes, contract, expand};
pub use flatten::flatten_branches;
pub use min_max::prune_min_max;
pub use strengthen::strengthen;
pub use unused_bits::drop_unused_bits;
