//! The programs of `examples/`, and a C program that calls the library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::common::{Run, SATURA, Scratch, improvable, repository};

/// Where the examples are. They are built here, since `cargo test --test main` skips them.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository("")).args(["build", "--examples", "--offline"]);
    Run::of(cargo.args((!cfg!(debug_assertions)).then_some("--release"))).succeeds();
    Path::new(SATURA).with_file_name("examples")
});

fn example(name: &str) -> Command {
    Command::new(BUILT.join(name))
}

#[test]
fn the_backend_prints_fused_instructions() {
    let assembly = Run::of(&mut example("backend")).succeeds();
    for expected in ["v_ubfe_i32", "v_fma_f32", "v_fmax3_f32", "|", " clamp", "; at most 3"] {
        assert!(assembly.contains(expected), "no `{expected}` in\n{assembly}");
    }
    assert!(!Run::of(example("backend").arg("generic")).succeeds().contains("v_fmax3"));
}

#[test]
fn the_build_script_writes_what_the_command_does() {
    let scratch = Scratch::new();
    scratch.write("shaders/a.spv", improvable(0));
    std::fs::create_dir(scratch.path("out")).unwrap();
    Run::of(example("build_script").current_dir(scratch.path("")).env("OUT_DIR", "out")).succeeds();
    scratch.satura(&["opt", "shaders", "-o", "expected"]).succeeds();
    assert_eq!(scratch.tree("out"), scratch.tree("expected"));
}

#[test]
fn wgsl_computes_the_same_once_optimized() {
    let printed = Run::of(&mut example("wgsl")).succeeds();
    let expected = "original:  [8, 16, 688, 2040]\noptimized: [8, 16, 688, 2040]\n";
    assert!(printed.ends_with(expected), "{printed}");
}

#[test]
fn a_c_program_calls_the_static_and_the_shared_library() {
    let scratch = Scratch::new();
    scratch.write("in.spv", improvable(0));
    let line = "opt in.spv -o expected.spv --target rdna3 --float exact --strip-debug";
    scratch.satura(&line.split(' ').collect::<Vec<_>>()).succeeds();
    let source = "#version 460
        layout(binding = 4) uniform U { float a, b; };
        layout(location = 0) in float x; layout(location = 0) out float y;
        void main() { y = a * b * x; }";
    let uniform = scratch.compile("uniform.frag", source);
    let shared = format!("libc_library{}", std::env::consts::DLL_SUFFIX);
    for library in ["libc_library.a", &shared] {
        let mut cc = scratch.command("cc");
        cc.args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", "optimize", "-I"]);
        cc.args([repository("include"), repository("tests/c/optimize.c"), BUILT.join(library)]);
        Run::of(cc.args(["-lpthread", "-ldl", "-lm"])).succeeds();
        let output = format!("{library}.spv");
        Run::of(scratch.command(scratch.path("optimize")).args(["in.spv", &output, &uniform]))
            .succeeds();
        assert_eq!(scratch.read(output), scratch.read("expected.spv"));
    }
}
