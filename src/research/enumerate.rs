//! Terms from the smallest up, grouped by their values at test points.
//!
//! Only the first term of each group becomes an operand of larger ones. The
//! equalities that this leaves out follow from the others by congruence.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::space::Space;
use super::tree::{Tree, apply};
use crate::cost::Target;
use crate::ir::{Const, Family, Op, Slot, Ty};

/// The first term of a group, with its value at each point.
pub struct Representative {
    pub tree: Tree,
    pub values: Vec<Option<Const>>,
}

/// The size of a representative, and its index among those of that size.
type Place = (usize, usize);

/// What a term seems to equal.
enum Match {
    Representative(Place),
    Constant(Const),
}

pub struct Enumerator<'a> {
    space: &'a Space,
    /// By size.
    levels: Vec<Vec<Representative>>,
    counts: Vec<Representative>,
    /// A hash of each group's values, with the place of its representative.
    groups: FxHashMap<u64, Place>,
    points: usize,
}

fn fingerprint(ty: Ty, values: &[Option<Const>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    ty.hash(&mut hasher);
    values.iter().for_each(|value| value.map(|value| value.bits).hash(&mut hasher));
    hasher.finish()
}

fn is_count(op: Op, position: usize) -> bool {
    matches!(op.family(), Family::Shift | Family::Bitfield) && op.operands()[position] != Slot::Same
}

impl<'a> Enumerator<'a> {
    /// Starts from variables of `types` and the constants of `space`.
    pub fn new(space: &'a Space, types: &[Ty], points: &[Vec<Const>]) -> Self {
        let leaf = |tree: Tree| {
            let values = points.iter().map(|point| tree.value(point)).collect();
            Representative { tree, values }
        };
        let constants = space.constants.iter().map(|&value| Tree::Const(value));
        let variables = types.iter().enumerate().map(|(index, &ty)| Tree::Variable(index, ty));
        let leaves: Vec<Representative> = constants.chain(variables).map(leaf).collect();
        let group = |(index, leaf): (usize, &Representative)| {
            (fingerprint(leaf.tree.ty(), &leaf.values), (0, index))
        };
        let groups = leaves.iter().enumerate().map(group).collect();
        let counts = space.counts.iter().map(|&count| leaf(Tree::Const(Const::i32(count))));
        Self { space, levels: vec![leaves], counts: counts.collect(), groups, points: points.len() }
    }

    pub fn representatives(&self) -> impl Iterator<Item = &Representative> {
        self.levels.iter().flatten()
    }

    /// The number of terms of the next size, or some number above `limit`.
    pub fn count_next(&self, limit: usize) -> usize {
        let mut count = 0;
        self.visit_next(|_, _, _| {
            count += 1;
            count <= limit
        });
        count
    }

    /// Visits each operation on representatives that has the next size and is not constant,
    /// until `visit` returns false.
    pub fn visit_next(&self, mut visit: impl FnMut(Op, Ty, &[&Representative]) -> bool) {
        self.space.ops.iter().all(|&op| {
            self.fill(op, self.levels.len() - 1, &mut Vec::new(), &mut |args| {
                let types: SmallVec<[Ty; 4]> = args.iter().map(|arg| arg.tree.ty()).collect();
                let is_constant = args.iter().all(|arg| matches!(arg.tree, Tree::Const(_)));
                if is_constant || op.commutes() && args[0].tree > args[1].tree {
                    return true;
                }
                let inferred = op.infer(&types);
                let results = inferred.as_ref().map_or(&self.space.types[..], std::slice::from_ref);
                results.iter().all(|&ty| !op.accepts(ty, &types) || visit(op, ty, args))
            })
        });
    }

    /// Chooses the remaining operands, with `size` operations among them.
    fn fill<'b>(
        &'b self,
        op: Op,
        size: usize,
        args: &mut Vec<&'b Representative>,
        visit: &mut dyn FnMut(&[&Representative]) -> bool,
    ) -> bool {
        let (slots, position) = (op.operands(), args.len());
        let Some(&slot) = slots.get(position) else { return visit(args) };
        let like = slots[..position].iter().position(|&earlier| earlier == slot);
        let like = like.map(|earlier| args[earlier].tree.ty());
        let fits = |ty: Ty| {
            like.is_none_or(|like| like == ty)
                && if slot == Slot::Same { op.result().admits(ty) } else { slot.admits(ty) }
        };
        // The last operand takes all the operations that are left.
        let least = if position + 1 == slots.len() { size } else { 0 };
        for taken in least..=size {
            let choices = match is_count(op, position) {
                true if taken > 0 => break,
                true => &self.counts,
                false => &self.levels[taken],
            };
            for choice in choices.iter().filter(|choice| fits(choice.tree.ty())) {
                args.push(choice);
                if !self.fill(op, size - taken, args, visit) {
                    return false;
                }
                args.pop();
            }
        }
        true
    }

    /// Adds the terms of the next size. Returns those that seem to equal an earlier one or a
    /// constant, each with that. With a target, the cheapest of a new group stands for it.
    pub fn grow(&mut self, target: Option<&Target>) -> Vec<(Tree, Tree)> {
        let size = self.levels.len();
        let mut groups = self.groups.clone();
        let mut level: Vec<Representative> = Vec::new();
        let mut equal: Vec<(Tree, Match)> = Vec::new();
        self.visit_next(|op, ty, args| {
            let at = |point| apply(op, ty, args.iter().map(|arg| arg.values[point]));
            let values: Vec<Option<Const>> = (0..self.points).map(at).collect();
            let mut tree = Tree::op(op, ty, args.iter().map(|arg| arg.tree.clone()).collect());
            if values.iter().all(|value| *value == values[0]) {
                equal.extend(values[0].map(|only| (tree, Match::Constant(only))));
                return true;
            }
            let place = *groups.entry(fingerprint(ty, &values)).or_insert((size, level.len()));
            if place == (size, level.len()) {
                level.push(Representative { tree, values });
                return true;
            }
            if let Some(target) = target.filter(|_| place.0 == size)
                && tree.price(target) < level[place.1].tree.price(target)
            {
                std::mem::swap(&mut tree, &mut level[place.1].tree);
            }
            equal.push((tree, Match::Representative(place)));
            true
        });
        self.groups = groups;
        self.levels.push(level);
        let term = |found| match found {
            Match::Representative((size, index)) => self.levels[size][index].tree.clone(),
            Match::Constant(value) => Tree::Const(value),
        };
        equal.into_iter().map(|(tree, found)| (tree, term(found))).collect()
    }
}
