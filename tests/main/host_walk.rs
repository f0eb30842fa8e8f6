//! Random functions must do the same when run from their source and from the optimized walk.

use std::collections::BTreeMap;

use fastrand::Rng;
use satura::host::{
    Block, Builder, Exit, Form, Input, Instruction, Op, Operand, Program, Promise, Step, Ty, Value,
};
use satura::{Error, Optimizer};

/// The first two are constant. The others start as loads.
const VARIABLES: usize = 5;
const CONSTANTS: [f32; 2] = [2.0, -3.0];

/// Its numbers are variables. All values are small multiples of 1/4, so regrouping keeps them exact.
#[derive(Debug)]
enum Statement {
    Assign(usize, Op, Vec<usize>),
    Load { to: usize, address: usize },
    Store(usize),
    IfLess([usize; 2], [Vec<Statement>; 2]),
    Twice(Vec<Statement>),
}

fn statements(random: &mut Rng, depth: u32) -> Vec<Statement> {
    (0..random.u32(..4 + 3 * depth)).map(|_| statement(random, depth)).collect()
}

fn statement(random: &mut Rng, depth: u32) -> Statement {
    use Op::*;
    let [to, a] = [(); 2].map(|()| random.usize(CONSTANTS.len()..VARIABLES));
    let b = random.usize(..VARIABLES);
    match random.usize(..if depth == 0 { 12 } else { 14 }) {
        at @ 0..4 => Statement::Assign(to, [FAdd, FSub, FMin, FMax][at], vec![a, b]),
        at @ 4..7 => Statement::Assign(to, [FNeg, FAbs, FSat][at - 4], vec![a]),
        7..10 => Statement::Assign(to, FMul, vec![a, b % CONSTANTS.len()]),
        10 => Statement::Load { to, address: a },
        11 => Statement::Store(a),
        12 => Statement::IfLess([a, b], [(); 2].map(|()| statements(random, depth - 1))),
        _ => Statement::Twice(statements(random, depth - 1)),
    }
}

/// Booleans are 0 and 1.
fn compute(op: Op, args: &[f64]) -> f64 {
    match (op, args) {
        (Op::FAdd, [a, b]) => a + b,
        (Op::FSub, [a, b]) => a - b,
        (Op::FMul | Op::And, [a, b]) => a * b,
        (Op::FMin | Op::NMin, [a, b]) => a.min(*b),
        (Op::FMax | Op::NMax | Op::Or, [a, b]) => a.max(*b),
        (Op::FNeg, [a]) => -a,
        (Op::Not, [a]) => 1.0 - a,
        (Op::FAbs, [a]) => a.abs(),
        (Op::FSat | Op::NSat, [a]) => a.clamp(0.0, 1.0),
        (Op::Fma, [a, b, c]) => a * b + c,
        (Op::FMix, [a, b, t]) => a + (b - a) * t,
        (Op::FClamp | Op::NClamp, [x, lo, hi]) => x.clamp(*lo, *hi),
        (Op::FLt | Op::FULt, [a, b]) => (a < b).into(),
        (Op::FLe | Op::FULe, [a, b]) => (a <= b).into(),
        (Op::FEq | Op::FUEq | Op::IEq, [a, b]) => (a == b).into(),
        (Op::FNe | Op::FUNe | Op::INe | Op::Xor, [a, b]) => (a != b).into(),
        (Op::Select, [condition, a, b]) => *if *condition == 1.0 { a } else { b },
        _ => panic!("the test cannot run {op} on {args:?}"),
    }
}

/// The addresses that were loaded and the values that were stored, in order.
#[derive(Debug, PartialEq)]
struct Memory(Rng, Vec<f64>);

impl Memory {
    fn load(&mut self, address: f64) -> f64 {
        self.1.push(address);
        f64::from(self.0.i8(-6..=6)) / 4.0
    }
}

fn run_source(source: &[Statement], variables: &mut [f64; VARIABLES], memory: &mut Memory) {
    for statement in source {
        match statement {
            Statement::Assign(to, op, args) => {
                variables[*to] =
                    compute(*op, &args.iter().map(|&arg| variables[arg]).collect::<Vec<_>>());
            }
            Statement::Load { to, address } => variables[*to] = memory.load(variables[*address]),
            Statement::Store(from) => memory.1.push(variables[*from]),
            Statement::IfLess([a, b], arms) => {
                run_source(&arms[usize::from(variables[*a] >= variables[*b])], variables, memory);
            }
            Statement::Twice(body) => (0..2).for_each(|_| run_source(body, variables, memory)),
        }
    }
}

type Variables = [Value; VARIABLES];

fn join(b: &mut Builder, phis: Variables, from: Block, values: Variables) -> Result<(), Error> {
    phis.into_iter().zip(values).try_for_each(|(phi, value)| b.add_incoming(phi, from, value))
}

fn build(b: &mut Builder, source: &[Statement], mut now: Variables) -> Result<Variables, Error> {
    for statement in source {
        match statement {
            Statement::Assign(to, op, args) => {
                now[*to] = b.op(*op, &args.iter().map(|&arg| now[arg]).collect::<Vec<_>>())?;
            }
            Statement::Load { to, address } => {
                now[*to] = b.opaque(Ty::F32, &[now[*address]], Promise::float(-1.5..=1.5))?;
            }
            Statement::Store(from) => drop(b.root(&[now[*from]])?),
            Statement::IfLess(compared, arms) => {
                let [yes, no, after] = [(); 3].map(|()| b.add_block());
                let is_less = b.op(Op::FLt, &compared.map(|at| now[at]))?;
                b.branch(is_less, yes, no)?;
                b.switch_to(after)?;
                let phis = now.map(|_| b.phi(Ty::F32));
                for (block, arm) in [yes, no].into_iter().zip(arms) {
                    b.switch_to(block)?;
                    let values = build(b, arm, now)?;
                    join(b, phis, b.current_block(), values)?;
                    b.jump(after)?;
                }
                b.switch_to(after)?;
                now = phis;
            }
            Statement::Twice(body) => {
                let (before, head, after) = (b.current_block(), b.add_block(), b.add_block());
                b.jump(head)?;
                b.switch_to(head)?;
                let (is_first, phis) = (b.phi(Ty::Bool), now.map(|_| b.phi(Ty::F32)));
                join(b, phis, before, now)?;
                now = build(b, body, phis)?;
                join(b, phis, b.current_block(), now)?;
                for (from, flag) in [(before, true), (b.current_block(), false)] {
                    let flag = b.constant(flag);
                    b.add_incoming(is_first, from, flag)?;
                }
                b.branch(is_first, head, after)?;
                b.switch_to(after)?;
            }
        }
    }
    Ok(now)
}

#[derive(Default)]
struct Registers(BTreeMap<Value, f64>);

impl Registers {
    fn read(&self, operand: Operand) -> f64 {
        match operand {
            Operand::Constant(flag) if flag.ty() == Ty::Bool => flag.bits() as f64,
            Operand::Constant(number) => f32::from_bits(number.bits() as u32).into(),
            Operand::Value(value) => self.0[&value],
            other => panic!("{other:?}"),
        }
    }

    fn input(&self, input: &Input) -> f64 {
        let number = self.read(input.operand);
        let number = if input.absolute { number.abs() } else { number };
        if input.negate { -number } else { number }
    }

    fn execute(&mut self, instruction: &Instruction) {
        let args: Vec<f64> = instruction.inputs.iter().map(|input| self.input(input)).collect();
        let result = match instruction.form {
            Form::Plain(op) => compute(op, &args),
            Form::Fused { inner, outer } => compute(outer, &[compute(inner, &args[..2]), args[2]]),
            other => panic!("{other:?}"),
        };
        let result = result * instruction.scale.unwrap_or(1.0);
        let result = if instruction.saturate { result.clamp(0.0, 1.0) } else { result };
        self.0.insert(instruction.result, result);
    }
}

fn run_program(program: &Program, memory: &mut Memory) {
    let (mut registers, mut block) = (Registers::default(), &program.blocks()[0]);
    loop {
        for step in &block.steps {
            match step {
                Step::Opaque(value, operands) => {
                    registers.0.insert(*value, memory.load(registers.read(operands[0])));
                }
                Step::Root(_, operands) => memory.1.push(registers.read(operands[0])),
                Step::Compute(instruction) => registers.execute(instruction),
                other => panic!("{other:?}"),
            }
        }
        let next = match block.exit {
            Exit::Leave => return,
            Exit::Jump(next) => next,
            Exit::Branch { condition, if_true, .. } if registers.read(condition) == 1.0 => if_true,
            Exit::Branch { if_false, .. } => if_false,
            ref other => panic!("{other:?}"),
        };
        let from = block.block;
        block = program.blocks().iter().find(|it| it.block == next).unwrap();
        let arriving = block.phis.iter().map(|phi| {
            let edge = phi.incoming.iter().find(|edge| edge.0 == from).unwrap();
            (phi.result, registers.read(edge.1))
        });
        let arriving: Vec<_> = arriving.collect();
        registers.0.extend(arriving);
    }
}

#[test]
fn the_walk_does_what_was_built() -> Result<(), Error> {
    let optimizer = Optimizer::default();
    for seed in 0..1000 {
        let (mut random, changing) = (Rng::with_seed(seed), CONSTANTS.len()..VARIABLES);
        let mut source: Vec<_> =
            changing.clone().map(|to| Statement::Load { to, address: 0 }).collect();
        source.extend(statements(&mut random, 2));
        source.extend(changing.map(Statement::Store));

        let initial: [f32; VARIABLES] = std::array::from_fn(|at| CONSTANTS[at % CONSTANTS.len()]);
        let mut builder = Builder::new();
        let variables = initial.map(|number| builder.constant(number));
        build(&mut builder, &source, variables)?;
        builder.leave()?;
        let (program, report) = optimizer.optimize_function(&builder.finish()?)?;
        assert_eq!(report.notes, [""; 0], "seed {seed}");
        for inputs in 0..4 {
            let [mut expected, mut found] =
                [(); 2].map(|()| Memory(Rng::with_seed(inputs), Vec::new()));
            run_source(&source, &mut initial.map(f64::from), &mut expected);
            run_program(&program, &mut found);
            assert_eq!(found, expected, "seed {seed}: {source:?}\n{:?}", program.blocks());
        }
    }
    Ok(())
}
