//! `satura opt` on files and trees.

use std::fs;
use std::os::unix::fs::symlink;

use crate::common::{Run, SATURA, Scratch, improvable, swap_byte_order};

/// What optimizing `improvable(variant)` on its own gives.
fn expected(variant: usize) -> Vec<u8> {
    let scratch = Scratch::new();
    scratch.write("in.spv", improvable(variant));
    scratch.satura(&["opt", "in.spv", "-o", "out.spv"]).succeeds();
    scratch.validate("out.spv");
    assert_ne!(scratch.read("out.spv"), improvable(variant));
    scratch.read("out.spv")
}

#[test]
fn a_tree_is_mirrored_whatever_else_it_holds() {
    let scratch = Scratch::new();
    scratch.write("my shaders/ciel étoilé/星 1.spv", improvable(0));
    scratch.write("my shaders/UPPER.SPV", improvable(1));
    scratch.write("my shaders/notes.txt", "not a shader");
    scratch.write("my shaders/._UPPER.SPV", "macOS metadata");
    symlink("..", scratch.path("my shaders/ciel étoilé/loop")).unwrap();
    let run = scratch.satura(&["opt", "my shaders", "-o", "new/out"]);
    assert_eq!(run.stderr, "");
    assert!(run.succeeds().starts_with("2 shaders: 2 helped, 0 unchanged, 0 failed\n"));
    assert_eq!(scratch.list("new/out"), ["UPPER.SPV", "ciel étoilé/星 1.spv"]);
    assert_eq!(scratch.read("new/out/ciel étoilé/星 1.spv"), expected(0));
}

#[test]
fn files_go_into_a_directory() {
    let scratch = Scratch::new();
    scratch.write("x/a.spv", improvable(0));
    scratch.write("y/b.bin", improvable(1));
    scratch.satura(&["opt", "x/a.spv", "y/b.bin", "./x/a.spv", "-o", "both"]).succeeds();
    assert_eq!(scratch.list("both"), ["a.spv", "b.bin"]);
    scratch.satura(&["opt", "x/a.spv", "-o", "slash/"]).succeeds();
    scratch.satura(&["opt", "y/b.bin", "-o", "slash"]).succeeds();
    assert_eq!(scratch.list("slash"), ["a.spv", "b.bin"]);
}

#[test]
fn bad_files_are_named_and_the_others_finish() {
    let scratch = Scratch::new();
    scratch.write("in/good.spv", improvable(0));
    scratch.write("in/cut.spv", &improvable(0)[..102]);
    scratch.write("in/empty.spv", "");
    scratch.write("in/source.spv", "#version 450\nvoid main() {}\n");
    scratch.write("in/open.sx", "\n  (input");
    symlink("nowhere", scratch.path("in/dangling.spv")).unwrap();
    let run = scratch.satura(&["opt", "in", "absent.spv", "-o", "out"]);
    assert!(run.stdout.starts_with("7 shaders: 1 helped, 0 unchanged, 6 failed\n"));
    let errors = run.fails(1);
    for message in [
        "error: absent.spv: cannot read",
        "error: in/cut.spv: byte 102: the module is cut off",
        "error: in/dangling.spv: cannot read",
        "error: in/empty.spv: the file is empty",
        "error: in/open.sx: line 2, column 3",
        "error: in/source.spv: this is text, not SPIR-V",
    ] {
        assert!(errors.contains(message), "{errors}");
    }
    assert_eq!(scratch.list("out"), ["good.spv"]);
}

#[test]
fn an_unwritable_output_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("file", "kept");
    let errors = scratch.satura(&["opt", "in/a.spv", "-o", "file/a.spv"]).fails(1);
    assert!(errors.contains("file/a.spv: cannot write"), "{errors}");
    let errors = scratch.satura(&["opt", "in", "-o", "file"]).fails(1);
    assert!(errors.contains("file: cannot create the directory"), "{errors}");
    assert_eq!(scratch.read("file"), b"kept");
}

#[test]
fn a_directory_without_shaders_is_an_error() {
    let scratch = Scratch::new();
    scratch.write("in/blur.frag", "#version 450");
    assert!(scratch.satura(&["opt", "in", "-o", "out"]).fails(1).contains("in: there is no .spv"));
}

#[test]
fn in_place_keeps_links_and_bad_files() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("in/bad.spv", "text");
    symlink("a.spv", scratch.path("in/link.spv")).unwrap();
    scratch.satura(&["opt", "in", "-o", "./in/"]).fails(1);
    assert_eq!(scratch.list("in"), ["a.spv", "bad.spv", "link.spv"]);
    assert_eq!(scratch.read("in/a.spv"), expected(0));
    assert_eq!(scratch.read("in/bad.spv"), b"text");
    assert!(scratch.path("in/link.spv").is_symlink());
}

#[test]
fn an_output_inside_the_input_is_not_read_again() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    for _ in 0..2 {
        let summary = scratch.satura(&["opt", "in", "-o", "in/new/../out"]).succeeds();
        assert!(summary.starts_with("1 shader: 1 helped"), "{summary}");
    }
    assert_eq!(scratch.list("in"), ["a.spv", "out/a.spv"]);
}

#[test]
fn clashing_outputs_are_refused_before_anything_is_written() {
    let scratch = Scratch::new();
    scratch.write("x/a.spv", improvable(0));
    scratch.write("y/a.spv", improvable(1));
    let errors = scratch.satura(&["opt", "x", "y", "-o", "out"]).fails(2);
    assert!(errors.contains("x/a.spv and y/a.spv would both be written to out/a.spv"), "{errors}");
    assert!(!scratch.path("out").exists());

    scratch.write("x/x/a.spv", improvable(1));
    let errors = scratch.satura(&["opt", "x", "-o", "."]).fails(2);
    assert!(errors.contains("the output of x/x/a.spv would replace another input"), "{errors}");
    assert_eq!(scratch.read("x/a.spv"), improvable(0));
}

#[test]
fn wrong_usage_exits_with_two() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("bad.rules", "(rule)");
    for (options, message) in [
        (&["--target", "rdna9"][..], "rdna2"),
        (&["--target", "absent.toml"], "absent.toml: cannot read"),
        (&["--without", "teleport"], "teleport"),
        (&["--float", "sloppy"], "module, exact"),
        (&["--assume", "absent.toml"], "absent.toml: cannot read"),
        (&["--rules", "bad.rules"], "bad.rules: line 1"),
        (&["--report", "report.txt"], ".json, .csv or .html"),
        (&["--shard", "0/2"], "I from 1 to N"),
        (&["--shard", "3/2"], "I from 1 to N"),
        (&["--gpu", "navi31"], "--keep-if-better"),
        (&["-j", "0"], "--jobs"),
        (&["-"], "`-` is for one shader"),
    ] {
        let errors = scratch.satura(&[&["opt", "in", "-o", "out"], options].concat()).fails(2);
        assert!(errors.contains(message), "{options:?}: {errors}");
    }
    assert!(!scratch.path("out").exists());
}

#[test]
fn the_byte_order_is_kept() {
    let scratch = Scratch::new();
    scratch.write("big.spv", swap_byte_order(&improvable(0)));
    scratch.satura(&["opt", "big.spv", "-o", "out.spv"]).succeeds();
    assert_eq!(scratch.read("out.spv"), swap_byte_order(&expected(0)));
}

#[test]
fn standard_streams_carry_only_the_shader() {
    let scratch = Scratch::new();
    scratch.write("in.spv", improvable(0));
    scratch.write("in.sx", include_str!("../../corpus/sx/saturate.sx"));
    for name in ["in.spv", "in.sx"] {
        scratch.satura(&["opt", name, "-o", "expected"]).succeeds();
        let mut command = scratch.command(SATURA);
        command.args(["opt", "-", "-o", "-"]).stdin(fs::File::open(scratch.path(name)).unwrap());
        let run = Run::of(command.stdout(fs::File::create(scratch.path("got")).unwrap()));
        assert!(run.fails(0).starts_with("1 shader: 1 helped"));
        assert_eq!(scratch.read("got"), scratch.read("expected"));
    }
    let errors = scratch.satura(&["opt", "-", "-o", "out.spv"]).fails(1);
    assert!(errors.contains("standard input: the file is empty"), "{errors}");
}

#[test]
fn quiet_prints_only_errors_and_no_color_is_obeyed() {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("in/b.spv", "");
    let run = |variables: &[&str]| {
        let mut command = scratch.command(SATURA);
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        Run::of(command.args(["opt", "in", "-o", "out", "--quiet"]))
    };
    assert!(run(&["CLICOLOR_FORCE"]).stderr.starts_with('\x1b'));
    let plain = run(&["CLICOLOR_FORCE", "NO_COLOR"]);
    assert_eq!((&*plain.stdout, &*plain.stderr), ("", "error: in/b.spv: the file is empty\n"));
}

#[test]
fn given_rules_replace_the_built_in_ones() {
    let scratch = Scratch::new();
    scratch.write("in.sx", include_str!("../../corpus/sx/saturate.sx"));
    scratch.write("rules/mine.rules", "(rule mine (nmin (nmax ?x 0.0) 1.0) (fsat ?x))");
    scratch
        .satura(&["opt", "in.sx", "-o", "out.sx", "--rules", "rules", "--report", "r.json"])
        .succeeds();
    let rules = scratch.json("r.json")["shaders"][0]["rules"].clone();
    assert_eq!(rules.as_object().unwrap().keys().collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn stripping_leaves_a_valid_module_without_debug_information() {
    let scratch = Scratch::new();
    let source = "#version 460
        #extension GL_EXT_debug_printf : require
        layout(location = 0) in float secret;
        layout(location = 0) out float color;
        float twice(float x) { float y = x + x; return y; }
        void main() { color = min(max(twice(secret), 0.0), 1.0); PRINT }";
    for print in ["", r#"debugPrintfEXT("got %f", color);"#] {
        scratch.write("a.frag", source.replace("PRINT", print));
        for flag in ["-g", "-gVS"] {
            scratch.run("glslang", &["-V", flag, "a.frag", "-o", "in.spv"]).succeeds();
            scratch.satura(&["opt", "in.spv", "-o", "out.spv", "--strip-debug"]).succeeds();
            scratch.validate("out.spv");
            scratch.satura(&["check", "in.spv", "out.spv"]).succeeds();
            let listing = scratch.disassemble("out.spv");
            for gone in ["secret", "a.frag", "OpName", "OpLine", "OpSource", "DebugInfo"] {
                assert!(!listing.contains(gone), "{gone} is in\n{listing}");
            }
            for printing in ["got %f", "SPV_KHR_non_semantic_info"] {
                assert_eq!(listing.contains(printing), !print.is_empty(), "{listing}");
            }
        }
    }
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let scratch = Scratch::new();
    for command in ["opt", "measure", "report"] {
        let help = scratch.satura(&[command, "--help"]).succeeds();
        assert!(help.contains(&format!("Examples:\n  satura {command} ")), "{help}");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(scratch.satura(&["completions", shell]).succeeds().contains("keep-if-better"));
    }
}

#[test]
fn timings_go_to_standard_error_and_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("a.spv", improvable(0));
    let plain = scratch.satura(&["opt", "a.spv", "-o", "plain.spv"]).succeeds();
    let timed = scratch.satura(&["opt", "a.spv", "-o", "timed.spv", "--timings"]);
    let phases: Vec<_> = timed.stderr.lines().filter_map(|line| line.split_once(" ms  ")).collect();
    assert!(phases.iter().all(|(time, _)| time.trim().parse::<f64>().is_ok()), "{phases:?}");
    assert_eq!(phases.len(), 10);
    assert_eq!((phases[0].1, phases[9].1), ("read", "place and emit"));
    assert_eq!(timed.succeeds(), plain);
    assert_eq!(scratch.read("timed.spv"), scratch.read("plain.spv"));
}
