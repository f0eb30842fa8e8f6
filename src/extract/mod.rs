//! Chooses the cheapest program among the forms that saturation found, and places it in blocks.
//!
//! Cost is that of the program as a graph, so the best member of a class
//! depends on the other choices. The search starts from the original program
//! and keeps the moves that make it cheaper.

mod accuracy;
mod fusion;
mod graph;
mod place;
mod price;
mod propose;
mod regroup;
mod search;
mod selection;
mod sharing;

use std::collections::BTreeMap;

use crate::egraph::{Class, ClassId, Member, Saturated, Term};
use crate::ir::{Cfg, Function, Node, Source, Ty, Value};
use crate::rules::RuleId;
use crate::target::{Cost, INSTRUCTION, Target};
use accuracy::Accuracy;
pub use accuracy::has_hash;
use graph::Graph;
pub use place::place;
use search::Search;
use selection::Selection;
pub use sharing::{Sharing, sharing};

const LEAST_INEXACT_GAIN: Cost = INSTRUCTION / 2;
/// Through how many classes the error of each move is followed. The first is quick, and
/// nearly always enough; the second is for when the result then fails as a whole.
const HORIZONS: [usize; 2] = [64, usize::MAX];

/// How to choose among the members of a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// The cheapest that is found. A higher effort searches longer.
    Cheapest { effort: u8, is_exact: bool },
    /// Any, by this seed. Every member must be right, so this exposes unsound merges.
    Random(u64),
}

#[derive(Default)]
pub struct Extracted {
    /// A one-way step was taken, whose result the rules have not yet seen in place.
    pub is_refined: bool,
    /// How many operations of the result each rule made. `None` counts those that regrouping made.
    pub credits: BTreeMap<Option<RuleId>, u64>,
    /// The result, operands first, if saturation kept a log. Regrouping adds classes of its own.
    pub chosen: Vec<(ClassId, Ty, Member)>,
}

/// What `function` costs as it stands, given its [`Saturated::unchanged`].
pub fn price(function: &Function, cfg: &Cfg, classes: &Saturated, target: &Target) -> Cost {
    // A join of two values takes a select or a move, whether or not it keeps its branch.
    let is_join = |class: &&Class| match class.members.first().map(|member| member.term) {
        Some(Term::Leaf(value)) => function.as_leaf(value).is_some_and(|leaf| {
            let mut inputs =
                function.reachable_inputs(leaf, cfg).map(|input| function[input].value);
            let is_loop = cfg.is_loop_header(leaf.at.block);
            matches!(leaf.source, Source::Phi(_))
                && !is_loop
                && inputs.next().is_some_and(|first| inputs.any(|other| other != first))
        }),
        _ => false,
    };
    let joins: Cost = classes
        .classes
        .iter()
        .filter(is_join)
        .map(|class| price::of_join(target, &class.facts))
        .sum();
    joins + Selection::new(Graph::new(function, cfg, classes, target), function).total()
}

/// Points the uses of `function` at the chosen program.
pub fn extract(
    function: &mut Function,
    cfg: &Cfg,
    saturated: &Saturated,
    target: &Target,
    strategy: Strategy,
) -> Extracted {
    let is_inexact = matches!(strategy, Strategy::Cheapest { is_exact: false, .. });
    for horizon in HORIZONS {
        let mut selection = Selection::new(Graph::new(function, cfg, saturated, target), function);
        let before = selection.total();
        let accuracy = is_inexact.then(|| Accuracy::new(&selection, function, horizon));
        let mut search = Search::new(selection, accuracy);
        match strategy {
            Strategy::Random(seed) => search.scramble(seed),
            Strategy::Cheapest { effort, is_exact } => {
                descend(&mut search, function, effort, is_exact)
            }
        }
        // Tidier code is no reason to round differently.
        if is_inexact && before - search.selection.total() < LEAST_INEXACT_GAIN {
            break;
        }
        if search.is_accurate() {
            return rebuild(function, saturated, &search.selection);
        }
    }
    Extracted::default()
}

/// Alternates between the forms that are known and proposals of new ones.
fn descend(search: &mut Search<'_>, function: &Function, effort: u8, is_exact: bool) {
    let (passes, random_cuts) = match (effort, is_exact) {
        (0, _) => (0, 0),
        // Integer sums are short, and one pass with the cuts by rule finds their gains.
        (1, _) | (2, true) => (1, 0),
        (2, false) => (3, 2),
        _ => (8, 32),
    };
    search.improve();
    if passes == 0 {
        return;
    }
    search.selection.graph.build_index();
    let mut regrouper = regroup::Regrouper::new(search, function, is_exact, random_cuts);
    for pass in 0..passes {
        let before = search.selection.total();
        if pass == 0 && !is_exact {
            regrouper.expose(search);
        }
        regrouper.pass(search);
        search.improve();
        if search.selection.total() >= before {
            break;
        }
    }
}

fn rebuild(function: &mut Function, saturated: &Saturated, selection: &Selection<'_>) -> Extracted {
    let mut extracted = Extracted::default();
    let mut values: Vec<Option<Value>> = vec![None; selection.graph.len()];
    let known = function.value_count();
    for class in selection.live_classes() {
        let form = selection.form(class);
        let args: smallvec::SmallVec<[Value; 4]> =
            form.children.iter().filter_map(|child| values[child.index()]).collect();
        if !form.is_original {
            *extracted.credits.entry(form.rule).or_default() += 1;
        }
        if saturated.log.is_some() {
            let children = form.children.iter().copied().collect();
            let member = Member { term: form.term, children, rule: form.rule };
            extracted.chosen.push((class, selection.graph[class].ty, member));
        }
        extracted.is_refined |= form.term == Term::Refine;
        values[class.index()] = match form.term {
            Term::Const(constant) => Some(function.constant(constant)),
            Term::Leaf(value) => Some(value),
            Term::Op { op, flags, pin } => {
                Some(function.add(Node { op, ty: selection.graph[class].ty, flags, pin, args }))
            }
            Term::Refine => args.first().copied(),
        };
    }
    let chosen = |value: Value| {
        let class: ClassId = saturated.class_of.get(value.index()).copied().flatten()?;
        values[class.index()]
    };
    let replacement: Vec<Value> =
        (0..known).map(Value::new).map(|value| chosen(value).unwrap_or(value)).collect();
    function.replace(&replacement);
    extracted
}
