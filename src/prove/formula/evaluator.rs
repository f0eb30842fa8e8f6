//! The values of terms, where all the variables are known or one is.

use smallvec::SmallVec;

use super::{Formula, Kind, Node, Term};
use crate::ir::{Const, Op, evaluate};

impl Formula {
    /// `root` with one variable fixed, and constants folded.
    pub fn substitute(&mut self, root: Term, variable: usize, value: Const) -> Term {
        self.rewrite(root, |formula, _, node| {
            if node.kind == Kind::Variable(variable) {
                return formula.constant(value);
            }
            let operands: SmallVec<[_; 4]> =
                node.args.iter().map(|&arg| formula.as_const(arg)).collect();
            let known = !operands.is_empty() && operands.iter().all(Option::is_some);
            // A computed NaN has no particular bits, but a constant would.
            let folded = known.then(|| node.evaluate(&operands, &[])).flatten();
            match (folded.filter(|value| !value.is_nan()), node.kind) {
                (Some(value), _) => formula.constant(value),
                (None, Kind::Op(op)) => formula.typed(op, node.ty, &node.args),
                (None, kind) => formula.add(kind, node.ty, &node.args),
            }
        })
    }
}

impl Node {
    fn evaluate(&self, args: &[Option<Const>], variables: &[Const]) -> Option<Const> {
        match self.kind {
            Kind::Variable(index) => Some(variables[index]),
            Kind::Const(value) => Some(value),
            Kind::Defined => Some(Const::bool(args[0].is_some())),
            Kind::Same => Some(Const::bool(args[0]?.same(args[1]?))),
            Kind::Op(Op::Select) => args[if args[0]?.bits != 0 { 1 } else { 2 }],
            Kind::Op(op) => {
                let mut values = [Const::bool(false); 4];
                for (value, arg) in values.iter_mut().zip(args) {
                    *value = (*arg)?;
                }
                evaluate(op, self.ty, &values[..args.len()])
            }
        }
    }
}

/// Computes one term for many values of the variables.
pub struct Evaluator<'a> {
    formula: &'a Formula,
    order: Vec<Term>,
    values: Vec<Option<Const>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(formula: &'a Formula, root: Term) -> Self {
        let values = formula.nodes.iter().take(root.index() + 1).map(|node| match node.kind {
            Kind::Const(value) => Some(value),
            _ => None,
        });
        let mut order = formula.cone(&[root]);
        order.retain(|&term| formula.as_const(term).is_none());
        Self { formula, order, values: values.collect() }
    }

    /// `None` where the term is undefined.
    pub fn value(&mut self, variables: &[Const]) -> Option<Const> {
        for &term in &self.order {
            let node = &self.formula[term];
            let mut args = [None; 4];
            for (value, arg) in args.iter_mut().zip(node.args.as_slice()) {
                *value = self.values[arg.index()];
            }
            self.values[term.index()] = node.evaluate(&args[..node.args.len()], variables);
        }
        *self.values.last()?
    }

    pub fn is_true(&mut self, variables: &[Const]) -> bool {
        self.value(variables) == Some(Const::bool(true))
    }
}
