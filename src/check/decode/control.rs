//! Functions, blocks, phis and calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::decoder::Decoder;
use super::unsupported::{Decoded, Unsupported};
use crate::check::program::{Span, Step, Target};
use crate::spirv::{Block, Function, Id, Inst, Op, Operand};

/// What the blocks of all functions need to know of each other.
#[derive(Default)]
struct Links<'a> {
    functions: FxHashMap<Id, &'a Function>,
    /// Where each function leaves its result.
    returned: FxHashMap<Id, Span>,
    /// Where each phi's next value waits, since all phis of a block change at once.
    waiting: FxHashMap<Id, Span>,
    /// For each block, the phis that it feeds and with what.
    feeds: FxHashMap<Id, Vec<(Span, Id)>>,
    /// The first step of each function and block.
    starts: FxHashMap<Id, Target>,
}

impl<'a> Decoder<'a> {
    pub(super) fn functions(&mut self) -> Decoded {
        let (module, entry) = (self.request.module, self.request.entry.word(1));
        let functions = module.functions.iter().map(|function| (function.id, function)).collect();
        let mut links = Links { functions, ..Links::default() };
        let reached = reached_from(entry, &links);
        for function in &reached {
            self.declare(function, &mut links)?;
        }
        self.emit(Step::Jump(entry));
        for function in &reached {
            links.starts.insert(function.id, self.program.steps.len() as Target);
            for block in &function.blocks {
                links.starts.insert(block.label, self.program.steps.len() as Target);
                self.block(function, block, &links)?;
            }
        }
        let resolve = |target: &mut Target| {
            *target = links.starts.get(target).copied().unwrap_or(Target::MAX);
        };
        for step in &mut self.program.steps {
            match step {
                Step::Jump(target) | Step::Call(target) => resolve(target),
                Step::Branch { targets, .. } => targets.iter_mut().for_each(resolve),
                Step::Switch { cases, default, .. } => {
                    cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(resolve);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Allocates the cells that are used before the place that defines them.
    fn declare(&mut self, function: &Function, links: &mut Links<'_>) -> Decoded {
        self.op = Op::Function;
        self.require(!function.blocks.is_empty())?;
        links.returned.insert(function.id, self.allocate_for(function.return_type())?);
        for parameter in function.parameters() {
            self.result(parameter)?;
        }
        for phi in function.insts().filter(|inst| inst.op == Op::Phi) {
            let waiting = self.allocate_for(phi.ty)?;
            links.waiting.insert(phi.id, waiting);
            for (value, parent) in phi.words_from(0).zip(phi.words_from(1)).step_by(2) {
                links.feeds.entry(parent).or_default().push((waiting, value));
            }
        }
        // A block that cannot be reached may use values that are defined further down.
        for inst in function.insts().filter(|inst| inst.ty != 0) {
            self.result(inst)?;
        }
        Ok(())
    }

    fn block(&mut self, function: &Function, block: &Block, links: &Links<'_>) -> Decoded {
        self.emit(Step::Enter(self.program.block_sizes.len() as u32));
        let counts = |inst: &&Inst| !self.is_annotation(inst) && inst.op != Op::Unreachable;
        let size = block.all_insts().filter(counts).count();
        self.program.block_sizes.push(size as u32);
        for inst in &block.insts {
            self.op = inst.op;
            match inst.op {
                _ if self.is_annotation(inst) => {}
                Op::Phi => {
                    let result = self.result(inst)?;
                    self.copy(result, links.waiting[&inst.id])?;
                }
                Op::FunctionCall => self.call(inst, links)?,
                _ => self.instruction(inst)?,
            }
        }
        self.op = Op::Phi;
        for &(waiting, value) in links.feeds.get(&block.label).into_iter().flatten() {
            self.copy(waiting, self.value(value)?.span)?;
        }
        self.terminator(&block.terminator, links.returned[&function.id])
    }

    /// Decodes an instruction that does not transfer control.
    pub(super) fn instruction(&mut self, inst: &Inst) -> Decoded {
        self.op = inst.op;
        let is_done = self.memory(inst)? || self.composite(inst)? || self.arithmetic(inst)?;
        if is_done { Ok(()) } else { self.unmodelled(inst) }
    }

    /// Whether `inst` only describes the code around it.
    fn is_annotation(&self, inst: &Inst) -> bool {
        let is_debug = |set: &String| {
            set.contains("DebugInfo") || set.starts_with("NonSemantic.") && !set.contains("Printf")
        };
        match inst.op {
            Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => true,
            Op::Nop => inst.foreign_opcode.is_none(),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                self.imports.get(&inst.word(0)).is_some_and(is_debug)
            }
            _ => false,
        }
    }

    fn call(&mut self, inst: &Inst, links: &Links<'_>) -> Decoded {
        let callee = links.functions.get(&inst.word(0)).ok_or_else(|| self.malformed())?;
        for (parameter, index) in callee.parameters().zip(1..) {
            let parameter = self.result(parameter)?;
            self.copy(parameter, self.operand(inst, index)?)?;
        }
        self.emit(Step::Call(callee.id));
        let result = self.result(inst)?;
        self.copy(result, links.returned[&callee.id])
    }

    fn terminator(&mut self, inst: &Inst, returned: Span) -> Decoded {
        self.op = inst.op;
        let step = match inst.op {
            Op::Branch => Step::Jump(inst.word(0)),
            Op::BranchConditional => Step::Branch {
                condition: self.scalar(inst.word(0))?,
                targets: [inst.word(1), inst.word(2)],
            },
            Op::Switch => self.switch(inst)?,
            Op::Return => Step::Return,
            Op::ReturnValue => {
                self.copy(returned, self.operand(inst, 0)?)?;
                Step::Return
            }
            Op::Kill | Op::TerminateInvocation => Step::Discard,
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR | Op::EmitMeshTasksEXT => {
                self.unmodelled(inst)?;
                Step::Finish
            }
            Op::Unreachable => Step::Unreachable,
            _ => return Err(Unsupported::Instruction(inst.op)),
        };
        self.emit(step);
        Ok(())
    }

    fn switch(&self, inst: &Inst) -> Decoded<Step> {
        let mask = self.operand(inst, 0)?.ty.mask();
        let mut cases = Vec::new();
        for case in inst.operands[2..].split_inclusive(|word| matches!(word, Operand::Id(_))) {
            let Some((label, words)) = case.split_last() else { continue };
            let value =
                words.iter().rev().fold(0, |value, word| value << 32 | u64::from(word.word()));
            cases.push((value & mask, label.word()));
        }
        cases.sort_unstable();
        let selector = self.scalar(inst.word(0))?;
        Ok(Step::Switch { selector, cases: cases.into(), default: inst.word(1) })
    }
}

fn reached_from<'a>(entry: Id, links: &Links<'a>) -> Vec<&'a Function> {
    let mut seen = FxHashSet::from_iter([entry]);
    let (mut pending, mut reached) = (vec![entry], Vec::new());
    while let Some(&function) = pending.pop().and_then(|id| links.functions.get(&id)) {
        reached.push(function);
        let calls = function.insts().filter(|inst| inst.op == Op::FunctionCall);
        pending.extend(calls.map(|call| call.word(0)).filter(|&callee| seen.insert(callee)));
    }
    reached
}
