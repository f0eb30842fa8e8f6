//! The control flow of a function, and its structured constructs.

use super::{Block, Function, Id, IdMap, Inst, Op};
use crate::ir::{BlockId, Blocks, Cfg};

pub struct Flow {
    pub cfg: Cfg,
    /// The blocks that branches and merge instructions lead to, each construct
    /// before its continue target and its merge block.
    pub structured_order: Vec<BlockId>,
    index: IdMap<BlockId>,
    constructs: Vec<Option<BlockId>>,
}

impl Flow {
    /// Analyzes a function that has blocks. A block's number is its position.
    pub fn new(function: &Function) -> Self {
        let index: IdMap<BlockId> = function
            .blocks
            .iter()
            .enumerate()
            .map(|(at, block)| (block.label, BlockId::new(at)))
            .collect();
        let find = |label: Id| index.get(label).copied();
        let targets =
            |block: &Block| block.terminator.targets().filter_map(find).collect::<Blocks>();
        let successors: Vec<_> = function.blocks.iter().map(targets).collect();
        let cfg = Cfg::new(&successors);

        let structural =
            function.blocks.iter().zip(successors).enumerate().map(|(at, (block, mut next))| {
                if !cfg.is_reachable(BlockId::new(at)) {
                    return Blocks::new();
                }
                next.extend(block.declared_exits().rev().filter_map(find));
                next
            });
        let structural: Vec<_> = structural.collect();
        let structured_order = crate::ir::reverse_postorder(&structural);

        let mut constructs = vec![None; function.blocks.len()];
        let mut claimed = vec![false; function.blocks.len()];
        claimed[0] = true;
        for &at in &structured_order {
            let (block, outside) = (&function.blocks[at.index()], constructs[at.index()]);
            let merge = block.merge().and_then(|merge| find(merge.word(0)));
            for &next in &structural[at.index()] {
                if !std::mem::replace(&mut claimed[next.index()], true) {
                    constructs[next.index()] =
                        if merge.is_some_and(|merge| merge != next) { Some(at) } else { outside };
                }
            }
        }
        Self { cfg, structured_order, index, constructs }
    }

    /// The block with this label. The reader has checked that there is one.
    pub fn block(&self, label: Id) -> BlockId {
        self.index.get(label).copied().unwrap_or_default()
    }

    /// For each block, whether it is in a continue construct.
    pub fn continue_constructs(&self, function: &Function) -> Vec<bool> {
        let mut inside = vec![false; function.blocks.len()];
        for &at in &self.structured_order {
            inside[at.index()] = self.construct(at).is_some_and(|header: BlockId| {
                let target = function.blocks[header.index()].declared_exits().nth(1);
                inside[header.index()]
                    || target.is_some_and(|target| self.cfg.dominates(self.block(target), at))
            });
        }
        inside
    }

    /// The header of the innermost construct that holds `block`, other than its own.
    pub fn construct(&self, block: BlockId) -> Option<BlockId> {
        self.constructs[block.index()]
    }
}

impl Block {
    pub fn jumping(label: Id, target: Id) -> Self {
        Self { label, insts: Vec::new(), terminator: Inst::jump(target) }
    }

    pub fn unreachable(label: Id) -> Self {
        Self { label, insts: Vec::new(), terminator: Inst::new(Op::Unreachable, 0, 0, []) }
    }

    /// The merge block of a header, then the continue target of a loop.
    pub fn declared_exits(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.merge().into_iter().flat_map(|merge| {
            let count = if merge.op == Op::LoopMerge { 2 } else { 1 };
            (0..count).map(|index| merge.word(index))
        })
    }

    pub fn is_loop_header(&self) -> bool {
        self.merge().is_some_and(|merge| merge.op == Op::LoopMerge)
    }

    pub fn returns(&self) -> bool {
        matches!(self.terminator.op, Op::Return | Op::ReturnValue)
    }

    pub fn has_phis(&self) -> bool {
        self.insts.iter().any(|inst| inst.op == Op::Phi)
    }
}

impl Inst {
    pub fn jump(target: Id) -> Self {
        Self::with_ids(Op::Branch, 0, 0, [target])
    }

    pub fn store(pointer: Id, value: Id) -> Self {
        Self::with_ids(Op::Store, 0, 0, [pointer, value])
    }

    /// The value and parent block of each input of a phi.
    pub fn phi_inputs(&self) -> impl Iterator<Item = (Id, Id)> {
        self.operands.chunks_exact(2).map(|pair| (pair[0].word(), pair[1].word()))
    }
}

impl Function {
    /// Replaces ids in all operands. A replacement is itself replaced.
    pub fn substitute(&mut self, replacements: &IdMap<Id>) {
        if !replacements.is_empty() {
            self.insts_mut().flat_map(Inst::ids_mut).for_each(|id| *id = replacements.resolve(*id));
        }
    }

    /// Makes phis name new parents, after blocks were split or joined.
    pub fn reparent_phis(&mut self, parents: &IdMap<Id>) {
        for phi in self.insts_mut().filter(|inst| inst.op == Op::Phi) {
            phi.ids_mut().skip(1).step_by(2).for_each(|parent| *parent = parents.resolve(*parent));
        }
    }

    /// Whether each definition dominates its uses in reachable blocks.
    pub fn is_in_ssa_form(&self, flow: &Flow) -> bool {
        let blocks = || flow.cfg.order.iter().map(|&at| (at, &self.blocks[at.index()]));
        let mut homes = IdMap::default();
        for (block, at) in self.blocks.iter().zip(0..) {
            homes.extend(
                block.insts.iter().enumerate().map(|(index, inst)| (inst.id, (BlockId(at), index))),
            );
        }
        let reaches = |id: Id, block: BlockId, index: usize| match homes.get(id) {
            Some(&(home, position)) if home == block => position < index,
            Some(&(home, _)) => flow.cfg.dominates(home, block),
            None => true,
        };
        blocks().all(|(at, block)| {
            block.all_insts().enumerate().all(|(index, inst)| match inst.op {
                Op::Phi => inst.phi_inputs().all(|(value, parent)| {
                    let parent = flow.block(parent);
                    !flow.cfg.is_reachable(parent) || reaches(value, parent, usize::MAX)
                }),
                _ => inst.ids().all(|id| reaches(id, at, index)),
            })
        })
    }
}
