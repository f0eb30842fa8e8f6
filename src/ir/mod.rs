//! The scalar intermediate representation.
//!
//! A [`Function`] is a fixed skeleton of blocks, plus pure operations that
//! float free of it. [`evaluate`] gives each operation its meaning.

mod bounds;
mod cfg;
mod eval;
mod flags;
mod function;
mod index;
mod literal;
mod op;
mod skeleton;
mod ty;

pub use bounds::{Bounds, Range, Uniformity};
pub use cfg::{BlockId, Blocks, Cfg, Point, reverse_postorder};
pub use eval::evaluate;
pub use flags::Flags;
pub use function::{Def, Function, Node, Schedule};
pub use index::Value;
pub(crate) use index::index_type;
pub use literal::Const;
pub use op::{Family, Op, Slot};
pub use skeleton::{Block, Exit, LaneOp, Leaf, Source, Use, UseId};
pub use ty::Ty;

/// Whether all lanes of a vector are the same.
pub fn is_splat<T: PartialEq>(lanes: &[T]) -> bool {
    lanes.iter().all(|lane| *lane == lanes[0])
}
