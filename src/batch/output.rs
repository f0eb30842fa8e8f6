//! Writing a result where it does no harm.

use std::path::Path;

use super::format::{Format, output_name};
use crate::files::{self, FileError};
use crate::text;

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("{path}: the result is {}, and this name is for {}", .result.name(), .named.name())]
    Misnamed { path: String, result: Format, named: Format },
    #[error("{path}: the result is {}, and would replace its {} source", .result.name(), .input.name())]
    ReplacesSource { path: String, result: Format, input: Format },
    #[error(transparent)]
    File(#[from] FileError),
}

/// Writes `bytes`, the result for the file `input` of this `format`, to `output`.
pub fn write_result(
    format: Format,
    input: &Path,
    output: &Path,
    bytes: &[u8],
) -> Result<(), OutputError> {
    let (path, result) = (output.display().to_string(), format.written_to(output));
    let target = files::resolve(output);
    let mut names = [output, &target].into_iter().filter_map(Format::named_by);
    if let Some(named) = names.find(|&named| named != result) {
        return Err(OutputError::Misnamed { path, result, named });
    } else if (format != result || format == Format::Wgsl) && target == files::resolve(input) {
        return Err(OutputError::ReplacesSource { path, result, input: format });
    }
    // Elsewhere, and beside a newer source, a build system needs to see the file written.
    let is_in_place = target == files::resolve(&output_name(input));
    if is_in_place && !files::is_older(output, input) && holds(output, result, bytes) {
        return Ok(());
    }
    Ok(files::write_atomically(output, bytes)?)
}

/// Whether the file is this shader already. Text may also differ in comments and layout.
fn holds(path: &Path, format: Format, bytes: &[u8]) -> bool {
    let printed = || Some(text::print(&text::parse(&files::read_text(path).ok()?).ok()?));
    path.is_file()
        && (files::read(path).is_ok_and(|found| found == bytes)
            || format == Format::Sx && printed().is_some_and(|text| text.as_bytes() == bytes))
}
