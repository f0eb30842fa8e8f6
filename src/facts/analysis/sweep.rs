//! The fixed point: sweeps down the dominator tree, under the conditions that guard each block.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::guards::{Guard, operand_limits};
use super::layout::Layout;
use super::widen::Widening;
use super::{lanes, of_leaf, of_node, without_analysis};
use crate::facts::Facts;
use crate::ir::{BlockId, Cfg, Function, Leaf, Source, Value};

/// After this many sweeps, every loop's phis are taken to be anything.
const MAX_RISING_SWEEPS: u32 = 20;
const NARROWING_SWEEPS: u32 = 2;
/// How many values one condition may say something about.
const MAX_GUARD_STEPS: usize = 48;

/// What the last sweep found.
pub struct Settled {
    /// Each value at its home.
    pub facts: Vec<Facts>,
    pub operands: FxHashMap<(Value, Value), Facts>,
    pub uses: Vec<Option<Facts>>,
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

/// Something that a condition says about a value, in the blocks that `from` dominates.
struct Refinement {
    value: Value,
    facts: Facts,
    from: BlockId,
    /// The refinement of the same value that this one hides.
    hidden: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The sweeps that last computed it and last changed it, counted from one.
    computed: u32,
    changed: u32,
    /// Its innermost refinement.
    refinement: Option<u32>,
    /// Some condition has spoken of it, so it can change without `facts` changing.
    is_guarded: bool,
}

pub struct Sweep<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    layout: &'a Layout,
    found: Settled,
    progress: Vec<Progress>,
    refinements: Vec<Refinement>,
    /// For each block and each of its edges, whether control can take it.
    is_taken: Vec<SmallVec<[bool; 2]>>,
    widening: Widening,
    number: u32,
}

impl<'a> Sweep<'a> {
    pub fn new(function: &'a Function, cfg: &'a Cfg, layout: &'a Layout) -> Self {
        let found = Settled {
            facts: function.values().map(|value| without_analysis(function, value)).collect(),
            operands: FxHashMap::default(),
            uses: vec![None; function.uses.len()],
            reached: vec![false; function.blocks.len()],
            taken: Vec::new(),
        };
        let untaken =
            layout.blocks.iter().map(|block| SmallVec::from_elem(false, block.edges.len()));
        Self {
            function,
            cfg,
            layout,
            found,
            progress: vec![Progress::default(); function.value_count()],
            refinements: Vec::new(),
            is_taken: untaken.collect(),
            widening: Widening::new(function, layout),
            number: 0,
        }
    }

    pub fn settle(mut self) -> Settled {
        self.sweep(Phase::Rising);
        if self.layout.blocks.iter().any(|block| block.is_header) {
            if (1..MAX_RISING_SWEEPS).all(|_| self.sweep(Phase::Rising)) {
                self.sweep(Phase::GivingUp);
            }
            for _ in 0..NARROWING_SWEEPS {
                if !self.sweep(Phase::Narrowing) {
                    break;
                }
            }
        }
        for (block, is_taken) in self.layout.blocks.iter().zip(&self.is_taken) {
            let taken = block.edges.iter().zip(is_taken).filter(|edge| *edge.1);
            self.found.taken.push(taken.map(|edge| edge.0.to).collect());
        }
        self.found
    }

    /// Visits every block once, and tells whether anything changed at the head of a loop.
    fn sweep(&mut self, phase: Phase) -> bool {
        self.number += 1;
        let (layout, mut changed) = (self.layout, false);
        for &id in &layout.order {
            let block = &layout.blocks[id.index()];
            while self.refinements.last().is_some_and(|last| !self.cfg.dominates(last.from, id)) {
                self.forget(self.refinements.len() - 1);
            }
            let was_reached = self.found.reached[id.index()];
            let is_reached = id.index() == 0
                || block.entries.iter().any(|&(from, edge)| self.is_taken[from.index()][edge])
                || block.is_header
                    && (phase == Phase::GivingUp || phase == Phase::Rising && was_reached);
            self.found.reached[id.index()] = is_reached;
            changed |= block.is_header && is_reached != was_reached;
            if is_reached {
                for &phi in &block.phis {
                    changed |= self.update_phi(phi, block.is_header.then_some(phase));
                }
                if let Some(guard) = &block.guard {
                    self.assume(guard, id);
                }
                block.values.iter().for_each(|&value| self.update(value));
            }
            self.read_uses(id, is_reached);
        }
        self.forget(0);
        changed
    }

    /// Notes what the uses in a block read, and which of its edges control can take.
    fn read_uses(&mut self, id: BlockId, is_reached: bool) {
        let (function, block) = (self.function, &self.layout.blocks[id.index()]);
        for &used in &block.uses {
            self.found.uses[used.index()] = is_reached.then(|| self.current(function[used].value));
        }
        for (position, edge) in block.edges.iter().enumerate() {
            let mark = self.refinements.len();
            let is_taken =
                is_reached && edge.guard.as_ref().is_none_or(|guard| self.assume(guard, id));
            self.is_taken[id.index()][position] = is_taken;
            for &input in &edge.phi_inputs {
                self.found.uses[input.index()] =
                    is_taken.then(|| self.current(function[input].value));
            }
            self.forget(mark);
        }
    }

    /// Tells whether the phi heads a loop and changed.
    fn update_phi(&mut self, phi: Value, phase: Option<Phase>) -> bool {
        let Some(leaf) = self.function.as_leaf(phi) else { return false };
        let inputs = leaf.inputs().iter().filter_map(|input| self.found.uses[input.index()]);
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
            let is_stale = |arg: &Value| {
                self.progress[arg.index()].changed > since
                    || self.is_guarded(*arg)
                    || function.args(*arg).iter().any(|&deeper| self.is_guarded(deeper))
            };
            if since == 0 || node.args.iter().any(is_stale) {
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

    fn is_guarded(&self, value: Value) -> bool {
        self.progress[value.index()].is_guarded
    }

    fn note_operand(&mut self, user: Value, operand: Value) -> Facts {
        let facts = self.current(operand);
        if !facts.has_range_of(&self.found.facts[operand.index()]) {
            self.found.operands.insert((user, operand), facts);
        } else if self.number > 1 {
            self.found.operands.remove(&(user, operand));
        }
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
        match self.progress[value.index()].refinement {
            Some(at) => self.refinements[at as usize].facts,
            None => self.found.facts[value.index()],
        }
    }

    /// The facts of a value under the conditions that name it or its operands.
    fn current(&self, value: Value) -> Facts {
        let facts = self.refined(value);
        let is_refined = |arg: &Value| self.progress[arg.index()].refinement.is_some();
        match self.function.as_node(value).filter(|node| node.args.iter().any(is_refined)) {
            Some(node) => {
                let again = of_node(self.function, node, |arg| self.refined(arg));
                facts.with_range_of(&facts.meet(&again).unwrap_or(facts))
            }
            None => facts,
        }
    }

    /// Takes `guard` to hold where `from` dominates, and tells whether it can.
    fn assume(&mut self, guard: &Guard, from: BlockId) -> bool {
        let Some(admitted) = guard.admitted(&self.current(guard.subject())) else { return false };
        let mut pending: SmallVec<[_; 8]> = SmallVec::from_elem((guard.subject(), admitted), 1);
        for _ in 0..MAX_GUARD_STEPS {
            let Some((value, limit)) = pending.pop() else { break };
            // Each use of such a leaf may see another value.
            let is_unsteady = |leaf: &Leaf| leaf.relaxed || leaf.source == Source::Undefined;
            if self.function.as_leaf(value).is_some_and(is_unsteady) {
                continue;
            }
            let old = self.refined(value);
            let Some(new) = old.meet(&limit) else { return false };
            let node = self.function.as_node(value);
            if new.has_range_of(&old) || node.is_some_and(|node| node.flags.is_relaxed()) {
                continue;
            }
            let progress = &mut self.progress[value.index()];
            let hidden = progress.refinement.replace(self.refinements.len() as u32);
            progress.is_guarded = true;
            self.refinements.push(Refinement {
                value,
                facts: old.with_range_of(&new),
                from,
                hidden,
            });
            if let Some(node) = node {
                let args: SmallVec<[Facts; 4]> =
                    node.args.iter().map(|&arg| self.current(arg)).collect();
                let Some(limits) = operand_limits(node, &new, &args) else { return false };
                pending.extend(limits.into_iter().map(|(index, limit)| (node.args[index], limit)));
            }
        }
        true
    }

    /// Drops all refinements but the first `kept`.
    fn forget(&mut self, kept: usize) {
        for refinement in self.refinements.drain(kept..).rev() {
            self.progress[refinement.value.index()].refinement = refinement.hidden;
        }
    }
}
