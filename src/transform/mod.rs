//! One-way steps on a function. Each tells whether it changed anything.

mod arctangent;
mod bitfields;
mod branches;
mod counters;
mod decide;
mod expand;
mod flag_phis;
mod flatten;
mod like_arms;
mod loop_guards;
mod min_max;
mod single_trip;
mod strengthen;
mod tabulate;
#[cfg(test)]
mod tests;
mod twin_phis;
mod unrolled;
mod unused_bits;

pub use arctangent::{ARCTANGENT_LENGTH, expand_arctangents};
pub use bitfields::lower_bitfield_extracts;
pub use branches::fold_branches;
pub use decide::decide;
pub use expand::{Expansions, Purpose, contract, expand, spell_out};
pub use flag_phis::lift_flags_through_phis;
pub use flatten::flatten_branches;
pub use like_arms::sink_like_arms;
pub use loop_guards::drop_loop_guards;
pub use min_max::prune_min_max;
pub use single_trip::end_single_trips;
pub use strengthen::strengthen;
pub use tabulate::tabulate;
pub use twin_phis::merge_twin_phis;
pub use unrolled::{split_counters, split_shifts};
pub use unused_bits::drop_unused_bits;
