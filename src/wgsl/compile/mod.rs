//! WGSL to SPIR-V, through naga.

mod layout;
mod sample_mask;
mod semantics;
mod tables;
mod tokens;

use std::error::Error;
use std::{iter, panic, thread};

use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::front::wgsl::ParseError;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{SourceLocation, Span};

use super::{WGSL_GENERATOR, WgslOptions};
use crate::sexp::Position;
use crate::spirv::{Editor, Module};
use tables::Split;
use tokens::Extent;

/// naga recurses once for each link of a chain such as `a + b + c`, or `else if`.
const MAX_DEPTH: usize = 30_000;
const STACK_BYTES_PER_LINK: usize = 64 << 10;
/// And once for each declaration that needs another.
const MAX_DECLARATIONS: usize = 200_000;
const STACK_BYTES_PER_DECLARATION: usize = 4 << 10;
const SPARE_STACK_BYTES: usize = 64 << 20;
/// What one SPIR-V instruction holds.
const MAX_COMPOSITE_ELEMENTS: usize = 65_532;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct WgslError(pub(super) String);

impl WgslError {
    fn new(message: String, place: Option<SourceLocation>) -> Self {
        let Some(place) = place else { return Self(message) };
        let (line, column) = (place.line_number as usize, place.line_position as usize);
        Self(Position { line, column }.error(message).to_string())
    }

    /// The error with its causes, which is where naga says what is wrong.
    pub(super) fn explain(error: &dyn Error, place: Option<SourceLocation>) -> Self {
        let causes = iter::successors(Some(error), |&error| error.source());
        Self::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), place)
    }

    /// The parser says it in labels and notes.
    fn of_syntax(error: &ParseError, source: &str) -> Self {
        let details = error.labels().map(|(_, label)| label).chain(error.notes());
        let details = details.filter(|detail| !error.message().contains(detail));
        let parts: Vec<&str> = iter::once(error.message()).chain(details).collect();
        Self::new(parts.join("; "), error.location(source))
    }
}

/// Who runs the SPIR-V.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Consumer {
    Vulkan,
    /// It becomes WGSL again, whose compiler adds its own guards and conventions.
    Wgsl,
}

/// A module with every entry point of `source`, and the overrides of `options` that it has.
pub fn compile(source: &str, options: &WgslOptions) -> Result<(Vec<u32>, Vec<String>), WgslError> {
    with_stack_for(source, || {
        let (module, info) = parse(source)?;
        let (constants, matched) = constants(&module, options);
        let resolved = pipeline_constants::process_overrides(&module, &info, None, &constants);
        let (module, info) = resolved.map_err(|error| WgslError::explain(&error, None))?;
        Ok((translate(&module, &info, options, Consumer::Vulkan)?, matched))
    })
}

/// Runs `work` on a stack that is deep enough for naga to handle `source`.
pub(super) fn with_stack_for<T: Send>(
    source: &str,
    work: impl FnOnce() -> Result<T, WgslError> + Send,
) -> Result<T, WgslError> {
    let Extent { depth, deepest_at, declarations } = Extent::of(source);
    if depth > MAX_DEPTH {
        let message = format!("a chain of {depth} operators is above the limit of {MAX_DEPTH}");
        let place = Span::from(deepest_at..deepest_at).location(source);
        return Err(WgslError::new(message, Some(place)));
    } else if declarations > MAX_DECLARATIONS {
        let message = format!("{declarations} declarations are above the limit");
        return Err(WgslError(format!("{message} of {MAX_DECLARATIONS}")));
    }
    // Only the pages that are touched take memory.
    let stack = depth * STACK_BYTES_PER_LINK + declarations * STACK_BYTES_PER_DECLARATION;
    let builder = thread::Builder::new().stack_size(stack + SPARE_STACK_BYTES);
    thread::scope(|scope| {
        let started = builder.spawn_scoped(scope, work);
        let no_room = |error| WgslError(format!("there is no memory to compile it: {error}"));
        started.map_err(no_room)?.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

/// The values that `options` gives to overrides of `module`, and the keys that it gave them by.
pub(super) fn constants(
    module: &naga::Module,
    options: &WgslOptions,
) -> (PipelineConstants, Vec<String>) {
    let (mut constants, mut matched) = (PipelineConstants::default(), Vec::new());
    for (key, value) in &options.overrides {
        for (_, declared) in module.overrides.iter() {
            let id = declared.id.map(|id| id.to_string());
            if [&id, &declared.name].iter().any(|name| name.as_ref() == Some(key)) {
                constants.insert(id.unwrap_or_else(|| key.clone()), *value);
                matched.push(key.clone());
            }
        }
    }
    (constants, matched)
}

pub(super) fn translate(
    module: &naga::Module,
    info: &ModuleInfo,
    options: &WgslOptions,
    consumer: Consumer,
) -> Result<Vec<u32>, WgslError> {
    // SPIR-V 1.3 is the first with subgroup operations, and Vulkan 1.1 takes it.
    let mut spirv = write(module, info, options, consumer, 3)?;
    let is_for_vulkan = consumer == Consumer::Vulkan;
    if is_for_vulkan {
        if layout::is_shared(&spirv) {
            spirv = write(module, info, options, consumer, 4)?;
            layout::separate_workgroup_types(&mut spirv);
        }
        layout::drop_outside_buffers(&mut spirv);
    }
    let mut editor = Editor::new(Module { generator: WGSL_GENERATOR, ..spirv });
    semantics::define(&mut editor);
    Ok(if is_for_vulkan { sample_mask::as_array(editor) } else { editor.module }.write())
}

pub(super) fn parse(source: &str) -> Result<(naga::Module, ModuleInfo), WgslError> {
    let split = Split::of(source);
    let source = &split.source;
    let parsed = naga::front::wgsl::parse_str(source);
    let mut module = parsed.map_err(|error| WgslError::of_syntax(&error, source))?;
    split.join(&mut module);
    if module.entry_points.is_empty() {
        return Err(WgslError("there is no @vertex, @fragment or @compute function".into()));
    }
    for (_, expression) in module.global_expressions.iter() {
        if let naga::Expression::Compose { components, .. } = expression
            && components.len() > MAX_COMPOSITE_ELEMENTS
        {
            let table = format!("a table of {} elements", components.len());
            return Err(WgslError(format!(
                "{table} is above the limit of {MAX_COMPOSITE_ELEMENTS}"
            )));
        }
    }
    let info = validator().validate(&module).map_err(|error| {
        // The spans narrow from the function to the expression at fault.
        let place = error.spans().last().map(|(span, _)| span.location(source));
        WgslError::explain(error.as_inner(), place)
    })?;
    Ok((module, info))
}

pub(super) fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

/// SPIR-V 1.`minor`, or the later version that its stages need.
fn write(
    module: &naga::Module,
    info: &ModuleInfo,
    options: &WgslOptions,
    consumer: Consumer,
    minor: u8,
) -> Result<Module, WgslError> {
    use BoundsCheckPolicy::{Restrict, Unchecked};
    // wgpu's policies on a device without robust access.
    let policy = if options.no_bounds_checks { Unchecked } else { Restrict };
    let mut settings = spv::Options {
        lang_version: (1, minor),
        bounds_check_policies: BoundsCheckPolicies {
            index: policy,
            buffer: policy,
            image_load: policy,
            binding_array: Unchecked,
        },
        ..Default::default()
    };
    // Assumptions find values by name. naga's default differs between debug and release builds.
    settings.flags.insert(spv::WriterFlags::DEBUG);
    settings.flags.set(spv::WriterFlags::ADJUST_COORDINATE_SPACE, !options.keep_y);
    if consumer == Consumer::Wgsl {
        settings.flags = spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS;
        settings.zero_initialize_workgroup_memory = spv::ZeroInitializeWorkgroupMemoryMode::None;
        settings.force_loop_bounding = false;
        settings.bounds_check_policies =
            BoundsCheckPolicies { index: Restrict, ..Default::default() };
    }
    match spv::write_vec(module, info, &settings, None) {
        Ok(words) => Module::read(&words).map_err(|error| WgslError::explain(&error, None)),
        Err(spv::Error::SpirvVersionTooLow(1, needed)) if needed > minor => {
            write(module, info, options, consumer, needed)
        }
        Err(error) => Err(WgslError::explain(&error, None)),
    }
}
