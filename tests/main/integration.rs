//! The recipes of `docs/integration.md`, run as they are written.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use crate::common::{Run, Scratch, repository};

/// The first block of the page that is in this language.
fn block(language: &str) -> String {
    let page = fs::read_to_string(repository("docs/integration.md")).unwrap();
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split("```").next().unwrap().to_owned()
}

fn shader(body: &str) -> String {
    format!(
        "#version 450
         #include \"tint.glsl\"
         layout(location = 0) flat in uint bits; layout(location = 0) out float shade;
         void main() {{ shade = TINT * min(float(bits & 255u), 300.0) {body}; }}"
    )
}

#[test]
fn cmake_follows_includes_and_keeps_namesakes_apart() {
    let scratch = Scratch::new();
    let head = "cmake_minimum_required(VERSION 3.21)\nproject(game NONE)\n";
    scratch.write("game/CMakeLists.txt", head.to_owned() + &block("cmake"));
    for (directory, body) in [("lighting", ""), ("water", "+ 9.5")] {
        scratch.write(&format!("game/{directory}/sky.frag"), shader(body));
        scratch.write(&format!("game/{directory}/tint.glsl"), "#define TINT 1.25\n");
    }
    let build =
        || Run::of(&mut scratch.shell("cmake -S game -B build && cmake --build build")).succeeds();
    let listing =
        |directory: &str| scratch.disassemble(&format!("build/shaders/{directory}/sky.frag.spv"));
    build();
    assert!(listing("water").contains(" 9.5") && !listing("lighting").contains(" 9.5"));
    assert!(!listing("lighting").contains("FMin"));

    scratch.write("game/lighting/tint.glsl", "#define TINT 7.75\n");
    // File times are too coarse to tell this write from the build.
    let include = File::options().write(true).open(scratch.path("game/lighting/tint.glsl"));
    include.unwrap().set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
    assert!(!build().contains("water"));
    assert!(listing("lighting").contains(" 7.75") && listing("water").contains(" 1.25"));
}

#[test]
fn the_lines_for_glslc_and_slang_give_optimized_modules() {
    let lines = block("sh");
    for compiler in ["glslc", "slangc"] {
        let scratch = Scratch::new();
        scratch.write("lit.slang", fs::read(repository("tests/inputs/lit.slang")).unwrap());
        scratch.write("lit.frag", shader(""));
        scratch.write("tint.glsl", "#define TINT 1.25\n");
        let recipe = lines.split("\n\n").find(|it| it.starts_with(compiler)).unwrap();
        Run::of(&mut scratch.shell(recipe)).succeeds();
        scratch.validate("lit.spv");
        assert!(!scratch.disassemble("lit.spv").contains("FMin"), "{compiler}");
    }
}

#[test]
fn slang_modules_keep_their_meaning() {
    let (scratch, source) = (Scratch::new(), repository("tests/inputs/lit.slang"));
    for debug in ["", "-g"] {
        let line = format!(
            "slangc '{}' -target spirv {debug} -o a.spv && satura opt a.spv -o b.spv && satura check a.spv b.spv",
            source.display()
        );
        assert!(Run::of(&mut scratch.shell(&line)).succeeds().starts_with("1 shader: 1 helped"));
    }
}
