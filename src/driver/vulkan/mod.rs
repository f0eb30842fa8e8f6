//! The inside of a worker process: everything that touches Vulkan.

mod device;
mod interface;
mod partners;
mod pipeline;

use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::thread;

use serde::Serialize;

use super::worker::MARK;
use device::Device;

/// Shader compilers recurse deeply.
const COMPILER_STACK_BYTES: usize = 64 << 20;

/// Answers requests with the first device whose name contains `name`, until `input` ends.
pub fn serve(
    name: String,
    mut input: impl Read,
    mut output: impl Write + Send + 'static,
) -> io::Result<()> {
    let (sender, requests) = mpsc::channel::<Vec<u8>>();
    let compile = move || {
        let device = Device::open(&name);
        reply(&mut output, device.as_ref().map(|device| &device.identity))?;
        let Ok(device) = device else { return Ok(()) };
        requests.iter().try_for_each(|module| reply(&mut output, device.measure(&module)))
    };
    // This thread only reads, so it sees the parent go even while the driver hangs.
    thread::Builder::new().stack_size(COMPILER_STACK_BYTES).spawn(compile)?;
    let mut length = [0; 8];
    while input.read_exact(&mut length).is_ok() {
        let mut module = Vec::new();
        input.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut module)?;
        sender.send(module).map_err(io::Error::other)?;
    }
    Ok(())
}

fn reply(output: &mut impl Write, message: impl Serialize) -> io::Result<()> {
    writeln!(output, "\n{MARK}{}", serde_json::to_string(&message)?)?;
    output.flush()
}
