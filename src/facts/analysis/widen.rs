//! Widening: jumping ahead of a range that keeps growing.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layout::Layout;
use crate::facts::int::low_bits;
use crate::facts::rounding::{greater, is_below, lesser};
use crate::facts::transfer::compare::accepted_orders;
use crate::facts::{Facts, FloatFacts, IntFacts};
use crate::ir::{Const, Family, Function, Op, Value};

/// How often a phi may simply grow, then jump to a constant, then to a limit of its type.
const EXACT_STEPS: u32 = 1;
const THRESHOLD_STEPS: u32 = EXACT_STEPS + 3;
const LIMIT_STEPS: u32 = THRESHOLD_STEPS + 3;
const MAX_THRESHOLDS: usize = 8;

#[derive(Default)]
struct Growth {
    steps: u32,
    /// Constants that the phi, or a value one operation from it, is compared with or limited to.
    thresholds: SmallVec<[Const; 2]>,
}

pub struct Widening(FxHashMap<Value, Growth>);

impl Widening {
    pub fn new(function: &Function, layout: &Layout) -> Self {
        let headers = layout.blocks.iter().filter(|block| block.is_header);
        let phis = headers.flat_map(|block| &block.phis);
        let mut growth: FxHashMap<Value, Growth> =
            phis.map(|&phi| (phi, Growth::default())).collect();
        let values =
            layout.blocks.iter().filter(|_| !growth.is_empty()).flat_map(|block| &block.values);
        let nodes = values.filter_map(|&value| function.as_node(value));
        for node in nodes.filter(|node| is_limiting(node.op)).collect::<Vec<_>>() {
            let near = node.args.iter().flat_map(|arg| function.args(*arg).iter().chain([arg]));
            for &phi in near {
                let Some(Growth { thresholds, .. }) = growth.get_mut(&phi) else { continue };
                let constants = node.args.iter().filter_map(|&arg| function.as_const(arg));
                let room = MAX_THRESHOLDS - thresholds.len();
                thresholds.extend(constants.filter(|c| c.ty == function.ty(phi)).take(room));
            }
        }
        Self(growth)
    }

    /// Facts that include `new`, itself a superset of `old`. Few steps reach any value.
    pub fn step(&mut self, phi: Value, old: &Facts, new: &Facts) -> Facts {
        if new.has_range_of(old) {
            return *old;
        }
        let growth = self.0.entry(phi).or_default();
        growth.steps += 1;
        match growth.steps {
            steps if steps <= EXACT_STEPS => *new,
            steps if steps <= THRESHOLD_STEPS => widened(old, new, &growth.thresholds),
            steps if steps <= LIMIT_STEPS => widened(old, new, &[]),
            _ => new.with_range_of(&Facts::any(new.ty())),
        }
    }
}

fn is_limiting(op: Op) -> bool {
    let has_bound = op.family() == Family::Limit && op.operands().len() > 1;
    accepted_orders(op).is_some() || has_bound || matches!(op, Op::URem | Op::And)
}

/// Moves each end that grew on to the next threshold, or to a limit of the type.
pub fn widened(old: &Facts, new: &Facts, thresholds: &[Const]) -> Facts {
    let range = match (old.int().zip(new.int()), old.float().zip(new.float())) {
        (Some((old, new)), _) => widened_int(old, new, thresholds).map(Facts::from),
        (_, Some((old, new))) => widened_float(old, new, thresholds).map(Facts::from),
        _ => None,
    };
    new.with_range_of(&range.unwrap_or_else(|| Facts::any(new.ty())))
}

fn widened_int(old: &IntFacts, new: &IntFacts, thresholds: &[Const]) -> Option<IntFacts> {
    let (ty, mut wide) = (new.ty, IntFacts::any(new.ty));
    let stops = || {
        let around = thresholds
            .iter()
            .flat_map(|c| [c.bits, c.bits.wrapping_add(1), c.bits.wrapping_sub(1)]);
        around
            .chain([0, ty.ones(), ty.sign_bit() - 1, ty.sign_bit()])
            .map(|bits| Const::new(ty, bits))
    };
    let (unsigned, signed) = (|| stops().map(|c| c.bits), || stops().map(Const::as_signed));
    wide.umin = next_stop(old.umin, new.umin, unsigned());
    wide.umax = next_stop(old.umax, new.umax, unsigned());
    wide.smin = next_stop(old.smin, new.smin, signed());
    wide.smax = next_stop(old.smax, new.smax, signed());
    let aligned = low_bits(new.known_low_bits());
    wide.with_bits(new.zeros & aligned, new.ones & aligned).tightened()
}

/// The first of `stops` at or past `new`, coming from `old`.
fn next_stop<T: Ord + Copy>(old: T, new: T, stops: impl Iterator<Item = T>) -> T {
    let stop = match new.cmp(&old) {
        std::cmp::Ordering::Less => stops.filter(|&stop| stop <= new).max(),
        std::cmp::Ordering::Greater => stops.filter(|&stop| stop >= new).min(),
        std::cmp::Ordering::Equal => None,
    };
    stop.unwrap_or(new)
}

fn widened_float(old: &FloatFacts, new: &FloatFacts, thresholds: &[Const]) -> Option<FloatFacts> {
    let constants = thresholds.iter().map(|constant| constant.as_float());
    let stops = constants.filter(|stop| !stop.is_nan()).chain([-1.0, -0.0, 0.0, 1.0]);
    let mut wide = *new;
    if is_below(new.lo, old.lo) {
        wide.lo =
            stops.clone().filter(|&stop| !is_below(new.lo, stop)).fold(-f64::INFINITY, greater);
    }
    if is_below(old.hi, new.hi) {
        wide.hi = stops.filter(|&stop| !is_below(stop, new.hi)).fold(f64::INFINITY, lesser);
    }
    if new.least < old.least {
        wide.least = 0.0;
    }
    wide.tightened()
}
