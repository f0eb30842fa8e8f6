//! Proposes other groupings of sums, products and other chains.
//!
//! Associativity and distributivity as rules would explode. Instead, a small
//! window of the chosen program is read as a polynomial and factored afresh.
//! The lanes of a vector are read together, since a grouping often pays only
//! if all of them take it. The search keeps a proposal if it is cheaper.

mod build;
mod chains;
mod factor;
mod polynomial;
mod window;

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::search::Search;
use crate::egraph::ClassId;
use crate::ir::Function;
use crate::target::INSTRUCTION;
use build::Builder;
pub(super) use build::Expression;
use factor::Plans;
use window::{Cut, Lanes, Window, can_open};

/// The most lanes that are regrouped together.
const MAX_LANES: usize = 16;

pub struct Regrouper {
    /// Floats are regrouped in the algebra round, and integers in the exact one.
    is_exact: bool,
    random_cuts: u32,
    /// The lanes of the source's vectors.
    vectors: Vec<Lanes>,
    plans: Plans,
    random: fastrand::Rng,
}

impl Regrouper {
    pub fn new(search: &Search<'_>, function: &Function, is_exact: bool, random_cuts: u32) -> Self {
        let class_of = search.selection.graph.class_of;
        let lanes = |vector: &[crate::ir::Value]| {
            vector.iter().filter_map(|lane| *class_of.get(lane.index())?).collect()
        };
        let vectors = function.vectors.iter().map(|vector| lanes(vector)).collect();
        Self {
            is_exact,
            random_cuts,
            vectors,
            plans: Plans::default(),
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Tries each vector and each class once.
    pub fn pass(&mut self, search: &mut Search<'_>) {
        let live = search.selection.live_classes();
        if self.is_exact {
            live.iter().for_each(|&class| chains::straighten(search, class));
        }
        let teams = self.teams(search, &live);
        for team in &teams {
            self.regroup(search, team);
        }
        for team in
            teams.iter().chain(&live.iter().map(|&class| smallvec![class]).collect::<Vec<_>>())
        {
            self.dissolve(search, team);
        }
        for &class in &live {
            self.regroup(search, &smallvec![class]);
        }
    }

    fn is_eligible(&self, search: &Search<'_>, class: ClassId) -> bool {
        let selection = &search.selection;
        selection.is_live(class)
            && selection.graph[class].ty.is_float() != self.is_exact
            && can_open(selection, class)
    }

    /// The source's vectors, and the classes that apply one operation to a common operand.
    fn teams(&self, search: &Search<'_>, live: &[ClassId]) -> Vec<Lanes> {
        let selection = &search.selection;
        let siblings = live
            .iter()
            .filter(|&&class| selection.graph[class].constant.is_none())
            .map(|&class| &selection.state(class).users);
        let mut teams = Vec::new();
        let mut seen = FxHashSet::default();
        for lanes in self
            .vectors
            .iter()
            .chain(siblings)
            .filter(|lanes| (2..=MAX_LANES).contains(&lanes.len()))
        {
            let mut lanes: Lanes =
                lanes.iter().copied().filter(|&lane| self.is_eligible(search, lane)).collect();
            lanes.sort_unstable_by_key(|&lane| (selection.form(lane).op(), lane));
            lanes.dedup();
            let alike = lanes.chunk_by(|&a, &b| selection.form(a).op() == selection.form(b).op());
            teams.extend(
                alike
                    .filter(|team| team.len() > 1)
                    .map(Lanes::from_slice)
                    .filter(|team| seen.insert(team.clone())),
            );
        }
        teams.sort_by_key(|team| team.iter().map(|&lane| selection.state(lane).height).max());
        teams
    }

    fn regroup(&mut self, search: &mut Search<'_>, root: &Lanes) {
        // A gain changes the window, which is then read again.
        for _ in 0..4 {
            if !search.has_budget() || !root.iter().all(|&lane| self.is_eligible(search, lane)) {
                return;
            }
            let window = Window::new(&search.selection, root);
            let cuts = window.cuts(self.random_cuts, &mut self.random);
            let is_gain = |&cut: &Cut| {
                let mark = search.selection.mark();
                let limit = window.cost_within(&search.selection, cut)
                    + search.selection.graph.weigh(root[0], INSTRUCTION / 2);
                self.propose(search, &window, cut, Some(limit));
                search.conclude(mark)
            };
            if !cuts.iter().rev().any(is_gain) {
                return;
            }
        }
    }

    /// Regroups all users of `shared` so that they do without it, which pays only if all of them do.
    fn dissolve(&mut self, search: &mut Search<'_>, shared: &Lanes) {
        let selection = &search.selection;
        let mut tops = Lanes::new();
        for &lane in shared {
            let state = selection.state(lane);
            if state.roots > 0 || state.users.len() > 4 || !self.is_eligible(search, lane) {
                return;
            }
            for &user in &state.users {
                if !self.is_eligible(search, user) {
                    return;
                }
                let sole_user = |&class: &ClassId| match selection.state(class).users[..] {
                    [only]
                        if selection.state(class).roots == 0 && self.is_eligible(search, only) =>
                    {
                        Some(only)
                    }
                    _ => None,
                };
                tops.extend(
                    std::iter::successors(Some(user), sole_user)
                        .take(6)
                        .last()
                        .filter(|top| !tops.contains(top)),
                );
            }
        }
        if shared.iter().all(|&lane| selection.state(lane).users.len() < 2)
            || tops.len() > 8
            || !search.has_budget()
        {
            return;
        }
        tops.sort_by_key(|&top| selection.state(top).height);
        let mark = search.selection.mark();
        for top in tops {
            if self.is_eligible(search, top) {
                let window = Window::new(&search.selection, &smallvec![top]);
                self.propose(search, &window, window.cut_through(shared), None);
            }
        }
        search.conclude(mark);
    }

    /// Switches a window's root to a new plan, unless that is estimated to cost more than `limit`.
    fn propose(
        &mut self,
        search: &mut Search<'_>,
        window: &Window,
        cut: Cut,
        limit: Option<i64>,
    ) -> Option<()> {
        let selection = &mut search.selection;
        selection.work += u64::from(cut.count_ones());
        let reading = window.read(selection, cut)?;
        let (plan, steps) = self.plans.get(&reading.setting, &reading.polynomial);
        selection.work += 8 * u64::from(steps);
        let root = window.lanes(0);
        if limit.is_some_and(|limit| selection.graph.weigh(root[0], plan.cost) > limit) {
            return None;
        }
        for (lane, &class) in root.iter().enumerate() {
            let expression = Builder { selection, window, reading: &reading, lane }.build(&plan)?;
            selection.adopt_new(class, expression)?;
        }
        Some(())
    }
}
