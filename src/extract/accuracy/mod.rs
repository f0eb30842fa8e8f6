//! Vetoes inexact rewrites that would cost accuracy or remove a guard.
//!
//! Equality over the reals says nothing of cancellation, overflow or the sign
//! of a rounded square. So each move that is cheaper is also run on sample
//! inputs, against the original at double precision, and its ranges are
//! compared with the original's.

mod guards;
mod hashes;
mod samples;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::graph::Form;
use super::selection::{Mark, Selection};
use crate::egraph::{ClassId, Term};
use crate::facts::Facts;
use crate::ir::{Function, Source, Value};
pub use hashes::has_hash;
use samples::{COUNT, Samples};

/// An error is fine if it is this small beside the value...
const RELATIVE_ERROR: f64 = 1.0 / 65536.0;
/// ...or at most this many times the original's.
const ERROR_FACTOR: f64 = 8.0;
/// How many samples may miss both, over all moves in a function.
const ALLOWED_MISSES: u32 = COUNT as u32 / 100;
/// A change is followed through this many classes, and judged where it has got to.
const HORIZON: usize = 256;

/// Which program is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Run {
    /// The original, at double precision.
    Precise,
    Original,
    Current,
}

/// A class's samples, and its range as its form and operands give it.
#[derive(Clone)]
struct Outcome {
    samples: Samples,
    facts: Facts,
}

#[derive(Clone)]
struct Phi {
    class: ClassId,
    inputs: Vec<ClassId>,
    /// The position of its block.
    rank: u32,
    is_in_loop_header: bool,
}

pub struct Accuracy {
    outcomes: [FxHashMap<ClassId, Outcome>; 3],
    /// What feeds a hash, and must stay as written. Found when first needed.
    frozen: Option<FxHashSet<ClassId>>,
    /// What opaque arithmetic reads. It may amplify rounding, unseen.
    hidden: Vec<ClassId>,
    /// The float phis, in the order of their blocks.
    phis: Vec<Phi>,
    /// What flows into a phi, and so may reach anything.
    carried: FxHashSet<ClassId>,
    /// The samples that accepted moves have missed on.
    misses: Misses,
}

impl Accuracy {
    pub fn new(selection: &Selection<'_>, function: &Function) -> Self {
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
            outcomes: Default::default(),
            frozen: None,
            hidden,
            phis: float_phis(selection, function),
            carried,
            misses: Misses::default(),
        }
    }

    /// Whether the changes since `mark` may stay. If so, they become the current program.
    pub fn approves(&mut self, selection: &mut Selection<'_>, mark: Mark) -> bool {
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
        let mut replaced = Vec::new();
        let misses = self
            .follow(selection, &changed, &mut replaced)
            .filter(|misses| misses.count() <= ALLOWED_MISSES);
        selection.work += 8 * replaced.len() as u64;
        match misses {
            Some(misses) => self.misses = misses,
            None => {
                let current = &mut self.outcomes[Run::Current as usize];
                for (class, old) in replaced.into_iter().rev() {
                    match old {
                        Some(old) => current.insert(class, old),
                        None => current.remove(&class),
                    };
                }
            }
        }
        misses.is_some()
    }

    /// Gives each phi the samples of its inputs, so that zeros and infinities flow through it.
    fn sample_joins(&mut self, selection: &Selection<'_>) {
        for Phi { class: phi, inputs, rank, .. } in
            self.phis.clone().into_iter().filter(|phi| !phi.is_in_loop_header)
        {
            let inputs: Vec<Samples> = inputs
                .into_iter()
                .map(|input| self.outcome(selection, input, Run::Original, None).samples)
                .collect();
            let outcome = Outcome {
                samples: samples::pick(&inputs, rank.into()),
                facts: selection.graph[phi].facts,
            };
            self.outcomes
                .iter_mut()
                .for_each(|known| _ = known.entry(phi).or_insert(outcome.clone()));
        }
    }

    /// Recomputes the changed classes and their users. Gives the samples that miss, or `None` for a veto.
    fn follow(
        &mut self,
        selection: &Selection<'_>,
        changed: &[ClassId],
        replaced: &mut Vec<(ClassId, Option<Outcome>)>,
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
        let mut misses = self.misses;
        while let Some(Reverse((_, class))) = queue.pop() {
            let old = self.outcomes[Run::Current as usize].remove(&class);
            replaced.push((class, old.clone()));
            let new = self.outcome(selection, class, Run::Current, Some(replaced));
            if old.is_some_and(|old| {
                old.facts == new.facts
                    && old
                        .samples
                        .iter()
                        .zip(&*new.samples)
                        .all(|(a, b)| a.to_bits() == b.to_bits())
            }) {
                continue;
            }
            let state = selection.state(class);
            let original = self.outcome(selection, class, Run::Original, None);
            let is_at_horizon = replaced.len() > HORIZON;
            if (is_at_horizon || self.carried.contains(&class))
                && !guards::keeps_sign(&original.facts, &new.facts)
            {
                return None;
            }
            let mut is_observed = state.roots > 0 || is_at_horizon;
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
            if is_observed {
                misses.add(
                    &self.outcome(selection, class, Run::Precise, None).samples,
                    &original.samples,
                    &new.samples,
                )?;
                (misses.count() <= ALLOWED_MISSES).then_some(())?;
            }
        }
        Some(misses)
    }

    /// Evaluates a class, and first whichever operands are not known. Those are added to `log`.
    fn outcome(
        &mut self,
        selection: &Selection<'_>,
        root: ClassId,
        run: Run,
        mut log: Option<&mut Vec<(ClassId, Option<Outcome>)>>,
    ) -> Outcome {
        let known = &mut self.outcomes[run as usize];
        let mut stack = vec![root];
        while let Some(&class) = stack.last() {
            if known.contains_key(&class) {
                stack.pop();
                continue;
            }
            let (facts, forms) = (selection.graph[class].facts, &selection.graph[class].forms);
            let form = if run == Run::Current { selection.form(class) } else { &forms[0] };
            let children: &[ClassId] =
                if is_followed(selection, class, form) { &form.children } else { &[] };
            let waiting = stack.len();
            stack.extend(children.iter().filter(|child| !known.contains_key(child)));
            if stack.len() > waiting {
                continue;
            }
            let outcome = match (form.term, children) {
                (Term::Const(constant), _) => {
                    Outcome { samples: samples::constant(constant), facts }
                }
                (Term::Op { op, flags, .. }, [_, ..]) => {
                    let operands: SmallVec<[_; 3]> = children
                        .iter()
                        .map(|child| (selection.graph[*child].ty, known[child].samples.clone()))
                        .collect();
                    let samples = samples::apply(op, facts.ty(), &operands, run == Run::Precise);
                    let ranges: SmallVec<[Facts; 3]> =
                        children.iter().map(|child| known[child].facts).collect();
                    let facts = if run == Run::Precise {
                        facts
                    } else {
                        guards::range(op, facts.ty(), flags, children, &ranges)
                    };
                    Outcome { samples, facts }
                }
                (Term::Refine, [child]) => known[child].clone(),
                _ => Outcome { samples: samples::draw(&facts, class.0.into()), facts },
            };
            known.insert(class, outcome);
            log.iter_mut().filter(|_| class != root).for_each(|log| log.push((class, None)));
        }
        known[&root].clone()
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
            is_in_loop_header: cfg.innermost_loop(leaf.at.block) == Some(leaf.at.block),
        })
    };
    let mut phis: Vec<Phi> = function.values().filter_map(phi).collect();
    phis.sort_by_key(|phi| phi.rank);
    phis
}

fn is_followed(selection: &Selection<'_>, class: ClassId, form: &Form) -> bool {
    let ty = selection.graph[class].ty;
    match form.term {
        Term::Op { op, .. } => samples::is_followed(op, ty, selection.graph[form.children[0]].ty),
        Term::Refine => true,
        Term::Const(_) | Term::Leaf(_) => false,
    }
}

/// A set of samples.
#[derive(Clone, Copy, Default)]
struct Misses([u64; COUNT / 64]);

impl Misses {
    fn count(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Adds the samples on which `new` is too far off. Gives `None` if it has a new NaN or infinity.
    fn add(&mut self, precise: &Samples, original: &Samples, new: &Samples) -> Option<()> {
        for at in (0..COUNT).filter(|&at| new[at] != original[at] && !original[at].is_nan()) {
            let (precise, original, new) = (precise[at], original[at], new[at]);
            if new.is_nan() || new.is_infinite() && original.is_finite() && precise.is_finite() {
                return None;
            }
            let allowed =
                (RELATIVE_ERROR * precise.abs()).max(ERROR_FACTOR * (original - precise).abs());
            self.0[at / 64] |= u64::from((new - precise).abs() > allowed) << (at % 64);
        }
        Some(())
    }
}
