//! Replaces a phi that always equals another, its negation or its magnitude.
//!
//! The proof is by induction: suppose that it holds of the two phis, and show it of their inputs.

use smallvec::SmallVec;

use super::branches::substitute;
use crate::ir::{Cfg, Flags, Function, Leaf, Node, Op, Source, Value, evaluate};

/// How many pairs of values one proof may compare.
const MAX_STEPS: usize = 48;
/// Each phi is compared with this many neighbours to either side.
const NEIGHBOURS: usize = 8;

pub fn merge_twin_phis(function: &mut Function) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let mut stand_ins: Vec<(Value, Value)> = Vec::new();
    for (_, phis) in function.phis_by_block(&live) {
        // A phi that is replaced stands for no other, nor the reverse.
        let (mut is_replaced, mut is_kept) = (vec![false; phis.len()], vec![false; phis.len()]);
        for (at, &phi) in phis.iter().enumerate().rev() {
            let near = at.saturating_sub(NEIGHBOURS)..phis.len().min(at + NEIGHBOURS + 1);
            let others = near.filter(|&other| other != at && !is_replaced[other] && !is_kept[at]);
            let ty = function.ty(phi);
            let relations = [None, Some(Op::FAbs), Some(Op::FNeg)];
            let relations = &relations[..if ty.is_float() { 3 } else { 1 }];
            let mut claims = others.flat_map(|other| relations.iter().map(move |&op| (other, op)));
            let Some((other, op)) = claims.find(|&(other, op)| {
                let supposed = SmallVec::new();
                Induction { function, cfg: &cfg, op, supposed, steps: 0 }.holds(phi, phis[other])
            }) else {
                continue;
            };
            (is_replaced[at], is_kept[other]) = (true, true);
            let flags = function.as_leaf(phi).map_or(Flags::NONE, |leaf| leaf.flags);
            let apply = |op: Op| function.add(Node::new(op, ty, flags, &[phis[other]]));
            stand_ins.push((phi, op.map_or(phis[other], apply)));
        }
    }
    substitute(function, &live, &stand_ins)
}

struct Induction<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// What makes the first of each pair from the second, if anything is needed.
    op: Option<Op>,
    supposed: SmallVec<[(Value, Value); 4]>,
    steps: usize,
}

impl Induction<'_> {
    fn holds(&mut self, a: Value, b: Value) -> bool {
        let function = self.function;
        self.steps += 1;
        if self.steps > MAX_STEPS || function.ty(a) != function.ty(b) {
            return false;
        }
        let is_direct = self.op.map_or(a == b, |op| {
            let folded = function.as_const(b).and_then(|b| evaluate(op, b.ty, &[b]));
            function.args_of(a, op) == Some(&[b])
                || folded.is_some_and(|folded| function.as_const(a) == Some(folded))
        });
        if is_direct || self.supposed.contains(&(a, b)) {
            return true;
        }
        if let Some((x, y)) = function.as_leaf(a).zip(function.as_leaf(b)) {
            self.supposed.push((a, b));
            return self.holds_of_inputs(x, y);
        }
        let Some((x, y)) = function.as_node(a).zip(function.as_node(b)) else { return false };
        let first = usize::from(self.op.is_some());
        (x.op, x.flags, x.pin) == (y.op, y.flags, y.pin)
            && !x.flags.is_relaxed()
            && (self.op.is_none() || x.op == Op::Select && x.args[0] == y.args[0])
            && x.args[first..].iter().zip(&y.args[first..]).all(|(&a, &b)| self.holds(a, b))
    }

    fn holds_of_inputs(&mut self, x: &Leaf, y: &Leaf) -> bool {
        let (function, cfg) = (self.function, self.cfg);
        let is_phi =
            |leaf: &Leaf| matches!(leaf.source, Source::Phi(_)) && !leaf.flags.is_relaxed();
        let inputs = |leaf| function.reachable_inputs(leaf, cfg).map(|input| function[input]);
        is_phi(x)
            && is_phi(y)
            && x.at == y.at
            && inputs(x).all(|a| {
                inputs(y)
                    .find(|b| b.at.block == a.at.block)
                    .is_some_and(|b| self.holds(a.value, b.value))
            })
    }
}
