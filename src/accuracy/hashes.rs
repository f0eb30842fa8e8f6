//! Finds what feeds a hash such as `fract(sin(x) * 43758.5)`.
//!
//! Its result is made of rounding errors, so no regrouping is accurate enough,
//! and the original's own error is too large to compare with.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Accuracy;
use super::runs::Run;
use super::samples::{self, COUNT, Regime};
use crate::egraph::ClassId;
use crate::extract::Selection;
use crate::extract::{Candidates, Form};
use crate::ir::{Function, Op};

/// An operand that is typically this far off, on inputs up to one, has lost its fraction.
const LOST_FRACTION: f64 = 1.0 / 8192.0;
/// A constant factor this large moves rounding errors into view; a wave needs less.
const LARGE_FACTOR: f64 = 1000.0;
const LARGE_FACTOR_OF_WAVE: f64 = 16.0;
const FACTOR_DEPTH: usize = 3;

fn original<'a>(graph: &'a Candidates<'_>, class: ClassId) -> &'a Form {
    &graph[class].forms[0]
}

/// Whether a function takes the fraction of a large multiple of something.
pub fn has_hash(function: &Function) -> bool {
    let operands = |value, op: Op| {
        function.as_node(value).filter(|node| node.op == op).map_or(&[][..], |node| &node.args)
    };
    let factors = function
        .values()
        .flat_map(|value| operands(value, Op::Fract))
        .flat_map(|&product| operands(product, Op::FMul));
    factors
        .filter_map(|&factor| function.as_const(factor))
        .any(|factor| factor.as_float().abs() >= LARGE_FACTOR)
}

impl Accuracy {
    /// The classes that must stay as written.
    pub(super) fn find_hashes(&mut self, selection: &Selection<'_>) -> FxHashSet<ClassId> {
        let graph = &selection.graph;
        let mut stack = std::mem::take(&mut self.hidden);
        for class in graph.ids() {
            let form = original(graph, class);
            if form.is_original
                && matches!(form.op(), Some(Op::Fract | Op::Floor | Op::FMod | Op::FRem))
                && (has_large_factor(graph, form.children[0])
                    || self.loses_fraction(selection, form.children[0]))
            {
                stack.push(class);
            }
        }
        let inputs: FxHashMap<ClassId, &[ClassId]> =
            self.phis.iter().map(|phi| (phi.class, &phi.inputs[..])).collect();
        let mut frozen = FxHashSet::default();
        while let Some(class) = stack.pop() {
            if graph[class].ty.is_float() && frozen.insert(class) {
                stack.extend(
                    original(graph, class)
                        .children
                        .iter()
                        .chain(inputs.get(&class).copied().unwrap_or_default()),
                );
            }
        }
        frozen
    }

    fn loses_fraction(&mut self, selection: &Selection<'_>, class: ClassId) -> bool {
        let [precise, rounded] = [Run::Precise, Run::Original]
            .map(|run| self.runs.outcome(selection, class, run).samples);
        let tame = (0..COUNT).filter(|&at| samples::regime(at) == Regime::Unit);
        let lost = tame.clone().filter(|&at| (precise[at] - rounded[at]).abs() > LOST_FRACTION);
        lost.count() * 3 > tame.count()
    }
}

fn has_large_factor(graph: &Candidates<'_>, class: ClassId) -> bool {
    let (mut largest, mut has_wave) = (0f64, false);
    let mut level = vec![class];
    for _ in 0..FACTOR_DEPTH {
        for form in std::mem::take(&mut level).into_iter().map(|class| original(graph, class)) {
            has_wave |= matches!(form.op(), Some(Op::Sin | Op::Cos | Op::Tan));
            if matches!(form.op(), Some(Op::FAdd | Op::FSub | Op::FMul | Op::FNeg | Op::FAbs)) {
                level.extend(form.children.iter().copied());
            }
            let factors = form.children.iter().filter(|_| form.op() == Some(Op::FMul));
            let constants = factors.filter_map(|&factor| graph[factor].constant);
            largest =
                constants.fold(largest, |largest, factor| largest.max(factor.as_float().abs()));
        }
    }
    largest >= if has_wave { LARGE_FACTOR_OF_WAVE } else { LARGE_FACTOR }
}
