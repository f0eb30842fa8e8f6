//! Opening a Vulkan device, and reading the statistics of its pipelines.

#![allow(unsafe_code)]

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::prelude::VkResult;
use ash::vk::ShaderStageFlags as Stage;
use ash::{ext, khr, vk};

use super::interface;
use super::pipeline::Objects;
use crate::driver::{Identity, Statistics, Unmeasured};
use crate::spirv::{self, Module};

const RAY_TRACING: Stage = Stage::from_raw(0x3f00);

/// Lives as long as its worker process.
pub struct Device {
    pub identity: Identity,
    raw: ash::Device,
    limits: vk::PhysicalDeviceLimits,
    /// The stages that it can compile by themselves.
    stages: Stage,
    tracer: khr::ray_tracing_pipeline::Device,
    executables: khr::pipeline_executable_properties::Device,
    _library: ash::Entry,
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A physical device, before it is opened.
struct Candidate {
    gpu: vk::PhysicalDevice,
    properties: vk::PhysicalDeviceProperties,
    extensions: Vec<vk::ExtensionProperties>,
}

impl Candidate {
    fn name(&self) -> String {
        text(self.properties.device_name_as_c_str())
    }

    fn has(&self, name: &CStr) -> bool {
        self.extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
    }

    fn is_usable(&self) -> bool {
        self.properties.api_version >= vk::API_VERSION_1_2
            && self.has(khr::pipeline_executable_properties::NAME)
    }
}

impl Device {
    /// The first device with pipeline statistics whose name contains `name`.
    pub fn open(name: &str) -> Result<Self, String> {
        // SAFETY: the system's Vulkan loader is trusted to be one.
        let library = unsafe { ash::Entry::load() };
        let library = library.map_err(|error| format!("Vulkan is not installed ({error})"))?;
        let (instance, candidates) =
            enumerate(&library).map_err(|error| format!("Vulkan has no device ({error:?})"))?;
        let usable: Vec<Candidate> = candidates.into_iter().filter(Candidate::is_usable).collect();
        let names: Vec<String> = usable.iter().map(Candidate::name).collect();
        match names.iter().position(|known| known.to_lowercase().contains(&name.to_lowercase())) {
            Some(index) => Self::create(library, &instance, &usable[index])
                .map_err(|error| format!("{} does not open ({error:?})", names[index])),
            None if names.is_empty() => Err("no device has pipeline statistics".into()),
            None => Err(format!("the devices with pipeline statistics are {}", names.join(", "))),
        }
    }

    fn create(library: ash::Entry, instance: &ash::Instance, chosen: &Candidate) -> VkResult<Self> {
        let mut extensions = vec![khr::pipeline_executable_properties::NAME.as_ptr()];
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut statistics = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
        let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default();
        let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
        let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
        let mut rays = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
        let features = vk::PhysicalDeviceFeatures2::default().push_next(&mut statistics);
        let mut features = features.push_next(&mut v11).push_next(&mut v12);
        if chosen.properties.api_version >= vk::API_VERSION_1_3 {
            features = features.push_next(&mut v13);
        }
        let mut stages = Stage::COMPUTE;
        let mut enable = |names: &[&'static CStr], more: Stage| {
            let has_all = names.iter().all(|name| chosen.has(name));
            if has_all {
                extensions.extend(names.iter().map(|name| name.as_ptr()));
                stages |= more;
            }
            has_all
        };
        let has_libraries = enable(&[khr::pipeline_library::NAME], Stage::empty());
        if has_libraries && enable(&[ext::graphics_pipeline_library::NAME], Stage::ALL_GRAPHICS) {
            features = features.push_next(&mut libraries);
            if enable(&[ext::mesh_shader::NAME], Stage::TASK_EXT | Stage::MESH_EXT) {
                features = features.push_next(&mut meshes);
            }
        }
        let names = [
            khr::deferred_host_operations::NAME,
            khr::acceleration_structure::NAME,
            khr::ray_tracing_pipeline::NAME,
        ];
        if has_libraries && enable(&names, RAY_TRACING) {
            features = features.push_next(&mut structures).push_next(&mut rays);
        }
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: the chains hold only structures of the device's version and extensions.
        let raw = unsafe {
            instance.get_physical_device_properties2(chosen.gpu, &mut properties);
            instance.get_physical_device_features2(chosen.gpu, &mut features);
            // Every feature is on, except the one that adds bounds checks to shaders.
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let info = info.enabled_extension_names(&extensions).push_next(&mut features);
            instance.create_device(chosen.gpu, &info, None)?
        };
        let driver = [driver.driver_name_as_c_str(), driver.driver_info_as_c_str()].map(text);
        let vk::PhysicalDeviceProperties { limits, pipeline_cache_uuid: build, .. } =
            chosen.properties;
        let identity = Identity { device: chosen.name(), driver: driver.join(" "), build };
        let executables = khr::pipeline_executable_properties::Device::new(instance, &raw);
        let tracer = khr::ray_tracing_pipeline::Device::new(instance, &raw);
        Ok(Self { identity, raw, limits, stages, tracer, executables, _library: library })
    }

    pub fn measure(&self, bytes: &[u8]) -> Result<Statistics, Unmeasured> {
        let malformed = |error: spirv::ReadError| Unmeasured::Malformed(error.to_string());
        let words = spirv::words_of(bytes).map_err(malformed)?;
        let module = Module::read(&words).map_err(malformed)?;
        let (stages, descriptors) = (interface::stages(&module), interface::descriptors(&module));
        if stages.is_empty() || stages.iter().any(|entry| !self.stages.contains(entry.0)) {
            return Err(Unmeasured::Stage);
        }
        let limit = self.limits.max_bound_descriptor_sets;
        if descriptors.keys().any(|&(set, _)| set >= limit) {
            return Err(Unmeasured::Refused(format!("it has only {limit} descriptor sets")));
        }
        let compile = || {
            let mut objects = Objects::new(&self.raw, &self.limits, &words, &descriptors)?;
            let mut statistics = Statistics::default();
            for &(stage, ref name) in &stages {
                let tracer = RAY_TRACING.contains(stage).then_some(&self.tracer);
                self.read_statistics(
                    objects.pipeline(stage, name, tracer)?,
                    stage,
                    &mut statistics,
                )?;
            }
            Ok(statistics)
        };
        compile().map_err(|error: vk::Result| match error {
            vk::Result::ERROR_FEATURE_NOT_PRESENT => Unmeasured::Stage,
            _ => Unmeasured::Refused(format!("{error:?}")),
        })
    }

    /// Reads the first executable of `stage`. Further ones are other widths of it, or helpers.
    fn read_statistics(
        &self,
        pipeline: vk::Pipeline,
        stage: Stage,
        statistics: &mut Statistics,
    ) -> VkResult<()> {
        type Format = vk::PipelineExecutableStatisticFormatKHR;
        // SAFETY: the pipeline captured statistics, and `format` names the union's live field.
        unsafe {
            let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
            let all = self.executables.get_pipeline_executable_properties(&info)?;
            let index = all.iter().position(|executable| executable.stages.contains(stage));
            let index = index.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)? as u32;
            let info =
                vk::PipelineExecutableInfoKHR::default().pipeline(pipeline).executable_index(index);
            for statistic in self.executables.get_pipeline_executable_statistics(&info)? {
                let value = match statistic.format {
                    Format::BOOL32 => statistic.value.b32.into(),
                    Format::INT64 => statistic.value.i64 as f64,
                    Format::UINT64 => statistic.value.u64 as f64,
                    Format::FLOAT64 => statistic.value.f64,
                    _ => continue,
                };
                statistics.add(&text(statistic.name_as_c_str()), value);
            }
        }
        Ok(())
    }
}

fn enumerate(library: &ash::Entry) -> VkResult<(ash::Instance, Vec<Candidate>)> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let info = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: each handle comes from the call before it.
    unsafe {
        let instance = library.create_instance(&info, None)?;
        let describe = |gpu| {
            let extensions = instance.enumerate_device_extension_properties(gpu)?;
            Ok(Candidate {
                gpu,
                properties: instance.get_physical_device_properties(gpu),
                extensions,
            })
        };
        let gpus = instance.enumerate_physical_devices()?;
        let candidates = gpus.into_iter().map(describe).collect::<VkResult<_>>()?;
        Ok((instance, candidates))
    }
}
