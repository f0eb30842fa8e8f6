//! A toy backend: builds a function, optimizes it, and prints GPU-style assembly.
//!
//! `cargo run --example backend [TARGET]`

#![allow(clippy::print_stdout)]

use std::error::Error;

use satura::host::{
    Builder, Exit, Form, Function, Input, Instruction, Op, Operand, Promise, Step, Ty,
};
use satura::{Optimizer, Options, Target};

/// ```glsl
/// float sum = 0;
/// for (uint i = 0; i < 4; i++) {
///     uint word = load(i);
///     sum += float((word >> 4) & 15) * abs(scale);
/// }
/// store(min(max(sum * scale - bias, 0), 1), max(max(sum, scale), bias));
/// ```
fn build() -> Result<Function, satura::Error> {
    let mut b = Builder::new();
    let (entry, body, done) = (b.current_block(), b.add_block(), b.add_block());
    let [zero, one, four, fifteen] = [0_u32, 1, 4, 15].map(|number| b.constant(number));
    let [none, all] = [0.0_f32, 1.0].map(|number| b.constant(number));
    let scale = b.opaque(Ty::F32, &[], Promise::default())?;
    let bias = b.opaque(Ty::F32, &[], Promise::default())?;
    b.jump(body)?;

    b.switch_to(body)?;
    let (i, sum) = (b.phi(Ty::I32), b.phi(Ty::F32));
    let word = b.opaque(Ty::I32, &[i], Promise::default())?;
    let shifted = b.op(Op::LShr, &[word, four])?;
    let nibble = b.op(Op::And, &[shifted, fifteen])?;
    let weight = b.convert(Op::UToF, Ty::F32, nibble)?;
    let magnitude = b.op(Op::FAbs, &[scale])?;
    let term = b.op(Op::FMul, &[weight, magnitude])?;
    let next_sum = b.op(Op::FAdd, &[sum, term])?;
    let next_i = b.op(Op::IAdd, &[i, one])?;
    for (phi, first, next) in [(i, zero, next_i), (sum, none, next_sum)] {
        b.add_incoming(phi, entry, first)?;
        b.add_incoming(phi, body, next)?;
    }
    let goes_on = b.op(Op::ULt, &[next_i, four])?;
    b.branch(goes_on, body, done)?;

    b.switch_to(done)?;
    let scaled = b.op(Op::FMul, &[next_sum, scale])?;
    let biased = b.op(Op::FSub, &[scaled, bias])?;
    let positive = b.op(Op::FMax, &[biased, none])?;
    let clamped = b.op(Op::FMin, &[positive, all])?;
    let larger = b.op(Op::FMax, &[next_sum, scale])?;
    let largest = b.op(Op::FMax, &[larger, bias])?;
    b.root(&[clamped, largest])?;
    b.leave()?;
    b.finish()
}

fn operand(operand: &Operand) -> String {
    match operand {
        Operand::Value(value) => value.to_string(),
        Operand::Constant(constant) => constant.to_string(),
        other => format!("{other:?}"),
    }
}

fn input(input: &Input) -> String {
    let (sign, bar) = (if input.negate { "-" } else { "" }, if input.absolute { "|" } else { "" });
    format!("{sign}{bar}{}{bar}", operand(&input.operand))
}

/// A name and its operands.
fn line(name: &str, operands: impl IntoIterator<Item = String>) -> String {
    format!("{name:16} {}", operands.into_iter().collect::<Vec<_>>().join(", "))
}

fn arithmetic(instruction: &Instruction) -> String {
    let name = match instruction.form {
        Form::Plain(op) => op.to_string(),
        Form::Fused { inner, outer } if inner == outer => format!("{outer}3"),
        Form::Fused { inner, outer } => format!("{inner}_{outer}"),
        other => format!("{other:?}"),
    };
    let operands = [instruction.result.to_string()].into_iter();
    let operands = operands.chain(instruction.inputs.iter().map(input));
    let scale = instruction.scale.map(|factor| format!(" mul:{factor}")).unwrap_or_default();
    let clamp = if instruction.saturate { " clamp" } else { "" };
    line(&format!("v_{name}_{}", instruction.ty), operands) + &scale + clamp
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut options = Options::default();
    if let Some(name) = std::env::args().nth(1) {
        options.target = Target::builtin(&name)?;
    }
    let (program, report) = Optimizer::new(options).optimize_function(&build()?)?;
    let analysis = program.analyze()?;
    println!("; cost {:.1}, from {:.1}", report.cost_after, report.cost_before);
    for block in program.blocks() {
        println!("{}:", block.block);
        for phi in &block.phis {
            let edges = phi.incoming.iter().map(|(from, it)| format!("[{from}: {}]", operand(it)));
            let bound = analysis.upper_bound(phi.result).map(|most| format!(" ; at most {most}"));
            let text = line("phi", [phi.result.to_string()].into_iter().chain(edges));
            println!("    {text}{}", bound.unwrap_or_default());
        }
        for step in &block.steps {
            // A real host looks the handle up, to find the instruction that it stands for.
            let text = match step {
                Step::Opaque(value, operands) => line(
                    "load",
                    [value.to_string()].into_iter().chain(operands.iter().map(operand)),
                ),
                Step::Root(_, operands) => line("store", operands.iter().map(operand)),
                Step::Compute(instruction) => arithmetic(instruction),
                other => return Err(format!("cannot emit {other:?}").into()),
            };
            println!("    {text}");
        }
        let text = match &block.exit {
            Exit::Leave => "s_endpgm".to_owned(),
            Exit::Jump(next) => line("s_branch", [next.to_string()]),
            Exit::Branch { condition, if_true, if_false } => {
                line("s_cbranch", [operand(condition), if_true.to_string(), if_false.to_string()])
            }
            other => return Err(format!("cannot emit {other:?}").into()),
        };
        println!("    {text}");
    }
    Ok(())
}
