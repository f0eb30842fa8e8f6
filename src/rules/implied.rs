//! Decides from facts whether a guard holds for every value.

use smallvec::SmallVec;

use super::expr::{Expr, ExprId};
use super::guard::{Guard, Hint};
use super::instance::Instance;
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Flags, Op, Ty, Uniformity, evaluate};

impl Instance {
    /// What follows for each expression from the facts of the variables, if it is certainly defined.
    pub fn deduce(&self, variables: &[Facts]) -> Vec<Option<Facts>> {
        let mut known: Vec<Option<Facts>> = Vec::with_capacity(self.ids().len());
        for id in self.ids() {
            known.push(match &self[id] {
                Expr::Variable(index) => Some(variables[*index]),
                Expr::Const(value) => Some(Facts::of_const(*value)),
                Expr::Op(op, args) => deduce(*op, self.ty(id), args, &known),
            });
        }
        known
    }
}

fn deduce(op: Op, ty: Ty, operands: &[ExprId], known: &[Option<Facts>]) -> Option<Facts> {
    let args: SmallVec<[Facts; 4]> =
        operands.iter().map(|arg| known[arg.index()]).collect::<Option<_>>()?;
    match args.iter().map(Facts::as_const).collect::<Option<SmallVec<[Const; 4]>>>() {
        Some(constants) => evaluate(op, ty, &constants).map(Facts::of_const),
        None => (!op.is_partial() || facts::is_defined_for(op, ty, &args))
            .then(|| facts::transfer(op, ty, Flags::NONE, &args, Relation::by_identity(operands))),
    }
}

impl Guard {
    /// Whether it holds, given what [`Instance::deduce`] found.
    pub fn follows_from(self, known: &[Option<Facts>]) -> bool {
        let operands = self.operands();
        let [first, last] = [0, operands.len() - 1].map(|at| known[operands[at].index()]);
        first.zip(last).is_some_and(|(first, last)| self.is_implied(&first, &last))
    }

    /// Whether it holds whenever its first operand has the facts `a` and its last `b`.
    pub fn is_implied(self, a: &Facts, b: &Facts) -> bool {
        match self {
            Guard::Holds(_) => a.as_const().is_some_and(|only| only.bits != 0),
            // Deducing the operand has shown this already.
            Guard::Defined(_) => true,
            Guard::NotNan(_) => a.float().is_some_and(|a| !a.maybe_nan),
            Guard::Finite(_) => {
                a.float().is_some_and(|a| !a.maybe_nan && a.lo.is_finite() && a.hi.is_finite())
            }
            Guard::Integral(_) => a.float().is_some_and(|a| a.integral),
            Guard::AtMost(..) => {
                a.float().zip(b.float()).is_some_and(|(a, b)| a.hi.total_cmp(&b.lo).is_le())
            }
            Guard::Never(..) => b.as_const().is_some_and(|only| !a.contains(only)),
            Guard::NoWrap { op, signed, .. } => never_wraps(op, signed, a, b),
            Guard::Bound(..) => a.int().zip(b.int()).is_some_and(|(a, b)| a.umax <= b.umin),
            Guard::Hint(Hint::Uniform, _) => a.uniformity != Uniformity::Varying,
            Guard::Hint(Hint::Varying, _) => a.uniformity == Uniformity::Varying,
            Guard::Hint(Hint::NotConstant, _) => a.as_const().is_none(),
            // These depend on members, so the matcher tests them.
            Guard::Hint(Hint::ChainLeaf | Hint::ChainStart, _) => true,
        }
    }
}

/// These operations reach their extremes at the corners of their operands' ranges.
fn never_wraps(op: Op, signed: bool, a: &Facts, b: &Facts) -> bool {
    let ends = |facts: &Facts| {
        let int = facts.int()?;
        Some(if signed {
            [int.smin, int.smax].map(i128::from)
        } else {
            [int.umin, int.umax].map(i128::from)
        })
    };
    let corners_fit = |(xs, ys): ([i128; 2], [i128; 2])| {
        xs.iter().all(|&x| ys.iter().all(|&y| Guard::fits(op, signed, a.ty(), x, y)))
    };
    ends(a).zip(ends(b)).is_some_and(corners_fit)
}
