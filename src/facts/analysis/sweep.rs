//! The fixed point: sweeps down the dominator tree, under the conditions that guard each block.
//!
//! Each outermost loop settles before the code after it is visited, which then starts from narrowed
//! facts. A sweep computes again only what reads something that has changed.

use smallvec::{SmallVec, smallvec};

use super::definition::{of_leaf, of_node, without_analysis};
use super::guards::{Guard, operand_limits};
use super::lanes;
use super::layout::Layout;
use super::operands::GuardedOperands;
use super::refinements::Refinements;
use super::widen::Widening;
use crate::facts::{Facts, with_operands};
use crate::ir::{BlockId, Cfg, Function, Leaf, Source, Value};

/// After this many sweeps over a loop, its phis and those of its inner loops are taken to be anything.
const MAX_RISING_SWEEPS: u32 = 20;
const NARROWING_SWEEPS: u32 = 2;
/// How many values one condition may say something about.
const MAX_GUARD_STEPS: usize = 48;

/// What the last sweep found.
pub struct Settled {
    /// Each value at its home.
    pub facts: Vec<Facts>,
    pub operands: GuardedOperands,
    pub reached: Vec<bool>,
    pub taken: Vec<SmallVec<[BlockId; 2]>>,
}

/// How the phis of a loop follow their inputs.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Rising,
    GivingUp,
    Narrowing,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The sweeps that last computed it, and last changed it or a refinement of it, counted from one.
    computed: u32,
    changed: u32,
}

/// What taking an edge proves.
#[derive(Clone, Default)]
struct Passage {
    is_taken: bool,
    /// The sweep that worked it out, or zero while the edge's source is not reached.
    computed: u32,
    /// The values that its condition led to.
    read: SmallVec<[Value; 4]>,
    limits: Vec<(Value, Facts)>,
}

pub struct Sweep<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    layout: &'a Layout,
    found: Settled,
    progress: Vec<Progress>,
    refinements: Refinements,
    /// One for each of the layout's edges.
    passages: Vec<Passage>,
    /// For each input of a phi, what it hands over if its edge is taken.
    handed: Vec<Option<Facts>>,
    /// For each block, whether an input of its phis has changed since they were computed.
    has_news: Vec<bool>,
    widening: Widening,
    number: u32,
}

impl<'a> Sweep<'a> {
    pub fn new(function: &'a Function, cfg: &'a Cfg, layout: &'a Layout) -> Self {
        let found = Settled {
            facts: function.values().map(|value| without_analysis(function, value)).collect(),
            operands: GuardedOperands::new(function.value_count()),
            reached: vec![false; function.blocks.len()],
            taken: Vec::new(),
        };
        Self {
            function,
            cfg,
            layout,
            found,
            progress: vec![Progress::default(); function.value_count()],
            refinements: Refinements::new(function.value_count()),
            passages: vec![Passage::default(); layout.edges.len()],
            handed: vec![None; function.uses.len()],
            has_news: vec![true; function.blocks.len()],
            widening: Widening::new(function, layout),
            number: 0,
        }
    }

    pub fn settle(mut self) -> Settled {
        let Layout { order, stretches, .. } = self.layout;
        stretches.iter().for_each(|stretch| self.settle_stretch(&order[stretch.clone()]));
        for block in &self.layout.blocks {
            let taken = block.exits.clone().filter(|&edge| self.passages[edge].is_taken);
            self.found.taken.push(taken.map(|edge| self.layout.edges[edge].to).collect());
        }
        self.found
    }

    fn settle_stretch(&mut self, blocks: &[BlockId]) {
        self.refinements.move_to(blocks[0], self.cfg);
        let around = self.refinements.mark();
        self.sweep(blocks, Phase::Rising);
        if !blocks.iter().any(|block| self.layout.blocks[block.index()].is_header) {
            return;
        }
        let sweep_again = |this: &mut Self, phase: Phase| {
            this.refinements.undo(around);
            this.sweep(blocks, phase)
        };
        let revisit_phis =
            |this: &mut Self| blocks.iter().for_each(|block| this.has_news[block.index()] = true);
        if (1..MAX_RISING_SWEEPS).all(|_| sweep_again(self, Phase::Rising)) {
            revisit_phis(self);
            sweep_again(self, Phase::GivingUp);
        }
        revisit_phis(self);
        for _ in 0..NARROWING_SWEEPS {
            if !sweep_again(self, Phase::Narrowing) {
                break;
            }
        }
    }

    /// Visits each block once, and tells whether anything changed at the head of a loop.
    fn sweep(&mut self, blocks: &[BlockId], phase: Phase) -> bool {
        self.number += 1;
        let (layout, mut changed) = (self.layout, false);
        for &id in blocks {
            let block = &layout.blocks[id.index()];
            self.refinements.move_to(id, self.cfg);
            let was_reached = self.found.reached[id.index()];
            let is_reached = id.index() == 0
                || block.entries.iter().any(|&edge| self.passages[edge].is_taken)
                || block.is_header
                    && (phase == Phase::GivingUp || phase == Phase::Rising && was_reached);
            self.found.reached[id.index()] = is_reached;
            changed |= block.is_header && is_reached != was_reached;
            if is_reached {
                if std::mem::take(&mut self.has_news[id.index()]) {
                    for &phi in &block.phis {
                        changed |= self.update_phi(phi, block.is_header.then_some(phase));
                    }
                }
                if let Some(edge) = block.only_entry {
                    self.enter(edge, id);
                }
                block.values.iter().for_each(|&value| self.update(value));
            }
            block.exits.clone().for_each(|edge| self.follow(edge, id, is_reached));
        }
        changed
    }

    /// Notes whether control can take an edge out of `from`, and what it hands to phis.
    fn follow(&mut self, index: usize, from: BlockId, is_reached: bool) {
        let edge = &self.layout.edges[index];
        let Passage { computed, ref read, .. } = self.passages[index];
        if is_reached && (computed == 0 || read.iter().any(|&value| self.is_stale(value, computed)))
        {
            let passage = self.work_out(edge.guard.as_ref(), from);
            self.set_passage(index, passage);
        } else if !is_reached && computed != 0 {
            self.set_passage(index, Passage::default());
        }
        if edge.phi_inputs.is_empty() {
            return;
        }
        let (mark, is_taken) = (self.refinements.mark(), self.passages[index].is_taken);
        self.enter(index, from);
        for &input in &edge.phi_inputs {
            let handed = is_taken.then(|| self.current(self.function[input].value));
            self.has_news[edge.to.index()] |= self.handed[input.index()] != handed;
            self.handed[input.index()] = handed;
        }
        self.refinements.undo(mark);
    }

    fn work_out(&mut self, guard: Option<&Guard>, from: BlockId) -> Passage {
        let (mark, mut read) = (self.refinements.mark(), SmallVec::new());
        let is_taken = guard.is_none_or(|guard| self.assume(guard, from, &mut read));
        let limits = self.refinements.since(mark);
        self.refinements.undo(mark);
        Passage { is_taken, computed: self.number, read, limits }
    }

    fn set_passage(&mut self, edge: usize, new: Passage) {
        let old = &self.passages[edge];
        if old.limits != new.limits {
            for (value, _) in old.limits.iter().chain(&new.limits) {
                self.progress[value.index()].changed = self.number;
            }
        }
        self.passages[edge] = new;
    }

    /// Takes what an edge proves to hold where `from` dominates.
    fn enter(&mut self, edge: usize, from: BlockId) {
        for &(value, facts) in &self.passages[edge].limits {
            self.refinements.push(value, facts, from);
        }
    }

    /// Tells whether the phi heads a loop and changed.
    fn update_phi(&mut self, phi: Value, phase: Option<Phase>) -> bool {
        let Some(leaf) = self.function.as_leaf(phi) else { return false };
        let inputs = leaf.inputs().iter().filter_map(|input| self.handed[input.index()]);
        let joined = of_leaf(leaf, inputs.reduce(|a, b| a.join(&b)));
        let old = self.found.facts[phi.index()];
        let new = match phase {
            Some(Phase::GivingUp) => of_leaf(leaf, None),
            Some(Phase::Narrowing) => old.meet(&joined).unwrap_or(old),
            Some(Phase::Rising) if self.progress[phi.index()].computed > 0 => {
                self.widening.step(phi, &old, &old.join(&joined))
            }
            _ => joined,
        };
        self.store(phi, new) && phase.is_some()
    }

    fn update(&mut self, value: Value) {
        let function = self.function;
        if let Some(node) = function.as_node(value) {
            let since = self.progress[value.index()].computed;
            if since == 0 || self.has_stale_operand(value, since) {
                let facts = of_node(function, node, |arg| self.note_operand(value, arg));
                self.store(value, facts);
            }
        } else if let Some(leaf @ Leaf { source: Source::Lanes(op, inputs), .. }) =
            function.as_leaf(value)
        {
            let inputs = inputs.iter().map(|&input| self.current(function[input].value));
            let input = inputs.reduce(|a, b| a.join(&b));
            self.store(value, of_leaf(leaf, input.map(|input| lanes::combine(*op, input))));
        }
    }

    /// Whether [`Self::current`] may give something else for an operand than in sweep `since`.
    fn has_stale_operand(&self, value: Value, since: u32) -> bool {
        let has_changed = |value: &Value| self.progress[value.index()].changed > since;
        let mut operands = self.function.args(value).iter();
        operands.any(|arg| has_changed(arg) || self.function.args(*arg).iter().any(has_changed))
    }

    fn is_stale(&self, value: Value, since: u32) -> bool {
        self.progress[value.index()].changed > since || self.has_stale_operand(value, since)
    }

    fn note_operand(&mut self, user: Value, operand: Value) -> Facts {
        let facts = self.current(operand);
        let is_guarded = !facts.has_range_of(&self.found.facts[operand.index()]);
        self.found.operands.set(user, operand, is_guarded.then_some(facts));
        facts
    }

    fn store(&mut self, value: Value, facts: Facts) -> bool {
        let (old, progress) =
            (&mut self.found.facts[value.index()], &mut self.progress[value.index()]);
        let changed = progress.computed == 0 || *old != facts;
        *old = facts;
        progress.computed = self.number;
        if changed {
            progress.changed = self.number;
        }
        changed
    }

    /// The facts of a value under the conditions that name it.
    fn refined(&self, value: Value) -> Facts {
        *self.refinements.of(value).unwrap_or(&self.found.facts[value.index()])
    }

    /// The facts of a value under the conditions that name it or its operands.
    fn current(&self, value: Value) -> Facts {
        let facts = self.refined(value);
        let is_refined = |arg: &Value| self.refinements.of(*arg).is_some();
        match self.function.as_node(value).filter(|node| node.args.iter().any(is_refined)) {
            Some(node) => {
                let again = of_node(self.function, node, |arg| self.refined(arg));
                facts.with_range_of(&facts.meet(&again).unwrap_or(facts))
            }
            None => facts,
        }
    }

    /// Takes `guard` to hold where `from` dominates, and tells whether it can.
    /// The values that this depends on, through two levels of operands, are added to `read`.
    fn assume(&mut self, guard: &Guard, from: BlockId, read: &mut SmallVec<[Value; 4]>) -> bool {
        read.push(guard.subject());
        let Some(admitted) = guard.admitted(&self.current(guard.subject())) else { return false };
        let mut pending: SmallVec<[_; 8]> = smallvec![(guard.subject(), admitted)];
        for _ in 0..MAX_GUARD_STEPS {
            let Some((value, limit)) = pending.pop() else { break };
            // Each use of such a leaf may see another value.
            let is_unsteady =
                |leaf: &Leaf| leaf.flags.is_relaxed() || leaf.source == Source::Undefined;
            if self.function.as_leaf(value).is_some_and(is_unsteady) {
                continue;
            }
            let old = self.refined(value);
            let Some(new) = old.meet(&limit) else { return false };
            let node = self.function.as_node(value);
            if new.has_range_of(&old) || node.is_some_and(|node| node.flags.is_relaxed()) {
                continue;
            }
            self.refinements.push(value, old.with_range_of(&new), from);
            if let Some(node) = node {
                read.extend((value != guard.subject()).then_some(value));
                let limit = |args: &[Facts]| operand_limits(node, &new, args);
                let Some(limits) = with_operands(&node.args, |arg| self.current(arg), limit) else {
                    return false;
                };
                pending.extend(limits.into_iter().map(|(index, limit)| (node.args[index], limit)));
            }
        }
        true
    }
}
