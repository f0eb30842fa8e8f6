//! Applies scalar operations to cells, and keeps their marks.

use super::float::{self, DOUBLE};
use super::integer::{self, Computed};
use super::promise::{Tracker, Tracking};
use super::radius::Rounding;
use super::shadow::{of_floats, values_of};
use super::trace::Incidents;
use super::undefined;
use crate::check::cell::{Cell, Kind, Marks, Scalar, is_ordinary};
use crate::check::program::{Lanes, Operation, Span};
use crate::spirv::Op;

/// Whether [`apply`] knows this operation.
pub fn is_lanewise(operation: Operation) -> bool {
    operation == Operation::Core(Op::Select)
        || !matches!(integer::compute(operation, Scalar::WORD, [0; 4]), Computed::Unknown)
        || !matches!(float::compute(operation, DOUBLE, [0.0; 3]), Computed::Unknown)
        || !matches!(float::decide(operation, Scalar::WORD, [0.0; 3]), Computed::Unknown)
        || integer::to_float(operation, Scalar::WORD, DOUBLE, 0).is_some()
}

#[inline]
pub fn apply(step: &Lanes, cells: &mut [Cell], tracker: &mut Tracker, incidents: &mut Incidents) {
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
        } else if from.is_float() && tracker.tracking != Tracking::Latitude {
            tracker.apply(step, [a, b, c], incidents)
        } else if from.is_float() {
            of_floats(step, [a, b, c], values_of(step, [a, b, c]), step.latitude, incidents)
        } else if to.is_float() {
            of_integer(step, a.bits, marks)
        } else {
            let computed = integer::compute(step.operation, from, [a.bits, b.bits, c.bits, d.bits]);
            let is_fragile = matches!(step.operation, Operation::Core(Op::SRem | Op::SMod))
                && (a.bits | b.bits) & from.sign_bit() != 0;
            incidents.negative_remainder |= is_fragile;
            let marks = marks | Marks::NEGATIVE_REMAINDER.when(is_fragile);
            undefined::finish(step, computed, [a, b], marks, incidents)
        };
        cells[(step.result.start + lane) as usize] = result;
    }
}

fn of_integer(step: &Lanes, bits: u64, marks: Marks) -> Cell {
    let to = step.result.ty;
    let bits = integer::to_float(step.operation, step.operands[0].ty, to, bits).unwrap_or(0);
    let value = to.decode(bits);
    let is_extreme = marks.has(Marks::LARGE) && !is_ordinary(value);
    let cell = Cell::marked(bits, marks | Marks::EXTREME.when(is_extreme) | step.latitude);
    if !step.latitude.has(Marks::ROUNDED) {
        return cell;
    }
    // An unpacked fraction may become a product with a rounded reciprocal.
    cell.shadowed(value).within(2.0 * Rounding::of(to).unit * value.abs())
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
        && !undefined::is_safe_divisor(op, step.operands[1].ty, operands[1])
    {
        incidents.undefined_behaviour.get_or_insert(op);
    }
    undefined::apply(step, operands, marks)
}

pub fn bitcast(to: Span, from: Span, cells: &mut [Cell], tracking: Tracking) {
    let is_step = tracking != Tracking::Latitude && from.ty.is_float();
    let seen = |cell: Cell| {
        let mut cell = if is_step && tracking == Tracking::Bound { cell.held() } else { cell };
        cell.marks |= Marks::FREE.when(is_step && cell.radius() > 0.0);
        cell
    };
    let (to_width, from_width) = (u32::from(to.ty.width), u32::from(from.ty.width));
    for lane in 0..to.count {
        let first = lane * to_width;
        let mut result = seen(cells[(from.start + first / from_width) as usize]);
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
                let part = &seen(*part);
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
    (Marks::FREE | Marks::DETACHED)
        .when(ty.kind == Kind::Float && (cell.marks.has(Marks::COMPUTED_NAN) || is_lax_special()))
}
