//! Rows X and their traps.

use super::examples::{after, expression};
use crate::facts::Analyzer;
use crate::facts::tests::rows;
use crate::facts::tests::run::run;
use crate::ir::{Const, Function, Op, Ty, evaluate};
use crate::text;
use crate::transform::lower_bitfield_extracts;

fn lower(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    lower_bitfield_extracts(function, analyzer, true, true)
}

rows! { |example| expression(lower, example);
    x1_two_shifts: "(sbfe w 7 5)" => "(ashr (shl w 20) 27)", "(sbfe w v 5)" => "(ashr (shl w (isub 27 v)) 27)";
    x2_a_count_of_zero_is_guarded: "(sbfe w 0 v)"
        => "(let v1 (isub 32 v)) (select (ieq v 0) 0 (ashr (shl w v1) v1))", "(sbfe w v 0)" => "0";
    x3_the_guard_goes_when_the_count_is_not_zero: "(sbfe w 0 (or v 1))" => "(let v1 (isub 32 (or v 1))) (ashr (shl w v1) v1)";
    x5_a_shift_and_a_mask: "(ubfe w 7 5)" => "(and (lshr w 7) 31)",
        "(ubfe w 4 to7)" => "(and (isub (shl 1 to7) 1) (lshr w 4))", "(ubfe w 24 8)" => "(lshr w 24)", "(ubfe w 0 32)" => "w";
}

#[test]
fn x4_scalars_and_vectors_are_lowered_separately() {
    let statements = "(let a (ubfe w 4 4)) (let b (ubfe v 4 4)) (vector a b) (output a a) (output b b) (output s (sbfe w 1 2))";
    let left = |scalars, vectors| {
        let text = after(
            |function, analyzer| lower_bitfield_extracts(function, analyzer, scalars, vectors),
            statements,
        );
        ["ubfe", "sbfe"].map(|op| text.matches(op).count())
    };
    assert_eq!(
        [left(false, true), left(true, false), left(false, false)],
        [[0, 1], [2, 0], [2, 1]]
    );
}

/// Every field of a few words, under each thing that may be known of the offset and the count.
fn check_every_field(op: Op) {
    for ty in Ty::INTS {
        let width = ty.width();
        for [offsets, counts] in [
            [(0, 99), (0, 99)],
            [(0, width - 1), (0, width - 1)],
            [(0, width), (0, 7)],
            [(0, 99), (1, 7)],
        ] {
            let source = format!(
                "(input v {ty}) (input o i32 :range {} {}) (input n i32 :range {} {}) (output r ({op} v o n))",
                offsets.0, offsets.1, counts.0, counts.1
            );
            let mut function = text::parse(&source).unwrap().function;
            assert!(lower(&mut function, &mut Analyzer::default()));
            for offset in offsets.0..=offsets.1.min(width) {
                for count in counts.0..=counts.1.min(width - offset) {
                    for word in [1, 0xdead_beef_dead_beef, u64::MAX] {
                        let args = [Const::new(ty, word), Const::i32(offset), Const::i32(count)];
                        assert_eq!(
                            run(&function, &args).outputs[0].1,
                            evaluate(op, ty, &args),
                            "{source} {args:?}"
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn t26_an_unsigned_extract_is_right_at_the_whole_width() {
    check_every_field(Op::UBfe);
}

#[test]
fn t27_a_signed_extract_is_right_at_a_count_of_zero() {
    check_every_field(Op::SBfe);
}
