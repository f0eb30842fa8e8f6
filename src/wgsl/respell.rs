//! Respells SPIR-V so that naga reads it as it is meant.
//!
//! naga takes an integer operation's sign from its operands' types, where SPIR-V takes it from the
//! opcode. And it reads an unordered comparison as an ordered one.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use crate::spirv::{Editor, Glsl, Id, Inst, Module, Op, Operand};

/// Marks a `!=` of the source. Compilers of WGSL differ on what that gives for a NaN, so it has to
/// stay as written. The optimizer leaves an instruction with this decoration alone.
pub const AS_WRITTEN: Decoration = Decoration::NonUniform;

pub fn for_naga(module: Module) -> Module {
    let mut editor = Editor::new(module);
    let mut functions = std::mem::take(&mut editor.module.functions);
    for function in &mut functions {
        let values = function.parameters().chain(function.insts());
        let types = values.map(|inst| (inst.id, inst.ty)).collect();
        let mut writer = Writer { editor: &mut editor, types, insts: Vec::new() };
        for block in &mut function.blocks {
            block.insts.drain(..).for_each(|inst| writer.respell(inst));
            block.insts = std::mem::take(&mut writer.insts);
        }
    }
    Module { functions, ..editor.module }
}

/// How an operation reads integers.
enum Sign {
    Signed,
    Unsigned,
    /// Either way, as long as all agree.
    Either,
}

struct Writer<'a> {
    editor: &'a mut Editor,
    /// Of the function's own values.
    types: FxHashMap<Id, Id>,
    insts: Vec<Inst>,
}

impl Writer<'_> {
    fn respell(&mut self, mut inst: Inst) {
        let (id, ty) = (inst.id, inst.ty);
        if let Some(op) = ordered_opposite(inst.op) {
            let opposite = self.editor.fresh_id();
            self.respell(Inst { op, id: opposite, ..inst });
            return self.insts.push(Inst::with_ids(Op::LogicalNot, ty, id, [opposite]));
        }
        if inst.op == Op::FOrdNotEqual && !self.editor.is_decorated(id, AS_WRITTEN) {
            let ways = [Op::FOrdLessThan, Op::FOrdGreaterThan]
                .map(|op| self.push(Inst { op, ..inst.clone() }));
            return self.insts.push(Inst::with_ids(Op::LogicalOr, ty, id, ways));
        }
        let is_signed = match self.sign(&inst) {
            None => return self.insts.push(inst),
            Some(Sign::Signed) => true,
            Some(Sign::Unsigned) => false,
            Some(Sign::Either) => self.editor.is_signed(self.editor.component(ty)),
        };
        for at in 0..inst.operands.len() {
            let Operand::Id(operand) = inst.operands[at] else { continue };
            let own = self.types.get(&operand).copied();
            let own = own.or(self.editor.global(operand).map(|global| global.ty)).unwrap_or(0);
            if let Some(wanted) = self.with_sign(own, is_signed && !is_count(inst.op, at)) {
                inst.operands[at] =
                    Operand::Id(self.push(Inst::with_ids(Op::Bitcast, wanted, 0, [operand])));
            }
        }
        if let Some(wanted) = self.with_sign(ty, is_signed) {
            inst = Inst::with_ids(Op::Bitcast, ty, id, [self.push(Inst { ty: wanted, ..inst })]);
        }
        self.insts.push(inst);
    }

    fn sign(&self, inst: &Inst) -> Option<Sign> {
        use {Glsl::*, Op::*};
        let is_glsl =
            inst.op == ExtInst && Some(inst.word(0)) == self.editor.module.import("GLSL.std.450");
        Some(match (inst.op, Glsl::from_u32(inst.word(1)).filter(|_| is_glsl)) {
            (SDiv | SRem | SMod | SNegate | ShiftRightArithmetic | BitFieldSExtract, _)
            | (SConvert | ConvertSToF | ConvertFToS, _)
            | (SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual, _)
            | (_, Some(SAbs | SSign | SMin | SMax | SClamp | FindSMsb)) => Sign::Signed,
            (UDiv | UMod | ShiftRightLogical | BitFieldUExtract, _)
            | (UConvert | ConvertUToF | ConvertFToU | IEqual | INotEqual, _)
            | (ULessThan | ULessThanEqual | UGreaterThan | UGreaterThanEqual, _)
            | (_, Some(UMin | UMax | UClamp | FindUMsb))
            | (
                _,
                Some(PackHalf2x16 | PackUnorm2x16 | PackSnorm2x16 | PackUnorm4x8 | PackSnorm4x8),
            )
            | (_, Some(UnpackHalf2x16 | UnpackUnorm2x16 | UnpackSnorm2x16))
            | (_, Some(UnpackUnorm4x8 | UnpackSnorm4x8)) => Sign::Unsigned,
            (
                IAdd | ISub | IMul | BitwiseAnd | BitwiseOr | BitwiseXor | Not | ShiftLeftLogical,
                _,
            )
            | (BitFieldInsert | BitCount | BitReverse, _)
            | (_, Some(FindILsb)) => Sign::Either,
            _ => return None,
        })
    }

    /// The twin of an integer type that has the other sign.
    fn with_sign(&mut self, ty: Id, is_signed: bool) -> Option<Id> {
        let component = self.editor.component(ty);
        let scalar = self.editor.scalar(component).filter(|scalar| scalar.is_int())?;
        let (differs, lanes) =
            (self.editor.is_signed(component) != is_signed, self.editor.lane_count(ty));
        differs.then(|| self.editor.numeric_type(scalar, is_signed, lanes))
    }

    fn push(&mut self, inst: Inst) -> Id {
        let id = self.editor.fresh_id();
        self.insts.push(Inst { id, ..inst });
        id
    }
}

/// WGSL's shift counts, and bitfield offsets and counts, are unsigned.
fn is_count(op: Op, position: usize) -> bool {
    match op {
        Op::ShiftLeftLogical | Op::ShiftRightArithmetic | Op::BitFieldSExtract => position > 0,
        Op::BitFieldInsert => position > 1,
        _ => false,
    }
}

fn ordered_opposite(op: Op) -> Option<Op> {
    Some(match op {
        Op::FUnordEqual => Op::FOrdNotEqual,
        Op::FUnordNotEqual => Op::FOrdEqual,
        Op::FUnordLessThan => Op::FOrdGreaterThanEqual,
        Op::FUnordLessThanEqual => Op::FOrdGreaterThan,
        Op::FUnordGreaterThan => Op::FOrdLessThanEqual,
        Op::FUnordGreaterThanEqual => Op::FOrdLessThan,
        _ => return None,
    })
}
