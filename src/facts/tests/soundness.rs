//! Whatever the evaluator or a permitted device computes lies within the facts.

use fastrand::Rng;

use super::programs::{self, constant, pick};
use super::run::{inputs, run};
use crate::facts::rounding::{Toward, min_normal, ulp};
use crate::facts::{Facts, IntFacts, Relation, analyze, is_defined_for, transfer};
use crate::ir::{Const, Flags, Op, Ty, evaluate};
use crate::text;

/// Facts, and values that they allow.
fn sample(rng: &mut Rng, ty: Ty) -> (Facts, Vec<Const>) {
    let mut members = vec![constant(rng, ty)];
    for _ in 0..rng.u8(..4) {
        let near = Const::new(ty, members[0].bits.wrapping_add(rng.u64(..9) << rng.u32(..3)));
        members.push(if rng.u8(..3) == 0 { near } else { constant(rng, ty) });
    }
    let facts = members.iter().map(|&member| Facts::of_const(member)).reduce(|a, b| a.join(&b));
    let facts = if rng.u8(..12) == 0 { Facts::any(ty) } else { facts.unwrap() };
    assert!(members.iter().all(|&member| facts.contains(member)), "{facts:?} {members:?}");
    for _ in (0..8).filter(|_| facts.as_const().is_none()) {
        let [a, b] = [(); 2].map(|()| pick(rng, &members).bits);
        let others = [Const::new(ty, rng.u64(a.min(b)..=a.max(b))), constant(rng, ty)];
        members.extend(others.into_iter().filter(|&other| facts.contains(other)));
    }
    (facts, members)
}

fn all_members(facts: &Facts) -> Vec<Const> {
    // `contains` takes any NaN for any other, but a constant has only its own bits.
    if let Some(only) = facts.as_const() {
        return vec![only];
    }
    let all = (0..=facts.ty().ones()).map(|bits| Const::new(facts.ty(), bits));
    all.filter(|&member| facts.contains(member)).collect()
}

#[track_caller]
fn check(op: Op, facts: &[Facts], result: &Facts, args: &[Const], outcome: Option<Const>) {
    let is_sound = outcome.map_or(result.maybe_undefined, |outcome| result.contains(outcome));
    assert!(is_sound, "{op} of {args:?} is {outcome:?}\nfrom {facts:#?}\nto {result:#?}");
}

fn flush(value: Const) -> Const {
    let is_subnormal = value.ty.is_float() && value.as_float().abs() < min_normal(value.ty);
    if is_subnormal { Const::new(value.ty, value.bits & value.ty.sign_bit()) } else { value }
}

/// Results other than the evaluator's that Vulkan allows for halves and singles.
fn device_results(op: Op, ty: Ty, args: &[Const]) -> Vec<Const> {
    let wide =
        |arg: &Const| if arg.ty.is_float() { Const::float(Ty::F64, arg.as_float()) } else { *arg };
    let wide: Vec<Const> = args.iter().map(wide).collect();
    let Some(exact) = evaluate(op, Ty::F64, &wide).map(Const::as_float) else { return Vec::new() };
    let ulps = match op {
        Op::FAdd
        | Op::FSub
        | Op::FMul
        | Op::Fma
        | Op::Fract
        | Op::UToF
        | Op::SToF
        | Op::FConvert => 0.0,
        Op::FDiv | Op::FRcp | Op::Sqrt => 2.5,
        Op::RSqrt => 2.0,
        Op::Log | Op::Log2 | Op::Exp | Op::Exp2 => 3.0,
        _ => return Vec::new(),
    };
    let ends = [1.0 - ulps * ulp(ty), 1.0 + ulps * ulp(ty)].map(|factor| exact * factor);
    let rounded =
        |end: f64| [Toward::Down, Toward::Up].map(|way| Const::float(ty, way.round(ty, end)));
    let is_modelled = matches!(ty, Ty::F16 | Ty::F32) && exact.is_finite();
    ends.into_iter().filter(|_| is_modelled).flat_map(rounded).collect()
}

#[test]
fn every_transfer_function_covers_the_evaluator_and_every_device() {
    let mut rng = Rng::with_seed(1);
    for &op in Op::ALL {
        let signatures = op.signatures(&Ty::ALL);
        for _ in 0..2000 {
            let (ty, types) = pick(&mut rng, &signatures);
            let mut samples: Vec<_> = types.iter().map(|&ty| sample(&mut rng, ty)).collect();
            let relation = match rng.u8(..10) {
                0 if types.get(1) == Some(&types[0]) => Relation::Same,
                1 if types.get(1) == Some(&types[0]) && types[0].is_float() => Relation::Negated,
                _ => Relation::Unrelated,
            };
            let first = samples[0].0;
            match relation {
                Relation::Same => samples[1].0 = first,
                Relation::Negated => {
                    samples[1].0 =
                        transfer(Op::FNeg, types[0], Flags::FAST, &[first], Relation::Unrelated)
                }
                Relation::Unrelated => {}
            }
            let facts: Vec<Facts> = samples.iter().map(|sample| sample.0).collect();
            let result = transfer(op, ty, Flags::FAST, &facts, relation);
            assert_eq!(result.maybe_undefined, !is_defined_for(op, ty, &facts));
            let is_folded = facts.iter().all(|facts| facts.as_const().is_some());
            for _ in 0..if is_folded { 1 } else { 12 } {
                let mut args: Vec<Const> =
                    samples.iter().map(|sample| pick(&mut rng, &sample.1)).collect();
                match relation {
                    Relation::Same => args[1] = args[0],
                    Relation::Negated => {
                        args[1] = evaluate(Op::FNeg, types[0], &args[..1]).unwrap()
                    }
                    Relation::Unrelated => {}
                }
                if !is_folded && !matches!(op, Op::Select | Op::Bitcast) {
                    let flushed: Vec<Const> = args.iter().map(|&arg| flush(arg)).collect();
                    check(op, &facts, &result, &flushed, evaluate(op, ty, &flushed).map(flush));
                    for outcome in device_results(op, ty, &args) {
                        check(op, &facts, &result, &args, Some(outcome));
                    }
                }
                let outcome = evaluate(op, ty, &args);
                check(op, &facts, &result, &args, outcome);
                assert!(!is_folded || outcome.is_none() || result.as_const() == outcome);
            }
        }
    }
}

#[test]
fn narrow_operations_are_covered_for_every_operand_that_the_facts_allow() {
    let mut rng = Rng::with_seed(2);
    for &op in Op::ALL {
        for (ty, types) in op.signatures(&Ty::ALL) {
            let rounds = match types[..] {
                [Ty::Bool | Ty::I8, ..]
                    if types.iter().all(|ty| ty.width() <= 8) && types.len() < 3 =>
                {
                    60
                }
                [Ty::F16 | Ty::I16] => 12,
                _ => 0,
            };
            for _ in 0..rounds {
                let facts: Vec<Facts> = types.iter().map(|&ty| sample(&mut rng, ty).0).collect();
                let result = transfer(op, ty, Flags::FAST, &facts, Relation::Unrelated);
                let seconds = facts.get(1).map_or(vec![Const::bool(false)], all_members);
                for first in all_members(&facts[0]) {
                    for &second in &seconds {
                        let args = &[first, second][..types.len()];
                        check(op, &facts, &result, args, evaluate(op, ty, args));
                    }
                }
            }
        }
    }
}

#[test]
fn a_meet_keeps_what_both_allow_and_is_as_tight_as_can_be() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..5000 {
        let [a, b] = [(); 2].map(|()| sample(&mut rng, Ty::I8).0);
        let common = all_members(&a).into_iter().filter(|&member| b.contains(member));
        let hull =
            common.map(|member| IntFacts::exactly(Ty::I8, member.bits)).reduce(|a, b| a.join(&b));
        assert_eq!(a.meet(&b).map(|meet| *meet.int().unwrap()), hull, "{a:?} {b:?}");
    }
    for _ in 0..20_000 {
        let ty = pick(&mut rng, &Ty::ALL);
        let [(a, members), (b, _)] = [(); 2].map(|()| sample(&mut rng, ty));
        for member in members.into_iter().filter(|&member| b.contains(member)) {
            assert!(a.meet(&b).is_some_and(|meet| meet.contains(member)), "{a:?} {b:?}");
        }
    }
}

#[test]
fn the_analysis_covers_every_run_of_random_shaders() {
    use Op::*;
    let favoured = [
        IAdd, ISub, And, Or, Xor, Not, UMin, SMax, ZExt, SExt, Trunc, Select, IEq, INe, ULt, SLe,
        FLt, FLe, FEq, FUNe, FULt, IsNan, IsInf, FNeg, FAbs, FAdd, FMul, NMin,
    ];
    let mut observed = 0;
    for seed in 0..800 {
        let shader = programs::shader(seed, &favoured);
        let (function, mut rng) = (&shader.function, Rng::with_seed(seed));
        let analysis = analyze(function, &function.cfg());
        for _ in 0..12 {
            let trace = run(function, &inputs(function, &mut rng));
            let context = || format!("seed {seed}\n{}", text::print(&shader));
            for &(from, to) in &trace.edges {
                assert!(
                    analysis.taken_successors(from).contains(&to),
                    "{from:?} {to:?} {}",
                    context()
                );
            }
            for (value, outcome) in trace.observed.iter().filter_map(|seen| Some((seen.0, seen.1?)))
            {
                for facts in [analysis.everywhere(value), analysis.where_used(value)] {
                    assert!(
                        facts.contains(outcome),
                        "{:?} is {outcome}, not {facts}, {}",
                        function[value],
                        context()
                    );
                }
                observed += 1;
            }
        }
    }
    assert!(observed > 250_000, "{observed}");
}
