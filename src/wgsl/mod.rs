//! WGSL in and out. In between it is SPIR-V. Only the options do without the `wgsl` feature.

#[cfg(feature = "wgsl")]
mod compile;
#[cfg(feature = "wgsl")]
mod interface;
#[cfg(feature = "wgsl")]
mod portable;
#[cfg(feature = "wgsl")]
mod respell;

#[cfg(feature = "wgsl")]
pub use compile::{WgslError, compile};
#[cfg(feature = "wgsl")]
pub use portable::Portable;

/// The generator word of a module compiled here from WGSL: naga's registered number, and a version
/// of our own. It tells an earlier run's output from a file that must not be replaced.
pub const WGSL_GENERATOR: u32 = 28 << 16 | 0x5a7;

/// How WGSL becomes SPIR-V.
#[derive(Clone, Debug, Default)]
pub struct WgslOptions {
    pub keep_y: bool,
    pub no_bounds_checks: bool,
    /// By name or by id. Of two for one override, the later counts.
    pub overrides: Vec<(String, f64)>,
}
