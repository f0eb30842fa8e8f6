//! Stand-ins for textures, derivatives and unknown instructions.
//!
//! A float result is a smooth function of the float operands, and no more sensitive to them
//! than a sum is, so that the stand-in neither hides an error nor magnifies it.

use super::radius::{Ball, Rounding};
use crate::check::cell::{Cell, Kind, Marks, Scalar};
use crate::check::inputs::Inputs;
use crate::check::place::Place;
use crate::check::program::{Opaque, Register, is_between};
use crate::check::random::{fraction, mix};
use crate::spirv::Op;

/// No stand-in changes faster than this with its position.
const STEEPEST: f64 = 3.0;

/// `era` counts the effects that may have changed what the instruction reads.
pub fn evaluate(step: &Opaque, cells: &mut [Cell], inputs: &Inputs<'_>, era: u64) {
    let op = step.operation.opcode();
    let is_derivative = is_between(op, Op::DPdx, Op::FwidthCoarse);
    let is_image = is_between(op, Op::ImageSampleImplicitLod, Op::ImageRead);
    let sees_writes = step.is_effect || matches!(op, Op::ImageRead | Op::ImageSparseRead);
    let seed = mix(step.signature, if sees_writes { era } else { 0 });
    match (op, &*step.operands, &*step.results) {
        (Op::SampledImage, &[(image, _), (sampler, _)], &[(result, _)]) => {
            let (image, sampler) = (cells[image as usize], cells[sampler as usize]);
            let place = Place(mix(sampler.bits, 0) as u32);
            cells[result as usize] = Cell { place, marks: image.marks | sampler.marks, ..image };
            return;
        }
        (Op::Image, &[(both, _)], &[(result, _)]) => {
            let both = cells[both as usize];
            cells[result as usize] = Cell::marked(both.bits, both.marks);
            return;
        }
        _ => {}
    }
    let summarize = |operands: &[(Register, Scalar)], cells: &[Cell]| {
        let operands = operands.iter().map(|&(register, ty)| (&cells[register as usize], ty));
        Summary::of(operands, seed, is_image)
    };
    let whole =
        summarize(if is_derivative || step.is_effect { &[] } else { &step.operands }, cells);
    for (lane, &(register, ty)) in step.results.iter().enumerate() {
        // A derivative keeps the lanes of its value apart.
        let own = step.operands.get(lane..=lane).filter(|_| is_derivative);
        let summary = own.map_or(whole, |own| summarize(own, cells));
        let key = inputs.random(mix(summary.key, if is_derivative { 0 } else { lane as u64 }));
        let mut cell = match ty.kind {
            _ if summary.marks.has(Marks::UNDEFINED) => Cell::UNDEFINED,
            Kind::Float => summary.float(ty, |position| {
                let wave = wave(key, position);
                match op {
                    Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse => wave / 8.0,
                    _ if is_derivative => wave / if key & 1 == 0 { 16.0 } else { -16.0 },
                    _ if is_image => inputs.texel(key, wave),
                    _ => wave,
                }
            }),
            _ => summary.whole(op, ty, key, inputs),
        };
        if let Some(&(image, _)) = step.operands.first().filter(|_| is_image) {
            // A gather takes one channel of four texels.
            let channels = if op == Op::ImageGather { 0..4 } else { lane..lane + 1 };
            let confine =
                |cell, channel| inputs.confine_texel(&cells[image as usize], channel, ty, cell);
            cell = channels.fold(cell, confine);
        }
        cells[register as usize] = cell;
    }
}

/// The operands of an instruction, boiled down.
#[derive(Clone, Copy)]
struct Summary {
    /// A hash of those that are taken exactly.
    key: u64,
    /// A weighted sum of those that are taken smoothly, and the same in double precision.
    position: [f64; 2],
    /// How far the radii of the operands can move it.
    radius: f64,
    marks: Marks,
}

impl Summary {
    fn of<'a>(
        operands: impl Iterator<Item = (&'a Cell, Scalar)>,
        seed: u64,
        has_coordinates: bool,
    ) -> Self {
        let mut summary =
            Self { key: seed, position: [0.0; 2], radius: 0.0, marks: Marks::VARYING };
        for (at, (cell, ty)) in (0..).zip(operands) {
            summary.marks |= cell.marks.inherited().detached();
            let [value, precise] = match ty.kind {
                Kind::Float => [ty.decode(cell.bits), cell.precise(ty)],
                Kind::Signed | Kind::Unsigned if has_coordinates => {
                    [ty.signed(cell.bits) as f64; 2]
                }
                _ => {
                    summary.key = mix(mix(summary.key, cell.bits), cell.place.0.into());
                    continue;
                }
            };
            let weight = 0.5 + fraction(mix(seed, at));
            let term = |value: f64| weight * libm::log(1.0 + value.abs()).copysign(value);
            let plain = term(value);
            let radius = cell.radius();
            summary.radius += weight * radius / (1.0 + (value.abs() - radius).max(0.0));
            summary.position[0] += plain;
            summary.position[1] += if precise == value { plain } else { term(precise) };
            summary.marks |= Marks::FREE.when(!value.is_finite() && cell.marks.has(Marks::LAX));
        }
        summary
    }

    fn float(&self, ty: Scalar, function: impl Fn(f64) -> f64) -> Cell {
        let [position, precise] = self.position;
        let value = function(position);
        let marks = self.marks | Marks::COMPUTED_NAN.when(value.is_nan());
        let cell = Cell::marked(ty.encode(value), marks);
        if !marks.has(Marks::ROUNDED) {
            return cell;
        }
        let rounding = if self.radius > 0.0 { Rounding::of(ty).unit * value.abs() } else { 0.0 };
        let cell = cell.shadowed(if precise == position { value } else { function(precise) });
        cell.within(STEEPEST * self.radius + rounding)
    }

    /// An integer, a boolean or a pointer, which changes in steps as the position moves.
    fn whole(&self, op: Op, ty: Scalar, key: u64, inputs: &Inputs<'_>) -> Cell {
        let zone_of = |position: f64| (position * 16.0).floor() as i64;
        let [zone, precise] = self.position.map(zone_of);
        let is_close = Ball { value: self.position[0], radius: self.radius }.crosses(zone_of);
        let random = mix(key, zone as u64);
        let mut cell = match op {
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                Cell::new(1 + random % (4 << (random >> 61)))
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => Cell::new(1 << (random % 4)),
            Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => Cell::new(random % 32),
            Op::RayQueryGetIntersectionTypeKHR => Cell::new(random % 3),
            Op::ArrayLength => Cell::new(1 + random % 64),
            _ => inputs.datum(random, ty),
        };
        cell.bits &= ty.mask();
        cell.marks |= self.marks | Marks::FREE.when(zone != precise || is_close);
        cell
    }
}

/// A smooth function with values from 0.05 to 0.95.
fn wave(key: u64, position: f64) -> f64 {
    let phase = fraction(key) * std::f64::consts::TAU;
    0.5 + 0.45 * libm::sin(phase + position * (0.5 + fraction(key << 32)))
}
