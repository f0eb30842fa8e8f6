//! Turns a plan into forms, for one lane.

use smallvec::{SmallVec, smallvec};

use super::factor::{Factor, Product, Rank, Sum};
use super::reading::Reading;
use crate::egraph::ClassId;
use crate::extract::{Expression, Selection};
use crate::ir::{Const, Op};

/// An expression, and whether its negation is meant. Signs are settled last, since subtracting is free.
type Signed = (Expression, bool);

pub struct Builder<'a, 's> {
    pub selection: &'a mut Selection<'s>,
    pub reading: &'a Reading,
    pub lane: usize,
}

impl Builder<'_, '_> {
    pub fn build(&mut self, plan: &Sum) -> Option<Expression> {
        match self.sum(plan, false)? {
            (expression, false) => Some(expression),
            (expression, true) => Some(Expression::Apply(
                self.op(Op::FNeg, Op::INeg),
                smallvec![self.class(expression)?],
            )),
        }
    }

    fn op(&self, real: Op, whole: Op) -> Op {
        if self.reading.setting.ring.is_real() { real } else { whole }
    }

    fn class(&mut self, expression: Expression) -> Option<ClassId> {
        match expression {
            Expression::Class(class) => Some(class),
            Expression::Apply(op, children) => {
                self.selection.class_for(op, self.reading.setting.ring.0, children)
            }
        }
    }

    /// The sum, or its negation if `flip`. The recursion follows the plan.
    fn sum(&mut self, plan: &Sum, flip: bool) -> Option<Signed> {
        let ring = self.reading.setting.ring;
        let mut addends: SmallVec<[&Product; 8]> = plan.addends.iter().collect();
        // Drivers fold a constant that is added last into the address of a load.
        let constants = addends.iter().take_while(|addend| addend.rank == Rank::Constant).count();
        if !ring.is_real() && constants < addends.len() {
            addends[..constants].reverse();
            addends.rotate_left(constants);
        }
        let is_negative = |addend: &Product| ring.is_negative(addend.coefficient) != flip;
        let needs_sign = addends.iter().all(|addend| is_negative(addend));
        let mut total: Option<Signed> = None;
        for addend in addends {
            let is_sign_wanted = needs_sign && total.as_ref().is_none_or(|total| total.1);
            let next = self.product(addend, is_negative(addend), is_sign_wanted)?;
            total = Some(match total {
                None => next,
                Some((left, is_left_negative)) => {
                    let (a, b) = (self.class(left)?, self.class(next.0)?);
                    match (is_left_negative, next.1) {
                        (false, true) => {
                            (Expression::Apply(self.op(Op::FSub, Op::ISub), smallvec![a, b]), false)
                        }
                        (true, false) => {
                            (Expression::Apply(self.op(Op::FSub, Op::ISub), smallvec![b, a]), false)
                        }
                        (both, _) => {
                            (Expression::Apply(self.op(Op::FAdd, Op::IAdd), smallvec![a, b]), both)
                        }
                    }
                }
            });
        }
        total.or_else(|| {
            Some((
                Expression::Class(self.selection.class_of_constant(Const::new(ring.0, 0))),
                false,
            ))
        })
    }

    /// The product's magnitude, or with `is_sign_wanted` its signed value if a factor can carry the sign.
    fn product(
        &mut self,
        plan: &Product,
        is_negative: bool,
        is_sign_wanted: bool,
    ) -> Option<Signed> {
        let (ring, setting) = (self.reading.setting.ring, &self.reading.setting);
        let (multiply, magnitude) = (self.op(Op::FMul, Op::IMul), ring.magnitude(plan.coefficient));
        let mut is_negative = is_negative;
        let mut operands: SmallVec<[ClassId; 4]> = SmallVec::new();
        let constant = ring.constant(magnitude)?;
        if plan.factors.is_empty() || Some(constant) != ring.constant(ring.whole(1)) {
            let takes_sign = is_negative
                && is_sign_wanted
                && !magnitude.is_free_scale(self.selection.graph.target);
            operands.push(self.selection.class_of_constant(if takes_sign {
                ring.constant(ring.negated(magnitude))?
            } else {
                constant
            }));
            is_negative &= !takes_sign;
        }
        // Reciprocals of one rank are taken together.
        for run in plan.factors.chunk_by(|a, b| {
            setting.is_inverted(a) && setting.is_inverted(b) && setting.rank(a) == setting.rank(b)
        }) {
            let mut classes: SmallVec<[ClassId; 4]> = SmallVec::new();
            for factor in run {
                classes.push(match factor {
                    Factor::Atom(atom) => self.reading.atoms[*atom].0[self.lane],
                    Factor::Sum(sum) => {
                        let positives = sum
                            .addends
                            .iter()
                            .filter(|addend| !ring.is_negative(addend.coefficient))
                            .count();
                        let flip = positives == 0
                            || is_negative && is_sign_wanted && positives < sum.addends.len();
                        let (expression, is_negated) = self.sum(sum, flip)?;
                        is_negative ^= flip ^ is_negated;
                        self.class(expression)?
                    }
                });
            }
            let mut expression = self.chain(multiply, classes)?;
            if setting.is_inverted(&run[0]) {
                expression = Expression::Apply(Op::FRcp, smallvec![self.class(expression)?]);
            }
            if operands.is_empty() && run.len() == plan.factors.len() {
                return Some((expression, is_negative));
            }
            operands.push(self.class(expression)?);
        }
        if is_negative && is_sign_wanted && ring.is_real() && operands.len() > 1 {
            let last = operands.len() - 1;
            operands[last] = self.class(Expression::Apply(Op::FNeg, smallvec![operands[last]]))?;
            is_negative = false;
        }
        Some((self.chain(multiply, operands)?, is_negative))
    }

    /// Multiplies from the left, after pairing operands whose product the program already has.
    fn chain(&mut self, op: Op, mut operands: SmallVec<[ClassId; 4]>) -> Option<Expression> {
        let ty = self.reading.setting.ring.0;
        while operands.len() > 2 {
            let pairs = (1..operands.len())
                .flat_map(|second| (0..second).map(move |first| (first, second)));
            let is_shared = |class: &ClassId| {
                self.selection.state(*class).users.len()
                    + self.selection.state(*class).roots as usize
                    > 1
            };
            let mut known = pairs.filter_map(|(a, b)| {
                Some((
                    a,
                    b,
                    self.selection
                        .graph
                        .find(op, ty, &[operands[a], operands[b]])
                        .filter(is_shared)?,
                ))
            });
            let (first, second, class) = match known.next() {
                Some(found) => found,
                None => {
                    (0, 1, self.selection.class_for(op, ty, smallvec![operands[0], operands[1]])?)
                }
            };
            operands.remove(second);
            operands[first] = class;
        }
        Some(match operands[..] {
            [only] => Expression::Class(only),
            _ => Expression::Apply(op, operands),
        })
    }
}
