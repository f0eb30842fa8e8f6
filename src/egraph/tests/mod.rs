//! Tests write their functions as rule expressions, whose variables become leaves.

mod baseline;
mod engine;
mod general;
mod random;

use super::{Budget, ClassId, Contradiction, Round, Saturated, Term, saturate};
use crate::facts::analyze;
use crate::ir::{Bounds, Function, Leaf, Node, Point, Range, Ty, Value};
use crate::rules::{Expr, ExprId, Instance, RuleId, RuleSet};

/// An expression as a function, and a form that it might take.
struct Example {
    pair: Instance,
    function: Function,
    /// For each expression of the left side, and each variable.
    values: Vec<Option<Value>>,
}

/// A variable's name can give its bounds.
fn bounds(name: &str) -> Bounds {
    let numbers =
        |lo, hi| Bounds { range: Range::Float(lo, hi), not_nan: true, ..Bounds::default() };
    match name.trim_end_matches(|last: char| last.is_ascii_digit()) {
        "?number" => numbers(f64::NEG_INFINITY, f64::INFINITY),
        "?unit" => numbers(0.0, 1.0),
        "?byte" => Bounds::at_most(255),
        "?small" => Bounds::at_most(15),
        _ => Bounds::default(),
    }
}

impl Example {
    /// Types left open are 32 bits wide. `edit` may change each node's flags or pin.
    fn with(from: &str, to: &str, mut edit: impl FnMut(&mut Node)) -> Self {
        let rules = RuleSet::parse("example", &format!("(rule example {from} {to})"));
        let all = rules.unwrap_or_else(|error| panic!("{error}")).rule(RuleId(0)).instances();
        let is_usual = |pair: &Instance, id| pair.ty(id).width() == 32;
        let pair = all.into_iter().max_by_key(|pair| {
            let on_left = pair.reachable_from(pair.left);
            pair.ids().filter(|&id| on_left[id.index()] && is_usual(pair, id)).count()
        });
        let pair = pair.unwrap();
        let (mut function, mut values) = (Function::default(), Vec::<Option<Value>>::new());
        let on_left = pair.reachable_from(pair.left);
        for id in pair.ids() {
            let ty = pair.ty(id);
            values.push(on_left[id.index()].then(|| match &pair[id] {
                Expr::Const(constant) => function.constant(*constant),
                Expr::Variable(index) => {
                    let bounds = bounds(&pair.variables[*index].name);
                    function.add_leaf(Leaf::opaque(ty, Point::default(), bounds))
                }
                Expr::Op(op, args) => {
                    let args: Vec<Value> =
                        args.iter().map(|a| values[a.index()].unwrap()).collect();
                    let mut node = Node::new(*op, ty, crate::ir::Flags::FAST, &args);
                    node.pin = op.may_trap().then(Default::default);
                    edit(&mut node);
                    function.add(node)
                }
            }));
        }
        function.add_use(values[pair.left.index()].unwrap(), Point::default(), true);
        Self { pair, function, values }
    }

    fn new(from: &str, to: &str) -> Self {
        Self::with(from, to, |_| {})
    }

    fn class(&self, graph: &Saturated, id: ExprId) -> ClassId {
        graph.class_of[self.values[id.index()].unwrap().index()].unwrap()
    }

    /// How the first expression leads to the second under these rules.
    fn outcome(&self, rules: &RuleSet, round: Round, types: &[Ty]) -> Outcome {
        let graph = run(&self.function, rules, round, types).unwrap();
        assert_eq!(graph.stop, super::Stop::Saturated, "{}", self.pair);
        let root = self.class(&graph, self.pair.left);
        match [0, 4].map(|hops| self.holds(&graph, root, self.pair.right, hops)) {
            [true, _] => Outcome::Equal,
            [_, true] => Outcome::Refined,
            _ => Outcome::Apart,
        }
    }

    /// Whether `class` can be spelled as `id`, through at most `hops` refinements in a row.
    fn holds(&self, graph: &Saturated, class: ClassId, id: ExprId, hops: u32) -> bool {
        let has_operands = |children: &[ClassId], swap: usize| {
            let mut args = self.pair.args(id).iter().enumerate();
            args.all(|(at, &arg)| {
                self.holds(graph, children[if at < 2 { at ^ swap } else { at }], arg, hops)
            })
        };
        let spells = |member: &super::Member| match (member.term, &self.pair[id]) {
            (Term::Refine, _) => hops > 0 && self.holds(graph, member.children[0], id, hops - 1),
            (Term::Const(found), Expr::Const(wanted)) => found == *wanted,
            (Term::Leaf(value), Expr::Variable(_)) => Some(value) == self.values[id.index()],
            (Term::Op { op, .. }, Expr::Op(wanted, _)) if op == *wanted => {
                has_operands(&member.children, 0)
                    || op.commutes() && has_operands(&member.children, 1)
            }
            _ => false,
        };
        graph[class].ty == self.pair.ty(id) && graph[class].members.iter().any(spells)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Equal,
    Refined,
    Apart,
}

fn run(
    function: &Function,
    rules: &RuleSet,
    round: Round,
    types: &[Ty],
) -> Result<Saturated, Contradiction> {
    let cfg = function.cfg();
    saturate(function, &cfg, &analyze(function, &cfg), rules, round, types, Budget::default())
}

fn exactly(from: &str, to: &str) -> Outcome {
    Example::new(from, to).outcome(&RuleSet::builtin(), Round::Exact, &Ty::ALL)
}

#[track_caller]
fn becomes(from: &str, to: &str) {
    assert_ne!(exactly(from, to), Outcome::Apart, "{from} should become {to}");
}

#[track_caller]
fn never_becomes(from: &str, to: &str) {
    assert_eq!(exactly(from, to), Outcome::Apart, "{from} must not become {to}");
}
