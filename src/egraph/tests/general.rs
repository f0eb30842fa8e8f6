//! Gains that take several built-in rules together.

use super::{becomes, never_becomes};

#[test]
fn a_sum_that_cannot_wrap_is_not_below_its_operand() {
    becomes("(ult (iadd (shl ?x 4) 15) (shl ?x 4))", "false");
    becomes("(ult (iadd (lshr ?x 9) 4000) (lshr ?x 9))", "false");
    never_becomes("(ult (iadd (imul ?x 7) 3) (imul ?x 7))", "false");
}

#[test]
fn masks_on_unread_bits_go() {
    becomes("(and (iadd ?x (shl ?y 10)) 0x3ff)", "(and ?x 0x3ff)");
    becomes("(and (or ?x 0xf000) 0x7f)", "(and ?x 0x7f)");
}

#[test]
fn bounded_division_is_a_shift_or_a_small_product() {
    becomes("(sdiv (and ?x 1023) 8)", "(ubfe ?x 3 7)");
    becomes("(sdiv (and ?x 1023) 7)", "(lshr (imul (and ?x 1023) 1171) 13)");
    becomes("(udiv (and ?x 0xffff) 3)", "(lshr (imul (and ?x 0xffff) 43691) 17)");
    becomes("(isub ?x (imul (udiv ?x 32) 32))", "(and ?x 31)");
    never_becomes("(sdiv ?x 4)", "(ashr ?x 2)");
    never_becomes("(isub ?x (imul (sdiv ?x 8) 8))", "(and ?x 7)");
    never_becomes("(isub ?x (imul (sdiv ?x ?y) ?y))", "(srem ?x ?y)");
}

#[test]
fn a_quotient_that_is_only_compared_needs_no_division() {
    becomes("(ult (udiv ?x 7) 10)", "(ult ?x 70)");
    becomes("(ieq (udiv ?x 16) 0)", "(ult ?x 16)");
    never_becomes("(ult (udiv ?x 7) 0x40000000)", "(ult ?x 0xc0000000)");
}

#[test]
fn bounded_64_bit_arithmetic_runs_in_32_bits() {
    becomes(
        "(trunc:i32 (lshr (iadd (imul (zext:i64 ?byte:i32) (zext ?small:i32)) 77) 3))",
        "(lshr (iadd (imul ?byte ?small) 77) 3)",
    );
    becomes("(ult (imul (zext:i64 ?byte:i32) 12) (zext ?y:i32))", "(ult (imul ?byte 12) ?y)");
    becomes("(udiv (zext:i64 ?x:i32) (zext ?y:i32))", "(zext (udiv:i32 ?x ?y))");
}

#[test]
fn narrow_shifts_widen_into_extracts() {
    becomes("(and (zext:i32 (lshr ?x:i8 2)) 3)", "(ubfe (zext ?x) 2 2)");
}

#[test]
fn bit_tests_are_extracts() {
    becomes("(lshr (and ?x 0xf000) 12)", "(ubfe ?x 12 4)");
    becomes("(select (ine (and ?x (shl 1 ?small)) 0) 16:i32 0)", "(shl (ubfe ?x ?small 1) 4)");
    becomes("(select (ieq (and ?x 16) 16) 16:i32 0)", "(and ?x 16)");
}

#[test]
fn nibbles_are_bytes_of_one_masked_word() {
    becomes("(utof (and ?w 15))", "(utof (and (and ?w 0x0f0f0f0f) 255))");
    becomes("(utof (and (lshr ?w 8) 15))", "(utof (ubfe (and ?w 0x0f0f0f0f) 8 8))");
    becomes("(utof (and (lshr ?w 24) 15))", "(utof (lshr (and ?w 0x0f0f0f0f) 24))");
    becomes("(utof (lshr ?w 28))", "(utof (lshr (and (lshr ?w 4) 0x0f0f0f0f) 24))");
}

#[test]
fn unpacking_undoes_packing() {
    let word = "(or (or ?byte (shl ?byte2 8)) (shl ?byte3:i32 16))";
    becomes(&format!("(ubfe {word} 8 8)"), "?byte2");
    becomes(&format!("(and {word} 255)"), "?byte");
    let long = "(or (zext:i64 ?x:i32) (shl (zext ?y:i32) 32))";
    becomes(&format!("(trunc:i32 (lshr {long} 32))"), "?y");
    becomes("(or (and ?x 0xffff) (shl (lshr ?x 16) 16))", "?x");
    becomes("(ubfe (bfi ?b ?byte 8 8) 8 8)", "?byte");
    becomes("(or (and ?b 0xffff00ff) (shl (and ?v 255) 8))", "(bfi ?b ?v 8 8)");
}

#[test]
fn a_clamped_level_needs_no_more_clamps() {
    becomes(
        "(sclamp (ftos (fclamp (floor (nclamp ?x 0.0 255.0)) -2147483648.0 2147483520.0)) 0 255)",
        "(ftos (nclamp ?x 0.0 255.0))",
    );
    never_becomes("(smin (smax ?x ?lo) ?hi)", "(sclamp ?x ?lo ?hi)");
}

#[test]
fn selects_share_what_their_arms_do() {
    becomes("(select ?c (fmul ?v ?a) (fmul ?b ?v))", "(fmul (select ?c ?a ?b) ?v)");
    becomes("(fune (step ?e ?x) 0.0)", "(fule ?e ?x)");
    becomes("(select (not (slt ?x ?y)) ?y ?x)", "(smin ?x ?y)");
}

#[test]
fn a_tree_of_minimums_becomes_a_chain() {
    becomes(
        "(fmin (fmin (fmin ?a ?b) (fmin ?c ?d)) ?e)",
        "(nmin (nmin (nmin (nmin ?a ?b) ?c) ?d) ?e)",
    );
}

#[test]
fn zeros_keep_their_signs() {
    never_becomes("(fadd ?x 0.0)", "?x");
    never_becomes("(fsub 0.0 ?x)", "(fneg ?x)");
    never_becomes("(fmul ?x 0.0)", "0.0");
    never_becomes("(fsub ?number ?number)", "0.0");
}
