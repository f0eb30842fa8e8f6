//! Finds the classes that are best regrouped together.

use rustc_hash::FxHashSet;

use super::window::Lanes;
use crate::egraph::ClassId;
use crate::extract::Selection;

/// The most lanes that are regrouped together.
const MAX_LANES: usize = 16;
/// How far below a vector of the source its operands are taken as vectors too.
const INNER_DEPTH: u32 = 2;

/// The source's vectors and those inside their compound operations, and the
/// classes that apply one operation to a common operand.
pub fn find(selection: &Selection<'_>, vectors: &[Lanes], live: &[ClassId]) -> Vec<Lanes> {
    let op = |lane: ClassId| selection.form(lane).op();
    let is_variable = |class: &&ClassId| selection.graph[**class].constant.is_none();
    let siblings = live.iter().filter(is_variable).map(|&class| (&selection.state(class).users, 0));
    let all = vectors.iter().map(|vector| (vector, INNER_DEPTH)).chain(siblings);
    let mut pending: Vec<(Lanes, u32)> = all
        .filter(|(lanes, _)| (2..=MAX_LANES).contains(&lanes.len()))
        .map(|(lanes, depth)| (lanes.clone(), depth))
        .collect();
    pending.reverse();
    let mut groups = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some((mut lanes, depth)) = pending.pop() {
        lanes.retain(|lane| selection.is_live(*lane) && op(*lane).is_some());
        lanes.sort_unstable_by_key(|&lane| (op(lane), lane));
        lanes.dedup();
        for group in lanes.chunk_by(|&a, &b| op(a) == op(b)).filter(|group| group.len() > 1) {
            if !seen.insert(Lanes::from_slice(group)) {
                continue;
            }
            groups.push(Lanes::from_slice(group));
            for position in (0..selection.form(group[0]).children.len()).filter(|_| depth > 0) {
                pending.push((
                    group.iter().map(|&lane| selection.form(lane).children[position]).collect(),
                    depth - 1,
                ));
            }
        }
    }
    groups.sort_by_key(|group| group.iter().map(|&lane| selection.state(lane).height).max());
    groups
}
