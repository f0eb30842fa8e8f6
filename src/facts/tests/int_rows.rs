//! Rows U, O and B, G6 and G8, and their traps. Built-ins are in the tests of `satura facts`.

use super::{int, named, of, of_it, rows, shader, signed, unsigned};
use crate::facts::{bits_used, may_wrap};

const ONES: u64 = 0xffff_ffff;

rows! { |expression| int(expression).umax;
    u1_constant: "77" => 77;
    u2_unsigned_minimum: "(umin to100 to7)" => 7;
    u3_maxima_and_signed_minimum: "(umax to100 to7)" => 100, "(smax to100 to7)" => 100, "(smin to100 to7)" => 7,
        "(smin w to7)" => ONES;
    u4_and: "(and to1000 to100)" => 100, "(and w 0xf0)" => 0xf0;
    u5_or_and_xor: "(or to100 to1000)" => 1023, "(xor to100 to1000)" => 1023, "(or to100 to7)" => 107;
    u6_add_and_multiply: "(iadd to100 to7)" => 107, "(imul to100 to7)" => 700, "(iadd w 1)" => ONES,
        "(imul to1000 0x7654321)" => ONES;
    u7_shift_left: "(shl to100 to7)" => 12800, "(shl to1000 30)" => 0xc000_0000;
    u8_logical_shift_right: "(lshr to100 2)" => 25, "(lshr to100 to7)" => 100;
    u9_arithmetic_shift_right: "(ashr to100 2)" => 25, "(ashr to100 to7)" => 100;
    u10_divide: "(udiv to100 7)" => 14, "(udiv to100 (or w 1))" => 100;
    u11_remainder: "(urem w (umax to100 1))" => 99, "(urem w 12)" => 11;
    u12_select: "(select c to7 to100)" => 100;
    u13_bitfield_extract: "(ubfe w (and v 15) to7)" => 127, "(ubfe w 0 32)" => ONES;
    u14_bitfield_mask: "(bitmask to7 36)" => 0x7f0, "(bitmask 3 to7)" => 0x380, "(bitmask w 0)" => 0x7fff_ffff;
    u15_extend_and_truncate: "(zext:i32 half)" => 0xffff, "(trunc:i8 to100)" => 100, "(trunc:i8 to1000)" => 255;
    u16_unsigned_bytes_and_halves: "(ubfe w 8 8)" => 255, "(ubfe to100 0 8)" => 100, "(ubfe w 16 16)" => 0xffff;
    u17_signed_bytes_and_halves: "(sbfe to100 0 8)" => 100, "(sbfe to1000 0 8)" => ONES, "(sbfe to1000 0 16)" => 1000;
    u18_float_products: "(ftou:i32 (fmul (utof:f32 to100) (utof:f32 to7)))" => 700,
        "(bitcast:i32 (fmul-legacy unit 2.0))" => 0x4000_0000;
    u19_float_to_unsigned: "(ftou:i32 (fmul unit 255.9))" => 255, "(ftou:i32 x)" => ONES;
    u20_sum_of_byte_differences: "(sad w v to100)" => 1120, "(sad w v w)" => ONES;
    g6_bounds_that_mesa_misses: "(and to100 w)" => 100, "(urem to100 (or w 1))" => 100, "(ubfe to1000 4 20)" => 62;
    t11_an_arithmetic_shift_can_grow: "(ashr (and w 0x80000000) 1)" => 0xc000_0000;
    t12_the_sign_bit_is_that_of_the_width: "(ashr half 8)" => 0xffff;
    t13_a_huge_count_does_not_wrap_the_bound: "(shl (umin w 2) (and v 31))" => 0x8000_0000;
    an_undefined_result_has_no_range: "(lshr to100 w)" => ONES, "(ashr to100 w)" => ONES, "(udiv to100 w)" => ONES,
        "(urem w to100)" => ONES, "(ubfe w v to7)" => ONES, "(shl 24 w)" => ONES, "(smod w 8)" => ONES,
        "(ftou:i32 (fmin x 9.0))" => ONES, "(ftou:i32 (nmin x 9.0))" => ONES, "(umin (lshr w v) 3)" => 3;
    t19_floats_are_read_at_their_width: "(ftou:i32 (fconvert:f16 (fmul unit 100.0)))" => 100,
        "(ftou:i32 (fmul unit 4294967296.0))" => ONES;
}

rows! { |expression| signed(of(expression));
    g8_signed_ranges_and_lower_bounds: "(isub to7 to100)" => (-100, 7), "(iadd to7 5)" => (5, 12),
        "(sext:i64 half)" => (-32768, 32767), "(srem to100 8)" => (0, 7), "(smod to100 8)" => (0, 7), "(sdiv to100 -3)" => (-33, 0),
        "(bitcount to100)" => (0, 7), "(findumsb to100)" => (-1, 6), "(select c 1 0)" => (0, 1),
        "(imul (zext:i64 to1000) 0x100000000)" => (0, 1000 << 32);
}

rows! { |expression| of(expression).to_string();
    g8_known_bits: "(and (iadd (shl w 4) 3) 15)" => "always 3", "(ieq (or w 1) (imul v 6))" => "always false",
        "(imul to7 4)" => "in [0, 28], bits 0x3 clear";
}

fn wraps(sum: &str) -> bool {
    let (x, addend) = sum.split_once(" + ").unwrap();
    may_wrap(&of(x), &of(addend))
}

rows! { wraps;
    o1_products: "(imul w 8) + 7" => false, "(imul w 8) + 8" => true, "(imul to100 7) + 3" => false,
        "(imul w 0) + -1" => false;
    o2_shifts: "(shl w 4) + 15" => false, "(shl w 4) + 16" => true;
    o3_masks: "(and w 0xfffffff0) + 15" => false, "(and w 0xfffffff0) + 16" => true;
    o4_bounds: "(lshr w 9) + 4000" => false, "to100 + -101" => false, "to100 + -100" => true;
    t21_a_wrapped_product_is_no_multiple: "(imul w 7) + 3" => true, "(imul w 12) + 3" => false;
    t22_a_constant_base_is_no_count: "(shl 31 w) + 0x08000000" => true, "(shl 24 (and w 31)) + 7" => false;
    t23_narrow_sums_wrap_sooner: "half + 1:i16" => true, "(lshr half 1) + 1:i16" => false;
}

const LANE_INPUT: &str = "(let input (iadd to100 5))";

rows! { |form| unsigned(of_it(&format!("{LANE_INPUT} (lanes it {form}) (output o it)")));
    u32_reductions_and_scans: "(reduce umin input)" => (5, 105), "(scan smax input)" => (5, 105),
        "(reduce iadd input)" => (5, 105 * 128), "(reduce or input)" => (5, 127);
    u33_shuffles: "(shuffle input)" => (5, 105), "(broadcast input)" => (5, 105);
    u35_a_write_to_one_lane: "(shuffle input to1000)" => (0, 1000);
    t16_an_exclusive_scan_starts_with_the_identity: "(exclusive-scan umin input)" => (5, ONES),
        "(exclusive-scan smin input)" => (5, ONES >> 1), "(exclusive-scan smax input)" => (5, 0x8000_0000),
        "(exclusive-scan umax input)" => (0, 105);
}

rows! { |bounds| unsigned(of_it(&format!("(input argument i32 {bounds}) (let it (iadd argument 1)) (output o it)")));
    u36_a_driver_declares_its_patch_count: ":range 0 21845 :uniform" => (1, 21846);
    u37_a_driver_annotates_an_argument: ":range 0 0xff" => (1, 256), "" => (0, ONES);
}

/// The used bits of the input `w`.
fn used(statements: &str) -> u64 {
    let shader = shader(statements);
    bits_used(&shader.function, &shader.function.cfg())[named(&shader, "w").index()]
}

rows! { |expression| used(&format!("(output o {expression})"));
    b1_conversions: "(trunc:i8 w)" => 0xff, "(trunc:i16 w)" => 0xffff, "(and (sext:i64 w) 0x100000001)" => 0x8000_0001;
    b2_bytes_and_halves: "(ubfe w 8 8)" => 0xff00, "(sbfe w 16 16)" => 0xffff_0000, "(unpack-unorm8 w 2)" => 0xff_0000;
    b3_counts_that_wrap: "(bitmask w 0)" => 31, "(shl v (and w 31))" => 31;
    b4_masks: "(and w 0xf0)" => 0xf0, "(or w 0xf0)" => ONES ^ 0xf0, "(xor (and w 1) (and w 4))" => 5;
    b9_other_users: "(udiv w 3)" => ONES, "(and (umin w v) 1)" => ONES, "(utof:f32 w)" => ONES,
        "(and (iadd :relaxed w v) 1)" => ONES;
    g8_bits_used_through_arithmetic: "(and (iadd w v) 0x14)" => 0x1f, "(and (imul w v) 0xff)" => 0xff,
        "(and (xor w v) 6)" => 6, "(and (lshr w 4) 3)" => 0x30, "(trunc:i8 (shl w 4))" => 0xf,
        "(and (ashr w 28) 0x100)" => 0x8000_0000;
    t24_a_shift_reads_all_of_its_count: "(shl v w)" => ONES, "(and (ubfe v w 3) 1)" => ONES;
}

rows! { |form| used(&format!("(lanes it {form}) (output o (and it 0x12))"));
    b5_shuffled_data: "(shuffle w)" => 0x12, "(broadcast w)" => 0x12;
    b7_reductions: "(reduce or w)" => 0x12, "(scan xor w)" => 0x12, "(reduce umax w)" => ONES;
    t25_sums_over_lanes_carry: "(reduce iadd w)" => 0x1f, "(exclusive-scan imul w)" => 0x1f;
}

rows! { used;
    b6_a_lane_index_is_read_whole: "(input shuffled i32 (from v w)) (output o (and shuffled 1))" => ONES;
    b8_phis: "(branch c then join) (block then) (jump join)
              (block join) (phi p i32 (entry w) (then v)) (output o (and p 0xf0))" => 0xf0,
        "(jump loop) (block loop) (phi p i32 (entry w) (loop (lshr p 8))) (output o (and p 1))
         (branch c loop end) (block end)" => 0x0101_0101;
}
