//! Values to test with.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::ir::{Const, Ty};

/// The values at which operations change behaviour, plainest first.
pub fn edge_values(ty: Ty) -> Vec<Const> {
    let bits = |bits| Const::new(ty, bits);
    let mut values: Vec<Const> = if ty.is_float() {
        let plain = [0.0, 1.0, 0.5, 2.0, 1.5, 2.5, 0.25, 3.0, 0.1, 255.0, 256.0, f64::INFINITY];
        let limits = [7, 15, 16, 24, 31, 32, 63, 64].map(|power| 2f64.powi(power));
        let [one, infinity] = [1.0, f64::INFINITY].map(|value| Const::float(ty, value).bits);
        let least_normal = 1 << infinity.trailing_zeros();
        let neighbours = [1, least_normal - 1, least_normal, one - 1, one + 1, infinity - 1];
        let numbers = plain.into_iter().chain(limits).map(|value| Const::float(ty, value));
        let signed = numbers.chain(neighbours.map(bits));
        let both = signed.flat_map(|value| [value, bits(value.bits | ty.sign_bit())]);
        both.chain([Const::float(ty, f64::NAN)]).collect()
    } else {
        let (width, sign) = (u64::from(ty.width()), ty.sign_bit());
        let small = [0, 1, 2, u64::MAX, 3, 4, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, !1, !7];
        let limits = [width - 1, width, sign - 1, sign, sign + 1, 0x7f, 0x80, 0xff, 0x100];
        let wide = [0x7fff, 0x8000, 0xffff, 0x1_0000, 0xff_ffff, 0xffff_ffff, 0xdead_beef];
        small.into_iter().chain(limits).chain(wide).map(bits).collect()
    };
    let mut seen = FxHashSet::default();
    values.retain(|&value| seen.insert(value));
    values
}

/// Each power of two of an integer type, and each mask of its low bits.
pub fn powers_and_masks(ty: Ty) -> impl Iterator<Item = Const> {
    (0..ty.width())
        .flat_map(move |bit| [1 << bit, ty.ones() >> bit].map(|bits| Const::new(ty, bits)))
}

/// A reproducible stream of values.
pub struct Sampler {
    random: Rng,
    edges: [Vec<Const>; Ty::ALL.len()],
    /// Whether floats are of moderate size, as rules over the reals expect.
    ordinary: bool,
}

impl Sampler {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), edges: Ty::ALL.map(edge_values), ordinary: false }
    }

    pub fn ordinary(seed: u64) -> Self {
        Self { ordinary: true, ..Self::new(seed) }
    }

    pub fn value(&mut self, ty: Ty) -> Const {
        let random = &mut self.random;
        let (bits, shift) = (random.u64(..), random.u32(..ty.width()));
        let eighths = f64::from(random.i32(-32..=32)) / 8.0;
        let choice = random.u8(..10);
        if ty.is_float() && self.ordinary {
            return Const::float(ty, if choice < 3 { eighths.trunc() } else { eighths });
        }
        match choice {
            0..4 => self.edges[ty as usize][random.usize(..self.edges[ty as usize].len())],
            4 => Const::new(ty, bits),
            5 if ty.is_float() => Const::float(ty, eighths),
            6 if ty.is_float() => Const::float(ty, 2f64.powi(random.i32(-20..=20))),
            7 if ty.is_float() => Const::float(ty, random.f64()),
            _ if ty.is_float() => Const::float(ty, (random.f64() - 0.5) * 2f64.powi(shift as i32)),
            5 => Const::new(ty, 1 << shift),
            6 => Const::new(ty, ty.ones() >> shift << (bits % 2 * (bits >> 58))),
            7 => Const::new(ty, (bits & ty.ones()) >> shift),
            _ => Const::new(ty, shift.into()),
        }
    }

    pub fn values(&mut self, types: &[Ty]) -> Vec<Const> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// Changes one value, sometimes to another's. Small steps stay inside narrow guards.
    pub fn mutate(&mut self, values: &mut [Const]) {
        let [target, other] = [(); 2].map(|()| self.random.usize(..values.len()));
        let Const { ty, bits } = values[target];
        values[target] = match self.random.u8(..8) {
            0 if values[other].ty == ty => values[other],
            1 if !self.ordinary => Const::new(ty, bits ^ 1 << self.random.u32(..ty.width())),
            2 if !self.ordinary => {
                Const::new(ty, bits.wrapping_add_signed(self.random.i64(-2..=2)))
            }
            _ => self.value(ty),
        };
    }
}

/// Every choice of values for `types`, which must have fewer than 64 bits together.
pub fn every_choice(types: &[Ty]) -> impl Iterator<Item = Vec<Const>> {
    (0..1u64 << total_width(types)).map(move |mut index| {
        let take = |&ty: &Ty| {
            let value = Const::new(ty, index);
            index >>= ty.width();
            value
        };
        types.iter().map(take).collect()
    })
}

pub fn total_width(types: &[Ty]) -> u32 {
    types.iter().map(|ty| ty.width()).sum()
}
