//! Seeded inputs. Each is a function of the run and of its address, never of who reads it when.

mod built_ins;
mod hints;
mod recipe;
mod values;

pub use self::hints::Hints;
pub use self::recipe::Recipe;
pub use self::values::{Inputs, lever, specialize};
