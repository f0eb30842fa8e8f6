//! The files that go beside a shader with a preshader.

use std::path::{Path, PathBuf};

use crate::files::{self, FileError};
use crate::preshader::Preshader;

fn beside(shader: &Path, extension: &str) -> PathBuf {
    let mut name = shader.as_os_str().to_owned();
    name.push(format!(".preshader.{extension}"));
    name.into()
}

/// Writes the manifest and its code. Without a preshader, removes those of an earlier run.
pub fn write_manifest(shader: &Path, preshader: Option<&Preshader>) -> Result<(), FileError> {
    let name = shader.file_stem().unwrap_or_default().to_string_lossy();
    let texts = preshader.map(|it| [it.to_json(), it.to_c(&name), it.to_rust()]);
    for (at, path) in ["json", "h", "rs"].map(|it| beside(shader, it)).iter().enumerate() {
        match &texts {
            Some(texts) => files::write_atomically(path, texts[at].as_bytes())?,
            None => files::remove(path)?,
        }
    }
    Ok(())
}

/// The preshader of a shader, if it has a manifest. An error names the file.
pub fn read_manifest(shader: &Path) -> Result<Option<Preshader>, String> {
    let path = beside(shader, "json");
    let read = || {
        let text = files::read_text(&path).map_err(|error| error.to_string())?;
        Preshader::from_json(&text).map_err(|error| format!("{}: {error}", path.display()))
    };
    path.exists().then(read).transpose()
}
