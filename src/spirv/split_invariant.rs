//! Moves the uniform part of an invariant output, such as `P * V * M`, to the host as written.
//!
//! An instruction moves whenever all that it reads is uniform. No cost and no other code of the
//! shader has a say, so two shaders that spell a position alike split it alike.

use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::lift::Lifted;
use super::preshaded::load_member;
use super::sweep::sweep_function;
use super::{Function, Id, Inst, Op};
use crate::cost::{Cost, Target};
use crate::ir::{Const, Ty, Value};
use crate::preshader::{Builder, Hosted};

/// `lifted` is the function with nothing left as written. Gives the cost of what moved, if any did.
pub fn split_invariant(
    editor: &mut Editor,
    function: &mut Function,
    lifted: &Lifted,
    feeding: &FxHashSet<Id>,
    (variable, builder): &mut (Id, Builder),
    target: &Target,
) -> Option<Cost> {
    let ir = &lifted.function;
    let lanes = |id: Id| lifted.origin.lanes.get(&id).filter(|_| feeding.contains(&id));
    let own = function.insts().filter_map(|inst| lanes(inst.id)).flatten().copied();
    let hosted = Hosted::new(ir, |leaf| lifted.inputs.contains_key(&leaf), own, false);
    let is_uniform =
        |id: Id| lanes(id).is_some_and(|all| all.iter().all(|&it| hosted.contains(it)));
    let is_work = |&lane: &Value| hosted.is_per_draw(lane) && ir.as_node(lane).is_some();
    let readers = function.insts().filter(|it| !is_uniform(it.id));
    let read: FxHashSet<Id> =
        readers.filter(|it| !editor.is_debug(it)).flat_map(Inst::ids).collect();
    let is_moved = |inst: &Inst| {
        let is_numeric = editor.is_scalar_or_vector(inst.ty) || editor.rows(inst.ty).is_some();
        read.contains(&inst.id)
            && is_numeric
            && is_uniform(inst.id)
            && inst.op != Op::Phi
            && lanes(inst.id).is_some_and(|all| ir.ty(all[0]) == Ty::F32 && all.iter().any(is_work))
    };
    let moved: Vec<Id> =
        function.insts().filter(|inst| is_moved(inst)).map(|inst| inst.id).collect();
    let mut roots = Vec::from_iter(moved.iter().filter_map(|&id| lanes(id)).flatten().copied());
    if roots.is_empty() || roots.len() > builder.room() {
        return None;
    }
    roots.retain(|&lane| ir.as_const(lane).is_none());
    let steps = hosted.write(ir, &lifted.inputs, &roots, builder);
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.insts) {
            let Some(lanes) = lanes(inst.id).filter(|_| moved.contains(&inst.id)) else {
                block.insts.push(inst);
                continue;
            };
            let mut parts = Vec::new();
            for &lane in lanes {
                parts.push(match roots.iter().position(|&root| root == lane) {
                    Some(at) => {
                        let member = builder.export(steps[at], Ty::F32);
                        load_member(editor, *variable, member, Ty::F32, &mut block.insts).0
                    }
                    None => {
                        editor.plain_constant(ir.as_const(lane).unwrap_or(Const::new(Ty::F32, 0)))
                    }
                });
            }
            if let Some((rows, column)) =
                editor.rows(inst.ty).zip(editor.member_type(inst.ty, None))
            {
                let construct = |lanes: &[Id]| {
                    let id = editor.fresh_id();
                    block.insts.push(Inst::with_ids(
                        Op::CompositeConstruct,
                        column,
                        id,
                        lanes.iter().copied(),
                    ));
                    id
                };
                parts = parts.chunks(rows).map(construct).collect();
            }
            let op = if lanes.len() == 1 { Op::CopyObject } else { Op::CompositeConstruct };
            block.insts.push(Inst::with_ids(op, inst.ty, inst.id, parts));
        }
    }
    sweep_function(editor, function);
    let is_needed = hosted.needed_for(ir, &roots);
    let nodes = ir.values().filter(|it| is_needed[it.index()]).filter_map(|it| ir.as_node(it));
    // Sums are mostly fused with their products.
    Some(
        nodes
            .filter(|node| node.op != crate::ir::Op::FAdd)
            .map(|node| target.cost(node.op, node.ty))
            .sum(),
    )
}
