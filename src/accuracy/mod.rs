//! Every decision on whether floats may change.

mod guards;
mod hashes;
mod runs;
mod sampler;
mod samples;

pub use hashes::has_hash;
pub use sampler::Accuracy;
