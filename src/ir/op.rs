//! The table of operations: names, types and algebraic properties.

use super::Ty;

/// What an operand or result may be. An operation has at most two type
/// variables: that of its result, and one that all "source" operands share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Fixed(Ty),
    /// An operand of the result's type.
    Same,
    Int,
    /// An integer or a boolean.
    Bits,
    Float,
    /// An integer or a float.
    Number,
    Any,
}

impl Slot {
    /// Whether `ty` fits. `Same` is for the caller to check.
    pub(crate) fn admits(self, ty: Ty) -> bool {
        match self {
            Slot::Fixed(fixed) => ty == fixed,
            Slot::Int => ty.is_int(),
            Slot::Bits => !ty.is_float(),
            Slot::Float => ty.is_float(),
            Slot::Number => ty != Ty::Bool,
            Slot::Same | Slot::Any => true,
        }
    }
}

const BOOL: Slot = Slot::Fixed(Ty::Bool);
const I32: Slot = Slot::Fixed(Ty::I32);
const F32: Slot = Slot::Fixed(Ty::F32);

/// What kind of work an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Arithmetic,
    /// A minimum, a maximum or a clamp.
    Limit,
    Bitwise,
    Shift,
    Bitfield,
    Compare,
    Choice,
    Convert,
    Pack,
    Unpack,
    /// Rounds a float to a whole number.
    Whole,
    /// A root, or a transcendental function.
    Elementary,
}

/// How operands may be reordered without changing a bit.
#[derive(PartialEq)]
enum Order {
    Ordered,
    /// The first two can be swapped.
    Commutes,
    /// It commutes, and a chain of it can be regrouped.
    Associates,
}

/// Whether all defined operands give a defined result.
#[derive(PartialEq)]
enum Domain {
    Total,
    Partial,
    /// Outside its domain, running it at all is undefined behaviour.
    Traps,
}

/// The widths of result at which Vulkan's SPIR-V can express it.
enum InVulkan {
    Always,
    UpTo32,
    At32,
    Never,
}

/// Every column is required, so a new operation has no default to be wrong.
macro_rules! operations {
    ($(
        $(#[$doc:meta])* $op:ident $name:literal ($($operand:expr),*) -> $result:expr,
        $family:ident $order:ident $domain:ident $vulkan:ident;
    )*) => {
        /// A pure scalar operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $op,)*
        }

        impl Op {
            pub(crate) const ALL: &'static [Op] = &[$(Op::$op),*];

            /// Its name in rules, targets and `.sx` text.
            pub fn name(self) -> &'static str {
                match self { $(Op::$op => $name,)* }
            }

            pub(crate) fn from_name(name: &str) -> Option<Op> {
                match name { $($name => Some(Op::$op),)* _ => None }
            }

            pub(crate) fn operands(self) -> &'static [Slot] {
                use Slot::*;
                match self { $(Op::$op => &[$($operand),*],)* }
            }

            pub(crate) fn result(self) -> Slot {
                use Slot::*;
                match self { $(Op::$op => $result,)* }
            }

            pub(crate) fn family(self) -> Family {
                match self { $(Op::$op => Family::$family,)* }
            }

            fn order(self) -> Order {
                match self { $(Op::$op => Order::$order,)* }
            }

            fn domain(self) -> Domain {
                match self { $(Op::$op => Domain::$domain,)* }
            }

            fn in_vulkan(self) -> InVulkan {
                match self { $(Op::$op => InVulkan::$vulkan,)* }
            }
        }
    };
}

operations! {
    IAdd "iadd" (Same, Same) -> Int,                           Arithmetic Associates Total   Always;
    ISub "isub" (Same, Same) -> Int,                           Arithmetic Ordered    Total   Always;
    IMul "imul" (Same, Same) -> Int,                           Arithmetic Associates Total   Always;
    INeg "ineg" (Same) -> Int,                                 Arithmetic Ordered    Total   Always;
    IAbs "iabs" (Same) -> Int,                                 Arithmetic Ordered    Total   Always;
    ISign "isign" (Same) -> Int,                               Arithmetic Ordered    Total   Always;
    /// The upper half of the double-width product.
    UMulHi "umulhi" (Same, Same) -> Int,                       Arithmetic Commutes   Total   Always;
    SMulHi "smulhi" (Same, Same) -> Int,                       Arithmetic Commutes   Total   Always;
    UDiv "udiv" (Same, Same) -> Int,                           Arithmetic Ordered    Traps   Always;
    SDiv "sdiv" (Same, Same) -> Int,                           Arithmetic Ordered    Traps   Always;
    URem "urem" (Same, Same) -> Int,                           Arithmetic Ordered    Traps   Always;
    /// The sign follows the dividend.
    SRem "srem" (Same, Same) -> Int,                           Arithmetic Ordered    Traps   Always;
    /// The sign follows the divisor.
    SMod "smod" (Same, Same) -> Int,                           Arithmetic Ordered    Traps   Always;
    UMin "umin" (Same, Same) -> Int,                           Limit      Associates Total   Always;
    UMax "umax" (Same, Same) -> Int,                           Limit      Associates Total   Always;
    SMin "smin" (Same, Same) -> Int,                           Limit      Associates Total   Always;
    SMax "smax" (Same, Same) -> Int,                           Limit      Associates Total   Always;
    UClamp "uclamp" (Same, Same, Same) -> Int,                 Limit      Ordered    Partial Always;
    SClamp "sclamp" (Same, Same, Same) -> Int,                 Limit      Ordered    Partial Always;

    And "and" (Same, Same) -> Bits,                            Bitwise    Associates Total   Always;
    Or "or" (Same, Same) -> Bits,                              Bitwise    Associates Total   Always;
    Xor "xor" (Same, Same) -> Bits,                            Bitwise    Associates Total   Always;
    Not "not" (Same) -> Bits,                                  Bitwise    Ordered    Total   Always;
    Shl "shl" (Same, I32) -> Int,                              Shift      Ordered    Partial Always;
    LShr "lshr" (Same, I32) -> Int,                            Shift      Ordered    Partial Always;
    AShr "ashr" (Same, I32) -> Int,                            Shift      Ordered    Partial Always;
    /// Bitfield extract: base, offset, count.
    UBfe "ubfe" (Same, I32, I32) -> Int,                       Bitfield   Ordered    Partial At32;
    SBfe "sbfe" (Same, I32, I32) -> Int,                       Bitfield   Ordered    Partial At32;
    /// Bitfield insert: base, insert, offset, count.
    Bfi "bfi" (Same, Same, I32, I32) -> Int,                   Bitfield   Ordered    Partial At32;
    /// A run of ones: count, offset, both modulo 32.
    BitMask "bitmask" (I32, I32) -> I32,                       Bitwise    Ordered    Total   Never;
    /// The sum of the absolute differences of four bytes, plus an addend.
    Sad "sad" (I32, I32, I32) -> I32,                          Arithmetic Commutes   Total   Never;
    BitCount "bitcount" (Same) -> Int,                         Bitwise    Ordered    Total   At32;
    BitReverse "bitreverse" (Same) -> Int,                     Bitwise    Ordered    Total   At32;
    /// This and the next two give -1 when there is no such bit.
    FindLsb "findlsb" (Same) -> Int,                           Bitwise    Ordered    Total   At32;
    FindUMsb "findumsb" (Same) -> Int,                         Bitwise    Ordered    Total   At32;
    FindSMsb "findsmsb" (Same) -> Int,                         Bitwise    Ordered    Total   At32;

    IEq "ieq" (Bits, Bits) -> BOOL,                            Compare    Commutes   Total   Always;
    INe "ine" (Bits, Bits) -> BOOL,                            Compare    Commutes   Total   Always;
    ULt "ult" (Int, Int) -> BOOL,                              Compare    Ordered    Total   Always;
    ULe "ule" (Int, Int) -> BOOL,                              Compare    Ordered    Total   Always;
    SLt "slt" (Int, Int) -> BOOL,                              Compare    Ordered    Total   Always;
    SLe "sle" (Int, Int) -> BOOL,                              Compare    Ordered    Total   Always;
    /// Ordered comparisons are false for a NaN.
    FEq "feq" (Float, Float) -> BOOL,                          Compare    Commutes   Total   Always;
    FNe "fne" (Float, Float) -> BOOL,                          Compare    Commutes   Total   Always;
    FLt "flt" (Float, Float) -> BOOL,                          Compare    Ordered    Total   Always;
    FLe "fle" (Float, Float) -> BOOL,                          Compare    Ordered    Total   Always;
    /// Unordered comparisons are true for a NaN.
    FUEq "fueq" (Float, Float) -> BOOL,                        Compare    Commutes   Total   Always;
    FUNe "fune" (Float, Float) -> BOOL,                        Compare    Commutes   Total   Always;
    FULt "fult" (Float, Float) -> BOOL,                        Compare    Ordered    Total   Always;
    FULe "fule" (Float, Float) -> BOOL,                        Compare    Ordered    Total   Always;
    IsNan "isnan" (Float) -> BOOL,                             Compare    Ordered    Total   Always;
    IsInf "isinf" (Float) -> BOOL,                             Compare    Ordered    Total   Always;
    /// The arm that is not chosen may be undefined.
    Select "select" (BOOL, Same, Same) -> Any,                 Choice     Ordered    Total   Always;

    ZExt "zext" (Int) -> Int,                                  Convert    Ordered    Total   Always;
    SExt "sext" (Int) -> Int,                                  Convert    Ordered    Total   Always;
    Trunc "trunc" (Int) -> Int,                                Convert    Ordered    Total   Always;
    UToF "utof" (Int) -> Float,                                Convert    Ordered    Total   Always;
    SToF "stof" (Int) -> Float,                                Convert    Ordered    Total   Always;
    FToU "ftou" (Float) -> Int,                                Convert    Ordered    Traps   Always;
    FToS "ftos" (Float) -> Int,                                Convert    Ordered    Traps   Always;
    FConvert "fconvert" (Float) -> Float,                      Convert    Ordered    Total   Always;
    Bitcast "bitcast" (Number) -> Number,                      Convert    Ordered    Total   Always;
    QuantizeF16 "quantize-f16" (F32) -> F32,                   Arithmetic Ordered    Total   Always;
    PackHalf "pack-half" (F32, F32) -> I32,                    Pack       Ordered    Total   Always;
    PackUnorm16 "pack-unorm16" (F32, F32) -> I32,              Pack       Ordered    Total   Always;
    PackSnorm16 "pack-snorm16" (F32, F32) -> I32,              Pack       Ordered    Total   Always;
    PackUnorm8 "pack-unorm8" (F32, F32, F32, F32) -> I32,      Pack       Ordered    Total   Always;
    PackSnorm8 "pack-snorm8" (F32, F32, F32, F32) -> I32,      Pack       Ordered    Total   Always;
    /// Unpacking takes the word and a lane, which wraps at the lane count.
    UnpackHalf "unpack-half" (I32, I32) -> F32,                Unpack     Ordered    Total   Always;
    UnpackUnorm16 "unpack-unorm16" (I32, I32) -> F32,          Unpack     Ordered    Total   Always;
    UnpackSnorm16 "unpack-snorm16" (I32, I32) -> F32,          Unpack     Ordered    Total   Always;
    UnpackUnorm8 "unpack-unorm8" (I32, I32) -> F32,            Unpack     Ordered    Total   Always;
    UnpackSnorm8 "unpack-snorm8" (I32, I32) -> F32,            Unpack     Ordered    Total   Always;

    FAdd "fadd" (Same, Same) -> Float,                         Arithmetic Commutes   Total   Always;
    FSub "fsub" (Same, Same) -> Float,                         Arithmetic Ordered    Total   Always;
    FMul "fmul" (Same, Same) -> Float,                         Arithmetic Commutes   Total   Always;
    /// Zero times anything is +0.
    FMulLegacy "fmul-legacy" (Same, Same) -> Float,            Arithmetic Commutes   Total   Never;
    FDiv "fdiv" (Same, Same) -> Float,                         Arithmetic Ordered    Total   Always;
    /// `1 / x`.
    FRcp "frcp" (Same) -> Float,                               Arithmetic Ordered    Total   Always;
    /// The reference rounds once, but a device may round twice.
    Fma "fma" (Same, Same, Same) -> Float,                     Arithmetic Commutes   Total   Always;
    FNeg "fneg" (Same) -> Float,                               Arithmetic Ordered    Total   Always;
    FAbs "fabs" (Same) -> Float,                               Arithmetic Ordered    Total   Always;
    /// The reference keeps the sign of a zero, and gives +0 for a NaN.
    FSign "fsign" (Same) -> Float,                             Arithmetic Ordered    Total   Always;
    /// F forms may return either operand when one is a NaN. The reference returns the other.
    FMin "fmin" (Same, Same) -> Float,                         Limit      Associates Total   Always;
    FMax "fmax" (Same, Same) -> Float,                         Limit      Associates Total   Always;
    FClamp "fclamp" (Same, Same, Same) -> Float,               Limit      Ordered    Partial Always;
    /// `fmin(fmax(x, +0), 1)`.
    FSat "fsat" (Same) -> Float,                               Limit      Ordered    Total   Always;
    /// N forms skip a NaN operand. In both families -0 is below +0.
    NMin "nmin" (Same, Same) -> Float,                         Limit      Associates Total   Always;
    NMax "nmax" (Same, Same) -> Float,                         Limit      Associates Total   Always;
    NClamp "nclamp" (Same, Same, Same) -> Float,               Limit      Ordered    Partial Always;
    NSat "nsat" (Same) -> Float,                               Limit      Ordered    Total   Always;
    Floor "floor" (Same) -> Float,                             Whole      Ordered    Total   Always;
    Ceil "ceil" (Same) -> Float,                               Whole      Ordered    Total   Always;
    FTrunc "ftrunc" (Same) -> Float,                           Whole      Ordered    Total   Always;
    /// A device may break ties either way. The reference rounds them to even.
    Round "round" (Same) -> Float,                             Whole      Ordered    Total   Always;
    RoundEven "round-even" (Same) -> Float,                    Whole      Ordered    Total   Always;
    Fract "fract" (Same) -> Float,                             Arithmetic Ordered    Total   Always;
    /// `x - y * floor(x / y)`.
    FMod "fmod" (Same, Same) -> Float,                         Arithmetic Ordered    Partial Always;
    /// `x - y * trunc(x / y)`.
    FRem "frem" (Same, Same) -> Float,                         Arithmetic Ordered    Partial Always;
    /// `a + (b - a) * t`, or on a device `a * (1 - t) + b * t`.
    FMix "fmix" (Same, Same, Same) -> Float,                   Arithmetic Ordered    Total   Always;
    /// Edge, then value: `x < edge ? 0 : 1`.
    Step "step" (Same, Same) -> Float,                         Arithmetic Ordered    Total   Always;
    /// Two edges, then the value.
    SmoothStep "smoothstep" (Same, Same, Same) -> Float,       Arithmetic Ordered    Partial Always;
    Ldexp "ldexp" (Same, I32) -> Float,                        Arithmetic Ordered    Partial Always;
    Sqrt "sqrt" (Same) -> Float,                               Elementary Ordered    Total   Always;
    RSqrt "rsqrt" (Same) -> Float,                             Elementary Ordered    Total   Always;
    Exp "exp" (Same) -> Float,                                 Elementary Ordered    Total   UpTo32;
    Exp2 "exp2" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
    Log "log" (Same) -> Float,                                 Elementary Ordered    Total   UpTo32;
    Log2 "log2" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
    Pow "pow" (Same, Same) -> Float,                           Elementary Ordered    Partial UpTo32;
    Sin "sin" (Same) -> Float,                                 Elementary Ordered    Total   UpTo32;
    Cos "cos" (Same) -> Float,                                 Elementary Ordered    Total   UpTo32;
    /// `sin(x * 2π)`, which is what hardware computes.
    SinTurns "sin-turns" (Same) -> Float,                      Elementary Ordered    Total   UpTo32;
    CosTurns "cos-turns" (Same) -> Float,                      Elementary Ordered    Total   UpTo32;
    Tan "tan" (Same) -> Float,                                 Elementary Ordered    Total   UpTo32;
    Asin "asin" (Same) -> Float,                               Elementary Ordered    Partial UpTo32;
    Acos "acos" (Same) -> Float,                               Elementary Ordered    Partial UpTo32;
    Atan "atan" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
    Atan2 "atan2" (Same, Same) -> Float,                       Elementary Ordered    Partial UpTo32;
    Sinh "sinh" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
    Cosh "cosh" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
    Tanh "tanh" (Same) -> Float,                               Elementary Ordered    Total   UpTo32;
}

impl Op {
    /// Whether this operation can make a `result` from `operands`.
    pub(crate) fn accepts(self, result: Ty, operands: &[Ty]) -> bool {
        let mut source = None;
        let fit = operands.len() == self.operands().len()
            && self.result().admits(result)
            && self.operands().iter().zip(operands).all(|(slot, &ty)| match slot {
                Slot::Same => ty == result,
                Slot::Fixed(fixed) => ty == *fixed,
                _ => slot.admits(ty) && ty == *source.get_or_insert(ty),
            });
        let from = source.unwrap_or(result);
        fit && match self {
            Op::ZExt | Op::SExt => from.width() < result.width(),
            Op::Trunc => from.width() > result.width(),
            Op::FConvert => from != result,
            Op::Bitcast => from != result && from.width() == result.width(),
            _ => true,
        }
    }

    /// Every result type and list of operand types that it accepts, made from `types`.
    pub(crate) fn signatures(self, types: &[Ty]) -> Vec<(Ty, Vec<Ty>)> {
        let mut all = Vec::new();
        for (&source, &result) in types.iter().flat_map(|a| types.iter().map(move |b| (a, b))) {
            let pick = |slot: &Slot| match *slot {
                Slot::Same => result,
                Slot::Fixed(ty) => ty,
                _ => source,
            };
            let signature = (result, self.operands().iter().map(pick).collect::<Vec<_>>());
            if self.accepts(result, &signature.1) && !all.contains(&signature) {
                all.push(signature);
            }
        }
        all
    }

    /// Whether its operands leave its result type open.
    pub(crate) fn is_conversion(self) -> bool {
        !matches!(self.result(), Slot::Fixed(_)) && !self.operands().contains(&Slot::Same)
    }

    /// The result type, unless this is a conversion, which must be told.
    pub(crate) fn infer(self, operands: &[Ty]) -> Option<Ty> {
        match self.result() {
            Slot::Fixed(ty) => Some(ty),
            _ => {
                operands.get(self.operands().iter().position(|&slot| slot == Slot::Same)?).copied()
            }
        }
    }

    /// Whether the first two operands can be swapped.
    pub(crate) fn commutes(self) -> bool {
        self.order() != Order::Ordered
    }

    pub(crate) fn associates(self) -> bool {
        self.order() == Order::Associates
    }

    /// Whether it must stay under the branches that guard it.
    pub(crate) fn may_trap(self) -> bool {
        self.domain() == Domain::Traps
    }

    /// Whether some defined operands give no defined result.
    pub(crate) fn is_partial(self) -> bool {
        self.domain() != Domain::Total
    }

    /// Whether Vulkan's SPIR-V can express it with this result type.
    pub(crate) fn is_in_vulkan(self, ty: Ty) -> bool {
        match self.in_vulkan() {
            InVulkan::Always => true,
            InVulkan::UpTo32 => ty.width() <= 32,
            InVulkan::At32 => ty.width() == 32,
            InVulkan::Never => false,
        }
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Const, evaluate};

    /// Calls `visit` on each list of awkward values of these types.
    fn for_operands(types: &[Ty], mut visit: impl FnMut(&[Const])) {
        let floats = [0.0, -0.0, 1.0, -3.0, 0.1, 3e38, f64::NAN];
        let ints = [0, 1, 3, 31, 1000, 1 << 31, u64::MAX];
        for choice in 0..ints.len().pow(types.len() as u32) {
            let pick = |(place, &ty): (u32, &Ty)| match choice / 7usize.pow(place) % 7 {
                at if ty.is_float() => Const::float(ty, floats[at]),
                at => Const::new(ty, ints[at]),
            };
            visit(&Vec::from_iter((0..).zip(types).map(pick)));
        }
    }

    #[test]
    fn each_row_agrees_with_the_evaluator() {
        let same = |a: Option<Const>, b| a == b || a.zip(b).is_some_and(|(a, b)| a.same(b));
        for &op in Op::ALL {
            let (mut commutes, mut is_partial) = (op.operands().len() > 1, false);
            for (ty, types) in op.signatures(&Ty::ALL) {
                let run = |args: &[Const]| evaluate(op, ty, args);
                for_operands(&types, |args| {
                    is_partial |= run(args).is_none();
                    commutes = commutes
                        && types[0] == types[1]
                        && same(run(args), run(&[&[args[1], args[0]], &args[2..]].concat()));
                });
                if op.associates() {
                    for_operands(&[ty; 3], |v| {
                        let left = run(&[run(&v[..2]).unwrap(), v[2]]);
                        assert!(same(left, run(&[v[0], run(&v[1..]).unwrap()])), "{op} {v:?}");
                    });
                }
            }
            assert!(commutes || !op.commutes(), "{op}");
            assert_eq!(op.is_partial(), is_partial, "{op}");
        }
    }
}
