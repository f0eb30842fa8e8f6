//! What WGSL defines, and naga writes as an instruction that SPIR-V leaves undefined.
//!
//! Hardware does the expected thing there, but an optimizer may assume that the case never arises.
//! naga itself guards integer division, bitfields, integer clamps and indices.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Const;
use crate::spirv::{Editor, Glsl, Id, Inst, Op, Operand};

/// Rewrites every such instruction as ones that are defined for all operands.
pub fn define(editor: &mut Editor) {
    let mut functions = std::mem::take(&mut editor.module.functions);
    for function in &mut functions {
        let values = function.parameters().chain(function.insts());
        let types = values.map(|inst| (inst.id, inst.ty)).collect();
        let is_conversion = |inst: &&Inst| matches!(inst.op, Op::ConvertFToS | Op::ConvertFToU);
        let converted = function.insts().filter(is_conversion).map(|inst| inst.word(0)).collect();
        let mut writer = Writer { editor, types, converted, insts: Vec::new() };
        for block in &mut function.blocks {
            block.insts.drain(..).for_each(|inst| writer.rewrite(inst));
            block.insts = std::mem::take(&mut writer.insts);
        }
    }
    editor.module.functions = functions;
}

struct Writer<'a> {
    editor: &'a mut Editor,
    /// Of the function's own values.
    types: FxHashMap<Id, Id>,
    /// The floats that become integers.
    converted: FxHashSet<Id>,
    insts: Vec<Inst>,
}

impl Writer<'_> {
    fn rewrite(&mut self, mut inst: Inst) {
        let (ty, [a, b, c]) = (inst.ty, [2, 3, 4].map(|index| inst.word(index)));
        let is_glsl = inst.op == Op::ExtInst && inst.word(0) == self.editor.glsl_set();
        match (inst.op, Glsl::from_u32(inst.word(1)).filter(|_| is_glsl)) {
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => {
                let count = inst.word(1);
                inst.operands[1] = Operand::Id(self.modulo_width(count, ty).unwrap_or(count));
            }
            // Bounds in the wrong order give `high`.
            (_, Some(Glsl::FClamp)) if !self.are_ordered(b, c, f64::le) => {
                let raised = self.extended(Glsl::FMax, ty, &[a, b]);
                inst = Inst { id: inst.id, ..self.call(Glsl::FMin, ty, &[raised, c]) };
            }
            // A NaN converts to some integer. In SPIR-V it would be undefined behaviour.
            (_, Some(Glsl::FClamp)) if self.converted.contains(&inst.id) => {
                inst.operands[1] = Operand::Literal(Glsl::NClamp as u32);
            }
            // Edges in the wrong order give a falling curve.
            (_, Some(Glsl::SmoothStep)) if !self.are_ordered(a, b, f64::lt) => {
                inst = Inst::with_ids(Op::FMul, ty, inst.id, self.smoothstep_factors(ty, a, b, c));
            }
            _ => {}
        }
        self.insts.push(inst);
    }

    /// `count` modulo the width of `shifted`, unless it is known to be less.
    fn modulo_width(&mut self, count: Id, shifted: Id) -> Option<Id> {
        let width = u64::from(self.editor.scalar(self.editor.component(shifted))?.width());
        if self.constants(count).is_some_and(|lanes| lanes.iter().all(|lane| lane.bits < width)) {
            return None;
        }
        let ty = self.types.get(&count).copied().or(self.editor.global(count).map(|c| c.ty))?;
        let mask = self.splat(ty, width as f64 - 1.0)?;
        Some(self.core(Op::BitwiseAnd, ty, [count, mask]))
    }

    /// `t * t` and `3 - 2 * t`.
    fn smoothstep_factors(&mut self, ty: Id, from: Id, to: Id, x: Id) -> [Id; 2] {
        let [zero, one, two, three] = [0.0, 1.0, 2.0, 3.0].map(|n| self.splat(ty, n).unwrap_or(0));
        let distances = [x, to].map(|end| self.core(Op::FSub, ty, [end, from]));
        let ratio = self.core(Op::FDiv, ty, distances);
        let t = self.extended(Glsl::FClamp, ty, &[ratio, zero, one]);
        let twice = self.core(Op::FMul, ty, [two, t]);
        [self.core(Op::FMul, ty, [t, t]), self.core(Op::FSub, ty, [three, twice])]
    }

    fn are_ordered(&self, low: Id, high: Id, order: fn(&f64, &f64) -> bool) -> bool {
        self.constants(low).zip(self.constants(high)).is_some_and(|(low, high)| {
            low.iter().zip(high).all(|(low, high)| order(&low.as_float(), &high.as_float()))
        })
    }

    /// The lanes of a constant scalar or vector.
    fn constants(&self, id: Id) -> Option<Vec<Const>> {
        match self.editor.global_as(Op::ConstantComposite, id) {
            Some(vector) => vector.ids().map(|lane| self.editor.constant_value(lane)).collect(),
            None => Some(vec![self.editor.constant_value(id)?]),
        }
    }

    fn splat(&mut self, ty: Id, number: f64) -> Option<Id> {
        let component = self.editor.component(ty);
        let value = match self.editor.scalar(component)? {
            scalar if scalar.is_float() => Const::float(scalar, number),
            scalar => Const::new(scalar, number as u64),
        };
        let lane = self.editor.constant(component, value);
        let Some(vector) = self.editor.global_as(Op::TypeVector, ty) else { return Some(lane) };
        let lanes = vec![Operand::Id(lane); vector.word(1) as usize];
        Some(self.editor.intern(Op::ConstantComposite, ty, lanes))
    }

    fn call(&mut self, op: Glsl, ty: Id, args: &[Id]) -> Inst {
        let head = [Operand::Id(self.editor.glsl_set()), Operand::Literal(op as u32)];
        Inst::new(Op::ExtInst, ty, 0, head.into_iter().chain(args.iter().copied().map(Operand::Id)))
    }

    fn extended(&mut self, op: Glsl, ty: Id, args: &[Id]) -> Id {
        let inst = self.call(op, ty, args);
        self.push(inst)
    }

    fn core(&mut self, op: Op, ty: Id, args: [Id; 2]) -> Id {
        self.push(Inst::with_ids(op, ty, 0, args))
    }

    fn push(&mut self, inst: Inst) -> Id {
        let id = self.editor.fresh_id();
        self.insts.push(Inst { id, ..inst });
        id
    }
}
