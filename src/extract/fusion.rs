//! Which chosen operations share an instruction.
//!
//! An operation is free only if every one of its users takes it in, and each
//! instruction has room for one such operand. This follows how ACO combines.

use super::graph::Form;
use super::price::{NOVELTY, Part};
use super::selection::Selection;
use crate::egraph::ClassId;
use crate::ir::{Op, Slot};
use crate::target::{Cost, Modifier};

/// An operation with more users than this is taken to be an instruction of its own.
const MAX_SHARERS: usize = 16;

/// A chain of sums fuses in pairs, so one change can shift every pair above it. To keep a move's
/// cost bounded, the pairing starts afresh after this many links of the original.
const MAX_CHAIN: u32 = 64;

/// What the users of a class need to know about it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Offer {
    /// Its number of users, if all of them could fuse it.
    fusable_by: Option<u8>,
    /// It has one user, which could be a modifier on its result.
    takes_result_modifier: bool,
}

impl Selection<'_> {
    fn can_fuse(&self, user: &Form, operand: &Form) -> bool {
        if operand.price.is_scaling
            && matches!(user.price.fuses_as, Some(Op::Sin | Op::Cos | Op::Exp))
        {
            return true;
        }
        let target = self.graph.target;
        let fits = usize::from(user.price.scalar_operands + operand.price.scalar_operands)
            <= target.scalar_operands;
        fits && user
            .price
            .fuses_as
            .zip(operand.price.fuses_as)
            .is_some_and(|(user, operand)| target.fuses(user, operand))
    }

    /// How many links of a chain of fusions end at `class`, given the same for its operands.
    pub(super) fn chain_length(&self, class: ClassId) -> u32 {
        let form = self.form(class);
        let links = form.children.iter().filter(|&&child| self.can_fuse(form, self.form(child)));
        links.map(|&child| self.state(child).chain_length % MAX_CHAIN + 1).max().unwrap_or(0)
    }

    pub(super) fn offer(&self, class: ClassId) -> Offer {
        let (form, state) = (self.form(class), self.state(class));
        if state.roots > 0 {
            return Offer::default();
        }
        // Only a multiply is worth repeating in several instructions.
        let most = if form.price.fuses_as == Some(Op::FMul) { MAX_SHARERS } else { 1 };
        let is_fusable = state.fused.is_none()
            && state.users.len() <= most
            && state.users.iter().all(|&user| self.can_fuse(self.form(user), form));
        let is_arithmetic =
            form.op().is_some_and(|op| takes_float_modifiers(op) && op.result() == Slot::Float);
        Offer {
            fusable_by: is_fusable.then_some(state.users.len() as u8),
            takes_result_modifier: state.users.len() == 1
                && is_arithmetic
                && !matches!(form.price.part, Part::OfUsers(_)),
        }
    }

    /// The operand that `class` takes into its instruction: of those on offer, the one with fewest users.
    pub(super) fn fused_operand(&self, class: ClassId) -> Option<ClassId> {
        let form = self.form(class);
        form.price.fuses_as.filter(|_| self.state(class).chain_length < MAX_CHAIN)?;
        let candidates = form.children.iter().filter_map(|&child| {
            let is_free_anyway = self.is_result_modifier(child);
            let is_both_operands = form.children.iter().all(|&other| other == child);
            self.state(child)
                .offer
                .fusable_by
                .filter(|_| !is_both_operands)
                .map(|users| ((is_free_anyway, users), child))
        });
        candidates.min_by_key(|&(rank, _)| rank).map(|(_, child)| child)
    }

    pub(super) fn is_result_modifier(&self, class: ClassId) -> bool {
        let form = self.form(class);
        matches!(form.price.part, Part::OfOperand(at) if self.state(form.children[usize::from(at)]).offer.takes_result_modifier)
    }

    /// What a live class adds to the program's cost.
    pub(super) fn cost_of(&self, class: ClassId) -> Cost {
        let (form, state) = (self.form(class), self.state(class));
        let all_users = |takes: &dyn Fn(ClassId) -> bool| {
            state.roots == 0
                && state.users.len() <= MAX_SHARERS
                && state.users.iter().all(|&user| takes(user))
        };
        let is_absorbed = state.offer.fusable_by.is_some()
            && all_users(&|user| self.state(user).fused == Some(class))
            || match form.price.part {
                Part::OfUsers(modifier) => all_users(&|user| self.takes(user, modifier, class)),
                Part::OfOperand(_) => self.is_result_modifier(class),
                Part::None => false,
            };
        (if is_absorbed { form.price.absorbed } else { form.price.alone })
            + if form.is_original { 0 } else { NOVELTY }
    }

    fn takes(&self, user: ClassId, modifier: Modifier, operand: ClassId) -> bool {
        use Op::*;
        // A stand-in is no instruction, and its own users mostly take a sign.
        let Some(op) = self.form(user).op() else { return modifier == Modifier::Negate };
        match modifier {
            Modifier::Negate => takes_float_modifiers(op),
            Modifier::Half => matches!(op, FAdd | FSub | FMul | Fma),
            Modifier::Subword if self.graph.target.has(modifier) => {
                let is_two_operand = matches!(
                    op,
                    IAdd | ISub
                        | And
                        | Or
                        | Xor
                        | Shl
                        | LShr
                        | AShr
                        | UMin
                        | UMax
                        | SMin
                        | SMax
                        | UToF
                        | SToF
                ) || matches!(op, IEq | INe | ULt | ULe | SLt | SLe)
                    || op == IMul && self.form(user).price.fuses_as.is_some();
                // The encoding has no room for a literal, and is not itself a free extract.
                is_two_operand && self.form(user).price.part == Part::None
            }
            Modifier::Subword => {
                op == UToF && self.graph[operand].facts.int().is_some_and(|facts| facts.umax < 256)
            }
            Modifier::Saturate | Modifier::Scale => false,
        }
    }
}

fn takes_float_modifiers(op: Op) -> bool {
    let reads_floats = matches!(op.operands()[0], Slot::Float | Slot::Fixed(crate::ir::Ty::F32))
        || op.operands()[0] == Slot::Same && op.result() == Slot::Float;
    reads_floats || matches!(op, Op::UToF | Op::SToF)
}
