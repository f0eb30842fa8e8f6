//! `satura explain`.

use serde_json::Value;

use crate::common::{Scratch, repository};
use crate::research::each;
use crate::verify::json as parse;

fn explained(scratch: &Scratch, arguments: &[&str]) -> Value {
    parse(&scratch.satura(&[&["explain", "--json"], arguments].concat()).succeeds())
}

/// The `changes` or the `others` of all stages.
fn entries<'a>(explanation: &'a Value, field: &'a str) -> impl Iterator<Item = &'a Value> {
    explanation["stages"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(move |it| it[field].as_array().unwrap())
}

#[test]
fn explain_gives_names_lines_rules_and_facts() {
    let scratch = Scratch::new();
    scratch.write(
        "field.frag",
        "#version 450
         layout(location = 0) flat in int word;
         layout(location = 0) out int color;
         void main() {
             int low = word & 1023;
             int row = low / 7;
             color = row;
         }",
    );
    for debug in ["-g", "-gV"] {
        scratch.run("glslang", &["-V", debug, "field.frag", "-o", "field.spv"]).succeeds();
        let found = parse(&scratch.satura(&["explain", "field.spv", "--json"]).succeeds());
        let stages = found["stages"].as_array().unwrap();
        let changes = stages.iter().flat_map(|stage| stage["changes"].as_array().unwrap());
        let changes: Vec<&Value> = changes.filter(|change| change["value"] == "row").collect();
        assert_eq!(changes[0]["after"], "(udiv low 7)");
        for (change, cause) in changes.iter().zip(["facts", "udiv-by-"]) {
            assert_eq!(change["line"], "field.frag:6");
            assert!(each(&change["steps"], "rule")[0].starts_with(cause), "{change}");
            assert!(change["steps"][0]["facts"].to_string().contains("in [0, 1023]"), "{change}");
            assert!(change["saving"].as_f64().unwrap() > 0.0);
        }
        assert_eq!(changes.len(), 2);
    }
}

#[test]
fn explain_writes_whole_e_graphs() {
    let scratch = Scratch::new();
    scratch.write(
        "field.sx",
        "(input a i32) (let b (and (lshr a 4) 15)) (output b b) (output c (not a))",
    );
    let explain = |more: &[&str]| scratch.satura(&[&["explain", "field.sx"], more].concat());
    explain(&["--dot", "b.dot", "--egraph-json", "b.json", "--value", "b"]).succeeds();
    let dot = String::from_utf8(scratch.read("b.dot")).unwrap();
    assert!(
        dot.contains("[label=\"ubfe\" style=filled") && dot.contains("[label=\"lshr\"]"),
        "{dot}"
    );
    assert!(!dot.contains("not"));
    let graph: Value = serde_json::from_slice(&scratch.read("b.json")).unwrap();
    let nodes = graph["nodes"].as_object().unwrap();
    let children = nodes.values().flat_map(|node| node["children"].as_array().unwrap());
    assert!(children.map(|child| child.as_str().unwrap()).all(|child| nodes.contains_key(child)));
    assert_eq!(
        nodes.values().filter(|node| node["eclass"] == graph["root_eclasses"][0]).count(),
        2
    );
    assert!(explain(&["--dot", "b.dot", "--value", "z"]).fails(1).contains("a value `z`"));
}

#[test]
fn the_e_graph_marks_choices_and_vetoes() {
    let scratch = Scratch::new();
    let source = "(input a i32) (let b (shl (lshr a 5) 5)) (input c i32 (from b)) (output c c)";
    scratch.write("a.sx", source);
    scratch.satura(&["explain", "a.sx", "--egraph-json", "a.json", "--value", "b"]).succeeds();
    let graph = scratch.json("a.json");
    let nodes = graph["nodes"].as_object().unwrap().values();
    let members = Vec::from_iter(nodes.filter(|node| node["eclass"] == graph["root_eclasses"][0]));
    let marks = |op: &str| {
        let node = members.iter().find(|node| node["op"] == op).unwrap();
        ["chosen", "veto", "subsumed"].map(|field| node[field].to_string()).join(" ")
    };
    assert_eq!(marks("shl"), "true null false");
    assert_eq!(marks("and"), "false \"hides-alignment\" true");
}

#[test]
fn each_change_has_its_true_reason() {
    let scratch = Scratch::new();
    let inputs =
        "(input x f32) (input unit f32 :range 0 1) (input n i32) (input byte i32 :range 0 255)";
    for (expression, mode, reason) in [
        ("(fadd x 0.0)", "module", "drop-zero"),
        ("(fmul x 0.0)", "module", "drop-zero"),
        ("(fadd unit 0.0)", "exact", "fadd-zero"),
        ("(fmul x 1.0)", "module", "fmul-one"),
        ("(ult byte 300)", "module", "facts"),
        ("(trunc:i8 (or n 0x100))", "module", "drop-unused-bits"),
        ("(fmul (fmul x 3.0) 5.0)", "module", "regroup"),
    ] {
        scratch.write("a.sx", format!("{inputs} (output o {expression})"));
        let found = explained(&scratch, &["a.sx", "--float", mode]);
        let reasons = entries(&found, "changes").flat_map(|change| each(&change["steps"], "rule"));
        assert_eq!(Vec::from_iter(reasons), [reason], "{expression}");
    }
}

#[test]
fn savings_add_up_and_belong_to_changes() {
    let (scratch, mut sums) = (Scratch::new(), [0.0; 2]);
    for name in [
        "lighting/pbr_metallic.frag",
        "lighting/tile_culling.comp",
        "packing/gbuffer_read.frag",
        "dequantising/int4_blocks.comp",
        "skinning/linear_blend.vert",
        "postprocessing/bilateral_blur.frag",
    ] {
        let path = repository(&format!("corpus/{name}.spv"));
        for options in [&[][..], &["--float", "fast"], &["--preshader", "3:9"]] {
            let found = explained(&scratch, &[&[path.to_str().unwrap()], options].concat());
            let number = |value: &Value| value.as_f64().unwrap();
            let [changes, others] = ["changes", "others"]
                .map(|field| entries(&found, field).map(|it| number(&it["saving"])).sum::<f64>());
            let saved = number(&found["cost_before"]) - number(&found["cost_after"]);
            assert!((changes + others - saved).abs() < 0.05, "{name} {options:?}: {found}");
            if options.is_empty() {
                sums = [sums[0] + changes, sums[1] + saved];
            }
        }
    }
    assert!(sums[1] > 10.0 && sums[0] > 0.8 * sums[1], "{sums:?}");
}
