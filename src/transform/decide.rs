//! Simplifying operations by what the branches around their uses prove.

use smallvec::SmallVec;

use crate::facts::{Analysis, Analyzer, Facts, FloatFacts, may_wrap};
use crate::ir::{Const, Def, Function, Node, Op, Uniformity, Value};

/// Replaces each operation that is constant, or equal to one operand, wherever it is used,
/// and makes the divisions of numbers that are not negative there unsigned.
pub fn decide(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let analysis = analyzer.current(function);
    function.rewrite(|function, old, def| {
        let Def::Node(node) = def else { return None };
        let known = analysis.where_used(old).as_const();
        if let Some(constant) = known.or_else(|| overflow_test(function, analysis, old)) {
            return Some(function.constant(constant));
        }
        let args: SmallVec<[Facts; 4]> =
            function.args(old).iter().map(|&arg| analysis.operand(old, arg)).collect();
        if let Some(index) = equal_operand(node.op, &args) {
            return Some(node.args[index]);
        }
        let is_natural = |arg: &Facts| arg.int().is_some_and(|int| int.smin >= 0);
        let op = match node.op {
            _ if node.flags.is_relaxed() || !args.iter().all(is_natural) => return None,
            // The driver folds it anyway, and how a loop counts decides whether it unrolls.
            _ if analysis.everywhere(old).uniformity == Uniformity::Constant => return None,
            Op::SDiv => Op::UDiv,
            Op::SRem | Op::SMod => Op::URem,
            _ => return None,
        };
        Some(function.add(Node { op, ..node.clone() }))
    })
}

/// The outcome of `a + b < a` or of `a <= a + b`, if the sum cannot wrap.
fn overflow_test(function: &Function, analysis: &Analysis, test: Value) -> Option<Const> {
    let exact = |value| function.as_node(value).filter(|node| !node.flags.is_relaxed());
    let (sum, addend, outcome) = match (exact(test)?.op, function.args(test)) {
        (Op::ULt, &[sum, addend]) => (sum, addend, false),
        (Op::ULe, &[addend, sum]) => (sum, addend, true),
        _ => return None,
    };
    let addends = &exact(sum).filter(|node| node.op == Op::IAdd)?.args;
    let [a, b] = [0, 1].map(|index| analysis.operand(sum, addends[index]));
    (addends.contains(&addend) && !may_wrap(&a, &b)).then(|| Const::bool(outcome))
}

/// The position of an operand that `op` always returns, given the facts `args`.
pub(super) fn equal_operand(op: Op, args: &[Facts]) -> Option<usize> {
    use Op::*;
    let i = |index: usize| args[index].int();
    let either = |holds: &dyn Fn(usize, usize) -> Option<bool>| {
        (0..2).find(|&kept| holds(kept, 1 - kept) == Some(true))
    };
    let first_if = |holds: bool| holds.then_some(0);
    let number = |index: usize| args[index].float().filter(|x| !x.maybe_nan);
    let is_at_most = |a: f64, b: f64| a.total_cmp(&b).is_le();
    let at_most = |a: usize, b: usize| {
        Some(match op {
            UMin | UMax | UClamp => i(a)?.umax <= i(b)?.umin,
            SMin | SMax | SClamp => i(a)?.smax <= i(b)?.smin,
            _ => is_at_most(number(a)?.hi, number(b)?.lo),
        })
    };
    let is_within = |x: &FloatFacts, hi: f64| is_at_most(0.0, x.lo) && x.hi <= hi;
    match op {
        Select => Some(2 - i(0)?.as_const()? as usize),
        UMin | SMin | FMin | NMin => either(&at_most),
        UMax | SMax | FMax | NMax => either(&|kept, other| at_most(other, kept)),
        UClamp | SClamp | FClamp | NClamp => first_if(at_most(1, 0)? && at_most(0, 2)?),
        FSat | NSat => first_if(is_within(number(0)?, 1.0)),
        FAbs => first_if(is_within(number(0)?, f64::INFINITY)),
        Floor | Ceil | FTrunc | Round | RoundEven => first_if(args[0].float()?.integral),
        IAbs => first_if(i(0)?.smin >= 0),
        URem => first_if(i(0)?.umax < i(1)?.umin),
        And => either(&|kept, other| Some(i(kept)?.zeros | i(other)?.ones == i(kept)?.ty.ones())),
        Or => either(&|kept, other| Some(i(kept)?.ones | i(other)?.zeros == i(kept)?.ty.ones())),
        IAdd | Xor => either(&|_, other| Some(i(other)?.umax == 0)),
        ISub | Shl | LShr | AShr => first_if(i(1)?.umax == 0),
        _ => None,
    }
}
