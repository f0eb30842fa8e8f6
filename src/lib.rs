//! An equality-saturation optimizer for GPU shaders.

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

mod check;
mod driver;
mod prove;

mod batch;

#[doc(hidden)]
pub mod cli;
