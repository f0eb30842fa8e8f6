//! The Rust interface for SPIR-V.

use std::thread;

use satura::{Assumptions, Error, FloatMode, Optimizer, Options, Target};

use crate::common::{Scratch, improvable};

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

#[test]
fn threads_share_an_optimizer_and_get_what_the_command_writes() {
    const ASSUMED: &str = "[[texture]]\nname = 'albedo'\nunorm = true";
    let scratch = Scratch::new();
    scratch.write("assume.toml", ASSUMED);
    (0..3).for_each(|variant| scratch.write(&format!("in/{variant}.spv"), improvable(variant)));
    let line = "opt in -o out --target gcn5 --without bfe --float exact --effort 1 \
                --assume assume.toml --strip-debug";
    scratch.satura(&line.split_whitespace().collect::<Vec<_>>()).succeeds();

    let mut options = Options::default();
    options.target = Target::builtin("gcn5").and_then(|target| target.without("bfe")).unwrap();
    options.assumptions = Assumptions::parse(ASSUMED).unwrap();
    (options.float, options.effort, options.strip_debug) = (FloatMode::Exact, 1, true);
    let (optimizer, scratch) = (&Optimizer::new(options), &scratch);
    thread::scope(|scope| {
        for variant in 0..3 {
            scope.spawn(move || {
                let (optimized, _) =
                    optimizer.optimize_spirv(&words(&improvable(variant))).unwrap();
                assert_eq!(optimized, words(&scratch.read(format!("out/{variant}.spv"))));
            });
        }
    });
}

#[test]
fn bad_input_is_an_error_that_says_where() {
    let optimizer = Optimizer::default();
    let error = optimizer.optimize_spirv(&words(&improvable(0))[..3]).unwrap_err();
    assert!(matches!(error, Error::Spirv(cause) if cause == "byte 12: the module is cut off"));
    let error = optimizer.optimize_text("(input x f32)\n(output y z)").unwrap_err();
    assert!(matches!(error, Error::Text(cause) if (cause.line(), cause.column()) == (2, 11)));
}
