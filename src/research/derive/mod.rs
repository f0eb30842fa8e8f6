//! Whether a rule follows from a set of others.

mod cases;
mod reach;

use serde::Serialize;

use super::{Error, map};
use crate::batch::Pool;
use crate::egraph::{self, Budget, ClassId, Round, Saturated, Term};
use crate::facts;
use crate::ir::{BlockId, Def, Function, Point, Ty, Value};
use crate::optimize::Optimizer;
use crate::rules::{Kind, Rule, RuleSet};
use cases::{Case, cases, instances};
pub use reach::Reach;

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
    /// What the whole optimizer makes of the left side, if that was asked.
    pub optimizer: Option<Reach>,
}

#[derive(Debug, Serialize)]
pub struct Answers {
    pub asked: usize,
    pub derived: usize,
    pub rules: Vec<Answer>,
}

/// Whether the rules of `optimizer` derive each of `goals`, and whether it reaches their costs.
pub fn derive_all(optimizer: &Optimizer, goals: &[&Rule], pool: &Pool) -> Result<Answers, Error> {
    let answers = map(pool, goals, |goal| {
        let reach = Some(reach::reach(optimizer, goal));
        Ok(Answer { optimizer: reach, ..derive(&optimizer.options().rules, goal) })
    })?;
    let derived = answers.iter().filter(|answer| answer.derivation.is_derived()).count();
    Ok(Answers { asked: goals.len(), derived, rules: answers })
}

/// Those of `goals` that the rest of `rules` derive.
pub fn redundant(rules: &RuleSet, goals: &[&Rule], pool: &Pool) -> Result<Answers, Error> {
    let mut answers = map(pool, goals, |goal| {
        let mut others = rules.clone();
        others.retain(|rule| rule.name != goal.name);
        Ok(derive(&others, goal))
    })?;
    answers.retain(|answer| answer.derivation.is_derived());
    Ok(Answers { asked: goals.len(), derived: answers.len(), rules: answers })
}

pub fn derive(rules: &RuleSet, goal: &Rule) -> Answer {
    let name = goal.name.clone();
    let round = if goal.kind == Kind::Real { Round::Algebra } else { Round::Exact };
    let (mut weakest, mut using) = (None, Vec::new());
    for instance in instances(goal) {
        for case in cases(&instance, goal.kind) {
            let ways = [(false, Derivation::FromLeft), (true, Derivation::BothSides)];
            let found = ways.into_iter().find_map(|(seeded, derivation)| {
                Some((case.run(rules, round, seeded)?, derivation))
            });
            let Some((saturated, derivation)) = found else {
                let gap = Some(case.to_string());
                return Answer {
                    name,
                    derivation: Derivation::No,
                    using: Vec::new(),
                    gap,
                    optimizer: None,
                };
            };
            using.extend(saturated.firings.keys().map(|&id| rules.rule(id).name.clone()));
            weakest = weakest.max(Some(derivation));
        }
    }
    using.sort();
    using.dedup();
    Answer {
        name,
        derivation: weakest.unwrap_or(Derivation::Untried),
        using,
        gap: None,
        optimizer: None,
    }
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
