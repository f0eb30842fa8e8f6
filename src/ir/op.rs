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

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal ($($operand:expr),*) -> $result:expr;)*) => {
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
        }
    };
}

operations! {
    IAdd "iadd" (Same, Same) -> Int;
    ISub "isub" (Same, Same) -> Int;
    IMul "imul" (Same, Same) -> Int;
    INeg "ineg" (Same) -> Int;
    IAbs "iabs" (Same) -> Int;
    ISign "isign" (Same) -> Int;
    /// The upper half of the double-width product.
    UMulHi "umulhi" (Same, Same) -> Int;
    SMulHi "smulhi" (Same, Same) -> Int;
    UDiv "udiv" (Same, Same) -> Int;
    SDiv "sdiv" (Same, Same) -> Int;
    URem "urem" (Same, Same) -> Int;
    /// The sign follows the dividend.
    SRem "srem" (Same, Same) -> Int;
    /// The sign follows the divisor.
    SMod "smod" (Same, Same) -> Int;
    UMin "umin" (Same, Same) -> Int;
    UMax "umax" (Same, Same) -> Int;
    SMin "smin" (Same, Same) -> Int;
    SMax "smax" (Same, Same) -> Int;
    UClamp "uclamp" (Same, Same, Same) -> Int;
    SClamp "sclamp" (Same, Same, Same) -> Int;

    And "and" (Same, Same) -> Bits;
    Or "or" (Same, Same) -> Bits;
    Xor "xor" (Same, Same) -> Bits;
    Not "not" (Same) -> Bits;
    Shl "shl" (Same, I32) -> Int;
    LShr "lshr" (Same, I32) -> Int;
    AShr "ashr" (Same, I32) -> Int;
    /// Bitfield extract: base, offset, count.
    UBfe "ubfe" (Same, I32, I32) -> Int;
    SBfe "sbfe" (Same, I32, I32) -> Int;
    /// Bitfield insert: base, insert, offset, count.
    Bfi "bfi" (Same, Same, I32, I32) -> Int;
    /// A run of ones: count, offset, both modulo 32.
    BitMask "bitmask" (I32, I32) -> I32;
    /// The sum of the absolute differences of four bytes, plus an addend.
    Sad "sad" (I32, I32, I32) -> I32;
    BitCount "bitcount" (Same) -> Int;
    BitReverse "bitreverse" (Same) -> Int;
    /// This and the next two give -1 when there is no such bit.
    FindLsb "findlsb" (Same) -> Int;
    FindUMsb "findumsb" (Same) -> Int;
    FindSMsb "findsmsb" (Same) -> Int;

    IEq "ieq" (Bits, Bits) -> BOOL;
    INe "ine" (Bits, Bits) -> BOOL;
    ULt "ult" (Int, Int) -> BOOL;
    ULe "ule" (Int, Int) -> BOOL;
    SLt "slt" (Int, Int) -> BOOL;
    SLe "sle" (Int, Int) -> BOOL;
    /// Ordered comparisons are false for a NaN.
    FEq "feq" (Float, Float) -> BOOL;
    FNe "fne" (Float, Float) -> BOOL;
    FLt "flt" (Float, Float) -> BOOL;
    FLe "fle" (Float, Float) -> BOOL;
    /// Unordered comparisons are true for a NaN.
    FUEq "fueq" (Float, Float) -> BOOL;
    FUNe "fune" (Float, Float) -> BOOL;
    FULt "fult" (Float, Float) -> BOOL;
    FULe "fule" (Float, Float) -> BOOL;
    IsNan "isnan" (Float) -> BOOL;
    IsInf "isinf" (Float) -> BOOL;
    /// The arm that is not chosen may be undefined.
    Select "select" (BOOL, Same, Same) -> Any;

    ZExt "zext" (Int) -> Int;
    SExt "sext" (Int) -> Int;
    Trunc "trunc" (Int) -> Int;
    UToF "utof" (Int) -> Float;
    SToF "stof" (Int) -> Float;
    FToU "ftou" (Float) -> Int;
    FToS "ftos" (Float) -> Int;
    FConvert "fconvert" (Float) -> Float;
    Bitcast "bitcast" (Number) -> Number;
    QuantizeF16 "quantize-f16" (F32) -> F32;
    PackHalf "pack-half" (F32, F32) -> I32;
    PackUnorm16 "pack-unorm16" (F32, F32) -> I32;
    PackSnorm16 "pack-snorm16" (F32, F32) -> I32;
    PackUnorm8 "pack-unorm8" (F32, F32, F32, F32) -> I32;
    PackSnorm8 "pack-snorm8" (F32, F32, F32, F32) -> I32;
    /// Unpacking takes the word and a lane, which wraps at the lane count.
    UnpackHalf "unpack-half" (I32, I32) -> F32;
    UnpackUnorm16 "unpack-unorm16" (I32, I32) -> F32;
    UnpackSnorm16 "unpack-snorm16" (I32, I32) -> F32;
    UnpackUnorm8 "unpack-unorm8" (I32, I32) -> F32;
    UnpackSnorm8 "unpack-snorm8" (I32, I32) -> F32;

    FAdd "fadd" (Same, Same) -> Float;
    FSub "fsub" (Same, Same) -> Float;
    FMul "fmul" (Same, Same) -> Float;
    /// Zero times anything is +0.
    FMulLegacy "fmul-legacy" (Same, Same) -> Float;
    FDiv "fdiv" (Same, Same) -> Float;
    /// `1 / x`.
    FRcp "frcp" (Same) -> Float;
    /// The reference rounds once, but a device may round twice.
    Fma "fma" (Same, Same, Same) -> Float;
    FNeg "fneg" (Same) -> Float;
    FAbs "fabs" (Same) -> Float;
    /// The reference keeps the sign of a zero, and gives +0 for a NaN.
    FSign "fsign" (Same) -> Float;
    /// F forms may return either operand when one is a NaN. The reference returns the other.
    FMin "fmin" (Same, Same) -> Float;
    FMax "fmax" (Same, Same) -> Float;
    FClamp "fclamp" (Same, Same, Same) -> Float;
    /// `fmin(fmax(x, +0), 1)`.
    FSat "fsat" (Same) -> Float;
    /// N forms skip a NaN operand. In both families -0 is below +0.
    NMin "nmin" (Same, Same) -> Float;
    NMax "nmax" (Same, Same) -> Float;
    NClamp "nclamp" (Same, Same, Same) -> Float;
    NSat "nsat" (Same) -> Float;
    Floor "floor" (Same) -> Float;
    Ceil "ceil" (Same) -> Float;
    FTrunc "ftrunc" (Same) -> Float;
    /// A device may break ties either way. The reference rounds them to even.
    Round "round" (Same) -> Float;
    RoundEven "round-even" (Same) -> Float;
    Fract "fract" (Same) -> Float;
    /// `x - y * floor(x / y)`.
    FMod "fmod" (Same, Same) -> Float;
    /// `x - y * trunc(x / y)`.
    FRem "frem" (Same, Same) -> Float;
    /// `a + (b - a) * t`, or on a device `a * (1 - t) + b * t`.
    FMix "fmix" (Same, Same, Same) -> Float;
    /// Edge, then value: `x < edge ? 0 : 1`.
    Step "step" (Same, Same) -> Float;
    /// Two edges, then the value.
    SmoothStep "smoothstep" (Same, Same, Same) -> Float;
    Ldexp "ldexp" (Same, I32) -> Float;
    Sqrt "sqrt" (Same) -> Float;
    RSqrt "rsqrt" (Same) -> Float;
    Exp "exp" (Same) -> Float;
    Exp2 "exp2" (Same) -> Float;
    Log "log" (Same) -> Float;
    Log2 "log2" (Same) -> Float;
    Pow "pow" (Same, Same) -> Float;
    Sin "sin" (Same) -> Float;
    Cos "cos" (Same) -> Float;
    /// `sin(x * 2π)`, which is what hardware computes.
    SinTurns "sin-turns" (Same) -> Float;
    CosTurns "cos-turns" (Same) -> Float;
    Tan "tan" (Same) -> Float;
    Asin "asin" (Same) -> Float;
    Acos "acos" (Same) -> Float;
    Atan "atan" (Same) -> Float;
    Atan2 "atan2" (Same, Same) -> Float;
    Sinh "sinh" (Same) -> Float;
    Cosh "cosh" (Same) -> Float;
    Tanh "tanh" (Same) -> Float;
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
        use Op::*;
        matches!(
            self,
            IAdd | IMul
                | UMulHi
                | SMulHi
                | UMin
                | UMax
                | SMin
                | SMax
                | And
                | Or
                | Xor
                | Sad
                | IEq
                | INe
                | FEq
                | FNe
                | FUEq
                | FUNe
                | FAdd
                | FMul
                | FMulLegacy
                | Fma
                | FMin
                | FMax
                | NMin
                | NMax
        )
    }

    /// Whether some operands make running it undefined behaviour, so that it
    /// must stay under the branches that guard it.
    pub(crate) fn may_trap(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::SMod | Op::FToU | Op::FToS)
    }

    /// Whether Vulkan's SPIR-V can express it with this result type.
    pub(crate) fn is_in_vulkan(self, ty: Ty) -> bool {
        use Op::*;
        match self {
            BitMask | Sad | FMulLegacy => false,
            UBfe | SBfe | Bfi | BitCount | BitReverse | FindLsb | FindUMsb | FindSMsb => {
                ty == Ty::I32
            }
            Exp | Exp2 | Log | Log2 | Pow | Sin | Cos | SinTurns | CosTurns | Tan | Asin | Acos
            | Atan | Atan2 | Sinh | Cosh | Tanh => ty != Ty::F64,
            _ => true,
        }
    }

    /// Whether some defined operands give no defined result.
    pub(crate) fn is_partial(self) -> bool {
        use Op::*;
        self.may_trap()
            || matches!(
                self,
                Shl | LShr
                    | AShr
                    | UBfe
                    | SBfe
                    | Bfi
                    | UClamp
                    | SClamp
                    | FClamp
                    | NClamp
                    | FMod
                    | FRem
                    | SmoothStep
                    | Ldexp
                    | Pow
                    | Asin
                    | Acos
                    | Atan2
            )
    }
}

impl std::fmt::Display for Op {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.name())
    }
}
