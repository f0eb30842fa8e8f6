//! A whole shader: its interface, its buffers and its entry point.

use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::builder::{Plain, ids, literals, string};
use super::generator::{Audience, DebugInfo, Generator};
use super::scope::{Layout, Variable};
use crate::check::cell::{Kind, Scalar};
use crate::spirv::{Id, Inst, Op, Operand};

/// Words are read from the start of the input buffer, and floats from here on.
pub const FIRST_FLOAT: u32 = 16;
const DOUBLE: Plain = Plain::of(Scalar::new(Kind::Float, 64));

impl Generator {
    pub(super) fn shader(&mut self) {
        let interface = self.interface();
        self.debug = self.is_hazardous().then(|| self.debug_info());
        if self.chance(30) {
            self.private_variable();
        }
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 2]) {
            self.callee();
        }
        self.code.label = self.code.id();
        let count = self.random.u32(1..5);
        self.statements(count, 2);
        self.show_something();
        for _ in 0..self.scope.variables.len().min(3) {
            let (_, ty, value) = self.any_part().unwrap();
            self.show(ty, value);
        }
        self.code.end(Op::Return, [], 0);
        let void = self.result_type(None);
        let main = self.code.function(void, &[]);
        self.preamble(main, interface);
    }

    fn interface(&mut self) -> Vec<Id> {
        let word = self.code.ty(Plain::WORD);
        self.specialized = self.code.global(Op::SpecConstant, word, literals([3]));
        self.code.decorate(self.specialized, Decoration::SpecId, Some(0));
        self.invocation = self.code.variable(StorageClass::Input, word, None);
        if !self.is_fragment {
            let built_in = Some(BuiltIn::LocalInvocationIndex as u32);
            self.code.decorate(self.invocation, Decoration::BuiltIn, built_in);
            return vec![self.invocation];
        }
        let (colour, storage) =
            (Plain::FLOAT.with_lanes(self.random.u32(1..5)), StorageClass::Output);
        let ty = self.code.ty(colour);
        let zero = self.code.constant(colour, 0);
        let id = self.code.variable(storage, ty, Some(zero));
        self.scope.variables.push(Variable { id, storage, layout: Layout::Plain(colour) });
        self.code.decorate(id, Decoration::Location, Some(0));
        self.code.decorate(self.invocation, Decoration::Location, Some(0));
        self.code.decorate(self.invocation, Decoration::Flat, None);
        if self.is_hazardous() {
            let (ty, zero) = (self.code.ty(Plain::FLOAT), self.code.constant(Plain::FLOAT, 0));
            let invariant = self.code.variable(storage, ty, Some(zero));
            self.code.decorate(invariant, Decoration::Location, Some(1));
            self.code.decorate(invariant, Decoration::Invariant, None);
            self.invariant = Some(invariant);
        }
        [self.invocation, id].into_iter().chain(self.invariant).collect()
    }

    fn preamble(&mut self, main: Id, interface: Vec<Id>) {
        use Capability::{Float16, Float64, Int8, Int16, Int64, Shader, SignedZeroInfNanPreserve};
        let invocations = if self.audience == Audience::Device { 1 } else { 24 };
        let preserves = invocations > 1 && self.chance(20);
        let (model, mode) = match self.is_fragment {
            true => (ExecutionModel::Fragment, vec![ExecutionMode::OriginUpperLeft as u32]),
            false => (
                ExecutionModel::GLCompute,
                vec![ExecutionMode::LocalSize as u32, invocations, 1, 1],
            ),
        };
        let mut put = |op, id, operands: Vec<Operand>| {
            self.code.module.preamble.push(Inst::new(op, 0, id, operands))
        };
        let controls = preserves.then_some(SignedZeroInfNanPreserve);
        for capability in [Shader, Int8, Int16, Int64, Float16, Float64].into_iter().chain(controls)
        {
            put(Op::Capability, 0, literals([capability as u32]).collect());
        }
        for &(capability, _) in &self.capabilities {
            put(Op::Capability, 0, literals([capability as u32]).collect());
        }
        for extension in self.capabilities.iter().filter_map(|needed| needed.1) {
            put(Op::Extension, 0, string(extension));
        }
        if preserves {
            put(Op::Extension, 0, string("SPV_KHR_float_controls"));
        }
        if let Some(debug) = self.debug {
            put(Op::Extension, 0, string("SPV_KHR_non_semantic_info"));
            put(Op::ExtInstImport, debug.set, string("NonSemantic.Shader.DebugInfo.100"));
        }
        put(Op::ExtInstImport, self.glsl, string("GLSL.std.450"));
        put(Op::MemoryModel, 0, literals([0, 1]).collect());
        let entry = literals([model as u32]).chain(ids([main])).chain(string("main"));
        put(Op::EntryPoint, 0, entry.chain(ids(interface)).collect());
        put(Op::ExecutionMode, 0, ids([main]).chain(literals(mode)).collect());
        for width in [16, 32, 64].into_iter().filter(|_| preserves) {
            let mode = [ExecutionMode::SignedZeroInfNanPreserve as u32, width];
            put(Op::ExecutionMode, 0, ids([main]).chain(literals(mode)).collect());
        }
        self.code.module.preamble.extend(self.debug.as_ref().map(DebugInfo::name));
    }

    /// A pointer to an element of a buffer, seen as an array of `ty`.
    pub(super) fn element(&mut self, binding: u32, ty: Plain, index: Id) -> Id {
        let (element, storage) = (self.code.ty(ty), StorageClass::StorageBuffer);
        let found = self.buffers.iter().find(|buffer| (buffer.0, buffer.1) == (binding, ty));
        let variable = found.map(|buffer| buffer.2).unwrap_or_else(|| {
            let array = self.code.global(Op::TypeRuntimeArray, 0, ids([element]));
            let block = self.code.global(Op::TypeStruct, 0, ids([array]));
            let variable = self.code.variable(storage, block, None);
            let offset = ids([block]).chain(literals([0, Decoration::Offset as u32, 0]));
            self.code.module.annotations.push(Inst::new(Op::MemberDecorate, 0, 0, offset));
            self.code.decorate(array, Decoration::ArrayStride, Some(ty.scalar.bytes() as u32));
            self.code.decorate(block, Decoration::Block, None);
            self.code.decorate(variable, Decoration::DescriptorSet, Some(0));
            self.code.decorate(variable, Decoration::Binding, Some(binding));
            let access = if binding == 0 { Decoration::NonWritable } else { Decoration::Aliased };
            self.code.decorate(variable, access, None);
            self.buffers.push((binding, ty, variable));
            variable
        });
        let (pointer, member) = (self.code.pointer(storage, element), self.code.word(0));
        self.code.emit(Op::AccessChain, pointer, ids([variable, member, index]))
    }

    /// One of a few words or floats in a uniform block.
    fn uniform(&mut self, ty: Plain) -> Id {
        const MEMBERS: u32 = 6;
        let (binding, storage) = (2 + u32::from(ty == Plain::WORD), StorageClass::Uniform);
        let scalar = self.code.ty(ty);
        let found = self.buffers.iter().find(|buffer| buffer.0 == binding).map(|buffer| buffer.2);
        let variable = found.unwrap_or_else(|| {
            let block = self.code.global(Op::TypeStruct, 0, ids([scalar; MEMBERS as usize]));
            let variable = self.code.variable(storage, block, None);
            for at in 0..MEMBERS {
                let offset = ids([block]).chain(literals([at, Decoration::Offset as u32, 4 * at]));
                self.code.module.annotations.push(Inst::new(Op::MemberDecorate, 0, 0, offset));
            }
            self.code.decorate(block, Decoration::Block, None);
            self.code.decorate(variable, Decoration::DescriptorSet, Some(0));
            self.code.decorate(variable, Decoration::Binding, Some(binding));
            self.buffers.push((binding, ty, variable));
            variable
        });
        let (pointer, member) = (self.code.pointer(storage, scalar), self.random.u32(..MEMBERS));
        let member = self.code.word(member);
        let pointer = self.code.emit(Op::AccessChain, pointer, ids([variable, member]));
        self.op(Op::Load, ty, &[pointer])
    }

    /// A word or a float from outside.
    pub(super) fn input(&mut self, ty: Plain) -> Id {
        let number = self.random.u32(..10) + if ty == Plain::WORD { 0 } else { FIRST_FLOAT };
        let (mut binding, mut index) = (0, self.code.word(number));
        match self.random.u32(..20) {
            0 if ty == Plain::WORD => return self.specialized,
            1 if ty == Plain::WORD => return self.op(Op::Load, ty, &[self.invocation]),
            2 if ty == Plain::WORD && self.results > 0 && self.floats == 0 => {
                let written = 2 * self.random.u32(..self.results);
                (binding, index) = (1, self.code.word(written));
            }
            9.. if self.audience == Audience::Preshader => return self.uniform(ty),
            3..=12 => {
                let invocation = self.op(Op::Load, Plain::WORD, &[self.invocation]);
                index = self.op(Op::IAdd, Plain::WORD, &[invocation, index]);
            }
            _ => {}
        }
        let pointer = self.element(binding, ty, index);
        self.op(Op::Load, ty, &[pointer])
    }

    pub(super) fn show_something(&mut self) {
        let (ty, depth) = (self.plain_type(), self.pick(&[1, 2, 2, 3]));
        let value = self.value(ty, depth);
        self.show(ty, value);
    }

    /// Writes every lane of `value` to the output buffer.
    pub(super) fn show(&mut self, ty: Plain, value: Id) {
        self.scope.values.push((ty, value));
        for lane in 0..ty.lanes {
            let (scalar, mut value) = (ty.with_lanes(1), value);
            if ty.lanes > 1 {
                let lane_type = self.code.ty(scalar);
                value = self.code.emit(
                    Op::CompositeExtract,
                    lane_type,
                    ids([value]).chain(literals([lane])),
                );
            }
            let stored = match (ty.scalar.is_float(), ty.scalar.width) {
                (true, 64) => DOUBLE,
                (true, _) => Plain::FLOAT,
                (false, 64) => Plain::of(Scalar::new(Kind::Unsigned, 64)),
                (false, _) => Plain::WORD,
            };
            let value = self.convert(value, scalar, stored);
            let index = self.code.word(self.results * 8 / stored.scalar.bytes() as u32);
            let pointer = self.element(1, stored, index);
            self.code.emit(Op::Store, 0, ids([pointer, value]));
            self.results += 1;
        }
    }
}
