//! Float operations, each with its shadow: the same result in double precision.

use super::float::{self, DOUBLE};
use super::integer::Computed;
use super::trace::Incidents;
use super::undefined::finish;
use crate::check::cell::{Cell, Marks};
use crate::check::program::{Lanes, Operation};
use crate::spirv::{Glsl, Op};

/// The numbers that the operands of a float operation stand for.
#[inline]
pub fn values_of(step: &Lanes, [a, b, c]: [&Cell; 3]) -> [f64; 3] {
    let from = step.operands[0].ty;
    if step.operation == Operation::Glsl(Glsl::Ldexp) {
        return [from.decode(a.bits), step.operands[1].ty.signed(b.bits) as f64, 0.0];
    }
    [from.decode(a.bits), from.decode(b.bits), from.decode(c.bits)]
}

/// `latitude` holds the marks that the operation adds.
#[inline]
pub fn of_floats(
    step: &Lanes,
    operands: [&Cell; 3],
    values: [f64; 3],
    latitude: Marks,
    incidents: &mut Incidents,
) -> Cell {
    let (operation, from, to) = (step.operation, step.operands[0].ty, step.result.ty);
    let [a, b, c] = operands;
    let marks = (a.marks | b.marks | c.marks).inherited();
    let mut precise = values;
    if marks.has(Marks::ROUNDED) {
        precise = [a.precise(from), b.precise(from), c.precise(from)];
    }
    if operation == Operation::Glsl(Glsl::Ldexp) {
        precise[1] = values[1];
    }
    let is_free =
        (marks | latitude).has(Marks::LAX) && uses_special_value(operation, operands, values);
    let mut marks = marks | latitude | Marks::FREE.when(is_free);
    if !to.is_float() {
        let cell = finish(step, float::decide(operation, to, values), [a, b], marks, incidents);
        let is_close = marks.has(Marks::ROUNDED)
            && !matches!(float::decide(operation, to, precise),
                Computed::Value(bits) if bits & to.mask() == cell.bits);
        incidents.close_call |= is_close && !cell.is_undefined();
        incidents.decisions |= marks | Marks::FREE.when(is_close);
        return Cell { marks: cell.marks | Marks::FREE.when(is_close), ..cell };
    }
    let Computed::Value(value) = float::compute(operation, to, values) else {
        return Cell::UNDEFINED;
    };
    let mut bits = to.encode(value);
    if value.is_nan() {
        marks |= Marks::COMPUTED_NAN;
        bits = match operation {
            Operation::Core(Op::FNegate) => a.bits ^ to.sign_bit(),
            Operation::Glsl(Glsl::FAbs) => a.bits & !to.sign_bit(),
            _ => to.encode(f64::NAN),
        };
    }
    if !marks.has(Marks::ROUNDED) {
        return Cell::marked(bits, marks);
    }
    Cell::marked(bits, marks).shadowed(shadow(step, precise, value))
}

/// The result of `step` in double precision, beside its own result `value`.
fn shadow(step: &Lanes, [x, y, z]: [f64; 3], value: f64) -> f64 {
    let scaled = |nudge: f64| match float::compute(step.operation, DOUBLE, [x * nudge, y, z]) {
        Computed::Value(precise) => precise,
        _ => f64::NAN,
    };
    if step.result.ty.width != 64 || !step.latitude.has(Marks::ROUNDED) {
        return scaled(1.0);
    }
    // Nothing here is more precise than a double, so its error is found by nudging an operand.
    let [low, high] = [1.0 - 2.0 * f64::EPSILON, 1.0 + 2.0 * f64::EPSILON].map(scaled);
    if (low - value).abs() > (high - value).abs() { low } else { high }
}

/// Whether the result hangs on a NaN or on the sign of a zero that need not have arisen.
fn uses_special_value(operation: Operation, operands: [&Cell; 3], [x, y, z]: [f64; 3]) -> bool {
    let is_lax = |index: usize| operands[index].marks.has(Marks::LAX);
    let is_sensitive = match operation {
        Operation::Core(Op::FDiv) => y == 0.0 && is_lax(1),
        Operation::Core(Op::IsInf) => x.is_infinite() && is_lax(0),
        Operation::Glsl(Glsl::SmoothStep) => !(x + y + z).is_finite(),
        Operation::Glsl(Glsl::InverseSqrt | Glsl::Atan2) => x == 0.0 && is_lax(0),
        _ => false,
    };
    is_sensitive || x.is_nan() && is_lax(0) || y.is_nan() && is_lax(1) || z.is_nan() && is_lax(2)
}
