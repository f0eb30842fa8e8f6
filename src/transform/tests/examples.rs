//! What each pass does and leaves alone.

use crate::facts::Analyzer;
use crate::facts::tests::{rows, shader};
use crate::ir::Function;
use crate::rules::RuleSet;
use crate::text;
use crate::transform::*;

/// The statements after `pass`, on one line and without the inputs.
pub fn after(pass: impl Fn(&mut Function, &mut Analyzer) -> bool, statements: &str) -> String {
    let mut shader = shader(statements);
    pass(&mut shader.function, &mut Analyzer::default());
    let text = text::print(&shader);
    let is_shown =
        |line: &&str| !line.is_empty() && !line.starts_with("(input") && *line != "(block entry)";
    text.lines().filter(is_shown).collect::<Vec<_>>().join(" ")
}

/// The expression after `pass`, with a `let` before it for each shared or deep part.
pub fn expression(pass: impl Fn(&mut Function, &mut Analyzer) -> bool, expression: &str) -> String {
    let statements = after(pass, &format!("(output o {expression})"));
    let (lets, output) = statements.rsplit_once("(output o ").unwrap();
    format!("{lets}{}", output.strip_suffix(')').unwrap())
}

rows! { |statements| after(fold_branches, statements);
    a_decided_branch_becomes_a_jump:
        "(branch (ult to7 8) a b) (block a) (jump c) (block b) (jump c) (block c) (phi p i32 (a w) (b v)) (output o p)"
            => "(jump a) (block a) (jump c) (block c) (output o w)",
        "(switch (and w 0) a (0 b)) (block a) (output o 1) (block b) (output o 2)" => "(jump b) (block b) (output o 2)";
    a_contradictory_guard_is_never_passed:
        "(branch (and (ult w 3) (ult 9 w)) a b) (block a) (output o 1) (block b) (output o 2)" => "(jump b) (block b) (output o 2)";
    a_cycle_of_phis_with_one_value_goes:
        "(jump a) (block a) (phi p i32 (entry w) (a q)) (phi q i32 (entry w) (a p)) (output o (not p)) (branch c a b) (block b)"
            => "(jump a) (block a) (output o (not w)) (branch c a b) (block b)";
    rotating_values_stay:
        "(jump a) (block a) (phi p i32 (entry w) (a q)) (phi q i32 (entry v) (a p)) (output o p) (branch c a b) (block b)"
            => "(jump a) (block a) (phi p i32 (entry w) (a q)) (phi q i32 (entry v) (a p)) (output o p) (branch c a b) (block b)";
    a_constant_leaf_is_replaced: "(input one i32 :range 1 1) (output o (iadd one 2))" => "(output o 3)";
}

fn under_condition(example: &str) -> String {
    let (condition, value) = example.split_once("; ").unwrap();
    let statements = after(
        |function, known| decide(function, known, &RuleSet::builtin()),
        &format!("(branch {condition} then end) (block then) (output o {value}) (block end)"),
    );
    let output = statements.split_once("(output o ").unwrap().1;
    output.strip_suffix(") (block end)").unwrap().to_owned()
}

rows! { under_condition;
    a_condition_decides_what_it_guards: "(ult w 10); (umin w 15)" => "w", "(ult w 10); (urem w 10)" => "w",
        "c; (select c x y)" => "x", "(flt 0.0 x); (fmax x 0.0)" => "x", "(ult w 10); (ult w 20)" => "true",
        "(sle 0 w); (sdiv w 7)" => "(udiv w 7)", "(sle 0 w); (smod w to7)" => "(urem w to7)";
    o4_a_condition_rules_out_wrapping: "(ult w 1000); (ult (iadd w 5) w)" => "false",
        "(ult w 1000); (ule w (iadd w to7))" => "true",
        "(ult w 1000); (ult (iadd w -5) w)" => "(ult (iadd w -5) w)";
    a_condition_that_admits_nan_or_minus_zero_decides_nothing: "(fult 0.0 x); (nmax x 0.0)" => "(nmax x 0.0)",
        "(fle 0.0 x); (fabs x)" => "(fabs x)";
}

rows! { |example| expression(|function, known| drop_unused_bits(function, known, &RuleSet::builtin(), &Default::default()), example);
    b1_a_mask_before_a_truncation_goes: "(trunc:i8 (and w 0xfff))" => "(trunc:i8 w)",
        "(and (sext:i32 (trunc:i16 w)) 0xff)" => "(and w 255)";
    b4_masks_on_unread_bits_go: "(and (or w 0xf000) 0x7f)" => "(and w 127)",
        "(and (iadd (and w 0xffff) (and v 0xffff)) 0x3ff)" => "(and (iadd w v) 1023)",
        "(and (iadd w (shl v 8)) 0xff)" => "(and w 255)", "(and (bfi w v 8 8) 0xff)" => "(and w 255)";
    t24_the_mask_of_a_count_stays: "(shl v (and w 31))" => "(shl v (and w 31))";
    t25_bits_that_carry_stay: "(trunc:i8 (lshr (iadd (or w 1) v) 1))" => "(trunc:i8 (lshr (iadd v (or w 1)) 1))";
    a_mask_that_makes_a_product_cheap_stays: "(trunc:i8 (imul (and w 0xffff) 77))" => "(trunc:i8 (imul (and w 0xffff) 77))";
}

rows! { |example| expression(prune_min_max, example);
    s5_an_operand_beyond_the_window_goes: "(nmin (nmax (nmin number 50.0) unit) 30.0)" => "(nmin (nmax number unit) 30.0)",
        "(umin (umin w 900) to100)" => "(umin w to100)", "(smax (smin (smax w -9) v) 0)" => "(smax (smin w v) 0)",
        "(fsat (fmax (fmin number 2.0) y))" => "(fsat (fmax y number))", "(umin (uclamp w 0 200) 100)" => "(umin (uclamp w 0 200) 100)";
    s5_two_equal_limits_do_not_remove_each_other: "(umin (umin w 5) (umin v 5))" => "(umin (umin w 5) (umin v 5))";
    s5_holds_for_one_use_only: "(iadd (umin (umin w 900) to100) (umin w 900))"
        => "(let v1 (umin w 900)) (iadd v1 (umin to100 v1))";
    t29_a_nan_must_not_survive: "(nmin (nmax (nmin x 5.0) 0.0) 3.0)" => "(nmin (nmax (nmin x 5.0) 0.0) 3.0)";
}

rows! { |example| expression(|function, known| strengthen(function, known, &RuleSet::builtin()) && decide(function, known, &RuleSet::builtin()), example);
    strengthening_lets_a_later_clamp_go: "(fclamp (floor (fclamp x 0.0 255.0)) -1000.0 1000.0)" => "(floor (nclamp x 0.0 255.0))",
        "(fle 0.0 (fmax x 0.0))" => "true", "(fmin (fmul (fsat x) (fsat y)) 1.0)" => "(fmul (nsat x) (nsat y))";
    needless_n_forms_are_not_made: "(fmul (fsat x) (fmax y 0.0))" => "(fmul (fsat x) (fmax y 0.0))",
        "(fsat (fmul (fsat x) y))" => "(fsat (fmul y (fsat x)))";
}

#[test]
fn five_thousand_decided_branches_fold_in_one_pass() {
    let step = |k: u32| {
        format!(
            "(branch (ult to7 8) a{k} j{k}) (block a{k}) (jump j{k}) (block j{k})
             (phi p{next} i32 (a{k} (iadd p{k} v)) ({from} 0))",
            next = k + 1,
            from = k.checked_sub(1).map_or("entry".into(), |k| format!("j{k}")),
        )
    };
    let steps: String = (0..5000).map(step).collect();
    let text = after(fold_branches, &format!("(let p0 w) {steps} (output o p5000)"));
    assert_eq!(["(branch", "(phi", "(iadd"].map(|word| text.matches(word).count()), [0, 0, 5000]);
}

rows! { |example| expression(|function, known| tabulate(function, known, &Default::default()), &format!("(select (ieq {example} 7) 1 (select (ieq {example} 0) 0 (isub 8 {example})))"));
    a_chain_of_selects_on_a_small_integer_is_a_table: "to7" => "(ubfe 0x12345670 (shl to7 2) 4)";
    a_table_must_fit_one_word: "to100" => "(select (ieq to100 7) 1 (select (ieq to100 0) 0 (isub 8 to100)))";
}
