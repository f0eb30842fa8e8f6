//! How many one-instruction mistakes the checker catches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tools::{load, repository, setting, tool};
use crate::check::{Settings, Tolerance, Verdict, check};
use crate::files;
use crate::spirv::{Glsl, Id, Inst, Module, Op, Operand};

/// Each of these is mistaken for the next of its row.
const CORE: [&[Op]; 12] = [
    &[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv],
    &[Op::IAdd, Op::ISub, Op::IMul],
    &[Op::UDiv, Op::UMod],
    &[Op::SDiv, Op::SMod],
    &[Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor],
    &[Op::ShiftLeftLogical, Op::ShiftRightLogical],
    &[Op::LogicalAnd, Op::LogicalOr],
    &[Op::IEqual, Op::INotEqual],
    &[Op::ULessThan, Op::UGreaterThan, Op::ULessThanEqual, Op::UGreaterThanEqual],
    &[Op::SLessThan, Op::SGreaterThan, Op::SLessThanEqual, Op::SGreaterThanEqual],
    &[Op::FOrdLessThan, Op::FOrdGreaterThan, Op::FOrdLessThanEqual, Op::FOrdGreaterThanEqual],
    &[Op::FOrdEqual, Op::FOrdNotEqual],
];
const EXTENDED: [&[Glsl]; 5] = [
    &[Glsl::FMin, Glsl::FMax, Glsl::Step, Glsl::Pow],
    &[Glsl::UMin, Glsl::UMax],
    &[Glsl::SMin, Glsl::SMax],
    &[
        Glsl::FAbs,
        Glsl::Floor,
        Glsl::Ceil,
        Glsl::Fract,
        Glsl::Sin,
        Glsl::Cos,
        Glsl::Exp,
        Glsl::Sqrt,
        Glsl::Normalize,
    ],
    &[Glsl::FClamp, Glsl::FMix, Glsl::Fma, Glsl::SmoothStep],
];

fn next_in<T: Copy>(rows: &[&[T]], is_it: impl Fn(T) -> bool) -> Option<T> {
    rows.iter().find_map(|row| Some(row[(row.iter().position(|&op| is_it(op))? + 1) % row.len()]))
}

/// The mistakes that can be made in `inst`: another operation, swapped operands, another constant.
fn mistakes(inst: &Inst, constants: &FxHashMap<Id, Id>) -> Vec<Inst> {
    let changed = |change: &dyn Fn(&mut Inst)| {
        let mut inst = inst.clone();
        change(&mut inst);
        inst
    };
    let mut found = Vec::new();
    found.extend(next_in(&CORE, |op| op == inst.op).map(|op| Inst { op, ..inst.clone() }));
    if let Some(op) = next_in(&EXTENDED, |op| inst.op == Op::ExtInst && op as u32 == inst.word(1)) {
        found.push(changed(&|inst| inst.operands[1] = Operand::Literal(op as u32)));
    }
    if !found.is_empty() {
        for (at, operand) in inst.operands.iter().enumerate() {
            if let Operand::Id(id) = operand
                && let Some(&other) = constants.get(id)
            {
                found.push(changed(&|inst| inst.operands[at] = Operand::Id(other)));
            }
        }
    }
    match inst.op {
        Op::FSub | Op::FDiv | Op::ISub => found.push(changed(&|inst| inst.operands.swap(0, 1))),
        Op::Select => found.push(changed(&|inst| inst.operands.swap(1, 2))),
        Op::FNegate | Op::SNegate | Op::Not | Op::LogicalNot => {
            found.push(Inst { op: Op::CopyObject, ..inst.clone() })
        }
        _ => {}
    }
    found.retain(|mistake| mistake != inst);
    found
}

/// For each scalar constant, another of its type with another value.
fn other_constants(module: &Module) -> FxHashMap<Id, Id> {
    let constants: Vec<&Inst> =
        module.globals.iter().filter(|inst| inst.op == Op::Constant).collect();
    let other = |(at, inst): (usize, &&Inst)| {
        let mut rest = constants[at..].iter().chain(&constants[..at]);
        Some((
            inst.id,
            rest.find(|other| other.ty == inst.ty && other.operands != inst.operands)?.id,
        ))
    };
    constants.iter().enumerate().filter_map(other).collect()
}

fn replaced(module: &Module, with: &Inst) -> Module {
    let mut module = module.clone();
    let insts = module.functions.iter_mut().flat_map(|function| function.insts_mut());
    insts.filter(|inst| inst.id == with.id).for_each(|inst| *inst = with.clone());
    module
}

/// An instruction is executed and live if making its result undefined reaches something visible.
fn is_live(module: &Module, inst: &Inst, settings: &Settings) -> bool {
    let undefined = replaced(module, &Inst::new(Op::Undef, inst.ty, inst.id, []));
    check(module, &undefined, settings).verdict == Verdict::Different
}

/// A mutant that `spirv-opt` turns into the same code as the original is no mistake.
fn is_equivalent(original: &Module, mutant: &Module) -> bool {
    let [original, mutant] = [original, mutant].map(|module| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_str().unwrap();
        tool("spirv-opt", &["-O", "--strip-debug", "--compact-ids", "-o", path], &module.write())
            .ok()?;
        std::fs::read(path).ok()
    });
    original.is_some() && original == mutant
}

/// `SATURA_CORPUS=DIR SATURA_MUTANTS=200` measures another tree of shaders.
#[test]
fn nine_in_ten_mutants_are_caught() {
    let root = std::env::var_os("SATURA_CORPUS").map_or(repository("corpus"), Into::into);
    let names: Vec<_> = files::walk(&root, &["spv"]).into_iter().flatten().collect();
    let wanted = setting("SATURA_MUTANTS", 100);
    let modes = [Tolerance::Exact, Tolerance::Module]
        .map(|float| Settings { float, ..Settings::default() });
    let mut random = fastrand::Rng::with_seed(setting("SATURA_SEED", 0));
    let (mut modules, mut made) = (FxHashMap::default(), FxHashSet::default());
    let mut missed = [Vec::new(), Vec::new()];
    while (made.len() as u64) < wanted {
        let name = random.choice(&names).unwrap();
        let module: &Module = modules.entry(name).or_insert_with(|| load(&root.join(name)));
        let constants = other_constants(module);
        let insts = module.functions.iter().flat_map(|function| function.insts());
        let all: Vec<Inst> = insts.flat_map(|inst| mistakes(inst, &constants)).collect();
        let Some(mistake) = random.choice(&all) else { continue };
        if !is_live(module, mistake, &modes[0]) || made.contains(&(name, mistake.id)) {
            continue;
        }
        let mutant = replaced(module, mistake);
        let caught =
            modes.each_ref().map(|mode| check(module, &mutant, mode).verdict == Verdict::Different);
        if caught == [false; 2] && is_equivalent(module, &mutant) {
            continue;
        }
        made.insert((name, mistake.id));
        for (is_caught, missed) in caught.into_iter().zip(&mut missed) {
            if !is_caught {
                missed.push(format!(
                    "{}: %{} = {:?} {:?}",
                    name.display(),
                    mistake.id,
                    mistake.op,
                    mistake.operands
                ));
            }
        }
    }
    println!("of {wanted} mutants, missed with exact floats and with the tolerance: {missed:#?}");
    assert!(missed.iter().all(|missed| missed.len() as u64 * 10 <= wanted));
}
