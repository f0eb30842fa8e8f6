//! The kinds of input file.

use std::path::{Path, PathBuf};

use rspirv::spirv::MAGIC_NUMBER;

use crate::files;
use crate::wgsl::WGSL_GENERATOR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Spirv,
    Sx,
    Wgsl,
}

impl Format {
    /// By the magic number, or else by extension. Without a telling one, as on standard input, by
    /// what the text looks like.
    pub fn of(path: &Path, bytes: &[u8]) -> Self {
        if let Some(format) = has_magic(bytes).then_some(Self::Spirv).or(Self::named_by(path)) {
            return format;
        }
        let text = files::decode_text(bytes);
        let mut code = text.lines().map(str::trim).filter(|line| !line.starts_with(';'));
        let stages = ["@vertex", "@fragment", "@compute", "@task", "@mesh"];
        if code.find(|line| !line.is_empty()).is_some_and(|line| line.starts_with('(')) {
            Self::Sx
        } else if stages.iter().any(|stage| text.contains(stage)) {
            Self::Wgsl
        } else {
            Self::Spirv
        }
    }

    /// The format that the extension of `path` promises.
    pub fn named_by(path: &Path) -> Option<Self> {
        let mut all = [("spv", Self::Spirv), ("sx", Self::Sx), ("wgsl", Self::Wgsl)].into_iter();
        all.find(|&(extension, _)| files::has_extension(path, &[extension])).map(|(_, found)| found)
    }

    /// The format that this one is written as under the name `output`.
    pub fn written_to(self, output: &Path) -> Self {
        match (self, Self::named_by(output)) {
            (Self::Sx, _) | (_, Some(Self::Sx)) => Self::Sx,
            (Self::Wgsl, Some(Self::Wgsl)) => Self::Wgsl,
            _ => Self::Spirv,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Spirv => "SPIR-V",
            Self::Sx => ".sx text",
            Self::Wgsl => "WGSL",
        }
    }
}

fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// Whether a file of a tree is taken: by its extension, or as SPIR-V under any name.
pub fn is_shader(path: &Path) -> bool {
    Format::named_by(path).is_some() || files::head::<4>(path).is_some_and(|head| has_magic(&head))
}

/// Whether `path` is what an earlier run made of a WGSL file.
pub fn is_from_wgsl(path: &Path) -> bool {
    files::head::<12>(path)
        .is_some_and(|head| has_magic(&head) && head.ends_with(&WGSL_GENERATOR.to_le_bytes()))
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
