//! Statements about programs, as one graph of shared terms.
//!
//! A claim is written once, as a formula. The evaluator then tests it and the
//! solver proves it, so the two cannot disagree about what was claimed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Const, Op, Ty, evaluate, index_type};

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
        let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr);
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

    /// Like the other connectives, this reads an operand only if the earlier ones leave the answer open.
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
            Kind::Op(UMulHi | SMulHi | UDiv | SDiv | URem | SRem | SMod) => true,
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
