//! Control flow: order, dominators and loops.

use smallvec::SmallVec;

use super::index_type;

index_type! {
    /// A basic block. Block 0 is the entry.
    BlockId
}

/// The successors or predecessors of a block.
pub type Blocks = SmallVec<[BlockId; 4]>;

/// A place in the skeleton: before instruction `index` of `block`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub block: BlockId,
    pub index: u32,
}

impl Point {
    pub fn start_of(block: BlockId) -> Self {
        Self { block, index: 0 }
    }

    pub fn end_of(block: BlockId) -> Self {
        Self { block, index: u32::MAX }
    }
}

/// The shape of a function's reachable blocks.
#[derive(Clone, Debug)]
pub struct Cfg {
    /// Reachable blocks in reverse postorder.
    pub order: Vec<BlockId>,
    nodes: Vec<BlockShape>,
}

#[derive(Clone, Debug, Default)]
struct BlockShape {
    /// Position in `order`.
    rank: Option<u32>,
    predecessors: Blocks,
    idom: BlockId,
    /// The preorder numbers of the dominator subtree.
    subtree: std::ops::Range<u32>,
    /// The header of the innermost loop.
    innermost_loop: Option<BlockId>,
    /// For a loop header, the header of the loop around it.
    outer_loop: Option<BlockId>,
    loop_depth: u32,
}

impl Cfg {
    /// Analyzes blocks `0..successors.len()`, of which there is at least one.
    pub fn new(successors: &[Blocks]) -> Self {
        let order = reverse_postorder(successors);
        let nodes = successors.iter().map(|_| BlockShape::default()).collect();
        let mut cfg = Self { order, nodes };
        for (&block, rank) in cfg.order.iter().zip(0..) {
            cfg.nodes[block.index()].rank = Some(rank);
            for next in &successors[block.index()] {
                let predecessors = &mut cfg.nodes[next.index()].predecessors;
                if predecessors.last() != Some(&block) {
                    predecessors.push(block);
                }
            }
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.shape(block).rank.is_some()
    }

    /// The position of a reachable block in `order`.
    pub fn rank(&self, block: BlockId) -> u32 {
        self.shape(block).rank.unwrap_or(u32::MAX)
    }

    /// The reachable predecessors, each once.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.shape(block).predecessors
    }

    /// The immediate dominator, which the entry lacks.
    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        (block.0 != 0).then(|| self.shape(block).idom)
    }

    /// A numbering in which each block is directly followed by those that it dominates.
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.shape(block).subtree.start
    }

    /// The reachable blocks by [`Self::preorder`].
    pub fn dominator_order(&self) -> Vec<BlockId> {
        let mut order = self.order.clone();
        self.order.iter().for_each(|&block| order[self.preorder(block) as usize] = block);
        order
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        self.is_reachable(lower) && self.shape(upper).subtree.contains(&self.preorder(lower))
    }

    /// Whether control reaches `lower` only at or after `upper`.
    pub fn precedes(&self, upper: Point, lower: Point) -> bool {
        if upper.block == lower.block {
            upper.index <= lower.index
        } else {
            self.dominates(upper.block, lower.block)
        }
    }

    /// The deepest block that dominates both.
    pub fn common_dominator(&self, first: BlockId, second: BlockId) -> BlockId {
        let (mut upper, lower) =
            if self.rank(first) < self.rank(second) { (first, second) } else { (second, first) };
        while upper.0 != 0 && !self.dominates(upper, lower) {
            upper = self.shape(upper).idom;
        }
        upper
    }

    /// For each block, the joins where its dominance ends.
    pub fn dominance_frontiers(&self) -> Vec<Blocks> {
        let mut frontiers = vec![Blocks::new(); self.nodes.len()];
        for &join in &self.order {
            for &from in self.predecessors(join) {
                for block in std::iter::successors(Some(from), |&block| self.idom(block)) {
                    let frontier = &mut frontiers[block.index()];
                    if Some(block) == self.idom(join) || frontier.last() == Some(&join) {
                        break;
                    }
                    frontier.push(join);
                }
            }
        }
        frontiers
    }

    /// The latest point that precedes both.
    pub fn common_point(&self, first: Point, second: Point) -> Point {
        let block = self.common_dominator(first.block, second.block);
        let index = |point: Point| if point.block == block { point.index } else { u32::MAX };
        Point { block, index: index(first).min(index(second)) }
    }

    /// The header of the innermost loop around `block`.
    pub fn innermost_loop(&self, block: BlockId) -> Option<BlockId> {
        self.shape(block).innermost_loop
    }

    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self.innermost_loop(block) == Some(block)
    }

    pub fn loop_depth(&self, block: BlockId) -> u32 {
        self.shape(block).loop_depth
    }

    fn shape(&self, block: BlockId) -> &BlockShape {
        &self.nodes[block.index()]
    }

    /// The iteration of Cooper, Harvey and Kennedy. Structured code settles in one pass.
    fn find_dominators(&mut self) {
        let mut known = vec![false; self.nodes.len()];
        known[0] = true;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let meet = |mut left: BlockId, mut right: BlockId| {
                    while left != right {
                        let later =
                            if self.rank(left) > self.rank(right) { &mut left } else { &mut right };
                        *later = self.shape(*later).idom;
                    }
                    left
                };
                let seen =
                    self.predecessors(block).iter().copied().filter(|from| known[from.index()]);
                let idom = seen.rev().reduce(meet).unwrap_or_default();
                changed |= !known[block.index()] || self.shape(block).idom != idom;
                known[block.index()] = true;
                self.nodes[block.index()].idom = idom;
            }
        }
        let mut sizes = vec![1; self.nodes.len()];
        for &block in self.order[1..].iter().rev() {
            sizes[self.shape(block).idom.index()] += sizes[block.index()];
        }
        let mut next_child = vec![0; self.nodes.len()];
        for &block in &self.order {
            let (at, size) = (block.index(), sizes[block.index()]);
            let start = self.idom(block).map_or(0, |idom| {
                next_child[idom.index()] += size;
                next_child[idom.index()] - size
            });
            next_child[at] = start + 1;
            self.nodes[at].subtree = start..start + size;
        }
    }

    fn find_loops(&mut self) {
        // Inner loops come later in the order, so they are claimed first.
        for &header in self.order.iter().rev() {
            let latches =
                self.predecessors(header).iter().filter(|&&from| self.dominates(header, from));
            let mut stack: Vec<BlockId> = latches.copied().collect();
            if !stack.is_empty() {
                self.nodes[header.index()].innermost_loop = Some(header);
            }
            while let Some(mut block) = stack.pop() {
                if let Some(inner) = self.innermost_loop(block) {
                    let outward = |&inner: &BlockId| self.shape(inner).outer_loop;
                    block = std::iter::successors(Some(inner), outward).last().unwrap_or(inner);
                    if block == header {
                        continue;
                    }
                    self.nodes[block.index()].outer_loop = Some(header);
                } else {
                    self.nodes[block.index()].innermost_loop = Some(header);
                }
                stack.extend(self.predecessors(block));
            }
        }
        for &block in &self.order {
            self.nodes[block.index()].loop_depth = match self.innermost_loop(block) {
                Some(header) if header != block => self.loop_depth(header),
                Some(_) => {
                    1 + self.shape(block).outer_loop.map_or(0, |outer| self.loop_depth(outer))
                }
                None => 0,
            };
        }
    }
}

/// The blocks that block 0 reaches, each before its successors except along back edges.
pub fn reverse_postorder(successors: &[Blocks]) -> Vec<BlockId> {
    let mut seen = vec![false; successors.len()];
    seen[0] = true;
    let mut order = Vec::with_capacity(successors.len());
    // Visiting the last successor first puts the first one first.
    let mut stack = Vec::with_capacity(successors.len());
    stack.push((BlockId(0), successors[0].iter().rev()));
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|next| !seen[next.index()]) {
            Some(&next) => {
                seen[next.index()] = true;
                stack.push((next, successors[next.index()].iter().rev()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
