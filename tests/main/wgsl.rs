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
fn buffers_and_workgroup_memory_may_share_a_type() {
    let scratch = Scratch::new();
    let source = "
        struct Item { key: u32, words: array<u32, 2> }
        @group(0) @binding(0) var<storage> input: array<Item>;
        @group(0) @binding(1) var<storage, read_write> output: array<Item>;
        var<workgroup> tile: array<Item, 2>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) i: u32) {
            tile[i] = input[i];
            tile[i].words[1] += min(i, 5) * 10;
            workgroupBarrier();
            output[i] = tile[1 - i];
        }";
    scratch.write("a.wgsl", source);
    scratch.satura(&["opt", "a.wgsl", "-o", "a.spv"]).succeeds();
    scratch.validate("a.spv");
    assert_eq!(run_compute(&scratch.read("a.spv"), &[1, 2, 3, 4, 5, 6], 6), [4, 5, 16, 1, 2, 3]);
}

#[test]
fn a_long_chain_of_operators_does_not_overflow_the_stack() {
    let scratch = Scratch::new();
    let head = "@fragment fn main(@location(0) @interpolate(flat) x: u32) -> @location(0) u32";
    scratch.write("a.wgsl", format!("{head} {{ return x{}; }}", " ^ x".repeat(8000)));
    scratch.satura(&["opt", "a.wgsl", "-o", "a.spv"]).succeeds();
    scratch.validate("a.spv");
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
