//! naga declares `sample_mask` as one word, and Vulkan requires an array of words.

use rspirv::spirv::{BuiltIn, Decoration};
use rustc_hash::FxHashMap;

use crate::ir::{Const, Ty};
use crate::spirv::{Editor, Id, Inst, Module, Op, Operand};

/// The module, with each such variable an array whose first element is loaded and stored.
pub fn as_array(mut editor: Editor) -> Module {
    let is_mask = |inst: &&Inst| {
        editor.decoration(inst.id, Decoration::BuiltIn) == Some(BuiltIn::SampleMask as u32)
    };
    let masks: Vec<Inst> = editor.module.globals.iter().filter(is_mask).cloned().collect();
    let (mut arrays, mut accesses) = (Vec::new(), FxHashMap::<Id, Inst>::default());
    for mask in masks {
        let Some((_, word)) = editor.pointee(mask.ty) else { continue };
        let [zero, one] = [0, 1].map(|number| editor.plain_constant(Const::new(Ty::I32, number)));
        let array = editor.intern(Op::TypeArray, 0, [word, one].map(Operand::Id));
        let ty = editor.intern(Op::TypePointer, 0, [mask.operands[0], Operand::Id(array)]);
        arrays.push(Inst::new(Op::Variable, ty, mask.id, [mask.operands[0]]));
        accesses.insert(mask.id, Inst::with_ids(Op::AccessChain, mask.ty, 0, [mask.id, zero]));
    }
    let mut module = editor.module;
    module.globals.retain(|inst| !accesses.contains_key(&inst.id));
    module.globals.extend(arrays);
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for mut inst in std::mem::take(&mut block.insts) {
            if let (Op::Load | Op::Store, Some(access)) = (inst.op, accesses.get(&inst.word(0))) {
                inst.operands[0] = Operand::Id(module.bound);
                block.insts.push(Inst { id: module.bound, ..access.clone() });
                module.bound += 1;
            }
            block.insts.push(inst);
        }
    }
    module
}
