use super::{INSTRUCTION, Priced, Target};
use crate::{facts, text};

/// The cost of some outputs in whole instructions, on `rdna2` with these lines added.
fn instructions(outputs: &str, target: &str) -> i64 {
    let inputs = "(input a f32) (input b f32) (input c f32) (input n i32) (input m i32)";
    let function = text::parse(&format!("{inputs} {outputs}")).unwrap().function;
    let target = Target::parse(&format!("name = 'test'\nbase = 'rdna2'\n{target}")).unwrap();
    let cfg = function.cfg();
    Priced::new(&function, &cfg, &facts::analyze(&function, &cfg), &target).total / INSTRUCTION
}

#[test]
fn a_multiply_is_free_only_if_all_its_users_fuse_it() {
    let sums = "(let p (fmul a b)) (output x (fadd p c)) (output y (fsub p a))";
    assert_eq!(instructions(sums, ""), 2);
    assert_eq!(instructions(&format!("{sums} (output z p)"), ""), 3);
    assert_eq!(instructions("(output x (fadd (fmul a b) (fmul b c)))", ""), 2);
}

#[test]
fn what_differs_by_vendor_comes_from_the_file() {
    let narrow = "(output x (imul (and n 0xfff) (and m 0xfff)))";
    let literals = "(output x (fadd (fmul a 2.0) 0.3))";
    for (outputs, common, without) in [
        ("(output x (fmul (fadd a b) 4.0))", "", "result-scales = [2]"),
        (narrow, "cost.imul = 4", "fast-multiply-bits = 0"),
        ("(output x (utof:f32 (lshr n 24)))", "modifiers = []", "byte-to-float = false"),
        (literals, "scalar-operands = 1", "inline-floats = []"),
        ("(output x (iadd (shl n 3) 1000))", "scalar-operands = 1", "inline-integers = [0, 0]"),
    ] {
        let dearer = instructions(outputs, &format!("{without}\n{common}"));
        assert!(instructions(outputs, common) < dearer, "{without}");
    }
}

#[test]
fn what_every_driver_does_is_no_gain() {
    let products = "(let p (fadd (fmul a b) (fmul b c))) (output x (fadd p c))";
    assert_eq!(instructions(products, ""), 2);
    assert_eq!(instructions(&format!("{products} (output y p)"), ""), 3);
    assert_eq!(instructions("(output x (fmul a 1.0))", ""), 0);
}
