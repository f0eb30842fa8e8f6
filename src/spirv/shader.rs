//! A module on its way through the optimizer.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::debug::DebugState;
use super::editor::Editor;
use super::emit::{Optimized, emit};
use super::flow::Flow;
use super::lift::{Census, Lifted, Setting, lift};
use super::modes::Modes;
use super::prepare::{Inlining, prepare};
use super::preshaded::declare_block;
use super::read::MAX_ID_BOUND;
use super::sensitive::Sensitive;
use super::split_invariant::split_invariant;
use super::sweep::{sweep_declarations, sweep_function};
use super::switch_phis::demote_switch_phis;
use super::tidy::tidy;
use super::{Function, Id, Module, Op, Unsupported, invariant, matrices};
use crate::accuracy::{Promise, Promises};
use crate::assume::Assumptions;
use crate::cost::{Cost, Target};
use crate::ir::{self, BlockId, Ty, Value};
use crate::preshader::{Builder, Preshader, PreshaderOptions};

pub struct Shader {
    editor: Editor,
    modes: Modes,
    functions: Vec<Function>,
    /// What is left as written, such as all that feeds an invariant output.
    frozen: FxHashSet<Id>,
    /// The part of that which feeds an invariant output.
    invariant: FxHashSet<Id>,
    sensitive: Sensitive,
    /// A constant table that fits this many words is lifted as arithmetic.
    pub table_words: usize,
    /// The variable of a preshader's block, and what fills it.
    preshader: Option<(Id, Builder)>,
}

impl Shader {
    /// Inlines calls and promotes variables.
    pub fn prepare(
        module: Module,
        inlining: Inlining,
        promises: Promises,
    ) -> Result<Self, Unsupported> {
        if module.annotations.iter().any(|inst| inst.op == Op::DecorationGroup) {
            return Err(Unsupported::DecorationGroups);
        }
        let mut editor = Editor::new(module);
        editor.keeps_positions = promises.keeps(Promise::Positions);
        let functions = prepare(&mut editor, inlining)?;
        let modes = Modes::new(&editor, &functions);
        let sensitive = match promises.keeps(Promise::Steps) {
            true => Sensitive::new(&editor, &modes, &functions, promises.keeps(Promise::Range)),
            false => Sensitive::default(),
        };
        let invariant = invariant::feeding(&editor, &functions);
        let frozen = &invariant | &sensitive.compounds;
        Ok(Self {
            editor,
            modes,
            functions,
            frozen,
            invariant,
            sensitive,
            table_words: 0,
            preshader: None,
        })
    }

    pub fn function_count(&self) -> usize {
        self.functions.len()
    }

    pub fn function_name(&self, index: usize) -> String {
        let id = self.functions[index].id;
        self.editor.names.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
    }

    /// The scalar types that new operations may use.
    pub fn usable_types(&self) -> Vec<Ty> {
        self.editor.usable_types.iter().copied().filter(|&ty| self.modes.is_standard(ty)).collect()
    }

    /// A function as IR. One that cannot be edited gives only the count of its arithmetic.
    pub fn lift(
        &self,
        index: usize,
        assumptions: &Assumptions,
        wants_names: bool,
    ) -> Result<Lifted, Census> {
        let function = &self.functions[index];
        if !function.is_editable() {
            return Err(Census::of_skipped(&self.editor, function));
        }
        Ok(lift(Setting { wants_names, ..self.setting(assumptions) }, function))
    }

    fn setting<'a>(&'a self, assumptions: &'a Assumptions) -> Setting<'a> {
        let Self { editor, modes, frozen, sensitive, .. } = self;
        let (table_words, finds_inputs) = (self.table_words, self.preshader.is_some());
        Setting {
            editor,
            modes,
            assumptions,
            frozen,
            sensitive,
            wants_names: false,
            table_words,
            finds_inputs,
        }
    }

    pub fn start_preshader(&mut self, options: PreshaderOptions) {
        self.preshader = Some((self.editor.fresh_id(), Builder::new(options)));
    }

    pub fn preshader(&mut self) -> Option<&mut Builder> {
        self.preshader.as_mut().map(|(_, builder)| builder)
    }

    /// Gives the host the uniform work that feeds a function's invariant outputs, and says what
    /// that cost, if there was any.
    pub fn split_invariant(&mut self, index: usize, target: &Target) -> Option<Cost> {
        (self.preshader.is_some()
            && self.functions[index].is_editable()
            && !self.invariant.is_empty())
        .then_some(())?;
        let (frozen, sensitive, assumptions) = Default::default();
        let setting = Setting {
            frozen: &frozen,
            sensitive: &sensitive,
            table_words: 0,
            ..self.setting(&assumptions)
        };
        let lifted = lift(setting, &self.functions[index]);
        let Self { editor, functions, invariant, preshader, .. } = self;
        split_invariant(
            editor,
            &mut functions[index],
            &lifted,
            invariant,
            preshader.as_mut()?,
            target,
        )
    }

    /// The source names of a function's values.
    pub fn names(&self, index: usize, lifted: &Lifted) -> FxHashMap<Value, String> {
        let mut names = lifted.load_names.clone();
        let function = &self.functions[index];
        for inst in function.parameters().chain(function.insts()) {
            let Some((name, lanes)) =
                self.editor.names.get(&inst.id).zip(lifted.origin.lanes.get(&inst.id))
            else {
                continue;
            };
            for (lane, &value) in lanes.iter().enumerate() {
                names.entry(value).or_insert_with(|| match ["x", "y", "z", "w"].get(lane) {
                    _ if lanes.len() == 1 => name.clone(),
                    Some(axis) if self.editor.is_scalar_or_vector(inst.ty) => {
                        format!("{name}.{axis}")
                    }
                    _ => format!("{name}[{lane}]"),
                });
            }
        }
        names
    }

    /// The source line of each instruction of a function that has one, as `file:line`.
    pub fn lines(&self, index: usize) -> BTreeMap<ir::Point, String> {
        let strings = self.editor.module.preamble.iter().filter(|inst| inst.op == Op::String);
        let strings: FxHashMap<_, _> = strings.map(|inst| (inst.id, inst)).collect();
        let show = |(file, line)| Some(format!("{}:{line}", strings.get(&file)?.string(0)));
        let mut lines = BTreeMap::new();
        for (number, block) in self.functions[index].blocks.iter().enumerate() {
            let mut debug = DebugState::default();
            for (inst, index) in block.all_insts().zip(0..) {
                debug.observe(&self.editor, inst);
                let at = ir::Point { block: ir::BlockId::new(number), index };
                lines.extend(debug.place(&self.editor).and_then(show).map(|place| (at, place)));
            }
        }
        lines
    }

    /// Whether it changed anything.
    pub fn reorder_matrix_chains(&mut self, index: usize) -> bool {
        let (modes, function) = (&self.modes, &mut self.functions[index]);
        let size = function.inst_count();
        if function.is_editable() {
            let plain = |editor: &Editor, function: &Function| {
                lift(
                    Setting {
                        editor,
                        modes,
                        frozen: &self.frozen,
                        sensitive: &self.sensitive,
                        assumptions: &Assumptions::default(),
                        wants_names: false,
                        table_words: 0,
                        finds_inputs: false,
                    },
                    function,
                )
            };
            matrices::reorder(&mut self.editor, modes, function, plain);
        }
        function.inst_count() != size
    }

    pub fn emit(&mut self, index: usize, optimized: Optimized<'_>) -> Result<(), Unsupported> {
        let (editor, function) = (&mut self.editor, &mut self.functions[index]);
        let block = self.preshader.as_ref().map_or(0, |preshader| preshader.0);
        emit(editor, &self.modes, function, optimized, block)?;
        tidy(editor, function)?;
        // Removing dead loads can empty a branch, whose condition is then dead.
        let mut rounds_left = 2;
        while sweep_function(editor, function) && rounds_left > 0 {
            tidy(editor, function)?;
            rounds_left -= 1;
        }
        unsign_negative_indices(editor, function);
        let flow = Flow::new(function);
        let mut blocks = function.blocks.iter().zip(flow.continue_constructs(function)).zip(0..);
        if blocks.any(|((block, in_continue), at)| {
            in_continue
                && flow.cfg.is_reachable(BlockId(at))
                && block.terminator.op == Op::Unreachable
        }) {
            return Err(Unsupported::ControlFlow);
        }
        demote_switch_phis(editor, function, &flow);
        if function.is_in_ssa_form(&flow) { Ok(()) } else { Err(Unsupported::Dominance) }
    }

    pub fn finish(mut self) -> Result<(Vec<u32>, Option<Preshader>), Unsupported> {
        let preshader = self.preshader.take().and_then(|(variable, builder)| {
            builder
                .finish()
                .inspect(|preshader| declare_block(&mut self.editor, variable, preshader))
        });
        super::sweep::sweep_functions(&self.editor, &mut self.functions);
        let mut module = Module { functions: self.functions, ..self.editor.module };
        if module.bound > MAX_ID_BOUND {
            return Err(Unsupported::TooManyIds);
        }
        sweep_declarations(&mut module);
        Ok((module.write(), preshader))
    }
}

/// An index that a branch guards may fold to a negative constant, which is not valid.
fn unsign_negative_indices(editor: &mut Editor, function: &mut Function) {
    let chains = function
        .insts_mut()
        .filter(|inst| matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain));
    for index in chains.flat_map(|chain| chain.ids_mut().skip(1)) {
        if let Some(negative) =
            editor.constant_value(*index).filter(|constant| constant.as_signed() < 0)
        {
            *index = editor.plain_constant(negative);
        }
    }
}

/// A function as IR, with what the source called it and its values.
pub struct Named {
    pub name: String,
    pub lifted: Lifted,
    pub names: FxHashMap<Value, String>,
}

/// Lifts the functions that remain after inlining, to look at rather than to optimize.
pub fn lift_module(module: Module, assumptions: &Assumptions) -> Result<Vec<Named>, Unsupported> {
    let shader = Shader::prepare(module, Inlining::Generous, Promises::NONE)?;
    let named = |index: usize| {
        let lifted = shader.lift(index, assumptions, true).ok()?;
        Some(Named {
            name: shader.function_name(index),
            names: shader.names(index, &lifted),
            lifted,
        })
    };
    Ok((0..shader.function_count()).filter_map(named).collect())
}
