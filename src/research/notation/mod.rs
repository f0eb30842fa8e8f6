//! Rules in egg's notation, one on a line, as Ruler and Enumo publish them.

mod export;
mod import;
mod map;

pub use export::export;
pub use import::import;
pub use map::Map;

/// Rules in the other notation.
#[derive(Default)]
pub struct Translation {
    pub text: String,
    pub count: usize,
    /// The name of each rule that it cannot state, and why.
    pub left_out: Vec<(String, String)>,
}
