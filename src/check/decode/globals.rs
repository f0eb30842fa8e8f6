//! Types, constants and global variables.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::decoder::Decoder;
use super::types::Layout;
use super::unsupported::{Decoded, Unsupported};
use crate::check::cell::Cell;
use crate::check::inputs::specialize;
use crate::check::place::{Address, Place, Region};
use crate::check::program::{Sharing, Span};
use crate::check::run::fold;
use crate::spirv::{Id, Inst, Module, Op};

impl Decoder<'_> {
    /// Leaves the steps that initialize global variables at the start of the program.
    pub(super) fn globals(&mut self) -> Decoded {
        let module = self.request.module;
        for inst in &module.globals {
            self.op = inst.op;
            match inst.op {
                Op::Variable => self.global_variable(inst)?,
                op if op.is_type() || op == Op::TypeForwardPointer => {
                    self.types.declare(inst, self.known(inst.word(1)).unwrap_or(0))?;
                }
                _ if inst.ty == 0 || self.types.get(inst.ty).cells == 0 => {}
                _ => self.global_constant(inst)?,
            }
        }
        self.program.outputs.sort_by_key(|output| output.address);
        self.execution_modes();
        Ok(())
    }

    fn global_constant(&mut self, inst: &Inst) -> Decoded {
        let span = self.result(inst)?;
        let first_step = self.program.steps.len();
        let literal = match inst.op {
            Op::Constant | Op::SpecConstant => Some(inst.number(0)),
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.instruction(&Inst { op: Op::CompositeConstruct, ..inst.clone() })?;
                None
            }
            Op::SpecConstantOp => {
                let op = Op::from_u32(inst.word(0)).ok_or(Unsupported::Instruction(inst.op))?;
                let operands = inst.operands.iter().skip(1).copied();
                self.instruction(&Inst::new(op, inst.ty, inst.id, operands))?;
                None
            }
            Op::Undef => None,
            _ => return Err(Unsupported::Instruction(inst.op)),
        };
        if let Some(bits) = literal {
            let bits = self.specialized(inst.id, span, bits & span.ty.mask());
            self.program.cells[span.range()].fill(Cell::new(bits));
        }
        for step in self.program.steps.split_off(first_step) {
            fold(&step, &mut self.program.cells).ok_or(Unsupported::Instruction(inst.op))?;
        }
        self.values.entry(inst.id).and_modify(|value| value.is_constant = true);
        Ok(())
    }

    fn specialized(&mut self, id: Id, span: Span, default: u64) -> u64 {
        let Some(number) = self.types.decorations.get(id, None, Decoration::SpecId) else {
            return default;
        };
        let address = Address { place: Place::of(Region::Specialization(number)), offset: 0 };
        let bits = self
            .request
            .specialization
            .map_or(default, |seed| specialize(seed, number, span.ty, default));
        if bits != default {
            self.program.specialized.push((address, span.ty, bits));
        }
        bits
    }

    fn global_variable(&mut self, inst: &Inst) -> Decoded {
        let (storage, pointee) = self.pointer_type(inst.ty)?;
        if self.is_local(inst.ty) {
            let contents = self.variable(inst)?;
            return self.connect(inst, pointee, contents);
        }
        let decorations = &self.types.decorations;
        let get = |decoration| decorations.get(inst.id, None, decoration).unwrap_or(0);
        let (set, binding) = (get(Decoration::DescriptorSet), get(Decoration::Binding));
        let is_buffer = decorations.has(self.types.element(pointee), None, Decoration::BufferBlock);
        let region = match storage {
            Some(StorageClass::Input) => self.input_region(inst.id, pointee),
            Some(StorageClass::PushConstant) => Region::PushConstants,
            Some(StorageClass::Workgroup) => Region::Shared(self.shared_number(inst.id)),
            Some(StorageClass::Uniform | StorageClass::UniformConstant) if !is_buffer => {
                Region::Uniform { set, binding }
            }
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                Region::Storage { set, binding }
            }
            _ => Region::Passed(inst.word(0)),
        };
        let mut layout = Layout::new(storage);
        // A task's invocations write its payload together, and a reported hit shortens the ray.
        let changes = match self.stage() {
            Some(ExecutionModel::TaskEXT) => storage == Some(StorageClass::TaskPayloadWorkgroupEXT),
            Some(ExecutionModel::IntersectionKHR) => {
                region == Region::BuiltIn(BuiltIn::RayTmaxKHR as u32)
            }
            _ => false,
        };
        if changes {
            layout.sharing = Sharing::Invocations;
        }
        layout.sharing = layout.sharing.max(decorations.sharing(inst.id, None));
        layout.is_uniform = matches!(region, Region::Uniform { .. } | Region::PushConstants)
            || decorations.has(inst.id, None, Decoration::NonWritable);
        self.fix_pointer(inst, Cell { place: Place::of(region), ..Cell::new(0) })?;
        self.values.entry(inst.id).and_modify(|value| value.layout = Some(layout));
        Ok(())
    }

    /// The position of the original's workgroup variable that corresponds to `id`.
    fn shared_number(&self, id: Id) -> u32 {
        fn shared(module: &Module) -> Vec<Id> {
            let is_shared = |inst: &&Inst| {
                inst.op == Op::Variable && inst.word(0) == StorageClass::Workgroup as u32
            };
            module.globals.iter().filter(is_shared).map(|inst| inst.id).collect()
        }
        fn name(module: &Module, id: Id) -> Option<String> {
            let names = |inst: &&Inst| inst.op == Op::Name && inst.word(0) == id;
            module.preamble.iter().find(names).map(|inst| inst.string(1))
        }
        let (module, original) = (self.request.module, self.request.original);
        let (ours, theirs) = (shared(module), shared(original));
        let position = |ids: &[Id]| ids.iter().position(|&other| other == id);
        let is_kept = |id: &Id| theirs.contains(id) && name(module, *id) == name(original, *id);
        let found = if ours.len() == theirs.len() {
            position(&ours)
        } else if is_kept(&id) {
            position(&theirs)
        } else {
            let by_name = |wanted| {
                theirs.iter().position(|&other| name(original, other).as_ref() == Some(&wanted))
            };
            name(module, id).and_then(by_name)
        };
        found.or_else(|| position(&ours)).unwrap_or(0) as u32
    }
}
