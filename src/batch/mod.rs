//! Many files at once: threads, the cache and reports.

mod cache;
mod change;
mod format;
mod listing;
mod measure;
mod plan;
mod pool;
mod report;
mod run;
mod shader;
#[cfg(feature = "wgsl")]
mod wgsl;

pub use cache::{Cache, Digest, digest, hex};
pub use change::Change;
pub use format::Format;
pub use measure::{Comparison, Meter, driver_fingerprint};
pub use plan::{Plan, Shard};
pub use pool::{Panicked, Pool, PoolError, Progress, catch_panic};
pub use report::{Report, ReportFormat, Settings, Shader, Totals};
pub use run::Finished;
pub use shader::Pipeline;
