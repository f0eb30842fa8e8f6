//! The steps that one function goes through.

use super::{Event, FloatMode, Options, Report};
use crate::egraph::{self, Budget, Round, Saturated, Stop};
use crate::extract::{self, Strategy};
use crate::ir::{Function, Schedule, Ty, UseId};
use crate::target::{Cost, INSTRUCTION};
use crate::{facts, transform};

/// The exact round runs again while one-way steps expose more, up to this often.
const MAX_EXACT_ROUNDS: usize = 3;
/// The most operations that the arms of a branch may have for it to become selects.
const FLATTENED_OPERATIONS: usize = 6;
const MAX_FLATTENED_DEPTH: usize = 4;

/// Judging accuracy keeps 12 KiB of samples for each float.
const MAX_SAMPLED_FLOATS: usize = 20_000;

pub struct Rounds<'a> {
    pub options: &'a Options,
    /// The types that new operations may use.
    pub types: &'a [Ty],
    pub name: &'a str,
    pub report: &'a mut Report,
}

pub struct Outcome {
    pub schedule: Schedule,
    /// It is cheaper, or something had to be lowered.
    pub is_better: bool,
}

impl Rounds<'_> {
    /// What a function costs once a driver has spelled out its compound operations.
    pub fn price(&self, function: &Function) -> Cost {
        let mut function = function.clone();
        transform::expand(&mut function);
        let cfg = function.cfg();
        let classes = Saturated::unchanged(&function, &cfg, &facts::analyze(&function, &cfg));
        extract::price(&function, &cfg, &classes, &self.options.target)
    }

    /// Optimizes a function that cost `before`. Fails only if it is not in SSA form.
    pub fn run(&mut self, function: &mut Function, before: Cost) -> Option<Outcome> {
        let target = &self.options.target;
        let is_lowered = transform::lower_bitfield_extracts(
            function,
            !target.has_scalar_bfe,
            !target.has_vector_bfe,
        );
        let original = function.clone();
        self.simplify(function);
        for _ in 0..MAX_FLATTENED_DEPTH {
            if !transform::flatten_branches(function, FLATTENED_OPERATIONS) {
                break;
            }
        }
        if self.options.float == FloatMode::Module && self.is_small_enough_to_sample(function) {
            let expansions = transform::expand(function);
            self.round(function, Round::Algebra, self.options.effort);
            transform::contract(function, expansions);
        }
        if transform::strengthen(function) {
            transform::decide(function);
        }
        transform::prune_min_max(function);
        transform::drop_unused_bits(function);
        let budget_stops = self.report.budget_stops;
        for repeat in 0..MAX_EXACT_ROUNDS {
            // Once is enough for regrouping.
            let effort = if repeat == 0 { self.options.effort } else { 0 };
            let is_refined = self.round(function, Round::Exact, effort);
            let is_constant = |used: UseId| function.as_const(function[used].value).is_some();
            let is_decided =
                function.blocks.iter().any(|block| block.exit.condition().is_some_and(is_constant));
            if !(is_decided && transform::fold_branches(function) || is_refined) {
                break;
            }
        }
        self.report.budget_stops = self.report.budget_stops.min(budget_stops + 1);

        let mut after = self.price(function);
        let is_forced = is_lowered || self.options.scramble.is_some();
        let schedule = match extract::place(function, &function.cfg()) {
            Some(schedule) if after <= before || is_forced => schedule,
            placed => {
                if placed.is_none() {
                    self.note("its result was dropped: a chosen value was not available at a use");
                }
                *function = original;
                after = self.price(function);
                extract::place(function, &function.cfg())?
            }
        };
        self.options.record(|| Event::Finished(function.clone()));
        let is_unshared = transform::unshare(function, &schedule);
        let schedule =
            if is_unshared { extract::place(function, &function.cfg())? } else { schedule };
        self.report.functions += 1;
        self.report.cost_before += before as f64 / INSTRUCTION as f64;
        self.report.cost_after += after as f64 / INSTRUCTION as f64;
        Some(Outcome { schedule, is_better: after < before || is_forced })
    }

    fn is_small_enough_to_sample(&mut self, function: &Function) -> bool {
        let live = function.live_values(&function.cfg());
        let floats =
            function.values().filter(|&value| live[value.index()] && function.ty(value).is_float());
        let fits = floats.count() <= MAX_SAMPLED_FLOATS;
        if !fits {
            self.note(&format!(
                "it has over {MAX_SAMPLED_FLOATS} float values, so only bit-exact rules are used"
            ));
        }
        fits
    }

    fn simplify(&mut self, function: &mut Function) {
        transform::fold_branches(function);
        if transform::decide(function) {
            transform::fold_branches(function);
        }
    }

    fn note(&mut self, what: &str) {
        let note = format!("{}: {what}", self.name);
        if self.report.notes.last() != Some(&note) {
            self.report.notes.push(note);
        }
    }

    /// Saturates and extracts. Says whether a one-way step was taken.
    fn round(&mut self, function: &mut Function, round: Round, effort: u8) -> bool {
        let Options { target, rules, scramble, .. } = self.options;
        let cfg = function.cfg();
        let analysis = facts::analyze(function, &cfg);
        let saturated = match egraph::saturate(
            function,
            &cfg,
            &analysis,
            rules,
            round,
            self.types,
            Budget { log: self.options.log_space(), ..Budget::default() },
        ) {
            Ok(saturated) => saturated,
            Err(contradiction) => {
                self.report.contradictions += 1;
                self.note(&format!(
                    "a round was dropped, since a rule or an assumption is false: {contradiction}"
                ));
                return false;
            }
        };
        let is_exact = round == Round::Exact;
        if is_exact && saturated.stop != Stop::Saturated {
            self.report.budget_stops += 1;
            self.note(&format!(
                "the budget ran out ({:?}), and the best program so far is used",
                saturated.stop
            ));
        }
        let strategy = match scramble {
            // Inexact forms are chosen for their accuracy, so they cannot be picked blindly.
            Some(seed) if is_exact => Strategy::Random(*seed),
            _ => Strategy::Cheapest { effort, is_exact },
        };
        self.options.record(|| Event::Saturated(round, function.clone(), saturated.clone()));
        let extracted = extract::extract(function, &cfg, &saturated, target, strategy);
        self.options.record(|| Event::Extracted(extracted.chosen.clone(), function.clone()));
        for (rule, count) in extracted.credits {
            let name = rule.map_or("regroup", |rule| &rules.rule(rule).name);
            *self.report.rules.entry(name.to_owned()).or_default() += count;
        }
        extracted.is_refined
    }
}
