//! Makes `modf` return its whole part, since a pointer to a variable keeps that in memory.

use crate::spirv::editor::Editor;
use crate::spirv::spelling::Spelling;
use crate::spirv::{Function, Glsl, Inst, Op, Operand};

pub fn return_whole_parts(editor: &mut Editor, function: &mut Function) {
    let is_modf = |editor: &Editor, inst: &Inst| {
        matches!(Spelling::of(editor, inst), Some((Spelling::Extended(Glsl::Modf), _)))
            && inst.operands.len() == 4
            && editor.has_only(inst.id, &[])
    };
    if !function.insts().any(|inst| is_modf(editor, inst)) {
        return;
    }
    let types = function.local_types();
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.insts) {
            let pointee = || editor.pointee(*types.get(inst.word(3))?).map(|it| it.1);
            if !is_modf(editor, &inst) || pointee() != Some(inst.ty) {
                block.insts.push(inst);
                continue;
            }
            let ty = editor.intern(Op::TypeStruct, 0, [Operand::Id(inst.ty); 2]);
            let (pair, whole) = (editor.fresh_id(), editor.fresh_id());
            let operands =
                [inst.operands[0], Operand::Literal(Glsl::ModfStruct as u32), inst.operands[2]];
            let part = |id, at| {
                Inst::new(
                    Op::CompositeExtract,
                    inst.ty,
                    id,
                    [Operand::Id(pair), Operand::Literal(at)],
                )
            };
            block.insts.extend([
                Inst::new(Op::ExtInst, ty, pair, operands),
                part(inst.id, 0),
                part(whole, 1),
                Inst::store(inst.word(3), whole),
            ]);
        }
    }
}
