//! Reading, checking and printing rules.

use crate::ir::{Op, Ty};
use crate::rules::set::BUILTIN;
use crate::rules::{Guard, IfUndefined, RuleId, RuleSet};

fn parse(text: &str) -> RuleSet {
    RuleSet::parse("some/topic.rules", text).unwrap()
}

fn instances(text: &str) -> Vec<String> {
    parse(text).rule(RuleId(0)).instances().iter().map(ToString::to_string).collect()
}

#[test]
fn every_file_of_the_rules_directory_is_built_in_and_passes_the_checks() {
    let directory = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("rules");
    let names = |set: &RuleSet| {
        let mut names: Vec<_> =
            set.iter().map(|(_, r)| (r.family.clone(), r.name.clone())).collect();
        names.sort();
        names
    };
    let loaded = RuleSet::load(&directory).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(names(&loaded), names(&RuleSet::builtin()));
    assert_eq!(std::fs::read_dir(directory).unwrap().count(), BUILTIN.len());
}

#[test]
fn a_rule_has_an_instance_for_each_choice_of_types() {
    assert_eq!(instances("(rule r (and ?x 0) 0)").len(), 5);
    assert_eq!(instances("(rule r (and ?x 0xffff) ?x)").len(), 3);
    assert_eq!(instances("(rule r (zext (zext ?x)) (zext ?x))").len(), 4);
    assert_eq!(
        instances("(rule r (trunc:T (zext:i64 ?x:i16)) (uconvert ?x) :types (T i8 i16))"),
        ["(trunc:i8 (zext:i64 ?x:i16)) (trunc:i8 ?x:i16)", "(trunc:i16 (zext:i64 ?x:i16)) ?x:i16"]
    );
    assert_eq!(
        instances("(rule r (ashr ?x (isub (width ?x) 1)) ones :if (ult (width ?x) 16))"),
        ["(ashr ?x:i8 7:i32) 255:i8"]
    );
}

#[test]
fn for_forms_nest_and_name_their_rules() {
    let rules = parse(
        "(for ($op $unit) ((iadd 0) (imul 1))
           (for $ty (i8 i16) (rule $op-unit-$ty ($op:$ty ?x $unit) ?x)))",
    );
    let names: Vec<&str> = rules.iter().map(|(_, rule)| &*rule.name).collect();
    assert_eq!(names, ["iadd-unit-i8", "imul-unit-i8", "iadd-unit-i16", "imul-unit-i16"]);
    assert_eq!(&*rules.rule(RuleId(1)).family, "topic");
    assert_eq!(rules.rule(RuleId(1)).to_string(), "(rule imul-unit-i8 (imul:i8 ?x 1) ?x)");
}

#[test]
fn a_computed_constant_must_be_defined() {
    let rules = parse("(rule r (shl:i32 (imul ?x #c) #n) (imul ?x (shl #c #n)))");
    assert!(matches!(rules.rule(RuleId(0)).instances()[0].guards[..], [Guard::Defined(_)]));
}

#[test]
fn every_rule_and_instance_reads_back_from_its_text() {
    for (_, rule) in RuleSet::builtin().iter() {
        let all = rule.instances();
        assert_eq!(parse(&rule.to_string()).rule(RuleId(0)).instances(), all);
        let printed = all[0].to_string();
        assert_eq!(instances(&format!("(rule r {printed})")), [printed]);
    }
}

#[test]
fn a_later_rule_replaces_one_of_its_name() {
    let mut rules = parse("(rule a (iadd ?x 0) ?x) (rule b (imul ?x 1) ?x)");
    assert_eq!(rules.plans(Op::IAdd, Ty::I32).plans.len(), 1);
    rules.extend(&parse("(rule a (isub ?x 0) ?x)"));
    assert_eq!((rules.len(), rules.plans(Op::IAdd, Ty::I32).plans.len()), (2, 0));
}

#[test]
fn plans_know_which_undefined_variables_matter() {
    let fates = |text: &str| -> Vec<IfUndefined> {
        let rules = parse(text);
        let plan = &rules.plans(rules.rule(RuleId(0)).root, Ty::Bool).plans[0];
        plan.sensitive.iter().map(|&(_, fate)| fate).collect()
    };
    assert_eq!(fates("(rule r (and ?x (or ?x ?y)) ?x)"), [IfUndefined::HoldsOneWay]);
    assert_eq!(fates("(rule r (select ?c ?x false) (and ?c ?x))"), [IfUndefined::Fails]);
    assert_eq!(fates("(rule r (and ?c ?x) (select ?c ?x false))"), [IfUndefined::HoldsOneWay]);
    assert_eq!(fates("(rule r (select (not ?c) ?x ?y) (select ?c ?y ?x))"), []);
}

#[test]
fn mistakes_are_named_with_their_place() {
    let deep = format!("(rule r {}?x{} ?x)", "(not ".repeat(150), ")".repeat(150));
    let huge = format!("{}(rule r (not ?x) ?x){}", "(for $a (a b c d) ".repeat(9), ")".repeat(9));
    for (text, expected) in [
        ("(rool r)", "line 1, column 1: expected `(rule"),
        ("(rule r ?x ?x)", "column 9: the left side must be an operation"),
        ("(rule r (iadd ?x (foo ?y)) ?x)", "column 18: `foo` is not an operation"),
        ("(rule r\n (iadd ?x) ?x)", "line 2, column 2: `iadd` takes 2 operands, not 1"),
        ("(rule r (iadd ?x 0) ?y)", "column 21: `?y` is not on the left side"),
        ("(rule r (fadd ?x 0) ?x)", "column 18: no type of `0` fits here"),
        ("(rule r (iadd ?x y) ?x)", "`y` is no literal"),
        ("(rule r (iadd:u32 ?x 0) ?x)", "`u32` is no type"),
        ("(rule r (zext:i8 ?x) 0)", "fits no choice of types"),
        ("(rule r (iadd ?x 0) ?x :if (ult 1 2))", "its left side does not settle"),
        ("(rule r (iadd ?x 0) ?x :if (iadd ?x 1))", "no type of `(iadd ?x 1)` fits"),
        ("(rule r (iadd ?x #c) ?x :if (bound ?x #c))", "a bound must be a new"),
        ("(rule r (iadd ?x 0) ?x :structural :if (ult ?x 1))", "may read only constants"),
        ("(rule r (iadd ?x 0) ?x :when (ult ?x 1))", "column 24: expected :if"),
        ("(rule r (iadd ?x 0) ?x :real :one-way)", "not both"),
        ("(rule r (iadd ?x 0) ?x :needs fast)", "expected nnan"),
        ("(rule r (iadd #a #b) #a)", "folding does its work"),
        ("(rule r ($op ?x 0) ?x)", "no `for` around this rule has `$op`"),
        ("(for ($a $b) ((x)) (rule r (not ?x) ?x))", "one word for each"),
        ("(for $op (and or) (rule r ($op ?x ?x) ?x))", "another rule is named `r`"),
        (&deep, "at most 128 expressions"),
        (&huge, "at most 20000 rules"),
    ] {
        let message = RuleSet::parse("my.rules", text).unwrap_err().to_string();
        assert!(message.starts_with("my.rules: line ") && message.contains(expected), "{message}");
    }
}
