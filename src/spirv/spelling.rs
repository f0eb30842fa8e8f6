//! Which SPIR-V instruction stands for which lane-wise operation.

use super::editor::Editor;
use super::{Glsl, Inst, Op as Spv};
use crate::ir::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Core(Spv),
    Extended(Glsl),
}

impl Spelling {
    /// The spelling of `inst`, and the position of its first argument.
    pub fn of(editor: &Editor, inst: &Inst) -> Option<(Self, usize)> {
        match inst.op {
            Spv::ExtInst if Some(inst.word(0)) == editor.glsl => {
                Some((Self::Extended(Glsl::from_u32(inst.word(1))?), 2))
            }
            Spv::ExtInst => None,
            op => Some((Self::Core(op), 0)),
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Core(op) => format!("Op{op:?}"),
            Self::Extended(op) => format!("{op:?}"),
        }
    }
}

macro_rules! spellings {
    (core { $($op:ident $core:ident,)* } extended { $($ext_op:ident $ext:ident,)* } other { $($other:pat_param),* }) => {
        /// The instruction for `op` on numbers, if there is one that takes the same operands.
        pub fn spelling(op: Op) -> Option<Spelling> {
            match op {
                $(Op::$op => Some(Spelling::Core(Spv::$core)),)*
                $(Op::$ext_op => Some(Spelling::Extended(Glsl::$ext)),)*
                $($other)|* => None,
            }
        }

        /// The inverse of [`spelling`].
        pub fn operation(spelling: Spelling) -> Option<Op> {
            match spelling {
                $(Spelling::Core(Spv::$core) => Some(Op::$op),)*
                $(Spelling::Extended(Glsl::$ext) => Some(Op::$ext_op),)*
                _ => None,
            }
        }
    };
}

spellings! {
    core {
        IAdd IAdd, ISub ISub, IMul IMul, INeg SNegate,
        UDiv UDiv, SDiv SDiv, URem UMod, SRem SRem, SMod SMod,
        And BitwiseAnd, Or BitwiseOr, Xor BitwiseXor, Not Not,
        Shl ShiftLeftLogical, LShr ShiftRightLogical, AShr ShiftRightArithmetic,
        UBfe BitFieldUExtract, SBfe BitFieldSExtract, Bfi BitFieldInsert,
        BitCount BitCount, BitReverse BitReverse,
        IEq IEqual, INe INotEqual, ULt ULessThan, ULe ULessThanEqual, SLt SLessThan, SLe SLessThanEqual,
        FEq FOrdEqual, FNe FOrdNotEqual, FLt FOrdLessThan, FLe FOrdLessThanEqual,
        FUEq FUnordEqual, FUNe FUnordNotEqual, FULt FUnordLessThan, FULe FUnordLessThanEqual,
        IsNan IsNan, IsInf IsInf, Select Select,
        ZExt UConvert, SExt SConvert, UToF ConvertUToF, SToF ConvertSToF, FToU ConvertFToU, FToS ConvertFToS,
        FConvert FConvert, Bitcast Bitcast, QuantizeF16 QuantizeToF16,
        FAdd FAdd, FSub FSub, FMul FMul, FDiv FDiv, FNeg FNegate, FMod FMod, FRem FRem,
    }
    extended {
        IAbs SAbs, ISign SSign, UMin UMin, UMax UMax, SMin SMin, SMax SMax, UClamp UClamp, SClamp SClamp,
        FindLsb FindILsb, FindUMsb FindUMsb, FindSMsb FindSMsb,
        PackHalf PackHalf2x16, PackUnorm16 PackUnorm2x16, PackSnorm16 PackSnorm2x16,
        PackUnorm8 PackUnorm4x8, PackSnorm8 PackSnorm4x8,
        UnpackHalf UnpackHalf2x16, UnpackUnorm16 UnpackUnorm2x16, UnpackSnorm16 UnpackSnorm2x16,
        UnpackUnorm8 UnpackUnorm4x8, UnpackSnorm8 UnpackSnorm4x8,
        Fma Fma, FAbs FAbs, FSign FSign, FMin FMin, FMax FMax, FClamp FClamp, NMin NMin, NMax NMax, NClamp NClamp,
        Floor Floor, Ceil Ceil, FTrunc Trunc, Round Round, RoundEven RoundEven, Fract Fract,
        FMix FMix, Step Step, SmoothStep SmoothStep, Ldexp Ldexp, Sqrt Sqrt, RSqrt InverseSqrt,
        Exp Exp, Exp2 Exp2, Log Log, Log2 Log2, Pow Pow, Sin Sin, Cos Cos, Tan Tan,
        Asin Asin, Acos Acos, Atan Atan, Atan2 Atan2, Sinh Sinh, Cosh Cosh, Tanh Tanh,
    }
    other {
        Op::Trunc, Op::UMulHi, Op::SMulHi, Op::FSat, Op::NSat, Op::FRcp, Op::SinTurns, Op::CosTurns,
        Op::BitMask, Op::Sad, Op::FMulLegacy
    }
}

/// The instructions for operations on booleans. Of two for one operation, the first is written.
pub const LOGICAL: [(Op, Spv); 6] = [
    (Op::And, Spv::LogicalAnd),
    (Op::Or, Spv::LogicalOr),
    (Op::Not, Spv::LogicalNot),
    (Op::IEq, Spv::LogicalEqual),
    (Op::INe, Spv::LogicalNotEqual),
    (Op::Xor, Spv::LogicalNotEqual),
];

/// The operation that a "greater" comparison is with its operands swapped.
pub fn mirrored(op: Spv) -> Option<Op> {
    Some(match op {
        Spv::UGreaterThan => Op::ULt,
        Spv::UGreaterThanEqual => Op::ULe,
        Spv::SGreaterThan => Op::SLt,
        Spv::SGreaterThanEqual => Op::SLe,
        Spv::FOrdGreaterThan => Op::FLt,
        Spv::FOrdGreaterThanEqual => Op::FLe,
        Spv::FUnordGreaterThan => Op::FULt,
        Spv::FUnordGreaterThanEqual => Op::FULe,
        _ => return None,
    })
}

/// How many floats an unpacking instruction gives.
pub fn unpacked_lanes(op: Op) -> Option<usize> {
    match op {
        Op::UnpackHalf | Op::UnpackUnorm16 | Op::UnpackSnorm16 => Some(2),
        Op::UnpackUnorm8 | Op::UnpackSnorm8 => Some(4),
        _ => None,
    }
}
