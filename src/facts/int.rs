//! Integers and booleans: two intervals and known bits, which refine each other.

use crate::ir::{Const, Ty};

/// The possible values of an integer. A boolean is an integer of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntFacts {
    pub ty: Ty,
    pub umin: u64,
    pub umax: u64,
    pub smin: i64,
    pub smax: i64,
    /// The bits that are always clear, within the width.
    pub zeros: u64,
    /// The bits that are always set.
    pub ones: u64,
}

impl IntFacts {
    pub fn any(ty: Ty) -> Self {
        let smax = (ty.sign_bit() - 1) as i64;
        Self { ty, umin: 0, umax: ty.ones(), smin: !smax, smax, zeros: 0, ones: 0 }
    }

    pub fn exactly(ty: Ty, bits: u64) -> Self {
        let (bits, signed) = (bits & ty.ones(), Const::new(ty, bits).as_signed());
        let zeros = !bits & ty.ones();
        Self { ty, umin: bits, umax: bits, smin: signed, smax: signed, zeros, ones: bits }
    }

    pub fn as_const(&self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    pub fn contains(&self, bits: u64) -> bool {
        (self.umin..=self.umax).contains(&bits)
            && (self.smin..=self.smax).contains(&Const::new(self.ty, bits).as_signed())
            && bits & self.zeros == 0
            && bits & self.ones == self.ones
    }

    pub fn meet(&self, other: &Self) -> Option<Self> {
        if self == other {
            return Some(*self);
        }
        self.unsigned_within(other.umin, other.umax)
            .signed_within(other.smin, other.smax)
            .with_bits(other.zeros, other.ones)
            .tightened()
    }

    pub fn join(&self, other: &Self) -> Self {
        Self {
            ty: self.ty,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
        }
    }

    // The next four add one constraint each; `tightened` then spreads it to the other fields.

    pub(super) fn unsigned_within(self, lo: u64, hi: u64) -> Self {
        Self { umin: self.umin.max(lo), umax: self.umax.min(hi), ..self }
    }

    pub(super) fn signed_within(self, lo: i64, hi: i64) -> Self {
        Self { smin: self.smin.max(lo), smax: self.smax.min(hi), ..self }
    }

    pub(super) fn with_bits(self, zeros: u64, ones: u64) -> Self {
        let width = self.ty.ones();
        Self { zeros: self.zeros | zeros & width, ones: self.ones | ones & width, ..self }
    }

    /// The value is some whole number from `lo` to `hi`, wrapped to the width.
    pub(super) fn wrapped_within(mut self, lo: i128, hi: i128) -> Self {
        if hi.checked_sub(lo).is_none_or(|span| span > self.ty.ones().into()) {
            return self;
        }
        let (lo, hi) = (Const::new(self.ty, lo as u64), Const::new(self.ty, hi as u64));
        if lo.bits <= hi.bits {
            self = self.unsigned_within(lo.bits, hi.bits);
        }
        if lo.as_signed() <= hi.as_signed() {
            self = self.signed_within(lo.as_signed(), hi.as_signed());
        }
        self
    }

    /// Makes every field as tight as the others allow; `None` if no value is left.
    pub(super) fn tightened(self) -> Option<Self> {
        if self.zeros & self.ones != 0 {
            return None;
        }
        self.halves().filter_map(|(lo, hi)| self.tightened_half(lo, hi)).reduce(|a, b| a.join(&b))
    }

    /// The bit patterns with the sign clear, then those with it set. Both orders agree in each.
    pub(super) fn halves(&self) -> impl Iterator<Item = (u64, u64)> + use<> {
        let (ty, umin, umax) = (self.ty, self.umin, self.umax);
        [(self.smin.max(0), self.smax), (self.smin, self.smax.min(-1))]
            .into_iter()
            .filter(|(lo, hi)| lo <= hi)
            .map(move |(lo, hi)| (umin.max(lo as u64 & ty.ones()), umax.min(hi as u64 & ty.ones())))
            .filter(|(lo, hi)| lo <= hi)
    }

    /// The same halves, read as signed.
    pub(super) fn signed_halves(&self) -> impl Iterator<Item = (i128, i128)> + use<> {
        let ty = self.ty;
        let signed = move |bits| i128::from(Const::new(ty, bits).as_signed());
        self.halves().map(move |(lo, hi)| (signed(lo), signed(hi)))
    }

    fn tightened_half(&self, lo: u64, hi: u64) -> Option<Self> {
        let width = self.ty.ones();
        let umin = first_match(lo, self.zeros, self.ones, width)?;
        let umax = !first_match(!hi & width, self.ones, self.zeros, width)? & width;
        let prefix = !fill(umin ^ umax) & width;
        (umin <= umax).then(|| Self {
            ty: self.ty,
            umin,
            umax,
            smin: Const::new(self.ty, umin).as_signed(),
            smax: Const::new(self.ty, umax).as_signed(),
            zeros: self.zeros | prefix & !umin,
            ones: self.ones | prefix & umin,
        })
    }

    /// Removes `bits` where an interval ends in it.
    pub(super) fn without(&self, bits: u64) -> Option<Self> {
        let mut rest = *self;
        let signed = Const::new(self.ty, bits).as_signed();
        if self.as_const() == Some(bits) {
            return None;
        }
        rest.umin += u64::from(self.umin == bits);
        rest.umax -= u64::from(self.umax == bits);
        rest.smin += i64::from(self.smin == signed);
        rest.smax -= i64::from(self.smax == signed);
        rest.tightened()
    }

    /// How many of the lowest bits are all known.
    pub(super) fn known_low_bits(&self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let any = Self::any(self.ty);
        let mut notes = Vec::new();
        let mut implied = any;
        let unsigned = any.unsigned_within(self.umin, self.umax).tightened().unwrap_or(any);
        if self.smin >= 0 || unsigned != any && self.smax >= 0 {
            notes.push(format!("in [{}, {}]", self.umin, self.umax));
            implied = unsigned;
        }
        if (implied.smin, implied.smax) != (self.smin, self.smax) {
            notes.push(format!("signed in [{}, {}]", self.smin, self.smax));
            implied = implied.signed_within(self.smin, self.smax).tightened().unwrap_or(any);
        }
        for (name, bits, implied) in
            [("clear", self.zeros, implied.zeros), ("set", self.ones, implied.ones)]
        {
            notes.extend((bits != implied).then(|| format!("bits {:#x} {name}", bits & !implied)));
        }
        notes
    }
}

/// Every bit up to the highest one of `bits`.
pub(super) fn fill(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

pub(super) fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(64u32.saturating_sub(count))
}

/// The least pattern within `width` that is at least `from` and has the known bits.
fn first_match(from: u64, zeros: u64, ones: u64, width: u64) -> Option<u64> {
    let wrong = from & zeros | !from & ones;
    if wrong == 0 {
        return Some(from);
    }
    // Raise the lowest bit that may rise and is not below a wrong one; the rest starts over.
    let raisable = !from & !zeros & width & !(fill(wrong) >> 1);
    let bit = raisable & raisable.wrapping_neg();
    (bit != 0).then(|| (from | bit) & !(bit - 1) | ones)
}
