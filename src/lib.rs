//! An equality-saturation optimizer for GPU shaders.
//!
//! Build an [`Optimizer`] once, share it between threads, and give it SPIR-V:
//!
//! ```
//! use satura::{FloatMode, Optimizer, Options, Target};
//!
//! let mut options = Options::default();
//! options.target = Target::builtin("rdna3")?;
//! options.float = FloatMode::Exact;
//! let optimizer = Optimizer::new(options);
//!
//! let bytes = std::fs::read("corpus/packing/gbuffer_read.frag.spv")?;
//! let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
//! let (optimized, report) = optimizer.optimize_spirv(&words)?;
//! assert!(report.cost_after < report.cost_before);
//! assert_ne!(optimized, words);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A compiler with its own IR uses [`host`] instead of SPIR-V.
//!
//! The library prints nothing and starts no threads. Depend on it with
//! `default-features = false` to leave out the command line, naga and Vulkan.

// Some helpers serve only the commands. The default build finds what is truly unused.
#![cfg_attr(not(feature = "vulkan"), allow(dead_code, unused_imports))]

// Each module imports only from the groups above it.
#[cfg(feature = "cli")]
mod cache;
mod files;
mod panics;
mod sexp;

mod ir;

mod assume;
mod facts;

mod cost;
mod rules;

mod schedule;
mod transform;

mod egraph;

mod extract;

mod accuracy;
mod preshader;
mod reassociate;

mod spirv;
mod text;
#[cfg(feature = "cli")]
mod wgsl;

mod optimize;
mod survey;

mod ffi;
pub mod host;

#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod driver;
#[cfg(feature = "cli")]
mod prove;

#[cfg(feature = "cli")]
mod batch;

#[cfg(feature = "cli")]
mod research;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use assume::Assumptions;
pub use cost::{Target, UnknownName};
pub use files::FileError;
pub use optimize::{Error, FloatMode, Optimizer, Options, Report};
pub use preshader::{Preshader, PreshaderError, PreshaderOptions, Source, SourceKind};
pub use rules::{RuleError, RuleSet};
pub use sexp::TextError;

const _: () = {
    const fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<(Optimizer, Report, Error, RuleError)>();
    can_be_shared::<(host::Builder, host::Function, host::Program, host::Analysis)>();
};

// These run the Rust snippets of these pages.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
#[cfg(doctest)]
#[doc = include_str!("../docs/preshader.md")]
struct PreshaderManual;
