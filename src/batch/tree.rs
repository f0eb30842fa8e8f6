//! The shaders of a tree, and their namesakes in another.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::format::{Format, is_from_wgsl, is_shader, output_name};
use crate::files::{self, FileError};

#[derive(Default)]
pub struct Tree {
    /// Relative to the root, and sorted.
    pub shaders: Vec<PathBuf>,
    /// Dangling links, and directories that could not be listed.
    pub unreadable: Vec<FileError>,
    /// How many files are no shaders.
    pub skipped: u64,
}

impl Tree {
    /// Lists `root`, as if the files that are `hidden` were not there.
    pub fn list(root: &Path, hidden: impl Fn(&Path) -> bool) -> Self {
        let mut tree = Self::default();
        let wanted = |path: &Path| {
            let (is_there, is_shader) = (!hidden(path), is_shader(path));
            tree.skipped += u64::from(is_there && !is_shader);
            is_there && is_shader
        };
        for found in files::walk_where(root, wanted) {
            match found {
                Ok(name) => tree.shaders.push(name),
                Err(error) => tree.unreadable.push(error),
            }
        }
        let is_product =
            products(&tree.shaders.iter().map(|name| root.join(name)).collect::<Vec<_>>());
        tree.shaders.retain(|name| !is_product(&root.join(name)));
        tree
    }
}

/// A test for the files that a run in place has made of the WGSL among `inputs`. They are made
/// again, so they are no inputs themselves.
pub fn products(inputs: &[PathBuf]) -> impl Fn(&Path) -> bool + use<> {
    let sources = inputs.iter().filter(|input| Format::named_by(input) == Some(Format::Wgsl));
    let outputs: FxHashSet<PathBuf> = sources.map(|source| output_name(source)).collect();
    move |path| outputs.contains(path) && is_from_wgsl(path)
}

/// The old and the new version of one file.
pub struct Pair {
    pub name: String,
    pub old: PathBuf,
    pub new: PathBuf,
}

/// Two files, or each shader of the tree `old` with what `satura opt` makes of it under `new`.
/// Either file may be unreadable, which is left for its reader to say. Also counts the other files.
pub fn pairs(old: &Path, new: &Path) -> Result<(Vec<Pair>, u64), FileError> {
    let (from_tree, to_tree) = (files::is_directory(old)?, files::is_directory(new)?);
    let pair = |name: &Path, old: PathBuf| {
        let names = [output_name(name), name.to_owned()].map(|name| new.join(name));
        let found = names.iter().find(|path| path.exists()).unwrap_or(&names[0]);
        Pair {
            name: files::portable_name(name),
            old,
            new: if to_tree { found } else { new }.into(),
        }
    };
    if !from_tree {
        return Ok((vec![pair(Path::new(old.file_name().unwrap_or_default()), old.into())], 0));
    } else if !to_tree {
        return Err(FileError::not_a_directory(new));
    }
    let inner = files::resolve(new);
    let Tree { shaders, unreadable, skipped } = Tree::list(old, is_under(&inner, old));
    let unreadable = unreadable.iter().filter_map(|error| error.path.strip_prefix(old).ok());
    let names = shaders.iter().map(PathBuf::as_path).chain(unreadable);
    Ok((names.map(|name| pair(name, old.join(name))).collect(), skipped))
}

/// A test for the files of the resolved directory `output`, where that lies inside the tree `root`.
pub fn is_under(output: &Path, root: &Path) -> impl Fn(&Path) -> bool {
    let is_inside = !files::resolve(root).starts_with(output);
    move |path| {
        is_inside && path.parent().is_some_and(|parent| files::resolve(parent).starts_with(output))
    }
}
