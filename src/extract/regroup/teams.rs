//! Finds the classes that are best regrouped together.

use rustc_hash::FxHashSet;

use super::window::Lanes;
use crate::egraph::ClassId;
use crate::extract::selection::Selection;

/// The most lanes that are regrouped together.
const MAX_LANES: usize = 16;
/// How far below a vector of the source its operands are taken as vectors too.
const INNER_DEPTH: u32 = 2;

/// The source's vectors and those inside their compound operations, and the
/// classes that apply one operation to a common operand.
pub fn teams(selection: &Selection<'_>, vectors: &[Lanes], live: &[ClassId]) -> Vec<Lanes> {
    let op = |lane: ClassId| selection.form(lane).op();
    let is_variable = |class: &&ClassId| selection.graph[**class].constant.is_none();
    let siblings = live.iter().filter(is_variable).map(|&class| (&selection.state(class).users, 0));
    let all = vectors.iter().map(|vector| (vector, INNER_DEPTH)).chain(siblings);
    let mut pending: Vec<(Lanes, u32)> = all
        .filter(|(lanes, _)| (2..=MAX_LANES).contains(&lanes.len()))
        .map(|(lanes, depth)| (lanes.clone(), depth))
        .collect();
    pending.reverse();
    let mut teams = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some((mut lanes, depth)) = pending.pop() {
        lanes.retain(|lane| selection.is_live(*lane) && op(*lane).is_some());
        lanes.sort_unstable_by_key(|&lane| (op(lane), lane));
        lanes.dedup();
        for team in lanes.chunk_by(|&a, &b| op(a) == op(b)).filter(|team| team.len() > 1) {
            if !seen.insert(Lanes::from_slice(team)) {
                continue;
            }
            teams.push(Lanes::from_slice(team));
            for position in (0..selection.form(team[0]).children.len()).filter(|_| depth > 0) {
                pending.push((
                    team.iter().map(|&lane| selection.form(lane).children[position]).collect(),
                    depth - 1,
                ));
            }
        }
    }
    teams.sort_by_key(|team| team.iter().map(|&lane| selection.state(lane).height).max());
    teams
}
