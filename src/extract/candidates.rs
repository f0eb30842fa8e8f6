//! The forms that each class may take, priced, and limited to those that are available.
//!
//! Each class has a level: the first point at which its original form can be
//! computed. That dominates all its uses. A form is allowed only if its own
//! level is no later, so whatever is chosen can be computed where it is needed.

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::veto::{Veto, Vetoes};
use crate::cost::{Cost, Operand, Price, Target};
use crate::egraph::{ClassId, Member, Saturated, Term};
use crate::facts::Facts;
use crate::ir::{Cfg, Const, Flags, Function, Op, Point, Ty};
use crate::rules::RuleId;

/// Levels that have not settled after this many sweeps stay later than they need be.
const MAX_LEVEL_SWEEPS: usize = 8;

pub type Children = SmallVec<[ClassId; 4]>;

/// One way to compute a class.
#[derive(Clone, Debug)]
pub struct Form {
    pub term: Term,
    pub children: Children,
    pub rule: Option<RuleId>,
    pub is_original: bool,
    pub price: Price,
}

impl Form {
    pub fn op(&self) -> Option<Op> {
        match self.term {
            Term::Op { op, .. } => Some(op),
            _ => None,
        }
    }
}

pub struct Class {
    pub ty: Ty,
    pub facts: Facts,
    pub constant: Option<Const>,
    pub is_leaf: bool,
    /// The first is the one to start from.
    pub forms: SmallVec<[Form; 1]>,
    level: Point,
}

pub struct Candidates<'a> {
    pub target: &'a Target,
    pub cfg: &'a Cfg,
    pub class_of: &'a [Option<ClassId>],
    /// Each member that is no form, by its class and its position there.
    pub vetoed: Vec<(ClassId, usize, Veto)>,
    classes: Vec<Class>,
    /// The class of each form, once [`Self::build_index`] has run.
    index: FxHashMap<(Term, Ty, Children), ClassId>,
}

impl<'a> Candidates<'a> {
    pub fn new(
        function: &Function,
        cfg: &'a Cfg,
        saturated: &'a Saturated,
        target: &'a Target,
    ) -> Self {
        let describe = |class: &crate::egraph::Class| {
            let constant = class.members.iter().find_map(|member| match member.term {
                Term::Const(constant) => Some(constant),
                _ => None,
            });
            let is_leaf =
                class.members.first().is_some_and(|first| matches!(first.term, Term::Leaf(_)));
            Class {
                ty: class.ty,
                facts: class.facts,
                constant,
                is_leaf,
                forms: SmallVec::new(),
                level: Point::default(),
            }
        };
        let classes = saturated.classes.iter().map(describe).collect();
        let mut graph = Self {
            target,
            cfg,
            class_of: &saturated.class_of,
            classes,
            vetoed: Vec::new(),
            index: FxHashMap::default(),
        };
        let starts = graph.settle_levels(function, saturated);
        let (vetoes, mut vetoed) = (Vetoes::new(function, saturated, target), Vec::new());
        for ((class, start), id) in saturated.classes.iter().zip(starts).zip((0..).map(ClassId)) {
            let mut is_allowed = |&(at, member): &(usize, &Member)| {
                let is_late =
                    || !cfg.precedes(graph.member_level(function, member), graph[id].level);
                let veto =
                    vetoes.against(id, member).or_else(|| is_late().then_some(Veto::Unavailable));
                vetoed.extend(veto.map(|veto| (id, at, veto)));
                veto.is_none()
            };
            let others = class.members.iter().enumerate();
            let others = others.filter(|it| it.0 != start && is_allowed(it)).map(|it| it.1);
            let form = |member: &Member| Form {
                term: member.term,
                children: Children::from_slice(&member.children),
                rule: member.rule,
                is_original: member.rule.is_none() && member.term != Term::Refine,
                price: graph.price(id, member.term, &member.children),
            };
            let forms = class.members.get(start).into_iter().chain(others).map(form).collect();
            graph.classes[id.index()].forms = forms;
        }
        Self { vetoed, ..graph }
    }

    /// Sets the levels, and gives the member that each class starts from.
    fn settle_levels(&mut self, function: &Function, saturated: &Saturated) -> Vec<usize> {
        let mut starts = vec![0; saturated.classes.len()];
        for (at, class) in saturated.classes.iter().enumerate() {
            self.classes[at].level = class
                .members
                .first()
                .map_or(Point::default(), |first| self.member_level(function, first));
        }
        // Where the input had two forms, the oldest may be unavailable at the other's uses.
        // A strictly earlier form cannot depend on the class, so taking it makes no cycle.
        let mut changed = true;
        for _ in 0..MAX_LEVEL_SWEEPS {
            if !std::mem::take(&mut changed) {
                break;
            }
            for (at, class) in saturated.classes.iter().enumerate() {
                let level_of = |index: usize| self.member_level(function, &class.members[index]);
                let members = 0..class.members.len();
                let Some(mut level) = members.contains(&starts[at]).then(|| level_of(starts[at]))
                else {
                    continue;
                };
                let is_too_late = |index: usize| {
                    class.members[index].rule.is_none()
                        && class.members[index].term != Term::Refine
                        && !self.cfg.precedes(level, level_of(index))
                };
                if members.len() > 1
                    && members.clone().any(is_too_late)
                    && let Some(earliest) = members.min_by_key(|&index| self.rank(level_of(index)))
                    && self.rank(level_of(earliest)) < self.rank(level)
                {
                    (starts[at], level) = (earliest, level_of(earliest));
                }
                changed |= std::mem::replace(&mut self.classes[at].level, level) != level;
            }
        }
        starts
    }

    fn rank(&self, point: Point) -> (u32, u32) {
        (self.cfg.preorder(point.block), point.index)
    }

    fn member_level(&self, function: &Function, member: &Member) -> Point {
        let own = match member.term {
            Term::Leaf(value) => function.as_leaf(value).map(|leaf| leaf.at),
            Term::Op { pin, .. } => pin.map(Point::start_of),
            Term::Const(_) | Term::Refine => None,
        };
        self.latest(&member.children, own.unwrap_or_default())
    }

    fn latest(&self, children: &[ClassId], own: Point) -> Point {
        let later = |a: Point, b: Point| if self.rank(b) > self.rank(a) { b } else { a };
        children.iter().map(|&child| self[child].level).fold(own, later)
    }

    /// Lets later look-ups find the forms that saturation gave.
    pub fn build_index(&mut self) {
        self.index.reserve(2 * self.classes.len());
        for (class, id) in self.classes.iter().zip((0..).map(ClassId)) {
            for form in class.forms.iter().filter(|form| form.term != Term::Refine) {
                self.index.entry(key(form.term, class.ty, &form.children)).or_insert(id);
            }
        }
    }

    /// The class of an undecorated operation.
    pub fn find(&self, op: Op, ty: Ty, children: &[ClassId]) -> Option<ClassId> {
        self.index.get(&key(plain(op), ty, children)).copied()
    }

    pub fn position(&self, class: ClassId, term: Term, children: &[ClassId]) -> Option<usize> {
        let commutes = matches!(term, Term::Op { op, .. } if op.commutes());
        let is_swapped = |known: &[ClassId]| {
            (known[0], known[1]) == (children[1], children[0]) && known[2..] == children[2..]
        };
        self[class].forms.iter().position(|form| {
            form.term == term
                && (form.children[..] == *children || commutes && is_swapped(&form.children))
        })
    }

    /// The class that has this form, made if there is none.
    pub fn class_with(
        &mut self,
        term: Term,
        children: &[ClassId],
        facts: impl FnOnce(&Self) -> Facts,
        ty: Ty,
    ) -> ClassId {
        let next = ClassId::new(self.classes.len());
        let id = *self.index.entry(key(term, ty, children)).or_insert(next);
        if id == next {
            let constant = if let Term::Const(constant) = term { Some(constant) } else { None };
            let (facts, level) = (facts(self), self.latest(children, Point::default()));
            self.classes.push(Class {
                ty,
                facts,
                constant,
                is_leaf: false,
                forms: SmallVec::new(),
                level,
            });
            self.add_form(id, term, Children::from_slice(children));
        }
        id
    }

    /// Adds a form, if it is available wherever the class is used. Look-ups do not
    /// find it, since the class may be less defined than the form.
    pub fn add_form(&mut self, class: ClassId, term: Term, children: Children) -> Option<usize> {
        if !self.cfg.precedes(self.latest(&children, Point::default()), self[class].level) {
            return None;
        }
        let price = self.price(class, term, &children);
        let forms = &mut self.classes[class.index()].forms;
        forms.push(Form {
            term,
            children,
            rule: None,
            is_original: matches!(term, Term::Const(_)),
            price,
        });
        Some(forms.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = ClassId> + use<> {
        (0..self.classes.len()).map(ClassId::new)
    }

    /// `cost` as it counts for this class, given the loops that it cannot leave.
    pub fn weigh(&self, class: ClassId, cost: Cost) -> Cost {
        self.target.weigh(cost, self.cfg.loop_depth(self[class].level.block))
    }

    fn price(&self, class: ClassId, term: Term, children: &[ClassId]) -> Price {
        let Term::Op { op, flags, .. } = term else { return Price::default() };
        let operand =
            |id: ClassId| Operand::new(&self[id].facts, self[id].constant, self[id].is_leaf);
        let args: SmallVec<[Operand; 4]> = children.iter().copied().map(operand).collect();
        let depth = self.cfg.loop_depth(self[class].level.block);
        Price::of(self.target, (op, flags), operand(class), &args, depth)
    }
}

/// An operation with all permissions, which may run anywhere.
pub fn plain(op: Op) -> Term {
    Term::Op { op, flags: Flags::FAST, pin: None }
}

fn key(term: Term, ty: Ty, children: &[ClassId]) -> (Term, Ty, Children) {
    let mut children = Children::from_slice(children);
    if matches!(term, Term::Op { op, .. } if op.commutes()) && children[0] > children[1] {
        children.swap(0, 1);
    }
    (term, ty, children)
}

impl Index<ClassId> for Candidates<'_> {
    type Output = Class;

    fn index(&self, id: ClassId) -> &Class {
        &self.classes[id.index()]
    }
}
