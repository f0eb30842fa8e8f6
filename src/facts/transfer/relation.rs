//! What two operands have to do with each other, which their ranges do not say.

use crate::ir::{Function, Node, Op};

/// How the first two operands of an operation are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Unrelated,
    Same,
    Negated,
}

impl Relation {
    /// The relation of operands about which only their identity is known.
    pub fn by_identity<T: PartialEq>(operands: &[T]) -> Self {
        match operands {
            [a, b, ..] if a == b => Self::Same,
            _ => Self::Unrelated,
        }
    }

    pub fn of(function: &Function, node: &Node) -> Self {
        let negates = |a, b| {
            function.as_node(a).is_some_and(|negation| {
                negation.op == Op::FNeg && !negation.flags.is_relaxed() && negation.args[0] == b
            })
        };
        match node.args[..] {
            [a, b, ..] if a == b => Relation::Same,
            [a, b, ..] if negates(a, b) || negates(b, a) => Relation::Negated,
            _ => Relation::Unrelated,
        }
    }
}
