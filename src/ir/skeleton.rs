//! The fixed part of a function: its blocks, the values that they produce, and those that they read.

use smallvec::smallvec;

use super::{BlockId, Blocks, Bounds, Flags, Op, Point, Ty, Value, index_type};

index_type! {
    /// A value that the skeleton produces.
    LeafId
}
index_type! {
    /// A place where the skeleton reads a value.
    UseId
}

/// How a subgroup operation makes its result from the values of other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    /// Some active lane's value of one of the inputs.
    Shuffle,
    /// A reduction or an inclusive scan.
    Reduce(Op),
    /// An exclusive scan, whose first lane gets the identity.
    ExclusiveScan(Op),
}

/// Where a leaf's value comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// A parameter, a load or anything else. It is no more uniform than the listed uses.
    Opaque(Vec<UseId>),
    /// One input for each predecessor, which is the block of that use.
    Phi(Vec<UseId>),
    Lanes(LaneOp, Vec<UseId>),
    /// Never written. It may differ at every use.
    Undefined,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    pub ty: Ty,
    /// The first point where it is available.
    pub at: Point,
    pub source: Source,
    pub bounds: Bounds,
    /// What a select that replaces this phi may ignore. A relaxed leaf need not equal what its
    /// source says.
    pub flags: Flags,
}

impl Leaf {
    pub fn opaque(ty: Ty, at: Point, bounds: Bounds) -> Self {
        Self { ty, at, source: Source::Opaque(Vec::new()), bounds, flags: Flags::NONE }
    }

    /// The uses that matter only while this leaf is itself used.
    pub fn inputs(&self) -> &[UseId] {
        match &self.source {
            Source::Phi(inputs) | Source::Lanes(_, inputs) => inputs,
            Source::Opaque(_) | Source::Undefined => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub value: Value,
    pub at: Point,
    /// It is an effect's operand or a branch condition, not one of a leaf's [`Leaf::inputs`].
    pub is_root: bool,
    /// Out of the IR's sight, it reaches something that the least change would upset.
    pub keeps_bits: bool,
    /// A pointer is made from it.
    pub is_address: bool,
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    #[default]
    Leave,
    Jump(BlockId),
    Branch {
        condition: UseId,
        if_true: BlockId,
        if_false: BlockId,
    },
    Switch {
        selector: UseId,
        default: BlockId,
        cases: Vec<(u64, BlockId)>,
    },
}

impl Exit {
    /// The use that chooses among the successors.
    pub fn condition(&self) -> Option<UseId> {
        match *self {
            Exit::Branch { condition: used, .. } | Exit::Switch { selector: used, .. } => {
                Some(used)
            }
            Exit::Leave | Exit::Jump(_) => None,
        }
    }

    pub fn successors(&self) -> Blocks {
        match self {
            Exit::Leave => Blocks::new(),
            Exit::Jump(next) => smallvec![*next],
            Exit::Branch { if_true, if_false, .. } => smallvec![*if_true, *if_false],
            Exit::Switch { default, cases, .. } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub exit: Exit,
    /// It holds an effect, or something else that cannot move.
    pub has_effects: bool,
    /// Something that the IR does not describe depends on where control goes from here: a phi
    /// that is no [`Source::Phi`], or the source's request to keep the branch.
    pub has_observed_exit: bool,
    /// For a loop header, the block after the loop, if its consumer can send the back edge there.
    pub loop_merge: Option<BlockId>,
}

impl Block {
    /// Whether the IR shows all that running it does, so that a step may run it more or less often.
    pub fn is_transparent(&self) -> bool {
        !self.has_effects && !self.has_observed_exit
    }
}
