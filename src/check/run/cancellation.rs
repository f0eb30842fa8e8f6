//! Sums in which a term cancels altogether, such as `(a + b) - a`.
//!
//! Their rounding error is what the shader is after, so their grouping has to stay. If their
//! terms keep their bits, so does the result.

use super::tape::{Node, Operand, Tape};
use crate::check::program::Operation;
use crate::spirv::Op;

/// How many nodes of a sum are read. Longer sums are left to the error bound.
const MOST_STEPS: u32 = 48;
/// Smaller numbers that no node made can be equal by chance, as two texels are. Larger ones are
/// taken for one constant, like that in `(x + 12582912.0) - 12582912.0`.
const LEAST_CONSTANT: f64 = 65536.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cancelled {
    Nothing,
    SomeTerm,
    EveryTerm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    Input(u64),
    Node(u32),
    Constant(u64),
    Unknown(u32),
}

struct Sum<'a> {
    tape: &'a Tape,
    /// Each term, and how many times it is added.
    terms: Vec<(Term, i32)>,
    /// Whether a factor that happens to be 1 was passed.
    is_scaled: bool,
    steps: u32,
}

/// What cancels in a sum or a difference.
pub fn cancelled(tape: &Tape, op: Op, operands: [Operand; 3]) -> Cancelled {
    let mut sum = Sum { tape, terms: Vec::new(), is_scaled: false, steps: 0 };
    let mut counts = match sum.open(op, operands, 1) {
        Some(()) => sum.terms.iter().map(|term| term.1),
        None => return Cancelled::Nothing,
    };
    // A blend with a weight of 1 loses a term too, but only a trick that hides its sum behind a
    // factor of 1 loses them all. With a third term, the inner sum may be a value of its own, which
    // is free to be regrouped.
    if counts.clone().all(|count| count == 0) {
        Cancelled::EveryTerm
    } else if !sum.is_scaled && sum.terms.len() == 2 && counts.any(|count| count == 0) {
        Cancelled::SomeTerm
    } else {
        Cancelled::Nothing
    }
}

impl Sum<'_> {
    fn open(&mut self, op: Op, [x, y, _]: [Operand; 3], sign: i32) -> Option<()> {
        match op {
            Op::FAdd => self.add(x, sign).and_then(|()| self.add(y, sign)),
            Op::FSub => self.add(x, sign).and_then(|()| self.add(y, -sign)),
            Op::FNegate => self.add(x, -sign),
            Op::FMul => {
                // A factor that varies is 1 only by chance.
                let is_one = |it: &Operand| it.is_exact && it.is_uniform && it.value.abs() == 1.0;
                let [one, other] = [[y, x], [x, y]].into_iter().find(|pair| is_one(&pair[0]))?;
                self.is_scaled = true;
                self.add(other, sign * one.value as i32)
            }
            _ => None,
        }
    }

    fn add(&mut self, operand: Operand, sign: i32) -> Option<()> {
        self.steps += 1;
        let size = operand.value.abs();
        let term = match self.tape.get(operand.node) {
            _ if self.steps > MOST_STEPS => return None,
            _ if operand.is_exact && size == 0.0 => return Some(()),
            Some(Node::Computed { is_residue: true, .. }) => return Some(()),
            Some(&Node::Computed { operation: Operation::Core(op), operands, .. })
                if !operand.is_exact || op == Op::FNegate =>
            {
                // One product has no other grouping.
                let is_plain = |factor: &Operand| factor.is_exact && factor.value.abs() != 1.0;
                if op != Op::FMul || !operands.iter().all(is_plain) {
                    return self.open(op, operands, sign);
                }
                Term::Node(operand.node)
            }
            _ if !operand.is_exact => return None,
            Some(&Node::Input { name, .. }) => Term::Input(name),
            Some(_) => Term::Node(operand.node),
            None if size >= LEAST_CONSTANT => Term::Constant(size.to_bits()),
            None => Term::Unknown(self.steps),
        };
        let count = if operand.value < 0.0 { -sign } else { sign };
        match self.terms.iter_mut().find(|known| known.0 == term) {
            Some(known) => known.1 += count,
            None => self.terms.push((term, count)),
        }
        Some(())
    }
}
