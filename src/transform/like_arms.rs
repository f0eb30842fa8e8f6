//! Does once, below a branch, what both its arms do to different operands.
//!
//! This saves time only where invocations go both ways and so run both arms. It never adds a phi.

use super::branches::substitute;
use crate::facts::Analyzer;
use crate::ir::{BlockId, Cfg, Flags, Function, Node, Op, Uniformity, Value};

/// How many levels of operations may sink.
const MAX_DEPTH: u32 = 3;

/// What one arm and the other give for something.
type Pair = [Value; 2];

pub fn sink_like_arms(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let mut reads = vec![0u32; live.len()];
    let operands = function.values().filter(|it| live[it.index()]).flat_map(|it| function.args(it));
    let used = function.live_uses(&cfg, &live).into_iter().map(|used| function[used].value);
    operands.copied().chain(used).for_each(|value| reads[value.index()] += 1);

    let mut plans = Vec::new();
    for (join, phis) in function.phis_by_block(&live) {
        let Some((arms, condition)) = arms_of(function, &cfg, join) else { continue };
        let pair = |&phi: &Value| {
            let leaf = function.as_leaf(phi).filter(|leaf| !leaf.flags.is_relaxed())?;
            let inputs = || leaf.inputs().iter().map(|&input| function[input]);
            let [a, b] = arms.map(|arm| inputs().find(|input| input.at.block == arm));
            Some((phi, [a?.value, b?.value]))
        };
        let pairs = Vec::from_iter(phis.iter().filter_map(pair));
        let plan = |depth: u32| {
            let mut plan = Plan { depth, ..Plan::default() };
            pairs.iter().for_each(|pair| plan.visit(function, &reads, pair.1, depth));
            Some(plan)
                .filter(|it| it.sunk > 0 && it.phis.len() <= pairs.len() && !it.parts_a_product)
        };
        let best = (1..=MAX_DEPTH).filter_map(plan).max_by_key(|plan| plan.sunk);
        plans.extend(best.map(|best| (condition, (join, arms, pairs, best.depth))));
    }
    if plans.is_empty() {
        return false;
    }
    let analysis = analyzer.current(function);
    plans
        .retain(|(condition, _)| analysis.everywhere(*condition).uniformity == Uniformity::Varying);
    let mut stand_ins = Vec::new();
    for (_, (join, arms, pairs, depth)) in plans {
        let phis = pairs.iter().map(|&(phi, pair)| (pair, phi)).collect();
        let mut sinker = Sinker { function, reads: &reads, join, arms, phis };
        stand_ins
            .extend(pairs.iter().map(|&(phi, pair)| (phi, sinker.sink(pair, depth, Flags::NONE))));
    }
    substitute(function, &live, &stand_ins)
}

/// The two blocks that lead to `join`, and the condition that chooses between them.
fn arms_of(function: &Function, cfg: &Cfg, join: BlockId) -> Option<([BlockId; 2], Value)> {
    let &[a, b] = cfg.predecessors(join) else { return None };
    let header = cfg.idom(join).filter(|&header| header != a && header != b)?;
    let depth = cfg.loop_depth(join);
    let is_flat = !cfg.is_loop_header(join) && [a, b].iter().all(|&it| cfg.loop_depth(it) == depth);
    let condition = function.blocks[header.index()].exit.condition().filter(|_| is_flat)?;
    Some(([a, b], function[condition].value))
}

/// The operands of two like operations that nothing else reads, paired up.
fn operands(function: &Function, reads: &[u32], pair: Pair) -> Option<Vec<Pair>> {
    let [a, b] = pair.map(|it| function.as_node(it).filter(|_| reads[it.index()] == 1));
    let (a, b) = (a?, b?);
    let is_free = |node: &Node| node.flags == Flags::FAST && !node.op.is_partial();
    let zip = |other: &[Value]| Vec::from_iter(a.args.iter().zip(other).map(|(&x, &y)| [x, y]));
    let op = |value: Value| function.as_node(value).map(|node| node.op);
    let likeness = |pairs: &Vec<Pair>| {
        pairs.iter().map(|&[x, y]| u32::from(x == y) + u32::from(op(x) == op(y))).sum::<u32>()
    };
    let mut swapped = b.args.clone();
    swapped.swap(0, usize::from(b.op.commutes()));
    let pairs = std::cmp::max_by_key(zip(&swapped), zip(&b.args), likeness);
    // A constant operand is often what makes an operation cheap.
    let fits = |&[x, y]: &Pair| {
        x == y
            || function.ty(x) == function.ty(y)
                && (function.ty(x).is_float() && a.op != Op::Pow
                    || [x, y].iter().all(|&it| function.as_const(it).is_none()))
    };
    (a.op == b.op && is_free(a) && is_free(b) && pairs.iter().all(fits)).then_some(pairs)
}

#[derive(Default)]
struct Plan {
    depth: u32,
    sunk: usize,
    phis: Vec<Pair>,
    /// A sum would sink without the product that is fused into it.
    parts_a_product: bool,
}

impl Plan {
    fn visit(&mut self, function: &Function, reads: &[u32], pair: Pair, depth: u32) {
        let sinks = |pair: Pair, depth: u32| operands(function, reads, pair).filter(|_| depth > 0);
        let is = |pair: Pair, op: Op| pair.iter().any(|&it| function.args_of(it, op).is_some());
        match sinks(pair, depth) {
            _ if pair[0] == pair[1] || self.phis.contains(&pair) => {}
            None => self.phis.push(pair),
            Some(pairs) => {
                self.sunk += 1;
                for inner in pairs {
                    self.parts_a_product |= (is(pair, Op::FAdd) || is(pair, Op::FSub))
                        && is(inner, Op::FMul)
                        && sinks(inner, depth - 1).is_none();
                    self.visit(function, reads, inner, depth - 1);
                }
            }
        }
    }
}

struct Sinker<'a> {
    function: &'a mut Function,
    reads: &'a [u32],
    join: BlockId,
    arms: [BlockId; 2],
    phis: Vec<(Pair, Value)>,
}

impl Sinker<'_> {
    /// The value below the join. `flags` are those of the operation that reads it.
    fn sink(&mut self, pair: Pair, depth: u32, flags: Flags) -> Value {
        let pairs = operands(self.function, self.reads, pair).filter(|_| depth > 0);
        match (pairs, self.function.as_node(pair[0]).cloned()) {
            _ if pair[0] == pair[1] => pair[0],
            (Some(pairs), Some(node)) => {
                let args =
                    pairs.into_iter().map(|it| self.sink(it, depth - 1, node.flags)).collect();
                self.function.add(Node { args, ..node })
            }
            _ => {
                self.phis.iter().find(|known| known.0 == pair).map(|it| it.1).unwrap_or_else(|| {
                    let inputs = [0, 1].map(|at| (self.arms[at], pair[at]));
                    let phi = self.function.add_phi(self.join, flags, &inputs);
                    self.phis.push((pair, phi));
                    phi
                })
            }
        }
    }
}
