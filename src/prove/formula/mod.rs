//! Statements about programs, as one graph of shared terms.
//!
//! A claim is written once, as a formula. The evaluator then tests it and the
//! solver proves it, so the two cannot disagree about what was claimed.

mod evaluator;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Const, Family, Op, Ty, index_type};
pub use evaluator::Evaluator;

index_type! {
    /// A node of a [`Formula`]. Operands come before their users.
    Term
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Variables are always defined.
    Variable(usize),
    Const(Const),
    Op(Op),
    /// Whether the operand has a value.
    Defined,
    /// Bit-exact equality, under which any NaN equals any other.
    Same,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub ty: Ty,
    pub args: SmallVec<[Term; 4]>,
}

#[derive(Clone, Debug, Default)]
pub struct Formula {
    nodes: Vec<Node>,
    shared: FxHashMap<Node, Term>,
}

impl std::ops::Index<Term> for Formula {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.index()]
    }
}

impl Formula {
    pub fn add(&mut self, kind: Kind, ty: Ty, args: &[Term]) -> Term {
        *self.shared.entry(Node { kind, ty, args: args.into() }).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            Term::new(self.nodes.len() - 1)
        })
    }

    pub fn variable(&mut self, index: usize, ty: Ty) -> Term {
        self.add(Kind::Variable(index), ty, &[])
    }

    pub fn constant(&mut self, value: Const) -> Term {
        self.add(Kind::Const(value), value.ty, &[])
    }

    pub fn truth(&mut self, value: bool) -> Term {
        self.constant(Const::bool(value))
    }

    pub fn int(&mut self, ty: Ty, bits: u64) -> Term {
        self.constant(Const::new(ty, bits))
    }

    pub fn float(&mut self, ty: Ty, value: f64) -> Term {
        self.constant(Const::float(ty, value))
    }

    pub fn as_const(&self, term: Term) -> Option<Const> {
        match self[term].kind {
            Kind::Const(value) => Some(value),
            _ => None,
        }
    }

    /// An operation with the result type `ty`.
    pub fn typed(&mut self, op: Op, ty: Ty, args: &[Term]) -> Term {
        if op == Op::Select {
            match self.as_const(args[0]) {
                Some(condition) => return args[if condition.bits != 0 { 1 } else { 2 }],
                None if ty == Ty::Bool => {
                    let arms = (self.as_const(args[1]), self.as_const(args[2]));
                    if arms == (Some(Const::bool(true)), Some(Const::bool(false))) {
                        return args[0];
                    }
                }
                None => {}
            }
        }
        self.add(Kind::Op(op), ty, args)
    }

    /// An operation whose operands decide its type.
    pub fn op<const N: usize>(&mut self, op: Op, args: [Term; N]) -> Term {
        let types = args.map(|arg| self[arg].ty);
        self.typed(op, op.infer(&types).unwrap_or(types[0]), &args)
    }

    /// An operation on `term` and an integer constant.
    pub fn op_int(&mut self, op: Op, term: Term, bits: u64) -> Term {
        let is_shift = op.family() == Family::Shift;
        let constant = self.int(if is_shift { Ty::I32 } else { self[term].ty }, bits);
        self.op(op, [term, constant])
    }

    /// An operation on `term` and a float constant.
    pub fn op_float(&mut self, op: Op, term: Term, value: f64) -> Term {
        let constant = self.float(self[term].ty, value);
        self.op(op, [term, constant])
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.op(Op::Select, [condition, then, otherwise])
    }

    pub fn defined(&mut self, term: Term) -> Term {
        self.add(Kind::Defined, Ty::Bool, &[term])
    }

    pub fn same(&mut self, a: Term, b: Term) -> Term {
        self.add(Kind::Same, Ty::Bool, &[a, b])
    }

    pub fn is_finite(&mut self, term: Term) -> Term {
        let special = [self.op(Op::IsNan, [term]), self.op(Op::IsInf, [term])];
        let special = self.op(Op::Or, special);
        self.not(special)
    }

    /// Whether `op` of `a` and `b` gives the same number as it would with unlimited width.
    pub fn no_wrap(&mut self, op: Op, signed: bool, a: Term, b: Term) -> Term {
        let result = self.op(op, [a, b]);
        match (op, signed) {
            (Op::IAdd, false) => self.op(Op::ULe, [a, result]),
            (Op::ISub, false) => self.op(Op::ULe, [b, a]),
            (Op::IAdd | Op::ISub, true) => {
                let order = if op == Op::IAdd { [result, a] } else { [a, result] };
                let (moved_back, negative) = (self.op(Op::SLt, order), self.op_int(Op::SLt, b, 0));
                self.op(Op::IEq, [moved_back, negative])
            }
            (Op::IMul, false) => {
                let high = self.op(Op::UMulHi, [a, b]);
                self.op_int(Op::IEq, high, 0)
            }
            (Op::IMul, true) => {
                let top = self[a].ty.width() - 1;
                let (high, sign) =
                    (self.op(Op::SMulHi, [a, b]), self.op_int(Op::AShr, result, top.into()));
                self.op(Op::IEq, [high, sign])
            }
            _ => {
                let back = self.op(if signed { Op::AShr } else { Op::LShr }, [result, b]);
                self.op(Op::IEq, [back, a])
            }
        }
    }

    pub fn not(&mut self, term: Term) -> Term {
        match self.as_const(term) {
            Some(value) => self.truth(value.bits == 0),
            None => self.op(Op::Not, [term]),
        }
    }

    /// Like the other connectives, this reads an operand only while the answer is open.
    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let (yes, no) = (self.truth(true), self.truth(false));
        terms.into_iter().fold(yes, |so_far, term| self.select(so_far, term, no))
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let (yes, no) = (self.truth(true), self.truth(false));
        terms.into_iter().fold(no, |so_far, term| self.select(so_far, yes, term))
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let yes = self.truth(true);
        self.select(premise, conclusion, yes)
    }

    /// Whether `term` is defined and true.
    pub fn holds(&mut self, term: Term) -> Term {
        let defined = self.defined(term);
        self.all([defined, term])
    }

    /// Whether `term` needs a multiplier or a divider, whose circuits solvers rarely see through.
    pub fn multiplies(&self, term: Term) -> bool {
        use Op::*;
        match self[term].kind {
            Kind::Op(IMul) => self[term].args.iter().all(|&arg| self.as_const(arg).is_none()),
            Kind::Op(UDiv | URem) => {
                !self.as_const(self[term].args[1]).is_some_and(|by| by.bits.is_power_of_two())
            }
            Kind::Op(UMulHi | SMulHi | SDiv | SRem | SMod) => true,
            Kind::Op(FMul | FDiv | FRcp | FMod | FRem | Fma | Sqrt | Ldexp) => true,
            Kind::Op(UnpackUnorm8 | UnpackSnorm8 | UnpackUnorm16 | UnpackSnorm16) => true,
            _ => false,
        }
    }

    /// The terms that `roots` depend on, themselves included, operands first.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        let mut needed = vec![false; self.nodes.len()];
        roots.iter().for_each(|root| needed[root.index()] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if needed[index] {
                node.args.iter().for_each(|arg| needed[arg.index()] = true);
            }
        }
        (0..needed.len()).filter(|&index| needed[index]).map(Term::new).collect()
    }

    /// Builds `root` again from the leaves up. `rebuild` sees each old node with its new operands.
    pub fn rewrite(
        &mut self,
        root: Term,
        mut rebuild: impl FnMut(&mut Self, Term, Node) -> Term,
    ) -> Term {
        let mut new = vec![root; root.index() + 1];
        for term in self.cone(&[root]) {
            let mut node = self[term].clone();
            node.args.iter_mut().for_each(|arg| *arg = new[arg.index()]);
            new[term.index()] = rebuild(self, term, node);
        }
        new[root.index()]
    }
}
