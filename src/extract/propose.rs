//! Adds forms that saturation did not find.

use smallvec::{SmallVec, smallvec};

use super::candidates::{Candidates, Children, plain};
use super::selection::Selection;
use crate::egraph::{ClassId, Term};
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Flags, Op, Ty, evaluate};

/// A class takes no more proposals than this.
const MAX_FORMS: usize = 256;

/// A class, or an operation that has not been given one.
pub enum Expression {
    Class(ClassId),
    Apply(Op, Children),
}

impl Selection<'_> {
    pub fn class_of_constant(&mut self, constant: Const) -> ClassId {
        let class = self.graph.class_with(
            Term::Const(constant),
            &[],
            |_| Facts::of_const(constant),
            constant.ty,
        );
        self.grow();
        class
    }

    /// A class that computes `op`, in just that way unless it is already live.
    pub fn class_for(&mut self, op: Op, ty: Ty, children: Children) -> Option<ClassId> {
        self.work += 1;
        let constants = || children.iter().filter_map(|&child| self.graph[child].constant);
        if constants().count() == children.len() {
            let constants: SmallVec<[Const; 4]> = constants().collect();
            let result = evaluate(op, ty, &constants)
                .filter(|result| !ty.is_float() || result.as_float().is_finite())?;
            return Some(self.class_of_constant(result));
        }
        let (op, children) = self.as_shift(op, ty, children);
        let facts = |graph: &Candidates<'_>| {
            let operands: SmallVec<[Facts; 2]> =
                children.iter().map(|&child| graph[child].facts).collect();
            facts::transfer(op, ty, Flags::FAST, &operands, Relation::by_identity(&children))
        };
        let class = self.graph.class_with(plain(op), &children, facts, ty);
        self.grow();
        if !self.is_live(class) {
            self.choose(class, self.graph.position(class, plain(op), &children)?);
        }
        Some(class)
    }

    /// Shaders multiply by powers of two with either operation, and an existing shift should be shared.
    fn as_shift(&mut self, op: Op, ty: Ty, children: Children) -> (Op, Children) {
        for at in (0..2).filter(|_| op == Op::IMul) {
            if let Some(factor) =
                self.graph[children[at]].constant.filter(|factor| factor.bits.is_power_of_two())
            {
                let shift = smallvec![
                    children[1 - at],
                    self.class_of_constant(Const::i32(factor.bits.ilog2()))
                ];
                let is_live =
                    |class: Option<ClassId>| class.is_some_and(|class| self.is_live(class));
                if !is_live(self.graph.find(op, ty, &children))
                    && is_live(self.graph.find(Op::Shl, ty, &shift))
                {
                    return (Op::Shl, shift);
                }
            }
        }
        (op, children)
    }

    /// Makes `class` compute `expression`, which must be at least as defined as it is.
    pub fn adopt_new(&mut self, class: ClassId, expression: Expression) -> Option<()> {
        let ty = self.graph[class].ty;
        let (term, children) = match expression {
            Expression::Class(other) => (Term::Refine, smallvec![other]),
            Expression::Apply(op, children) => {
                let (op, children) = self.as_shift(op, ty, children);
                match self
                    .graph
                    .find(op, ty, &children)
                    .filter(|&twin| twin != class && self.is_live(twin))
                {
                    Some(twin) => (Term::Refine, smallvec![twin]),
                    None => (plain(op), children),
                }
            }
        };
        let choice = match self.graph.position(class, term, &children) {
            Some(known) => known,
            None if self.graph[class].forms.len() < MAX_FORMS => {
                self.graph.add_form(class, term, children)?
            }
            None => return None,
        };
        self.choose(class, choice).then_some(())
    }
}
