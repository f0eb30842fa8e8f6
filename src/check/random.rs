//! Random numbers that are functions of their keys, so that no order of drawing matters.

/// Combines two numbers into one that looks random.
pub fn mix(a: u64, b: u64) -> u64 {
    let fold = |x: u64, y: u64| {
        let product = u128::from(x) * u128::from(y);
        product as u64 ^ (product >> 64) as u64
    };
    let first = fold(a ^ 0x2545_f491_4f6c_dd1d, 0x9e37_79b9_7f4a_7c15);
    fold(first.wrapping_add(b), 0xd6e8_feb8_6659_fd93)
}

/// A number in [0, 1) from the upper bits of `random`.
pub fn fraction(random: u64) -> f64 {
    (random >> 11) as f64 / (1u64 << 53) as f64
}

/// One of `choices`, by the upper bits of `random`.
pub fn pick<T: Copy>(random: u64, choices: &[T]) -> T {
    choices[(random >> 32) as usize % choices.len()]
}
