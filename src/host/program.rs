//! An optimized function, as instructions in order.

use super::{Analysis, Block, Constant, Function, Op, Permissions, Precision, Root, Ty, Value};
use crate::optimize::Error;

/// The result of [`Optimizer::optimize_function`](crate::Optimizer::optimize_function).
///
/// Blocks, roots, opaque values and phis keep the handles that the builder gave them.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) function: Function,
    pub(super) preamble: Vec<Step>,
    pub(super) blocks: Vec<BasicBlock>,
}

impl Program {
    /// What runs once a draw, before the blocks: the [per-draw](super::Promise::per_draw) values,
    /// and the work on those alone that cannot trap.
    pub fn preamble(&self) -> &[Step] {
        &self.preamble
    }

    /// The blocks that control can still reach. The entry is first, and each block is after
    /// those that dominate it.
    pub fn blocks(&self) -> &[BasicBlock] {
        &self.blocks
    }

    /// What is known about its values.
    pub fn analyze(&self) -> Result<Analysis, Error> {
        Analysis::new(&self.function)
    }
}

/// The code of one block.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BasicBlock {
    /// Its handle.
    pub block: Block,
    /// The phis that are still needed. They take their values all at once.
    pub phis: Vec<Phi>,
    /// Its instructions, in order.
    pub steps: Vec<Step>,
    /// Where control goes next.
    pub exit: Exit,
}

/// A value that depends on where control came from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Phi {
    /// Its handle.
    pub result: Value,
    /// Its type.
    pub ty: Ty,
    /// Its value for each predecessor.
    pub incoming: Vec<(Block, Operand)>,
}

/// Something to emit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// The host's instruction behind an opaque value, and its new operands.
    Opaque(Value, Vec<Operand>),
    /// The host's instruction behind a root, and its new operands.
    Root(Root, Vec<Operand>),
    /// Arithmetic.
    Compute(Instruction),
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// The result of a phi or of an earlier step.
    Value(Value),
    /// A constant.
    Constant(Constant),
}

/// One instruction of the target: `saturate(scale * form(inputs))`.
///
/// It has only the modifiers and fused forms that the [`Target`](crate::Target) lists.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instruction {
    /// The value that it makes.
    pub result: Value,
    /// The type of the result.
    pub ty: Ty,
    /// What it computes.
    pub form: Form,
    /// Its operands.
    pub inputs: Vec<Input>,
    /// A factor of 0.5, 2 or 4 on a float result.
    pub scale: Option<f64>,
    /// A float result is clamped to [0, 1], and a NaN becomes 0.
    pub saturate: bool,
    /// What the host may still do to it.
    pub precision: Precision,
    /// The same, one permission at a time.
    pub permissions: Permissions,
}

/// The operation of an [`Instruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// One operation. A float multiply that is fused with its add is [`Op::Fma`].
    Plain(Op),
    /// `outer(inner(a, b), c)`, such as a three-operand minimum or a shift and an add.
    Fused {
        /// Applies to the first two inputs.
        inner: Op,
        /// Applies to that result and the third input.
        outer: Op,
    },
}

/// An operand with its float modifiers. The absolute value is taken first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// What is read.
    pub operand: Operand,
    /// Its sign is cleared.
    pub absolute: bool,
    /// Its sign is flipped.
    pub negate: bool,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// Leaves the function.
    Leave,
    /// Goes to this block.
    Jump(Block),
    /// Chooses by a boolean.
    Branch {
        /// The boolean.
        condition: Operand,
        /// Where control goes if it is true.
        if_true: Block,
        /// Where control goes otherwise.
        if_false: Block,
    },
    /// Chooses by an integer.
    Switch {
        /// The integer.
        selector: Operand,
        /// Where control goes for each pattern of bits.
        cases: Vec<(u64, Block)>,
        /// Where control goes otherwise.
        default: Block,
    },
}
