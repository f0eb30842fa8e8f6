//! A function as its host built it.

use std::ops::Range;

use super::values::{Owner, Root, Value};
use crate::ir;

/// A well-formed function, from [`Builder::finish`](super::Builder::finish).
#[derive(Clone, Debug)]
pub struct Function {
    pub(super) owner: Owner,
    pub(super) ir: ir::Function,
    /// For each block, the host's own instructions in order. An [`ir::Point`] counts these.
    pub(super) skeleton: Vec<Vec<Fixed>>,
}

/// One of the host's instructions.
#[derive(Clone, Debug)]
pub(super) struct Fixed {
    pub(super) kind: FixedKind,
    /// The indices of its uses.
    pub(super) operands: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FixedKind {
    Opaque(Value),
    /// It is dropped if nothing reads it.
    Pure(Value),
    Root(Root),
}
