//! Dropping operations that change only bits that nothing reads.

use crate::facts::{Analysis, Analyzer, bits_used};
use crate::ir::{Def, Function, Node, Op, Value};

/// Replaces each operation by an operand that has the same used bits.
/// What keeps a factor within `fast_multiply_bits` stays, since it pays for itself.
pub fn drop_unused_bits(
    function: &mut Function,
    analyzer: &mut Analyzer,
    fast_multiply_bits: u32,
) -> bool {
    let cfg = function.cfg();
    let used = bits_used(function, &cfg);
    let is_partly_used =
        |value: Value| ![0, function.ty(value).ones()].contains(&used[value.index()]);
    if !function.values().any(is_partly_used) {
        return false;
    }
    let analysis = analyzer.current(function);
    let mut keeps_multiply_fast = vec![false; function.value_count()];
    for value in function.values().filter(|value| used[value.index()] != 0) {
        let product = function
            .as_node(value)
            .filter(|node| node.op == Op::IMul && node.ty.width() > fast_multiply_bits);
        for &factor in product.iter().flat_map(|node| &node.args) {
            let facts = analysis.everywhere(factor);
            keeps_multiply_fast[factor.index()] |=
                facts.int().is_some_and(|int| int.umax >> fast_multiply_bits == 0);
        }
    }
    function.rewrite(|function, old, def| match def {
        Def::Node(node) if !node.flags.is_relaxed() && !keeps_multiply_fast[old.index()] => {
            let used = used[old.index()];
            past_idle_operand(function, analysis, old, node, used)
                .or_else(|| past_extension(function, node, used))
        }
        _ => None,
    })
}

/// For `a op b`, an operand to which the other does nothing in the `used` bits.
fn past_idle_operand(
    function: &Function,
    analysis: &Analysis,
    old: Value,
    node: &Node,
    used: u64,
) -> Option<Value> {
    let with_carries = u64::MAX.unbounded_shr(used.leading_zeros());
    let is_idle = |index: usize| {
        analysis.everywhere(function.args(old)[index]).int().is_some_and(|other| match node.op {
            Op::And => used & !other.ones == 0,
            Op::Or | Op::Xor => used & !other.zeros == 0,
            Op::IAdd => with_carries & !other.zeros == 0,
            Op::ISub => index == 1 && with_carries & !other.zeros == 0,
            _ => false,
        })
    };
    let idle = [1, 0].into_iter().find(|&index| node.args.len() == 2 && is_idle(index))?;
    Some(node.args[1 - idle])
}

/// For an operation that rewrites one run of a value's bits, that value if no bit of the run is used.
fn past_extension(function: &Function, node: &Node, used: u64) -> Option<Value> {
    let constant = |index: usize| Some(function.as_const(node.args[index])?.bits.min(64) as u32);
    let inner = function.as_node(node.args[0]).filter(|inner| !inner.flags.is_relaxed());
    let undoing = |op: &[Op]| {
        inner.filter(|inner| op.contains(&inner.op) && inner.args.get(1) == node.args.get(1))
    };
    let from = |bit: u32| u64::MAX.unbounded_shl(bit);
    let (source, rewritten) = match node.op {
        Op::ZExt | Op::SExt => {
            undoing(&[Op::Trunc]).map(|narrow| (narrow.args[0], from(narrow.ty.width())))?
        }
        Op::LShr | Op::AShr => {
            (undoing(&[Op::Shl])?.args[0], from(node.ty.width().checked_sub(constant(1)?)?))
        }
        Op::Shl => (undoing(&[Op::LShr, Op::AShr])?.args[0], !from(constant(1)?)),
        Op::UBfe | Op::SBfe if constant(1)? == 0 => (node.args[0], from(constant(2)?)),
        Op::Bfi => (node.args[0], (!from(constant(3)?)).unbounded_shl(constant(2)?)),
        _ => return None,
    };
    (used & rewritten == 0 && function.ty(source) == node.ty).then_some(source)
}
