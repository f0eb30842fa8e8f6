//! Drops the host's pure instructions that nothing needs.

use rustc_hash::FxHashMap;

use super::function::{Fixed, FixedKind, Function};

impl Function {
    /// Leaves as roots only those operands of pure instructions whose results are read.
    pub(super) fn release_unused(&mut self) {
        let (ir, cfg) = (&self.ir, self.ir.cfg());
        let pure = |fixed: &Fixed| match fixed.kind {
            FixedKind::Pure(value) => Some((value.1, fixed.operands.clone())),
            _ => None,
        };
        let mut unused: FxHashMap<_, _> = self.skeleton.iter().flatten().filter_map(pure).collect();
        let mut uses = ir.uses.clone();
        unused.values().cloned().flatten().for_each(|at| uses[at].is_root = false);
        let roots = uses.iter().filter(|used| used.is_root && cfg.is_reachable(used.at.block));
        let mut stack = Vec::from_iter(roots.map(|used| used.value));
        let mut seen = vec![false; ir.value_count()];
        while let Some(value) = stack.pop() {
            if !std::mem::replace(&mut seen[value.index()], true) {
                let inputs =
                    ir.as_leaf(value).into_iter().flat_map(|it| ir.reachable_inputs(it, &cfg));
                stack.extend(ir.args(value).iter().copied().chain(inputs.map(|it| ir[it].value)));
                for at in unused.remove(&value).unwrap_or_default() {
                    uses[at].is_root = true;
                    stack.push(uses[at].value);
                }
            }
        }
        self.ir.uses = uses;
    }
}
