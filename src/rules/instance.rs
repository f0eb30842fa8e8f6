//! A rule at one choice of types.

use std::fmt::Display;
use std::ops::Index;

use smallvec::SmallVec;

use super::{Expr, ExprId, Guard};
use crate::ir::{Const, Op, Ty, evaluate};
use crate::sexp::{Datum, datum};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// With its `?` or `#`.
    pub name: String,
    pub ty: Ty,
}

impl Variable {
    /// Whether it matches constants only. To a prover it is a variable like any other.
    pub fn is_constant(&self) -> bool {
        self.name.starts_with('#')
    }
}

/// Claims that `left` may become `right` for all *defined* values of the
/// variables that satisfy every guard. Undefined operands are the e-graph's concern.
///
/// Expressions are interned, and operands precede their users.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Instance {
    pub variables: Vec<Variable>,
    pub left: ExprId,
    pub right: ExprId,
    pub guards: Vec<Guard>,
    exprs: Vec<(Expr, Ty)>,
}

impl Instance {
    /// All expressions, operands first.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ExprId> + ExactSizeIterator + use<> {
        (0..self.exprs.len()).map(ExprId::new)
    }

    pub fn ty(&self, id: ExprId) -> Ty {
        self.exprs[id.index()].1
    }

    pub fn args(&self, id: ExprId) -> &[ExprId] {
        match &self[id] {
            Expr::Op(_, args) => args,
            Expr::Variable(_) | Expr::Const(_) => &[],
        }
    }

    pub fn add_variable(&mut self, name: &str, ty: Ty) -> ExprId {
        let known = self.variables.iter().position(|variable| variable.name == name);
        let index = known.unwrap_or_else(|| {
            self.variables.push(Variable { name: name.to_owned(), ty });
            self.variables.len() - 1
        });
        self.add(Expr::Variable(index), ty)
    }

    /// Adds a well-typed expression, folded if its operands are literals.
    pub fn add(&mut self, mut expr: Expr, ty: Ty) -> ExprId {
        if let Expr::Op(op, args) = &expr {
            let literal = |&arg: &ExprId| match self[arg] {
                Expr::Const(constant) => Some(constant),
                _ => None,
            };
            let literals: Option<SmallVec<[Const; 4]>> = args.iter().map(literal).collect();
            expr = literals.and_then(|args| evaluate(*op, ty, &args)).map_or(expr, Expr::Const);
        }
        let entry = (expr, ty);
        ExprId::new(self.exprs.iter().position(|known| *known == entry).unwrap_or_else(|| {
            self.exprs.push(entry);
            self.exprs.len() - 1
        }))
    }

    /// The first operation that has `id` as an operand.
    pub fn first_reader(&self, id: ExprId) -> Option<Op> {
        self.exprs.iter().find_map(|(expr, _)| match expr {
            Expr::Op(op, args) if args.contains(&id) => Some(*op),
            _ => None,
        })
    }

    /// For each expression, whether it is `root` or is below it.
    pub fn reachable_from(&self, root: ExprId) -> Vec<bool> {
        let mut reached = vec![false; self.exprs.len()];
        reached[root.index()] = true;
        for id in self.ids().rev() {
            if reached[id.index()] {
                self.args(id).iter().for_each(|arg| reached[arg.index()] = true);
            }
        }
        reached
    }

    /// For each expression, whether it is made of literals and `#` variables alone.
    /// The optimizer computes these, and adds no operation for them.
    pub fn computed(&self) -> Vec<bool> {
        let mut computed: Vec<bool> = Vec::with_capacity(self.exprs.len());
        for (expr, _) in &self.exprs {
            computed.push(match expr {
                Expr::Variable(index) => self.variables[*index].is_constant(),
                Expr::Const(_) => true,
                Expr::Op(_, args) => args.iter().all(|arg| computed[arg.index()]),
            });
        }
        computed
    }

    /// The value of each expression for these values of the variables; `None` is undefined.
    pub fn evaluate(&self, variables: &[Const]) -> Vec<Option<Const>> {
        let mut values: Vec<Option<Const>> = Vec::with_capacity(self.exprs.len());
        for id in self.ids() {
            values.push(match self[id] {
                Expr::Variable(index) => variables.get(index).copied(),
                _ => self.evaluate_from(id, |arg| values[arg.index()]),
            });
        }
        values
    }

    /// The value of a literal, or of an operation whose operands `value_of` gives.
    pub fn evaluate_from(
        &self,
        id: ExprId,
        value_of: impl Fn(ExprId) -> Option<Const>,
    ) -> Option<Const> {
        match &self[id] {
            Expr::Variable(_) => None,
            Expr::Const(constant) => Some(*constant),
            Expr::Op(Op::Select, args) => {
                value_of(args[if value_of(args[0])?.bits != 0 { 1 } else { 2 }])
            }
            Expr::Op(op, args) => {
                let args: Option<SmallVec<[Const; 4]>> =
                    args.iter().map(|&arg| value_of(arg)).collect();
                evaluate(*op, self.ty(id), &args?)
            }
        }
    }

    /// Whether every guard holds, given what [`Self::evaluate`] returned.
    pub fn guards_hold(&self, values: &[Option<Const>]) -> bool {
        self.guards.iter().all(|guard| guard.holds(|id| values[id.index()]))
    }

    /// An expression in the rule language, with every type that could be in doubt.
    pub fn show(&self, id: ExprId) -> Datum {
        let ty = self.ty(id);
        let typed = |word: &dyn Display| Datum::of(format_args!("{word}:{ty}"));
        match &self[id] {
            Expr::Variable(index) => typed(&self.variables[*index].name),
            Expr::Const(constant) if ty == Ty::Bool => Datum::of(constant),
            Expr::Const(constant) => typed(constant),
            Expr::Op(op, args) => {
                let head = if op.is_conversion() { typed(op) } else { Datum::of(op) };
                datum!(head[args.iter().map(|&arg| self.show(arg))])
            }
        }
    }
}

impl Index<ExprId> for Instance {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()].0
    }
}

/// Prints both sides and the guards, so that `(rule NAME {instance})` reads back.
impl Display for Instance {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let show = |id| self.show(id);
        write!(out, "{} {}", show(self.left).text(), show(self.right).text())?;
        if !self.guards.is_empty() {
            out.write_str(" :if")?;
        }
        self.guards.iter().try_for_each(|guard| write!(out, " {}", guard.show(show).text()))
    }
}
