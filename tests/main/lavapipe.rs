//! Running compute shaders on Mesa's software Vulkan driver.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::io::Cursor;
use std::sync::{LazyLock, Mutex, PoisonError};

use ash::prelude::VkResult;
use ash::vk;

const BUFFER_WORDS: usize = 1 << 14;
const BUFFER_BYTES: u64 = 4 * BUFFER_WORDS as u64;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
}

/// Runs one workgroup of `module`, and returns the first `outputs` words that it wrote.
/// Set 0 holds the input buffer at binding 0 and the output buffer at binding 1.
pub fn run_compute(module: &[u8], inputs: &[u32], outputs: usize) -> Vec<u32> {
    static DEVICE: LazyLock<Mutex<Lavapipe>> =
        LazyLock::new(|| Mutex::new(Lavapipe::open().expect("lavapipe opens")));
    let code = ash::util::read_spv(&mut Cursor::new(module)).expect("the module is SPIR-V");
    let mut lavapipe = DEVICE.lock().unwrap_or_else(PoisonError::into_inner);
    lavapipe.buffers.iter_mut().for_each(|buffer| buffer.fill(0));
    lavapipe.buffers[0][..inputs.len()].copy_from_slice(inputs);
    lavapipe.dispatch(&code).expect("lavapipe runs the module");
    lavapipe.buffers[1][..outputs].to_vec()
}

/// Lives as long as the process.
struct Lavapipe {
    _library: ash::Entry,
    device: ash::Device,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    commands: vk::CommandBuffer,
    buffers: [&'static mut [u32]; 2],
}

impl Lavapipe {
    fn open() -> VkResult<Self> {
        // SAFETY: every handle comes from the calls before it, and none is ever destroyed.
        unsafe {
            // Compiled shaders call functions such as `exp2f`, and look for them in the process.
            const NOW_AND_GLOBAL: c_int = 0x102;
            dlopen(c"libm.so.6".as_ptr(), NOW_AND_GLOBAL);
            let library = ash::Entry::load().expect("`.ci/setup` installs the Vulkan loader");
            let device = open_device(&library)?;
            let kind = vk::DescriptorType::STORAGE_BUFFER;
            let bindings = [0, 1].map(|binding| {
                let slot = vk::DescriptorSetLayoutBinding::default().binding(binding);
                slot.descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            });
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&info, None)?;

            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 2 }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool);
            let set = device.allocate_descriptor_sets(&info.set_layouts(&set_layouts))?[0];
            let buffers = [bind_buffer(&device, set, 0)?, bind_buffer(&device, set, 1)?];

            let reusable = vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
            let info = vk::CommandPoolCreateInfo::default().flags(reusable);
            let pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let commands = device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            Ok(Self { _library: library, device, layout, set, commands, buffers })
        }
    }

    fn dispatch(&mut self, code: &[u32]) -> VkResult<()> {
        let Self { ref device, layout, set, commands, .. } = *self;
        let point = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: `&mut self` makes this the only user of the queue, which is idle on return.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(code);
            let module = device.create_shader_module(&info, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().module(module).name(c"main");
            let stage = stage.stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = created.map_err(|(_, error)| error)?[0];

            device.begin_command_buffer(commands, &Default::default())?;
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_bind_descriptor_sets(commands, point, layout, 0, &[set], &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
            device.end_command_buffer(commands)?;
            let (queue, commands) = (device.get_device_queue(0, 0), [commands]);
            let submission = vk::SubmitInfo::default().command_buffers(&commands);
            device.queue_submit(queue, &[submission], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(module, None);
        }
        Ok(())
    }
}

/// Lavapipe, with every feature that it has.
unsafe fn open_device(library: &ash::Entry) -> VkResult<ash::Device> {
    // SAFETY: the structures outlive the calls that read them.
    unsafe {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = library.create_instance(&info, None)?;
        let is_lavapipe = |&gpu: &vk::PhysicalDevice| {
            instance.get_physical_device_properties(gpu).vendor_id
                == vk::VendorId::MESA.as_raw() as u32
        };
        let found = instance.enumerate_physical_devices()?.into_iter().find(is_lavapipe);
        let gpu = found.expect("`.ci/setup` installs lavapipe");

        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let features = vk::PhysicalDeviceFeatures2::default();
        let mut features = features.push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
        instance.get_physical_device_features2(gpu, &mut features);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        instance.create_device(gpu, &info.push_next(&mut features), None)
    }
}

/// A new storage buffer at `binding`, mapped for good.
unsafe fn bind_buffer(
    device: &ash::Device,
    set: vk::DescriptorSet,
    binding: u32,
) -> VkResult<&'static mut [u32]> {
    // SAFETY: lavapipe has one memory type, host visible and coherent. It is never unmapped.
    unsafe {
        let info = vk::BufferCreateInfo::default().size(BUFFER_BYTES);
        let buffer =
            device.create_buffer(&info.usage(vk::BufferUsageFlags::STORAGE_BUFFER), None)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(BUFFER_BYTES);
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        let ranges = [vk::DescriptorBufferInfo { buffer, offset: 0, range: BUFFER_BYTES }];
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
        let write = write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).buffer_info(&ranges);
        device.update_descriptor_sets(&[write], &[]);
        let words = device.map_memory(memory, 0, BUFFER_BYTES, vk::MemoryMapFlags::empty())?;
        Ok(std::slice::from_raw_parts_mut(words.cast(), BUFFER_WORDS))
    }
}
