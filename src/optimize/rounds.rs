//! The steps that one function goes through.

use super::options::{FloatMode, Options};
use super::passes::Passes;
use super::report::Report;
use super::stopwatch::Phase;
use super::trace::{Event, Pass};
use crate::accuracy::{Fence, Promise, Prover};
use crate::cost::{Cost, INSTRUCTION, Priced, Target};
use crate::egraph::{self, Budget, Round, Saturated, Stop};
use crate::extract::{self, Candidates, Extracted, Judge, Search, Selection};
use crate::facts::Analyzer;
use crate::ir::{Cfg, Function, Op, Schedule, Ty, Uniformity, UseId};
use crate::preshader::{self, Builder, Inputs, Loads};
use crate::reassociate::reassociate;
use crate::transform::{Expansions, Purpose};
use crate::{schedule, transform};

/// Tidier code is no reason to round differently.
const LEAST_INEXACT_GAIN: Cost = INSTRUCTION / 2;
/// The exact round runs again while one-way steps expose more, up to this often.
const MAX_EXACT_ROUNDS: usize = 3;

pub struct Rounds<'a> {
    options: &'a Options,
    /// The types that new operations may use.
    types: &'a [Ty],
    name: &'a str,
    report: &'a mut Report,
    analyzer: Analyzer,
}

pub struct Outcome {
    pub schedule: Schedule,
    pub verdict: Verdict,
    /// What the function now reads from a preshader's block.
    pub loads: Loads,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    NoBetter,
    Cheaper,
    /// Something had to be lowered, or a position was split.
    Forced,
}

impl<'a> Rounds<'a> {
    /// For one function only, since its analysis is kept.
    pub fn new(
        options: &'a Options,
        types: &'a [Ty],
        name: &'a str,
        report: &'a mut Report,
    ) -> Self {
        Self { options, types, name, report, analyzer: Analyzer::default() }
    }

    /// What the function costs once a driver has spelled out its compound operations.
    pub fn price(&mut self, function: &Function) -> Cost {
        self.price_where(function, false)
    }

    /// If `is_hosted`, work on what the host knows is the host's.
    fn price_where(&mut self, function: &Function, is_hosted: bool) -> Cost {
        let analysis = self.options.timed(Phase::Facts, || self.analyzer.latest(function));
        self.options.timed(Phase::Price, || {
            let mut function = function.clone();
            transform::expand(&mut function, Purpose::Pricing);
            let priced = if is_hosted { Priced::new } else { Priced::on_device };
            priced(&function, &function.cfg(), analysis, &self.options.target).total
        })
    }

    /// Optimizes the function, whose source cost `before`. Fails only if it is not in SSA form.
    pub fn run(
        mut self,
        function: &mut Function,
        before: Cost,
        mut preshading: Option<(&Inputs, &mut Builder)>,
    ) -> Option<Outcome> {
        let options = self.options;
        let Target { has_scalar_bfe, has_vector_bfe, .. } = options.target;
        let is_lowered = self.passes(function).run(Pass::LowerExtracts, |function, analyzer| {
            transform::lower_bitfield_extracts(function, analyzer, !has_scalar_bfe, !has_vector_bfe)
        });
        let is_forced = is_lowered || options.scramble.is_some();
        let original = function.clone();
        self.passes(function).fold_branches();
        // A precise `x * 1.0` is a barrier, so it has to be seen before it is simplified away.
        let fence = (options.float != FloatMode::Exact).then(|| self.fence(function));
        self.passes(function).simplify_branches();
        if let Some(fence) = fence {
            self.rearrange_floats(function);
            self.step(|_| fence.remove(function));
        }
        self.passes(function).simplify_by_uses();
        self.saturate_exactly(function);
        // No rule sees through a table, so it comes last.
        self.passes(function).run(Pass::Tabulate, |function, analyzer| {
            transform::tabulate(function, analyzer, &options.target)
        });
        let untouched = preshading.as_ref().map(|(_, builder)| Builder::clone(builder));
        let mut loads = match &mut preshading {
            Some((inputs, builder)) => self.split(function, inputs, builder),
            None => Loads::new(),
        };

        let mut after = self.price_where(function, preshading.is_none());
        let mut placed = self.place(function);
        if placed.is_none() {
            self.note("its result was dropped: a chosen value was not available at a use");
        }
        if placed.is_none() || after > before && !is_forced {
            (*function, self.analyzer) = (original, Analyzer::default());
            if let Some(((_, builder), untouched)) = preshading.zip(untouched) {
                (*builder, loads) = (untouched, Loads::new());
            }
            options.record(|| Event::Reverted(function.clone()));
            after = self.price(function);
            placed = self.place(function);
        }
        let mut schedule = placed?;
        options.record(|| Event::Finished(function.clone(), [before, after]));
        if options.timed(Phase::Emit, || {
            schedule::unshare(function, &schedule, options.target.spare_registers)
        }) {
            schedule = self.place(function)?;
        }
        self.report.functions += 1;
        self.report.cost_before += before as f64 / INSTRUCTION as f64;
        self.report.cost_after += after as f64 / INSTRUCTION as f64;
        let verdict = if after < before { Verdict::Cheaper } else { Verdict::NoBetter };
        Some(Outcome {
            schedule,
            loads,
            verdict: if is_forced { Verdict::Forced } else { verdict },
        })
    }

    fn place(&mut self, function: &Function) -> Option<Schedule> {
        let (options, analysis) = (self.options, self.analyzer.latest(function));
        options.timed(Phase::Emit, || {
            let mut room = vec![options.target.spare_registers; function.blocks.len()];
            // A driver unrolls a loop that counts by constants, and then shares what it repeats.
            for phi in function.values().filter(|&value| analysis.covers(value)) {
                let leaf = function.as_leaf(phi).filter(|leaf| !leaf.inputs().is_empty());
                if let (Some(leaf), Uniformity::Constant) =
                    (leaf, analysis.everywhere(phi).uniformity)
                {
                    room[leaf.at.block.index()] = 0;
                }
            }
            schedule::place(function, &function.cfg(), room)
        })
    }

    fn split(&mut self, function: &mut Function, inputs: &Inputs, builder: &mut Builder) -> Loads {
        let options = self.options;
        let fence = self.fence(function);
        let mut loads = Loads::new();
        self.passes(function).run(Pass::Preshader, |function, analyzer| {
            let may_round = options.float != FloatMode::Exact;
            loads = preshader::split(function, inputs, &options.target, builder, may_round);
            fence.remove(function);
            // The price needs the facts of the new leaves.
            analyzer.current(function);
            true
        });
        loads
    }

    fn fence(&mut self, function: &mut Function) -> Fence {
        let promises = self.options.promises();
        self.step(|analyzer| Fence::raise(function, analyzer.current(function), promises))
    }

    fn passes<'b>(&'b mut self, function: &'b mut Function) -> Passes<'b> {
        Passes { function, analyzer: &mut self.analyzer, options: self.options }
    }

    /// Times work on facts that changes no operation.
    fn step<T>(&mut self, steps: impl FnOnce(&mut Analyzer) -> T) -> T {
        self.options.timed(Phase::Facts, || steps(&mut self.analyzer))
    }

    fn rearrange_floats(&mut self, function: &mut Function) {
        let promises = self.options.promises();
        // Flattening has made operations of phis.
        let fence = self.fence(function);
        self.passes(function).simplify_joins();
        if !function.values().any(|value| function.ty(value).is_float()) {
            return fence.remove(function);
        }
        let purpose = if promises.keeps(Promise::Cancellation) {
            Purpose::CarefulAlgebra
        } else {
            Purpose::Algebra
        };
        let mut expansions = Expansions::default();
        self.passes(function).run(Pass::Expand, |function, _| {
            expansions = transform::expand(function, purpose);
            true
        });
        self.round(function, Round::Algebra, self.options.effort);
        let arctangent = self.options.target.cost(Op::Atan2, Ty::F32);
        let mut passes = self.passes(function);
        passes.run(Pass::Contract, |function, _| transform::contract(function, expansions));
        if arctangent > transform::ARCTANGENT_LENGTH * INSTRUCTION {
            passes.run(Pass::ExpandArctangents, |it, _| transform::expand_arctangents(it));
        }
        self.step(|_| fence.remove(function));
    }

    fn saturate_exactly(&mut self, function: &mut Function) {
        let budget_stops = self.report.budget_stops;
        for repeat in 0..MAX_EXACT_ROUNDS {
            // Once is enough for regrouping.
            let effort = if repeat == 0 { self.options.effort } else { 0 };
            let is_refined = self.round(function, Round::Exact, effort);
            let is_constant = |used: UseId| function.as_const(function[used].value).is_some();
            let is_decided =
                function.blocks.iter().any(|block| block.exit.condition().is_some_and(is_constant));
            let is_folded = is_decided && self.passes(function).fold_branches();
            if !is_folded && !is_refined {
                break;
            }
        }
        self.report.budget_stops = self.report.budget_stops.min(budget_stops + 1);
    }

    fn note(&mut self, what: &str) {
        let note = format!("{}: {what}", self.name);
        if self.report.notes.last() != Some(&note) {
            self.report.notes.push(note);
        }
    }

    /// Saturates and extracts. Says whether a one-way step was taken.
    fn round(&mut self, function: &mut Function, round: Round, effort: u8) -> bool {
        let options @ Options { rules, .. } = self.options;
        let cfg = function.cfg();
        let Some(saturated) = self.saturate(function, &cfg, round) else { return false };
        let is_exact = round == Round::Exact;
        options.record(|| Event::Saturated(round, function.clone(), saturated.clone()));
        let phase = if is_exact { Phase::ExtractExact } else { Phase::ExtractAlgebra };
        let extracted =
            options.timed(phase, || self.extract(function, &cfg, &saturated, is_exact, effort));
        options.record(|| Event::Extracted(extracted.chosen.clone(), function.clone()));
        for (rule, count) in extracted.credits {
            let name = rule.map_or("regroup", |rule| &rules.rule(rule).name);
            *self.report.rules.entry(name.to_owned()).or_default() += count;
        }
        extracted.is_refined
    }

    fn extract(
        &self,
        function: &mut Function,
        cfg: &Cfg,
        saturated: &Saturated,
        is_exact: bool,
        effort: u8,
    ) -> Extracted {
        let options = self.options;
        let candidates = Candidates::new(function, cfg, saturated, &options.target);
        let mut selection = Selection::new(candidates, function);
        let before = selection.total();
        let mut prover = (!is_exact && options.promises().need_proof())
            .then(|| Prover::new(&selection, function, options.promises()));
        let mut search = Search::new(selection, prover.as_mut().map(|it| it as &mut dyn Judge));
        // Inexact forms need a proof, so they cannot be picked blindly.
        if let Some(seed) = options.scramble.filter(|_| is_exact) {
            search.scramble(seed);
        } else {
            search.improve();
            reassociate(&mut search, function, effort, is_exact);
        }
        let pays = is_exact || before - search.selection.total() >= LEAST_INEXACT_GAIN;
        let extracted = pays.then(|| extract::rebuild(function, saturated, &search.selection));
        if let Some(prover) = prover {
            options.record(|| Event::Refused(prover.refusals));
        }
        extracted.unwrap_or_default()
    }

    /// Gives nothing if facts contradict each other.
    fn saturate(&mut self, function: &Function, cfg: &Cfg, round: Round) -> Option<Saturated> {
        let Self { options, types, analyzer, .. } = self;
        let (analysis, phase) = options.timed(Phase::Facts, || match round {
            // It reads only the facts of leaves, which no step so far has changed.
            Round::Algebra => (analyzer.latest(function), Phase::SaturateAlgebra),
            Round::Exact => (analyzer.current(function), Phase::SaturateExact),
        });
        let log = options.trace.as_ref().map_or(0, |trace| trace.log_space);
        let keeps_values_apart = round == Round::Algebra && options.promises().need_proof();
        let budget = Budget { log, keeps_values_apart, ..Budget::default() };
        let result = options.timed(phase, || {
            egraph::saturate(function, cfg, analysis, &options.rules, round, types, budget)
        });
        match &result {
            Ok(Saturated { stop, .. }) if round == Round::Exact && *stop != Stop::Saturated => {
                self.report.budget_stops += 1;
                self.note(&format!(
                    "the budget ran out ({stop:?}), and the best program so far is used"
                ));
            }
            Ok(_) => {}
            Err(contradiction) => {
                self.report.contradictions += 1;
                self.note(&format!(
                    "a round was dropped, since a rule or an assumption is false: {contradiction}"
                ));
            }
        }
        result.ok()
    }
}
