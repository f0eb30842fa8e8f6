//! Runs rules to saturation, or until a budget of work is spent.

use egg::Id;

use super::analysis::{Contradiction, EGraph, Round};
use super::apply::Rewriter;
use super::language::{ENode, Operation};
use super::matcher::Matcher;
use super::output::{Saturated, Stop};
use crate::facts::Analysis;
use crate::ir::{Cfg, Def, Function, Ty};
use crate::rules::RuleSet;

/// Small functions get the budget of one with this many values.
const LEAST_SIZE: u64 = 256;

/// Limits on work. None counts time, so results are the same on any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// E-nodes for each live value.
    pub nodes: u64,
    /// Members that the matcher may try, for each live value.
    pub steps: u64,
    /// The size at which a class is searched no more.
    pub members: usize,
    pub iterations: u32,
    /// How many applications of rules are logged, for explanations.
    pub log: usize,
    /// No two classes are ever joined: one only becomes a stand-in for the other. So each value
    /// of the input keeps a class of its own, against which its other forms can be judged.
    pub keeps_values_apart: bool,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            nodes: 16,
            steps: 2000,
            members: 96,
            iterations: 32,
            log: 0,
            keeps_values_apart: false,
        }
    }
}

/// Finds the forms that the live values of `function` can take. New nodes use only `types`.
pub fn saturate(
    function: &Function,
    cfg: &Cfg,
    analysis: &Analysis,
    rules: &RuleSet,
    round: Round,
    types: &[Ty],
    budget: Budget,
) -> Result<Saturated, Contradiction> {
    let mut graph = Rewriter::new(rules, cfg, round, types);
    (graph.log_space, graph.keeps_values_apart) = (budget.log, budget.keeps_values_apart);
    let ids = add_function(&mut graph.egraph, function, cfg, analysis);
    graph.egraph.analysis.has_only_input = false;
    let size = LEAST_SIZE.max(ids.iter().flatten().count() as u64);
    let mut matcher = Matcher::new(rules, size.saturating_mul(budget.steps));
    let max_nodes = size.saturating_mul(budget.nodes);
    let (mut stop, mut iterations) = (Stop::Saturated, 0);
    loop {
        graph.rebuild();
        if let Some(contradiction) = graph.egraph.analysis.contradiction.take() {
            return Err(contradiction);
        }
        if graph.egraph.analysis.changed.is_empty() || matches!(stop, Stop::Nodes | Stop::Steps) {
            break;
        }
        if iterations == budget.iterations {
            stop = Stop::Iterations;
            break;
        }
        iterations += 1;
        // Oldest first and applied at once, so that a chain of gains takes one iteration.
        for (class, distance) in near_changes(&mut graph.egraph, matcher.deepest) {
            let class = graph.egraph.find(class);
            if graph.prune(class) >= budget.members {
                stop = Stop::Members;
                continue;
            }
            graph.use_facts(class);
            matcher.search(&graph.egraph, graph.egraph.find(class), distance);
            let is_full = |graph: &Rewriter| graph.origins.len() as u64 > max_nodes;
            for found in matcher.found.drain(..) {
                if !is_full(&graph) {
                    graph.apply(class, found);
                }
            }
            if is_full(&graph) || matcher.steps_left == 0 {
                stop = if is_full(&graph) { Stop::Nodes } else { Stop::Steps };
                break;
            }
        }
    }
    Ok(Saturated::of_graph(graph, &ids, stop))
}

/// The class of each live value.
fn add_function(
    egraph: &mut EGraph,
    function: &Function,
    cfg: &Cfg,
    analysis: &Analysis,
) -> Vec<Option<Id>> {
    let live = function.live_values(cfg);
    let mut ids: Vec<Option<Id>> = vec![None; live.len()];
    for value in function.values().filter(|value| live[value.index()]) {
        let node = match &function[value] {
            Def::Const(constant) => ENode::Const(*constant),
            Def::Leaf(_) => {
                egraph.analysis.leaves.insert(value, analysis.everywhere(value));
                ENode::Leaf(value)
            }
            Def::Node(node) => ENode::Op(
                Operation { op: node.op, ty: node.ty, flags: node.flags, pin: node.pin },
                node.args.iter().filter_map(|arg| ids[arg.index()]).collect(),
            ),
        };
        ids[value.index()] = Some(egraph.add(node));
    }
    ids
}

/// The classes up to `reach` above those that changed, each with its distance from the nearest change.
fn near_changes(egraph: &mut EGraph, reach: u8) -> Vec<(Id, u8)> {
    let mut frontier = std::mem::take(&mut egraph.analysis.changed);
    let mut seen = vec![false; egraph.nodes().len()];
    let mut near = Vec::new();
    for distance in 0..=reach {
        for id in std::mem::take(&mut frontier) {
            let id = egraph.find(id);
            if !std::mem::replace(&mut seen[usize::from(id)], true) {
                near.push((id, distance));
                frontier.extend(egraph[id].parents());
            }
        }
    }
    near.sort_unstable();
    near
}
