//! The state of a decoding: the cells of each value, and the steps so far.

use rustc_hash::FxHashMap;

use super::types::{Layout, Types};
use super::unsupported::{Decoded, MAX_CELLS, Unsupported};
use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::place::Place;
use crate::check::program::{Program, Register, Span, Step};
use crate::spirv::{Id, Inst, Module, Op};

/// What to decode, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub module: &'a Module,
    pub entry: &'a Inst,
    /// The seed of the specialization constants. Without one, they keep their defaults.
    pub specialization: Option<u64>,
    /// Whether to mark results by the latitude that the module gives to floats.
    pub tracks_latitude: bool,
    /// The module whose numbering of workgroup variables applies.
    pub original: &'a Module,
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) span: Span,
    pub(super) ty: Id,
    /// Whether its cells are filled in before the program starts.
    pub(super) is_constant: bool,
    /// For a pointer to outside memory.
    pub(super) layout: Option<Layout>,
}

pub(super) struct Decoder<'a> {
    pub(super) request: Request<'a>,
    pub(super) types: Types,
    pub(super) values: FxHashMap<Id, Value>,
    pub(super) program: Program,
    /// The names of the extended instruction sets.
    pub(super) imports: FxHashMap<Id, String>,
    /// The latitude of undecorated operations on 16, 32 and 64 bits.
    pub(super) default_latitude: [Marks; 3],
    /// How many scalars each output has so far.
    pub(super) slots: FxHashMap<Place, u64>,
    /// The opcode and the latitude of the instruction at hand.
    pub(super) op: Op,
    pub(super) latitude: Marks,
    pub(super) is_precise: bool,
    /// The cells so far, and the scalars listed for loads, stores and opaque instructions.
    reserved: usize,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(request: Request<'a>) -> Self {
        let imports = request.module.preamble.iter().filter(|inst| inst.op == Op::ExtInstImport);
        Self {
            request,
            types: Types::new(request.module),
            values: FxHashMap::default(),
            program: Program {
                steps: Vec::new(),
                cells: Vec::new(),
                block_sizes: Vec::new(),
                outputs: Vec::new(),
                workgroup_size: [1; 3],
                negative_zero: Marks::NONE,
                specialized: Vec::new(),
            },
            imports: imports.map(|inst| (inst.id, inst.string(0))).collect(),
            default_latitude: [Marks::NONE; 3],
            slots: FxHashMap::default(),
            op: Op::Nop,
            latitude: Marks::NONE,
            is_precise: false,
            reserved: 0,
        }
    }

    pub(super) fn malformed(&self) -> Unsupported {
        Unsupported::Malformed(self.op)
    }

    pub(super) fn require(&self, holds: bool) -> Decoded {
        if holds { Ok(()) } else { Err(self.malformed()) }
    }

    pub(super) fn emit(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    pub(super) fn reserve(&mut self, count: u32) -> Decoded {
        self.reserved += count as usize;
        if self.reserved > MAX_CELLS { Err(Unsupported::TooLarge) } else { Ok(()) }
    }

    pub(super) fn allocate(&mut self, ty: Scalar, count: u32) -> Decoded<Span> {
        self.reserve(count)?;
        let start = self.program.cells.len();
        self.program.cells.resize(start + count as usize, Cell::UNDEFINED);
        Ok(Span { start: start as Register, count, ty })
    }

    pub(super) fn allocate_for(&mut self, ty: Id) -> Decoded<Span> {
        let found = self.types.get(ty);
        self.allocate(found.scalar, found.cells)
    }

    pub(super) fn constant(&mut self, ty: Scalar, cell: Cell) -> Decoded<Span> {
        let span = self.allocate(ty, 1)?;
        self.program.cells[span.start as usize] = cell;
        Ok(span)
    }

    /// The cells of the result of `inst`, which are allocated on first request.
    pub(super) fn result(&mut self, inst: &Inst) -> Decoded<Span> {
        if let Some(value) = self.values.get(&inst.id) {
            return Ok(value.span);
        }
        let span = self.allocate_for(inst.ty)?;
        self.values.insert(inst.id, Value { span, ty: inst.ty, is_constant: false, layout: None });
        Ok(span)
    }

    pub(super) fn value(&self, id: Id) -> Decoded<Value> {
        self.values.get(&id).copied().ok_or_else(|| self.malformed())
    }

    pub(super) fn operand(&self, inst: &Inst, index: usize) -> Decoded<Span> {
        Ok(self.value(inst.word(index))?.span)
    }

    /// The register of an operand that must be a scalar.
    pub(super) fn scalar(&self, id: Id) -> Decoded<Register> {
        let span = self.value(id)?.span;
        self.require(span.count == 1).map(|()| span.start)
    }

    /// The bits of a scalar that is known before the program starts.
    pub(super) fn known(&self, id: Id) -> Option<u64> {
        let value = self.values.get(&id).filter(|value| value.is_constant)?;
        let [cell] = self.program.cells[value.span.range()] else { return None };
        (!cell.is_undefined()).then_some(cell.bits)
    }

    pub(super) fn copy(&mut self, to: Span, from: Span) -> Decoded {
        self.require(to.count == from.count)?;
        self.emit(Step::Copy { to: to.start, from: from.start, count: to.count });
        Ok(())
    }
}
