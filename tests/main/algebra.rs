//! What the algebra round takes, and what it leaves for the sake of accuracy.

use crate::common::Scratch;
use crate::spirv::Optimized;

/// An extract that has to be lowered makes a shader be rewritten, however little it gains.
const FORCED: [&str; 2] = ["--without", "bfe"];

/// A fragment shader that is rewritten whatever happens to `expression`.
fn shade(expression: &str, flags: &[&str]) -> Optimized {
    let source = format!(
        "#version 460
        layout(location = 0) in vec4 a; layout(location = 1) in vec4 b; layout(location = 2) flat in uvec4 words;
        layout(binding = 0) uniform U {{ mat4 p, v; }};
        layout(location = 0) out vec4 color; layout(location = 1) out uvec4 gain;
        void main() {{ gain = min(bitfieldExtract(words, 9, 8), 900u); color = vec4({expression}); }}"
    );
    let optimized = Optimized::glsl("a.frag", &source, &[flags, &FORCED].concat());
    optimized.has("UMin", 0);
    optimized
}

#[test]
fn scalars_multiply_first_unless_floats_must_be_exact() {
    let product = "a * b.x * b.y * b.z";
    shade(product, &[]).has("OpVectorTimesScalar", 1);
    shade(product, &["--float", "exact"]).has("OpVectorTimesScalar", 3);
}

#[test]
fn fast_floats_keep_a_matrix_product_only_if_many_vectors_use_it() {
    shade("p * v * a", &[]).has("OpMatrixTimesMatrix", 1);
    shade("p * v * a", &["--float", "fast"]).has("OpMatrixTimesMatrix", 0);
    let uses = ["a", "b", "a.yzwx", "b.yzwx", "a.zwxy", "b.zwxy"]
        .map(|vector| format!("abs(p * v * {vector})"));
    shade(&uses.join(" + "), &["--float", "fast"]).has("OpMatrixTimesMatrix", 1);
}

#[test]
fn what_feeds_a_hash_is_left_as_written() {
    let angle = "floor(a.x * b.x) * 3.0 * 7.0";
    shade(&format!("fract(sin({angle}) * 43758.5)"), &[]).has(r"%float_[37]\n", 2);
    shade(angle, &[]).has(r"%float_[37]\n", 0);
}

#[test]
fn a_hash_is_traced_through_branches_and_calls() {
    let shader = |body: &str| {
        let source = format!(
            "#version 460
            layout(location = 0) in vec4 a; layout(location = 1) flat in uint word;
            layout(location = 0) out float color; layout(location = 1) out uint gain;
            float search(float x) {{ for (uint i = 0u; i < word % 5u; i++) {{ if (x > 9.0) return x; x = x * 3.0 * 7.0; }} return x; }}
            void main() {{ gain = min(word & 255u, 900u); float x = a.x; {body} color = fract(sin(x) * 43758.5); }}"
        );
        Optimized::glsl("a.frag", &source, &[]).has("UMin", 0).has(r"%float_[37]\n", 2);
    };
    shader("if (a.y > 0.0) x = dFdx(x) * 3.0 * 7.0;");
    shader("x = search(x);");
}

#[test]
fn zero_times_a_reciprocal_stays() {
    shade("a.x + 0.0 * (1.0 / b.x)", &[]).has("OpFDiv", 1);
}

#[test]
fn a_division_is_not_spread_over_a_difference() {
    shade("clamp((a - b.x) / b.y, 0.0, 1.0)", &[])
        .has("OpFSub %v4float", 1)
        .has("OpFDiv %v4float", 1);
}

#[test]
fn squared_lengths_are_not_multiplied_together() {
    shade("a.w / dot(a.xyz, a.xyz) / dot(b.xyz, b.xyz)", &[]).has("OpFDiv", 2);
}

#[test]
fn a_power_near_overflow_takes_no_factor_early() {
    // Where `b` is small or zero, it keeps the product finite.
    let scales_the_vector = r"(%\w+) = .* (Pow|Exp2?) (?=[\s\S]*OpVectorTimesScalar .* \1\n)";
    for power in ["pow(abs(a.x), 100.0)", "exp(a.x)", "exp2(a.x)"] {
        shade(&format!("b * {power} * 3.0 + a"), &[]).has(scales_the_vector, 1);
        shade(&format!("b * {power} * 2.0 * a.y"), &[]).has(scales_the_vector, 1);
    }
    shade("b * exp(-abs(a.x)) * 3.0 + a", &[]).has(scales_the_vector, 0);
}

#[test]
fn a_square_under_a_root_is_not_expanded() {
    // Multiplied out, it could use the products beside it, and could round below zero.
    let beside = "a.x * a.x + b.x * b.x - 2.0 * a.x * b.x";
    let optimized = shade(&format!("sqrt((a.x - b.x) * (a.x - b.x)), {beside}, 0.0, 0.0"), &[]);
    optimized.has(r"(%\w+) = OpF(Add|Sub) (?=[\s\S]*Sqrt \1\n)", 0);
}

#[test]
fn each_target_gives_a_valid_result() {
    for target in ["gcn5", "rdna2", "rdna3", "rdna4", "generic"] {
        let report = shade("((a - 0.25) * 1.5 + 0.125) * 1.75", &["--target", target]).report;
        let [before, after] =
            ["cost_before", "cost_after"].map(|key| report[key].as_f64().unwrap());
        assert!(after < before - 8.0, "{target}: {before} to {after}");
    }
}

#[test]
fn a_step_far_downstream_holds_only_what_feeds_it() {
    let shade_with = |ending: &str| {
        let product = "a.x * 3.0 * a.y * 7.0";
        let detour: String =
            (0..60).map(|at| format!("y = min(max(y, b.x - 5{at}.0), b.y + 9{at}.0);")).collect();
        let source = format!(
            "#version 460
            layout(location = 0) in vec4 a; layout(location = 1) in vec4 b;
            layout(location = 2) flat in uint word;
            layout(location = 0) out vec2 color; layout(location = 1) out uint field;
            void main() {{
                float y = {product}; {detour}
                color = vec2({ending}, b.z * 11.0 * b.w * 13.0);
                field = bitfieldExtract(word, 9, 8);
            }}"
        );
        Optimized::glsl("a.frag", &source, &FORCED)
    };
    shade_with("y").has(r"%float 21\n", 1).has(r"%float 143\n", 1);
    shade_with("floor(y)").has(r"%float 21\n", 0).has(r"%float 143\n", 1);
}

#[test]
fn a_sum_gains_as_much_at_its_end_as_at_its_start() {
    let [short, long] = [300, 600].map(|length| {
        let terms: String = (0..length)
            .map(|at| format!("x += floats[id + {}u] * y * {}.5;", at + 2, at % 7))
            .collect();
        let source = format!(
            "#version 460
            layout(local_size_x = 64) in; layout(binding = 0) buffer B {{ float floats[]; }};
            void main() {{
                uint id = gl_GlobalInvocationID.x; float x = floats[id], y = floats[id + 1u];
                {terms} floats[id] = x * 2.0 * 3.0;
            }}"
        );
        ["module", "fast"].map(|mode| {
            let report = Optimized::glsl("a.comp", &source, &["--float", mode]).report;
            report["cost_after"].as_f64().unwrap() / report["cost_before"].as_f64().unwrap()
        })
    });
    for (mode, most) in [0.70, 0.68].into_iter().enumerate() {
        assert!(short[mode] < most && long[mode] < short[mode] + 0.005, "{short:?} and {long:?}");
    }
}

#[test]
fn a_refusal_is_explained_and_a_declared_range_lifts_it() {
    let scratch = Scratch::new();
    let shader = |range: &str| {
        format!("(input x f32 {range}) (output y (fmul (fadd (fmul x 0.3) 0.7) 1.7))")
    };
    scratch.write("any.sx", shader(""));
    scratch.write("positive.sx", shader(":range 0.0 100.0"));
    let explain =
        |arguments: &[&str]| scratch.satura(&[&["explain"], arguments].concat()).succeeds();
    let refused = explain(&["any.sx"]);
    assert!(refused.contains("refused by A1 error: would save 1"), "{refused}");
    for taken in [explain(&["positive.sx"]), explain(&["any.sx", "--float", "fast"])] {
        assert!(!taken.contains("refused") && taken.contains("0.51"), "{taken}");
    }
}

#[test]
fn a_rule_without_a_proof_of_accuracy_runs_only_under_fast() {
    let scratch = Scratch::new();
    scratch.write("mine/a.rules", "(rule undo (fsub (fadd ?x ?y) ?y) ?x :real)");
    scratch.write("a.sx", "(input a f32) (input b f32) (output y (fsub (fadd a b) b))");
    let verdicts = scratch.satura(&["rules", "verify", "--rules", "mine", "--no-cache"]).succeeds();
    assert!(verdicts.contains("undo: for --float fast only (A4 cancellation)"), "{verdicts}");
    let report = |mode: &str| {
        let line = format!("opt a.sx -o b.sx --rules mine --report r.json --float {mode}");
        scratch.satura(&Vec::from_iter(line.split(' '))).succeeds();
        scratch.json("r.json")["shaders"][0].take()
    };
    let (default, fast) = (report("module"), report("fast"));
    assert_eq!(default["status"], "unchanged");
    assert!(default["notes"][0].as_str().unwrap().starts_with("rule undo is not used"));
    assert_eq!(fast["cost_after"], 0.0);
}
