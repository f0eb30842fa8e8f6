//! What a branch condition says about the values that it was computed from.

use smallvec::{SmallVec, smallvec};

use crate::facts::rounding::{Toward, min_normal};
use crate::facts::transfer::compare::{EQUAL, GREATER, LESS, Orders, UNORDERED, accepted_orders};
use crate::facts::{Facts, FloatFacts, IntFacts, Relation, transfer};
use crate::ir::{Flags, Node, Op, Ty, Value};

const INFINITY: f64 = f64::INFINITY;

/// What must hold for control to take an edge.
#[derive(Clone)]
pub enum Guard {
    OneOf(Value, SmallVec<[u64; 2]>),
    NoneOf(Value, SmallVec<[u64; 2]>),
}

impl Guard {
    pub fn subject(&self) -> Value {
        let (Guard::OneOf(value, _) | Guard::NoneOf(value, _)) = self;
        *value
    }

    /// The part of `subject` that passes, if there is any.
    pub fn admitted(&self, subject: &Facts) -> Option<Facts> {
        let Some(&known) = subject.int() else { return Some(*subject) };
        let admitted = match self {
            Guard::OneOf(_, labels) => labels
                .iter()
                .filter(|&&label| known.contains(label))
                .map(|&label| IntFacts::exactly(known.ty, label))
                .reduce(|a, b| a.join(&b)),
            Guard::NoneOf(_, labels) => {
                let mut labels = labels.clone();
                labels.sort_unstable();
                let from_both_ends = labels.iter().chain(labels.iter().rev());
                from_both_ends.copied().try_fold(known, |rest, label| rest.without(label))
            }
        };
        admitted.map(Facts::from)
    }
}

/// Limits on operands, by position.
type Limits = SmallVec<[(usize, Facts); 2]>;

/// What must hold of the operands of `node` if its result has the facts `result`.
/// `None` means that it cannot have them.
pub fn operand_limits(node: &Node, result: &Facts, args: &[Facts]) -> Option<Limits> {
    let inverse =
        |op, with: &[Facts]| transfer(op, args[0].ty(), Flags::NONE, with, Relation::Unrelated);
    let truth = result.int().and_then(IntFacts::as_const).map(|bits| bits != 0);
    if let (Some(accepted), Some(truth)) = (accepted_orders(node.op), truth) {
        let orders = if truth { accepted } else { !accepted & 15 };
        let is_signed = matches!(node.op, Op::SLt | Op::SLe);
        let mirrored =
            orders & (EQUAL | UNORDERED) | (orders & LESS) << 2 | (orders & GREATER) >> 2;
        return Some(smallvec![
            (0, ordered(&args[0], orders, &args[1], is_signed)?),
            (1, ordered(&args[1], mirrored, &args[0], is_signed)?),
        ]);
    }
    let ty = args[0].ty();
    Some(match (node.op, truth) {
        (Op::Not | Op::INeg, _) => smallvec![(0, inverse(node.op, &[*result]))],
        (Op::FNeg, _) => smallvec![(0, result.float()?.with_subnormals().negated().into())],
        (Op::ZExt | Op::SExt, _) => smallvec![(0, inverse(Op::Trunc, &[*result]))],
        (Op::IAdd, _) => smallvec![(0, inverse(Op::ISub, &[*result, args[1]]))],
        (Op::ISub, _) => smallvec![(0, inverse(Op::IAdd, &[*result, args[1]]))],
        (Op::Xor, _) => smallvec![(0, inverse(Op::Xor, &[*result, args[1]]))],
        (Op::FAbs, _) => {
            let magnitude = result.float()?.with_subnormals();
            smallvec![(0, magnitude.join(&magnitude.negated()).into())]
        }
        (Op::And | Op::Or, _) => {
            let (result, any) = (result.int()?, IntFacts::any(ty));
            let limit = |other: &IntFacts| match node.op {
                Op::And => any.with_bits(result.zeros & other.ones, result.ones),
                _ => any.with_bits(result.zeros, result.ones & other.zeros),
            };
            let limit = |other: usize| limit(args[other].int()?).tightened().map(Facts::from);
            smallvec![(0, limit(1)?), (1, limit(0)?)]
        }
        (Op::Select, _) => match [1, 2].map(|arm| args[arm].meet(result).is_some()) {
            [true, true] => Limits::new(),
            [is_first, _] => {
                let condition = IntFacts::exactly(Ty::Bool, is_first.into());
                smallvec![(0, condition.into()), (2 - usize::from(is_first), *result)]
            }
        },
        (Op::IsNan, Some(false)) => smallvec![(0, FloatFacts::any(ty).with_nan(false).into())],
        (Op::IsInf, Some(false)) => {
            let largest = Toward::Down.round(ty, f64::MAX);
            smallvec![(0, FloatFacts::between(ty, -largest, largest).with_nan(true).into())]
        }
        _ => Limits::new(),
    })
}

/// The part of `x` that stands in one of `orders` to some value of `other`.
fn ordered(x: &Facts, orders: Orders, other: &Facts, is_signed: bool) -> Option<Facts> {
    match (x.int(), other.int()) {
        (Some(x), Some(other)) => ordered_int(x, orders, other, is_signed).map(Facts::from),
        _ => ordered_float(x.float()?, orders, &other.float()?.flushed()).map(Facts::from),
    }
}

fn ordered_int(x: &IntFacts, orders: Orders, other: &IntFacts, signed: bool) -> Option<IntFacts> {
    let is_strict = orders & EQUAL == 0;
    let limited = match (orders & (LESS | GREATER), signed) {
        (0, _) => return x.meet(other),
        (LESS, false) => x.unsigned_within(0, other.umax.checked_sub(is_strict.into())?),
        (LESS, true) => x.signed_within(i64::MIN, other.smax.checked_sub(is_strict.into())?),
        (GREATER, false) => x.unsigned_within(other.umin.checked_add(is_strict.into())?, u64::MAX),
        (GREATER, true) => x.signed_within(other.smin.checked_add(is_strict.into())?, i64::MAX),
        _ => return other.as_const().map_or(Some(*x), |excluded| x.without(excluded)),
    };
    limited.tightened()
}

fn ordered_float(x: &FloatFacts, orders: Orders, other: &FloatFacts) -> Option<FloatFacts> {
    let is_unordered = orders & UNORDERED != 0;
    if is_unordered && other.maybe_nan {
        return Some(*x);
    }
    let (ty, mut seen) = (x.ty, FloatFacts::nothing(x.ty).with_integral(false));
    if orders & LESS != 0 && other.hi > -INFINITY {
        seen = seen.including(-INFINITY, Toward::Down.round(ty, other.hi.next_down()));
    }
    if orders & GREATER != 0 && other.lo < INFINITY {
        seen = seen.including(Toward::Up.round(ty, other.lo.next_up()), INFINITY);
    }
    if orders & EQUAL != 0 {
        seen = seen.including(other.lo, other.hi);
    }
    // A comparison may take any subnormal for a zero, which stands in that order to the other.
    let admits_zero = orders & LESS != 0 && other.hi > 0.0
        || orders & GREATER != 0 && other.lo < 0.0
        || orders & EQUAL != 0 && other.least == 0.0;
    if admits_zero {
        seen = seen.including(-min_normal(ty), min_normal(ty));
    }
    x.meet(&seen.with_nan(is_unordered))
}
