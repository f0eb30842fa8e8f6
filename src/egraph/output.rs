//! The result of saturation, as plain data.

use std::collections::BTreeMap;
use std::ops::Index;

use egg::{Id, Language};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::apply::Graph;
use super::language::{ENode, Operation};
use super::matcher::is_circular;
use super::{Application, Stop};
use crate::facts::{Analysis, Facts, Relation, transfer};
use crate::ir::{BlockId, Cfg, Const, Def, Flags, Function, Op, Ty, Value, index_type};
use crate::rules::RuleId;

index_type! {
    /// A class of one [`Saturated`].
    ClassId
}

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
    /// One class with one member for each live value. `analysis` may be of an earlier form.
    pub fn unchanged(function: &Function, cfg: &Cfg, analysis: &Analysis) -> Self {
        let live = function.live_values(cfg);
        let mut result = Self { class_of: vec![None; live.len()], ..Self::default() };
        result.classes.reserve(live.iter().filter(|&&is_live| is_live).count());
        for value in function.values().filter(|value| live[value.index()]) {
            let term = match &function[value] {
                Def::Const(constant) => Term::Const(*constant),
                Def::Leaf(_) => Term::Leaf(value),
                Def::Node(node) => Term::Op { op: node.op, flags: node.flags, pin: node.pin },
            };
            let args = function.args(value).iter();
            let children: SmallVec<[ClassId; 4]> =
                args.filter_map(|arg| result.class_of[arg.index()]).collect();
            let facts = match &function[value] {
                Def::Const(constant) => Facts::of_const(*constant),
                Def::Node(node) if !analysis.covers(value) => {
                    let args: SmallVec<[Facts; 4]> =
                        children.iter().map(|&child| result[child].facts).collect();
                    transfer(node.op, node.ty, node.flags, &args, Relation::of(function, node))
                }
                _ => analysis.everywhere(value),
            };
            result.class_of[value.index()] = Some(ClassId::new(result.classes.len()));
            result.classes.push(Class {
                ty: function.ty(value),
                facts,
                members: smallvec![Member { term, children, rule: None }],
            });
        }
        result
    }

    pub(super) fn of_graph(graph: Graph, ids: &[Option<Id>], stop: Stop) -> Self {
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
