//! The results that a device may choose between, where Vulkan leaves it a choice.

use super::formula::{Formula, Kind, Term};
use crate::ir::Op::{self, *};

/// The most two-way choices on one side of a rule. Each doubles the formula.
pub const MAX_CHOICES: u32 = 8;

fn choices_of(op: Op) -> u32 {
    match op {
        FMin | FMax | Round => 1,
        FClamp | FSat | FSign => 2,
        _ => 0,
    }
}

/// One term for each way to make the choices under `root`, the evaluator's way first.
/// Terms in `settled` are constants, which the optimizer computes itself.
pub fn results(formula: &mut Formula, root: Term, settled: &[Term]) -> Option<Vec<Term>> {
    let open = |formula: &Formula, term: Term| match formula[term].kind {
        Kind::Op(op) if !settled.contains(&term) => choices_of(op),
        _ => 0,
    };
    let count: u32 = formula.cone(&[root]).into_iter().map(|term| open(formula, term)).sum();
    let result = |mut choices: u32| {
        formula.rewrite(root, |formula, old, node| {
            let width = open(formula, old);
            let mine = choices & ((1 << width) - 1);
            choices >>= width;
            match node.kind {
                Kind::Op(op) if mine != 0 => choose(formula, op, &node.args, mine),
                kind => formula.add(kind, node.ty, &node.args),
            }
        })
    };
    (count <= MAX_CHOICES).then(|| (0..1 << count).map(result).collect())
}

/// `op`, departing from the evaluator in the places that the bits of `choices` name.
fn choose(formula: &mut Formula, op: Op, args: &[Term], choices: u32) -> Term {
    let (a, ty) = (args[0], formula[args[0]].ty);
    let usual = formula.typed(op, ty, args);
    let is_nan = formula.op(IsNan, [a]);
    match op {
        _ if choices == 0 => usual,
        FMin | FMax => {
            let other_is_nan = formula.op(IsNan, [args[1]]);
            let otherwise = formula.select(other_is_nan, args[1], usual);
            // Unlike a select, the operation needs both of its operands.
            let either = formula.op(Or, [is_nan, other_is_nan]);
            let nan = formula.select(is_nan, a, otherwise);
            formula.select(either, nan, usual)
        }
        FClamp | FSat => {
            let [zero, one] = [0.0, 1.0].map(|value| formula.float(ty, value));
            let (low, high) = if op == FSat { (zero, one) } else { (args[1], args[2]) };
            let raised = choose(formula, FMax, &[a, low], choices & 1);
            let clamped = choose(formula, FMin, &[raised, high], choices >> 1);
            let defined = formula.defined(usual);
            formula.select(defined, clamped, usual)
        }
        FSign => {
            let sign = formula.float(ty, [-0.0, 1.0, -1.0][choices as usize - 1]);
            formula.select(is_nan, sign, usual)
        }
        _ => {
            let [down, up, whole] = [Floor, Ceil, FTrunc].map(|op| formula.op(op, [a]));
            let rest = formula.op(FSub, [a, whole]);
            let distance = formula.op(FAbs, [rest]);
            let is_tie = formula.op_float(FEq, distance, 0.5);
            let went_down = formula.op(FEq, [usual, down]);
            let odd = formula.select(went_down, up, down);
            formula.select(is_tie, odd, usual)
        }
    }
}
