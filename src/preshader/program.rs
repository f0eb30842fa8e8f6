//! A preshader, which is also its manifest. That is a stored format.

use serde::{Deserialize, Serialize};

use super::ops::HostOp;

const VERSION: u32 = 1;
pub const WORD_BYTES: u32 = 4;
/// std140 rounds a block's size up to this.
const BLOCK_ALIGNMENT: usize = 16;

/// Where the new uniform block goes, and how large it may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PreshaderOptions {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding, which the shader must not use.
    pub binding: u32,
    /// Its greatest size. More than [`Self::MOST_BYTES`] counts as that.
    pub max_bytes: u32,
}

impl PreshaderOptions {
    /// The limit that [`Self::new`] sets.
    pub const DEFAULT_BYTES: u32 = 1024;
    /// The size of uniform block that every device has.
    pub const MOST_BYTES: u32 = 16384;

    /// A block at this set and binding.
    pub fn new(set: u32, binding: u32) -> Self {
        Self { set, binding, max_bytes: Self::DEFAULT_BYTES }
    }

    pub(crate) fn max_words(self) -> usize {
        self.max_bytes.min(Self::MOST_BYTES) as usize / BLOCK_ALIGNMENT * 4
    }
}

impl std::str::FromStr for PreshaderOptions {
    type Err = PreshaderError;

    /// Reads `SET:BINDING`.
    fn from_str(text: &str) -> Result<Self, PreshaderError> {
        let parse = |(set, binding): (&str, &str)| {
            Some(Self::new(set.parse().ok()?, binding.parse().ok()?))
        };
        text.split_once(':').and_then(parse).ok_or(PreshaderError::Place)
    }
}

/// Why a preshader cannot be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PreshaderError {
    /// The text is not `SET:BINDING`.
    #[error("expected SET:BINDING, such as 0:7")]
    Place,
    /// The text is not a manifest.
    #[error("not a preshader's manifest: {0}")]
    Malformed(String),
    /// The manifest is from a later release.
    #[error("manifest version {0} needs a later satura; this one reads {VERSION}")]
    Version(u32),
    /// The source at this index was not given, or has fewer bytes than its `size`.
    #[error("source {0} is missing or too short")]
    Source(usize),
}

/// Bytes that the host already has, and that a preshader reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// Which they are.
    #[serde(flatten)]
    pub kind: SourceKind,
    /// What the shader calls them, if anything.
    pub name: String,
    /// How many are needed, from the start.
    pub size: u32,
}

/// Which bytes a [`Source`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SourceKind {
    /// A uniform block.
    Uniform {
        /// Its descriptor set.
        set: u32,
        /// Its binding.
        binding: u32,
    },
    /// The push constants.
    PushConstants,
    /// The value of one specialization constant.
    Specialization {
        /// Its `constant_id`.
        id: u32,
        /// Its bits where the pipeline does not set it.
        default: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    Float,
    Int,
    Uint,
}

/// Each gives one word. Operands are the numbers of earlier steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Read {
        source: usize,
        offset: u32,
        #[serde(rename = "type")]
        ty: Scalar,
        name: String,
    },
    Constant {
        bits: u32,
    },
    Apply {
        op: HostOp,
        args: Vec<usize>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub offset: u32,
    #[serde(rename = "type")]
    pub ty: Scalar,
    pub step: usize,
}

/// Fills the uniform block that an optimized shader reads, from the blocks that the original read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preshader {
    version: u32,
    set: u32,
    binding: u32,
    size: usize,
    pub(super) sources: Vec<Source>,
    pub(crate) members: Vec<Member>,
    pub(super) program: Vec<Step>,
}

impl Preshader {
    pub(super) fn new(
        PreshaderOptions { set, binding, .. }: PreshaderOptions,
        sources: Vec<Source>,
        members: Vec<Member>,
        program: Vec<Step>,
    ) -> Self {
        let size = (members.len() * WORD_BYTES as usize).next_multiple_of(BLOCK_ALIGNMENT);
        Self { version: VERSION, set, binding, size, sources, members, program }
    }

    /// The descriptor set of the block.
    pub fn set(&self) -> u32 {
        self.set
    }

    /// The binding of the block.
    pub fn binding(&self) -> u32 {
        self.binding
    }

    /// The size of the block in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What [`Self::run`] reads, in order.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The bytes of the block, from those of each of the [sources](Self::sources).
    pub fn run(&self, sources: &[&[u8]]) -> Result<Vec<u8>, PreshaderError> {
        let words = self.evaluate(|source, offset, _| {
            let bytes = sources.get(source).and_then(|it| it.get(offset as usize..)?.first_chunk());
            bytes.map(|&bytes| u32::from_ne_bytes(bytes)).ok_or(PreshaderError::Source(source))
        })?;
        let mut block = Vec::from_iter(words.into_iter().flat_map(u32::to_ne_bytes));
        block.resize(self.size, 0);
        Ok(block)
    }

    /// The block's words. `read` gets the number of a source, an offset and a type.
    pub(crate) fn evaluate(
        &self,
        mut read: impl FnMut(usize, u32, Scalar) -> Result<u32, PreshaderError>,
    ) -> Result<Vec<u32>, PreshaderError> {
        let mut values: Vec<u32> = Vec::with_capacity(self.program.len());
        let earlier = |values: &[u32], step: usize| {
            values
                .get(step)
                .copied()
                .ok_or_else(|| malformed(format!("step {step} comes too late")))
        };
        for step in &self.program {
            values.push(match step {
                &Step::Read { source, offset, ty, .. } => read(source, offset, ty)?,
                Step::Constant { bits } => *bits,
                Step::Apply { op, args } => {
                    let args: smallvec::SmallVec<[u32; 3]> =
                        args.iter().map(|&arg| earlier(&values, arg)).collect::<Result<_, _>>()?;
                    op.apply(&args).ok_or_else(|| malformed("a wrong number of operands"))?
                }
            });
        }
        self.members.iter().map(|member| earlier(&values, member.step)).collect()
    }

    /// The manifest.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Reads a manifest of this or any earlier release.
    pub fn from_json(text: &str) -> Result<Self, PreshaderError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = &crate::sexp::normalized(text);
        let Header { version } = serde_json::from_str(text).map_err(malformed)?;
        if version > VERSION {
            return Err(PreshaderError::Version(version));
        }
        let read: Self = serde_json::from_str(text).map_err(malformed)?;
        read.evaluate(|source, offset, _| {
            let size = read.sources.get(source).map_or(0, |source| source.size);
            let fits = offset.checked_add(WORD_BYTES).is_some_and(|end| end <= size);
            fits.then_some(0).ok_or_else(|| malformed("a read is outside its source"))
        })?;
        let is_packed = read.members.iter().zip(0..).all(|(it, at)| it.offset == at * WORD_BYTES);
        let size = (read.members.len() * WORD_BYTES as usize).next_multiple_of(BLOCK_ALIGNMENT);
        if !is_packed || size != read.size {
            return Err(malformed("the members do not fill the block"));
        }
        Ok(read)
    }
}

fn malformed(cause: impl ToString) -> PreshaderError {
    PreshaderError::Malformed(cause.to_string())
}
