//! Runs the original and the current program on the samples, one class at a time and on demand.

use std::rc::Rc;

use smallvec::SmallVec;

use super::samples::{self, Samples, Spares};
use crate::egraph::{ClassId, Term};
use crate::extract::Form;
use crate::extract::Selection;
use crate::facts::{self, Facts, Relation};

/// Which program is evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    /// The original, at double precision.
    Precise,
    Original,
    Current,
}

/// A class's samples, and its range as its form and operands give it.
#[derive(Clone)]
pub struct Outcome {
    pub samples: Samples,
    pub facts: Facts,
}

impl Outcome {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.facts == other.facts && samples::are_same(&self.samples, &other.samples)
    }
}

#[derive(Default)]
pub struct Runs {
    /// By class and run.
    known: Vec<[Option<Outcome>; 3]>,
    /// The classes whose current outcome was set since the last commit, with what they had.
    log: Vec<(ClassId, Option<Outcome>)>,
    /// How many current outcomes were evaluated since the last trim. They pay for the next one.
    evaluated: usize,
    spares: Spares,
}

/// Whether samples go through this form of a class, rather than start afresh there.
pub fn is_followed(selection: &Selection<'_>, class: ClassId, form: &Form) -> bool {
    let ty = selection.graph[class].ty;
    match form.term {
        Term::Op { op, .. } => samples::is_followed(op, ty, selection.graph[form.children[0]].ty),
        Term::Refine => true,
        Term::Const(_) | Term::Leaf(_) => false,
    }
}

impl Runs {
    fn get(&self, class: ClassId, run: Run) -> Option<&Outcome> {
        self.known.get(class.index())?[run as usize].as_ref()
    }

    fn slots(&mut self, class: ClassId) -> &mut [Option<Outcome>; 3] {
        if self.known.len() <= class.index() {
            self.known.resize_with(class.index() + 1, Default::default);
        }
        &mut self.known[class.index()]
    }

    /// Gives a leaf its samples for all runs, unless it has some.
    pub fn suppose(&mut self, leaf: ClassId, outcome: &Outcome) {
        for slot in self.slots(leaf) {
            slot.get_or_insert_with(|| outcome.clone());
        }
    }

    /// Evaluates a class of the current program again, and tells whether that changed anything.
    pub fn refresh(&mut self, selection: &Selection<'_>, class: ClassId) -> (Outcome, bool) {
        let old = self.slots(class)[Run::Current as usize].take();
        self.log.push((class, old.clone()));
        let new = self.outcome(selection, class, Run::Current);
        let is_changed = old.is_none_or(|old| !old.is_same_as(&new));
        (new, is_changed)
    }

    /// How many current outcomes were set since the last commit.
    pub fn changes(&self) -> usize {
        self.log.len()
    }

    pub fn forget_current(&mut self) {
        self.known.iter_mut().for_each(|slots| slots[Run::Current as usize] = None);
    }

    /// Now and then frees the samples of dead operations, which can be computed again.
    pub fn trim(&mut self, selection: &Selection<'_>) {
        if self.evaluated < self.known.len() {
            return;
        }
        self.evaluated = 0;
        for (class, slots) in selection.graph.ids().zip(&mut self.known) {
            if !selection.is_live(class) && !selection.graph[class].forms[0].children.is_empty() {
                *slots = Default::default();
            }
        }
    }

    pub fn commit(&mut self) {
        for replaced in self.log.drain(..).filter_map(|(_, old)| old) {
            self.spares.keep(replaced.samples);
        }
    }

    pub fn undo(&mut self) {
        for (class, old) in self.log.drain(..).rev() {
            let slot = &mut self.known[class.index()][Run::Current as usize];
            if let Some(refused) = std::mem::replace(slot, old) {
                self.spares.keep(refused.samples);
            }
        }
    }

    /// Evaluates a class, and first whichever operands are not known.
    pub fn outcome(&mut self, selection: &Selection<'_>, root: ClassId, run: Run) -> Outcome {
        let mut stack: SmallVec<[ClassId; 16]> = SmallVec::from_elem(root, 1);
        loop {
            let class = stack[stack.len() - 1];
            if let Some(known) = self.get(class, run) {
                if stack.len() == 1 {
                    return known.clone();
                }
                stack.pop();
                continue;
            }
            let original = &selection.graph[class].forms[0];
            let form = if run == Run::Current { selection.form(class) } else { original };
            let children: &[ClassId] =
                if is_followed(selection, class, form) { &form.children } else { &[] };
            let waiting = stack.len();
            stack.extend(children.iter().copied().filter(|&child| self.get(child, run).is_none()));
            if stack.len() == waiting {
                self.evaluate(selection, class, form, children, run);
                self.log.extend((run == Run::Current && class != root).then_some((class, None)));
            }
        }
    }

    fn evaluate(
        &mut self,
        selection: &Selection<'_>,
        class: ClassId,
        form: &Form,
        children: &[ClassId],
        run: Run,
    ) {
        // An original form on unchanged operands gives the same in both rounded runs.
        let is_unchanged = |&child: &ClassId| {
            let both = self.get(child, Run::Original).zip(self.get(child, run));
            both.is_some_and(|(a, b)| Rc::ptr_eq(&a.samples, &b.samples) && a.facts == b.facts)
        };
        let is_original = run != Run::Current || selection.choice(class) == 0;
        let is_shared = is_original
            && (children.is_empty() || run == Run::Current && children.iter().all(is_unchanged));
        let outcome = match self.get(class, Run::Original).filter(|_| is_shared) {
            Some(original) => original.clone(),
            None => self.compute(selection, class, form, children, run),
        };
        self.evaluated += usize::from(run == Run::Current);
        if is_shared {
            self.slots(class)[Run::Original as usize] = Some(outcome.clone());
        }
        self.slots(class)[run as usize] = Some(outcome);
    }

    fn compute(
        &mut self,
        selection: &Selection<'_>,
        class: ClassId,
        form: &Form,
        children: &[ClassId],
        run: Run,
    ) -> Outcome {
        let mut facts = selection.graph[class].facts;
        let known = |child: &ClassId| self.known[child.index()][run as usize].as_ref();
        let operands: SmallVec<[&Outcome; 4]> = children.iter().filter_map(known).collect();
        let samples = match (form.term, &operands[..]) {
            (Term::Const(constant), _) => samples::constant(constant),
            (Term::Op { op, flags, .. }, [_, ..]) => {
                if run != Run::Precise {
                    let ranges: SmallVec<[Facts; 4]> = operands.iter().map(|of| of.facts).collect();
                    let relation = Relation::by_identity(children);
                    facts = facts::transfer(op, facts.ty(), flags, &ranges, relation);
                }
                let typed: SmallVec<[_; 4]> =
                    operands.iter().map(|of| (of.facts.ty(), &of.samples)).collect();
                let is_precise = run == Run::Precise;
                self.spares.filled(|out| samples::apply(op, facts.ty(), &typed, is_precise, out))
            }
            (Term::Refine, &[only]) => return only.clone(),
            _ => samples::draw(&facts, class.0.into()),
        };
        Outcome { samples, facts }
    }
}
