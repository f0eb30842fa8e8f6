//! Replaces calls with copies of their callees.

use rspirv::spirv::{Decoration, FunctionControl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::debug::{DebugOp, DebugState, VALUE_OPERAND};
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Block, Function, Id, Inst, Op};

/// Parameter decorations that are carried over, or that only grant what may be ignored.
const HARMLESS: [Decoration; 7] = [
    Decoration::NonUniform,
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::NonWritable,
    Decoration::NonReadable,
    Decoration::Restrict,
    Decoration::RestrictPointer,
];

pub fn may_inline(editor: &Editor, function: &Function) -> bool {
    function.header[0].word(0) & FunctionControl::DONT_INLINE.bits() == 0
        && function.header.iter().all(|inst| !editor.rounding_points.contains(&inst.id))
        && editor.has_only(function.id, &HARMLESS[1..])
        && function.parameters().all(|parameter| editor.has_only(parameter.id, &HARMLESS))
}

/// Inlines the calls to `callees`, each of which has a sole return.
pub fn inline_calls(
    editor: &mut Editor,
    function: &mut Function,
    callees: &FxHashMap<Id, Function>,
) {
    let callee_of =
        |inst: &Inst| callees.get(&inst.word(0)).filter(|_| inst.op == Op::FunctionCall);
    if !function.insts().any(|inst| callee_of(inst).is_some()) {
        return;
    }
    let in_continue = Flow::new(function).continue_constructs(function);
    let own_phis: FxHashSet<Id> =
        function.insts().filter(|inst| inst.op == Op::Phi).map(|phi| phi.id).collect();
    let declared = function.blocks[0].insts.iter().filter(|inst| inst.op == Op::Variable);
    let whole_variables = function.parameters().chain(declared).map(|inst| inst.id).collect();
    let mut inliner = Inliner {
        editor,
        whole_variables,
        blocks: Vec::new(),
        variables: Vec::new(),
        label: 0,
        insts: Vec::new(),
    };
    let mut parents = FxHashMap::default();
    for (block, in_continue) in std::mem::take(&mut function.blocks).into_iter().zip(in_continue) {
        let is_loop_header = block.is_loop_header();
        let mut debug = DebugState::default();
        inliner.label = block.label;
        for inst in block.insts {
            // A loop header cannot be split, and a continue construct must reach its back edge.
            let fits = |callee: &&Function| {
                let ends_early = || {
                    callee.blocks.iter().any(|block| {
                        !block.returns() && block.terminator.targets().next().is_none()
                    })
                };
                callee.parameters().count() + 1 == inst.operands.len()
                    && (callee.blocks.len() == 1
                        || !(is_loop_header || in_continue && ends_early()))
            };
            match callee_of(&inst).filter(fits) {
                Some(callee) => inliner.expand(&inst, callee, &debug),
                None => {
                    debug.observe(inliner.editor, &inst);
                    inliner.insts.push(inst);
                }
            }
        }
        if inliner.label != block.label {
            parents.insert(block.label, inliner.label);
        }
        inliner.finish_block(block.terminator);
    }

    let Inliner { editor, blocks, variables, .. } = inliner;
    function.blocks = blocks;
    // To the caller's phis a split block is its last part; to a callee's, its first.
    for phi in function.insts_mut().filter(|inst| own_phis.contains(&inst.id)) {
        phi.ids_mut()
            .skip(1)
            .step_by(2)
            .for_each(|parent| *parent = *parents.get(parent).unwrap_or(parent));
    }
    let entry = &mut function.blocks[0].insts;
    entry.extend(variables);
    entry.sort_by_key(|inst| inst.op != Op::Variable);
    localize_image_values(editor, function);
}

struct Inliner<'a> {
    editor: &'a mut Editor,
    blocks: Vec<Block>,
    variables: Vec<Inst>,
    /// The caller's own variables and parameters.
    whole_variables: FxHashSet<Id>,
    label: Id,
    insts: Vec<Inst>,
}

impl Inliner<'_> {
    fn finish_block(&mut self, terminator: Inst) {
        let block = Block { label: self.label, insts: std::mem::take(&mut self.insts), terminator };
        self.blocks.push(block);
    }

    fn expand(&mut self, call: &Inst, callee: &Function, debug: &DebugState) {
        let mut renamed: FxHashMap<Id, Id> = FxHashMap::default();
        for (parameter, argument) in callee.parameters().zip(call.words_from(1)) {
            let mut stand_in = argument;
            if self.editor.is_decorated(parameter.id, Decoration::NonUniform) {
                stand_in = self.editor.fresh_id();
                self.editor.decorate(stand_in, Decoration::NonUniform, None);
                self.insts.push(Inst::with_ids(Op::CopyObject, parameter.ty, stand_in, [argument]));
            }
            renamed.insert(parameter.id, stand_in);
        }
        renamed
            .extend(callee.blocks[1..].iter().map(|block| (block.label, self.editor.fresh_id())));
        renamed.insert(callee.blocks[0].label, self.label);
        renamed.extend(
            callee
                .insts()
                .filter(|inst| inst.id != 0)
                .map(|inst| (inst.id, self.editor.twin(inst.id))),
        );
        let copy = |inst: &Inst| {
            let mut inst = Inst { id: renamed.get(&inst.id).copied().unwrap_or(0), ..inst.clone() };
            inst.ids_mut().for_each(|id| *id = *renamed.get(id).unwrap_or(id));
            inst
        };

        let is_parameter = |id: Id| callee.parameters().any(|parameter| parameter.id == id);
        let mut continuation = None;
        for block in &callee.blocks {
            self.label = renamed[&block.label];
            for original in &block.insts {
                let mut inst = copy(original);
                if let Some(name) = self.editor.names.get(&original.id).cloned() {
                    self.editor.names.insert(inst.id, name);
                }
                match self.editor.debug_op(&inst) {
                    Some(DebugOp::DebugFunctionDefinition) => continue,
                    // An argument may be part of a variable, or a value, and cannot be declared.
                    Some(DebugOp::DebugDeclare)
                        if is_parameter(original.word(VALUE_OPERAND))
                            && !self.whole_variables.contains(&inst.word(VALUE_OPERAND)) =>
                    {
                        continue;
                    }
                    Some(DebugOp::DebugScope) => debug.nest(self.editor, &mut inst),
                    _ => {}
                }
                if inst.op == Op::Variable {
                    // The initializer must run at every call.
                    self.insts
                        .extend(inst.ids().next().map(|initial| Inst::store(inst.id, initial)));
                    inst.operands.truncate(1);
                    self.variables.push(inst);
                } else {
                    self.insts.push(inst);
                }
            }
            let terminator = copy(&block.terminator);
            if block.returns() {
                self.insts.extend(
                    terminator
                        .ids()
                        .map(|value| Inst::with_ids(Op::CopyObject, call.ty, call.id, [value])),
                );
                self.insts.extend(debug.restore(self.editor));
                continuation = Some((self.label, std::mem::take(&mut self.insts)));
            } else {
                self.finish_block(terminator);
            }
        }
        (self.label, self.insts) = continuation.unwrap_or_default();
    }
}

/// Repeats image and sampler values in each block that uses them, since they may not cross blocks.
fn localize_image_values(editor: &mut Editor, function: &mut Function) {
    let is_image_value = |inst: &&Inst| {
        let ty = editor.global(inst.ty).map(|ty| ty.op);
        matches!(inst.op, Op::Load | Op::SampledImage | Op::Image | Op::CopyObject)
            && matches!(ty, Some(Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage))
    };
    let definitions: FxHashMap<Id, Inst> =
        function.insts().filter(is_image_value).map(|inst| (inst.id, inst.clone())).collect();
    for block in function.blocks.iter_mut().filter(|_| !definitions.is_empty()) {
        let mut local: FxHashMap<Id, Id> = FxHashMap::default();
        let mut pending: Vec<Inst> = block.insts.drain(..).rev().collect();
        while let Some(mut inst) = pending.pop() {
            let foreign = inst.ids().find(|id| {
                inst.op != Op::Phi && definitions.contains_key(id) && !local.contains_key(id)
            });
            if let Some(id) = foreign {
                local.insert(id, editor.twin(id));
                pending.extend([inst, Inst { id: local[&id], ..definitions[&id].clone() }]);
                continue;
            }
            inst.ids_mut().for_each(|id| *id = *local.get(id).unwrap_or(id));
            local.entry(inst.id).or_insert(inst.id);
            block.insts.push(inst);
        }
    }
}
