//! The changes of one round, each traced back through the log of applications.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, MAX_OPERATIONS, Step};
use super::graph::Graph;
use crate::egraph::{Application, ClassId, Term};
use crate::ir::{Op, Value};
use crate::optimize::Options;
use crate::research::tree::Tree;
use crate::rules::{Expr, ExprId, Guard, RuleSet};

pub fn changes(graph: &Graph, options: &Options) -> Vec<Change> {
    Reader::new(graph, options).changes()
}

/// A member, whatever its flags and the order of its commutative operands.
type Key = (ClassId, Op, Vec<ClassId>);

fn key(class: ClassId, op: Op, mut children: Vec<ClassId>) -> Key {
    if op.commutes() {
        children[..2].sort();
    }
    (class, op, children)
}

fn key_in(application: &Application, id: ExprId) -> Option<Key> {
    let Expr::Op(op, args) = &application.instance[id] else { return None };
    let children =
        args.iter().map(|arg| application.classes[arg.index()]).collect::<Option<_>>()?;
    Some(key(application.classes[id.index()]?, *op, children))
}

/// The members on one side of an application.
fn keys(application: &Application, side: ExprId) -> impl Iterator<Item = Key> {
    let reached = application.instance.reachable_from(side);
    let ids = application.instance.ids().filter(move |id| reached[id.index()]);
    ids.filter_map(|id| key_in(application, id))
}

struct Reader<'a> {
    graph: &'a Graph,
    options: &'a Options,
    log: &'a [Application],
    /// The members that the round started with.
    inputs: BTreeSet<Key>,
    /// For each other member, the first application that made it.
    makers: BTreeMap<Key, usize>,
    /// For each class, the applications at its root.
    rooted: BTreeMap<ClassId, Vec<usize>>,
}

impl<'a> Reader<'a> {
    fn new(graph: &'a Graph, options: &'a Options) -> Self {
        let log = graph.saturated.log.as_deref().unwrap_or_default();
        let mut reader = Self {
            graph,
            options,
            log,
            inputs: BTreeSet::new(),
            makers: BTreeMap::new(),
            rooted: BTreeMap::new(),
        };
        reader.inputs = graph.function.values().filter_map(|value| reader.input(value)).collect();
        for (index, application) in log.iter().enumerate() {
            let instance = &application.instance;
            for made in
                keys(application, instance.right).filter(|made| !reader.inputs.contains(made))
            {
                reader.makers.entry(made).or_insert(index);
            }
            if let Some(root) = application.classes[instance.left.index()] {
                reader.rooted.entry(root).or_default().push(index);
            }
        }
        reader
    }

    fn class_of(&self, value: Value) -> Option<ClassId> {
        *self.graph.saturated.class_of.get(value.index())?
    }

    fn input(&self, value: Value) -> Option<Key> {
        let node = self.graph.function.as_node(value)?;
        let children = node.args.iter().map(|&arg| self.class_of(arg)).collect::<Option<_>>()?;
        Some(key(self.class_of(value)?, node.op, children))
    }

    fn chosen(&self, class: ClassId) -> Option<Key> {
        let member = &self.graph.chosen.get(&class)?.1;
        let Term::Op { op, .. } = member.term else { return None };
        Some(key(class, op, member.children.to_vec()))
    }

    /// One change for each class of the result whose last value is computed in another way.
    fn changes(&self) -> Vec<Change> {
        let last = |(&class, values): (&ClassId, &Vec<Value>)| Some((*values.last()?, class));
        let mut changed: Vec<(Value, ClassId)> =
            self.graph.values.iter().filter_map(last).collect();
        changed.retain(|&(value, class)| {
            self.graph.chosen.contains_key(&class)
                && self.input(value).is_some_and(|input| Some(input) != self.chosen(class))
        });
        changed.sort();
        let change = |(value, class)| {
            let mut room = MAX_OPERATIONS;
            let before = self.before(value, class, &mut room);
            let (mut room, mut new) = (MAX_OPERATIONS, Vec::new());
            let after = self.after(class, &mut room, &mut new);
            let (graph, steps) = (self.graph, self.steps(value, class, &new));
            graph.labels.change(&graph.function, value, [before, after], steps)
        };
        changed.into_iter().map(change).collect()
    }

    /// The expression of `value`, down to the values that the result keeps.
    fn before(&self, value: Value, root: ClassId, room: &mut usize) -> Tree {
        let function = &self.graph.function;
        let goes = |class| {
            !self.graph.chosen.contains_key(&class)
                || class == root && self.input(value) != self.chosen(root)
        };
        match function.as_node(value) {
            Some(node) if *room > 0 && self.class_of(value).is_some_and(goes) => {
                *room -= 1;
                let args = node.args.iter().map(|&arg| self.before(arg, root, room));
                Tree::Op(node.op, node.ty, args.collect())
            }
            _ => Tree::leaf(function, value),
        }
    }

    /// The chosen expression of `class`, down to input values. `new` gets the classes on the way.
    fn after(&self, class: ClassId, room: &mut usize, new: &mut Vec<ClassId>) -> Tree {
        let (ty, member) = &self.graph.chosen[&class];
        let values = self.graph.values.get(&class).map_or(&[][..], Vec::as_slice);
        let kept = values.iter().find(|&&value| {
            self.input(value).is_some_and(|input| Some(input) == self.chosen(class))
        });
        let known = kept.or(values.last().filter(|_| !new.is_empty()));
        match (member.term, known) {
            (Term::Const(value), _) => Tree::Const(value),
            (Term::Leaf(value), _) | (_, Some(&value)) => Tree::Variable(value.index(), *ty),
            _ if *room == 0 => {
                Tree::Variable(self.graph.function.value_count() + class.index(), *ty)
            }
            (term, None) => {
                *room -= 1;
                new.push(class);
                let mut args: Vec<Tree> =
                    member.children.iter().map(|&child| self.after(child, room, new)).collect();
                match term {
                    Term::Op { op, .. } => Tree::Op(op, *ty, args.into()),
                    _ => args.remove(0),
                }
            }
        }
    }

    /// What made the members of the `new` classes: rules first, then facts and regrouping.
    fn steps(&self, value: Value, root: ClassId, new: &[ClassId]) -> Vec<Step> {
        let (mut causes, mut by_facts, mut by_regrouping) = (Vec::new(), false, false);
        for &class in [root].iter().chain(new.iter().filter(|&&class| class != root)) {
            let original = if class == root { self.input(value) } else { None };
            match self.cause(class, original) {
                Some(index) => causes.push(index),
                None if self.chosen(class).is_some_and(|key| self.inputs.contains(&key)) => {}
                None if self.is_decided_by_facts(class) => by_facts = true,
                None => by_regrouping = true,
            }
        }
        let needed = self.with_prerequisites(causes).into_iter();
        let mut steps: Vec<Step> =
            needed.map(|index| step(&self.log[index], &self.options.rules)).collect();
        steps.extend(by_facts.then(|| {
            let facts = self.operand_facts(value);
            if facts.is_empty() { Step::by("fold") } else { Step::by_facts(facts) }
        }));
        steps.extend(by_regrouping.then(|| Step::by("regroup")));
        steps.dedup();
        steps
    }

    /// Whether its chosen member is a constant, or an operation that facts freed from its guard.
    fn is_decided_by_facts(&self, class: ClassId) -> bool {
        let member = &self.graph.chosen[&class].1;
        match member.term {
            Term::Const(_) => true,
            Term::Refine => self.graph.is_constant(member.children[0]),
            Term::Op { op, pin, .. } => op.may_trap() && pin.is_none(),
            Term::Leaf(_) => false,
        }
    }

    /// These applications, and the earlier ones that made what they matched.
    fn with_prerequisites(&self, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if needed.insert(index) {
                let matched = keys(&self.log[index], self.log[index].instance.left);
                let makers = matched.filter_map(|key| self.makers.get(&key));
                pending.extend(makers.filter(|&&maker| maker < index));
            }
        }
        needed
    }

    /// What is known of each operand of `value` that is not a constant.
    fn operand_facts(&self, value: Value) -> Vec<String> {
        let Graph { function, labels, saturated, .. } = self.graph;
        let is_open =
            |&&arg: &&Value| self.class_of(arg).is_some_and(|it| !self.graph.is_constant(it));
        let open = function.args(value).iter().filter(is_open);
        let known = |&arg: &Value| {
            Some(format!("{} {}", labels.name(arg), saturated[self.class_of(arg)?].facts))
        };
        open.filter_map(known).collect()
    }

    /// The application that gave `class` its chosen member, or merged it with one that had it.
    fn cause(&self, class: ClassId, original: Option<Key>) -> Option<usize> {
        let (member, chosen) = (&self.graph.chosen[&class].1, self.chosen(class));
        if let Some(&maker) = chosen.as_ref().and_then(|key| self.makers.get(key)) {
            return Some(maker);
        }
        let is_known = !matches!(member.term, Term::Op { .. })
            || chosen.as_ref().is_some_and(|key| self.inputs.contains(key));
        let gives = |&index: &usize| {
            let application = &self.log[index];
            let right = application.instance.right;
            match member.term {
                Term::Refine => application.classes[right.index()] == Some(member.children[0]),
                _ => key_in(application, right).is_none_or(|made| Some(made) == chosen),
            }
        };
        let starts_there =
            |&index: &usize| key_in(&self.log[index], self.log[index].instance.left) == original;
        let mut candidates =
            self.rooted.get(&class).filter(|_| is_known)?.iter().copied().filter(gives);
        candidates.clone().find(starts_there).or_else(|| candidates.next())
    }
}

fn step(application: &Application, rules: &RuleSet) -> Step {
    let instance = &application.instance;
    let guards = instance.guards.iter().filter(|guard| !matches!(guard, Guard::Hint(..)));
    let mut read = BTreeSet::new();
    for operand in guards.flat_map(|guard| guard.operands()) {
        let reached = instance.reachable_from(operand);
        read.extend(instance.ids().filter(|id| reached[id.index()]));
    }
    let known = |id| {
        let Expr::Variable(index) = instance[id] else { return None };
        Some(format!("{} {}", instance.variables[index].name, application.facts[index]?))
    };
    Step::by_rule(rules.rule(application.rule), read.into_iter().filter_map(known).collect())
}
