//! Phis, loops, branch conditions and uniformity.

use super::{named, of_it, rows, shader};
use crate::facts::analyze;
use crate::ir::BlockId;

fn shown(statements: String) -> String {
    of_it(&statements).to_string()
}

/// `it` is `first` on one side of a branch and `second` on the other.
fn joined(example: &str) -> String {
    let [ty, condition, first, second] = example.split("; ").collect::<Vec<_>>()[..] else {
        panic!()
    };
    shown(format!(
        "(input u bool :uniform) (branch {condition} a b) (block a) (jump join) (block b) (jump join)
         (block join) (phi it {ty} (a {first}) (b {second})) (output o it)"
    ))
}

rows! { joined;
    u21_a_phi_after_a_branch: "i32; c; to100; 300" => "in [0, 300], bits 0x80 clear";
    g8_float_facts_pass_through_phis: "f32; c; unit; 4.0" => "in [0.0, 4.0]";
    an_input_is_refined_on_its_edge: "i32; (ult w 10); w; 0" => "in [0, 9]",
        "f32; (flt 1.0 x); 1.0; x" => "in [-inf, 1.0], or NaN", "i32; (slt w 0); (not w); w" => "in [0, 2147483647]";
    an_edge_that_is_never_taken_adds_nothing: "i32; (ult to7 8); 3; w" => "always 3";
    a_phi_is_as_uniform_as_its_branch: "i32; u; 0; 1" => "in [0, 1], uniform", "i32; c; 0; 1" => "in [0, 1]";
}

/// `it` starts as `first` and becomes `next` for as long as `condition` holds.
fn looped(example: &str) -> String {
    let [ty, first, condition, next] = example.split("; ").collect::<Vec<_>>()[..] else {
        panic!()
    };
    shown(format!(
        "(jump head) (block head) (phi it {ty} (entry {first}) (body {next})) (output o it)
         (branch {condition} body end) (block body) (jump head) (block end)"
    ))
}

rows! { looped;
    u22_a_phi_at_the_head_of_a_loop: "i32; 5; c; (select (ieq w 1) (lshr v 24) it)" => "in [0, 255]";
    t14_both_arms_of_a_select_count: "i32; 0; c; (select (ieq w 0) 3 1000)" => "in [0, 1000], bits 0x14 clear";
    g8_counted_loops: "i32; 0; (slt it 10); (iadd it 1)" => "in [0, 10], known to the driver",
        "i32; 0; (ine it 64); (iadd it 1)" => "in [0, 64], known to the driver",
        "i32; 9; (sle 0 it); (isub it 1)" => "signed in [-1, 9], known to the driver",
        "i32; 0; (ult it to100); (iadd it 4)" => "in [0, 100], bits 0x3 clear",
        "i32; 0; (slt it w); (iadd it 1)" => "in [0, 2147483647]",
        "i32; 64; (ult 0 it); (lshr it 1)" => "in [0, 64], known to the driver",
        "f32; 0.0; (flt it 8.0); (fadd it 1.0)" => "in [0.0, 8.0], integral, known to the driver";
    a_counter_that_only_grows_can_wrap: "i32; -3; c; (iadd it 1)" => "any value";
    a_sum_of_squares_stays_positive: "f32; 0.0; c; (fadd it (fmul number number))" => "in [0.0, inf]";
    a_decaying_value_stays_in_range: "f32; 1.0; c; (fmul it unit)" => "in [0.0, 1.0]";
}

/// `it` is used only where the condition holds.
fn guarded(example: &str) -> String {
    let (condition, value) = example.split_once("; ").unwrap();
    shown(format!(
        "(branch {condition} then end) (block then) (let it {value}) (output o it) (block end)"
    ))
}

rows! { guarded;
    g8_branch_conditions: "(ult w 10); (iadd w 1)" => "in [1, 10]",
        "(and (sle 0 w) (slt w to100)); (iadd w 1)" => "in [1, 100]",
        "(not (or (slt w 2) (slt 5 w))); (iadd w 1)" => "in [3, 6]",
        "(select c (ult w 4) false); (iadd w 1)" => "in [1, 4]",
        "(ult (isub w 10) 5); (iadd w 1)" => "in [11, 15]",
        "(ieq (and w 3) 0); (and w 1)" => "always 0",
        "(flt (fabs x) 2.0); (fmul x 2.0)" => "in [-3.9999998, 3.9999998]",
        "(not (isnan x)); (fabs x)" => "in [0.0, inf]";
    a_false_comparison_admits_nan: "(not (flt x 1.0)); (fadd x 1.0)" => "in [2.0, inf], or NaN";
    a_subnormal_may_compare_as_zero: "(feq x 0.0); (bitcast:i32 (fabs x))" => "in [0, 8388608]";
    a_relaxed_comparison_proves_nothing: "(ult :relaxed w 10); (iadd w 1)" => "any value";
}

#[test]
fn a_use_outside_the_branch_cancels_its_condition() {
    let statements = "(let it (iadd w 1)) (branch (ult w 10) then end) (block then) (output a it) (jump end) (block end)";
    assert_eq!(shown(statements.into()), "in [1, 10]");
    assert_eq!(shown(format!("{statements} (output b it)")), "any value");
    let shader = shader(statements);
    let analysis = analyze(&shader.function, &shader.function.cfg());
    assert_eq!(analysis.everywhere(named(&shader, "it")).to_string(), "any value");
}

#[test]
fn an_operation_that_may_trap_counts_as_used_at_its_pin() {
    let statements = "(let it (umax w 1)) (let share (udiv v it))
                      (branch (ult 5 w) then end) (block then) (output o share) (block end)";
    assert_eq!(shown(statements.into()), "in [1, 4294967295]");
}

#[test]
fn an_undefined_value_has_no_range_even_under_a_condition() {
    let statements = "(undefined u i32) (branch (ult u 4) then end) (block then) (let it (iadd u 1)) (output o it) (block end)";
    assert_eq!(shown(statements.into()), "uniform, may be undefined");
}

#[test]
fn switch_cases_refine_their_selector() {
    let switch = "(switch to7 rest (0 low) (1 low) (7 top) (9 never)) (block never) (block top)";
    let used_in = |block: &str, other: &str| {
        format!("{switch} (block {other}) (block {block}) (let it (iadd to7 1)) (output o it)")
    };
    assert_eq!(shown(used_in("low", "rest")), "in [1, 2]");
    assert_eq!(shown(used_in("rest", "low")), "in [3, 7]");
    let function = shader(&used_in("low", "rest")).function;
    let analysis = analyze(&function, &function.cfg());
    assert_eq!(analysis.taken_successors(BlockId(0)), [2, 4, 3].map(BlockId));
}

/// A loop through which 999 takes 60 trips to reach `p0`.
fn slow_loop() -> String {
    let phi = |k: u32| format!("(phi p{k} i32 (entry 0) (head p{}))", k + 1);
    let phis: String = (0..60).map(phi).collect();
    format!("(jump head) (block head) {phis} (phi p60 i32 (entry 0) (head 999))")
}

#[test]
fn a_long_chain_of_phis_that_does_not_settle_is_given_up() {
    let rest = "(let it (iadd p0 1)) (output o it) (branch c head end) (block end)";
    assert!(of_it(&format!("{} {rest}", slow_loop())).int().unwrap().contains(1000));
}

#[test]
fn giving_up_on_one_loop_spares_the_next() {
    let rest = "(output a p0) (branch c head next)
        (block next) (phi it f32 (head 1.0) (next (fmul it unit))) (output o it)
        (branch (ieq w 0) next end) (block end)";
    assert_eq!(shown(format!("{} {rest}", slow_loop())), "in [0.0, 1.0]");
}

#[test]
fn a_loop_starts_from_the_narrowed_result_of_the_one_before() {
    let statements = "(jump head) (block head) (phi i i32 (entry 0) (body (iadd i 1)))
        (branch (ult i to100) body next) (block body) (jump head)
        (block next) (phi it i32 (head i) (next (lshr it 1))) (output o it)
        (branch c next end) (block end)";
    assert_eq!(shown(statements.into()), "in [0, 100]");
}

#[test]
fn a_loop_with_two_entries_is_covered() {
    let statements = "(branch c a b)
        (block a) (phi it i32 (entry 1) (b q)) (output o it) (branch (ieq w 0) b end)
        (block b) (phi q i32 (entry 50) (a it)) (jump a) (block end)";
    let facts = *of_it(statements).int().unwrap();
    assert!(facts.contains(1) && facts.contains(50), "{facts:?}");
}

#[test]
fn a_loop_with_two_entries_keeps_only_the_conditions_around_both() {
    let statements = "(branch (ult w 10) fork end) (block fork) (branch (ult w 3) a b)
        (block a) (phi p i32 (fork w) (b q)) (let it (iadd p w)) (output o it) (branch c b end)
        (block b) (phi q i32 (fork w) (a p)) (jump a) (block end)";
    assert_eq!(shown(statements.into()), "in [0, 18]");
}

rows! { |statements| shown(format!("(input u i32 :uniform) (input s i32 :constant) {statements} (output o it)"));
    uniformity_follows_operands_addresses_and_lanes: "(let it (iadd u s))" => "uniform", "(let it (iadd u w))" => "any value",
        "(let it (not s))" => "known to the driver",
        "(input it i32 :uniform (from u))" => "uniform", "(input it i32 :uniform (from u w))" => "any value",
        "(lanes it (reduce iadd w))" => "uniform", "(lanes it (scan iadd u))" => "any value",
        "(lanes it (broadcast w))" => "uniform", "(lanes it (shuffle u))" => "uniform";
}

rows! { |input| shown(format!("(input it {input} :relaxed) (output o it)"));
    a_relaxed_input_keeps_a_range_that_fits_16_bits: "i32 :range 1 128" => "in [1, 128]",
        "i32 :range 0 40000" => "any value", "f32 :range 0 1" => "in [0.0, 1.0]",
        "f32 :range 0 2049" => "in [0.0, 2050.0]", "f32 :range 0 1e5" => "any value";
}
