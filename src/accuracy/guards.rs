//! What a rewrite must not take from the operations that depend on a range.

use crate::egraph::ClassId;
use crate::extract::Form;
use crate::extract::Selection;
use crate::facts::{Facts, FloatFacts};
use crate::ir::Op;

fn both(old: &Facts, new: &Facts, holds: impl Fn(&FloatFacts, &FloatFacts) -> bool) -> bool {
    old.float().zip(new.float()).is_none_or(|(old, new)| holds(old, new))
}

/// Whether `new` keeps to the side of zero that `old` did, and off zero if that did.
pub fn keeps_sign(old: &Facts, new: &Facts) -> bool {
    both(old, new, |old, new| {
        (old.lo < 0.0 || new.lo >= 0.0)
            && (old.hi > 0.0 || new.hi <= 0.0)
            && (old.maybe_zero() || !new.maybe_zero())
    })
}

/// Whether `user` is as safe with the `new` range of its `operand` as with the `old` one.
pub fn is_kept(user: &Form, operand: ClassId, old: &Facts, new: &Facts) -> bool {
    let is_at = |position: usize| user.children.get(position) == Some(&operand);
    match user.op() {
        Some(Op::Sqrt | Op::RSqrt | Op::Log | Op::Log2 | Op::FRcp) => keeps_sign(old, new),
        Some(Op::Pow) if is_at(0) => keeps_sign(old, new),
        Some(Op::FDiv | Op::FMod | Op::FRem) if is_at(1) => keeps_sign(old, new),
        Some(Op::Asin | Op::Acos) => both(old, new, |old, new| {
            (old.lo < -1.0 || new.lo >= -1.0) && (old.hi > 1.0 || new.hi <= 1.0)
        }),
        Some(Op::FToU | Op::FToS) => both(old, new, |old, new| {
            new.lo.trunc() >= old.lo.trunc()
                && new.hi.trunc() <= old.hi.trunc()
                && (new.integral || !old.integral)
        }),
        // Whole numbers that stop being exact would round to their neighbours.
        Some(Op::Floor | Op::Ceil | Op::FTrunc | Op::Fract | Op::FMod | Op::FEq | Op::FUNe) => {
            both(old, new, |old, new| new.integral || !old.integral)
        }
        _ => true,
    }
}

/// Whether `class` is a new product of two sums of squares, which overflows for world-space vectors.
pub fn multiplies_squared_lengths(selection: &Selection<'_>, class: ClassId) -> bool {
    let operands = |class: ClassId, op: Op| {
        let form = selection.form(class);
        (form.op() == Some(op)).then(|| [form.children[0], form.children[1]])
    };
    let is_square = |class: ClassId| operands(class, Op::FMul).is_some_and(|[a, b]| a == b);
    let is_squared_length = |class: ClassId| {
        let is_unbounded =
            selection.graph[class].facts.float().is_some_and(|range| range.hi > 1e12);
        is_unbounded && operands(class, Op::FAdd).is_some_and(|[a, b]| is_square(a) || is_square(b))
    };
    let has_one = |class: ClassId| {
        is_squared_length(class)
            || operands(class, Op::FMul)
                .is_some_and(|factors| factors.into_iter().any(is_squared_length))
    };
    !selection.form(class).is_original
        && operands(class, Op::FMul).is_some_and(|[a, b]| a != b && has_one(a) && has_one(b))
}
