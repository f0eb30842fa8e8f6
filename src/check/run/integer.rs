//! What the operations on integers and booleans compute.

use crate::check::cell::Scalar;
use crate::check::program::Operation;
use crate::spirv::{Glsl, Op};

/// An operation on scalars of one kind.
pub enum Computed<T> {
    Value(T),
    UndefinedValue,
    UndefinedBehaviour,
    /// The operation is of another kind.
    Unknown,
}

impl<T> From<Option<T>> for Computed<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::UndefinedValue, Self::Value)
    }
}

/// The result before it is cut to its width. `ty` is the type of the first operand.
#[inline]
pub fn compute(operation: Operation, ty: Scalar, [a, b, c, d]: [u64; 4]) -> Computed<u64> {
    let (sa, sb) = (ty.signed(a), ty.signed(b));
    let width = u64::from(ty.width);
    let op = match operation {
        Operation::Core(op) => op,
        Operation::Glsl(op) => return extended(op, ty, [a, b, c]),
    };
    let field = |offset: u64, count: u64| offset.saturating_add(count) <= width;
    let ones = |count: u64| u64::MAX.checked_shr(64 - count as u32).unwrap_or(0);
    Computed::Value(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::SNegate => a.wrapping_neg(),
        Op::UDiv | Op::UMod if b == 0 => return Computed::UndefinedBehaviour,
        Op::SDiv | Op::SRem | Op::SMod if sb == 0 || sb == -1 && sa == ty.signed(ty.sign_bit()) => {
            return Computed::UndefinedBehaviour;
        }
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => (sa / sb) as u64,
        Op::SRem => (sa % sb) as u64,
        Op::SMod => ((i128::from(sa % sb) + i128::from(sb)) % i128::from(sb)) as u64,
        // These four give the second member of their result.
        Op::IAddCarry => (a.wrapping_add(b) & ty.mask() < a).into(),
        Op::ISubBorrow => (a < b).into(),
        Op::UMulExtended => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulExtended => ((i128::from(sa) * i128::from(sb)) >> width) as u64,

        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::Not | Op::LogicalNot => !a,
        Op::ShiftLeftLogical => return (b < width).then(|| a << b).into(),
        Op::ShiftRightLogical => return (b < width).then(|| a >> b).into(),
        Op::ShiftRightArithmetic => return (b < width).then(|| (sa >> b) as u64).into(),
        Op::BitFieldUExtract | Op::BitFieldSExtract if !field(b, c) => {
            return Computed::UndefinedValue;
        }
        Op::BitFieldUExtract | Op::BitFieldSExtract if c == 0 => 0,
        Op::BitFieldUExtract => a >> b & ones(c),
        Op::BitFieldSExtract => Scalar::new(ty.kind, c as u8).signed(a >> b) as u64,
        Op::BitFieldInsert if !field(c, d) => return Computed::UndefinedValue,
        Op::BitFieldInsert if d == 0 => a,
        Op::BitFieldInsert => a & !(ones(d) << c) | (b & ones(d)) << c,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),

        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (sa < sb).into(),
        Op::SLessThanEqual => (sa <= sb).into(),
        Op::SGreaterThan => (sa > sb).into(),
        Op::SGreaterThanEqual => (sa >= sb).into(),

        Op::UConvert | Op::ConvertUToPtr | Op::ConvertPtrToU => a,
        Op::SConvert => sa as u64,
        _ => return Computed::Unknown,
    })
}

fn extended(op: Glsl, ty: Scalar, [a, b, c]: [u64; 3]) -> Computed<u64> {
    let [sa, sb, sc] = [a, b, c].map(|bits| ty.signed(bits));
    let highest_bit = |bits: u64| (63 - i64::from(bits.leading_zeros())) as u64;
    Computed::Value(match op {
        Glsl::SAbs => sa.unsigned_abs(),
        Glsl::SSign => sa.signum() as u64,
        Glsl::UMin => a.min(b),
        Glsl::UMax => a.max(b),
        Glsl::SMin => sa.min(sb) as u64,
        Glsl::SMax => sa.max(sb) as u64,
        Glsl::UClamp => return (b <= c).then(|| a.max(b).min(c)).into(),
        Glsl::SClamp => return (sb <= sc).then(|| sa.max(sb).min(sc) as u64).into(),
        Glsl::FindILsb => highest_bit(a & a.wrapping_neg()),
        Glsl::FindUMsb => highest_bit(a),
        Glsl::FindSMsb => highest_bit(if sa < 0 { !sa } else { sa } as u64),
        _ => return Computed::Unknown,
    })
}

/// The bits of the float of type `to` that an integer converts to.
pub fn to_float(operation: Operation, from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    let signed = from.signed(bits);
    // A double would round a wide integer a first time.
    let nearest = |whole: i128| if to.width == 32 { f64::from(whole as f32) } else { whole as f64 };
    Some(to.encode(match operation {
        Operation::Core(Op::ConvertUToF) => nearest(bits.into()),
        Operation::Core(Op::ConvertSToF) => nearest(signed.into()),
        Operation::Glsl(Glsl::UnpackUnorm4x8 | Glsl::UnpackUnorm2x16) => {
            bits as f64 / from.mask() as f64
        }
        Operation::Glsl(Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16) => {
            (signed as f64 / (from.mask() / 2) as f64).max(-1.0)
        }
        _ => return None,
    }))
}
