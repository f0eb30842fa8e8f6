//! Comparisons, as sets of the orders in which two values can stand.

use super::relation::Relation;
use crate::facts::{Facts, FloatFacts, IntFacts};
use crate::ir::{Op, Ty};

/// A set of [`LESS`], [`EQUAL`], [`GREATER`] and [`UNORDERED`].
pub type Orders = u8;

pub const LESS: Orders = 1;
pub const EQUAL: Orders = 2;
pub const GREATER: Orders = 4;
pub const UNORDERED: Orders = 8;

/// The orders for which `op` is true, if it is a comparison.
pub fn accepted_orders(op: Op) -> Option<Orders> {
    use Op::*;
    Some(match op {
        IEq | FEq => EQUAL,
        INe | FNe => LESS | GREATER,
        ULt | SLt | FLt => LESS,
        ULe | SLe | FLe => LESS | EQUAL,
        FUEq => EQUAL | UNORDERED,
        FUNe => LESS | GREATER | UNORDERED,
        FULt => LESS | UNORDERED,
        FULe => LESS | EQUAL | UNORDERED,
        _ => return None,
    })
}

pub fn truth(maybe_true: bool, maybe_false: bool) -> Facts {
    if maybe_true == maybe_false {
        Facts::any(Ty::Bool)
    } else {
        IntFacts::exactly(Ty::Bool, maybe_true.into()).into()
    }
}

pub fn decide(op: Op, a: &Facts, b: &Facts, relation: Relation) -> Facts {
    let mut possible = match (a.int().zip(b.int()), a.float().zip(b.float())) {
        (Some((a, b)), _) => int_orders(a, b, matches!(op, Op::SLt | Op::SLe)),
        (_, Some((a, b))) => float_orders(&a.flushed(), &b.flushed()),
        _ => return Facts::any(Ty::Bool),
    };
    if relation == Relation::Same {
        possible &= EQUAL | UNORDERED;
    }
    let accepted = accepted_orders(op).unwrap_or_default();
    truth(possible & accepted != 0, possible & !accepted != 0)
}

fn orders(less: bool, equal: bool, greater: bool) -> Orders {
    (u8::from(less) * LESS) | (u8::from(equal) * EQUAL) | (u8::from(greater) * GREATER)
}

fn int_orders(a: &IntFacts, b: &IntFacts, is_signed: bool) -> Orders {
    let equal = a.meet(b).is_some();
    if is_signed {
        orders(a.smin < b.smax, equal, a.smax > b.smin)
    } else {
        orders(a.umin < b.umax, equal, a.umax > b.umin)
    }
}

fn float_orders(a: &FloatFacts, b: &FloatFacts) -> Orders {
    let both_zero = a.least == 0.0 && b.least == 0.0;
    let equal = both_zero || a.with_nan(false).meet(b).is_some();
    let unordered = u8::from(a.maybe_nan || b.maybe_nan) * UNORDERED;
    orders(a.lo < b.hi, equal, a.hi > b.lo) | unordered
}
