//! Local arrays that only ever hold one constant.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashMap;

use super::editor::Editor;
use super::{Function, Id, IdMap, Inst, Op, Operand};

/// The constant of each such variable.
pub fn find_tables(editor: &Editor, function: &Function) -> FxHashMap<Id, Id> {
    let is_array = |inst: &&Inst| {
        inst.op == Op::Variable
            && editor.has_only(inst.id, &[Decoration::NonWritable])
            && editor
                .pointee(inst.ty)
                .and_then(|it| editor.global_as(Op::TypeArray, it.1))
                .is_some()
    };
    let arrays = || function.blocks[0].insts.iter().filter(is_array);
    let mut held: FxHashMap<Id, Option<Id>> = arrays().map(|it| (it.id, it.ids().next())).collect();
    let mut roots: FxHashMap<Id, Id> = arrays().map(|it| (it.id, it.id)).collect();
    let is_chain = |inst: &Inst| matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain);
    if roots.is_empty() {
        return FxHashMap::default();
    }
    for chain in function.insts().filter(|inst| is_chain(inst)) {
        roots.extend(roots.get(&chain.word(0)).map(|&root| (chain.id, root)));
    }
    for inst in function.insts() {
        for (position, id) in inst.ids().enumerate() {
            let Some(&root) = roots.get(&id) else { continue };
            let is_harmless = match (inst.op, position) {
                (Op::Store, 0) if id == root && inst.operands.len() == 2 => held
                    .get_mut(&root)
                    .is_some_and(|it| *it.get_or_insert(inst.word(1)) == inst.word(1)),
                _ => position == 0 && (inst.op == Op::Load || is_chain(inst)),
            };
            if !is_harmless {
                held.remove(&root);
            }
        }
    }
    let constant = |value: Option<Id>| Some(editor.global_as(Op::ConstantComposite, value?)?.id);
    held.into_iter().filter_map(|(variable, value)| Some((variable, constant(value)?))).collect()
}

/// Gives each constant one variable, which starts out with it. Inlining makes one for each call.
pub fn share_tables(editor: &Editor, function: &mut Function) {
    let tables = find_tables(editor, function);
    if tables.is_empty() {
        return;
    }
    let (mut firsts, mut replaced) = (FxHashMap::default(), IdMap::default());
    for variable in &mut function.blocks[0].insts {
        let Some(&constant) = tables.get(&variable.id) else { continue };
        let first = *firsts.entry((constant, variable.ty)).or_insert(variable.id);
        variable.operands.truncate(1);
        variable.operands.push(Operand::Id(constant));
        if first != variable.id {
            replaced.insert(variable.id, first);
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| inst.op != Op::Store || !tables.contains_key(&inst.word(0)));
    }
    function.substitute(&replaced);
}
