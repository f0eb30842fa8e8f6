//! The pipe to a process that holds the driver.
//!
//! A request is a length and a module. A reply is a marked line of JSON: first the device's
//! identity, then one for each request.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::statistics::Statistics;

/// Tells replies from whatever the driver prints.
pub const MARK: &str = "satura-reply ";

/// Why a module has no statistics.
#[derive(Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Unmeasured {
    #[error("{0}")]
    Malformed(String),
    #[error("the driver has no statistics for its stage")]
    Stage,
    #[error("the driver refused it: {0}")]
    Refused(String),
    #[error("the driver crashed")]
    Crashed,
    #[error("the driver took more than {0} seconds")]
    TimedOut(u64),
}

/// What compiled the shaders.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    pub device: String,
    pub driver: String,
    /// Changes whenever the compiler does.
    pub build: [u8; 16],
}

pub type Answer = Result<Statistics, Unmeasured>;

/// A running worker. Dropping it ends the process.
pub struct Worker {
    process: Child,
    replies: Receiver<Vec<u8>>,
}

impl Worker {
    pub fn start(mut command: Command, limit: Duration) -> Result<(Self, Identity), String> {
        let cannot_start = |error| format!("cannot start a worker process: {error}");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().map_err(cannot_start)?;
        let output = process.stdout.take().map(BufReader::new);
        let (sender, replies) = mpsc::channel();
        let worker = Self { process, replies };
        let forward = move || {
            let lines = output.into_iter().flat_map(|output| output.split(b'\n'));
            let mut replies = (lines.map_while(Result::ok))
                .filter_map(|line| line.strip_prefix(MARK.as_bytes()).map(<[u8]>::to_vec));
            replies.try_for_each(|reply| sender.send(reply))
        };
        thread::Builder::new().spawn(forward).map_err(cannot_start)?;
        match worker.receive::<Result<Identity, String>>(limit) {
            Ok(identity) => Ok((worker, identity?)),
            // RADV aborts on the name of a chip that it does not know.
            Err(_) => Err("the driver stopped while opening the device".into()),
        }
    }

    /// The outer error means that this worker is of no further use.
    pub fn ask(&mut self, module: &[u8], limit: Duration) -> Result<Answer, Unmeasured> {
        let input = self.process.stdin.as_mut().ok_or(Unmeasured::Crashed)?;
        let length = (module.len() as u64).to_le_bytes();
        let sent = input.write_all(&length).and_then(|()| input.write_all(module));
        sent.map_err(|_| Unmeasured::Crashed)?;
        self.receive(limit)
    }

    fn receive<T: DeserializeOwned>(&self, limit: Duration) -> Result<T, Unmeasured> {
        match self.replies.recv_timeout(limit) {
            Ok(reply) => serde_json::from_slice(&reply).map_err(|_| Unmeasured::Crashed),
            Err(RecvTimeoutError::Timeout) => Err(Unmeasured::TimedOut(limit.as_secs())),
            Err(RecvTimeoutError::Disconnected) => Err(Unmeasured::Crashed),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
