//! Rows F, G3 and G4, and their traps.

use super::{float, of, rows, signed, unsigned};
use crate::ir::Const;

/// The sign class and the flags, as Mesa has them.
fn class(expression: &str) -> String {
    let x = float(expression);
    let is_nonzero = !x.maybe_zero();
    let sign = match () {
        _ if x.lo == 0.0 && x.hi == 0.0 => "zero",
        _ if x.lo >= 0.0 => ["nonneg", "pos"][usize::from(is_nonzero)],
        _ if x.hi <= 0.0 => ["nonpos", "neg"][usize::from(is_nonzero)],
        _ => ["any", "nonzero"][usize::from(is_nonzero)],
    };
    let flags = [
        (x.integral, " integral"),
        (x.is_finite(), " finite"),
        (!x.maybe_nan && !x.is_finite(), " number"),
    ];
    flags.iter().filter(|flag| flag.0).fold(sign.to_owned(), |text, flag| text + flag.1)
}

rows! { class;
    f1_constants: "2.0" => "pos integral finite", "-0.5" => "neg finite", "-0.0" => "zero integral finite",
        "inf" => "pos integral number";
    f3_boolean_to_float: "(select c 1.0 0.0)" => "nonneg integral finite";
    f5_select_is_a_union: "(select c pos zero)" => "nonneg number", "nonzero" => "nonzero number",
        "(select c whole 3.0)" => "any integral finite", "(select c pos x)" => "any";
    f6_integer_to_float: "(utof:f32 w)" => "nonneg integral finite", "(stof:f32 w)" => "any integral finite",
        "(stof:f32 (or w 1))" => "nonzero integral finite", "(stof:f32 (not to7))" => "neg integral finite";
    f7_negation: "(fneg pos)" => "neg number", "(fneg nonpos)" => "nonneg number",
        "(fneg whole)" => "any integral finite";
    f8_absolute_value: "(fabs x)" => "nonneg", "(fabs nonzero)" => "pos number",
        "(fabs zero)" => "zero integral finite";
    f9_sums: "(fadd pos nonneg)" => "pos number", "(fadd neg zero)" => "neg number", "(fadd pos neg)" => "any",
        "(fadd nonzero zero)" => "nonzero number", "(fadd number finite)" => "any number",
        "(fadd whole 1.0)" => "any integral finite";
    f10_products: "(fmul finite zero)" => "zero integral finite", "(fmul neg unit)" => "nonpos",
        "(fmul neg nonpos)" => "nonneg", "(fmul whole 3.0)" => "any integral finite",
        "(fmul number 2.0)" => "any number";
    f11_squares: "(fmul x x)" => "nonneg", "(fmul x (fneg x))" => "nonpos", "(fmul zero zero)" => "zero integral finite";
    f12_legacy_products: "(fmul-legacy number zero)" => "zero integral finite",
        "(fmul-legacy nonneg unit)" => "nonneg number", "(fmul-legacy x x)" => "nonneg";
    f13_fused_products: "(fma x x pos)" => "pos", "(fma pos neg nonpos)" => "neg number",
        "(fma whole whole 1.0)" => "pos integral finite";
    f14_mixes: "(fmix zero nonneg unit)" => "nonneg", "(fmix nonpos nonneg nonpos)" => "nonpos",
        "(fmix whole 1.0 whole)" => "any integral finite", "(fmix 1.5 3.0 unit)" => "pos finite";
    f15_maxima: "(nmax number pos)" => "pos number", "(nmax neg nonpos)" => "nonpos number",
        "(nmax x neg)" => "any number", "(nmax (fabs x) neg)" => "any number", "(nmax whole 2.0)" => "pos integral finite";
    f16_minima: "(nmin number neg)" => "neg number", "(nmin pos nonneg)" => "nonneg number", "(nmin x y)" => "any";
    f17_saturate: "(nsat x)" => "nonneg finite", "(nsat nonpos)" => "zero integral finite", "(nsat pos)" => "pos finite",
        "(nsat whole)" => "nonneg integral finite", "(nsat (fadd (fabs x) 0.5))" => "nonneg finite";
    f18_sign: "(fsign neg)" => "neg integral finite", "(fsign nonneg)" => "nonneg integral finite",
        "(fsign nonzero)" => "nonzero integral finite";
    f19_reciprocals: "(frcp (fadd unit 1.0))" => "pos finite", "(frcp nonneg)" => "nonneg number";
    f20_roots: "(sqrt x)" => "nonneg", "(sqrt pos)" => "pos number", "(rsqrt nonneg)" => "nonneg number";
    f21_exponentials: "(exp2 x)" => "nonneg", "(exp2 nonneg)" => "pos number";
    f22_powers: "(pow pos y)" => "nonneg", "(pow (fadd unit 1.0) zero)" => "pos finite",
        "(pow zero pos)" => "zero integral finite";
    f23_floor: "(floor neg)" => "neg integral number", "(floor pos)" => "nonneg integral number", "(floor x)" => "any integral";
    f24_ceiling: "(ceil pos)" => "pos integral number", "(ceil neg)" => "nonpos integral number";
    f25_truncation: "(ftrunc pos)" => "nonneg integral number", "(ftrunc (ceil pos))" => "pos integral number",
        "(ftrunc finite)" => "any integral finite";
    f26_dot_products_with_itself: "(fadd (fmul x x) (fmul y y))" => "nonneg",
        "(fadd (fmul number (fneg number)) (fmul finite (fneg finite)))" => "nonpos number";
    f27_anything_else: "x" => "any", "(bitcast:f32 w)" => "any", "(fadd (fmul x y) (fmul y y))" => "any";

    g3_a_limit_of_zero_gives_a_sign: "(nmax x 0.0)" => "nonneg number", "(nmin x 0.0)" => "nonpos number",
        "(fmax x 0.0)" => "nonneg";
    g4_squares_and_their_sums_are_numbers: "(fmul number number)" => "nonneg number",
        "(fadd nonneg (fmul number number))" => "nonneg number";
    g8_float_operations_that_mesa_skips: "(fconvert:f16 whole)" => "any integral finite", "(fract finite)" => "nonneg finite",
        "(round unit)" => "nonneg integral finite", "(log2 (fadd unit 2.0))" => "pos finite", "(sin unit)" => "any finite",
        "(fmul finite (fadd unit unit))" => "any finite";

    t1_infinity_times_zero_is_nan: "(fmul (fmul number number) unit)" => "nonneg", "(fmul nonneg pos)" => "nonneg";
    t2_a_reciprocal_can_vanish_or_change_sign: "(frcp pos)" => "nonneg finite", "(frcp zero)" => "nonzero number",
        "(frcp (fmul (fadd unit 1.0) 8.6e37))" => "nonneg finite";
    t3_the_inverse_root_of_minus_zero_is_negative: "(rsqrt (nmax x -0.0))" => "any number";
    t4_the_sign_of_nan_is_anything: "(fsign (exp2 (fabs y)))" => "any integral finite";
    t5_a_subnormal_may_be_zero: "(fadd tiny 0.0)" => "nonneg finite", "(floor (fneg tiny))" => "nonpos integral finite";
    t6_undefined_powers_may_be_anything: "(pow zero -1.0)" => "any", "(pow neg 2.0)" => "any", "(pow x 0.0)" => "any";
    t7_powers_are_not_integral: "(exp2 (utof:f32 to7))" => "pos finite", "(pow 5.0 (utof:f32 to7))" => "pos finite";
    t8_signed_and_unsigned_stay_apart: "(utof:f32 (select c -1 0))" => "nonneg integral finite",
        "(utof:f16 (zext:i32 half))" => "nonneg integral number";
    t9_a_nan_does_not_reset_a_range: "(select c -1.0 (select (ieq w 0) nan 2.0))" => "nonzero integral";
    t10_f_forms_may_keep_a_nan: "(fmax x 0.0)" => "nonneg", "(fclamp x 0.0 1.0)" => "nonneg", "(fsat x)" => "nonneg",
        "(nclamp x 0.0 1.0)" => "nonneg finite";
}

rows! { |expression| of(expression).to_string();
    g4_a_product_of_unit_values_is_one_too: "(fmul unit (nsat x))" => "in [0.0, 1.0]",
        "(fmul (utof:f32 (and w 255)) 0.00390625)" => "in [0.0, 0.99609375]";
    f4_comparisons_are_decided: "(flt nonpos pos)" => "always true", "(fle pos neg)" => "always false",
        "(flt (fabs x) 0.0)" => "always false", "(fle 0.0 (fabs x))" => "any value", "(feq nonzero 0.0)" => "always false",
        "(feq whole 0.5)" => "always false", "(flt 0.0 tiny)" => "any value";
    both_zeros_are_not_a_constant: "(fmul whole 0.0)" => "in [-0.0, 0.0], integral", "(fmul unit 0.0)" => "always 0.0";
    a_sine_is_bounded_only_near_zero: "(sin x)" => "any value", "(cos unit)" => "in [-1.0004883, 1.0004883]";
    a_relaxed_result_has_no_range: "(fsat :relaxed unit)" => "any value", "(and :relaxed w 255)" => "any value";
    bits_carry_a_range_into_a_float: "(fsub (bitcast:f32 (or (lshr w 9) 0x3f800000)) 1.0)" => "in [0.0, 0.9999999]";
    partial_operations_may_be_undefined: "(shl w v)" => "may be undefined", "(shl w to7)" => "any value",
        "(select c (udiv w v) 0)" => "may be undefined", "(uclamp w to100 50)" => "may be undefined";
}

#[test]
fn f2_an_integer_constant_has_both_readings() {
    assert_eq!((signed(of("-1")), unsigned(of("-1"))), ((-1, -1), (0xffff_ffff, 0xffff_ffff)));
    assert_eq!(of("true").as_const(), Some(Const::bool(true)));
}

#[test]
fn t20_products_are_rounded_outward() {
    let factor = "(utof:f32 (umin w 4097))";
    assert_eq!(float(&format!("(fmul {factor} 4097.0)")).hi, 16_785_410.0);
}

#[test]
fn t28_a_nan_can_hide_behind_a_lower_bound() {
    assert_eq!(of("(nsat (fadd (fabs x) 1.0))").as_const(), None);
    assert_eq!(of("(nsat (fadd (fabs number) 1.0))").to_string(), "always 1.0");
}
