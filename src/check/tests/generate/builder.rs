//! Appends instructions to a module, and interns its types and constants.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashMap;

use crate::check::cell::{Kind, Scalar};
use crate::spirv::{Block, Function, Id, Inst, Module, Op, Operand};

/// A scalar, or a vector of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plain {
    pub scalar: Scalar,
    pub lanes: u32,
}

impl Plain {
    pub const BOOL: Self = Self::of(Scalar::BOOL);
    pub const WORD: Self = Self::of(Scalar::WORD);
    pub const FLOAT: Self = Self::of(Scalar::new(Kind::Float, 32));

    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }
}

pub fn literals(words: impl IntoIterator<Item = u32>) -> impl Iterator<Item = Operand> {
    words.into_iter().map(Operand::Literal)
}

pub fn ids(ids: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Operand> {
    ids.into_iter().map(Operand::Id)
}

pub fn string(text: &str) -> Vec<Operand> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    literals(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))).collect()
}

pub struct Builder {
    pub module: Module,
    interned: FxHashMap<(Op, Id, Vec<Operand>), Id>,
    variables: Vec<Inst>,
    blocks: Vec<Block>,
    /// The block that is open.
    pub label: Id,
    insts: Vec<Inst>,
}

impl Builder {
    pub fn new() -> Self {
        let (preamble, annotations, globals, functions) = Default::default();
        let module = Module {
            version: 0x1_0300,
            generator: 0,
            bound: 1,
            preamble,
            annotations,
            globals,
            functions,
        };
        let (interned, variables, blocks, insts) = Default::default();
        Self { module, interned, variables, blocks, label: 0, insts }
    }

    pub fn id(&mut self) -> Id {
        self.module.bound += 1;
        self.module.bound - 1
    }

    pub fn global(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = self.id();
        self.module.globals.push(Inst::new(op, ty, id, operands));
        id
    }

    pub fn intern(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let key = (op, ty, operands.into_iter().collect::<Vec<_>>());
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.global(op, ty, key.2.clone());
        self.interned.insert(key, id);
        id
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, value: Option<u32>) {
        let operands = ids([id]).chain(literals([decoration as u32].into_iter().chain(value)));
        self.module.annotations.push(Inst::new(Op::Decorate, 0, 0, operands));
    }

    pub fn ty(&mut self, Plain { scalar, lanes }: Plain) -> Id {
        let width = u32::from(scalar.width);
        let element = match scalar.kind {
            Kind::Bool => self.intern(Op::TypeBool, 0, []),
            Kind::Float => self.intern(Op::TypeFloat, 0, literals([width])),
            kind => self.intern(Op::TypeInt, 0, literals([width, (kind == Kind::Signed).into()])),
        };
        if lanes == 1 { element } else { self.repeated(Op::TypeVector, element, lanes) }
    }

    /// A vector or matrix type.
    pub fn repeated(&mut self, op: Op, element: Id, count: u32) -> Id {
        self.intern(op, 0, [Operand::Id(element), Operand::Literal(count)])
    }

    pub fn pointer(&mut self, storage: StorageClass, pointee: Id) -> Id {
        self.intern(Op::TypePointer, 0, [Operand::Literal(storage as u32), Operand::Id(pointee)])
    }

    /// A constant with `bits` in every lane.
    pub fn constant(&mut self, ty: Plain, bits: u64) -> Id {
        let (scalar, element) = (ty.scalar, self.ty(ty.with_lanes(1)));
        let bits = if scalar.kind == Kind::Signed {
            scalar.signed(bits) as u64
        } else {
            bits & scalar.mask()
        };
        let words =
            [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.width.div_ceil(32).into());
        let lane = match scalar.kind {
            Kind::Bool if bits == 0 => self.intern(Op::ConstantFalse, element, []),
            Kind::Bool => self.intern(Op::ConstantTrue, element, []),
            _ => self.intern(Op::Constant, element, literals(words)),
        };
        if ty.lanes == 1 {
            return lane;
        }
        let vector = self.ty(ty);
        self.intern(Op::ConstantComposite, vector, ids(vec![lane; ty.lanes as usize]))
    }

    pub fn word(&mut self, value: u32) -> Id {
        self.constant(Plain::WORD, value.into())
    }

    pub fn emit(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = if ty == 0 { 0 } else { self.id() };
        self.insts.push(Inst::new(op, ty, id, operands));
        id
    }

    pub fn variable(&mut self, storage: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let ty = self.pointer(storage, pointee);
        let operands = literals([storage as u32]).chain(ids(initial));
        if storage != StorageClass::Function {
            return self.global(Op::Variable, ty, operands);
        }
        let id = self.id();
        self.variables.push(Inst::new(Op::Variable, ty, id, operands));
        id
    }

    /// Ends the open block, and opens the block `next`.
    pub fn end(&mut self, op: Op, operands: impl IntoIterator<Item = Operand>, next: Id) {
        let (label, insts) =
            (std::mem::replace(&mut self.label, next), std::mem::take(&mut self.insts));
        self.blocks.push(Block { label, insts, terminator: Inst::new(op, 0, 0, operands) });
    }

    pub fn jump(&mut self, target: Id, next: Id) {
        self.end(Op::Branch, ids([target]), next);
    }

    /// Makes a function of the blocks so far. Each parameter is a type and an id.
    pub fn function(&mut self, result: Id, parameters: &[(Id, Id)]) -> Id {
        let types = [result].into_iter().chain(parameters.iter().map(|parameter| parameter.0));
        let (ty, id) = (self.intern(Op::TypeFunction, 0, ids(types)), self.id());
        let mut header =
            vec![Inst::new(Op::Function, result, id, [Operand::Literal(0), Operand::Id(ty)])];
        header.extend(
            parameters.iter().map(|&(ty, id)| Inst::new(Op::FunctionParameter, ty, id, [])),
        );
        let mut blocks = std::mem::take(&mut self.blocks);
        blocks[0].insts.splice(0..0, self.variables.drain(..));
        self.module.functions.push(Function { header, id, blocks, trailer: Vec::new() });
        id
    }
}
