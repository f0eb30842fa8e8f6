//! SPIR-V in and out.

mod grammar;
mod module;
mod read;
mod write;

pub use module::{Block, Function, Id, Inst, Module, Operand};
pub use read::{ReadError, words_of};
pub use rspirv::spirv::{GlslStd450Op as Glsl, Op};
