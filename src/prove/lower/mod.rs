//! Every operation in terms of the few that solvers know, with its domain made explicit.

mod domain;
mod exact;
mod special;

use super::formula::{Formula, Kind, Term};
use crate::ir::Op::{self, *};
use crate::ir::{Const, Ty};

/// What a float is taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    Ieee,
    /// The same, with signs and widths spelled out, so that they survive
    /// when products, quotients and conversions are left uninterpreted.
    Factored,
    Real,
}

/// `root` without [`Kind::Defined`] and derived operations. An undefined value becomes arbitrary.
pub fn lower(formula: &mut Formula, root: Term, numbers: Numbers) -> Term {
    let always = formula.truth(true);
    let mut defined = vec![always; root.index() + 1];
    formula.rewrite(root, |formula, old, node| {
        let operands: Vec<Term> =
            formula[old].args.iter().map(|arg| defined[arg.index()]).collect();
        match node.kind {
            Kind::Defined => operands[0],
            Kind::Op(Select) if operands.iter().all(|&operand| operand == always) => {
                formula.typed(Select, node.ty, &node.args)
            }
            Kind::Op(Select) => {
                let arm = formula.select(node.args[0], operands[1], operands[2]);
                defined[old.index()] = formula.all([operands[0], arm]);
                formula.typed(Select, node.ty, &node.args)
            }
            Kind::Op(op) => {
                let mut lowering = Lowering { formula, numbers };
                let domain = lowering.domain(op, node.ty, &node.args);
                let value = lowering.value(op, node.ty, &node.args);
                defined[old.index()] = formula.all(operands.into_iter().chain(domain));
                value
            }
            kind => {
                defined[old.index()] = formula.all(operands);
                formula.add(kind, node.ty, &node.args)
            }
        }
    })
}

struct Lowering<'a> {
    formula: &'a mut Formula,
    numbers: Numbers,
}

/// Builds nested operations: `term!(self, FAdd(a, FNeg(b)))`. A block is any Rust expression.
macro_rules! term {
    ($this:ident, $op:ident($($head:tt $(($($inner:tt)*))?),*)) => {{
        let args = [$(term!($this, $head $(($($inner)*))?)),*];
        $this.op($op, args)
    }};
    ($this:ident, $leaf:tt) => { $leaf };
}
use term;

impl Lowering<'_> {
    fn op<const N: usize>(&mut self, op: Op, args: [Term; N]) -> Term {
        let types = args.map(|arg| self.formula[arg].ty);
        self.value(op, op.infer(&types).unwrap_or(types[0]), &args)
    }

    fn word(&mut self, value: u32) -> Term {
        self.formula.constant(Const::i32(value))
    }

    /// The operands, padded to three.
    fn spread(args: &[Term]) -> [Term; 3] {
        [0, 1, 2].map(|index| args[index.min(args.len() - 1)])
    }

    fn value(&mut self, op: Op, ty: Ty, args: &[Term]) -> Term {
        let special = match self.numbers {
            Numbers::Ieee => None,
            Numbers::Factored => self.factored(op, ty, args),
            Numbers::Real => self.real(op, ty, args),
        };
        special.unwrap_or_else(|| self.exact(op, ty, args))
    }
}

pub fn exponent_bits(ty: Ty) -> u32 {
    match ty {
        Ty::F16 => 5,
        Ty::F32 => 8,
        _ => 11,
    }
}
