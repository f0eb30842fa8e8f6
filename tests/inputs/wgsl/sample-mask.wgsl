@fragment fn main(@builtin(sample_mask) m: u32) -> @location(0) u32 { return m; }
