//! Verdicts that were reached before, one file each.

use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Verdict;
use super::claim::Sense;
use crate::files;
use crate::rules::Instance;

/// Raise this with any change to what is claimed of a rule, or to how it is encoded.
const ENCODING_VERSION: u32 = 1;

/// The place for proofs in the user's cache directory.
pub fn user_directory() -> Option<PathBuf> {
    let path = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = path("XDG_CACHE_HOME").or_else(|| path("LOCALAPPDATA"));
    Some(base.or_else(|| Some(path("HOME")?.join(".cache")))?.join("satura").join("proofs"))
}

/// The place of one rule's verdict.
pub struct Entry(PathBuf);

impl Entry {
    /// A rule's name and spelling are left out, so that renaming it costs nothing.
    pub fn new(directory: PathBuf, solver: &str, sense: Sense, instances: &[Instance]) -> Self {
        let release = env!("CARGO_PKG_VERSION");
        let mut hash = Sha256::new();
        hash.update(format!("{release} {ENCODING_VERSION} {solver:?} {sense:?}\n"));
        instances.iter().for_each(|instance| hash.update(format!("{instance}\n")));
        Self(directory.join(format!("{:x}.json", hash.finalize())))
    }

    /// A damaged entry counts as none.
    pub fn read(&self) -> Option<Verdict> {
        serde_json::from_slice(&files::read(&self.0).ok()?).ok().filter(Verdict::passes)
    }

    /// A cache that cannot be written only costs time.
    pub fn write(&self, verdict: &Verdict) {
        if let Ok(bytes) = serde_json::to_vec(verdict) {
            let _ = files::write_atomically(&self.0, &bytes);
        }
    }
}
