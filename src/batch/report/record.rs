//! A whole report: making it, reading its JSON back, and joining those of shards.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::entry::{Settings, Shader};
use super::totals::Totals;
use crate::batch::{Comparison, Shard};
use crate::files::{self, FileError};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Report {
    version: u32,
    pub settings: Settings,
    /// The shards that this covers. None means a whole run.
    #[serde(default)]
    pub shards: Vec<Shard>,
    /// Always computed from `shaders`, so that merged shards give the totals of one run.
    #[serde(skip_deserializing)]
    pub totals: Totals,
    pub shaders: Vec<Shader>,
    /// What drivers made of the run, for the page.
    #[serde(skip)]
    pub measured: Vec<Comparison>,
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: not a JSON report of `satura opt`: {}", .0.display(), .1)]
    Malformed(PathBuf, serde_json::Error),
    #[error("{}: report version {} needs a later satura; this one reads {VERSION}", .0.display(), .1)]
    Version(PathBuf, u32),
    #[error("{} and {} come from different options or releases", .0.display(), .1.display())]
    Settings(PathBuf, PathBuf),
    #[error("{} and {} both hold {}", .0.display(), .1.display(), .2)]
    Overlap(PathBuf, PathBuf, String),
}

impl Report {
    pub fn new(settings: Settings, shards: Vec<Shard>, mut shaders: Vec<Shader>) -> Self {
        shaders.sort_by(|a, b| a.name.cmp(&b.name));
        let totals = Totals::of(&shaders, &settings);
        Self { version: VERSION, settings, shards, totals, shaders, measured: Vec::new() }
    }

    fn read(path: &Path) -> Result<Self, MergeError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = files::read_text(path)?;
        let malformed = |error| MergeError::Malformed(path.into(), error);
        match serde_json::from_str(&text).map_err(malformed)? {
            Header { version: ..=VERSION } => serde_json::from_str(&text).map_err(malformed),
            Header { version } => Err(MergeError::Version(path.into(), version)),
        }
    }

    pub fn merge(paths: &[PathBuf]) -> Result<Self, MergeError> {
        let mut settings: Option<Settings> = None;
        let (mut shards, mut shaders, mut sources) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (index, path) in paths.iter().enumerate() {
            let report = Self::read(path)?;
            let first = settings.get_or_insert_with(|| report.settings.clone());
            if first.fingerprint != report.settings.fingerprint {
                return Err(MergeError::Settings(paths[0].clone(), path.clone()));
            }
            for shader in report.shaders {
                let source = *sources.entry(shader.name.clone()).or_insert(index);
                if source != index {
                    return Err(MergeError::Overlap(
                        paths[source].clone(),
                        path.clone(),
                        shader.name,
                    ));
                }
                shaders.push(shader);
            }
            shards.extend(report.shards);
        }
        shards.sort();
        shards.dedup();
        let mut merged = Self::new(settings.unwrap_or_default(), shards, shaders);
        if merged.missing_shard().is_none() {
            merged.shards.clear();
        }
        Ok(merged)
    }

    /// The first shard of the run that this report lacks.
    pub fn missing_shard(&self) -> Option<Shard> {
        let count = self.shards.iter().map(|shard| shard.count).max()?;
        let indices = (1..=count.get()).filter_map(NonZeroUsize::new);
        let mut all = indices.map(|index| Shard { index, count });
        all.find(|shard| self.shards.binary_search(shard).is_err())
    }
}
