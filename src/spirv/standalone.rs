//! A function that came from no module, as one that the interpreter of `satura check` can run.
//!
//! It is no Vulkan shader: its control flow is not structured, and any type may be an input.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use rspirv::spirv::{Decoration, ExecutionModel, FPFastMathMode, StorageClass};

use super::editor::Editor;
use super::spelling::{self, LOGICAL, Spelling};
use super::{Block, Glsl, Id, Inst, Module, Op as Spv, Operand};
use crate::ir::{BlockId, Const, Def, Exit, Family, Flags, Function, LaneOp, Leaf, Op, Source};
use crate::ir::{Ty, UseId, Value};

/// The location of each input and output.
#[derive(Default)]
pub struct Interface {
    pub inputs: BTreeMap<Value, u32>,
    pub outputs: BTreeMap<UseId, u32>,
}

/// A vertex shader that computes `function`.
pub fn standalone(function: &Function, interface: &Interface) -> Module {
    let (preamble, annotations, globals, functions) = Default::default();
    let (version, generator, bound) = (0x1_0300, 0, 1);
    let empty = Module { version, generator, bound, preamble, annotations, globals, functions };
    let mut editor = Editor::new(empty);
    let labels: Vec<Id> = function.blocks.iter().map(|_| editor.fresh_id()).collect();
    let bodies = vec![Vec::new(); labels.len()];
    let (variables, block, flags) = (BTreeMap::new(), BlockId(0), Flags::NONE);
    let mut writer = Writer { editor, bodies, variables, block, flags };

    // Each value goes to the first block that has its operands.
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let mut placed = vec![(0, BlockId(0)); function.value_count()];
    let mut phis = Vec::new();
    for value in function.values().filter(|value| live[value.index()]) {
        let id_of = |value: Value| placed[value.index()].0;
        let id = match &function[value] {
            Def::Const(constant) => writer.editor.plain_constant(*constant),
            Def::Node(node) => {
                let blocks = node.args.iter().map(|arg| placed[arg.index()].1).chain(node.pin);
                writer.block = blocks.max_by_key(|&block| cfg.rank(block)).unwrap_or_default();
                writer.flags = node.flags;
                let args: Vec<Id> = node.args.iter().map(|&arg| id_of(arg)).collect();
                writer.operation(node.op, node.ty, function.ty(node.args[0]), &args)
            }
            Def::Leaf(id) => {
                let leaf = &function.leaves[id.index()];
                (writer.block, writer.flags) = (leaf.at.block, Flags::NONE);
                if matches!(leaf.source, Source::Phi(_)) {
                    phis.push((value, leaf));
                    writer.editor.fresh_id()
                } else {
                    let first = leaf.inputs().first().map(|&used| id_of(function[used].value));
                    writer.leaf(leaf, interface.inputs.get(&value).copied(), first)
                }
            }
        };
        let is_constant = function.as_const(value).is_some();
        placed[value.index()] = (id, if is_constant { BlockId(0) } else { writer.block });
    }

    let read = |used: UseId| placed[function[used].value.index()].0;
    for (value, leaf) in phis {
        let inputs = function.reachable_inputs(leaf, &cfg);
        let pairs = inputs.flat_map(|used| [read(used), labels[function[used].at.block.index()]]);
        let phi = Inst::with_ids(Spv::Phi, writer.scalar(leaf.ty), placed[value.index()].0, pairs);
        writer.bodies[leaf.at.block.index()].insert(0, phi);
    }
    for (&used, &location) in &interface.outputs {
        let ty = function.ty(function[used].value);
        let store = [writer.variable(StorageClass::Output, location, ty), read(used)];
        writer.bodies[function[used].at.block.index()].push(Inst::with_ids(
            Spv::Store,
            0,
            0,
            store,
        ));
    }
    let block = |block: BlockId| Block {
        label: labels[block.index()],
        insts: std::mem::take(&mut writer.bodies[block.index()]),
        terminator: terminator(function, block, &labels, read),
    };
    let blocks = cfg.dominator_order().into_iter().map(block).collect();
    writer.finish(blocks)
}

fn terminator(
    function: &Function,
    from: BlockId,
    labels: &[Id],
    read: impl Fn(UseId) -> Id,
) -> Inst {
    let label = |block: &BlockId| labels[block.index()];
    match &function.blocks[from.index()].exit {
        Exit::Leave => Inst::with_ids(Spv::Return, 0, 0, []),
        Exit::Jump(next) => Inst::with_ids(Spv::Branch, 0, 0, [label(next)]),
        Exit::Branch { condition, if_true, if_false } => {
            let operands = [read(*condition), label(if_true), label(if_false)];
            Inst::with_ids(Spv::BranchConditional, 0, 0, operands)
        }
        Exit::Switch { selector, default, cases } => {
            let mut inst = Inst::with_ids(Spv::Switch, 0, 0, [read(*selector), label(default)]);
            let words = function.ty(function[*selector].value).width().div_ceil(32);
            for (bits, target) in cases {
                inst.operands
                    .extend((0..words).map(|at| Operand::Literal((bits >> (32 * at)) as _)));
                inst.operands.push(Operand::Id(label(target)));
            }
            inst
        }
    }
}

struct Writer {
    editor: Editor,
    bodies: Vec<Vec<Inst>>,
    /// By storage class, location and type.
    variables: BTreeMap<(u32, u32, Ty), Inst>,
    /// Where instructions go, and what they permit.
    block: BlockId,
    flags: Flags,
}

impl Writer {
    fn scalar(&mut self, ty: Ty) -> Id {
        self.editor.numeric_type(ty, false, 1)
    }

    fn variable(&mut self, class: StorageClass, location: u32, ty: Ty) -> Id {
        let (scalar, storage) = (Operand::Id(self.scalar(ty)), Operand::Literal(class as u32));
        let declare = || {
            let pointer = self.editor.intern(Spv::TypePointer, 0, [storage, scalar]);
            let id = self.editor.fresh_id();
            self.editor.decorate(id, Decoration::Location, Some(location));
            Inst::new(Spv::Variable, pointer, id, [storage])
        };
        self.variables.entry((class as u32, location, ty)).or_insert_with(declare).id
    }

    /// A subgroup is two invocations with the same values, of which this is the second.
    fn leaf(&mut self, leaf: &Leaf, location: Option<u32>, operand: Option<Id>) -> Id {
        let ty = self.scalar(leaf.ty);
        match (&leaf.source, location, operand) {
            (Source::Lanes(LaneOp::Reduce(op), _), _, Some(x)) => {
                self.operation(*op, leaf.ty, leaf.ty, &[x, x])
            }
            (Source::Lanes(..), _, Some(x)) => x,
            (_, Some(location), _) => {
                let variable = self.variable(StorageClass::Input, location, leaf.ty);
                self.push(Inst::with_ids(Spv::Load, ty, 0, [variable]))
            }
            _ => self.editor.undefined(ty),
        }
    }

    fn push(&mut self, inst: Inst) -> Id {
        let id = self.editor.fresh_id();
        self.bodies[self.block.index()].push(Inst { id, ..inst });
        id
    }

    fn write(&mut self, spelling: Spelling, ty: Id, args: &[Id]) -> Id {
        let mut inst = Inst::with_ids(Spv::ExtInst, ty, 0, args.iter().copied());
        match spelling {
            Spelling::Core(op) => inst.op = op,
            Spelling::Extended(op) => {
                let head = [Operand::Id(self.editor.glsl_set()), Operand::Literal(op as u32)];
                inst.operands.insert_from_slice(0, &head);
            }
        }
        let permissions = [
            (Flags::NOT_NAN, FPFastMathMode::NOT_NAN),
            (Flags::NOT_INF, FPFastMathMode::NOT_INF),
            (Flags::NSZ, FPFastMathMode::NSZ),
            (Flags::RECIPROCAL, FPFastMathMode::ALLOW_RECIP),
            (Flags::CONTRACT, FPFastMathMode::ALLOW_CONTRACT),
            (Flags::REASSOCIATE, FPFastMathMode::ALLOW_REASSOC),
            (Flags::TRANSFORM, FPFastMathMode::ALLOW_TRANSFORM),
        ];
        let given = permissions.iter().filter(|(flag, _)| self.flags.contains(*flag));
        let (mode, id) = (given.map(|(_, mode)| mode.bits()).sum(), self.push(inst));
        self.editor.decorate(id, Decoration::FPFastMathMode, Some(mode));
        id
    }

    fn int(&mut self, op: Op, args: [Id; 2]) -> Id {
        self.operation(op, Ty::I32, Ty::I32, &args)
    }

    fn word(&mut self, bits: u64) -> Id {
        self.editor.plain_constant(Const::new(Ty::I32, bits))
    }

    /// `op`, whose first operand is a `source`. What SPIR-V lacks is written as its definition.
    fn operation(&mut self, op: Op, result: Ty, source: Ty, args: &[Id]) -> Id {
        use Spelling::{Core, Extended};
        let (ty, x, y) = (self.scalar(result), args[0], args[1.min(args.len() - 1)]);
        let mut float = |number| self.editor.plain_constant(Const::float(result, number));
        let logical = LOGICAL.iter().find(|entry| source == Ty::Bool && entry.0 == op);
        let plain = logical.map(|entry| Core(entry.1)).or(spelling::spelling(op));
        let plain = plain.unwrap_or(Core(Spv::UConvert));
        match (op, spelling::unpacked_lanes(op)) {
            (_, Some(lanes)) => {
                let vector = self.editor.numeric_type(result, false, lanes);
                let (all, last) = (self.write(plain, vector, &[x]), self.word(lanes as u64 - 1));
                let lane = self.int(Op::And, [y, last]);
                self.write(Core(Spv::VectorExtractDynamic), ty, &[all, lane])
            }
            _ if op.family() == Family::Pack => {
                let vector = self.editor.numeric_type(source, false, args.len());
                let lanes = self.write(Core(Spv::CompositeConstruct), vector, args);
                self.write(plain, ty, &[lanes])
            }
            (Op::UMulHi | Op::SMulHi, _) => {
                let wide = if op == Op::UMulHi { Spv::UMulExtended } else { Spv::SMulExtended };
                let pair = self.editor.intern(Spv::TypeStruct, 0, [Operand::Id(ty); 2]);
                let high = [Operand::Id(self.write(Core(wide), pair, args)), Operand::Literal(1)];
                self.push(Inst::new(Spv::CompositeExtract, ty, 0, high))
            }
            (Op::FSat | Op::NSat, _) => {
                let args = [x, float(0.0), float(1.0)];
                self.write(
                    Extended(if op == Op::FSat { Glsl::FClamp } else { Glsl::NClamp }),
                    ty,
                    &args,
                )
            }
            (Op::FRcp, _) => {
                let one = float(1.0);
                self.write(Core(Spv::FDiv), ty, &[one, x])
            }
            (Op::SinTurns | Op::CosTurns, _) => {
                let turn = float(TAU);
                let angle = self.write(Core(Spv::FMul), ty, &[x, turn]);
                self.write(
                    Extended(if op == Op::SinTurns { Glsl::Sin } else { Glsl::Cos }),
                    ty,
                    &[angle],
                )
            }
            (Op::FMulLegacy, _) => {
                let zero = float(0.0);
                args.iter().fold(self.write(Core(Spv::FMul), ty, args), |product, &factor| {
                    let is_zero = self.operation(Op::FEq, Ty::Bool, source, &[factor, zero]);
                    self.write(Core(Spv::Select), ty, &[is_zero, zero, product])
                })
            }
            (Op::BitMask, _) => {
                let [one, last] = [1, 31].map(|bits| self.word(bits));
                let [count, offset] = [x, y].map(|arg| self.int(Op::And, [arg, last]));
                let above = self.int(Op::Shl, [one, count]);
                let ones = self.int(Op::ISub, [above, one]);
                self.int(Op::Shl, [ones, offset])
            }
            (Op::Sad, _) => (0..4).fold(args[2], |sum, byte| {
                let [offset, count] = [8 * byte, 8].map(|bits| self.word(bits));
                let bytes = [x, y]
                    .map(|word| self.operation(Op::UBfe, result, source, &[word, offset, count]));
                let ends = [Op::UMax, Op::UMin].map(|end| self.int(end, bytes));
                let difference = self.int(Op::ISub, ends);
                self.int(Op::IAdd, [sum, difference])
            }),
            _ => self.write(plain, ty, args),
        }
    }

    fn finish(mut self, blocks: Vec<Block>) -> Module {
        let void = self.editor.intern(Spv::TypeVoid, 0, []);
        let signature = Operand::Id(self.editor.intern(Spv::TypeFunction, 0, [Operand::Id(void)]));
        let (id, mut module) = (self.editor.fresh_id(), self.editor.module);
        let name = [u32::from_le_bytes(*b"main"), 0].map(Operand::Literal);
        let head = [Operand::Literal(ExecutionModel::Vertex as u32), Operand::Id(id)];
        let variables = self.variables.values().map(|variable| Operand::Id(variable.id));
        let entry = head.into_iter().chain(name).chain(variables);
        module.preamble.push(Inst::new(Spv::EntryPoint, 0, 0, entry));
        module.globals.extend(self.variables.into_values());
        let header = vec![Inst::new(Spv::Function, void, id, [Operand::Literal(0), signature])];
        module.functions.push(super::Function { header, id, blocks, trailer: Vec::new() });
        module
    }
}
