//! A real Vulkan driver's statistics for one module.
//!
//! The driver runs in worker processes, so that its crash or hang costs one module, and so that
//! it can be configured through its environment.

mod statistics;
#[cfg(feature = "vulkan")]
mod vulkan;
mod worker;

#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use statistics::{Statistics, higher_is_better};
#[cfg(feature = "vulkan")]
pub use vulkan::serve;
use worker::Worker;
pub use worker::{Identity, Unmeasured};

/// The subcommand under which a worker's executable calls `serve`.
pub const WORKER_COMMAND: &str = "driver-worker";
const START_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
#[error(
    "no Vulkan device for `{gpu}`: {installed}, and RADV cannot stand in for it: {absent}. \
     With Mesa 25 installed, AMD chips such as vega10, navi21, navi31 and gfx1201 need no GPU"
)]
pub struct NoDevice {
    gpu: String,
    installed: String,
    absent: String,
}

/// Which device a worker opens.
#[derive(Clone, Debug)]
enum Choice {
    /// The first whose name contains this.
    Installed(String),
    /// An AMD chip, which RADV's null device compiles for.
    Absent(String),
}

/// How to start a worker.
#[derive(Clone, Debug)]
struct Launch {
    program: PathBuf,
    choice: Choice,
}

impl Launch {
    fn start(&self) -> Result<(Worker, Identity), String> {
        let mut command = Command::new(&self.program);
        command.arg(WORKER_COMMAND).env("MESA_SHADER_CACHE_DISABLE", "true");
        // RADV's culling code would count the position of each vertex shader twice.
        command.env("RADV_DEBUG", "nonggc");
        match &self.choice {
            Choice::Installed(name) => command.args(["--", name]),
            Choice::Absent(chip) => command
                .args(["--", "RADV"])
                .env("RADV_FORCE_FAMILY", chip.to_lowercase())
                .env("VK_LOADER_DRIVERS_SELECT", "*radeon*"),
        };
        Worker::start(command, START_LIMIT)
    }
}

/// Measures modules, from any number of threads.
pub struct Driver {
    pub identity: Identity,
    launch: Launch,
    pub time_limit: Duration,
    idle: Mutex<Vec<Worker>>,
}

impl Driver {
    /// Opens `gpu`, which is part of an installed device's name or else an AMD chip. Without
    /// one, opens any device with pipeline statistics, or else the AMD chip `fallback`.
    pub fn open(
        program: PathBuf,
        gpu: Option<&str>,
        fallback: &str,
        time_limit: Duration,
    ) -> Result<Self, NoDevice> {
        let attempt = |choice| {
            let launch = Launch { program: program.clone(), choice };
            let (worker, identity) = launch.start()?;
            Ok(Self { identity, launch, time_limit, idle: Mutex::new(vec![worker]) })
        };
        attempt(Choice::Installed(gpu.unwrap_or_default().into())).or_else(|installed| {
            let gpu = gpu.unwrap_or(fallback).to_owned();
            attempt(Choice::Absent(gpu.clone())).map_err(|absent| NoDevice {
                gpu,
                installed,
                absent,
            })
        })
    }

    /// The statistics of a SPIR-V file's contents, summed over its entry points.
    pub fn measure(&self, module: &[u8]) -> Result<Statistics, Unmeasured> {
        let idle = self.idle().pop();
        let mut worker = match idle {
            Some(worker) => worker,
            None => self.launch.start().map_err(Unmeasured::Refused)?.0,
        };
        let answer = worker.ask(module, self.time_limit)?;
        self.idle().push(worker);
        answer
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub const DEFAULT_CHIP: &str = "navi21";

/// The AMD chip that a built-in target models.
pub fn chip_for(target: &str) -> &'static str {
    match target {
        "gcn5" => "vega10",
        "rdna3" => "navi31",
        "rdna4" => "gfx1201",
        _ => DEFAULT_CHIP,
    }
}
