//! A module as plain instructions, so that what is not modelled survives.

use smallvec::SmallVec;

use super::{Id, IdMap, Op};

/// One word after an instruction's type and result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    /// An enumerant, or one word of a number or string.
    Literal(u32),
    /// A word that the grammar does not explain. It may name an id.
    Unknown(u32),
}

impl Operand {
    pub fn word(self) -> u32 {
        let (Self::Id(word) | Self::Literal(word) | Self::Unknown(word)) = self;
        word
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inst {
    /// `Nop` if the opcode is foreign.
    pub op: Op,
    /// An opcode outside the grammar. All its words are then unknown operands.
    pub foreign_opcode: Option<u16>,
    pub ty: Id,
    pub id: Id,
    pub operands: SmallVec<[Operand; 4]>,
}

impl Inst {
    pub fn new(op: Op, ty: Id, id: Id, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { op, foreign_opcode: None, ty, id, operands: operands.into_iter().collect() }
    }

    /// An instruction whose operands are all ids.
    pub fn with_ids(op: Op, ty: Id, id: Id, ids: impl IntoIterator<Item = Id>) -> Self {
        Self::new(op, ty, id, ids.into_iter().map(Operand::Id))
    }

    /// The operand word at `index`, or zero if there is none.
    pub fn word(&self, index: usize) -> u32 {
        self.operands.get(index).map_or(0, |operand| operand.word())
    }

    pub fn words_from(&self, index: usize) -> impl Iterator<Item = u32> + Clone {
        self.operands.iter().skip(index).map(|operand| operand.word())
    }

    /// The number of one or two words that starts at operand `index` and ends the instruction.
    pub fn number(&self, index: usize) -> u64 {
        u64::from(self.word(index)) | u64::from(self.word(index + 1)) << 32
    }

    /// The string that starts at operand `index`.
    pub fn string(&self, index: usize) -> String {
        let mut bytes = Vec::with_capacity(4 * self.operands.len());
        bytes.extend(
            self.words_from(index).flat_map(u32::to_le_bytes).take_while(|&byte| byte != 0),
        );
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// The operands that are known to be ids.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Id(id) => Some(*id),
            _ => None,
        })
    }

    pub fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Id(id) => Some(id),
            _ => None,
        })
    }

    /// Every id that this instruction could depend on, its type included.
    pub fn mentions(&self) -> impl Iterator<Item = Id> {
        let operands = self.operands.iter().filter(|word| !matches!(word, Operand::Literal(_)));
        operands.map(|operand| operand.word()).chain((self.ty != 0).then_some(self.ty))
    }

    /// Whether the grammar says which of its words are ids.
    pub fn is_understood(&self) -> bool {
        self.foreign_opcode.is_none()
            && !self.operands.iter().any(|operand| matches!(operand, Operand::Unknown(_)))
    }

    /// The labels that a terminator can branch to, with repeats.
    pub fn targets(&self) -> impl Iterator<Item = Id> {
        let skipped = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.ids().skip(skipped)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub label: Id,
    /// Phis, body and the merge instruction, if any.
    pub insts: Vec<Inst>,
    pub terminator: Inst,
}

impl Block {
    /// The `OpSelectionMerge` or `OpLoopMerge` that makes this block a header.
    pub fn merge(&self) -> Option<&Inst> {
        self.insts.last().filter(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge))
    }

    pub fn all_insts(&self) -> impl Iterator<Item = &Inst> {
        self.insts.iter().chain([&self.terminator])
    }

    pub fn all_insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.insts.iter_mut().chain([&mut self.terminator])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// `OpFunction`, its parameters, and line information around them.
    pub header: Vec<Inst>,
    pub id: Id,
    pub blocks: Vec<Block>,
    /// Instructions between `OpFunctionEnd` and the next function.
    pub trailer: Vec<Inst>,
}

impl Function {
    pub fn parameters(&self) -> impl Iterator<Item = &Inst> {
        self.header.iter().filter(|inst| inst.op == Op::FunctionParameter)
    }

    pub fn return_type(&self) -> Id {
        self.header[0].ty
    }

    /// The instructions of all blocks, without their labels.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(Block::all_insts)
    }

    pub fn inst_count(&self) -> usize {
        self.blocks.iter().map(|block| block.insts.len() + 1).sum()
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.iter_mut().flat_map(Block::all_insts_mut)
    }

    /// The type of every value that it defines.
    pub fn local_types(&self) -> IdMap<Id> {
        let values = self.parameters().chain(self.insts()).filter(|inst| inst.id != 0);
        values.map(|inst| (inst.id, inst.ty)).collect()
    }

    pub fn is_understood(&self) -> bool {
        self.header.iter().chain(self.insts()).all(Inst::is_understood)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub version: u32,
    pub generator: u32,
    /// All ids are below this.
    pub bound: Id,
    /// Capabilities, imports, entry points, modes, sources and names.
    pub preamble: Vec<Inst>,
    pub annotations: Vec<Inst>,
    /// Types, constants and global variables.
    pub globals: Vec<Inst>,
    pub functions: Vec<Function>,
}

impl Module {
    pub fn entry_points(&self) -> impl Iterator<Item = &Inst> {
        self.preamble.iter().filter(|inst| inst.op == Op::EntryPoint)
    }

    pub fn has_bitfield_extracts(&self) -> bool {
        let mut insts = self.functions.iter().flat_map(Function::insts);
        insts.any(|inst| matches!(inst.op, Op::BitFieldUExtract | Op::BitFieldSExtract))
    }

    /// The id under which the extended instruction set `name` is imported.
    pub fn import(&self, name: &str) -> Option<Id> {
        let mut imports = self.preamble.iter().filter(|inst| inst.op == Op::ExtInstImport);
        imports.find(|inst| inst.string(0) == name).map(|inst| inst.id)
    }
}
