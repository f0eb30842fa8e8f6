//! Finds a steady error that became noise.
//!
//! The error of a uniform value is the same for all invocations, and an optimizer may change it.
//! But the error that the new module adds to its own uniform values must stay within the bound
//! that the original has with its uniform values counted as exact.

use super::cell::Marks;
use super::inputs::Inputs;
use super::program::Program;
use super::report::{Cause, Mismatch};
use super::run::{Event, Machine, Trace, Tracking};

/// The two modules have other uniform values, and so other bounds. This share of the whole radius
/// covers that. A larger one asks for a deeper cancellation before noise shows.
const SECOND_ORDER: f64 = 1.0 / 4096.0;

fn events(trace: &Trace) -> impl Iterator<Item = &Event> {
    trace.effects.iter().chain(&trace.outputs)
}

/// Repeats a run on machines of its own. `bounded` is the original's trace of that run.
pub fn find_noise(
    programs: &[Program; 2],
    inputs: &Inputs<'_>,
    limits: [u64; 2],
    bounded: &Trace,
) -> Option<Mismatch> {
    let [old, new] = [(0, Tracking::NoiseBound), (1, Tracking::Noise)].map(|(side, tracking)| {
        let mut machine = Machine::new(&programs[side]);
        machine.tracker.tracking = tracking;
        machine.run(&programs[side], inputs, limits[side]);
        machine.trace
    });
    let all = events(bounded).zip(events(&old)).zip(events(&new));
    all.take_while(|((_, old), new)| old.site == new.site).find_map(|((whole, old), new)| {
        let (ty, marks) = (old.ty, old.cell.marks | old.way | whole.cell.marks | whole.way);
        if !ty.is_float() || marks.has(Marks::FREE | Marks::EXTREME | Marks::UNDEFINED) {
            return None;
        }
        let allowed = old.cell.radius() + SECOND_ORDER * whole.cell.radius();
        let (after, precise) = (ty.decode(new.cell.bits), new.cell.precise(ty));
        let is_far = |from: f64| (after - from).abs() > allowed;
        (is_far(precise) && is_far(ty.decode(old.cell.bits))).then(|| {
            let [before, after] = [old, new].map(|event| ty.show(event.cell.bits));
            let mismatch = Mismatch::new(Cause::Noise, old.site.to_string(), before, after);
            Mismatch { allowed: Some(format!("{allowed:.1e}")), ..mismatch }
        })
    })
}
