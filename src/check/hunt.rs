//! Steers inputs so that a sum of the original cancels, a guard is reached or a step lands on its
//! edge.
//!
//! A hunt picks one operation from the tape of the last run, and one input that feeds it. It solves
//! for that input by the secant method, on the operations between the two.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::cell::{Scalar, is_covered};
use super::inputs::Recipe;
use super::program::{Operation, is_between};
use super::run::{Node, Operand, Tape, replay};
use crate::spirv::{Glsl, Op};

/// How many operations are tried before a run goes without a hunt.
const ATTEMPTS: u32 = 12;
/// How many operations before the target are replayed. More reach farther inputs, more slowly.
const MOST_REPLAYED: usize = 64;
const SECANT_STEPS: u32 = 8;

/// What should become zero.
#[derive(Clone, Copy)]
enum Goal {
    /// One operand plus another times this sign.
    Sum([usize; 2], f64),
    /// An operand less this number.
    Level(usize, f64),
    /// The first operand less this many times the second.
    Multiple(f64),
    Fused,
}

impl Goal {
    fn of(operation: Operation, operands: [Operand; 3], random: &mut Rng) -> Option<Self> {
        use Glsl::*;
        let [x, y, _] = operands.map(|operand| operand.value);
        let equal = |a, b| Self::Sum([a, b], -1.0);
        Some(match operation {
            Operation::Core(Op::FAdd) => Self::Sum([0, 1], 1.0),
            Operation::Core(op) if is_between(op, Op::FOrdEqual, Op::FUnordGreaterThanEqual) => {
                equal(0, 1)
            }
            Operation::Core(Op::FSub)
            | Operation::Glsl(FMin | FMax | NMin | NMax | Step | FMix) => equal(0, 1),
            Operation::Core(Op::FmaKHR) | Operation::Glsl(Fma) => Self::Fused,
            Operation::Glsl(FClamp | NClamp) => equal(0, random.usize(1..3)),
            Operation::Glsl(SmoothStep) => equal(2, random.usize(..2)),
            Operation::Core(Op::ConvertFToU | Op::ConvertFToS)
            | Operation::Glsl(Floor | Ceil | Trunc | Fract | Modf) => Self::Level(0, x.round()),
            Operation::Glsl(Round | RoundEven) => Self::Level(0, x.floor() + 0.5),
            Operation::Core(Op::FMod | Op::FRem) => Self::Multiple((x / y).round()),
            // A uniform that holds 1 is how shaders hide a cancellation from compilers.
            Operation::Core(Op::FMul) => {
                let is_scale = |at: usize| operands[at].is_uniform && !operands[1 - at].is_uniform;
                Self::Level((0..2).find(|&at| is_scale(at) && operands[at].value != 1.0)?, 1.0)
            }
            Operation::Core(Op::FDiv) => Self::Level(1, 0.0),
            Operation::Glsl(FSign | Sqrt | InverseSqrt | Log | Log2 | Pow) => Self::Level(0, 0.0),
            Operation::Glsl(Asin | Acos) => Self::Level(0, 1f64.copysign(x)),
            _ => return None,
        })
    }

    fn miss(self, values: [f64; 3]) -> f64 {
        match self {
            Self::Sum([a, b], sign) => values[a] + sign * values[b],
            Self::Level(a, level) => values[a] - level,
            Self::Multiple(times) => values[0] - times * values[1],
            Self::Fused => values[0] * values[1] + values[2],
        }
    }
}

#[derive(Clone, Copy)]
struct Lever {
    name: u64,
    ty: Scalar,
    value: f64,
}

/// The nodes that lead to a target, in order, and the values that they had when last replayed.
struct Slice<'a> {
    tape: &'a Tape,
    nodes: Vec<u32>,
    values: Vec<f64>,
}

impl<'a> Slice<'a> {
    fn new(tape: &'a Tape, target: [Operand; 3]) -> Self {
        let mut pending = BTreeSet::from(target.map(|operand| operand.node));
        let mut nodes = Vec::new();
        while let Some(node) = pending.pop_last().filter(|_| nodes.len() < MOST_REPLAYED) {
            match tape.get(node) {
                Some(Node::Computed { operands, .. }) => {
                    pending.extend(operands.iter().map(|at| at.node).filter(|&at| at < node));
                }
                Some(Node::Input { .. }) => {}
                None => continue,
            }
            nodes.push(node);
        }
        nodes.reverse();
        Self { tape, nodes, values: Vec::new() }
    }

    /// An input that feeds `operand`.
    fn lever(&self, mut operand: Operand, random: &mut Rng) -> Option<Lever> {
        loop {
            self.nodes.binary_search(&operand.node).ok()?;
            match *self.tape.get(operand.node)? {
                Node::Input { name, ty, value } => return Some(Lever { name, ty, value }),
                Node::Computed { operands, .. } => {
                    let start = random.usize(..6);
                    let mut all = (start..start + 3).map(|at| operands[at % 3]);
                    operand = all.find(|next| (1..operand.node).contains(&next.node))?;
                }
            }
        }
    }

    fn value(&self, operand: Operand) -> f64 {
        let at = self.nodes.binary_search(&operand.node).ok();
        at.and_then(|at| self.values.get(at).copied()).unwrap_or(operand.value)
    }

    /// The operands of `target` with these levers moved. The last of one name counts.
    fn replay(&mut self, levers: &[Lever], target: [Operand; 3]) -> [f64; 3] {
        self.values.clear();
        for &node in &self.nodes {
            let value = match self.tape.get(node) {
                Some(&Node::Input { name, value, .. }) => {
                    levers.iter().rfind(|lever| lever.name == name).map_or(value, |at| at.value)
                }
                Some(&Node::Computed { operation, ty, operands, .. }) => {
                    replay(operation, ty, operands.map(|operand| self.value(operand)))
                }
                None => f64::NAN,
            };
            self.values.push(value);
        }
        target.map(|operand| self.value(operand))
    }
}

/// `recipe`, changed to be hard on one operation of the run that it gave.
pub fn hunt(recipe: Recipe, tape: &Tape, seed: u64) -> Option<Recipe> {
    let mut random = Rng::with_seed(seed);
    let levers = (0..ATTEMPTS).find_map(|_| attempt(tape, &mut random))?;
    Some(levers.iter().fold(recipe, |recipe, lever| recipe.steered(lever.name, lever.value)))
}

fn attempt(tape: &Tape, random: &mut Rng) -> Option<Vec<Lever>> {
    let &Node::Computed { operation, operands, .. } = tape.get(random.u32(..=tape.last()))? else {
        return None;
    };
    let goal = Goal::of(operation, operands, random)?;
    let mut slice = Slice::new(tape, operands);
    let mut levers = Vec::new();
    let side = match goal {
        Goal::Sum(mut sides, _) => {
            random.shuffle(&mut sides);
            // A large term on one side makes a large common offset, once the other side matches it.
            let large = slice.lever(operands[sides[1]], random).filter(|_| random.bool());
            let scale = f64::from(1 << random.u32(6..18));
            let large = large.map(|lever| Lever { value: lever.value * scale, ..lever });
            levers.extend(large.filter(|lever| is_covered(lever.ty, lever.value)));
            sides[0]
        }
        Goal::Level(side, _) => side,
        Goal::Multiple(_) => 0,
        Goal::Fused => random.usize(..3),
    };
    let lever = slice.lever(operands[side], random)?;
    let last = levers.len();
    levers.push(lever);
    let root = solve(lever.ty, lever.value, |value| {
        levers[last].value = value;
        goal.miss(slice.replay(&levers, operands))
    })?;
    // A float to either side of the root is as telling, and takes the other branch.
    let nudge = if root == 0.0 { 0 } else { random.choice([0, 0, 0, 1, -1])? };
    levers[last].value = lever.ty.decode(lever.ty.encode(root).wrapping_add_signed(nudge));
    is_covered(lever.ty, levers[last].value).then_some(levers)
}

/// The float that brings `miss` nearest to zero, if one comes nearer than `start`.
fn solve(ty: Scalar, start: f64, mut miss: impl FnMut(f64) -> f64) -> Option<f64> {
    let mut before = (start, miss(start));
    let (mut best, mut least) = (None, before.1.abs());
    let mut next = if start == 0.0 { 1.0 } else { ty.round(start * 1.5) };
    for _ in 0..SECANT_STEPS {
        let now = (next, miss(next));
        if now.1.abs() < least {
            (best, least) = (Some(next), now.1.abs());
        }
        next = ty.round(now.0 - now.1 * (now.0 - before.0) / (now.1 - before.1));
        if next.abs() < 1.0 && !is_covered(ty, next) {
            next = 0.0;
        }
        if next == now.0 || !next.is_finite() {
            break;
        }
        before = now;
    }
    best
}
