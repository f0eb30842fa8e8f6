//! Applies scalar operations to cells, and keeps their marks.

use super::float::{self, DOUBLE};
use super::integer::{self, Computed};
use super::trace::Incidents;
use super::undefined;
use crate::check::cell::{Cell, Kind, Marks, Scalar, is_ordinary};
use crate::check::program::{Lanes, Operation, Span};
use crate::check::random::mix;
use crate::spirv::{Glsl, Op};

/// Whether [`apply`] knows this operation.
pub fn is_lanewise(operation: Operation) -> bool {
    operation == Operation::Core(Op::Select)
        || !matches!(integer::compute(operation, Scalar::WORD, [0; 4]), Computed::Unknown)
        || !matches!(float::compute(operation, DOUBLE, [0.0; 3]), Computed::Unknown)
        || !matches!(float::decide(operation, Scalar::WORD, [0.0; 3]), Computed::Unknown)
        || integer::to_float(operation, Scalar::WORD, DOUBLE, 0).is_some()
}

#[inline]
pub fn apply(step: &Lanes, cells: &mut [Cell], incidents: &mut Incidents) {
    let (from, to) = (step.operands[0].ty, step.result.ty);
    for lane in 0..step.result.count {
        let at = |index: usize| {
            let span = &step.operands[index];
            &cells[(span.start + if span.count == 1 { 0 } else { lane }) as usize]
        };
        let operands = [at(0), at(1), at(2), at(3)];
        let [a, b, c, d] = operands;
        let marks = (a.marks | b.marks | c.marks | d.marks).inherited();
        let result = if step.operation == Operation::Core(Op::Select) {
            select(to, a, [b, c])
        } else if marks.has(Marks::UNDEFINED) {
            undefined_operand(step, operands, marks, incidents)
        } else if from.is_float() {
            of_floats(step, [a, b, c], marks, incidents)
        } else if to.is_float() {
            let bits = integer::to_float(step.operation, from, to, a.bits).unwrap_or(0);
            let is_extreme = marks.has(Marks::LARGE) && !is_ordinary(to.decode(bits));
            Cell::marked(bits, marks | Marks::EXTREME.when(is_extreme) | step.latitude)
        } else {
            let computed = integer::compute(step.operation, from, [a.bits, b.bits, c.bits, d.bits]);
            let is_fragile = matches!(step.operation, Operation::Core(Op::SRem | Op::SMod))
                && (a.bits | b.bits) & from.sign_bit() != 0;
            incidents.negative_remainder |= is_fragile;
            let marks = marks | Marks::NEGATIVE_REMAINDER.when(is_fragile);
            finish(step, computed, [a, b], marks, incidents)
        };
        cells[(step.result.start + lane) as usize] = result;
    }
}

fn select(ty: Scalar, condition: &Cell, arms: [&Cell; 2]) -> Cell {
    if condition.is_undefined() {
        return undefined::select(ty, condition, arms);
    }
    let chosen = arms[usize::from(condition.bits == 0)];
    Cell { marks: chosen.marks | condition.marks.inherited(), ..*chosen }
}

/// An undefined value may be just the one that an instruction cannot take.
#[cold]
fn undefined_operand(
    step: &Lanes,
    operands: [&Cell; 4],
    marks: Marks,
    incidents: &mut Incidents,
) -> Cell {
    use Op::{ConvertFToS, ConvertFToU, SDiv, SMod, SRem, UDiv, UMod};
    if let Operation::Core(op @ (UDiv | UMod | SDiv | SRem | SMod | ConvertFToU | ConvertFToS)) =
        step.operation
        && (operands[1].is_undefined() || operands[1].bits == 0)
    {
        incidents.undefined_behaviour.get_or_insert(op);
    }
    undefined::apply(step, operands, marks)
}

#[inline]
fn finish(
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
    undefined::any_value(step.result.ty, mix(a.bits, b.bits), marks)
}

fn of_floats(step: &Lanes, operands: [&Cell; 3], marks: Marks, incidents: &mut Incidents) -> Cell {
    let (operation, from, to) = (step.operation, step.operands[0].ty, step.result.ty);
    let [a, b, c] = operands;
    let mut values = [from.decode(a.bits), from.decode(b.bits), from.decode(c.bits)];
    let mut precise = values;
    if marks.has(Marks::ROUNDED) {
        precise = [a.precise(from), b.precise(from), c.precise(from)];
    }
    if operation == Operation::Glsl(Glsl::Ldexp) {
        let exponent = step.operands[1].ty.signed(b.bits) as f64;
        (values[1], values[2], precise[1]) = (exponent, 0.0, exponent);
    }
    let is_free =
        (marks | step.latitude).has(Marks::LAX) && uses_special_value(operation, operands, values);
    let mut marks = marks | step.latitude | Marks::FREE.when(is_free);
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

pub fn bitcast(to: Span, from: Span, cells: &mut [Cell]) {
    let (to_width, from_width) = (u32::from(to.ty.width), u32::from(from.ty.width));
    for lane in 0..to.count {
        let first = lane * to_width;
        let mut result = cells[(from.start + first / from_width) as usize];
        if to_width == from_width {
            result.marks = result.marks.without(Marks::SOME_VALUE.when(to.ty.is_float()));
            let is_punned = from.ty.is_float() || result.marks.has(Marks::FLOAT_BITS);
            result.marks = result.marks.without(Marks::FLOAT_BITS)
                | Marks::FLOAT_BITS.when(is_punned && !to.ty.is_float())
                | free_bits(&result, from.ty).when(!to.ty.is_float());
        } else {
            result = Cell::new(0);
            for filled in (0..to_width).step_by(from_width as usize) {
                let Some(part) = cells[from.range()].get(((first + filled) / from_width) as usize)
                else {
                    break;
                };
                result.bits |= part.bits >> ((first + filled) % from_width) << filled;
                result.marks |= part.marks.inherited() | free_bits(part, from.ty);
            }
            result.bits &= to.ty.mask();
        }
        if to.ty.is_float() && !from.ty.is_float() && !result.marks.has(Marks::SHADOWED) {
            result.marks |= Marks::EXTREME.when(!is_ordinary(to.ty.decode(result.bits)));
        }
        cells[(to.start + lane) as usize] = result;
    }
}

/// Marks the bits of a float as free where its value does not settle them.
fn free_bits(cell: &Cell, ty: Scalar) -> Marks {
    let is_lax_special = || {
        let value = ty.decode(cell.bits);
        cell.marks.has(Marks::LAX) && (value == 0.0 || !value.is_finite())
    };
    Marks::FREE
        .when(ty.kind == Kind::Float && (cell.marks.has(Marks::COMPUTED_NAN) || is_lax_special()))
}
