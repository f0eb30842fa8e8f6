//! WGSL as input.

use crate::common::{SATURA, Scratch, repository};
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

    comes_back_as_wgsl(&scratch, "in/sum.wgsl", &["--override", "offset=7"]);
    comes_back_as_wgsl(&scratch, "in/draw.wgsl", &[]);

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
    comes_back_as_wgsl(&scratch, "a.wgsl", &[]);
}

#[test]
fn a_long_chain_of_operators_does_not_overflow_the_stack() {
    let scratch = Scratch::new();
    let head = "@fragment fn main(@location(0) @interpolate(flat) x: u32) -> @location(0) u32";
    scratch.write("a.wgsl", format!("{head} {{ return x{}; }}", " ^ x".repeat(8000)));
    scratch.satura(&["opt", "a.wgsl", "-o", "a.spv"]).succeeds();
    scratch.validate("a.spv");
    comes_back_as_wgsl(&scratch, "a.wgsl", &[]);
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

const BUFFERS: &str = "
    @group(0) @binding(0) var<storage> i: array<u32>;
    @group(0) @binding(1) var<storage, read_write> o: array<u32>;
    @compute @workgroup_size(1) fn main()";

fn input(name: &str) -> String {
    std::fs::read_to_string(repository("tests/inputs/wgsl").join(name)).unwrap()
}

/// Optimizes a file into WGSL, which must compile and check the same.
#[track_caller]
fn comes_back_as_wgsl(scratch: &Scratch, name: &str, options: &[&str]) {
    scratch.satura(&[&["opt", name, "-o", "back.wgsl"], options].concat()).succeeds();
    scratch.satura(&[&["check", name, "back.wgsl", "--runs", "50"], options].concat()).succeeds();
}

/// Optimizes `source` into a valid `a.spv`.
#[track_caller]
fn optimized(source: &str, options: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.wgsl", source);
    assert_eq!(scratch.satura(&[&["opt", "a.wgsl", "-o", "a.spv"], options].concat()).fails(0), "");
    scratch.validate("a.spv");
    comes_back_as_wgsl(&scratch, "a.wgsl", options);
    scratch
}

#[track_caller]
fn computes(source: &str, inputs: &[u32], expected: &[u32]) -> Scratch {
    let scratch = optimized(source, &[]);
    assert_eq!(run_compute(&scratch.read("a.spv"), inputs, expected.len()), expected);
    scratch.satura(&["check", "a.wgsl", "a.spv"]).succeeds();
    scratch
}

#[test]
fn shift_counts_are_taken_modulo_the_width() {
    computes(&input("shift-modulo.wgsl"), &[0xdead_beef, 10, 32, 36], &[0xbb, 3, 0, 0xf]);
    let body = "{
        let v = vec2(i[0], i[0]) << (vec2(i[1], i[2]) | vec2(32u));
        o[0] = v.x; o[1] = v.y; o[2] = u32(i32(i[3]) >> (i[1] | 64u));
    }";
    computes(&format!("{BUFFERS} {body}"), &[3, 1, 2, -8i32 as u32], &[6, 12, -4i32 as u32]);
}

#[test]
fn what_wgsl_defines_stays_defined() {
    let body = "{
        let zero = i[0];
        o[0] = 7u / zero + 7u % zero;
        o[1] = u32(bitcast<i32>(i[1]) / (i32(zero) - 1));
        o[2] = extractBits(i[1], 28u + zero, 20u) + insertBits(0u, 1u, 40u + zero, 3u);
        o[3] = clamp(i[1], 9u + (zero & 1u), 4u);
        let high = f32(zero & 3u);
        o[4] = u32(max(clamp(f32(i[2]), 8.0, high), 2.0));
        o[5] = u32(64.0 * smoothstep(4.0, high, f32(i[2] & 3u)));
        o[6] = min(u32(f32(i[2]) * 1e20), 5u) + u32(-f32(i[2]));
        o[7] = min(u32(bitcast<f32>(i[3])), 5u) / 6u;
        o[8] = vec3(1u, 2u, 3u)[i[2] + 8u];
        var local = array(4u, 5u);
        local[i[1]] = 6u;
        o[9] = local[i[2]];
    }";
    let inputs = [0, 1 << 31, 1, f32::NAN.to_bits()];
    let expected = [7, 1 << 31, 8, 4, 2, 54, 5, 0, 3, 6];
    let listing = computes(&format!("{BUFFERS} {body}"), &inputs, &expected).disassemble("a.spv");
    assert!(!listing.contains("SmoothStep"), "{listing}");
}

#[test]
fn options_keep_y_set_overrides_and_turn_checks_off() {
    let source = input("unlike-wgpu.wgsl");
    let has =
        |options: &[&str], text| optimized(&source, options).disassemble("a.spv").contains(text);
    assert!(has(&[], "UMin") && !has(&["--no-bounds-checks"], "UMin"));
    assert!(has(&[], "OpFNegate") && !has(&["--keep-y"], "OpFNegate"));
    assert!(has(&["--override", "gain=7.5"], " 7.5") && has(&["--override", "0=7.5"], " 7.5"));

    let scratch = optimized(&source, &["--keep-y"]);
    scratch.satura(&["check", "a.wgsl", "a.spv"]).fails(1);
    scratch.satura(&["check", "a.wgsl", "a.spv", "--keep-y"]).succeeds();

    scratch.write("b.wgsl", format!("override on: bool; {BUFFERS} {{ o[0] = u32(on); }}"));
    let options = ["--override", "on=true", "--override", "gian=1"];
    let run = scratch.satura(&[&["opt", "a.wgsl", "b.wgsl", "-o", "out"], &options[..]].concat());
    assert_eq!(run.fails(0), "warning: the override gian matches nothing in any input\n");
    assert_eq!(run_compute(&scratch.read("out/b.spv"), &[], 1), [1]);
}

#[test]
fn task_shaders_and_sample_masks_are_valid() {
    assert!(optimized(&input("task-shader.wgsl"), &[]).disassemble("a.spv").contains("TaskEXT"));
    optimized(&input("sample-mask.wgsl"), &[]);
    let both = "struct Out { @location(0) color: vec4f, @builtin(sample_mask) mask: u32 }
        @fragment fn main(@builtin(sample_mask) m: u32) -> Out { return Out(vec4f(), m & 5u); }";
    optimized(both, &[]).satura(&["check", "a.wgsl", "a.spv"]).succeeds();
}

#[test]
fn a_flat_file_needs_no_large_stack() {
    let scratch = Scratch::new();
    // 72,000 operators, in short functions: unoptimized, naga takes quadratic time over each.
    let body = "_ = -1 * -2 + -3 * -4 - -5 * -6 + -7 * -8 - -9 * -1 + x;\n".repeat(2);
    let flat: String = (0..1800).map(|n| format!("fn unused{n}(x: i32) {{ {body} }}")).collect();
    scratch.write("a.wgsl", format!("{flat} {BUFFERS} {{ o[0] = i[0]; }}"));
    let script = "ulimit -v 4000000; exec \"$0\" opt a.wgsl -o a.spv";
    scratch.run("sh", &["-c", script, SATURA]).succeeds();
    scratch.validate("a.spv");
}

#[test]
fn long_tables_keep_their_elements() {
    let list = |count, item: fn(i32) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
    let weights = list(2048, |n| format!("{:.2}", f64::from(n % 200 - 100) / 100.0));
    let pairs = list(2049, |n| format!("vec2<u32>({n} /* , */)"));
    // With a varying index into such a table, lavapipe compiles for a minute.
    let source = format!(
        "const W = array<f32, 2048>({weights});
        var<private> pairs: array<vec2u, 2050> = array({pairs}, array<vec2u, 1>()[0],);
        {BUFFERS} {{ o[0] = bitcast<u32>(W[3]); o[1] = bitcast<u32>(W[2047]); o[2] = pairs[2048][0]; }}"
    );
    let module = optimized(&source, &[]).read("a.spv");
    let expected = [(-0.97f32).to_bits(), (-0.53f32).to_bits(), 2048];
    assert_eq!(run_compute(&module, &[], 3), expected);
}

#[test]
fn limits_are_named() {
    let scratch = Scratch::new();
    let chain = format!("{BUFFERS} {{ o[0] = i[0]{}; }}", " + 1".repeat(100_000));
    let table = format!("const T = array<u32, 2049>({}); {BUFFERS} {{}}", "1,".repeat(2048));
    for (source, message) in [
        (input("parens300.wgsl"), "recursion limit exceeded"),
        (chain, "operators is above the limit of 30000"),
        (table, "expects 2049 components but 2048 were given"),
    ] {
        scratch.write("a.wgsl", source);
        let errors = scratch.satura(&["opt", "a.wgsl", "-o", "a.spv"]).fails(1);
        assert!(errors.contains(message), "{errors}");
    }
}
