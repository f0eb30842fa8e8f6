//! What the fixed point visits in each block, and in which order.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::guards::Guard;
use crate::ir::{BlockId, Cfg, Exit, Function, Source, UseId, Value};

pub struct Layout {
    /// Each block is followed by those that it dominates, and only a loop's edges lead backward.
    pub order: Vec<BlockId>,
    /// The shortest parts of `order` that no edge leads back out of. The first block of each
    /// dominates the others.
    pub stretches: Vec<Range<usize>>,
    pub blocks: Vec<BlockLayout>,
    pub edges: Vec<Edge>,
    /// For each live value, a block that dominates wherever it is observed.
    pub homes: Vec<Option<BlockId>>,
}

#[derive(Default)]
pub struct BlockLayout {
    pub phis: Vec<Value>,
    /// The other values at home here, operands first.
    pub values: Vec<Value>,
    /// The edges that leave it, and those that lead here.
    pub exits: Range<usize>,
    pub entries: SmallVec<[usize; 2]>,
    /// The edge that dominates this block, if one does.
    pub only_entry: Option<usize>,
    /// An edge leads back to it.
    pub is_header: bool,
}

pub struct Edge {
    pub to: BlockId,
    pub guard: Option<Guard>,
    pub phi_inputs: Vec<UseId>,
}

impl Layout {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let live = function.live_values(cfg);
        let order = cfg.dominator_order();
        let mut layout = Self {
            stretches: stretches(cfg, &order),
            order,
            blocks: function.blocks.iter().map(|_| BlockLayout::default()).collect(),
            edges: Vec::new(),
            homes: vec![None; function.value_count()],
        };
        layout.find_homes(function, cfg, &function.live_uses(cfg, &live));
        layout.schedule(function);
        layout.connect(function, cfg);
        layout
    }

    fn find_homes(&mut self, function: &Function, cfg: &Cfg, uses: &[UseId]) {
        let widen = |home: &mut Option<BlockId>, block: BlockId| {
            *home = Some(home.map_or(block, |home| cfg.common_dominator(home, block)));
        };
        for used in uses.iter().map(|&id| function[id]) {
            widen(&mut self.homes[used.value.index()], used.at.block);
        }
        for value in function.values().rev() {
            let Some(mut home) = self.homes[value.index()] else { continue };
            if let Some(leaf) = function.as_leaf(value) {
                home = leaf.at.block;
            } else if let Some(pin) = function.as_node(value).and_then(|node| node.pin) {
                // An operation that may trap can run as early as its pin, used or not.
                home = cfg.common_dominator(home, pin);
            }
            self.homes[value.index()] = Some(home);
            for arg in function.args(value) {
                widen(&mut self.homes[arg.index()], home);
            }
        }
    }

    /// Rewriting can leave a lane operation's input younger than its result, so age is no order.
    fn schedule(&mut self, function: &Function) {
        let mut seen = vec![false; function.value_count()];
        let mut stack: Vec<(Value, bool)> = function
            .values()
            .rev()
            .filter(|value| self.homes[value.index()].is_some())
            .map(|value| (value, false))
            .collect();
        while let Some((value, is_ready)) = stack.pop() {
            let Some(home) = self.homes[value.index()] else { continue };
            let block = &mut self.blocks[home.index()];
            if is_ready {
                block.values.push(value);
            } else if !std::mem::replace(&mut seen[value.index()], true) {
                match function.as_leaf(value).map(|leaf| &leaf.source) {
                    Some(Source::Phi(_)) => block.phis.push(value),
                    Some(Source::Lanes(_, inputs)) => {
                        stack.push((value, true));
                        stack.extend(inputs.iter().map(|&input| (function[input].value, false)));
                    }
                    None if function.as_node(value).is_some() => {
                        stack.push((value, true));
                        let unseen = function.args(value).iter().filter(|arg| !seen[arg.index()]);
                        stack.extend(unseen.map(|&arg| (arg, false)));
                    }
                    _ => {}
                }
            }
        }
    }

    fn connect(&mut self, function: &Function, cfg: &Cfg) {
        let mut phi_inputs: FxHashMap<(BlockId, BlockId), Vec<UseId>> = FxHashMap::default();
        let phis = self.blocks.iter().flat_map(|block| &block.phis);
        for phi in phis.filter_map(|&phi| function.as_leaf(phi)) {
            for input in function.reachable_inputs(phi, cfg) {
                phi_inputs.entry((function[input].at.block, phi.at.block)).or_default().push(input);
            }
        }
        for &from in &cfg.order {
            let first = self.edges.len();
            for (to, guard) in guarded_successors(function, &function.blocks[from.index()].exit) {
                let target = &mut self.blocks[to.index()];
                target.entries.push(self.edges.len());
                target.is_header |= cfg.preorder(to) <= cfg.preorder(from);
                let is_only_way_in =
                    || cfg.predecessors(to).iter().all(|&p| p == from || cfg.dominates(to, p));
                if cfg.idom(to) == Some(from) && is_only_way_in() {
                    target.only_entry = Some(self.edges.len());
                }
                let phi_inputs = phi_inputs.remove(&(from, to)).unwrap_or_default();
                self.edges.push(Edge { to, guard, phi_inputs });
            }
            self.blocks[from.index()].exits = first..self.edges.len();
        }
    }
}

fn stretches(cfg: &Cfg, order: &[BlockId]) -> Vec<Range<usize>> {
    let position = |block: BlockId| cfg.preorder(block) as usize;
    let mut ends: Vec<usize> = (1..=order.len()).collect();
    for &to in order {
        for &from in cfg.predecessors(to).iter().filter(|&&from| position(from) >= position(to)) {
            // This is `to`, unless the loop has several entries.
            let end = &mut ends[position(cfg.common_dominator(from, to))];
            *end = (*end).max(position(from) + 1);
        }
    }
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for (start, end) in ends.into_iter().enumerate() {
        match stretches.last_mut() {
            Some(last) if start < last.end => last.end = last.end.max(end),
            _ => stretches.push(start..end),
        }
    }
    stretches
}

/// Each distinct successor, with what must hold for control to go there.
fn guarded_successors(function: &Function, exit: &Exit) -> SmallVec<[(BlockId, Option<Guard>); 2]> {
    match *exit {
        Exit::Leave => SmallVec::new(),
        Exit::Jump(to) => smallvec![(to, None)],
        Exit::Branch { if_true, if_false, .. } if if_true == if_false => smallvec![(if_true, None)],
        Exit::Branch { condition, if_true, if_false } => {
            let guard = |truth| Some(Guard::OneOf(function[condition].value, smallvec![truth]));
            smallvec![(if_true, guard(1)), (if_false, guard(0))]
        }
        Exit::Switch { selector, default, ref cases } => {
            let selector = function[selector].value;
            let width = function.ty(selector).ones();
            let mut cases: Vec<(BlockId, u64)> = cases
                .iter()
                .filter(|case| case.1 != default)
                .map(|&(label, to)| (to, label & width))
                .collect();
            cases.sort_unstable();
            let labels = |cases: &[(BlockId, u64)]| cases.iter().map(|case| case.1).collect();
            let groups = cases.chunk_by(|a, b| a.0 == b.0);
            groups
                .map(|group| (group[0].0, Some(Guard::OneOf(selector, labels(group)))))
                .chain([(default, Some(Guard::NoneOf(selector, labels(&cases))))])
                .collect()
        }
    }
}
