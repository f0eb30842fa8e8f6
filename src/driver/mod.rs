//! A real Vulkan driver's statistics for one module.
//!
//! The driver runs in worker processes, so that its crash or hang costs one module, and so that
//! it can be configured through its environment.

mod stand_in;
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

pub use stand_in::{DEFAULT_CHIP, chip_for};
use stand_in::{StandIn, stand_ins};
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
    "no Vulkan device for `{gpu}`: {installed}, and Mesa cannot stand in for it: {absent}. \
     To compile for a chip that is not present, such as navi21, nvidia-ad102, adreno-740 or \
     apple-m1, install Mesa's Vulkan drivers and {library} \
     (on Debian, mesa-vulkan-drivers and mesa-drm-shim)"
)]
pub struct NoDevice {
    gpu: String,
    installed: String,
    absent: String,
    library: String,
}

/// How to start a worker.
#[derive(Clone, Debug)]
struct Launch {
    program: PathBuf,
    /// An installed GPU needs no environment.
    choice: StandIn,
}

impl Launch {
    fn start(&self) -> Result<(Worker, Identity), String> {
        let mut command = Command::new(&self.program);
        command.arg(WORKER_COMMAND).env("MESA_SHADER_CACHE_DISABLE", "true");
        // RADV's culling code would count the position of each vertex shader twice.
        command.env("RADV_DEBUG", "nonggc");
        command.args(["--", &self.choice.device]).envs(self.choice.environment.clone());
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
    /// Opens `gpu`, which is part of an installed device's name or else a chip. Without
    /// one, opens any device with pipeline statistics, or else the chip `fallback`.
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
        let present = StandIn { device: gpu.unwrap_or_default().into(), environment: Vec::new() };
        attempt(present).or_else(|installed| {
            let gpu = gpu.unwrap_or(fallback).to_owned();
            let (ways, library) = stand_ins(&gpu);
            let mut absent = String::new();
            let first =
                ways.into_iter().find_map(|way| attempt(way).map_err(|it| absent = it).ok());
            first.ok_or(NoDevice { gpu, installed, absent, library })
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
