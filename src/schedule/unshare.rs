//! Gives branches their own copies of what they share, where sharing would cost registers.
//!
//! Equal expressions are one value, which is computed above all branches that
//! use it: on every path, and holding a register through the others. That pays
//! for a few values above an `if`, but not for many, nor above a switch.

use rustc_hash::FxHashMap;

use crate::ir::{BlockId, Cfg, Exit, Function, Node, Schedule, Value};

/// Copying for every branch must not multiply the function's size by more than this.
const MAX_GROWTH: usize = 4;

/// Copies such operations into the branches that use them, pinning each copy there.
/// Up to `spare_registers` values may live past the end of a block for the branches below.
pub fn unshare(function: &mut Function, schedule: &Schedule, spare_registers: usize) -> bool {
    let cfg = function.cfg();
    let mut homes: Vec<Option<BlockId>> = vec![None; function.value_count()];
    let mut is_crowding = vec![false; function.value_count()];
    for (block, placed) in (0..).map(BlockId).zip(schedule) {
        placed.iter().for_each(|(_, value)| homes[value.index()] = Some(block));
        let came_from_below = |value: Value| {
            function
                .site(value)
                .is_some_and(|site| site.block != block && cfg.dominates(block, site.block))
        };
        let hoisted: Vec<Value> = placed
            .iter()
            .filter(|&&(at, value)| at == u32::MAX && came_from_below(value))
            .map(|&(_, value)| value)
            .collect();
        let mut operands: Vec<Value> =
            hoisted.iter().flat_map(|&value| function.args(value)).copied().collect();
        operands.sort_unstable();
        let results = hoisted.iter().filter(|value| operands.binary_search(value).is_err()).count();
        if results > spare_registers
            || matches!(function.blocks[block.index()].exit, Exit::Switch { .. })
        {
            hoisted.iter().for_each(|value| is_crowding[value.index()] = true);
        }
    }
    if !is_crowding.contains(&true) {
        return false;
    }

    let arms = innermost_arms(function, &cfg);
    let mut copies: FxHashMap<(BlockId, Value), Value> = FxHashMap::default();
    let mut budget = MAX_GROWTH * function.value_count();
    let mut changed = false;
    for used in function.live_uses(&cfg, &function.live_values(&cfg)) {
        let Some(arm) = arms[function[used].at.block.index()] else { continue };
        let is_inside =
            |value: Value| homes[value.index()].is_some_and(|home| cfg.dominates(arm, home));
        let mut stack = vec![(function[used].value, false)];
        while let Some((value, is_ready)) = stack.pop() {
            let Some(node) =
                function.as_node(value).filter(|_| !copies.contains_key(&(arm, value)))
            else {
                continue;
            };
            if !is_ready {
                let depth = function.site(value).map_or(0, |site| cfg.loop_depth(site.block));
                if budget > 0
                    && (is_inside(value)
                        || is_crowding[value.index()] && cfg.loop_depth(arm) <= depth)
                {
                    budget -= 1;
                    stack.push((value, true));
                    stack.extend(node.args.iter().map(|&arg| (arg, false)));
                }
                continue;
            }
            let args =
                node.args.iter().map(|arg| *copies.get(&(arm, *arg)).unwrap_or(arg)).collect();
            let pin = if is_inside(value) { node.pin } else { Some(arm) };
            let copy = function.add(Node { args, pin, ..*node });
            if let Some(site) = function.site(value) {
                function.note_site(copy, site);
            }
            copies.insert((arm, value), copy);
        }
        if let Some(&copy) = copies.get(&(arm, function[used].value)) {
            changed |= std::mem::replace(&mut function.uses[used.index()].value, copy) != copy;
        }
    }
    changed
}

/// For each block, the first block of the innermost arm of a branch that holds it.
fn innermost_arms(function: &Function, cfg: &Cfg) -> Vec<Option<BlockId>> {
    let mut arms = vec![None; function.blocks.len()];
    for &block in &cfg.order {
        let Some(above) = cfg.idom(block) else { continue };
        let is_arm = function.blocks[above.index()].exit.condition().is_some()
            && cfg.predecessors(block) == [above];
        arms[block.index()] = if is_arm { Some(block) } else { arms[above.index()] };
    }
    arms
}
