//! Random variables, and pointers into them.

use rspirv::spirv::StorageClass;

use super::builder::{Plain, ids};
use super::generator::Generator;
use super::scope::{Layout, Variable};
use crate::spirv::{Id, Op};

impl Generator {
    pub(super) fn layout(&mut self, depth: u32) -> Layout {
        match self.random.u32(..if depth == 0 { 1 } else { 6 }) {
            4 => Layout::Array(Box::new(self.layout(depth - 1)), self.random.u32(1..4)),
            5 => Layout::Struct((0..2).map(|_| self.layout(depth - 1)).collect()),
            _ if self.scope.values.is_empty() || self.chance(50) => {
                Layout::Plain(self.plain_type())
            }
            _ => Layout::Plain(self.scope.values[self.random.usize(..self.scope.values.len())].0),
        }
    }

    fn type_of(&mut self, layout: &Layout) -> Id {
        let (op, operands) = match layout {
            Layout::Plain(ty) => return self.code.ty(*ty),
            Layout::Array(element, count) => {
                (Op::TypeArray, vec![self.type_of(element), self.code.word(*count)])
            }
            Layout::Struct(members) => {
                (Op::TypeStruct, members.iter().map(|member| self.type_of(member)).collect())
            }
        };
        self.code.intern(op, 0, ids(operands))
    }

    fn whole(&mut self, layout: &Layout) -> Id {
        let parts: Vec<Id> = match layout {
            Layout::Plain(ty) if self.chance(40) => return self.constant(*ty),
            Layout::Plain(ty) => return self.value(*ty, 1),
            Layout::Array(element, count) => (0..*count).map(|_| self.whole(element)).collect(),
            Layout::Struct(members) => members.iter().map(|member| self.whole(member)).collect(),
        };
        let ty = self.type_of(layout);
        self.code.emit(Op::CompositeConstruct, ty, ids(parts))
    }

    pub(super) fn private_variable(&mut self) {
        let (layout, storage) = (self.layout(1), StorageClass::Private);
        let ty = self.type_of(&layout);
        let zero = self.code.intern(Op::ConstantNull, ty, []);
        let id = self.code.variable(storage, ty, Some(zero));
        self.scope.variables.push(Variable { id, storage, layout });
    }

    pub(super) fn declare(&mut self, layout: Layout) -> Id {
        let (ty, storage) = (self.type_of(&layout), StorageClass::Function);
        let id = self.code.variable(storage, ty, None);
        self.debug_declare(id);
        if !self.chance(self.edges) {
            let value = self.whole(&layout);
            self.code.emit(Op::Store, 0, ids([id, value]));
        }
        self.scope.variables.push(Variable { id, storage, layout });
        id
    }

    /// A pointer to some scalar or vector within `variable`.
    fn part_of(&mut self, variable: &Variable, wanted: Option<Plain>) -> Option<(Id, Plain)> {
        let (mut layout, mut chain) = (&variable.layout, vec![variable.id]);
        let mut ty = loop {
            match layout {
                Layout::Plain(ty) => break *ty,
                Layout::Array(element, count) => {
                    chain.push(self.index_below(*count));
                    layout = element;
                }
                Layout::Struct(members) => {
                    let member = self.random.usize(..members.len());
                    chain.push(self.code.word(member as u32));
                    layout = &members[member];
                }
            }
        };
        if ty.lanes > 1 && wanted.map_or(self.chance(30), |wanted| wanted.lanes == 1) {
            chain.push(self.index_below(ty.lanes));
            ty.lanes = 1;
        }
        if wanted.is_some_and(|wanted| wanted != ty) {
            return None;
        }
        let pointee = self.code.ty(ty);
        let pointer = self.code.pointer(variable.storage, pointee);
        if chain.len() == 1 {
            return Some((variable.id, ty));
        }
        Some((self.code.emit(Op::AccessChain, pointer, ids(chain)), ty))
    }

    pub(super) fn load_variable(&mut self, ty: Plain) -> Option<Id> {
        fn holds(layout: &Layout, wanted: Plain) -> bool {
            match layout {
                Layout::Plain(ty) => *ty == wanted || ty.with_lanes(1) == wanted,
                Layout::Array(element, _) => holds(element, wanted),
                Layout::Struct(members) => members.iter().any(|member| holds(member, wanted)),
            }
        }
        let fitting: Vec<_> =
            self.scope.variables.iter().filter(|at| holds(&at.layout, ty)).collect();
        let variable = self.random.choice(fitting)?.clone();
        let (pointer, _) = self.part_of(&variable, Some(ty))?;
        Some(self.op(Op::Load, ty, &[pointer]))
    }

    /// A pointer into any variable, and the value that is there.
    pub(super) fn any_part(&mut self) -> Option<(Id, Plain, Id)> {
        let variable = self.random.choice(&self.scope.variables)?.clone();
        let (pointer, ty) = self.part_of(&variable, None)?;
        let value = self.op(Op::Load, ty, &[pointer]);
        self.scope.values.push((ty, value));
        Some((pointer, ty, value))
    }
}
