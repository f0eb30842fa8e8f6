//! Why a module that could be read is left as it is.

use crate::ir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("it has decoration groups, which are deprecated")]
    DecorationGroups,
    #[error("its control flow is not structured in a way that can be edited")]
    ControlFlow,
    #[error("a value is used where its definition does not dominate")]
    Dominance,
    #[error("an instruction's operands have the wrong types")]
    Types,
    #[error("SPIR-V has no instruction for `{0}` of this type")]
    Operation(ir::Op),
    #[error("the result would need more ids than SPIR-V allows")]
    TooManyIds,
}
