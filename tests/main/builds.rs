//! Modules as real builds make them: with debug information, for old versions, or optimized before.

use fancy_regex::Regex;

use crate::common::{Scratch, repository};

fn input(name: &str) -> String {
    repository("tests/inputs").join(name).display().to_string()
}

/// Optimizes `before.spv` into a valid `after.spv` that differs from it, and disassembles that.
#[track_caller]
fn optimized(scratch: &Scratch, flags: &[&str]) -> String {
    scratch.satura(&[&["opt", "before.spv", "-o", "after.spv"], flags].concat()).succeeds();
    assert_ne!(scratch.read("before.spv"), scratch.read("after.spv"));
    scratch.validate("after.spv");
    scratch.disassemble("after.spv")
}

fn has(listing: &str, pattern: &str) -> bool {
    Regex::new(pattern).unwrap().is_match(listing).unwrap()
}

#[test]
fn a_scope_may_end_after_a_terminator() {
    let scratch = Scratch::new();
    scratch.run("glslang", &["-V", "-gVS", &input("debug-noscope.frag"), "-o", "a.spv"]).succeeds();
    scratch.run("spirv-opt", &["-O", "a.spv", "-o", "before.spv"]).succeeds();
    assert!(has(&scratch.disassemble("before.spv"), r"OpReturn\n.*DebugNoScope"));
    scratch.satura(&["opt", "before.spv", "-o", "after.spv"]).succeeds();
    scratch.validate("after.spv");
    scratch.satura(&["check", "before.spv", "after.spv"]).succeeds();
}

#[test]
fn the_corpus_is_optimized_with_debug_information_before_and_after_spirv_opt() {
    let scratch = Scratch::new();
    scratch.write("in/.keep", "");
    let files = walkdir::WalkDir::new(repository("corpus")).sort_by_file_name().into_iter();
    let modules = files.map(|entry| entry.unwrap().into_path());
    for module in modules.filter(|path| path.extension() == Some("spv".as_ref())) {
        let source = module.with_extension("");
        let name = source.file_name().unwrap().to_str().unwrap();
        let (plain, lean) = (format!("in/{name}.spv"), format!("in/{name}.lean.spv"));
        let flags = ["-V", "-gVS", "--target-env", "vulkan1.2", "-o", &plain];
        scratch.run("glslang", &[&flags[..], &[source.to_str().unwrap()]].concat()).succeeds();
        scratch.run("spirv-opt", &["-O", &plain, "-o", &lean]).succeeds();
    }
    scratch.satura(&["opt", "in", "-o", "out", "--report", "report.json"]).succeeds();
    let report = String::from_utf8(scratch.read("report.json")).unwrap();
    assert!(!has(&report, "left as it is: (?!its gain)"), "{report}");
    for name in scratch.list("out") {
        scratch.validate(&format!("out/{name}"));
    }
}

#[test]
fn a_debug_value_stays_under_its_branch() {
    let scratch = Scratch::new();
    let source = input("flatten-debug-value.comp");
    scratch.run("glslang", &["-V", "-gVS", &source, "-o", "before.spv"]).succeeds();
    let listing = optimized(&scratch, &[]);
    let under_branch = r"OpBranchConditional %\w+ (%\w+) %\w+\n\s*\1 = OpLabel\n(.*Debug.*\n)*.*DebugValue %\w+ %uint_22 ";
    assert!(has(&listing, under_branch), "{listing}");
}

#[test]
fn opencl_debug_information_stops_nothing() {
    let scratch = Scratch::new();
    scratch.compile_file(input("opencl-debuginfo.spvasm").as_ref(), "before.spv");
    let listing = optimized(&scratch, &[]);
    assert!(listing.contains("DebugScope") && listing.contains("%float_4"), "{listing}");
}

#[test]
fn a_function_that_nothing_calls_may_be_recursive() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(input("opencl-debuginfo.spvasm")).unwrap();
    let idle = "%idle = OpFunction %void None %fn\n%i = OpLabel\n\
        %c = OpFunctionCall %void %idle\nOpReturn\nOpFunctionEnd\n";
    scratch.write("idle.spvasm", text + idle);
    scratch.compile_file(&scratch.path("idle.spvasm"), "before.spv");
    scratch.validate("before.spv");
    assert!(!optimized(&scratch, &[]).contains("OpFunctionCall"));
}

#[test]
fn a_buffer_block_behind_nested_arrays_is_writable() {
    let scratch = Scratch::new();
    let source = input("bufferblock-nested-array.comp");
    scratch.run("glslang", &["-G", &source, "-o", "before.spv"]).succeeds();
    scratch.satura(&["opt", "before.spv", "-o", "after.spv"]).succeeds();
    let listing = scratch.disassemble("after.spv");
    assert!(!listing.contains("OpIMul") && listing.matches("OpLoad").count() == 2, "{listing}");
}

#[test]
fn subgroups_need_not_be_full() {
    let scratch = Scratch::new();
    scratch.compile_file(input("num-subgroups.comp").as_ref(), "before.spv");
    let listing = optimized(&scratch, &["--assume", &input("num-subgroups.toml")]);
    assert!(has(&listing, r"OpLoad %uint %gl_NumSubgroups"), "{listing}");
    assert!(has(&listing, r"OpLoad %uint %gl_SubgroupID"), "{listing}");
}

#[test]
fn what_feeds_an_invariant_output_through_calls_and_memory_stays_and_the_rest_does_not() {
    let scratch = Scratch::new();
    let text = "#version 450
        layout(location = 0) in vec4 p;
        layout(location = 1) in int n;
        layout(location = 0) invariant out float depth;
        layout(location = 1) out float shade;
        void fill(out float a[4]) { for (int k = 0; k < 4; k++) { if (k > n) return; a[k] = p[k] * 3.0 * 5.0; } }
        void main() {
            float a[4];
            fill(a);
            if (p.x * 7.0 * 11.0 > 1.0) depth = a[n];
            if (p.y * 2.0 * 3.0 > 1.0) shade = p.z * 13.0 * 17.0;
        }";
    scratch.write("s.vert", text);
    scratch.compile_file(&scratch.path("s.vert"), "before.spv");
    let listing = optimized(&scratch, &[]);
    let present = ["15", "77", "221"].map(|number| has(&listing, &format!(r"%float_{number}\b")));
    assert_eq!(present, [false, false, true], "{listing}");
}

#[test]
fn repeated_runs_settle_without_growing() {
    let scratch = Scratch::new();
    scratch.compile_file(input("regrow.frag").as_ref(), "a.spv");
    let mut versions = vec![scratch.read("a.spv")];
    for _ in 0..3 {
        scratch.satura(&["opt", "a.spv", "-o", "a.spv"]).succeeds();
        versions.push(scratch.read("a.spv"));
    }
    assert!(versions.is_sorted_by(|earlier, later| later.len() <= earlier.len()));
    assert_eq!(versions[2], versions[3]);
}

#[test]
fn steps_that_were_taken_back_are_not_explained() {
    let scratch = Scratch::new();
    scratch.compile_file(input("explain-panic.comp").as_ref(), "a.spv");
    let explanation = scratch.satura(&["explain", "a.spv"]).succeeds();
    assert!(has(&explanation, r"^cost ([\d.]+) -> \1\n$"), "{explanation}");
}
