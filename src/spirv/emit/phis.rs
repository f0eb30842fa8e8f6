//! Writes phis, whose inputs become known only as their predecessors are written.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use super::gather::Emitter;
use crate::ir::{self, BlockId, Cfg, Source};
use crate::spirv::editor::Editor;
use crate::spirv::formula::Lanes;
use crate::spirv::origin::{Origin, Read, Role};
use crate::spirv::{Function, Id, Inst, Op, Operand, Unsupported};

/// A phi to be written: a new one, or some live lanes of one vector of an original.
pub struct Phi {
    pub block: BlockId,
    pub leaves: Lanes,
    pub inst: Inst,
}

/// Lanes that a predecessor must hand to a phi.
pub struct Handover {
    pub lanes: Lanes,
    pub ty: Id,
    phi: usize,
}

pub struct Phis {
    pub new: Vec<Phi>,
    /// For each block, what it hands to the new phis.
    pub handovers: Vec<Vec<Handover>>,
    /// For each block, what it hands to the phis that were not lifted.
    kept_inputs: Vec<Vec<(Id, Read)>>,
    /// The new input of such a phi at a position.
    patches: FxHashMap<(Id, usize), Id>,
}

/// Finds the phis that are still needed.
pub fn plan_phis(
    editor: &mut Editor,
    function: &Function,
    ir: &ir::Function,
    cfg: &Cfg,
    origin: &Origin,
) -> Result<Phis, Unsupported> {
    let live = ir.live_values(cfg);
    let mut phis = Vec::new();
    let mut handovers: Vec<Vec<Handover>> = function.blocks.iter().map(|_| Vec::new()).collect();
    for (block, mut unclaimed) in ir.phis_by_block(&live) {
        // The lanes of each phi, their type in the source, and whether it is relaxed.
        let mut groups = Vec::new();
        let insts = function.blocks[block.index()].insts.iter().zip(&origin.roles[block.index()]);
        for (original, _) in insts.filter(|(_, role)| matches!(role, Role::Phi)) {
            let is_relaxed = editor.is_decorated(original.id, Decoration::RelaxedPrecision);
            for (mut leaves, part) in vectors_of(editor, &origin.lanes[&original.id], original.ty) {
                leaves.retain(|leaf| live[leaf.index()]);
                groups.extend(
                    (!leaves.is_empty()).then(|| (leaves, editor.is_signed(part), is_relaxed)),
                );
            }
        }
        // Those that a step has added come last.
        let last = groups.iter().flat_map(|group| &group.0).max().copied();
        unclaimed.retain(|&phi| Some(phi) > last);
        groups.extend(unclaimed.into_iter().map(|phi| ([phi][..].into(), false, false)));
        for (leaves, is_signed, is_relaxed) in groups {
            let ty = editor.numeric_type(ir.ty(leaves[0]), is_signed, leaves.len());
            let mut inputs: Vec<(BlockId, Lanes)> = Vec::new();
            for leaf in leaves.iter().filter_map(|&leaf| ir.as_leaf(leaf)) {
                if !matches!(leaf.source, Source::Phi(_)) {
                    return Err(Unsupported::Types);
                }
                for (index, input) in ir.reachable_inputs(leaf, cfg).enumerate() {
                    if index == inputs.len() {
                        inputs.push((ir[input].at.block, Lanes::new()));
                    }
                    inputs[index].1.push(ir[input].value);
                }
            }
            for (parent, lanes) in inputs {
                handovers[parent.index()].push(Handover { lanes, ty, phi: phis.len() });
            }
            let id = editor.fresh_id();
            if is_relaxed {
                editor.decorate(id, Decoration::RelaxedPrecision, None);
            }
            phis.push(Phi { block, leaves, inst: Inst::new(Op::Phi, ty, id, []) });
        }
    }
    let kept_inputs = kept_inputs(function, ir, origin);
    Ok(Phis { new: phis, handovers, kept_inputs, patches: FxHashMap::default() })
}

fn kept_inputs(function: &Function, ir: &ir::Function, origin: &Origin) -> Vec<Vec<(Id, Read)>> {
    let mut inputs = vec![Vec::new(); function.blocks.len()];
    for (block, roles) in function.blocks.iter().zip(&origin.roles) {
        for (phi, role) in block.insts.iter().zip(roles).filter(|(inst, _)| inst.op == Op::Phi) {
            let Role::Kept(reads) = role else { continue };
            for read in reads {
                inputs[ir[read.first].at.block.index()].push((phi.id, *read));
            }
        }
    }
    inputs
}

impl Phis {
    /// Assembles what the block being written, named `label`, hands to phis.
    pub fn hand_over(&mut self, emitter: &mut Emitter<'_>, label: Id) -> Result<(), Unsupported> {
        for handover in &self.handovers[emitter.block.index()] {
            let value = emitter.gather(&handover.lanes, handover.ty)?;
            self.new[handover.phi].inst.operands.extend([value, label].map(Operand::Id));
        }
        for (phi, read) in &self.kept_inputs[emitter.block.index()] {
            self.patches.insert((*phi, read.position), emitter.gather_read(read)?);
        }
        Ok(())
    }

    /// Puts the finished phis at the starts of their blocks.
    pub fn write(self, function: &mut Function) {
        for group in self.new.chunk_by(|a, b| a.block == b.block) {
            let insts = group.iter().map(|phi| phi.inst.clone());
            function.blocks[group[0].block.index()].insts.splice(0..0, insts);
        }
        for block in &mut function.blocks {
            block.insts.sort_by_key(|inst| !matches!(inst.op, Op::Phi | Op::Variable));
            for phi in block.insts.iter_mut().filter(|inst| inst.op == Op::Phi) {
                let id = phi.id;
                for (position, input) in phi.ids_mut().enumerate() {
                    *input = *self.patches.get(&(id, position)).unwrap_or(input);
                }
            }
        }
    }
}

/// Splits the lanes of an aggregate into its vectors and scalars.
pub fn vectors_of(editor: &Editor, lanes: &[ir::Value], ty: Id) -> Vec<(Lanes, Id)> {
    let mut parts = Vec::new();
    let mut first = 0;
    while first < lanes.len() {
        let (_, part, _) = editor.descend(ty, first, |part| editor.is_scalar_or_vector(part));
        let end = (first + editor.lane_count(part).max(1)).min(lanes.len());
        parts.push((lanes[first..end].into(), part));
        first = end;
    }
    parts
}
