//! Removes instructions, functions and declarations that nothing needs.

use rspirv::spirv::{Decoration, MemoryAccess};
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug::DebugOp;
use super::editor::Editor;
use super::{Function, Glsl, Id, IdMap, Inst, Module, Op};

impl Editor {
    /// Whether `inst` does nothing but compute its result.
    pub fn is_pure(&self, inst: &Inst) -> bool {
        let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(inst.op as u32));
        match inst.op {
            Op::Load if self.has_volatile_memory => false,
            Op::Load => {
                inst.word(1) & !(MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL).bits() == 0
            }
            Op::ExtInst => {
                let writes_memory = [Glsl::Modf as u32, Glsl::Frexp as u32].contains(&inst.word(1));
                Some(inst.word(0)) == self.glsl && !writes_memory
            }
            Op::Variable
            | Op::Undef
            | Op::Phi
            | Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::CopyLogical => true,
            _ => {
                within(Op::VectorExtractDynamic, Op::ImageDrefGather)
                    || within(Op::Image, Op::FwidthCoarse)
            }
        }
    }
}

/// Drops the pure instructions whose results are unused, and tells whether there were any.
pub fn sweep_function(editor: &Editor, function: &mut Function) -> bool {
    let (mut unused, mut stack) = (IdMap::default(), Vec::new());
    for inst in function.insts() {
        if inst.id != 0 && editor.is_pure(inst) {
            unused.insert(inst.id, inst);
        } else {
            stack.push(inst);
        }
    }
    while let Some(inst) = stack.pop() {
        stack.extend(inst.ids().filter_map(|id| unused.remove(id)));
    }
    let unused: FxHashSet<Id> = unused.into_values().map(|inst| inst.id).collect();
    for block in function.blocks.iter_mut().filter(|_| !unused.is_empty()) {
        block.insts.retain(|inst| !unused.contains(&inst.id));
    }
    !unused.is_empty()
}

/// Drops the functions that no entry point, export or declaration reaches.
pub fn sweep_functions(editor: &Editor, functions: &mut Vec<Function>) {
    let module = &editor.module;
    let is_export =
        |function: &&Function| editor.is_decorated(function.id, Decoration::LinkageAttributes);
    let outside = module.preamble.iter().filter(|inst| inst.op != Op::Name).chain(&module.globals);
    let mut stack: Vec<Id> = outside.flat_map(Inst::mentions).collect();
    stack.extend(functions.iter().filter(is_export).map(|function| function.id));
    // What follows a function may declare things that others use.
    stack.extend(
        functions
            .iter()
            .filter(|function| function.trailer.iter().any(|inst| inst.id != 0))
            .map(|function| function.id),
    );
    let mut unreached: FxHashMap<Id, &Function> =
        functions.iter().map(|function| (function.id, function)).collect();
    while let Some(id) = stack.pop() {
        if let Some(function) = unreached.remove(&id).filter(|_| !unreached.is_empty()) {
            let insts = function.insts().chain(&function.trailer);
            let insts = insts
                .filter(|inst| editor.debug_op(inst) != Some(DebugOp::DebugFunctionDefinition));
            stack.extend(insts.flat_map(Inst::mentions).filter(|id| unreached.contains_key(id)));
        }
    }
    let dead: FxHashSet<Id> = unreached.into_keys().collect();
    functions.retain(|function| !dead.contains(&function.id));
}

/// Drops unused constants and helper types, and the names and decorations of what is gone.
/// Variables, specialization constants and the types that reflection reports all stay.
pub fn sweep_declarations(module: &mut Module) {
    let code = || {
        let functions = module.functions.iter();
        functions.flat_map(|function| {
            function.header.iter().chain(function.insts()).chain(&function.trailer)
        })
    };
    let mut used = vec![false; module.bound as usize];
    let mut present = used.clone();
    let mark = |set: &mut [bool], id: Id| {
        if let Some(slot) = set.get_mut(id as usize) {
            *slot = true;
        }
    };
    let named = module.preamble.iter().filter(|inst| inst.op != Op::Name);
    named
        .chain(&module.annotations)
        .chain(code())
        .flat_map(Inst::mentions)
        .for_each(|id| mark(&mut used, id));

    let mut globals = Vec::new();
    for inst in std::mem::take(&mut module.globals).into_iter().rev() {
        let is_disposable = matches!(
            inst.op,
            Op::Constant
                | Op::ConstantComposite
                | Op::ConstantTrue
                | Op::ConstantFalse
                | Op::ConstantNull
                | Op::Undef
                | Op::TypeFunction
        ) || inst.op == Op::TypePointer
            && inst.word(0) == rspirv::spirv::StorageClass::Function as u32;
        if !is_disposable || used[inst.id as usize] {
            inst.mentions().for_each(|id| mark(&mut used, id));
            globals.push(inst);
        }
    }
    globals.reverse();

    for inst in module.preamble.iter().chain(&globals).chain(code()) {
        mark(&mut present, inst.id);
        // A foreign instruction's result is among its words.
        inst.mentions()
            .filter(|_| inst.foreign_opcode.is_some())
            .for_each(|id| mark(&mut present, id));
    }
    module
        .functions
        .iter()
        .flat_map(|function| &function.blocks)
        .for_each(|block| mark(&mut present, block.label));
    let has_target = |inst: &Inst| present.get(inst.word(0) as usize) == Some(&true);
    module.preamble.retain(|inst| inst.op != Op::Name || has_target(inst));
    module.annotations.retain(|inst| !inst.op.is_annotation() || has_target(inst));
    module.globals = globals;
}
