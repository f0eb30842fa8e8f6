//! Groups scalar operations into vector instructions, from the users down.
//!
//! Drivers split vectors again, so this is for size, and for the packed 16-bit
//! units. Where an original instruction such as `OpDot` still computes a value
//! from its optimized operands, that instruction is used.

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Cfg, Const, Family, Function, Op, Point, Schedule, Value, is_splat};
use crate::spirv::formula::{Builder, Lanes};
use crate::spirv::origin::Recipe;
use crate::spirv::{Op as Spv, spelling};

/// How vectors may be formed.
#[derive(Clone, Copy)]
pub struct Style {
    pub vector_bitfield_extracts: bool,
}

/// Lanes that are wanted together at some point.
pub struct Request {
    pub lanes: Lanes,
    pub signed: bool,
    pub at: Point,
}

/// One instruction to write.
pub struct Step {
    pub results: Lanes,
    pub operands: Vec<Lanes>,
    /// Its users would like a signed type.
    pub signed: bool,
    /// The original instruction to repeat. Without one, the results are like operations.
    pub recipe: Option<usize>,
}

#[derive(Clone, Default)]
struct State {
    /// The block that it is scheduled in, and its rank there.
    place: Option<(BlockId, usize)>,
    uses: u32,
    /// Its uses that the backward walk has not yet passed.
    pending: u32,
    /// The lanes that it was first asked for with, and the sign wanted.
    demand: Option<(Lanes, bool)>,
    is_done: bool,
}

struct Planner<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    recipes: &'a [Recipe],
    style: Style,
    states: Vec<State>,
    live: Vec<bool>,
    /// For a value, a recipe that can make it.
    makers: FxHashMap<Value, usize>,
}

/// For each block, its steps in order, each with the index of the instruction that it precedes.
pub fn plan(
    function: &mut Function,
    cfg: &Cfg,
    schedule: &Schedule,
    recipes: &[Recipe],
    mut requests: Vec<Request>,
    style: Style,
) -> Vec<Vec<(u32, Step)>> {
    let mut states = vec![State::default(); function.value_count()];
    for (block, placed) in schedule.iter().enumerate() {
        for (rank, &(_, value)) in placed.iter().enumerate() {
            states[value.index()].place = Some((BlockId::new(block), rank));
            function.args(value).iter().for_each(|arg| states[arg.index()].pending += 1);
        }
    }
    requests.retain(|request| cfg.is_reachable(request.at.block));
    requests
        .iter()
        .flat_map(|request| &request.lanes)
        .for_each(|lane| states[lane.index()].pending += 1);
    requests.sort_by_key(|request| (cfg.preorder(request.at.block), request.at.index));

    states.iter_mut().for_each(|state| state.uses = state.pending);
    let live = function.live_values(cfg);
    let mut planner =
        Planner { function, cfg, recipes, style, states, live, makers: FxHashMap::default() };
    for index in 0..recipes.len() {
        let results = planner.cook(index, |_, _| true).map(|(results, _)| results);
        planner.makers.extend(results.into_iter().flatten().map(|result| (result, index)));
    }

    let mut steps: Vec<Vec<(u32, Step)>> = schedule.iter().map(|_| Vec::new()).collect();
    for block in cfg.dominator_order().into_iter().rev() {
        let placed =
            schedule[block.index()].iter().rev().map(|&(index, value)| (index, Some(value)));
        for (index, value) in placed.chain([(0, None)]) {
            while let Some(request) =
                requests.pop_if(|request| request.at.block == block && request.at.index >= index)
            {
                planner.demand(&request.lanes, request.signed);
                request.lanes.iter().for_each(|lane| planner.states[lane.index()].pending -= 1);
            }
            steps[block.index()].extend(
                value
                    .and_then(|value| planner.visit(value, Point { block, index }))
                    .map(|step| (index, step)),
            );
        }
        steps[block.index()].reverse();
    }
    steps
}

impl Planner<'_> {
    fn demand(&mut self, lanes: &Lanes, signed: bool) {
        for lane in lanes {
            if let Some(state) = self.states.get_mut(lane.index()) {
                // A vector request says more than a scalar one.
                let is_better = |known: &(Lanes, bool)| is_splat(&known.0) && !is_splat(lanes);
                if state.demand.as_ref().is_none_or(is_better) {
                    state.demand = Some((lanes.clone(), signed));
                }
            }
        }
    }

    fn finish(&mut self, value: Value) {
        if !std::mem::replace(&mut self.states[value.index()].is_done, true) {
            self.function.args(value).iter().for_each(|arg| self.states[arg.index()].pending -= 1);
        }
    }

    /// Whether `lane` can be delayed until `value` is computed.
    fn can_join(&self, lane: Value, value: Value) -> bool {
        let block = |state: &State| state.place.map(|(block, _)| block);
        let here = block(&self.states[value.index()]);
        self.states
            .get(lane.index())
            .is_some_and(|state| !state.is_done && state.pending == 0 && block(state) == here)
    }

    fn visit(&mut self, value: Value, at: Point) -> Option<Step> {
        let state = &self.states[value.index()];
        let Some((wanted, signed)) = state.demand.clone().filter(|_| !state.is_done) else {
            self.finish(value);
            return None;
        };
        let step =
            self.original(value, at, signed).or_else(|| self.pack(value, &wanted, signed))?;
        let covered: Lanes =
            step.results.iter().copied().filter(|&lane| self.can_join(lane, value)).collect();
        covered.into_iter().chain([value]).for_each(|lane| self.finish(lane));
        for operand in &step.operands {
            // A matrix is asked for in vectors, if not always in its own columns.
            let length = if operand.len() > 4 && operand.len() % 3 == 0 { 3 } else { 4 };
            operand.chunks(length).for_each(|lanes| self.demand(&lanes.into(), signed));
        }
        Some(step)
    }

    /// Builds a recipe over its operands' successors, with zero for those that fail `is_usable`.
    fn cook(
        &mut self,
        index: usize,
        is_usable: impl Fn(&Self, Value) -> bool,
    ) -> Option<(Lanes, Vec<Lanes>)> {
        let recipe = &self.recipes[index];
        let mut operands = recipe.operands.clone();
        for lane in operands.iter_mut().flatten() {
            *lane = self.function.successor(*lane);
            if !is_usable(self, *lane) {
                *lane = self.function.constant(Const::new(self.function.ty(*lane), 0));
            }
        }
        let mut builder = Builder {
            function: self.function,
            formula: recipe.formula,
            site: None,
            pin: &mut |_, _| None,
        };
        Some((builder.build(&operands)?.0, operands))
    }

    fn original(&mut self, value: Value, at: Point, signed: bool) -> Option<Step> {
        let (index, (block, rank)) = (*self.makers.get(&value)?, self.states[value.index()].place?);
        let is_ready = |planner: &Self, operand: Value| {
            let Some(state) = planner.states.get(operand.index()) else { return false };
            let is_earlier = |(home, order): (BlockId, usize)| {
                if home == block { order < rank } else { planner.cfg.dominates(home, block) }
            };
            let is_leaf_ready = || match planner.function.as_leaf(operand) {
                Some(leaf) => planner.live[operand.index()] && planner.cfg.precedes(leaf.at, at),
                None => planner.function.as_const(operand).is_some(),
            };
            state.place.map_or_else(is_leaf_ready, |place| is_earlier(place) && !state.is_done)
        };
        let (results, operands) = self.cook(index, is_ready)?;
        let is_input = operands.iter().flatten().any(|&operand| operand == value);
        (results.contains(&value)
            && !is_input
            && !self.shares_a_part(&results, &operands, &self.recipes[index]))
        .then_some(Step { results, operands, signed, recipe: Some(index) })
    }

    /// Whether other code reads a value inside an instruction. The driver spells the
    /// instruction out in its own way, and would then compute that value twice.
    fn shares_a_part(&self, results: &[Value], operands: &[Lanes], recipe: &Recipe) -> bool {
        // A product in a matrix product is fused at no cost, which it may not be once it is shared.
        let fuses_products =
            matches!(recipe.inst.op, Spv::MatrixTimesVector | Spv::MatrixTimesMatrix);
        let is_placed = |value: &Value| {
            self.states.get(value.index()).is_some_and(|state| state.place.is_some())
        };
        let is_part = |value: &&Value| {
            is_placed(value)
                && !results.contains(value)
                && !operands.iter().any(|lanes| lanes.contains(value))
        };
        let mut stack: Vec<Value> = results.iter().copied().filter(is_placed).collect();
        stack.sort_unstable();
        stack.dedup();
        let mut reads: FxHashMap<Value, u32> = FxHashMap::default();
        while let Some(user) = stack.pop() {
            for &part in self.function.args(user).iter().filter(is_part) {
                let count = reads.entry(part).or_default();
                *count += 1;
                stack.extend((*count == 1).then_some(part));
            }
        }
        reads.iter().any(|(part, &count)| {
            self.states[part.index()].uses > count
                && !self.makers.contains_key(part)
                && !(fuses_products && self.function.args_of(*part, Op::FMul).is_some())
        })
    }

    fn pack(&mut self, value: Value, wanted: &[Value], signed: bool) -> Option<Step> {
        let function = &*self.function;
        let node = function.as_node(value)?;
        let is_scalar_only = node.op.family() == Family::Pack
            || spelling::unpacked_lanes(node.op).is_some()
            || matches!(node.op, Op::UBfe | Op::SBfe) && !self.style.vector_bitfield_extracts;
        let is_alike = |lane: Value| {
            let Some(other) = function.as_node(lane) else { return false };
            // SPIR-V has one offset and one count for all lanes.
            let shares_field = |first: usize| other.args[first..] == node.args[first..];
            (other.op, other.ty, other.flags) == (node.op, node.ty, node.flags)
                && function.ty(other.args[0]) == function.ty(node.args[0])
                && match node.op {
                    Op::UBfe | Op::SBfe => shares_field(1),
                    Op::Bfi => shares_field(2),
                    _ => true,
                }
        };
        let mut results = Lanes::new();
        for &lane in wanted {
            let joins = !is_scalar_only
                && is_alike(lane)
                && self.can_join(lane, value)
                && !self.makers.contains_key(&lane);
            if (lane == value || joins) && !results.contains(&lane) {
                results.push(lane);
            }
        }
        let mut operands = vec![Lanes::new(); node.args.len()];
        for &lane in &results {
            let mut args: Lanes = function.args(lane).into();
            let fit = |a: Value, b: Value| {
                likeness(function, node.args[0], a) + likeness(function, node.args[1], b)
            };
            if node.op.commutes() && fit(args[1], args[0]) > fit(args[0], args[1]) {
                args.swap(0, 1);
            }
            operands.iter_mut().zip(args).for_each(|(operand, arg)| operand.push(arg));
        }
        Some(Step { results, operands, signed, recipe: None })
    }
}

/// How well two values would sit in one vector.
fn likeness(function: &Function, a: Value, b: Value) -> u32 {
    let op = |value: Value| function.as_node(value).map(|node| node.op);
    let origin =
        |value: Value| function.as_leaf(value).map(|leaf| leaf.at).or(function.site(value));
    match (function.as_const(a), function.as_const(b)) {
        _ if a == b => 4,
        (Some(_), Some(_)) => 2,
        (None, None) if op(a) == op(b) => 1 + u32::from(origin(a) == origin(b)),
        _ => 0,
    }
}
