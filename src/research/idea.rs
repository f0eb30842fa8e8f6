//! An equality that test values suggest, on its way to being a rule.

use serde::Serialize;

use super::condition::{Condition, points};
use super::derive::{Derivation, derive};
use super::tree::{Tree, variable_name};
use crate::cost::{Cost, Target};
use crate::ir::{Const, Op, Ty};
use crate::prove::{Prover, SolverError};
use crate::rules::RuleSet;
use crate::sexp::datum;

/// The points at which a guard is tried for need.
const GUARD_POINTS: usize = 600;

/// Its variables are numbered in the order of the left side.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Idea {
    pub left: Tree,
    pub right: Tree,
    pub conditions: Vec<Condition>,
    pub one_way: bool,
}

/// A proved rule that the rule set lacks.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub name: String,
    /// A `rule` form.
    pub text: String,
    /// In instructions, for varying operands.
    pub saving: f64,
}

impl Idea {
    /// `None` if the right side has a variable that the left lacks.
    pub fn new(left: &Tree, right: &Tree, conditions: &[Condition]) -> Option<Self> {
        let order = left.variables();
        let rename = |old| order.iter().position(|variable| variable.0 == old);
        let renamed = |old: &Condition| Some(Condition { variable: rename(old.variable)?, ..*old });
        let mut conditions: Vec<Condition> = conditions.iter().filter_map(renamed).collect();
        conditions.sort();
        let (left, right) = (left.renamed(&rename)?, right.renamed(&rename)?);
        Some(Self { left, right, conditions, one_way: false })
    }

    pub fn types(&self) -> Vec<Ty> {
        let mut variables = self.left.variables();
        variables.sort();
        variables.into_iter().map(|(_, ty)| ty).collect()
    }

    pub fn constants(&self) -> Vec<Const> {
        self.left.constants().chain(self.right.constants()).collect()
    }

    /// Drops each condition that `holds` without.
    pub fn loosen(&mut self, mut holds: impl FnMut(&Self) -> bool) {
        for index in (0..self.conditions.len()).rev() {
            let dropped = self.conditions.remove(index);
            if !holds(self) {
                self.conditions.insert(index, dropped);
            }
        }
    }

    pub fn holds_at(&self, points: &[Vec<Const>]) -> bool {
        points.iter().all(|point| {
            let left = self.left.value(point);
            left.is_none() && self.one_way || left == self.right.value(point)
        })
    }

    pub fn seems_true(&self) -> bool {
        self.holds_at(&points(&self.types(), &self.conditions, &self.constants(), GUARD_POINTS))
    }

    pub fn saving(&self, target: &Target) -> Cost {
        self.left.price(target) - self.right.price(target)
    }

    pub fn text(&self, name: &str, types: bool) -> String {
        let typed = |index, ty| format!("{}:{ty}", variable_name(index));
        let plain = |index, _| variable_name(index);
        let left =
            if types { self.left.datum(true, &typed) } else { self.left.datum(false, &plain) };
        let (right, guards) =
            (self.right.datum(types, &plain), self.conditions.iter().map(Condition::guard));
        let keywords = [self.one_way.then_some(":one-way"), self.conditions.first().map(|_| ":if")];
        datum!("rule" name left right [keywords.iter().flatten()] [guards]).text()
    }

    /// The rule at these types alone.
    fn rule(&self) -> Option<RuleSet> {
        RuleSet::parse("ideas", &self.text("idea", true)).ok()
    }

    pub fn derivation(&self, rules: &RuleSet) -> Derivation {
        let derive = |ideas: RuleSet| Some(derive(rules, ideas.iter().next()?.1).derivation);
        self.rule().and_then(derive).unwrap_or(Derivation::No)
    }

    /// This idea, as an equality or else one way, if it is proved.
    pub fn prove(&self, prover: &Prover) -> Result<Option<Self>, SolverError> {
        for one_way in [false, true] {
            let idea = Self { one_way, ..self.clone() };
            if is_proved(prover, idea.rule())? {
                return Ok(Some(idea));
            }
        }
        Ok(None)
    }

    /// Names a proved idea, and states it for every width if that is proved too.
    pub fn finding(
        &self,
        taken: &RuleSet,
        prover: &Prover,
        target: &Target,
    ) -> Result<Finding, SolverError> {
        let stem = self.left.ops().map(Op::name).collect::<Vec<_>>().join("-");
        let is_free = |name: &String| taken.iter().all(|(_, rule)| rule.name != *name);
        let mut names = [stem.clone()].into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
        let name = names.find(is_free).unwrap_or_default();
        let general = RuleSet::parse("ideas", &self.text(&name, false)).ok();
        // Without its types, the text could read as some other rule.
        let general = general.filter(|rules| self.derivation(rules) != Derivation::No);
        let text = self.text(&name, !is_proved(prover, general)?);
        let saving = super::instructions(self.saving(target));
        Ok(Finding { name, text, saving })
    }
}

impl Finding {
    pub(super) fn add_to(&self, rules: &mut RuleSet) {
        rules.extend(&RuleSet::parse("found", &self.text).unwrap_or_default());
    }
}

fn is_proved(prover: &Prover, rules: Option<RuleSet>) -> Result<bool, SolverError> {
    let first = rules.as_ref().and_then(|rules| rules.iter().next());
    let Some((_, rule)) = first else { return Ok(false) };
    Ok(prover.verify(rule)?.is_proved())
}
