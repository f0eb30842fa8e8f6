//! Trees of every format, through `satura opt` and `satura check`.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use crate::common::{Scratch, improvable, repository, swap_byte_order};

const WGSL: &str = "
    @group(0) @binding(0) var<storage, read_write> o: array<u32, 4>;
    @compute @workgroup_size(1) fn main() { o[0] = min(o[1] & 7, 9); }";
const SX: &str = include_str!("../../corpus/sx/saturate.sx");

#[test]
fn spirv_is_known_by_its_magic_number_and_the_rest_is_counted() {
    let scratch = Scratch::new();
    let names = ["a.spv", "b.spirv", "c.spv.bin", "d.frag", "e"];
    names.iter().for_each(|name| scratch.write(&format!("in/{name}"), improvable(0)));
    scratch.write("in/e", swap_byte_order(&improvable(0)));
    scratch.write("in/source.frag", "#version 450");
    scratch.write("in/empty", "");
    for arguments in [&["opt", "in", "-o", "in/out"][..], &["check", "in", "in/out", "--runs=9"]] {
        let summary = scratch.satura(arguments).succeeds();
        assert!(summary.starts_with("5 shaders"), "{summary}");
        assert!(summary.contains("other files, skipped: 2\n"), "{summary}");
    }
    assert_eq!(scratch.list("in/out"), names);
}

#[test]
fn check_takes_every_format_and_goes_on_past_a_dangling_link() {
    let scratch = Scratch::new();
    scratch.write("in/a.wgsl", WGSL);
    scratch.write("in/b.sx", SX);
    scratch.satura(&["opt", "in", "-o", "out"]).succeeds();
    assert!(scratch.satura(&["check", "in", "out"]).succeeds().starts_with("2 shaders: 2 same"));

    symlink("nowhere", scratch.path("in/a-gone.spv")).unwrap();
    scratch.write("in/a.wgsl", WGSL.replace("& 7", "& 15"));
    let run = scratch.satura(&["check", "in", "out"]);
    assert!(run.stdout.contains("a.wgsl: DIFFERENT"), "{run:?}");
    assert!(run.stdout.contains("1 same, 1 different, 0 not judged, 1 not read"), "{run:?}");
    assert!(run.fails(1).contains("in/a-gone.spv: cannot read"));
}

#[test]
fn check_runs_text_within_its_ranges_and_names_what_differs() {
    let scratch = Scratch::new();
    let samples = repository("corpus/sx");
    scratch.satura(&["opt", samples.to_str().unwrap(), "-o", "out"]).succeeds();
    let summary = scratch.satura(&["check", samples.to_str().unwrap(), "out"]).succeeds();
    assert!(summary.contains(" 0 different, 0 not judged"), "{summary}");

    let looping = "(input n i32 :range 0 9) (input on bool) (jump head)
        (block head) (phi i i32 (entry 0) (body (iadd i 1)))
        (phi sum i32 (entry 0) (body (iadd sum (umin i LIMIT))))
        (branch (and on (ult i n)) body done)
        (block body) (jump head)
        (block done) (output total sum)";
    for limit in ["100", "8", "7"] {
        scratch.write(&format!("{limit}.sx"), looping.replace("LIMIT", limit));
    }
    scratch.satura(&["check", "100.sx", "8.sx"]).succeeds();
    let run = scratch.satura(&["check", "100.sx", "7.sx"]);
    assert!(run.stdout.contains("  total, in run") && run.stdout.contains("n = 9"), "{run:?}");
    run.fails(1);
}

#[test]
fn check_runs_the_operations_that_spirv_lacks_as_they_fold() {
    let scratch = Scratch::new();
    let outputs = "
        (output a (sad k 0x01ff2003 k)) (output b (bitmask k 35)) (output c (umulhi k k))
        (output d (smulhi k -5)) (output e (trunc:i8 k)) (output f (unpack-unorm8 k 6))
        (output g (fmul-legacy x 3.0)) (output h (fmul-legacy (fsub x x) inf)) (output i (frcp x))
        (output j (fsat x)) (output l (nsat (fneg x))) (output m (pack-half x x))
        (output n (floor (fmul (sin-turns x) 9.0))) (output p (floor (fmul (cos-turns x) 9.0)))";
    let inputs = "(input k i32 :range 123456789 123456789) (input x f32 :range 0.125 0.125)";
    scratch.write("run.sx", format!("{inputs} {outputs}"));
    scratch.write("folded.sx", format!("(let k 123456789) (let x 0.125) {outputs}"));
    scratch.satura(&["check", "folded.sx", "folded.sx"]).succeeds();
    scratch.satura(&["check", "run.sx", "folded.sx", "--float", "exact"]).succeeds();
}

#[test]
fn a_second_run_in_place_touches_nothing() {
    let scratch = Scratch::new();
    scratch.write("in/a.wgsl", WGSL);
    scratch.write("in/b.sx", SX);
    scratch.write("in/c.sx", "; Nothing to gain.\n(input x f32) (output y x)");
    scratch.write("d.wgsl", "@compute @workgroup_size(1) fn main() {}");
    scratch.satura(&["opt", "d.wgsl", "-o", "in/d.spv"]).succeeds();
    scratch.satura(&["opt", "in", "-o", "in"]).succeeds();
    assert!(scratch.read("in/c.sx").starts_with(b"; Nothing"));

    let stamp = |name: String| {
        let found = fs::metadata(scratch.path("in").join(name)).unwrap();
        (found.ino(), found.modified().unwrap())
    };
    let stamps = || scratch.list("in").into_iter().map(stamp).collect::<Vec<_>>();
    let before = stamps();
    assert!(scratch.satura(&["opt", "in", "-o", "in"]).succeeds().starts_with("4 shaders"));
    scratch.satura(&["opt", "in/a.spv", "in/a.wgsl", "-o", "in"]).succeeds();
    assert_eq!(stamps(), before);

    scratch.write("in/a.wgsl", WGSL.replace("& 7", "& 3"));
    scratch.satura(&["check", "in", "in"]).fails(1);
    scratch.satura(&["opt", "in", "-o", "in"]).succeeds();
    scratch.satura(&["check", "in", "in"]).succeeds();
}

#[test]
fn no_file_is_replaced_by_one_of_another_kind() {
    let scratch = Scratch::new();
    scratch.write("in/a.wgsl", WGSL);
    scratch.write("in/a.spv", improvable(0));
    scratch.write("in/b.sx", SX);
    scratch.write("in/source", WGSL);
    symlink("a.wgsl", scratch.path("in/link.bin")).unwrap();
    let before = scratch.tree("in");
    assert!(scratch.satura(&["opt", "in", "-o", "in"]).fails(2).contains("would both be written"));
    for (input, output, message) in [
        ("in/a.spv", "in/new.WGSL", "this name is for WGSL"),
        ("in/a.wgsl", "in/a.wgsl", "would replace its WGSL source"),
        ("in/a.spv", "in/link.bin", "this name is for WGSL"),
        ("in/b.sx", "in/a.spv", "the result is .sx text, and this name is for SPIR-V"),
        ("in/source", "in", "would replace its WGSL source"),
    ] {
        let errors = scratch.satura(&["opt", input, "-o", output]).fails(1);
        assert!(errors.contains(message), "{errors}");
    }
    assert_eq!(scratch.tree("in"), before);
}
