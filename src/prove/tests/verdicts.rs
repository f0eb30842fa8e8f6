//! True rules pass for the right reason, and false ones fail for the right reason.

use crate::prove::verdict::{Fault, Method};
use crate::prove::{DEFAULT_SOLVER, Prover, Verdict};
use crate::rules::RuleSet;

thread_local! {
    static PROVER: Prover = Prover::new(DEFAULT_SOLVER, false);
}

fn verify(body: &str) -> Verdict {
    let rules = RuleSet::parse("test", &format!("(rule it {body})")).unwrap();
    PROVER.with(|prover| prover.verify(rules.iter().next().unwrap().1).unwrap())
}

#[track_caller]
fn proved(body: &str) {
    let verdict = verify(body);
    assert!(verdict.is_proved(), "{body} is {}: {verdict}", verdict.word());
}

#[track_caller]
fn refuted(body: &str, fault: Fault) {
    match verify(body) {
        Verdict::Refuted { counterexample } => assert_eq!(counterexample.fault, fault, "{body}"),
        verdict => panic!("{body} is {}", verdict.word()),
    }
}

#[test]
fn an_equality_includes_where_each_side_is_defined() {
    let masked = "(shl ?x:i32 ?n) (shl ?x (and ?n 31))";
    refuted(masked, Fault::LeftUndefined);
    proved(&format!("{masked} :one-way"));
    proved(&format!("{masked} :if (ult ?n 32)"));
    refuted("(shl ?x:i32 (and ?n 31)) (shl ?x ?n) :one-way", Fault::RightUndefined);
}

#[test]
fn a_select_ignores_an_undefined_arm_but_not_a_trap() {
    proved("(and ?x:i32 ?x) (select (ult ?x 32) (or ?x (and 0 (shl 1 ?x))) ?x)");
    refuted("(and ?x:i32 ?x) (select (ieq ?x 0) ?x (or ?x (and 0 (udiv 1 ?x))))", Fault::Trap);
}

#[test]
fn t33_a_rule_adds_no_result_for_a_nan() {
    proved("(fmin ?a ?b) (nmin ?a ?b) :one-way");
    refuted("(fmin ?a ?b) (nmin ?a ?b)", Fault::Choice);
    refuted("(nmin ?a ?b) (fmin ?a ?b) :one-way", Fault::Choice);
    proved("(fmin (fmax ?x 0.0) 1.0) (fsat ?x)");
    let m4 = "(fmax (fmin ?x 0.5) 0.0) (fsat (fmin ?x 0.5)) :one-way";
    refuted(m4, Fault::Choice);
    proved(&format!("{m4} :if (not-nan ?x)"));
}

#[test]
fn a_device_may_break_a_tie_either_way() {
    proved("(round ?x:f32) (round-even ?x) :one-way");
    refuted("(round-even ?x) (round ?x) :one-way", Fault::Choice);
}

#[test]
fn only_moves_keep_the_bits_of_a_nan() {
    proved("(bitcast:i32 (bitcast:f32 ?x)) ?x");
    refuted("(bitcast:i32 (fabs ?x)) (and (bitcast ?x) 0x7fffffff)", Fault::NanBits);
    proved("(bitcast:i32 (fabs ?x)) (and (bitcast ?x) 0x7fffffff) :if (not-nan ?x)");
}

#[test]
fn the_sign_of_zero_counts_unless_the_rule_needs_nsz() {
    refuted("(fadd ?x:f32 0.0) ?x", Fault::Value);
    proved("(fadd ?x:f32 0.0) ?x :needs nsz");
    refuted("(fmul ?x 0.0) 0.0 :needs nsz", Fault::Value);
}

#[test]
fn the_solver_finds_what_samples_miss() {
    let Verdict::Refuted { counterexample } = verify("(ieq (imul ?x:i32 3) 0x369d0368) false")
    else {
        panic!("not refuted");
    };
    assert_eq!(counterexample.values["?x"], "0x12345678");
}

#[test]
fn costly_operations_need_no_interpreting_to_be_moved() {
    proved("(select ?c (fdiv ?v ?a) (fdiv ?v ?b)) (fdiv ?v (select ?c ?a ?b))");
    proved("(select ?c (fmul ?v ?a) (fmul ?b ?v)) (fmul ?v (select ?c ?a ?b))");
}

#[test]
fn constants_are_split_into_cases() {
    proved("(udiv ?x #d) (lshr ?x (uconvert (findlsb #d))) :if (power-of-two #d)");
}

#[test]
fn a_rule_that_the_solver_cannot_prove_is_only_tested() {
    let instances = [(Method::Exhaustive, 1), (Method::Sampled, 2)].into();
    assert_eq!(verify("(cos (fneg ?x)) (cos ?x)"), Verdict::Tested { instances });
    refuted("(sin (fneg ?x)) (sin ?x)", Fault::Value);
}

#[test]
fn guards_that_nothing_satisfies_are_an_error() {
    assert_eq!(verify("(not ?x) ?x :if (ult ?x 3) (ult 5 ?x)"), Verdict::Vacuous);
    assert_eq!(verify("(fneg ?x) ?x :real :if (flt ?x 1.0) (flt 2.0 ?x)"), Verdict::Vacuous);
    proved(
        "(zext:i64 (trunc:i8 ?x)) (zext ?x) :if (ult (width ?x) 64) (ult ?x 256) :types (?x i16 i32)",
    );
    proved("(ineg ?x:i32) 0xedcba988 :if (ieq (imul ?x 3) 0x369d0368)");
}

#[test]
fn identities_over_the_reals_are_proved() {
    for body in [
        "(fadd (fmul ?a ?b) (fmul ?a ?c)) (fmul ?a (fadd ?b ?c))",
        "(fmul (frcp ?a) (frcp ?b)) (frcp (fmul ?a ?b))",
        "(fdiv ?a (sqrt ?b)) (fmul ?a (rsqrt ?b))",
        "(fmul (sqrt ?a) (sqrt ?b)) (sqrt (fmul ?a ?b))",
        "(fmul (fmul ?a 0.1) 10.0) ?a",
        "(fmix ?a ?b (step ?e ?x)) (select (flt ?x ?e) ?a ?b)",
        "(exp ?x) (exp2 (fmul ?x 1.4426950408889634))",
        "(log (exp ?x)) ?x",
        "(fmul (exp2 ?a) (exp2 ?b)) (exp2 (fadd ?a ?b))",
        "(pow ?x 3.0) (fmul ?x (fmul ?x ?x))",
        "(pow ?x -0.5) (rsqrt ?x)",
        "(pow (pow ?x ?a) ?b) (pow ?x (fmul ?a ?b)) :if (flt 0.0 ?x)",
        "(sin ?x) (sin-turns (fmul ?x 0.15915494309189535))",
        "(cos (fneg ?x)) (cos ?x)",
        "(fadd (fmul (sin ?x) (sin ?x)) (fmul (cos ?x) (cos ?x))) 1.0",
        "(fmod ?x 1.0) (fract ?x)",
        "(floor (fadd ?x ?n)) (fadd (floor ?x) ?n) :if (integral ?n)",
        "(stof (isub ?q:i32 #b)) (fsub (stof ?q) (stof #b)) :if (no-signed-wrap (isub ?q #b))",
    ] {
        proved(&format!("{body} :real"));
    }
}

#[test]
fn falsehoods_over_the_reals_are_refuted() {
    refuted("(fsub ?a (fsub ?b ?c)) (fsub (fsub ?a ?b) ?c) :real", Fault::Value);
    refuted("(sqrt (fmul ?a ?a)) ?a :real", Fault::Value);
    refuted("(exp ?x) (exp2 (fmul ?x 1.45)) :real", Fault::Value);
    refuted("(fmul ?x 1.000001) ?x :real", Fault::Value);
    refuted("(sqrt (fmul ?a ?b)) (fmul (sqrt ?a) (sqrt ?b)) :real", Fault::Value);
    refuted("(fmul ?a 1.0) (fdiv (fmul ?a ?a) ?a) :real :if (never ?a 0.0)", Fault::Value);
}
