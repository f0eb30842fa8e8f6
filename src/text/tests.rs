use super::*;
use crate::facts::tests::programs;
use crate::facts::tests::run::{inputs, run};
use crate::ir::{Flags, Op, Range};

fn reprint(text: &str) -> String {
    print(&parse(text).unwrap())
}

#[test]
fn every_kind_of_statement_is_written_as_it_was_read() {
    let text = "\
(block start)
(input x f32 :range -0.0 0.1 :or-nan :integral :uniform)
(input n i8 :range -3 7 :relaxed)
(input texel f16 :not-nan (from x 3))
(undefined u i64)
(lanes total (reduce iadd n))
(lanes before (exclusive-scan umax n) :range 0 9)
(lanes moved (shuffle before 1:i8))
(let square (fmul :precise x x))
(output a (fadd :relaxed :no-nsz square square))
(let cube (fmul :keep-specials x square))
(output b (fconvert:f16 cube))
(switch total end (1 loop) (200 loop))

(block loop)
(phi i i64 (start u) (loop (iadd i 1:i64)))
(effect)
(branch (ult i (zext:i64 moved)) loop end)

(block end)
(output c (fmin texel 0x7e01:f16))
(vector square cube)
";
    assert_eq!(reprint(text), text);
}

#[test]
fn a_bare_literal_takes_the_type_that_its_place_needs() {
    let types = "(input h f16) (input l i64) (input c bool)";
    for (written, typed) in [
        ("(fmul 2 h)", "(fmul h 2.0:f16)"),
        ("(shl l 3)", "(shl l 3)"),
        ("(ult 5 l)", "(ult 5:i64 l)"),
        ("(select c 1 0.5)", "(select c 1.0 0.5)"),
        ("(select:i8 c 1 -1)", "(select c 1:i8 255:i8)"),
        ("(fdiv 1 4)", "0.25"),
    ] {
        let text = reprint(&format!("{types} (output o {written})"));
        assert_eq!(text.lines().last().unwrap(), format!("(output o {typed})"));
    }
}

#[test]
fn every_set_of_flags_survives() {
    let mut shader = parse("(input x f32) (output o (fneg x))").unwrap();
    for chosen in 0..256 {
        let named = Flags::NAMED.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1);
        let flags = named.fold(Flags::NONE, |flags, (_, flag)| flags | flag.0);
        let node = shader.function.as_node(shader.function.uses[0].value).unwrap().clone();
        shader.function.uses[0].value = shader.function.add(crate::ir::Node { flags, ..node });
        let again = parse(&print(&shader)).unwrap().function;
        assert_eq!(again.as_node(again.uses[0].value).unwrap().flags, flags);
    }
}

#[test]
fn random_shaders_compute_the_same_after_a_round_trip() {
    for seed in 0..300 {
        let shader = programs::shader(seed, &[Op::IAdd, Op::ULt, Op::FMul]);
        let inputs = inputs(&shader.function, &mut fastrand::Rng::with_seed(seed));
        let outputs = |function: &Function| {
            let outputs = run(function, &inputs).outputs.into_iter();
            outputs.map(|output| output.1.map(|c| (!c.is_nan()).then_some(c))).collect::<Vec<_>>()
        };
        for text in [print(&shader), shader.function.to_string()] {
            let again = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
            assert_eq!(outputs(&again.function), outputs(&shader.function), "{text}");
        }
    }
}

#[test]
fn a_long_shared_chain_stays_flat_and_small() {
    let step = |k: usize| format!("(let v{} (xor (shl v{k} 1) v{k}))\n", k + 1);
    let source =
        format!("(input v0 i32)\n{}(output o v50000)\n", (0..50_000).map(step).collect::<String>());
    let shader = parse(&source).unwrap();
    assert!(print(&shader).len() <= source.len());
    assert!(parse(&shader.function.to_string()).is_ok());
}

#[test]
fn assumptions_apply_to_inputs_by_name() {
    let mut shader = parse("(input params.size i32 :range 2 999) (let alias params.size)").unwrap();
    let file =
        "[[uniform]]\nname = 'size'\nrange = [0, 64]\n[[input]]\nname = 'alias'\nrange = [0, 9]";
    let mut matched = BTreeSet::new();
    shader.assume(&Assumptions::parse(file).unwrap(), &mut matched);
    assert_eq!(shader.function.leaves[0].bounds.range, Range::Unsigned(2, 64));
    assert_eq!(Vec::from_iter(matched), ["uniform `size`"]);
}

#[test]
fn mistakes_are_named_with_their_place() {
    for (text, message) in [
        ("(output o y)", "line 2, column 11: `y` is not defined"),
        ("(let x 1)", "line 2, column 6: `x` is already defined"),
        ("(let 1x 1)", "line 2, column 6: expected a name"),
        ("(let y (fadd x))", "line 2, column 8: `fadd` takes 2 operands, not 1"),
        ("(let y (iadd x x))", "line 2, column 8: `iadd` cannot make f32 from f32, f32"),
        ("(let y (ftou x))", "`ftou` needs its result type, as in `ftou:i32`"),
        ("(let y (plus x x))", "unknown operation `plus`"),
        ("(let y (fneg :quick x))", "line 2, column 14: unknown flag `:quick`"),
        ("(let y 300:i8)", "`300` is not a value of type i8"),
        ("(input y u32)", "unknown type `u32`"),
        ("(input y i8 :range 0 256)", "expected two values of type i8"),
        ("(input y i8 :not-nan)", "`:not-nan` is no option for type i8"),
        ("(let y)", "expected `(let NAME VALUE)`"),
        ("(rule a b)", "expected a statement: input, let"),
        ("(branch x a a) (block a)", "expected a value of type bool, not f32"),
        ("(jump nowhere)", "there is no block `nowhere`"),
        ("(jump entry)", "control cannot return to the first block"),
        ("(return) (output o x)", "the block has ended"),
        ("(switch 1 a (2 a) (2 a)) (block a)", "there is already a case 2"),
        ("(lanes y (reduce iadd x))", "`iadd` cannot combine values of type f32"),
        ("(jump a) (block a) (phi p f32 (a x))", "one input for each block that leads here: entry"),
        (
            "(branch true a b) (block a) (let y x) (block b) (output o y)",
            "without passing the definition of `y`",
        ),
    ] {
        let error = parse(&format!("(input x f32)\n{text}")).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(parse("; nothing").unwrap_err().message.contains("no statements"));
    assert!(parse("(version 2)").unwrap_err().message.contains("only `(version 1)`"));
}
