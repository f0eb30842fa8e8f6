//! The result of saturation, as plain data.

use std::collections::BTreeMap;
use std::ops::Index;

use egg::{Id, Language};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::apply::Rewriter;
use super::language::{ClassId, ENode, Operation};
use super::log::Application;
use super::matcher::is_circular;
use crate::facts::Facts;
use crate::ir::{BlockId, Const, Flags, Op, Ty, Value};
use crate::rules::RuleId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Const(Const),
    Leaf(Value),
    Op {
        op: Op,
        flags: Flags,
        pin: Option<BlockId>,
    },
    /// Its one child may stand in for this class, but not the reverse.
    Refine,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub term: Term,
    /// Commutative operands come in no particular order.
    pub children: SmallVec<[ClassId; 4]>,
    /// The rule that added it. `None` for the input's members, and those that facts alone gave.
    pub rule: Option<RuleId>,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub ty: Ty,
    pub facts: Facts,
    /// Oldest first, and refinements last. A constant is alone, and no member is its own operand.
    pub members: SmallVec<[Member; 1]>,
}

/// Why a run ended: no rule had anything to add, or this part of its budget was reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    #[default]
    Saturated,
    Nodes,
    Steps,
    Members,
    Iterations,
}

#[derive(Clone, Debug, Default)]
pub struct Saturated {
    /// In order of age. The children of each class's first member come before it.
    pub classes: Vec<Class>,
    /// For each value, its class if it is live.
    pub class_of: Vec<Option<ClassId>>,
    pub stop: Stop,
    /// How often each rule added something.
    pub firings: BTreeMap<RuleId, u64>,
    /// Oldest first, as far as the budget allowed. `None` if it allowed nothing.
    pub log: Option<Vec<Application>>,
}

impl Saturated {
    pub(super) fn of_graph(graph: Rewriter, ids: &[Option<Id>], stop: Stop) -> Self {
        let egraph = &graph.egraph;
        let mut classes: Vec<Class> = Vec::with_capacity(egraph.number_of_classes());
        let mut numbers: Vec<Option<ClassId>> = vec![None; egraph.nodes().len()];
        let number = |numbers: &[Option<ClassId>], id: Id| numbers[usize::from(egraph.find(id))];
        let mut seen = FxHashSet::with_capacity_and_hasher(egraph.nodes().len(), FxBuildHasher);
        // egg lists every node that was ever added, each after its operands.
        for (index, (node, &rule)) in egraph.nodes().iter().zip(&graph.origins).enumerate() {
            let class = &egraph[Id::from(index)];
            let id = *numbers[usize::from(class.id)].get_or_insert_with(|| {
                let facts = class.data.facts;
                classes.push(Class { ty: facts.ty(), facts, members: SmallVec::new() });
                ClassId::new(classes.len() - 1)
            });
            let node = node.clone().map_children(|child| egraph.find(child));
            let term = match node {
                ENode::Const(constant) => Term::Const(constant),
                _ if class.data.constant.is_some() => continue,
                _ if is_circular(egraph, class.id, node.children()) => continue,
                ENode::Leaf(value) => Term::Leaf(value),
                ENode::Op(Operation { op, flags, pin, .. }, _) => Term::Op { op, flags, pin },
            };
            let children = node.children().iter().filter_map(|&id| number(&numbers, id)).collect();
            if seen.insert(node) {
                classes[id.index()].members.push(Member { term, children, rule });
            }
        }
        for (&(from, to), &rule) in &graph.refinements {
            if let (Some(class), Some(child)) = (number(&numbers, from), number(&numbers, to))
                && egraph[from].data.constant.is_none()
            {
                let member = Member { term: Term::Refine, children: smallvec![child], rule };
                classes[class.index()].members.push(member);
            }
        }
        let class_of = ids.iter().map(|&id| number(&numbers, id?)).collect();
        let log = graph.log.into_iter().map(|entry| entry.rename(|id| number(&numbers, id)));
        let log = (graph.log_space > 0).then(|| log.collect());
        Self { classes, class_of, stop, firings: graph.firings, log }
    }
}

impl Index<ClassId> for Saturated {
    type Output = Class;

    fn index(&self, id: ClassId) -> &Class {
        &self.classes[id.index()]
    }
}
