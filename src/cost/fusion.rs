//! Which operations share an instruction.
//!
//! An operation is free only if every one of its users takes it in, and each
//! instruction has room for one such operand.

use super::price::{OPERATION, Part, Price};
use super::target::{Cost, Modifier, Target};
use crate::ir::{Op, Slot, Ty};

/// An operation with more users than this is taken to be an instruction of its own.
const MAX_SHARERS: usize = 16;

/// A chain of sums fuses in pairs, so one change can shift every pair above it. To keep a move's
/// cost bounded, the pairing starts afresh after this many links of the original.
const MAX_CHAIN: u32 = 64;

/// Drivers turn `(a*b + c*d) + e` into a chain of multiply-adds, for up to this many products.
const MAX_REGROUPED_PRODUCTS: u8 = 4;

/// What has been worked out for one operation. [`Program`] gives each field, operands first.
#[derive(Clone, Copy, Default)]
pub struct Fusion<Id> {
    /// Its place in a chain of fusions.
    pub chain_length: u32,
    /// The operand that shares its instruction.
    pub fused: Option<Id>,
    pub offer: Offer,
}

/// What the users of an operation need to know about it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Offer {
    /// Its number of users, if all of them could fuse it.
    fusable_by: Option<u8>,
    /// It has one user, which could be a modifier on its result.
    takes_result_modifier: bool,
    /// For a sum of products alone, with one user: how many. Its first multiply has no addend yet.
    products: u8,
}

/// A read-only view of a graph of priced operations.
pub trait Program {
    type Id: Copy + Eq;

    fn target(&self) -> &Target;
    fn op(&self, id: Self::Id) -> Option<Op>;
    fn price(&self, id: Self::Id) -> &Price;
    fn operands(&self, id: Self::Id) -> &[Self::Id];
    /// The live operations that read it, once for each operand.
    fn users(&self, id: Self::Id) -> &[Self::Id];
    /// Whether the skeleton reads it.
    fn is_root(&self, id: Self::Id) -> bool;
    fn fusion(&self, id: Self::Id) -> &Fusion<Self::Id>;

    fn chain_length(&self, id: Self::Id) -> u32 {
        let fuses =
            |operand: &&Self::Id| can_fuse(self.target(), self.price(id), self.price(**operand));
        let links = self.operands(id).iter().filter(fuses);
        links.map(|&operand| self.fusion(operand).chain_length % MAX_CHAIN + 1).max().unwrap_or(0)
    }

    /// Of the operands on offer, the one with fewest users.
    fn fused_operand(&self, id: Self::Id) -> Option<Self::Id> {
        self.price(id).fuses_as.filter(|_| self.fusion(id).chain_length < MAX_CHAIN)?;
        let operands = self.operands(id);
        let candidates = operands.iter().filter_map(|&operand| {
            let users = self.fusion(operand).offer.fusable_by?;
            let is_one_of_two = operands.iter().any(|&other| other != operand);
            is_one_of_two.then(|| ((self.is_result_modifier(operand), users), operand))
        });
        candidates.min_by_key(|&(rank, _)| rank).map(|(_, operand)| operand)
    }

    fn offer(&self, id: Self::Id) -> Offer {
        if self.is_root(id) {
            return Offer::default();
        }
        let (price, users) = (self.price(id), self.users(id));
        // Only a multiply is worth repeating in several instructions.
        let most = if price.fuses_as == Some(Op::FMul) { MAX_SHARERS } else { 1 };
        let is_fusable = self.fusion(id).fused.is_none()
            && users.len() <= most
            && users.iter().all(|&user| can_fuse(self.target(), self.price(user), price));
        Offer {
            products: if users.len() == 1 { self.products(id).unwrap_or(0) } else { 0 },
            fusable_by: is_fusable.then_some(users.len() as u8),
            takes_result_modifier: users.len() == 1 && takes_result_modifier(self.op(id), price),
        }
    }

    fn products(&self, id: Self::Id) -> Option<u8> {
        let fused = self.fusion(id).fused.filter(|_| is_float_sum(self.price(id)))?;
        let &other = self.operands(id).iter().find(|&&operand| operand != fused)?;
        let offer = self.fusion(other).offer;
        let below = offer.products.max((offer.fusable_by == Some(1)).into());
        (1..MAX_REGROUPED_PRODUCTS).contains(&below).then_some(below + 1)
    }

    /// Whether it is a sum whose other term becomes the addend of a sum of products.
    fn joins_products(&self, id: Self::Id) -> bool {
        is_float_sum(self.price(id))
            && self.fusion(id).fused.is_none()
            && self.operands(id).iter().any(|&operand| self.fusion(operand).offer.products > 0)
    }

    fn is_result_modifier(&self, id: Self::Id) -> bool {
        let Part::OfOperand(at) = self.price(id).part else { return false };
        self.fusion(self.operands(id)[usize::from(at)]).offer.takes_result_modifier
    }

    /// What a live operation adds to the program's cost.
    fn cost_of(&self, id: Self::Id) -> Cost {
        let (price, users) = (self.price(id), self.users(id));
        let all_users = |takes: &dyn Fn(Self::Id) -> bool| {
            !self.is_root(id) && users.len() <= MAX_SHARERS && users.iter().all(|&user| takes(user))
        };
        let is_absorbed = self.fusion(id).offer.fusable_by.is_some()
            && all_users(&|user| self.fusion(user).fused == Some(id))
            || self.joins_products(id)
            || price.is_hosted && all_users(&|user| self.price(user).is_hosted)
            || match price.part {
                Part::OfUsers(modifier) => all_users(&|user| {
                    takes(self.target(), self.op(user), self.price(user), modifier, price)
                }),
                Part::OfOperand(_) => self.is_result_modifier(id),
                Part::None => false,
            };
        if is_absorbed { OPERATION } else { price.alone }
    }
}

fn is_float_sum(price: &Price) -> bool {
    matches!(price.fuses_as, Some(Op::FAdd | Op::FSub))
}

pub fn can_fuse(target: &Target, user: &Price, operand: &Price) -> bool {
    if operand.is_scaling && matches!(user.fuses_as, Some(Op::Sin | Op::Cos | Op::Exp)) {
        return true;
    }
    let fits =
        usize::from(user.scalar_operands + operand.scalar_operands) <= target.scalar_operands;
    fits && user.fuses_as.zip(operand.fuses_as).is_some_and(|(a, b)| target.fuses(a, b))
}

/// Whether `user`, which is an `op`, can do the work of `operand` as a `modifier`.
pub fn takes(
    target: &Target,
    op: Option<Op>,
    user: &Price,
    modifier: Modifier,
    operand: &Price,
) -> bool {
    use Op::*;
    // A stand-in is no instruction, and its own users mostly take a sign.
    let Some(op) = op else { return modifier == Modifier::Negate };
    match modifier {
        Modifier::Negate => takes_float_modifiers(op),
        Modifier::Half => matches!(op, FAdd | FSub | FMul | Fma),
        Modifier::Subword if target.has(modifier) => {
            let is_two_operand = matches!(op, IAdd | ISub | And | Or | Xor | Shl | LShr | AShr)
                || matches!(op, UMin | UMax | SMin | SMax | UToF | SToF)
                || matches!(op, IEq | INe | ULt | ULe | SLt | SLe)
                || op == IMul && user.fuses_as.is_some();
            // The encoding has no room for a literal, and is not itself a free extract.
            is_two_operand && user.part == Part::None
        }
        Modifier::Subword => op == UToF && operand.is_byte,
        Modifier::Saturate | Modifier::Scale => false,
    }
}

pub fn takes_result_modifier(op: Option<Op>, price: &Price) -> bool {
    op.is_some_and(|op| takes_float_modifiers(op) && op.result() == Slot::Float)
        && !matches!(price.part, Part::OfUsers(_))
}

fn takes_float_modifiers(op: Op) -> bool {
    let reads_floats = matches!(op.operands()[0], Slot::Float | Slot::Fixed(Ty::F32))
        || op.operands()[0] == Slot::Same && op.result() == Slot::Float;
    reads_floats || matches!(op, Op::UToF | Op::SToF)
}
