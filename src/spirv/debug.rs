//! Debug information inside functions: lines, scopes and variables.

pub use rspirv::spirv::NonsemanticShaderDebuginfo100Op as DebugOp;

use super::editor::{DebugSet, Editor};
use super::{Id, Inst, Op, Operand};
use crate::ir::Const;

/// Where `DebugDeclare` has its variable and `DebugValue` its value.
pub const VALUE_OPERAND: usize = 3;

pub fn is_marker(op: DebugOp) -> bool {
    use DebugOp::*;
    matches!(op, DebugScope | DebugNoScope | DebugLine | DebugNoLine)
}

impl Editor {
    pub fn debug_op(&self, inst: &Inst) -> Option<DebugOp> {
        DebugOp::from_u32(inst.word(1)).filter(|_| inst.op == Op::ExtInst && self.is_debug(inst))
    }

    pub fn is_debug(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Line | Op::NoLine)
            || matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
                && self.debug_sets.iter().any(|&(set, _)| set == inst.word(0))
    }

    /// Whether `inst` only says where in the source the next instructions are.
    pub fn is_marker(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Line | Op::NoLine) || self.debug_op(inst).is_some_and(is_marker)
    }

    /// The `DebugValue` that says what a declared variable holds once it has no memory.
    pub fn debug_value(&mut self, declare: &Inst, value: Id) -> Inst {
        let mut inst = Inst { id: self.fresh_id(), ..declare.clone() };
        inst.operands[1] = Operand::Literal(DebugOp::DebugValue as u32);
        inst.operands[VALUE_OPERAND] = Operand::Id(value);
        inst
    }
}

/// The line and scope in force at some instruction. Both end with their block.
#[derive(Default)]
pub struct DebugState {
    scope: Option<Inst>,
    line: Option<Inst>,
}

impl DebugState {
    pub fn observe(&mut self, editor: &Editor, inst: &Inst) {
        match (inst.op, editor.debug_op(inst)) {
            (Op::Line, _) | (_, Some(DebugOp::DebugLine)) => self.line = Some(inst.clone()),
            (Op::NoLine, _) | (_, Some(DebugOp::DebugNoLine)) => self.line = None,
            (_, Some(DebugOp::DebugScope)) => self.scope = Some(inst.clone()),
            (_, Some(DebugOp::DebugNoScope)) => self.scope = None,
            _ => {}
        }
    }

    /// The `OpString` of the file in force, and the line.
    pub fn place(&self, editor: &Editor) -> Option<(Id, u64)> {
        let line = self.line.as_ref()?;
        Some(match line.op {
            Op::Line => (line.word(0), line.word(1).into()),
            _ => (editor.global(line.word(2))?.word(2), editor.constant_value(line.word(3))?.bits),
        })
    }

    /// Instructions that put this state back in force.
    pub fn restore(&self, editor: &mut Editor) -> Vec<Inst> {
        let again = |inst: &Inst| Inst {
            id: if inst.id == 0 { 0 } else { editor.fresh_id() },
            ..inst.clone()
        };
        self.scope.iter().chain(&self.line).map(again).collect()
    }

    /// Marks a callee's `DebugScope` as inlined here.
    pub fn nest(&self, editor: &mut Editor, scope: &mut Inst) {
        let Some(outer) = self.scope.as_ref().filter(|outer| outer.operands.len() > 2) else {
            return;
        };
        let takes_literals = editor.debug_sets.contains(&(outer.word(0), DebugSet::OpenCl));
        let number = self.place(editor).map_or(0, |(_, line)| line as u32);
        let line = if takes_literals { number } else { editor.plain_constant(Const::i32(number)) };
        // The calls that the scope was already inlined through, innermost first, then this one.
        let mut calls = Vec::new();
        let mut link = scope.word(3);
        while let Some(call) =
            editor.global(link).filter(|call| call.operands.len() > 3 && calls.len() < 256)
        {
            calls.push([call.word(2), call.word(3)]);
            link = call.word(4);
        }
        calls.push([line, outer.word(2)]);
        let chain = calls.into_iter().rev().fold(outer.word(3), |caller, [line, scope]| {
            let line = if takes_literals { Operand::Literal(line) } else { Operand::Id(line) };
            let head = [outer.operands[0], Operand::Literal(DebugOp::DebugInlinedAt as u32), line];
            let ids = [scope].into_iter().chain((caller != 0).then_some(caller)).map(Operand::Id);
            editor.intern(Op::ExtInst, outer.ty, head.into_iter().chain(ids))
        });
        scope.operands.truncate(3);
        scope.operands.push(Operand::Id(chain));
    }
}
