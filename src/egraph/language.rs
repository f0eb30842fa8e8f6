//! E-nodes.

use egg::Id;
use smallvec::SmallVec;

use crate::ir::{BlockId, Const, Flags, Op, Ty, Value, index_type};

index_type! {
    /// A class of a saturated e-graph.
    ClassId
}

/// An operation without its operands. A precise one never equals its loose twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operation {
    pub op: Op,
    pub ty: Ty,
    pub flags: Flags,
    pub pin: Option<BlockId>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ENode {
    Const(Const),
    Leaf(Value),
    Op(Operation, SmallVec<[Id; 4]>),
}

/// egg clones nodes often, and a derived clone would take the children one by one.
impl Clone for ENode {
    fn clone(&self) -> Self {
        match self {
            Self::Const(constant) => Self::Const(*constant),
            Self::Leaf(value) => Self::Leaf(*value),
            Self::Op(operation, children) => Self::Op(*operation, SmallVec::from_slice(children)),
        }
    }
}

impl egg::Language for ENode {
    /// egg's index by operation goes unused, so it is kept as small as it can be.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Op(first, _), Self::Op(second, _)) => first == second,
            _ => self == other,
        }
    }

    fn children(&self) -> &[Id] {
        match self {
            Self::Op(_, children) => children,
            Self::Const(_) | Self::Leaf(_) => &[],
        }
    }

    fn children_mut(&mut self) -> &mut [Id] {
        match self {
            Self::Op(_, children) => children,
            Self::Const(_) | Self::Leaf(_) => &mut [],
        }
    }

    /// egg makes nodes canonical through this, so ordering here gives commutativity for free.
    fn update_children<F: FnMut(Id) -> Id>(&mut self, mut new: F) {
        if let Self::Op(operation, children) = self {
            children.iter_mut().for_each(|child| *child = new(*child));
            if operation.op.commutes() && children[0] > children[1] {
                children.swap(0, 1);
            }
        }
    }
}
