//! The float operations of one run, in order, and the inputs that they started from.

use super::float;
use super::integer::Computed;
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::program::Operation;

/// Later operations of a long run are not steered. This bounds the tape's memory.
const MOST_NODES: usize = 1 << 14;

#[derive(Clone, Copy)]
pub struct Operand {
    /// Zero for a constant, and for whatever else no recorded operation made.
    pub node: u32,
    pub value: f64,
    /// Whether it keeps its bits.
    pub is_exact: bool,
    pub is_uniform: bool,
}

impl Operand {
    pub fn of(cell: &Cell, value: f64) -> Self {
        let is_exact = cell.radius() == 0.0 && !cell.marks.has(Marks::FREE);
        Self { node: cell.node(), value, is_exact, is_uniform: !cell.marks.has(Marks::VARYING) }
    }
}

#[derive(Clone, Copy)]
pub enum Node {
    /// A float that a run may be given another value for, by its name.
    Input { name: u64, ty: Scalar, value: f64 },
    Computed {
        operation: Operation,
        /// That of the operands.
        ty: Scalar,
        operands: [Operand; 3],
        /// Whether all its terms cancel, and leave only their rounding errors.
        is_residue: bool,
    },
}

#[derive(Default)]
pub struct Tape {
    nodes: Vec<Node>,
}

impl Tape {
    pub fn clear(&mut self) {
        self.nodes.clear();
    }

    /// The number of the last node. They count from one.
    pub fn last(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn get(&self, node: u32) -> Option<&Node> {
        self.nodes.get((node as usize).checked_sub(1)?)
    }

    #[inline]
    pub fn push(&mut self, node: Node) -> u32 {
        if self.nodes.len() == MOST_NODES {
            return 0;
        }
        self.nodes.push(node);
        self.last()
    }
}

/// What a recorded operation gives for other operands.
pub fn replay(operation: Operation, ty: Scalar, values: [f64; 3]) -> f64 {
    match float::compute(operation, ty, values) {
        Computed::Value(value) => ty.round(value),
        _ => f64::NAN,
    }
}
