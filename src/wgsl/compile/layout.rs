//! naga gives every type offsets and strides, which Vulkan forbids in workgroup memory.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::{Id, Inst, Module, Op, Operand};

const BUFFERS: &[StorageClass] =
    &[StorageClass::Uniform, StorageClass::PushConstant, StorageClass::StorageBuffer];
const WORKGROUP: &[StorageClass] = &[StorageClass::Workgroup];

fn points_into(inst: &Inst, classes: &[StorageClass]) -> bool {
    inst.op == Op::TypePointer && classes.iter().any(|&class| class as u32 == inst.word(0))
}

/// The arrays and structures that occur in `classes`, at any depth.
fn aggregates_in(module: &Module, classes: &[StorageClass]) -> FxHashSet<Id> {
    let (mut reached, mut aggregates) = (FxHashSet::default(), FxHashSet::default());
    // Backwards, a type comes before its members.
    for inst in module.globals.iter().rev() {
        let is_aggregate = matches!(inst.op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct);
        if is_aggregate && reached.contains(&inst.id) {
            aggregates.insert(inst.id);
        } else if !points_into(inst, classes) {
            continue;
        }
        reached.extend(inst.ids());
    }
    aggregates
}

pub fn drop_outside_buffers(module: &mut Module) {
    use Decoration::{ArrayStride, ColMajor, MatrixStride, Offset};
    let in_buffers = aggregates_in(module, BUFFERS);
    module.annotations.retain(|inst| {
        let decoration = inst.word(if inst.op == Op::MemberDecorate { 2 } else { 1 });
        let is_layout = [ArrayStride, ColMajor, MatrixStride, Offset]
            .iter()
            .any(|&kind| kind as u32 == decoration);
        !is_layout || in_buffers.contains(&inst.word(0))
    });
}

/// Whether workgroup memory holds a type whose layout a buffer needs.
pub fn is_shared(module: &Module) -> bool {
    !aggregates_in(module, WORKGROUP).is_disjoint(&aggregates_in(module, BUFFERS))
}

/// Gives workgroup memory undecorated twins of its types, and converts what is loaded and stored
/// there. The module must be SPIR-V 1.4, for `OpCopyLogical`.
pub fn separate_workgroup_types(module: &mut Module) {
    let aggregates = aggregates_in(module, WORKGROUP);
    let Module { bound, globals, functions, .. } = module;
    let mut new_id = || std::mem::replace(bound, *bound + 1);
    let (mut twins, mut pointees) = (FxHashMap::default(), FxHashMap::default());
    for mut inst in std::mem::take(globals) {
        if aggregates.contains(&inst.id) {
            globals.push(inst.clone());
            inst.id = *twins.entry(inst.id).or_insert_with(&mut new_id);
            inst.ids_mut().for_each(|id| *id = twins.get(id).copied().unwrap_or(*id));
        } else if let Some(&twin) =
            twins.get(&inst.word(1)).filter(|_| points_into(&inst, WORKGROUP))
        {
            inst.operands[1] = Operand::Id(twin);
            pointees.insert(inst.id, twin);
        }
        globals.push(inst);
    }

    let locals =
        functions.iter().flat_map(|function| function.parameters().chain(function.insts()));
    let behind: FxHashMap<Id, Id> = (globals.iter().chain(locals))
        .filter_map(|inst| Some((inst.id, *pointees.get(&inst.ty)?)))
        .collect();
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for mut inst in std::mem::take(&mut block.insts) {
            match (inst.op, behind.get(&inst.word(0))) {
                (Op::Load, Some(&twin)) => {
                    let loaded = new_id();
                    let copy = Inst::with_ids(Op::CopyLogical, inst.ty, inst.id, [loaded]);
                    block.insts.extend([Inst { ty: twin, id: loaded, ..inst }, copy]);
                }
                (Op::Store, Some(&twin)) => {
                    let copy = Inst::with_ids(Op::CopyLogical, twin, new_id(), [inst.word(1)]);
                    inst.operands[1] = Operand::Id(copy.id);
                    block.insts.extend([copy, inst]);
                }
                _ => block.insts.push(inst),
            }
        }
    }
}
