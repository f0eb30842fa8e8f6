//! The cases in which an instance of a rule is tried.
//!
//! The engine reads guards from facts and computes with concrete constants. So a case fixes the
//! constants, and gives the other variables facts that imply the guards.

use crate::facts::Facts;
use crate::ir::{Const, Ty, Uniformity};
use crate::prove::{Sampler, edge_values, powers_and_masks};
use crate::research::tree::Tree;
use crate::rules::{Expr, ExprId, Guard, Hint, Instance, Kind, Rule};

/// The choices of constants that are tried for each instance, and the most draws to find them.
const CASES: usize = 8;
const DRAWS: usize = 4000;

pub struct Case<'a> {
    instance: &'a Instance,
    pub sides: [Tree; 2],
    /// By variable.
    pub facts: Vec<Facts>,
}

/// The instances of `goal` that the optimizer could apply.
pub fn instances(goal: &Rule) -> impl Iterator<Item = Instance> {
    let is_narrow = |instance: &Instance| instance.ids().any(|id| instance.ty(id) == Ty::F16);
    let takes_narrow = goal.kind != Kind::Real || goal.any_precision;
    goal.instances().into_iter().filter(move |instance| takes_narrow || !is_narrow(instance))
}

pub fn cases(instance: &Instance, kind: Kind) -> Vec<Case<'_>> {
    let types: Vec<Ty> = instance.variables.iter().map(|variable| variable.ty).collect();
    let has_constants = instance.variables.iter().any(|variable| variable.is_constant());
    let wanted = if has_constants { CASES } else { 1 };
    let mut sampler = if kind == Kind::Real { Sampler::ordinary(0) } else { Sampler::new(0) };
    let mut found: Vec<Case> = Vec::new();
    let mut latest: Option<Vec<Const>> = None;
    for draw in 0..DRAWS {
        let mut values = sampler.values(&types);
        if let Some(latest) = latest.as_ref().filter(|_| draw % 2 == 0) {
            values.clone_from(latest);
            sampler.mutate(&mut values);
        }
        if !values.iter().any(|value| value.is_nan()) && add_case(instance, &values, &mut found) {
            latest = Some(values);
        }
        if found.len() == wanted {
            break;
        }
    }
    // The reals have no NaN.
    let is_float_constant =
        |&at: &usize| types[at].is_float() && instance.variables[at].is_constant();
    for at in (0..types.len()).filter(is_float_constant).filter(|_| kind != Kind::Real) {
        let Some(mut values) = latest.clone() else { break };
        values[at] = Const::float(types[at], f64::NAN);
        add_case(instance, &values, &mut found);
    }
    found
}

/// Says whether the rule applies at `values`.
fn add_case<'a>(instance: &'a Instance, values: &[Const], found: &mut Vec<Case<'a>>) -> bool {
    let results = instance.evaluate(values);
    if !instance.guards_hold(&results) || results[instance.left.index()].is_none() {
        return false;
    }
    let sides = [instance.left, instance.right].map(|side| tree(instance, side, &results));
    if found.iter().all(|case| case.sides != sides) {
        found.push(Case { instance, sides, facts: widest_facts(instance, values) });
    }
    true
}

/// An expression, with its constants computed from `results`.
fn tree(instance: &Instance, id: ExprId, results: &[Option<Const>]) -> Tree {
    match (&instance[id], results[id.index()].filter(|_| instance.computed()[id.index()])) {
        (_, Some(value)) | (&Expr::Const(value), _) => Tree::Const(value),
        (&Expr::Variable(index), _) => Tree::Variable(index, instance.ty(id)),
        (Expr::Op(op, args), _) => Tree::op(
            *op,
            instance.ty(id),
            args.iter().map(|&arg| tree(instance, arg, results)).collect(),
        ),
    }
}

/// Grows facts outward from `values`, for as long as they imply the guards.
fn widest_facts(instance: &Instance, values: &[Const]) -> Vec<Facts> {
    if instance.guards.is_empty() {
        return values.iter().map(|value| Facts::any(value.ty)).collect();
    }
    let mut facts: Vec<Facts> = values.iter().map(|&value| Facts::of_const(value)).collect();
    let open = || (0..values.len()).filter(|&index| !instance.variables[index].is_constant());
    let mut widen = |index: usize, more: Facts| {
        let old = facts[index];
        facts[index] = old.join(&more);
        if !facts[index].has_range_of(&old) && !implies_guards(instance, &facts) {
            facts[index] = old;
        }
    };
    // The variables take turns, so that a guard on two of them leaves room for both.
    for trial in trials(instance, values) {
        for index in open().filter(|&index| values[index].ty == trial.ty) {
            widen(index, Facts::of_const(trial));
        }
    }
    for index in open() {
        widen(index, Facts::any(values[index].ty));
    }
    for id in instance.ids() {
        if let Expr::Variable(index) = instance[id] {
            let is_uniform = instance.guards.contains(&Guard::Hint(Hint::Uniform, id));
            facts[index].uniformity =
                if is_uniform { Uniformity::Uniform } else { Uniformity::Varying };
        }
    }
    facts
}

/// The values at which a guard is likely to stop holding: edges, and the neighbours of each result.
fn trials(instance: &Instance, values: &[Const]) -> Vec<Const> {
    let mut trials = Vec::new();
    for ty in Ty::ALL.into_iter().filter(|&ty| values.iter().any(|value| value.ty == ty)) {
        trials.extend(edge_values(ty));
        if ty.is_int() {
            trials.extend(powers_and_masks(ty));
        }
    }
    for Const { ty, bits } in instance.evaluate(values).into_iter().flatten() {
        trials.extend([-1, 0, 1].map(|by| Const::new(ty, bits.wrapping_add_signed(by))));
    }
    trials
}

fn implies_guards(instance: &Instance, variables: &[Facts]) -> bool {
    let known = instance.deduce(variables);
    instance
        .guards
        .iter()
        .all(|guard| matches!(guard, Guard::Hint(..)) || guard.follows_from(&known))
}

impl std::fmt::Display for Case<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = |index: usize| &self.instance.variables[index].name;
        let [left, right] = &self.sides;
        let left_text = left.show(true, &|index, ty| format!("{}:{ty}", name(index)));
        write!(out, "{left_text} to {}", right.show(true, &|index, _| name(index).clone()))?;
        for (index, ty) in left.variables() {
            if !self.facts[index].has_range_of(&Facts::any(ty)) {
                write!(out, "; {} {}", name(index), self.facts[index])?;
            }
        }
        Ok(())
    }
}
