//! The sums and products under some lanes, matched up in lockstep, and ways to cut them.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::polynomial::Ring;
use crate::egraph::{self, ClassId};
use crate::extract::Selection;
use crate::ir::{Flags, Op, Ty, is_splat};

/// The most places that a window has. A cut through it is a mask of those that are opened.
pub const MAX_PLACES: usize = 56;
pub type Cut = u64;

/// How many places the cuts by rule open. Each size costs a plan, and those between add little.
const EXCLUSIVE_CUTS: [u32; 5] = [3, 4, 9, 14, 32];
/// The same for cuts that also open what others read. That work stays, so only small ones pay.
const SHARED_CUTS: [u32; 2] = [3, 5];
/// A random cut opens fewer places than this, each with these odds in 256.
const RANDOM_CUT_SIZE: u32 = 10;
const ODDS_IF_EXCLUSIVE: u8 = 180;
const ODDS_IF_SHARED: u8 = 70;

/// One class for each lane.
pub type Lanes = SmallVec<[ClassId; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Add,
    Subtract,
    Multiply,
    Negate,
    ShiftLeft,
    Reciprocal,
}

struct Place {
    lanes: Lanes,
    /// What it computes from which places, if it can be opened. A single operand is given twice.
    operation: Option<(Kind, [usize; 2])>,
    /// The first place that reads it.
    parent: usize,
    /// Nothing outside the window needs it.
    is_exclusive: bool,
}

pub struct Window {
    pub ring: Ring,
    /// Breadth first from the root.
    places: Vec<Place>,
}

/// The operation of a class, if regrouping may open it.
pub fn kind_of(selection: &Selection<'_>, class: ClassId) -> Option<Kind> {
    let form = selection.form(class);
    let egraph::Term::Op { op, flags, .. } = form.term else { return None };
    let is_loose = flags == Flags::FAST && selection.graph[class].ty != Ty::F16;
    Some(match op {
        _ if !is_loose => return None,
        Op::FAdd | Op::IAdd => Kind::Add,
        Op::FSub | Op::ISub => Kind::Subtract,
        Op::FMul | Op::IMul => Kind::Multiply,
        Op::FNeg | Op::INeg => Kind::Negate,
        Op::FRcp => Kind::Reciprocal,
        Op::Shl
            if selection.graph[form.children[1]].constant?.bits
                < selection.graph[class].ty.width().into() =>
        {
            Kind::ShiftLeft
        }
        _ => return None,
    })
}

pub fn can_open(selection: &Selection<'_>, class: ClassId) -> bool {
    kind_of(selection, class).is_some()
}

/// How well two classes would serve as the same operand in two lanes.
fn likeness(selection: &Selection<'_>, a: ClassId, b: ClassId) -> u32 {
    let (first, second) = (selection.form(a), selection.form(b));
    let shares_operand = first.children.iter().any(|child| second.children.contains(child));
    let is_constant = |class: ClassId| selection.graph[class].constant.is_some();
    match (first.op(), second.op()) {
        _ if a == b => 8,
        _ if is_constant(a) != is_constant(b) => 0,
        (x, y) if x == y => 2 + u32::from(shares_operand) + u32::from(a.0.abs_diff(b.0) < 4),
        _ => 1,
    }
}

impl Window {
    pub fn new(selection: &Selection<'_>, root: &[ClassId]) -> Self {
        let mut places = Vec::with_capacity(MAX_PLACES);
        let lanes = Lanes::from_slice(root);
        places.push(Place { lanes, operation: None, parent: 0, is_exclusive: true });
        let mut at = 0;
        while at < places.len() && places.len() + 2 <= MAX_PLACES {
            if let Some((kind, operands)) = operands_of(selection, &places[at].lanes) {
                let place_of = |lanes: Lanes| {
                    let is_same =
                        |place: &Place| place.lanes[0] == lanes[0] && place.lanes == lanes;
                    places.iter().position(is_same).unwrap_or_else(|| {
                        places.push(Place {
                            lanes,
                            operation: None,
                            parent: at,
                            is_exclusive: false,
                        });
                        places.len() - 1
                    })
                };
                let operands = operands.map(place_of);
                places[at].operation = Some((kind, operands));
            }
            at += 1;
        }
        let mut window = Self { ring: Ring(selection.graph[root[0]].ty), places };
        window.find_exclusive(selection);
        window
    }

    fn find_exclusive(&mut self, selection: &Selection<'_>) {
        let mut replaced: SmallVec<[ClassId; 32]> = SmallVec::from_slice(self.lanes(0));
        // A place that two others read may come before the second of them.
        for _ in 0..2 {
            let known = replaced.len();
            for at in 1..self.places.len() {
                let place = &self.places[at];
                let is_private = |&lane: &ClassId| match selection.state(lane) {
                    state if state.roots > 0 => false,
                    state if state.users.len() == 1 => self.places[place.parent].is_exclusive,
                    state => state.users.iter().all(|user| replaced.contains(user)),
                };
                if !place.is_exclusive
                    && place.operation.is_some()
                    && place.lanes.iter().all(is_private)
                {
                    replaced.extend_from_slice(&place.lanes);
                    self.places[at].is_exclusive = true;
                }
            }
            if replaced.len() == known {
                break;
            }
        }
    }

    /// Differs, but for a rare collision, whenever the window or its surroundings do.
    pub fn fingerprint(&self, selection: &Selection<'_>) -> u64 {
        let mut hasher = FxHasher::default();
        let users = &selection.state(self.lanes(0)[0]).users;
        users.iter().fold(0, |all, user| all ^ user.0).hash(&mut hasher);
        for place in &self.places {
            (&place.lanes, selection.choice(place.lanes[0]), place.is_exclusive).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// What a place computes from which places, if `cut` opens it.
    pub fn opened(&self, place: usize, cut: Cut) -> Option<(Kind, [usize; 2])> {
        self.places[place].operation.filter(|_| cut >> place & 1 != 0)
    }

    pub fn lanes(&self, place: usize) -> &Lanes {
        &self.places[place].lanes
    }

    /// The cut that opens the root, and then each place that `wants` and whose parent is open.
    fn cut(&self, mut wants: impl FnMut(usize, &Place) -> bool) -> Cut {
        let mut cut: Cut = 1;
        for (at, place) in self.places.iter().enumerate().skip(1) {
            // Parents come in order, so none of the rest has an open one.
            if cut >> place.parent == 0 {
                break;
            }
            let is_reached = place.operation.is_some() && cut >> place.parent & 1 != 0;
            cut |= Cut::from(is_reached && wants(at, place)) << at;
        }
        cut
    }

    /// The cuts to try, small ones first: some by rule, and `extra` at random.
    pub fn cuts(&self, extra: u32, random: &mut fastrand::Rng) -> Vec<Cut> {
        let kind = |place: &Place| place.operation.as_ref().map(|(kind, _)| *kind);
        let is_sum = |place: &Place| matches!(kind(place), Some(Kind::Add | Kind::Subtract));
        let first = |count: u32, shared_too: bool| {
            let mut opened = 1;
            self.cut(|_, place| {
                (shared_too || place.is_exclusive) && opened < count && (opened += 1, true).1
            })
        };
        let mut cuts: Vec<Cut> = EXCLUSIVE_CUTS.map(|count| first(count, false)).into();
        cuts.extend(SHARED_CUTS.map(|count| first(count, true)));
        // Sums of products, with nothing multiplied out.
        cuts.push(self.cut(|_, place| {
            place.is_exclusive
                && !(is_sum(place) && kind(&self.places[place.parent]) == Some(Kind::Multiply))
        }));
        for _ in 0..extra {
            let mut left = random.u32(1..RANDOM_CUT_SIZE);
            let mut wants = |place: &Place| {
                left > 0
                    && random.u8(..)
                        < if place.is_exclusive { ODDS_IF_EXCLUSIVE } else { ODDS_IF_SHARED }
                    && (left -= 1, true).1
            };
            cuts.push(self.cut(|_, place| wants(place)));
        }
        cuts.retain(|&cut| cut != 1);
        cuts.sort_unstable_by_key(|&cut| (cut.count_ones(), cut));
        cuts.dedup();
        cuts
    }

    /// The cut that opens what only the root needs, down to and including `shared`.
    pub fn cut_through(&self, shared: &[ClassId]) -> Cut {
        let holds = |place: &Place| place.lanes.iter().any(|lane| shared.contains(lane));
        let mut leads: Cut = 0;
        for (at, place) in self.places.iter().enumerate().rev() {
            let operands = place.operation.iter().flat_map(|(_, operands)| operands);
            leads |= Cut::from(
                holds(place) || operands.copied().any(|operand| leads >> operand & 1 != 0),
            ) << at;
        }
        self.cut(|at, place| leads >> at & 1 != 0 && (place.is_exclusive || holds(place)))
    }

    /// The classes that nothing needs once the root is replaced.
    pub fn replaced(&self, cut: Cut) -> SmallVec<[ClassId; 16]> {
        let mut replaced = SmallVec::new();
        for (at, place) in self.places.iter().enumerate().take_while(|(at, _)| cut >> at != 0) {
            if cut >> at & 1 != 0 && place.is_exclusive {
                let distinct = if is_splat(&place.lanes) { 1 } else { place.lanes.len() };
                replaced.extend(place.lanes[..distinct].iter().copied());
            }
        }
        replaced
    }
}

/// The common operation of `lanes`, and their operands side by side.
fn operands_of(selection: &Selection<'_>, lanes: &[ClassId]) -> Option<(Kind, [Lanes; 2])> {
    let pair = |lane: ClassId| {
        let children = &selection.form(lane).children;
        [children[0], children[children.len() - 1]]
    };
    let (kind, model) = (kind_of(selection, lanes[0])?, pair(lanes[0]));
    let mut operands = model.map(|operand| Lanes::from_elem(operand, 1));
    for &lane in &lanes[1..] {
        kind_of(selection, lane).filter(|&other| other == kind)?;
        let [mut left, mut right] = pair(lane);
        if kind == Kind::ShiftLeft && right != model[1] {
            return None;
        }
        let fit = |a: ClassId, b: ClassId| {
            likeness(selection, model[0], a) + likeness(selection, model[1], b)
        };
        if matches!(kind, Kind::Add | Kind::Multiply) && fit(right, left) > fit(left, right) {
            (left, right) = (right, left);
        }
        operands[0].push(left);
        operands[1].push(right);
    }
    Some((kind, operands))
}
