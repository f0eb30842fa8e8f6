//! What `--float module` promises about the result of each float operation.

use super::cancellation::{Cancelled, cancelled};
use super::float;
use super::integer::Computed;
use super::radius::{Ball, Rounding};
use super::shadow::{of_floats, values_of};
use super::tape::{Node, Operand, Tape};
use super::trace::Incidents;
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::program::{Hold, Lanes, Operation, is_between};
use crate::spirv::{Glsl, Op};

/// A computed value beyond this, or below its reciprocal, may overflow or be flushed once it is
/// regrouped. Three factors within it cannot. A wider range judges more, but risks false alarms.
const WIDEST: f64 = (1u64 << 40) as f64;
const WIDEST_HALF: f64 = 8192.0;
/// A sum of uniform values that is this much smaller than its terms earns the run a second look.
const DEEP_CANCELLATION: f64 = 64.0;

/// What a run keeps track of beside values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tracking {
    /// The latitude that was decoded, if any.
    #[default]
    Latitude,
    /// Also the radius of each float, and the tape.
    Bound,
    /// The radius, where sums and products take uniform operands as exact.
    NoiseBound,
    /// In the new module, the result in double precision from uniform values as they are rounded.
    Noise,
}

#[derive(Default)]
pub struct Tracker {
    pub tracking: Tracking,
    pub tape: Tape,
    /// Whether invocations may have branched apart.
    pub is_divergent: bool,
}

impl Tracker {
    /// A float operation, under any tracking but that of latitude alone.
    #[inline]
    pub fn apply(&mut self, step: &Lanes, cells: [&Cell; 3], incidents: &mut Incidents) -> Cell {
        let is_bound = self.tracking == Tracking::Bound;
        let varying = (cells[0].marks | cells[1].marks | cells[2].marks) & Marks::VARYING
            | Marks::VARYING.when(self.is_divergent && self.tracking != Tracking::Noise);
        let is_varying = varying != Marks::NONE;
        let is_ring = matches!(step.operation, Operation::Core(Op::FAdd | Op::FSub | Op::FMul));
        let changed;
        let cells = if is_bound && step.hold != Hold::Nothing {
            changed = cells.map(|cell| cell.held());
            changed.each_ref()
        } else if !is_bound && is_varying && is_ring {
            changed = cells.map(|&cell| match cell.marks.has(Marks::VARYING | Marks::FREE) {
                true => cell,
                false => cell.settled(),
            });
            changed.each_ref()
        } else {
            cells
        };
        let latitude = match step.hold {
            _ if !is_bound => Marks::ROUNDED,
            Hold::Everything => step.latitude.without(Marks::ROUNDED),
            _ => step.latitude,
        };
        let values = values_of(step, cells);
        let mut cell = of_floats(step, cells, values, latitude | varying, incidents);
        if self.tracking == Tracking::Noise {
            return if is_varying { cell } else { cell.settled() };
        }
        if cell.is_undefined() {
            return cell;
        }
        let balls = [0, 1, 2].map(|at| Ball { value: values[at], radius: cells[at].radius() });
        let operands = [0, 1, 2].map(|at| Operand::of(cells[at], values[at]));
        let (operation, ty, to) = (step.operation, step.operands[0].ty, step.result.ty);
        let mut is_residue = false;
        if !to.is_float() {
            let free = Marks::FREE.when(is_close(step, balls));
            incidents.decisions |= free;
            cell.marks |= free;
        } else {
            cell = bounded(operation, to, balls, cell);
        }
        if let Operation::Core(op @ (Op::FAdd | Op::FSub)) = operation {
            let value = to.decode(cell.bits);
            incidents.uniform_cancellation |=
                !is_varying && value.abs() * DEEP_CANCELLATION < values[0].abs();
            let is_mostly_error =
                (value - cell.precise(to)).abs() >= Rounding::of(to).unit * value.abs();
            if is_mostly_error && is_bound && !cell.marks.has(Marks::FREE) {
                let found = cancelled(&self.tape, op, operands);
                is_residue = found == Cancelled::EveryTerm;
                if found != Cancelled::Nothing {
                    cell = cell.shadowed(value);
                }
            }
        }
        cell.at_node(self.tape.push(Node::Computed { operation, ty, operands, is_residue }))
    }
}

/// Whether a comparison or a conversion could go another way.
fn is_close(step: &Lanes, [x, y, _]: [Ball; 3]) -> bool {
    if is_between(step.operation.opcode(), Op::FOrdEqual, Op::FUnordGreaterThanEqual) {
        return x.touches(y);
    }
    x.crosses(|x| match float::decide(step.operation, step.result.ty, [x; 3]) {
        Computed::Value(bits) => Some(bits),
        _ => None,
    })
}

/// Gives a float result its radius, and marks it if it is out of the promised range.
#[inline]
fn bounded(operation: Operation, ty: Scalar, balls: [Ball; 3], mut cell: Cell) -> Cell {
    use Glsl::{Exp, Exp2, FAbs, FClamp, FMax, FMin, NClamp, NMax, NMin, Pow};
    let (value, rounding) = (ty.decode(cell.bits), Rounding::of(ty));
    let is_rounded = cell.marks.has(Marks::SHADOWED);
    let mut radius = if is_rounded { rounding.radius(operation, balls, value) } else { 0.0 };
    let (size, widest) = (value.abs(), if ty.width == 16 { WIDEST_HALF } else { WIDEST });
    if !(1.0 / widest..=widest).contains(&size) {
        let is_lost = |[x, y, _]: [Ball; 3]| match operation {
            Operation::Core(Op::FAdd | Op::FSub) => false,
            Operation::Core(Op::FMul) => x.value != 0.0 && y.value != 0.0,
            Operation::Core(Op::FDiv | Op::FConvert) => x.value != 0.0,
            _ => false,
        };
        let is_extreme = match operation {
            _ if !size.is_finite() => true,
            // The shader provides for its own guards, and for the range of an exponential.
            Operation::Core(Op::FNegate)
            | Operation::Glsl(FAbs | FMin | FMax | FClamp | NMin | NMax | NClamp) => false,
            Operation::Glsl(Exp | Exp2 | Pow) => size * rounding.flush() > 1.0,
            _ if size > widest => true,
            _ if size == 0.0 && !is_lost(balls) => false,
            _ => {
                radius += 2.0 * size + rounding.flush();
                !is_rounded
            }
        };
        cell.marks |= Marks::EXTREME.when(is_extreme);
    }
    if is_rounded { cell.within(radius) } else { cell }
}
