//! The state of a running program.

use super::memory::Memory;
use super::promise::{Tracker, Tracking};
use super::trace::{End, Event, Site, Trace};
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::inputs::Inputs;
use crate::check::place::Address;
use crate::check::program::{Output, Program, Register};
use crate::spirv::Op;

/// The state of a program, which is kept between runs to save allocating it.
pub struct Machine {
    pub(super) cells: Vec<Cell>,
    pub(super) memory: Memory,
    pub tracker: Tracker,
    /// The last run.
    pub trace: Trace,
    /// Which blocks it entered.
    pub entered: Vec<bool>,
    /// If present, it collects the inputs that are read.
    pub inputs_read: Option<Vec<(Address, Scalar, u64)>>,
}

/// A run in progress.
pub(super) struct Run<'a> {
    pub(super) machine: &'a mut Machine,
    pub(super) program: &'a Program,
    pub(super) inputs: &'a Inputs<'a>,
    /// Counts the points at which other invocations could have written, from one.
    pub(super) era: u32,
    pub(super) is_helper: bool,
}

pub(super) enum Stop {
    Discarded,
    Early(End),
}

impl Machine {
    pub fn new(program: &Program) -> Self {
        Self {
            cells: program.cells.clone(),
            memory: Memory::default(),
            tracker: Tracker::default(),
            trace: Trace::default(),
            entered: vec![false; program.block_sizes.len()],
            inputs_read: None,
        }
    }
}

impl Run<'_> {
    /// A condition or an address, on which all that follows depends.
    #[inline]
    pub(super) fn decisive(&mut self, register: Register, op: Op) -> Result<Cell, Stop> {
        let cell = self.machine.cells[register as usize];
        if cell.is_undefined() {
            return Err(Stop::Early(End::Lost(op)));
        }
        // An extreme input excuses nothing unless float latitude was applied to it.
        let is_exact = !cell.marks.has(Marks::ROUNDED | Marks::LAX);
        self.machine.trace.way |= cell.marks.inherited().without(Marks::EXTREME.when(is_exact));
        self.machine.tracker.is_divergent |= op != Op::Store && cell.marks.has(Marks::VARYING);
        Ok(cell)
    }

    /// An output as the next stage gets it.
    pub(super) fn output(&self, output: &Output) -> Event {
        let Machine { cells, trace, tracker, .. } = &*self.machine;
        let (mut cell, mut way) = (cells[output.register as usize], trace.way);
        if output.is_invariant {
            cell.marks =
                cell.marks & (Marks::UNDEFINED | Marks::SOME_VALUE | Marks::NEGATIVE_REMAINDER);
            way = Marks::NONE;
        } else if tracker.tracking == Tracking::Bound && output.is_position() {
            cell = cell.held();
            way = way.when(way.has(Marks::FREE | Marks::EXTREME));
        }
        Event { site: Site::Output(output.address), ty: output.ty, cell, way }
    }
}
