//! Which bits of each value can affect a root.

use std::collections::BinaryHeap;

use super::int::{fill, low_bits};
use crate::ir::{Cfg, Function, LaneOp, Leaf, Node, Op, Range, Source, Value};

const ALL: u64 = u64::MAX;

/// For each value, the bits that matter. The others may change, all at once, with no effect.
pub fn bits_used(function: &Function, cfg: &Cfg) -> Vec<u64> {
    let mut used = vec![0; function.value_count()];
    let mut seen = vec![false; function.value_count()];
    // The youngest value first, so that most have heard from all their users when their turn comes.
    let mut pending: BinaryHeap<(Value, u64)> = BinaryHeap::new();
    let roots = function.uses.iter().filter(|used| used.is_root && cfg.is_reachable(used.at.block));
    pending.extend(roots.map(|root| (root.value, ALL)));
    while let Some((value, mut bits)) = pending.pop() {
        while pending.peek().is_some_and(|next| next.0 == value) {
            bits |= pending.pop().map_or(0, |next| next.1);
        }
        let bits = used[value.index()] | bits & function.ty(value).ones();
        if std::mem::replace(&mut seen[value.index()], true) && bits == used[value.index()] {
            continue;
        }
        used[value.index()] = bits;
        if let Some(node) = function.as_node(value) {
            let needs = |index| operand_bits(function, node, index, bits);
            pending.extend(node.args.iter().enumerate().map(|(index, &arg)| (arg, needs(index))));
        } else if let Some(leaf) = function.as_leaf(value) {
            let inputs = function.reachable_inputs(leaf, cfg);
            pending.extend(inputs.map(|input| (function[input].value, input_bits(leaf, bits))));
        }
    }
    used
}

fn input_bits(leaf: &Leaf, used: u64) -> u64 {
    match leaf.source {
        // A declared range has to stay true.
        _ if leaf.flags.is_relaxed() || leaf.bounds.range != Range::Any => ALL,
        Source::Phi(_) | Source::Lanes(LaneOp::Shuffle, _) => used,
        Source::Lanes(LaneOp::Reduce(op) | LaneOp::ExclusiveScan(op), _) => match op {
            Op::And | Op::Or | Op::Xor => used,
            Op::IAdd | Op::IMul => fill(used),
            _ => ALL,
        },
        Source::Opaque(_) | Source::Undefined => ALL,
    }
}

/// The bits of operand `index` that the `used` bits of `node`, or its being defined, depend on.
fn operand_bits(function: &Function, node: &Node, index: usize, used: u64) -> u64 {
    use Op::*;
    let constant = |index: usize| function.as_const(node.args[index]).map(|constant| constant.bits);
    let width = u64::from(node.ty.width());
    // The bits of a field of `count` bits that its extension needs.
    let extended = |count: u64, is_signed: bool| {
        let field = low_bits(count as u32);
        used & field | if is_signed && used & !field != 0 { field ^ field >> 1 } else { 0 }
    };
    let field = |offset: usize| {
        constant(offset)
            .zip(constant(offset + 1))
            .filter(|&(at, count)| at < width && at + count <= width)
    };
    match (node.op, index) {
        _ if node.flags.is_relaxed() => ALL,
        (And, _) => used & constant(1 - index).unwrap_or(ALL),
        (Or, _) => used & !constant(1 - index).unwrap_or(0),
        (Xor | Not | Trunc | ZExt, _) | (Select, 1 | 2) => used,
        (SExt, _) => extended(function.ty(node.args[0]).width().into(), true),
        (IAdd | ISub | INeg, _) => fill(used),
        (IMul, _) => fill(used).unbounded_shr(constant(1 - index).map_or(0, u64::trailing_zeros)),
        (Shl | LShr | AShr, 0) => match constant(1).filter(|&count| count < width) {
            Some(count) if node.op == Shl => used >> count,
            Some(count) => extended(width - count, node.op == AShr) << count,
            None if node.op == Shl => fill(used),
            None => ALL.unbounded_shl(used.trailing_zeros()),
        },
        (UBfe | SBfe, 0) => {
            field(1).map_or(ALL, |(at, count)| extended(count, node.op == SBfe) << at)
        }
        (Bfi, 0) => field(2).map_or(used, |(at, count)| used & !(low_bits(count as u32) << at)),
        (Bfi, 1) => field(2).map_or(fill(used), |(at, count)| used >> at & low_bits(count as u32)),
        (BitMask, _) => 31,
        (BitReverse, _) => used.reverse_bits() >> (64 - width),
        (UnpackHalf | UnpackUnorm16 | UnpackSnorm16, 0) => {
            constant(1).map_or(ALL, |lane| 0xffff << (lane % 2 * 16))
        }
        (UnpackUnorm8 | UnpackSnorm8, 0) => constant(1).map_or(ALL, |lane| 0xff << (lane % 4 * 8)),
        _ => ALL,
    }
}
