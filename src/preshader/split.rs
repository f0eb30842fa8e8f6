//! Chooses which values the host computes, and makes a function read them from the block.
//!
//! No float is computed on both sides: what the host needs, the device reads too. So `floor(t)`
//! and `fract(t)` see one `t`, wherever each runs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::build::{Builder, Input};
use super::hosted::{Hosted, is_inexact};
use super::ops::HostOp;
use crate::cost::{Cost, INSTRUCTION, Target};
use crate::ir::{
    Bounds, Const, Def, Flags, Function, Leaf, Node, Op, Point, Ty, Uniformity, Value,
};
use crate::transform::spell_out;

/// The leaves that the host has.
pub type Inputs = FxHashMap<Value, Input>;
/// New leaves, each with the number of the block's member that holds it.
pub type Loads = Vec<(Value, u32)>;

/// A word has to save this much.
const LEAST_SAVING: Cost = INSTRUCTION / 2;
/// A divisor's multiplier and two shifts.
const DIVISOR_WORDS: usize = 3;

/// Unless `may_round`, every float keeps its bits.
pub fn split(
    function: &mut Function,
    inputs: &Inputs,
    target: &Target,
    builder: &mut Builder,
    may_round: bool,
) -> Loads {
    let find = |function: &Function| {
        let live = function.live_values(&function.cfg());
        let hashes = function.values().filter(|value| live[value.index()]);
        Hosted::new(function, |leaf| inputs.contains_key(&leaf), hashes, true)
    };
    let mut hosted = find(function);
    if may_round && expose_reciprocals(function, &hosted) {
        hosted = find(function);
    }
    let mut words = choose(function, &hosted, target, builder.room());
    let mut divisors = divisors(function, &hosted);
    divisors.truncate((builder.room() - words.len()) / DIVISOR_WORDS);
    let count = words.len();
    words.extend(divisors.iter().map(|divisor| divisor.0));
    let steps = hosted.write(function, inputs, &words, builder);

    let mut block = Block { builder, loads: Vec::new() };
    let mut loaded = FxHashMap::default();
    for (&value, &step) in words.iter().zip(&steps).take(count) {
        loaded.insert(value, block.load(function, step, function.ty(value)));
    }
    let mut multipliers = FxHashMap::default();
    for (&divisor, &step) in divisors.iter().zip(&steps[count..]) {
        multipliers.insert(divisor, block.divisor(function, step, divisor.1));
    }
    // The new leaves have to be older than their users, so everything is rebuilt.
    function.rewrite(|function, old, def| {
        let divide = |function: &mut Function| {
            let Def::Node(node) = def else { return None };
            let divisor = divisor_of(function, old).filter(|_| !hosted.contains(old))?;
            Some(divided(function, node, *multipliers.get(&divisor)?))
        };
        loaded.get(&old).copied().or_else(|| divide(function))
    });
    block.loads
}

/// Spells out the divisions whose reciprocal the host can take, as a driver does.
fn expose_reciprocals(function: &mut Function, hosted: &Hosted) -> bool {
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        let divisor = match (node.op, function.args(old)) {
            (Op::FDiv, [_, divisor @ ..]) | (Op::SmoothStep, [divisor @ .., _]) => divisor,
            _ => return None,
        };
        let applies = !hosted.contains(old)
            && divisor.iter().all(|&it| hosted.contains(it))
            && divisor.iter().any(|&it| hosted.is_per_draw(it));
        applies.then(|| spell_out(function, node))?
    })
}

/// The values to put in the block, at most `room` of them.
fn choose(function: &Function, hosted: &Hosted, target: &Target, room: usize) -> Vec<Value> {
    let (cfg, count) = (function.cfg(), function.value_count());
    let args = |value: Value| hosted.node(function, value).map_or(&[][..], |node| &node.args);
    // What each costs the device with all below it, and the group that it shares inexact work with.
    let (mut savings, mut groups) = (vec![0 as Cost; count], Groups((0..count).collect()));
    let mut may_differ = vec![false; count];
    for &value in hosted.order.iter().filter(|&&value| hosted.is_per_draw(value)) {
        let Some(node) = hosted.node(function, value) else { continue };
        let below = args(value).iter().map(|arg| savings[arg.index()]);
        savings[value.index()] = below.fold(own_cost(function, node, target), Cost::saturating_add);
        may_differ[value.index()] = is_inexact(node);
        for arg in args(value).iter().filter(|arg| may_differ[arg.index()]).collect::<Vec<_>>() {
            groups.join(value.index(), arg.index());
            may_differ[value.index()] = true;
        }
    }
    let is_word = |value: Value| {
        savings[value.index()] >= LEAST_SAVING
            && function
                .as_node(value)
                .is_none_or(|it| !matches!(it.op, Op::FNeg | Op::FAbs | Op::Bitcast))
    };
    // Walk down from the device's roots, as far as the words.
    let (mut is_read, mut is_fused) = (vec![false; count], vec![true; count]);
    let roots = function.uses.iter().filter(|used| used.is_root && cfg.is_reachable(used.at.block));
    let mut stack = Vec::from_iter(roots.map(|used| (used.value, false)));
    let mut words = Vec::new();
    while let Some((value, by_sum)) = stack.pop() {
        is_fused[value.index()] &= by_sum;
        if std::mem::replace(&mut is_read[value.index()], true) {
            continue;
        } else if is_word(value) {
            words.push(value);
        } else if let Some(node) = function.as_node(value) {
            stack
                .extend(node.args.iter().map(|&arg| (arg, matches!(node.op, Op::FAdd | Op::FSub))));
        } else if let Some(leaf) = function.as_leaf(value) {
            stack.extend(
                function.reachable_inputs(leaf, &cfg).map(|it| (function[it].value, false)),
            );
        }
    }
    words.sort_unstable();
    let mut grouped: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
    words
        .into_iter()
        .for_each(|word| grouped.entry(groups.find(word.index())).or_default().push(word));
    // A product that is fused into every sum that reads it costs nothing where it is.
    let is_free = |word: &Value| {
        is_fused[word.index()]
            && function
                .args_of(*word, Op::FMul)
                .is_some_and(|it| it.iter().all(|it| savings[it.index()] == 0))
    };
    let mut grouped = Vec::from_iter(grouped.into_values().filter(|it| !it.iter().all(is_free)));
    let mean = |group: &[Value]| {
        group
            .iter()
            .map(|word| savings[word.index()] / group.len() as Cost)
            .fold(0, Cost::saturating_add)
    };
    grouped.sort_by_key(|group| std::cmp::Reverse(mean(group)));
    let mut chosen = Vec::new();
    for group in grouped {
        if chosen.len() + group.len() <= room {
            chosen.extend(group);
        }
    }
    chosen.sort_unstable();
    chosen
}

fn own_cost(function: &Function, node: &Node, target: &Target) -> Cost {
    let has_floats = node.ty.is_float() || function.ty(node.args[0]).is_float();
    let cost = target.cost(node.op, node.ty);
    let is_long_division =
        node.op.may_trap() && node.args.last().is_some_and(|&it| function.as_const(it).is_none());
    match node.op {
        Op::FNeg | Op::FAbs | Op::Bitcast => 0,
        _ if has_floats && node.op != Op::Select || is_long_division => cost,
        _ => (cost.min(2 * INSTRUCTION) as f64 * target.scalar_share) as Cost,
    }
}

/// Disjoint sets of values, by their numbers.
struct Groups(Vec<usize>);

impl Groups {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}

/// The divisor of an integer division or remainder, and whether it is signed.
fn divisor_of(function: &Function, value: Value) -> Option<(Value, bool)> {
    let node = function.as_node(value).filter(|node| node.ty == Ty::I32)?;
    let is_signed = matches!(node.op, Op::SDiv | Op::SRem | Op::SMod);
    (is_signed || matches!(node.op, Op::UDiv | Op::URem)).then(|| (node.args[1], is_signed))
}

/// Those that the host has, of the divisions that stay on the device.
fn divisors(function: &Function, hosted: &Hosted) -> Vec<(Value, bool)> {
    let live = function.live_values(&function.cfg());
    let values = function.values().filter(|&value| live[value.index()] && !hosted.contains(value));
    let mut divisors = Vec::from_iter(values.filter_map(|value| divisor_of(function, value)));
    divisors.retain(|divisor| hosted.is_per_draw(divisor.0));
    divisors.sort_unstable();
    divisors.dedup();
    divisors
}

struct Block<'a> {
    builder: &'a mut Builder,
    loads: Loads,
}

impl Block<'_> {
    fn load(&mut self, function: &mut Function, step: usize, ty: Ty) -> Value {
        let stored = if ty == Ty::Bool { Ty::I32 } else { ty };
        let bounds = Bounds { uniformity: Uniformity::Uniform, ..Bounds::default() };
        let leaf = function.add_leaf(Leaf::opaque(stored, Point::default(), bounds));
        self.loads.push((leaf, self.builder.export(step, stored)));
        if ty != Ty::Bool {
            return leaf;
        }
        let zero = function.constant(Const::i32(0));
        function.add(Node::new(Op::INe, ty, Flags::INTEGER, &[leaf, zero]))
    }

    fn divisor(
        &mut self,
        function: &mut Function,
        step: usize,
        is_signed: bool,
    ) -> [Value; DIVISOR_WORDS] {
        let builder = &mut *self.builder;
        let size = builder
            .lower(if is_signed { Op::IAbs } else { Op::Bitcast }, Ty::I32, &[step])
            .unwrap_or(step);
        let (zero, length) = (builder.constant(0), builder.apply(HostOp::Log2Up, &[size]));
        let first = builder.apply(HostOp::ULt, &[zero, length]);
        let steps = [
            builder.apply(HostOp::Multiplier, &[size]),
            first,
            builder.apply(HostOp::ISub, &[length, first]),
        ];
        steps.map(|step| self.load(function, step, Ty::I32))
    }
}

/// A division or remainder by the method of Granlund and Montgomery.
fn divided(function: &mut Function, node: &Node, [multiplier, first, second]: [Value; 3]) -> Value {
    use Op::*;
    let [x, d] = [node.args[0], node.args[1]];
    let [zero, top] = [0, 31].map(|number| function.constant(Const::i32(number)));
    let mut op = |op: Op, args: &[Value]| {
        let ty = if matches!(op, INe | SLt) || op == And && function.ty(args[0]) == Ty::Bool {
            Ty::Bool
        } else {
            Ty::I32
        };
        function.add(Node::new(op, ty, Flags::INTEGER, args))
    };
    let is_signed = !matches!(node.op, UDiv | URem);
    let size = if is_signed { op(IAbs, &[x]) } else { x };
    let high = op(UMulHi, &[size, multiplier]);
    let gap = op(ISub, &[size, high]);
    let half = op(LShr, &[gap, first]);
    let sum = op(IAdd, &[half, high]);
    let mut quotient = op(LShr, &[sum, second]);
    if is_signed {
        let signs = op(Xor, &[x, d]);
        let mask = op(AShr, &[signs, top]);
        let flipped = op(Xor, &[quotient, mask]);
        quotient = op(ISub, &[flipped, mask]);
    }
    if matches!(node.op, UDiv | SDiv) {
        return quotient;
    }
    let product = op(IMul, &[quotient, d]);
    let rest = op(ISub, &[x, product]);
    if node.op != SMod {
        return rest;
    }
    let signs = op(Xor, &[rest, d]);
    let tests = [op(INe, &[rest, zero]), op(SLt, &[signs, zero])];
    let arms = [op(And, &tests), op(IAdd, &[rest, d]), rest];
    op(Select, &arms)
}
