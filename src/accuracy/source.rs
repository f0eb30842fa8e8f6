//! The program as the algebra round found it, against which every change is judged.
//!
//! Saturation has joined no two of its values, so they are the first classes, operands first,
//! and each has its own operation as its first form.

use smallvec::SmallVec;

use super::extent::Extent;
use super::rewrite::{is_exact_factor, is_sum};
use crate::egraph::ClassId;
use crate::extract::Selection;
use crate::ir::{self, Function, Op};

#[derive(Clone)]
pub struct Class {
    /// How often operations and the skeleton read it.
    pub reads: u32,
    /// A sum reads it, at most through signs and exact scales.
    pub feeds_sum: bool,
    pub extent: Extent,
}

pub struct Source(Vec<Class>);

impl Source {
    /// `selection` is still the original program.
    pub fn new(selection: &Selection<'_>, function: &Function) -> Self {
        let graph = &selection.graph;
        let count =
            graph.class_of.iter().flatten().map(|class| class.index() + 1).max().unwrap_or(0);
        let classes = || (0..count).map(ClassId::new);
        let describe = |class: ClassId| {
            let state = selection.state(class);
            Class {
                reads: state.roots + state.users.len() as u32,
                feeds_sum: false,
                extent: Extent::EMPTY,
            }
        };
        let mut source = Self(classes().map(describe).collect());
        for class in classes().rev() {
            let form = selection.form(class);
            let is_scale = |&arg: &ClassId| {
                graph[arg].constant.is_some_and(|it| is_exact_factor(it.as_float()))
            };
            let is_modifier = form.op() == Some(Op::FNeg)
                || form.op() == Some(Op::FMul) && form.children.iter().any(is_scale);
            if form.op().is_some_and(is_sum) || is_modifier && source.0[class.index()].feeds_sum {
                form.children.iter().for_each(|arg| source.0[arg.index()].feeds_sum = true);
            }
        }
        // The second sweep brings what a loop's body provides for to its phis.
        for _ in 0..1 + usize::from(function.blocks.len() > 1) {
            for class in classes().filter(|&class| graph[class].ty.is_float()) {
                source.0[class.index()].extent = source.extent(selection, function, class);
            }
        }
        source
    }

    pub fn get(&self, class: ClassId) -> Option<&Class> {
        self.0.get(class.index())
    }

    fn extent(&self, selection: &Selection<'_>, function: &Function, class: ClassId) -> Extent {
        let (graph, form) = (&selection.graph, selection.form(class));
        let facts = &graph[class].facts;
        if let Some(op) = form.op() {
            let known = |&arg: &ClassId| (self.0[arg.index()].extent, graph[arg].facts);
            let args: SmallVec<[_; 4]> = form.children.iter().map(known).collect();
            return Extent::of(op, &args, ir::is_splat(&form.children), facts);
        }
        let leaf = match form.term {
            crate::egraph::Term::Leaf(value) => function.as_leaf(value),
            _ => None,
        };
        match leaf.map(ir::Leaf::inputs) {
            None | Some([]) => Extent::declared(facts),
            Some(inputs) => {
                let inputs = inputs
                    .iter()
                    .filter_map(|&input| graph.class_of[function[input].value.index()]);
                inputs
                    .fold(Extent::ORDINARY, |all, input| all.union(self.0[input.index()].extent))
                    .within(facts)
            }
        }
    }
}
