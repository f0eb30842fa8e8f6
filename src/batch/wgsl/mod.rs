//! WGSL to SPIR-V, through naga.

mod layout;

use std::error::Error;
use std::{panic, thread};

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::sexp::Position;
use crate::spirv::Module;

/// naga recurses once for each link of a chain such as `a + b + c`, or `else if`.
const STACK_BYTES_PER_LINK: usize = 64 << 10;
/// Allows for the recursion that naga limits itself, such as that of brackets.
const SPARE_LINKS: usize = 1024;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WgslError(String);

/// The error with its causes, which is where naga says what is wrong.
fn explain(error: &dyn Error, place: Option<naga::SourceLocation>) -> WgslError {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    WgslError(match place {
        Some(place) => {
            let (line, column) = (place.line_number as usize, place.line_position as usize);
            Position { line, column }.error(message).to_string()
        }
        None => message,
    })
}

/// A module with every entry point of `source`. Overrides take their defaults.
pub fn compile(source: &str) -> Result<Vec<u32>, WgslError> {
    let is_link = |pair: &&[u8]| match pair {
        [b'.', next] => !next.is_ascii_digit(),
        _ => b"+-*/%&|^<>!~[{".contains(&pair[0]),
    };
    let links = source.as_bytes().windows(2).filter(is_link).count();
    // Only the pages that are touched take memory.
    let stack = (links + SPARE_LINKS).saturating_mul(STACK_BYTES_PER_LINK);
    thread::scope(|scope| {
        let started =
            thread::Builder::new().stack_size(stack).spawn_scoped(scope, || translate(source));
        let too_large =
            |error| WgslError(format!("its {links} operators are too many to compile: {error}"));
        started.map_err(too_large)?.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

fn translate(source: &str) -> Result<Vec<u32>, WgslError> {
    let module = naga::front::wgsl::parse_str(source);
    let module = module.map_err(|error| explain(&error, error.location(source)))?;
    if module.entry_points.is_empty() {
        return Err(WgslError("there is no @vertex, @fragment or @compute function".into()));
    }
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| {
        // The spans narrow from the function to the expression at fault.
        explain(error.as_inner(), error.spans().last().map(|(span, _)| span.location(source)))
    })?;
    let resolved = pipeline_constants::process_overrides(&module, &info, None, &Default::default());
    let (module, info) = resolved.map_err(|error| explain(&error, None))?;
    let write = |lang_version| {
        let mut options = spv::Options { lang_version, ..Default::default() };
        // Assumptions find values by name. naga's default differs between debug and release builds.
        options.flags.insert(spv::WriterFlags::DEBUG);
        let words = spv::write_vec(&module, &info, &options, None);
        Module::read(&words.map_err(|error| explain(&error, None))?)
            .map_err(|error| explain(&error, None))
    };
    // SPIR-V 1.3 is the first with subgroup operations, and Vulkan 1.1 takes it.
    let mut module = write((1, 3))?;
    if layout::is_shared(&module) {
        module = write((1, 4))?;
        layout::separate_workgroup_types(&mut module);
    }
    layout::drop_outside_buffers(&mut module);
    Ok(module.write())
}
