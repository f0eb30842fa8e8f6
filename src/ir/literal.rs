//! Constants, and how they are written.

use half::f16;

use super::Ty;

/// A constant, stored as bits so that the zeros and the NaNs stay apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const {
    pub ty: Ty,
    /// Zero above the type's width.
    pub bits: u64,
}

impl Const {
    pub fn new(ty: Ty, bits: u64) -> Self {
        Self { ty, bits: bits & ty.ones() }
    }

    pub fn bool(value: bool) -> Self {
        Self::new(Ty::Bool, value.into())
    }

    pub fn i32(value: u32) -> Self {
        Self::new(Ty::I32, value.into())
    }

    /// The float of type `ty` nearest to `value`.
    pub fn float(ty: Ty, value: f64) -> Self {
        let bits = match ty {
            Ty::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Ty::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        Self::new(ty, bits)
    }

    pub fn as_signed(self) -> i64 {
        let unused = 64 - self.ty.width();
        ((self.bits << unused) as i64) >> unused
    }

    /// The exact value of a float.
    pub fn as_float(self) -> f64 {
        match self.ty {
            Ty::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Ty::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }

    pub fn is_nan(self) -> bool {
        self.ty.is_float() && self.as_float().is_nan()
    }

    /// Bit-exact equality, under which any NaN equals any other.
    pub fn same(self, other: Self) -> bool {
        self == other || self.ty == other.ty && self.is_nan() && other.is_nan()
    }

    /// Reads `true`, `-3`, `0xff`, `0.5`, `inf` or `nan`. Hexadecimal gives a float's bits.
    pub fn parse(ty: Ty, text: &str) -> Option<Self> {
        if let Some(digits) = text.strip_prefix("0x") {
            let bits = u64::from_str_radix(digits, 16).ok()?;
            return (bits <= ty.ones()).then(|| Self::new(ty, bits));
        }
        match ty {
            Ty::Bool => text.parse().ok().map(Self::bool),
            Ty::F32 => text.parse::<f32>().ok().map(|value| Self::float(ty, value.into())),
            Ty::F16 | Ty::F64 => text.parse().ok().map(|value| Self::float(ty, value)),
            _ => {
                let value: i128 = text.parse().ok()?;
                let fits = (-i128::from(ty.sign_bit())..=i128::from(ty.ones())).contains(&value);
                fits.then(|| Self::new(ty, value as u64))
            }
        }
    }
}

/// Narrows so that a second rounding, to a half, is the same as a single one.
fn round_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if !near.is_finite() || f64::from(near) == value || near.to_bits() & 1 == 1 {
        near
    } else if f64::from(near) < value {
        near.next_up()
    } else {
        near.next_down()
    }
}

/// Prints text that [`Const::parse`] reads back to the same bits.
impl std::fmt::Display for Const {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.ty {
            Ty::Bool => write!(out, "{}", self.bits != 0),
            _ if *self == Self::float(self.ty, f64::NAN) && self.is_nan() => out.write_str("nan"),
            _ if self.is_nan() => write!(out, "{:#x}", self.bits),
            Ty::F16 | Ty::F32 => write!(out, "{:?}", self.as_float() as f32),
            Ty::F64 => write!(out, "{:?}", self.as_float()),
            _ if self.bits <= 4096 => write!(out, "{}", self.bits),
            _ if (-4096..0).contains(&self.as_signed()) => write!(out, "{}", self.as_signed()),
            _ => write!(out, "{:#x}", self.bits),
        }
    }
}
