//! Every module is the same as itself.

use super::generate::{Audience, generate};
use super::tools::{load, repository, setting};
use crate::check::{Report, Settings, Tolerance, Verdict, check};
use crate::files;
use crate::spirv::Module;

fn against_itself(module: &Module, seed: u64) -> [Report; 3] {
    let settings = |float| Settings { float, runs: 40, seed, ..Settings::default() };
    [Tolerance::Exact, Tolerance::Module, Tolerance::Fast]
        .map(|float| check(module, module, &settings(float)))
}

/// `SATURA_CORPUS=DIR` adds another tree of shaders, not all of which need be judged.
#[test]
fn every_module_of_the_corpus_is_judged_the_same_as_itself() {
    let own = (repository("corpus"), Verdict::Same);
    let other = std::env::var_os("SATURA_CORPUS").map(|root| (root.into(), Verdict::NotJudged));
    for (root, worst) in [own].into_iter().chain(other) {
        let names: Vec<_> = files::walk(&root, &["spv"]).into_iter().map(Result::unwrap).collect();
        assert!(!names.is_empty(), "{root:?}");
        for name in names {
            for report in against_itself(&load(&root.join(&name)), 0) {
                assert!(report.verdict <= worst, "{name:?}: {report:?}");
            }
        }
    }
}

#[test]
fn every_generated_shader_is_the_same_as_itself() {
    let (first, count) = (setting("SATURA_SEED", 0), setting("SATURA_GENERATED", 500));
    let mut judged = 0;
    for seed in first..first + count {
        for report in against_itself(&generate(seed, Audience::Optimizer), seed) {
            assert_ne!(report.verdict, Verdict::Different, "seed {seed}: {report:?}");
            judged += u64::from(report.verdict == Verdict::Same);
        }
    }
    assert!(judged * 10 >= 3 * count * 9, "only {judged} were judged");
}
