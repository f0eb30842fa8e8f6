//! What one value's definition says of it.

use crate::facts::{Facts, Relation, transfer, with_operands};
use crate::ir::{Def, Flags, Function, Leaf, Node, Op, Source, Ty, Value};

/// The facts of `node`, given those of its operands.
pub fn of_node(function: &Function, node: &Node, operand: impl FnMut(Value) -> Facts) -> Facts {
    let relation = Relation::of(function, node);
    with_operands(&node.args, operand, |args| {
        transfer(node.op, node.ty, node.flags, args, relation)
    })
}

/// What a value's own definition says.
pub fn without_analysis(function: &Function, value: Value) -> Facts {
    let mut unknown = Facts::any(function.ty(value));
    unknown.maybe_undefined = true;
    match &function[value] {
        Def::Const(constant) => Facts::of_const(*constant),
        Def::Leaf(leaf) => match &function.leaves[leaf.index()] {
            Leaf { source: Source::Undefined, .. } => unknown,
            leaf => declared(leaf),
        },
        Def::Node(_) => unknown,
    }
}

fn declared(leaf: &Leaf) -> Facts {
    let facts = Facts::of_bounds(leaf.ty, &leaf.bounds);
    if leaf.flags.is_relaxed() { facts.with_range_of(&read_in_16_bits(&facts)) } else { facts }
}

/// What is left of a declared range at `RelaxedPrecision`, which glslang gives to some built-ins.
fn read_in_16_bits(facts: &Facts) -> Facts {
    const LARGEST_FLOAT: f64 = 16384.0;
    let ty = facts.ty();
    let convert = |ty, from| transfer(Op::FConvert, ty, Flags::NONE, &[from], Relation::Unrelated);
    match (facts.int(), facts.float()) {
        (Some(int), _) if int.umax <= i16::MAX as u64 => *facts,
        (_, Some(x)) if x.lo >= -LARGEST_FLOAT && x.hi <= LARGEST_FLOAT => {
            facts.join(&convert(ty, convert(Ty::F16, *facts)))
        }
        _ => Facts::any(ty),
    }
}

/// The facts of a leaf whose source gives `computed`, but for whether it is defined.
pub fn of_leaf(leaf: &Leaf, computed: Option<Facts>) -> Facts {
    let declared = declared(leaf);
    let both =
        computed.filter(|_| !leaf.flags.is_relaxed()).and_then(|computed| declared.meet(&computed));
    declared.with_range_of(&both.unwrap_or(declared))
}
