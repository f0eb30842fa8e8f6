//! Bitwise operations, shifts and bitfields. `None` means that the operation is never defined.

use super::int::{between, not, union};
use crate::facts::IntFacts;
use crate::facts::int::{fill, low_bits};
use crate::ir::{Const, Op, Ty};

/// The narrowest signed range of whole bits around both, which no bitwise operation leaves.
fn same_sign_run(a: &IntFacts, b: &IntFacts) -> IntFacts {
    let most = fill((!a.smin).max(a.smax).max(!b.smin).max(b.smax) as u64) as i64;
    IntFacts::any(a.ty).signed_within(!most, most)
}

pub fn and(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let is_kept = |x: &IntFacts, mask: &IntFacts| x.zeros | mask.ones == x.ty.ones();
    match () {
        _ if is_kept(a, b) => Some(*a),
        _ if is_kept(b, a) => Some(*b),
        _ => same_sign_run(a, b)
            .unsigned_within(0, a.umax.min(b.umax))
            .with_bits(a.zeros | b.zeros, a.ones & b.ones)
            .tightened(),
    }
}

pub fn or(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    let either = not(&and(&not(a), &not(b))?);
    either.unsigned_within(0, a.umax.saturating_add(b.umax)).tightened()
}

pub fn xor(a: &IntFacts, b: &IntFacts) -> Option<IntFacts> {
    same_sign_run(a, b)
        .unsigned_within(0, a.umax.saturating_add(b.umax))
        .with_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
        .tightened()
}

/// The values of `count` that are at most `limit`.
fn counts(count: &IntFacts, limit: u32) -> impl Iterator<Item = u32> {
    (count.umin..=count.umax.min(limit.into())).filter(|&n| count.contains(n)).map(|n| n as u32)
}

pub fn shift(op: Op, a: &IntFacts, count: &IntFacts) -> Option<IntFacts> {
    union(counts(count, a.ty.width() - 1).map(|count| shift_by(op, a, count)))
}

fn shift_by(op: Op, a: &IntFacts, count: u32) -> Option<IntFacts> {
    let any = IntFacts::any(a.ty);
    let arithmetic = |bits| (Const::new(a.ty, bits).as_signed() >> count) as u64;
    let shifted = match op {
        Op::Shl => any
            .wrapped_within(i128::from(a.umin) << count, i128::from(a.umax) << count)
            .wrapped_within(i128::from(a.smin) << count, i128::from(a.smax) << count)
            .with_bits(a.zeros << count | low_bits(count), a.ones << count),
        Op::LShr => any
            .unsigned_within(a.umin >> count, a.umax >> count)
            .with_bits(a.zeros >> count, a.ones >> count),
        _ => any
            .signed_within(a.smin >> count, a.smax >> count)
            .with_bits(arithmetic(a.zeros), arithmetic(a.ones)),
    };
    shifted.tightened()
}

/// Runs of `count` ones, from bit zero.
fn runs(ty: Ty, count: &IntFacts) -> Option<IntFacts> {
    union(counts(count, ty.width()).map(|count| Some(IntFacts::exactly(ty, low_bits(count)))))
}

pub fn extract(op: Op, base: &IntFacts, offset: &IntFacts, count: &IntFacts) -> Option<IntFacts> {
    let (ty, field) = (base.ty, shift(Op::LShr, base, offset));
    let of_width = |count: u32| match op {
        _ if count == 0 => Some(IntFacts::exactly(ty, 0)),
        Op::UBfe => and(&field?, &IntFacts::exactly(ty, low_bits(count))),
        _ => {
            shift_by(Op::AShr, &shift_by(Op::Shl, &field?, ty.width() - count)?, ty.width() - count)
        }
    };
    let room = u64::from(ty.width()).checked_sub(offset.umin)?;
    union(counts(count, room as u32).map(of_width))
}

pub fn insert(
    base: &IntFacts,
    field: &IntFacts,
    offset: &IntFacts,
    count: &IntFacts,
) -> Option<IntFacts> {
    let inserted = || {
        let mask = shift(Op::Shl, &runs(base.ty, count)?, offset)?;
        or(&and(base, &not(&mask))?, &and(&shift(Op::Shl, field, offset)?, &mask)?)
    };
    union([inserted(), count.contains(0).then_some(*base)].into_iter())
}

pub fn mask(count: &IntFacts, offset: &IntFacts) -> Option<IntFacts> {
    let wrapped = |x| and(x, &IntFacts::exactly(Ty::I32, 31));
    shift(Op::Shl, &runs(Ty::I32, &wrapped(count)?)?, &wrapped(offset)?)
}

pub fn count(a: &IntFacts) -> Option<IntFacts> {
    let least = a.ones.count_ones().max((a.umin > 0).into());
    between(a.ty, least.into(), (a.ty.width() - a.zeros.count_ones()).into())
}

pub fn reverse(a: &IntFacts) -> Option<IntFacts> {
    let reversed = |bits: u64| bits.reverse_bits() >> (64 - a.ty.width());
    IntFacts::any(a.ty).with_bits(reversed(a.zeros), reversed(a.ones)).tightened()
}

/// The position of the highest set bit, or -1.
fn highest(bits: u64) -> i128 {
    bits.checked_ilog2().map_or(-1, i128::from)
}

pub fn find_lowest(a: &IntFacts) -> Option<IntFacts> {
    let last = highest(a.umax).min(a.ones.trailing_zeros().into());
    between(a.ty, if a.umin == 0 { -1 } else { a.zeros.trailing_ones().into() }, last)
}

pub fn find_highest(a: &IntFacts) -> Option<IntFacts> {
    between(a.ty, highest(a.umin), highest(a.umax))
}

pub fn find_highest_signed(a: &IntFacts) -> Option<IntFacts> {
    let part = |(lo, hi): (i128, i128)| {
        let (lo, hi) = if lo < 0 { (!hi, !lo) } else { (lo, hi) };
        between(a.ty, highest(lo as u64), highest(hi as u64))
    };
    union(a.signed_halves().map(part))
}
