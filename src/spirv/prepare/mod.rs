//! Makes a front end's output visible to the optimizer: calls are inlined and
//! variables become SSA values.

mod inline;
mod loads;
mod modf;
mod promote;
mod returns;

use rspirv::spirv::ExecutionModel;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::flow::Flow;
use super::sweep::{sweep_function, sweep_functions};
use super::tables::share_tables;
use super::tidy::tidy;
use super::{Function, Id, Inst, Op, Unsupported, invariant};

/// If inlining every call would make the code more than this many times as large, only the free
/// ones are inlined. A budget that ran out half way would be spent again by each later run.
const MAX_GROWTH: usize = 8;
/// A body of this many words takes no more room than a call and its arguments.
const TRIVIAL_WORDS: usize = 24;
/// Inlining may copy this many times the size that was read, even where nothing grows.
const WORK_FACTOR: usize = 32;

/// Which calls are inlined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    Generous,
    /// Only those that add no code.
    Free,
}

/// Prepares every function that is understood, and drops those that become unused.
pub fn prepare(editor: &mut Editor, inlining: Inlining) -> Result<Vec<Function>, Unsupported> {
    let mut functions = std::mem::take(&mut editor.module.functions);
    sweep_functions(editor, &mut functions);
    editor.module.functions = functions;
    let all = editor.module.functions.iter().map(|function| function.id);
    let order = editor.module.callees_first(all).map_err(|_| Unsupported::ControlFlow)?;
    let mut functions = std::mem::take(&mut editor.module.functions);
    editor.rounding_points = invariant::rounding_points(editor, &functions);

    let mut call_counts: FxHashMap<Id, usize> = FxHashMap::default();
    for call in
        functions.iter().flat_map(Function::insts).filter(|inst| inst.op == Op::FunctionCall)
    {
        *call_counts.entry(call.word(0)).or_default() += 1;
    }
    let size: usize = functions.iter().map(word_count).sum();
    let may_grow = inlining == Inlining::Generous
        && inlined_size(&functions, &order, &call_counts) <= MAX_GROWTH * size;
    let mut work_left = WORK_FACTOR * size;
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
        modf::return_whole_parts(editor, function);
        promote::promote(editor, function, &[]);
        share_tables(editor, function);
        sweep_function(editor, function);

        let size = word_count(function);
        let is_free = calls == 1 || size <= TRIVIAL_WORDS;
        let is_affordable = calls > 0 && (is_free || may_grow) && size * calls <= work_left;
        if is_affordable
            && inline::may_inline(editor, function)
            && returns::sole_return(function).is_some()
        {
            work_left -= size * calls;
            inlined.insert(function.id, function.clone());
        }
    }
    sweep_functions(editor, &mut functions);
    promote_globals(editor, &mut functions, &call_counts);
    for function in functions.iter_mut().filter(|function| function.is_editable()) {
        loads::hoist_loads(editor, function);
    }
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

/// The words of code if every call were inlined. `order` has callees first.
fn inlined_size(functions: &[Function], order: &[usize], calls: &FxHashMap<Id, usize>) -> usize {
    let mut sizes: FxHashMap<Id, usize> = FxHashMap::default();
    for function in order.iter().map(|&at| &functions[at]) {
        let callees = function.insts().filter(|inst| inst.op == Op::FunctionCall);
        let callees = callees.filter_map(|call| sizes.get(&call.word(0)).copied());
        sizes.insert(function.id, callees.fold(word_count(function), usize::saturating_add));
    }
    let roots = sizes.iter().filter(|(id, _)| !calls.contains_key(id));
    roots.fold(0, |total, (_, &size)| total.saturating_add(size))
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
