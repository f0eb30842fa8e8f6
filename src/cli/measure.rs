//! `satura measure`, and the worker processes behind it.

use std::path::PathBuf;
use std::time::Duration;

use super::check::Sides;
use super::failure::{Failure, Outcome};
use super::settings::WgslArguments;
use super::terminal::{self, Threads, counted};
use crate::batch::{Comparison, Format, Meter, Pair, driver_fingerprint};
use crate::cache::Cache;
use crate::driver::{DEFAULT_CHIP, Driver};

/// Of RADV's two dozen statistics, those worth a line. Other drivers get all theirs shown.
const RADV_LINES: [&str; 8] = [
    "VALU",
    "Instructions",
    "SALU",
    "VMEM",
    "Inverse Throughput",
    "VGPRs",
    "Spilled VGPRs",
    "Subgroups per SIMD",
];
const EXTREMES: usize = 5;

const EXAMPLES: &str = "\
Examples:
  satura measure shaders optimized
  satura measure a.spv a.opt.spv --gpu gfx1201     RDNA 4, with no GPU present
  satura measure shaders optimized --gpu geforce --json";

/// Compare two files or trees by the statistics of a real Vulkan driver
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    sides: Sides,
    #[command(flatten)]
    device: DeviceArguments,
    /// Leave out the files whose path in the tree contains TEXT
    #[arg(long, value_name = "TEXT", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Keep statistics here, and reuse those of the same module and driver
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Print every statistic of every shader as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    wgsl: WgslArguments,
}

#[derive(clap::Args)]
pub struct DeviceArguments {
    /// Part of an installed GPU's name, or a chip, which need not be present: navi21, gfx1201,
    /// nvidia-ad102, adreno-740, apple-m1... [default: any GPU with statistics, else a chip]
    #[arg(long, value_name = "NAME")]
    gpu: Option<String>,
    /// How long the driver may take over one module
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl DeviceArguments {
    pub fn names_a_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    pub fn open(&self, fallback: &str) -> Result<Driver, Failure> {
        if !cfg!(feature = "vulkan") {
            return Err(Failure::usage("this satura was built without the `vulkan` feature"));
        }
        let program = std::env::current_exe().map_err(Failure::input)?;
        let limit = Duration::from_secs(self.timeout.into());
        Driver::open(program, self.gpu.as_deref(), fallback, limit).map_err(Failure::usage)
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { sides, device, exclude, cache, json, threads, wgsl } = arguments;
    let is_wanted = |pair: &Pair| {
        Format::named_by(&pair.old) != Some(Format::Sx)
            && !exclude.iter().any(|text| pair.name.contains(text))
    };
    let (pairs, _) = sides.pairs("measure", is_wanted)?;
    let driver = device.open(DEFAULT_CHIP)?;
    let cache =
        cache.map(|directory| Cache::open(&directory, driver_fingerprint(&driver))).transpose();
    let meter =
        Meter { driver: &driver, wgsl: wgsl.options(), cache: cache.map_err(Failure::input)? };
    let comparison = threads.run(false, |pool| meter.compare(&pairs, pool));
    let comparison = comparison.map_err(Failure::input)?;

    let Comparison { shaders, lost, failed, skipped, .. } = &comparison;
    if let Some(first) = skipped.first() {
        let count = counted(skipped.len() as u64, "shader");
        terminal::warning(format!("skipped {count}, such as {}; --json lists all", first.cause));
    }
    failed.iter().chain(lost).for_each(|problem| terminal::error(&problem.cause));
    terminal::print(if json { terminal::json(&comparison)? } else { summary(&comparison) })?;
    Ok(lost.is_empty() && failed.is_empty() && !shaders.is_empty())
}

fn summary(comparison: &Comparison) -> String {
    let Comparison { device, driver, headline, statistics, folders, shaders, .. } = comparison;
    let mut text = format!(
        "{device}, {driver}: {}, {} lost, {} not measured\n",
        counted(shaders.len() as u64, "shader"),
        comparison.lost.len(),
        comparison.failed.len() + comparison.skipped.len(),
    );
    if shaders.is_empty() {
        return text;
    }
    let radv = RADV_LINES.iter().map(|&name| Some((name, statistics.get(name)?)));
    let all = || statistics.iter().map(|(name, change)| (name.as_str(), change)).collect();
    text += &terminal::table(&radv.collect::<Option<Vec<_>>>().unwrap_or_else(all));
    if !folders.is_empty() {
        let rows: Vec<_> = folders.iter().map(|(name, change)| (name.as_str(), change)).collect();
        text += &format!("\n{headline} by folder\n{}", terminal::table(&rows));
    }
    for (title, sign) in [("helped", -1.0), ("hurt", 1.0)] {
        let extremes = comparison.largest_moves(sign).into_iter().take(EXTREMES);
        let lines: String = extremes
            .map(|(name, before, change)| format!("{before:8} {change:<+6} {name}\n"))
            .collect();
        if !lines.is_empty() && shaders.len() > 1 {
            text += &format!("\n{headline} most {title}\n{lines}");
        }
    }
    text
}

#[cfg(feature = "vulkan")]
pub fn serve(device: String) -> Outcome {
    crate::driver::serve(device, std::io::stdin(), std::io::stdout()).map_err(Failure::input)?;
    Ok(true)
}
