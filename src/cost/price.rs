//! What one operation costs by itself, and what it could share an instruction with.
//!
//! The target has the numbers. This has what every driver does with constant
//! operands, which a table by operation cannot say.

use super::target::{Cost, INSTRUCTION, Modifier, Target};
use crate::facts::Facts;
use crate::ir::{Const, Family, Flags, Op, Ty, Uniformity};

/// What any operation costs, so that a useless one goes even where it is free.
pub const OPERATION: Cost = 8;
/// What a word of a preshader's block costs.
const WORD: Cost = INSTRUCTION / 16;

/// What a price needs to know of a value.
#[derive(Clone, Copy)]
pub struct Operand {
    ty: Ty,
    uniformity: Uniformity,
    constant: Option<Const>,
    is_leaf: bool,
    /// For an integer, its greatest unsigned value.
    umax: u64,
}

impl Operand {
    pub fn new(facts: &Facts, constant: Option<Const>, is_leaf: bool) -> Self {
        let umax = facts.int().map_or(u64::MAX, |int| int.umax);
        Self { ty: facts.ty(), uniformity: facts.uniformity, constant, is_leaf, umax }
    }

    /// Whether it takes a scalar register or a literal.
    fn is_scalar(&self, target: &Target) -> bool {
        match self.constant {
            Some(constant) => !target.is_inline(constant),
            None if self.uniformity == Uniformity::Draw => self.ty != Ty::Bool,
            // Without scalar floats, uniform float arithmetic ends in a vector register.
            None => {
                self.ty != Ty::Bool
                    && self.uniformity == Uniformity::Uniform
                    && (self.ty.is_int() || self.is_leaf || target.has_scalar_floats)
            }
        }
    }
}

/// The part that an operation can play in a neighbour's instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    None,
    /// Free if all its users take this modifier.
    OfUsers(Modifier),
    /// Free if it is the only user of the float arithmetic that is its operand at this position.
    OfOperand(u8),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    /// What it costs as an instruction of its own.
    pub alone: Cost,
    /// The operation that it is for fusing, if it runs on the vector unit and may fuse.
    pub fuses_as: Option<Op>,
    pub part: Part,
    /// It multiplies by a constant, which can join the one hidden in `sin`, `cos` or `exp`.
    pub is_scaling: bool,
    /// How many of its operands are in scalar registers or literals.
    pub scalar_operands: u8,
    pub is_byte: bool,
    /// The host computes it, so it costs a word if the device reads it, and else nothing.
    pub is_hosted: bool,
}

impl Price {
    /// The price of `op`, which makes `result` from `args` inside `loop_depth` loops.
    pub fn of(
        target: &Target,
        (op, flags): (Op, Flags),
        result: Operand,
        args: &[Operand],
        loop_depth: u32,
    ) -> Self {
        let source = args[usize::from(op == Op::Select)].ty;
        let ty = if source.width() > result.ty.width() { source } else { result.ty };
        let operands = Operands { target, args };
        let uniformity = args.iter().map(|arg| arg.uniformity).max().unwrap_or_default();
        let has_floats = source.is_float() || result.ty.is_float();
        let is_scalar_op = !has_floats
            || op == Op::Select
            || target.has_scalar_floats && ty != Ty::F64 && is_simple_float(op);

        let (acts_as, cost) = operands.strength_reduced(op, ty);
        let scalar_operands = args.iter().filter(|arg| arg.is_scalar(target)).count();
        let is_byte = result.umax < 256;
        let mut price = Self { scalar_operands: scalar_operands as u8, is_byte, ..Self::default() };
        let cost = match uniformity {
            Uniformity::Constant => 0,
            Uniformity::Draw => {
                price.is_hosted = true;
                WORD
            }
            // Booleans are masks of lanes, which the scalar unit combines.
            _ if source == Ty::Bool
                || uniformity == Uniformity::Uniform
                    && is_scalar_op
                    && target.scalar_share < 1.0 =>
            {
                (cost as f64 * target.scalar_share) as Cost
            }
            _ => {
                let may_fuse = if has_floats {
                    flags.contains(Flags::CONTRACT) || !matches!(op, Op::FMul | Op::FAdd | Op::FSub)
                } else {
                    ty == Ty::I32
                };
                price.fuses_as = acts_as.filter(|_| may_fuse);
                price.part = operands.part(op, flags, result.ty);
                price.is_scaling =
                    op == Op::FMul && flags == Flags::FAST && operands.either_constant().is_some();
                let moves = scalar_operands.saturating_sub(target.scalar_operands) as Cost;
                let share =
                    if uniformity == Uniformity::Uniform { target.uniform_share } else { 1.0 };
                ((cost + INSTRUCTION * moves) as f64 * share) as Cost
            }
        };
        price.alone = OPERATION + target.weigh(cost, loop_depth);
        price
    }
}

/// A join of two values takes a select or a move, whether or not it keeps its branch.
pub fn of_join(target: &Target, facts: &Facts) -> Cost {
    let cost = target.cost(Op::Select, facts.ty());
    OPERATION
        + match facts.uniformity {
            Uniformity::Constant | Uniformity::Draw => 0,
            Uniformity::Varying if facts.ty() != Ty::Bool => cost,
            _ => (cost as f64 * target.scalar_share) as Cost,
        }
}

/// Whether the scalar unit of a target with scalar floats has this operation.
fn is_simple_float(op: Op) -> bool {
    use Op::*;
    matches!(op.family(), Family::Compare | Family::Limit | Family::Whole | Family::Convert)
        || matches!(op, FAdd | FSub | FMul | Fma | FMix | FNeg | FAbs | Step)
}

struct Operands<'a> {
    target: &'a Target,
    args: &'a [Operand],
}

impl Operands<'_> {
    fn constant(&self, index: usize) -> Option<Const> {
        self.args.get(index)?.constant
    }

    fn either_constant(&self) -> Option<(u8, Const)> {
        (0..2).find_map(|index| Some((index as u8, self.constant(index)?)))
    }

    /// The operation that the driver turns this one into, if a single one, and the cost.
    fn strength_reduced(&self, op: Op, ty: Ty) -> (Option<Op>, Cost) {
        use Op::*;
        let cost = |op: Op| self.target.cost(op, ty);
        let single = |op: Op| (Some(op), cost(op));
        let is_power_of_two = |constant: Const| constant.bits.is_power_of_two();
        let is_narrow = |arg: &Operand| arg.umax >> self.target.fast_multiply_bits == 0;
        let second = self.constant(1);
        match op {
            IMul if self.either_constant().is_some_and(|(_, factor)| is_power_of_two(factor)) => {
                single(Shl)
            }
            IMul if ty == Ty::I32 && self.args.iter().all(is_narrow) => (Some(IMul), cost(IAdd)),
            IMul => (None, cost(IMul)),
            UDiv if second.is_some_and(is_power_of_two) => single(LShr),
            URem if second.is_some_and(is_power_of_two) => single(And),
            UDiv | URem | SDiv | SRem | SMod if self.args[1].uniformity == Uniformity::Constant => {
                let quotient =
                    cost(UMulHi) + cost(LShr) * if matches!(op, UDiv | URem) { 1 } else { 3 };
                (
                    None,
                    quotient + if matches!(op, UDiv | SDiv) { 0 } else { cost(IMul) + cost(ISub) },
                )
            }
            UDiv | URem | SDiv | SRem | SMod if self.args[1].uniformity == Uniformity::Draw => {
                (None, cost(UMulHi) + cost(LShr) * if matches!(op, UDiv | URem) { 5 } else { 9 })
            }
            FMul if self.either_constant().is_some_and(|(_, by)| by.as_float() == 1.0) => (None, 0),
            FDiv if self.args[1].uniformity == Uniformity::Draw => single(FMul),
            FDiv if second.is_some() => single(FMul),
            FDiv if self.constant(0).is_some_and(|one| one.as_float().abs() == 1.0) => single(FRcp),
            FMod | FRem if second.is_some() => (None, cost(op) - cost(FRcp)),
            UClamp | SClamp | FClamp | NClamp
                if self.target.has_median && second.is_some() && self.constant(2).is_some() =>
            {
                (None, cost(op) / 2)
            }
            FMix if second.is_some() && self.constant(0).is_some() => single(Fma),
            SmoothStep if second.is_some() && self.constant(0).is_some() => (None, 4 * cost(FMul)),
            Pow if self.constant(0).is_some_and(|base| base.as_float() == 2.0) => single(Exp2),
            Pow if self.constant(0).is_some() => (None, cost(FMul) + cost(Exp2)),
            Pow => match second.map(Const::as_float) {
                Some(0.0 | 1.0) => (None, 0),
                Some(0.5) => single(Sqrt),
                Some(2.0) => single(FMul),
                Some(3.0 | 4.0) => (None, 2 * cost(FMul)),
                _ => single(Pow),
            },
            ISub if second.is_some() => single(IAdd),
            // The low word is extended first.
            ZExt | SExt if ty == Ty::I64 && self.args[0].ty != Ty::I32 => {
                (None, cost(op) + self.target.cost(op, Ty::I32))
            }
            _ => single(op),
        }
    }

    fn part(&self, op: Op, flags: Flags, ty: Ty) -> Part {
        use Op::*;
        let number = |index: usize| self.constant(index).map(|constant| constant.bits);
        let source = self.args[0].ty;
        let (modifier, operand) = match op {
            FNeg | FAbs => (Modifier::Negate, None),
            FSat | NSat => (Modifier::Saturate, Some(0)),
            FMul if flags.contains(Flags::NSZ) => match self.either_constant() {
                Some((index, factor)) if self.target.result_scales.contains(&factor.as_float()) => {
                    (Modifier::Scale, Some(1 - index))
                }
                _ => return Part::None,
            },
            FConvert if (source, ty) == (Ty::F16, Ty::F32) => (Modifier::Half, None),
            _ if ty != Ty::I32 => return Part::None,
            ZExt | SExt => (Modifier::Subword, None),
            And if matches!(
                self.either_constant(),
                Some((_, Const { bits: 0xff | 0xffff, .. }))
            ) =>
            {
                (Modifier::Subword, None)
            }
            LShr | AShr if matches!(number(1), Some(16 | 24)) => (Modifier::Subword, None),
            UBfe | SBfe
                if matches!(
                    (number(1), number(2)),
                    (Some(0 | 8 | 16 | 24), Some(8)) | (Some(0 | 16), Some(16))
                ) =>
            {
                (Modifier::Subword, None)
            }
            _ => return Part::None,
        };
        let is_convertible = modifier == Modifier::Subword && self.target.has_byte_to_float;
        if !self.target.has(modifier) && !is_convertible {
            return Part::None;
        }
        operand.map_or(Part::OfUsers(modifier), Part::OfOperand)
    }
}
