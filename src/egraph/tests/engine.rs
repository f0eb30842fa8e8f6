//! When classes merge, what new nodes inherit, and how runs end.

use super::{Example, Outcome, exactly, run};
use crate::egraph::{Budget, Round, Saturated, Stop, Term, saturate};
use crate::facts::analyze;
use crate::ir::{BlockId, Bounds, Const, Flags, Function, Leaf, Node, Op, Point, Ty};
use crate::rules::RuleSet;

fn rules(text: &str) -> RuleSet {
    RuleSet::parse("test.rules", text).unwrap()
}

fn exact_run(example: &Example) -> Saturated {
    run(&example.function, &RuleSet::builtin(), Round::Exact, &Ty::ALL).unwrap()
}

/// The flags and pin of every member that is an `op`.
fn members(graph: &Saturated, wanted: Op) -> Vec<(Flags, Option<BlockId>)> {
    let terms = graph.classes.iter().flat_map(|class| &class.members).map(|member| member.term);
    let select = |term| match term {
        Term::Op { op, flags, pin } if op == wanted => Some((flags, pin)),
        _ => None,
    };
    terms.filter_map(select).collect()
}

fn with_flags(from: &str, to: &str, op: Op, flags: Flags) -> Example {
    Example::with(from, to, |node| node.flags = if node.op == op { flags } else { node.flags })
}

#[test]
fn a_new_node_gets_the_common_flags_and_merges_only_with_a_root_that_has_them() {
    let strict = Flags::IGNORE_SPECIALS;
    for (op, outcome) in [(Op::FSub, Outcome::Equal), (Op::Floor, Outcome::Refined)] {
        let example = with_flags("(fsub ?x (floor ?x))", "(fract ?x)", op, strict);
        assert_eq!(example.outcome(&RuleSet::builtin(), Round::Exact, &Ty::ALL), outcome);
        assert_eq!(members(&exact_run(&example), Op::Fract), [(strict, None)]);
    }
}

#[test]
fn a_relaxed_result_never_stands_in_for_a_full_one() {
    let example = with_flags("(imul ?x 8)", "(shl ?x 3)", Op::IMul, Flags::ALL);
    assert_eq!(example.outcome(&RuleSet::builtin(), Round::Exact, &Ty::ALL), Outcome::Refined);
    assert_eq!(members(&exact_run(&example), Op::Shl), [(Flags::FAST, None)]);
}

#[test]
fn an_operand_that_may_be_undefined_limits_a_rule() {
    assert_eq!(exactly("(or ?x (and ?x (shl ?y ?small)))", "?x"), Outcome::Equal);
    assert_eq!(exactly("(or ?x (and ?x (shl ?y ?n)))", "?x"), Outcome::Refined);
    assert_eq!(exactly("(and (shl ?y ?n) 0)", "0"), Outcome::Equal);
    let guarded = |count: &str| {
        let test = format!("(ult (shl ?y {count}) 9)");
        exactly(&format!("(select ?c {test} false)"), &format!("(and ?c {test})"))
    };
    assert_eq!([guarded("?small"), guarded("?n")], [Outcome::Equal, Outcome::Apart]);
}

/// Merging would give `x` a member that is undefined whenever the shift is.
#[test]
fn a_constant_that_a_rule_uncovers_only_refines_a_value_that_may_be_undefined() {
    let undefined = "(ult (shl ?y ?n) 9)";
    let from = format!("(select {undefined} (iadd ?x 5) (iadd ?x 5))");
    assert_eq!(exactly(&from, "(iadd ?x 5)"), Outcome::Refined);
    assert_eq!(exactly("(or (shl ?y ?n) (not (shl ?y ?n)))", "-1"), Outcome::Refined);
}

#[test]
fn no_facts_pass_through_a_refinement() {
    let example = Example::new("(fdiv ?unit 4.0)", "(fmul ?unit 0.25)");
    let graph = exact_run(&example);
    let root = &graph[example.class(&graph, example.pair.left)];
    assert_eq!(root.members.len(), 2);
    assert!(root.facts.float().unwrap().hi > 0.25);
}

#[test]
fn a_division_stays_pinned_unless_it_cannot_trap() {
    let pins = |from: &str| -> Vec<_> {
        let graph = exact_run(&Example::new(from, from));
        members(&graph, Op::UDiv).into_iter().map(|(_, pin)| pin).collect()
    };
    assert_eq!(pins("(sdiv ?byte ?small)"), [Some(BlockId(0))]);
    assert_eq!(pins("(udiv ?x (or ?y 1))"), [Some(BlockId(0)), None]);
    assert_eq!(pins("(udiv ?x (or (shl ?y ?n) 1))"), [Some(BlockId(0))]);
    let trapping = rules("(rule r (lshr ?x ?n) (udiv ?x (shl 1 ?n)))");
    let example = Example::new("(lshr ?x ?n)", "(udiv ?x (shl 1 ?n))");
    assert_eq!(example.outcome(&trapping, Round::Exact, &Ty::ALL), Outcome::Apart);
}

#[test]
fn new_nodes_and_constants_use_only_usable_types() {
    for (from, to) in
        [("(trunc:i16 (shl ?x:i32 16))", "0"), ("(trunc:i8 (trunc:i16 ?x:i32))", "(trunc ?x)")]
    {
        let outcome =
            |types| Example::new(from, to).outcome(&RuleSet::builtin(), Round::Exact, types);
        assert_eq!([outcome(&Ty::ALL), outcome(&[Ty::I32])], [Outcome::Equal, Outcome::Apart]);
    }
}

#[test]
fn real_rules_run_only_in_the_algebra_round_and_only_with_permission() {
    let real = rules("(rule r (fmul (fmul ?x #a) #b) (fmul ?x (fmul #a #b)) :real)");
    let outcome = |ty: &str, flags, round| {
        let from = format!("(fmul (fmul ?x:{ty} 3.0) 5.0)");
        with_flags(&from, "(fmul ?x 15.0)", Op::FMul, flags).outcome(&real, round, &Ty::ALL)
    };
    assert_eq!(outcome("f32", Flags::FAST, Round::Algebra), Outcome::Equal);
    assert_eq!(outcome("f32", Flags::FAST, Round::Exact), Outcome::Apart);
    assert_eq!(outcome("f32", Flags::IGNORE_SPECIALS, Round::Algebra), Outcome::Apart);
    assert_eq!(outcome("f32", Flags::ALL, Round::Algebra), Outcome::Apart);
    assert_eq!(outcome("f16", Flags::FAST, Round::Algebra), Outcome::Apart);
}

#[test]
fn a_rule_that_may_change_the_sign_of_a_zero_stays_out_of_the_exact_round() {
    let loose = rules("(rule r (fadd ?x 0.0) ?x :needs nsz)");
    let outcome = |round| Example::new("(fadd ?x 0.0)", "?x").outcome(&loose, round, &Ty::ALL);
    assert_eq!([Round::Algebra, Round::Exact].map(outcome), [Outcome::Equal, Outcome::Apart]);
}

#[test]
fn the_algebra_round_removes_no_guard_and_merges_nothing_by_cancelling() {
    let outcome = |rules, from, to| Example::new(from, to).outcome(rules, Round::Algebra, &Ty::ALL);
    let builtin = RuleSet::builtin();
    assert_eq!(outcome(&builtin, "(fmax ?unit 0.0)", "?unit"), Outcome::Apart);
    assert_eq!(outcome(&builtin, "(flt ?unit 2.0)", "true"), Outcome::Apart);
    assert_eq!(outcome(&builtin, "(fneg (fneg ?x))", "?x"), Outcome::Equal);
    let cancel = rules("(rule r (fdiv (fmul ?x ?y) ?x) ?y :real)");
    assert_eq!(outcome(&cancel, "(fdiv (fmul ?x ?y) ?x)", "?y"), Outcome::Refined);
}

#[test]
fn a_false_rule_is_reported_as_a_contradiction() {
    let example = Example::new("(or ?byte 256)", "?byte");
    for right in ["?x", "7"] {
        let wrong = rules(&format!("(rule r (or ?x #c) {right})"));
        let error = run(&example.function, &wrong, Round::Exact, &Ty::ALL).unwrap_err();
        assert!(error.to_string().contains("[256, 511]"), "{error}");
    }
}

#[test]
fn a_change_is_seen_by_a_pattern_however_far_above() {
    let tower = |base: &str| format!("{}{base}{}", "(bitreverse ".repeat(7), ")".repeat(7));
    let late = rules(&format!(
        "(rule first (imul ?x 2) (iadd (ineg (ineg ?x)) ?x))
         (rule second (ineg (ineg ?x)) ?x)
         (rule third {} (bitreverse (shl ?x 1)))",
        tower("(iadd ?x ?x)")
    ));
    let example = Example::new(&tower("(imul ?x 2)"), "(bitreverse (shl ?x 1))");
    assert_eq!(example.outcome(&late, Round::Exact, &Ty::ALL), Outcome::Equal);
}

#[test]
fn members_and_firings_name_their_rules() {
    let graph = exact_run(&Example::new("(imul ?x 8)", "?x"));
    let builtin = RuleSet::builtin();
    let fired: Vec<_> =
        graph.firings.iter().map(|(&id, &n)| (&*builtin.rule(id).name, n)).collect();
    assert_eq!(fired, [("imul-by-power-of-two", 1)]);
    let origins: Vec<_> = graph.classes[2].members.iter().map(|member| member.rule).collect();
    assert_eq!(origins, [None, graph.firings.keys().next().copied()]);
}

/// `x op a op b ...` for odd constants, with the operations taken in turn.
fn chain(ops: &[Op], length: usize) -> Function {
    let mut function = Function::default();
    let mut value = function.add_leaf(Leaf::opaque(Ty::I32, Point::default(), Bounds::default()));
    let mut rng = fastrand::Rng::with_seed(1);
    for &op in ops.iter().cycle().take(length) {
        let constant = function.constant(Const::i32(rng.u32(..) | 1));
        value = function.add(Node::new(op, Ty::I32, Flags::INTEGER, &[value, constant]));
    }
    function.add_use(value, Point::default(), true);
    function
}

#[test]
fn long_chains_saturate_in_linear_space() {
    for ops in [&[Op::IAdd][..], &[Op::IMul], &[Op::Xor], &[Op::ISub], &[Op::IAdd, Op::IMul]] {
        let graph = run(&chain(ops, 5000), &RuleSet::builtin(), Round::Exact, &Ty::ALL).unwrap();
        let members: usize = graph.classes.iter().map(|class| class.members.len()).sum();
        assert!(graph.stop == Stop::Saturated && members < 8 * 5000, "{ops:?}: {members}");
    }
}

#[test]
fn each_budget_stops_a_rule_that_never_ends() {
    let endless = rules("(rule r (iadd ?x #c) (iadd (isub ?x 1) (iadd #c 1)))");
    let function = chain(&[Op::IAdd], 3);
    let (cfg, most) = (function.cfg(), 1 << 20);
    let analysis = analyze(&function, &cfg);
    let ample = Budget {
        nodes: most,
        steps: most,
        members: 1 << 20,
        iterations: 1 << 20,
        log: 0,
        keeps_values_apart: false,
    };
    for (budget, stop) in [
        (Budget { nodes: 1, ..ample }, Stop::Nodes),
        (Budget { steps: 1, ..ample }, Stop::Steps),
        (Budget { members: 1, ..ample }, Stop::Members),
        (Budget { iterations: 3, ..ample }, Stop::Iterations),
    ] {
        let graph = saturate(&function, &cfg, &analysis, &endless, Round::Exact, &Ty::ALL, budget);
        assert_eq!(graph.unwrap().stop, stop);
    }
}

#[test]
fn without_rules_the_result_is_the_function() {
    let function = chain(&[Op::IAdd, Op::ISub], 6);
    let graph = run(&function, &RuleSet::default(), Round::Exact, &Ty::ALL).unwrap();
    assert_eq!(graph.classes.len(), function.value_count());
    for (value, class) in function.values().zip(&graph.classes) {
        let [member] = &class.members[..] else { panic!("{class:?}") };
        let op = if let Term::Op { op, .. } = member.term { Some(op) } else { None };
        assert_eq!(op, function.as_node(value).map(|node| node.op));
    }
}
