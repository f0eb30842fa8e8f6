//! `satura check` on pairs of shaders whose difference is known.

use serde_json::Value;

use crate::common::{Scratch, repository};

const FRAGMENT: &str = "#version 460
layout(location = 0) in vec4 v;
layout(location = 1) flat in ivec4 n;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform Params { float gain; int count; float weights[4]; } params;
layout(constant_id = 2) const int TAPS = 4;
";

const COMPUTE: &str = "#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { uint i[]; };
layout(binding = 1) buffer Out { uint o[]; };
shared uint tile[8];
";

struct Pair(Scratch);

impl Pair {
    fn new(name: &str, header: &str, bodies: [&str; 2]) -> Self {
        let scratch = Scratch::new();
        for (side, body) in ["old.spv", "new.spv"].into_iter().zip(bodies) {
            scratch.write(name, format!("{header}void main() {{ {body} }}"));
            scratch.compile_file(&scratch.path(name), side);
        }
        Self(scratch)
    }

    fn fragment(old: &str, new: &str) -> Self {
        Self::new("a.frag", FRAGMENT, [old, new])
    }

    fn colours(old: &str, new: &str) -> Self {
        Self::fragment(&format!("colour = {old};"), &format!("colour = {new};"))
    }

    fn compute(old: &str, new: &str) -> Self {
        Self::new("a.comp", COMPUTE, [old, new])
    }

    /// A file of the repository, and the same with one piece of its text replaced.
    fn changed(path: &str, from: &str, to: &str) -> Self {
        let (scratch, text) = (Scratch::new(), std::fs::read_to_string(repository(path)).unwrap());
        let name = path.rsplit('/').next().unwrap();
        assert!(text.contains(from), "{path} lacks {from}");
        for (side, text) in [("old.spv", text.clone()), ("new.spv", text.replace(from, to))] {
            scratch.write(name, text);
            scratch.compile_file(&scratch.path(name), side);
        }
        Self(scratch)
    }

    fn report(&self, options: &[&str]) -> Value {
        let run = self.0.satura(&[&["check", "old.spv", "new.spv", "--json"], options].concat());
        let report = serde_json::from_str::<Value>(&run.stdout).unwrap()["shaders"][0].take();
        assert_eq!(run.status, Some((report["verdict"] != "same").into()), "{run:?}");
        report
    }

    /// The cause of the difference, or else the verdict.
    fn finding(&self, options: &[&str]) -> String {
        let report = self.report(options);
        report["difference"]["cause"].as_str().or(report["verdict"].as_str()).unwrap().to_owned()
    }
}

#[test]
fn rounding_is_tolerated_unless_floats_must_be_exact() {
    let pair =
        Pair::fragment("colour = v * v.x * params.gain;", "colour = v * (v.x * params.gain);");
    let report = pair.report(&[]);
    assert_eq!(report["verdict"], "same");
    for side in ["old_error", "new_error"] {
        assert!((1e-9..2e-7).contains(&report[side]["median"].as_f64().unwrap()), "{report}");
    }
    assert_eq!(pair.finding(&["--float", "exact"]), "value");
}

#[test]
fn fast_floats_need_only_be_close_on_ordinary_inputs() {
    for (old, new, expected) in [
        ("v * 3.0", "v * 3.00001", ["tolerance", "same"]),
        ("v * 3.0", "v * 3.0001", ["tolerance", "tolerance"]),
        ("vec4((v.x - v.y) * 0.18)", "vec4(v.x * 0.18 - v.y * 0.18)", ["tolerance", "same"]),
    ] {
        let pair = Pair::colours(old, new);
        assert_eq!([pair.finding(&[]), pair.finding(&["--float", "fast"])], expected, "{new}");
    }
}

/// `tests/inaccurate` holds what an optimizer that only samples its error makes of these cases.
#[test]
fn inaccurate_results_are_refused_with_their_inputs() {
    for (name, causes) in [
        ("additive-mask.comp", &["value"][..]),
        ("centre-before-scale.comp", &["tolerance"]),
        ("epsilon-after-complement.comp", &["tolerance"]),
        ("fract-blend.frag", &["tolerance", "value"]),
        ("guarded-lengths-multiplied.comp", &["not-finite"]),
        ("model-view-far-origin.comp", &["noise"]),
        ("precise-builtins.comp", &["value"]),
        ("softmax-scaled-before-shift.comp", &["tolerance"]),
        ("two-float-opaque-one.comp", &["tolerance"]),
        ("two-part-reduction.comp", &["value"]),
    ] {
        let (pair, source) = (Pair(Scratch::new()), repository("tests/cases/accuracy").join(name));
        pair.0.compile_file(&source, "old.spv");
        pair.0.write(
            "new.spv",
            std::fs::read(repository(&format!("tests/inaccurate/{name}.spv"))).unwrap(),
        );
        let found = pair.report(&[])["difference"].take();
        assert!(causes.iter().any(|&cause| found["cause"] == cause), "{name}: {found}");
        assert!(found["inputs"][0]["value"].is_string(), "{name}: {found}");
    }
}

#[test]
fn forms_that_keep_the_error_bound_are_the_same() {
    for (old, new) in [
        ("v * v.x + v.yzwx * v.x", "(v + v.yzwx) * v.x"),
        ("(v * v.x + v.yzwx * v.y) + v.z", "v * v.x + (v.yzwx * v.y + v.z)"),
        ("(v - v.x) / v.y / v.z", "(v - v.x) * (1.0 / (v.y * v.z))"),
        ("vec4(dot(v, v.yzwx))", "vec4((v.w * v.x + v.z * v.w) + (v.x + v.z) * v.y)"),
        ("mix(v, v.yzwx, v.x) * 0.3 * v.y", "(v + (v.yzwx - v) * v.x) * (0.3 * v.y)"),
        ("normalize(v) * v.x", "v * (v.x / length(v))"),
        ("exp((v - v.x) * 0.7)", "exp2((v - v.x) * (0.7 * 1.44269504))"),
        ("exp(v) * exp(v.x)", "exp(v + v.x)"),
        ("log(v * 0.3) * 5.0", "log2(v * 0.3) * (5.0 * 0.69314718)"),
        ("pow(1.0 - v, vec4(3.0))", "(1.0 - v) * (1.0 - v) * (1.0 - v)"),
        ("sin(v * 1.7 * v.x) - v.y", "sin(v * (1.7 * v.x)) - v.y"),
        ("max(v * 0.3, v.x * 0.3) * v.y - v.z", "max(v, v.x) * (0.3 * v.y) - v.z"),
        ("step(v.x, v * 0.3 * v.y)", "step(v.x, v * (0.3 * v.y))"),
        ("sqrt(abs(v * 0.3 * v.y - v.x))", "sqrt(abs(v * (0.3 * v.y) - v.x))"),
        ("length(v) < 0.7 ? v : -v", "dot(v, v) < 0.49 ? v : -v"),
        ("smoothstep(0.1, 0.7, v * 0.3 * v.y)", "smoothstep(0.1, 0.7, v * (0.3 * v.y))"),
        ("floor(v * 7.0) * 0.3 * v.x", "floor(v * 7.0) * (0.3 * v.x)"),
        (
            "floor(9.0 * texture(image, v.xy * 0.3 * v.z))",
            "floor(9.0 * texture(image, v.xy * (0.3 * v.z)))",
        ),
        (
            "v * (params.gain * 0.3 * params.weights[0] - params.weights[1]) + v.x",
            "v * (params.gain * (0.3 * params.weights[0]) - params.weights[1]) + v.x",
        ),
    ] {
        let report = Pair::colours(old, new).report(&["--runs", "3000"]);
        assert_eq!(report["verdict"], "same", "{old} against {new}: {report}");
    }
}

#[test]
fn what_feeds_a_step_or_a_position_keeps_its_bits() {
    let sides = |body: &str| ["v.x * 0.3 * v.y", "v.x * (0.3 * v.y)"].map(|x| body.replace('X', x));
    for body in [
        "colour = vec4(floor(X));",
        "colour = vec4(int(X));",
        "colour = vec4(mod(X, v.z));",
        "colour = vec4(X == v.z);",
        "colour = vec4(floatBitsToUint(X) & 1u);",
        "colour = vec4(fma(X, v.z, v.w));",
        "float kept[2] = float[](X, v.z); colour = vec4(round(kept[n.x & 1]));",
        "colour = vec4(floor(mix(v.z, v.z + 2.0, X < v.w)));",
        "colour = v; gl_FragDepth = X;",
    ] {
        let [old, new] = sides(body);
        assert_ne!(Pair::fragment(&old, &new).finding(&[]), "same", "{body}");
    }
    let [old, new] = sides("gl_Position = vec4(X);");
    let pair = Pair::new("a.vert", "#version 460\nlayout(location = 0) in vec4 v;\n", [&old, &new]);
    assert_eq!([pair.finding(&[]), pair.finding(&["--float", "fast"])], ["value", "same"]);
}

#[test]
fn what_feeds_a_root_keeps_its_sign() {
    let pair = Pair::colours("sqrt(v * 0.3 * v.y - v.x)", "sqrt(v * (0.3 * v.y) - v.x)");
    assert_eq!(pair.finding(&[]), "not-finite");
}

#[test]
fn a_term_that_cancels_altogether_must_stay() {
    for old in ["(v + 12582912.0) - 12582912.0", "(v + v.yzwx) - v.yzwx"] {
        assert_eq!(Pair::colours(old, "v").finding(&[]), "value", "{old}");
    }
}

#[test]
fn precise_floats_are_held_to_their_bits() {
    let sum = |text| format!("precise float sum = {text}; colour = vec4(sum);");
    let pair = Pair::fragment(&sum("(v.x + v.y) + v.z"), &sum("v.x + (v.y + v.z)"));
    assert_eq!(pair.finding(&[]), "value");
}

#[test]
fn fragment_shaders_differ_for_the_right_cause() {
    for (old, new, expected) in [
        ("colour = v * 3.0;", "colour = v * 3.0001;", "tolerance"),
        (
            "colour = v + params.gain;",
            "colour = (v * 1e37 + params.gain * 1e37) * 1e-37;",
            "not-finite",
        ),
        ("colour = v * params.gain / params.gain;", "colour = v;", "same"),
        ("colour = mix(v, -v, lessThan(v, vec4(0.0)));", "colour = abs(v);", "same"),
        ("colour = v + 0.0;", "colour = v;", "same"),
        ("colour = texture(image, v.xy);", "colour = texture(image, v.yx);", "value"),
        (
            "colour = texture(image, v.xy / 3.0);",
            "colour = texture(image, v.xy * (1.0 / 3.0));",
            "same",
        ),
        ("colour = dFdx(v);", "colour = dFdy(v);", "value"),
        ("colour = vec4(n * TAPS);", "colour = vec4(n * 4);", "value"),
        ("colour = v;", "colour.rgb = v.rgb;", "undefined"),
        ("colour.rgb = v.rgb;", "colour = v;", "same"),
        ("colour = v; if (n.x == 2) discard;", "colour = v;", "effects"),
        ("colour = v; if (n.x > 1) colour = -v;", "colour = mix(v, -v, bvec4(n.x > 1));", "same"),
        (
            "colour = vec4(params.weights[n.x & 3]);",
            "colour = vec4(params.weights[n.x & 1]);",
            "value",
        ),
        ("vec4 unset; colour = unset;", "colour = v;", "not-judged"),
    ] {
        assert_eq!(Pair::fragment(old, new).finding(&[]), expected, "{old} against {new}");
    }
}

#[test]
fn compute_shaders_differ_for_the_right_cause() {
    let divides = "uint q = i[0] / i[1]; o[0] = i[1] == 0u ? 0u : q;";
    let guarded = "o[0] = 0u; if (i[1] != 0u) { o[0] = i[0] / i[1]; }";
    for (old, new, expected) in [
        ("o[0] = i[0] << (i[1] & 31u);", "o[0] = i[0] << i[1];", "undefined"),
        ("o[0] = i[0] << i[1];", "o[0] = i[0] << (i[1] & 31u);", "same"),
        ("o[0] = i[1] == 0u ? 0u : i[0] / i[1];", divides, "undefined-behaviour"),
        (divides, "o[0] = i[1] == 0u ? 0u : i[0] / i[1];", "same"),
        (guarded, "o[0] = 0u;", "effects"),
        ("o[0] = uint(int(i[0]) / 4);", "o[0] = uint(int(i[0]) >> 2);", "value"),
        ("o[0] = 1u; o[1] = 2u;", "o[1] = 2u; o[0] = 1u;", "effects"),
        ("o[0] = subgroupAdd(i[0]);", "o[0] = i[0];", "value"),
        ("o[0] = subgroupShuffle(i[0], 1u);", "o[0] = subgroupShuffle(i[0], 2u);", "effects"),
        ("atomicAdd(o[0], i[0]);", "atomicAdd(o[0], i[1]);", "value"),
        ("tile[0] = i[0]; o[0] = tile[0];", "tile[0] = i[0]; o[0] = i[0];", "same"),
        (
            "tile[0] = i[0]; barrier(); o[0] = tile[0];",
            "tile[0] = i[0]; barrier(); o[0] = i[0];",
            "value",
        ),
        ("o[0] = min(gl_LocalInvocationID.x, 7u);", "o[0] = gl_LocalInvocationID.x;", "same"),
        ("o[0] = min(gl_LocalInvocationID.x, 6u);", "o[0] = gl_LocalInvocationID.x;", "value"),
        ("o[0] = gl_WorkGroupID.x & 65535u;", "o[0] = gl_WorkGroupID.x;", "value"),
        ("o[0] = 1u;", "o[0] = 1u; while (i[0] == 1u) {}", "effects"),
        ("while (i[0] == i[0]) {} o[0] = 1u;", "o[0] = 1u;", "not-judged"),
    ] {
        assert_eq!(Pair::compute(old, new).finding(&[]), expected, "{old} against {new}");
    }
}

#[test]
fn what_bounds_an_undefined_value_must_stay() {
    let shift = "(i[0] >> (30u + (i[1] & 15u)))";
    let field = "bitfieldExtract(i[0], int(i[1] & 63u), 2)";
    let shuffle = "subgroupShuffle(i[0] & 3u, i[1])";
    let converted = "uint(min(float(int(i[0])), 3.0))";
    let table = "uint table[4] = uint[](5u, 6u, 7u, 9u);";
    let pair = |value: &str, bodies: [&str; 2]| {
        let [old, new] = bodies.map(|body| format!("{table} uint u = {value}; o[0] = {body};"));
        Pair::compute(&old, &new).finding(&[])
    };
    for value in [shift, field, shuffle, converted] {
        assert_eq!(pair(value, ["min(u, 3u)", "u"]), "unbounded", "{value}");
    }
    for (old, new, expected) in [
        ("(u & 255u) * 4u + i[2]", "u * 4u + i[2]", "unbounded"),
        ("u % 4u", "u", "unbounded"),
        ("uint(clamp(int(u), -1, 3))", "uint(min(int(u), 3))", "unbounded"),
        ("table[min(u, 3u)]", "table[u]", "undefined-behaviour"),
        ("1u", "1u; uint unused = i[2] / u", "undefined-behaviour"),
        ("1u", "1u; uint unused = i[2] / max(u, 1u)", "same"),
        ("u", "min(u, 3u)", "same"),
        ("min(u, 3u)", "u & 3u", "same"),
        ("min(u, 3u)", "mix(3u, u, u < 3u)", "same"),
        ("u & 255u", "u - (u >> 8 << 8)", "same"),
        ("table[u & 3u]", "table[u - (u >> 2 << 2)]", "same"),
    ] {
        assert_eq!(pair(shift, [old, new]), expected, "{old} against {new}");
    }
}

#[test]
fn arrays_of_built_in_blocks_are_the_same_as_themselves() {
    for name in ["self-different.tesc", "self-different.mesh", "self-different-spec.spvasm"] {
        assert_eq!(Pair::changed(&format!("tests/stages/{name}"), "", "").finding(&[]), "same");
    }
    for wrong in ["colour[0]", "gl_in[1].gl_Position", "vec4(gl_in[0].gl_PointSize)"] {
        let pair = Pair::changed("tests/stages/blind.tese", "gl_in[0].gl_Position", wrong);
        assert_eq!(pair.finding(&[]), "value", "{wrong}");
    }
}

#[test]
fn a_change_is_caught_in_every_stage() {
    for (name, from, to, place) in [
        ("camera_rays.rgen", "1.0 + radiance", "2.0 + radiance", "OpImageWrite"),
        ("camera_rays.rgen", "0.001", "0.002", "OpTraceRayKHR"),
        ("occlusion_nv.rgen", "open = 0.0", "open = 1.0", "OpTraceNV"),
        ("occlusion_nv.rgen", "sum += open", "sum += 0.0", "OpImageWrite"),
        ("sphere.rint", "/ sphere.w;", "* sphere.w;", "OpReportIntersectionKHR"),
        ("cutout.rahit", "1.0 - alpha", "1.0 - alpha * weights.x", ""),
        ("cutout.rahit", "ignoreIntersectionEXT", "terminateRayEXT", "effect 1"),
        ("lit_surface.rchit", "uv = weights", "uv = weights.yx", "OpExecuteCallableKHR"),
        ("lit_surface.rchit", "!isShadowed", "false", "output IncomingRayPayloadKHR [0]"),
        ("sky.rmiss", "bounces |=", "bounces =", "output IncomingRayPayloadKHR [6]"),
        ("checkers.rcall", "& 1]", "& 0]", "output IncomingCallableDataKHR [2]"),
        ("shadow_query.frag", "% 2 == 0", "% 2 == 1", "effect"),
        ("shadow_query.frag", "* softness", "+ softness", "output location 0"),
        ("meshlet_cull.task", "] = meshlet;", "] = 0u;", "store to TaskPayloadWorkgroupEXT"),
        ("meshlet_cull.task", "(count, 1u, 1u)", "(1u, count, 1u)", "OpEmitMeshTasksEXT"),
        ("meshlet.mesh", "meshlet.x + lane", "meshlet.y + lane", "output Position"),
        ("meshlet.mesh", ">> 16", ">> 17", "output PrimitiveTriangleIndicesEXT"),
        ("grass_nv.task", "* 0.5", "* 0.25", "output Output [3]"),
        ("grass_nv.mesh", "0.3 + 0.7", "0.2 + 0.7", "output location 0"),
        ("terrain_levels.tesc", "+ 1) % 4", "+ 2) % 4", "output TessLevelOuter"),
        ("terrain_levels.tesc", "gl_in[gl_InvocationID]", "gl_in[0]", "output Position"),
    ] {
        let report = Pair::changed(&format!("corpus/stages/{name}"), from, to).report(&[]);
        let found = report["difference"]["place"].as_str();
        assert!(found.is_some_and(|found| found.starts_with(place)), "{name}, {to}: {report}");
    }
}

#[test]
fn debug_builds_are_the_same_as_plain_ones() {
    let scratch = Scratch::new();
    for name in ["packing/gbuffer_read.frag", "stages/lit_surface.rchit", "stages/meshlet.mesh"] {
        let source = repository("corpus").join(name);
        let options = ["-gVS", "--target-env", "vulkan1.2", "-o", "debug.spv"];
        scratch.run("glslang", &[&options[..], &[source.to_str().unwrap()]].concat()).succeeds();
        scratch.run("spirv-opt", &["-O", "debug.spv", "-o", "both.spv"]).succeeds();
        scratch.compile_file(&source, "plain.spv");
        scratch.satura(&["check", "plain.spv", "debug.spv", "--float", "exact"]).succeeds();
        scratch.run("spirv-opt", &["--strip-nonsemantic", "both.spv", "-o", "bare.spv"]).succeeds();
        scratch.satura(&["check", "both.spv", "bare.spv", "--float", "exact"]).succeeds();
    }
}

#[test]
fn inputs_keep_to_the_assumptions() {
    let pair = Pair::fragment(
        "colour = clamp(v, 0.0, 1.0) + min(texture(image, v.xy), 0.5) + vec4(min(params.count, 3))
            + max(params.weights[n.x & 3], 2.0);",
        "colour = v + texture(image, v.xy) + vec4(params.count) + params.weights[n.x & 3];",
    );
    let entries = [
        "[[input]]\nname = 'v'\nunorm = true\n",
        "[[texture]]\nbinding = 0\nrange = [0, 0.5]\n",
        "[[uniform]]\nname = 'Params.count'\nrange = [-2, 3]\n",
        "[[uniform]]\nbinding = 1\noffset = 16\nrange = [2, 5]\n",
    ];
    let finding = |entries: &[&str]| {
        pair.0.write("assume.toml", entries.concat());
        pair.finding(&["--assume", "assume.toml", "--float", "exact"])
    };
    assert_eq!(finding(&entries), "same");
    for left_out in 0..entries.len() {
        assert_eq!(finding(&[&entries[..left_out], &entries[left_out + 1..]].concat()), "value");
    }
}

#[test]
fn a_difference_shows_its_inputs_and_its_output() {
    let Pair(scratch) = Pair::compute("o[3] = i[1] == 2u ? 7u : 0u;", "o[3] = 0u;");
    let run = scratch.satura(&["check", "old.spv", "new.spv"]);
    let parts = [
        "DIFFERENT",
        "store to set 0 binding 1 byte 12",
        "old: 7",
        "new: 0",
        "set 0 binding 0 byte 4 = 2",
    ];
    assert!(parts.iter().all(|part| run.stdout.contains(part)) && run.status == Some(1), "{run:?}");
    let same = scratch.satura(&["check", "old.spv", "old.spv"]).succeeds();
    assert!(
        same.contains("identical byte for byte") && same.contains("500 of 500 runs judged"),
        "{same}"
    );
}

#[test]
fn trees_are_checked_file_by_file_alike_on_any_number_of_threads() {
    let Pair(scratch) = Pair::compute("o[0] = i[0];", "o[0] = i[1];");
    let (old, new) = (scratch.read("old.spv"), scratch.read("new.spv"));
    for name in ["same.spv", "deep/changed.spv", "missing.spv", "cut.spv"] {
        scratch.write(&format!("a/{name}"), &old);
    }
    scratch.write("b/same.spv", &old);
    scratch.write("b/deep/changed.spv", &new);
    scratch.write("b/cut.spv", &old[..100]);
    let [one, two] = ["1", "2"].map(|jobs| scratch.satura(&["check", "a", "b", "-j", jobs]));
    assert_eq!(one.stdout, two.stdout);
    assert!(
        one.stdout.contains("4 shaders: 1 same, 1 different, 0 not judged, 2 not read"),
        "{one:?}"
    );
    let errors = one.fails(1);
    assert!(errors.contains("missing.spv") && errors.contains("cut.spv"), "{errors}");
}
