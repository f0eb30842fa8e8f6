//! One scalar of a running shader, and what is known of how it came about.

use std::ops::{BitAnd, BitOr, BitOrAssign};

use half::f16;

use super::place::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Pointer,
    /// An image, a sampler or any other opaque object.
    Handle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    /// From 1 to 64.
    pub width: u8,
}

impl Scalar {
    pub const BOOL: Self = Self::new(Kind::Bool, 1);
    pub const WORD: Self = Self::new(Kind::Unsigned, 32);
    pub const HANDLE: Self = Self::new(Kind::Handle, 64);

    pub const fn new(kind: Kind, width: u8) -> Self {
        Self { kind, width }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.width.div_ceil(8))
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.width - 1)
    }

    pub fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    /// The number that `bits` stand for, read as a float of this width.
    pub fn decode(self, bits: u64) -> f64 {
        match self.width {
            32 => f32::from_bits(bits as u32).into(),
            16 => f16::from_bits(bits as u16).to_f64(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the float of this width that is nearest to `value`.
    pub fn encode(self, value: f64) -> u64 {
        match self.width {
            32 => (value as f32).to_bits().into(),
            16 => f16::from_f32(narrowed_to_odd(value)).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The bits of the least positive float that is not subnormal.
    pub fn least_normal(self) -> u64 {
        1 << self.encode(f64::INFINITY).trailing_zeros()
    }

    /// The most by which rounding changes a normal float, relatively.
    pub fn unit_roundoff(self) -> f64 {
        match self.width {
            32 => f64::from(f32::EPSILON) / 2.0,
            16 => f16::EPSILON.to_f64_const() / 2.0,
            _ => f64::EPSILON / 2.0,
        }
    }

    pub fn round(self, value: f64) -> f64 {
        self.decode(self.encode(value))
    }

    pub fn show(self, bits: u64) -> String {
        match self.kind {
            Kind::Bool => (bits != 0).to_string(),
            Kind::Float if self.width == 64 => format!("{:?}", self.decode(bits)),
            Kind::Float => format!("{:?}", self.decode(bits) as f32),
            Kind::Signed if self.signed(bits).unsigned_abs() < 1 << 16 => {
                self.signed(bits).to_string()
            }
            _ if bits < 1 << 16 => bits.to_string(),
            _ => format!("{bits:#x}"),
        }
    }
}

/// A single-precision value that rounds to half precision as `value` itself would.
fn narrowed_to_odd(value: f64) -> f32 {
    let near = value as f32;
    match f64::from(near) {
        _ if near.to_bits() & 1 == 1 || !near.is_finite() => near,
        wide if wide < value => near.next_up(),
        wide if wide > value => near.next_down(),
        _ => near,
    }
}

/// A set of remarks on a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks(u16);

impl Marks {
    pub const NONE: Self = Self(0);
    pub const UNDEFINED: Self = Self(1);
    /// It depends on float arithmetic that may be rearranged.
    pub const ROUNDED: Self = Self(2);
    /// It depends on float arithmetic that may ignore NaN, infinity and the sign of zero.
    pub const LAX: Self = Self(4);
    /// It depends on a choice that an optimizer may make differently.
    pub const FREE: Self = Self(8);
    /// It depends on an input that is not ordinary.
    pub const EXTREME: Self = Self(16);
    /// It depends on a signed remainder of a negative number, which only some devices define.
    pub const NEGATIVE_REMAINDER: Self = Self(32);
    /// It depends on a large integer input, which is extreme once it is converted to a float.
    pub const LARGE: Self = Self(64);
    /// Its rounding may have changed before a texture, memory or another invocation passed it on,
    /// so no step holds it to its bits.
    pub const DETACHED: Self = Self(4096);
    /// It may differ between invocations.
    pub const VARYING: Self = Self(8192);
    /// The marks of a value that an optimizer may change.
    pub const LOOSE: Self = Self(Self::ROUNDED.0 | Self::LAX.0 | Self::FREE.0);
    /// The marks that pass from operands to results. The others survive only moves.
    pub const INHERITED: Self = Self(127 | Self::DETACHED.0 | Self::VARYING.0);
    /// An integer that holds the bits of a float.
    pub const FLOAT_BITS: Self = Self(128);
    /// [`Cell::precise`] is filled in.
    pub const SHADOWED: Self = Self(256);
    /// A NaN whose sign and payload are the device's choice.
    pub const COMPUTED_NAN: Self = Self(512);
    /// An undefined integer that is still some value. Its bits are one that it may have, and
    /// [`Cell::bounds`] holds them all.
    pub const SOME_VALUE: Self = Self(1024);
    /// It is as another stage passed it in.
    pub const RECEIVED: Self = Self(2048);

    /// Whether any of `other` is present.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn inherited(self) -> Self {
        self & Self::INHERITED
    }

    /// These marks, on a value that has been passed on outside the invocation's arithmetic.
    pub fn detached(self) -> Self {
        self | Self::DETACHED.when(self.has(Self::LOOSE))
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Marks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The integers from `first` to `first + span`, which may wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub first: u64,
    pub span: u64,
}

impl Bounds {
    pub fn all(ty: Scalar) -> Self {
        Self { first: 0, span: ty.mask() }
    }

    pub fn contains(self, ty: Scalar, bits: u64) -> bool {
        bits.wrapping_sub(self.first) & ty.mask() <= self.span
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// Zero-extended. A pointer's are a byte offset, or the index of a cell if it is local.
    pub bits: u64,
    /// An integer's [`Self::bounds`], or a float's [`Self::precise`], [`Self::radius`] and
    /// [`Self::node`], as the marks say.
    pub aside: [u64; 2],
    /// Where a pointer points, or which sampler goes with an image.
    pub place: Place,
    pub marks: Marks,
}

impl Cell {
    pub const UNDEFINED: Self = Self::marked(0, Marks::UNDEFINED);

    pub const fn new(bits: u64) -> Self {
        Self::marked(bits, Marks::NONE)
    }

    pub const fn marked(bits: u64, marks: Marks) -> Self {
        Self { bits, aside: [0; 2], place: Place::ADDRESSED, marks }
    }

    pub fn is_undefined(&self) -> bool {
        self.marks.has(Marks::UNDEFINED)
    }

    /// Whether it is undefined, and nothing computed from it is known.
    pub fn is_poison(&self) -> bool {
        self.is_undefined() && !self.marks.has(Marks::SOME_VALUE)
    }

    /// This float, with the same one computed in double precision along the same path.
    pub fn shadowed(self, precise: f64) -> Self {
        Self { aside: [precise.to_bits(), 0], marks: self.marks | Marks::SHADOWED, ..self }
    }

    /// The best known value of this float of type `ty`.
    pub fn precise(&self, ty: Scalar) -> f64 {
        match self.marks.has(Marks::SHADOWED) {
            true => f64::from_bits(self.aside[0]),
            false => ty.decode(self.bits),
        }
    }

    /// How far an optimizer that keeps the error bound may move this float.
    pub fn radius(&self) -> f64 {
        match self.marks.has(Marks::SHADOWED) {
            true => f32::from_bits(self.aside[1] as u32).into(),
            false => 0.0,
        }
    }

    /// This shadowed float, with a radius. Without a finite one, it is free.
    pub fn within(mut self, radius: f64) -> Self {
        let narrow = if radius == 0.0 { 0.0 } else { (radius as f32).next_up() };
        self.aside[1] = self.aside[1] >> 32 << 32 | u64::from(narrow.to_bits());
        self.marks |= Marks::FREE.when(!narrow.is_finite());
        self
    }

    /// The entry of the run's tape that made this float, or zero.
    pub fn node(&self) -> u32 {
        (self.aside[1] >> 32) as u32
    }

    pub fn at_node(mut self, node: u32) -> Self {
        self.aside[1] = u64::from(node) << 32 | self.aside[1] & u64::from(u32::MAX);
        self
    }

    /// This value where its rounding counts as no error.
    pub fn settled(self) -> Self {
        Self { marks: self.marks.without(Marks::LOOSE | Marks::SHADOWED), ..self }
    }

    /// This value as a step or a position sees it: all that feeds those keeps its bits.
    pub fn held(self) -> Self {
        if self.marks.has(Marks::DETACHED) { self } else { self.settled() }
    }

    /// An undefined integer within `bounds`, of which `bits` is one.
    pub fn some_value(bits: u64, bounds: Bounds, marks: Marks) -> Self {
        let marks = marks | Marks::UNDEFINED | Marks::SOME_VALUE;
        Self { aside: [bounds.first, bounds.span], ..Self::marked(bits, marks) }
    }

    /// All the values that this integer of type `ty` may have.
    pub fn bounds(&self, ty: Scalar) -> Bounds {
        match self.marks.has(Marks::SOME_VALUE) {
            true => Bounds { first: self.aside[0], span: self.aside[1] },
            false if self.is_undefined() => Bounds::all(ty),
            false => Bounds { first: self.bits, span: 0 },
        }
    }
}

/// Whether the tolerance of `--float fast` covers an input of this value.
pub fn is_ordinary(value: f64) -> bool {
    value == 0.0 || (1.0 / 1024.0..=1024.0).contains(&value.abs())
}

/// Whether the error bound is promised for an input of this value.
pub fn is_covered(ty: Scalar, value: f64) -> bool {
    let most = if ty.width == 16 { 1024.0 } else { f64::from(1 << 24) };
    value == 0.0 || (1.0 / most..=most).contains(&value.abs())
}
