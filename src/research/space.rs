//! Spaces of terms.

use serde::Serialize;

use super::condition::{Condition, Test};
use crate::ir::{Const, Op, Ty};

/// All well-typed terms over these parts.
#[derive(Clone, Debug, Default)]
pub struct Space {
    pub ops: Vec<Op>,
    pub types: Vec<Ty>,
    /// The types that have variables, and how many each has.
    pub inputs: Vec<Ty>,
    pub variables: usize,
    pub constants: Vec<Const>,
    /// The only operands for shift counts, and bitfield offsets and counts.
    pub counts: Vec<u32>,
    /// The most operations in a term.
    pub size: usize,
    /// Whether to look for equalities that hold only on ranges.
    pub guards: bool,
}

/// A space, as reports state it.
#[derive(Debug, Serialize)]
pub struct Description {
    pub ops: Vec<&'static str>,
    pub types: Vec<&'static str>,
    pub inputs: Vec<&'static str>,
    pub variables: usize,
    pub constants: Vec<String>,
    pub counts: Vec<u32>,
    pub size: usize,
    pub guards: bool,
}

impl Space {
    pub fn describe(&self) -> Description {
        Description {
            ops: self.ops.iter().map(|op| op.name()).collect(),
            types: self.types.iter().map(|ty| ty.name()).collect(),
            inputs: self.inputs.iter().map(|ty| ty.name()).collect(),
            variables: self.variables,
            constants: self.constants.iter().map(|value| format!("{value}:{}", value.ty)).collect(),
            counts: self.counts.clone(),
            size: self.size,
            guards: self.guards,
        }
    }

    pub(super) fn variable_types(&self) -> Vec<Ty> {
        self.inputs.iter().flat_map(|&ty| vec![ty; self.variables]).collect()
    }

    /// The conditions under which terms are compared, or `None` if there are more than `limit`.
    /// Each variable may have a lower bound and an upper bound, and may exclude NaN.
    pub(super) fn contexts(&self, limit: usize) -> Option<Vec<Vec<Condition>>> {
        let mut contexts = vec![Vec::new()];
        for (variable, ty) in self.variable_types().into_iter().enumerate() {
            let choices = if self.guards { self.tests(ty) } else { vec![Vec::new()] };
            let extend = |context: &Vec<Condition>, tests: &Vec<Test>| {
                let added = tests.iter().map(|&test| Condition { variable, test });
                context.iter().copied().chain(added).collect()
            };
            if contexts.len() * choices.len() > limit {
                return None;
            }
            contexts = (contexts.iter())
                .flat_map(|context| choices.iter().map(|tests| extend(context, tests)))
                .collect();
        }
        Some(contexts)
    }

    fn tests(&self, ty: Ty) -> Vec<Vec<Test>> {
        let limits =
            self.constants.iter().copied().filter(|value| value.ty == ty && !value.is_nan());
        let mut choices = vec![Vec::new()];
        if ty.is_int() {
            choices.push(vec![Test::AtLeast(Const::new(ty, 0))]);
            choices
                .extend(limits.filter(|high| high.bits != 0).map(|high| vec![Test::AtMost(high)]));
        } else if ty.is_float() {
            for low in limits.clone() {
                choices.extend([vec![Test::AtLeast(low)], vec![Test::AtMost(low)]]);
                let above = limits.clone().filter(|high| low.as_float() < high.as_float());
                choices.extend(above.map(|high| vec![Test::AtLeast(low), Test::AtMost(high)]));
            }
            let numbers =
                choices.clone().into_iter().map(|tests| [tests, vec![Test::NotNan]].concat());
            choices.extend(numbers);
        }
        choices
    }
}
