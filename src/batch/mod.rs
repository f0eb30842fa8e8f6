//! Many files at once: threads, trees and reports.

mod change;
mod compare;
mod format;
mod listing;
mod manifest;
mod measure;
mod output;
mod plan;
mod pool;
mod report;
mod run;
mod shader;
#[cfg(feature = "wgsl")]
mod to_wgsl;
mod tree;

pub use change::Change;
pub use compare::check_pair;
pub use format::Format;
pub use measure::{Comparison, Meter, driver_fingerprint};
pub use plan::{Plan, Shard};
pub use pool::{Panicked, Pool, PoolError, Progress, catch_panic};
pub use report::{Report, ReportFormat, Settings, Shader, Totals};
pub use run::Finished;
pub use shader::Pipeline;
pub use tree::{Pair, Tree, pairs};
