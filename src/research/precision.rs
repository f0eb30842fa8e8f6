//! Each transfer function against the best possible one, at widths small enough to enumerate.

use fastrand::Rng;
use serde::Serialize;

use super::{Error, map};
use crate::batch::Pool;
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Flags, Op, Ty, evaluate};
use crate::prove::Sampler;

/// The most combinations of operands in one trial.
const MAX_COMBINATIONS: usize = 1 << 14;
/// Counts, offsets and exponents are drawn from below this.
const COUNTS: u64 = 9;

#[derive(Debug, Default, Serialize)]
pub struct Precision {
    pub op: &'static str,
    pub types: String,
    pub trials: usize,
    /// The trials in which it allowed no more values than the best facts do.
    pub best: usize,
    /// The trials in which it excluded a value that occurs. That is a bug.
    pub unsound: usize,
    /// The mean of log2(values allowed / values that the best facts allow).
    pub bits_lost: f64,
    pub worst: Option<Loss>,
}

#[derive(Debug, Serialize)]
pub struct Loss {
    pub operands: Vec<String>,
    pub found: String,
    pub best: String,
    pub bits_lost: f64,
}

/// The narrowest result and operand types of `op`, unless it works on whole words only.
pub fn small_signature(op: Op) -> Option<(Ty, Vec<Ty>)> {
    op.signatures(&[Ty::I8, Ty::F16, Ty::I16, Ty::Bool]).into_iter().next()
}

/// Loosest first.
pub fn precision(ops: &[Op], trials: usize, pool: &Pool) -> Result<Vec<Precision>, Error> {
    let signatures: Vec<_> =
        ops.iter().filter_map(|&op| Some((op, small_signature(op)?))).collect();
    let mut results =
        map(pool, &signatures, |(op, (ty, operands))| Ok(measure(*op, *ty, operands, trials)))?;
    results.sort_by(|a, b| b.bits_lost.total_cmp(&a.bits_lost));
    Ok(results)
}

fn members(facts: &Facts) -> impl Iterator<Item = Const> {
    let ty = facts.ty();
    let last = if ty == Ty::I32 { COUNTS } else { ty.ones() };
    // One NaN stands for all.
    let all = (0..=last).map(move |bits| Const::new(ty, bits));
    all.filter(move |&value| {
        facts.contains(value) && (!value.is_nan() || value == Const::float(ty, f64::NAN))
    })
}

/// The join of a few values that lie within `2^reach` bit patterns of each other.
fn draw(ty: Ty, reach: u32, sampler: &mut Sampler, random: &mut Rng) -> Facts {
    let centre = sampler.value(ty);
    let spread = 1 << random.u32(1..=reach);
    let mut near = || match ty {
        Ty::I32 => Const::new(ty, random.u64(..COUNTS)),
        _ => Const::new(ty, centre.bits.wrapping_add_signed(random.i64(-spread / 2..spread / 2))),
    };
    let mut facts = Facts::of_const(near());
    for _ in 0..2 {
        facts = facts.join(&Facts::of_const(near()));
    }
    Facts::any(ty).with_range_of(&facts)
}

fn measure(op: Op, ty: Ty, operands: &[Ty], trials: usize) -> Precision {
    let (mut sampler, mut random) = (Sampler::new(0), Rng::with_seed(1));
    let names: Vec<&str> = operands.iter().map(|ty| ty.name()).collect();
    let types = format!("{} to {ty}", names.join(" "));
    let mut result = Precision { op: op.name(), types, ..Precision::default() };
    let reach = MAX_COMBINATIONS.ilog2() / operands.len() as u32;
    for _ in 0..trials * 20 {
        if result.trials == trials {
            break;
        }
        let args: Vec<Facts> =
            operands.iter().map(|&ty| draw(ty, reach, &mut sampler, &mut random)).collect();
        let Some(outcomes) = outcomes(op, ty, &args) else { continue };
        let joined = outcomes.iter().map(|&value| Facts::of_const(value)).reduce(|a, b| a.join(&b));
        let Some(best) = joined else { continue };
        let found = facts::transfer(op, ty, Flags::NONE, &args, Relation::Unrelated);
        let [allowed, needed] = [found, best].map(|facts| members(&facts).count().max(1) as f64);
        let bits_lost = libm::log2(allowed / needed).max(0.0);
        result.trials += 1;
        result.best += usize::from(allowed <= needed);
        result.unsound += usize::from(outcomes.iter().any(|&value| !found.contains(value)));
        result.bits_lost += bits_lost;
        if bits_lost > result.worst.as_ref().map_or(0.0, |worst| worst.bits_lost) {
            let show = |facts: &Facts| Facts::any(facts.ty()).with_range_of(facts).to_string();
            let operands = args.iter().map(show).collect();
            result.worst =
                Some(Loss { operands, found: show(&found), best: show(&best), bits_lost });
        }
    }
    result.bits_lost /= result.trials.max(1) as f64;
    result
}

/// Every result of `op` on values that `args` allow, unless there are too many of those.
fn outcomes(op: Op, ty: Ty, args: &[Facts]) -> Option<Vec<Const>> {
    let values: Vec<Vec<Const>> = args.iter().map(|facts| members(facts).collect()).collect();
    let count = values.iter().try_fold(1usize, |count, values| count.checked_mul(values.len()))?;
    if count > MAX_COMBINATIONS {
        return None;
    }
    let outcome = |mut index: usize| {
        let pick = |values: &Vec<Const>| {
            let value = values[index % values.len()];
            index /= values.len();
            value
        };
        evaluate(op, ty, &values.iter().map(pick).collect::<Vec<_>>())
    };
    let mut outcomes: Vec<Const> = (0..count).filter_map(outcome).collect();
    outcomes.sort_unstable();
    outcomes.dedup();
    Some(outcomes)
}
