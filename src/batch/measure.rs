//! A driver's statistics of two files or trees, compared.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::shader::compile;
use super::{Change, Pair, Pool, PoolError};
use crate::cache::{Cache, Digest, digest};
use crate::driver::{Driver, Identity, Statistics, Unmeasured, higher_is_better};
use crate::files;
use crate::wgsl::WgslOptions;

#[derive(Default, Serialize, Deserialize)]
pub struct Comparison {
    pub device: String,
    pub driver: String,
    /// The statistic that `folders` follows.
    pub headline: String,
    pub statistics: BTreeMap<String, Change>,
    /// The headline, for each folder at the top of the tree.
    pub folders: BTreeMap<String, Change>,
    /// The old module compiles and the new one does not.
    pub lost: Vec<Problem>,
    /// The old module is unreadable or malformed.
    pub failed: Vec<Problem>,
    /// The driver has no figures for the old module.
    pub skipped: Vec<Problem>,
    pub shaders: Vec<Measured>,
}

impl Comparison {
    /// The headline of each shader, before and after.
    pub fn headlines(&self) -> BTreeMap<&str, (f64, f64)> {
        let shaders = self.shaders.iter();
        shaders.filter_map(|it| Some((&*it.name, *it.statistics.get(&self.headline)?))).collect()
    }

    /// The shaders whose headline moved in the direction of `sign`, the furthest first.
    /// Each is a name, the figure before, and its change.
    pub fn largest_moves(&self, sign: f64) -> Vec<(&str, f64, f64)> {
        let moves = self.headlines().into_iter().filter_map(|(name, (before, after))| {
            (sign * (after - before) > 0.0).then_some((name, before, after - before))
        });
        let mut moves: Vec<_> = moves.collect();
        moves.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
        moves
    }
}

#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub name: String,
    /// Names the file.
    pub cause: String,
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub name: String,
    /// Before and after.
    pub statistics: BTreeMap<String, (f64, f64)>,
}

enum Verdict {
    Measured(Box<[Statistics; 2]>),
    Lost(String),
    Failed(String),
    Skipped(String),
}

pub struct Meter<'a> {
    pub driver: &'a Driver,
    pub wgsl: WgslOptions,
    pub cache: Option<Cache>,
}

impl Meter<'_> {
    pub fn compare(&self, pairs: &[Pair], pool: &Pool) -> Result<Comparison, PoolError> {
        let Identity { device, driver, .. } = self.driver.identity.clone();
        let mut result = Comparison { device, driver, ..Comparison::default() };
        let mut headline = None;
        let verdicts = pool.map(pairs, |pair| files::size(&pair.old), |pair| self.judge(pair))?;
        for (pair, verdict) in pairs.iter().zip(verdicts) {
            let name = pair.name.clone();
            match verdict.unwrap_or_else(|panic| Verdict::Failed(at(&pair.old, panic))) {
                Verdict::Lost(cause) => result.lost.push(Problem { name, cause }),
                Verdict::Failed(cause) => result.failed.push(Problem { name, cause }),
                Verdict::Skipped(cause) => result.skipped.push(Problem { name, cause }),
                Verdict::Measured(sides) => {
                    let [old, new] = &*sides;
                    headline = headline.or_else(|| old.headline().map(str::to_owned));
                    let both = |name: &str| Some((name.into(), (old.get(name)?, new.get(name)?)));
                    let statistics = old.names().filter_map(both).collect();
                    result.shaders.push(Measured { name, statistics });
                }
            }
        }
        result.headline = headline.unwrap_or_default();
        result.statistics = totals(&result.shaders);
        result.folders = by_folder(&result.shaders, &result.headline);
        Ok(result)
    }

    fn judge(&self, pair: &Pair) -> Verdict {
        let old = match self.read(&pair.old) {
            Ok(bytes) => bytes,
            Err(error) => return Verdict::Failed(error),
        };
        let before = match self.measure(&old) {
            Ok(statistics) => statistics,
            Err(cause @ Unmeasured::Malformed(_)) => return Verdict::Failed(at(&pair.old, cause)),
            Err(cause) => return Verdict::Skipped(at(&pair.old, cause)),
        };
        let after = match self.read(&pair.new) {
            Ok(new) if new == old => Ok(before.clone()),
            Ok(new) => self.measure(&new).map_err(|cause| at(&pair.new, cause)),
            Err(error) => Err(error),
        };
        after.map_or_else(Verdict::Lost, |after| Verdict::Measured(Box::new([before, after])))
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        let bytes = files::read(path).map_err(|error| error.to_string())?;
        let compiled = compile(Format::of(path, &bytes), &bytes, &self.wgsl);
        Ok(compiled.map_err(|cause| at(path, cause))?.0.into_owned())
    }

    fn measure(&self, module: &[u8]) -> Result<Statistics, Unmeasured> {
        let entry = self.cache.as_ref().map(|cache| cache.entry(&[module]));
        if let Some((statistics, _)) = entry.as_ref().and_then(|entry| entry.load()) {
            return Ok(statistics);
        }
        let statistics = self.driver.measure(module)?;
        if let Some(entry) = entry {
            // A cache that cannot be written costs only time.
            _ = entry.store(&statistics, &[]);
        }
        Ok(statistics)
    }
}

fn at(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", path.display())
}

fn changes<'a>(figures: impl Iterator<Item = (&'a str, (f64, f64))>) -> BTreeMap<String, Change> {
    let mut groups: BTreeMap<&str, Vec<(f64, f64)>> = BTreeMap::new();
    figures.for_each(|(key, pair)| groups.entry(key).or_default().push(pair));
    groups.into_iter().map(|(key, pairs)| (key.to_owned(), Change::of(pairs))).collect()
}

fn totals(shaders: &[Measured]) -> BTreeMap<String, Change> {
    let figures = shaders.iter().flat_map(|shader| &shader.statistics);
    let mut totals = changes(figures.map(|(name, &pair)| (name.as_str(), pair)));
    for (_, change) in totals.iter_mut().filter(|(name, _)| higher_is_better(name)) {
        std::mem::swap(&mut change.helped, &mut change.hurt);
    }
    totals
}

fn by_folder(shaders: &[Measured], statistic: &str) -> BTreeMap<String, Change> {
    changes(shaders.iter().filter_map(|shader| {
        Some((shader.name.split_once('/')?.0, *shader.statistics.get(statistic)?))
    }))
}

/// Differs between any two compilers, and between releases that could build other pipelines.
pub fn driver_fingerprint(driver: &Driver) -> Digest {
    let Identity { device, driver, build } = &driver.identity;
    digest([env!("CARGO_PKG_VERSION").as_bytes(), device.as_bytes(), driver.as_bytes(), build])
}
