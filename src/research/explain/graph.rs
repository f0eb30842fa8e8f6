//! One round's e-graph with its chosen members, for Graphviz and for other extractors.

use std::collections::{BTreeMap, BTreeSet};

use egraph_serialize::{ClassData, EGraph, Node};
use serde_json::json;

use super::change::Labels;
use crate::cost::{INSTRUCTION, Target};
use crate::egraph::{Class, ClassId, Member, Saturated, Term};
use crate::extract::{Candidates, Veto};
use crate::facts::Facts;
use crate::ir::{Function, Ty, Value};
use crate::research::tree::Tree;

/// How Graphviz draws a chosen member.
const FILLED: &str = " style=filled fillcolor=palegreen";

pub struct Graph {
    /// As the round found it.
    pub(super) function: Function,
    /// With the members that regrouping made, where they were chosen.
    pub(super) saturated: Saturated,
    pub(super) chosen: BTreeMap<ClassId, (Ty, Member)>,
    /// The values of the input that each class holds, oldest first.
    pub(super) values: BTreeMap<ClassId, Vec<Value>>,
    pub(super) labels: Labels,
    /// By class and position.
    vetoes: BTreeMap<(ClassId, usize), Veto>,
    target: Target,
}

impl Graph {
    pub(super) fn new(
        labels: Labels,
        function: Function,
        mut saturated: Saturated,
        chosen: Vec<(ClassId, Ty, Member)>,
        target: Target,
    ) -> Self {
        let vetoed = Candidates::new(&function, &function.cfg(), &saturated, &target).vetoed;
        let vetoes = vetoed.into_iter().map(|(class, at, veto)| ((class, at), veto)).collect();
        let mut values: BTreeMap<ClassId, Vec<Value>> = BTreeMap::new();
        for (value, class) in function.values().zip(&saturated.class_of) {
            if let Some(class) = class {
                values.entry(*class).or_default().push(value);
            }
        }
        for (class, ty, member) in &chosen {
            let empty = Class { ty: *ty, facts: Facts::any(*ty), members: Default::default() };
            if class.index() >= saturated.classes.len() {
                saturated.classes.resize(class.index() + 1, empty.clone());
            }
            let class = &mut saturated.classes[class.index()];
            if class.members.is_empty() {
                *class = empty;
            }
            if !class.members.iter().any(|known| is_same(known, member)) {
                class.members.push(member.clone());
            }
        }
        let chosen = chosen.into_iter().map(|(class, ty, member)| (class, (ty, member))).collect();
        Self { function, saturated, chosen, values, labels, vetoes, target }
    }

    pub(super) fn is_constant(&self, class: ClassId) -> bool {
        matches!(self.saturated[class].members[..], [Member { term: Term::Const(_), .. }])
    }

    /// The classes of the values called `name`, or with `None` of all that the function uses.
    pub fn roots(&self, name: Option<&str>) -> Vec<ClassId> {
        let cfg = self.function.cfg();
        let values: Vec<Value> = match name {
            Some(name) => {
                self.function.values().filter(|&value| self.labels.name(value) == name).collect()
            }
            None => {
                let uses = self.function.live_uses(&cfg, &self.function.live_values(&cfg));
                uses.into_iter().map(|id| self.function[id].value).collect()
            }
        };
        let classes = values.into_iter().filter_map(|value| self.saturated.class_of[value.index()]);
        BTreeSet::from_iter(classes).into_iter().collect()
    }

    /// The classes at and below `roots`.
    pub fn classes(&self, roots: &[ClassId]) -> BTreeSet<ClassId> {
        let (mut found, mut pending) = (BTreeSet::new(), roots.to_vec());
        while let Some(class) = pending.pop() {
            if found.insert(class) {
                pending.extend(
                    self.saturated[class].members.iter().flat_map(|member| &member.children),
                );
            }
        }
        found
    }

    fn label(&self, member: &Member) -> String {
        match member.term {
            Term::Const(value) => value.to_string(),
            Term::Leaf(value) => self.labels.name(value),
            Term::Op { op, .. } => op.to_string(),
            Term::Refine => "refine".to_owned(),
        }
    }

    fn is_chosen(&self, class: ClassId, member: &Member) -> bool {
        self.chosen.get(&class).is_some_and(|(_, chosen)| is_same(chosen, member))
    }

    /// What a member costs by itself, with nothing to fuse with.
    fn cost(&self, class: ClassId, member: &Member) -> f64 {
        let Term::Op { op, .. } = member.term else { return 0.0 };
        let operand = |&child: &ClassId| match self.saturated[child].members[0].term {
            Term::Const(value) => Tree::Const(value),
            _ => Tree::Variable(child.index(), self.saturated[child].ty),
        };
        let tree =
            Tree::Op(op, self.saturated[class].ty, member.children.iter().map(operand).collect());
        let known = |index: usize| Some(self.saturated.classes.get(index)?.facts);
        tree.price_given(&self.target, known) as f64 / INSTRUCTION as f64
    }

    pub fn dot(&self, roots: &[ClassId]) -> String {
        let quoted = |text: String| json!(text).to_string();
        let (mut nodes, mut edges) = (String::new(), String::new());
        for class in self.classes(roots) {
            let (id, Class { ty, members, .. }) = (class.0, &self.saturated[class]);
            let name =
                self.values.get(&class).and_then(|values| self.labels.names.get(values.last()?));
            let title = quoted(name.map_or(ty.to_string(), |name| format!("{name}: {ty}")));
            nodes += &format!("  subgraph cluster_{id} {{\n    label={title} style=dashed\n");
            for (index, member) in members.iter().enumerate() {
                let (node, label) = (format!("n{id}_{index}"), quoted(self.label(member)));
                let mark = if self.is_chosen(class, member) { FILLED } else { "" };
                nodes += &format!("    {node} [label={label}{mark}]\n");
                for (at, ClassId(child)) in member.children.iter().enumerate() {
                    edges +=
                        &format!("  {node} -> n{child}_0 [lhead=cluster_{child} taillabel={at}]\n");
                }
            }
            nodes += "  }\n";
        }
        format!("digraph egraph {{\n  compound=true\n  node [shape=box]\n{nodes}{edges}}}\n")
    }

    /// An operand names the first member of its class. Other readers of the format ignore
    /// `chosen` and `veto`, but skip what is `subsumed`.
    pub fn serialize(&self, roots: &[ClassId]) -> serde_json::Value {
        let (mut egraph, mut marks) = (EGraph::default(), Vec::new());
        for class in self.classes(roots) {
            let (id, Class { ty, members, .. }) = (class.0, &self.saturated[class]);
            let data = ClassData { typ: Some(ty.to_string()), extra: Default::default() };
            egraph.class_data.insert(id.to_string().into(), data);
            for (index, member) in members.iter().enumerate() {
                let children = member.children.iter().map(|child| format!("{}.0", child.0).into());
                let (name, veto) = (format!("{id}.{index}"), self.vetoes.get(&(class, index)));
                marks.push((name.clone(), self.is_chosen(class, member), veto));
                let node = Node {
                    op: self.label(member),
                    children: children.collect(),
                    eclass: id.to_string().into(),
                    cost: self.cost(class, member).try_into().unwrap_or_default(),
                    subsumed: veto.is_some(),
                };
                egraph.add_node(name, node);
            }
        }
        egraph.root_eclasses = roots.iter().map(|root| root.0.to_string().into()).collect();
        let mut written = json!(egraph);
        for (name, is_chosen, veto) in marks {
            let node = &mut written["nodes"][name];
            (node["chosen"], node["veto"]) = (json!(is_chosen), json!(veto));
        }
        written
    }
}

fn is_same(a: &Member, b: &Member) -> bool {
    let swapped = || {
        matches!(a.term, Term::Op { op, .. } if op.commutes())
            && [a.children[1], a.children[0]] == b.children[..2]
            && a.children[2..] == b.children[2..]
    };
    a.term == b.term && (a.children == b.children || swapped())
}
