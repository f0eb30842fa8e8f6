//! Formulas as SMT-LIB scripts. Each module here spells values and operations in one theory.

mod ieee;
mod ordinal;
mod real;

use super::formula::{Formula, Kind, Node, Term};
use super::lower::{Numbers, lower};
use crate::ir::{Op, Ty};
use crate::sexp::{Datum, datum};

/// How much of the arithmetic the solver sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Theory {
    /// Costly operations are uninterpreted, which is enough for most rules that only move them.
    Abstract,
    /// Order and integer arithmetic alone, in linear or nonlinear integer arithmetic.
    Ordinal,
    Ieee,
    Real,
}

/// Asks whether a term can be true.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub logic: &'static str,
    pub script: Vec<Datum>,
    /// The variables whose values a model gives, each as `v` and its index.
    pub variables: Vec<(usize, Ty)>,
    /// Whether nothing was left uninterpreted, so that a model is a real case.
    pub is_exact: bool,
}

impl std::fmt::Display for Term {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "t{}", self.0)
    }
}

/// Whether [`Theory::Ordinal`] can express `goal`.
pub fn is_ordinal(formula: &Formula, goal: Term) -> bool {
    let mut formula = formula.clone();
    let goal = lower(&mut formula, goal, Numbers::Factored);
    !formula.cone(&[goal]).into_iter().any(|term| ordinal::needs_bits(&formula, term))
}

pub fn query(formula: &Formula, goal: Term, theory: Theory) -> Query {
    let mut formula = formula.clone();
    let numbers = match theory {
        Theory::Abstract | Theory::Ordinal => Numbers::Factored,
        Theory::Ieee => Numbers::Ieee,
        Theory::Real => Numbers::Real,
    };
    let goal = lower(&mut formula, goal, numbers);
    let terms = formula.cone(&[goal]);
    let logic = match theory {
        Theory::Real => real::logic(&formula, &terms),
        Theory::Ordinal => ordinal::logic(&formula, &terms),
        _ if terms.iter().any(|&term| formula[term].ty.is_float()) => "QF_BVFP",
        _ => "QF_BV",
    };
    let mut script = Script {
        formula: &formula,
        theory,
        commands: Vec::new(),
        variables: Vec::new(),
        uninterpreted: Vec::new(),
    };
    if theory == Theory::Real {
        script.commands = real::declarations(&formula, &terms);
    }
    terms.iter().for_each(|&term| script.define(term));
    if theory == Theory::Real {
        real::axioms(&formula, &terms).into_iter().for_each(|axiom| script.assert(axiom));
    }
    script.assert(Datum::of(goal));
    let is_exact = match theory {
        Theory::Real => terms.iter().all(|&term| script.is_algebraic(term)),
        _ => script.uninterpreted.is_empty(),
    };
    Query { logic, script: script.commands, variables: script.variables, is_exact }
}

struct Script<'a> {
    formula: &'a Formula,
    theory: Theory,
    commands: Vec<Datum>,
    variables: Vec<(usize, Ty)>,
    uninterpreted: Vec<Term>,
}

impl Script<'_> {
    fn is_real(&self, ty: Ty) -> bool {
        self.theory == Theory::Real && ty.is_float()
    }

    fn is_ranked(&self, ty: Ty) -> bool {
        self.theory == Theory::Ordinal && ty != Ty::Bool
    }

    /// Whether the solver is told all that there is to know of this real term.
    fn is_algebraic(&self, term: Term) -> bool {
        match self.formula[term].kind {
            Kind::Op(Op::FRcp | Op::Sqrt) => true,
            Kind::Const(value) if real::irrational(value).is_some() => false,
            _ => !self.uninterpreted.contains(&term),
        }
    }

    fn sort(&self, ty: Ty) -> Datum {
        match ty {
            Ty::Bool => Datum::of("Bool"),
            _ if self.is_real(ty) => Datum::of("Real"),
            _ if self.is_ranked(ty) => Datum::of("Int"),
            _ if ty.is_float() => ieee::with_format("FloatingPoint", ty),
            _ => datum!("_" "BitVec" {ty.width()}),
        }
    }

    fn assert(&mut self, condition: Datum) {
        self.commands.push(datum!("assert" {condition}));
    }

    fn declare(&mut self, name: &str, ty: Ty) -> Datum {
        self.commands.push(datum!("declare-const" name {self.sort(ty)}));
        if self.is_ranked(ty) {
            self.assert(ordinal::range(name, ty));
        }
        Datum::of(name)
    }

    fn define(&mut self, term: Term) {
        let node = &self.formula[term];
        let body = match node.kind {
            Kind::Variable(index) => Some(self.variable(index, node.ty)),
            Kind::Const(value) if self.is_real(node.ty) => real::literal(value),
            Kind::Const(value) if self.is_ranked(node.ty) => Some(ordinal::literal(value)),
            Kind::Const(value) => Some(ieee::literal(value)),
            Kind::Same => Some(datum!("="[&node.args])),
            Kind::Op(op) => self.operation(term, op, node),
            Kind::Defined => None,
        };
        match body {
            Some(body) => {
                self.commands.push(datum!("define-fun" term () {self.sort(node.ty)} {body}))
            }
            None => self.leave_uninterpreted(term),
        }
    }

    /// Floats are declared as their bits, which every solver prints alike.
    fn variable(&mut self, index: usize, ty: Ty) -> Datum {
        let name = format!("v{index}");
        if self.is_ranked(ty) {
            return self.declare(&name, ty);
        }
        self.variables.push((index, ty));
        match Ty::int(ty.width()).filter(|_| ty.is_float() && !self.is_real(ty)) {
            Some(bits) => ieee::from_bits(ty, &self.declare(&name, bits)),
            None => self.declare(&name, ty),
        }
    }

    /// A fresh constant that equals every earlier application to equal operands.
    /// Spelling that out keeps the script in the logics that solvers are fastest in.
    fn leave_uninterpreted(&mut self, term: Term) {
        let node = &self.formula[term];
        self.declare(&term.to_string(), node.ty);
        let signature = |node: &Node| {
            let types: Vec<Ty> = node.args.iter().map(|&arg| self.formula[arg].ty).collect();
            (node.kind.clone(), node.ty, types)
        };
        let mut axioms = Vec::new();
        for &earlier in &self.uninterpreted {
            if signature(&self.formula[earlier]) != signature(node) {
                continue;
            }
            let mut args = self.formula[earlier].args.clone();
            let commutes = matches!(node.kind, Kind::Op(op) if op.commutes());
            for swap in 0..=usize::from(commutes) {
                if swap == 1 {
                    args.swap(0, 1);
                }
                let equal = args.iter().zip(&node.args).map(|(a, b)| datum!("=" a b));
                axioms.push(datum!("=>" ("and" true true [equal]) ("=" earlier term)));
            }
        }
        axioms.into_iter().for_each(|axiom| self.assert(axiom));
        self.uninterpreted.push(term);
    }

    fn operation(&mut self, term: Term, op: Op, node: &Node) -> Option<Datum> {
        let (a, ty) = (node.args[0], node.ty);
        let source = self.formula[a].ty;
        if op == Op::Select {
            Some(datum!("ite"[&node.args]))
        } else if self.is_ranked(source) {
            ordinal::operation(op, ty, source, &node.args)
        } else if self.theory == Theory::Abstract && (self.formula.multiplies(term) || rounds(op)) {
            None
        } else if self.is_real(ty) || self.is_real(source) {
            real::operation(op, source, &node.args)
        } else if op == Op::Bitcast && source.is_float() {
            if let Kind::Variable(index) = self.formula[a].kind {
                return Some(Datum::of(format!("v{index}")));
            }
            // SMT-LIB has one NaN, so any of its patterns satisfies this.
            let bits = self.declare(&format!("{term}-bits"), ty);
            self.assert(datum!("=" a {ieee::from_bits(source, &bits)}));
            Some(bits)
        } else if ty.is_float() || source.is_float() {
            ieee::float_operation(op, ty, &node.args)
        } else {
            ieee::integer_operation(op, ty, source, &node.args)
        }
    }
}

fn rounds(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | UToF | SToF | FToU | FToS)
}
