//! Saturates random functions, then evaluates every member of every class.

use fastrand::Rng;

use super::run;
use crate::egraph::{Class, ClassId, Member, Round, Saturated, Stop, Term};
use crate::ir::{Bounds, Const, Def, Function, Leaf, Node, Op, Point, Ty, Value, evaluate};
use crate::rules::{Expr, Instance, RuleSet};

const FUNCTIONS: u64 = 4000;

fn constant(rng: &mut Rng, ty: Ty) -> Const {
    const FLOATS: [f64; 10] =
        [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -7.25, 255.0, f64::INFINITY, f64::NAN];
    let bit = 1u64 << rng.u32(..ty.width());
    if ty.is_float() {
        return Const::float(ty, FLOATS[rng.usize(..FLOATS.len())]);
    }
    let choices = [rng.u64(..), bit, bit - 1, bit.wrapping_neg(), rng.u64(..34), rng.u64(..9)];
    Const::new(ty, choices[rng.usize(..choices.len())])
}

/// Stacks the left sides of rules on one another, so that many rules apply and interact.
fn function(rng: &mut Rng, instances: &[Instance]) -> Function {
    let mut function = Function::default();
    let mut pool: Vec<Value> = Vec::new();
    for _ in 0..12 {
        let instance = &instances[rng.usize(..instances.len())];
        let mut values: Vec<Value> = Vec::new();
        for id in instance.ids().take(instance.left.index() + 1) {
            let ty = instance.ty(id);
            let known: Vec<&Value> = pool.iter().filter(|&&old| function.ty(old) == ty).collect();
            values.push(match &instance[id] {
                Expr::Const(literal) => function.constant(*literal),
                Expr::Variable(index)
                    if instance.variables[*index].is_constant() || rng.u8(..8) == 0 =>
                {
                    function.constant(constant(rng, ty))
                }
                Expr::Variable(_) if known.len() > rng.usize(..3) => {
                    *known[rng.usize(..known.len())]
                }
                Expr::Variable(_) => {
                    function.add_leaf(Leaf::opaque(ty, Point::default(), Bounds::default()))
                }
                Expr::Op(op, args) => {
                    let args: Vec<Value> = args.iter().map(|arg| values[arg.index()]).collect();
                    let pin = op.may_trap().then(Default::default);
                    function.add(Node { pin, ..Node::new(*op, ty, crate::ir::Flags::FAST, &args) })
                }
            });
        }
        let root = values[instance.left.index()];
        function.add_use(root, Point::default(), true);
        pool.extend(values.into_iter().filter(|&value| function.as_const(value).is_none()));
    }
    function
}

fn value_of(
    class: &Class,
    member: &Member,
    inputs: &[Const],
    known: &[Option<Const>],
) -> Option<Const> {
    let operand = |at: usize| known[member.children[at].index()];
    match member.term {
        Term::Const(constant) => Some(constant),
        Term::Leaf(value) => Some(inputs[value.index()]),
        Term::Refine => operand(0),
        Term::Op { op: Op::Select, .. } => operand(if operand(0)?.bits != 0 { 1 } else { 2 }),
        Term::Op { op, .. } => {
            let args: Option<Vec<Const>> = (0..member.children.len()).map(operand).collect();
            evaluate(op, class.ty, &args?)
        }
    }
}

/// Which NaN an operation gives is open, so a run that reads one's bits proves nothing.
fn reads_nan_bits(graph: &Saturated, values: &[Option<Const>]) -> bool {
    graph.classes.iter().map(|class| &class.members[0]).any(|member| {
        matches!(member.term, Term::Op { op: Op::Bitcast | Op::PackHalf, .. })
            && member.children.iter().any(|child| values[child.index()].is_some_and(Const::is_nan))
    })
}

/// The value of each class, by its oldest member.
fn values(graph: &Saturated, inputs: &[Const]) -> Vec<Option<Const>> {
    let mut known = Vec::new();
    for class in &graph.classes {
        known.push(value_of(class, &class.members[0], inputs, &known));
    }
    known
}

/// One class with one member for each live value, made without the e-graph.
fn as_written(function: &Function) -> Saturated {
    let cfg = function.cfg();
    let (live, analysis) = (function.live_values(&cfg), crate::facts::analyze(function, &cfg));
    let mut plain = Saturated { class_of: vec![None; live.len()], ..Saturated::default() };
    for value in function.values().filter(|value| live[value.index()]) {
        let term = match &function[value] {
            Def::Const(constant) => Term::Const(*constant),
            Def::Leaf(_) => Term::Leaf(value),
            Def::Node(node) => Term::Op { op: node.op, flags: node.flags, pin: node.pin },
        };
        let args = function.args(value).iter();
        let children = args.filter_map(|arg| plain.class_of[arg.index()]).collect();
        let members = smallvec::smallvec![Member { term, children, rule: None }];
        plain.class_of[value.index()] = Some(ClassId::new(plain.classes.len()));
        let (ty, facts) = (function.ty(value), analysis.everywhere(value));
        plain.classes.push(Class { ty, facts, members });
    }
    plain
}

#[test]
fn every_member_has_the_value_of_the_input_that_its_class_stands_for() {
    let rules = RuleSet::builtin();
    let exact = rules.iter().filter(|(_, rule)| rule.is_bit_exact());
    let all: Vec<Instance> = exact.flat_map(|(_, rule)| rule.instances()).collect();
    let is_usual = |each: &&Instance| each.variables.iter().all(|v| matches!(v.ty.width(), 1 | 32));
    let usual: Vec<Instance> = all.iter().filter(is_usual).cloned().collect();
    let mut unfinished = 0;
    for seed in 0..FUNCTIONS {
        let mut rng = Rng::with_seed(seed);
        let function = function(&mut rng, if seed % 4 == 0 { &all } else { &usual });
        let graph = run(&function, &rules, Round::Exact, &Ty::ALL);
        let graph = graph.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        unfinished += u64::from(graph.stop != Stop::Saturated);
        let plain = as_written(&function);
        for _ in 0..12 {
            let inputs: Vec<Const> =
                function.values().map(|value| constant(&mut rng, function.ty(value))).collect();
            let (before, after) = (values(&plain, &inputs), values(&graph, &inputs));
            if reads_nan_bits(&plain, &before) {
                continue;
            }
            let keeps = |old: Option<Const>, new: Option<Const>| {
                old.is_none_or(|old| new.is_some_and(|new| new.same(old)))
            };
            for (old, new) in plain.class_of.iter().zip(&graph.class_of) {
                let Some((old, new)) = old.zip(*new) else { continue };
                assert!(
                    keeps(before[old.index()], after[new.index()]),
                    "seed {seed}: {:?}",
                    graph[new]
                );
            }
            for (class, &value) in graph.classes.iter().zip(&after) {
                assert!(
                    value.is_none_or(|v| v.is_nan() || class.facts.contains(v)),
                    "seed {seed}: {class:?}"
                );
                assert!(value.is_some() || class.facts.maybe_undefined, "seed {seed}: {class:?}");
                for member in &class.members {
                    let found = value_of(class, member, &inputs, &after);
                    assert!(
                        keeps(value, found),
                        "seed {seed}: {member:?} gives {found:?}, not {value:?}"
                    );
                }
            }
        }
    }
    assert!(unfinished * 100 <= FUNCTIONS, "{unfinished} functions did not saturate");
}
