//! The entry points and descriptors of a module: enough to build a pipeline around it.

use std::collections::BTreeMap;
use std::ffi::CString;

use ash::vk::{DescriptorType as Kind, ShaderStageFlags};
use rspirv::spirv::{Decoration, Dim, ExecutionModel, StorageClass};
use rustc_hash::FxHashMap;

use crate::spirv::{Id, Inst, Module, Op};

/// The length assumed for an array of descriptors that has none.
const UNSIZED_ARRAY: u32 = 64;
/// SPIR-V's own limit on the nesting of types.
const MAX_NESTING: usize = 255;
/// The `Sampled` operand of an image that is used without a sampler.
const STORAGE_IMAGE: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptor {
    pub kind: Kind,
    pub count: u32,
}

/// The entry points of the stages that Vulkan has.
pub fn stages(module: &Module) -> Vec<(ShaderStageFlags, CString)> {
    let stage = |entry: &Inst| {
        let stage = match ExecutionModel::from_u32(entry.word(0))? {
            ExecutionModel::Vertex => ShaderStageFlags::VERTEX,
            ExecutionModel::Fragment => ShaderStageFlags::FRAGMENT,
            ExecutionModel::GLCompute => ShaderStageFlags::COMPUTE,
            ExecutionModel::Geometry => ShaderStageFlags::GEOMETRY,
            ExecutionModel::TessellationControl => ShaderStageFlags::TESSELLATION_CONTROL,
            ExecutionModel::TessellationEvaluation => ShaderStageFlags::TESSELLATION_EVALUATION,
            ExecutionModel::TaskEXT => ShaderStageFlags::TASK_EXT,
            ExecutionModel::MeshEXT => ShaderStageFlags::MESH_EXT,
            ExecutionModel::RayGenerationKHR => ShaderStageFlags::RAYGEN_KHR,
            ExecutionModel::IntersectionKHR => ShaderStageFlags::INTERSECTION_KHR,
            ExecutionModel::AnyHitKHR => ShaderStageFlags::ANY_HIT_KHR,
            ExecutionModel::ClosestHitKHR => ShaderStageFlags::CLOSEST_HIT_KHR,
            ExecutionModel::MissKHR => ShaderStageFlags::MISS_KHR,
            ExecutionModel::CallableKHR => ShaderStageFlags::CALLABLE_KHR,
            _ => return None,
        };
        Some((stage, CString::new(entry.string(2)).ok()?))
    };
    module.entry_points().filter_map(stage).collect()
}

/// The descriptors by set and binding.
pub fn descriptors(module: &Module) -> BTreeMap<(u32, u32), Descriptor> {
    let decorations = module.annotations.iter().filter(|inst| inst.op == Op::Decorate);
    let globals = Globals {
        definitions: module.globals.iter().map(|inst| (inst.id, inst)).collect(),
        decorations: decorations.map(|inst| ((inst.word(0), inst.word(1)), inst.word(2))).collect(),
    };
    let mut slots = BTreeMap::new();
    for variable in module.globals.iter().filter(|inst| inst.op == Op::Variable) {
        let Some(descriptor) = globals.descriptor(variable) else { continue };
        let number = |decoration| globals.decoration(variable.id, decoration).unwrap_or(0);
        let place = (number(Decoration::DescriptorSet), number(Decoration::Binding));
        let slot: &mut Descriptor = slots.entry(place).or_insert(descriptor);
        let sampling = [Kind::SAMPLER, Kind::SAMPLED_IMAGE, Kind::COMBINED_IMAGE_SAMPLER];
        if slot.kind != descriptor.kind && sampling.contains(&descriptor.kind) {
            // A texture and its sampler may share a binding.
            slot.kind = Kind::COMBINED_IMAGE_SAMPLER;
        }
    }
    slots
}

struct Globals<'a> {
    definitions: FxHashMap<Id, &'a Inst>,
    decorations: FxHashMap<(Id, u32), u32>,
}

impl Globals<'_> {
    fn get(&self, id: Id) -> Option<&Inst> {
        self.definitions.get(&id).copied()
    }

    fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, decoration as u32)).copied()
    }

    fn descriptor(&self, variable: &Inst) -> Option<Descriptor> {
        let is_storage = match StorageClass::from_u32(variable.word(0))? {
            StorageClass::StorageBuffer => true,
            StorageClass::Uniform | StorageClass::UniformConstant => false,
            _ => return None,
        };
        let (ty, count) = self.elements(self.get(variable.ty)?.word(1))?;
        let is_texel_buffer = |image: &Inst| image.word(1) == Dim::DimBuffer as u32;
        let kind = match ty.op {
            Op::TypeSampler => Kind::SAMPLER,
            Op::TypeAccelerationStructureKHR => Kind::ACCELERATION_STRUCTURE_KHR,
            Op::TypeSampledImage if is_texel_buffer(self.get(ty.word(0))?) => {
                Kind::UNIFORM_TEXEL_BUFFER
            }
            Op::TypeSampledImage => Kind::COMBINED_IMAGE_SAMPLER,
            Op::TypeImage if ty.word(1) == Dim::DimSubpassData as u32 => Kind::INPUT_ATTACHMENT,
            Op::TypeImage => match (is_texel_buffer(ty), ty.word(5) == STORAGE_IMAGE) {
                (true, true) => Kind::STORAGE_TEXEL_BUFFER,
                (true, false) => Kind::UNIFORM_TEXEL_BUFFER,
                (false, true) => Kind::STORAGE_IMAGE,
                (false, false) => Kind::SAMPLED_IMAGE,
            },
            _ if is_storage || self.decoration(ty.id, Decoration::BufferBlock).is_some() => {
                Kind::STORAGE_BUFFER
            }
            _ => Kind::UNIFORM_BUFFER,
        };
        Some(Descriptor { kind, count })
    }

    /// The type inside any arrays, and how many of it there are.
    fn elements(&self, ty: Id) -> Option<(&Inst, u32)> {
        let (mut ty, mut count) = (self.get(ty)?, 1u32);
        for _ in 0..MAX_NESTING {
            let length = match ty.op {
                Op::TypeArray => self.get(ty.word(1)),
                Op::TypeRuntimeArray => None,
                _ => return Some((ty, count)),
            };
            let length = length.filter(|inst| matches!(inst.op, Op::Constant | Op::SpecConstant));
            count = count.saturating_mul(length.map_or(UNSIZED_ARRAY, |inst| inst.word(0)));
            ty = self.get(ty.word(0))?;
        }
        None
    }
}
