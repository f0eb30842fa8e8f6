//! Which values are the same in all invocations of a subgroup. This guides cost only.

use crate::ir::{BlockId, Cfg, Def, Function, LaneOp, Source, Uniformity, Value};

/// Vertices are the values and then the blocks. Each is no more uniform than what leads to it.
struct Influence {
    levels: Vec<Uniformity>,
    edges: Vec<(u32, u32)>,
}

pub fn of_values(function: &Function, cfg: &Cfg) -> Vec<Uniformity> {
    let values = function.value_count();
    let levels = vec![Uniformity::Constant; values + function.blocks.len()];
    let mut graph = Influence { levels, edges: Vec::new() };
    let vertex = |block: BlockId| (values + block.index()) as u32;
    let mut has_phis = vec![false; function.blocks.len()];
    for value in function.values() {
        graph.edges.extend(function.args(value).iter().map(|arg| (arg.0, value.0)));
        let Def::Leaf(leaf) = function[value] else { continue };
        let leaf = &function.leaves[leaf.index()];
        let (level, inputs) = match &leaf.source {
            Source::Opaque(uses) => (leaf.bounds.uniformity, uses.clone()),
            Source::Undefined => (Uniformity::Uniform, Vec::new()),
            Source::Phi(_) => {
                graph.edges.push((vertex(leaf.at.block), value.0));
                has_phis[leaf.at.block.index()] = true;
                // A loop that constants alone control is one that drivers unroll.
                (Uniformity::Constant, function.reachable_inputs(leaf, cfg).collect())
            }
            Source::Lanes(LaneOp::Shuffle, inputs)
                if leaf.bounds.uniformity == Uniformity::Varying =>
            {
                (Uniformity::Uniform, inputs.clone())
            }
            // Only the front end can tell a reduction or a broadcast from a scan or a shuffle.
            Source::Lanes(..) => (leaf.bounds.uniformity, Vec::new()),
        };
        graph.levels[value.index()] = level;
        graph.edges.extend(inputs.into_iter().map(|input| (function[input].value.0, value.0)));
    }
    let mut visited_for = vec![None; function.blocks.len()];
    for &join in cfg.order.iter().filter(|join| has_phis[join.index()]) {
        let conditions = controlling_conditions(function, cfg, join, &mut visited_for);
        graph.edges.extend(conditions.into_iter().map(|condition| (condition.0, vertex(join))));
    }
    graph.spread();
    graph.levels.truncate(values);
    graph.levels
}

/// The conditions that choose by which edge control enters `join`.
fn controlling_conditions(
    function: &Function,
    cfg: &Cfg,
    join: BlockId,
    visited_for: &mut [Option<BlockId>],
) -> Vec<Value> {
    let condition =
        |block: BlockId| Some(function[function.blocks[block.index()].exit.condition()?].value);
    let mut conditions = Vec::new();
    for &from in cfg.predecessors(join) {
        conditions.extend(condition(from));
        let mut block = from;
        while block != join && Some(block) != cfg.idom(join) {
            let is_new = visited_for[block.index()].replace(join) != Some(join);
            let Some(above) = cfg.idom(block).filter(|_| is_new) else { break };
            // A branch whose arms have met again has no say.
            conditions.extend(condition(above).filter(|_| cfg.predecessors(block).len() == 1));
            block = above;
        }
    }
    conditions
}

impl Influence {
    fn spread(&mut self) {
        self.edges.sort_unstable_by_key(|edge| edge.0);
        let mut stack: Vec<u32> = (0..self.levels.len() as u32).rev().collect();
        while let Some(from) = stack.pop() {
            let level = self.levels[from as usize];
            let first = self.edges.partition_point(|edge| edge.0 < from);
            for &(_, to) in self.edges[first..].iter().take_while(|edge| edge.0 == from) {
                if self.levels[to as usize] < level {
                    self.levels[to as usize] = level;
                    stack.push(to);
                }
            }
        }
    }
}
