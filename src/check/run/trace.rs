//! What can be seen of one run from outside.

use std::fmt;

use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::place::Address;
use crate::spirv::Op;

/// Where a value is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Output(Address),
    /// A store, an atomic or a volatile load, once for each operand.
    Access(Op, Address),
    /// A scalar operand of another instruction that has an effect.
    Operand {
        op: Op,
        signature: u64,
        index: u32,
    },
    Discard,
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Output(address) => write!(out, "output {address}"),
            Self::Access(Op::Store, address) => write!(out, "store to {address}"),
            Self::Access(op, address) => write!(out, "Op{op:?} of {address}"),
            Self::Operand { op, index, .. } => write!(out, "Op{op:?}, scalar operand {index}"),
            Self::Discard => write!(out, "discard"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub site: Site,
    pub ty: Scalar,
    pub cell: Cell,
    /// The marks of every condition and address that decided the way here.
    pub way: Marks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Finished,
    OutOfSteps,
    /// What happens next hangs on an undefined value.
    Lost(Op),
}

/// What a run met that is not in any one value.
#[derive(Clone, Copy, Default)]
pub struct Incidents {
    /// The first instruction whose behaviour was undefined. Its result is an undefined value.
    pub undefined_behaviour: Option<Op>,
    /// A load's index was undefined and might have been out of range, but was not.
    pub doubtful_load: bool,
    pub negative_remainder: bool,
    /// A comparison or conversion would have gone the other way in double precision.
    pub close_call: bool,
    /// A sum of uniform values lost most of its size.
    pub uniform_cancellation: bool,
    /// The marks of all comparisons and conversions of floats.
    pub decisions: Marks,
}

#[derive(Default)]
pub struct Trace {
    /// In the order in which they happened.
    pub effects: Vec<Event>,
    /// Sorted by address. A run that discards or does not finish has none.
    pub outputs: Vec<Event>,
    /// A hash of each subgroup operation and the lanes that it names, if they are certain.
    /// One whose result is unused may be removed, so these are not effects.
    pub exchanges: Vec<Option<u64>>,
    pub end: End,
    /// [`Event::way`] at the end.
    pub way: Marks,
    pub incidents: Incidents,
    pub steps: u64,
}
