//! Promotes variables to SSA values.
//!
//! An aggregate is promoted whole, with inserts and extracts for its parts.
//! Lifting then sees through those, which splits it into scalars.

mod rename;
mod variable;

use rspirv::spirv::{Decoration, StorageClass};

use crate::ir::Cfg;
use crate::spirv::editor::Editor;
use crate::spirv::flow::Flow;
use crate::spirv::{Function, Id, Inst, Op};
use rename::{Phis, rename};
use variable::{PLAIN, Variable, trace_uses};

/// Many variables that meet at a join of many edges would take quadratic space.
const PHI_INPUTS_PER_INSTRUCTION: usize = 8;
/// Smaller functions get the budget of one with this many instructions.
const LEAST_SIZE: usize = 2048;

const INTERFACE: [Decoration; 7] = [
    Decoration::RelaxedPrecision,
    Decoration::Location,
    Decoration::Component,
    Decoration::Index,
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Invariant,
];

pub fn is_candidate_global(editor: &Editor, id: Id, outputs_too: bool) -> bool {
    let Some((class, ty)) =
        editor.global_as(Op::Variable, id).and_then(|variable| editor.pointee(variable.ty))
    else {
        return false;
    };
    match class {
        StorageClass::Private => editor.has_only(id, &PLAIN),
        StorageClass::Output => {
            outputs_too && editor.is_scalar_or_vector(ty) && editor.has_only(id, &INTERFACE)
        }
        _ => false,
    }
}

/// Promotes the function's own variables and `globals`, which no callee may touch.
pub fn promote(editor: &mut Editor, function: &mut Function, globals: &[Id]) {
    let locals = function.blocks[0]
        .insts
        .iter()
        .filter(|inst| inst.op == Op::Variable && editor.has_only(inst.id, &PLAIN));
    let declared = locals.chain(globals.iter().filter_map(|&id| editor.global(id)));
    let mut variables: Vec<Variable> =
        declared.filter_map(|inst| Variable::new(editor, inst)).collect();
    if variables.is_empty() {
        return;
    }
    let flow = Flow::new(function);
    let mut places = trace_uses(editor, function, &flow.cfg, &mut variables);
    let phis = place_phis(editor, function, &flow.cfg, &mut variables);
    places.retain(|_, (variable, _)| variables[*variable].is_promoted());
    if places.is_empty() {
        return;
    }
    rename(editor, function, &flow, &variables, places, phis);
}

/// For each block, a phi without inputs for every variable whose stores meet there.
/// A variable whose phis are beyond the budget stays in memory.
fn place_phis(
    editor: &mut Editor,
    function: &Function,
    cfg: &Cfg,
    variables: &mut [Variable],
) -> Phis {
    let frontiers = cfg.dominance_frontiers();
    let budget = PHI_INPUTS_PER_INSTRUCTION * function.inst_count().max(LEAST_SIZE);
    // A function is promoted again after it is inlined, and for its globals.
    let present = function.insts().filter(|inst| inst.op == Op::Phi).flat_map(Inst::phi_inputs);
    let mut inputs_left = budget.saturating_sub(present.count());
    let mut phis = vec![Vec::new(); function.blocks.len()];
    for (number, variable) in variables.iter_mut().enumerate() {
        if !variable.is_promoted() || !variable.crosses_blocks {
            continue;
        }
        let Some(joins) = variable.joins(cfg, &frontiers, &mut inputs_left) else {
            variable.escapes = true;
            continue;
        };
        for join in joins {
            let id = editor.fresh_id();
            if editor.is_decorated(variable.id, Decoration::RelaxedPrecision) {
                editor.decorate(id, Decoration::RelaxedPrecision, None);
            }
            phis[join.index()].push((number, Inst::new(Op::Phi, variable.ty, id, [])));
        }
    }
    phis
}
