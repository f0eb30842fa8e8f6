// Every value is a 32-bit word. These read one as a number, and write a number back.

pub fn float(word: u32) -> f32 {
    f32::from_bits(word)
}

pub fn wide(word: u32) -> f64 {
    float(word).into()
}

pub fn sint(word: u32) -> i64 {
    (word as i32).into()
}

pub fn word(number: f32) -> u32 {
    if number.is_nan() { 0x7fc0_0000 } else { number.to_bits() }
}

pub fn narrow(number: f64) -> u32 {
    word(number as f32)
}

pub fn log2_up(number: u32) -> u32 {
    32 - number.saturating_sub(1).leading_zeros()
}
