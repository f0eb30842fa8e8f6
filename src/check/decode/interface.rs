//! What a stage takes from the stages around it, and what it gives them.

use rspirv::spirv::{Decoration, ExecutionModel, StorageClass};

use super::decoder::Decoder;
use super::types::Shape;
use super::unsupported::Decoded;
use crate::check::cell::{Cell, Kind, Scalar};
use crate::check::place::{Address, Place, Region, SLOT_BYTES};
use crate::check::program::{Access, Output, Register, Sharing, Span, Step};
use crate::spirv::{Id, Inst, Op};

impl Decoder<'_> {
    pub(super) fn stage(&self) -> Option<ExecutionModel> {
        ExecutionModel::from_u32(self.request.entry.word(0))
    }

    /// Whether invocations can read the outputs that others wrote before a barrier.
    pub(super) fn shares_outputs(&self) -> bool {
        use ExecutionModel::{MeshNV, TaskNV, TessellationControl};
        matches!(self.stage(), Some(TessellationControl | MeshNV | TaskNV))
    }

    /// What the decorations of a variable or of a member say that it is known as outside.
    fn declared_region(&self, id: Id, member: Option<u32>) -> Option<Region> {
        let get = |decoration| self.types.decorations.get(id, member, decoration);
        let number = |decoration| get(decoration).unwrap_or(0);
        let component = number(Decoration::Component)
            | number(Decoration::Index) << 2
            | u32::from(get(Decoration::Patch).is_some()) << 3;
        let located =
            get(Decoration::Location).map(|location| Region::Location { location, component });
        get(Decoration::BuiltIn).map(Region::BuiltIn).or(located)
    }

    pub(super) fn input_region(&self, variable: Id, ty: Id) -> Region {
        let block = self.types.element(ty);
        if self.types.is_built_in_block(block) {
            return Region::BuiltInBlock;
        }
        let declared = self.declared_region(variable, None);
        let declared = declared.or_else(|| self.declared_region(block, Some(0)));
        declared.unwrap_or(Region::Passed(StorageClass::Input as u32))
    }

    /// Makes an input or an output of a variable that only this invocation sees while it runs.
    pub(super) fn connect(&mut self, variable: &Inst, ty: Id, contents: Span) -> Decoded {
        use StorageClass::*;
        let passed = Region::Passed(variable.word(0));
        // Every entry point lists its outputs, and those of others may share their locations.
        let is_listed = self.request.entry.ids().any(|id| id == variable.id);
        let region = match StorageClass::from_u32(variable.word(0)) {
            Some(Output) if is_listed => self.declared_region(variable.id, None).unwrap_or(passed),
            Some(IncomingRayPayloadKHR | IncomingCallableDataKHR)
                if is_listed || self.request.module.version < 0x1_0400 =>
            {
                self.receive(passed, ty, contents)?;
                passed
            }
            Some(HitAttributeKHR) if self.stage() != Some(ExecutionModel::IntersectionKHR) => {
                return self.receive(passed, ty, contents);
            }
            _ => return Ok(()),
        };
        let is_invariant = self.types.decorations.has(variable.id, None, Decoration::Invariant);
        self.outputs(ty, contents.start, Place::of(region), is_invariant);
        Ok(())
    }

    /// Fills `value` with what another stage has just left in `region`.
    pub(super) fn receive(&mut self, region: Region, ty: Id, value: Span) -> Decoded {
        let pointer = Cell { place: Place::of(region), ..Cell::new(0) };
        let pointer = self.constant(Scalar::new(Kind::Pointer, 64), pointer)?.start;
        let (fields, sharing) = (self.fields(ty, None)?.into(), Sharing::Invocations);
        let access = Access { pointer, value: value.start, fields, sharing, is_uniform: false };
        self.emit(Step::Load(access));
        Ok(())
    }

    /// Lists the scalars of a value. Each takes the next slot of its place, so no two collide.
    fn outputs(&mut self, ty: Id, register: Register, mut place: Place, is_invariant: bool) {
        let found = self.types.get(ty);
        let count = match &found.shape {
            _ if found.cells == 0 => return,
            Shape::Sequence { count, .. } => *count,
            Shape::Struct(members) => members.len() as u32,
            Shape::Scalar | Shape::Pointer { .. } => {
                let slot = self.slots.entry(place).or_default();
                let address = Address { place, offset: *slot * SLOT_BYTES };
                *slot += 1;
                let output = Output { address, register, ty: found.scalar, is_invariant };
                return self.program.outputs.push(output);
            }
        };
        for index in 0..count {
            let Some((part, first)) = self.types.part(ty, index) else { return };
            place = self.declared_region(ty, Some(index)).map_or(place, Place::of);
            let is_marked = self.types.decorations.has(ty, Some(index), Decoration::Invariant);
            self.outputs(part, register + first, place, is_invariant || is_marked);
        }
    }

    /// The variables that `inst` hands to another stage without naming them.
    pub(super) fn implied_operands(&self, inst: &Inst) -> Vec<Id> {
        let last = inst.ids().last().and_then(|id| self.known(id)).map(|location| location as u32);
        let (storage, location) = match inst.op {
            Op::ReportIntersectionKHR => (StorageClass::HitAttributeKHR, None),
            Op::TraceNV | Op::TraceMotionNV => (StorageClass::RayPayloadKHR, last),
            Op::ExecuteCallableNV => (StorageClass::CallableDataKHR, last),
            _ => return Vec::new(),
        };
        let is_meant = |global: &&Inst| {
            let declared = self.types.decorations.get(global.id, None, Decoration::Location);
            (global.op, global.word(0)) == (Op::Variable, storage as u32)
                && (location.is_none() || declared == location)
        };
        self.request.module.globals.iter().filter(is_meant).map(|global| global.id).collect()
    }
}
