//! Backward slices: all that some values depend on, through memory, calls and control flow.
//!
//! Four kinds of id are in a slice. A value stands for itself, a variable or pointer for what it
//! holds, a label for whether its block runs, and a function for whether it runs and what it returns.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::editor::Editor;
use super::{Function, Id, IdMap, Inst, Op};
use crate::ir::{BlockId, Blocks, Cfg};

/// What each id of a module depends on directly.
pub struct Dependences<'a> {
    definitions: IdMap<&'a Inst>,
    /// All but the operands of a definition.
    others: FxHashMap<Id, SmallVec<[Id; 4]>>,
}

impl<'a> Dependences<'a> {
    pub fn new(editor: &Editor, functions: &'a [Function]) -> Self {
        let insts =
            functions.iter().flat_map(|function| function.parameters().chain(function.insts()));
        let definitions = insts.filter(|inst| inst.id != 0).map(|inst| (inst.id, inst)).collect();
        let mut this = Self { definitions, others: FxHashMap::default() };
        let by_id: FxHashMap<Id, &Function> =
            functions.iter().map(|function| (function.id, function)).collect();
        for function in functions {
            this.add_control(function);
            for block in &function.blocks {
                for inst in block.all_insts().filter(|inst| !editor.is_debug(inst)) {
                    match inst.op {
                        Op::ReturnValue => this.add(function.id, [inst.word(0), block.label]),
                        Op::FunctionCall => {
                            let callee = by_id.get(&inst.word(0));
                            callee
                                .inspect(|callee| this.add_call(editor, inst, block.label, callee));
                        }
                        _ => this.add_writes(editor, inst, block.label),
                    }
                }
            }
        }
        this
    }

    /// The ids that `seeds` depend on, themselves included.
    pub fn slice(&self, seeds: impl IntoIterator<Item = Id>) -> FxHashSet<Id> {
        let (mut slice, mut stack) = (FxHashSet::default(), Vec::from_iter(seeds));
        while let Some(id) = stack.pop() {
            if slice.insert(id) {
                let definition = self.definitions.get(id).into_iter();
                // An argument counts only if its parameter does.
                let count = |inst: &Inst| if inst.op == Op::FunctionCall { 1 } else { usize::MAX };
                stack.extend(definition.flat_map(|inst| inst.mentions().take(count(inst))));
                stack.extend(self.others.get(&id).into_iter().flatten());
            }
        }
        slice
    }

    /// The access chains that lead to `pointer`, last first.
    pub fn chains(&self, pointer: Id) -> impl Iterator<Item = &'a Inst> {
        let chain = |id: Id| {
            let inst = self.definitions.get(id).copied();
            inst.filter(|inst| matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain))
        };
        // In a malformed module they may form a circle.
        std::iter::successors(chain(pointer), move |inner| chain(inner.word(0))).take(256)
    }

    /// The variable, parameter or other pointer that `pointer` is a part of.
    pub fn root(&self, pointer: Id) -> Id {
        self.chains(pointer).last().map_or(pointer, |chain| chain.word(0))
    }

    /// The storage class and pointee of `id`, if it is a pointer.
    pub fn pointee(&self, editor: &Editor, id: Id) -> Option<(rspirv::spirv::StorageClass, Id)> {
        let inst = self.definitions.get(id).copied().or_else(|| editor.global(id))?;
        editor.pointee(inst.ty)
    }

    fn add(&mut self, id: Id, inputs: impl IntoIterator<Item = Id>) {
        self.others.entry(id).or_default().extend(inputs);
    }

    fn add_call(&mut self, editor: &Editor, call: &Inst, block: Id, callee: &Function) {
        self.add(callee.id, [block]);
        for (parameter, argument) in callee.parameters().zip(call.words_from(1)) {
            self.add(parameter.id, [argument]);
            if editor.pointee(parameter.ty).is_some() {
                self.add(self.root(argument), [parameter.id]);
            }
        }
    }

    /// Adds what `inst` may write, directly or by making another name for some memory.
    fn add_writes(&mut self, editor: &Editor, inst: &Inst, block: Id) {
        let is_alias = editor.pointee(inst.ty).is_some() && self.root(inst.id) == inst.id;
        if !is_alias && editor.is_pure(inst) {
            return;
        }
        for id in inst.mentions() {
            if self.pointee(editor, id).is_some() {
                let inputs = inst.mentions().chain([block]).chain(is_alias.then_some(inst.id));
                self.add(self.root(id), inputs);
            }
        }
    }

    /// A block depends on the branches that can avoid it, and a phi on those that choose its input.
    fn add_control(&mut self, function: &Function) {
        let blocks = &function.blocks;
        // The reversed graph. Its first block stands for leaving the function.
        let numbers: IdMap<usize> = blocks.iter().map(|block| block.label).zip(1..).collect();
        let mut reversed = vec![Blocks::new(); blocks.len() + 1];
        for (block, number) in blocks.iter().zip(1..) {
            let mut next =
                block.terminator.targets().filter_map(|label| numbers.get(label)).peekable();
            if next.peek().is_none() {
                reversed[0].push(BlockId(number));
            }
            next.for_each(|&next| reversed[next].push(BlockId(number)));
        }
        let branch = |number: usize| {
            let block = &blocks[number - 1];
            let is_choice = matches!(block.terminator.op, Op::BranchConditional | Op::Switch);
            [block.label].into_iter().chain(is_choice.then(|| block.terminator.word(0)))
        };
        for (block, frontier) in blocks.iter().zip(&Cfg::new(&reversed).dominance_frontiers()[1..])
        {
            let branches = frontier.iter().flat_map(|from| branch(from.index()));
            self.add(block.label, branches.chain([function.id]));
            for phi in block.insts.iter().filter(|inst| inst.op == Op::Phi) {
                let parents = phi.phi_inputs().filter_map(|(_, parent)| numbers.get(parent));
                self.add(phi.id, parents.flat_map(|&parent| branch(parent)));
            }
        }
    }
}
