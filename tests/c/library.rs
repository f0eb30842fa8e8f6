//! satura's C interface as a static and a shared library, linked from the build under test.

pub use satura::*;
