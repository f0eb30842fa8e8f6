//! Questions about values.

use std::ops::RangeInclusive;

use super::values::Owner;
use super::{Function, Value};
use crate::facts::{self, Facts, Relation};
use crate::optimize::{Error, guarded};

/// What is known about the values of one [`Function`] or [`Program`](super::Program).
///
/// A range holds wherever the value is computed, provided that it is defined there: a shift by
/// the whole width, say, is not. An answer is `None` for a value of the wrong type, or of
/// another function.
#[derive(Clone, Debug)]
pub struct Analysis {
    owner: Owner,
    facts: Vec<Facts>,
    bits_used: Vec<u64>,
}

/// The possible values of a float.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatRange {
    /// The lowest that is not NaN, with -0 below +0. It is above `hi` if there is none.
    pub lo: f64,
    /// The highest that is not NaN.
    pub hi: f64,
    /// It may be NaN.
    pub maybe_nan: bool,
    /// Every finite value is a whole number.
    pub integral: bool,
}

impl Analysis {
    pub(super) fn new(Function { owner, ir, .. }: &Function) -> Result<Self, Error> {
        guarded(|| {
            let cfg = ir.cfg();
            let (analysis, live) = (facts::analyze(ir, &cfg), ir.live_values(&cfg));
            let mut known: Vec<Facts> = Vec::with_capacity(ir.value_count());
            for value in ir.values() {
                // The analysis skips what nothing uses, but a host may ask about it.
                known.push(match ir.as_node(value).filter(|_| !live[value.index()]) {
                    None => analysis.everywhere(value),
                    Some(node) => {
                        let args: Vec<_> = node.args.iter().map(|arg| known[arg.index()]).collect();
                        facts::transfer(node.op, node.ty, node.flags, &args, Relation::of(ir, node))
                    }
                });
            }
            Ok(Self { owner: *owner, facts: known, bits_used: facts::bits_used(ir, &cfg) })
        })
    }

    /// The range of an integer or a boolean, read as unsigned.
    pub fn unsigned_range(&self, value: Value) -> Option<RangeInclusive<u64>> {
        self.entry(&self.facts, value)?.int().map(|int| int.umin..=int.umax)
    }

    /// The range of an integer, read as signed.
    pub fn signed_range(&self, value: Value) -> Option<RangeInclusive<i64>> {
        let int = self.entry(&self.facts, value)?.int().filter(|int| int.ty.is_int())?;
        Some(int.smin..=int.smax)
    }

    /// The range of a float. It allows for the error that Vulkan permits each operation.
    pub fn float_range(&self, value: Value) -> Option<FloatRange> {
        let facts::FloatFacts { lo, hi, maybe_nan, integral, .. } =
            *self.entry(&self.facts, value)?.float()?;
        Some(FloatRange { lo, hi, maybe_nan, integral })
    }

    /// The highest value of an integer, read as unsigned.
    pub fn upper_bound(&self, value: Value) -> Option<u64> {
        self.unsigned_range(value).map(|range| *range.end())
    }

    /// Whether the unsigned sum may exceed its width. True wherever that is not ruled out.
    pub fn add_may_wrap(&self, a: Value, b: Value) -> bool {
        let both = self.entry(&self.facts, a).zip(self.entry(&self.facts, b));
        both.is_none_or(|(a, b)| a.ty() != b.ty() || facts::may_wrap(a, b))
    }

    /// The bits that can affect a branch or one of the host's instructions.
    pub fn bits_used(&self, value: Value) -> Option<u64> {
        self.entry(&self.bits_used, value).copied()
    }

    fn entry<'a, T>(&self, table: &'a [T], value: Value) -> Option<&'a T> {
        table.get(value.index()).filter(|_| value.0 == self.owner)
    }
}

impl Function {
    /// What is known about its values, without optimizing it.
    pub fn analyze(&self) -> Result<Analysis, Error> {
        Analysis::new(self)
    }
}
