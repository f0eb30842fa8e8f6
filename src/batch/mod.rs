//! Many files at once: threads, the cache and reports.

mod cache;
mod change;
mod measure;
mod pool;

pub use cache::{Cache, Digest, digest, hex};
pub use change::Change;
pub use measure::{Comparison, Meter};
pub use pool::{Pool, PoolError, Progress};
