//! Runs one invocation of a program.

mod effects;
mod float;
mod integer;
mod lanes;
mod machine;
mod memory;
mod opaque;
mod steps;
mod trace;
mod undefined;

pub use self::lanes::is_lanewise;
pub use self::machine::Machine;
pub use self::steps::fold;
pub use self::trace::{End, Event, Site, Trace};
