//! Rows of `docs/mesa.md` through the whole optimizer, where the better form must also be chosen.

use crate::common::Scratch;

const INPUTS: &str = "(input b i8) (input w i32) (input x f32)
                      (input unit f32 :range 0.0 1.0) (input wide f32 :range -8.0 8.0)";

/// What `satura opt --float exact` makes of an expression over `INPUTS`.
fn optimized(expression: &str) -> String {
    let scratch = Scratch::new();
    scratch.write("in.sx", format!("{INPUTS} (output o {expression})"));
    scratch.satura(&["opt", "in.sx", "-o", "out.sx", "--float", "exact"]).succeeds();
    let text = String::from_utf8(scratch.read("out.sx")).unwrap();
    let (_, output) = text.split_once("(output o ").unwrap();
    output.trim_end().strip_suffix(')').unwrap().to_owned()
}

#[test]
fn c2_c3_g1_a_chain_of_conversions_is_at_most_one() {
    assert_eq!(optimized("(trunc:i32 (zext:i64 w))"), "w");
    assert_eq!(optimized("(trunc:i32 (sext:i64 b))"), "(sext:i32 b)");
    assert_eq!(optimized("(trunc:i32 (sext:i64 (zext:i16 b)))"), "(zext:i32 b)");
}

#[test]
fn g2_g7_a_field_that_fits_is_one_shift() {
    assert_eq!(optimized("(zext:i32 (trunc:i8 (lshr w 25)))"), "(lshr w 25)");
    assert_eq!(optimized("(and (lshr w 20) 0xffff)"), "(lshr w 20)");
}

#[test]
fn s1_s2_saturate_folds_to_a_constant() {
    assert_eq!(optimized("(fsat (fmix 1.5 3.0 unit))"), "1.0");
    assert_eq!(optimized("(fsat (fsub -0.5 (fabs x)))"), "0.0");
}

#[test]
fn s4_g5_limits_that_cannot_bind_go() {
    assert_eq!(optimized("(fsat (fmin unit (fadd wide 10.0)))"), "unit");
}

#[test]
fn m1_m2_both_nestings_become_saturate() {
    assert_eq!(optimized("(fmin 1.0 (fmax x 0.0))"), "(fsat x)");
    assert_eq!(optimized("(fmax 0.0 (fmin wide 1.0))"), "(fsat wide)");
}

#[test]
fn t30_t31_crossed_limits_give_the_outer_one() {
    assert_eq!(optimized("(fmin (fmax wide 0.0) -1.0)"), "-1.0");
    assert_eq!(optimized("(fmax (fmin wide 1.0) 2.0)"), "2.0");
}

#[test]
fn t28_t32_what_a_nan_would_change_stays() {
    for expression in ["(nsat (fadd (fabs x) 1.0))", "(nmax (nmin x 1.0) 0.0)"] {
        assert!(!["1.0", "(nsat x)", "(fsat x)"].contains(&&*optimized(expression)));
    }
}

#[test]
fn shifts_that_clear_low_bits_are_a_mask_except_in_an_address() {
    assert_eq!(optimized("(shl (lshr w 5) 5)"), "(and w -32)");
    let scratch = Scratch::new();
    let source = "#version 460
        layout(binding = 0) buffer B { uint words[]; };
        void main() { words[((words[0] >> 5) << 5) + 1] = (words[1] >> 6) << 6; }";
    scratch.satura(&["opt", &scratch.compile("a.comp", source), "-o", "a.spv"]).succeeds();
    let listing = scratch.disassemble("a.spv");
    assert_eq!(["OpShiftLeft", "OpBitwiseAnd"].map(|op| listing.matches(op).count()), [1, 1]);
}

#[test]
fn idioms_become_their_instruction() {
    for (idiom, expected) in [
        ("(select (ine w 0) (findlsb w) -1)", "(findlsb w)"),
        ("(iadd w (not w))", "-1"),
        ("(or (and w (not (sext:i32 b))) (and (not w) (sext:i32 b)))", "(xor w (sext:i32 b))"),
        ("(ult (umin w 40) 7)", "(ult w 7)"),
        ("(flt (floor x) 2.5)", "(flt x 3.0)"),
        (
            "(fmul (select (flt x 0.0) 1.0 0.0) (select (ult w 9) 1.0 0.0))",
            "(select (and (flt x 0.0) (ult w 9)) 1.0 0.0)",
        ),
    ] {
        assert_eq!(optimized(idiom), expected);
    }
}

#[test]
fn no_comparison_is_narrowed_to_a_subnormal_constant() {
    let compare = |limit: &str| optimized(&format!("(flt (fconvert:f64 x) {limit})"));
    assert_eq!(compare("0.25"), "(flt x 0.25)");
    assert!(compare("1.401298464324817e-45").contains("fconvert"));
}

#[test]
fn a_square_never_becomes_a_power() {
    let scratch = Scratch::new();
    let outputs = "(output a (fmul x x)) (output b (select (flt 0.0 x) (pow x 2.0) 0.0))";
    scratch.write("in.sx", format!("(input x f32) {outputs}"));
    let text = scratch.satura(&["opt", "in.sx", "-o", "-", "-q"]).succeeds();
    assert!(!text.contains("pow"), "{text}");
}
