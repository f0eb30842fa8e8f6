//! Where the text of each value goes.

use crate::ir::{BlockId, Cfg, Function, Value};

/// How deep operations are nested before one gets a name.
const MAX_NESTING: u8 = 4;

pub struct Placement {
    /// For each live value, the block that defines it.
    pub blocks: Vec<Option<BlockId>>,
    /// The operations that are written inside their only user.
    pub is_nested: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
struct Demand {
    uses: u32,
    /// The common dominator of the uses.
    latest: Option<BlockId>,
}

impl Placement {
    /// An operation goes where the source had it if it can, and otherwise as early as it can.
    pub fn new(function: &Function, cfg: &Cfg, needs_name: impl Fn(Value) -> bool) -> Self {
        let count = function.value_count();
        let mut demands = vec![Demand::default(); count];
        let add = |demand: &mut Demand, block: BlockId| {
            demand.uses += 1;
            demand.latest =
                Some(demand.latest.map_or(block, |other| cfg.common_dominator(other, block)));
        };
        let uses = function.live_uses(cfg, &function.live_values(cfg));
        for used in uses.into_iter().map(|id| function[id]) {
            add(&mut demands[used.value.index()], used.at.block);
        }
        let deeper = |a: BlockId, b: BlockId| if cfg.rank(a) < cfg.rank(b) { b } else { a };
        let mut earliest = vec![BlockId(0); count];
        for value in function.values() {
            let own = function.as_leaf(value).map(|leaf| leaf.at.block);
            let own = own.or(function.as_node(value).and_then(|node| node.pin)).unwrap_or_default();
            let args = function.args(value).iter().map(|arg| earliest[arg.index()]);
            earliest[value.index()] = args.fold(own, deeper);
        }
        let mut placement = Self { blocks: vec![None; count], is_nested: vec![false; count] };
        for value in function.values().rev() {
            let (Demand { uses, latest: Some(latest) }, first) =
                (demands[value.index()], earliest[value.index()])
            else {
                continue;
            };
            let is_movable = function.as_node(value).is_some_and(|node| node.pin.is_none());
            let site = function.site(value).map(|site| site.block).filter(|&site| {
                is_movable && cfg.dominates(first, site) && cfg.dominates(site, latest)
            });
            let block = site.unwrap_or(first);
            placement.blocks[value.index()] = Some(block);
            placement.is_nested[value.index()] = uses == 1
                && block == latest
                && function.as_node(value).is_some()
                && !needs_name(value);
            function.args(value).iter().for_each(|arg| add(&mut demands[arg.index()], block));
        }
        placement.limit_nesting(function);
        placement
    }

    fn limit_nesting(&mut self, function: &Function) {
        let mut depths = vec![1; function.value_count()];
        for value in function.values().filter(|value| self.blocks[value.index()].is_some()) {
            for arg in function.args(value).iter().map(|arg| arg.index()) {
                self.is_nested[arg] &= depths[arg] < MAX_NESTING;
                if self.is_nested[arg] {
                    depths[value.index()] = depths[value.index()].max(depths[arg] + 1);
                }
            }
        }
    }
}
