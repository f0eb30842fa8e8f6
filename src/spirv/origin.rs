//! What lifting records for emitting: which instruction became which values and uses.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::formula::{Formula, Lanes};
use super::{Id, IdMap, Inst};
use crate::ir::UseId;

/// An operand of a kept instruction, or an input of a phi. Its lanes are consecutive uses.
#[derive(Clone, Copy)]
pub struct Read {
    pub position: usize,
    pub ty: Id,
    pub first: UseId,
}

/// What became of an instruction.
#[derive(Clone)]
pub enum Role {
    Dissolved,
    Kept(SmallVec<[Read; 2]>),
    /// Its lanes are phi leaves.
    Phi,
}

/// An instruction that took several operations a lane.
pub struct Recipe {
    pub formula: Formula,
    pub inst: Inst,
    pub operands: Vec<Lanes>,
    pub operand_types: SmallVec<[Id; 4]>,
}

/// How a function's IR relates to its instructions.
#[derive(Default)]
pub struct Origin {
    pub lanes: FxHashMap<Id, Lanes>,
    /// For each block, the role of each instruction and then of the terminator.
    pub roles: Vec<Vec<Role>>,
    pub recipes: Vec<Recipe>,
    pub types: IdMap<Id>,
}
