//! Removing names, source text and line information.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Id, Inst, Module, Op};

const DEBUG_SETS: [&str; 3] = ["NonSemantic.Shader.DebugInfo.", "OpenCL.DebugInfo.", "DebugInfo"];

/// Removes what only a debugger or a person reads. What other instructions refer to stays,
/// such as the format string of a `debugPrintfEXT`.
pub fn strip_debug(module: &mut Module) {
    let imports = module.preamble.iter().filter(|inst| inst.op == Op::ExtInstImport);
    let is_debug_set = |inst: &&Inst| DEBUG_SETS.iter().any(|set| inst.string(0).starts_with(set));
    let sets: FxHashSet<Id> = imports.filter(is_debug_set).map(|inst| inst.id).collect();
    let is_expendable = |inst: &Inst| match inst.op {
        Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => true,
        Op::Name | Op::MemberName | Op::String | Op::Line | Op::NoLine => true,
        Op::ExtInstImport => sets.contains(&inst.id),
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => sets.contains(&inst.word(0)),
        // Debug instructions spell every line and column as a constant.
        Op::Constant => !sets.is_empty(),
        _ => false,
    };

    let blocks = module.functions.iter().flat_map(|function| &function.blocks);
    let mut pending: Vec<Id> = blocks.flat_map(|block| block.terminator.mentions()).collect();
    let mut expendable: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for inst in lists(module).flatten() {
        if !is_expendable(inst) {
            pending.extend(inst.mentions());
        } else if inst.id != 0 {
            expendable.insert(inst.id, inst.mentions().collect());
        }
    }
    while let Some(needed) = pending.pop() {
        pending.extend(expendable.remove(&needed).unwrap_or_default());
    }
    let is_kept = |inst: &Inst| match inst.id {
        0 => !is_expendable(inst),
        id => !expendable.contains_key(&id),
    };
    lists(module).for_each(|list| list.retain(is_kept));

    let is_non_semantic =
        |inst: &Inst| inst.op == Op::ExtInstImport && inst.string(0).starts_with("NonSemantic.");
    if !module.preamble.iter().any(is_non_semantic) {
        let idle = ["SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction"];
        module
            .preamble
            .retain(|inst| inst.op != Op::Extension || !idle.contains(&&*inst.string(0)));
    }
}

/// Every instruction but the terminators.
fn lists(module: &mut Module) -> impl Iterator<Item = &mut Vec<Inst>> {
    let functions = module.functions.iter_mut().flat_map(|function| {
        let blocks = function.blocks.iter_mut().map(|block| &mut block.insts);
        blocks.chain([&mut function.header, &mut function.trailer])
    });
    [&mut module.preamble, &mut module.annotations, &mut module.globals]
        .into_iter()
        .chain(functions)
}
