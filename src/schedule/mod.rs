//! Where in its blocks a function computes each operation.

mod place;
#[cfg(test)]
mod tests;
mod unshare;

pub use place::place;
pub use unshare::unshare;
