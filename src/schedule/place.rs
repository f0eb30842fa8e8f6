//! Gives each operation a place: after its operands, before its uses, and in no needless loop.

use crate::ir::{Cfg, Function, Point, Schedule, Value};

/// Schedules the live operations, or gives `None` if one is not available at a use.
///
/// An operation stays where the source had it if it can, since drivers take
/// their cue from that order. A new one goes just before its first use, but out
/// of the loops that it does not depend on. So does one that runs on every trip, while the loop
/// has `room` for it, which is counted for each header.
pub fn place(function: &Function, cfg: &Cfg, mut room: Vec<usize>) -> Option<Schedule> {
    let live = function.live_values(cfg);
    let values = || function.values().filter(|value| live[value.index()]);

    let earliest = function.earliest_points(cfg, &live);
    let mut latest: Vec<Option<Point>> = vec![None; live.len()];
    let need = |latest: &mut [Option<Point>], value: Value, at: Point| {
        let known = &mut latest[value.index()];
        *known = Some(known.map_or(at, |known| cfg.common_point(known, at)));
    };
    for used in function.live_uses(cfg, &live) {
        need(&mut latest, function[used].value, function[used].at);
    }

    let mut schedule: Schedule = vec![Vec::new(); function.blocks.len()];
    for value in values().rev() {
        let (early, late) = (earliest[value.index()], latest[value.index()]?);
        if !cfg.precedes(early, late) {
            return None;
        }
        let Some(node) = function.as_node(value) else { continue };
        let site = function
            .site(value)
            .filter(|&site| cfg.precedes(early, site) && cfg.precedes(site, late));
        let at = site.unwrap_or_else(|| out_of_loops(cfg, early, late));
        let at = hoisted(cfg, early, at, &mut room).unwrap_or(at);
        schedule[at.block.index()].push((at.index, value));
        node.args.iter().for_each(|&arg| need(&mut latest, arg, at));
    }
    schedule.iter_mut().for_each(|block| block.sort_unstable());
    Some(schedule)
}

fn hoisted(cfg: &Cfg, early: Point, at: Point, room: &mut [usize]) -> Option<Point> {
    let header = cfg.innermost_loop(at.block).filter(|header| room[header.index()] > 0)?;
    let mut latches = cfg.predecessors(header).iter().filter(|&&from| cfg.dominates(header, from));
    let outside = Point::end_of(cfg.idom(header)?);
    (cfg.precedes(early, outside) && latches.all(|&latch| cfg.dominates(at.block, latch))).then(
        || {
            room[header.index()] -= 1;
            outside
        },
    )
}

fn out_of_loops(cfg: &Cfg, early: Point, mut at: Point) -> Point {
    let before_loop = |at: Point| Some(Point::end_of(cfg.idom(cfg.innermost_loop(at.block)?)?));
    while let Some(outside) = before_loop(at).filter(|&outside| cfg.precedes(early, outside)) {
        at = outside;
    }
    at
}
