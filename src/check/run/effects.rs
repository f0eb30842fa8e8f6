//! The steps that reach outside the invocation.

use rspirv::spirv::BuiltIn;

use super::float::{greater, lesser};
use super::machine::{Machine, Run, Stop};
use super::promise::Tracking;
use super::tape::Node;
use super::trace::{Event, Site};
use super::{opaque, undefined};
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::inputs::lever;
use crate::check::place::{Address, Region};
use crate::check::program::{Access, Atomic, Opaque, Register, Sharing, Span};
use crate::check::random::mix;
use crate::spirv::Op;

const HELPER_INVOCATION: Region = Region::BuiltIn(BuiltIn::HelperInvocation as u32);

impl Run<'_> {
    pub(super) fn record(&mut self, site: Site, ty: Scalar, cell: Cell) {
        let trace = &mut self.machine.trace;
        trace.steps += 1;
        trace.effects.push(Event { site, ty, cell, way: trace.way });
    }

    /// Lets other invocations change the memory that they share with this one.
    fn synchronize(&mut self) {
        self.era += u32::from(!self.inputs.is_alone());
    }

    fn read(&mut self, address: Address, ty: Scalar, sharing: Sharing) -> Cell {
        let era = if sharing == Sharing::Nobody { 0 } else { self.era };
        let (inputs, Machine { memory, tracker, inputs_read, .. }) =
            (self.inputs, &mut *self.machine);
        memory.read(address, ty, era, || {
            let mut cell = inputs.read(address, ty, era);
            cell.marks |=
                self.program.negative_zero.when(ty.is_float() && cell.bits == ty.sign_bit());
            if let Some(log) = inputs_read {
                log.push((address, ty, cell.bits));
            }
            if tracker.tracking == Tracking::Bound
                && let Some(name) = lever(address, ty, era)
            {
                let value = ty.decode(cell.bits);
                cell = cell.at_node(tracker.tape.push(Node::Input { name, ty, value }));
            }
            cell
        })
    }

    pub(super) fn load(&mut self, access: &Access) {
        let pointer = self.machine.cells[access.pointer as usize];
        self.machine.trace.steps += access.fields.len() as u64;
        for (register, field) in (access.value as usize..).zip(&access.fields) {
            let address = Address::new(pointer.place, pointer.bits.wrapping_add(field.offset));
            if access.sharing == Sharing::Volatile {
                self.machine.trace.way |= pointer.marks.inherited();
                self.record(Site::Access(Op::Load, address), Scalar::BOOL, Cell::UNDEFINED);
                self.synchronize();
            }
            let mut cell = self.read(address, field.ty, access.sharing);
            if self.is_helper && address.place.region() == HELPER_INVOCATION {
                cell.bits = 1;
            }
            cell.marks |= pointer.marks.inherited() | Marks::VARYING.when(!access.is_uniform);
            self.machine.cells[register] = cell;
        }
    }

    pub(super) fn store(&mut self, access: &Access) -> Result<(), Stop> {
        let pointer = self.decisive(access.pointer, Op::Store)?;
        for (register, field) in (access.value as usize..).zip(&access.fields) {
            let offset = pointer.bits.wrapping_add(field.offset);
            let (address, cell) =
                (Address { place: pointer.place, offset }, self.machine.cells[register]);
            if !self.is_helper {
                self.record(Site::Access(Op::Store, address), field.ty, cell);
                self.machine.memory.write(address, field.ty, &cell, self.era);
            }
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Result<(), Stop> {
        let pointer = self.decisive(atomic.pointer, atomic.op)?;
        let (address, ty) = (Address { place: pointer.place, offset: pointer.bits }, atomic.ty);
        let mut last = [Cell::new(0); 2];
        for operand in &atomic.operands {
            last = [last[1], self.machine.cells[operand.start as usize]];
            self.record(Site::Access(atomic.op, address), operand.ty, last[1]);
        }
        self.synchronize();
        let found = self.read(address, ty, Sharing::Invocations);
        let found = Cell { marks: found.marks | Marks::VARYING, ..found };
        let is_moved = [found, last[0], last[1]].iter().any(|cell| cell.radius() > 0.0);
        let marks =
            (found.marks | last[0].marks | last[1].marks).inherited() | Marks::FREE.when(is_moved);
        let bits = updated(atomic.op, ty, found.bits, last.map(|cell| cell.bits));
        self.machine.memory.write(address, ty, &Cell::marked(bits & ty.mask(), marks), self.era);
        if let Some(result) = atomic.result {
            self.machine.cells[result as usize] = found;
        }
        Ok(())
    }

    pub(super) fn exchange(&mut self, signature: u64, value: Span, lanes: &[Register]) {
        for cell in &mut self.machine.cells[value.range()] {
            cell.marks = cell.marks.detached();
        }
        let hash = lanes.iter().try_fold(signature, |hash, &lane| {
            let cell = &self.machine.cells[lane as usize];
            (!cell.marks.has(Marks::UNDEFINED | Marks::ROUNDED | Marks::FREE))
                .then(|| mix(hash, cell.bits))
        });
        self.machine.trace.exchanges.push(hash);
    }

    pub(super) fn opaque(&mut self, step: &Opaque) {
        self.machine.trace.steps += (step.operands.len() + step.results.len()) as u64;
        if step.is_effect {
            self.effect(step);
        }
        if !step.results.is_empty() {
            opaque::evaluate(step, &mut self.machine.cells, self.inputs, self.era.into());
        }
    }

    /// In some runs, the lane that a shuffle names is not active.
    pub(super) fn shuffled(&mut self, value: Span) {
        let seed = self.inputs.random(Op::GroupNonUniformShuffle as u64);
        if seed.is_multiple_of(8) && !self.inputs.is_alone() {
            for cell in &mut self.machine.cells[value.range()] {
                *cell = undefined::any_value(value.ty, mix(seed, cell.bits), Marks::NONE);
            }
        }
    }

    /// Shows the outputs to other invocations, and takes theirs where this one wrote nothing.
    pub(super) fn share_outputs(&mut self) {
        for output in &self.program.outputs {
            let cell = self.machine.cells[output.register as usize];
            self.record(Site::Output(output.address), output.ty, cell);
            if cell.is_poison() {
                let theirs = self.read(output.address, output.ty, Sharing::Invocations);
                self.machine.cells[output.register as usize] = theirs;
            }
        }
    }

    fn effect(&mut self, step: &Opaque) {
        let op = step.operation.opcode();
        let site = |index| Site::Operand { op, signature: step.signature, index };
        if step.operands.is_empty() {
            self.record(site(0), Scalar::BOOL, Cell::new(1));
        }
        for (index, &(register, ty)) in (0..).zip(&step.operands) {
            self.record(site(index), ty, self.machine.cells[register as usize]);
        }
        if matches!(op, Op::EmitVertex | Op::EmitStreamVertex) {
            for output in &self.program.outputs {
                let event = self.output(output);
                self.machine.cells[output.register as usize] = Cell::UNDEFINED;
                self.machine.trace.steps += 1;
                self.machine.trace.effects.push(event);
            }
        }
        self.synchronize();
    }
}

/// What an atomic leaves in memory, given its last two operands.
fn updated(op: Op, ty: Scalar, found: u64, [before, last]: [u64; 2]) -> u64 {
    let floats =
        |combine: fn(f64, f64) -> f64| ty.encode(combine(ty.decode(found), ty.decode(last)));
    match op {
        Op::AtomicStore | Op::AtomicExchange => last,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak if found == last => before,
        Op::AtomicIIncrement => found.wrapping_add(1),
        Op::AtomicIDecrement => found.wrapping_sub(1),
        Op::AtomicIAdd => found.wrapping_add(last),
        Op::AtomicISub => found.wrapping_sub(last),
        Op::AtomicSMin => ty.signed(found).min(ty.signed(last)) as u64,
        Op::AtomicSMax => ty.signed(found).max(ty.signed(last)) as u64,
        Op::AtomicUMin => found.min(last),
        Op::AtomicUMax => found.max(last),
        Op::AtomicAnd => found & last,
        Op::AtomicOr => found | last,
        Op::AtomicXor => found ^ last,
        Op::AtomicFAddEXT => floats(|x, y| x + y),
        Op::AtomicFMinEXT => floats(lesser),
        Op::AtomicFMaxEXT => floats(greater),
        _ => found,
    }
}
