//! What the code at hand can use.

use rspirv::spirv::StorageClass;

use super::builder::Plain;
use crate::spirv::Id;

/// What the code at hand may use.
#[derive(Clone, Default)]
pub struct Scope {
    pub values: Vec<(Plain, Id)>,
    pub variables: Vec<Variable>,
    /// The blocks that `break` and `continue` lead to.
    pub exits: Vec<Id>,
    pub result: Option<Plain>,
}

#[derive(Clone)]
pub struct Callee {
    pub id: Id,
    pub result: Option<Plain>,
    /// Each type, and whether it is passed by pointer.
    pub parameters: Vec<(Plain, bool)>,
}

#[derive(Clone, PartialEq)]
pub enum Layout {
    Plain(Plain),
    Array(Box<Layout>, u32),
    Struct(Vec<Layout>),
}

#[derive(Clone)]
pub struct Variable {
    pub id: Id,
    pub storage: StorageClass,
    pub layout: Layout,
}
