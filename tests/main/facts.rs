//! `satura facts`, and the rows of Mesa's range analysis that need SPIR-V.

use crate::common::Scratch;

const EXTENSIONS: &str = "#version 460
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_AMD_shader_ballot : require
layout(set = 0, binding = 0) buffer Data { uint data[]; };
";

/// What the table says of the last value called `name`.
#[track_caller]
fn known<'a>(table: &'a str, name: &str) -> &'a str {
    let is_named = |line: &&str| line.split([' ', '#']).next() == Some(name);
    let line = table.lines().rfind(is_named).unwrap_or_else(|| panic!("no {name} in\n{table}"));
    line.rsplit("  ").next().unwrap()
}

fn survey(file: &str, source: &str, assumptions: &str) -> String {
    let scratch = Scratch::new();
    let module = scratch.compile(file, &format!("{EXTENSIONS}{source}"));
    scratch.write("assume.toml", assumptions);
    let run = scratch.satura(&["facts", &module, "--assume", "assume.toml"]);
    assert_eq!(run.stderr, "");
    run.succeeds()
}

/// The greatest value of each of `expressions` in a compute shader.
fn bounds<const N: usize>(layout: &str, assumptions: &str, expressions: [&str; N]) -> [u64; N] {
    // The copy in 64 bits is a value of its own, with a name of its own.
    let statement = |(k, text): (usize, &&str)| {
        format!("uint64_t v{k} = uint64_t({text}); data[{k}] = uint(v{k} >> 1);")
    };
    let body: String = expressions.iter().enumerate().map(statement).collect();
    let table =
        survey("a.comp", &format!("layout({layout}) in; void main() {{ {body} }}"), assumptions);
    std::array::from_fn(|k| {
        let facts = known(&table, &format!("v{k}"));
        let last = facts.split(']').next().unwrap().rsplit(' ').next().unwrap();
        last.parse().unwrap_or_else(|_| panic!("{table}"))
    })
}

const ONES: u64 = u32::MAX as u64;
const FIXED: &str = "local_size_x = 16, local_size_y = 4";
const SPECIALIZED: &str = "local_size_x_id = 0";
const DEVICE: &str = "[device]
min-subgroup-size = 32
max-subgroup-size = 64
max-workgroup-count = [2147483647, 65535, 65535]
max-workgroup-size = [1024, 1024, 64]
max-workgroup-invocations = 512";

#[test]
fn u23_local_invocation_index() {
    assert_eq!(bounds(FIXED, "", ["gl_LocalInvocationIndex"]), [63]);
    assert_eq!(bounds(SPECIALIZED, DEVICE, ["gl_LocalInvocationIndex"]), [511]);
    assert!(bounds(SPECIALIZED, "", ["gl_LocalInvocationIndex"])[0] >= ONES - 1);
}

#[test]
fn u24_local_invocation_id() {
    let ids = ["gl_LocalInvocationID.x", "gl_LocalInvocationID.y", "gl_LocalInvocationID.z"];
    assert_eq!(bounds(FIXED, "", ids), [15, 3, 0]);
    assert_eq!(bounds(SPECIALIZED, DEVICE, ids), [1023, 0, 0]);
}

#[test]
fn u25_workgroup_id_and_count() {
    assert_eq!(bounds(FIXED, DEVICE, ["gl_WorkGroupID.y", "gl_NumWorkGroups.y"]), [65534, 65535]);
}

#[test]
fn t17_the_least_limit_of_a_device_bounds_nothing() {
    assert_eq!(bounds(FIXED, "", ["gl_WorkGroupID.y", "gl_NumWorkGroups.y"]), [ONES - 1, ONES]);
}

#[test]
fn u26_global_invocation_id() {
    assert_eq!(bounds(FIXED, DEVICE, ["gl_GlobalInvocationID.y"]), [4 * 65535 - 1]);
}

#[test]
fn t18_the_bound_of_a_global_id_saturates() {
    assert_eq!(bounds("local_size_x = 64", DEVICE, ["gl_GlobalInvocationID.x"]), [ONES]);
}

#[test]
fn u27_invocation_id() {
    let table = survey(
        "a.tesc",
        "layout(vertices = 3) out; void main() { data[0] = gl_InvocationID; }",
        "",
    );
    assert_eq!(known(&table, "gl_InvocationID"), "in [0, 2]");
}

#[test]
fn u28_lane_index() {
    let lanes = ["gl_SubgroupInvocationID", "subgroupBallotFindLSB(subgroupBallot(data[9] > 1u))"];
    // An empty ballot has no lowest bit, so the result may be anything.
    assert_eq!([bounds(FIXED, "", lanes), bounds(FIXED, DEVICE, lanes)], [[127, ONES], [63, ONES]]);
}

#[test]
fn u29_subgroup_size() {
    assert_eq!(
        ["", DEVICE].map(|device| bounds(FIXED, device, ["gl_SubgroupSize"])),
        [[128], [64]]
    );
}

#[test]
fn u30_subgroup_count_and_id() {
    assert_eq!(bounds(FIXED, "", ["gl_NumSubgroups", "gl_SubgroupID"]), [64, 63]);
    // Subgroups need not be full, so their size is no bound.
    assert_eq!(bounds(FIXED, DEVICE, ["gl_NumSubgroups", "gl_SubgroupID"]), [64, 63]);
}

#[test]
fn u31_vertex_attributes() {
    let source = "layout(location = 2) in uvec2 joints; void main() { data[joints.x] = joints.y; }";
    let table =
        survey("a.vert", source, "[[attribute]]\nlocation = 2\ncomponent = 1\nrange = [0, 63]");
    assert_eq!([known(&table, "joints.x"), known(&table, "joints.y")], ["any value", "in [0, 63]"]);
}

#[test]
fn u32_subgroup_reductions_in_spirv() {
    let scans = [
        "subgroupMax(data[9] & 7u)",
        "subgroupInclusiveMin(data[9] & 7u)",
        "subgroupExclusiveMin(data[9] & 7u)",
    ];
    assert_eq!(bounds(FIXED, "", scans), [7, 7, ONES]);
}

#[test]
fn u33_shuffles_in_spirv() {
    let shuffles = [
        "subgroupBroadcastFirst(data[9] & 7u)",
        "subgroupShuffleXor(data[9] & 7u, data[8])",
        "swizzleInvocationsAMD(data[9] & 7u, uvec4(1, 0, 3, 2))",
    ];
    // A shuffle may read an inactive lane, whose value is undefined.
    assert_eq!(bounds(FIXED, "", shuffles), [7, ONES, 7]);
}

#[test]
fn u34_bits_below_this_lane() {
    assert_eq!(bounds(FIXED, DEVICE, ["mbcntAMD(uint64_t(data[9])) + 5u"]), [68]);
}

#[test]
fn u35_a_write_to_one_lane_in_spirv() {
    assert_eq!(bounds(FIXED, "", ["writeInvocationAMD(data[9] & 7u, 40u, 1u)"]), [40]);
}

#[test]
fn t15_each_component_has_its_own_bound() {
    let source = "layout(local_size_x = 64) in; void main() {
        uvec2 v = uvec2(1, 100);
        for (uint k = 0; k < data[0]; k++) v = subgroupBroadcastFirst(v) >> (data[k] & 1u);
        data[v.x] = v.y;
    }";
    let table = survey("a.comp", source, "");
    assert_eq!(
        [known(&table, "v.x"), known(&table, "v.y")],
        ["in [0, 1], uniform", "in [0, 100], uniform"]
    );
}

#[test]
fn uniforms_and_textures_are_assumed_by_name_or_binding() {
    let source = "layout(set = 1, binding = 2) uniform Params { float gain; uint size; } params;
        layout(set = 1, binding = 3) uniform sampler2D albedo;
        layout(location = 0) out float result;
        void main() {
            float lit = texture(albedo, gl_FragCoord.xy).x * params.gain;
            result = lit + float(params.size);
        }";
    let assumptions = "[[uniform]]\nname = 'params.size'\nrange = [1, 4096]
        [[uniform]]\nset = 1\nbinding = 2\noffset = 0\nrange = [0, 8]
        [[texture]]\nname = 'albedo'\nunorm = true";
    let table = survey("a.frag", source, assumptions);
    assert_eq!(known(&table, "params.size"), "in [1, 4096], uniform");
    assert_eq!(known(&table, "lit"), "in [0.0, 8.0]");
}

#[test]
fn a_text_shader_is_shown_with_its_names_and_unmatched_assumptions_are_reported() {
    let scratch = Scratch::new();
    scratch.write(
        "a.sx",
        "(input n i32) (let unused (utof:f32 n))
         (branch (ult n 8) then end) (block then) (output o (iadd n 1)) (block end)",
    );
    scratch.write(
        "a.toml",
        "[[input]]\nname = 'n'\nrange = [0, 99]\n[[input]]\nname = 'm'\nintegral = true",
    );
    let run = scratch.satura(&["facts", "a.sx", "--assume", "a.toml"]);
    assert_eq!(run.stderr, "warning: the assumption input `m` matches nothing in a.sx\n");
    let expected = "\
n       i32   input     in [0, 99]
unused  f32   utof n    in [0.0, 99.0], integral
%1      bool  ult n 8   any value
o       i32   iadd n 1  in [1, 100]; where used: in [1, 8]
";
    assert_eq!(run.succeeds(), expected);
}

#[test]
fn errors_name_the_file_and_the_place() {
    let scratch = Scratch::new();
    scratch.write("a.sx", "(input n i32)\n(output o m)");
    scratch.write("a.toml", "[device]\nsubgroups = 1");
    scratch.write("a.spv", "void main() {}");
    let error = |arguments: &[&str], status| scratch.satura(arguments).fails(status);
    assert!(error(&["facts", "a.sx"], 1).contains("a.sx: line 2, column 11: `m` is not defined"));
    assert!(
        error(&["facts", "a.sx", "--assume", "a.toml"], 2).contains("a.toml: line 2, column 1")
    );
    assert!(error(&["facts", "a.spv"], 1).contains("a.spv: "));
    assert!(error(&["facts", "absent.sx"], 1).contains("absent.sx: cannot read"));
}
