//! Reads a changed class as a [`Rewrite`]: its source and its present form, down to where they meet.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::promise::{Promise, Promises};
use super::rewrite::{
    FACTOR, Leaf, Rewrite, Rounding, Shape, Side, is_exact_factor, is_power, is_small_whole,
    is_sum, only_picks,
};
use super::source::Source;
use crate::egraph::{ClassId, Term};
use crate::extract::{Form, Selection};
use crate::ir::{Family, Flags, Op, Ty, Uniformity};

/// The most classes that are opened, on both sides together. Regrouping opens fewer.
const MAX_OPENED: usize = 128;
/// How far below a leaf its own roundings are looked for.
const MAX_LEAF_DEPTH: u32 = 3;

/// What a window is read from.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub selection: &'a Selection<'a>,
    pub source: &'a Source,
    pub promises: Promises,
    /// For each changed class, the roundings of its value that its own proof left over.
    pub spare: &'a dyn Fn(ClassId) -> f64,
}

/// How the two sides reach a class of the source.
#[derive(Clone, Copy, Default)]
struct Reach {
    by_old: bool,
    by_new: bool,
    /// How often the root, and what only the root needs, read it in the source.
    own_reads: u32,
    is_opened: bool,
}

pub struct Window<'a> {
    program: Program<'a>,
    root: ClassId,
    reached: BTreeMap<ClassId, Reach>,
    nodes: Vec<((ClassId, Option<Side>), usize)>,
    pub rewrite: Rewrite,
    /// The class of each leaf.
    pub leaves: Vec<ClassId>,
    /// The classes whose form or liveness the reading depends on.
    pub read: Vec<ClassId>,
}

impl<'a> Window<'a> {
    /// A class that both sides read is a leaf, unless it is in `forced`.
    pub fn new(program: Program<'a>, root: ClassId, forced: &[ClassId]) -> Result<Self, Promise> {
        let (reached, nodes, rewrite, leaves, read) = Default::default();
        let mut window = Self { program, root, reached, nodes, rewrite, leaves, read };
        let (old, new) = (window.source_form(root), program.selection.form(root));
        window.reach_below(old, Reach { by_old: true, own_reads: 1, ..Reach::default() });
        new.children.iter().try_for_each(|&child| window.reach_new(child)).ok_or(Promise::Error)?;
        let mut above = ClassId(u32::MAX);
        while let Some((&class, &reach)) = window.reached.range(..above).next_back() {
            above = class;
            let is_common = reach.by_old && reach.by_new && !forced.contains(&class);
            let is_in_chain = !reach.by_new && window.is_power(root) && window.is_power(class);
            if (is_in_chain || !is_common && window.can_open(class))
                && window.read.len() < MAX_OPENED
            {
                window.open(class, reach)?;
            }
        }
        window.rewrite.feeds_sum = program.source.get(root).is_some_and(|it| it.feeds_sum);
        window.rewrite.old = window.operation(root, old, Side::Old).ok_or(Promise::Error)?;
        window.rewrite.new = window.operation(root, new, Side::New).ok_or(Promise::Error)?;
        program.promises.require(Promise::SharedError, || !window.may_split_root())?;
        Ok(window)
    }

    pub fn can_open(&self, class: ClassId) -> bool {
        let Term::Op { op, flags, .. } = self.source_form(class).term else { return false };
        let is_known = only_picks(op)
            || is_sum(op)
            || matches!(op, Op::FMul | Op::FRcp | Op::Sqrt | Op::RSqrt);
        is_known
            && flags == Flags::FAST
            && matches!(self.program.selection.graph[class].ty, Ty::F32 | Ty::Bool)
    }

    fn is_power(&self, class: ClassId) -> bool {
        matches!(self.source_form(class).term, Term::Op { op, flags: Flags::FAST, .. } if is_power(op))
            && self.program.selection.graph[class].ty == Ty::F32
    }

    fn source_form(&self, class: ClassId) -> &'a Form {
        &self.program.selection.graph[class].forms[0]
    }

    fn is_changed(&self, class: ClassId) -> bool {
        self.program.selection.is_live(class) && self.program.selection.choice(class) != 0
    }

    fn reach_below(&mut self, form: &Form, by: Reach) {
        for &child in &form.children {
            let reach = self.reached.entry(child).or_default();
            (reach.by_old, reach.by_new) = (reach.by_old || by.by_old, reach.by_new || by.by_new);
            reach.own_reads += by.own_reads;
        }
    }

    /// Follows the new side down to classes of the source.
    fn reach_new(&mut self, class: ClassId) -> Option<()> {
        if self.program.source.get(class).is_some() {
            self.reached.entry(class).or_default().by_new = true;
        } else if !self.read.contains(&class) {
            (self.read.len() < MAX_OPENED).then(|| self.read.push(class))?;
            self.program
                .selection
                .form(class)
                .children
                .iter()
                .try_for_each(|&it| self.reach_new(it))?;
        }
        Some(())
    }

    fn open(&mut self, class: ClassId, reach: Reach) -> Result<(), Promise> {
        // Its own proof has used up its error, which would now reach the result another way.
        if self.is_changed(class) {
            self.program.promises.require(Promise::SharedError, || false)?;
        }
        self.read.push(class);
        let own_reads = u32::from(self.is_private(class));
        self.reached.insert(class, Reach { is_opened: true, ..reach });
        self.reach_below(self.source_form(class), Reach { own_reads, ..reach });
        Ok(())
    }

    /// Whether, in the source, its error reaches nothing but the root.
    fn is_private(&self, class: ClassId) -> bool {
        let own_reads = self.reached.get(&class).map_or(0, |reach| reach.own_reads);
        class == self.root
            || self.program.source.get(class).is_some_and(|it| it.reads == own_reads)
            || !self.program.promises.keeps(Promise::SharedError)
    }

    /// A uniform's error is a steady offset in a varying result, and no excuse for noise.
    fn is_as_noisy(&self, class: ClassId) -> bool {
        let varies = |class: ClassId| {
            self.program.selection.graph[class].facts.uniformity > Uniformity::Uniform
        };
        varies(class) || !varies(self.root) || !self.program.promises.keeps(Promise::SharedError)
    }

    /// A driver may fuse a product into one reader, which then sees another value than the rest.
    fn may_split_root(&self) -> bool {
        let is_product = |mut node: usize| loop {
            match self.rewrite.operation(node) {
                Some(it) if it.op == Op::FNeg => node = it.args[0],
                it => break it.is_some_and(|it| it.op == Op::FMul),
            }
        };
        self.program.source.get(self.root).is_some_and(|it| it.reads > 1 && it.feeds_sum)
            && is_product(self.rewrite.new)
            && !is_product(self.rewrite.old)
    }

    fn node(&mut self, class: ClassId, side: Side) -> Option<usize> {
        let selection = self.program.selection;
        let is_leaf = self.reached.get(&class).is_some_and(|reach| !reach.is_opened);
        let key = (class, (!is_leaf).then_some(side));
        if let Some(&(_, node)) = self.nodes.iter().find(|known| known.0 == key) {
            return Some(node);
        }
        let node = match (selection.graph[class].constant, self.program.source.get(class)) {
            (Some(constant), _) => self.rewrite.constant(constant),
            (_, Some(known)) if is_leaf => {
                let is_own = self.is_private(class) && self.is_as_noisy(class);
                let shape = self.shape(class);
                let leaf = Leaf {
                    extent: known.extent,
                    spare: if is_own { self.spare_in(class, MAX_LEAF_DEPTH) } else { 0.0 },
                    is_own_product: is_own && shape == Shape::Product && self.rounds(class),
                    shape,
                };
                self.leaves.push(class);
                self.rewrite.leaf(leaf, selection.graph[class].facts)?
            }
            (_, Some(_)) => self.operation(class, self.source_form(class), side)?,
            (_, None) => self.operation(class, selection.form(class), side)?,
        };
        self.nodes.push((key, node));
        Some(node)
    }

    fn operation(&mut self, class: ClassId, form: &Form, side: Side) -> Option<usize> {
        let selection = self.program.selection;
        let args: SmallVec<[usize; 4]> =
            form.children.iter().map(|&child| self.node(child, side)).collect::<Option<_>>()?;
        let Term::Op { op, flags, .. } = form.term else { return args.first().copied() };
        let rounding = match side {
            Side::New => Rounding::Charged,
            // Its other readers still see its error, which can no longer cancel against the root's.
            Side::Old if !self.is_private(class) && selection.is_live(class) => Rounding::Charged,
            Side::Old if self.is_private(class) && self.is_as_noisy(class) => Rounding::Credited,
            Side::Old => Rounding::Ignored,
        };
        (flags == Flags::FAST)
            .then(|| self.rewrite.apply(op, &args, side, rounding, selection.graph[class].facts))
    }

    fn shape(&self, class: ClassId) -> Shape {
        let is_product = |class: &ClassId| self.source_form(*class).op() == Some(Op::FMul);
        let form = self.source_form(class);
        match form.op() {
            Some(Op::FMul) => Shape::Product,
            Some(op) if is_sum(op) && !form.children.iter().all(is_product) => Shape::SumWithOffset,
            _ => Shape::Other,
        }
    }

    /// Whether the source's operation surely rounds.
    fn rounds(&self, class: ClassId) -> bool {
        let (graph, form) = (&self.program.selection.graph, self.source_form(class));
        let mut constants =
            form.children.iter().filter_map(|&arg| Some(graph[arg].constant?.as_float()));
        match form.op() {
            _ if is_small_whole(&graph[class].facts) => false,
            Some(Op::FMul) => !constants.any(is_exact_factor),
            Some(Op::FAdd | Op::FSub) => {
                form.children[0] != form.children[1] && !constants.any(|it| it == 0.0)
            }
            op => op.is_some_and(|op| {
                op.family() == Family::Elementary || matches!(op, Op::FRcp | Op::FDiv)
            }),
        }
    }

    /// A product has the relative errors of its factors. Each that stays needs one part of its budget.
    fn spare_in(&mut self, class: ClassId, depth: u32) -> f64 {
        self.read.push(class);
        if self.is_changed(class) {
            return (self.program.spare)(class);
        }
        let (form, source) = (self.source_form(class), self.program.source);
        let is_fusable =
            form.op() == Some(Op::FMul) && source.get(class).is_some_and(|it| it.feeds_sum);
        let mut spare = if self.rounds(class) && !is_fusable { FACTOR - 1.0 } else { 0.0 };
        if depth > 0 && matches!(form.op(), Some(Op::FMul | Op::FNeg)) {
            for &factor in &form.children {
                if source.get(factor).is_some_and(|it| it.reads == 1) && self.is_as_noisy(factor) {
                    spare += self.spare_in(factor, depth - 1);
                }
            }
        }
        spare
    }
}
