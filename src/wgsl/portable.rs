//! WGSL to SPIR-V without what a WGSL compiler adds, and from there back to WGSL.

use naga::back::{pipeline_constants, wgsl};
use naga::front::spv;
use naga::valid::ModuleInfo;
use naga::{Block, Module, Statement};

use super::WgslOptions;
use super::compile::{Consumer, WgslError, constants, parse, translate, validator, with_stack_for};
use super::interface::Interface;
use super::respell;
use crate::spirv::{self, Editor, Glsl, Op};

/// The result keeps built-ins in private variables, which WGSL's analysis takes to vary.
/// The source has passed that analysis.
const DIRECTIVE: &str = "diagnostic(off, derivative_uniformity);\n";

pub struct Portable {
    /// As it was given, unless overrides were set.
    pub source: String,
    /// Those of the options that it has.
    pub overrides: Vec<String>,
    /// Fails for a valid shader that cannot go through SPIR-V unharmed.
    pub words: Result<Vec<u32>, WgslError>,
    interface: Interface,
}

impl Portable {
    pub fn of(source: &str, options: &WgslOptions) -> Result<Self, WgslError> {
        with_stack_for(source, || {
            let (module, info) = parse(source)?;
            let (constants, overrides) = constants(&module, options);
            if constants.len() < module.overrides.len() {
                let reason = WgslError("it has overrides that --override does not set".into());
                let (source, interface) = (source.to_owned(), Interface::default());
                return match overrides.is_empty() {
                    true => Ok(Self { source, overrides, words: Err(reason), interface }),
                    false => Err(WgslError(format!("{reason}; for WGSL output, set all or none"))),
                };
            }
            let resolved = pipeline_constants::process_overrides(&module, &info, None, &constants);
            let (module, info) = resolved.map_err(|error| WgslError::explain(&error, None))?;
            Ok(Self {
                source: if overrides.is_empty() {
                    source.to_owned()
                } else {
                    text(&module, &info)?
                },
                overrides,
                words: translate(&module, &info, options, Consumer::Wgsl)
                    .and_then(|it| portable(&it)),
                interface: Interface::of(&module, &info),
            })
        })
    }

    /// An optimized form of the words, as WGSL that a host can use in place of the source.
    pub fn write(&self, words: &[u32]) -> Result<String, WgslError> {
        let module =
            spirv::Module::read(words).map_err(|error| WgslError::explain(&error, None))?;
        let words = respell::for_naga(module).write();
        let written = with_stack_for(&self.source, || {
            let options = spv::Options {
                adjust_coordinate_space: false,
                strict_capabilities: false,
                ..Default::default()
            };
            let module = spv::Frontend::new(words.iter().copied(), &options).parse();
            let mut module = module.map_err(|error| WgslError::explain(&error, None))?;
            self.interface.restore(&mut module);
            let info = validator().validate(&module);
            text(&module, &info.map_err(|error| WgslError::explain(error.as_inner(), None))?)
        });
        let written =
            written.map_err(|error| WgslError(format!("naga cannot write it back: {error}")))?;
        // naga puts `_` after a name that ends in a digit, but hosts find entry points by name.
        let rename = |text: String, name: &str| {
            text.replace(&format!("\nfn {name}_("), &format!("\nfn {name}("))
        };
        let written = self.interface.names().fold(DIRECTIVE.to_owned() + &written, rename);
        with_stack_for(&written, || {
            let (module, info) = parse(&written)?;
            let mut bodies = module.entry_points.iter().map(|entry| &entry.function.body);
            if Interface::of(&module, &info) != self.interface {
                Err(WgslError("naga would write it back with another interface".into()))
            } else if bodies.any(|body| needs_uniformity(&module, body, false, &mut false)) {
                Err(WgslError("a browser might take the flow around a barrier to vary".into()))
            } else {
                Ok(())
            }
        })?;
        Ok(written)
    }
}

/// Refuses what means less in naga's SPIR-V than in WGSL, which no check of the two would see.
fn portable(words: &[u32]) -> Result<Vec<u32>, WgslError> {
    let module = spirv::Module::read(words).map_err(|error| WgslError::explain(&error, None))?;
    let mut unequal = Vec::new();
    for inst in module.functions.iter().flat_map(spirv::Function::insts) {
        let obstacle = match inst.op {
            // It goes on as a helper in WGSL, and ends the invocation in SPIR-V.
            Op::Kill => "discard",
            // It may fail without cause in WGSL only.
            Op::AtomicCompareExchange => "atomicCompareExchangeWeak",
            // A large exponent that has become a constant is an error in WGSL.
            Op::ExtInst if inst.word(1) == Glsl::Ldexp as u32 => "ldexp",
            op => {
                unequal.extend((op == Op::FOrdNotEqual).then_some(inst.id));
                continue;
            }
        };
        return Err(WgslError(format!("SPIR-V cannot carry its `{obstacle}`")));
    }
    let mut editor = Editor::new(module);
    unequal.into_iter().for_each(|id| editor.decorate(id, respell::AS_WRITTEN, None));
    Ok(editor.module.write())
}

fn text(module: &Module, info: &ModuleInfo) -> Result<String, WgslError> {
    let written = wgsl::write_string(module, info, wgsl::WriterFlags::empty());
    written.map_err(|error| WgslError::explain(&error, None))
}

/// Whether a barrier or a subgroup operation lies under a condition, or after a return that does.
fn needs_uniformity(
    module: &Module,
    block: &Block,
    is_nested: bool,
    may_have_left: &mut bool,
) -> bool {
    use Statement::*;
    block.iter().any(|statement| {
        let mut within =
            |block, is_nested| needs_uniformity(module, block, is_nested, may_have_left);
        match statement {
            Block(inner) => within(inner, is_nested),
            Call { function, .. } => within(&module.functions[*function].body, is_nested),
            If { accept, reject, .. } => within(accept, true) || within(reject, true),
            Loop { body, continuing, .. } => within(body, true) || within(continuing, true),
            Switch { cases, .. } => cases.iter().any(|case| within(&case.body, true)),
            Return { .. } => {
                *may_have_left |= is_nested;
                false
            }
            ControlBarrier(_)
            | MemoryBarrier(_)
            | WorkGroupUniformLoad { .. }
            | SubgroupBallot { .. }
            | SubgroupGather { .. }
            | SubgroupCollectiveOperation { .. } => is_nested || *may_have_left,
            _ => false,
        }
    })
}
