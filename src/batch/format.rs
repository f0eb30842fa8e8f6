//! The kinds of input file.

use std::path::{Path, PathBuf};

use rspirv::spirv::MAGIC_NUMBER;

use crate::files;

/// The files that are taken from a tree.
pub const EXTENSIONS: &[&str] = &["spv", "sx", "wgsl"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Spirv,
    Sx,
    Wgsl,
}

impl Format {
    /// By extension. Without a telling one, as on standard input, by content.
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        let is = |extension| files::has_extension(path, &[extension]);
        let has_magic = [MAGIC_NUMBER.to_le_bytes(), MAGIC_NUMBER.to_be_bytes()]
            .iter()
            .any(|magic| bytes.starts_with(magic));
        if is("sx") {
            return Self::Sx;
        } else if is("wgsl") {
            return Self::Wgsl;
        } else if is("spv") || has_magic {
            return Self::Spirv;
        }
        let text = files::decode_text(bytes).unwrap_or_default();
        let mut code = text.lines().map(str::trim).filter(|line| !line.starts_with(';'));
        if code.find(|line| !line.is_empty()).is_some_and(|line| line.starts_with('(')) {
            Self::Sx
        } else if ["@vertex", "@fragment", "@compute"].iter().any(|stage| text.contains(stage)) {
            Self::Wgsl
        } else {
            Self::Spirv
        }
    }
}

/// WGSL comes out as SPIR-V. Other files keep their names.
pub fn output_name(input: &Path) -> PathBuf {
    if files::has_extension(input, &["wgsl"]) { input.with_extension("spv") } else { input.into() }
}

/// `words` in the byte order of the module `original`, or little-endian if it is none.
pub fn bytes_like(original: &[u8], words: &[u32]) -> Vec<u8> {
    let is_big = original.starts_with(&MAGIC_NUMBER.to_be_bytes());
    let spell = if is_big { u32::to_be_bytes } else { u32::to_le_bytes };
    words.iter().flat_map(|&word| spell(word)).collect()
}
