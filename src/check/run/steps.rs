//! Follows the steps of a program.

use super::machine::{Machine, Run, Stop};
use super::promise::{Tracker, Tracking};
use super::trace::{End, Incidents, Site, Trace};
use super::{lanes, undefined};
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::inputs::Inputs;
use crate::check::program::{Program, Register, Span, Step, Target};
use crate::spirv::Op;

/// Carries out a step that only reads and writes cells, or returns `None`.
pub fn fold(step: &Step, cells: &mut [Cell]) -> Option<()> {
    match *step {
        Step::Lanes(ref step) => {
            lanes::apply(step, cells, &mut Tracker::default(), &mut Incidents::default())
        }
        Step::Bitcast { to, from } => lanes::bitcast(to, from, cells, Tracking::Latitude),
        Step::Copy { to, from, count } => copy(cells, to as usize, from as usize, count as usize),
        _ => return None,
    }
    Some(())
}

#[inline]
fn copy(cells: &mut [Cell], to: usize, from: usize, count: usize) {
    if count == 1 {
        cells[to] = cells[from];
    } else {
        cells.copy_within(from..from + count, to);
    }
}

impl Machine {
    /// Runs the program that this machine was made for, for about `limit` steps at most.
    pub fn run(&mut self, program: &Program, inputs: &Inputs<'_>, limit: u64) {
        self.memory.clear();
        self.tracker.tape.clear();
        self.tracker.is_divergent = false;
        self.entered.fill(false);
        let Trace { mut effects, mut outputs, .. } = std::mem::take(&mut self.trace);
        effects.clear();
        outputs.clear();
        self.trace = Trace { effects, outputs, ..Trace::default() };
        let mut run = Run { machine: self, program, inputs, era: 1, is_helper: false };
        match run.steps(limit) {
            Ok(()) if !run.is_helper => run.collect_outputs(),
            Ok(()) | Err(Stop::Discarded) => {}
            Err(Stop::Early(end)) => self.trace.end = end,
        }
    }
}

impl Run<'_> {
    fn collect_outputs(&mut self) {
        for output in &self.program.outputs {
            let event = self.output(output);
            self.machine.trace.outputs.push(event);
        }
    }

    fn steps(&mut self, limit: u64) -> Result<(), Stop> {
        let mut next: Target = 0;
        let mut callers: Vec<Target> = Vec::new();
        loop {
            let step = self.program.steps.get(next as usize);
            let step = step.ok_or(Stop::Early(End::Lost(Op::Branch)))?;
            next += 1;
            let Machine { cells, tracker, trace, entered, .. } = &mut *self.machine;
            trace.steps += 1;
            match *step {
                Step::Lanes(ref step) => lanes::apply(step, cells, tracker, &mut trace.incidents),
                Step::Bitcast { to, from } => lanes::bitcast(to, from, cells, tracker.tracking),
                Step::Copy { to, from, count } => {
                    trace.steps += u64::from(count / 16);
                    copy(cells, to as usize, from as usize, count as usize);
                }
                Step::Undefine(span) => {
                    trace.steps += u64::from(span.count / 16);
                    cells[span.range()].fill(Cell::UNDEFINED);
                }
                Step::Offset { to, base, by } => {
                    let base = cells[base as usize];
                    cells[to as usize] = Cell { bits: base.bits.wrapping_add(by), ..base };
                }
                Step::Index { to, base, index, stride, count } => {
                    let (base, cell) = (cells[base as usize], cells[index.start as usize]);
                    let at = index.ty.signed(cell.bits) as u64;
                    let is_outside = count.is_some_and(|count| at >= count.into());
                    let mut marks = base.marks
                        | cell.marks.inherited().detached()
                        | Marks::UNDEFINED.when(is_outside);
                    if marks.has(Marks::UNDEFINED) {
                        let is_inside = !is_outside && !base.is_poison() && !cell.is_poison();
                        marks =
                            marks.without(Marks::SOME_VALUE) | Marks::SOME_VALUE.when(is_inside);
                        trace.incidents.doubtful_load |= is_inside
                            && count
                                .is_some_and(|count| !undefined::is_below(index.ty, &cell, count));
                    }
                    let bits = base.bits.wrapping_add(at.wrapping_mul(stride));
                    cells[to as usize] = Cell { bits, marks, ..base };
                }
                Step::LoadLocal { to, pointer } => self.load_local(to, pointer),
                Step::StoreLocal { from, pointer } => {
                    let pointer = self.decisive(pointer, Op::Store)?;
                    let to = self.local(&pointer, from).ok_or(Stop::Early(End::Lost(Op::Store)))?;
                    copy(&mut self.machine.cells, to, from.start as usize, from.count as usize);
                }
                Step::Load(ref access) => self.load(access),
                Step::Store(ref access) => self.store(access)?,
                Step::Atomic(ref atomic) => self.atomic(atomic)?,
                Step::Opaque(ref opaque) => self.opaque(opaque),
                Step::Exchange { signature, value, ref lanes } => {
                    self.exchange(signature, value, lanes)
                }
                Step::Shuffled(value) => self.shuffled(value),
                Step::ShareOutputs => self.share_outputs(),
                Step::Enter(_) if trace.steps > limit => return Err(Stop::Early(End::OutOfSteps)),
                Step::Enter(block) => entered[block as usize] = true,
                Step::Jump(target) => next = target,
                Step::Branch { condition, targets } => {
                    let condition = self.decisive(condition, Op::BranchConditional)?;
                    next = targets[usize::from(condition.bits == 0)];
                }
                Step::Switch { selector, ref cases, default } => {
                    let selector = self.decisive(selector, Op::Switch)?.bits;
                    let found = cases.binary_search_by_key(&selector, |case| case.0);
                    next = found.map_or(default, |at| cases[at].1);
                }
                Step::Call(target) => callers.push(std::mem::replace(&mut next, target)),
                Step::Return => match callers.pop() {
                    Some(caller) => next = caller,
                    None => return Ok(()),
                },
                Step::Finish => return Ok(()),
                Step::Discard => {
                    self.record(Site::Discard, Scalar::BOOL, Cell::new(1));
                    return Err(Stop::Discarded);
                }
                Step::Demote => {
                    self.record(Site::Discard, Scalar::BOOL, Cell::new(1));
                    self.is_helper = true;
                }
                Step::IsHelper(to) => cells[to as usize] = Cell::new(self.is_helper.into()),
                Step::Unreachable => return Err(Stop::Early(End::Lost(Op::Unreachable))),
            }
        }
    }

    /// The first of the cells that `pointer` leads to, if there are as many as `value` has.
    fn local(&mut self, pointer: &Cell, value: Span) -> Option<usize> {
        self.machine.trace.steps += u64::from(value.count / 16);
        let end = pointer.bits.checked_add(value.count.into())?;
        (!pointer.is_undefined() && end <= self.machine.cells.len() as u64)
            .then_some(pointer.bits as usize)
    }

    fn load_local(&mut self, to: Span, pointer: Register) {
        let pointer = self.machine.cells[pointer as usize];
        let Some(from) = self.local(&pointer, to) else {
            if !pointer.marks.has(Marks::SOME_VALUE) {
                self.machine.trace.incidents.undefined_behaviour.get_or_insert(Op::Load);
            }
            return self.machine.cells[to.range()].fill(Cell::UNDEFINED);
        };
        let cells = &mut self.machine.cells;
        copy(cells, to.start as usize, from, to.count as usize);
        cells[to.range()].iter_mut().for_each(|cell| cell.marks |= pointer.marks.inherited());
    }
}
