//! What a shader permits an optimizer to do with one operation.

use std::ops::{BitAnd, BitOr};

/// A set of permissions. An operation made from several gets their intersection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NOT_NAN: Self = Self(1);
    pub const NOT_INF: Self = Self(2);
    /// The sign of a zero is free.
    pub const NSZ: Self = Self(4);
    pub const RECIPROCAL: Self = Self(8);
    pub const CONTRACT: Self = Self(16);
    pub const REASSOCIATE: Self = Self(32);
    pub const TRANSFORM: Self = Self(64);
    /// `RelaxedPrecision`: the operation may run in as few as 16 bits.
    pub const RELAXED: Self = Self(128);

    /// What `SignedZeroInfNanPreserve` removes.
    pub const IGNORE_SPECIALS: Self = Self(1 | 2 | 4);
    /// What `NoContraction` removes.
    pub const REARRANGE: Self = Self(8 | 16 | 32 | 64);
    /// The permissions of an undecorated operation.
    pub const FAST: Self = Self(127);
    pub const ALL: Self = Self(255);
    /// The flags of an operation that involves no float, and so has nothing to ask permission for.
    pub const INTEGER: Self = Self::FAST;

    /// Each single permission, with its name in text.
    pub const NAMED: [(Self, &'static str); 8] = [
        (Self::NOT_NAN, "nnan"),
        (Self::NOT_INF, "ninf"),
        (Self::NSZ, "nsz"),
        (Self::RECIPROCAL, "recip"),
        (Self::CONTRACT, "contract"),
        (Self::REASSOCIATE, "reassoc"),
        (Self::TRANSFORM, "transform"),
        (Self::RELAXED, "relaxed"),
    ];

    pub fn contains(self, other: Self) -> bool {
        self & other == other
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_relaxed(self) -> bool {
        self.contains(Self::RELAXED)
    }
}

impl BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
