//! Turns small branches without effects into selects.

use super::branches::substitute;
use crate::ir::{Block, BlockId, Cfg, Def, Exit, Flags, Function, Leaf, Node, Op, Value};

/// An `if` whose arms are straight lines that do nothing but compute.
struct Diamond {
    header: BlockId,
    condition: Value,
    /// The blocks from which the true and the false arm reach the join.
    last: [BlockId; 2],
    first_of_true_arm: BlockId,
}

/// Flattens the innermost branches whose arms have at most `limit` operations together.
pub fn flatten_branches(function: &mut Function, limit: usize) -> bool {
    let cfg = function.cfg();
    let live = function.live_values(&cfg);

    // The work in each block, counting what cannot leave it as too much.
    let mut work = vec![0; function.blocks.len()];
    for value in function.values().filter(|value| live[value.index()]) {
        match &function[value] {
            Def::Node(Node { pin: Some(block), .. }) => work[block.index()] += limit + 1,
            Def::Node(_) => {
                if let Some(site) = function.site(value) {
                    work[site.block.index()] += 1;
                }
            }
            Def::Leaf(leaf) => work[function.leaves[leaf.index()].at.block.index()] += limit + 1,
            Def::Const(_) => {}
        }
    }

    let mut selects: Vec<(Value, [Value; 3])> = Vec::new();
    let mut jumps = Vec::new();
    let phis = function.phis_by_block(&live);
    for (&join, phis) in cfg.order.iter().filter_map(|join| phis.get_key_value(join)) {
        let Some(diamond) = find_diamond(function, &cfg, join, &work, limit) else { continue };
        let arms = |&phi: &Value| {
            let inputs = function.as_leaf(phi)?.inputs();
            let from = |block: BlockId| {
                inputs.iter().map(|&input| function[input]).find(|input| input.at.block == block)
            };
            Some((
                phi,
                [diamond.condition, from(diamond.last[0])?.value, from(diamond.last[1])?.value],
            ))
        };
        if let Some(all) = phis.iter().map(arms).collect::<Option<Vec<_>>>() {
            selects.extend(all);
            jumps.push((diamond.header, diamond.first_of_true_arm));
        }
    }
    if jumps.is_empty() {
        return false;
    }
    let mut stand_ins = Vec::new();
    for (phi, args) in selects {
        let Some(&Leaf { ty, flags, at, .. }) = function.as_leaf(phi) else { continue };
        let flags = if ty.is_float() { flags.without(Flags::RELAXED) } else { Flags::INTEGER };
        let select = function.add(Node::new(Op::Select, ty, flags, &args));
        // A select belongs where its phi was, not among the phi's users.
        function.note_site(select, at);
        stand_ins.push((phi, select));
    }
    substitute(function, &live, &stand_ins);
    jumps.into_iter().for_each(|(header, next)| function.jump(header, next));
    true
}

fn find_diamond(
    function: &Function,
    cfg: &Cfg,
    join: BlockId,
    work: &[usize],
    limit: usize,
) -> Option<Diamond> {
    let header = cfg
        .idom(join)
        .filter(|&header| cfg.predecessors(join).len() == 2 && !cfg.is_loop_header(header))?;
    let Block {
        exit: Exit::Branch { condition, if_true, if_false }, has_observed_exit: false, ..
    } = function.blocks[header.index()]
    else {
        return None;
    };
    let mut total = 0;
    let mut follow = |mut block: BlockId| {
        let mut last = header;
        while block != join {
            let this = &function.blocks[block.index()];
            let Exit::Jump(next) = this.exit else { return None };
            total += work[block.index()];
            if !this.is_transparent() || cfg.predecessors(block).len() != 1 || total > limit {
                return None;
            }
            (last, block) = (block, next);
        }
        Some(last)
    };
    let last = [follow(if_true)?, follow(if_false)?];
    Some(Diamond { header, condition: function[condition].value, last, first_of_true_arm: if_true })
}
