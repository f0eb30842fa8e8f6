//! Integers that are undefined, but still some value.
//!
//! Each carries one value that it may have, and bounds on them all. The new module's value is held
//! to the original's bounds, so that loose bounds can hide a difference but never make one.

use super::integer::{self, Computed};
use super::trace::Incidents;
use crate::check::cell::{Bounds, Cell, Kind, Marks, Scalar};
use crate::check::program::{Lanes, Operation};
use crate::check::random::mix;
use crate::spirv::{Glsl, Op};

/// The least and the greatest value, read as signed or as unsigned.
type Interval = [i128; 2];

/// An undefined result of type `ty`. `seed` picks its value.
pub fn any_value(ty: Scalar, seed: u64, marks: Marks) -> Cell {
    match ty.kind {
        Kind::Signed | Kind::Unsigned | Kind::Bool => {
            Cell::some_value(mix(seed, 0) & ty.mask(), Bounds::all(ty), marks)
        }
        _ => Cell::UNDEFINED,
    }
}

/// The cell for what an operation computed, which may be undefined.
#[inline]
pub fn finish(
    step: &Lanes,
    computed: Computed<u64>,
    [a, b]: [&Cell; 2],
    marks: Marks,
    incidents: &mut Incidents,
) -> Cell {
    match (computed, step.operation) {
        (Computed::Value(bits), _) => return Cell::marked(bits & step.result.ty.mask(), marks),
        (Computed::UndefinedBehaviour, Operation::Core(op)) => {
            incidents.undefined_behaviour.get_or_insert(op);
            // Devices give some value for a float that does not fit, and shaders bound it.
            if !step.operands[0].ty.is_float() {
                return Cell::UNDEFINED;
            }
        }
        (Computed::UndefinedValue, _) => {}
        _ => return Cell::UNDEFINED,
    }
    any_value(step.result.ty, mix(a.bits, b.bits), marks)
}

/// An operation other than a select, some of whose operands are undefined.
pub fn apply(step: &Lanes, operands: [&Cell; 4], marks: Marks) -> Cell {
    let (from, to) = (step.operands[0].ty, step.result.ty);
    let is_fragile = matches!(step.operation, Operation::Core(Op::SRem | Op::SMod));
    if from.is_float() || is_fragile || operands.iter().any(|cell| cell.is_poison()) {
        return Cell::UNDEFINED;
    }
    let values = operands.map(|cell| cell.bits);
    match integer::compute(step.operation, from, values) {
        Computed::Value(bits) => {
            let bounds = interval(step, operands).map_or(Bounds::all(to), |all| wrapped(to, all));
            Cell::some_value(bits & to.mask(), bounds, marks)
        }
        Computed::UndefinedValue => any_value(to, mix(values[0], values[1]), marks),
        _ => Cell::UNDEFINED,
    }
}

/// A select whose condition is undefined.
pub fn select(ty: Scalar, condition: &Cell, arms: [&Cell; 2]) -> Cell {
    let is_integer = matches!(ty.kind, Kind::Signed | Kind::Unsigned | Kind::Bool);
    if !is_integer || condition.is_poison() || arms.iter().any(|arm| arm.is_poison()) {
        return Cell::UNDEFINED;
    }
    let [a, b] = arms.map(|arm| unsigned(ty, arm));
    let marks = (condition.marks | arms[0].marks | arms[1].marks).inherited();
    let bounds = wrapped(ty, [a[0].min(b[0]), a[1].max(b[1])]);
    Cell::some_value(arms[usize::from(condition.bits == 0)].bits, bounds, marks)
}

/// Whether every value that `index` may have is below `count`.
pub fn is_below(ty: Scalar, index: &Cell, count: u32) -> bool {
    let [low, high] = signed(ty, index);
    low >= 0 && high < count.into()
}

/// Whether `op` is a division that takes every value that `divisor` may have.
pub fn is_safe_divisor(op: Op, ty: Scalar, divisor: &Cell) -> bool {
    match op {
        _ if divisor.is_poison() => false,
        Op::UDiv | Op::UMod => unsigned(ty, divisor)[0] > 0,
        Op::SDiv | Op::SRem | Op::SMod => {
            let [low, high] = signed(ty, divisor);
            low > 0 || high < -1
        }
        _ => false,
    }
}

fn wrapped(ty: Scalar, [low, high]: Interval) -> Bounds {
    match high - low {
        span if span >= ty.mask().into() => Bounds::all(ty),
        span => Bounds { first: low as u64 & ty.mask(), span: span as u64 },
    }
}

fn unsigned(ty: Scalar, cell: &Cell) -> Interval {
    let Bounds { first, span } = cell.bounds(ty);
    let [low, span, most] = [first, span, ty.mask()].map(i128::from);
    if low + span <= most { [low, low + span] } else { [0, most] }
}

fn signed(ty: Scalar, cell: &Cell) -> Interval {
    let Bounds { first, span } = cell.bounds(ty);
    let (low, span, half) = (i128::from(ty.signed(first)), i128::from(span), ty.sign_bit().into());
    if low + span < half { [low, low + span] } else { [-half, half - 1] }
}

/// Bounds on the result before it is cut to its width, if it is never undefined anew.
fn interval(step: &Lanes, operands: [&Cell; 4]) -> Option<Interval> {
    let width = i128::from(step.operands[0].ty.width);
    let [a, b, c] = [0, 1, 2].map(|at| unsigned(step.operands[at].ty, operands[at]));
    let [sa, sb, sc] = [0, 1, 2].map(|at| signed(step.operands[at].ty, operands[at]));
    let min = |x: Interval, y: Interval| [x[0].min(y[0]), x[1].min(y[1])];
    let max = |x: Interval, y: Interval| [x[0].max(y[0]), x[1].max(y[1])];
    let is_field = b[1] + c[1] <= width;
    Some(match step.operation {
        Operation::Glsl(Glsl::UMin) => min(a, b),
        Operation::Glsl(Glsl::UMax) => max(a, b),
        Operation::Glsl(Glsl::SMin) => min(sa, sb),
        Operation::Glsl(Glsl::SMax) => max(sa, sb),
        Operation::Glsl(Glsl::UClamp) if b[1] <= c[0] => min(max(a, b), c),
        Operation::Glsl(Glsl::SClamp) if sb[1] <= sc[0] => min(max(sa, sb), sc),
        Operation::Glsl(_) => return None,
        Operation::Core(op) => match op {
            Op::IAdd => [a[0] + b[0], a[1] + b[1]],
            Op::ISub => [a[0] - b[1], a[1] - b[0]],
            Op::IMul => [a[0].checked_mul(b[0])?, a[1].checked_mul(b[1])?],
            Op::UDiv if b[0] > 0 => [a[0] / b[1], a[1] / b[0]],
            Op::UMod if b[0] > 0 => [0, a[1].min(b[1] - 1)],
            Op::BitwiseAnd => [0, a[1].min(b[1])],
            Op::BitwiseOr | Op::BitwiseXor => [0, (1 << (128 - (a[1] | b[1]).leading_zeros())) - 1],
            Op::ShiftLeftLogical if b[1] < width => [a[0] << b[0], a[1] << b[1]],
            Op::ShiftRightLogical if b[1] < width => [a[0] >> b[1], a[1] >> b[0]],
            Op::ShiftRightArithmetic if b[1] < width && b[0] == b[1] => sa.map(|end| end >> b[0]),
            Op::BitFieldUExtract if is_field => [0, (1 << c[1]) - 1],
            Op::BitFieldSExtract if is_field => [-(1 << c[1] >> 1), ((1 << c[1]) - 1) >> 1],
            Op::UConvert => a,
            Op::SConvert => sa,
            _ => return None,
        },
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::program::{Hold, Span};

    #[test]
    fn bounds_hold_every_value() {
        use {Glsl::*, Op::*};
        let core = [IAdd, ISub, IMul, UDiv, UMod, BitwiseAnd, BitwiseOr, BitwiseXor, SConvert];
        let shifts = [ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
        let core = core.into_iter().chain(shifts).chain([BitFieldUExtract, BitFieldSExtract]);
        let extended = [UMin, UMax, SMin, SMax, UClamp, SClamp].map(Operation::from);
        let mut random = fastrand::Rng::with_seed(0);
        for operation in core.map(Operation::from).chain(extended) {
            let mut bounded = 0;
            for _ in 0..4000 {
                let ty = Scalar::new(Kind::Unsigned, random.choice([8, 64]).unwrap());
                let span = Span { start: 0, count: 1, ty };
                let cells = [(); 4].map(|()| {
                    let mut number = || (random.i8(..) >> random.u8(..8)) as u64 & ty.mask();
                    let bounds = Bounds { first: number(), span: number() & number() & number() };
                    let bits = bounds.first.wrapping_add(random.u64(..=bounds.span)) & ty.mask();
                    Cell::some_value(bits, bounds, Marks::NONE)
                });
                let step = Lanes {
                    operation,
                    result: span,
                    operands: [span; 4],
                    latitude: Marks::NONE,
                    hold: Hold::Nothing,
                };
                let result = apply(&step, cells.each_ref(), Marks::NONE);
                assert!(result.bounds(ty).contains(ty, result.bits), "{operation:?} {cells:?}");
                bounded += u32::from(result.bounds(ty) != Bounds::all(ty));
            }
            assert!(bounded > 50, "{operation:?}");
        }
    }
}
