//! Drops the countdown that naga puts in every loop, where the loop is proved to end without it.
//!
//! It keeps a compiler from assuming that an endless loop ends. It has 64 bits, so no invocation
//! lives to see it run out.

use rustc_hash::FxHashSet;

use super::counters::Counter;
use crate::facts::Analyzer;
use crate::ir::{Const, Exit, Function, Op, Source, Value};

pub fn drop_loop_guards(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let counters = Counter::all(function, &cfg, &function.live_values(&cfg));
    let (analysis, mut idle) = (analyzer.current(function), Vec::new());
    for &block in &cfg.order {
        let Exit::Branch { condition, if_false, .. } = function.blocks[block.index()].exit else {
            continue;
        };
        let Some(header) = cfg.innermost_loop(block) else { continue };
        let first = counters.partition_point(|counter| counter.header < header);
        let own = counters[first..].chunk_by(|a, b| a.header == b.header).next();
        let own = own.filter(|own| own[0].header == header).unwrap_or_default();
        if is_guard(function, own, function[condition].value)
            && own.iter().any(|counter| counter.runs_out(analysis))
        {
            idle.push((block, if_false));
        }
    }
    idle.iter().for_each(|&(block, next)| function.jump(block, next));
    !idle.is_empty()
}

/// Whether `condition` says that both words of a wide counter have reached their far end.
fn is_guard(function: &Function, counters: &[Counter], condition: Value) -> bool {
    let word = |test: Value| {
        let &[phi, end] = function.args_of(test, Op::IEq)? else { return None };
        let counter = counters.iter().find(|counter| counter.phi == phi)?;
        let [last, first] = if counter.is_subtracted { [0, u32::MAX] } else { [u32::MAX, 0] };
        let fits = function.as_const(end) == Some(Const::i32(last));
        (fits && starts_at(function, counter, Const::i32(first))).then_some(counter)
    };
    let is = |value: Value, number: u32| function.as_const(value) == Some(Const::i32(number));
    let carries = |low: Value, high: Value| {
        word(low).zip(word(high)).is_some_and(|(low_word, high_word)| {
            is(low_word.step, 1)
                && matches!(function.args_of(high_word.step, Op::Select),
                    Some(&[carry, one, zero]) if carry == low && is(one, 1) && is(zero, 0))
        })
    };
    matches!(function.args_of(condition, Op::And), Some(&[a, b]) if carries(a, b) || carries(b, a))
}

/// Whether a counter enters its loop with `first`, or as an earlier run of that loop left it.
fn starts_at(function: &Function, counter: &Counter, first: Const) -> bool {
    let mut seen = FxHashSet::from_iter([counter.phi, counter.next]);
    let mut stack = vec![counter.start];
    while let Some(value) = stack.pop() {
        if function.as_const(value) != Some(first) && seen.insert(value) {
            let Some(Source::Phi(inputs)) = function.as_leaf(value).map(|leaf| &leaf.source) else {
                return false;
            };
            stack.extend(inputs.iter().map(|&input| function[input].value));
        }
    }
    true
}
