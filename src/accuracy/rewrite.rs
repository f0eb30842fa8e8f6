//! Two ways to compute one value from the same leaves: what the prover reads.

use smallvec::SmallVec;

use super::extent::Extent;
use super::polynomial::{MAX_LEAVES, Polynomial};
use crate::facts::Facts;
use crate::ir::{Const, Op, Ty, Uniformity};

/// The new error bound may be this many times the old.
pub const FACTOR: f64 = 8.0;
/// The most factors that a `pow` is read as.
const MAX_POWER: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

/// An operation of one side.
#[derive(Clone, Debug)]
pub struct Operation {
    pub op: Op,
    pub args: SmallVec<[usize; 3]>,
    pub side: Side,
    pub rounding: Rounding,
}

/// How an operation's rounding error counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// For the source: nothing else reads it, so the new side may err as much instead.
    Credited,
    /// Against the new side.
    Charged,
    Ignored,
}

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub extent: Extent,
    /// The relative error in it that the source has and the new program does not need, in roundings.
    pub spare: f64,
    /// It is a rounded product that only the old side reads.
    pub is_own_product: bool,
    pub shape: Shape,
}

/// The outermost operation of a value. An offset is a term that is no product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Product,
    SumWithOffset,
    Other,
}

#[derive(Clone, Debug)]
pub enum Def {
    Constant(Const),
    /// An index into the leaves.
    Leaf(usize),
    Apply(Operation),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub def: Def,
    pub facts: Facts,
}

/// Operands come before their users. The sides share only leaves and constants.
#[derive(Clone, Debug, Default)]
pub struct Rewrite {
    pub nodes: Vec<Node>,
    /// Each with its node.
    pub leaves: Vec<(usize, Leaf)>,
    pub old: usize,
    pub new: usize,
    /// A sum reads the result, so a driver may fuse a product there.
    pub feeds_sum: bool,
}

impl Rewrite {
    pub fn constant(&mut self, constant: Const) -> usize {
        self.push(Def::Constant(constant), Facts::of_const(constant))
    }

    pub fn leaf(&mut self, leaf: Leaf, facts: Facts) -> Option<usize> {
        (self.leaves.len() < MAX_LEAVES).then_some(())?;
        self.leaves.push((self.nodes.len(), leaf));
        Some(self.push(Def::Leaf(self.leaves.len() - 1), facts))
    }

    pub fn apply(
        &mut self,
        op: Op,
        args: &[usize],
        side: Side,
        rounding: Rounding,
        facts: Facts,
    ) -> usize {
        self.push(Def::Apply(Operation { op, args: args.into(), side, rounding }), facts)
    }

    fn push(&mut self, def: Def, facts: Facts) -> usize {
        self.nodes.push(Node { def, facts });
        self.nodes.len() - 1
    }

    pub fn operation(&self, node: usize) -> Option<&Operation> {
        match &self.nodes[node].def {
            Def::Apply(operation) => Some(operation),
            _ => None,
        }
    }

    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        (0..self.nodes.len()).filter_map(|node| self.operation(node))
    }

    pub fn is_varying(&self, leaf: usize) -> bool {
        self.nodes[self.leaves[leaf].0].facts.uniformity > Uniformity::Uniform
    }

    /// The boolean leaves.
    pub fn conditions(&self) -> impl Iterator<Item = usize> {
        self.leaves
            .iter()
            .map(|leaf| leaf.0)
            .filter(|&node| self.nodes[node].facts.ty() == Ty::Bool)
    }
}

/// A rewrite once each condition has a value, so that both sides are polynomials.
pub struct Case<'a> {
    pub rewrite: &'a Rewrite,
    /// For each node, what it is once selects have chosen.
    chosen: Vec<usize>,
    /// For each node, whether a result depends on it.
    is_reached: Vec<bool>,
    /// A boolean is 0 or 1.
    pub values: Vec<Polynomial>,
}

impl<'a> Case<'a> {
    /// Bit `n` of `truths` is the value of condition `n`.
    pub fn new(rewrite: &'a Rewrite, mut truths: u32) -> Option<Self> {
        let count = rewrite.nodes.len();
        let (mut chosen, mut values) = (Vec::from_iter(0..count), Vec::with_capacity(count));
        for (at, node) in rewrite.nodes.iter().enumerate() {
            let value = match &node.def {
                Def::Constant(it) if it.ty == Ty::Bool => Polynomial::constant(it.bits as f64),
                Def::Constant(it) => Polynomial::constant(
                    it.ty.is_float().then(|| it.as_float()).filter(|it| it.is_finite())?,
                ),
                Def::Leaf(_) if node.facts.ty() == Ty::Bool => {
                    let truth = truths & 1;
                    truths >>= 1;
                    Polynomial::constant(truth.into())
                }
                Def::Leaf(leaf) => Polynomial::leaf(*leaf),
                Def::Apply(Operation { op: Op::Select, args, .. }) => {
                    let condition: &Polynomial = &values[args[0]];
                    chosen[at] = chosen[args[1 + usize::from(condition.is_zero())]];
                    values[chosen[at]].clone()
                }
                Def::Apply(Operation { op, args, .. }) => {
                    value_of(*op, &values[args[0]], &values[args[args.len() - 1]])?
                }
            };
            values.push(value);
        }
        let mut case = Self { rewrite, chosen, is_reached: vec![false; count], values };
        for root in [case.root(Side::Old), case.root(Side::New)] {
            case.is_reached[root] = true;
        }
        for node in (0..count).rev() {
            if case.is_reached[node] && rewrite.operation(node).is_some() {
                case.args(node).into_iter().for_each(|arg| case.is_reached[arg] = true);
            }
        }
        Some(case)
    }

    pub fn root(&self, side: Side) -> usize {
        self.chosen[if side == Side::Old { self.rewrite.old } else { self.rewrite.new }]
    }

    /// The operands of an operation. A single one is given twice.
    pub fn args(&self, node: usize) -> [usize; 2] {
        let args = self.rewrite.operation(node).map_or(&[][..], |operation| &operation.args);
        [args.first(), args.last()].map(|arg| self.chosen[*arg.unwrap_or(&node)])
    }

    /// The operations of one side that this case runs, operands first.
    pub fn operations(
        &self,
        side: Side,
    ) -> impl DoubleEndedIterator<Item = (usize, &'a Operation)> {
        let reached = (0..self.values.len()).filter(|&node| self.is_reached[node]);
        let operations = reached.filter_map(|node| Some((node, self.rewrite.operation(node)?)));
        operations.filter(move |(_, operation)| operation.side == side)
    }
}

fn value_of(op: Op, a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    let sum = |mut first: Polynomial, second: &Polynomial, factor: f64| {
        first.add(second, factor);
        Some(first)
    };
    let truth = |is_true: bool| Some(Polynomial::constant(is_true.into()));
    match op {
        Op::FAdd => sum(a.clone(), b, 1.0),
        Op::FSub => sum(a.clone(), b, -1.0),
        Op::FNeg => sum(Polynomial::default(), a, -1.0),
        Op::FMul | Op::And => a.times(b),
        Op::FRcp => a.inverse(),
        Op::Sqrt => a.root(),
        Op::RSqrt => a.root()?.inverse(),
        Op::Pow => power(a, b.as_constant()?),
        Op::Or => truth(!a.is_zero() || !b.is_zero()),
        Op::Not => truth(a.is_zero()),
        _ => None,
    }
}

/// For a small whole or half exponent.
fn power(base: &Polynomial, exponent: f64) -> Option<Polynomial> {
    let (unit, count) = if exponent.fract() == 0.0 {
        (base.clone(), exponent)
    } else {
        (base.root()?, 2.0 * exponent)
    };
    let unit = if count < 0.0 { unit.inverse()? } else { unit };
    (count.fract() == 0.0 && count.abs() <= MAX_POWER).then_some(())?;
    (0..count.abs() as u32).try_fold(Polynomial::constant(1.0), |product, _| product.times(&unit))
}

/// Whether an operation is a power, a root, a reciprocal or a logarithm.
pub fn is_power(op: Op) -> bool {
    matches!(op, Op::Exp2 | Op::Log2 | Op::Pow | Op::FRcp | Op::Sqrt | Op::RSqrt)
}

pub fn is_sum(op: Op) -> bool {
    matches!(op, Op::FAdd | Op::FSub)
}

/// Whether an operation only picks among its operands or tests them, and so never rounds.
pub fn only_picks(op: Op) -> bool {
    use crate::ir::Family::*;
    matches!(op.family(), Limit | Choice | Compare)
        || matches!(op, Op::FNeg | Op::FAbs | Op::And | Op::Or | Op::Not)
}

/// Whether sums and products that give such a value are exact, if their operands are whole too.
pub fn is_small_whole(facts: &Facts) -> bool {
    let limit = f64::from(1 << f32::MANTISSA_DIGITS);
    facts.float().is_some_and(|range| range.integral && -limit < range.lo && range.hi < limit)
}

/// Whether a product with this is exact.
pub fn is_exact_factor(factor: f64) -> bool {
    factor.to_bits() << (u64::BITS + 1 - f64::MANTISSA_DIGITS) == 0
}
