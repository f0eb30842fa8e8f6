//! From a module to a [`Program`]. Whatever would let a step leave its cells is refused here.

mod arithmetic;
mod composite;
mod control;
mod decorations;
mod globals;
mod glsl;
mod interface;
mod memory;
mod modes;
mod opaque;
mod promises;
mod types;

use rustc_hash::FxHashMap;

use self::types::{Layout, Types};
use super::cell::{Cell, Marks, Scalar};
use super::limits::Limits;
use super::place::Place;
use super::program::{Program, Register, Span, Step};
use crate::assume::Assumptions;
use crate::spirv::{Id, Inst, Module, Op};

/// The most scalars that the values and local variables of a module may hold.
const MAX_CELLS: usize = 1 << 22;

/// Why an entry point cannot be run.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unsupported {
    #[error("the interpreter does not model this use of Op{0:?}")]
    Instruction(Op),
    #[error("an Op{0:?} has operands that do not fit it")]
    Malformed(Op),
    #[error("its values hold more than {MAX_CELLS} scalars")]
    TooLarge,
}

type Decoded<T = ()> = Result<T, Unsupported>;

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
struct Value {
    span: Span,
    ty: Id,
    /// Whether its cells are filled in before the program starts.
    is_constant: bool,
    /// For a pointer to outside memory.
    layout: Option<Layout>,
}

struct Decoder<'a> {
    request: Request<'a>,
    types: Types,
    values: FxHashMap<Id, Value>,
    program: Program,
    /// The names of the extended instruction sets.
    imports: FxHashMap<Id, String>,
    /// The latitude of undecorated operations on 16, 32 and 64 bits.
    default_latitude: [Marks; 3],
    /// How many scalars each output has so far.
    slots: FxHashMap<Place, u64>,
    /// The opcode and the latitude of the instruction at hand.
    op: Op,
    latitude: Marks,
    /// The cells so far, and the scalars listed for loads, stores and opaque instructions.
    reserved: usize,
}

pub fn decode(request: Request<'_>) -> Decoded<Program> {
    let mut decoder = with_globals(request)?;
    decoder.functions()?;
    Ok(decoder.program)
}

/// What `assumptions` promise about the inputs of the requested entry point.
pub fn limits(request: Request<'_>, assumptions: &Assumptions) -> Decoded<Limits> {
    if *assumptions == Assumptions::default() {
        return Ok(Limits::default());
    }
    with_globals(request)?.limits(assumptions)
}

fn with_globals(request: Request<'_>) -> Decoded<Decoder<'_>> {
    let imports = request.module.preamble.iter().filter(|inst| inst.op == Op::ExtInstImport);
    let mut decoder = Decoder {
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
        reserved: 0,
    };
    decoder.globals()?;
    Ok(decoder)
}

impl Decoder<'_> {
    fn malformed(&self) -> Unsupported {
        Unsupported::Malformed(self.op)
    }

    fn require(&self, holds: bool) -> Decoded {
        if holds { Ok(()) } else { Err(self.malformed()) }
    }

    fn emit(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    fn reserve(&mut self, count: u32) -> Decoded {
        self.reserved += count as usize;
        if self.reserved > MAX_CELLS { Err(Unsupported::TooLarge) } else { Ok(()) }
    }

    fn allocate(&mut self, ty: Scalar, count: u32) -> Decoded<Span> {
        self.reserve(count)?;
        let start = self.program.cells.len();
        self.program.cells.resize(start + count as usize, Cell::UNDEFINED);
        Ok(Span { start: start as Register, count, ty })
    }

    fn allocate_for(&mut self, ty: Id) -> Decoded<Span> {
        let found = self.types.get(ty);
        self.allocate(found.scalar, found.cells)
    }

    fn constant(&mut self, ty: Scalar, cell: Cell) -> Decoded<Span> {
        let span = self.allocate(ty, 1)?;
        self.program.cells[span.start as usize] = cell;
        Ok(span)
    }

    /// The cells of the result of `inst`, which are allocated on first request.
    fn result(&mut self, inst: &Inst) -> Decoded<Span> {
        if let Some(value) = self.values.get(&inst.id) {
            return Ok(value.span);
        }
        let span = self.allocate_for(inst.ty)?;
        self.values.insert(inst.id, Value { span, ty: inst.ty, is_constant: false, layout: None });
        Ok(span)
    }

    fn value(&self, id: Id) -> Decoded<Value> {
        self.values.get(&id).copied().ok_or_else(|| self.malformed())
    }

    fn operand(&self, inst: &Inst, index: usize) -> Decoded<Span> {
        Ok(self.value(inst.word(index))?.span)
    }

    /// The register of an operand that must be a scalar.
    fn scalar(&self, id: Id) -> Decoded<Register> {
        let span = self.value(id)?.span;
        self.require(span.count == 1).map(|()| span.start)
    }

    /// The bits of a scalar that is known before the program starts.
    fn known(&self, id: Id) -> Option<u64> {
        let value = self.values.get(&id).filter(|value| value.is_constant)?;
        let [cell] = self.program.cells[value.span.range()] else { return None };
        (!cell.is_undefined()).then_some(cell.bits)
    }

    fn copy(&mut self, to: Span, from: Span) -> Decoded {
        self.require(to.count == from.count)?;
        self.emit(Step::Copy { to: to.start, from: from.start, count: to.count });
        Ok(())
    }

    /// Decodes an instruction that does not transfer control.
    fn instruction(&mut self, inst: &Inst) -> Decoded {
        self.op = inst.op;
        let is_done = self.memory(inst)? || self.composite(inst)? || self.arithmetic(inst)?;
        if is_done { Ok(()) } else { self.unmodelled(inst) }
    }
}
