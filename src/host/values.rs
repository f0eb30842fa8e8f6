//! Handles, constants, and what a host says about its values.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::ir::{self, BlockId, Bounds, Const, Flags, Op, Range, Ty, Uniformity};

/// Tells the handles of one builder from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Owner(u32);

impl Owner {
    pub(super) fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($id:ty), $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(super) Owner, pub(super) $id);

        impl $name {
            /// A small number that is unique in its function, for the host's own tables.
            pub fn index(self) -> usize {
                self.1.index()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}{}", $prefix, self.index())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, out)
            }
        }
    };
}

ir::index_type! {
    /// Counts the roots of one function.
    RootId
}

handle! {
    /// A scalar value, printed as `v3`. Equal expressions get the same handle.
    Value(ir::Value), "v"
}
handle! {
    /// A basic block, printed as `block3`.
    Block(BlockId), "block"
}
handle! {
    /// An instruction of the host that reads values, printed as `root3`.
    Root(RootId), "root"
}

/// A scalar constant. It converts from `bool`, `u32`, `i32`, `u64`, `i64`, `f32` and `f64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant(pub(super) Const);

impl Constant {
    /// The constant with the low bits of `bits`.
    pub fn from_bits(ty: Ty, bits: u64) -> Self {
        Self(Const::new(ty, bits))
    }

    /// Its type.
    pub fn ty(self) -> Ty {
        self.0.ty
    }

    /// Its bits, zero above the width of its type.
    pub fn bits(self) -> u64 {
        self.0.bits
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

macro_rules! constants_from {
    ($($rust:ty => $ty:ident $(by $bits:ident)?),*) => {$(
        impl From<$rust> for Constant {
            fn from(value: $rust) -> Self {
                Self::from_bits(Ty::$ty, i128::from(value$(.$bits())?) as u64)
            }
        }
    )*};
}
constants_from! {
    bool => Bool, u32 => I32, i32 => I32, u64 => I64, i64 => I64,
    f32 => F32 by to_bits, f64 => F64 by to_bits
}

/// What may be done to a float operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// All that Vulkan allows for an undecorated instruction.
    #[default]
    Fast,
    /// No fusing or rearranging, like `NoContraction`.
    NoContraction,
    /// NaN, infinity and the sign of zero matter, like `SignedZeroInfNanPreserve`.
    KeepSpecials,
    /// Both restrictions.
    Strict,
}

impl Precision {
    pub(super) fn flags(self) -> Flags {
        match self {
            Self::Fast => Flags::FAST,
            Self::NoContraction => Flags::IGNORE_SPECIALS,
            Self::KeepSpecials => Flags::REARRANGE,
            Self::Strict => Flags::NONE,
        }
    }

    /// The loosest that `flags` allow.
    pub(super) fn of(flags: Flags) -> Self {
        let loosest_first = [Self::Fast, Self::NoContraction, Self::KeepSpecials];
        loosest_first.into_iter().find(|each| flags.contains(each.flags())).unwrap_or(Self::Strict)
    }
}

/// What may be done to a float operation, one permission at a time. The default gives none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Permissions(pub(super) Flags);

impl Permissions {
    /// No operand or result is a NaN.
    pub const NOT_NAN: Self = Self(Flags::NOT_NAN);
    /// No operand or result is infinite.
    pub const NOT_INF: Self = Self(Flags::NOT_INF);
    /// The sign of a zero is free.
    pub const NO_SIGNED_ZERO: Self = Self(Flags::NSZ);
    /// A division may be a product with the reciprocal.
    pub const RECIPROCAL: Self = Self(Flags::RECIPROCAL);
    /// A product may be fused into a sum.
    pub const CONTRACT: Self = Self(Flags::CONTRACT);
    /// Sums and products may be regrouped.
    pub const REASSOCIATE: Self = Self(Flags::REASSOCIATE);
    /// Any identity over the reals may be used.
    pub const TRANSFORM: Self = Self(Flags::TRANSFORM);
    /// It may run in as few as 16 bits, like `RelaxedPrecision`.
    pub const RELAXED: Self = Self(Flags::RELAXED);

    /// Whether it has all of `others`.
    pub fn contains(self, others: Self) -> bool {
        self.0.contains(others.0)
    }
}

impl std::ops::BitOr for Permissions {
    type Output = Self;

    fn bitor(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

impl From<Precision> for Permissions {
    fn from(precision: Precision) -> Self {
        Self(precision.flags())
    }
}

/// An operation across the active invocations of a subgroup. The [`Op`] that combines them is an
/// integer one that associates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subgroup {
    /// The value of the first.
    BroadcastFirst,
    /// All combined.
    Reduce(Op),
    /// Those up to this one combined.
    InclusiveScan(Op),
    /// Those before this one combined.
    ExclusiveScan(Op),
}

/// What the host knows about an opaque value; by default, nothing.
/// A false promise makes the result wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Promise(Bounds);

impl Promise {
    /// An integer in this range, read as unsigned.
    pub fn unsigned(range: RangeInclusive<u64>) -> Self {
        Self::within(Range::Unsigned(*range.start(), *range.end()))
    }

    /// An integer in this range, read as signed.
    pub fn signed(range: RangeInclusive<i64>) -> Self {
        Self::within(Range::Signed(*range.start(), *range.end()))
    }

    /// A float in this range, and not NaN. Start at `-0.0` to admit a negative zero.
    pub fn float(range: RangeInclusive<f64>) -> Self {
        Self(Bounds { not_nan: true, ..Self::within(Range::Float(*range.start(), *range.end())).0 })
    }

    /// The float may be NaN as well.
    pub fn or_nan(self) -> Self {
        Self(Bounds { not_nan: false, ..self.0 })
    }

    /// Every finite value of the float is a whole number.
    pub fn integral(self) -> Self {
        Self(Bounds { integral: true, ..self.0 })
    }

    /// It is the same across a subgroup wherever its operands are. This affects only cost.
    pub fn uniform(self) -> Self {
        Self(Bounds { uniformity: Uniformity::Uniform, ..self.0 })
    }

    /// It is the same for a whole draw, so work on such values alone goes to
    /// [`Program::preamble`](super::Program::preamble). With operands, it counts as uniform.
    pub fn per_draw(self) -> Self {
        Self(Bounds { uniformity: Uniformity::Draw, ..self.0 })
    }

    fn within(range: Range) -> Self {
        Self(Bounds { range, ..Bounds::default() })
    }

    /// The bounds, if a value of type `ty` can keep the promise.
    pub(super) fn bounds_for(self, ty: Ty) -> Option<Bounds> {
        let signed_max = (ty.sign_bit() - 1) as i64;
        let fits = match self.0.range {
            Range::Any => true,
            Range::Unsigned(lo, hi) => ty.is_int() && lo <= hi && hi <= ty.ones(),
            Range::Signed(lo, hi) => {
                ty.is_int() && !signed_max <= lo && lo <= hi && hi <= signed_max
            }
            Range::Float(lo, hi) => ty.is_float() && lo <= hi && lo.total_cmp(&hi).is_le(),
        };
        (fits && (ty.is_float() || !self.0.integral)).then_some(self.0)
    }
}
