//! Reorders matrix chains: `(A * B) * v` becomes `A * (B * v)` where that saves multiplies.
//!
//! A product that serves many vectors is cheaper as it is, and the source may
//! spell one product several times. So each reordering is tried, and judged by
//! lifting the function and counting.

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::formula::Lanes;
use super::lift::Lifted;
use super::modes::{self, Modes};
use super::{Function, Id, IdMap, Inst, Op};
use crate::ir::{self, Flags, Ty};

/// How many values all trials on one function may lift.
const WORK: usize = 200_000;
const LOOP_WEIGHT: u64 = 4;

pub fn reorder(
    editor: &mut Editor,
    modes: &Modes,
    function: &mut Function,
    lift: impl Fn(&Editor, &Function) -> Lifted,
) {
    if !function.insts().any(|inst| inst.op == Op::MatrixTimesMatrix) {
        return;
    }
    let mut lifted = lift(editor, function);
    let mut tried: FxHashSet<Id> = FxHashSet::default();
    let mut work = 0;
    while work < WORK {
        // Products and their users can be moved only if they are lifted and free to regroup.
        let is_loose = |inst: &Inst| {
            let flags = modes.flags(editor, inst.id, &[Ty::F32]);
            let lanes = lifted.origin.lanes.get(&inst.id);
            let is_lifted = lanes.is_some_and(|lanes| {
                lanes.iter().any(|&lane| {
                    lifted.function.as_node(lane).is_some_and(|node| node.ty == Ty::F32)
                })
            });
            is_lifted && flags == Flags::FAST && editor.has_only(inst.id, &modes::UNDERSTOOD)
        };
        let copies: IdMap<Id> = function
            .insts()
            .filter(|inst| inst.op == Op::CopyObject)
            .map(|copy| (copy.id, copy.word(0)))
            .collect();
        let products =
            function.insts().filter(|inst| inst.op == Op::MatrixTimesMatrix && is_loose(inst));
        let products: FxHashMap<Id, &Inst> = products.map(|inst| (inst.id, inst)).collect();
        let product_in = |inst: &Inst| {
            let position = [Op::MatrixTimesVector, Op::VectorTimesMatrix]
                .iter()
                .position(|&op| inst.op == op)?;
            let product =
                products.get(&copies.resolve(inst.word(position))).filter(|_| is_loose(inst))?;
            Some(((*product).clone(), lifted.origin.lanes.get(&product.id)?))
        };
        let uses: Vec<(Id, Inst, &Lanes)> = function
            .insts()
            .filter_map(|inst| product_in(inst).map(|(product, lanes)| (inst.id, product, lanes)))
            .collect();
        let Some(&(_, _, chosen)) = uses.iter().find(|(id, ..)| !tried.contains(id)) else { break };
        let batch: FxHashMap<Id, Inst> = uses
            .into_iter()
            .filter(|used| used.2 == chosen)
            .map(|(id, product, _)| (id, product))
            .collect();
        tried.extend(batch.keys());

        let mut trial = function.clone();
        for block in &mut trial.blocks {
            let rewrite = |inst: Inst| match batch.get(&inst.id) {
                Some(product) => split(editor, &lifted, inst, product),
                None => vec![inst],
            };
            block.insts = std::mem::take(&mut block.insts).into_iter().flat_map(rewrite).collect();
        }
        let relifted = lift(editor, &trial);
        work += relifted.function.value_count();
        if multiplies(&relifted.function) < multiplies(&lifted.function) {
            (*function, lifted) = (trial, relifted);
        }
    }
}

/// Applies the two factors of `product` to the vector of `inst`, one after the other.
fn split(editor: &mut Editor, lifted: &Lifted, inst: Inst, product: &Inst) -> Vec<Inst> {
    let (left, right) = (product.word(0), product.word(1));
    let right_type = lifted
        .origin
        .types
        .get(right)
        .copied()
        .or_else(|| editor.global(right).map(|global| global.ty));
    let Some(inner) =
        right_type.and_then(|ty| editor.global_as(Op::TypeMatrix, ty)).map(|matrix| matrix.word(0))
    else {
        return vec![inst];
    };
    let (partial, result) = (editor.twin(inst.id), editor.twin(inst.id));
    let [first, second] = match inst.op {
        Op::MatrixTimesVector => [[right, inst.word(1)], [left, partial]],
        _ => [[inst.word(0), left], [partial, right]],
    };
    vec![
        Inst::with_ids(inst.op, inner, partial, first),
        Inst::with_ids(inst.op, inst.ty, result, second),
        Inst::with_ids(Op::CopyObject, inst.ty, inst.id, [result]),
    ]
}

fn multiplies(function: &ir::Function) -> u64 {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let is_multiply = |&value: &ir::Value| {
        live[value.index()] && function.as_node(value).is_some_and(|node| node.op == ir::Op::FMul)
    };
    let depth = |value| function.site(value).map_or(0, |site| cfg.loop_depth(site.block).min(4));
    function.values().filter(is_multiply).map(|value| LOOP_WEIGHT.pow(depth(value))).sum()
}
