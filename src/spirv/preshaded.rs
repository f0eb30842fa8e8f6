//! The uniform block that a preshader fills, as the module declares and reads it.

use rspirv::spirv::{Decoration, StorageClass};

use super::editor::Editor;
use super::{Id, Inst, Module, Op, Operand};
use crate::ir::{Const, Ty};
use crate::preshader::{Preshader, PreshaderOptions, Scalar};

/// From this version on, an entry point lists every global that it uses.
const FULL_INTERFACES: u32 = 0x0001_0400;
const UNIFORM: Operand = Operand::Literal(StorageClass::Uniform as u32);

impl Module {
    pub fn has_binding(&self, PreshaderOptions { set, binding, .. }: PreshaderOptions) -> bool {
        let of = |kind: Decoration| {
            self.annotations
                .iter()
                .filter(move |it| it.op == Op::Decorate && it.word(1) == kind as u32)
        };
        let set_of = |id: Id| {
            of(Decoration::DescriptorSet).find(|it| it.word(0) == id).map_or(0, |it| it.word(2))
        };
        of(Decoration::Binding).any(|it| it.word(2) == binding && set_of(it.word(0)) == set)
    }
}

/// Appends a load of one member of the block `variable`, and gives its id and type.
pub fn load_member(
    editor: &mut Editor,
    variable: Id,
    member: u32,
    ty: Ty,
    out: &mut Vec<Inst>,
) -> (Id, Id) {
    let ty = editor.numeric_type(ty, false, 1);
    let pointer_type = editor.intern(Op::TypePointer, 0, [UNIFORM, Operand::Id(ty)]);
    let (index, pointer, id) =
        (editor.plain_constant(Const::i32(member)), editor.fresh_id(), editor.fresh_id());
    out.push(Inst::with_ids(Op::AccessChain, pointer_type, pointer, [variable, index]));
    out.push(Inst::with_ids(Op::Load, ty, id, [pointer]));
    (id, ty)
}

/// Declares the block, once its members are known.
pub fn declare_block(editor: &mut Editor, variable: Id, preshader: &Preshader) {
    let (block, pointer) = (editor.fresh_id(), editor.fresh_id());
    let mut types = Vec::new();
    for (member, at) in preshader.members.iter().zip(0..) {
        types.push(editor.numeric_type(
            if member.ty == Scalar::Float { Ty::F32 } else { Ty::I32 },
            false,
            1,
        ));
        let literals = [at, Decoration::Offset as u32, member.offset].map(Operand::Literal);
        let operands = [Operand::Id(block)].into_iter().chain(literals);
        editor.module.annotations.push(Inst::new(Op::MemberDecorate, 0, 0, operands));
    }
    editor.decorate(block, Decoration::Block, None);
    editor.decorate(variable, Decoration::DescriptorSet, Some(preshader.set()));
    editor.decorate(variable, Decoration::Binding, Some(preshader.binding()));
    let module = &mut editor.module;
    module.globals.extend([
        Inst::with_ids(Op::TypeStruct, 0, block, types),
        Inst::new(Op::TypePointer, 0, pointer, [UNIFORM, Operand::Id(block)]),
        Inst::new(Op::Variable, pointer, variable, [UNIFORM]),
    ]);
    if module.version >= FULL_INTERFACES {
        let entries = module.preamble.iter_mut().filter(|inst| inst.op == Op::EntryPoint);
        entries.for_each(|entry| entry.operands.push(Operand::Id(variable)));
    }
}
