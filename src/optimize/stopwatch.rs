//! Where the time goes. No result depends on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug)]
pub enum Phase {
    Read,
    Prepare,
    Lift,
    Facts,
    Price,
    SaturateAlgebra,
    ExtractAlgebra,
    SaturateExact,
    ExtractExact,
    Emit,
}

/// In the order of [`Phase`].
const NAMES: [&str; 10] = [
    "read",
    "prepare",
    "lift",
    "facts and one-way steps",
    "price",
    "algebra: saturate",
    "algebra: extract",
    "exact: saturate",
    "exact: extract",
    "place and emit",
];

/// Nanoseconds by phase, summed over threads. Clones share their sums.
#[derive(Clone, Debug, Default)]
pub struct Stopwatch(Arc<[AtomicU64; NAMES.len()]>);

impl Stopwatch {
    pub(super) fn time<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.0[phase as usize].fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        result
    }

    /// The name and the time of each phase.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let read = |sum: &AtomicU64| Duration::from_nanos(sum.load(Ordering::Relaxed));
        NAMES.into_iter().zip(self.0.iter().map(read))
    }
}
