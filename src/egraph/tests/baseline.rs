//! The rows and traps of `docs/mesa.md`.

use super::{becomes, never_becomes};

/// Runs `test` on the F forms as written, and on the N forms.
fn in_both_families(test: fn(&str, &str), from: &str, to: &str) {
    let skipping = |text: &str| {
        ["min", "max", "sat", "clamp"]
            .iter()
            .fold(text.to_owned(), |text, op| text.replace(&format!("(f{op}"), &format!("(n{op}")))
    };
    test(from, to);
    test(&skipping(from), &skipping(to));
}

#[test]
fn c1_a_conversion_back_to_the_source_width_is_the_source() {
    becomes("(trunc:i32 (zext:i64 ?x:i32))", "?x");
    becomes("(trunc:i8 (sext:i32 ?x:i8))", "?x");
    becomes("(fconvert:f32 (fconvert:f64 ?x:f32))", "?x");
    never_becomes("(fconvert:f32 (fconvert:f16 ?x:f32))", "?x");
}

#[test]
fn c2_narrowing_a_conversion_keeps_the_inner_signedness() {
    becomes("(trunc:i32 (sext:i64 ?x:i8))", "(sext ?x)");
    becomes("(trunc:i32 (zext:i64 ?x:i16))", "(zext ?x)");
    becomes("(trunc:i8 (sext:i64 ?x:i32))", "(trunc ?x)");
    becomes("(trunc:i8 (trunc:i32 ?x:i64))", "(trunc ?x)");
    never_becomes("(trunc:i32 (sext:i64 ?x:i8))", "(zext ?x)");
}

#[test]
fn c3_two_extensions_of_one_kind_are_one() {
    becomes("(zext:i64 (zext:i16 ?x:i8))", "(zext ?x)");
    becomes("(sext:i64 (sext:i32 ?x:i16))", "(sext ?x)");
}

#[test]
fn c4_other_chains_are_no_single_conversion() {
    for single in ["(zext ?x)", "(sext ?x)"] {
        never_becomes("(zext:i32 (sext:i16 ?x:i8))", single);
        never_becomes("(zext:i64 (trunc:i8 ?x:i32))", single);
    }
}

#[test]
fn g1_sign_extending_a_zero_extension_is_one_zero_extension() {
    becomes("(sext:i64 (zext:i16 ?x:i8))", "(zext ?x)");
}

#[test]
fn g2_a_round_trip_is_a_mask_an_extract_or_nothing() {
    becomes("(zext:i32 (trunc:i8 ?x:i32))", "(and ?x 255)");
    becomes("(sext:i32 (trunc:i16 ?x:i32))", "(sbfe ?x 0 16)");
    becomes("(zext:i32 (trunc:i8 ?byte:i32))", "?byte");
    becomes("(sext:i32 (trunc:i8 (ashr ?x:i32 24)))", "(ashr ?x 24)");
    never_becomes("(sext:i32 (trunc:i8 ?byte:i32))", "?byte");
}

#[test]
fn x1_two_shifts_are_an_extract() {
    becomes("(ashr (shl ?x:i32 20) 27)", "(sbfe ?x 7 5)");
    becomes("(lshr (shl ?x:i32 20) 27)", "(ubfe ?x 7 5)");
    becomes("(sbfe ?x:i32 7 5)", "(ashr (shl ?x 20) 27)");
    never_becomes("(ashr (shl ?x:i32 20) 27)", "(ubfe ?x 7 5)");
}

#[test]
fn x2_an_extract_needs_no_test_for_a_count_of_zero() {
    becomes("(select (ieq ?small 0) 0 (sbfe ?x:i32 3 ?small))", "(sbfe ?x 3 ?small)");
    becomes("(sbfe ?x:i32 ?o 0)", "0");
}

#[test]
fn x3_shifts_keep_their_test_for_a_count_of_zero() {
    let shifts = "(lshr (shl ?x:i32 (isub 32 ?small)) (isub 32 ?small))";
    never_becomes(&format!("(select (ieq ?small 0) 0 {shifts})"), shifts);
    never_becomes("(ubfe ?x:i32 0 ?small)", shifts);
}

#[test]
fn x5_a_shift_and_a_mask_are_an_extract() {
    becomes("(and (lshr ?x:i32 7) 31)", "(ubfe ?x 7 5)");
    becomes("(and (lshr ?x:i32 ?small) 255)", "(ubfe ?x ?small 8)");
    becomes(
        "(and (lshr ?x:i32 ?small) (isub (shl 1 ?small2) 1))",
        "(ubfe (lshr ?x ?small) 0 ?small2)",
    );
}

#[test]
fn t26_a_mask_that_reaches_past_the_word_is_no_extract() {
    never_becomes("(and (lshr ?x:i32 24) 0xffff)", "(ubfe ?x 24 16)");
    never_becomes("(and (lshr ?x:i32 ?o) 255)", "(ubfe ?x ?o 8)");
    never_becomes("(ubfe ?x:i32 0 ?n)", "(and ?x (iadd (shl 1 ?n) -1))");
}

#[test]
fn g7_a_field_at_the_top_is_one_shift() {
    becomes("(ubfe ?x:i32 20 12)", "(lshr ?x 20)");
    becomes("(sbfe ?x:i32 28 4)", "(ashr ?x 28)");
    becomes("(ubfe ?x:i32 ?small (isub 32 ?small))", "(lshr ?x ?small)");
    never_becomes("(ubfe ?x:i32 ?o (isub 32 ?o))", "(lshr ?x ?o)");
}

#[test]
fn s1_saturating_above_one_gives_one() {
    in_both_families(becomes, "(fsat (fmix 1.5 3.0 ?unit))", "1.0");
}

#[test]
fn t28_a_nan_does_not_saturate_to_one() {
    in_both_families(never_becomes, "(fsat (fadd (fabs ?x) 1.0))", "1.0");
    in_both_families(becomes, "(fsat (fadd (fabs ?number) 1.0))", "1.0");
}

#[test]
fn s2_saturating_below_zero_gives_zero() {
    in_both_families(becomes, "(fsat (fsub -0.5 (fabs ?x)))", "0.0");
}

#[test]
fn s3_each_lane_folds_by_its_own_limits() {
    let lanes = "(fadd (fsat (fadd ?unit 2.0)) (fsat (fmul ?x ?unit)))";
    becomes(lanes, "(fadd 1.0 (fsat (fmul ?x ?unit)))");
}

#[test]
fn s4_an_operand_that_cannot_win_goes() {
    in_both_families(becomes, "(fmin ?unit (fadd ?unit2 1.0))", "?unit");
    in_both_families(becomes, "(fmax ?unit (fsub -1.0 (fabs ?x)))", "?unit");
    in_both_families(never_becomes, "(fmax (fmul ?x ?x) 0.0)", "(fmul ?x ?x)");
    becomes("(umin ?byte (or ?x 256))", "?byte");
    becomes("(smax ?byte (or ?x sign-bit))", "?byte");
    never_becomes("(smin ?byte (or ?x 256))", "?byte");
}

#[test]
fn s5_a_limit_beyond_the_outer_one_goes() {
    let (from, to) = ("(fmin (fmax (fmin ?number 5.0) 0.0) 3.0)", "(fmin (fmax ?number 0.0) 3.0)");
    in_both_families(becomes, from, to);
    becomes("(umin (umin ?x 900) ?byte)", "(umin ?x ?byte)");
}

#[test]
fn t29_a_limit_that_replaces_a_nan_stays() {
    let (from, to) = ("(fmin (fmax (fmin ?x 5.0) 0.0) 3.0)", "(fmin (fmax ?x 0.0) 3.0)");
    in_both_families(never_becomes, from, to);
}

#[test]
fn m1_min_of_max_is_saturate() {
    in_both_families(becomes, "(fmin 1.0 (fmax 0.0 ?x))", "(fsat ?x)");
    in_both_families(never_becomes, "(fmin (fmax ?x -0.0) 1.0)", "(fsat ?x)");
    in_both_families(never_becomes, "(fmin (fmax ?x 1.0) 10.0)", "(fsat ?x)");
}

#[test]
fn m2_max_of_min_is_saturate() {
    in_both_families(becomes, "(fmax (fmin ?number 1.0) 0.0)", "(fsat ?number)");
    in_both_families(becomes, "(fmax (fmin ?number 0.5) 1.0)", "1.0");
}

#[test]
fn m3_a_ceiling_moves_inside_saturate() {
    in_both_families(becomes, "(fmin (fmax ?number 0.0) 0.5)", "(fsat (fmin ?number 0.5))");
}

#[test]
fn m4_the_floor_over_a_ceiling_is_saturate() {
    in_both_families(becomes, "(fmax (fmin ?number 0.5) 0.0)", "(fsat (fmin ?number 0.5))");
    becomes("(nmax (nmin ?x 0.5) 0.0)", "(nsat (nmin ?x 0.5))");
}

#[test]
fn m5_a_floor_moves_inside_saturate() {
    in_both_families(becomes, "(fmax (fmin ?number 1.0) 0.5)", "(fsat (fmax ?number 0.5))");
}

#[test]
fn m6_the_ceiling_over_a_floor_is_saturate() {
    in_both_families(becomes, "(fmin (fmax ?number 0.5) 1.0)", "(fsat (fmax ?number 0.5))");
    becomes("(nmin (nmax ?x 0.5) 1.0)", "(nsat (nmax ?x 0.5))");
}

#[test]
fn t30_a_negative_ceiling_is_the_result() {
    let from = "(fmin (fmax ?number 0.0) -1.0)";
    in_both_families(never_becomes, from, "(fsat (fmin ?number -1.0))");
    in_both_families(becomes, from, "-1.0");
}

#[test]
fn t31_a_floor_above_one_is_the_result() {
    let from = "(fmax (fmin ?number 1.0) 2.0)";
    in_both_families(never_becomes, from, "(fsat (fmax ?number 2.0))");
    in_both_families(becomes, from, "2.0");
}

#[test]
fn t32_the_nesting_matters_for_a_nan() {
    in_both_families(never_becomes, "(fmax (fmin ?x 1.0) 0.0)", "(fsat ?x)");
    in_both_families(never_becomes, "(fmin (fmax ?x 0.0) 0.5)", "(fsat (fmin ?x 0.5))");
    in_both_families(never_becomes, "(fmax (fmin ?x 1.0) 0.5)", "(fsat (fmax ?x 0.5))");
}

#[test]
fn t33_a_loose_clamp_may_not_add_a_result_for_a_nan() {
    never_becomes("(fmax (fmin ?x 0.5) 0.0)", "(fsat (fmin ?x 0.5))");
    never_becomes("(fmin (fmax ?x 0.5) 1.0)", "(fsat (fmax ?x 0.5))");
}

#[test]
fn g5_saturate_and_floor_go_where_they_change_nothing() {
    in_both_families(becomes, "(fsat (fmul ?unit ?unit2))", "(fmul ?unit ?unit2)");
    in_both_families(becomes, "(fsat (fsat ?x))", "(fsat ?x)");
    in_both_families(becomes, "(fmin (fmax ?x 0.0) 0.5)", "(fmin (fsat ?x) 0.5)");
    becomes("(floor (fadd (ceil ?x) 1.0))", "(fadd (ceil ?x) 1.0)");
    never_becomes("(fsat (fneg ?unit))", "(fneg ?unit)");
}
