//! `satura opt` to `.sx` and to WGSL.

use std::fs;

use crate::common::{Scratch, improvable, repository};

const SHADE: &str = "
    struct Frame { tint: vec3f, gain: f32 }
    @group(0) @binding(0) var<uniform> frame: Frame;
    @group(1) @binding(0) var picture: texture_2d<f32>;
    @group(1) @binding(1) var nearest: sampler;
    struct Between { @builtin(position) at: vec4f, @location(0) uv: vec2f, @location(1) @interpolate(flat) bits: u32 }
    @vertex fn place(@location(0) p: vec4f, @builtin(instance_index) i: u32) -> Between {
        return Between(p, p.xy, i);
    }
    @fragment fn paint(in: Between) -> @location(0) vec4f {
        let level = saturate(f32(in.bits & 255u) / 256.0);
        let texel = textureSample(picture, nearest, in.uv);
        return vec4f(texel.rgb * level * frame.gain * 0.3, f32(i32(in.bits & 1023u) / 7));
    }";

/// The WGSL that `source` becomes, which must check the same, and the summary.
#[track_caller]
fn to_wgsl(source: &str, options: &[&str]) -> (String, String) {
    let scratch = Scratch::new();
    scratch.write("a.wgsl", source);
    let summary =
        scratch.satura(&[&["opt", "a.wgsl", "-o", "b.wgsl"], options].concat()).succeeds();
    scratch.satura(&[&["check", "a.wgsl", "b.wgsl"], options].concat()).succeeds();
    (String::from_utf8(scratch.read("b.wgsl")).unwrap(), summary)
}

#[test]
fn wgsl_comes_out_cheaper_with_its_interface() {
    let (text, summary) = to_wgsl(&SHADE.replace("paint", "paint2"), &[]);
    assert!(summary.starts_with("1 shader: 1 helped"), "{summary}");
    for kept in ["fn place(", "fn paint2(", "@interpolate(flat)", "@group(1) @binding(1)"] {
        assert!(text.contains(kept), "{kept}: {text}");
    }
    assert!(!text.contains("clamp(") && !text.contains("saturate("), "{text}");
    let particles = fs::read_to_string(repository("tests/inputs/particles.wgsl")).unwrap();
    assert!(to_wgsl(&particles, &[]).1.starts_with("1 shader: 1 helped"));
}

#[test]
fn signs_and_nans_survive_the_way_back() {
    let source = "
        @group(0) @binding(0) var<storage, read_write> o: array<i32>;
        @group(0) @binding(1) var<storage, read_write> f: array<f32>;
        @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            let n = o[i];
            o[0] = (n & 1023) / 7 + select(0, 1, n < 0);
            o[1] = select(0, 5, n >= 0 && n < 77) | ((n >> 4u) & 0xffffff);
            o[2] = i32(bitcast<u32>(n) >> 3u) / 8;
            o[3] = ((vec2(n, o[9]) >> vec2(9u)) & vec2(15)).y;
            f[0] = select(f[2], f[3], !(f[i] < f[1]) && !(f[4] <= f[5])) + f32(abs(n) & 0x7fffffff);
            o[4] = i32(!(f[i] < f[6]));
            let x = f[7];
            o[5] = i32(x != x);
            o[6] = i32(x < f[8] || x > f[8]);
        }";
    let (text, summary) = to_wgsl(source, &["--float", "exact"]);
    assert!(summary.starts_with("1 shader: 1 helped"), "{summary}");
    assert_eq!(text.matches(" != ").count(), 1, "{text}");
}

#[test]
fn what_would_not_survive_the_way_back_is_left_as_written() {
    let barrier = "
        @group(0) @binding(0) var<storage, read_write> o: array<i32>;
        @compute @workgroup_size(8) fn main(@builtin(workgroup_id) id: vec3u) {
            if id.x < 3u { workgroupBarrier(); }
            o[0] = (o[1] & 1023) / 7;
        }";
    for (source, reason) in [
        (format!("override k = 0.3; {}", SHADE.replace("0.3", "k")), "overrides"),
        (SHADE.replace("frame.gain", "(1.0 + 0.0 * frame.gain)"), "another interface"),
        (SHADE.replace("tint: vec3f", "@size(32) tint: vec3f"), "another interface"),
        (
            SHADE.replace("tint: vec3f, gain: f32", "n: u32, @align(8) gain: f32, v: vec4f"),
            "another interface",
        ),
        (barrier.to_owned(), "barrier"),
        (SHADE.replace("let texel", "if level > 0.5 { discard; } let texel"), "`discard`"),
        (SHADE.replace("frame.gain", "ldexp(frame.gain, i32(in.bits))"), "`ldexp`"),
        (
            format!(
                "var<workgroup> lock: atomic<u32>; {}",
                barrier.replace("workgroupBarrier()", "atomicCompareExchangeWeak(&lock, 0u, 1u)")
            ),
            "Weak`",
        ),
    ] {
        let (text, summary) = to_wgsl(&source, &[]);
        assert!(text == source && summary.contains(reason), "{reason}: {summary}");
    }
}

#[test]
fn overrides_are_set_all_or_not_at_all() {
    let source = format!("override k = 0.3; {}", SHADE.replace("0.3", "k"));
    let (text, _) = to_wgsl(&source, &["--override", "k=160"]);
    // The factor meets the division by 256.
    assert!(text.contains("0.625") && !text.contains("override"), "{text}");
    let scratch = Scratch::new();
    scratch.write("a.wgsl", format!("override other = 1; {source}"));
    let run = scratch.satura(&["opt", "a.wgsl", "-o", "b.wgsl", "--override", "k=1"]);
    assert!(run.fails(1).contains("set all or none"));
}

#[test]
fn a_source_is_never_replaced_by_its_text() {
    let scratch = Scratch::new();
    scratch.write("a.wgsl", SHADE);
    scratch.write("module.sx", improvable(0));
    for name in ["a.wgsl", "module.sx"] {
        let before = scratch.read(name);
        assert!(scratch.satura(&["opt", name, "-o", name]).fails(1).contains("would replace"));
        assert_eq!(scratch.read(name), before);
    }
    let run = scratch.satura(&["opt", "a.wgsl", "-o", "b.wgsl", "--preshader", "3:0"]);
    assert!(run.fails(1).contains("SPIR-V output only"));
}

#[test]
fn each_shader_of_the_corpus_reads_back_as_sx_and_keeps_its_meaning() {
    let scratch = Scratch::new();
    let files = walkdir::WalkDir::new(repository("corpus")).into_iter().map(Result::unwrap);
    for file in files.filter(|file| file.path().extension() == Some("spv".as_ref())) {
        let output = format!("text/{}.sx", file.file_name().display());
        scratch.satura(&["opt", file.path().to_str().unwrap(), "-o", &output]).succeeds();
    }
    let summary = scratch.satura(&["opt", "text", "-o", "optimized"]).succeeds();
    assert!(!summary.contains(": 0 helped"), "{summary}");
    scratch.satura(&["check", "text", "optimized", "--runs", "40"]).succeeds();
}

#[test]
fn several_functions_and_odd_names_share_one_text() {
    let scratch = Scratch::new();
    scratch.write("a.wgsl", SHADE.replace("level", "inf").replace("texel", "nan"));
    scratch.satura(&["opt", "a.wgsl", "-o", "a.sx"]).succeeds();
    let text = String::from_utf8(scratch.read("a.sx")).unwrap();
    assert!(
        text.contains("(switch function f0.block.0 (1 f1.block.0))") && text.contains("(sdiv "),
        "{text}"
    );
    assert!(
        scratch.satura(&["opt", "a.sx", "-o", "b.sx"]).succeeds().starts_with("1 shader: 1 helped")
    );

    let odd = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in %out
        OpExecutionMode %main OriginUpperLeft\nOpName %in \"1) (output x; y:z\"
        OpDecorate %in Location 0\nOpDecorate %out Location 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%float = OpTypeFloat 32
        %input = OpTypePointer Input %float\n%output = OpTypePointer Output %float
        %in = OpVariable %input Input\n%out = OpVariable %output Output
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%x = OpLoad %float %in
        OpStore %out %x\nOpReturn\nOpFunctionEnd";
    scratch.satura(&["opt", &scratch.compile("odd.spvasm", odd), "-o", "odd.sx"]).succeeds();
    assert!(scratch.read("odd.sx").starts_with(b"(input _1___output_x__y_z f32)\n"));
}
