//! The one-way steps between the rounds, in their order.

use super::options::Options;
use super::stopwatch::Phase;
use super::trace::{Event, Pass};
use crate::facts::Analyzer;
use crate::ir::Function;
use crate::transform;

/// The most operations that the arms of a branch may have for it to become selects.
const FLATTENED_OPERATIONS: usize = 8;
const MAX_FLATTENED_DEPTH: usize = 4;

pub struct Passes<'a> {
    pub function: &'a mut Function,
    pub analyzer: &'a mut Analyzer,
    pub options: &'a Options,
}

impl Passes<'_> {
    /// Times and traces a step, and says whether it changed anything.
    pub fn run(
        &mut self,
        pass: Pass,
        step: impl FnOnce(&mut Function, &mut Analyzer) -> bool,
    ) -> bool {
        let Self { function, analyzer, options } = self;
        let is_changed = options.timed(Phase::Facts, || step(function, analyzer));
        if is_changed && options.trace.as_ref().is_some_and(|trace| trace.log_space > 0) {
            options.record(|| Event::Passed(pass, function.clone()));
        }
        is_changed
    }

    pub fn fold_branches(&mut self) -> bool {
        self.run(Pass::FoldBranches, transform::fold_branches)
    }

    fn decide(&mut self) -> bool {
        let rules = &self.options.rules;
        self.run(Pass::Decide, |function, analyzer| transform::decide(function, analyzer, rules))
    }

    pub fn simplify_branches(&mut self) {
        let cfg = self.function.cfg();
        let has_loops = cfg.order.iter().any(|&block| cfg.is_loop_header(block));
        if has_loops && self.run(Pass::DropLoopGuards, transform::drop_loop_guards) {
            self.fold_branches();
        }
        if has_loops && self.run(Pass::EndSingleTrips, transform::end_single_trips) {
            self.fold_branches();
        }
        if self.decide() {
            self.fold_branches();
        }
        for _ in 0..MAX_FLATTENED_DEPTH {
            if !self
                .run(Pass::Flatten, |it, _| transform::flatten_branches(it, FLATTENED_OPERATIONS))
            {
                break;
            }
        }
        self.run(Pass::MergeTwinPhis, |function, _| transform::merge_twin_phis(function));
        if has_loops {
            if self.function.has_open_skeleton {
                self.run(Pass::SplitCounters, transform::split_counters);
            }
            self.run(Pass::SplitShifts, transform::split_shifts);
        }
    }

    /// The steps that move float operations across phis.
    pub fn simplify_joins(&mut self) {
        if self.function.has_open_skeleton
            && self.run(Pass::LiftFlags, |it, _| transform::lift_flags_through_phis(it))
                | self.run(Pass::SinkLikeArms, transform::sink_like_arms)
        {
            // The round needs the facts of the new phis.
            self.options.timed(Phase::Facts, || self.analyzer.current(self.function));
        }
    }

    /// The steps that depend on what a value's users make of it, which no e-graph can.
    pub fn simplify_by_uses(&mut self) {
        let Options { rules, target, .. } = self.options;
        if self.run(Pass::Strengthen, |it, analyzer| transform::strengthen(it, analyzer, rules)) {
            self.decide();
        }
        self.run(Pass::PruneMinMax, transform::prune_min_max);
        self.run(Pass::DropUnusedBits, |function, analyzer| {
            transform::drop_unused_bits(function, analyzer, rules, target)
        });
    }
}
