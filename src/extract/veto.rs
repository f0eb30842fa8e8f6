//! The members that extraction may not choose, although they are true.

use std::cell::OnceCell;

use crate::cost::Target;
use crate::egraph::{ClassId, Member, Saturated, Term};
use crate::ir::{Function, Op, Source, Uniformity, Use};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Veto {
    /// Drivers find an address's alignment in multiplies and shifts, but not in masks.
    HidesAlignment,
    /// The driver folds this anyway, and how a loop counts decides whether it unrolls.
    FoldedByDriver,
    /// Vulkan or the target lacks the operation.
    NoInstruction,
    /// An operand is not yet computed at some use of the class.
    Unavailable,
}

pub struct Vetoes<'a> {
    function: &'a Function,
    saturated: &'a Saturated,
    target: &'a Target,
    addresses: OnceCell<Vec<bool>>,
}

impl<'a> Vetoes<'a> {
    pub fn new(function: &'a Function, saturated: &'a Saturated, target: &'a Target) -> Self {
        Self { function, saturated, target, addresses: OnceCell::new() }
    }

    /// What speaks against a member that a rule made, wherever it stands.
    pub fn against(&self, id: ClassId, member: &Member) -> Option<Veto> {
        let (Term::Op { op, .. }, Some(_)) = (member.term, member.rule) else { return None };
        let class = &self.saturated[id];
        let is_scaled = matches!(class.members[0].term, Term::Op { op: Op::IMul | Op::Shl, .. });
        let is_extract = matches!(op, Op::UBfe | Op::SBfe);
        if !op.is_in_vulkan(class.ty) || is_extract && !self.target.has_scalar_bfe {
            Some(Veto::NoInstruction)
        } else if class.facts.uniformity == Uniformity::Constant {
            Some(Veto::FoldedByDriver)
        } else {
            let is_address = || self.addresses.get_or_init(|| self.find_addresses())[id.index()];
            (op == Op::And && is_scaled && is_address()).then_some(Veto::HidesAlignment)
        }
    }

    /// For each class, whether some form of an address is computed from it by integer operations.
    fn find_addresses(&self) -> Vec<bool> {
        let Self { function, saturated, .. } = self;
        let class_of = |used: &Use| saturated.class_of[used.value.index()];
        let loads = function.leaves.iter().flat_map(|leaf| match &leaf.source {
            Source::Opaque(operands) => &operands[..],
            _ => &[],
        });
        let pointers = function.uses.iter().filter(|used| used.is_address);
        let roots = pointers.chain(loads.map(|&used| &function[used]));
        let mut pending: Vec<ClassId> = roots.filter_map(class_of).collect();
        let mut is_address = vec![false; saturated.classes.len()];
        while let Some(id) = pending.pop() {
            if saturated[id].ty.is_int() && !std::mem::replace(&mut is_address[id.index()], true) {
                for member in &saturated[id].members {
                    pending.extend(&member.children);
                    if let Term::Leaf(value) = member.term {
                        let inputs = function.as_leaf(value).map_or(&[][..], |leaf| leaf.inputs());
                        pending.extend(inputs.iter().filter_map(|&used| class_of(&function[used])));
                    }
                }
            }
        }
        is_address
    }
}
