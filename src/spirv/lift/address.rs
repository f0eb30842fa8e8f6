//! Addresses, and what is known to be stored at them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{UseId, Value};
use crate::spirv::Id;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Index {
    Fixed(u32),
    Dynamic(Value),
}

/// A part of a variable.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Address {
    pub variable: Id,
    pub path: SmallVec<[Index; 4]>,
}

#[derive(Clone)]
pub struct Pointer {
    pub address: Address,
    /// The uses of its computed indices.
    pub indices: Vec<UseId>,
}

/// A scalar in memory at some time, and whether it is read at relaxed precision.
pub type Cell = (Address, u32, bool);

#[derive(Default)]
pub struct Memory {
    pub pointers: FxHashMap<Id, Pointer>,
    pub cells: FxHashMap<Cell, Value>,
    /// Advances wherever writable memory may change. Read-only memory stays at zero.
    pub epoch: u32,
}

impl Memory {
    pub fn forget_mutable(&mut self) {
        self.epoch += 1;
    }

    pub fn is_traced(&self, pointer: Id) -> bool {
        self.pointers.contains_key(&pointer)
    }
}
