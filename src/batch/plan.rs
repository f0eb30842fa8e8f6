//! From the inputs and output of a command line to a list of files, before anything is written.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::format;
use super::tree::{self, Tree};
use crate::files::{self, FileError, resolve};

/// One file to optimize.
#[derive(Debug)]
pub struct Task {
    /// Its path inside the input tree, or else its file name.
    pub name: String,
    pub input: PathBuf,
    pub output: PathBuf,
    pub size: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("{} and {} would both be written to {}", .inputs[0].display(), .inputs[1].display(), .output.display())]
    SameOutput { inputs: [PathBuf; 2], output: PathBuf },
    #[error("the output of {} would replace another input, {}", .input.display(), .output.display())]
    ReplacesInput { input: PathBuf, output: PathBuf },
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Sorted by name.
    pub tasks: Vec<Task>,
    /// Parts of the input trees that could not be listed.
    pub unreadable: Vec<FileError>,
    /// How many files of the input trees are no shaders.
    pub skipped: u64,
    /// Whether the output is a directory.
    pub is_tree: bool,
}

impl Plan {
    /// One input file makes `output` a file, unless it is a directory already or ends in a
    /// separator. Otherwise files go into it, and trees are mirrored in it.
    pub fn new(inputs: &[PathBuf], output: &Path) -> Result<Self, PlanError> {
        let last = output.as_os_str().as_encoded_bytes().last();
        let is_tree = !matches!(inputs, [input] if !input.is_dir())
            || output.is_dir()
            || last.is_some_and(|&byte| std::path::is_separator(byte.into()));
        let mut plan = Self { is_tree, ..Self::default() };
        let is_product = tree::products(inputs);
        for input in inputs.iter().filter(|input| !is_product(input)) {
            if input.is_dir() {
                plan.add_tree(input, output);
            } else {
                let name = input.file_name().map_or(input.as_path(), Path::new);
                plan.add(name, input.clone(), output);
            }
        }
        plan.tasks.sort_by(|a, b| a.name.cmp(&b.name));
        plan.tasks.dedup_by(|a, b| a.name == b.name && resolve(&a.input) == resolve(&b.input));
        plan.refuse_clashes()?;
        Ok(plan)
    }

    fn add(&mut self, name: &Path, input: PathBuf, output: &Path) {
        let output =
            if self.is_tree { output.join(format::output_name(name)) } else { output.to_owned() };
        let (name, size) = (files::portable_name(name), files::size(&input));
        self.tasks.push(Task { name, input, output, size });
    }

    fn add_tree(&mut self, root: &Path, output: &Path) {
        // What an earlier run left in an output directory inside this tree is no input.
        let tree = Tree::list(root, tree::is_under(&resolve(output), root));
        tree.shaders.iter().for_each(|name| self.add(name, root.join(name), output));
        self.unreadable.extend(tree.unreadable);
        self.skipped += tree.skipped;
    }

    /// Two names of one file do not clash: both get the same bytes.
    fn refuse_clashes(&self) -> Result<(), PlanError> {
        let inputs: Vec<PathBuf> = self.tasks.iter().map(|task| resolve(&task.input)).collect();
        let mut writers = FxHashMap::default();
        for (index, task) in self.tasks.iter().enumerate() {
            let first = *writers.entry(resolve(&task.output)).or_insert(index);
            if inputs[first] != inputs[index] {
                let inputs = [self.tasks[first].input.clone(), task.input.clone()];
                return Err(PlanError::SameOutput { inputs, output: task.output.clone() });
            }
        }
        for input in &inputs {
            if let Some(&writer) = writers.get(input).filter(|&&writer| inputs[writer] != *input) {
                let Task { input, output, .. } = &self.tasks[writer];
                return Err(PlanError::ReplacesInput {
                    input: input.clone(),
                    output: output.clone(),
                });
            }
        }
        Ok(())
    }

    /// Whether writing to `path` would replace an input or an output.
    pub fn touches(&self, path: &Path) -> bool {
        let path = resolve(path);
        self.tasks.iter().any(|task| resolve(&task.input) == path || resolve(&task.output) == path)
    }

    /// Deals files out by name, so every shard agrees even while others rewrite them in place.
    pub fn keep_shard(&mut self, shard: Shard) {
        fn keep<T>(items: &mut Vec<T>, Shard { index, count }: Shard) {
            *items = std::mem::take(items)
                .into_iter()
                .skip(index.get() - 1)
                .step_by(count.get())
                .collect();
        }
        keep(&mut self.tasks, shard);
        keep(&mut self.unreadable, shard);
    }
}

/// Part `index` of `count`, counted from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    pub index: NonZeroUsize,
    pub count: NonZeroUsize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| shard.index <= shard.count);
        shard.ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
