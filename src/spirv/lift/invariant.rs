//! Finds what feeds an `Invariant` output.
//!
//! Such an output must get the same value in every shader that computes it the
//! same way. What extraction picks depends on the rest of the shader, so all of
//! it is left as written.

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::editor::Editor;
use crate::spirv::{Function, Id, Inst, Op};

pub fn frozen_ids(editor: &Editor, function: &Function) -> FxHashSet<Id> {
    // For an output variable, whether it or a member is invariant.
    let invariance = |variable: Id| {
        let (class, mut ty) = editor.pointee(editor.global_as(Op::Variable, variable)?.ty)?;
        if let Some(array) = editor.global_as(Op::TypeArray, ty) {
            ty = array.word(0);
        }
        let is_invariant = editor.is_decorated(variable, Decoration::Invariant)
            || editor.has_member_decorated(ty, Decoration::Invariant);
        (class == StorageClass::Output).then_some(is_invariant)
    };
    if !editor.has_invariant_decorations
        || !editor.module.globals.iter().any(|global| invariance(global.id) == Some(true))
    {
        return FxHashSet::default();
    }
    if editor.module.entry_points().all(|entry| entry.word(1) != function.id) {
        return function.insts().map(|inst| inst.id).collect();
    }

    let definitions: FxHashMap<Id, &Inst> = function.insts().map(|inst| (inst.id, inst)).collect();
    let root = |pointer: Id| {
        let base = |id: &Id| {
            definitions
                .get(id)
                .filter(|inst| matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain))
        };
        std::iter::successors(Some(pointer), |id| base(id).map(|chain| chain.word(0)))
            .take(64)
            .last()
            .unwrap_or(pointer)
    };
    let read_back: FxHashSet<Id> = function
        .insts()
        .filter(|inst| inst.op == Op::Load)
        .map(|load| root(load.word(0)))
        .collect();
    let has_calls = function.insts().any(|inst| inst.op == Op::FunctionCall);
    // Any effect or branch might reach it, except a write to another output that is never read.
    let might_feed = |inst: &&Inst| match inst.op {
        Op::Store => {
            has_calls
                || invariance(root(inst.word(0))) != Some(false)
                || read_back.contains(&root(inst.word(0)))
        }
        _ => !editor.is_pure(inst) && !editor.is_debug(inst),
    };
    let mut stack: Vec<Id> = function.insts().filter(might_feed).flat_map(Inst::ids).collect();
    let mut frozen = FxHashSet::default();
    while let Some(id) = stack.pop() {
        if let Some(inst) = definitions.get(&id).filter(|_| frozen.insert(id)) {
            stack.extend(inst.ids());
        }
    }
    frozen
}
