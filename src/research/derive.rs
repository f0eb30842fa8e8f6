//! Whether a rule follows from a set of others.
//!
//! The engine reads guards from facts and computes with concrete constants. So each instance
//! is tried in a few cases, which fix its constants and give its other variables facts that imply the guards.

use serde::Serialize;

use super::tree::Tree;
use super::{Error, map};
use crate::batch::Pool;
use crate::egraph::{self, Budget, ClassId, Round, Saturated, Term};
use crate::facts::{self, Facts, Relation};
use crate::ir::{BlockId, Const, Def, Flags, Function, Point, Ty, Uniformity, Value};
use crate::prove::{Sampler, edge_values};
use crate::rules::{Expr, ExprId, Guard, Hint, Instance, Kind, Rule, RuleSet};

/// The choices of constants that are tried for each instance, and the draws that may go into finding them.
const CASES: usize = 8;
const DRAWS: usize = 4000;

/// Weakest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Derivation {
    /// Saturating the left side gives the right side.
    FromLeft,
    /// The sides meet when both are saturated.
    BothSides,
    /// No values were found that satisfy the guards.
    Untried,
    No,
}

impl Derivation {
    pub fn is_derived(self) -> bool {
        self <= Self::BothSides
    }
}

#[derive(Debug, Serialize)]
pub struct Answer {
    pub name: String,
    pub derivation: Derivation,
    /// The rules that fired, where it is derived.
    pub using: Vec<String>,
    /// A case that is not derived.
    pub gap: Option<String>,
}

/// Whether `rules` derive each of `goals`.
pub fn derive_all(rules: &RuleSet, goals: &[&Rule], pool: &Pool) -> Result<Vec<Answer>, Error> {
    map(pool, goals, |goal| Ok(derive(rules, goal)))
}

/// Whether the rest of `rules` derive each of `goals`.
pub fn derive_from_others(
    rules: &RuleSet,
    goals: &[&Rule],
    pool: &Pool,
) -> Result<Vec<Answer>, Error> {
    map(pool, goals, |goal| {
        let mut others = rules.clone();
        others.retain(|rule| rule.name != goal.name);
        Ok(derive(&others, goal))
    })
}

pub fn derive(rules: &RuleSet, goal: &Rule) -> Answer {
    let name = goal.name.clone();
    let round = if goal.kind == Kind::Real { Round::Algebra } else { Round::Exact };
    let (mut weakest, mut using) = (None, Vec::new());
    for instance in goal.instances() {
        let is_narrow = instance.ids().any(|id| instance.ty(id) == Ty::F16);
        if goal.kind == Kind::Real && is_narrow && !goal.any_precision {
            continue;
        }
        for case in cases(&instance, goal.kind) {
            let ways = [(false, Derivation::FromLeft), (true, Derivation::BothSides)];
            let found = ways.into_iter().find_map(|(seeded, derivation)| {
                Some((case.run(rules, round, seeded)?, derivation))
            });
            let Some((saturated, derivation)) = found else {
                let gap = Some(case.to_string());
                return Answer { name, derivation: Derivation::No, using: Vec::new(), gap };
            };
            using.extend(saturated.firings.keys().map(|&id| rules.rule(id).name.clone()));
            weakest = weakest.max(Some(derivation));
        }
    }
    using.sort();
    using.dedup();
    Answer { name, derivation: weakest.unwrap_or(Derivation::Untried), using, gap: None }
}

struct Case<'a> {
    instance: &'a Instance,
    sides: [Tree; 2],
    /// By variable.
    facts: Vec<Facts>,
}

fn cases(instance: &Instance, kind: Kind) -> Vec<Case<'_>> {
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
        let results = instance.evaluate(&values);
        let applies = instance.guards_hold(&results) && results[instance.left.index()].is_some();
        if !applies || values.iter().any(|value| value.is_nan()) {
            continue;
        }
        let sides = [instance.left, instance.right].map(|side| tree(instance, side, &results));
        if found.iter().all(|case| case.sides != sides) {
            found.push(Case { instance, sides, facts: widest_facts(instance, &values) });
        }
        if found.len() == wanted {
            break;
        }
        latest = Some(values);
    }
    found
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
    let landmarks = instance.evaluate(values).into_iter().flatten();
    let landmarks =
        landmarks.flat_map(|at| [!0, 0, 1].map(|by| Const::new(at.ty, at.bits.wrapping_add(by))));
    let mut trials: Vec<Const> = Vec::new();
    if instance.guards.is_empty() {
        return values.iter().map(|value| Facts::any(value.ty)).collect();
    }
    for ty in Ty::ALL.into_iter().filter(|&ty| open().any(|index| values[index].ty == ty)) {
        trials.extend(edge_values(ty));
        let bits = (0..ty.width()).flat_map(|bit| [1 << bit, ty.ones() >> bit]);
        trials.extend(bits.filter(|_| ty.is_int()).map(|bits| Const::new(ty, bits)));
    }
    for trial in trials.into_iter().chain(landmarks) {
        open()
            .filter(|&index| values[index].ty == trial.ty)
            .for_each(|index| widen(index, Facts::of_const(trial)));
    }
    open().for_each(|index| widen(index, Facts::any(values[index].ty)));
    for id in instance.ids() {
        if let Expr::Variable(index) = instance[id] {
            let is_uniform = instance.guards.contains(&Guard::Hint(Hint::Uniform, id));
            facts[index].uniformity =
                if is_uniform { Uniformity::Uniform } else { Uniformity::Varying };
        }
    }
    facts
}

fn implies_guards(instance: &Instance, variables: &[Facts]) -> bool {
    let mut known: Vec<Option<Facts>> = Vec::new();
    for id in instance.ids() {
        let deduce = |op, args: &[ExprId]| {
            let relation =
                if args.get(1) == args.first() { Relation::Same } else { Relation::Unrelated };
            let args: Vec<Facts> =
                args.iter().map(|arg| known[arg.index()]).collect::<Option<_>>()?;
            let constants: Option<Vec<Const>> = args.iter().map(Facts::as_const).collect();
            if let Some(constants) = constants {
                return crate::ir::evaluate(op, instance.ty(id), &constants).map(Facts::of_const);
            }
            let is_defined = !op.is_partial() || facts::is_defined_for(op, instance.ty(id), &args);
            is_defined.then(|| facts::transfer(op, instance.ty(id), Flags::NONE, &args, relation))
        };
        known.push(match &instance[id] {
            Expr::Variable(index) => Some(variables[*index]),
            Expr::Const(value) => Some(Facts::of_const(*value)),
            Expr::Op(op, args) => deduce(*op, args),
        });
    }
    instance.guards.iter().all(|&guard| {
        let operands = guard.operands();
        let ends = known[operands[0].index()].zip(known[operands[operands.len() - 1].index()]);
        matches!(guard, Guard::Hint(..))
            || ends.is_some_and(|(a, b)| egraph::is_implied(guard, &a, &b))
    })
}

impl Case<'_> {
    /// The e-graph, if the left side becomes the right in it.
    fn run(&self, rules: &RuleSet, round: Round, seeded: bool) -> Option<Saturated> {
        let (mut function, mut leaves) = (Function::default(), Vec::new());
        let [left, right] = [0, 1].map(|side| self.sides[side].build(&mut function, &mut leaves));
        for root in [left].into_iter().chain(seeded.then_some(right)) {
            function.add_use(root, Point::end_of(BlockId::default()), true);
        }
        let cfg = function.cfg();
        let mut analysis = facts::analyze(&function, &cfg);
        leaves.iter().for_each(|&(index, leaf)| analysis.suppose(leaf, self.facts[index]));
        let budget = Budget::default();
        let graph =
            egraph::saturate(&function, &cfg, &analysis, rules, round, &Ty::ALL, budget).ok()?;
        let lefts = stand_ins(&graph, graph.class_of[left.index()]?);
        let meets = |right| stand_ins(&graph, right).iter().any(|class| lefts.contains(class));
        let is_derived = holds(&graph, lefts[0], &function, right)
            || seeded && graph.class_of[right.index()].is_some_and(meets);
        is_derived.then_some(graph)
    }
}

/// `class`, and those that refine it.
fn stand_ins(graph: &Saturated, class: ClassId) -> Vec<ClassId> {
    let mut found = vec![class];
    let mut next = 0;
    while let Some(&class) = found.get(next) {
        for member in graph[class].members.iter().filter(|member| member.term == Term::Refine) {
            if !found.contains(&member.children[0]) {
                found.push(member.children[0]);
            }
        }
        next += 1;
    }
    found
}

/// Whether the expression of `value` can be extracted from `class`.
fn holds(graph: &Saturated, class: ClassId, function: &Function, value: Value) -> bool {
    let classes = stand_ins(graph, class);
    if graph.class_of[value.index()].is_some_and(|own| classes.contains(&own)) {
        return true;
    }
    let mut members = classes.iter().flat_map(|&class| &graph[class].members);
    graph[class].ty == function.ty(value)
        && members.any(|member| match (member.term, &function[value]) {
            (Term::Const(found), Def::Const(wanted)) => found.same(*wanted),
            (Term::Op { op, .. }, Def::Node(node)) if op == node.op => {
                (0..=usize::from(op.commutes())).any(|swap| {
                    let child = |at: usize| member.children[if at < 2 { at ^ swap } else { at }];
                    node.args
                        .iter()
                        .enumerate()
                        .all(|(at, &arg)| holds(graph, child(at), function, arg))
                })
            }
            _ => false,
        })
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
