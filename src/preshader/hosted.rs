//! Which values the host can compute, and may.

use rustc_hash::FxHashMap;

use super::build::{Builder, Input};
use super::ops::HostOp;
use super::program::PreshaderOptions;
use crate::ir::{
    BlockId, Cfg, Def, Exit, Family, Function, Node, Op, Source, Ty, Uniformity, Value,
};

/// A value is part of a hash if a `fract` magnifies its error by this many binades.
const HASH_GAIN: u32 = 10;
/// Each sweep sees through one more level of the phis that read newer values.
const MAX_SWEEPS: usize = 8;

pub struct Hosted {
    /// What the host can compute, operands first.
    pub order: Vec<Value>,
    /// For each of those, `Draw` if it depends on a uniform, and else `Constant`.
    levels: Vec<Option<Uniformity>>,
    /// For each phi among them, the select that it stands for.
    choices: FxHashMap<Value, Node>,
}

impl Hosted {
    /// `is_input` tells the leaves that the host has. `hashes` are the values that may be hashes.
    ///
    /// Unless `is_whole`, each answer depends on that value's own expression and on `hashes` alone.
    pub fn new(
        function: &Function,
        is_input: impl Fn(Value) -> bool,
        hashes: impl Iterator<Item = Value>,
        is_whole: bool,
    ) -> Self {
        let cfg = function.cfg();
        let (live, gains) = (function.live_values(&cfg), hash_gains(function, hashes, is_whole));
        let mut hosted = Self {
            order: Vec::new(),
            levels: vec![None; live.len()],
            choices: FxHashMap::default(),
        };
        let mut scratch = Builder::new(PreshaderOptions::new(0, 0));
        for _ in 0..MAX_SWEEPS {
            let known = hosted.order.len();
            for value in function.values().filter(|value| live[value.index()] || !is_whole) {
                if hosted.levels[value.index()].is_some()
                    || !matches!(function.ty(value), Ty::Bool | Ty::I32 | Ty::F32)
                {
                    continue;
                }
                let level = match &function[value] {
                    Def::Const(_) => Some(Uniformity::Constant),
                    Def::Leaf(leaf) if is_input(value) => {
                        Some(function.leaves[leaf.index()].bounds.uniformity)
                    }
                    Def::Leaf(_) => {
                        choice(function, &cfg, value).filter(|_| is_whole).and_then(|select| {
                            let level = hosted.level_of(&select)?;
                            hosted.choices.insert(value, select);
                            Some(level)
                        })
                    }
                    // The host and the device would draw different random numbers.
                    Def::Node(node)
                        if gains[value.index()] >= Some(HASH_GAIN) && is_inexact(node) =>
                    {
                        None
                    }
                    Def::Node(node) => hosted.level_of(node).filter(|_| {
                        scratch.lower(node.op, node.ty, &[0; 4][..node.args.len()]).is_some()
                    }),
                };
                hosted.levels[value.index()] = level;
                hosted.order.extend(level.map(|_| value));
            }
            if hosted.order.len() == known || !is_whole {
                break;
            }
        }
        hosted
    }

    fn level_of(&self, node: &Node) -> Option<Uniformity> {
        node.args
            .iter()
            .try_fold(Uniformity::Constant, |level, arg| Some(level.max(self.levels[arg.index()]?)))
    }

    pub fn contains(&self, value: Value) -> bool {
        self.levels.get(value.index()).is_some_and(Option::is_some)
    }

    /// Whether the host can compute it, and the driver cannot fold it.
    pub fn is_per_draw(&self, value: Value) -> bool {
        self.levels.get(value.index()) == Some(&Some(Uniformity::Draw))
    }

    /// The operation that the host does for `value`.
    pub fn node<'a>(&'a self, function: &'a Function, value: Value) -> Option<&'a Node> {
        function.as_node(value).or(self.choices.get(&value))
    }

    /// For each value, whether it is one of `roots` or the host needs it for them.
    pub fn needed_for(&self, function: &Function, roots: &[Value]) -> Vec<bool> {
        let mut is_needed = vec![false; self.levels.len()];
        roots.iter().for_each(|root| is_needed[root.index()] = true);
        for &value in self.order.iter().rev() {
            if let Some(node) = self.node(function, value).filter(|_| is_needed[value.index()]) {
                node.args.iter().for_each(|arg| is_needed[arg.index()] = true);
            }
        }
        is_needed
    }

    /// Adds `roots` to the host's program, and gives the step of each.
    pub fn write(
        &self,
        function: &Function,
        inputs: &FxHashMap<Value, Input>,
        roots: &[Value],
        builder: &mut Builder,
    ) -> Vec<usize> {
        let is_needed = self.needed_for(function, roots);
        let mut steps = vec![0; is_needed.len()];
        for &value in self.order.iter().filter(|value| is_needed[value.index()]) {
            steps[value.index()] = if let Some(node) = self.node(function, value) {
                let args = Vec::from_iter(node.args.iter().map(|arg| steps[arg.index()]));
                builder.lower(node.op, node.ty, &args).unwrap_or_default()
            } else if let Some(constant) = function.as_const(value) {
                builder.constant(constant.bits as u32)
            } else if function.ty(value) == Ty::Bool {
                let args = [builder.constant(0), builder.read(&inputs[&value])];
                builder.apply(HostOp::ULt, &args)
            } else {
                builder.read(&inputs[&value])
            };
        }
        roots.iter().map(|root| steps[root.index()]).collect()
    }
}

/// Whether a device may give other bits than the host, by fusing or approximating.
pub fn is_inexact(node: &Node) -> bool {
    node.ty.is_float()
        && matches!(node.op.family(), Family::Arithmetic | Family::Elementary)
        && !matches!(node.op, Op::FNeg | Op::FAbs | Op::FSign | Op::Step)
}

/// The select that a phi below an `if` stands for.
fn choice(function: &Function, cfg: &Cfg, phi: Value) -> Option<Node> {
    let leaf = function.as_leaf(phi).filter(|leaf| matches!(leaf.source, Source::Phi(_)))?;
    let join = leaf.at.block;
    let header = cfg
        .idom(join)
        .filter(|_| cfg.predecessors(join).len() == 2 && !cfg.is_loop_header(join))?;
    let Exit::Branch { condition, if_true, if_false } = function.blocks[header.index()].exit else {
        return None;
    };
    let arm = |first: BlockId| {
        let is_through = |from: BlockId| match first == join {
            true => from == header,
            false => cfg.predecessors(first) == [header] && cfg.dominates(first, from),
        };
        let mut inputs = function.reachable_inputs(leaf, cfg).map(|input| function[input]);
        inputs.find(|input| is_through(input.at.block)).map(|input| input.value)
    };
    let args = [function[condition].value, arm(if_true)?, arm(if_false)?];
    (if_true != if_false).then(|| Node::new(Op::Select, leaf.ty, leaf.flags, &args))
}

/// For each value that reaches one of `hashes`, by how many binades its error grows on the way.
fn hash_gains(
    function: &Function,
    hashes: impl Iterator<Item = Value>,
    is_whole: bool,
) -> Vec<Option<u32>> {
    let is_wrap = |op: Op| matches!(op, Op::Fract | Op::FMod | Op::FRem);
    let mut pending = Vec::new();
    for hash in hashes {
        match function.as_node(hash) {
            Some(node) if is_wrap(node.op) => pending.push((node.args[0], 0)),
            Some(node) if node.op == Op::Bitcast => pending.push((node.args[0], HASH_GAIN)),
            _ => {}
        }
    }
    let unseen = function.uses.iter().filter(|used| used.keeps_bits && is_whole);
    pending.extend(unseen.map(|used| (used.value, HASH_GAIN)));
    let mut gains = vec![None; function.value_count()];
    while let Some((value, gain)) = pending.pop() {
        if gains[value.index()] >= Some(gain) || !function.ty(value).is_float() {
            continue;
        }
        gains[value.index()] = Some(gain);
        let inputs = function.as_leaf(value).into_iter().flat_map(|leaf| leaf.inputs());
        pending.extend(inputs.map(|&input| (function[input].value, gain)));
        // Rounding to a whole number absorbs an error.
        let Some(node) = function.as_node(value).filter(|it| it.op.family() != Family::Whole)
        else {
            continue;
        };
        let factor =
            node.args.get(1).and_then(|&it| function.as_const(it)).filter(|_| node.op == Op::FMul);
        let more = factor.map_or(0, |factor| factor.as_float().abs().log2().round() as u32);
        let gain =
            if is_wrap(node.op) { HASH_GAIN } else { gain.saturating_add(more).min(HASH_GAIN) };
        pending.extend(node.args.iter().map(|&arg| (arg, gain)));
    }
    gains
}
