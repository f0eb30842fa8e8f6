//! Parts what changes from trip to trip from what does not, in the loops that drivers unroll.
//!
//! There the counter becomes a constant, so it costs nothing as an offset or a shift count.

use super::branches::substitute;
use super::counters::Counter;
use crate::facts::Analyzer;
use crate::ir::{Const, Def, Flags, Function, Node, Op, Point, Uniformity, Value};

/// Writes each other counter of such a loop as its start plus a multiple of the constant one.
pub fn split_counters(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let counters = Counter::all(function, &cfg, &live);
    let (analysis, mut stand_ins) = (analyzer.current(function), Vec::new());
    for own in counters.chunk_by(|a, b| a.header == b.header) {
        let is_constant =
            |counter: &Counter| analysis.everywhere(counter.phi).uniformity == Uniformity::Constant;
        let Some((base, direction)) = own.iter().filter(|it| is_constant(it)).find_map(|it| {
            Some((it, it.stride(function).filter(|stride| matches!(stride, 1 | -1))?))
        }) else {
            continue;
        };
        let ty = function.ty(base.phi);
        for counter in own.iter().filter(|counter| !is_constant(counter)) {
            let stride = counter.stride(function).filter(|_| function.ty(counter.phi) == ty);
            let Some(stride) = stride else { continue };
            let factor = function.constant(Const::new(ty, stride.wrapping_mul(direction) as u64));
            let mut apply =
                |op, args: [Value; 2]| function.add(Node::new(op, ty, Flags::INTEGER, &args));
            let trips = apply(Op::ISub, [base.phi, base.start]);
            let offset = apply(Op::IMul, [trips, factor]);
            stand_ins.push((counter.phi, apply(Op::IAdd, [counter.start, offset])));
            // The start stays one value. Spread over each address, it would spoil the driver's add-and-shift.
            function.add_use(counter.start, Point::start_of(counter.header), true);
        }
    }
    substitute(function, &live, &stand_ins)
}

/// Writes `x >> (n + k)` as `(x >> n) >> k`, where `k` counts and the first shift can leave the loop.
pub fn split_shifts(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let earliest = function.earliest_points(&cfg, &function.live_values(&cfg));
    let depth = |value: Value| cfg.loop_depth(earliest[value.index()].block);
    let analysis = analyzer.current(function);
    function.rewrite(|function, old, def| {
        let Def::Node(node @ Node { op: Op::Shl | Op::LShr | Op::AShr, .. }) = def else {
            return None;
        };
        let &[x, count] = function.args(old) else { return None };
        let &[a, b] = function.args_of(count, Op::IAdd)? else { return None };
        let [n, k] = if depth(a) < depth(b) { [a, b] } else { [b, a] };
        let most = |term: Value| Some(analysis.operand(count, term).int()?.umax);
        let applies = most(n)? + most(k)? < node.ty.width().into()
            && depth(x).max(depth(n)) < depth(k)
            && analysis.everywhere(k).uniformity == Uniformity::Constant
            && analysis.everywhere(n).uniformity != Uniformity::Constant
            && node.args[1] == count
            && !node.flags.is_relaxed();
        let shift = |function: &mut Function, args: [Value; 2]| {
            function.add(Node::new(node.op, node.ty, node.flags, &args))
        };
        let first = applies.then(|| shift(function, [node.args[0], n]))?;
        Some(shift(function, [first, k]))
    })
}
