//! An entry point, decoded into steps over one array of cells.
//!
//! Shaders do not recurse, so every value and local variable has fixed cells.

use rspirv::spirv::BuiltIn;

use super::cell::{Cell, Marks, Scalar};
use super::place::{Address, Region};
use crate::spirv::{Glsl, Op};

/// The index of a cell.
pub type Register = u32;
/// The index of a step.
pub type Target = u32;

pub struct Program {
    /// A run starts at the first.
    pub steps: Vec<Step>,
    /// Constants are filled in, and the rest is undefined.
    pub cells: Vec<Cell>,
    /// For each block that the entry point can reach by calls, its number of instructions.
    pub block_sizes: Vec<u32>,
    /// Sorted by address.
    pub outputs: Vec<Output>,
    /// For a patch or a geometry shader, the first is the number of invocations.
    pub workgroup_size: [u32; 3],
    /// The marks of an input of -0, whose sign even a move may drop.
    pub negative_zero: Marks,
    /// The specialization constants that do not have their default.
    pub specialized: Vec<(Address, Scalar, u64)>,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub address: Address,
    pub register: Register,
    pub ty: Scalar,
    pub is_invariant: bool,
}

impl Output {
    /// Whether it decides depth, which two passes must agree on.
    pub fn is_position(&self) -> bool {
        let is = |name| self.address.place.region() == Region::BuiltIn(name as u32);
        is(BuiltIn::Position) || is(BuiltIn::FragDepth)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Core(Op),
    Glsl(Glsl),
}

impl Operation {
    pub fn opcode(self) -> Op {
        match self {
            Self::Core(op) => op,
            Self::Glsl(_) => Op::ExtInst,
        }
    }
}

/// Whether `op` is one of the consecutive opcodes from `first` to `last`.
pub fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<Glsl> for Operation {
    fn from(op: Glsl) -> Self {
        Self::Glsl(op)
    }
}

/// Consecutive cells that hold a scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Register,
    pub count: u32,
    pub ty: Scalar,
}

impl Span {
    pub fn part(self, first: u32, count: u32) -> Self {
        Self { start: self.start + first, count, ty: self.ty }
    }

    pub fn lane(self, index: u32) -> Self {
        self.part(index, 1)
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

/// One scalar operation, applied to each lane.
pub struct Lanes {
    pub operation: Operation,
    pub result: Span,
    /// The last operand is repeated to fill the array. One of a single cell serves all lanes.
    pub operands: [Span; 4],
    /// The marks that this operation adds to its results.
    pub latitude: Marks,
    pub hold: Hold,
}

/// What an operation holds to its bits under `--float module`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Nothing,
    /// It is a step, such as `floor` or `==`.
    Operands,
    /// It is precise or fused, so its result is held as well.
    Everything,
}

/// A scalar of a value in outside memory.
#[derive(Clone, Copy)]
pub struct Field {
    pub offset: u64,
    pub ty: Scalar,
}

/// Who else may change some outside memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    #[default]
    Nobody,
    /// Other invocations, whose writes show after a barrier or an atomic.
    Invocations,
    Volatile,
}

pub struct Access {
    pub pointer: Register,
    pub value: Register,
    pub fields: Box<[Field]>,
    pub sharing: Sharing,
    /// Whether all invocations find the same at one address.
    pub is_uniform: bool,
}

pub struct Atomic {
    pub op: Op,
    pub pointer: Register,
    pub ty: Scalar,
    pub result: Option<Register>,
    /// Scope and semantics, then any value and comparator.
    pub operands: Box<[Span]>,
}

/// An instruction that is not modelled.
pub struct Opaque {
    pub operation: Operation,
    /// Whether its operands are seen from outside. If not, its results are a function of them.
    pub is_effect: bool,
    /// Stands for the opcode and all literal operands.
    pub signature: u64,
    pub operands: Box<[(Register, Scalar)]>,
    pub results: Box<[(Register, Scalar)]>,
}

pub enum Step {
    Lanes(Lanes),
    /// Reads the same bits as another type.
    Bitcast {
        to: Span,
        from: Span,
    },
    Copy {
        to: Register,
        from: Register,
        count: u32,
    },
    Undefine(Span),
    /// Moves a pointer by a constant.
    Offset {
        to: Register,
        base: Register,
        by: u64,
    },
    /// Moves a pointer to an element. Without a `count`, any index is in range.
    Index {
        to: Register,
        base: Register,
        index: Span,
        stride: u64,
        count: Option<u32>,
    },
    LoadLocal {
        to: Span,
        pointer: Register,
    },
    StoreLocal {
        from: Span,
        pointer: Register,
    },
    Load(Access),
    Store(Access),
    Atomic(Box<Atomic>),
    Opaque(Box<Opaque>),
    /// A subgroup operation, with its value and its other operands. Later steps give its result.
    Exchange {
        signature: u64,
        value: Span,
        lanes: Box<[Register]>,
    },
    /// Makes these cells undefined if the shuffle that filled them named an inactive lane.
    Shuffled(Span),
    /// Follows a barrier, in a stage whose invocations read each other's outputs.
    ShareOutputs,
    /// Starts the block with this number.
    Enter(u32),
    Jump(Target),
    Branch {
        condition: Register,
        targets: [Target; 2],
    },
    /// The cases are sorted.
    Switch {
        selector: Register,
        cases: Box<[(u64, Target)]>,
        default: Target,
    },
    Call(Target),
    Return,
    /// Ends the invocation, from any function.
    Finish,
    /// Ends the invocation without its outputs.
    Discard,
    /// Drops the outputs and later writes, and goes on.
    Demote,
    IsHelper(Register),
    Unreachable,
}
