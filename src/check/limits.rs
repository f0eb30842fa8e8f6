//! Keeps inputs within what the user has promised about them.

use rustc_hash::FxHashMap;

use super::cell::{Cell, Marks, Scalar, is_ordinary};
use super::place::{Address, Place};
use super::random::fraction;
use crate::assume::DeviceLimits;
use crate::ir::{Bounds, Range};

#[derive(Default)]
pub struct Limits {
    /// One for each variable at a place.
    pub promises: FxHashMap<Place, Vec<Promise>>,
    pub device: DeviceLimits,
}

/// The bounds of all scalars of a value in memory.
pub enum Promise {
    Scalar(Bounds),
    /// An array, with its stride.
    Each(u64, Box<Promise>),
    /// Sorted by offset.
    Parts(Vec<(u64, Promise)>),
}

impl Promise {
    fn at(&self, mut offset: u64) -> Option<&Bounds> {
        let mut promise = self;
        loop {
            (promise, offset) = match promise {
                Self::Scalar(bounds) => return Some(bounds).filter(|_| offset == 0),
                Self::Each(stride, element) => (&**element, offset % stride),
                Self::Parts(parts) => {
                    let (start, part) =
                        parts[..parts.partition_point(|part| part.0 <= offset)].last()?;
                    (part, offset - start)
                }
            };
        }
    }
}

impl Limits {
    /// `cell`, or else a value that `random` picks from within the bounds at `address`.
    pub fn confine(&self, address: Address, ty: Scalar, cell: Cell, random: u64) -> Cell {
        let promises = self.promises.get(&address.place).into_iter().flatten();
        let all = promises.filter_map(|promise| promise.at(address.offset));
        all.filter(|&bounds| *bounds != Bounds::default()).fold(cell, |cell, bounds| {
            match ty.is_float() {
                true => confine_float(bounds, ty, cell, random),
                false => confine_integer(bounds, ty, cell),
            }
        })
    }

    pub fn admits_workgroup(&self, size: [u32; 3]) -> bool {
        let invocations = size.into_iter().fold(1, u32::saturating_mul);
        invocations <= self.device.max_workgroup_invocations
            && size.iter().zip(&self.device.max_workgroup_size).all(|(size, most)| size <= most)
    }
}

fn confine_integer(bounds: &Bounds, ty: Scalar, cell: Cell) -> Cell {
    let (value, low, high): (i128, i128, i128) = match bounds.range {
        Range::Unsigned(low, high) => (cell.bits.into(), low.into(), high.into()),
        Range::Signed(low, high) => (ty.signed(cell.bits).into(), low.into(), high.into()),
        Range::Any | Range::Float(..) => return cell,
    };
    let inside = low + (value - low).rem_euclid((high - low + 1).max(1));
    Cell { bits: inside as u64 & ty.mask(), ..cell }
}

fn confine_float(bounds: &Bounds, ty: Scalar, cell: Cell, random: u64) -> Cell {
    let mut value = ty.decode(cell.bits);
    if value.is_nan() && !bounds.not_nan {
        return cell;
    }
    let (low, high) = match bounds.range {
        Range::Float(low, high) => (low, high),
        _ => (f64::NEG_INFINITY, f64::INFINITY),
    };
    let is_inside = |x: f64| low.total_cmp(&x).is_le() && x.total_cmp(&high).is_le();
    if !is_inside(value) {
        let start = low.max(high.min(1024.0) - 2048.0);
        value = ty.round(start + fraction(random) * (high - start).min(2048.0));
    }
    if bounds.integral {
        value = if is_inside(value.floor()) { value.floor() } else { value.ceil() };
    }
    if !is_inside(value) {
        value = if bounds.integral { low.ceil() } else { low };
    }
    // A texel that may move across a bound may be replaced on one side only.
    let (before, radius) = (ty.decode(cell.bits), cell.radius());
    let is_close = bounds.integral || [low, high].iter().any(|end| (end - before).abs() <= radius);
    let cell = Cell { marks: cell.marks | Marks::FREE.when(radius > 0.0 && is_close), ..cell };
    if ty.encode(value) == cell.bits {
        return cell;
    }
    Cell::marked(
        ty.encode(value),
        cell.marks.inherited() | Marks::EXTREME.when(!is_ordinary(value)),
    )
}
