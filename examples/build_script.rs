//! A Cargo build script: optimizes each `shaders/*.spv` into `OUT_DIR`. Copy it to `build.rs`.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use satura::{Optimizer, Options};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    let mut options = Options::default();
    options.strip_debug = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    let optimizer = Optimizer::new(options);

    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        let path = entry.path();
        if path.extension() != Some("spv".as_ref()) {
            continue;
        }
        let bytes = fs::read(&path)?;
        let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let optimized = optimizer.optimize_spirv(&words);
        let (words, _) = optimized.map_err(|error| format!("{}: {error}", path.display()))?;
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        fs::write(out_dir.join(entry.file_name()), bytes)?;
    }
    Ok(())
}
