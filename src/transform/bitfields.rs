//! Lowering bitfield extracts to shifts and masks, for a target that lacks them.

use rustc_hash::FxHashSet;

use crate::facts::{Analyzer, IntFacts};
use crate::ir::{Const, Def, Flags, Function, Node, Op, Ty, Value};

/// Lowers the extracts that are lanes of a vector, the others, or both.
pub fn lower_bitfield_extracts(
    function: &mut Function,
    analyzer: &mut Analyzer,
    scalars: bool,
    vectors: bool,
) -> bool {
    let is_extract = |node: &Node| matches!(node.op, Op::UBfe | Op::SBfe);
    let has_extract =
        || function.values().any(|value| function.as_node(value).is_some_and(is_extract));
    if !(scalars || vectors) || !has_extract() {
        return false;
    }
    let analysis = analyzer.current(function);
    let lanes: FxHashSet<Value> = function.vectors.iter().flatten().copied().collect();
    function.rewrite(|function, old, def| match def {
        Def::Node(node)
            if is_extract(node) && if lanes.contains(&old) { vectors } else { scalars } =>
        {
            let [offset, count] =
                [1, 2].map(|index| analysis.everywhere(function.args(old)[index]));
            Some(Lowering { function, ty: node.ty }.extract(node, offset.int()?, count.int()?))
        }
        _ => None,
    })
}

struct Lowering<'a> {
    function: &'a mut Function,
    ty: Ty,
}

impl Lowering<'_> {
    fn extract(&mut self, node: &Node, offsets: &IntFacts, counts: &IntFacts) -> Value {
        let (ty, width) = (self.ty, u64::from(self.ty.width()));
        let (base, offset, count) = (node.args[0], node.args[1], node.args[2]);
        let right = if node.op == Op::SBfe { Op::AShr } else { Op::LShr };
        let zero = self.constant(ty, 0);
        if counts.umax == 0 {
            return zero;
        }
        if counts.umin > 0 && offsets.umin + counts.umin >= width {
            return self.shift(right, base, offset);
        }
        // A shift by the whole width is undefined, which a count of 0 or of the width leads to.
        let is_offset_short = offsets.umax < width || counts.umin > 0;
        if node.op == Op::UBfe && counts.umax < width && is_offset_short {
            let one = self.constant(ty, 1);
            let above = self.shift(Op::Shl, one, count);
            let mask = self.add(Op::ISub, ty, &[above, one]);
            let field = self.shift(Op::LShr, base, offset);
            return self.add(Op::And, ty, &[field, mask]);
        }
        let whole = self.constant(Ty::I32, width);
        let down = self.add(Op::ISub, Ty::I32, &[whole, count]);
        let up =
            if offsets.umax == 0 { down } else { self.add(Op::ISub, Ty::I32, &[down, offset]) };
        let raised = self.shift(Op::Shl, base, up);
        let field = self.shift(right, raised, down);
        if counts.umin > 0 {
            return field;
        }
        let none = self.constant(Ty::I32, 0);
        let is_empty = self.add(Op::IEq, Ty::Bool, &[count, none]);
        self.add(Op::Select, ty, &[is_empty, zero, field])
    }

    fn shift(&mut self, op: Op, value: Value, count: Value) -> Value {
        let is_idle = self.function.as_const(count) == Some(Const::i32(0));
        if is_idle { value } else { self.add(op, self.ty, &[value, count]) }
    }

    fn add(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        self.function.add(Node::new(op, ty, Flags::INTEGER, args))
    }

    fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.function.constant(Const::new(ty, bits))
    }
}
