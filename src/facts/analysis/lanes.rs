//! Subgroup operations.

use super::widen::widened;
use crate::facts::{Facts, Relation, transfer};
use crate::ir::{Const, Flags, LaneOp, Op, Ty};

/// A subgroup has at most 2^7 lanes.
const MAX_DOUBLINGS: u32 = 7;
/// More than the steps in which a widened float range can grow.
const MAX_WIDENINGS: u32 = 12;

/// The result of `op` when every lane's input has the facts `input`.
pub fn combine(op: LaneOp, input: Facts) -> Facts {
    match op {
        LaneOp::Shuffle => input,
        LaneOp::Reduce(op) => reduce(op, input),
        LaneOp::ExclusiveScan(op) => match identity(op, input.ty()) {
            Some(first) => reduce(op, input.join(&Facts::of_const(first))),
            None => Facts::any(input.ty()),
        },
    }
}

fn reduce(op: Op, input: Facts) -> Facts {
    let ty = input.ty();
    let doubled = |x: Facts| x.join(&transfer(op, ty, Flags::NONE, &[x, x], Relation::Unrelated));
    if !ty.is_float() {
        return (0..MAX_DOUBLINGS).fold(input, |partial, _| doubled(partial));
    }
    // Floats round at each step in an unknown order, so the range must be closed under `op`.
    let mut partial = input;
    for _ in 0..MAX_WIDENINGS {
        match doubled(partial) {
            next if next.has_range_of(&partial) => return partial,
            next => partial = widened(&partial, &next, &[]),
        }
    }
    Facts::any(ty)
}

fn identity(op: Op, ty: Ty) -> Option<Const> {
    use Op::*;
    Some(match op {
        IAdd | UMax | Or | Xor | INe => Const::new(ty, 0),
        IMul => Const::new(ty, 1),
        UMin | And => Const::new(ty, ty.ones()),
        SMin => Const::new(ty, ty.sign_bit() - 1),
        SMax => Const::new(ty, ty.sign_bit()),
        FAdd => Const::float(ty, 0.0),
        FMul => Const::float(ty, 1.0),
        FMin | NMin => Const::float(ty, f64::INFINITY),
        FMax | NMax => Const::float(ty, f64::NEG_INFINITY),
        _ => return None,
    })
}
