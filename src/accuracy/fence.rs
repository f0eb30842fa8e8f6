//! Keeps inexact steps away from operations that must stay as written.
//!
//! Every such step asks for all permissions, so withdrawing one for a while stops them all.

use super::demand::fixed_values;
use super::promise::Promises;
use crate::facts::Analysis;
use crate::ir::{Def, Flags, Function, Node};

/// The one that no cost depends on.
const WITHDRAWN: Flags = Flags::TRANSFORM;

#[must_use = "the permissions have to be given back"]
pub struct Fence {
    /// No operation of the source looks fenced. Otherwise the fence stays, which is always safe.
    is_removable: bool,
}

impl Fence {
    pub fn raise(function: &mut Function, analysis: &Analysis, promises: Promises) -> Self {
        let fixed = fixed_values(function, analysis, promises);
        if !fixed.contains(&true) {
            return Self { is_removable: false };
        }
        let mut is_removable = true;
        function.rewrite(|function, old, def| {
            let Def::Node(node) = def else { return None };
            is_removable &= !is_fenced(node);
            let has_float = node.ty.is_float() || function.ty(node.args[0]).is_float();
            (fixed[old.index()] && has_float && node.flags.contains(Flags::FAST)).then(|| {
                function.add(Node { flags: node.flags.without(WITHDRAWN), ..node.clone() })
            })
        });
        Self { is_removable }
    }

    pub fn remove(self, function: &mut Function) {
        if self.is_removable {
            Self::remove_all(function);
        }
    }

    /// Also frees what the source itself had fenced, so by itself it is only for pricing.
    pub fn remove_all(function: &mut Function) {
        function.rewrite(|function, _, def| match def {
            Def::Node(node) if is_fenced(node) => {
                Some(function.add(Node { flags: node.flags | WITHDRAWN, ..node.clone() }))
            }
            _ => None,
        });
    }
}

fn is_fenced(node: &Node) -> bool {
    node.flags & Flags::FAST == Flags::FAST.without(WITHDRAWN)
}
