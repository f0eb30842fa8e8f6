//! `satura measure` and `--keep-if-better`, with no GPU present.

use serde_json::Value;

use crate::common::{Run, SATURA, Scratch, corpus_module, repository, swap_byte_order};

/// Compiles a fragment shader whose output is `expression`.
fn shader(scratch: &Scratch, name: &str, expression: &str) {
    let source = format!(
        "#version 460
        layout(location = 0) in float x;
        layout(location = 0) out float color;
        void main() {{ color = {expression}; }}"
    );
    scratch.compile(name, &source);
}

fn measure(scratch: &Scratch, options: &[&str]) -> (Option<i32>, Value) {
    let run = scratch.satura(&[&["measure", "old", "new", "--json", "--gpu"], options].concat());
    (run.status, serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}")))
}

#[test]
fn trees_are_compared_in_total_and_by_folder() {
    let scratch = Scratch::new();
    shader(&scratch, "old/up/a.frag", "sqrt(x)");
    shader(&scratch, "new/up/a.frag", "sqrt(exp2(x))");
    shader(&scratch, "old/down/b.frag", "sqrt(floor(exp2(x)))");
    shader(&scratch, "new/down/b.frag", "sqrt(x)");
    let (status, report) = measure(&scratch, &["navi21"]);
    assert_eq!(
        (status, &report["version"], &report["headline"]),
        (Some(0), &1.into(), &"VALU".into())
    );
    let moved =
        |change: &Value| change["after"].as_f64().unwrap() - change["before"].as_f64().unwrap();
    let (valu, folders) = (&report["statistics"]["VALU"], &report["folders"]);
    assert_eq!([moved(valu), moved(&folders["up"]), moved(&folders["down"])], [-1.0, 1.0, -2.0]);
    assert_eq!([&valu["helped"], &valu["hurt"]], [1, 1]);

    for _ in 0..2 {
        assert_eq!(measure(&scratch, &["navi21", "--cache", "cache"]).1, report);
    }
    assert_eq!(
        measure(&scratch, &["navi21", "--exclude", "up/"]).1["statistics"]["VALU"]["hurt"],
        0
    );
    let text = scratch.satura(&["measure", "old", "new", "--gpu", "navi21"]).succeeds();
    for part in
        ["2 shaders, 0 lost", "\nInverse Throughput ", "VALU by folder", "+1     up/a.frag.spv"]
    {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn every_stage_is_measured_on_every_chip_in_either_byte_order() {
    let scratch = Scratch::new();
    for name in ["skinning/linear_blend.vert", "lighting/sky.frag", "tonemapping/histogram.comp"] {
        scratch.write(&format!("old/{name}.spv"), corpus_module(name));
        scratch.write(&format!("new/{name}.spv"), swap_byte_order(&corpus_module(name)));
    }
    for chip in ["vega10", "navi21", "NAVI31", "gfx1201"] {
        let (status, report) = measure(&scratch, &[chip]);
        assert_eq!((status, report["shaders"].as_array().unwrap().len()), (Some(0), 3));
        assert!(report["device"].as_str().unwrap().contains(&chip.to_uppercase()));
        let valu = &report["statistics"]["VALU"];
        assert!(valu["before"].as_f64().unwrap() > 100.0 && valu["before"] == valu["after"]);
    }
}

#[test]
fn a_module_that_crashes_the_driver_or_is_missing_is_lost_alone() {
    let scratch = Scratch::new();
    for name in ["old/a.frag", "old/b.frag", "old/c.frag", "new/c.frag"] {
        shader(&scratch, name, "sqrt(x)");
    }
    // Well formed, but it stores to something that is no pointer.
    let broken = scratch.disassemble("old/a.frag.spv").replace("OpStore %color", "OpStore %float");
    let broken = scratch.compile("broken.spvasm", &broken);
    scratch.write("new/a.frag.spv", scratch.read(broken));
    scratch.write("old/d.spv", corpus_module("stages/grass_nv.mesh"));
    scratch.write("old/e.spv", "");
    let (status, report) = measure(&scratch, &["navi21", "-j", "1"]);
    let names = |list: &str| {
        let entries = report[list].as_array().unwrap().iter();
        entries.map(|entry| &entry["name"].as_str().unwrap()[..1]).collect::<String>()
    };
    assert_eq!(["lost", "shaders", "skipped", "failed"].map(names), ["ab", "c", "d", "e"]);
    assert_eq!(status, Some(1));
}

#[test]
fn a_missing_device_is_explained() {
    let scratch = Scratch::new();
    shader(&scratch, "a.frag", "x");
    let arguments = ["measure", "a.frag.spv", "a.frag.spv"];
    let errors = scratch.satura(&[&arguments[..], &["--gpu", "voodoo2"]].concat()).fails(2);
    assert!(errors.contains("no Vulkan device for `voodoo2`"), "{errors}");
    let mut command = scratch.command(SATURA);
    let errors = Run::of(command.args(arguments).env("VK_DRIVER_FILES", "absent.json")).fails(2);
    assert!(errors.contains("mesa-drm-shim"), "{errors}");
}

#[test]
fn the_original_is_kept_where_the_driver_finds_ours_worse() {
    let scratch = Scratch::new();
    shader(&scratch, "in/better.frag", "float(min(floatBitsToUint(x) & 15u, 99u))");
    shader(
        &scratch,
        "in/worse.frag",
        "float(bitfieldExtract(floatBitsToUint(x), int(x), int(x * x)))",
    );
    let arguments = ["opt", "in", "-o", "out", "--without", "bfe", "--report", "r.json"];
    let is_original =
        |name| scratch.read(format!("in/{name}")) == scratch.read(format!("out/{name}"));
    scratch.satura(&arguments).succeeds();
    assert_eq!(["better.frag.spv", "worse.frag.spv"].map(is_original), [false, false]);
    scratch.satura(&[&arguments[..], &["--keep-if-better", "--gpu", "navi21"]].concat()).succeeds();
    assert_eq!(["better.frag.spv", "worse.frag.spv"].map(is_original), [false, true]);
    let worse = &scratch.json("r.json")["shaders"][1];
    assert_eq!((&worse["restored"], &worse["status"]), (&true.into(), &"unchanged".into()));
    assert!(worse["notes"].to_string().contains("the original is kept: VALU went from"));
}

#[test]
fn other_stages_are_measured_and_skips_take_one_line() {
    let (scratch, stages) = (Scratch::new(), repository("corpus/stages").display().to_string());
    let run = scratch.satura(&["measure", &stages, &stages, "--gpu", "navi21", "--json"]);
    assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let measured = report["shaders"].to_string();
    for stage in ["geom", "tesc", "tese", "mesh", "task", "rgen", "rchit", "rmiss"] {
        assert!(measured.contains(&format!(".{stage}.spv")), "no {stage} in {measured}");
    }
}

#[test]
fn a_page_shows_what_a_driver_measured() {
    let scratch = Scratch::new();
    shader(&scratch, "old/<a>.frag", "float(min(floatBitsToUint(x) & 15u, 99u))");
    scratch.satura(&["opt", "old", "-o", "new", "--report", "run.json"]).succeeds();
    scratch.write("driver.json", measure(&scratch, &["navi21"]).1.to_string());
    let page =
        |measured| scratch.satura(&["report", "run.json", "--measured", measured, "-o", "a.html"]);
    page("driver.json").succeeds();
    let html = String::from_utf8(scratch.read("a.html")).unwrap();
    assert!(html.contains("Measured on") && html.contains("<td>VALU</td><td>-"), "{html}");
    assert!(!html.contains("<a>"));
    assert!(page("run.json").fails(1).contains("not the JSON of `satura measure`"));
}
