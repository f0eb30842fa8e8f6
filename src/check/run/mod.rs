//! Runs one invocation of a program.

mod cancellation;
mod effects;
mod float;
mod integer;
mod lanes;
mod machine;
mod memory;
mod opaque;
mod promise;
mod radius;
mod shadow;
mod steps;
mod tape;
mod trace;
mod undefined;

pub use self::lanes::is_lanewise;
pub use self::machine::Machine;
pub use self::promise::Tracking;
pub use self::steps::fold;
pub use self::tape::{Node, Operand, Tape, replay};
pub use self::trace::{End, Event, Site, Trace};
