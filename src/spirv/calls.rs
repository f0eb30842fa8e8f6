//! The order of a module's functions by their calls.

use rustc_hash::FxHashMap;

use super::{Id, Module, Op};

impl Module {
    /// Indices of the functions that `roots` reach, each after those that it calls; or one that is recursive.
    pub fn callees_first(&self, roots: impl Iterator<Item = Id>) -> Result<Vec<usize>, Id> {
        let index: FxHashMap<Id, usize> =
            self.functions.iter().enumerate().map(|(at, function)| (function.id, at)).collect();
        let callees = |at: usize| {
            let calls = self.functions[at].insts().filter(|inst| inst.op == Op::FunctionCall);
            calls.filter_map(|call| index.get(&call.word(0)).copied())
        };
        let mut started = vec![false; self.functions.len()];
        let mut finished = started.clone();
        let mut order = Vec::new();
        for root in roots.filter_map(|id| index.get(&id).copied()) {
            if std::mem::replace(&mut started[root], true) {
                continue;
            }
            let mut stack = vec![(root, callees(root))];
            while let Some((caller, rest)) = stack.last_mut() {
                match rest.next() {
                    Some(callee) if finished[callee] => {}
                    Some(callee) if started[callee] => return Err(self.functions[callee].id),
                    Some(callee) => {
                        started[callee] = true;
                        stack.push((callee, callees(callee)));
                    }
                    None => {
                        finished[*caller] = true;
                        order.push(*caller);
                        stack.pop();
                    }
                }
            }
        }
        Ok(order)
    }
}
