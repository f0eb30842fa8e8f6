//! Straightens trees of one associative operation into chains.
//!
//! A chain pairs up into three-operand instructions, and with its uniform
//! operands first, the scalar unit does that part.

use smallvec::{SmallVec, smallvec};

use crate::cost::Cost;
use crate::egraph::{ClassId, Term};
use crate::extract::{Expression, Search};
use crate::ir::{Family, Flags, Op};

const MAX_OPERANDS: usize = 32;

/// Keeps the chain if it saves more than `margin`.
pub fn straighten(search: &mut Search<'_>, root: ClassId, margin: Cost) {
    let selection = &search.selection;
    let term = selection.form(root).term;
    let Term::Op { op, flags: Flags::FAST, .. } = term else { return };
    let is_inner = |class: ClassId| {
        selection.form(class).term == term
            && selection.state(class).roots == 0
            && selection.state(class).users.len() == 1
    };
    let is_top = || !is_inner(root) || selection.form(selection.state(root).users[0]).term != term;
    // Sums and products are regrouped as polynomials.
    if !op.associates()
        || op.family() == Family::Arithmetic
        || !selection.is_live(root)
        || !is_top()
    {
        return;
    }
    let mut operands: SmallVec<[ClassId; 8]> = SmallVec::new();
    let mut stack = selection.form(root).children.clone();
    while let Some(class) = stack.pop() {
        if is_inner(class) && operands.len() + stack.len() < MAX_OPERANDS {
            stack.extend(selection.form(class).children.iter().copied());
        } else {
            operands.push(class);
        }
    }
    operands.sort_by_key(|&class| (selection.graph[class].facts.uniformity, class));
    operands.dedup_by(|a, b| a == b && op != Op::Xor);
    let ty = selection.graph[root].ty;
    let [first, middle @ .., last] = &operands[..] else { return };
    if middle.is_empty() || !search.has_budget() {
        return;
    }
    let mark = search.selection.mark();
    let chain = middle.iter().try_fold(*first, |chain, &next| {
        search.selection.class_for(op, ty, smallvec![chain, next])
    });
    chain.and_then(|chain| {
        search.selection.adopt_new(root, Expression::Apply(op, smallvec![chain, *last]))
    });
    search.conclude(mark, margin);
}
