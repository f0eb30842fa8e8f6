//! Spreading files over threads.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::thread;

use rayon::prelude::*;

pub use crate::panics::{Panicked, catch_panic};

/// As much as a main thread gets, twice over.
const STACK_BYTES: usize = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("cannot start threads: {0}")]
pub struct PoolError(#[from] rayon::ThreadPoolBuildError);

/// Hears how a run goes.
pub trait Progress: Sync {
    fn start(&self, items: usize);
    fn advance(&self);
    /// Hears of a result before the run ends.
    fn tell(&self, _news: &str) {}
}

/// A private set of threads, so that rayon's global pool stays the host's.
pub struct Pool<'a> {
    /// One for each core, unless given.
    pub threads: Option<NonZeroUsize>,
    pub progress: &'a dyn Progress,
}

impl Pool<'_> {
    /// Maps `items` in parallel and keeps their order. The largest start first, so that the
    /// run does not end with one thread on a big file.
    pub fn map<T: Sync, R: Send>(
        &self,
        items: &[T],
        size: impl Fn(&T) -> u64,
        work: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<Result<R, Panicked>>, PoolError> {
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by_cached_key(|&index| Reverse(size(&items[index])));
        let progress = self.progress;
        progress.start(items.len());
        let attempt = |index: usize| {
            let result = catch_panic(|| work(&items[index]));
            progress.advance();
            (index, result)
        };
        // Starting a thread takes as long as a small shader.
        let mut results: Vec<_> = match order[..] {
            [only] => vec![attempt(only)],
            _ => self
                .threads(items.len())?
                .install(|| order.into_iter().par_bridge().map(attempt).collect()),
        };
        results.sort_unstable_by_key(|&(index, _)| index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn threads(&self, items: usize) -> Result<rayon::ThreadPool, PoolError> {
        let count = self.threads.or_else(|| thread::available_parallelism().ok());
        let count = count.map_or(1, NonZeroUsize::get).min(items).max(1);
        Ok(rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build()?)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    impl Progress for () {
        fn start(&self, _: usize) {}
        fn advance(&self) {}
    }

    const ONE_THREAD: Pool = Pool { threads: NonZeroUsize::new(1), progress: &() };

    #[test]
    fn the_largest_start_first_and_results_keep_their_order() {
        let started = Mutex::new(Vec::new());
        let work = |&item: &u64| {
            started.lock().unwrap().push(item);
            item + 1
        };
        let results = ONE_THREAD.map(&[2, 9, 4], |&item| item, work).unwrap();
        assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [3, 10, 5]);
        assert_eq!(started.into_inner().unwrap(), [9, 4, 2]);
    }

    #[test]
    fn a_panic_costs_one_item() {
        let results = ONE_THREAD.map(&[3, 0, 2], |_| 0, |item: &u32| 6 / item).unwrap();
        assert!(results[1].as_ref().unwrap_err().to_string().contains("divide by zero"));
        assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [2, 3]);
    }
}
