//! Makes a failing module smaller, by steps that keep it valid.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::spirv::{Id, Inst, Module, Op};

/// The smallest module found from `module` on which `fails` still holds.
pub fn shrink(mut module: Module, fails: impl Fn(&Module) -> bool) -> Module {
    loop {
        let before = module.write().len();
        let mut at = body(&module).count();
        while let Some(previous) = at.min(body(&module).count()).checked_sub(1) {
            at = previous;
            let size = module.write().len();
            let mut smaller =
                simplifications(&module, at).into_iter().filter(|other| other.write().len() < size);
            module = smaller.find(&fails).unwrap_or(module);
        }
        if module.write().len() == before {
            return module;
        }
    }
}

fn body(module: &Module) -> impl Iterator<Item = &Inst> {
    module.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.insts)
}

/// The module without its instruction number `at`: dropped, or replaced by a zero or an operand.
fn simplifications(module: &Module, at: usize) -> Vec<Module> {
    let inst = body(module).nth(at).unwrap();
    let find = |id: Id| module.globals.iter().find(|global| global.id == id);
    let is_data = find(inst.ty).is_some_and(|ty| {
        matches!(
            ty.op,
            Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix
        )
    });
    let mut stand_ins = Vec::new();
    if is_data {
        let types: FxHashMap<Id, Id> =
            body(module).chain(&module.globals).map(|inst| (inst.id, inst.ty)).collect();
        stand_ins.push(module.bound);
        stand_ins
            .extend(inst.ids().filter(|id| inst.op != Op::Phi && types.get(id) == Some(&inst.ty)));
    } else if inst.op == Op::Store || find(inst.ty).is_some_and(|ty| ty.op == Op::TypeVoid) {
        stand_ins.push(0);
    }
    let without = |stand_in: Id| {
        let mut smaller = module.clone();
        if stand_in == module.bound {
            smaller.globals.push(Inst::new(Op::ConstantNull, inst.ty, stand_in, []));
            smaller.bound += 1;
        }
        let mut number = 0..;
        for block in smaller.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.insts.retain(|_| number.next() != Some(at));
            let uses = block.all_insts_mut().flat_map(Inst::ids_mut);
            uses.filter(|id| **id == inst.id).for_each(|id| *id = stand_in);
        }
        sweep(&mut smaller);
        smaller
    };
    stand_ins.into_iter().map(without).collect()
}

/// Removes unused values, constants and functions, and what names or decorates them.
fn sweep(module: &mut Module) {
    loop {
        let code = module
            .functions
            .iter()
            .flat_map(|function| function.header.iter().chain(function.insts()));
        let roots = module.preamble.iter().filter(|inst| inst.op != Op::Name);
        let used: FxHashSet<Id> =
            code.chain(&module.globals).chain(roots).flat_map(Inst::mentions).collect();
        let is_needed =
            |inst: &Inst| inst.id == 0 || inst.op == Op::FunctionCall || used.contains(&inst.id);
        let size =
            |module: &Module| body(module).count() + module.globals.len() + module.functions.len();
        let before = size(module);
        module.functions.retain(|function| used.contains(&function.id));
        module.globals.retain(is_needed);
        for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.insts.retain(is_needed);
        }
        if size(module) == before {
            let is_named = |inst: &Inst| matches!(inst.op, Op::Name | Op::MemberName);
            module.annotations.retain(|inst| used.contains(&inst.word(0)));
            module.preamble.retain(|inst| !is_named(inst) || used.contains(&inst.word(0)));
            return;
        }
    }
}
