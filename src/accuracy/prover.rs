//! Judges the moves of a search: each changed value needs a proof against its source.
//!
//! A proof draws only on roundings that reach nothing but its own root, so no budget is spent
//! twice, and the factor does not compound from move to move or from value to value.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::promise::{Promise, Promises};
use super::proof::{Failure, prove};
use super::source::Source;
use super::window::{Program, Window};
use crate::cost::Cost;
use crate::egraph::ClassId;
use crate::extract::{Judge, Mark, Selection};
use crate::ir::Function;

/// How many leaves are opened in turn, when one side reads through what the other reads whole.
const MAX_FORCED_LEAVES: usize = 3;
/// One proof takes about as long as the search needs to visit this many classes.
const WORK_PER_PROOF: u64 = 64;

/// The cheapest form of a value that was refused.
#[derive(Clone, Copy, Debug)]
pub struct Refusal {
    pub promise: Promise,
    pub saving: Cost,
}

pub struct Prover {
    promises: Promises,
    source: Source,
    /// For each class, the changed classes whose proofs have read it.
    readers: FxHashMap<ClassId, SmallVec<[ClassId; 2]>>,
    /// For each changed class, the roundings of its value that its proof left over.
    spare: FxHashMap<ClassId, f64>,
    pub refusals: BTreeMap<ClassId, Refusal>,
}

/// The leftover roundings of a proof, and the classes that it read.
type Proof = (f64, Vec<ClassId>);

impl Prover {
    /// `selection` is still the original program.
    pub fn new(selection: &Selection<'_>, function: &Function, promises: Promises) -> Self {
        let (readers, spare, refusals) = Default::default();
        Self { promises, source: Source::new(selection, function), readers, spare, refusals }
    }

    fn prove(
        &self,
        selection: &Selection<'_>,
        root: ClassId,
        fresh: &BTreeMap<ClassId, Proof>,
    ) -> Result<Proof, Promise> {
        let spare = &|class: ClassId| {
            fresh
                .get(&class)
                .map(|proof| proof.0)
                .or(self.spare.get(&class).copied())
                .unwrap_or(0.0)
        };
        let program = Program { selection, source: &self.source, promises: self.promises, spare };
        let mut forced = Vec::new();
        while forced.len() <= MAX_FORCED_LEAVES {
            let mut window = Window::new(program, root, &forced)?;
            let culprits = match prove(std::mem::take(&mut window.rewrite), self.promises) {
                Ok(spare) => return Ok((spare, window.read)),
                Err(Failure::Breaks(promise)) => return Err(promise),
                Err(Failure::Differs(leaves)) => {
                    leaves.factors().map(|(leaf, _)| window.leaves[leaf])
                }
            };
            let Some(highest) = culprits.filter(|&leaf| window.can_open(leaf)).max() else { break };
            forced.push(highest);
        }
        Err(Promise::Error)
    }

    /// Proves the changed classes among `pending`, and all whose proofs read one of those.
    fn prove_all(
        &mut self,
        selection: &mut Selection<'_>,
        mut pending: BTreeSet<ClassId>,
    ) -> Result<(), (ClassId, Promise)> {
        let readers = |class: &ClassId| self.readers.get(class).into_iter().flatten().copied();
        pending.extend(Vec::from_iter(pending.iter().flat_map(readers)));
        let mut fresh = BTreeMap::new();
        // Operands first, since a proof may use what that of a leaf has left over.
        while let Some(root) = pending.pop_first() {
            if self.source.get(root).is_some()
                && selection.is_live(root)
                && selection.choice(root) != 0
            {
                selection.work += WORK_PER_PROOF;
                let proof =
                    self.prove(selection, root, &fresh).map_err(|promise| (root, promise))?;
                if self.spare.get(&root).is_some_and(|&known| proof.0 < known) {
                    pending.extend(readers(&root).filter(|&reader| reader > root));
                }
                fresh.insert(root, proof);
            }
        }
        for (root, (spare, read)) in fresh {
            self.spare.insert(root, spare);
            for class in read {
                let readers = self.readers.entry(class).or_default();
                readers.extend((!readers.contains(&root)).then_some(root));
            }
        }
        Ok(())
    }
}

impl Judge for Prover {
    fn approves(&mut self, selection: &mut Selection<'_>, mark: Mark) -> bool {
        let mut stack: Vec<ClassId> =
            selection.changed_since(mark).filter(|&it| selection.is_live(it)).collect();
        let mut moved = BTreeSet::new();
        while let Some(class) = stack.pop() {
            if moved.insert(class) {
                stack.extend(
                    selection.form(class).children.iter().filter(|&&it| selection.was_revived(it)),
                );
            }
        }
        let Err((class, promise)) = self.prove_all(selection, moved) else { return true };
        let refusal = Refusal { promise, saving: mark.cost - selection.total() };
        let best = self.refusals.entry(class).or_insert(refusal);
        if refusal.saving > best.saving {
            *best = refusal;
        }
        false
    }
}
