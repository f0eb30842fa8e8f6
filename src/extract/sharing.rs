//! The cost model's view of which operations of a finished function share an instruction.

use super::graph::Graph;
use super::price::Part;
use super::selection::Selection;
use crate::egraph::{ClassId, Saturated};
use crate::ir::{Cfg, Function, Value};
use crate::target::{Modifier, Target};

/// How one operation combines with its neighbours.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sharing {
    /// The position of the operand whose operation it takes into its own instruction.
    pub fused: Option<usize>,
    /// It is a negation or an absolute value that all its users take as a modifier.
    pub modifies_operand: bool,
    /// It is a clamp or a scale on the instruction that makes its first operand.
    pub modifies_result: bool,
}

/// An entry for each value of `function`, given its [`Saturated::unchanged`].
pub fn sharing(
    function: &Function,
    cfg: &Cfg,
    classes: &Saturated,
    target: &Target,
) -> Vec<Sharing> {
    let selection = Selection::new(Graph::new(function, cfg, classes, target), function);
    let is_free = |class: ClassId| selection.state(class).cost < selection.form(class).price.alone;
    let of_value = |value: Value| {
        let class = classes.class_of[value.index()]?;
        let fused = selection.state(class).fused.filter(|&operand| is_free(operand));
        let mut operands = function.args(value).iter().map(|arg| classes.class_of[arg.index()]);
        Some(Sharing {
            fused: operands.position(|operand| fused.is_some() && operand == fused),
            modifies_operand: is_free(class)
                && selection.form(class).price.part == Part::OfUsers(Modifier::Negate),
            modifies_result: selection.is_result_modifier(class),
        })
    };
    function.values().map(|value| of_value(value).unwrap_or_default()).collect()
}
