"""Mesa's shader compilers as judges, with no GPU present. They share no code with satura."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from study import ROOT, output_of

SOURCES = ROOT / "benches/judges"
CACHE = ROOT / "target/judged"
BATCH = 16

# A weighted sum of the driver's statistics.
Column = dict[str, int]
# One program's statistics, under the driver's names. Mali makes two of a vertex shader.
Program = dict[str, str]


class Figures(NamedTuple):
    alu: int
    cycles: int
    spills: int


@dataclass(frozen=True)
class Driver:
    name: str
    manifest: str
    # Mesa's stand-in for the kernel. Debian ships none for Intel, so judges/intel.c is used.
    shim: str | None
    chip_variable: str
    columns: tuple[Column, Column, Column]


ADRENO_ALU = {f"cat{kind} instructions": 1 for kind in "1234"}
ADRENO_STALLS = {f"Estimated cycles stalled on {unit}": 1 for unit in ("SS", "SY")}
RADV = Driver(
    "RADV", "radeon", "amdgpu", "AMDGPU_GPU_ID",
    ({"VALU": 1}, {"Inverse Throughput": 1}, {"Spilled VGPRs": 1}),
)
ANV = Driver(
    "ANV", "intel", None, "INTEL_STUB_PCI_ID",
    ({"Instructions": 1, "SENDs": -1}, {"Cycles": 1}, {"Spills": 1}),
)
NVK = Driver(
    "NVK", "nouveau", "nouveau", "NOUVEAU_CHIPSET",
    ({"Instruction count": 1}, {"Static cycle count": 1}, {"Spills to memory": 1}),
)
TURNIP = Driver(
    "Turnip", "freedreno", "freedreno", "FD_GPU_ID",
    (ADRENO_ALU, {"Instruction Count": 1} | ADRENO_STALLS, {"STP Count": 1}),
)
HONEYKRISP = Driver(
    "Honeykrisp", "asahi", "asahi", "AGX_GPU_ID",
    ({"Instructions": 1}, {"ALU": 1}, {"Spills": 1}),
)
# It counts cycles, of which a simple instruction takes a 64th.
PANVK = Driver(
    "PanVK", "panfrost", "panfrost", "PAN_GPU_ID",
    ({"ALU": 64}, {"Cycles": 64}, {"Spills": 1}),
)
# Each chip with its driver, its number there, and satura's target for it.
CHIPS = {
    "navi21": (RADV, "navi21", "rdna2"),
    "gfx1201": (RADV, "gfx1201", "rdna4"),
    "intel-dg2": (ANV, "56a0", "intel"),
    "nvidia-ad102": (NVK, "192", "nvidia"),
    "adreno-740": (TURNIP, "740", "adreno"),
    "apple-m1": (HONEYKRISP, "", "apple"),
    "mali-g610": (PANVK, "a867", "mali"),
}


@dataclass(frozen=True)
class Judge:
    chip: str
    mesa: str
    command: Sequence[str | Path]
    environment: dict[str, str]

    @property
    def driver(self) -> Driver:
        return CHIPS[self.chip][0]

    def measure(self, files: list[Path]) -> list[Figures | None]:
        """`None` for a module that the driver does not compile."""
        cache = CACHE / f"{self.chip}-{self.mesa}"
        cache.mkdir(parents=True, exist_ok=True)
        entries = {file: cache / hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
        missing = [file for file in files if not entries[file].exists()]
        batches = [missing[start : start + BATCH] for start in range(0, len(missing), BATCH)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for compiled in pool.map(self.compile, batches):
                for file, programs in compiled.items():
                    if "error" not in programs[-1]:
                        entries[file].write_text(json.dumps(programs))
        return [self.figures(entries[file]) if entries[file].exists() else None for file in files]

    def compile(self, files: list[Path]) -> dict[Path, list[Program]]:
        # RADV's culling code would count the position of each vertex shader twice.
        settings = {"RADV_DEBUG": "nonggc", "MESA_SHADER_CACHE_DISABLE": "true"}
        environment = os.environ | self.environment | settings
        done = subprocess.run(
            [*self.command, *files], env=environment, capture_output=True, text=True, check=True
        )
        compiled: dict[Path, list[Program]] = {}
        for path, *fields in (line.split("\t") for line in done.stdout.splitlines()):
            compiled.setdefault(Path(path), []).append(dict(it.split("=", 1) for it in fields))
        return compiled

    def figures(self, entry: Path) -> Figures:
        programs = json.loads(entry.read_text())

        def total(column: Column) -> int:
            sums = (sum(by * float(it[name]) for name, by in column.items()) for it in programs)
            return sum(map(round, sums))

        return Figures(*map(total, self.driver.columns))


def build(source: str, name: str, compiler: Sequence[str | Path], *libraries: str | Path) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    output_of(*compiler, "-O2", "-o", CACHE / name, SOURCES / source, *libraries)
    return CACHE / name


def system_radv() -> Judge:
    """Up to Mesa 25, RADV has a null device of its own."""
    mesa = output_of("dpkg-query", "-Wf", "${Version}", "mesa-vulkan-drivers")
    manifest = next(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json"))
    environment = {"VK_ICD_FILENAMES": str(manifest), "RADV_FORCE_FAMILY": "navi21"}
    return Judge("navi21", mesa, [build("statistics.c", "system", ["cc"], "-lvulkan")], environment)


def unpacked(prefix: Path, chip: str) -> Judge:
    """A driver that judges/setup has put under `prefix`."""
    driver, number, _ = CHIPS[chip]
    root = prefix / ("arm64" if driver is PANVK else "amd64")
    environment = {
        "VK_DRIVER_FILES": f"{root}/usr/share/vulkan/icd.d/{driver.manifest}_icd.json",
        "DRIRC_CONFIGDIR": f"{root}/usr/share/drirc.d",
        "VK_LOADER_LAYERS_DISABLE": "~all~",
        driver.chip_variable: number,
    }
    command = emulated(prefix, driver) if driver is PANVK else native(root, driver)
    return Judge(chip, (root / "version").read_text().strip(), command, environment)


def native(root: Path, driver: Driver) -> list[str | Path]:
    """The drivers need a newer C library than the system's, so its loader starts the program."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    cc = ["cc", f"-I{root}/usr/include", f"-I{root}/usr/include/libdrm"]
    vulkan = libraries / "libvulkan.so.1"
    program = build("statistics.c", "amd64", cc, vulkan, "-Wl,--allow-shlib-undefined")
    shim = libraries / f"lib{driver.shim}_noop_drm_shim.so"
    if driver.shim is None:
        shim = build("intel.c", "intel.so", [*cc, "-shared", "-fPIC"])
    loader = libraries / "ld-linux-x86-64.so.2"
    return [loader, "--library-path", libraries, "--preload", shim, program]


def emulated(prefix: Path, driver: Driver) -> list[str | Path]:
    root, host = prefix / "arm64", prefix / "amd64"
    libraries, headers = root / "usr/lib/aarch64-linux-gnu", root / "usr/include"
    qemu = [str(host / "usr/bin/qemu-aarch64"), "-L", str(root)]
    searched = [libraries / "tcc/include", headers, headers / "aarch64-linux-gnu"]
    includes = [f"-I{it}" for it in [*searched, host / "usr/include"]]
    tcc = [*qemu, str(root / "usr/bin/tcc"), "-nostdinc", f"-B{libraries}/tcc", *includes]
    program = build("statistics.c", "arm64", tcc, libraries / "libvulkan.so.1")
    return [*qemu, "-E", f"LD_PRELOAD={libraries}/lib{driver.shim}_noop_drm_shim.so", program]
