"""What `fetch` builds with: package clients, shader compilers and the manifest."""

import argparse
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# ---- Running tools


class ToolError(Exception):
    """A tool is missing or rejected its input."""


def run(*command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, check=False)
    except FileNotFoundError:
        raise ToolError(f"{command[0]} is not on PATH") from None
    if done.returncode:
        lines = (done.stderr + done.stdout).decode(errors="replace").splitlines()
        errors = [line for line in lines if "error" in line.lower()] or lines or ["failed"]
        raise ToolError(f"{command[0]}: {errors[0].strip()}")
    return done.stdout


# ---- Registries: each unpacks a package under `work` and returns its root.


def untar(archive: Path, work: Path) -> Path:
    with tarfile.open(archive) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Absent before 3.11.4.
        tar.extractall(work / "unpacked")
    return next((work / "unpacked").iterdir())


def crate(name: str, version: str, work: Path) -> Path:
    run("cargo", "info", f"{name}@{version}", cwd=work)  # Caches the crate, builds nothing.
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    return untar(next(home.glob(f"registry/cache/*/{name}-{version}.crate")), work)


def npm(name: str, version: str, work: Path) -> Path:
    run("npm", "pack", "--ignore-scripts", f"{name}@{version}", cwd=work)
    return untar(next(work.glob("*.tgz")), work)


def debian(name: str, version: str, work: Path) -> Path:
    run("apt-get", "download", f"{name}={version}", cwd=work)
    run("dpkg-deb", "--extract", next(work.glob("*.deb")), work / "unpacked")
    return work / "unpacked"


# ---- SPIR-V

MAGIC = struct.pack("<I", 0x07230203)
HEADER_BYTES = 20
OP_NAME, OP_LINE, OP_ENTRY_POINT, OP_FUNCTION, OP_FUNCTION_END = 5, 8, 15, 54, 56
OP_TYPE_ARRAY, OP_TYPE_RUNTIME_ARRAY, OP_TYPE_STRUCT, OP_TYPE_POINTER = 28, 29, 30, 32
OP_DECORATE, OP_MEMBER_DECORATE = 71, 72
ARRAY_STRIDE, OFFSET = 6, 35
BUFFER_STORAGE = {2, 9, 12}  # Uniform, PushConstant, StorageBuffer
STAGES = {0: "vert", 1: "tesc", 2: "tese", 3: "geom", 4: "frag", 5: "comp"}


def instructions(data: bytes, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """Yield (opcode, operands) for the module at `start`, stopping after its last function."""
    at, previous = start + HEADER_BYTES, 0
    while at + 4 <= len(data):
        opcode, words = struct.unpack_from("<HH", data, at)
        if words == 0 or (previous == OP_FUNCTION_END and opcode not in (OP_FUNCTION, OP_LINE)):
            return
        yield opcode, data[at + 4 : at + 4 * words]
        at, previous = at + 4 * words, opcode


def stage_of(module: bytes) -> str:
    entry = next(operands for op, operands in instructions(module) if op == OP_ENTRY_POINT)
    return STAGES[int.from_bytes(entry[:4], "little")]


def shape_of(module: bytes) -> tuple[int, ...]:
    """The opcodes of the functions: equal for modules that differ only in names or constants."""
    opcodes = [op for op, _ in instructions(module) if op != OP_LINE]
    return tuple(opcodes[opcodes.index(OP_FUNCTION) :])


def carve(data: bytes) -> Iterator[bytes]:
    """Yield the SPIR-V modules embedded in a binary."""
    for match in re.finditer(re.escape(MAGIC) + rb"\x00[\x00-\x06]\x01\x00", data):
        body = list(instructions(data, match.start()))
        if body and body[-1][0] == OP_FUNCTION_END:
            size = HEADER_BYTES + sum(4 + len(operands) for _, operands in body)
            yield data[match.start() : match.start() + size]


def without_stray_layout(module: bytes) -> bytes:
    """Drop strides and offsets from types that no buffer uses.

    naga lays out every type, which Vulkan forbids in workgroup memory.
    """
    body = [(op, memoryview(operands).cast("I")) for op, operands in instructions(module)]
    in_buffer: set[int] = set()
    for op, words in reversed(body):  # Backwards, a type comes before its members.
        if op == OP_TYPE_POINTER and words[1] in BUFFER_STORAGE:
            in_buffer.add(words[2])
        elif op in (OP_TYPE_ARRAY, OP_TYPE_RUNTIME_ARRAY, OP_TYPE_STRUCT) and words[0] in in_buffer:
            in_buffer.update(words[1:])
    kept = [module[:HEADER_BYTES]]
    for op, words in body:
        is_stride = op == OP_DECORATE and words[1] == ARRAY_STRIDE
        is_offset = op == OP_MEMBER_DECORATE and words[2] == OFFSET
        if not (is_stride or is_offset) or words[0] in in_buffer:
            kept.append(struct.pack("<HH", op, len(words) + 1) + words.tobytes())
    return b"".join(kept)


# ---- Front ends

Defines = Mapping[str, object]
Shader = tuple[str, Callable[[], bytes]]  # A name, and how to produce the module.


def glslc(path: Path, defines: Defines, *flags: str) -> bytes:
    """Compile a Vulkan GLSL file."""
    macros = [f"-D{name}={value}" for name, value in defines.items()]
    return run("glslc", "-O0", "--target-env=vulkan1.2", *flags, *macros, path, "-o", "-")


def opengl(text: str, stage: str, version: str = "450") -> bytes:
    """Compile OpenGL or WebGL GLSL under glslang's relaxed Vulkan rules."""
    text = re.sub(r"^\s*#version.*$", "", text, flags=re.MULTILINE)
    text = re.sub(r"\b(average|buffer|sample|sampler)\b", r"\1_renamed", text)  # Reserved here.
    with tempfile.TemporaryDirectory() as work:
        output = Path(work, "out.spv")
        flags = ("-V", "-R", "-Od", "--auto-map-bindings", "--auto-map-locations")
        source = f"#version {version}\n{text}\n".encode()
        run("glslangValidator", "--stdin", "-S", stage, *flags, "-o", output, stdin=source)
        return output.read_bytes()


def wgsl(text: str, entry_point: str = "main") -> bytes:
    """Compile one entry point of a WGSL module."""
    with tempfile.TemporaryDirectory() as work:
        source, output = Path(work, "in.wgsl"), Path(work, "out.spv")
        source.write_text(text)
        run("naga", "--compact", "--entry-point", entry_point, source, output)
        return without_stray_layout(output.read_bytes())


WEBGL_RECORDER = """
import fs from 'node:fs';
const recorded = [];
let label;
const calls = {
  createShader: type => ({ stage: type === 'VERTEX_SHADER' ? 'vert' : 'frag' }),
  shaderSource: (shader, text) => recorded.push([label, shader.stage, text]),
  getParameter: name => /^MAX_/.test(name) ? 4096 : /VIEWPORT|BOX/.test(name) ? [0, 0, 1, 1] : '',
  getShaderPrecisionFormat: () => ({ precision: 23 }),
  getExtension: () => context,
  getProgramParameter: (_, name) => /STATUS/.test(name),
};
const context = new Proxy({}, {
  get: (_, key) => calls[key] ?? (/^[A-Z]/.test(key) ? key : () => ({})),
});
const canvas = { getContext: () => context, addEventListener() {}, style: {}, width: 8, height: 8 };
process.on('exit', () => fs.writeFileSync('recorded.json', JSON.stringify(recorded)));
"""


def webgl(script: str, root: Path) -> Iterator[Shader]:
    """The shaders that an engine assembles at run time.

    `script` is an ES module that drives the engine on `canvas`, whose WebGL context only records
    shader text, under the name in `label`.
    """
    (root / "record.mjs").write_text(WEBGL_RECORDER + script)
    run("node", "record.mjs", cwd=root)
    for name, stage, text in json.loads((root / "recorded.json").read_text()):
        yield name, partial(opengl, text, stage, "310 es")


# ---- Building a corpus

MIN_BODY = 30  # Modules with fewer instructions in their functions have nothing to optimise.


@dataclass(frozen=True)
class Source:
    name: str
    registry: Callable[[str, str, Path], Path]
    package: str
    version: str
    licence: str
    shaders: Callable[[Path], Iterable[Shader]]
    limit: int = 120


def validated(shader: Shader) -> bytes | ToolError:
    try:
        module = shader[1]()
        run("spirv-val", "--target-env", "vulkan1.2", "-", stdin=module)
    except ToolError as error:
        return error
    return module


def build(source: Source, out_dir: Path) -> dict[str, object]:
    """Replace `out_dir/<source>` and return its manifest entry."""
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        shaders = list(source.shaders(source.registry(source.package, source.version, Path(work))))
        results = list(pool.map(validated, shaders))

    distinct: dict[tuple[int, ...], tuple[str, bytes]] = {}
    rejected: dict[str, str] = {}
    for (name, _), result in zip(shaders, results):
        if isinstance(result, ToolError):
            rejected[name] = re.sub(r"(?<= )/\S*/", "", str(result))  # No temporary paths.
        elif len(shape := shape_of(result)) >= MIN_BODY:
            distinct.setdefault(shape, (f"{name}.{stage_of(result)}.spv", result))
    if not distinct:
        raise ToolError(next(iter(rejected.values()), "no shaders found"))

    modules = list(distinct.values())
    count = min(len(modules), source.limit)
    kept = dict(modules[i * len(modules) // count] for i in range(count))  # An even spread.

    directory = out_dir / source.name
    directory.mkdir(parents=True, exist_ok=True)
    for stale in directory.glob("*.spv"):
        stale.unlink()
    for file_name, module in kept.items():
        (directory / file_name).write_bytes(module)
    print(f"{source.name}: kept {len(kept)} of {len(shaders)}, {len(rejected)} failed to build")
    return {
        "registry": source.registry.__name__,
        "package": source.package,
        "version": source.version,
        "licence": source.licence,
        "shaders": sorted(kept),
        "rejected": rejected,
    }


def main(sources: Sequence[Source], description: str | None) -> int:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out_dir", metavar="OUT_DIR", type=Path)
    names = [source.name for source in sources]
    parser.add_argument("--only", action="append", choices=names, help="rebuild just this source")
    args = parser.parse_args()
    for tool in ("glslc", "glslangValidator", "spirv-val"):
        if not shutil.which(tool):
            parser.error(f"{tool} is not on PATH")

    args.out_dir.mkdir(parents=True, exist_ok=True)
    path = args.out_dir / "manifest.json"
    manifest = json.loads(path.read_text()) if args.only and path.exists() else {}
    status = 0
    for source in sources:
        if args.only and source.name not in args.only:
            continue
        try:
            manifest[source.name] = build(source, args.out_dir)
        except ToolError as error:
            print(f"{source.name}: {error}", file=sys.stderr)
            status = 1
        path.write_text(json.dumps(manifest, indent=2, sort_keys=True) + "\n")
    return status
