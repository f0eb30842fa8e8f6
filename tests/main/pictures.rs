//! Scenes that must draw the same on lavapipe after optimization. `tests/pictures/check` says how.

use std::process::Command;

use crate::common::{Run, repository};

fn draw(flags: &str) -> Run {
    let command = format!("'{}' opt {{in}} -o {{out}} {flags}", env!("CARGO_BIN_EXE_satura"));
    let (check, scenes) = (repository("tests/pictures/check"), repository("tests/pictures/scenes"));
    Run::of(Command::new(check).args(["--run", &command]).arg(scenes))
}

#[test]
fn every_scene_holds_by_default() {
    assert_eq!(draw("").succeeds(), "10 of 10 scenes hold\n");
}

#[test]
fn the_scenes_show_what_fast_floats_break() {
    let run = draw("--float fast");
    assert_eq!(run.status, Some(1), "{run:?}");
    for scene in ["decal_far", "modelview_far", "prepass_lequal"] {
        assert!(run.stdout.contains(scene), "{run:?}");
    }
}

#[test]
fn every_scene_holds_with_a_preshader() {
    assert_eq!(draw("--preshader 0:{binding}").succeeds(), "10 of 10 scenes hold\n");
}

#[test]
fn the_example_of_a_preshader_draws_the_same() {
    let mut example = Command::new(repository("examples/preshader/run"));
    let printed = Run::of(example.env("SATURA", env!("CARGO_BIN_EXE_satura"))).succeeds();
    assert_eq!(printed, "the pictures are the same\n");
}
