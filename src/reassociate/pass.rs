//! Passes over the chosen program, which try each window and keep what pays.

use rustc_hash::FxHashSet;

use super::build::Builder;
use super::factor::Plans;
use super::reading::Reading;
use super::window::{Cut, Kind, Lanes, Window, can_open, kind_of};
use super::{chains, divisors, lane_groups};
use crate::cost::{Cost, INSTRUCTION};
use crate::egraph::ClassId;
use crate::extract::{Form, Moment, Search, Selection};
use crate::ir::{Function, Op};

/// How far below a root a change is a reason to read its window again.
const DIRTY_DEPTH: u32 = 4;
/// A grouping must save this much, since the driver will not do exactly what the model says.
const MARGIN: Cost = INSTRUCTION / 4;
/// The more it replaces, the likelier it is to spoil something that the driver would have found.
const MARGIN_PER_CLASS: Cost = 3 * INSTRUCTION / 32;
/// How many cheaper groupings of one window may be refused for their accuracy.
const MAX_VETOES: usize = 3;
/// A gain changes the window, which is then read again, up to this often.
const MAX_READINGS: usize = 4;
/// A plan is built and priced only if its estimate is within this of what it replaces.
const ESTIMATE_SLACK: Cost = INSTRUCTION / 4;
/// Looking for a value to reuse is slow, and pays only where more than this could go.
const LEAST_REUSE_GAIN: Cost = 3 * INSTRUCTION / 2;
/// What a form that brings sums and products into view may cost more.
const EXPOSURE_ALLOWANCE: Cost = INSTRUCTION / 16;
/// Dissolving a value moves all its users at once. It seldom pays with more users than this,
/// with longer chains above each, or with more windows in all.
const MAX_DISSOLVED_USERS: usize = 4;
const MAX_DISSOLVED_HEIGHT: usize = 6;
const MAX_DISSOLVED_WINDOWS: usize = 8;
/// One step of the planner takes about as long as visiting this many classes.
const WORK_PER_PLAN_STEP: u64 = 8;

/// Alternates between proposals and the search. Regroups integers if `is_exact`, and else floats.
pub fn reassociate(search: &mut Search<'_>, function: &Function, effort: u8, is_exact: bool) {
    let (passes, random_cuts) = match (effort, is_exact) {
        (0, _) => return,
        // Integer sums are short, and one pass with the cuts by rule finds their gains.
        (1, _) | (2, true) => (1, 0),
        (2, false) => (3, 2),
        _ => (8, 32),
    };
    search.selection.graph.build_index();
    let mut reassociator = Reassociator::new(search, function, is_exact, random_cuts);
    for pass in 0..passes {
        let before = search.selection.total();
        if pass == 0 && !is_exact {
            reassociator.expose(search);
        }
        reassociator.pass(search);
        search.improve();
        if search.selection.total() >= before {
            break;
        }
    }
}

struct Reassociator {
    is_exact: bool,
    random_cuts: u32,
    /// The lanes of the source's vectors.
    vectors: Vec<Lanes>,
    plans: Plans,
    /// The fingerprints of the windows that were tried.
    tried: FxHashSet<u64>,
    /// When the pass before this one began, and when this one did.
    passes: [Moment; 2],
    random: fastrand::Rng,
}

impl Reassociator {
    fn new(search: &Search<'_>, function: &Function, is_exact: bool, random_cuts: u32) -> Self {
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
            tried: FxHashSet::default(),
            passes: Default::default(),
            random: fastrand::Rng::with_seed(0),
        }
    }

    /// Tries each vector and each class once.
    fn pass(&mut self, search: &mut Search<'_>) {
        self.passes = [self.passes[1], search.selection.now()];
        let live = search.selection.live_classes();
        if self.is_exact {
            live.iter().for_each(|&class| chains::straighten(search, class, MARGIN));
        }
        let mut groups = lane_groups::find(&search.selection, &self.vectors, &live);
        groups.retain(|group| group.iter().all(|&lane| self.is_eligible(search, lane)));
        for group in &groups {
            self.regroup(search, group);
        }
        for lanes in groups.iter().map(Lanes::as_slice).chain(live.chunks(1)) {
            self.dissolve(search, lanes);
        }
        for class in live.chunks(1) {
            if !is_term_of_sum(&search.selection, class[0]) {
                self.regroup(search, class);
            }
        }
    }

    /// Takes forms that cost the same but bring sums and products into view.
    /// Those that lead nowhere are dropped again, since the original is a little cheaper.
    fn expose(&self, search: &mut Search<'_>) {
        for class in search.selection.live_classes() {
            let exposes = |form: &Form| {
                let is_arithmetic =
                    |form: &Form| matches!(form.op(), Some(Op::FAdd | Op::FSub | Op::FMul));
                let is_new = |&child: &ClassId| {
                    !search.selection.is_live(child)
                        && is_arithmetic(&search.selection.graph[child].forms[0])
                };
                let is_closed =
                    matches!(search.selection.form(class).op(), Some(Op::SToF | Op::Sin | Op::Cos));
                is_closed && (is_arithmetic(form) || form.children.iter().any(is_new))
            };
            if let Some(choice) = search.selection.graph[class].forms.iter().position(exposes) {
                search.try_form(class, choice, -EXPOSURE_ALLOWANCE);
            }
        }
    }

    fn is_eligible(&self, search: &Search<'_>, class: ClassId) -> bool {
        let selection = &search.selection;
        selection.is_live(class)
            && selection.graph[class].ty.is_float() != self.is_exact
            && can_open(selection, class)
    }

    /// Whether a class, or the sums and products within `depth` below, changed since the last pass began.
    fn is_dirty(&self, selection: &Selection<'_>, class: ClassId, depth: u32) -> bool {
        let below = |&child: &ClassId| self.is_dirty(selection, child, depth - 1);
        selection.was_touched_since(class, self.passes[0])
            || depth > 0
                && can_open(selection, class)
                && selection.form(class).children.iter().any(below)
    }

    fn regroup(&mut self, search: &mut Search<'_>, root: &[ClassId]) {
        for _ in 0..MAX_READINGS {
            if !search.has_budget() || !root.iter().all(|&lane| self.is_eligible(search, lane)) {
                return;
            }
            let selection = &search.selection;
            let operands = &selection.form(root[0]).children;
            if !operands.iter().any(|&operand| can_open(selection, operand))
                || !root.iter().any(|&lane| self.is_dirty(selection, lane, DIRTY_DEPTH))
            {
                return;
            }
            let window = Window::new(&search.selection, root);
            if !self.tried.insert(window.fingerprint(&search.selection)) {
                return;
            }
            let cuts = window.cuts(self.random_cuts, &mut self.random);
            let mut offers: Vec<(Cost, Reading)> = Vec::new();
            for cut in cuts {
                self.appraise(search, &window, cut, &mut offers);
            }
            offers.sort_by_key(|&(cost, _)| cost);
            let is_accepted = |(_, reading): &(Cost, Reading)| {
                let mark = search.selection.mark();
                self.propose(search, root, reading, Cost::MAX);
                search.conclude(mark, MARGIN)
            };
            if !offers.iter().take(MAX_VETOES).any(is_accepted) {
                return;
            }
        }
    }

    /// Adds the readings of one cut that would make the program cheaper, with its cost then.
    fn appraise(
        &mut self,
        search: &mut Search<'_>,
        window: &Window,
        cut: Cut,
        offers: &mut Vec<(Cost, Reading)>,
    ) {
        search.selection.work += u64::from(cut.count_ones());
        let Some(reading) = window.read(&search.selection, cut) else { return };
        let (root, replaced) = (window.lanes(0), window.replaced(cut));
        let freed: Cost = replaced.iter().map(|&class| search.selection.state(class).cost).sum();
        let limit = freed + search.selection.graph.weigh(root[0], ESTIMATE_SLACK);
        let margin = MARGIN
            + replaced.len() as Cost * search.selection.graph.weigh(root[0], MARGIN_PER_CLASS);
        let may_divide = root.len() == 1 && window.ring.is_real() && freed > LEAST_REUSE_GAIN;
        let others = if may_divide {
            divisors::resubstitutions(&search.selection, &reading, &replaced)
        } else {
            Vec::new()
        };
        for reading in std::iter::once(reading).chain(others) {
            let mark = search.selection.mark();
            self.propose(search, root, &reading, limit);
            let cost = search.selection.total();
            search.selection.undo(mark);
            if cost < mark.cost - margin && offers.iter().all(|&(known, _)| known != cost) {
                offers.push((cost, reading));
            }
        }
    }

    /// Regroups all users of `shared` so that they do without it, which pays only if all of them do.
    fn dissolve(&mut self, search: &mut Search<'_>, shared: &[ClassId]) {
        let selection = &search.selection;
        if shared.iter().all(|&lane| selection.state(lane).users.len() < 2) {
            return;
        }
        let mut tops = Lanes::new();
        for &lane in shared {
            let state = selection.state(lane);
            if state.roots > 0
                || state.users.len() > MAX_DISSOLVED_USERS
                || !self.is_eligible(search, lane)
            {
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
                        .take(MAX_DISSOLVED_HEIGHT)
                        .last()
                        .filter(|top| !tops.contains(top)),
                );
            }
        }
        if tops.len() > MAX_DISSOLVED_WINDOWS
            || !search.has_budget()
            || !tops.iter().any(|&top| self.is_dirty(selection, top, DIRTY_DEPTH))
        {
            return;
        }
        tops.sort_by_key(|&top| selection.state(top).height);
        let mark = search.selection.mark();
        for top in tops {
            if self.is_eligible(search, top) {
                let window = Window::new(&search.selection, &[top]);
                if let Some(reading) = window.read(&search.selection, window.cut_through(shared)) {
                    self.propose(search, window.lanes(0), &reading, Cost::MAX);
                }
            }
        }
        search.conclude(mark, MARGIN);
    }

    /// Switches `root` to a new plan, unless that is estimated to cost more than `limit`.
    fn propose(
        &mut self,
        search: &mut Search<'_>,
        root: &[ClassId],
        reading: &Reading,
        limit: Cost,
    ) -> Option<()> {
        let selection = &mut search.selection;
        let (plan, steps) =
            self.plans.get(selection.graph.target, &reading.setting, &reading.polynomial);
        selection.work += 1 + WORK_PER_PLAN_STEP * u64::from(steps);
        // `(x - a) / w` is an infinity at w = 0, which a clamp mends; `x / w - a / w` is a NaN.
        let spreads_pole = || reading.poles.iter().any(|&(atom, reads)| plan.reads(atom) > reads);
        if selection.graph.weigh(root[0], plan.cost) > limit || spreads_pole() {
            return None;
        }
        for (lane, &class) in root.iter().enumerate() {
            let expression = Builder { selection, reading, lane }.build(&plan)?;
            selection.adopt_new(class, expression)?;
        }
        Some(())
    }
}

/// Such a product is read with its sum.
fn is_term_of_sum(selection: &Selection<'_>, class: ClassId) -> bool {
    let state = selection.state(class);
    let is_sum =
        |user: ClassId| matches!(kind_of(selection, user), Some(Kind::Add | Kind::Subtract));
    kind_of(selection, class) == Some(Kind::Multiply)
        && state.roots == 0
        && matches!(state.users[..], [user] if is_sum(user))
}
