//! WGSL as input.

use crate::common::Scratch;
use crate::lavapipe::run_compute;

const COMPUTE: &str = "
    override offset: u32 = 7;
    struct Pair { turn: mat2x2f, words: array<u32, 2> }
    @group(0) @binding(0) var<storage> input: array<u32>;
    @group(0) @binding(1) var<storage, read_write> output: array<u32>;
    var<workgroup> pair: Pair;

    @compute @workgroup_size(1)
    fn main() {
        pair.words[1] = min((input[0] >> 8) & 255, 1000);
        output[0] = pair.words[1] + offset;
    }";

const GRAPHICS: &str = "
    struct Camera { projection: mat4x4f, view: mat4x4f }
    @group(0) @binding(0) var<uniform> camera: Camera;
    @vertex fn place(@location(0) p: vec4f) -> @builtin(position) vec4f {
        return camera.projection * camera.view * p;
    }
    @fragment fn paint(@location(0) c: vec4f) -> @location(0) vec4f { return saturate(saturate(c)); }";

#[test]
fn wgsl_becomes_valid_spirv_that_computes_the_same() {
    let scratch = Scratch::new();
    scratch.write("in/sum.wgsl", format!("\u{feff}{}", COMPUTE.replace('\n', "\r\n")));
    scratch.write("in/draw.wgsl", GRAPHICS);
    assert!(
        scratch.satura(&["opt", "in", "-o", "out"]).succeeds().starts_with("2 shaders: 2 helped")
    );
    assert_eq!(scratch.list("out"), ["draw.spv", "sum.spv"]);
    scratch.validate("out/draw.spv");
    scratch.validate("out/sum.spv");
    assert_eq!(scratch.disassemble("out/draw.spv").matches("OpEntryPoint").count(), 2);
    assert_eq!(run_compute(&scratch.read("out/sum.spv"), &[0x123456], 1), [0x34 + 7]);

    scratch.write("unnamed", GRAPHICS);
    scratch.satura(&["opt", "unnamed", "-o", "draw.spv"]).succeeds();
    assert_eq!(scratch.read("draw.spv"), scratch.read("out/draw.spv"));
}

#[test]
fn mistakes_in_wgsl_are_located() {
    let scratch = Scratch::new();
    for (source, message) in [
        (
            COMPUTE.replace("+ offset", "+ ofset"),
            "a.wgsl: line 11, column 37: no definition in scope",
        ),
        (COMPUTE.replace("read_write", "read"), "a.wgsl: line 11, column 9"),
        (COMPUTE.replace(" = 7", ""), "offset"),
        ("fn helper() {}".into(), "a.wgsl: there is no @vertex, @fragment or @compute function"),
    ] {
        scratch.write("a.wgsl", source);
        let errors = scratch.satura(&["opt", "a.wgsl", "-o", "a.spv"]).fails(1);
        assert!(errors.contains(message), "{errors}");
    }
}
