//! Shaders that complete a pipeline around a geometry, tessellation or task shader.
//!
//! Each hands on every location, so that the driver finds the measured shader's interface live.

use ash::vk::ShaderStageFlags as Stage;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryModel, StorageClass, Word,
};

/// As many as every device has.
const LOCATIONS: u32 = 16;
pub const PATCH_SIZE: u32 = 3;
const MAX_PATCH_SIZE: u32 = 32;

/// The stages that `stage` cannot be compiled without.
pub fn needed_by(stage: Stage) -> &'static [Stage] {
    match stage {
        Stage::GEOMETRY => &[Stage::VERTEX],
        Stage::TESSELLATION_CONTROL => &[Stage::VERTEX, Stage::TESSELLATION_EVALUATION],
        Stage::TESSELLATION_EVALUATION => &[Stage::VERTEX, Stage::TESSELLATION_CONTROL],
        Stage::TASK_EXT => &[Stage::MESH_EXT],
        _ => &[],
    }
}

/// A module whose entry point is `main`.
pub fn partner(stage: Stage) -> Result<Vec<u32>, Error> {
    use ExecutionMode::*;
    let mut writer = Writer { builder: Builder::new(), interface: Vec::new() };
    let builder = &mut writer.builder;
    builder.set_version(1, 4);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let void = builder.type_void();
    let signature = builder.type_function(void, []);
    let main = builder.begin_function(void, None, FunctionControl::NONE, signature)?;
    builder.begin_block(None)?;
    let (model, modes): (_, &[(ExecutionMode, &[u32])]) = match stage {
        Stage::VERTEX => (ExecutionModel::Vertex, &[]),
        Stage::TESSELLATION_CONTROL => {
            (ExecutionModel::TessellationControl, &[(OutputVertices, &[PATCH_SIZE])])
        }
        Stage::TESSELLATION_EVALUATION => {
            (ExecutionModel::TessellationEvaluation, &[(Triangles, &[])])
        }
        _ => (
            ExecutionModel::MeshEXT,
            &[
                (LocalSize, &[1, 1, 1]),
                (OutputVertices, &[3]),
                (OutputPrimitivesEXT, &[1]),
                (OutputTrianglesEXT, &[]),
            ],
        ),
    };
    if stage == Stage::MESH_EXT {
        builder.capability(Capability::MeshShadingEXT);
        builder.extension("SPV_EXT_mesh_shader");
    } else {
        writer.hand_on(stage)?;
    }
    let Writer { mut builder, interface } = writer;
    builder.ret()?;
    builder.end_function()?;
    builder.entry_point(model, main, "main", interface);
    modes.iter().for_each(|&(mode, operands)| builder.execution_mode(main, mode, operands));
    Ok(builder.module().assemble())
}

struct Writer {
    builder: Builder,
    interface: Vec<Word>,
}

impl Writer {
    fn hand_on(&mut self, stage: Stage) -> Result<(), Error> {
        use StorageClass::{Input, Output};
        let (float, int) = (self.builder.type_float(32, None), self.builder.type_int(32, 1));
        let vector = self.builder.type_vector(float, 4);
        let (reads_patch, writes_patch) =
            (stage != Stage::VERTEX, stage == Stage::TESSELLATION_CONTROL);
        if reads_patch {
            self.builder.capability(Capability::Tessellation);
        }
        let built_in = |which: BuiltIn| (Decoration::BuiltIn, Operand::BuiltIn(which));
        let vertex = if writes_patch {
            let id = self.variable(Input, int, built_in(BuiltIn::InvocationId));
            self.builder.load(int, None, id, None, [])?
        } else {
            self.builder.constant_bit32(int, 0)
        };
        let location = |number: u32| (Decoration::Location, Operand::LiteralBit32(number));
        let slots = (0..LOCATIONS).map(|number| [location(number), location(number)]);
        let position = built_in(BuiltIn::Position);
        let first = if reads_patch { position.clone() } else { location(LOCATIONS - 1) };
        for [from, to] in slots.take(LOCATIONS as usize - 1).chain([[first, position]]) {
            let mut pointer = |class: StorageClass, place, length: Option<u32>| {
                let Some(length) = length else { return Ok(self.variable(class, vector, place)) };
                let length = self.builder.constant_bit32(int, length);
                let array = self.builder.type_array(vector, length);
                let (all, ty) = (
                    self.variable(class, array, place),
                    self.builder.type_pointer(None, class, vector),
                );
                self.builder.access_chain(ty, None, all, [vertex])
            };
            let source = pointer(Input, from, reads_patch.then_some(MAX_PATCH_SIZE))?;
            let destination = pointer(Output, to, writes_patch.then_some(PATCH_SIZE))?;
            let value = self.builder.load(vector, None, source, None, [])?;
            self.builder.store(destination, value, None, [])?;
        }
        Ok(())
    }

    fn variable(&mut self, class: StorageClass, ty: Word, place: (Decoration, Operand)) -> Word {
        let (pointer, id) = (self.builder.type_pointer(None, class, ty), self.builder.id());
        let operands = vec![Operand::StorageClass(class)];
        let variable = rspirv::dr::Instruction::new(
            rspirv::spirv::Op::Variable,
            Some(pointer),
            Some(id),
            operands,
        );
        self.builder.module_mut().types_global_values.push(variable);
        self.builder.decorate(id, place.0, [place.1]);
        self.interface.push(id);
        id
    }
}
