//! The price of a function as it stands.

use smallvec::SmallVec;

use super::fusion::{Fusion, Program};
use super::price::{Operand, Part, Price, of_join};
use super::target::{Cost, Modifier, Target};
use crate::facts::{Analysis, Facts, Relation, transfer};
use crate::ir::{Cfg, Def, Function, Leaf, Op, Source, Uniformity, Value};

/// How one operation combines with its neighbours.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// The position of the operand whose operation it takes into its own instruction.
    pub fused: Option<usize>,
    /// It is a negation or an absolute value that all its users take as a modifier.
    pub modifies_operand: bool,
    /// It is a clamp or a scale on the instruction that makes its first operand.
    pub modifies_result: bool,
}

#[derive(Clone, Default)]
struct Entry {
    price: Price,
    users: SmallVec<[Value; 4]>,
    is_root: bool,
    /// For a phi, what joining its values costs.
    join: Cost,
    fusion: Fusion<Value>,
}

pub struct Priced<'a> {
    function: &'a Function,
    target: &'a Target,
    entries: Vec<Entry>,
    pub total: Cost,
}

impl<'a> Priced<'a> {
    /// `analysis` may be of an earlier form of `function`.
    pub fn new(function: &'a Function, cfg: &Cfg, analysis: &Analysis, target: &'a Target) -> Self {
        Self::at_least(Uniformity::Draw, function, cfg, analysis, target)
    }

    /// The price where no host takes the work on uniforms.
    pub fn on_device(
        function: &'a Function,
        cfg: &Cfg,
        analysis: &Analysis,
        target: &'a Target,
    ) -> Self {
        Self::at_least(Uniformity::Uniform, function, cfg, analysis, target)
    }

    /// `draw` is what the values that the host knows count as.
    fn at_least(
        draw: Uniformity,
        function: &'a Function,
        cfg: &Cfg,
        analysis: &Analysis,
        target: &'a Target,
    ) -> Self {
        let live = function.live_values(cfg);
        let values = || function.values().filter(|value| live[value.index()]);
        let earliest = function.earliest_points(cfg, &live);
        let mut entries = vec![Entry::default(); live.len()];
        let mut known = vec![None::<Facts>; live.len()];
        for value in values() {
            let args = function.args(value);
            let mut facts = match &function[value] {
                Def::Const(constant) => Facts::of_const(*constant),
                Def::Node(node) if !analysis.covers(value) => {
                    let args: SmallVec<[Facts; 4]> =
                        args.iter().filter_map(|arg| known[arg.index()]).collect();
                    transfer(node.op, node.ty, node.flags, &args, Relation::of(function, node))
                }
                _ => analysis.everywhere(value),
            };
            if facts.uniformity == Uniformity::Draw {
                facts.uniformity = draw;
            }
            if function.as_leaf(value).is_some_and(|leaf| is_join(function, cfg, leaf)) {
                entries[value.index()].join = of_join(target, &facts);
            } else if let Some(node) = function.as_node(value) {
                let operand = |&arg: &Value| {
                    let (constant, leaf) = (function.as_const(arg), function.as_leaf(arg));
                    Some(Operand::new(known[arg.index()].as_ref()?, constant, leaf.is_some()))
                };
                let operands: SmallVec<[Operand; 4]> = args.iter().filter_map(operand).collect();
                let result = Operand::new(&facts, None, false);
                let depth = cfg.loop_depth(earliest[value.index()].block);
                entries[value.index()].price =
                    Price::of(target, (node.op, node.flags), result, &operands, depth);
            }
            args.iter().for_each(|arg| entries[arg.index()].users.push(value));
            known[value.index()] = Some(facts);
        }
        for used in function.live_uses(cfg, &live) {
            entries[function[used].value.index()].is_root = true;
        }
        let mut priced = Self { function, target, entries, total: 0 };
        for value in values() {
            priced.entries[value.index()].fusion.chain_length = priced.chain_length(value);
            priced.entries[value.index()].fusion.fused = priced.fused_operand(value);
            priced.entries[value.index()].fusion.offer = priced.offer(value);
        }
        priced.total = values().map(|value| priced.share(value)).sum();
        priced
    }

    /// What a live value adds to the total.
    pub fn share(&self, value: Value) -> Cost {
        self.cost_of(value) + self.entries[value.index()].join
    }

    pub fn sharing(&self, value: Value) -> Sharing {
        let is_free = |value: Value| self.cost_of(value) < self.price(value).alone;
        let fused = self.fusion(value).fused.filter(|&operand| is_free(operand));
        Sharing {
            fused: self.operands(value).iter().position(|&operand| Some(operand) == fused),
            modifies_operand: is_free(value)
                && self.price(value).part == Part::OfUsers(Modifier::Negate),
            modifies_result: self.is_result_modifier(value),
        }
    }
}

/// Whether `leaf` is a phi of different values, outside a loop's header.
fn is_join(function: &Function, cfg: &Cfg, leaf: &Leaf) -> bool {
    let mut inputs = function.reachable_inputs(leaf, cfg).map(|input| function[input].value);
    matches!(leaf.source, Source::Phi(_))
        && !cfg.is_loop_header(leaf.at.block)
        && inputs.next().is_some_and(|first| inputs.any(|other| other != first))
}

impl Program for Priced<'_> {
    type Id = Value;

    fn target(&self) -> &Target {
        self.target
    }

    fn op(&self, value: Value) -> Option<Op> {
        self.function.as_node(value).map(|node| node.op)
    }

    fn price(&self, value: Value) -> &Price {
        &self.entries[value.index()].price
    }

    fn operands(&self, value: Value) -> &[Value] {
        self.function.args(value)
    }

    fn users(&self, value: Value) -> &[Value] {
        &self.entries[value.index()].users
    }

    fn is_root(&self, value: Value) -> bool {
        self.entries[value.index()].is_root
    }

    fn fusion(&self, value: Value) -> &Fusion<Value> {
        &self.entries[value.index()].fusion
    }
}
