//! Formulas as SMT-LIB scripts. Each module here spells values and operations in one theory.

mod ieee;
mod ordinal;
mod real;

use std::fmt::Write;

use super::formula::{Formula, Kind, Node, Term};
use super::lower::{Numbers, lower};
use crate::ir::{Op, Ty};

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    pub logic: &'static str,
    pub script: String,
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
        text: String::new(),
        variables: Vec::new(),
        uninterpreted: Vec::new(),
    };
    if theory == Theory::Real {
        script.text += &real::declarations(&formula, &terms);
    }
    terms.iter().for_each(|&term| script.define(term));
    if theory == Theory::Real {
        real::axioms(&formula, &terms).iter().for_each(|axiom| script.assert(axiom));
    }
    script.assert(&goal.to_string());
    let is_exact = match theory {
        Theory::Real => terms.iter().all(|&term| script.is_algebraic(term)),
        _ => script.uninterpreted.is_empty(),
    };
    Query { logic, script: script.text, variables: script.variables, is_exact }
}

struct Script<'a> {
    formula: &'a Formula,
    theory: Theory,
    text: String,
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

    fn sort(&self, ty: Ty) -> String {
        match ty {
            Ty::Bool => "Bool".into(),
            _ if self.is_real(ty) => "Real".into(),
            _ if self.is_ranked(ty) => "Int".into(),
            _ if ty.is_float() => format!("(_ FloatingPoint {})", ieee::float_format(ty)),
            _ => format!("(_ BitVec {})", ty.width()),
        }
    }

    fn assert(&mut self, condition: &str) {
        let _ = writeln!(self.text, "(assert {condition})");
    }

    fn declare(&mut self, name: &str, ty: Ty) {
        let sort = self.sort(ty);
        let _ = writeln!(self.text, "(declare-const {name} {sort})");
        if self.is_ranked(ty) {
            self.assert(&ordinal::range(name, ty));
        }
    }

    fn define(&mut self, term: Term) {
        let node = &self.formula[term];
        let body = match node.kind {
            Kind::Variable(index) => Some(self.variable(index, node.ty)),
            Kind::Const(value) if self.is_real(node.ty) => real::literal(value),
            Kind::Const(value) if self.is_ranked(node.ty) => Some(ordinal::literal(value)),
            Kind::Const(value) => Some(ieee::literal(value)),
            Kind::Same => Some(format!("(= {} {})", node.args[0], node.args[1])),
            Kind::Op(op) => self.operation(term, op, node),
            Kind::Defined => None,
        };
        match body {
            Some(body) => {
                let sort = self.sort(node.ty);
                let _ = writeln!(self.text, "(define-fun {term} () {sort} {body})");
            }
            None => self.leave_uninterpreted(term),
        }
    }

    /// Floats are declared as their bits, which every solver prints alike.
    fn variable(&mut self, index: usize, ty: Ty) -> String {
        let name = format!("v{index}");
        if self.is_ranked(ty) {
            self.declare(&name, ty);
            return name;
        }
        self.variables.push((index, ty));
        match Ty::int(ty.width()).filter(|_| ty.is_float() && !self.is_real(ty)) {
            Some(bits) => {
                self.declare(&name, bits);
                ieee::from_bits(ty, &name)
            }
            None => {
                self.declare(&name, ty);
                name
            }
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
                let equal: String =
                    args.iter().zip(&node.args).map(|(a, b)| format!(" (= {a} {b})")).collect();
                axioms.push(format!("(=> (and true true{equal}) (= {earlier} {term}))"));
            }
        }
        axioms.iter().for_each(|axiom| self.assert(axiom));
        self.uninterpreted.push(term);
    }

    fn operation(&mut self, term: Term, op: Op, node: &Node) -> Option<String> {
        let (a, ty) = (node.args[0], node.ty);
        let source = self.formula[a].ty;
        if op == Op::Select {
            Some(call("ite", &node.args))
        } else if self.is_ranked(source) {
            ordinal::operation(op, ty, source, &node.args)
        } else if self.theory == Theory::Abstract && (self.formula.multiplies(term) || rounds(op)) {
            None
        } else if self.is_real(ty) || self.is_real(source) {
            real::operation(op, source, &node.args)
        } else if op == Op::Bitcast && source.is_float() {
            if let Kind::Variable(index) = self.formula[a].kind {
                return Some(format!("v{index}"));
            }
            // SMT-LIB has one NaN, so any of its patterns satisfies this.
            let bits = format!("{term}-bits");
            self.declare(&bits, ty);
            self.assert(&format!("(= {a} {})", ieee::from_bits(source, &bits)));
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

fn call(function: &str, args: &[Term]) -> String {
    let args: String = args.iter().map(|arg| format!(" {arg}")).collect();
    format!("({function}{args})")
}
