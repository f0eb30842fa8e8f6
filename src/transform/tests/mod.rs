//! Each pass by example, and against the evaluator on random shaders.

mod bitfields;
mod examples;

use fastrand::Rng;

use super::*;
use crate::cost::Target;
use crate::facts::Analyzer;
use crate::facts::tests::programs;
use crate::facts::tests::run::{inputs, run};
use crate::ir::Op::{self, *};
use crate::ir::{Const, Flags, Function, Node};
use crate::rules::RuleSet;
use crate::text;

type Pass = fn(&mut Function, &mut Analyzer) -> bool;

/// Every output that was defined stays the same, in shaders of which `pass` changes many.
fn check(pass: Pass, favoured: &[Op]) {
    check_on(pass, |seed| programs::shader(seed, favoured));
}

/// The same where each integer output is masked, so that many bits go unused.
fn check_masked(pass: Pass, favoured: &[Op]) {
    check_on(pass, |seed| {
        let (mut shader, mut rng) = (programs::shader(seed, favoured), Rng::with_seed(seed));
        for used in shader.names.outputs.keys() {
            let function = &mut shader.function;
            let (value, ty) = (function[*used].value, function.ty(function[*used].value));
            if ty.is_int() {
                let bits = ((1 << rng.u32(1..8)) - 1) << rng.u32(..ty.width() - 1);
                let args = [value, function.constant(Const::new(ty, bits))];
                function.uses[used.index()].value =
                    function.add(Node::new(And, ty, Flags::INTEGER, &args));
            }
        }
        shader
    });
}

fn check_on(pass: Pass, shader: impl Fn(u64) -> text::Shader) {
    const SHADERS: u64 = 500;
    let mut changed = 0;
    for seed in 0..SHADERS {
        let old = shader(seed);
        let (mut new, mut rng) = (old.clone(), Rng::with_seed(seed));
        if !pass(&mut new.function, &mut Analyzer::default()) {
            assert_eq!(text::print(&new), text::print(&old));
            continue;
        }
        changed += 1;
        let context = format!("seed {seed}\n{}\nbecame\n{}", text::print(&old), text::print(&new));
        // Reading it back checks that every value is available where it is used.
        text::parse(&text::print(&new)).unwrap_or_else(|error| panic!("{error}, {context}"));
        for _ in 0..16 {
            let inputs = inputs(&old.function, &mut rng);
            let (before, after) = (run(&old.function, &inputs), run(&new.function, &inputs));
            assert!(after.is_complete || !before.is_complete, "{inputs:?}, {context}");
            assert!(after.outputs.len() >= before.outputs.len(), "{inputs:?}, {context}");
            for (before, after) in before.outputs.iter().zip(&after.outputs) {
                let is_kept = before.1.is_none_or(|old| after.1.is_some_and(|new| new.same(old)));
                assert!(
                    before.0 == after.0 && is_kept,
                    "{before:?} {after:?} {inputs:?}, {context}"
                );
            }
        }
    }
    assert!(changed > SHADERS / 20, "only {changed} shaders changed");
}

const COMPARISONS: [Op; 8] = [IEq, INe, ULt, SLt, SLe, FLt, FULe, FEq];
const LIMITS: [Op; 13] =
    [UMin, UMax, SMin, SMax, UClamp, FMin, FMax, NMin, NMax, FClamp, NClamp, FSat, NSat];

#[test]
fn folding_branches_keeps_results() {
    check(fold_branches, &[&COMPARISONS[..], &[And, Or, Not, UMin, IAdd, FSat]].concat());
}

#[test]
fn deciding_keeps_results() {
    let others = [Select, And, Or, SDiv, SRem, SMod, URem, IAbs, FAbs, Floor, SToF];
    check(
        |function, known| decide(function, known, &RuleSet::builtin()),
        &[&COMPARISONS[..], &LIMITS, &others].concat(),
    );
}

#[test]
fn dropping_unused_bits_keeps_results() {
    check_masked(
        |function, known| {
            drop_unused_bits(function, known, &RuleSet::builtin(), &Default::default())
        },
        &[And, Or, Xor, IAdd, ISub, IMul, Shl, LShr, AShr, Trunc, ZExt, SExt, UBfe, SBfe, Bfi],
    );
}

#[test]
fn rules_on_used_bits_may_build_operations_and_read_facts() {
    const RULES: &str = "
        (rule field (ubfe:i32 ?x #o #n) (lshr ?x #o) :one-way :if (used-bits #u) (ult #o 32) (disjoint #u (shl ones #n)))
        (rule past-mask (xor (and ?x #m) ?y) (xor ?x ?y) :if (used-bits #u) (disjoint #u (not #m)))
        (rule low (and ?x #m) ?x :if (used-bits #u) (disjoint #u (not #m)))
        (rule small (lshr (or ?x ?y) #n) (lshr ?x #n) :if (used-bits #u) (ieq (lshr ?y #n) 0))
        (rule positive (ashr ?x #n) (lshr ?x #n) :if (used-bits #u) (sle 0 ?x))";
    check_masked(
        |function, known| {
            let target = Target::parse("name = 't'\ncost = { ubfe = 2, ashr = 2 }").unwrap();
            drop_unused_bits(function, known, &RuleSet::parse("test", RULES).unwrap(), &target)
        },
        &[And, Or, Xor, LShr, AShr, Trunc, UBfe],
    );
}

/// Two outputs of a random chain on one small input, whose steps may share operands.
fn small_function(seed: u64) -> text::Shader {
    let rng = &mut Rng::with_seed(seed);
    let mut source = format!("(input w i32) (input v0 i32 :range 0 {})", rng.u32(1..12));
    for step in 1..8 {
        let mut operand = || match rng.u8(..24) {
            0 => "w".to_owned(),
            1..9 => rng.i32(-1..9).to_string(),
            9..16 => format!("v{}", rng.u32(..step)),
            _ => format!("v{}", step - 1),
        };
        let [a, b, c] = [operand(), operand(), operand()];
        let op = programs::pick(rng, &["iadd", "isub", "xor", "udiv", "smin", "lshr"]);
        source += &format!("(let v{step} (select (slt v{} {a}) {b} ({op} v0 {c})))", step - 1);
    }
    text::parse(&format!("{source} (output a v7) (output b v{})", rng.u32(..7))).unwrap()
}

#[test]
fn tabulating_keeps_results() {
    check_on(|function, known| tabulate(function, known, &Target::default()), small_function);
    check_on(
        |function, known| tabulate(function, known, &Target::default().without("bfe").unwrap()),
        small_function,
    );
}

#[test]
fn pruning_keeps_results() {
    check(prune_min_max, &LIMITS);
    check(prune_min_max, &[UMin, UMax, NMin, NMax]);
}

#[test]
fn strengthening_keeps_results() {
    check(
        |function, known| strengthen(function, known, &RuleSet::builtin()),
        &[FMin, FMax, FClamp, FSat, FLt, Floor],
    );
}

#[test]
fn lowering_extracts_keeps_results() {
    check(
        |function, analyzer| lower_bitfield_extracts(function, analyzer, true, true),
        &[UBfe, SBfe, And, UMin],
    );
}
