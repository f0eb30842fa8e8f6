//! The solver and the evaluator must mean the same by every operation and guard.

use crate::ir::{Const, Op, Ty, evaluate};
use crate::prove::DEFAULT_SOLVER;
use crate::prove::claim::{Claim, Sense};
use crate::prove::formula::{Evaluator, Formula, Kind, Term};
use crate::prove::lower::{Numbers, lower};
use crate::prove::sample::{Sampler, edge_values};
use crate::prove::smt::{Theory, is_ordinal, query};
use crate::prove::solver::{Answer, Effort, Solver};
use crate::rules::{self, RuleSet};

const SAMPLES: usize = 40;

/// Whether the encoding of `op` on `args` departs from the evaluator, in definedness and in value.
fn departures(formula: &mut Formula, op: Op, ty: Ty, args: &[Const]) -> [Term; 2] {
    let operands: Vec<Term> = args.iter().map(|&arg| formula.constant(arg)).collect();
    let term = formula.add(Kind::Op(op), ty, &operands);
    let expected = evaluate(op, ty, args);
    let (defined, should_be) = (formula.defined(term), formula.truth(expected.is_some()));
    let packs_nan = op == Op::PackHalf && args.iter().any(|arg| arg.is_nan());
    let agrees = match expected.filter(|_| !packs_nan) {
        Some(value) => {
            let value = formula.constant(value);
            formula.same(term, value)
        }
        None => formula.truth(true),
    };
    [formula.op(Op::Xor, [defined, should_be]), formula.not(agrees)]
}

/// Whether the encoding agrees on every case. An uninterpreted operation has only a domain.
fn agrees(solver: &mut Solver, op: Op, ty: Ty, cases: &[Vec<Const>]) -> bool {
    let mut formula = Formula::default();
    let both: Vec<_> = cases.iter().map(|args| departures(&mut formula, op, ty, args)).collect();
    let sample = formula.any(both.iter().take(SAMPLES / 2).flatten().copied());
    let domain = formula.any(both.iter().map(|[domain, _]| *domain));
    let either = formula.any(both.into_iter().flatten());
    let factored = lower(&mut formula, either, Numbers::Factored);
    let plain = lower(&mut formula, either, Numbers::Ieee);
    let either = formula.any([plain, factored]);
    let mut question = query(&formula, either, Theory::Ieee);
    if !question.is_exact {
        assert!(op >= Op::RSqrt, "{op} is uninterpreted");
        question = query(&formula, domain, Theory::Ieee);
    }
    let is_ranked =
        is_ordinal(&formula, either) && query(&formula, sample, Theory::Ordinal).is_exact;
    let ranked = is_ranked.then(|| query(&formula, either, Theory::Ordinal));
    let mut questions = [question].into_iter().chain(ranked);
    questions.all(|each| solver.check(&each, Effort(100_000_000)).unwrap() == Answer::Impossible)
}

#[test]
fn every_operation_is_encoded_as_the_evaluator_defines_it() {
    let (mut solver, mut sampler) = (Solver::new(DEFAULT_SOLVER), Sampler::new(1));
    for &op in Op::ALL {
        for (ty, operands) in op.signatures(&Ty::ALL) {
            let mut cases: Vec<_> = (0..SAMPLES).map(|_| sampler.values(&operands)).collect();
            for edge in edge_values(operands[0]) {
                cases.push([vec![edge], sampler.values(&operands[1..])].concat());
            }
            // The pairs of the plainest values hold both zeros, and the extremes come last.
            if let [first, second, rest @ ..] = &operands[..] {
                let ends = |ty| {
                    let edges = edge_values(ty);
                    [&edges[..2], &edges[edges.len() - 1..], &[Const::new(ty, Ty::ones(ty))]]
                        .concat()
                };
                for a in ends(*first).into_iter().chain([Const::new(*first, first.sign_bit())]) {
                    for b in ends(*second) {
                        cases.push([vec![a, b], sampler.values(rest)].concat());
                    }
                }
            }
            if !agrees(&mut solver, op, ty, &cases) {
                let wrong = cases.chunks(1).find(|case| !agrees(&mut solver, op, ty, case));
                panic!("{op}:{ty} is encoded wrongly at {wrong:?}");
            }
        }
    }
}

#[test]
fn guards_mean_to_the_prover_what_they_mean_to_the_optimizer() {
    let text = "
        (for $guard (not-nan finite integral defined uniform)
          (rule $guard (fneg ?a) ?a :if ($guard (pow ?a 1.0))))
        (for $guard (at-most never) (rule $guard (fadd ?a ?b) ?a :if ($guard ?a ?b)))
        (for $guard (no-wrap no-signed-wrap) (for $op (iadd isub imul shl)
          (rule $guard-$op (select true (not ?a) ($op ?a ?b)) ?a :if ($guard ($op ?a ?b)))))
        (rule bound (not ?a) ?a :if (bound ?a #b))
        (rule holds (ineg ?a) ?a :if (ult (udiv 9 ?a) 3))";
    let mut sampler = Sampler::new(2);
    let sense = Sense { kind: rules::Kind::Equality, ignores_zero_sign: false };
    for (_, rule) in RuleSet::parse("guards", text).unwrap().iter() {
        for instance in rule.instances() {
            let claim = Claim::new(&instance, sense).unwrap();
            let mut applies = Evaluator::new(&claim.formula, claim.applies);
            for _ in 0..2000 {
                let values = sampler.values(&claim.types);
                let expected = instance.guards_hold(&instance.evaluate(&values));
                assert_eq!(applies.is_true(&values), expected, "{instance} at {values:?}");
            }
        }
    }
}
