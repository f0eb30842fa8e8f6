//! The scalar intermediate representation.
//!
//! A [`Function`] is a fixed skeleton of blocks, plus pure operations that
//! float free of it. [`evaluate`] gives each operation its meaning.

mod bounds;
mod cfg;
mod eval;
mod flags;
mod function;
mod literal;
mod op;
mod skeleton;
mod ty;

pub use bounds::{Bounds, Range, Uniformity};
pub use cfg::{BlockId, Blocks, Cfg, Point, reverse_postorder};
pub use eval::evaluate;
pub use flags::Flags;
pub use function::{Def, Function, Node, Value};
pub use literal::Const;
pub use op::{Family, Op, Slot};
pub use skeleton::{Block, Exit, LaneOp, Leaf, Source, Use, UseId};
pub use ty::Ty;

/// For each block, its operations in order, each with the index of the skeleton instruction that it precedes.
pub type Schedule = Vec<Vec<(u32, Value)>>;

/// Whether all lanes of a vector are the same.
pub fn is_splat<T: PartialEq>(lanes: &[T]) -> bool {
    lanes.iter().all(|lane| *lane == lanes[0])
}

/// Declares a typed index into a table.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;
