//! Makes a front end's output visible to the optimizer: calls are inlined and
//! variables become SSA values.

mod inline;
mod promote;
mod returns;

use rspirv::spirv::ExecutionModel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::flow::Flow;
use super::sweep::{sweep_function, sweep_functions};
use super::tidy::tidy;
use super::{Function, Id, Inst, Op, Unsupported};

/// Inlining may add this many times the size of the code that was read.
const GROWTH_FACTOR: usize = 3;
/// Inlining may copy this many times that size, even where nothing grows.
const WORK_FACTOR: usize = 32;

/// Prepares every function that is understood, and drops those that become unused.
pub fn prepare(editor: &mut Editor) -> Result<Vec<Function>, Unsupported> {
    let mut functions = std::mem::take(&mut editor.module.functions);
    sweep_functions(editor, &mut functions);
    editor.module.functions = functions;
    let order = editor.module.callees_first().map_err(|_| Unsupported::ControlFlow)?;
    let mut functions = std::mem::take(&mut editor.module.functions);

    let mut call_counts: FxHashMap<Id, usize> = FxHashMap::default();
    for call in
        functions.iter().flat_map(Function::insts).filter(|inst| inst.op == Op::FunctionCall)
    {
        *call_counts.entry(call.word(0)).or_default() += 1;
    }
    let size: usize = functions.iter().map(word_count).sum();
    let (mut growth_left, mut work_left) = (GROWTH_FACTOR * size, WORK_FACTOR * size);
    let mut inlined: FxHashMap<Id, Function> = FxHashMap::default();
    for at in order {
        let function = &mut functions[at];
        if !function.is_editable() {
            continue;
        }
        if !function.is_in_ssa_form(&Flow::new(function)) {
            return Err(Unsupported::Dominance);
        }
        tidy(editor, function)?;
        let calls = call_counts.get(&function.id).copied().unwrap_or(0);
        if calls > 0 && inline::may_inline(editor, function) {
            returns::merge_returns(editor, function);
        }
        inline::inline_calls(editor, function, &inlined);
        tidy(editor, function)?;
        promote::promote(editor, function, &[]);
        sweep_function(editor, function);

        let size = word_count(function);
        let is_affordable =
            calls > 0 && size * (calls - 1) <= growth_left && size * calls <= work_left;
        if is_affordable
            && inline::may_inline(editor, function)
            && returns::sole_return(function).is_some()
        {
            growth_left -= size * (calls - 1);
            work_left -= size * calls;
            inlined.insert(function.id, function.clone());
        }
    }
    sweep_functions(editor, &mut functions);
    promote_globals(editor, &mut functions, &call_counts);
    Ok(functions)
}

/// Promotes the private and output variables that only entry points touch.
fn promote_globals(
    editor: &mut Editor,
    functions: &mut [Function],
    call_counts: &FxHashMap<Id, usize>,
) {
    let entry_points: FxHashSet<Id> =
        editor.module.entry_points().map(|entry| entry.word(1)).collect();
    let is_root = |function: &Function| {
        function.is_editable()
            && entry_points.contains(&function.id)
            && !call_counts.contains_key(&function.id)
    };
    // In other stages, outputs are shared between invocations or read by instructions.
    let simple_stages =
        [ExecutionModel::Vertex, ExecutionModel::Fragment, ExecutionModel::TessellationEvaluation];
    let outputs_too = editor
        .module
        .entry_points()
        .all(|entry| simple_stages.iter().any(|&stage| entry.word(0) == stage as u32));
    let others = functions.iter().filter(|function| !is_root(function));
    let shared: FxHashSet<Id> = others.flat_map(Function::insts).flat_map(Inst::mentions).collect();
    for function in functions.iter_mut().filter(|function| is_root(function)) {
        let mut candidates: Vec<Id> = function.insts().flat_map(Inst::ids).collect();
        candidates.retain(|id| {
            !shared.contains(id) && promote::is_candidate_global(editor, *id, outputs_too)
        });
        candidates.sort_unstable();
        candidates.dedup();
        if !candidates.is_empty() {
            promote::promote(editor, function, &candidates);
            sweep_function(editor, function);
        }
    }
}

fn word_count(function: &Function) -> usize {
    function.insts().map(|inst| 3 + inst.operands.len()).sum()
}

impl Function {
    /// Whether it has a body in which ids can be told from other words.
    pub fn is_editable(&self) -> bool {
        !self.blocks.is_empty() && self.is_understood()
    }
}
