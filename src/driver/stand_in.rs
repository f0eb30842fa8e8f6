//! Chips that Mesa's drivers compile for with no GPU present.

/// One way to make a driver believe in a chip.
#[derive(Clone, Debug)]
pub struct StandIn {
    /// Part of the name that the device then has. It tells the stand-in from a real GPU.
    pub device: String,
    pub environment: Vec<(&'static str, String)>,
}

struct Vendor {
    /// Part of the name of its Vulkan driver's manifest.
    driver: &'static str,
    /// Part of the name of the library that answers in place of the kernel.
    shim: &'static str,
    /// The variable that names the chip.
    variable: &'static str,
}

const AMD: Vendor = Vendor { driver: "radeon", shim: "amdgpu", variable: "AMDGPU_GPU_ID" };
const INTEL: Vendor =
    Vendor { driver: "intel", shim: "intel", variable: "INTEL_STUB_GPU_PLATFORM" };
const NVIDIA: Vendor = Vendor { driver: "nouveau", shim: "nouveau", variable: "NOUVEAU_CHIPSET" };
const ADRENO: Vendor = Vendor { driver: "freedreno", shim: "freedreno", variable: "FD_GPU_ID" };
const APPLE: Vendor = Vendor { driver: "asahi", shim: "asahi", variable: "AGX_GPU_ID" };
const MALI: Vendor = Vendor { driver: "panfrost", shim: "panfrost", variable: "PAN_GPU_ID" };

/// Each chip's name, vendor, number and device name. Any other name is taken for one of AMD's.
const CHIPS: [(&str, Vendor, &str, &str); 9] = [
    ("intel-tgl", INTEL, "tgl", "TGL"),
    ("intel-dg2", INTEL, "dg2", "DG2"),
    ("intel-bmg", INTEL, "bmg", "BMG"),
    ("nvidia-tu102", NVIDIA, "162", "NVK"),
    ("nvidia-ad102", NVIDIA, "192", "NVK"),
    ("adreno-660", ADRENO, "660", "660"),
    ("adreno-740", ADRENO, "740", "740"),
    ("apple-m1", APPLE, "", "M1"),
    ("mali-g610", MALI, "a867", "G610"),
];

pub const DEFAULT_CHIP: &str = "navi21";

/// The chip that a built-in target models.
pub fn chip_for(target: &str) -> &'static str {
    match target {
        "gcn5" => "vega10",
        "rdna3" => "navi31",
        "rdna4" => "gfx1201",
        "intel" => "intel-dg2",
        "nvidia" => "nvidia-ad102",
        "adreno" => "adreno-740",
        "apple" => "apple-m1",
        "mali" => "mali-g610",
        _ => DEFAULT_CHIP,
    }
}

/// The ways to try, in order, and the library that the last one needs.
pub fn stand_ins(chip: &str) -> (Vec<StandIn>, String) {
    let chip = chip.to_lowercase();
    let known = CHIPS.iter().find(|known| known.0 == chip);
    let (vendor, number, device) = known.map_or((&AMD, &*chip, &*chip), |it| (&it.1, it.2, it.3));
    let library = format!("lib{}_noop_drm_shim.so", vendor.shim);
    let way = |mut environment: Vec<(&'static str, String)>| {
        environment.push(("VK_LOADER_DRIVERS_SELECT", format!("*{}*", vendor.driver)));
        StandIn { device: device.to_owned(), environment }
    };
    // Up to Mesa 25, RADV has a null device of its own.
    let null = known.is_none().then(|| way(vec![("RADV_FORCE_FAMILY", chip.clone())]));
    let shim = way(vec![("LD_PRELOAD", library.clone()), (vendor.variable, number.to_owned())]);
    (null.into_iter().chain([shim]).collect(), library)
}
