//! The prover's verdicts: on known pairs, and against exact arithmetic on random ones.

use fastrand::Rng;

use super::extent::Extent;
use super::proof::prove;
use super::rewrite::{FACTOR, Leaf, Rewrite, Rounding, Shape, Side};
use super::{Promise, Promises, RuleAccuracy, accuracy_of};
use crate::facts::{self, Facts, Relation};
use crate::ir::{Bounds, Const, Flags, Op, Range, Ty};
use crate::rules::RuleSet;

fn verdict(left: &str, right: &str) -> RuleAccuracy {
    let rules = RuleSet::parse("a.rules", &format!("(rule r {left} {right} :real)")).unwrap();
    accuracy_of(rules.iter().next().unwrap().1).unwrap()
}

#[test]
fn regrouping_that_cannot_cancel_is_always_proved() {
    for (left, right) in [
        ("(fmul (fmul ?v ?a) ?b)", "(fmul ?v (fmul ?a ?b))"),
        ("(fadd (fmul ?a ?c) (fmul ?b ?c))", "(fmul (fadd ?a ?b) ?c)"),
        (
            "(fadd (fadd (fmul ?a ?b) (fmul ?c ?d)) ?e)",
            "(fadd (fmul ?a ?b) (fadd (fmul ?c ?d) ?e))",
        ),
        ("(fmul (fmul ?x 0.3) 0.7)", "(fmul ?x 0.21000001)"),
        ("(frcp (sqrt ?x))", "(rsqrt ?x)"),
        ("(pow ?x 3.0)", "(fmul (fmul ?x ?x) ?x)"),
        ("(sqrt (exp2 ?x))", "(exp2 (fmul ?x 0.5))"),
        ("(fmul ?x (select ?c 0.0 1.0))", "(select ?c 0.0 ?x)"),
    ] {
        assert_eq!(verdict(left, right), RuleAccuracy::Always, "{left}");
    }
}

#[test]
fn terms_of_one_sign_may_be_regrouped() {
    for (left, right) in [
        ("(fmul (fadd ?a ?b) ?c)", "(fadd (fmul ?a ?c) (fmul ?b ?c))"),
        ("(fadd (fadd (fmul ?a ?b) ?c) ?d)", "(fadd (fmul ?a ?b) (fadd ?c ?d))"),
        ("(flt (sqrt ?x) #c)", "(flt ?x (fmul #c #c))"),
    ] {
        assert_eq!(verdict(left, right), RuleAccuracy::Guarded, "{left}");
    }
}

#[test]
fn each_hazard_is_refused_by_its_promise() {
    use Promise::*;
    for (left, right, promise) in [
        ("(fmul (fsub ?a ?b) ?c)", "(fsub (fmul ?a ?c) (fmul ?b ?c))", Error),
        ("(fmul (fsub (fadd ?a ?b) ?c) ?k)", "(fsub (fmul (fadd ?a ?b) ?k) (fmul ?c ?k))", Error),
        ("(fadd (fsub 1.0 ?p) 1e-9)", "(fsub (fadd 1.0 1e-9) ?p)", Error),
        (
            "(fsub (fsub ?x (fmul ?k 6.28125)) (fmul ?k 0.0019353072))",
            "(fsub ?x (fmul ?k 6.2831855))",
            Error,
        ),
        ("(fmul (fmul ?x 3.0) 7.0)", "(fmul ?x 21.01)", Error),
        ("(pow (exp2 ?x) 3.0)", "(exp2 (fmul ?x 3.0))", Error),
        ("(pow (exp2 ?x) 64.0)", "(exp2 (fmul ?x 64.0))", Error),
        ("(sqrt ?x)", "(exp2 (fmul (log2 ?x) 0.5))", Error),
        ("(fsub (fadd ?x 12582912.0) 12582912.0)", "?x", Cancellation),
        ("(fsub (fmul ?w ?one) (fsub ?w ?x))", "(fadd (fmul ?w (fsub ?one 1.0)) ?x)", Cancellation),
        ("(fmul (fmul (fmul ?x 1e37) 1e-37) ?y)", "(fmul (fmul (fmul ?x ?y) 1e37) 1e-37)", Range),
    ] {
        assert_eq!(verdict(left, right), RuleAccuracy::FastOnly(promise), "{left}");
    }
}

#[test]
fn most_built_in_rules_over_the_reals_are_proved() {
    let rules = RuleSet::builtin();
    let is_fast_only = |rule| matches!(accuracy_of(rule), Some(RuleAccuracy::FastOnly(_)));
    let names: Vec<&str> =
        rules.iter().filter(|it| is_fast_only(it.1)).map(|it| &*it.1.name).collect();
    // Each holds in some places, such as where its terms have one sign.
    let expected = "real-sub-self real-add-difference sqrt-of-square \
        sin-of-fadd-in-turns cos-of-fadd-in-turns sin-of-fsub-in-turns cos-of-fsub-in-turns \
        sin-of-fmul-in-turns cos-of-fmul-in-turns \
        bias-add-after-stof bias-sub-after-stof mix-zero-one mix-one-zero \
        pow-half exp2-times-exp2";
    assert_eq!(names.join(" "), expected);
}

const LEAVES: usize = 4;

#[derive(Clone, Debug, PartialEq)]
enum Tree {
    Leaf(usize),
    Number(i128),
    Apply(Op, Box<[Tree; 2]>),
}

fn apply(op: Op, a: &Tree, b: &Tree) -> Tree {
    match (op, a, b) {
        (Op::FMul, Tree::Number(a), Tree::Number(b)) => Tree::Number(a * b),
        (Op::FMul, Tree::Number(0), _) | (Op::FMul, _, Tree::Number(0)) => Tree::Number(0),
        (Op::FSub, ..) if a == b => Tree::Number(0),
        _ => Tree::Apply(op, Box::new([a.clone(), b.clone()])),
    }
}

impl Tree {
    fn random(random: &mut Rng, size: u32) -> Self {
        if size == 0 {
            let number = Self::Number(random.choice([3, 5, -7, 100]).unwrap());
            return if random.u8(..5) == 0 { number } else { Self::Leaf(random.usize(..LEAVES)) };
        }
        let (op, left) =
            (random.choice([Op::FAdd, Op::FSub, Op::FMul, Op::FMul]).unwrap(), random.u32(..size));
        apply(op, &Self::random(random, left), &Self::random(random, size - 1 - left))
    }

    fn parts(&self) -> Option<(Op, &Tree, &Tree)> {
        if let Self::Apply(op, args) = self { Some((*op, &args[0], &args[1])) } else { None }
    }

    /// One step of commuting, associating, distributing or factoring, somewhere.
    fn regrouped(&self, random: &mut Rng) -> Self {
        use Op::*;
        let Some((op, a, b)) = self.parts() else { return self.clone() };
        match (random.u8(..6), op, a.parts(), b.parts()) {
            (0, ..) => apply(op, &a.regrouped(random), b),
            (1, ..) => apply(op, a, &b.regrouped(random)),
            (2, FAdd | FMul, ..) => apply(op, b, a),
            (_, FAdd | FSub, Some((FMul, x, c)), Some((FMul, y, d))) if c == d => {
                apply(FMul, &apply(op, x, y), c)
            }
            (_, FMul, Some((FMul, x, y)), _) => apply(FMul, x, &apply(FMul, y, b)),
            (_, FMul, Some((sum, x, y)), _) => apply(sum, &apply(FMul, x, b), &apply(FMul, y, b)),
            (_, _, Some((FAdd, x, y)), _) => apply(FAdd, x, &apply(op, y, b)),
            (_, _, Some((FSub, x, y)), _) => apply(FSub, &apply(op, x, b), y),
            _ => self.clone(),
        }
    }

    fn add_to(&self, rewrite: &mut Rewrite, side: Side) -> usize {
        match self {
            Self::Leaf(leaf) => *leaf,
            Self::Number(number) => rewrite.constant(Const::float(Ty::F32, *number as f64)),
            Self::Apply(op, args) => {
                let args = [0, 1].map(|at| args[at].add_to(rewrite, side));
                let known = args.map(|arg| rewrite.nodes[arg].facts);
                let facts = facts::transfer(
                    *op,
                    Ty::F32,
                    Flags::FAST,
                    &known,
                    Relation::by_identity(&args),
                );
                let rounding =
                    if side == Side::Old { Rounding::Credited } else { Rounding::Charged };
                rewrite.apply(*op, &args, side, rounding, facts)
            }
        }
    }

    /// Its value and its error bound, by the rules of running error analysis. If `fuses`, each sum
    /// takes in the product that rounds most.
    fn bound(&self, inputs: &[i128], fuses: bool) -> (i128, i128) {
        let Some((op, a, b)) = self.parts() else {
            return (if let Self::Leaf(leaf) = self { inputs[*leaf] } else { self.number() }, 0);
        };
        let ((x, x_error), (y, y_error)) = (a.bound(inputs, fuses), b.bound(inputs, fuses));
        let fused = |tree: &Tree, value: i128| match tree.parts() {
            Some((Op::FMul, ..)) if fuses && tree.rounds() => value.abs(),
            _ => 0,
        };
        let (value, error) = match op {
            Op::FMul => (x * y, x.abs() * y_error + y.abs() * x_error),
            _ => (
                if op == Op::FAdd { x + y } else { x - y },
                x_error + y_error - fused(a, x).max(fused(b, y)),
            ),
        };
        (value, error + if self.rounds() { value.abs() } else { 0 })
    }

    fn number(&self) -> i128 {
        if let Self::Number(number) = self { *number } else { unreachable!() }
    }

    /// Arithmetic on these small constants is exact, and so is doubling a leaf.
    fn rounds(&self) -> bool {
        let is_constant = |tree: &Tree| tree.is_constant();
        self.parts().is_some_and(|(op, a, b)| {
            !is_constant(self)
                && (op == Op::FMul || a != b || a.parts().is_some())
                && !(op == Op::FMul
                    && [a, b].iter().any(|it| {
                        is_constant(it) && it.bound(&[], false).0.abs().count_ones() <= 1
                    }))
                && !(op != Op::FMul
                    && [a, b].iter().any(|it| is_constant(it) && it.bound(&[], false).0 == 0))
        })
    }

    fn is_constant(&self) -> bool {
        self.parts()
            .map_or(matches!(self, Self::Number(_)), |(_, a, b)| a.is_constant() && b.is_constant())
    }
}

/// An input at which the new bound is too large. Small and nearly equal numbers make sums cancel.
fn counterexample(old: &Tree, new: &Tree, natural: usize, random: &mut Rng) -> Option<Vec<i128>> {
    (0..2000).find_map(|_| {
        let offset = random.choice([0, 0, 100, 3000]).unwrap();
        let input = |leaf: usize| {
            let value = random.i128(-7..=7) + offset * random.i128(-1..=1);
            if leaf < natural { value.abs() } else { value }
        };
        let inputs: Vec<i128> = (0..LEAVES).map(input).collect();
        let ((value, allowed), (same, error)) =
            (old.bound(&inputs, true), new.bound(&inputs, false));
        assert_eq!(value, same);
        (error > FACTOR as i128 * allowed).then_some(inputs)
    })
}

#[test]
fn no_input_breaks_the_bound_of_an_accepted_form() {
    let (mut accepted, mut rightly_refused) = (0, 0);
    for seed in 0..6000 {
        let random = &mut Rng::with_seed(seed);
        let (size, natural) = (random.u32(2..8), random.usize(..=LEAVES));
        let old = Tree::random(random, size);
        let new = (0..random.u32(1..12)).fold(old.clone(), |tree, _| tree.regrouped(random));
        let mut rewrite = Rewrite::default();
        for leaf in 0..LEAVES {
            let range = if leaf < natural { Range::Float(0.0, f64::INFINITY) } else { Range::Any };
            let facts = Facts::of_bounds(Ty::F32, &Bounds { range, ..Bounds::default() });
            rewrite.leaf(
                Leaf {
                    extent: Extent::ORDINARY,
                    spare: 0.0,
                    is_own_product: false,
                    shape: Shape::Other,
                },
                facts,
            );
        }
        (rewrite.old, rewrite.new) =
            (old.add_to(&mut rewrite, Side::Old), new.add_to(&mut rewrite, Side::New));
        let found = counterexample(&old, &new, natural, random);
        if prove(rewrite, Promises::NONE.with(Promise::Error)).is_ok() {
            assert_eq!(found, None, "seed {seed}: {old:?} as {new:?}");
            accepted += usize::from(old != new);
        } else {
            rightly_refused += usize::from(found.is_some());
        }
    }
    // The search has to be able to find what it looks for.
    assert!(accepted > 1000 && rightly_refused > 500, "{accepted} and {rightly_refused}");
}
