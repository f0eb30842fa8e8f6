//! Keeps inputs within what the user has promised about them.

use rustc_hash::FxHashMap;

use super::cell::{Cell, Marks, Scalar, fraction, is_ordinary};
use super::place::Address;
use crate::ir::{Bounds, Range};

#[derive(Default)]
pub struct Limits {
    bounds: FxHashMap<Address, Bounds>,
}

impl Limits {
    /// `cell`, or else a value that `random` picks from within the bounds at `address`.
    pub fn confine(&self, address: Address, ty: Scalar, cell: Cell, random: u64) -> Cell {
        let Some(bounds) = self.bounds.get(&address) else { return cell };
        if ty.is_float() {
            return confine_float(bounds, ty, cell, random);
        }
        let (value, low, high): (i128, i128, i128) = match bounds.range {
            Range::Unsigned(low, high) => (cell.bits.into(), low.into(), high.into()),
            Range::Signed(low, high) => (ty.signed(cell.bits).into(), low.into(), high.into()),
            Range::Any | Range::Float(..) => return cell,
        };
        let inside = low + (value - low).rem_euclid((high - low + 1).max(1));
        Cell { bits: inside as u64 & ty.mask(), ..cell }
    }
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
    Cell::marked(ty.encode(value), cell.marks | Marks::EXTREME.when(!is_ordinary(value)))
}
