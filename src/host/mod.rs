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
mod program;
mod select;
mod validate;
mod values;
mod walk;

use std::ops::Range;

pub use analysis::{Analysis, FloatRange};
pub use builder::Builder;
pub use program::{BasicBlock, Exit, Form, Input, Instruction, Operand, Phi, Program, Step};
pub use values::{Block, Constant, Precision, Promise, Root, Value};

use crate::ir;
pub use crate::ir::{Op, Ty};
use crate::optimize::{Error, Optimizer, Report, guarded};
use values::Owner;

/// A well-formed function, from [`Builder::finish`].
#[derive(Clone, Debug)]
pub struct Function {
    owner: Owner,
    ir: ir::Function,
    /// For each block, the host's own instructions in order. An [`ir::Point`] counts these.
    skeleton: Vec<Vec<Fixed>>,
}

/// One of the host's instructions.
#[derive(Clone, Debug)]
struct Fixed {
    kind: FixedKind,
    /// The indices of its uses.
    operands: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
enum FixedKind {
    Opaque(Value),
    Root(Root),
}

impl Function {
    /// What is known about its values, without optimizing it.
    pub fn analyze(&self) -> Result<Analysis, Error> {
        Analysis::new(self)
    }
}

impl Optimizer {
    /// Optimizes a host's function, and selects the target's instructions for it.
    ///
    /// The result has no types but `Bool`, `I32`, `F32` and those that `function` has.
    /// [`Assumptions`](crate::Assumptions) play no part: give each value its [`Promise`].
    pub fn optimize_function(&self, function: &Function) -> Result<(Program, Report), Error> {
        guarded(|| {
            let (mut function, mut report) = (function.clone(), Report::default());
            let ir = &mut function.ir;
            let is_usable = |&ty: &Ty| {
                matches!(ty, Ty::Bool | Ty::I32 | Ty::F32)
                    || ir.values().any(|value| ir.ty(value) == ty)
            };
            let types: Vec<Ty> = Ty::ALL.into_iter().filter(is_usable).collect();
            let schedule = self.optimize_ir(ir, &types, &mut report);
            let schedule =
                schedule.ok_or_else(|| Error::Internal("an operation has no place".into()))?;
            let blocks = walk::blocks(&function, &schedule, &self.options);
            Ok((Program { function, blocks }, report))
        })
    }
}
