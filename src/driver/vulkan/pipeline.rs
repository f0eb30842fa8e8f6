//! A pipeline around one shader.
//!
//! Vertex and fragment shaders become unlinked pipeline libraries, so that no partner stage is
//! needed and every input and output stays live.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::CStr;

use ash::prelude::VkResult;
use ash::vk;

use super::interface::Descriptor;

// Every shader gets the same generous state, as far as the device's limits go.
const SETS: u32 = 8;
const PUSH_CONSTANT_BYTES: u32 = 256;
const ATTRIBUTES: u32 = 32;
const COLOR_TARGETS: u32 = 8;
const FORMAT: vk::Format = vk::Format::R32G32B32A32_SFLOAT;
const FORMAT_BYTES: u32 = 16;
const CAPTURE: vk::PipelineCreateFlags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;

type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

/// The Vulkan objects of one module, destroyed together.
pub struct Objects<'a> {
    raw: &'a ash::Device,
    limits: &'a vk::PhysicalDeviceLimits,
    module: vk::ShaderModule,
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
        let (module, sets, layout, pipelines) = Default::default();
        let mut objects = Self { raw, limits, module, sets, layout, pipelines };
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

    pub fn pipeline(&mut self, stage: vk::ShaderStageFlags, name: &CStr) -> VkResult<vk::Pipeline> {
        let shader = vk::PipelineShaderStageCreateInfo::default().module(self.module);
        let shader = shader.stage(stage).name(name);
        let created = match stage {
            vk::ShaderStageFlags::COMPUTE => self.compute(shader),
            _ => self.graphics_library(shader),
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

    fn graphics_library(&self, shader: vk::PipelineShaderStageCreateInfo) -> Created {
        type Part = vk::GraphicsPipelineLibraryFlagsEXT;
        let parts = match shader.stage {
            vk::ShaderStageFlags::VERTEX => {
                Part::VERTEX_INPUT_INTERFACE | Part::PRE_RASTERIZATION_SHADERS
            }
            _ => Part::FRAGMENT_SHADER | Part::FRAGMENT_OUTPUT_INTERFACE,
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
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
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

        let shaders = [shader];
        let info = vk::GraphicsPipelineCreateInfo::default()
            .flags(CAPTURE | vk::PipelineCreateFlags::LIBRARY_KHR)
            .stages(&shaders)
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
            raw.destroy_shader_module(self.module, None);
        }
    }
}
