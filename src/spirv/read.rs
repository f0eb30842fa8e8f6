//! Words to a [`Module`], refusing what is malformed.
//!
//! Afterwards every id is above zero, below the bound and defined once, every block is
//! terminated, branches and calls have proper targets, and no entry point recurses.
//! Types are not checked.

use rspirv::grammar::reflect::is_block_terminator;
use rspirv::spirv::{Capability, MAGIC_NUMBER};
use rustc_hash::FxHashSet;

use super::debug::{self, DebugOp};
use super::editor::DebugSet;
use super::grammar::{self, Context};
use super::{Block, Function, Id, IdMap, Inst, Module, Op};

/// The largest id bound that SPIR-V requires a consumer to accept.
pub const MAX_ID_BOUND: u32 = 0x3f_ffff;
const HEADER_WORDS: usize = 5;

/// Why some bytes are not a shader module.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("this is text, not SPIR-V: compile shader source first, for example with glslc")]
    Text,
    #[error("byte 0: not SPIR-V (the magic number is missing)")]
    Magic,
    #[error("byte {0}: the module is cut off")]
    Truncated(usize),
    #[error("byte 4: SPIR-V {0}.{1} is not supported (1.0 to 1.6 are)")]
    Version(u8, u8),
    #[error("byte 12: the id bound {0} is above the limit of {MAX_ID_BOUND}")]
    Bound(u32),
    #[error("byte {0}: this is an OpenCL kernel, and only shaders are supported")]
    Kernel(usize),
    #[error("function %{0} is recursive, which shaders may not be")]
    Recursion(Id),
    #[error("byte {offset}: {cause}")]
    Malformed { offset: usize, cause: String },
}

/// The words of a module of either byte order.
pub fn words_of(bytes: &[u8]) -> Result<Vec<u32>, ReadError> {
    let (chunks, leftover) = bytes.as_chunks::<4>();
    let is_text = |byte: &u8| byte.is_ascii_whitespace() || *byte >= b' ';
    let word: fn([u8; 4]) -> u32 = match chunks.first() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
        _ if bytes.is_empty() => return Err(ReadError::Empty),
        _ if bytes.iter().take(256).all(is_text) => return Err(ReadError::Text),
        _ => return Err(ReadError::Magic),
    };
    if !leftover.is_empty() {
        return Err(ReadError::Truncated(bytes.len()));
    }
    Ok(chunks.iter().map(|&chunk| word(chunk)).collect())
}

impl Module {
    /// Reads bytes of either order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ReadError> {
        Self::read(&words_of(bytes)?)
    }

    /// Reads words in the host's byte order.
    pub fn read(words: &[u32]) -> Result<Self, ReadError> {
        let (version, generator, bound) = match *words {
            [] => return Err(ReadError::Empty),
            [magic, ..] if magic != MAGIC_NUMBER => return Err(ReadError::Magic),
            [_, version, generator, bound, _, ..] => (version, generator, bound),
            _ => return Err(ReadError::Truncated(4 * words.len())),
        };
        let [_, major, minor, _] = version.to_be_bytes();
        if major != 1 || minor > 6 {
            return Err(ReadError::Version(major, minor));
        }
        if bound > MAX_ID_BOUND {
            return Err(ReadError::Bound(bound));
        }
        let (preamble, annotations, globals, functions) = Default::default();
        let module = Self { version, generator, bound, preamble, annotations, globals, functions };
        let mut reader = Reader::new(module);
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            reader.offset = 4 * at;
            let length = (first >> 16) as usize;
            if length == 0 {
                return Err(reader.malformed("an instruction has no length"));
            }
            let rest = words.get(at + 1..at + length).ok_or(ReadError::Truncated(4 * at))?;
            let inst = grammar::decode(first as u16, rest, &reader).map_err(|flaw| {
                reader.malformed(format!("an instruction with opcode {} {flaw}", first as u16))
            })?;
            reader.record_ids(&inst)?;
            reader.place(inst)?;
            at += length;
        }
        reader.offset = 4 * words.len();
        reader.finish()
    }
}

/// What an id was defined as.
#[derive(Clone, Copy)]
struct Definition {
    op: Op,
    is_wide: bool,
    /// The function that owns it, or zero.
    owner: Id,
}

struct Reader {
    module: Module,
    offset: usize,
    definitions: IdMap<Definition>,
    /// Ids used before their definition, with the offset and the function of the use.
    forward: Vec<(Id, usize, Id)>,
    /// Ids that must be defined by a given opcode, with the offset of the use.
    expected: Vec<(Id, usize, Op)>,
    id_only_sets: FxHashSet<Id>,
    debug_sets: FxHashSet<Id>,
    /// Foreign instructions define ids that cannot be seen.
    has_foreign: bool,
    function: Option<Function>,
    block: Option<(Id, Vec<Inst>)>,
}

impl Context for Reader {
    fn literal_words(&self, value: Id) -> usize {
        1 + usize::from(self.definitions.get(value).is_some_and(|found| found.is_wide))
    }

    fn takes_only_ids(&self, set: Id, instruction: u32) -> bool {
        use DebugOp::*;
        let is_local = |op| matches!(op, DebugScope | DebugNoScope | DebugDeclare | DebugValue);
        self.id_only_sets.contains(&set)
            || self.debug_sets.contains(&set)
                && DebugOp::from_u32(instruction).is_some_and(is_local)
    }
}

impl Reader {
    fn new(module: Module) -> Self {
        Self {
            module,
            offset: 0,
            definitions: IdMap::default(),
            forward: Vec::new(),
            expected: Vec::new(),
            id_only_sets: FxHashSet::default(),
            debug_sets: FxHashSet::default(),
            has_foreign: false,
            function: None,
            block: None,
        }
    }

    fn malformed(&self, cause: impl Into<String>) -> ReadError {
        ReadError::Malformed { offset: self.offset, cause: cause.into() }
    }

    fn record_ids(&mut self, inst: &Inst) -> Result<(), ReadError> {
        let owner = self.function.as_ref().map_or(0, |function| function.id);
        for id in inst.ids().chain((inst.ty != 0).then_some(inst.ty)) {
            if !self.definitions.get(id).is_some_and(|found| found.is_visible_in(owner)) {
                self.forward.push((id, self.offset, owner));
            }
        }
        let labels = match inst.op {
            Op::SelectionMerge => 1,
            Op::LoopMerge => 2,
            _ => 0,
        };
        let parents = inst.ids().skip(1).step_by(2).take_while(|_| inst.op == Op::Phi);
        for label in inst.targets().chain(inst.ids().take(labels)).chain(parents) {
            self.expected.push((label, self.offset, Op::Label));
        }
        match inst.op {
            Op::FunctionCall => self.expected.push((inst.word(0), self.offset, Op::Function)),
            Op::EntryPoint => self.expected.push((inst.word(1), self.offset, Op::Function)),
            Op::Capability if inst.word(0) == Capability::Kernel as u32 => {
                return Err(ReadError::Kernel(self.offset));
            }
            Op::ExtInstImport => {
                let name = inst.string(0);
                self.debug_sets.extend(DebugSet::named(&name).map(|_| inst.id));
                if ["GLSL.std.450", "NonSemantic.", "SPV_AMD_"]
                    .iter()
                    .any(|set| name.starts_with(set))
                {
                    self.id_only_sets.insert(inst.id);
                }
            }
            _ => self.has_foreign |= inst.foreign_opcode.is_some(),
        }
        if inst.id >= self.module.bound {
            return Err(self.malformed(format!("%{} is outside the id bound", inst.id)));
        }
        let is_wide = match inst.op {
            Op::TypeInt => inst.word(0) > 32,
            _ => self.literal_words(inst.ty) == 2,
        };
        let definition = Definition { op: inst.op, is_wide, owner };
        if inst.id != 0 && self.definitions.insert(inst.id, definition).is_some() {
            return Err(self.malformed(format!("%{} is defined twice", inst.id)));
        }
        Ok(())
    }

    fn place(&mut self, inst: Inst) -> Result<(), ReadError> {
        let Some(function) = &mut self.function else {
            return self.place_outside_functions(inst);
        };
        let is_marker = matches!(inst.op, Op::Line | Op::NoLine)
            || inst.op == Op::ExtInst
                && self.debug_sets.contains(&inst.word(0))
                && DebugOp::from_u32(inst.word(1)).is_some_and(debug::is_marker);
        let is_aside = matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR | Op::Nop);
        let ends_block = is_block_terminator(inst.op)
            || matches!(
                inst.op,
                Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT
            );
        if matches!(inst.op, Op::Label | Op::FunctionEnd)
            && let Some((label, mut insts)) = self.block.take()
        {
            let Some(terminator) = insts.pop_if(|last| last.foreign_opcode.is_some()) else {
                return Err(self.malformed(format!("block %{label} has no terminator")));
            };
            function.blocks.push(Block { label, insts, terminator });
        }
        match (inst.op, self.block.take()) {
            (Op::Label, _) => self.block = Some((inst.id, Vec::new())),
            (Op::FunctionEnd, _) => self.module.functions.extend(self.function.take()),
            (Op::Function, _) => return Err(self.malformed("a function starts inside another")),
            (_, Some((label, mut insts))) if ends_block => {
                // Line information may stand between a merge and its branch.
                let merge = insts
                    .iter()
                    .rposition(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge));
                if let Some(merge) = merge {
                    insts[merge..].rotate_left(1);
                }
                function.blocks.push(Block { label, insts, terminator: inst });
            }
            (op, Some((label, mut insts))) if op != Op::FunctionParameter => {
                insts.push(inst);
                self.block = Some((label, insts));
            }
            (op, None)
                if function.blocks.is_empty()
                    && (is_marker || is_aside || op == Op::FunctionParameter) =>
            {
                function.header.push(inst);
            }
            // Lines and scopes end with their block, so this one describes nothing.
            (_, None) if is_marker => {}
            // It has no meaning of its own, but others may refer to it.
            (_, None) if is_aside => {
                if let Some(last) = function.blocks.last_mut() {
                    last.insts.insert(last.insts.len() - usize::from(last.merge().is_some()), inst);
                }
            }
            (op, _) => return Err(self.malformed(format!("Op{op:?} is out of place"))),
        }
        Ok(())
    }

    fn place_outside_functions(&mut self, inst: Inst) -> Result<(), ReadError> {
        if inst.op.is_control_flow() || matches!(inst.op, Op::FunctionEnd | Op::FunctionParameter) {
            return Err(self.malformed(format!("Op{:?} is outside a function", inst.op)));
        }
        let module = &mut self.module;
        let is_global =
            inst.ty != 0 || inst.op.is_type() || matches!(inst.op, Op::Line | Op::NoLine);
        if inst.op == Op::Function {
            let (id, blocks, trailer) = (inst.id, Vec::new(), Vec::new());
            self.function = Some(Function { header: vec![inst], id, blocks, trailer });
        } else if let Some(function) = module.functions.last_mut() {
            function.trailer.push(inst);
        } else if is_global || !module.globals.is_empty() {
            module.globals.push(inst);
        } else if inst.op.is_annotation() || !module.annotations.is_empty() {
            module.annotations.push(inst);
        } else {
            module.preamble.push(inst);
        }
        Ok(())
    }

    fn finish(self) -> Result<Module, ReadError> {
        let has_model = self.module.preamble.iter().any(|inst| inst.op == Op::MemoryModel);
        let is_library =
            |inst: &Inst| inst.op == Op::Capability && inst.word(0) == Capability::Linkage as u32;
        let has_code =
            !self.module.functions.is_empty() || self.module.preamble.iter().any(is_library);
        if self.function.is_some() || !has_model || !has_code {
            return Err(ReadError::Truncated(self.offset));
        }
        let malformed = |offset: usize, cause: String| Err(ReadError::Malformed { offset, cause });
        for &(id, offset, user) in &self.forward {
            match self.definitions.get(id) {
                Some(found) if found.is_visible_in(user) => {}
                Some(_) => return malformed(offset, format!("%{id} belongs to another function")),
                None if self.has_foreign && id < self.module.bound => {}
                None => return malformed(offset, format!("%{id} is never defined")),
            }
        }
        for &(id, offset, op) in &self.expected {
            if self.definitions.get(id).is_none_or(|found| found.op != op) {
                return malformed(offset, format!("%{id} is not an Op{op:?}"));
            }
        }
        let entries = self.module.entry_points().map(|entry| entry.word(1));
        self.module.callees_first(entries).map_err(ReadError::Recursion)?;
        Ok(self.module)
    }
}

impl Definition {
    fn is_visible_in(self, function: Id) -> bool {
        self.owner == 0 || function == 0 || self.owner == function
    }
}
