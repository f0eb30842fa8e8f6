//! What is declared about a value that comes from outside.

/// Inclusive limits. Those of a float say nothing about NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Range {
    #[default]
    Any,
    Unsigned(u64, u64),
    Signed(i64, i64),
    /// Ordered with -0 below +0.
    Float(f64, f64),
}

/// How much a value can differ between the invocations of a subgroup.
/// It guides cost and never correctness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Uniformity {
    /// Known when the driver compiles: a constant or a specialization constant.
    Constant,
    /// Known to the host before a draw. Only a function that gets a preshader has these.
    Draw,
    Uniform,
    #[default]
    Varying,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub range: Range,
    pub not_nan: bool,
    /// Every finite value of this float is a whole number.
    pub integral: bool,
    pub uniformity: Uniformity,
}

impl Bounds {
    pub fn at_most(highest: u64) -> Self {
        Self { range: Range::Unsigned(0, highest), ..Self::default() }
    }
}
