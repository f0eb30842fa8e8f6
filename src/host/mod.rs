//! For a compiler with its own IR: build a function, optimize it, and walk the result.
//!
//! Arithmetic is scalar, and is described by [`Op`]. Everything else stays the host's: it appears
//! only as the values that it makes ([`Builder::opaque`]) and reads ([`Builder::root`]).
//!
//! ```
//! use satura::Optimizer;
//! use satura::host::{Builder, Form, Op, Promise, Step, Ty};
//!
//! let mut builder = Builder::new();
//! let word = builder.opaque(Ty::I32, &[], Promise::default())?;
//! let (shift, mask) = (builder.constant(4_u32), builder.constant(15_u32));
//! let shifted = builder.op(Op::LShr, &[word, shift])?;
//! let nibble = builder.op(Op::And, &[shifted, mask])?;
//! builder.root(&[nibble])?;
//! builder.leave()?;
//! let function = builder.finish()?;
//! assert_eq!(function.analyze()?.upper_bound(nibble), Some(15));
//!
//! let (program, _report) = Optimizer::default().optimize_function(&function)?;
//! let [_, Step::Compute(extract), _] = &program.blocks()[0].steps[..] else { panic!() };
//! assert_eq!(extract.form, Form::Plain(Op::UBfe));
//! # Ok::<(), satura::Error>(())
//! ```

mod analysis;
mod builder;
mod function;
mod program;
mod pure;
mod select;
mod validate;
mod values;
mod walk;

pub use analysis::{Analysis, FloatRange};
pub use builder::Builder;
pub use function::Function;
pub use program::{BasicBlock, Exit, Form, Input, Instruction, Operand, Phi, Program, Step};
pub use values::{Block, Constant, Permissions, Precision, Promise, Root, Subgroup, Value};

pub use crate::ir::{Op, Ty};
