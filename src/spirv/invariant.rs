//! Finds what feeds an `Invariant` output.
//!
//! Such an output must get the same value in every shader that computes it the
//! same way. What extraction picks depends on the rest of the shader, so all of
//! it is left as written. A depth pre-pass relies on the same without asking, so a
//! position and a fragment's depth count as invariant unless the user gives that up.

use rspirv::spirv::{BuiltIn, Decoration, StorageClass};
use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::slice::Dependences;
use super::{Function, Id, Inst, Op};

/// The ids that may feed an invariant output.
pub fn feeding(editor: &Editor, functions: &[Function]) -> FxHashSet<Id> {
    let marks = Marks::new(editor);
    let is_invariant = |variable: &&Inst| {
        let pointee = editor.pointee(variable.ty).filter(|_| variable.op == Op::Variable);
        pointee.is_some_and(|(class, ty)| {
            class == StorageClass::Output
                && (marks.has(variable.id, None) || marks.holders.contains(&ty))
        })
    };
    let outputs: Vec<Id> =
        editor.module.globals.iter().filter(is_invariant).map(|variable| variable.id).collect();
    if outputs.is_empty() {
        return FxHashSet::default();
    }
    let dependences = Dependences::new(editor, functions);
    let mut seeds = Vec::new();
    for block in functions.iter().flat_map(|function| &function.blocks) {
        for inst in block.insts.iter().filter(|inst| !editor.is_debug(inst)) {
            match inst.op {
                Op::AccessChain | Op::InBoundsAccessChain | Op::Load => {}
                // A block may have other members, which are free.
                Op::Store if outputs.contains(&dependences.root(inst.word(0))) => {
                    if marks.may_cover(editor, &dependences, inst.word(0)) {
                        let indices =
                            dependences.chains(inst.word(0)).flat_map(|chain| chain.words_from(1));
                        seeds.extend(indices.chain([inst.word(1), block.label]));
                    }
                }
                _ => seeds.extend(inst.ids().filter(|&id| outputs.contains(&dependences.root(id)))),
            }
        }
    }
    dependences.slice(seeds)
}

/// Those of them that may round their value to a lower precision.
pub fn rounding_points(editor: &Editor, functions: &[Function]) -> FxHashSet<Id> {
    let is_relaxed = |id: &Id| editor.is_decorated(*id, Decoration::RelaxedPrecision);
    if !editor.module.annotations.iter().any(|inst| is_relaxed(&inst.word(0))) {
        return FxHashSet::default();
    }
    feeding(editor, functions).into_iter().filter(is_relaxed).collect()
}

/// What is decorated as invariant.
struct Marks {
    /// Variables, and members with their structs.
    decorated: FxHashSet<(Id, Option<u32>)>,
    /// The types that hold such a member, at any depth.
    holders: FxHashSet<Id>,
}

impl Marks {
    fn new(editor: &Editor) -> Self {
        let target = |inst: &Inst| {
            let member = (inst.op == Op::MemberDecorate).then(|| inst.word(1));
            let kind = inst.word(1 + usize::from(member.is_some()));
            let is_position = || {
                let built_in = BuiltIn::from_u32(inst.word(2 + usize::from(member.is_some())));
                matches!(built_in, Some(BuiltIn::Position | BuiltIn::FragDepth))
            };
            let is_marked = kind == Decoration::Invariant as u32
                || kind == Decoration::BuiltIn as u32 && editor.keeps_positions && is_position();
            is_marked.then_some((inst.word(0), member))
        };
        let decorated: FxHashSet<_> = editor.module.annotations.iter().filter_map(target).collect();
        let structs = decorated.iter().filter(|(_, member)| member.is_some());
        let mut holders: FxHashSet<Id> = structs.map(|&(ty, _)| ty).collect();
        for ty in &editor.module.globals {
            let is_aggregate =
                matches!(ty.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray);
            if is_aggregate && ty.ids().any(|part| holders.contains(&part)) {
                holders.insert(ty.id);
            }
        }
        Self { decorated, holders }
    }

    fn has(&self, id: Id, member: Option<u32>) -> bool {
        self.decorated.contains(&(id, member))
    }

    /// Whether `pointer`, which points into an output, overlaps an invariant part of it.
    fn may_cover(&self, editor: &Editor, dependences: &Dependences<'_>, pointer: Id) -> bool {
        let variable = dependences.root(pointer);
        let chains: Vec<&Inst> = dependences.chains(pointer).collect();
        let mut indices = chains.iter().rev().flat_map(|chain| chain.words_from(1));
        let whole = dependences.pointee(editor, variable).filter(|_| !self.has(variable, None));
        let part = whole.and_then(|(_, whole)| {
            indices.try_fold(whole, |ty, index| {
                let index = editor.constant_value(index).map(|index| index.bits as u32);
                editor.member_type(ty, index).filter(|_| !self.has(ty, index))
            })
        });
        part.is_none_or(|part| self.holders.contains(&part))
    }
}
