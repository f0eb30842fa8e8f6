//! The order in which a claim is tested and attempted, cheapest first.

use super::claim::Claim;
use super::formula::{Evaluator, Formula, Term};
use super::sample::{Sampler, edge_values, every_choice, powers_and_masks, total_width};
use super::smt::{Theory, is_ordinal, query};
use super::solver::{Answer, Effort, Solver, SolverError};
use super::verdict::{Fault, Method, Verdict};
use crate::ir::{Const, Op};

/// Samples before the solver is asked, and after it has given up.
const FIRST_SAMPLES: usize = 200;
const LAST_SAMPLES: usize = 20_000;
/// The most bits of variables that are tried exhaustively.
const MAX_EXHAUSTIVE_BITS: u32 = 17;
/// Each takes a query, so sampling ends after this many.
const MAX_EXCUSES: usize = 50;
const SLIGHT: Effort = Effort(100_000);
const BRIEF: Effort = Effort(300_000);
const MODERATE: Effort = Effort(1_000_000);
const THOROUGH: Effort = Effort(2_000_000);
/// For formulas without a multiplier, where patience nearly always pays.
const PATIENT: Effort = Effort(8_000_000);

/// Why an attempt ended without a method.
pub enum Stop {
    Failed(Verdict),
    Solver(SolverError),
}

impl From<SolverError> for Stop {
    fn from(error: SolverError) -> Self {
        Self::Solver(error)
    }
}

pub struct Attempt<'a> {
    claim: &'a Claim<'a>,
    solver: &'a mut Solver,
    /// The theory in which a model is a true counterexample.
    theory: Theory,
    sampler: Sampler,
    /// The latest values at which the rule applied.
    witness: Option<Vec<Const>>,
    /// How many counterexamples turned out to be rounding.
    excuses: usize,
}

impl<'a> Attempt<'a> {
    pub fn new(claim: &'a Claim<'a>, solver: &'a mut Solver, theory: Theory) -> Self {
        let sampler = if theory == Theory::Real { Sampler::ordinary(0) } else { Sampler::new(0) };
        Self { claim, solver, theory, sampler, witness: None, excuses: 0 }
    }

    /// Looks for a counterexample among a few values.
    pub fn screen(&mut self) -> Result<(), Stop> {
        self.sample(FIRST_SAMPLES)
    }

    /// `hopeless` says that the solver gave up on the same rule at narrower types.
    pub fn settle(mut self, hopeless: bool) -> Result<Method, Stop> {
        let claim = self.claim;
        let screened = self.screen();
        // Rounding can flip a comparison, so over the reals the solver has the first word.
        if self.theory != Theory::Real {
            screened?;
        }
        if self.witness.is_none() {
            match self.solver.check(&query(&claim.formula, claim.applies, self.theory), THOROUGH)? {
                Answer::Impossible if self.prove(&claim.formula, claim.broken, THOROUGH)? => {
                    return Ok(Method::Inapplicable);
                }
                Answer::Possible(model) => self.witness = Some(self.complete(&model)),
                _ => {}
            }
        }
        if self.theory == Theory::Real {
            if self.prove(&claim.formula, claim.broken, THOROUGH)? {
                return Ok(Method::Smt);
            }
        } else if let Some(method) = self.settle_exactly(hopeless)? {
            return Ok(method);
        }
        self.sample(LAST_SAMPLES)?;
        self.witness.map(|_| Method::Sampled).ok_or(Stop::Failed(Verdict::Untestable))
    }

    fn settle_exactly(&mut self, hopeless: bool) -> Result<Option<Method>, Stop> {
        let Claim { formula, broken, types, .. } = self.claim;
        let is_hard = formula.cone(&[*broken]).into_iter().any(|term| formula.multiplies(term));
        let is_small = total_width(types) <= MAX_EXHAUSTIVE_BITS;
        let effort = match (hopeless || is_small, is_hard) {
            (true, _) => BRIEF,
            (false, true) => THOROUGH,
            (false, false) => PATIENT,
        };
        let abstracted = query(formula, *broken, Theory::Abstract);
        let is_different = abstracted != query(formula, *broken, Theory::Ieee);
        let by_cases = !hopeless && !is_small;
        let mut refutes =
            |query, effort| Ok::<_, Stop>(self.solver.check(&query, effort)? == Answer::Impossible);
        if is_ordinal(formula, *broken)
            && refutes(query(formula, *broken, Theory::Ordinal), SLIGHT)?
            || is_different && refutes(abstracted, THOROUGH)?
            || !is_hard && by_cases && self.prove(formula, *broken, BRIEF)?
            || by_cases && self.prove_by_cases()?
            || !(hopeless && is_hard) && self.prove(formula, *broken, effort)?
        {
            return Ok(Some(Method::Smt));
        }
        if !is_small {
            return Ok(None);
        }
        let mut is_broken = Evaluator::new(formula, *broken);
        match every_choice(types).find(|values| is_broken.is_true(values)) {
            Some(values) => self.refute(values).map(|()| None),
            None => Ok(Some(Method::Exhaustive)),
        }
    }

    /// Whether the solver shows that `broken` is never true.
    fn prove(&mut self, formula: &Formula, broken: Term, effort: Effort) -> Result<bool, Stop> {
        let query = query(formula, broken, self.theory);
        let answer = self.solver.check(&query, effort)?;
        let Answer::Possible(model) = answer else { return Ok(answer == Answer::Impossible) };
        let values = self.complete(&model);
        if Evaluator::new(formula, self.claim.seen_broken).is_true(&values) {
            self.refute(values.clone())?;
        }
        // The values are the model's, rounded. An exact model is a counterexample even if they are not.
        if query.is_exact {
            let fault = if self.theory == Theory::Real { Fault::Value } else { Fault::NanBits };
            let counterexample = self.claim.counterexample(&values, fault);
            Err(Stop::Failed(Verdict::Refuted { counterexample }))
        } else {
            Ok(false)
        }
    }

    /// Fixes one integer to each count, power of two and low mask in turn, if no other value can
    /// break the rule.
    fn prove_by_cases(&mut self) -> Result<bool, Stop> {
        let claim = self.claim;
        for (index, &ty) in claim.types.iter().enumerate().filter(|(_, ty)| ty.is_int()) {
            let mut formula = claim.formula.clone();
            let counts = (0..=64).map(|count| Const::new(ty, count));
            let mut cases: Vec<Const> = counts.chain(powers_and_masks(ty)).collect();
            cases.sort();
            cases.dedup();
            if self.witness.as_ref().is_some_and(|values| !cases.contains(&values[index])) {
                continue;
            }
            let variable = formula.variable(index, ty);
            let differs: Vec<Term> =
                cases.iter().map(|case| formula.op_int(Op::INe, variable, case.bits)).collect();
            let rest = formula.all(differs.into_iter().chain([claim.broken]));
            if self.solver.check(&query(&formula, rest, Theory::Abstract), BRIEF)?
                != Answer::Impossible
            {
                continue;
            }
            for case in cases {
                let broken = formula.substitute(claim.broken, index, case);
                if formula.as_const(broken) == Some(Const::bool(false)) {
                    continue;
                }
                // Naming the value again puts it in any model.
                let fixed = formula.op_int(Op::IEq, variable, case.bits);
                let broken = formula.all([broken, fixed]);
                if !self.prove(&formula, broken, MODERATE)? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// A model, with zero for the variables that it does not mention.
    fn complete(&self, model: &[(usize, Const)]) -> Vec<Const> {
        let mut values: Vec<Const> = self.claim.types.iter().map(|&ty| Const::new(ty, 0)).collect();
        model.iter().for_each(|&(index, value)| values[index] = value);
        values
    }

    /// Walks from values at which the rule applies, since few fresh ones pass a narrow guard.
    fn sample(&mut self, count: usize) -> Result<(), Stop> {
        let claim = self.claim;
        let mut applies = Evaluator::new(&claim.formula, claim.applies);
        let mut is_broken = Evaluator::new(&claim.formula, claim.seen_broken);
        for step in 0..count {
            let values = match self.witness.clone().filter(|_| step % 4 != 3) {
                Some(mut values) => {
                    self.sampler.mutate(&mut values);
                    values
                }
                None => self.sampler.values(&claim.types),
            };
            if is_broken.is_true(&values) {
                self.refute(values.clone())?;
            }
            if applies.is_true(&values) {
                self.witness = Some(values);
            }
        }
        Ok(())
    }

    /// Ends the attempt with values that the evaluator finds wrong, unless it has only rounded.
    fn refute(&mut self, values: Vec<Const>) -> Result<(), Stop> {
        for values in [self.plainest(values.clone()), values] {
            if self.theory != Theory::Real || !self.holds_at(&values)? {
                let counterexample = self.claim.counterexample(&values, Fault::Value);
                return Err(Stop::Failed(Verdict::Refuted { counterexample }));
            }
        }
        self.excuses += 1;
        (self.excuses < MAX_EXCUSES).then_some(()).ok_or(Stop::Failed(Verdict::OnlyRounding))
    }

    /// Whether the solver shows that these values do not break the claim.
    fn holds_at(&mut self, values: &[Const]) -> Result<bool, Stop> {
        let mut formula = self.claim.formula.clone();
        let mut parts = vec![self.claim.broken];
        for (index, &value) in values.iter().enumerate() {
            let sides = (formula.variable(index, value.ty), formula.constant(value));
            parts.push(formula.same(sides.0, sides.1));
        }
        let goal = formula.all(parts);
        Ok(self.solver.check(&query(&formula, goal, self.theory), MODERATE)? == Answer::Impossible)
    }

    /// Replaces each value with the plainest that still breaks the rule.
    fn plainest(&self, mut values: Vec<Const>) -> Vec<Const> {
        let mut is_broken = Evaluator::new(&self.claim.formula, self.claim.seen_broken);
        // Equal values also move together, in case the fault needs them equal.
        for together in [true, false, true] {
            for index in 0..values.len() {
                let found = values[index];
                let with = |plain| -> Vec<Const> {
                    let moves = |at, value| at == index || together && value == found;
                    let each = values.iter().enumerate();
                    each.map(|(at, &value)| if moves(at, value) { plain } else { value }).collect()
                };
                let mut plainer = edge_values(found.ty).into_iter().map(with);
                values = plainer.find(|values| is_broken.is_true(values)).unwrap_or(values);
            }
        }
        values
    }
}
