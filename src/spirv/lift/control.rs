//! The edges between blocks: how each block ends, and what it hands to phis.

use smallvec::SmallVec;

use super::Lifter;
use crate::ir::{self, BlockId, Bounds, Exit, Leaf, Point, Source, UseId};
use crate::spirv::origin::{Read, Role};
use crate::spirv::{Block, Inst, Op, Operand};

impl Lifter<'_> {
    pub(super) fn exit(&mut self, terminator: &Inst) -> Exit {
        let targets: Vec<BlockId> =
            terminator.targets().map(|label| self.flow.block(label)).collect();
        let read = match self.out.origin.roles[self.at.block.index()].last() {
            Some(Role::Kept(reads)) => reads.first().map(|read| read.first),
            _ => None,
        };
        let decider = |lifter: &mut Self, ty: ir::Ty| {
            let function = &mut lifter.out.function;
            let fits = |&used: &UseId| {
                function.ty(function[used].value) == ty
                    || ty.is_int() && function.ty(function[used].value).is_int()
            };
            read.filter(fits).unwrap_or_else(|| {
                let unknown = function.add_leaf(Leaf::opaque(ty, lifter.at, Bounds::default()));
                function.add_use(unknown, lifter.at, true)
            })
        };
        match (terminator.op, &targets[..]) {
            (Op::Branch, &[next]) => Exit::Jump(next),
            (Op::BranchConditional, &[if_true, if_false]) => {
                Exit::Branch { condition: decider(self, ir::Ty::Bool), if_true, if_false }
            }
            (Op::Switch, &[default, ref cases @ ..]) => {
                let selector = decider(self, ir::Ty::I32);
                let mask = self.out.function.ty(self.out.function[selector].value).ones();
                let literals =
                    terminator.operands[2..].split(|operand| matches!(operand, Operand::Id(_)));
                let number = |words: &[Operand]| {
                    words.iter().rfold(0, |high, low| high << 32 | u64::from(low.word())) & mask
                };
                Exit::Switch {
                    selector,
                    default,
                    cases: literals.map(number).zip(cases.iter().copied()).collect(),
                }
            }
            _ => Exit::Leave,
        }
    }

    /// Adds the inputs of phis, now that the values on back edges exist.
    pub(super) fn connect_phis(&mut self, id: BlockId, block: &Block) {
        for (index, phi) in block.insts.iter().enumerate().filter(|(_, inst)| inst.op == Op::Phi) {
            let is_kept = matches!(self.out.origin.roles[id.index()][index], Role::Kept(_));
            let mut reads: SmallVec<[Read; 2]> = SmallVec::new();
            let mut is_complete = true;
            for (input, (value, parent)) in phi.phi_inputs().enumerate() {
                let parent = self.flow.block(parent);
                if self.flow.cfg.is_reachable(parent) {
                    let fits = self.type_of(value) == phi.ty;
                    let first = self.out.function.uses.len();
                    let read = fits
                        .then(|| self.read(2 * input, value, Point::end_of(parent), is_kept))
                        .flatten();
                    if is_kept {
                        self.mark_uses(phi, value, first);
                    }
                    is_complete &= read.is_some();
                    reads.extend(read);
                }
            }
            if is_kept {
                self.out.origin.roles[id.index()][index] = Role::Kept(reads);
                continue;
            }
            if !is_complete {
                self.hide(phi);
            }
            for (lane, &value) in self.out.origin.lanes[&phi.id].iter().enumerate() {
                let ir::Def::Leaf(leaf) = self.out.function[value] else { continue };
                let inputs = reads.iter().map(|read| UseId::new(read.first.index() + lane));
                // A phi whose inputs have the wrong type is malformed, and says nothing.
                let source = if is_complete {
                    Source::Phi(inputs.collect())
                } else {
                    Source::Opaque(Vec::new())
                };
                self.out.function.leaves[leaf.index()].source = source;
            }
        }
    }
}
