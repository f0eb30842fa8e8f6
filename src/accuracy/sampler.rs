//! Vetoes inexact rewrites that would cost accuracy or remove a guard.
//!
//! Equality over the reals says nothing of cancellation, overflow or the sign
//! of a rounded square. So each move that is cheaper is also run on sample
//! inputs, against the original at double precision, and its ranges are
//! compared with the original's. The result is judged once more as a whole.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::guards;
use super::runs::{Outcome, Run, Runs, is_followed};
use super::samples::{self, COUNT, Samples};
use crate::egraph::ClassId;
use crate::extract::{Judge, Mark, Selection};
use crate::ir::{Function, Source, Value};

/// An error is fine if it is this small beside the value...
const RELATIVE_ERROR: f64 = 1.0 / 65536.0;
/// ...or at most this many times the original's.
const ERROR_FACTOR: f64 = 8.0;
/// How many samples may miss both, over all moves in a function.
const ALLOWED_MISSES: u32 = COUNT as u32 / 100;

pub(super) struct Phi {
    pub class: ClassId,
    pub inputs: Vec<ClassId>,
    /// The position of its block.
    rank: u32,
    is_in_loop_header: bool,
}

pub struct Accuracy {
    pub(super) runs: Runs,
    /// What feeds a hash, and must stay as written. Found when first needed.
    frozen: Option<FxHashSet<ClassId>>,
    /// What opaque arithmetic reads. It may amplify rounding, unseen.
    pub(super) hidden: Vec<ClassId>,
    /// The float phis, in the order of their blocks.
    pub(super) phis: Vec<Phi>,
    /// What flows into a phi, and so may reach anything.
    carried: FxHashSet<ClassId>,
    /// The samples that accepted moves have missed on.
    misses: Misses,
    /// A move is followed through this many classes, and judged where it has got to.
    horizon: usize,
    /// Some move was not followed to the end.
    was_cut_short: bool,
}

impl Accuracy {
    pub fn new(selection: &Selection<'_>, function: &Function, horizon: usize) -> Self {
        let inputs = function.uses.iter().filter(|used| !used.is_root);
        let carried =
            inputs.filter_map(|used| *selection.graph.class_of.get(used.value.index())?).collect();
        let operands = function.leaves.iter().flat_map(|leaf| match &leaf.source {
            Source::Opaque(operands) => &operands[..],
            _ => &[],
        });
        let hidden = operands
            .filter_map(|&used| *selection.graph.class_of.get(function[used].value.index())?)
            .collect();
        Self {
            runs: Runs::default(),
            frozen: None,
            hidden,
            phis: float_phis(selection, function),
            carried,
            misses: Misses::default(),
            horizon,
            was_cut_short: false,
        }
    }
}

impl Judge for Accuracy {
    fn approves(&mut self, selection: &mut Selection<'_>, mark: Mark) -> bool {
        let changed: Vec<ClassId> =
            selection.changed_since(mark).filter(|&class| selection.is_live(class)).collect();
        if self.frozen.is_none() {
            self.sample_joins(selection);
            self.frozen = Some(self.find_hashes(selection));
        }
        if changed
            .iter()
            .any(|class| self.frozen.as_ref().is_some_and(|frozen| frozen.contains(class)))
        {
            return false;
        }
        let misses = self.follow(selection, &changed, self.misses, self.horizon);
        selection.work += 8 * self.runs.changes() as u64;
        match misses {
            Some(misses) => {
                self.misses = misses;
                self.runs.commit();
                self.runs.trim(selection);
            }
            None => self.runs.undo(),
        }
        misses.is_some()
    }

    fn confirms(&mut self, selection: &Selection<'_>) -> bool {
        if !self.was_cut_short {
            return true;
        }
        let mut changed = selection.live_classes();
        changed.retain(|&class| selection.choice(class) != 0);
        self.runs.forget_current();
        self.follow(selection, &changed, Misses::default(), usize::MAX).is_some()
    }
}

impl Accuracy {
    /// Gives each phi the samples of its inputs, so that zeros and infinities flow through it.
    fn sample_joins(&mut self, selection: &Selection<'_>) {
        for phi in self.phis.iter().filter(|phi| !phi.is_in_loop_header) {
            let sample =
                |&input: &ClassId| self.runs.outcome(selection, input, Run::Original).samples;
            let inputs: Vec<Samples> = phi.inputs.iter().map(sample).collect();
            let samples = samples::pick(&inputs, phi.rank.into());
            self.runs
                .suppose(phi.class, &Outcome { samples, facts: selection.graph[phi.class].facts });
        }
    }

    /// Recomputes the changed classes and their users. Gives the samples that miss, or `None` for a veto.
    fn follow(
        &mut self,
        selection: &Selection<'_>,
        changed: &[ClassId],
        mut misses: Misses,
        horizon: usize,
    ) -> Option<Misses> {
        let mut queue: BinaryHeap<_> =
            changed.iter().map(|&class| Reverse((selection.state(class).height, class))).collect();
        let mut seen: FxHashSet<ClassId> = changed.iter().copied().collect();
        // What was dead may have been left with values of an older program.
        let mut stack: Vec<ClassId> = changed.to_vec();
        while let Some(class) = stack.pop() {
            for &child in &selection.form(class).children {
                if selection.was_revived(child) && seen.insert(child) {
                    queue.push(Reverse((selection.state(child).height, child)));
                    stack.push(child);
                }
            }
        }
        if seen.iter().any(|&class| guards::multiplies_squared_lengths(selection, class)) {
            return None;
        }
        // Misses at the horizon count against this move alone. Nothing reads those values, and
        // each partial sum cancels on other samples, so a long chain would use up the allowance.
        let mut charged = misses;
        let mut followed = 0;
        while let Some(Reverse((_, class))) = queue.pop() {
            let (new, is_changed) = self.runs.refresh(selection, class);
            if !is_changed {
                continue;
            }
            let state = selection.state(class);
            let original = self.runs.outcome(selection, class, Run::Original);
            followed += 1;
            let is_at_horizon = followed > horizon;
            self.was_cut_short |= is_at_horizon;
            if (is_at_horizon || self.carried.contains(&class))
                && !guards::keeps_sign(&original.facts, &new.facts)
            {
                return None;
            }
            let mut is_observed = state.roots > 0;
            for &user in &state.users {
                let form = selection.form(user);
                if !guards::is_kept(form, class, &original.facts, &new.facts) {
                    return None;
                }
                is_observed |= !is_followed(selection, user, form);
                if is_followed(selection, user, form) && !is_at_horizon && seen.insert(user) {
                    queue.push(Reverse((selection.state(user).height, user)));
                }
            }
            if (is_observed || is_at_horizon) && !samples::are_same(&original.samples, &new.samples)
            {
                let precise = self.runs.outcome(selection, class, Run::Precise);
                let found = Misses::of(&precise.samples, &original.samples, &new.samples)?;
                misses.add(found);
                (misses.count() <= ALLOWED_MISSES).then_some(())?;
                if is_observed {
                    charged.add(found);
                }
            }
        }
        Some(charged)
    }
}

fn float_phis(selection: &Selection<'_>, function: &Function) -> Vec<Phi> {
    let (cfg, class_of) = (selection.graph.cfg, selection.graph.class_of);
    let phi = |value: Value| {
        let leaf = function
            .as_leaf(value)
            .filter(|leaf| leaf.ty.is_float() && matches!(leaf.source, Source::Phi(_)))?;
        let inputs = function
            .reachable_inputs(leaf, cfg)
            .map(|input| class_of[function[input].value.index()]);
        Some(Phi {
            class: class_of[value.index()]?,
            inputs: inputs.collect::<Option<Vec<_>>>().filter(|inputs| !inputs.is_empty())?,
            rank: cfg.rank(leaf.at.block),
            is_in_loop_header: cfg.is_loop_header(leaf.at.block),
        })
    };
    let mut phis: Vec<Phi> = function.values().filter_map(phi).collect();
    phis.sort_by_key(|phi| phi.rank);
    phis
}

/// A set of samples.
#[derive(Clone, Copy, Default)]
struct Misses([u64; COUNT / 64]);

impl Misses {
    fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    /// The samples on which `new` is too far off, or `None` if it has a new NaN or infinity.
    fn of(precise: &Samples, original: &Samples, new: &Samples) -> Option<Self> {
        let (mut words, mut is_spoiled) = ([0; COUNT / 64], false);
        for at in 0..COUNT {
            let (precise, original, new) = (precise[at], original[at], new[at]);
            // No branches, since which samples differ cannot be predicted.
            let differs = (new != original) & !original.is_nan();
            is_spoiled |= differs
                & (new.is_nan() | new.is_infinite() & original.is_finite() & precise.is_finite());
            let allowed =
                (RELATIVE_ERROR * precise.abs()).max(ERROR_FACTOR * (original - precise).abs());
            words[at / 64] |= u64::from(differs & ((new - precise).abs() > allowed)) << (at % 64);
        }
        (!is_spoiled).then_some(Self(words))
    }
}
