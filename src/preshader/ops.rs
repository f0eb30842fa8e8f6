//! The host's operations. Each is total, and is one text for the library and for generated Rust.
//!
//! Where a shader's result is undefined, they do what GPUs mostly do.

use serde::{Deserialize, Serialize};

use super::words::{float, log2_up, narrow, sint, wide, word};

macro_rules! operations {
    ($($op:ident($($arg:ident),*) $rust:expr, $c:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum HostOp {
            $($op,)*
        }

        impl HostOp {
            pub fn parameters(self) -> &'static [&'static str] {
                match self { $(Self::$op => &[$(stringify!($arg)),*],)* }
            }

            /// `None` for a wrong number of operands.
            pub fn apply(self, args: &[u32]) -> Option<u32> {
                match (self, args) {
                    $((Self::$op, &[$($arg),*]) => Some($rust),)*
                    _ => None,
                }
            }

            pub fn in_rust(self) -> &'static str {
                match self { $(Self::$op => stringify!($rust),)* }
            }

            /// `$` stands for the prefix of a helper's name.
            pub fn in_c(self) -> &'static str {
                match self { $(Self::$op => $c,)* }
            }
        }
    };
}

operations! {
    IAdd(a, b) a.wrapping_add(b), "a + b";
    ISub(a, b) a.wrapping_sub(b), "a - b";
    IMul(a, b) a.wrapping_mul(b), "a * b";
    UMulHi(a, b) ((u64::from(a) * u64::from(b)) >> 32) as u32, "(uint64_t)a * b >> 32";
    UDiv(a, b) a.checked_div(b).unwrap_or(u32::MAX), "b ? a / b : UINT32_MAX";
    SDiv(a, b) sint(a).checked_div(sint(b)).unwrap_or(-1) as u32, "b ? $sint(a) / $sint(b) : -1";
    And(a, b) a & b, "a & b";
    Or(a, b) a | b, "a | b";
    Xor(a, b) a ^ b, "a ^ b";
    Shl(a, b) a.wrapping_shl(b), "a << (b & 31)";
    LShr(a, b) a.wrapping_shr(b), "a >> (b & 31)";
    AShr(a, b) (sint(a) >> (b & 31)) as u32, "(uint64_t)$sint(a) >> (b & 31)";
    IEq(a, b) u32::from(a == b), "a == b";
    ULt(a, b) u32::from(a < b), "a < b";
    SLt(a, b) u32::from(sint(a) < sint(b)), "$sint(a) < $sint(b)";
    Select(a, b, c) if a != 0 { b } else { c }, "a ? b : c";
    Log2Up(a) log2_up(a), "$log2_up(a)";
    // The low word of Granlund and Montgomery's multiplier for a division by `a`.
    Multiplier(a) ((((1u64 << log2_up(a)) - u64::from(a)) << 32).checked_div(a.into()).unwrap_or(0) + 1) as u32,
        "a ? ((((uint64_t)1 << $log2_up(a)) - a) << 32) / a + 1 : 1";

    UToF(a) word(a as f32), "$word((float)a)";
    SToF(a) word(sint(a) as f32), "$word((float)$sint(a))";
    FToU(a) float(a) as u32, "$wide(a) > 0 ? fmin($wide(a), 4294967295.0) : 0";
    FToS(a) float(a) as i32 as u32,
        "$wide(a) == $wide(a) ? (int64_t)fmin(fmax($wide(a), -2147483648.0), 2147483647.0) : 0";
    FEq(a, b) u32::from(float(a) == float(b)), "$float(a) == $float(b)";
    FLt(a, b) u32::from(float(a) < float(b)), "$float(a) < $float(b)";
    FLe(a, b) u32::from(float(a) <= float(b)), "$float(a) <= $float(b)";

    FAdd(a, b) word(float(a) + float(b)), "$word($float(a) + $float(b))";
    FSub(a, b) word(float(a) - float(b)), "$word($float(a) - $float(b))";
    FMul(a, b) word(float(a) * float(b)), "$word($float(a) * $float(b))";
    FDiv(a, b) word(float(a) / float(b)), "$word($float(a) / $float(b))";
    Fma(a, b, c) word(float(a).mul_add(float(b), float(c))), "$word(fmaf($float(a), $float(b), $float(c)))";
    // These skip a NaN, and put -0 below +0.
    FMin(a, b) if float(a) == float(b) { a | b } else if float(a) < float(b) || float(b).is_nan() { a } else { b },
        "$float(a) == $float(b) ? a | b : $float(a) < $float(b) || $float(b) != $float(b) ? a : b";
    FMax(a, b) if float(a) == float(b) { a & b } else if float(a) > float(b) || float(b).is_nan() { a } else { b },
        "$float(a) == $float(b) ? a & b : $float(a) > $float(b) || $float(b) != $float(b) ? a : b";
    Floor(a) word(float(a).floor()), "$word(floorf($float(a)))";
    Ceil(a) word(float(a).ceil()), "$word(ceilf($float(a)))";
    Trunc(a) word(float(a).trunc()), "$word(truncf($float(a)))";
    Round(a) word(float(a).round_ties_even()), "$word(nearbyintf($float(a)))";
    Sqrt(a) word(float(a).sqrt()), "$word(sqrtf($float(a)))";
    RSqrt(a) narrow(1.0 / wide(a).sqrt()), "$narrow(1 / sqrt($wide(a)))";
    Exp(a) narrow(wide(a).exp()), "$narrow(exp($wide(a)))";
    Exp2(a) narrow(wide(a).exp2()), "$narrow(exp2($wide(a)))";
    Log(a) narrow(wide(a).ln()), "$narrow(log($wide(a)))";
    Log2(a) narrow(wide(a).log2()), "$narrow(log2($wide(a)))";
    Pow(a, b) narrow(wide(a).powf(wide(b))), "$narrow(pow($wide(a), $wide(b)))";
    Sin(a) narrow(wide(a).sin()), "$narrow(sin($wide(a)))";
    Cos(a) narrow(wide(a).cos()), "$narrow(cos($wide(a)))";
    Tan(a) narrow(wide(a).tan()), "$narrow(tan($wide(a)))";
    Asin(a) narrow(wide(a).asin()), "$narrow(asin($wide(a)))";
    Acos(a) narrow(wide(a).acos()), "$narrow(acos($wide(a)))";
    Atan(a) narrow(wide(a).atan()), "$narrow(atan($wide(a)))";
    Atan2(a, b) narrow(wide(a).atan2(wide(b))), "$narrow(atan2($wide(a), $wide(b)))";
    Tanh(a) narrow(wide(a).tanh()), "$narrow(tanh($wide(a)))";
}

impl HostOp {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}
