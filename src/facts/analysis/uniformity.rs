//! Which values are the same in all invocations of a subgroup. This guides cost only.

use crate::ir::{BlockId, Cfg, Def, Function, LaneOp, Source, Uniformity, UseId, Value};

/// Vertices are the values and then the blocks. Each is no more uniform than what leads to it.
struct Influence {
    levels: Vec<Uniformity>,
    /// For each vertex, the last of its edges.
    last_edges: Vec<Option<u32>>,
    /// Where each edge leads, and the edge before it that has the same source.
    edges: Vec<(u32, Option<u32>)>,
}

/// The entries of values without a home mean nothing.
pub fn of_values(function: &Function, cfg: &Cfg, homes: &[Option<BlockId>]) -> Vec<Uniformity> {
    let values = function.value_count();
    let levels = vec![Uniformity::Constant; values + function.blocks.len()];
    let last_edges = vec![None; levels.len()];
    let mut graph = Influence { levels, last_edges, edges: Vec::with_capacity(2 * values) };
    let vertex = |block: BlockId| (values + block.index()) as u32;
    let mut looping = Vec::new();
    let mut has_phis = vec![false; function.blocks.len()];
    for value in function.values().filter(|value| homes[value.index()].is_some()) {
        function.args(value).iter().for_each(|arg| graph.connect(arg.0, value.0));
        let Def::Leaf(leaf) = function[value] else { continue };
        let leaf = &function.leaves[leaf.index()];
        let (level, inputs): (_, &[UseId]) = match &leaf.source {
            Source::Opaque(uses) => (leaf.bounds.uniformity, uses),
            Source::Undefined => (Uniformity::Uniform, &[]),
            Source::Phi(_) => {
                graph.connect(vertex(leaf.at.block), value.0);
                has_phis[leaf.at.block.index()] = true;
                for input in function.reachable_inputs(leaf, cfg) {
                    graph.connect(function[input].value.0, value.0);
                }
                looping.extend(cfg.is_loop_header(leaf.at.block).then_some(value));
                // A loop that constants alone control is one that drivers unroll.
                (Uniformity::Constant, &[])
            }
            Source::Lanes(LaneOp::Shuffle, inputs)
                if leaf.bounds.uniformity == Uniformity::Varying =>
            {
                (Uniformity::Uniform, inputs)
            }
            // Only the front end can tell a reduction or a broadcast from a scan or a shuffle.
            Source::Lanes(..) => (leaf.bounds.uniformity, &[]),
        };
        graph.levels[value.index()] = level;
        inputs.iter().for_each(|&input| graph.connect(function[input].value.0, value.0));
    }
    let mut visited_for = vec![None; function.blocks.len()];
    for &join in cfg.order.iter().filter(|join| has_phis[join.index()]) {
        let conditions = controlling_conditions(function, cfg, join, &mut visited_for);
        conditions.into_iter().for_each(|condition| graph.connect(condition.0, vertex(join)));
    }
    graph.spread();
    // The host runs no loops.
    looping.retain(|phi| graph.levels[phi.index()] == Uniformity::Draw);
    if !looping.is_empty() {
        looping.iter().for_each(|phi| graph.levels[phi.index()] = Uniformity::Uniform);
        graph.spread();
    }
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
    fn connect(&mut self, from: u32, to: u32) {
        let before = self.last_edges[from as usize].replace(self.edges.len() as u32);
        self.edges.push((to, before));
    }

    fn spread(&mut self) {
        let is_source = |&vertex: &u32| self.levels[vertex as usize] != Uniformity::Constant;
        let mut stack: Vec<u32> = (0..self.levels.len() as u32).filter(is_source).collect();
        while let Some(from) = stack.pop() {
            let (level, mut edge) = (self.levels[from as usize], self.last_edges[from as usize]);
            while let Some((to, before)) = edge.map(|edge| self.edges[edge as usize]) {
                if self.levels[to as usize] < level {
                    self.levels[to as usize] = level;
                    stack.push(to);
                }
                edge = before;
            }
        }
    }
}
