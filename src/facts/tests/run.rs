//! Runs a function with the evaluator, as one invocation alone in its subgroup.

use fastrand::Rng;

use super::programs::constant;
use crate::facts::Facts;
use crate::ir::{BlockId, Const, Def, Exit, Function, Source, UseId, Value, evaluate};

const MAX_BLOCKS: usize = 150;

/// `None` is an undefined value.
pub type Outcome = Option<Const>;

#[derive(Default)]
pub struct Trace {
    /// What each root other than a branch condition read.
    pub outputs: Vec<(UseId, Outcome)>,
    /// Every value that some use depended on.
    pub observed: Vec<(Value, Outcome)>,
    pub edges: Vec<(BlockId, BlockId)>,
    /// It came to an end, and did nothing that is undefined behaviour.
    pub is_complete: bool,
}

/// A value for each input, within its bounds.
pub fn inputs(function: &Function, rng: &mut Rng) -> Vec<Const> {
    let opaque = function.leaves.iter().filter(|leaf| matches!(leaf.source, Source::Opaque(_)));
    let allowed = opaque.map(|leaf| Facts::of_bounds(leaf.ty, &leaf.bounds));
    let draw = |facts: Facts| {
        std::iter::repeat_with(|| constant(rng, facts.ty())).find(|&c| facts.contains(c))
    };
    allowed.filter_map(draw).collect()
}

pub fn run(function: &Function, inputs: &[Const]) -> Trace {
    let mut inputs = inputs.iter().copied();
    let is_input = |source: &Source| matches!(source, Source::Opaque(_));
    let leaves =
        function.leaves.iter().map(|leaf| is_input(&leaf.source).then(|| inputs.next().unwrap()));
    let mut machine = Machine {
        function,
        live: function.live_values(&function.cfg()),
        leaves: leaves.collect(),
        known: Vec::new(),
        trace: Trace::default(),
    };
    machine.trace.is_complete = machine.run().is_some();
    machine.trace
}

struct Machine<'a> {
    function: &'a Function,
    live: Vec<bool>,
    leaves: Vec<Outcome>,
    known: Vec<Option<Outcome>>,
    trace: Trace,
}

impl Machine<'_> {
    fn run(&mut self) -> Option<()> {
        let (function, mut block) = (self.function, BlockId(0));
        for _ in 0..MAX_BLOCKS {
            self.known = vec![None; function.value_count()];
            self.check_traps(block)?;
            let exit = &function.blocks[block.index()].exit;
            for id in (0..function.uses.len()).map(UseId::new) {
                if function[id].is_root
                    && function[id].at.block == block
                    && exit.condition() != Some(id)
                {
                    let outcome = self.value(function[id].value);
                    self.trace.outputs.push((id, outcome));
                }
            }
            let choice = match exit.condition() {
                Some(condition) => self.value(function[condition].value)?.bits,
                None => 0,
            };
            let next = match exit {
                Exit::Leave => return Some(()),
                Exit::Jump(next) => *next,
                Exit::Branch { if_true, if_false, .. } => {
                    *if choice == 1 { if_true } else { if_false }
                }
                Exit::Switch { default, cases, .. } => {
                    cases.iter().find(|case| case.0 == choice).map_or(*default, |case| case.1)
                }
            };
            self.enter(block, next);
            block = next;
        }
        None
    }

    /// An operation that may trap runs in the block that it is pinned to, needed there or not.
    fn check_traps(&mut self, block: BlockId) -> Option<()> {
        for value in self.function.values() {
            if self.live[value.index()]
                && self.function.as_node(value).is_some_and(|node| node.pin == Some(block))
            {
                self.value(value)?;
            }
        }
        Some(())
    }

    fn enter(&mut self, from: BlockId, to: BlockId) {
        let function = self.function;
        self.trace.edges.push((from, to));
        let mut assigned = Vec::new();
        for value in function.values() {
            let Def::Leaf(id) = function[value] else { continue };
            let leaf = &function.leaves[id.index()];
            if self.live[value.index()]
                && leaf.at.block == to
                && matches!(leaf.source, Source::Phi(_))
            {
                let input = leaf.inputs().iter().find(|&&input| function[input].at.block == from);
                assigned.push((id, self.value(function[*input.unwrap()].value)));
            }
        }
        assigned.into_iter().for_each(|(id, outcome)| self.leaves[id.index()] = outcome);
    }

    fn value(&mut self, value: Value) -> Outcome {
        if let Some(known) = self.known[value.index()] {
            return known;
        }
        let outcome = match &self.function[value] {
            Def::Const(constant) => Some(*constant),
            Def::Leaf(id) => self.leaves[id.index()],
            Def::Node(node) => {
                let args: Vec<Outcome> = node.args.iter().map(|&arg| self.value(arg)).collect();
                match node.op {
                    crate::ir::Op::Select => {
                        args[0].and_then(|chosen| args[2 - chosen.bits as usize])
                    }
                    op => args
                        .into_iter()
                        .collect::<Option<Vec<_>>>()
                        .and_then(|args| evaluate(op, node.ty, &args)),
                }
            }
        };
        self.known[value.index()] = Some(outcome);
        self.trace.observed.push((value, outcome));
        outcome
    }
}
