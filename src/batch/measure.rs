//! A driver's statistics of two files or trees, compared.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::{Cache, Change, Pool, PoolError};
use crate::driver::{Driver, Statistics, Unmeasured, higher_is_better};
use crate::files::{self, Pair};

const VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Comparison {
    version: u32,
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

#[derive(Serialize)]
pub struct Problem {
    pub name: String,
    /// Names the file.
    pub cause: String,
}

#[derive(Serialize)]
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
    pub cache: Option<Cache>,
}

impl Meter<'_> {
    pub fn compare(&self, pairs: &[Pair], pool: &Pool) -> Result<Comparison, PoolError> {
        let identity = &self.driver.identity;
        let (device, driver) = (identity.device.clone(), identity.driver.clone());
        let (mut lost, mut failed, mut skipped, mut shaders) = (vec![], vec![], vec![], vec![]);
        let mut headline = None;
        let verdicts = pool.map(pairs, |pair| files::size(&pair.old), |pair| self.judge(pair))?;
        for (pair, verdict) in pairs.iter().zip(verdicts) {
            let name = pair.name.clone();
            match verdict.unwrap_or_else(|panic| Verdict::Failed(at(&pair.old, panic))) {
                Verdict::Lost(cause) => lost.push(Problem { name, cause }),
                Verdict::Failed(cause) => failed.push(Problem { name, cause }),
                Verdict::Skipped(cause) => skipped.push(Problem { name, cause }),
                Verdict::Measured(sides) => {
                    let [old, new] = &*sides;
                    headline = headline.or_else(|| old.headline().map(str::to_owned));
                    let both = |name: &str| Some((name.into(), (old.get(name)?, new.get(name)?)));
                    let statistics = old.names().filter_map(both).collect();
                    shaders.push(Measured { name, statistics });
                }
            }
        }
        let headline = headline.unwrap_or_default();
        let (statistics, folders) = (totals(&shaders), by_folder(&shaders, &headline));
        let version = VERSION;
        Ok(Comparison {
            version,
            device,
            driver,
            headline,
            statistics,
            folders,
            lost,
            failed,
            skipped,
            shaders,
        })
    }

    fn judge(&self, pair: &Pair) -> Verdict {
        let old = match files::read(&pair.old) {
            Ok(bytes) => bytes,
            Err(error) => return Verdict::Failed(error.to_string()),
        };
        let before = match self.measure(&old) {
            Ok(statistics) => statistics,
            Err(cause @ Unmeasured::Malformed(_)) => return Verdict::Failed(at(&pair.old, cause)),
            Err(cause) => return Verdict::Skipped(at(&pair.old, cause)),
        };
        let after = match files::read(&pair.new) {
            Ok(new) if new == old => Ok(before.clone()),
            Ok(new) => self.measure(&new).map_err(|cause| at(&pair.new, cause)),
            Err(error) => Err(error.to_string()),
        };
        after.map_or_else(Verdict::Lost, |after| Verdict::Measured(Box::new([before, after])))
    }

    fn measure(&self, module: &[u8]) -> Result<Statistics, Unmeasured> {
        let entry = self.cache.as_ref().map(|cache| cache.entry(&[module]));
        if let Some((statistics, _)) = entry.as_ref().and_then(|entry| entry.load()) {
            return Ok(statistics);
        }
        let statistics = self.driver.measure(module)?;
        // A cache that cannot be written costs only time.
        _ = entry.map(|entry| entry.store(&statistics, &[]));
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
