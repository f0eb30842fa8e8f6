//! What one form costs by itself, and what it could share an instruction with.
//!
//! The target has the numbers. This has what every driver does with constant
//! operands, which a table by operation cannot say.

use super::graph::Graph;
use crate::egraph::{Class, ClassId, Term};
use crate::facts::Facts;
use crate::ir::{Const, Flags, Op, Ty, Uniformity};
use crate::target::{Cost, INSTRUCTION, Modifier, Target};

/// What any operation costs, so that a useless one goes even where it is free.
pub const OPERATION: Cost = 8;
/// What a form costs for not being the original, so that ties change nothing.
pub const NOVELTY: Cost = 1;

/// The part that a form can play in a neighbour's instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    None,
    /// Free if all its users take this modifier.
    OfUsers(Modifier),
    /// Free if it is the only user of the float arithmetic that is its child at this position.
    OfOperand(u8),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Price {
    /// What it costs as an instruction of its own.
    pub alone: Cost,
    /// What it costs as part of another.
    pub absorbed: Cost,
    /// The operation that it is for fusing, if it runs on the vector unit and may fuse.
    pub fuses_as: Option<Op>,
    pub part: Part,
    /// It multiplies by a constant, which can join the one hidden in `sin`, `cos` or `exp`.
    pub is_scaling: bool,
    /// How many of its operands are in scalar registers or literals.
    pub scalar_operands: u8,
}

/// Whether a rule may make `op` a form of `class`.
pub fn may_form(target: &Target, op: Op, class: &Class) -> bool {
    let original = class.members.first().map(|member| member.term);
    // Drivers find an address's alignment in multiplies and shifts, but not in masks.
    let hides_alignment =
        op == Op::And && matches!(original, Some(Term::Op { op: Op::IMul | Op::Shl, .. }));
    // The driver folds this anyway, and how a loop counts decides whether it unrolls.
    let is_folded = class.facts.uniformity == Uniformity::Constant;
    let is_missing =
        !op.is_in_vulkan(class.ty) || !target.has_scalar_bfe && matches!(op, Op::UBfe | Op::SBfe);
    !(hides_alignment || is_folded || is_missing)
}

pub fn of_form(graph: &Graph<'_>, class: ClassId, term: Term, children: &[ClassId]) -> Price {
    let Term::Op { op, flags, .. } = term else { return Price::default() };
    let (target, result) = (graph.target, &graph[class]);
    let source = graph[children[usize::from(op == Op::Select)]].ty;
    let ty = if source.width() > result.ty.width() { source } else { result.ty };
    let operands = Operands { graph, children };
    let uniformity =
        children.iter().map(|&child| graph[child].facts.uniformity).max().unwrap_or_default();
    let has_floats = source.is_float() || result.ty.is_float();
    let is_scalar_op = !has_floats
        || op == Op::Select
        || target.has_scalar_floats && ty != Ty::F64 && is_simple_float(op);

    let (acts_as, cost) = operands.strength_reduced(op, ty);
    let scalar_operands = children.iter().filter(|&&child| is_scalar_operand(graph, child)).count();
    let mut price =
        Price { absorbed: OPERATION, scalar_operands: scalar_operands as u8, ..Price::default() };
    let cost = match uniformity {
        Uniformity::Constant => 0,
        // Booleans are masks of lanes, which the scalar unit combines.
        _ if source == Ty::Bool
            || uniformity == Uniformity::Uniform && is_scalar_op && target.scalar_share < 1.0 =>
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
            cost + INSTRUCTION * scalar_operands.saturating_sub(target.scalar_operands) as Cost
        }
    };
    price.alone = OPERATION + graph.weigh(class, cost);
    price
}

pub fn of_join(target: &Target, facts: &Facts) -> Cost {
    let cost = target.cost(Op::Select, facts.ty());
    OPERATION
        + match facts.uniformity {
            Uniformity::Constant => 0,
            Uniformity::Varying if facts.ty() != Ty::Bool => cost,
            _ => (cost as f64 * target.scalar_share) as Cost,
        }
}

/// Whether the scalar unit of a target with scalar floats has this operation.
fn is_simple_float(op: Op) -> bool {
    use Op::*;
    op.result() == crate::ir::Slot::Fixed(Ty::Bool)
        || matches!(
            op,
            FAdd | FSub
                | FMul
                | Fma
                | FMix
                | FNeg
                | FAbs
                | FMin
                | FMax
                | NMin
                | NMax
                | FSat
                | NSat
                | FClamp
                | NClamp
                | Floor
                | Ceil
                | FTrunc
                | Round
                | RoundEven
                | UToF
                | SToF
                | FToU
                | FToS
                | FConvert
                | Bitcast
                | Step
        )
}

fn is_scalar_operand(graph: &Graph<'_>, class: ClassId) -> bool {
    let class = &graph[class];
    match class.constant {
        Some(constant) => !is_inline(constant),
        // Without scalar floats, uniform float arithmetic leaves its result in a vector register.
        None => {
            class.ty != Ty::Bool
                && class.facts.uniformity == Uniformity::Uniform
                && (class.ty.is_int() || class.is_leaf || graph.target.has_scalar_floats)
        }
    }
}

/// Whether an instruction can encode this constant without a literal.
fn is_inline(constant: Const) -> bool {
    if constant.ty.is_float() {
        [0.0, 0.5, 1.0, 2.0, 4.0].contains(&constant.as_float().abs())
    } else {
        (-16..=64).contains(&constant.as_signed())
    }
}

struct Operands<'a> {
    graph: &'a Graph<'a>,
    children: &'a [ClassId],
}

impl Operands<'_> {
    fn constant(&self, index: usize) -> Option<Const> {
        self.graph[*self.children.get(index)?].constant
    }

    fn either_constant(&self) -> Option<(u8, Const)> {
        (0..2).find_map(|index| Some((index as u8, self.constant(index)?)))
    }

    fn uniformity(&self, index: usize) -> Uniformity {
        self.graph[self.children[index]].facts.uniformity
    }

    fn fits_24_bits(&self, index: usize) -> bool {
        self.graph[self.children[index]].facts.int().is_some_and(|facts| facts.umax < 1 << 24)
    }

    /// The operation that the driver turns this one into, if a single one, and the cost.
    fn strength_reduced(&self, op: Op, ty: Ty) -> (Option<Op>, Cost) {
        use Op::*;
        let cost = |op: Op| self.graph.target.cost(op, ty);
        let single = |op: Op| (Some(op), cost(op));
        let is_power_of_two = |constant: Const| constant.bits.is_power_of_two();
        let second = self.constant(1);
        match op {
            IMul if self.either_constant().is_some_and(|(_, factor)| is_power_of_two(factor)) => {
                single(Shl)
            }
            IMul if ty == Ty::I32 && self.fits_24_bits(0) && self.fits_24_bits(1) => {
                (Some(IMul), cost(IAdd))
            }
            IMul => (None, cost(IMul)),
            UDiv if second.is_some_and(is_power_of_two) => single(LShr),
            URem if second.is_some_and(is_power_of_two) => single(And),
            UDiv | URem | SDiv | SRem | SMod if self.uniformity(1) == Uniformity::Constant => {
                let quotient =
                    cost(UMulHi) + cost(LShr) * if matches!(op, UDiv | URem) { 1 } else { 3 };
                (
                    None,
                    quotient + if matches!(op, UDiv | SDiv) { 0 } else { cost(IMul) + cost(ISub) },
                )
            }
            FDiv if second.is_some() => single(FMul),
            FDiv if self.constant(0).is_some_and(|one| one.as_float().abs() == 1.0) => single(FRcp),
            FMod | FRem if second.is_some() => (None, cost(op) - cost(FRcp)),
            UClamp | SClamp | FClamp | NClamp if second.is_some() && self.constant(2).is_some() => {
                (None, cost(op) / 2)
            }
            FMix if second.is_some() && self.constant(0).is_some() => single(Fma),
            SmoothStep if second.is_some() && self.constant(0).is_some() => (None, 4 * cost(FMul)),
            Pow => match second.map(Const::as_float) {
                Some(0.5) => single(Sqrt),
                Some(2.0) => single(FMul),
                Some(3.0 | 4.0) => (None, 2 * cost(FMul)),
                _ => single(Pow),
            },
            ISub if second.is_some() => single(IAdd),
            // The low word is extended first.
            ZExt | SExt if ty == Ty::I64 && self.graph[self.children[0]].ty != Ty::I32 => {
                (None, cost(op) + self.graph.target.cost(op, Ty::I32))
            }
            _ => single(op),
        }
    }

    fn part(&self, op: Op, flags: Flags, ty: Ty) -> Part {
        use Op::*;
        let number = |index: usize| self.constant(index).map(|constant| constant.bits);
        let source = self.graph[self.children[0]].ty;
        let (modifier, operand) = match op {
            FNeg | FAbs => (Modifier::Negate, None),
            FSat | NSat => (Modifier::Saturate, Some(0)),
            FMul if flags.contains(Flags::NSZ) => match self.either_constant() {
                Some((index, factor)) if [0.5, 2.0, 4.0].contains(&factor.as_float()) => {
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
        // Every AMD generation converts a byte of a word to a float in one instruction.
        if !self.graph.target.has(modifier) && modifier != Modifier::Subword {
            return Part::None;
        }
        operand.map_or(Part::OfUsers(modifier), Part::OfOperand)
    }
}
