//! Scalar types.

/// The type of a scalar. Integers have no sign; operations say how they read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Ty {
    /// True or false.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// An IEEE 754 half.
    F16,
    /// An IEEE 754 single.
    F32,
    /// An IEEE 754 double.
    F64,
}

impl Ty {
    pub(crate) const ALL: [Ty; 8] =
        [Ty::Bool, Ty::I8, Ty::I16, Ty::I32, Ty::I64, Ty::F16, Ty::F32, Ty::F64];
    pub(crate) const INTS: [Ty; 4] = [Ty::I8, Ty::I16, Ty::I32, Ty::I64];
    pub(crate) const FLOATS: [Ty; 3] = [Ty::F16, Ty::F32, Ty::F64];

    /// The number of bits.
    pub fn width(self) -> u32 {
        match self {
            Ty::Bool => 1,
            Ty::I8 => 8,
            Ty::I16 | Ty::F16 => 16,
            Ty::I32 | Ty::F32 => 32,
            Ty::I64 | Ty::F64 => 64,
        }
    }

    /// All bits of this width set.
    pub(crate) fn ones(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    pub(crate) fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    pub(crate) fn is_int(self) -> bool {
        Self::INTS.contains(&self)
    }

    /// Whether it is a float of some width.
    pub fn is_float(self) -> bool {
        Self::FLOATS.contains(&self)
    }

    pub(crate) fn int(width: u32) -> Option<Ty> {
        Self::INTS.into_iter().find(|ty| ty.width() == width)
    }

    pub(crate) fn float(width: u32) -> Option<Ty> {
        Self::FLOATS.into_iter().find(|ty| ty.width() == width)
    }

    pub(crate) fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "f16", "f32", "f64"][self as usize]
    }

    pub(crate) fn from_name(name: &str) -> Option<Ty> {
        Self::ALL.into_iter().find(|ty| ty.name() == name)
    }
}

impl std::fmt::Display for Ty {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.name())
    }
}
