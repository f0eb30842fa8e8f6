//! Writes a selection back into its function.

use std::collections::BTreeMap;

use super::selection::Selection;
use crate::egraph::{ClassId, Member, Saturated, Term};
use crate::ir::{Function, Node, Ty, Value};
use crate::rules::RuleId;

#[derive(Default)]
pub struct Extracted {
    /// A one-way step was taken, whose result the rules have not yet seen in place.
    pub is_refined: bool,
    /// How many operations of the result each rule made. `None` counts those that regrouping made.
    pub credits: BTreeMap<Option<RuleId>, u64>,
    /// The result, operands first, if saturation kept a log. Regrouping adds classes of its own.
    pub chosen: Vec<(ClassId, Ty, Member)>,
}

/// Points the uses of `function` at the chosen program.
pub fn rebuild(
    function: &mut Function,
    saturated: &Saturated,
    selection: &Selection<'_>,
) -> Extracted {
    let mut extracted = Extracted::default();
    let mut values: Vec<Option<Value>> = vec![None; selection.graph.len()];
    let known = function.value_count();
    for class in selection.live_classes() {
        let form = selection.form(class);
        let args: smallvec::SmallVec<[Value; 4]> =
            form.children.iter().filter_map(|child| values[child.index()]).collect();
        if !form.is_original {
            *extracted.credits.entry(form.rule).or_default() += 1;
        }
        if saturated.log.is_some() {
            let children = form.children.iter().copied().collect();
            let member = Member { term: form.term, children, rule: form.rule };
            extracted.chosen.push((class, selection.graph[class].ty, member));
        }
        extracted.is_refined |= form.term == Term::Refine;
        values[class.index()] = match form.term {
            Term::Const(constant) => Some(function.constant(constant)),
            Term::Leaf(value) => Some(value),
            Term::Op { op, flags, pin } => {
                Some(function.add(Node { op, ty: selection.graph[class].ty, flags, pin, args }))
            }
            Term::Refine => args.first().copied(),
        };
    }
    let chosen = |value: Value| {
        let class: ClassId = saturated.class_of.get(value.index()).copied().flatten()?;
        values[class.index()]
    };
    let replacement: Vec<Value> =
        (0..known).map(Value::new).map(|value| chosen(value).unwrap_or(value)).collect();
    function.replace(&replacement);
    extracted
}
