//! Files, settings and the SPIR-V tools.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::spirv::Module;

const TARGET_ENV: &str = "--target-env=vulkan1.2";

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A number from the environment, which makes a long run of a test.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect(name))
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Reads a module, or builds it from GLSL or assembly.
pub fn load(path: &Path) -> Module {
    let bytes = match path.extension().and_then(|extension| extension.to_str()) {
        Some("spv") => std::fs::read(path).unwrap(),
        Some("spvasm") => output(
            Command::new("spirv-as").args(["--target-env", "vulkan1.2", "-o", "-"]).arg(path),
        )
        .unwrap(),
        _ => output(Command::new("glslc").args([TARGET_ENV, "-o", "-"]).arg(path)).unwrap(),
    };
    Module::from_bytes(&bytes).unwrap()
}

/// What a tool prints, or its complaint.
fn output(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().expect("`.ci/setup` installs the tools");
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}

/// Gives `words` to one of the SPIR-V tools.
pub fn tool(name: &str, arguments: &[&str], words: &[u32]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes_of(words)).unwrap();
    let printed = output(Command::new(name).args(arguments).arg(file.path()))?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}

pub fn validate(words: &[u32]) -> Result<(), String> {
    tool("spirv-val", &["--target-env", "vulkan1.2"], words).map(drop)
}

pub fn listing(words: &[u32]) -> String {
    tool("spirv-dis", &["--no-header", "--no-indent"], words).unwrap_or_else(|complaint| complaint)
}
