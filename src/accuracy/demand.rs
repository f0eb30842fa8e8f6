//! What the readers of each value need it to keep: its bits, its range or its sign.
//!
//! A first-order error bound says nothing where a result jumps, as at `floor`, or ends, as a root
//! does at zero. So these needs are traced backward, as far as they reach.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::promise::{Promise, Promises};
use crate::facts::{self, Analysis, Facts, FloatFacts, Relation};
use crate::ir::{BlockId, Cfg, Family, Flags, Function, Leaf, Node, Op, Source, UseId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    /// It stays on its side of zero, but may reach zero.
    Side,
    /// It keeps its sign, and is zero only where it was.
    Sign,
    /// It stays within its facts.
    Range,
    Bits,
}

/// For each value, whether its operation has to stay as written.
pub fn fixed_values(function: &Function, analysis: &Analysis, promises: Promises) -> Vec<bool> {
    let cfg = &function.cfg();
    let live = function.live_values(cfg);
    let condition = |(at, block): (usize, &crate::ir::Block)| {
        let id = Some(BlockId::new(at)).filter(|&id| cfg.is_reachable(id))?;
        Some((cfg.rank(id), block.exit.condition()?))
    };
    let mut trace = Trace {
        function,
        cfg,
        analysis,
        made: vec![0; live.len()],
        fixed: vec![false; live.len()],
        conditions: function.blocks.iter().enumerate().filter_map(condition).collect(),
        pending: Vec::new(),
    };
    for used in function.live_uses(cfg, &live).into_iter().filter(|&id| function[id].keeps_bits) {
        trace.demand(function[used].value, Demand::Bits);
    }
    for value in function.values().filter(|value| live[value.index()]) {
        function.as_node(value).inspect(|node| trace.seed(value, node, promises));
    }
    while let Some((value, demand)) = trace.pending.pop() {
        function.as_node(value).inspect(|node| trace.through_node(value, node, demand));
        function.as_leaf(value).inspect(|leaf| trace.through_leaf(leaf, demand));
    }
    trace.fixed
}

/// Whether the least change in a float operand can make the result jump.
fn is_step(op: Op) -> bool {
    use Op::*;
    matches!(op.family(), Family::Whole | Family::Pack)
        || matches!(op, Fract | FMod | FRem | FToU | FToS | Bitcast | QuantizeF16)
        || matches!(op, FEq | FNe | FUEq | FUNe | IsNan | IsInf)
}

fn is_one_sided(range: &FloatFacts) -> bool {
    range.lo >= 0.0 || range.hi <= 0.0
}

struct Trace<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    analysis: &'a Analysis,
    /// For each value, the demands made of it, as a mask.
    made: Vec<u8>,
    fixed: Vec<bool>,
    /// The branch conditions that are still free, by the rank of their block.
    conditions: BTreeMap<u32, UseId>,
    pending: Vec<(Value, Demand)>,
}

impl Trace<'_> {
    fn range(&self, value: Value) -> FloatFacts {
        let facts = self.analysis.everywhere(value);
        facts.float().copied().unwrap_or_else(|| FloatFacts::any(crate::ir::Ty::F32))
    }

    fn demand(&mut self, value: Value, demand: Demand) {
        let made = &mut self.made[value.index()];
        if *made & (1 << demand as u8 | 1 << Demand::Bits as u8) == 0 {
            *made |= 1 << demand as u8;
            self.pending.push((value, demand));
        }
    }

    fn demand_all(&mut self, values: &[Value], demand: Demand) {
        values.iter().for_each(|&value| self.demand(value, demand));
    }

    fn seed(&mut self, value: Value, node: &Node, promises: Promises) {
        use Op::*;
        let function = self.function;
        let reads_float = node.args.iter().any(|&arg| function.ty(arg).is_float());
        let is_precise = node.op == Fma || !node.flags.contains(Flags::CONTRACT);
        let is_kept = |promise: Promise, applies: bool| applies && promises.keeps(promise);
        if reads_float
            && (is_kept(Promise::Steps, is_step(node.op)) || is_kept(Promise::Precise, is_precise))
        {
            return self.demand(value, Demand::Bits);
        }
        if !promises.keeps(Promise::Range) {
            return;
        }
        let constant = |value: Value| function.as_const(value).map(|it| it.as_float());
        match (node.op, &node.args[..]) {
            (Pow, &[_, exponent]) if constant(exponent) == Some(2.0) => {}
            (Pow, &[base, exponent]) if self.range(exponent).hi <= 0.0 => {
                self.demand(base, Demand::Sign)
            }
            (Sqrt, &[x]) | (Pow, &[x, _]) => self.demand(x, Demand::Side),
            (RSqrt | FRcp | Log | Log2, &[x]) | (FDiv, &[_, x]) => self.demand(x, Demand::Sign),
            (Asin | Acos, &[x]) => {
                let is_proved = self.range(x).lo >= -1.0 && self.range(x).hi <= 1.0;
                self.demand(x, if is_proved { Demand::Range } else { Demand::Bits });
            }
            // It divides by the difference of its edges.
            (SmoothStep, &[low, high, _]) => {
                let is_proved = self.range(low).hi < self.range(high).lo;
                self.demand_all(&[low, high], if is_proved { Demand::Range } else { Demand::Bits });
            }
            _ => {}
        }
    }

    fn through_node(&mut self, value: Value, node: &Node, demand: Demand) {
        let range = self.range(value);
        match demand {
            Demand::Bits => {
                self.fixed[value.index()] = true;
                self.demand_all(&node.args, Demand::Bits);
            }
            Demand::Range
                if range.lo == f64::NEG_INFINITY
                    && range.hi == f64::INFINITY
                    && range.least == 0.0 => {}
            Demand::Range => self.pin(value, node, |new| {
                new.lo >= range.lo && new.hi <= range.hi && new.least >= range.least
            }),
            Demand::Side if !is_one_sided(&range) => self.demand(value, Demand::Sign),
            Demand::Side | Demand::Sign => self.keep_sign(value, node, demand),
        }
    }

    /// Products, and sums of terms of one sign, keep it however they are grouped.
    fn keep_sign(&mut self, value: Value, node: &Node, demand: Demand) {
        use Op::*;
        let may_vanish = demand == Demand::Side;
        let is_proved =
            |range: &FloatFacts| is_one_sided(range) && (may_vanish || !range.maybe_zero());
        match (node.op, &node.args[..]) {
            (FMul, &[a, b]) if a == b && may_vanish => {}
            (FAbs | Sqrt | Pow, _) if may_vanish => {}
            (Exp | Exp2 | Cosh, _) => {}
            (FMul | FDiv | FNeg | FAbs | FRcp | Sqrt | RSqrt | FConvert, args) => {
                self.demand_all(args, demand)
            }
            (Pow, &[base, _]) => self.demand(base, demand),
            (Select, &[_, a, b]) => self.demand_all(&[a, b], demand),
            (FAdd | FSub, &[a, b]) if self.add_up(node.op, a, b) => {
                let carrier = [a, b].into_iter().find(|&term| !self.range(term).maybe_zero());
                for term in [a, b] {
                    let is_carried = carrier.is_some_and(|carrier| carrier != term);
                    self.demand(term, if is_carried { Demand::Side } else { demand });
                }
            }
            _ if is_proved(&self.range(value)) => self.pin(value, node, is_proved),
            (op, args) if op.family() == Family::Limit => self.demand_all(args, Demand::Sign),
            _ => self.demand(value, Demand::Bits),
        }
    }

    /// Whether the terms of a sum or difference cannot cancel.
    fn add_up(&self, op: Op, a: Value, b: Value) -> bool {
        let (a, b) = (self.range(a), self.range(b));
        let (lo, hi) = if op == Op::FSub { (-b.hi, -b.lo) } else { (b.lo, b.hi) };
        a.lo >= 0.0 && lo >= 0.0 || a.hi <= 0.0 && hi <= 0.0
    }

    /// Keeps an operation as written, and the range of each operand that `holds` rests on.
    fn pin(&mut self, value: Value, node: &Node, holds: impl Fn(&FloatFacts) -> bool) {
        self.fixed[value.index()] = true;
        let mut known: SmallVec<[Facts; 4]> =
            node.args.iter().map(|&arg| self.analysis.everywhere(arg)).collect();
        let relation = Relation::of(self.function, node);
        for (at, &arg) in node.args.iter().enumerate() {
            let ty = self.function.ty(arg);
            let kept = std::mem::replace(&mut known[at], Facts::any(ty));
            let result = facts::transfer(node.op, node.ty, node.flags, &known, relation);
            if !ty.is_float() || self.function.as_const(arg).is_some() {
                known[at] = kept;
            } else if !result.float().is_some_and(&holds) {
                known[at] = kept;
                self.demand(arg, Demand::Range);
            }
        }
    }

    fn through_leaf(&mut self, leaf: &Leaf, demand: Demand) {
        let (inputs, demand) = match &leaf.source {
            Source::Phi(inputs) => (inputs, demand),
            Source::Opaque(inputs) | Source::Lanes(_, inputs) => (inputs, Demand::Bits),
            Source::Undefined => return,
        };
        for &input in inputs {
            if self.cfg.is_reachable(self.function[input].at.block) {
                self.demand(self.function[input].value, demand);
            }
        }
        if demand == Demand::Bits && matches!(leaf.source, Source::Phi(_)) {
            self.keep_choice(leaf.at.block);
        }
    }

    /// In reverse postorder, the branches that choose a phi's input lie between its block's
    /// dominator and its last predecessor.
    fn keep_choice(&mut self, join: BlockId) {
        let first = self.cfg.idom(join).map_or(0, |block| self.cfg.rank(block));
        let last = self
            .cfg
            .predecessors(join)
            .iter()
            .map(|&block| self.cfg.rank(block))
            .fold(first, u32::max);
        while let Some((&rank, &condition)) = self.conditions.range(first..=last).next() {
            self.conditions.remove(&rank);
            self.demand(self.function[condition].value, Demand::Bits);
        }
    }
}
