//! `satura opt`.

use std::path::PathBuf;

use super::failure::{Failure, Outcome};
use super::measure::DeviceArguments;
use super::report::{self, Destination};
use super::settings::{Configured, OptimizerArguments, WgslArguments};
use super::stream::{self, is_stream};
use super::terminal::{self, Threads};
use crate::batch::{
    Finished, Pipeline, Plan, Pool, Report, ReportFormat, Settings, Shard, driver_fingerprint,
};
use crate::cache::{Cache, digest, hex};
use crate::optimize::Stopwatch;
use crate::{driver, files};

const EXAMPLES: &str = "\
Examples:
  satura opt lighting.spv -o lighting.opt.spv
  satura opt shaders -o optimized --report report.html
  satura opt shaders -o shaders --target rdna3 --strip-debug     in place
  satura opt shaders -o optimized --cache .satura --shard 2/8 --report 2.json
  glslc blur.frag -o - | satura opt - -o - --quiet > blur.spv";

/// Optimize shaders: files or trees of SPIR-V, WGSL or .sx
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Files, directories to search for SPIR-V, .wgsl and .sx files, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A file for one input file, else a directory that mirrors the inputs; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    optimizer: OptimizerArguments,
    /// Remove names, source text and line information
    #[arg(long)]
    strip_debug: bool,

    #[command(flatten, next_help_heading = "Batch")]
    threads: Threads,
    /// Keep results here, and skip shaders already done with the same bytes, options and release
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Do only part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Write a report, as .json, .csv or .html; may be repeated
    #[arg(long, value_name = "FILE", value_parser = Destination::parser())]
    report: Vec<Destination>,
    /// Keep the code before and after in a JSON report, for a page made by `satura report`
    #[arg(long, requires = "report")]
    listings: bool,
    /// Print the time that each phase took, summed over threads, to standard error
    #[arg(long)]
    timings: bool,
    /// Print only errors and warnings
    #[arg(short, long)]
    quiet: bool,

    #[command(flatten)]
    wgsl: WgslArguments,

    /// Keep the original wherever a real driver finds the result worse
    #[arg(long, help_heading = "Driver")]
    keep_if_better: bool,
    #[command(flatten, next_help_heading = "Driver")]
    device: DeviceArguments,
}

/// Where the shaders come from and go to.
enum Work {
    Files(Plan),
    /// One shader, from or to a standard stream.
    Stream,
}

pub fn run(arguments: Arguments) -> Outcome {
    let work = arguments.work()?;
    let (pipeline, settings) = arguments.pipeline()?;
    let skipped = if let Work::Files(plan) = &work { plan.skipped } else { 0 };
    let finished = match work {
        Work::Stream => stream::optimize(&pipeline, &arguments.inputs[0], &arguments.output),
        Work::Files(plan) => {
            if plan.is_tree {
                files::create_directory(&arguments.output).map_err(Failure::input)?;
            }
            let detailed = !arguments.report.is_empty();
            let run = |pool: &Pool| pipeline.run_plan(&plan, pool, detailed);
            arguments.threads.run(arguments.quiet, run).map_err(Failure::input)?
        }
    };

    let Finished { shaders, cached, duplicates, cache_error } = finished;
    let report = Report::new(settings, arguments.shard.into_iter().collect(), shaders);
    report.shaders.iter().filter_map(|shader| shader.error.as_ref()).for_each(terminal::error);
    if let Some(error) = cache_error {
        terminal::warning(error);
    }
    if let Some(stopwatch) = &pipeline.optimizer.options.stopwatch {
        for (phase, time) in stopwatch.phases() {
            anstream::eprintln!("{:10.1} ms  {phase}", 1000.0 * time.as_secs_f64());
        }
    }
    report::warn_of_unmatched_assumptions(&report);
    if report.missing_shard().is_none() && report.totals.failed == 0 {
        for (name, _) in &pipeline.wgsl.overrides {
            if !report.shaders.iter().any(|shader| shader.figures.overrides.contains(name)) {
                terminal::warning(format!("the override {name} matches nothing in any input"));
            }
        }
    }
    if !arguments.quiet {
        let counts = [
            (skipped, report::SKIPPED),
            (
                report.shaders.iter().filter(|it| it.figures.preshader_bytes.is_some()).count()
                    as u64,
                "with a preshader",
            ),
            (cached, "from the cache"),
            (duplicates, "duplicates of another input"),
        ];
        let mut summary = report::summary(&report.totals) + &report::tallies(&counts);
        if let [only] = &report.shaders[..] {
            summary.extend(only.figures.notes.iter().map(|note| format!("note: {note}\n")));
        }
        match is_stream(&arguments.output) {
            true => anstream::eprint!("{summary}"),
            false => terminal::print(summary)?,
        }
    }
    arguments.report.iter().try_for_each(|destination| destination.write(&report))?;
    Ok(report.totals.failed == 0)
}

impl Arguments {
    fn work(&self) -> Result<Work, Failure> {
        if self.device.names_a_gpu() && !self.keep_if_better {
            return Err(Failure::usage(
                "--gpu is for --keep-if-better; --target chooses the costs",
            ));
        }
        if self.optimizer.has_preshader() && is_stream(&self.output) {
            return Err(Failure::usage(
                "a preshader's manifest goes beside a file, so -o cannot be `-`",
            ));
        }
        if self.inputs.iter().chain([&self.output]).any(|path| is_stream(path)) {
            return match &self.inputs[..] {
                [input] if (is_stream(input) || !input.is_dir()) && self.shard.is_none() => {
                    Ok(Work::Stream)
                }
                _ => Err(Failure::usage("`-` is for one shader, not for trees, lists or shards")),
            };
        }
        let mut plan = Plan::new(&self.inputs, &self.output).map_err(Failure::usage)?;
        if plan.tasks.is_empty() && plan.unreadable.is_empty() {
            let inputs: Vec<_> = self.inputs.iter().map(|path| path.to_string_lossy()).collect();
            let inputs = inputs.join(", ");
            return Err(Failure::input(format!("{inputs}: there is no .spv, .wgsl or .sx file")));
        }
        if let Some(clash) = self.report.iter().find(|report| plan.touches(&report.path)) {
            let path = clash.path.display();
            return Err(Failure::usage(format!("the report {path} would replace a shader")));
        }
        if let Some(shard) = self.shard {
            plan.keep_shard(shard);
        }
        Ok(Work::Files(plan))
    }

    fn pipeline(&self) -> Result<(Pipeline, Settings), Failure> {
        let Configured { mut optimizer, mut settings, fingerprint } = self.optimizer.configure()?;
        optimizer.options.stopwatch = self.timings.then(Stopwatch::default);
        let open = || self.device.open(driver::chip_for(&settings.target));
        let judge = self.keep_if_better.then(open).transpose()?;
        let driver = judge.as_ref().map(|driver| {
            digest([&driver_fingerprint(driver)[..], &driver.time_limit.as_secs().to_le_bytes()])
        });
        let wgsl = self.wgsl.options();
        let flags = format!("{} {wgsl:?}", self.strip_debug);
        let fingerprint = digest([&fingerprint[..], &driver.unwrap_or_default(), flags.as_bytes()]);
        settings.fingerprint = hex(&fingerprint);
        let cache = self.cache.as_ref().map(|directory| {
            // The executable holds the built-in rules, and tells builds of one release apart.
            let program =
                std::env::current_exe().and_then(std::fs::read).map_err(Failure::input)?;
            Cache::open(directory, digest([&fingerprint[..], &program])).map_err(Failure::input)
        });
        let wants_page = self.report.iter().any(|report| report.format == ReportFormat::Html);
        let (cache, listings) = (cache.transpose()?, self.listings || wants_page);
        Ok((
            Pipeline { optimizer, wgsl, strip_debug: self.strip_debug, judge, cache, listings },
            settings,
        ))
    }
}
