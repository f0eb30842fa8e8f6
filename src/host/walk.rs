//! From a host's function to its program: the scheduled arithmetic among the host's instructions.

use super::function::{Fixed, FixedKind, Function};
use super::{BasicBlock, Block, Exit, Instruction, Operand, Phi, Program, Step, Value, select};
use crate::ir::{self, BlockId, Cfg, Schedule, Source, Ty, Uniformity, UseId};
use crate::optimize::{Error, Optimizer, Options, Report, guarded};
use crate::preshader::Hosted;

impl Optimizer {
    /// Optimizes a host's function, and selects the target's instructions for it.
    ///
    /// The result has no types but `Bool`, `I32`, `F32` and those that `function` has.
    /// [`Assumptions`](crate::Assumptions) play no part: give each value its [`Promise`](super::Promise).
    pub fn optimize_function(&self, function: &Function) -> Result<(Program, Report), Error> {
        guarded(|| {
            let (mut function, mut report) = (function.clone(), Report::default());
            function.release_unused();
            let ir = &mut function.ir;
            let is_usable = |&ty: &Ty| {
                matches!(ty, Ty::Bool | Ty::I32 | Ty::F32)
                    || ir.values().any(|value| ir.ty(value) == ty)
            };
            let types: Vec<Ty> = Ty::ALL.into_iter().filter(is_usable).collect();
            let schedule = self.optimize_ir(ir, &types, &mut report);
            let schedule =
                schedule.ok_or_else(|| Error::Internal("an operation has no place".into()))?;
            function.release_unused();
            let mut blocks = blocks(&function, &schedule, &self.options);
            let preamble = take_preamble(&function.ir, &mut blocks);
            Ok((Program { function, preamble, blocks }, report))
        })
    }
}

fn blocks(function: &Function, schedule: &Schedule, options: &Options) -> Vec<BasicBlock> {
    let cfg = function.ir.cfg();
    let live = function.ir.live_values(&cfg);
    let mut instructions = select::instructions(function, &cfg, &live, options);
    let mut phis = function.phis(&cfg, &live);
    let code = |&block: &BlockId| {
        let is_kept =
            |fixed: &Fixed| !matches!(fixed.kind, FixedKind::Pure(it) if !live[it.index()]);
        let mut fixed =
            (0..).zip(&function.skeleton[block.index()]).filter(|it| is_kept(it.1)).peekable();
        let mut steps = Vec::new();
        for &(before, value) in &schedule[block.index()] {
            while let Some((_, earlier)) = fixed.next_if(|&(index, _)| index < before) {
                steps.push(function.step(earlier));
            }
            steps.extend(instructions[value.index()].take().map(Step::Compute));
        }
        steps.extend(fixed.map(|(_, later)| function.step(later)));
        BasicBlock {
            block: Block(function.owner, block),
            phis: std::mem::take(&mut phis[block.index()]),
            steps,
            exit: function.exit(block),
        }
    };
    cfg.order.iter().map(code).collect()
}

fn take_preamble(ir: &ir::Function, blocks: &mut [BasicBlock]) -> Vec<Step> {
    let is_input =
        |value| ir.as_leaf(value).is_some_and(|it| it.bounds.uniformity == Uniformity::Draw);
    let hosted = Hosted::new(ir, is_input, ir.values(), true);
    let mut is_early = vec![false; ir.value_count()];
    for &value in &hosted.order {
        let is_ready =
            |node: &ir::Node| node.pin.is_none() && node.args.iter().all(|it| is_early[it.index()]);
        is_early[value.index()] = ir.as_const(value).is_some()
            || is_input(value)
            || ir.as_node(value).is_some_and(is_ready);
    }
    let moves = |step: &mut Step| match step {
        Step::Opaque(value, _) | Step::Compute(Instruction { result: value, .. }) => {
            is_early[value.index()]
        }
        Step::Root(..) => false,
    };
    blocks.iter_mut().flat_map(|block| block.steps.extract_if(.., moves)).collect()
}

impl Function {
    fn read(&self, used: UseId) -> Operand {
        self.operand(self.ir[used].value)
    }

    fn step(&self, fixed: &Fixed) -> Step {
        let operands = fixed.operands.clone().map(|used| self.read(UseId::new(used))).collect();
        match fixed.kind {
            FixedKind::Opaque(value) | FixedKind::Pure(value) => Step::Opaque(value, operands),
            FixedKind::Root(root) => Step::Root(root, operands),
        }
    }

    /// The live phis of each block.
    fn phis(&self, cfg: &Cfg, live: &[bool]) -> Vec<Vec<Phi>> {
        let mut phis = vec![Vec::new(); self.ir.blocks.len()];
        let edge = |used: UseId| (Block(self.owner, self.ir[used].at.block), self.read(used));
        for value in self.ir.values().filter(|value| live[value.index()]) {
            if let Some(leaf @ ir::Leaf { source: Source::Phi(_), .. }) = self.ir.as_leaf(value) {
                let incoming = self.ir.reachable_inputs(leaf, cfg).map(edge).collect();
                let phi = Phi { result: Value(self.owner, value), ty: leaf.ty, incoming };
                phis[leaf.at.block.index()].push(phi);
            }
        }
        phis
    }

    fn exit(&self, block: BlockId) -> Exit {
        let named = |block: BlockId| Block(self.owner, block);
        match self.ir.blocks[block.index()].exit {
            ir::Exit::Leave => Exit::Leave,
            ir::Exit::Jump(next) => Exit::Jump(named(next)),
            ir::Exit::Branch { condition, if_true, if_false } => Exit::Branch {
                condition: self.read(condition),
                if_true: named(if_true),
                if_false: named(if_false),
            },
            ir::Exit::Switch { selector, default, ref cases } => Exit::Switch {
                selector: self.read(selector),
                cases: cases.iter().map(|&(label, next)| (label, named(next))).collect(),
                default: named(default),
            },
        }
    }
}
