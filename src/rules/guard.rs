//! The conditions under which a rule applies, and what they mean on values.

use smallvec::{SmallVec, smallvec};

use super::ExprId;
use crate::ir::{Const, Op, Ty};
use crate::sexp::{Datum, datum};

/// A condition on values. It is false if any of its operands is undefined.
///
/// A prover assumes it. The optimizer applies a rule only where facts imply it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    /// This boolean is true.
    Holds(ExprId),
    /// This has a value. Implied for each constant that the right side computes.
    Defined(ExprId),
    /// This float is not a NaN.
    NotNan(ExprId),
    /// This float is neither a NaN nor an infinity.
    Finite(ExprId),
    /// This float is a whole number, an infinity or a NaN.
    Integral(ExprId),
    /// One of these floats is a NaN, or the first is at most the second, with -0 below +0.
    AtMost(ExprId, ExprId),
    /// These have different bits and are not both NaN. So -0 differs from +0.
    Never(ExprId, ExprId),
    /// `iadd`, `isub`, `imul` or `shl` of these gives the same number as it would with
    /// unlimited width, with operands and result read as signed or as unsigned.
    /// A shift's count must be below the width.
    NoWrap { op: Op, signed: bool, args: [ExprId; 2] },
    /// The first integer is at most the second, unsigned. The second is a `#` variable that the
    /// left side lacks: the optimizer sets it to the least bound that it knows.
    Bound(ExprId, ExprId),
    /// True of every value. It only keeps the optimizer from applying a rule in vain.
    Hint(Hint, ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    /// The same in all invocations of a subgroup. Constants are.
    Uniform,
    Varying,
    NotConstant,
    /// Not made by the operation that reads it on the left side.
    ChainLeaf,
    /// Not made by that operation from a constant.
    ChainStart,
}

impl Hint {
    pub const ALL: [Hint; 5] =
        [Hint::Uniform, Hint::Varying, Hint::NotConstant, Hint::ChainLeaf, Hint::ChainStart];

    pub fn name(self) -> &'static str {
        match self {
            Hint::Uniform => "uniform",
            Hint::Varying => "varying",
            Hint::NotConstant => "not-constant",
            Hint::ChainLeaf => "chain-leaf",
            Hint::ChainStart => "chain-start",
        }
    }
}

impl Guard {
    /// The same condition on other operands.
    pub fn map(self, mut new: impl FnMut(ExprId) -> ExprId) -> Self {
        match self {
            Self::Holds(a) => Self::Holds(new(a)),
            Self::Defined(a) => Self::Defined(new(a)),
            Self::NotNan(a) => Self::NotNan(new(a)),
            Self::Finite(a) => Self::Finite(new(a)),
            Self::Integral(a) => Self::Integral(new(a)),
            Self::AtMost(a, b) => Self::AtMost(new(a), new(b)),
            Self::Never(a, b) => Self::Never(new(a), new(b)),
            Self::NoWrap { op, signed, args } => Self::NoWrap { op, signed, args: args.map(new) },
            Self::Bound(a, b) => Self::Bound(new(a), new(b)),
            Self::Hint(hint, a) => Self::Hint(hint, new(a)),
        }
    }

    pub fn operands(self) -> SmallVec<[ExprId; 2]> {
        let mut operands = smallvec![];
        self.map(|id| {
            operands.push(id);
            id
        });
        operands
    }

    /// Whether it holds when each expression has the value that `value_of` gives.
    pub fn holds(self, value_of: impl Fn(ExprId) -> Option<Const>) -> bool {
        let values: Option<SmallVec<[Const; 2]>> =
            self.operands().into_iter().map(value_of).collect();
        let Some(values) = values else { return false };
        let (a, b) = (values[0], values[values.len() - 1]);
        match self {
            Self::Holds(_) => a.bits != 0,
            Self::Defined(_) | Self::Hint(..) => true,
            Self::NotNan(_) => !a.is_nan(),
            Self::Finite(_) => a.as_float().is_finite(),
            Self::Integral(_) => a.is_nan() || a.as_float().floor() == a.as_float(),
            Self::AtMost(..) => {
                a.is_nan() || b.is_nan() || a.as_float().total_cmp(&b.as_float()).is_le()
            }
            Self::Never(..) => !a.same(b),
            Self::NoWrap { op, signed, .. } => {
                let number = |c: Const| if signed { c.as_signed().into() } else { c.bits.into() };
                Self::fits(op, signed, a.ty, number(a), number(b))
            }
            Self::Bound(..) => a.bits <= b.bits,
        }
    }

    /// [`Guard::NoWrap`] on numbers.
    pub fn fits(op: Op, signed: bool, ty: Ty, a: i128, b: i128) -> bool {
        let exact = match op {
            Op::IAdd => a.checked_add(b),
            Op::ISub => a.checked_sub(b),
            Op::IMul => a.checked_mul(b),
            Op::Shl if (0..ty.width().into()).contains(&b) => a.checked_mul(1 << b),
            _ => None,
        };
        let lowest = if signed { -i128::from(ty.sign_bit()) } else { 0 };
        exact.is_some_and(|exact| (lowest..=lowest + i128::from(ty.ones())).contains(&exact))
    }

    /// In the rule language, with each expression as `show` has it.
    pub fn show(self, show: impl Fn(ExprId) -> Datum) -> Datum {
        let operands = self.operands().into_iter().map(&show);
        let name = match self {
            Self::Holds(condition) => return show(condition),
            Self::Defined(_) => "defined",
            Self::NotNan(_) => "not-nan",
            Self::Finite(_) => "finite",
            Self::Integral(_) => "integral",
            Self::AtMost(..) => "at-most",
            Self::Never(..) => "never",
            Self::NoWrap { op, signed, .. } => {
                let name = if signed { "no-signed-wrap" } else { "no-wrap" };
                return datum!(name(op[operands]));
            }
            Self::Bound(..) => "bound",
            Self::Hint(hint, _) => hint.name(),
        };
        datum!(name[operands])
    }
}
