//! Small expressions, as values that can be compared, priced and printed.

use std::sync::Arc;

use crate::cost::{Cost, Priced, Target};
use crate::facts::{self, Facts};
use crate::ir::{
    BlockId, Bounds, Const, Function, Leaf, Node, Op, Point, Range, Ty, Value, evaluate,
};
use crate::sexp::{Datum, datum};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tree {
    Op(Op, Ty, Arc<[Tree]>),
    Variable(usize, Ty),
    Const(Const),
}

impl Tree {
    /// Commutative operands are put in order.
    pub fn op(op: Op, ty: Ty, mut args: Vec<Tree>) -> Self {
        if op.commutes() && args[0] > args[1] {
            args.swap(0, 1);
        }
        Self::Op(op, ty, args.into())
    }

    /// A constant, or else a variable that is numbered by `value`.
    pub fn leaf(function: &Function, value: Value) -> Self {
        let variable = Self::Variable(value.index(), function.ty(value));
        function.as_const(value).map_or(variable, Self::Const)
    }

    pub fn ty(&self) -> Ty {
        match self {
            Self::Op(_, ty, _) | Self::Variable(_, ty) => *ty,
            Self::Const(value) => value.ty,
        }
    }

    pub fn args(&self) -> &[Tree] {
        match self {
            Self::Op(_, _, args) => args,
            _ => &[],
        }
    }

    /// This tree and all below it, outermost first.
    pub fn parts(&self) -> Vec<&Tree> {
        [self].into_iter().chain(self.args().iter().flat_map(Self::parts)).collect()
    }

    /// Its operations, outermost first.
    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.parts().into_iter().filter_map(|part| match part {
            Self::Op(op, ..) => Some(*op),
            _ => None,
        })
    }

    pub fn constants(&self) -> impl Iterator<Item = Const> {
        self.parts().into_iter().filter_map(|part| match part {
            Self::Const(value) => Some(*value),
            _ => None,
        })
    }

    /// The number of operations.
    pub fn size(&self) -> usize {
        usize::from(matches!(self, Self::Op(..)))
            + self.args().iter().map(Self::size).sum::<usize>()
    }

    /// Each variable once, in order of appearance.
    pub fn variables(&self) -> Vec<(usize, Ty)> {
        let mut found = Vec::new();
        for part in self.parts() {
            if let Self::Variable(index, ty) = *part
                && !found.contains(&(index, ty))
            {
                found.push((index, ty));
            }
        }
        found
    }

    /// `None` if `rename` has no number for some variable.
    pub fn renamed(&self, rename: &impl Fn(usize) -> Option<usize>) -> Option<Self> {
        Some(match self {
            Self::Op(op, ty, args) => Self::op(
                *op,
                *ty,
                args.iter().map(|arg| arg.renamed(rename)).collect::<Option<_>>()?,
            ),
            Self::Variable(index, ty) => Self::Variable(rename(*index)?, *ty),
            Self::Const(_) => self.clone(),
        })
    }

    /// `None` where it is undefined.
    pub fn value(&self, variables: &[Const]) -> Option<Const> {
        match self {
            Self::Op(op, ty, args) => apply(*op, *ty, args.iter().map(|arg| arg.value(variables))),
            Self::Variable(index, _) => Some(variables[*index]),
            Self::Const(value) => Some(*value),
        }
    }

    /// Adds this to `function`. `leaves` has the value of each variable that has been met.
    pub fn build(&self, function: &mut Function, leaves: &mut Vec<(usize, Value)>) -> Value {
        match self {
            Self::Op(op, ty, args) => {
                let args: Vec<Value> = args.iter().map(|arg| arg.build(function, leaves)).collect();
                let pin = op.may_trap().then_some(BlockId::default());
                function.add(Node { pin, ..Node::new(*op, *ty, crate::ir::Flags::FAST, &args) })
            }
            Self::Variable(index, ty) => match leaves.iter().find(|leaf| leaf.0 == *index) {
                Some(&(_, value)) => value,
                None => {
                    let leaf = Leaf::opaque(*ty, Point::default(), Bounds::default());
                    let value = function.add_leaf(leaf);
                    leaves.push((*index, value));
                    value
                }
            },
            Self::Const(value) => function.constant(*value),
        }
    }

    /// What it costs by itself, with varying inputs.
    pub fn price(&self, target: &Target) -> Cost {
        self.price_given(target, |_| None)
    }

    /// What it costs by itself, where `known` has facts about some variables.
    pub fn price_given(&self, target: &Target, known: impl Fn(usize) -> Option<Facts>) -> Cost {
        price(&self.function(known), target)
    }

    /// A function that computes just this, where `known` has facts about some variables.
    pub fn function(&self, known: impl Fn(usize) -> Option<Facts>) -> Function {
        let (mut function, mut leaves) = (Function::default(), Vec::new());
        let root = self.build(&mut function, &mut leaves);
        for (leaf, &(variable, _)) in function.leaves.iter_mut().zip(&leaves) {
            leaf.bounds = known(variable).map_or_else(Bounds::default, |facts| bounds(&facts));
        }
        function.add_use(root, Point::end_of(BlockId::default()), true);
        function
    }

    /// In the rule language. Without `types` it stands for every width.
    pub fn datum(&self, types: bool, name: &impl Fn(usize, Ty) -> String) -> Datum {
        match self {
            Self::Op(op, ty, args) => {
                let is_open = op.is_conversion() || *op == Op::Select && self.has_constant_arms();
                let head = if types && is_open { format!("{op}:{ty}") } else { op.to_string() };
                datum!(head[args.iter().map(|arg| arg.datum(types, name))])
            }
            Self::Variable(index, ty) => Datum::of(name(*index, *ty)),
            Self::Const(value) => Datum::of(value),
        }
    }

    pub fn show(&self, types: bool, name: &impl Fn(usize, Ty) -> String) -> String {
        self.datum(types, name).text()
    }

    fn has_constant_arms(&self) -> bool {
        self.args()[1..].iter().all(|arm| matches!(arm, Self::Const(_)))
    }
}

pub fn price(function: &Function, target: &Target) -> Cost {
    let cfg = function.cfg();
    Priced::new(function, &cfg, &facts::analyze(function, &cfg), target).total
}

/// What an input can declare of `facts`.
pub fn bounds(facts: &Facts) -> Bounds {
    let range = match (facts.int(), facts.float()) {
        (Some(it), _) if it.smax.abs_diff(it.smin) < it.umax - it.umin => {
            Range::Signed(it.smin, it.smax)
        }
        (Some(it), _) => Range::Unsigned(it.umin, it.umax),
        (_, Some(it)) => Range::Float(it.lo, it.hi),
        _ => Range::Any,
    };
    let (not_nan, integral) =
        facts.float().map_or((false, false), |it| (!it.maybe_nan, it.integral));
    Bounds { range, not_nan, integral, uniformity: facts.uniformity }
}

/// An operation on values that may be undefined.
pub fn apply(op: Op, ty: Ty, mut args: impl Iterator<Item = Option<Const>>) -> Option<Const> {
    if op == Op::Select {
        let skipped = usize::from(args.next()??.bits == 0);
        return args.nth(skipped)?;
    }
    let mut values = [Const::bool(false); 4];
    let mut count = 0;
    for (value, arg) in values.iter_mut().zip(args) {
        (*value, count) = (arg?, count + 1);
    }
    // All NaNs are one value.
    let result = evaluate(op, ty, &values[..count])?;
    Some(if result.is_nan() { Const::float(ty, f64::NAN) } else { result })
}

pub fn variable_name(index: usize) -> String {
    let letters = ["?x", "?y", "?z", "?w"];
    letters.get(index).map_or_else(|| format!("?v{index}"), |&name| name.to_owned())
}
