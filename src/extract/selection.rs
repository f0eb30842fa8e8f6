//! One form chosen for each class, with the program's cost kept up to date.
//!
//! A change touches only the classes around it, and can be undone.

use smallvec::SmallVec;

use super::candidates::{Candidates, Form};
use crate::cost::{Cost, Fusion, Price, Program, Target};
use crate::egraph::ClassId;
use crate::ir::{Function, Op};

/// What a form costs for not being the original, so that ties change nothing.
const NOVELTY: Cost = 1;
/// A search for a cycle gives up, and refuses the change, after this many classes.
const MAX_CYCLE_SEARCH: usize = 512;
/// Heights start this far apart, so that most changes need not renumber.
const HEIGHT_GAP: u32 = 8;

#[derive(Clone, Default)]
pub struct State {
    choice: u16,
    /// The live classes that read it, once for each operand.
    pub users: SmallVec<[ClassId; 4]>,
    /// How often the skeleton reads it.
    pub roots: u32,
    fusion: Fusion<ClassId>,
    pub cost: Cost,
    /// While it is live, above that of each operand.
    pub height: u32,
    /// It was live at the last commit.
    was_live: bool,
    /// The number of commits when one last touched it.
    touched_at: u32,
    is_dirty: bool,
    /// The last walk that entered it, doubled, plus one once the walk has left it.
    visit: u32,
}

/// A point to return to.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    pub cost: Cost,
}

/// A time, counted in commits. The default is before everything.
#[derive(Clone, Copy, Default)]
pub struct Moment(u32);

pub struct Selection<'a> {
    pub graph: Candidates<'a>,
    /// Counts the classes that were visited, for budgets.
    pub work: u64,
    states: Vec<State>,
    total: Cost,
    dirty: Vec<ClassId>,
    /// The classes that the changes in the log have touched.
    touched: Vec<ClassId>,
    /// Each changed class with the form that it had.
    log: Vec<(ClassId, u16)>,
    /// Links still to be added or removed, as user and operand.
    links: Vec<(ClassId, ClassId)>,
    walk: u32,
    commits: u32,
}

impl<'a> Selection<'a> {
    /// The original program.
    pub fn new(graph: Candidates<'a>, function: &Function) -> Self {
        let states = vec![State::default(); graph.len()];
        let (dirty, touched, log, links) = Default::default();
        let mut selection = Self {
            graph,
            work: 0,
            states,
            total: 0,
            dirty,
            touched,
            log,
            links,
            walk: 0,
            commits: 0,
        };
        for class in selection.graph.ids() {
            selection.states[class.index()].height = selection.highest_operand(class) + HEIGHT_GAP;
            selection.states[class.index()].fusion.chain_length = selection.chain_length(class);
        }
        let cfg = selection.graph.cfg;
        for used in function.live_uses(cfg, &function.live_values(cfg)) {
            if let Some(class) = selection.graph.class_of[function[used].value.index()] {
                selection.hold(class);
            }
        }
        selection.dirty.sort_unstable_by_key(|&class| std::cmp::Reverse(class));
        selection.commit();
        selection
    }

    /// Catches up with classes that were added to the graph.
    pub fn grow(&mut self) {
        self.states.resize_with(self.graph.len(), State::default);
    }

    pub fn state(&self, class: ClassId) -> &State {
        &self.states[class.index()]
    }

    pub fn choice(&self, class: ClassId) -> usize {
        self.state(class).choice.into()
    }

    pub fn form(&self, class: ClassId) -> &Form {
        &self.graph[class].forms[self.choice(class)]
    }

    pub fn is_live(&self, class: ClassId) -> bool {
        self.state(class).roots > 0 || !self.state(class).users.is_empty()
    }

    /// The live classes, operands first.
    pub fn live_classes(&self) -> Vec<ClassId> {
        let mut live: Vec<ClassId> =
            self.graph.ids().filter(|&class| self.is_live(class)).collect();
        live.sort_by_cached_key(|&class| self.state(class).height);
        live
    }

    pub fn total(&mut self) -> Cost {
        self.settle();
        self.total
    }

    pub fn mark(&mut self) -> Mark {
        let cost = self.total();
        if self.log.is_empty() {
            self.touched.clear();
        }
        Mark { changes: self.log.len(), cost }
    }

    /// The classes that were given another form since `mark`.
    pub fn changed_since(&self, mark: Mark) -> impl Iterator<Item = ClassId> {
        self.log[mark.changes..].iter().map(|&(class, _)| class)
    }

    pub fn undo(&mut self, mark: Mark) {
        while self.log.len() > mark.changes
            && let Some((class, choice)) = self.log.pop()
        {
            self.switch(class, choice);
        }
    }

    /// Makes the changes so far final.
    pub fn commit(&mut self) {
        self.settle();
        self.log.clear();
        while let Some(class) = self.touched.pop() {
            self.states[class.index()].was_live = self.is_live(class);
            self.states[class.index()].touched_at = self.commits;
        }
        self.commits += 1;
    }

    pub fn now(&self) -> Moment {
        Moment(self.commits)
    }

    /// Whether a move that was committed after `moment` has changed its form, users or cost.
    pub fn was_touched_since(&self, class: ClassId, moment: Moment) -> bool {
        self.state(class).touched_at >= moment.0
    }

    /// Whether a live class was dead at the last commit.
    pub fn was_revived(&self, class: ClassId) -> bool {
        !self.state(class).was_live
    }

    /// Gives `class` another of its forms, unless that would make a cycle.
    pub fn choose(&mut self, class: ClassId, choice: usize) -> bool {
        if choice != self.choice(class) {
            if self.is_live(class) && self.makes_cycle(class, choice) {
                return false;
            }
            self.log.push((class, self.state(class).choice));
            self.switch(class, choice as u16);
        }
        true
    }

    /// Records that the skeleton reads a class.
    fn hold(&mut self, class: ClassId) {
        let was_live = self.is_live(class);
        self.states[class.index()].roots += 1;
        self.touch(class);
        if !was_live {
            self.link_operands(class);
        }
    }

    fn switch(&mut self, class: ClassId, choice: u16) {
        let old = std::mem::replace(&mut self.states[class.index()].choice, choice);
        if self.is_live(class) {
            // Linking first spares the operands that both forms have.
            self.link_operands(class);
            self.unlink_operands(class, old.into());
            self.touch(class);
            self.touch_users(class);
        }
    }

    fn queue_links(&mut self, user: ClassId, choice: usize) {
        let operands = self.graph[user].forms[choice].children.iter();
        self.links.extend(operands.map(|&operand| (user, operand)));
    }

    fn link_operands(&mut self, class: ClassId) {
        let mut linked: SmallVec<[ClassId; 16]> = smallvec::smallvec![class];
        self.queue_links(class, self.choice(class));
        while let Some((user, operand)) = self.links.pop() {
            if !self.is_live(operand) {
                self.queue_links(operand, self.choice(operand));
                linked.push(operand);
            }
            self.states[operand.index()].users.push(user);
            self.touch(operand);
        }
        // Raising a class raises its users in turn.
        while let Some(class) = linked.pop() {
            let floor = self.highest_operand(class);
            if floor >= self.state(class).height {
                self.work += 1;
                self.states[class.index()].height = floor + 1;
                linked.extend(self.state(class).users.iter().copied());
            }
        }
    }

    fn unlink_operands(&mut self, class: ClassId, choice: usize) {
        self.queue_links(class, choice);
        while let Some((user, operand)) = self.links.pop() {
            let users = &mut self.states[operand.index()].users;
            if let Some(at) = users.iter().rposition(|&other| other == user) {
                self.work += (users.len() - at) as u64 / 16;
                users.swap_remove(at);
            }
            self.touch(operand);
            if !self.is_live(operand) {
                self.queue_links(operand, self.choice(operand));
            }
        }
    }

    fn highest_operand(&self, class: ClassId) -> u32 {
        self.form(class).children.iter().map(|&child| self.state(child).height).max().unwrap_or(0)
    }

    /// Whether the operands of a form lead back to `class`, or in a circle among dead classes.
    fn makes_cycle(&mut self, class: ClassId, choice: usize) -> bool {
        self.walk += 1;
        let (entered, left, floor) = (2 * self.walk, 2 * self.walk + 1, self.state(class).height);
        self.states[class.index()].visit = entered;
        let operands = self.graph[class].forms[choice].children.iter();
        let mut stack: SmallVec<[(ClassId, bool); 32]> =
            operands.map(|&operand| (operand, false)).collect();
        for _ in 0..2 * MAX_CYCLE_SEARCH {
            let Some((next, is_leaving)) = stack.pop() else { return false };
            self.work += 1;
            let state = self.state(next);
            if is_leaving {
                self.states[next.index()].visit = left;
            } else if state.visit == entered {
                return true;
            } else if state.visit != left && (state.height > floor || !self.is_live(next)) {
                self.states[next.index()].visit = entered;
                stack.push((next, true));
                stack.extend(self.form(next).children.iter().map(|&operand| (operand, false)));
            }
        }
        true
    }

    fn touch(&mut self, class: ClassId) {
        if !std::mem::replace(&mut self.states[class.index()].is_dirty, true) {
            self.dirty.push(class);
        }
    }

    fn touch_users(&mut self, class: ClassId) {
        for at in 0..self.state(class).users.len() {
            self.touch(self.state(class).users[at]);
        }
    }

    /// Brings the fusions and costs of the touched classes up to date.
    fn settle(&mut self) {
        while let Some(class) = self.dirty.pop() {
            self.work += 1;
            self.touched.push(class);
            self.states[class.index()].is_dirty = false;
            let is_live = self.is_live(class);
            let fused = if is_live { self.fused_operand(class) } else { None };
            let was_fused = std::mem::replace(&mut self.states[class.index()].fusion.fused, fused);
            if was_fused != fused {
                was_fused.into_iter().chain(fused).for_each(|operand| self.touch(operand));
            }
            let offer = if is_live { self.offer(class) } else { Default::default() };
            if std::mem::replace(&mut self.states[class.index()].fusion.offer, offer) != offer {
                self.touch_users(class);
            }
            let novelty = if self.form(class).is_original { 0 } else { NOVELTY };
            let cost = if is_live { self.cost_of(class) + novelty } else { 0 };
            self.total += cost - std::mem::replace(&mut self.states[class.index()].cost, cost);
        }
    }
}

impl Program for Selection<'_> {
    type Id = ClassId;

    fn target(&self) -> &Target {
        self.graph.target
    }

    fn op(&self, class: ClassId) -> Option<Op> {
        self.form(class).op()
    }

    fn price(&self, class: ClassId) -> &Price {
        &self.form(class).price
    }

    fn operands(&self, class: ClassId) -> &[ClassId] {
        &self.form(class).children
    }

    fn users(&self, class: ClassId) -> &[ClassId] {
        &self.state(class).users
    }

    fn is_root(&self, class: ClassId) -> bool {
        self.state(class).roots > 0
    }

    fn fusion(&self, class: ClassId) -> &Fusion<ClassId> {
        &self.state(class).fusion
    }
}
