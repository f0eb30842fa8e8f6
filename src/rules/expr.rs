//! The expressions of a rule at one choice of types.

use smallvec::SmallVec;

use crate::ir::{Const, Op, index_type};

index_type! {
    /// An expression of one instance.
    ExprId
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// An index into the instance's variables.
    Variable(usize),
    Const(Const),
    Op(Op, SmallVec<[ExprId; 4]>),
}
