//! Walking trees, and writing files whole or not at all.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

/// The largest file that is read. The largest real shaders are under 2 MiB.
pub const MAX_FILE_BYTES: u64 = 64 << 20;
/// Of a file that is still being written.
const TEMPORARY_PREFIX: &str = ".satura";

/// A file or directory could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: cannot {action}: {source}", path.display())]
pub struct FileError {
    pub(crate) path: PathBuf,
    action: &'static str,
    source: io::Error,
}

impl FileError {
    pub(crate) fn not_a_directory(path: &Path) -> Self {
        failed("read", path)(io::ErrorKind::NotADirectory.into())
    }
}

fn failed<'a>(action: &'static str, path: &'a Path) -> impl FnOnce(io::Error) -> FileError + 'a {
    move |source| FileError { path: path.to_owned(), action, source }
}

pub fn read(path: &Path) -> Result<Vec<u8>, FileError> {
    let file = fs::File::open(path).map_err(failed("read", path))?;
    check_size(size(path)).map_err(failed("read", path))?;
    read_from(file, path)
}

/// The first bytes of a regular file that has as many. A pipe would lose them.
pub fn head<const N: usize>(path: &Path) -> Option<[u8; N]> {
    let (mut file, mut bytes) = (path.is_file().then(|| fs::File::open(path))?.ok()?, [0; N]);
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// Reads a stream, which errors call `name`.
pub fn read_from(stream: impl Read, name: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    let length = stream.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    length.and_then(|length| check_size(length as u64)).map_err(failed("read", name))?;
    Ok(bytes)
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than the limit of {limit} MiB")));
    }
    Ok(())
}

pub fn read_text(path: &Path) -> Result<String, FileError> {
    Ok(decode_text(&read(path)?).into_owned())
}

/// UTF-8, or UTF-16 with a byte order mark. Any other byte becomes U+FFFD, which a comment may hold.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Replaces `path` in one step, creating its directory if needed.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let attempt = || {
        // Renaming over a link would cut it, and over a device would remove it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fs::write(&target, bytes);
        }
        let parent = target.parent().filter(|parent| !parent.as_os_str().is_empty());
        let directory = parent.unwrap_or(Path::new("."));
        fs::create_dir_all(directory)?;
        // Opened by hand, to get the umask's permissions rather than private ones.
        let create = |name: &Path| fs::File::create_new(name);
        let mut file =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(directory, create)?;
        file.write_all(bytes)?;
        if let Some(metadata) = existing {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    attempt().map_err(failed("write", path))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let found = path.extension().unwrap_or_default();
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}

/// The files under `root` with one of `extensions`, relative to it and sorted.
pub fn walk(root: &Path, extensions: &[&str]) -> Vec<Result<PathBuf, FileError>> {
    walk_where(root, |path| has_extension(path, extensions))
}

/// The files and dangling links under `root` that are `wanted`, relative to it and sorted.
/// Links are followed, except those that lead back into the walk.
pub fn walk_where(
    root: &Path,
    mut wanted: impl FnMut(&Path) -> bool,
) -> Vec<Result<PathBuf, FileError>> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let classify = |entry: Result<walkdir::DirEntry, walkdir::Error>| match entry {
        Ok(entry) => {
            // macOS leaves `._name` metadata beside files that it copies.
            let name = entry.file_name().to_string_lossy();
            let is_litter = name.starts_with("._") || name.starts_with(TEMPORARY_PREFIX);
            let relative = entry.path().strip_prefix(root).ok()?;
            (entry.file_type().is_file() && !is_litter && wanted(entry.path()))
                .then(|| Ok(relative.to_owned()))
        }
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            let path = error.path().unwrap_or(root).to_owned();
            let irrelevant = path.is_symlink() && !wanted(&path);
            let source = error.into_io_error().filter(|_| !irrelevant)?;
            Some(Err(failed("read", &path)(source)))
        }
    };
    entries.into_iter().filter_map(classify).collect()
}

/// `path` itself, or if it is a directory, the files under it with one of `extensions`.
pub fn expand(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, FileError> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    walk(path, extensions).into_iter().map(|file| Ok(path.join(file?))).collect()
}

/// Succeeds if the file is not there.
pub fn remove(path: &Path) -> Result<(), FileError> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(failed("remove", path)(cause)),
        _ => Ok(()),
    }
}

pub fn create_directory(path: &Path) -> Result<(), FileError> {
    fs::create_dir_all(path).map_err(failed("create the directory", path))
}

/// The length of a file, or zero if it is not known.
pub fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

/// A relative path as reports spell it, the same on every system.
pub fn portable_name(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// The one absolute spelling of a path, which need not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = path.ancestors().find_map(|ancestor| {
        Some((fs::canonicalize(ancestor).ok()?, path.strip_prefix(ancestor).ok()?))
    });
    let (mut resolved, rest) = existing.unwrap_or((PathBuf::new(), &path));
    for part in rest.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
    }
    resolved
}

/// Whether `path` was last written before `other`.
pub fn is_older(path: &Path, other: &Path) -> bool {
    let modified = |path| fs::metadata(path).and_then(|found| found.modified()).ok();
    modified(path) < modified(other)
}

pub fn is_directory(path: &Path) -> Result<bool, FileError> {
    fs::metadata(path).map(|found| found.is_dir()).map_err(failed("read", path))
}
