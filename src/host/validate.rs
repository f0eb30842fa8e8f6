//! The checks that need the whole function.

use std::fmt::Display;

use super::{Block, Function, Value};
use crate::ir::{self, BlockId, Cfg, Def, Point, Source};
use crate::optimize::Error;

pub fn mistake(block: Block, cause: impl Display) -> Error {
    Error::Function(format!("{block}: {cause}"))
}

/// `reads` has each operand of an operation, with the place where the host named it.
pub fn function(function: &Function, reads: &[(ir::Value, Point)]) -> Result<(), Error> {
    let cfg = function.ir.cfg();
    control(function, &cfg)?;
    phis(function, &cfg)?;
    availability(function, &cfg, reads)
}

fn control(function: &Function, cfg: &Cfg) -> Result<(), Error> {
    let named = |block: BlockId| Block(function.owner, block);
    for block in (0..function.ir.blocks.len()).map(BlockId::new) {
        if !cfg.is_reachable(block) {
            return Err(mistake(named(block), "no path from the entry leads here"));
        }
        let is_side_entry =
            |&&from: &&BlockId| cfg.rank(from) > cfg.rank(block) && !cfg.dominates(block, from);
        if let Some(&from) = cfg.predecessors(block).iter().find(is_side_entry) {
            let cause = format!("its loop through {} has more than one entry", named(from));
            return Err(mistake(named(block), cause));
        }
    }
    Ok(())
}

fn phis(Function { owner, ir, .. }: &Function, cfg: &Cfg) -> Result<(), Error> {
    for (value, leaf) in ir.values().filter_map(|value| Some((value, ir.as_leaf(value)?))) {
        let Source::Phi(inputs) = &leaf.source else { continue };
        let mut sources: Vec<BlockId> = inputs.iter().map(|&input| ir[input].at.block).collect();
        sources.sort_unstable_by_key(|&from| cfg.rank(from));
        let expected = cfg.predecessors(leaf.at.block);
        if sources != expected || expected.is_empty() {
            let names: Vec<_> = expected.iter().map(|&from| Block(*owner, from)).collect();
            let phi = Value(*owner, value);
            let cause = format!("the phi {phi} needs one value for each predecessor: {names:?}");
            return Err(mistake(Block(*owner, leaf.at.block), cause));
        }
    }
    Ok(())
}

/// A pure value is available wherever its operands are, and its block if it may trap.
fn availability(
    Function { owner, ir, .. }: &Function,
    cfg: &Cfg,
    reads: &[(ir::Value, Point)],
) -> Result<(), Error> {
    let mut earliest: Vec<Point> = Vec::with_capacity(ir.value_count());
    for value in ir.values() {
        let own = match &ir[value] {
            Def::Const(_) => None,
            Def::Leaf(leaf) => Some(ir.leaves[leaf.index()].at),
            Def::Node(node) => node.pin.map(Point::start_of),
        };
        let needs = ir.args(value).iter().map(|arg| earliest[arg.index()]).chain(own);
        let last = needs.max_by_key(|point| (cfg.preorder(point.block), point.index));
        earliest.push(last.unwrap_or_default());
    }
    let mut reads = reads.iter().copied().chain(ir.uses.iter().map(|used| (used.value, used.at)));
    match reads.find(|&(value, at)| !cfg.precedes(earliest[value.index()], at)) {
        None => Ok(()),
        Some((value, at)) => {
            let home = Block(*owner, earliest[value.index()].block);
            let value = Value(*owner, value);
            let cause = format!("{value} comes from {home}, which not every path here passes");
            Err(mistake(Block(*owner, at.block), cause))
        }
    }
}
