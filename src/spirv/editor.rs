//! A module's declarations, indexed for look-up and open to additions.

use std::rc::Rc;

use rspirv::spirv::{Capability, Decoration};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Id, Inst, Module, Op, Operand};
use crate::ir::{Const, Ty};

type Signature = (Op, Id, SmallVec<[Operand; 4]>);

/// A type made only of scalars that the module can compute with.
#[derive(Clone)]
pub struct Shape {
    pub lanes: Rc<[Ty]>,
    pub depth: u32,
}

/// The sets of debug instructions. Those inside functions have the same numbers and operands in both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DebugSet {
    /// It spells numbers as constants.
    Shader,
    /// It spells them as literals.
    OpenCl,
}

impl DebugSet {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "OpenCL.DebugInfo.100" => Some(Self::OpenCl),
            // Later versions of this set only add to it.
            _ => name.starts_with("NonSemantic.Shader.DebugInfo.").then_some(Self::Shader),
        }
    }
}

pub struct Editor {
    /// Its functions are taken out while they are edited.
    pub module: Module,
    /// Source names, also of values that were stored in a named variable.
    pub names: FxHashMap<Id, String>,
    pub member_names: FxHashMap<(Id, u32), String>,
    /// Some memory is decorated `Volatile`, so no load is removed or merged.
    pub has_volatile_memory: bool,
    /// Variables, loads, parameters and functions whose `RelaxedPrecision` rounds what an
    /// invariant output is made of. Preparing must not remove them.
    pub rounding_points: FxHashSet<Id>,
    /// Positions and depths count as invariant outputs.
    pub keeps_positions: bool,
    /// The scalar types that the module's capabilities allow arithmetic on.
    pub usable_types: Vec<Ty>,
    pub(super) shapes: FxHashMap<Id, Shape>,
    pub(super) glsl: Option<Id>,
    pub(super) debug_sets: Vec<(Id, DebugSet)>,
    globals: FxHashMap<Id, usize>,
    interned: FxHashMap<Signature, Id>,
    decorations: FxHashMap<Id, SmallVec<[usize; 2]>>,
    capabilities: FxHashSet<u32>,
}

impl Editor {
    pub fn new(mut module: Module) -> Self {
        let of = |op: Op| module.preamble.iter().filter(move |inst| inst.op == op);
        let names = of(Op::Name).map(|inst| (inst.word(0), inst.string(1))).collect();
        let member_names =
            of(Op::MemberName).map(|inst| ((inst.word(0), inst.word(1)), inst.string(2))).collect();
        let uses = |kind: Decoration| {
            module.annotations.iter().any(|inst| {
                inst.word(if inst.op == Op::MemberDecorate { 2 } else { 1 }) == kind as u32
            })
        };
        let has_volatile_memory = uses(Decoration::Volatile);
        let debug_sets = of(Op::ExtInstImport)
            .filter_map(|import| Some((import.id, DebugSet::named(&import.string(0))?)))
            .collect();
        let capabilities = of(Op::Capability).map(|inst| inst.word(0)).collect();
        let (globals, annotations) =
            (std::mem::take(&mut module.globals), std::mem::take(&mut module.annotations));
        let mut editor = Self {
            glsl: module.import("GLSL.std.450"),
            debug_sets,
            module,
            names,
            member_names,
            has_volatile_memory,
            rounding_points: FxHashSet::default(),
            keeps_positions: false,
            capabilities,
            usable_types: Vec::new(),
            shapes: FxHashMap::default(),
            globals: FxHashMap::default(),
            interned: FxHashMap::default(),
            decorations: FxHashMap::default(),
        };
        editor.usable_types =
            Ty::ALL.into_iter().filter(|&ty| editor.allows_arithmetic(ty)).collect();
        annotations.into_iter().for_each(|inst| editor.annotate(inst));
        for inst in globals {
            let is_shareable = !matches!(inst.op, Op::TypeStruct | Op::TypeArray)
                && editor.decorations(inst.id).next().is_none();
            if is_shareable {
                editor.interned.entry((inst.op, inst.ty, inst.operands.clone())).or_insert(inst.id);
            }
            editor.declare(inst);
        }
        editor
    }

    fn allows_arithmetic(&self, ty: Ty) -> bool {
        match ty {
            Ty::Bool | Ty::I32 | Ty::F32 => true,
            Ty::I8 => self.has(Capability::Int8),
            Ty::I16 => self.has(Capability::Int16),
            Ty::I64 => self.has(Capability::Int64),
            Ty::F16 => self.has(Capability::Float16),
            Ty::F64 => self.has(Capability::Float64),
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub fn fresh_id(&mut self) -> Id {
        self.module.bound += 1;
        self.module.bound - 1
    }

    pub fn global(&self, id: Id) -> Option<&Inst> {
        self.globals.get(&id).map(|&at| &self.module.globals[at])
    }

    /// The global `id`, if it has this opcode.
    pub fn global_as(&self, op: Op, id: Id) -> Option<&Inst> {
        self.global(id).filter(|inst| inst.op == op)
    }

    fn declare(&mut self, inst: Inst) {
        if let Some(shape) = self.measure(&inst) {
            self.shapes.insert(inst.id, shape);
        }
        if inst.id != 0 {
            self.globals.insert(inst.id, self.module.globals.len());
        }
        self.module.globals.push(inst);
    }

    /// The id of a type, constant or other global, declared if it is new.
    pub fn intern(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let signature = (op, ty, operands.into_iter().collect());
        if let Some(&id) = self.interned.get(&signature) {
            return id;
        }
        let id = self.fresh_id();
        self.declare(Inst::new(op, ty, id, signature.2.clone()));
        self.interned.insert(signature, id);
        id
    }

    pub fn undefined(&mut self, ty: Id) -> Id {
        self.intern(Op::Undef, ty, [])
    }

    /// Declares a scalar constant of the SPIR-V type `ty`.
    pub fn constant(&mut self, ty: Id, value: Const) -> Id {
        if value.ty == Ty::Bool {
            return self.intern(
                if value.bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue },
                ty,
                [],
            );
        }
        let bits = if self.is_signed(ty) { value.as_signed() as u64 } else { value.bits };
        let words = [bits as u32, (bits >> 32) as u32].map(Operand::Literal);
        self.intern(
            Op::Constant,
            ty,
            words.into_iter().take(value.ty.width().div_ceil(32) as usize),
        )
    }

    pub fn plain_constant(&mut self, value: Const) -> Id {
        let ty = self.numeric_type(value.ty, false, 1);
        self.constant(ty, value)
    }

    /// The value of a scalar constant that cannot be specialized.
    pub fn constant_value(&self, id: Id) -> Option<Const> {
        let inst = self.global(id)?;
        let bits = match inst.op {
            Op::ConstantFalse | Op::ConstantNull => 0,
            Op::ConstantTrue => 1,
            Op::Constant => inst.number(0),
            _ => return None,
        };
        Some(Const::new(self.scalar(inst.ty)?, bits))
    }

    /// The id of the GLSL.std.450 instruction set, imported if needed.
    pub fn glsl_set(&mut self) -> Id {
        if let Some(id) = self.glsl {
            return id;
        }
        let id = self.fresh_id();
        let name = b"GLSL.std.450\0\0\0\0"
            .as_chunks()
            .0
            .iter()
            .map(|&word| Operand::Literal(u32::from_le_bytes(word)));
        let preamble = &mut self.module.preamble;
        let at = preamble.iter().position(|inst| inst.op == Op::MemoryModel).unwrap_or(0);
        preamble.insert(at, Inst::new(Op::ExtInstImport, 0, id, name));
        *self.glsl.insert(id)
    }

    fn annotate(&mut self, inst: Inst) {
        self.decorations.entry(inst.word(0)).or_default().push(self.module.annotations.len());
        self.module.annotations.push(inst);
    }

    /// The annotations of `id` and of its members.
    pub fn decorations(&self, id: Id) -> impl Iterator<Item = &Inst> {
        self.decorations.get(&id).into_iter().flatten().map(|&at| &self.module.annotations[at])
    }

    /// The first parameter of a decoration, or zero if it has none.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        let mut found = self.decorations(id);
        found
            .find(|inst| inst.op == Op::Decorate && inst.word(1) == kind as u32)
            .map(|inst| inst.word(2))
    }

    pub fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }

    /// Whether a member of the struct `id` has this decoration.
    pub fn has_member_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decorations(id)
            .any(|inst| inst.op == Op::MemberDecorate && inst.word(2) == kind as u32)
    }

    pub fn has_only(&self, id: Id, kinds: &[Decoration]) -> bool {
        self.decorations(id).all(|inst| {
            inst.op == Op::Decorate && kinds.iter().any(|&kind| inst.word(1) == kind as u32)
        })
    }

    pub fn decorate(&mut self, id: Id, kind: Decoration, parameter: Option<u32>) {
        let literals = [kind as u32].into_iter().chain(parameter).map(Operand::Literal);
        self.annotate(Inst::new(Op::Decorate, 0, 0, [Operand::Id(id)].into_iter().chain(literals)));
    }

    /// A new id with the decorations of `original`.
    pub fn twin(&mut self, original: Id) -> Id {
        let id = self.fresh_id();
        if self.rounding_points.contains(&original) {
            self.rounding_points.insert(id);
        }
        for mut inst in self.decorations(original).cloned().collect::<Vec<_>>() {
            inst.operands[0] = Operand::Id(id);
            self.annotate(inst);
        }
        id
    }
}
