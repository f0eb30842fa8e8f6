//! One shader, from standard input or to standard output.

use std::fmt::Display;
use std::io;
use std::path::Path;

use super::failure::Failure;
use super::terminal;
use crate::batch::{Finished, Format, Pipeline, Shader, catch_panic};
use crate::files;

/// Whether the path stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn optimize(pipeline: &Pipeline, input: &Path, output: &Path) -> Finished {
    let name = if is_stream(input) { Path::new("standard input") } else { input };
    let attempt = || {
        let bytes =
            if is_stream(input) { files::read_from(io::stdin(), name) } else { files::read(input) };
        let bytes = bytes.map_err(Failure::input)?;
        let failed = |cause: &dyn Display| Failure::input(format!("{}: {cause}", name.display()));
        let format = Format::of(input, &bytes);
        let optimized = catch_panic(|| pipeline.run(format, format.written_to(output), &bytes));
        let optimized =
            optimized.map_err(|panic| failed(&panic))?.map_err(|cause| failed(&cause))?;
        match is_stream(output) {
            true => terminal::print(&optimized.output)?,
            false => pipeline.write(format, input, output, &optimized).map_err(Failure::input)?,
        }
        Ok::<_, Failure>(optimized)
    };
    let name = name.to_string_lossy();
    match attempt() {
        Ok(optimized) => Finished {
            shaders: vec![Shader::done(&name, optimized.figures)],
            cached: optimized.was_cached.into(),
            duplicates: 0,
            cache_error: optimized.cache_error,
        },
        Err(failure) => {
            Finished { shaders: vec![Shader::failed(&name, failure)], ..Finished::default() }
        }
    }
}
