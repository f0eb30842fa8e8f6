//! `satura rules import` and `satura rules export`.

use crate::common::{Run, Scratch};
use crate::verify::rules;

const MAP: &str = r#"
type = "i32"
[operators]
"+" = "iadd"
"-" = "isub"
"(- ?a)" = "(ineg ?a)"
"(> ?a ?b)" = "(slt ?b ?a)"
"&&" = "and"
"(twice ?a)" = "(imul ?a ?a)"
"#;

fn import(text: impl AsRef<[u8]>, map: &str) -> Run {
    let scratch = Scratch::new();
    scratch.write("in.txt", text);
    scratch.write("map.toml", map);
    rules(&scratch, &["import", "in.txt", "--map", "map.toml"])
}

#[test]
fn each_spelling_becomes_the_rules_that_it_states() {
    for (line, expected) in [
        ("(- (- ?a)) <=> ?a", "(rule line-1 (ineg (ineg ?a)) ?a :types (?a i32))"),
        ("?a ==> (+ ?a 0)", "(rule line-1-reversed (iadd ?a 0) ?a :types (?a i32))"),
        ("\"(- a a)\" => \"0\",", "(rule line-1 (isub ?a ?a) 0 :types (?a i32))"),
        (
            "(&& ?c (> ?a 1)) => ?c if (&& (> ?a 3) ?c)",
            "(rule line-1 (and ?c (slt 1 ?a)) ?c :if (slt 3 ?a) ?c :types (?a i32))",
        ),
        (
            "\u{feff}# two ways\r\n(-\t0 ?a) <=> (- ?a) ; a comment\r\n",
            "(rule line-2 (isub 0 ?a) (ineg ?a) :types (?a i32))\n\
             (rule line-2-reversed (ineg ?a) (isub 0 ?a) :types (?a i32))",
        ),
    ] {
        assert_eq!(import(line, MAP).succeeds().trim_end(), expected);
    }
    let reals = "type = 'f32'\nclaim = 'real'\noperators = { '*' = 'fmul' }";
    let expected = "(rule line-1 (fmul ?a 1.0) ?a :real :types (?a f32))\n";
    assert_eq!(import("(* ?a 1) => ?a", reals).succeeds(), expected);
}

#[test]
fn what_cannot_be_stated_is_named() {
    let doubling = format!("{}?a{} => ?a", "(twice ".repeat(100), ")".repeat(100));
    let warnings = import(format!("(+ ?a 0) => ?a\n(mod ?a 1) => 0\n{doubling}"), MAP).fails(0);
    assert!(warnings.contains("line-2 is left out: `mod` is not an operation"), "{warnings}");
    assert!(warnings.contains("line-3 is left out: it is too large"), "{warnings}");
    let deep = "(".repeat(100_000);
    for line in ["(+ ?a 0) -> ?a", "(+ ?a 0 => ?a", "(+ ?a 0) => ?a) ?b", "=>", &deep] {
        assert!(import(format!("\n{line}"), MAP).fails(1).contains("in.txt: line 2, column 1"));
    }
    assert!(import("", MAP).fails(1).contains("no rule"));
    for map in ["type = 'int'", "operators = { '(f ?a)' = '(iadd ?a ?b)' }", "kind = 'real'"] {
        assert!(import("", map).fails(2).contains("map.toml: line 1"), "{map}");
    }
}

#[test]
fn exported_rules_come_back_true_and_derivable() {
    let scratch = Scratch::new();
    scratch.write("map.toml", MAP);
    let run = rules(&scratch, &["export", "integers", "--map", "map.toml"]);
    assert!(run.stderr.contains("left out where the map lacks an operator"), "{run:?}");
    let lines = run.succeeds();
    assert!(lines.contains("(- ?x (- ?y)) <=> (+ ?x ?y)\n") && lines.contains("(- ?x ?x) => 0\n"));
    scratch.write("back.rules", import(lines, MAP).succeeds());
    rules(&scratch, &["verify", "--rules", "back.rules"]).succeeds();
    let answers = rules(&scratch, &["derive", "back.rules"]).succeeds();
    // A `#` variable comes back as any value, which says more than the rule did.
    let mut missed = answers.lines().filter(|line| line.contains(" no "));
    assert!(missed.all(|line| line.contains("?const_")), "{answers}");

    // A one-way rule is no equality.
    assert!(rules(&scratch, &["export", "udiv-is-zero"]).fails(1).contains("the claim is another"));
}
