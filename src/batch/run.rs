//! Carrying out a plan. A thread holds one shader at a time.

use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::format::Format;
use super::plan::{Plan, Task};
use super::report::Shader;
use super::{Pipeline, Pool, PoolError};
use crate::cache::digest;
use crate::files::{self, FileError};

/// What became of some files.
#[derive(Default)]
pub struct Finished {
    pub shaders: Vec<Shader>,
    /// How many came from the cache.
    pub cached: u64,
    /// How many took their result from a file with the same contents.
    pub duplicates: u64,
    /// One of the failures to store a result in the cache.
    pub cache_error: Option<FileError>,
}

impl Finished {
    fn failed(tasks: &[&Task], cause: impl Fn(&Task) -> String) -> Self {
        let shaders = tasks.iter().map(|task| Shader::failed(&task.name, cause(task))).collect();
        Self { shaders, ..Self::default() }
    }

    fn all_failed(tasks: &[&Task], cause: impl Display) -> Self {
        Self::failed(tasks, |task| format!("{}: {cause}", task.input.display()))
    }
}

impl Pipeline {
    /// Without `detailed`, what only a report needs is dropped as each file finishes.
    pub fn run_plan(
        &self,
        plan: &Plan,
        pool: &Pool,
        detailed: bool,
    ) -> Result<Finished, PoolError> {
        let groups = group_duplicates(&plan.tasks);
        let work = |group: &Vec<&Task>| self.run_group(group, detailed);
        let mut all = Finished::default();
        for (group, result) in groups.iter().zip(pool.map(&groups, |group| group[0].size, work)?) {
            let finished = result.unwrap_or_else(|panic| Finished::all_failed(group, panic));
            all.shaders.extend(finished.shaders);
            all.cached += finished.cached;
            all.duplicates += finished.duplicates;
            all.cache_error = all.cache_error.or(finished.cache_error);
        }
        let unlisted = |error: &FileError| Shader::failed(&error.path.to_string_lossy(), error);
        all.shaders.extend(plan.unreadable.iter().map(unlisted));
        Ok(all)
    }

    fn run_group(&self, group: &[&Task], detailed: bool) -> Finished {
        let input = match files::read(&group[0].input) {
            Ok(input) => input,
            Err(error) => return Finished::failed(group, |_| error.to_string()),
        };
        let format = Format::of(&group[0].input, &input);
        let mut optimized = match self.run(format, format.written_to(&group[0].output), &input) {
            Ok(optimized) => optimized,
            Err(cause) => return Finished::all_failed(group, cause),
        };
        if !detailed {
            optimized.figures.rules = Default::default();
        }
        let write = |task: &&Task| match self.write(format, &task.input, &task.output, &optimized) {
            Ok(()) => Shader::done(&task.name, optimized.figures.clone()),
            Err(error) => Shader::failed(&task.name, error),
        };
        let (shaders, count) = (group.iter().map(write).collect(), group.len() as u64);
        let (cached, duplicates) = if optimized.was_cached { (count, 0) } else { (0, count - 1) };
        Finished { shaders, cached, duplicates, cache_error: optimized.cache_error }
    }
}

/// The tasks, with those of equal format and contents together. Only files that share a size
/// are read, and a pipe, which has none and can be read once, never is.
fn group_duplicates(tasks: &[Task]) -> Vec<Vec<&Task>> {
    let mut sizes: FxHashMap<u64, usize> = FxHashMap::default();
    tasks.iter().for_each(|task| *sizes.entry(task.size).or_default() += 1);
    let (mut groups, mut by_contents) = (Vec::new(), FxHashMap::default());
    for task in tasks {
        let is_candidate = task.size > 0 && sizes[&task.size] > 1;
        let index = match is_candidate.then(|| files::read(&task.input)) {
            Some(Ok(bytes)) => {
                let format = Format::of(&task.input, &bytes);
                let key = (format, format.written_to(&task.output), digest([&bytes]));
                *by_contents.entry(key).or_insert(groups.len())
            }
            _ => groups.len(),
        };
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(task);
    }
    groups
}
