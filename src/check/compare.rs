//! Compares what two programs did on one input.

use super::cell::{Bounds, Cell, Kind, Marks, Scalar};
use super::report::{Cause, Mismatch};
use super::run::{End, Event, Site, Trace};
use super::settings::Tolerance;

/// Under `--float fast`, a float may be this far off, relatively, whatever the original's error is.
const RELATIVE_ERROR: f64 = 1.0 / 65536.0;
/// Or it may be this many times as far off as the original.
const ERROR_FACTOR: f64 = 8.0;

/// How bad a mismatch is, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    #[default]
    Agrees,
    /// The original permits anything here.
    Excused,
    /// Rounding may cause this in a small share of runs.
    Miss,
    Wrong,
}

/// The findings of one run.
#[derive(Default)]
pub struct Comparison {
    /// Whether the error bound judges, so that no mismatch is a mere miss.
    is_bounded: bool,
    pub grade: Grade,
    /// The first mismatch of that grade, if it is a miss or worse.
    pub mismatch: Option<Mismatch>,
    /// How many defined values agreed.
    pub agreed: u64,
    /// The largest relative error of the original and of the new program.
    pub errors: Option<[f64; 2]>,
    /// Rounding changed a decision, in the original or between the two.
    pub diverged: bool,
    pub has_new_special: bool,
    /// A float agreed without having the same value.
    pub has_moved: bool,
}

pub fn compare(old: &Trace, new: &Trace, tolerance: Tolerance) -> Comparison {
    let (is_bounded, diverged) = (tolerance == Tolerance::Module, old.incidents.close_call);
    let mut comparison = Comparison { is_bounded, diverged, ..Default::default() };
    comparison.traces(old, new);
    comparison
}

/// The grade of a mismatch that has no size.
fn grade_by(marks: Marks) -> Grade {
    let is_loose = marks.has(Marks::ROUNDED | Marks::LAX);
    if marks.has(Marks::FREE) || is_loose && marks.has(Marks::EXTREME) {
        Grade::Excused
    } else if marks.has(Marks::ROUNDED) {
        Grade::Miss
    } else {
        Grade::Wrong
    }
}

/// What a trace did at effect number `at`.
fn deed(trace: &Trace, at: usize) -> String {
    match (trace.effects.get(at), trace.end) {
        (Some(event), _) => event.site.to_string(),
        (None, End::Finished) => "returns".into(),
        (None, End::OutOfSteps) => format!("still runs after {} steps", trace.steps),
        (None, End::Lost(op)) => format!("undefined behaviour at Op{op:?}"),
    }
}

impl Comparison {
    fn note(&mut self, grade: Grade, mismatch: impl FnOnce() -> Mismatch) {
        let grade = if self.is_bounded && grade == Grade::Miss { Grade::Wrong } else { grade };
        if grade > self.grade {
            self.grade = grade;
            self.mismatch = (grade >= Grade::Miss).then(mismatch);
        }
    }

    fn traces(&mut self, old: &Trace, new: &Trace) {
        let pairs = old.effects.iter().zip(&new.effects);
        let alike = pairs.clone().take_while(|(old, new)| old.site == new.site).count();
        for (before, after) in pairs.take(alike) {
            self.values(before, &after.cell, old);
        }
        let is_cut = |trace: &Trace| trace.end == End::OutOfSteps && alike == trace.effects.len();
        if old.end != End::Finished && (alike == old.effects.len() || is_cut(new)) {
            return;
        }
        if alike < old.effects.len().max(new.effects.len()) || new.end != End::Finished {
            let way = old.effects.get(alike).map_or(old.way, |event| event.way);
            self.diverged |= way.has(Marks::ROUNDED);
            return self.note(grade_by(way), || {
                let place = format!("effect {}", alike + 1);
                Mismatch::new(Cause::Effects, place, deed(old, alike), deed(new, alike))
            });
        }
        for before in &old.outputs {
            let address = |event: &Event| match event.site {
                Site::Output(address) => Some(address),
                _ => None,
            };
            let found = new.outputs.binary_search_by_key(&address(before), address);
            // A module need not declare a payload that it leaves alone.
            let absent = before.cell.marks.has(Marks::RECEIVED).then_some(&before.cell);
            let after = found.ok().map(|at| &new.outputs[at].cell).or(absent);
            self.values(before, after.unwrap_or(&Cell::UNDEFINED), old);
        }
        let mut exchanges = old.exchanges.iter();
        if !new.exchanges.iter().all(|new| exchanges.any(|old| old.is_none() || old == new)) {
            self.note(grade_by(old.way), || {
                let place = "a subgroup operation with these lanes".into();
                Mismatch::new(Cause::Effects, place, "absent".into(), "present".into())
            });
        }
        if let (None, Some(op)) =
            (old.incidents.undefined_behaviour, new.incidents.undefined_behaviour)
            && !old.incidents.doubtful_load
        {
            self.note(grade_by(old.way | old.incidents.decisions), || {
                let (old, new) = ("defined".into(), "undefined behaviour".into());
                Mismatch::new(Cause::UndefinedBehaviour, format!("Op{op:?}"), old, new)
            });
        }
    }

    fn values(&mut self, event: &Event, new: &Cell, trace: &Trace) {
        let old = &event.cell;
        if old.is_undefined() {
            return self.undefined(event, new);
        }
        let is_punned = old.marks.has(Marks::FLOAT_BITS) && event.ty.width > 8;
        let ty = if is_punned { Scalar::new(Kind::Float, event.ty.width) } else { event.ty };
        let is_fragile = new.marks.has(Marks::NEGATIVE_REMAINDER)
            && !old.marks.has(Marks::NEGATIVE_REMAINDER)
            && !trace.incidents.negative_remainder;
        let is_undefined = new.is_undefined() || is_fragile;
        let marks = old.marks | event.way;
        let (grade, cause) = if ty.is_float() {
            self.floats(ty, old, (!is_undefined).then_some(new.bits), marks)
        } else if is_undefined || old.bits != new.bits || old.place != new.place {
            (grade_by(marks), Cause::Value)
        } else {
            (Grade::Agrees, Cause::Value)
        };
        self.agreed += u64::from(grade == Grade::Agrees);
        let is_bounded = self.is_bounded;
        self.note(grade, || {
            let (cause, shown) = if is_undefined {
                (Cause::Undefined, "undefined".into())
            } else {
                (cause, ty.show(new.bits))
            };
            let has_precise = ty.is_float() && old.marks.has(Marks::SHADOWED);
            let precise = has_precise.then(|| format!("{:?}", old.precise(ty)));
            Mismatch {
                precise,
                allowed: (is_bounded && cause == Cause::Tolerance)
                    .then(|| format!("{:.1e}", old.radius())),
                ..Mismatch::new(cause, event.site.to_string(), ty.show(old.bits), shown)
            }
        });
    }

    /// An undefined value permits anything within its bounds.
    fn undefined(&mut self, event: &Event, new: &Cell) {
        let (ty, bounds) = (event.ty, event.cell.bounds(event.ty));
        if bounds == Bounds::all(ty) || new.is_poison() || bounds.contains(ty, new.bits) {
            return;
        }
        self.note(grade_by(event.cell.marks | event.way), || {
            let last = bounds.first.wrapping_add(bounds.span) & ty.mask();
            let old = format!("undefined, from {} to {}", ty.show(bounds.first), ty.show(last));
            let new = format!("may be {}", ty.show(new.bits));
            Mismatch::new(Cause::Unbounded, event.site.to_string(), old, new)
        });
    }

    /// `new` is `None` if it is undefined.
    fn floats(&mut self, ty: Scalar, old: &Cell, new: Option<u64>, marks: Marks) -> (Grade, Cause) {
        let (before, precise) = (ty.decode(old.bits), old.precise(ty));
        let after = new.map_or(f64::NAN, |bits| ty.decode(bits));
        let [old_error, new_error] = [before, after].map(|value| (value - precise).abs());
        let is_plain = marks.has(Marks::ROUNDED) && !marks.has(Marks::EXTREME | Marks::FREE);
        if is_plain && precise.is_normal() && before.is_finite() && after.is_finite() {
            let errors = self.errors.get_or_insert_default();
            errors[0] = errors[0].max(old_error / precise.abs());
            errors[1] = errors[1].max(new_error / precise.abs());
        }
        let infinity = ty.encode(f64::INFINITY);
        let grade = match new {
            Some(bits) if bits == old.bits || before.is_nan() && after.is_nan() => Grade::Agrees,
            _ if !marks.has(Marks::ROUNDED | Marks::LAX) => grade_by(marks),
            _ if before == after => Grade::Agrees,
            _ if marks.has(Marks::EXTREME) || !before.is_finite() => Grade::Excused,
            _ if self.is_bounded => return self.bounded([before, after], old.radius(), marks),
            // Past a NaN anything is allowed, but shaders rely on `max` and the like to stop it.
            _ if marks.has(Marks::FREE) && !(new.is_some() && after.is_nan()) => Grade::Excused,
            _ if !after.is_finite() && !precise.is_finite() => Grade::Excused,
            _ if !after.is_finite() => {
                // An original that is nearly out of range, or has no digit right, is just lucky.
                let is_sound = old_error <= precise.abs() / 16.0
                    && before.abs() < ty.decode(infinity - 1) / 16.0
                    && !marks.has(Marks::FREE);
                self.has_new_special = true;
                return (if is_sound { Grade::Wrong } else { Grade::Miss }, Cause::NotFinite);
            }
            _ if !is_plain => grade_by(marks),
            _ if !precise.is_finite() => Grade::Excused,
            _ => {
                // Any device may flush what is below the least normal number.
                let flushed = ty.decode(ty.least_normal());
                let allowed = (RELATIVE_ERROR * precise.abs()).max(ERROR_FACTOR * old_error);
                let is_near = new_error <= allowed.max(flushed);
                return (if is_near { Grade::Agrees } else { Grade::Miss }, Cause::Tolerance);
            }
        };
        (grade, Cause::Value)
    }

    /// Judges two floats that differ, of which the first is finite.
    fn bounded(&mut self, [before, after]: [f64; 2], radius: f64, marks: Marks) -> (Grade, Cause) {
        let distance = (after - before).abs();
        if marks.has(Marks::FREE) {
            return (Grade::Excused, Cause::Value);
        }
        if distance <= radius {
            self.has_moved = true;
            return (Grade::Agrees, Cause::Value);
        }
        self.has_new_special |= !after.is_finite();
        let cause = match after.is_finite() {
            false => Cause::NotFinite,
            true if radius > 0.0 => Cause::Tolerance,
            true => Cause::Value,
        };
        (Grade::Wrong, cause)
    }
}
