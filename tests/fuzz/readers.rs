//! Feeds libFuzzer's bytes to the reader that `SATURA_READER` names, and on through the optimizer.

#![no_main]

use std::sync::LazyLock;

use satura::{Optimizer, Options, RuleSet};

/// Something for the rules to work on.
const SHADER: &str = include_str!("shader.sx");

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("SATURA_READER").unwrap());
static OPTIMIZER: LazyLock<Optimizer> = LazyLock::new(Optimizer::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match READER.as_str() {
        "spirv" => spirv(bytes),
        "sx" => sx(&String::from_utf8_lossy(bytes)),
        _ => rules(&String::from_utf8_lossy(bytes)),
    }
});

fn spirv(bytes: &[u8]) {
    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    _ = OPTIMIZER.optimize_spirv(&words);
}

fn sx(text: &str) {
    if let Ok((printed, _)) = OPTIMIZER.optimize_text(text) {
        OPTIMIZER.optimize_text(&printed).expect("the output can be read");
    }
}

fn rules(text: &str) {
    if let Ok(rules) = RuleSet::parse("fuzzed.rules", text) {
        let mut options = Options::default();
        options.rules = rules;
        Optimizer::new(options).optimize_text(SHADER).expect("the shader is well formed");
    }
}
