//! Replaces the loads and stores of promoted variables with their values.

use rustc_hash::FxHashMap;

use super::variable::{PLAIN, Place, Variable};
use crate::ir::{BlockId, Cfg};
use crate::spirv::debug::VALUE_OPERAND;
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Function, Id, IdMap, Inst, Op, Operand};

/// For each block, its new phis, each with the number of its variable.
pub type Phis = Vec<Vec<(usize, Inst)>>;

struct Renamer<'a> {
    editor: &'a mut Editor,
    cfg: &'a Cfg,
    variables: &'a [Variable],
    /// For each variable, its values in the blocks that dominate the current one, innermost last.
    values: Vec<Vec<(BlockId, Id)>>,
    /// The promoted variables that are outputs.
    outputs: Vec<usize>,
    places: FxHashMap<Id, Place>,
    phis: Phis,
    /// The value that each removed load had.
    loaded: IdMap<Id>,
}

/// Removes the accesses to `places`, and adds `phis` with their inputs.
pub fn rename(
    editor: &mut Editor,
    function: &mut Function,
    flow: &Flow,
    variables: &[Variable],
    places: FxHashMap<Id, Place>,
    phis: Phis,
) {
    let is_output = |&at: &usize| variables[at].is_output && variables[at].is_promoted();
    let (outputs, loaded) = ((0..variables.len()).filter(is_output).collect(), IdMap::default());
    let values = vec![Vec::new(); variables.len()];
    let mut renamer =
        Renamer { editor, cfg: &flow.cfg, variables, values, outputs, places, phis, loaded };
    for at in flow.cfg.dominator_order() {
        renamer.visit(function, flow, at);
    }
    for (at, (block, phis)) in function.blocks.iter_mut().zip(&mut renamer.phis).enumerate() {
        for (_, phi) in phis.iter_mut() {
            // A continue target that nothing reaches is still a predecessor.
            let idle = block
                .declared_exits()
                .nth(1)
                .filter(|&latch| !flow.cfg.is_reachable(flow.block(latch)));
            if let Some(latch) = idle.filter(|_| flow.cfg.is_reachable(BlockId::new(at))) {
                phi.operands.extend([renamer.editor.undefined(phi.ty), latch].map(Operand::Id));
            }
        }
        block.insts.splice(0..0, phis.drain(..).map(|(_, phi)| phi));
    }
    function.substitute(&renamer.loaded);
}

impl Renamer<'_> {
    fn current(&mut self, variable: usize, block: BlockId) -> Id {
        let (values, variable) = (&mut self.values[variable], &self.variables[variable]);
        while values.pop_if(|(home, _)| !self.cfg.dominates(*home, block)).is_some() {}
        let value = values.last().map(|&(_, value)| value).or(variable.initial);
        value.unwrap_or_else(|| self.editor.undefined(variable.ty))
    }

    fn assign(&mut self, variable: usize, block: BlockId, value: Id) {
        let (values, variable) = (&mut self.values[variable], &self.variables[variable]);
        values.push((block, value));
        if let Some(name) = self.editor.names.get(&variable.id).cloned() {
            self.editor.names.entry(value).or_insert(name);
        }
    }

    fn visit(&mut self, function: &mut Function, flow: &Flow, at: BlockId) {
        for index in 0..self.phis[at.index()].len() {
            let (variable, phi) = &self.phis[at.index()][index];
            self.assign(*variable, at, phi.id);
        }
        let block = &mut function.blocks[at.index()];
        for inst in std::mem::take(&mut block.insts) {
            self.rewrite(inst, at, &mut block.insts);
        }
        if block.returns() {
            self.write_outputs(at, &mut block.insts);
        }
        let mut successors: Vec<BlockId> =
            block.terminator.targets().map(|label| flow.block(label)).collect();
        successors.sort_unstable();
        successors.dedup();
        for next in successors {
            for index in 0..self.phis[next.index()].len() {
                let value = self.current(self.phis[next.index()][index].0, at);
                self.phis[next.index()][index]
                    .1
                    .operands
                    .extend([value, block.label].map(Operand::Id));
            }
        }
    }

    fn write_outputs(&mut self, at: BlockId, out: &mut Vec<Inst>) {
        for index in 0..self.outputs.len() {
            let output = self.outputs[index];
            let value = self.current(output, at);
            if self.editor.global_as(Op::Undef, value).is_none() {
                out.push(Inst::store(self.variables[output].id, value));
            }
        }
    }

    fn rewrite(&mut self, inst: Inst, at: BlockId, out: &mut Vec<Inst>) {
        let pointer = match inst.op {
            Op::Load | Op::Store => inst.word(0),
            Op::ExtInst => inst.word(VALUE_OPERAND),
            _ => inst.id,
        };
        let Some((variable, path)) = self.places.get(&pointer).cloned() else {
            return out.push(inst);
        };
        let with_path = |ids: &[Id]| {
            let ids = ids.iter().map(|&id| Operand::Id(id));
            ids.chain(path.iter().map(|&index| Operand::Literal(index))).collect::<Vec<_>>()
        };
        match inst.op {
            Op::Load => {
                let whole = self.current(variable, at);
                if !path.is_empty() {
                    out.push(Inst::new(
                        Op::CompositeExtract,
                        inst.ty,
                        inst.id,
                        with_path(&[whole]),
                    ));
                } else if self.editor.has_only(inst.id, &PLAIN) {
                    self.loaded.insert(inst.id, whole);
                } else {
                    out.push(Inst::with_ids(Op::CopyObject, inst.ty, inst.id, [whole]));
                }
            }
            Op::Store => {
                let mut value = self.loaded.resolve(inst.word(1));
                if !path.is_empty() {
                    let operands = with_path(&[value, self.current(variable, at)]);
                    value = self.editor.fresh_id();
                    out.push(Inst::new(
                        Op::CompositeInsert,
                        self.variables[variable].ty,
                        value,
                        operands,
                    ));
                }
                self.assign(variable, at, value);
                let declaration = self.variables[variable].declarations.first();
                out.extend(declaration.map(|declare| self.editor.debug_value(declare, value)));
            }
            Op::ExtInst if path.is_empty() => {
                let value = self.current(variable, at);
                out.push(self.editor.debug_value(&inst, value));
            }
            _ => {}
        }
    }
}
