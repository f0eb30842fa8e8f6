//! `satura rules verify` and `satura rules list`.

use serde_json::Value;

use crate::common::{Run, SATURA, Scratch};

/// Runs `satura rules` with a cache of its own.
pub fn rules(scratch: &Scratch, arguments: &[&str]) -> Run {
    let mut command = scratch.command(SATURA);
    Run::of(command.env("XDG_CACHE_HOME", scratch.path("cache")).arg("rules").args(arguments))
}

pub fn json(text: &str) -> Value {
    let report: Value = serde_json::from_str(text).unwrap();
    assert_eq!(report["version"], 1);
    report
}

fn with_rules(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("mine/ideas.rules", text);
    scratch
}

/// The counterexample to `wrong`, which `correction` must mend.
fn refutation(wrong: &str, correction: &str) -> Value {
    let scratch = with_rules(&format!("(rule wrong {wrong}) (rule right {wrong} {correction})"));
    let run = rules(&scratch, &["verify", "--rules", "mine", "--json"]);
    let report = json(&run.stdout);
    run.fails(1);
    assert_eq!(report["rules"][0]["status"], "refuted");
    assert_eq!(report["rules"][1]["status"], "proved");
    report["rules"][0]["counterexample"].clone()
}

fn number(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn every_built_in_rule_passes_and_97_percent_are_proved() {
    let run = rules(&Scratch::new(), &["verify"]);
    let summary = run.succeeds();
    let count = |word: &str| -> usize {
        let line = summary.lines().find_map(|line| line.trim().split_once(word));
        line.unwrap().0.parse().unwrap()
    };
    assert!(count(" proved: ") * 100 >= count(" rules") * 97, "{summary}");
}

#[test]
fn t26_a_mask_of_32_bits_is_refuted() {
    let found = refutation(
        "(ubfe ?v:i32 ?o ?n) (and (lshr ?v ?o) (isub (shl 1 ?n) 1)) :one-way",
        ":if (ult ?n 32) (ult ?o 32)",
    );
    assert_eq!(found["right"], "undefined");
    assert!(found["values"]["?n"] == "32" || found["values"]["?o"] == "32", "{found}");
}

#[test]
fn t30_a_negative_ceiling_is_refuted() {
    let found = refutation(
        "(nmin (nmax ?x 0.0) #b) (nsat (nmin ?x #b)) :if (flt #b 1.0) (not-nan ?x)",
        "(at-most 0.0 #b)",
    );
    assert!(number(&found["values"]["#b"]).is_sign_negative(), "{found}");
}

#[test]
fn t31_a_floor_above_one_is_refuted() {
    let found = refutation(
        "(nmax (nmin ?x 1.0) #b) (nsat (nmax ?x #b)) :if (flt 0.0 #b) (not-nan ?x)",
        "(fle #b 1.0)",
    );
    assert!(number(&found["values"]["#b"]) > 1.0, "{found}");
    assert_eq!(found["right"], "1.0");
}

#[test]
fn t32_a_nan_operand_is_refuted() {
    for wrong in [
        "(nmax (nmin ?x 1.0) 0.0) (nsat ?x) :if",
        "(nmin (nmax ?x 0.0) #b) (nsat (nmin ?x #b)) :if (flt 0.0 #b) (flt #b 1.0)",
        "(nmax (nmin ?x 1.0) #b) (nsat (nmax ?x #b)) :if (flt 0.0 #b) (flt #b 1.0)",
    ] {
        assert_eq!(refutation(wrong, "(not-nan ?x)")["values"]["?x"], "nan");
    }
}

#[test]
fn a_counterexample_is_readable() {
    let scratch = with_rules("(rule m2 (nmax (nmin ?x 1.0) 0.0) (nsat ?x))");
    let run = rules(&scratch, &["verify", "--rules", "mine"]);
    let expected = "\
refuted m2 (ideas): the sides differ
    rule   (nmax (nmin ?x:f32 1.0:f32) 0.0:f32) (nsat ?x:f32)
    with   ?x = nan
    left   1.0
    right  0.0
1 rule
      1 refuted: 1 equality
";
    assert_eq!(run.stdout, expected);
    run.fails(1);
}

#[test]
fn proofs_are_cached_by_meaning_and_listed() {
    let rule = "(rule flip (not (not ?x)) ?x :if (ult ?x 9))";
    let scratch = with_rules(rule);
    let list = || rules(&scratch, &["list", "--rules", "mine"]).succeeds();
    assert!(list().ends_with("flip  ideas   equality  unverified  (ult ?x 9)\n"), "{}", list());
    rules(&scratch, &["verify", "--rules", "mine", "--no-cache"]).succeeds();
    assert!(list().contains("unverified"));
    rules(&scratch, &["verify", "--rules", "mine"]).succeeds();
    scratch.write("mine/ideas.rules", rule.replace("flip", "flop"));
    assert!(list().contains("flop  ideas   equality  proved"));
    let other_solver = rules(&scratch, &["list", "flop", "--rules", "mine", "--solver", "other"]);
    assert!(other_solver.succeeds().starts_with("; ideas, equality, unverified\n(rule flop"));
    scratch.write("mine/ideas.rules", rule.replace("(not ?x)", "(ineg ?x)"));
    rules(&scratch, &["verify", "--rules", "mine"]).fails(1);
}

#[test]
fn mistakes_are_explained() {
    let scratch = with_rules("(rule flip (not (not ?x)) ?x)");
    let verify = |more: &[&str]| rules(&scratch, &[&["verify", "--rules", "mine"], more].concat());
    assert!(verify(&["--solver", "./absent"]).fails(1).contains("cannot start the solver"));
    assert!(verify(&["--solver", "true"]).fails(1).contains("must read SMT-LIB"));
    assert!(verify(&["--solver", "cat"]).fails(1).contains("answered `(set-option"));
    assert!(verify(&["flop"]).fails(2).contains("no rule or family is named `flop`"));
    scratch.write("mine/ideas.rules", "(rule flip (not ?x) ?y)");
    assert!(verify(&[]).fails(2).contains("line 1, column 21"));
}

#[test]
fn rounding_refutes_nothing_over_the_reals() {
    let scratch = with_rules(
        "(rule back (ftos:i32 (stof:f32 ?a:i32)) ?a :real)
         (rule round-about (ftos:i32 (fmul (stof:f32 ?a:i32) 1.0)) ?a :real)
         (rule half (ftos:i32 (fmul (stof:f32 ?a:i32) 0.5)) ?a :real)
         (rule other-sign (ftos:i64 (utof:f32 ?a:i32)) (sext ?a) :real)
         (rule no-float-shows-it (feq (fmul ?x 1001.0) 1.0) false :real)",
    );
    let report = json(&rules(&scratch, &["verify", "--rules", "mine", "--json"]).stdout);
    let status = |index: usize| report["rules"][index]["status"].as_str().unwrap();
    assert_eq!([0, 2, 3, 4].map(status), ["proved", "refuted", "refuted", "refuted"]);
    assert_ne!(status(1), "refuted");
}

#[test]
fn a_rule_may_change_only_the_bits_that_are_not_used() {
    let rule = "(or ?x:i32 #c) ?x :if (used-bits #u)";
    let found = refutation(rule, "(disjoint #u #c)");
    assert_ne!(number(&found["values"]["#u"]), 0.0);
}
