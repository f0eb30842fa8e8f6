//! `satura rules derive`, `discover`, `mine`, `ablate`, `precision` and `gap`.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Run, Scratch, repository};
use crate::verify::{json as parse, rules};

/// Runs `satura rules` with arguments that hold no spaces.
fn run(scratch: &Scratch, arguments: &str) -> Run {
    rules(scratch, &arguments.split(' ').collect::<Vec<_>>())
}

fn report(scratch: &Scratch, arguments: &str) -> Value {
    parse(&run(scratch, &format!("{arguments} --json")).succeeds())
}

pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
fn derive_tells_one_side_from_both_and_assumes_guards() {
    let scratch = Scratch::new();
    scratch.write(
        "ideas.rules",
        "(rule forward (not (not (not (not ?x)))) ?x)
         (rule backward (zext:i64 ?x:i8) (zext (zext:i16 ?x)))
         (rule guarded (nsat (nsat ?x)) ?x :if (within ?x 0.25 0.5) (not-nan ?x))
         (rule unguarded (nsat (nsat ?x)) ?x :if (within ?x 0.25 0.5))
         (rule constants (udiv (udiv ?x:i32 #d) 1) (lshr ?x (findlsb #d)) :if (power-of-two #d))
         (rule true-of-one-constant (iadd ?x:i32 #c) ?x)
         (rule impossible (not ?x) ?x :if (ult ?x 0))",
    );
    let found = report(&scratch, "derive ideas.rules");
    let expected = ["from-left", "both-sides", "from-left", "no", "from-left", "no", "untried"];
    assert_eq!(each(&found["rules"], "derivation"), expected);
    assert!(found["rules"][3]["gap"].as_str().unwrap().contains("?x in [0.25, 0.5]"), "{found}");
}

#[test]
fn redundant_names_the_rules_that_follow_from_the_others() {
    let scratch = Scratch::new();
    scratch.write(
        "set.rules",
        "(rule two (not (not ?x)) ?x) (rule three (not (not (not ?x))) (not ?x))",
    );
    let found = report(&scratch, "derive --redundant --rules set.rules");
    assert_eq!(each(&found["rules"], "name"), ["three"]);
    assert_eq!(found["rules"][0]["using"], json!(["two"]));
}

#[test]
fn discover_finds_g1_when_it_is_removed() {
    let found = report(&Scratch::new(), "discover casts --drop sext-of-zext,sext-of-nonnegative");
    assert!(found["completeness"].as_f64().unwrap() < 100.0);
    let g1 = "(rule sext-zext (sext (zext ?x)) (zext ?x))";
    assert!(each(&found["missing"], "text").contains(&g1), "{found}");
}

#[test]
fn discover_finds_the_m_rules_with_their_guards_when_they_are_removed() {
    let scratch = Scratch::new();
    for entry in fs::read_dir(repository("rules")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if !["saturate.rules", "discovered.rules"].contains(&&*name) {
            scratch
                .write(&format!("rest/{name}"), fs::read(repository("rules").join(&name)).unwrap());
        }
    }
    let (m3, m4) = ("(nmin (nmax ?x 0.0) ?b)", "(nmax (nmin ?x ?b) 0.0)");
    let (m5, m6) = ("(nmax (nmin ?x 1.0) ?b)", "(nmin (nmax ?x ?b) 1.0)");
    let (low, high) =
        ("(nsat (nmin ?x ?b)) :if (not-nan ?b)", "(nsat (nmax ?x ?b)) :if (not-nan ?b)");
    let goals = format!(
        "(rule m1 (nmin (nmax ?x 0.0) 1.0) (nsat ?x))
         (rule m2 (nmax (nmin ?x 1.0) 0.0) (nsat ?x) :if (not-nan ?x))
         (rule m3 {m3} {low} (within ?b 0.0 1.0) (not-nan ?x))
         (rule m4 {m4} {low} (at-most ?b 1.0))
         (rule m5 {m5} {high} (within ?b 0.0 1.0) (not-nan ?x))
         (rule m6 {m6} {high} (at-most 0.0 ?b))
         (rule t30 {m3} {low} (at-most ?b 1.0) (not-nan ?x))
         (rule t31 {m5} {high} (at-most 0.0 ?b) (not-nan ?x))
         (rule t32 {m3} {low} (within ?b 0.0 1.0))"
    );
    scratch.write("m.rules", goals);
    let derived = || {
        let answers = report(&scratch, "derive m.rules --rules rest");
        let pairs =
            each(&answers["rules"], "name").into_iter().zip(each(&answers["rules"], "derivation"));
        pairs.filter(|pair| pair.1 != "no").map(|pair| pair.0).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(derived(), "");
    let space = "discover saturate --variables 2 --size 2 --constants 0.0,1.0 --rules rest";
    scratch.write("rest/found.rules", run(&scratch, space).succeeds());
    run(&scratch, "verify found --rules rest").succeeds();
    assert_eq!(derived(), "m1 m2 m3 m4 m5 m6");
}

#[test]
fn the_presets_are_nearly_complete() {
    let nearly = "saturate bitfields comparisons orders joined-tests flags float-comparisons";
    let others = [("casts", 100.0), ("constant-arms", 90.0), ("bits", 90.0)];
    for (preset, least) in nearly.split(' ').map(|preset| (preset, 95.0)).chain(others) {
        let found = report(&Scratch::new(), &format!("discover {preset}"));
        assert!(found["equalities"].as_u64().unwrap() > 50);
        assert!(
            found["completeness"].as_f64().unwrap() >= least,
            "{preset}: {}",
            found["completeness"]
        );
    }
}

#[test]
fn discovered_rules_complete_their_space_on_any_number_of_threads() {
    let scratch = Scratch::new();
    scratch.write("none.rules", "");
    let space = "discover --ops and,or,not --constants 0,-1 --types i8";
    let found = run(&scratch, &format!("{space} --rules none.rules -j1")).succeeds();
    assert_eq!(run(&scratch, &format!("{space} --rules none.rules -j3")).succeeds(), found);
    scratch.write("found.rules", found);
    assert_eq!(report(&scratch, &format!("{space} --rules found.rules"))["completeness"], 100.0);
}

#[test]
fn discover_refuses_what_it_cannot_enumerate() {
    let scratch = Scratch::new();
    assert!(run(&scratch, "discover --ops iadd --constants 0.5").fails(2).contains("`0.5`"));
    assert!(run(&scratch, "discover --ops add").fails(2).contains("no such operation"));
    let huge = "discover saturate --variables 4 --types f32,f64";
    assert!(run(&scratch, huge).fails(1).contains("choose fewer"));
}

#[test]
fn mine_finds_a_rule_and_the_guard_that_it_needs() {
    let scratch = Scratch::new();
    scratch.write("none.rules", "");
    let shader = "(input a i32) (input b i32) (input flag i32 :range 0 1)
        (output sum (iadd (and a b) (or a b))) (output square (imul flag flag))";
    scratch.write("shaders/one.sx", shader);
    scratch.write("shaders/two.sx", shader);
    let found = report(&scratch, "mine shaders --rules none.rules");
    let texts = each(&found["rules"], "text");
    assert!(texts[0].ends_with("(iadd (and ?x ?y) (or ?x ?y)) (iadd ?x ?y))"), "{found}");
    assert_eq!(texts[1], "(rule imul (imul ?x ?x) ?x :if (ule ?x 1))");
    assert_eq!(found["rules"][0]["occurrences"], 2);
    let told = run(&scratch, "mine shaders --rules none.rules").fails(0);
    assert!(told.contains("(rule found (imul ?x:i32 ?x:i32) ?x :if (ule ?x 1)) ; saves"), "{told}");
    assert!(run(&scratch, "mine cache").fails(1).contains("no .spv or .sx file"));
}

#[test]
fn ablate_sees_that_twins_cover_for_each_other() {
    let scratch = Scratch::new();
    scratch.write("set/twins.rules", "(rule one (not (not ?x)) ?x) (rule other (not (not ?y)) ?y)");
    scratch.write("set/idle.rules", "(rule unused (ineg (ineg ?x)) ?x)");
    scratch.write("shader.sx", "(input a i32) (output b (not (not a)))");
    let found = report(&scratch, "ablate shader.sx --rules set");
    let groups = found["groups"].as_array().unwrap();
    assert_eq!(each(&found["groups"], "name")[..2], ["twins", "one"]);
    assert_eq!(groups[0]["lost"].as_f64().unwrap().round(), 2.0);
    assert_eq!((&groups[1]["fired"], &groups[1]["lost"]), (&json!(1), &json!(0.0)));
    assert!(groups[2..].iter().all(|group| group["fired"] == 0));
}

#[test]
fn precision_finds_exact_and_loose_transfer_functions_but_no_unsound_one() {
    let scratch = Scratch::new();
    let found = report(&scratch, "precision not imul --trials 30");
    assert_eq!(each(&found["operations"], "op"), ["imul", "not"]);
    assert!(found["operations"][0]["worst"]["bits_lost"].as_f64().unwrap() > 0.0);
    assert_eq!(found["operations"][1]["best"], 30);
    run(&scratch, "precision --trials 3").succeeds();
    assert!(run(&scratch, "precision pack-half").fails(2).contains("32 bits only"));
}

#[test]
fn derive_says_whether_the_whole_optimizer_reaches_the_cost() {
    let scratch = Scratch::new();
    scratch.write(
        "ideas.rules",
        "(rule regrouped (fmul (fmul ?x 3.0) 5.0) (fmul ?x 15.0) :real)
         (rule missed (iadd (and ?x ?y) (or ?x ?y)) (iadd ?x ?y))
         (rule inaccurate (fsub (fadd ?x 3.0) 3.0) ?x :real)",
    );
    let found = report(&scratch, "derive ideas.rules");
    assert_eq!(each(&found["rules"], "derivation"), ["no"; 3]);
    assert_eq!(each(&found["rules"], "optimizer"), ["as-cheap", "dearer", "dearer"]);
}

#[test]
fn derive_tries_nan_for_a_constant() {
    let scratch = Scratch::new();
    scratch.write("set.rules", "(rule numbers (nmin (nmax ?x #a) #a) #a :if (not-nan #a))");
    scratch.write("goal.rules", "(rule all (nmin (nmax ?x:f32 #a) #a) #a)");
    let found = report(&scratch, "derive goal.rules --rules set.rules");
    assert!(found["rules"][0]["gap"].as_str().unwrap().ends_with("to nan"), "{found}");
}

#[test]
fn gap_finds_what_extraction_misses_and_no_cycle() {
    let scratch = Scratch::new();
    scratch.write(
        "set.rules",
        "(rule far (udiv:i32 ?x ?y) (not (ineg (not (ineg (bitcount (iadd ?x ?y)))))))
         (rule there (bitcount:i32 ?x) (bitreverse (bitreverse (bitcount ?x))))",
    );
    scratch.write("a.sx", "(input a i32) (input b i32) (output c (udiv a b))");
    let graph = &report(&scratch, "gap a.sx --rules set.rules")["graphs"][0];
    assert_eq!((&graph["extracted"], &graph["optimum"]), (&json!(6.0), &json!(6.0)));

    // The cheap way lies deeper than the search looks.
    let chain = |end: &str| format!("(not (bitreverse (not (bitreverse {end}))))");
    let (dear, cheap) = (chain("(srem ?x ?y)"), "(xor ?x ?y)");
    let rules =
        format!("(rule one (udiv:i32 ?x ?y) {dear}) (rule two (srem:i32 ?x ?y) {cheap} :one-way)");
    scratch.write("set.rules", rules);
    let graph = &report(&scratch, "gap a.sx --rules set.rules")["graphs"][0];
    assert_eq!((&graph["extracted"], &graph["optimum"]), (&json!(17.0), &json!(5.0)));
}

#[test]
fn gap_prices_fusion_and_modifiers_as_the_optimizer_does() {
    let scratch = Scratch::new();
    let inputs = "(input x f32) (input y f32) (input z f32) (let p (fmul x y))";
    for (outputs, cost) in [
        ("(output a (fsat (fadd p (fabs z))))", 1.0),
        ("(output a (fadd p z)) (output b (fsub p x))", 2.0),
        ("(output a (fadd p z)) (output b p)", 2.0),
        ("(output a (fadd p (fmul z z)))", 2.0),
    ] {
        scratch.write("a.sx", format!("{inputs} {outputs}"));
        assert_eq!(report(&scratch, "gap a.sx")["graphs"][0]["optimum"], cost, "{outputs}");
    }
}

/// Runs each `$` line of the console blocks of a page. The lines after it must start lines of the output.
fn run_page(page: &str) {
    let scratch = Scratch::new();
    let text = fs::read_to_string(repository(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let steps: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(!steps.is_empty());
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let command =
            command.replace(" corpus/", &format!(" '{}'/", repository("corpus").display()));
        let run = Run::of(&mut scratch.shell(&command));
        let mut lines = run.stdout.lines();
        for start in shown.lines().map(|line| line.trim_end_matches("...")) {
            assert!(lines.any(|line| line.starts_with(start)), "no `{start}` in {run:#?}");
        }
        assert_eq!(run.status, Some(i32::from(shown.starts_with("refuted"))), "{run:#?}");
    }
}

#[test]
fn the_commands_of_the_manual_print_what_it_says() {
    run_page("docs/facts.md");
    run_page("docs/research.md");
    run_page("docs/proofs.md");
}
