//! Compiles WGSL with naga, optimizes it, and runs both versions with ash on lavapipe.
//!
//! `cargo run --example wgsl`

#![allow(clippy::print_stdout)]

use std::error::Error;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use satura::Optimizer;

// The Vulkan calls have nothing to do with satura, so they are borrowed from the tests.
#[path = "../tests/main/lavapipe.rs"]
mod lavapipe;

const SOURCE: &str = "
    @group(0) @binding(0) var<storage> words: array<u32, 4>;
    @group(0) @binding(1) var<storage, read_write> greens: array<u32, 4>;

    @compute @workgroup_size(4)
    fn main(@builtin(local_invocation_index) i: u32) {
        let green = (words[i] << 16) >> 24;
        greens[i] = min(green, 1000) * 4 + green * 4;
    }";

fn run(module: &[u32]) -> Vec<u32> {
    let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    lavapipe::run_compute(&bytes, &[0x0000_0100, 0x00ff_02ff, 0x1234_5678, u32::MAX], 4)
}

fn main() -> Result<(), Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(SOURCE)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
    let original = naga::back::spv::write_vec(&module, &info, &Default::default(), None)?;

    let (optimized, report) = Optimizer::default().optimize_spirv(&original)?;
    println!("cost {:.1}, from {:.1}", report.cost_after, report.cost_before);
    println!("original:  {:?}", run(&original));
    println!("optimized: {:?}", run(&optimized));
    Ok(())
}
