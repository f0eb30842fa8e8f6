//! What the interpreter refuses to run.

use crate::spirv::Op;

/// The most scalars that the values and local variables of a module may hold.
pub(super) const MAX_CELLS: usize = 1 << 22;

/// Why an entry point cannot be run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("the interpreter does not model this use of Op{0:?}")]
    Instruction(Op),
    #[error("an Op{0:?} has operands that do not fit it")]
    Malformed(Op),
    #[error("its values hold more than {MAX_CELLS} scalars")]
    TooLarge,
}

pub(super) type Decoded<T = ()> = Result<T, Unsupported>;
