//! Moves that improve a selection: one class at a time, or all that share something.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::candidates::Children;
use super::selection::{Mark, Moment, Selection};
use crate::cost::{Cost, OPERATION, Part};
use crate::egraph::ClassId;

/// How far below a new form the forms of dead classes are chosen afresh.
const STEERING_DEPTH: u32 = 3;
/// How far below a form a change is a reason to try it again.
const DIRTY_DEPTH: u32 = 2;
/// Later passes hardly find more.
const MAX_PASSES: usize = 4;
/// The most classes that change together to share or to shed another.
const MAX_GROUP: usize = 32;
/// The budget, in classes visited. A small function gets that of `LEAST_CLASSES`.
const WORK_PER_CLASS: u64 = 2000;
const LEAST_CLASSES: u64 = 256;
/// An estimate looks at no more forms of a class than this.
const MAX_ESTIMATED_FORMS: usize = 8;
/// The estimate of a form that leads back to the class being changed.
const FORBIDDEN: Cost = Cost::MAX / 8;

/// Classes still to be given a form, each with how far below it that goes on.
type Steering = SmallVec<[(ClassId, u32); 8]>;

/// Has the last word on moves between forms that are not bit for bit the same.
pub trait Judge {
    /// Whether the changes since `mark` may stay.
    fn approves(&mut self, selection: &mut Selection<'_>, mark: Mark) -> bool;
}

pub struct Search<'a> {
    pub selection: Selection<'a>,
    judge: Option<&'a mut dyn Judge>,
    work_limit: u64,
    /// When the last pass began. What has not been touched since would fail again.
    reviewed: Moment,
    /// For a dead class, the failed moves that would have needed it.
    failed_moves: BTreeMap<ClassId, Vec<(ClassId, usize)>>,
}

impl<'a> Search<'a> {
    pub fn new(selection: Selection<'a>, judge: Option<&'a mut dyn Judge>) -> Self {
        let work_limit = WORK_PER_CLASS * (selection.graph.len() as u64).max(LEAST_CLASSES);
        Self {
            selection,
            judge,
            work_limit,
            reviewed: Moment::default(),
            failed_moves: BTreeMap::new(),
        }
    }

    pub fn has_budget(&self) -> bool {
        self.selection.work < self.work_limit
    }

    /// Gives each live class a random form, users first.
    pub fn scramble(&mut self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        for class in self.selection.graph.ids().rev().chain(self.selection.graph.ids()) {
            let choice = random.usize(..self.selection.graph[class].forms.len());
            if self.selection.is_live(class) {
                self.selection.choose(class, choice);
            }
        }
    }

    /// Applies moves until none helps.
    pub fn improve(&mut self) {
        for _ in 0..MAX_PASSES {
            let before = self.selection.total();
            let live = self.selection.live_classes();
            let since = std::mem::replace(&mut self.reviewed, self.selection.now());
            live.iter().for_each(|&class| self.try_alternatives(class, since));
            for (shared, moves) in std::mem::take(&mut self.failed_moves) {
                self.try_sharing(shared, &moves);
            }
            live.iter().for_each(|&class| self.try_shedding(class, since));
            if self.selection.total() >= before {
                break;
            }
        }
    }

    /// Keeps the changes since `mark` if they save more than `margin`, and undoes them otherwise.
    pub fn conclude(&mut self, mark: Mark, margin: Cost) -> bool {
        let is_better = self.selection.total() < mark.cost - margin
            && self.judge.as_mut().is_none_or(|judge| judge.approves(&mut self.selection, mark));
        if is_better {
            self.selection.commit()
        } else {
            self.selection.undo(mark)
        }
        is_better
    }

    pub fn try_form(&mut self, class: ClassId, choice: usize, margin: Cost) {
        let mark = self.selection.mark();
        self.adopt(class, choice, None, &mut Children::new());
        self.conclude(mark, margin);
    }

    /// Whether a form, or what it reads within `depth`, was touched after `since`.
    fn is_dirty(&self, class: ClassId, choice: usize, since: Moment, depth: u32) -> bool {
        let selection = &self.selection;
        let below =
            |&child: &ClassId| self.is_dirty(child, selection.choice(child), since, depth - 1);
        selection.was_touched_since(class, since)
            || depth > 0 && selection.graph[class].forms[choice].children.iter().any(below)
    }

    fn try_alternatives(&mut self, class: ClassId, since: Moment) {
        for choice in 0..self.selection.graph[class].forms.len() {
            if choice == self.selection.choice(class)
                || !self.selection.is_live(class)
                || !self.has_budget()
                || ![choice, self.selection.choice(class)]
                    .into_iter()
                    .any(|form| self.is_dirty(class, form, since, DIRTY_DEPTH))
            {
                continue;
            }
            let mark = self.selection.mark();
            let mut revived = Children::new();
            self.adopt(class, choice, None, &mut revived);
            if !self.conclude(mark, 0) {
                for shared in revived {
                    self.failed_moves.entry(shared).or_default().push((class, choice));
                }
            }
        }
    }

    /// Pays for a dead class once, and lets each class that wanted it take it if that helps.
    fn try_sharing(&mut self, shared: ClassId, moves: &[(ClassId, usize)]) {
        let Some(&(first, first_choice)) = moves.first() else { return };
        let is_group = moves.len() <= MAX_GROUP && moves.iter().any(|&(class, _)| class != first);
        if !is_group
            || self.selection.is_live(shared)
            || !self.selection.is_live(first)
            || !self.has_budget()
        {
            return;
        }
        let mark = self.selection.mark();
        if self.adopt(first, first_choice, None, &mut Children::new())
            && self.selection.is_live(shared)
        {
            for &(class, choice) in &moves[1..] {
                let step = self.selection.mark();
                self.adopt(class, choice, None, &mut Children::new());
                if self.selection.total() > step.cost + OPERATION {
                    self.selection.undo(step);
                }
            }
        }
        self.conclude(mark, 0);
    }

    /// Moves all users of a class to forms that do without it.
    fn try_shedding(&mut self, shed: ClassId, since: Moment) {
        let state = self.selection.state(shed);
        let has_choice = |&user: &ClassId| self.selection.graph[user].forms.len() > 1;
        let is_worthwhile = state.roots == 0
            && (2..=MAX_GROUP).contains(&state.users.len())
            && self.selection.form(shed).op().is_some();
        if !is_worthwhile || !state.users.iter().all(has_choice) || !self.has_budget() {
            return;
        }
        let is_dirty = |&user: &ClassId| self.is_dirty(user, self.selection.choice(user), since, 1);
        if !state.users.iter().any(is_dirty) {
            return;
        }
        let users: SmallVec<[ClassId; 8]> = state.users.as_slice().into();
        let mark = self.selection.mark();
        for user in users {
            if !self.selection.is_live(user) || !self.selection.form(user).children.contains(&shed)
            {
                continue;
            }
            let estimate = |choice: usize| {
                (self.estimate(user, choice, &[user, shed], STEERING_DEPTH), choice)
            };
            let best = (0..self.selection.graph[user].forms.len()).map(estimate).min();
            if !best.is_some_and(|(cost, choice)| {
                cost < FORBIDDEN && self.adopt(user, choice, Some(shed), &mut Children::new())
            }) {
                break;
            }
        }
        self.conclude(mark, 0);
    }

    /// Gives `class` a form, after choosing good forms for the dead classes that it revives.
    fn adopt(
        &mut self,
        class: ClassId,
        choice: usize,
        avoided: Option<ClassId>,
        revived: &mut Children,
    ) -> bool {
        let forbidden = [class, avoided.unwrap_or(class)];
        let mut stack = Steering::new();
        self.push_operands(class, choice, STEERING_DEPTH, &mut stack);
        while let Some((next, depth)) = stack.pop() {
            let forms = &self.selection.graph[next].forms;
            if self.selection.is_live(next)
                || revived.contains(&next)
                || forms[0].children.is_empty()
            {
                continue;
            }
            revived.push(next);
            let estimate =
                |choice: usize| (self.estimate(next, choice, &forbidden, depth - 1), choice);
            let best = if forms.len() > 1 {
                (0..forms.len()).map(estimate).min().map_or(0, |(_, choice)| choice)
            } else {
                0
            };
            self.selection.work += forms.len() as u64;
            self.selection.choose(next, best);
            if depth > 1 {
                self.push_operands(next, best, depth - 1, &mut stack);
            }
        }
        self.selection.choose(class, choice)
    }

    fn push_operands(&self, class: ClassId, choice: usize, depth: u32, stack: &mut Steering) {
        for &operand in &self.selection.graph[class].forms[choice].children {
            stack.push((operand, depth));
        }
    }

    /// What a form would add if live classes stayed as they are. The recursion is `depth` deep.
    fn estimate(&self, class: ClassId, choice: usize, forbidden: &[ClassId], depth: u32) -> Cost {
        let form = &self.selection.graph[class].forms[choice];
        let of_operand = |&operand: &ClassId| {
            let forms = &self.selection.graph[operand].forms;
            match depth {
                _ if forbidden.contains(&operand) => FORBIDDEN,
                _ if self.selection.is_live(operand) => 0,
                0 => 2 * forms[0].price.alone,
                _ => (0..forms.len().min(MAX_ESTIMATED_FORMS))
                    .map(|choice| self.estimate(operand, choice, forbidden, depth - 1))
                    .min()
                    .unwrap_or(0),
            }
        };
        let own =
            if form.price.part == Part::None { form.price.alone } else { form.price.alone / 2 };
        (own + form.children.iter().map(of_operand).sum::<Cost>()).min(FORBIDDEN)
    }
}
