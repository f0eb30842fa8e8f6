//! Every bit-exact rule against the evaluator, on edge values and seeded random ones.

use fastrand::Rng;

use crate::ir::{Const, Op, Ty, evaluate};
use crate::rules::{Expr, ExprId, Instance, Kind, Rule, RuleSet};

/// Sampling an instance ends when its guards have held this often, or after `MAX_TRIES`.
const WANTED: usize = 400;
const MAX_TRIES: usize = 20_000;

fn float(rng: &mut Rng, ty: Ty) -> Const {
    const EDGES: [f64; 10] = [0.0, 0.0, 0.5, 1.0, 1.0, 1.5, 2.0, 255.0, f64::INFINITY, f64::NAN];
    let magnitude = match rng.u8(..8) {
        0 => return Const::new(ty, rng.u64(..)),
        1 => Const::new(ty, rng.u64(..4)).as_float(),
        2 => rng.f64(),
        3 => 2f64.powi(rng.i32(-150..150)),
        _ => EDGES[rng.usize(..EDGES.len())],
    };
    Const::float(ty, if rng.u8(..3) == 0 { -magnitude } else { magnitude })
}

fn integer(rng: &mut Rng, ty: Ty, earlier: &[Const]) -> Const {
    let bit = 1u64 << rng.u32(..ty.width());
    let other = rng.choice(earlier).map_or(0, |other| other.bits);
    let bits = match rng.u8(..12) {
        0 => rng.u64(..),
        1 | 2 => rng.u64(..bit),
        3 => bit,
        4 => bit - 1,
        5 => (bit - 1) << (other % 64),
        6 => [other, !other, other.wrapping_neg(), 32u64.wrapping_sub(other)][rng.usize(..4)],
        7 => rng.u64(..bit).wrapping_neg(),
        8 => rng.u64(..4),
        9 => 8 * rng.u64(..9),
        _ => rng.u64(..34),
    };
    Const::new(ty, bits)
}

fn sample(rng: &mut Rng, instance: &Instance) -> Vec<Const> {
    let mut values = Vec::new();
    for ty in instance.variables.iter().map(|variable| variable.ty) {
        values.push(if ty.is_float() { float(rng, ty) } else { integer(rng, ty, &values) });
    }
    values
}

/// What `op` may give, where the F forms of min and max may return either operand for a NaN.
fn outcomes(op: Op, ty: Ty, args: &[Const]) -> Vec<Const> {
    let clamp = |low: Const, high: Const| {
        let raised = outcomes(Op::FMax, ty, &[args[0], low]);
        raised.into_iter().flat_map(|x| outcomes(Op::FMin, ty, &[x, high])).collect()
    };
    match op {
        Op::FMin | Op::FMax if args.iter().any(|arg| arg.is_nan()) => args.to_vec(),
        Op::FSat => clamp(Const::float(ty, 0.0), Const::float(ty, 1.0)),
        Op::FClamp if evaluate(op, ty, args).is_some() => clamp(args[1], args[2]),
        _ => evaluate(op, ty, args).into_iter().collect(),
    }
}

fn results(instance: &Instance, values: &[Option<Const>], id: ExprId) -> Vec<Const> {
    let Expr::Op(op, args) = &instance[id] else {
        return values[id.index()].into_iter().collect();
    };
    let mut choices = vec![Vec::new()];
    for &arg in args {
        let options = results(instance, values, arg);
        let extend = |old: &Vec<Const>, new| [old.as_slice(), &[new]].concat();
        choices = choices.iter().flat_map(|old| options.iter().map(|&x| extend(old, x))).collect();
    }
    choices.iter().flat_map(|args| outcomes(*op, instance.ty(id), args)).collect()
}

fn claim_holds(kind: Kind, instance: &Instance, values: &[Option<Const>]) -> bool {
    let within = |inner: ExprId, outer: ExprId| {
        let permitted = results(instance, values, outer);
        results(instance, values, inner).iter().all(|x| permitted.iter().any(|y| x.same(*y)))
    };
    let (left, right) = (instance.left, instance.right);
    match (values[left.index()], values[right.index()]) {
        (Some(x), Some(y)) => {
            let has_choice = values.iter().flatten().any(|value| value.is_nan());
            let same_results =
                || within(right, left) && (kind == Kind::OneWay || within(left, right));
            x.same(y) && (!has_choice || same_results())
        }
        (None, right) => kind == Kind::OneWay || right.is_none(),
        (Some(_), None) => false,
    }
}

/// Why sampling rejects a rule, if it does.
fn objection(rule: &Rule) -> Option<String> {
    let mut rng = Rng::with_seed(1);
    let mut was_applied = false;
    for instance in rule.instances() {
        let mut applied = 0;
        for _ in 0..MAX_TRIES {
            let inputs = sample(&mut rng, &instance);
            let values = instance.evaluate(&inputs);
            if instance.guards_hold(&values) {
                if !claim_holds(rule.kind, &instance, &values) {
                    let inputs: Vec<String> = inputs.iter().map(Const::to_string).collect();
                    return Some(format!("{}: {instance} fails at {inputs:?}", rule.name));
                }
                applied += usize::from(values[instance.left.index()].is_some());
            }
            if applied == WANTED {
                break;
            }
        }
        was_applied |= applied > 0;
    }
    (!was_applied).then(|| format!("{}: no sample meets its guards", rule.name))
}

#[test]
fn every_bit_exact_rule_agrees_with_the_evaluator() {
    let rules = RuleSet::builtin();
    let exact = rules.iter().filter(|(_, rule)| rule.is_bit_exact());
    let objections: Vec<String> = exact.filter_map(|(_, rule)| objection(rule)).collect();
    assert!(objections.is_empty(), "{}", objections.join("\n"));
}

#[test]
fn sampling_rejects_false_rules_of_each_sort() {
    let text = "(rule value (fadd ?x 0.0) ?x)
                (rule definedness (lshr (shl 0 ?n) 1) 0:i32)
                (rule nan-choice (fmax (fmin ?x 0.5) 0.0) (fsat (fmin ?x 0.5)) :one-way)
                (rule vacuous (iadd ?x 1) ?x :if (ult ?x 0))";
    for (_, rule) in RuleSet::parse("false.rules", text).unwrap().iter() {
        assert!(objection(rule).is_some(), "{}", rule.name);
    }
}
