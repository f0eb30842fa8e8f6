//! What one instance of a rule claims, as a formula.

use super::choice;
use super::formula::{Evaluator, Formula, Kind as TermKind, Term};
use super::verdict::{Counterexample, Fault};
use crate::ir::{Const, Op, Ty};
use crate::rules::{Expr, Guard, Instance, Kind};

/// Tells a false rule over the reals from rounding. It is relative to the largest value met.
const TOLERANCE: f64 = 1.0 / 1024.0;

/// The sense in which two sides are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sense {
    pub kind: Kind,
    /// A result of +0 equals one of -0.
    pub ignores_zero_sign: bool,
}

pub struct Claim<'a> {
    pub instance: &'a Instance,
    pub formula: Formula,
    pub types: Vec<Ty>,
    /// The guards hold and the left side is defined.
    pub applies: Term,
    /// The claim is false here.
    pub broken: Term,
    /// The evaluator finds the claim false here. Only rounding makes this differ from `broken`.
    pub seen_broken: Term,
    faults: Vec<(Fault, Term)>,
    /// The results of each side, the evaluator's first.
    results: [Vec<Term>; 2],
}

impl<'a> Claim<'a> {
    /// `None` if a side leaves the device too many choices.
    pub fn new(instance: &'a Instance, sense: Sense) -> Option<Self> {
        let mut builder = Builder::new(instance, sense);
        let guards = builder.guards();
        let sides = [instance.left, instance.right].map(|id| builder.terms[id.index()]);
        let results = match sense.kind {
            Kind::Real => sides.map(|side| vec![side]),
            _ => [builder.results(sides[0])?, builder.results(sides[1])?],
        };
        let faults = builder.faults(&results);
        let beyond_rounding = (sense.kind == Kind::Real).then(|| builder.beyond_rounding(sides));
        let mut formula = builder.formula;
        let left_defined = formula.defined(sides[0]);
        let applies = formula.all([guards, left_defined]);
        let any_fault = formula.any(faults.iter().map(|&(_, term)| term));
        let broken = formula.all([guards, any_fault]);
        let seen_broken = formula.all([broken].into_iter().chain(beyond_rounding));
        let types = instance.variables.iter().map(|variable| variable.ty).collect();
        Some(Self { instance, formula, types, applies, broken, seen_broken, faults, results })
    }

    /// What goes wrong at `values`. `otherwise` is for faults that the evaluator cannot see.
    pub fn counterexample(&self, values: &[Const], otherwise: Fault) -> Counterexample {
        let value = |term| Evaluator::new(&self.formula, term).value(values);
        let seen = self.faults.iter().find(|&&(_, term)| value(term) == Some(Const::bool(true)));
        let fault = seen.map_or(otherwise, |&(fault, _)| fault);
        let show = |results: &[Term]| {
            let shown = if fault == Fault::Choice { results } else { &results[..1] };
            let mut texts: Vec<String> = Vec::new();
            for result in shown.iter().map(|&term| value(term)) {
                let text = match result {
                    Some(value) if value.is_nan() => "nan".to_owned(),
                    Some(value) => value.to_string(),
                    None => "undefined".to_owned(),
                };
                if !texts.contains(&text) {
                    texts.push(text);
                }
            }
            texts.join(" or ")
        };
        let named = self.instance.variables.iter().zip(values);
        Counterexample {
            instance: self.instance.to_string(),
            fault,
            values: named
                .map(|(variable, value)| (variable.name.clone(), value.to_string()))
                .collect(),
            left: show(&self.results[0]),
            right: show(&self.results[1]),
        }
    }
}

struct Builder<'a> {
    instance: &'a Instance,
    sense: Sense,
    formula: Formula,
    /// The term of each expression.
    terms: Vec<Term>,
    /// The terms that the optimizer computes, and that never run.
    computed: Vec<Term>,
}

impl<'a> Builder<'a> {
    fn new(instance: &'a Instance, sense: Sense) -> Self {
        let mut formula = Formula::default();
        let mut terms: Vec<Term> = Vec::new();
        for id in instance.ids() {
            let args: Vec<Term> = instance.args(id).iter().map(|arg| terms[arg.index()]).collect();
            let kind = match instance[id] {
                Expr::Variable(index) => TermKind::Variable(index),
                Expr::Const(value) => TermKind::Const(value),
                Expr::Op(op, _) => TermKind::Op(op),
            };
            terms.push(formula.add(kind, instance.ty(id), &args));
        }
        let (computed, on_left) = (instance.computed(), instance.reachable_from(instance.left));
        let computed = (0..terms.len()).filter(|&index| computed[index] && !on_left[index]);
        let computed = computed.map(|index| terms[index]).collect();
        Self { instance, sense, formula, terms, computed }
    }

    fn results(&mut self, side: Term) -> Option<Vec<Term>> {
        choice::results(&mut self.formula, side, &self.computed)
    }

    /// Guards on constants come first, so that fixing a constant settles them.
    fn guards(&mut self) -> Term {
        let computed = self.instance.computed();
        let mut guards = self.instance.guards.clone();
        guards.sort_by_key(|guard| !guard.operands().iter().all(|id| computed[id.index()]));
        let terms: Vec<Term> = guards.into_iter().map(|guard| self.guard(guard)).collect();
        self.formula.all(terms)
    }

    fn guard(&mut self, guard: Guard) -> Term {
        let operands: Vec<Term> =
            guard.operands().iter().map(|id| self.terms[id.index()]).collect();
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let admits_other_zero = self.admits_other_zero(guard);
        let f = &mut self.formula;
        let condition = match guard {
            Guard::Holds(_) => a,
            Guard::Defined(_) | Guard::Hint(..) => f.truth(true),
            Guard::NotNan(_) => f.op(Op::FEq, [a, a]),
            Guard::Finite(_) => f.is_finite(a),
            Guard::Integral(_) => {
                let floor = f.op(Op::Floor, [a]);
                f.op(Op::FUEq, [floor, a])
            }
            Guard::AtMost(..) => {
                let least = f.op(Op::NMin, [a, b]);
                let ways = [f.op(Op::IsNan, [a]), f.same(least, a)];
                f.any(ways)
            }
            Guard::Never(..) => {
                let same = f.same(a, b);
                let differ = f.not(same);
                let is_zero = admits_other_zero.then(|| f.op_float(Op::FEq, a, 0.0));
                f.any([differ].into_iter().chain(is_zero))
            }
            Guard::NoWrap { op, signed, .. } => f.no_wrap(op, signed, a, b),
            Guard::Bound(..) => f.op(Op::ULe, [a, b]),
        };
        let parts = [f.defined(a), f.defined(b), f.holds(condition)];
        f.all(parts)
    }

    /// A float that is never +0 may be -0, and the reals have one zero for both.
    fn admits_other_zero(&self, guard: Guard) -> bool {
        let instance = self.instance;
        let Guard::Never(value, other) = guard else { return false };
        let ty = instance.ty(value);
        let excludes = |zero: f64| {
            instance.guards.iter().any(|guard| {
                matches!(*guard, Guard::Never(a, b)
                    if a == value && instance[b] == Expr::Const(Const::float(ty, zero)))
            })
        };
        let is_nonzero = matches!(instance[other], Expr::Const(value) if value.as_float() != 0.0);
        self.sense.kind == Kind::Real
            && ty.is_float()
            && !is_nonzero
            && !(excludes(0.0) && excludes(-0.0))
    }

    /// Whether `right` is a result that `left` stands for.
    fn agree(&mut self, left: Term, right: Term) -> Term {
        let f = &mut self.formula;
        let equal = if self.sense.ignores_zero_sign && f[left].ty.is_float() {
            let ways = [f.same(left, right), f.op(Op::FEq, [left, right])];
            f.any(ways)
        } else {
            f.same(left, right)
        };
        let (left_defined, equal) = (f.defined(left), f.holds(equal));
        f.implies(left_defined, equal)
    }

    /// Whether some result of `these` is none of `those`.
    fn escapes(&mut self, these: &[Term], those: &[Term]) -> Term {
        let mut escapes = Vec::new();
        for &this in these {
            let ways: Vec<Term> = those.iter().map(|&that| self.agree(that, this)).collect();
            let permitted = self.formula.any(ways);
            escapes.push(self.formula.not(permitted));
        }
        self.formula.any(escapes)
    }

    /// Whether any operation of `side`, in either arm of a select, has undefined behaviour.
    fn traps(&mut self, side: Term) -> Term {
        let f = &mut self.formula;
        let mut risky = f.cone(&[side]);
        risky.retain(|term| matches!(f[*term].kind, TermKind::Op(op) if op.may_trap()));
        risky.retain(|term| !self.computed.contains(term));
        let defined: Vec<Term> = risky.into_iter().map(|term| f.defined(term)).collect();
        let safe = f.all(defined);
        f.not(safe)
    }

    fn faults(&mut self, [lefts, rights]: &[Vec<Term>; 2]) -> Vec<(Fault, Term)> {
        let (left, right) = (lefts[0], rights[0]);
        let [left_defined, right_defined] = [left, right].map(|side| self.formula.defined(side));
        let [left_traps, right_traps] = [left, right].map(|side| self.traps(side));
        let mut only = |this, that| {
            let not_that = self.formula.not(that);
            self.formula.all([this, not_that])
        };
        let (lost, gained) = (only(left_defined, right_defined), only(right_defined, left_defined));
        let trap = only(right_traps, left_traps);
        let mut faults = vec![
            (Fault::RightUndefined, lost),
            (Fault::Value, self.escapes(&[right], &[left])),
            (Fault::Trap, trap),
            (Fault::Choice, self.escapes(&rights[1..], lefts)),
        ];
        if self.sense.kind == Kind::Equality {
            faults.push((Fault::LeftUndefined, gained));
            faults.push((Fault::Choice, self.escapes(&lefts[1..], rights)));
        }
        faults
    }

    /// Whether the left side meets only finite numbers, and the right side is not near it.
    fn beyond_rounding(&mut self, [left, right]: [Term; 2]) -> Term {
        let f = &mut self.formula;
        let ty = f[left].ty;
        let mut met = f.cone(&[left]);
        met.retain(|&term| f[term].ty.is_float());
        let mut conditions = Vec::new();
        for &term in &met {
            let finite = f.is_finite(term);
            conditions.push(f.holds(finite));
        }
        if ty.is_float() {
            let mut met = f.cone(&[left, right]);
            met.retain(|&term| f[term].ty == ty);
            let scale = met.into_iter().fold(f.float(ty, 0.0), |largest, term| {
                let (size, finite) = (f.op(Op::FAbs, [term]), f.is_finite(term));
                let (larger, counts) = (f.op(Op::NMax, [largest, size]), f.holds(finite));
                f.select(counts, larger, largest)
            });
            let allowed = f.op_float(Op::FMul, scale, TOLERANCE);
            let difference = f.op(Op::FSub, [left, right]);
            let error = f.op(Op::FAbs, [difference]);
            let near = f.op(Op::FLe, [error, allowed]);
            let near = f.holds(near);
            conditions.push(f.not(near));
        }
        f.all(conditions)
    }
}
