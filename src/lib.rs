//! An equality-saturation optimizer for GPU shaders.

// Some helpers serve only the commands. The default build finds what is truly unused.
#![cfg_attr(not(feature = "vulkan"), allow(dead_code, unused_imports))]

// Each module imports only from the groups above it.
mod files;
mod sexp;

mod ir;

mod assume;
mod facts;
mod target;

mod rules;

mod transform;

mod egraph;

mod extract;

mod spirv;
mod text;

mod optimize;
mod survey;

#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod driver;
#[cfg(feature = "cli")]
mod prove;

#[cfg(feature = "cli")]
mod batch;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
