//! Turns a loop that runs at most once into a branch, as in `for (i = id; i < 16; i += 64)`.

use super::counters::Counter;
use crate::facts::{Analysis, Analyzer, Relation, transfer};
use crate::ir::{BlockId, Cfg, Exit, Function, Source, Value};

/// Each try walks the function, so this keeps the time linear.
const MAX_TRIES: usize = 8;
/// How far below its header a loop's test is looked for.
const MAX_IDLE_BLOCKS: usize = 4;

/// Sends the back edge of each such loop to the block after it.
pub fn end_single_trips(function: &mut Function, analyzer: &mut Analyzer) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);
    let (analysis, mut ends) = (analyzer.current(function), Vec::new());
    for counter in Counter::all(function, &cfg, &live) {
        let merge = exit_after_one_trip(function, &cfg, analysis, &counter);
        ends.extend(merge.map(|merge| (counter, merge)));
    }
    ends.truncate(MAX_TRIES);
    ends.retain(|(counter, merge)| !is_read_after(function, &cfg, &live, counter.header, *merge));
    ends.iter().for_each(|(counter, merge)| function.jump(counter.latch, *merge));
    !ends.is_empty()
}

/// The loop's merge block, if a second trip does nothing but go there.
fn exit_after_one_trip(
    function: &Function,
    cfg: &Cfg,
    analysis: &Analysis,
    counter: &Counter,
) -> Option<BlockId> {
    let block = |id: BlockId| &function.blocks[id.index()];
    let (merge, latch) = (block(counter.header).loop_merge?, block(counter.latch));
    (latch.exit == Exit::Jump(counter.header) && !latch.has_observed_exit).then_some(())?;
    let next = |&id: &BlockId| match block(id).exit {
        Exit::Jump(next) if id != counter.latch && block(id).is_transparent() => Some(next),
        _ => None,
    };
    let test = std::iter::successors(Some(counter.header), next).take(MAX_IDLE_BLOCKS).last()?;
    // With other breaks or continues, it would still have to be written as a loop.
    let is_simple = cfg.predecessors(merge) == [test] && cfg.predecessors(counter.latch).len() == 1;
    let test = Some(block(test)).filter(|test| is_simple && test.is_transparent())?;
    let Exit::Branch { condition, if_true, if_false } = test.exit else { return None };
    let node = function.as_node(function[condition].value)?;
    let second = |&arg: &Value| match arg == counter.phi {
        true => analysis.where_used(counter.next),
        false => analysis.everywhere(arg),
    };
    let args = Vec::from_iter(node.args.iter().map(second));
    let outcome = transfer(node.op, node.ty, node.flags, &args, Relation::of(function, node));
    let taken = if outcome.as_const()?.bits != 0 { if_true } else { if_false };
    (taken == merge).then_some(merge)
}

/// Whether code after the loop could tell that its header was not entered again.
fn is_read_after(
    function: &Function,
    cfg: &Cfg,
    live: &[bool],
    header: BlockId,
    merge: BlockId,
) -> bool {
    let mut is_read = vec![false; live.len()];
    for used in function.live_uses(cfg, live).into_iter().map(|used| function[used]) {
        is_read[used.value.index()] |= cfg.dominates(merge, used.at.block);
    }
    function.values().rev().filter(|value| live[value.index()]).any(|value| {
        let is_needed = is_read[value.index()];
        function.args(value).iter().for_each(|arg| is_read[arg.index()] |= is_needed);
        function.as_leaf(value).is_some_and(|leaf| {
            matches!(leaf.source, Source::Phi(_))
                && (leaf.at.block == merge || leaf.at.block == header && is_needed)
        })
    })
}
