//! A pipeline around one shader.
//!
//! It is an unlinked library where it can be, so that few partner stages are needed and every
//! input and output stays live.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::prelude::VkResult;
use ash::{khr, vk};

use super::interface::Descriptor;
use super::partners::{PATCH_SIZE, needed_by, partner};

// Every shader gets the same generous state, as far as the device's limits go.
const SETS: u32 = 8;
const PUSH_CONSTANT_BYTES: u32 = 256;
const ATTRIBUTES: u32 = 32;
const COLOR_TARGETS: u32 = 8;
const PAYLOAD_BYTES: u32 = 256;
const HIT_ATTRIBUTE_BYTES: u32 = 32;
const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
const FORMAT_BYTES: u32 = 16;
const CAPTURE: vk::PipelineCreateFlags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;

type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

/// The Vulkan objects of one module, destroyed together.
pub struct Objects<'a> {
    raw: &'a ash::Device,
    limits: &'a vk::PhysicalDeviceLimits,
    module: vk::ShaderModule,
    partners: Vec<vk::ShaderModule>,
    sets: Vec<vk::DescriptorSetLayout>,
    layout: vk::PipelineLayout,
    pipelines: Vec<vk::Pipeline>,
}

impl<'a> Objects<'a> {
    pub fn new(
        raw: &'a ash::Device,
        limits: &'a vk::PhysicalDeviceLimits,
        code: &[u32],
        descriptors: &BTreeMap<(u32, u32), Descriptor>,
    ) -> VkResult<Self> {
        let (module, partners, sets, layout, pipelines) = Default::default();
        let mut objects = Self { raw, limits, module, partners, sets, layout, pipelines };
        let stage_flags = vk::ShaderStageFlags::ALL;
        let needed = descriptors.keys().next_back().map_or(0, |&(set, _)| set + 1);
        for set in 0..needed.max(SETS.min(limits.max_bound_descriptor_sets)) {
            let describe = |(&(_, binding), descriptor): (&(u32, u32), &Descriptor)| {
                let slot = vk::DescriptorSetLayoutBinding::default().stage_flags(stage_flags);
                slot.binding(binding)
                    .descriptor_type(descriptor.kind)
                    .descriptor_count(descriptor.count)
            };
            let bindings: Vec<_> =
                descriptors.range((set, 0)..(set + 1, 0)).map(describe).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `info` borrows what it points to.
            objects.sets.push(unsafe { raw.create_descriptor_set_layout(&info, None)? });
        }
        let size = PUSH_CONSTANT_BYTES.min(limits.max_push_constants_size);
        let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size }];
        let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        let module = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: invalid code can crash the driver, which is why it has a process to itself.
        unsafe {
            objects.layout =
                raw.create_pipeline_layout(&layout.set_layouts(&objects.sets), None)?;
            objects.module = raw.create_shader_module(&module, None)?;
        }
        Ok(objects)
    }

    /// `tracer` is for the ray tracing stages.
    pub fn pipeline(
        &mut self,
        stage: vk::ShaderStageFlags,
        name: &CStr,
        tracer: Option<&khr::ray_tracing_pipeline::Device>,
    ) -> VkResult<vk::Pipeline> {
        let describe = vk::PipelineShaderStageCreateInfo::default;
        let mut shaders = vec![describe().module(self.module).stage(stage).name(name)];
        for &other in needed_by(stage) {
            let code = partner(other).map_err(|_| vk::Result::ERROR_INITIALIZATION_FAILED)?;
            let info = vk::ShaderModuleCreateInfo::default().code(&code);
            // SAFETY: `info` borrows what it points to.
            let module = unsafe { self.raw.create_shader_module(&info, None)? };
            self.partners.push(module);
            shaders.push(describe().module(module).stage(other).name(c"main"));
        }
        let created = match tracer {
            Some(tracer) => self.ray_tracing(tracer, &shaders),
            None if stage == vk::ShaderStageFlags::COMPUTE => self.compute(shaders[0]),
            None => self.graphics_library(&shaders),
        };
        let pipeline = created.map_err(|(_, error)| error)?[0];
        self.pipelines.push(pipeline);
        Ok(pipeline)
    }

    fn compute(&self, shader: vk::PipelineShaderStageCreateInfo) -> Created {
        let info = vk::ComputePipelineCreateInfo::default().flags(CAPTURE);
        let info = info.stage(shader).layout(self.layout);
        // SAFETY: `info` borrows what it points to, and its handles are those of `self`.
        unsafe { self.raw.create_compute_pipelines(Default::default(), &[info], None) }
    }

    fn ray_tracing(
        &self,
        tracer: &khr::ray_tracing_pipeline::Device,
        shaders: &[vk::PipelineShaderStageCreateInfo],
    ) -> Created {
        use vk::{RayTracingShaderGroupTypeKHR as Kind, ShaderStageFlags as Stage};
        let slot = |stages: Stage| {
            if stages.contains(shaders[0].stage) { 0 } else { vk::SHADER_UNUSED_KHR }
        };
        let group = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .general_shader(slot(Stage::RAYGEN_KHR | Stage::MISS_KHR | Stage::CALLABLE_KHR))
            .closest_hit_shader(slot(Stage::CLOSEST_HIT_KHR))
            .any_hit_shader(slot(Stage::ANY_HIT_KHR))
            .intersection_shader(slot(Stage::INTERSECTION_KHR));
        let groups = [group.ty(match shaders[0].stage {
            Stage::CLOSEST_HIT_KHR | Stage::ANY_HIT_KHR => Kind::TRIANGLES_HIT_GROUP,
            Stage::INTERSECTION_KHR => Kind::PROCEDURAL_HIT_GROUP,
            _ => Kind::GENERAL,
        })];
        let interface = vk::RayTracingPipelineInterfaceCreateInfoKHR::default()
            .max_pipeline_ray_payload_size(PAYLOAD_BYTES)
            .max_pipeline_ray_hit_attribute_size(HIT_ATTRIBUTE_BYTES);
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .flags(CAPTURE | vk::PipelineCreateFlags::LIBRARY_KHR)
            .stages(shaders)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .library_interface(&interface)
            .layout(self.layout);
        let (at_once, no_cache) = Default::default();
        // SAFETY: `info` borrows what it points to, and its handles are those of `self`.
        unsafe { tracer.create_ray_tracing_pipelines(at_once, no_cache, &[info], None) }
    }

    /// The first of `shaders` is the one to measure.
    fn graphics_library(&self, shaders: &[vk::PipelineShaderStageCreateInfo]) -> Created {
        use vk::{GraphicsPipelineLibraryFlagsEXT as Part, ShaderStageFlags as Stage};
        let parts = match shaders[0].stage {
            Stage::FRAGMENT => Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE,
            Stage::TASK_EXT | Stage::MESH_EXT => Part::PRE_RASTERIZATION_SHADERS,
            _ => Part::VERTEX_INPUT_INTERFACE | Part::PRE_RASTERIZATION_SHADERS,
        };
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(parts);

        let count = ATTRIBUTES.min(self.limits.max_vertex_input_attributes);
        let attribute = |location| {
            let offset = FORMAT_BYTES * location;
            vk::VertexInputAttributeDescription { location, binding: 0, format: FORMAT, offset }
        };
        let attributes: Vec<_> = (0..count).map(attribute).collect();
        let buffers = [vk::VertexInputBindingDescription::default().stride(FORMAT_BYTES * count)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&attributes);
        let has_patches = shaders.iter().any(|it| it.stage == Stage::TESSELLATION_CONTROL);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(match has_patches {
                true => vk::PrimitiveTopology::PATCH_LIST,
                false => vk::PrimitiveTopology::TRIANGLE_LIST,
            });
        let patches =
            vk::PipelineTessellationStateCreateInfo::default().patch_control_points(PATCH_SIZE);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);

        let count = COLOR_TARGETS.min(self.limits.max_color_attachments) as usize;
        let write_all = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let (formats, targets) = (vec![FORMAT; count], vec![write_all; count]);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&formats)
            .depth_attachment_format(vk::Format::D32_SFLOAT);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default();

        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(CAPTURE | vk::PipelineCreateFlags::LIBRARY_KHR)
            .stages(shaders)
            .tessellation_state(&patches)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .push_next(&mut rendering)
            .push_next(&mut parts);
        // SAFETY: `info` borrows what it points to, and its handles are those of `self`.
        unsafe { self.raw.create_graphics_pipelines(Default::default(), &[info], None) }
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        let raw = self.raw;
        // SAFETY: nothing else holds these handles, and destroying a null one does nothing.
        unsafe {
            self.pipelines.iter().for_each(|&pipeline| raw.destroy_pipeline(pipeline, None));
            raw.destroy_pipeline_layout(self.layout, None);
            self.sets.iter().for_each(|&set| raw.destroy_descriptor_set_layout(set, None));
            self.partners
                .iter()
                .chain([&self.module])
                .for_each(|&it| raw.destroy_shader_module(it, None));
        }
    }
}
