//! The cache, duplicates, shards and the corpus.

use std::process::Stdio;

use crate::common::{SATURA, Scratch, improvable, repository};

fn two_shaders() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/a.spv", improvable(0));
    scratch.write("in/b.spv", improvable(1));
    scratch
}

/// Optimizes `in` into `out`, and returns how many shaders came from the cache.
fn cached(scratch: &Scratch, options: &[&str]) -> u64 {
    let arguments = [&["opt", "in", "-o", "out", "--cache", "cache"], options].concat();
    let summary = scratch.satura(&arguments).succeeds();
    let count = summary.lines().find_map(|line| line.strip_prefix("from the cache: "));
    count.map_or(0, |count| count.parse().unwrap())
}

#[test]
fn the_corpus_is_valid_and_the_same_on_any_number_of_threads() {
    let (scratch, corpus) = (Scratch::new(), repository("corpus"));
    let corpus = corpus.to_str().unwrap();
    for jobs in ["1", "2"] {
        let report = format!("{jobs}.json");
        scratch.satura(&["opt", corpus, "-o", jobs, "-j", jobs, "--report", &report]).succeeds();
    }
    assert_eq!(scratch.tree("1"), scratch.tree("2"));
    assert_eq!(scratch.read("1.json"), scratch.read("2.json"));
    let modules = scratch.list("1").into_iter().filter(|name| name.ends_with(".spv"));
    assert!(modules.inspect(|name| scratch.validate(&format!("1/{name}"))).count() >= 30);

    // By default, what feeds a position is not lifted.
    scratch.satura(&["opt", corpus, "-o", "3", "--float", "fast", "--report", "3.json"]).succeeds();
    let totals = &scratch.json("3.json")["totals"];
    assert!(totals["lifted_percent"].as_f64().unwrap() >= 90.0, "{totals}");
    let totals = &scratch.json("1.json")["totals"];
    assert!(totals["cost"]["total_percent"].as_f64().unwrap() < 0.0, "{totals}");
    assert!(totals["bytes"]["total_percent"].as_f64().unwrap() <= 0.0, "{totals}");
    assert_eq!(totals["contradictions"], 0);
    let measured =
        scratch.satura(&["measure", corpus, "1", "--gpu", "navi21", "--json"]).succeeds();
    let measured: serde_json::Value = serde_json::from_str(&measured).unwrap();
    assert!(measured["statistics"]["VALU"]["geomean_percent"].as_f64().unwrap() < 0.0);
}

#[test]
fn a_cached_run_gives_the_same_files_and_report() {
    let scratch = two_shaders();
    assert_eq!(cached(&scratch, &["--report", "first.json"]), 0);
    let first = scratch.tree("out");
    std::fs::remove_dir_all(scratch.path("out")).unwrap();
    assert_eq!(cached(&scratch, &["--report", "second.json"]), 2);
    assert_eq!(scratch.tree("out"), first);
    assert_eq!(scratch.read("second.json"), scratch.read("first.json"));
    scratch.write("in/b.spv", improvable(2));
    assert_eq!(cached(&scratch, &[]), 1);
}

#[test]
fn whatever_can_change_a_result_misses_the_cache() {
    let scratch = two_shaders();
    let target = std::fs::read_to_string(repository("targets/rdna2.toml")).unwrap();
    let files = [
        ("--target", "target.toml", "target.toml", target + "\n#"),
        ("--assume", "assume.toml", "assume.toml", "#".into()),
        ("--rules", "rules", "rules/a.rules", "(rule mine (iadd ?x 0) ?x) ;".into()),
    ];
    let misses_then_hits = |options: &[&str]| {
        assert_eq!([cached(&scratch, options), cached(&scratch, options)], [0, 2], "{options:?}");
    };
    misses_then_hits(&[]);
    for option in [
        "--float=exact",
        "--without=bfe",
        "--target=generic",
        "--strip-debug",
        "--keep-if-better",
        "--keep-y",
        "--no-bounds-checks",
        "--override=a=1",
        "--override=a=2",
    ] {
        misses_then_hits(&[option]);
    }
    for (option, argument, file, text) in files {
        for edit in ["first", "second"] {
            scratch.write(file, format!("{text} {edit}\n"));
            misses_then_hits(&[option, argument]);
        }
    }
}

#[test]
fn damaged_cache_entries_are_made_again() {
    let scratch = two_shaders();
    cached(&scratch, &[]);
    let first = scratch.tree("out");
    let [(cut, whole), (flipped, mut bytes)] = scratch.tree("cache").try_into().unwrap();
    scratch.write(&format!("cache/{cut}"), &whole[..whole.len() / 2]);
    *bytes.last_mut().unwrap() ^= 1;
    scratch.write(&format!("cache/{flipped}"), bytes);
    assert_eq!(cached(&scratch, &[]), 0);
    assert_eq!(scratch.tree("out"), first);
    assert_eq!(cached(&scratch, &[]), 2);
}

#[test]
fn runs_at_once_and_killed_runs_share_a_cache() {
    let scratch = two_shaders();
    scratch.satura(&["opt", "in", "-o", "expected"]).succeeds();
    let start = |output| {
        let mut command = scratch.command(SATURA);
        command.args(["opt", "in", "-o", output, "--cache", "cache"]).stdout(Stdio::null());
        command.spawn().unwrap()
    };
    let [mut killed, mut left, mut right] = ["killed", "left", "right"].map(start);
    assert!(left.wait().unwrap().success());
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert!(right.wait().unwrap().success());
    assert_eq!(cached(&scratch, &[]), 2);
    for output in ["left", "right", "out"] {
        assert_eq!(scratch.tree(output), scratch.tree("expected"));
    }
}

#[test]
fn duplicates_are_optimized_once() {
    let scratch = two_shaders();
    scratch.write("in/copies/a.spv", improvable(0));
    // The same size as `a.spv`, with another generator word.
    let mut similar = improvable(0);
    similar[8] ^= 1;
    scratch.write("in/similar.spv", similar);
    let summary = scratch.satura(&["opt", "in", "-o", "out"]).succeeds();
    assert!(summary.starts_with("4 shaders: 4 helped"), "{summary}");
    assert!(summary.ends_with("duplicates of another input: 1\n"), "{summary}");
    assert_eq!(scratch.read("out/copies/a.spv"), scratch.read("out/a.spv"));
}

#[test]
fn merged_shards_equal_one_run() {
    let scratch = two_shaders();
    scratch.write("in/sub/c.spv", improvable(2));
    scratch.write("in/sub/d.spv", improvable(0));
    scratch.write("in/z.spv", "");
    scratch.satura(&["opt", "in", "-o", "whole", "--report", "whole.json"]).fails(1);
    for (index, status) in [(1, 0), (2, 1), (3, 0)] {
        let (shard, report) = (format!("{index}/3"), format!("{index}.json"));
        scratch
            .satura(&["opt", "in", "-o", "parts", "--shard", &shard, "--report", &report])
            .fails(status);
    }
    assert_eq!(scratch.tree("parts"), scratch.tree("whole"));
    scratch.satura(&["report", "3.json", "1.json", "2.json", "-o", "merged.json"]).succeeds();
    assert_eq!(scratch.read("merged.json"), scratch.read("whole.json"));

    let warnings = scratch.satura(&["report", "1.json", "3.json", "-o", "some.json"]).fails(0);
    assert!(warnings.contains("shard 2/3 is missing"), "{warnings}");
    scratch.satura(&["report", "some.json", "2.json", "-o", "merged.json"]).succeeds();
    assert_eq!(scratch.read("merged.json"), scratch.read("whole.json"));

    let empty = scratch.satura(&["opt", "in", "-o", "none", "--shard", "9/9"]).succeeds();
    assert!(empty.starts_with("0 shaders"));
}
