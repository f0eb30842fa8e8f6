//! Pruning trees of minima and maxima.
//!
//! Under `min(_, 3)`, all values from 3 up are alike, so a `min(_, 5)` further down can go.
//! That holds for one use only, which is why it is no rule.

use crate::facts::{Analyzer, Facts};
use crate::ir::{Const, Def, Function, Node, Op, Value};

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Min,
    Max,
    /// A clamp or a saturate.
    Both,
}

/// Users cannot tell apart the values at or below `floor`, nor those at or above `ceiling`.
#[derive(Clone, Copy)]
struct Window {
    floor: i128,
    ceiling: i128,
}

const OPEN: Window = Window { floor: i128::MIN, ceiling: i128::MAX };

impl Window {
    fn below(self, ceiling: i128) -> Self {
        Self { ceiling: self.ceiling.min(ceiling.max(self.floor.saturating_add(1))), ..self }
    }

    fn above(self, floor: i128) -> Self {
        Self { floor: self.floor.max(floor.min(self.ceiling.saturating_sub(1))), ..self }
    }
}

/// Drops each operand of a minimum, maximum or clamp that cannot decide the result of its tree.
pub fn prune_min_max(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let mut users = vec![0u32; function.value_count()];
    let uses = function.live_uses(&cfg, &live).into_iter().map(|id| function[id].value);
    let live_values = || function.values().filter(|value| live[value.index()]);
    let operands = live_values().flat_map(|value| function.args(value).iter().copied());
    uses.chain(operands).for_each(|value| users[value.index()] += 1);

    let kind = |value: Value| function.as_node(value).and_then(classify);
    // Only a subtree that nothing else reads may change its value.
    let is_subtree = |value: Value, order| {
        users[value.index()] == 1 && kind(value).is_some_and(|kind| kind.0 == order)
    };
    let has_subtree = |value| {
        kind(value)
            .is_some_and(|kind| function.args(value).iter().any(|&arg| is_subtree(arg, kind.0)))
    };
    if !live_values().any(has_subtree) {
        return false;
    }

    let analysis = analyzer.current(function);
    let mut windows = vec![OPEN; function.value_count()];
    let mut survivors = vec![None; function.value_count()];
    for value in live_values().rev() {
        let Some((order, shape)) = kind(value) else { continue };
        let (args, window) = (function.args(value), windows[value.index()]);
        let span = |index: usize| match args.get(index) {
            Some(&arg) => span(&analysis.everywhere(arg), order),
            None => {
                span(&Facts::of_const(Const::float(function.ty(value), (index - 1) as f64)), order)
            }
        };
        let is_above = |index| span(index).is_some_and(|(lo, _)| lo >= window.ceiling);
        let is_below = |index| span(index).is_some_and(|(_, hi)| hi <= window.floor);
        // A NaN that survives would reach operations that it never met before.
        let survivor = (0..if shape == Shape::Both { 1 } else { 2 }).find(|&kept| {
            span(kept).is_some()
                && match shape {
                    Shape::Min => is_above(1 - kept),
                    Shape::Max => is_below(1 - kept),
                    Shape::Both => is_below(1) && is_above(2),
                }
        });
        survivors[value.index()] = survivor;
        // A sibling that may itself be pruned keeps only what lies strictly inside its window.
        let slack =
            |index: usize| i128::from(shape != Shape::Both && is_subtree(args[index], order));
        let below = |window: Window, index| {
            span(index).map_or(window, |(_, hi)| window.below(hi + slack(index)))
        };
        let above = |window: Window, index| {
            span(index).map_or(window, |(lo, _)| window.above(lo - slack(index)))
        };
        for (index, &arg) in args.iter().enumerate().filter(|arg| is_subtree(*arg.1, order)) {
            windows[arg.index()] = match shape {
                _ if survivor == Some(index) => window,
                Shape::Min => below(window, 1 - index),
                Shape::Max => above(window, 1 - index),
                Shape::Both if index == 0 => above(below(window, 2), 1),
                Shape::Both => OPEN,
            };
        }
    }
    function.rewrite(|_, old, def| match def {
        Def::Node(node) => survivors[old.index()].map(|kept| node.args[kept]),
        _ => None,
    })
}

fn classify(node: &Node) -> Option<(Order, Shape)> {
    use Op::*;
    Some(match node.op {
        _ if node.flags.is_relaxed() => return None,
        UMin => (Order::Unsigned, Shape::Min),
        UMax => (Order::Unsigned, Shape::Max),
        UClamp => (Order::Unsigned, Shape::Both),
        SMin => (Order::Signed, Shape::Min),
        SMax => (Order::Signed, Shape::Max),
        SClamp => (Order::Signed, Shape::Both),
        FMin | NMin => (Order::Float, Shape::Min),
        FMax | NMax => (Order::Float, Shape::Max),
        FClamp | NClamp | FSat | NSat => (Order::Float, Shape::Both),
        _ => return None,
    })
}

/// The least and greatest value, as numbers that sort in `order`; `None` if it may be a NaN.
fn span(facts: &Facts, order: Order) -> Option<(i128, i128)> {
    let rank = |x: f64| {
        let magnitude = i128::from(x.abs().to_bits());
        if x.is_sign_negative() { !magnitude } else { magnitude }
    };
    match order {
        Order::Unsigned => facts.int().map(|int| (int.umin.into(), int.umax.into())),
        Order::Signed => facts.int().map(|int| (int.smin.into(), int.smax.into())),
        Order::Float => {
            let float = facts.float().filter(|float| !float.maybe_nan)?.flushed();
            Some((rank(float.lo), rank(float.hi)))
        }
    }
}
