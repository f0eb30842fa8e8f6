//! Shaders, statistics and proofs, stored by the hash of what they were made from.
//!
//! An entry is one file, replaced atomically, so runs can share a directory or be killed. It holds
//! a checksum, a line of JSON and a payload. One that fails its checksum is a miss.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};

use crate::files::{self, FileError};

pub type Digest = [u8; 32];

/// A hash that tells `["ab", "c"]` from `["a", "bc"]`.
pub fn digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> Digest {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

pub fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Cache {
    directory: PathBuf,
    /// Everything but the input that decides a result.
    context: Digest,
}

impl Cache {
    /// The directory is made when the first entry is stored.
    pub fn new(directory: PathBuf, context: Digest) -> Self {
        Self { directory, context }
    }

    /// Makes the directory now, so that a wrong one is an error before any work is done.
    pub fn open(directory: &Path, context: Digest) -> Result<Self, FileError> {
        files::create_directory(directory).map(|()| Self::new(directory.to_owned(), context))
    }

    /// The place of the result for `input`.
    pub fn entry(&self, input: &[&[u8]]) -> Entry {
        let name = hex(&digest([&self.context[..]].iter().chain(input)));
        Entry(self.directory.join(&name[..2]).join(&name[2..]))
    }
}

pub struct Entry(PathBuf);

impl Entry {
    pub fn load<T: DeserializeOwned>(&self) -> Option<(T, Vec<u8>)> {
        let bytes = files::read(&self.0).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        let (json, payload) = body.split_at(body.iter().position(|&byte| byte == b'\n')?);
        let value = serde_json::from_slice(json).ok().filter(|_| digest([body]) == *checksum)?;
        Some((value, payload[1..].to_vec()))
    }

    pub fn store(&self, value: &impl Serialize, payload: &[u8]) -> Result<(), FileError> {
        let body = [&serde_json::to_vec(value).unwrap_or_default(), &b"\n"[..], payload].concat();
        files::write_atomically(&self.0, &[&digest([&body])[..], &body].concat())
    }
}
