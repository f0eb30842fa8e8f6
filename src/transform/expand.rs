//! Spells compound float operations out as drivers do, so that algebra sees
//! their parts; and puts back those that it left whole.

use std::f64::consts::{LN_2, LOG2_E, TAU};

use rustc_hash::FxHashMap;

use crate::ir::{Const, Def, Flags, Function, Node, Op, Ty, Value};

/// The operations that were spelled out.
#[derive(Default)]
pub struct Expansions(Vec<Node>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// `step` stays, since a driver's is dearer than its parts.
    Pricing,
    Algebra,
    /// A `mix` stays unless its ends are exact: `a + (b - a) * t` need not give `b` where `t` is 1.
    CarefulAlgebra,
}

pub fn expand(function: &mut Function, purpose: Purpose) -> Expansions {
    let mut expanded = Vec::new();
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        if let Some(simpler) = without_zero(function, node) {
            return Some(simpler);
        }
        match (node.op, purpose) {
            (Op::FMix, Purpose::CarefulAlgebra) if !has_exact_ends(function, node) => {
                return as_pick(function, node);
            }
            (Op::Step, Purpose::Pricing) => return None,
            _ => {}
        }
        let known = function.value_count();
        let parts = spell_out(function, node)?;
        // Other readers may come to share `x * x`, and `pow` is undefined for a negative `x`.
        expanded.extend((node.op != Op::Pow).then(|| node.clone()));
        if let Some(site) = function.site(old) {
            (known..function.value_count())
                .for_each(|new| function.note_site(Value::new(new), site));
        }
        Some(parts)
    });
    Expansions(expanded)
}

pub fn contract(function: &mut Function, Expansions(expanded): Expansions) -> bool {
    let live = function.live_values(&function.cfg());
    let is_live = |function: &Function, value: Value| {
        function.as_const(value).is_some() || live.get(value.index()) == Some(&true)
    };
    let mut wholes: FxHashMap<Value, Node> = FxHashMap::default();
    for mut node in expanded {
        node.args.iter_mut().for_each(|arg| *arg = function.successor(*arg));
        if let Some(parts) = spell_out(function, &node)
            && node.args.iter().all(|&arg| {
                arg < parts && is_live(function, arg) || function.as_const(arg).is_some()
            })
            && function.as_node(parts).is_some()
        {
            wholes.entry(parts).or_insert(node);
        }
    }
    let mut rebuilt: FxHashMap<Value, Value> = FxHashMap::default();
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        let new = match wholes.remove(&old) {
            Some(mut whole) => {
                whole.args.iter_mut().for_each(|arg| *arg = *rebuilt.get(arg).unwrap_or(arg));
                whole
            }
            None => as_quotient(function, node)
                .or_else(|| in_radians(function, node))
                .unwrap_or_else(|| node.clone()),
        };
        let new = function.add(new);
        rebuilt.insert(old, new);
        Some(new)
    })
}

fn has_exact_ends(function: &Function, mix: &Node) -> bool {
    let [a, b] = [0, 1].map(|at| function.as_const(mix.args[at]).map(|end| end.as_float() as f32));
    a == Some(0.0) || a.zip(b).is_some_and(|(a, b)| a + (b - a) == b)
}

/// A `mix` whose weight is 0 or 1 is one of its ends.
fn as_pick(function: &mut Function, mix: &Node) -> Option<Value> {
    let weight = function
        .as_node(mix.args[2])
        .filter(|it| it.op == Op::Select && mix.flags == Flags::FAST)?;
    let end = |arm: Value| {
        let weight = function.as_const(arm)?.as_float();
        [0.0, 1.0].iter().position(|&end| end == weight).map(|at| mix.args[at])
    };
    let args = [weight.args[0], end(weight.args[1])?, end(weight.args[2])?];
    Some(function.add(Node::new(Op::Select, mix.ty, mix.flags, &args)))
}

/// `x * 0` and `x + 0`, as they come from constant vectors and matrices. Drivers drop them first of all.
fn without_zero(function: &mut Function, node: &Node) -> Option<Value> {
    let &[a, b] = node.args.as_slice().first_chunk().filter(|_| node.flags == Flags::FAST)?;
    let is_zero = |value: Value| {
        function.as_const(value).is_some_and(|zero| zero.ty.is_float() && zero.as_float() == 0.0)
    };
    let is_reciprocal =
        |value: Value| function.as_node(value).is_some_and(|node| node.op == Op::FRcp);
    match (node.op, is_zero(a), is_zero(b)) {
        // Where the divisor is zero this is a NaN, which may steer the shader. It is fenced off instead.
        (Op::FMul, true, _) | (Op::FMul, _, true) if [a, b].into_iter().any(is_reciprocal) => {
            Some(function.add(Node { flags: node.flags.without(Flags::NOT_INF), ..node.clone() }))
        }
        (Op::FMul, true, _) | (Op::FAdd | Op::FSub, _, true) => Some(a),
        (Op::FMul, _, true) | (Op::FAdd, true, _) => Some(b),
        _ => None,
    }
}

/// `sin(x / 2π * 2π)` as `sin(x)`.
fn in_radians(function: &Function, node: &Node) -> Option<Node> {
    let op = [(Op::SinTurns, Op::Sin), (Op::CosTurns, Op::Cos)]
        .into_iter()
        .find(|pair| pair.0 == node.op)?
        .1;
    let scaled = function.as_node(node.args[0]).filter(|scaled| scaled.op == Op::FMul)?;
    let is_turn = (function.as_const(scaled.args[1])?.as_float() * TAU - 1.0).abs() < 1e-7;
    is_turn.then(|| Node::new(op, node.ty, node.flags & scaled.flags, &scaled.args[..1]))
}

/// `a * (1 / b)` as `a / b`, which is as cheap on a device and rounds once elsewhere.
fn as_quotient(function: &Function, node: &Node) -> Option<Node> {
    let reciprocal = |value: Value| {
        function.as_node(value).filter(|inner| inner.op == Op::FRcp && inner.flags == node.flags)
    };
    let &[a, b] = node
        .args
        .as_slice()
        .first_chunk()
        .filter(|_| node.op == Op::FMul && node.flags == Flags::FAST)?;
    let (dividend, divisor) = reciprocal(b)
        .map(|inner| (a, inner.args[0]))
        .or_else(|| Some((b, reciprocal(a)?.args[0])))?;
    Some(Node::new(Op::FDiv, node.ty, node.flags, &[dividend, divisor]))
}

pub fn spell_out(function: &mut Function, node: &Node) -> Option<Value> {
    use Op::*;
    if node.flags != Flags::FAST || !matches!(node.ty, Ty::F32 | Ty::F64) {
        return None;
    }
    let mut parts = Parts { function, ty: node.ty, flags: node.flags };
    Some(match (node.op, &node.args[..]) {
        (Fma, &[a, b, c]) => {
            let product = parts.op(FMul, &[a, b]);
            parts.op(FAdd, &[product, c])
        }
        (FDiv, &[a, b]) => parts.quotient(a, b)?,
        (FMix, &[a, b, t]) => {
            let span = parts.difference(b, a);
            let step = parts.product(span, t);
            if parts.is(a, 0.0) { step } else { parts.op(FAdd, &[a, step]) }
        }
        (Step, &[edge, x]) => {
            let args = [
                parts.function.add(Node::new(FLt, Ty::Bool, node.flags, &[x, edge])),
                parts.number(0.0),
                parts.number(1.0),
            ];
            parts.op(Select, &args)
        }
        (SmoothStep, &[low, high, x]) => {
            let (distance, width) = (parts.difference(x, low), parts.difference(high, low));
            let share = parts.quotient(distance, width)?;
            let t = parts.op(FSat, &[share]);
            let (three, twice) = (parts.number(3.0), parts.scaled(t, 2.0));
            let factors = [parts.op(FMul, &[t, t]), parts.op(FSub, &[three, twice])];
            parts.op(FMul, &factors)
        }
        (Exp, &[x]) => {
            let exponent = parts.scaled(x, LOG2_E);
            parts.op(Exp2, &[exponent])
        }
        (Log, &[x]) => {
            let logarithm = parts.op(Log2, &[x]);
            parts.scaled(logarithm, LN_2)
        }
        // This is how they are written, so reading them back has to find them.
        (Sin | Cos, &[angle]) => {
            let scaled = parts.function.as_node(angle).filter(|scaled| scaled.op == FMul)?;
            let turns = scaled.args[0];
            (scaled.flags == node.flags && parts.is(scaled.args[1], TAU)).then_some(())?;
            parts.op(if node.op == Sin { SinTurns } else { CosTurns }, &[turns])
        }
        (Pow, &[x, exponent]) if parts.is(exponent, 2.0) => parts.op(FMul, &[x, x]),
        _ => return None,
    })
}

struct Parts<'a> {
    function: &'a mut Function,
    ty: Ty,
    flags: Flags,
}

impl Parts<'_> {
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.function.add(Node::new(op, self.ty, self.flags, args))
    }

    fn number(&mut self, value: f64) -> Value {
        self.function.constant(Const::float(self.ty, value))
    }

    fn is(&self, value: Value, number: f64) -> bool {
        self.function.as_const(value) == Some(Const::float(self.ty, number))
    }

    fn difference(&mut self, a: Value, b: Value) -> Value {
        if self.is(b, 0.0) { a } else { self.op(Op::FSub, &[a, b]) }
    }

    fn product(&mut self, a: Value, b: Value) -> Value {
        match (self.is(a, 1.0), self.is(b, 1.0)) {
            (true, _) => b,
            (_, true) => a,
            _ => self.op(Op::FMul, &[a, b]),
        }
    }

    fn scaled(&mut self, value: Value, factor: f64) -> Value {
        let factor = self.number(factor);
        self.op(Op::FMul, &[value, factor])
    }

    fn quotient(&mut self, a: Value, b: Value) -> Option<Value> {
        let reciprocal = self.op(Op::FRcp, &[b]);
        let is_usable = self
            .function
            .as_const(reciprocal)
            .is_none_or(|constant| (constant.as_float() as f32).is_normal());
        is_usable.then(|| self.product(a, reciprocal))
    }
}
