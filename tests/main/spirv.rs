//! What preparing, lifting and emitting must keep, and what they must see through.

use fancy_regex::Regex;

use crate::common::{Scratch, repository};

/// Something to gain, since a module without any is returned as it is.
const GAIN: &str = "gain = min(word & 255u, 900u);";

pub struct Optimized {
    pub text: String,
    pub report: serde_json::Value,
}

impl Optimized {
    /// Optimizes, validates and checks `module`.
    pub fn of(scratch: &Scratch, module: &str, flags: &[&str]) -> Self {
        scratch
            .satura(&[&["opt", module, "-o", "out.spv", "--report", "r.json"], flags].concat())
            .succeeds();
        scratch.validate("out.spv");
        let float = flags.windows(2).find(|pair| pair[0] == "--float").unwrap_or_default();
        scratch.satura(&[&["check", module, "out.spv"], float].concat()).succeeds();
        Self {
            text: scratch.disassemble("out.spv"),
            report: scratch.json("r.json")["shaders"][0].clone(),
        }
    }

    pub fn glsl(name: &str, source: &str, flags: &[&str]) -> Self {
        let scratch = Scratch::new();
        Self::of(&scratch, &scratch.compile(name, source), flags)
    }

    pub fn count(&self, pattern: &str) -> usize {
        Regex::new(pattern).unwrap().find_iter(&self.text).count()
    }

    #[track_caller]
    pub fn has(&self, pattern: &str, times: usize) -> &Self {
        assert_eq!(self.count(pattern), times, "/{pattern}/ in\n{}", self.text);
        self
    }
}

/// A fragment shader that has these declarations and this body, and is rewritten.
fn fragment(declarations: &str, body: &str) -> Optimized {
    fragment_with(declarations, body, &[])
}

/// The same, where the gain would not pay for the size: an instruction has to be lowered.
fn forced_fragment(declarations: &str, body: &str) -> Optimized {
    let body = format!("gain ^= bitfieldExtract(word, 9, 4); {body}");
    fragment_with(declarations, &body, &["--without", "bfe"])
}

fn fragment_with(declarations: &str, body: &str, flags: &[&str]) -> Optimized {
    let source = format!(
        "#version 460
        layout(location = 0) flat in uint word; layout(location = 1) in vec4 v;
        layout(location = 0) out uint gain; layout(location = 1) out vec4 color;
        {declarations}
        void main() {{ {GAIN} {body} }}"
    );
    let optimized = Optimized::glsl("a.frag", &source, flags);
    optimized.has("UMin", 0);
    optimized
}

fn assembled(name: &str) -> Optimized {
    let scratch = Scratch::new();
    scratch.compile_file(&repository(&format!("tests/modules/{name}.spvasm")), "in.spv");
    Optimized::of(&scratch, "in.spv", &[])
}

#[test]
fn early_returns_become_branches_without_a_loop() {
    let function = "float f(float x) {
        if (x < 0.0) return 1.0;
        if (x < 2.0) { if (x < 1.0) return dFdx(x); x += 3.0; }
        switch (int(x) & 3) { case 1: return 5.0; case 2: x -= 1.0; break; }
        return x;
    }";
    forced_fragment(function, "color = vec4(f(v.x));")
        .has("OpFunctionCall|OpLoopMerge|OpVariable .* Function", 0);
}

#[test]
fn a_return_in_a_loop_keeps_its_call() {
    let function = "float f(float x) { for (uint i = 0u; i < word % 9u; i++) { if (x > 4.0) return x; x *= 2.0; } return 0.0; }";
    fragment(function, "color = vec4(f(v.x));").has("OpFunctionCall", 1);
}

#[test]
fn structs_private_variables_and_reread_outputs_are_promoted() {
    let declarations = "struct S { vec2 a; float b[2]; }; S shared_state;";
    let body = "shared_state.a = v.xy; shared_state.b[1] = v.z;
        color = vec4(shared_state.a, shared_state.b[1], 1.0); color.y += v.w;";
    fragment(declarations, body).has("OpLoad", 2).has("OpStore", 2);
}

#[test]
fn a_decided_branch_goes_and_a_small_one_becomes_a_select() {
    let body = "float x = v.x; if ((word & 7u) > 9u) discard; if (v.y > 0.0) x = v.z * v.w; color = vec4(x);";
    fragment("", &format!("vec4 unused = v; {body}").replace("v.", "unused."))
        .has("OpKill|OpBranch|OpPhi", 0)
        .has("OpSelect ", 1);
}

#[test]
fn compound_instructions_survive_a_change_below_them() {
    let body = "vec3 n = normalize(abs(-v.xyz)); color = vec4(abs(reflect(abs(n - 0.5), v.wzy)), length(v.ww + v.xy));";
    fragment("", body).has("Normalize|Reflect|Length", 3).has("OpFNegate", 0);
}

#[test]
fn a_division_stays_under_its_guards() {
    let body = "uint d = word >> 8; color = v; if (d != 0u) color.x = dFdx(float(77u / d)); if (d > 5u) color.y = dFdx(float(77u / d));";
    fragment("", body).has(r"OpLabel\n[^\n]*OpUDiv", 2);
}

#[test]
fn precise_operations_keep_their_decoration() {
    let optimized = fragment("", "precise float x = (v.x + 1.0) * 3.0 * 5.0; color = vec4(x);");
    optimized.has("NoContraction", 3).has("OpFMul", 2);
}

#[test]
fn what_feeds_an_invariant_output_is_left_as_written() {
    let source = "#version 460
        layout(location = 0) in vec4 v; layout(location = 0) out vec4 other; invariant gl_Position;
        void main() { gl_Position = (v + 1.0) * 3.0 * 5.0; other = (v + 2.0) * 7.0 * 11.0; }";
    Optimized::glsl("a.vert", source, &[]).has(r"%float_[35]\n", 2).has(r"%float_(7|11)\n", 0);
}

#[test]
fn relaxed_integers_are_computed_in_full_and_relaxed_floats_stay_relaxed() {
    let source = format!(
        "#version 310 es
        precision mediump float;
        layout(location = 0) flat in highp uint word; layout(location = 1) flat in mediump ivec2 n;
        layout(location = 2) in float x;
        layout(location = 0) out highp uint gain; layout(location = 1) out highp float f;
        layout(location = 2) out float g;
        void main() {{ {GAIN} highp int wide = n.x - n.y; f = float(wide); g = x * x; }}"
    );
    let relaxed = |op: &str| format!(r"OpDecorate (%\w+) RelaxedPrecision(?=[\s\S]* \1 = {op} )");
    Optimized::glsl("a.frag", &source, &[])
        .has(&relaxed("OpISub"), 0)
        .has(&relaxed("OpFMul"), 1)
        .has("UMin", 0);
}

#[test]
fn an_index_that_folds_to_a_negative_constant_stays_valid() {
    let declarations = "layout(binding = 0) uniform U { vec4 table[4]; };
        vec4 before(int i) { if (word > 3000000u) return table[i - 1]; return v; }";
    fragment(declarations, "color = before(0);").has("%int_n1", 0);
}

#[test]
fn debug_information_from_glslang_survives_inlining() {
    let scratch = Scratch::new();
    let source = "#version 460
        layout(location = 0) flat in uint word; layout(location = 0) out uint gain;
        void narrow(inout uint v) { v &= 255u; }
        void main() { uint t[2] = uint[](word, word + 1u); narrow(t[word & 1u]); narrow(t[0]); gain = min(t[0], 900u) + min(word & 3u, 9u); }";
    scratch.write("a.frag", source);
    scratch
        .run("glslang", &["-V", "-gVS", "--target-env", "vulkan1.2", "a.frag", "-o", "in.spv"])
        .succeeds();
    let optimized = Optimized::of(&scratch, "in.spv", &[]);
    optimized.has("OpFunctionCall", 0);
    assert!(optimized.count("DebugInlinedAt") > 0, "{}", optimized.text);
}

#[test]
fn linked_entry_points_do_not_borrow_each_others_workgroup_size() {
    let scratch = Scratch::new();
    for size in [4, 64] {
        let source = format!(
            "#version 460
            layout(local_size_x = {size}) in; layout(binding = 0) buffer B {{ uint word, gain, lane; }};
            void main() {{ {GAIN} lane = gl_LocalInvocationID.x & 7u; }}"
        );
        scratch.write("a.comp", source);
        let (name, file) = (format!("main{size}"), format!("{size}.spv"));
        scratch
            .run(
                "glslang",
                &["-V", "-e", &name, "--source-entrypoint", "main", "a.comp", "-o", &file],
            )
            .succeeds();
    }
    scratch
        .run("spirv-link", &["--target-env", "vulkan1.2", "4.spv", "64.spv", "-o", "in.spv"])
        .succeeds();
    Optimized::of(&scratch, "in.spv", &[]).has(r"OpBitwiseAnd .*%uint_7", 2).has("UMin", 0);
}

#[test]
fn a_select_keeps_its_fast_math_mode() {
    assembled("strict-select")
        .has(r"OpDecorate (%\w+) FPFastMathMode None(?=[\s\S]* \1 = OpSelect )", 1)
        .has("UMin", 0);
}

#[test]
fn a_merge_block_may_be_a_loop_header() {
    assembled("merge-is-loop-header").has("UMin", 0);
}

#[test]
fn control_flow_that_cannot_be_edited_is_left_and_reported() {
    let notes = assembled("break-in-continue").report["notes"].to_string();
    assert!(notes.contains("the module is left as it is"), "{notes}");
}

#[test]
fn a_function_with_an_unknown_opcode_is_left_and_the_rest_is_optimized() {
    let scratch = Scratch::new();
    let source = format!(
        "#version 460
        layout(location = 0) flat in uint word; layout(location = 0) out uint gain; layout(location = 1) out uint other;
        void odd() {{ other = ~word; }}
        void main() {{ odd(); {GAIN} }}"
    );
    let bytes = scratch.read(scratch.compile("a.frag", &source));
    let (not, unknown) = (0x0004_00c8_u32.to_le_bytes(), 0x0004_fff0_u32.to_le_bytes());
    let swap = |bytes: &[u8], from: [u8; 4], to: [u8; 4]| -> Vec<u8> {
        bytes.as_chunks().0.iter().flat_map(|&word| if word == from { to } else { word }).collect()
    };
    scratch.write("in.spv", swap(&bytes, not, unknown));
    scratch.satura(&["opt", "in.spv", "-o", "out.spv", "--report", "r.json"]).succeeds();
    assert!(
        scratch.json("r.json")["shaders"][0]["notes"]
            .to_string()
            .contains("outside the known grammar")
    );
    scratch.write("known.spv", swap(&scratch.read("out.spv"), unknown, not));
    scratch.validate("known.spv");
    let text = scratch.disassemble("known.spv");
    assert!(text.contains("OpNot") && !text.contains("UMin"), "{text}");
}

fn switch_of(count: usize, case: impl Fn(usize) -> String) -> String {
    let cases: String =
        (0..count).map(|at| format!("case {at}u: {{ {} break; }}", case(at))).collect();
    format!("switch (word) {{ {cases} }}")
}

#[test]
fn the_locals_of_many_cases_are_all_promoted() {
    let case = |at| {
        format!("vec2 t; t.x = v.x; t.y = {at}.0; if (v.y > 0.0) t = sqrt(t); color = t.xyxy;")
    };
    forced_fragment("", &switch_of(300, case)).has("OpVariable %\\w+ Function", 0);
}

#[test]
fn a_local_of_a_loop_keeps_its_value_between_iterations() {
    let body = "float t = 1.0;
        for (uint i = 0u; i < (word & 3u); i++) { if (i > 0u) { color[i] = t; } t = v[i]; }
        float u; for (uint i = 0u; i < 3u; i++) { if (i > 0u) { color.x += u; } u = v[i]; }";
    fragment("", &format!("color = vec4(0.0); {body}")).has("OpVariable %\\w+ Function", 0);
}

#[test]
fn variables_stay_in_memory_where_their_phis_would_be_quadratic() {
    const COUNT: usize = 400;
    let declarations: String = (0..COUNT).map(|at| format!("float t{at} = v.x;")).collect();
    let sum: String = (0..COUNT).map(|at| format!("color.x += t{at};")).collect();
    let switch = switch_of(COUNT, |at| format!("t{at} = v.y;"));
    let body = format!("{declarations} {switch} color = v; {sum}");
    let promoted = |optimized: Optimized| {
        let (phis, variables) =
            (optimized.count("OpPhi"), optimized.count("OpVariable %\\w+ Function"));
        assert!(
            phis > 0 && variables > COUNT / 4 && phis + variables == COUNT,
            "{phis}, {variables}"
        );
        phis
    };
    let direct = promoted(forced_fragment("", &body));
    let inlined = promoted(forced_fragment(&format!("void f() {{ {body} }}"), "f();"));
    assert!(inlined < direct + direct / 4, "{inlined} after inlining, and {direct} without");
}
