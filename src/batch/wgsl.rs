//! WGSL to SPIR-V, through naga.

use std::error::Error;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashSet;

use crate::sexp::Position;
use crate::spirv::{Id, Module, Op};

/// The first version with subgroup operations. Vulkan 1.1 takes it.
const SPIRV_VERSION: (u8, u8) = (1, 3);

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
    let mut options = spv::Options { lang_version: SPIRV_VERSION, ..Default::default() };
    // Assumptions find values by name. naga's default differs between debug and release builds.
    options.flags.insert(spv::WriterFlags::DEBUG);
    let words =
        spv::write_vec(&module, &info, &options, None).map_err(|error| explain(&error, None))?;
    let mut module = Module::read(&words).map_err(|error| explain(&error, None))?;
    drop_stray_layout(&mut module);
    Ok(module.write())
}

/// naga gives every type a layout, which Vulkan forbids outside buffers.
fn drop_stray_layout(module: &mut Module) {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let mut in_buffer: FxHashSet<Id> = FxHashSet::default();
    // Backwards, a type comes before its members.
    for inst in module.globals.iter().rev() {
        let is_laid_out = match inst.op {
            Op::TypePointer => {
                matches!(
                    StorageClass::from_u32(inst.word(0)),
                    Some(Uniform | PushConstant | StorageBuffer)
                )
            }
            _ => in_buffer.contains(&inst.id),
        };
        if is_laid_out {
            in_buffer.extend(inst.ids());
        }
    }
    module.annotations.retain(|inst| {
        use Decoration::{ArrayStride, ColMajor, MatrixStride, Offset};
        let decoration = inst.word(if inst.op == Op::MemberDecorate { 2 } else { 1 });
        let is_layout = matches!(
            Decoration::from_u32(decoration),
            Some(ArrayStride | ColMajor | MatrixStride | Offset)
        );
        !is_layout || in_buffer.contains(&inst.word(0))
    });
}
