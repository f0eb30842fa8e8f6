//! SPIR-V in and out: read, prepare, lift, emit, write.

mod calls;
mod debug;
mod editor;
mod emit;
mod flow;
mod formula;
mod grammar;
mod id_map;
mod invariant;
mod lift;
mod matrices;
mod modes;
mod module;
mod origin;
mod prepare;
mod preshaded;
mod read;
mod sensitive;
mod shader;
mod slice;
mod spelling;
mod split_invariant;
#[cfg(feature = "cli")]
mod standalone;
mod strip;
mod sweep;
mod switch_phis;
mod tables;
mod tidy;
mod types;
mod unsupported;
mod write;

pub use editor::Editor;
pub use emit::{Optimized, Style};
pub use id_map::Id;
use id_map::IdMap;
pub use lift::Census;
pub use module::{Block, Function, Inst, Module, Operand};
pub use prepare::Inlining;
pub use read::{ReadError, words_of};
pub use rspirv::spirv::{GlslStd450Op as Glsl, Op};
pub use shader::{Shader, lift_module};
#[cfg(feature = "cli")]
pub use standalone::{Interface, standalone};
pub use strip::strip_debug;
pub use unsupported::Unsupported;
