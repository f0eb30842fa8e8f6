//! Debug information, as `NonSemantic.Shader.DebugInfo.100`.

use super::builder::{Plain, ids, literals, string};
use super::generator::{DebugInfo, Generator};
use crate::spirv::{Id, Inst, Op, Operand};

#[derive(Clone, Copy)]
enum Debug {
    CompilationUnit = 1,
    TypeBasic = 2,
    TypeFunction = 8,
    Function = 20,
    Scope = 23,
    NoScope = 24,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Expression = 31,
    Source = 35,
}

impl DebugInfo {
    pub fn name(&self) -> Inst {
        Inst::new(Op::String, 0, self.name, string("shader"))
    }
}

fn operands(set: Id, op: Debug, rest: &[Id]) -> Vec<Operand> {
    ids([set]).chain(literals([op as u32])).chain(ids(rest.iter().copied())).collect()
}

impl Generator {
    fn debug_global(&mut self, set: Id, op: Debug, rest: &[Id]) -> Id {
        let void = self.result_type(None);
        self.code.intern(Op::ExtInst, void, operands(set, op, rest))
    }

    fn debug_statement(&mut self, set: Id, op: Debug, rest: &[Id]) {
        let void = self.result_type(None);
        self.code.emit(Op::ExtInst, void, operands(set, op, rest));
    }

    pub(super) fn debug_info(&mut self) -> DebugInfo {
        let (set, name, void) = (self.code.id(), self.code.id(), self.result_type(None));
        let [zero, one, two, four] = [0, 1, 2, 4].map(|value| self.code.word(value));
        let source = self.debug_global(set, Debug::Source, &[name]);
        let unit = self.debug_global(set, Debug::CompilationUnit, &[one, four, source, two]);
        let ty = self.debug_global(set, Debug::TypeFunction, &[zero, void]);
        let function = [name, ty, source, zero, zero, unit, name, zero, zero];
        DebugInfo {
            set,
            name,
            source,
            function: self.debug_global(set, Debug::Function, &function),
        }
    }

    /// Says that a variable of the source has this value from here on.
    pub(super) fn debug_value(&mut self, ty: Plain, value: Id) {
        self.describe(Debug::Value, ty.scalar.width.into(), value);
    }

    pub(super) fn debug_declare(&mut self, variable: Id) {
        self.describe(Debug::Declare, 32, variable);
    }

    fn describe(&mut self, op: Debug, width: u32, id: Id) {
        let Some(DebugInfo { set, name, source, function }) = self.debug else { return };
        if self.chance(30) {
            return;
        }
        let [zero, width, unsigned] = [0, width, 6].map(|value| self.code.word(value));
        let ty = self.debug_global(set, Debug::TypeBasic, &[name, width, unsigned, zero]);
        let line = self.code.word(self.results);
        let variable = [name, ty, source, line, zero, function, zero];
        let variable = self.debug_global(set, Debug::LocalVariable, &variable);
        let expression = self.debug_global(set, Debug::Expression, &[]);
        self.debug_statement(set, Debug::Scope, &[function]);
        self.debug_statement(set, op, &[variable, id, expression]);
        if self.chance(20) {
            self.debug_statement(set, Debug::NoScope, &[]);
        }
    }
}
