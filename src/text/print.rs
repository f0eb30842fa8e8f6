//! Writing a function as text, with its sharing kept.

use rustc_hash::FxHashSet;

use super::expression::{write_flags, write_literal};
use super::leaf::{write_lane_op, write_options};
use super::place::Placement;
use super::{Names, Shader};
use crate::ir::{
    BlockId, Cfg, Const, Def, Exit, Function, Leaf, Node, Source, Uniformity, Use, UseId, Value,
};
use crate::sexp::{Datum, datum};

/// The text of a shader. Unreachable blocks and unused values other than inputs are left out.
pub fn print(shader: &Shader) -> String {
    Printer::new(&shader.function, &shader.names).print()
}

/// The text of a function, with invented names.
impl std::fmt::Display for Function {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&Printer::new(self, &Names::default()).print())
    }
}

/// What a block holds. At one point, leaves come before the uses that may read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Leaf(Value),
    Output(UseId),
    Operation(Value),
}

struct Printer<'a> {
    function: &'a Function,
    given: &'a Names,
    cfg: Cfg,
    placement: Placement,
    names: Vec<Option<String>>,
    taken: FxHashSet<&'a str>,
    invented: usize,
    is_written: Vec<bool>,
    text: String,
}

impl<'a> Printer<'a> {
    fn new(function: &'a Function, given: &'a Names) -> Self {
        let mut names = vec![None; function.value_count()];
        // A value keeps its own name. Failing that, it inherits that of a value it replaced.
        for (name, value) in &given.values {
            if function.successor(*value) == *value || function.as_leaf(*value).is_some() {
                names[value.index()].get_or_insert_with(|| name.clone());
            }
        }
        for (name, value) in given.values.iter().filter(|named| function.as_leaf(named.1).is_none())
        {
            names[function.successor(*value).index()].get_or_insert_with(|| name.clone());
        }
        let lanes: FxHashSet<Value> = function.vectors.iter().flatten().copied().collect();
        let cfg = function.cfg();
        let needs_name = |value: Value| names[value.index()].is_some() || lanes.contains(&value);
        Self {
            function,
            given,
            placement: Placement::new(function, &cfg, needs_name),
            cfg,
            names,
            taken: given.values.iter().map(|named| named.0.as_str()).collect(),
            invented: 0,
            is_written: vec![false; function.value_count()],
            text: String::new(),
        }
    }

    fn print(mut self) -> String {
        let mut items = self.items();
        for block in self.cfg.order.clone() {
            let items = std::mem::take(&mut items[block.index()]);
            self.write_block(block, items);
        }
        let mut seen = FxHashSet::default();
        for lanes in &self.function.vectors {
            let written = lanes.iter().filter(|lane| self.is_written[lane.index()]);
            let names: Vec<String> =
                written.filter_map(|lane| self.names[lane.index()].clone()).collect();
            if names.len() > 1 && seen.insert(names.clone()) {
                self.write(datum!("vector"[names]));
            }
        }
        if self.text.is_empty() { "(return)\n".into() } else { self.text }
    }

    fn write(&mut self, statement: Datum) {
        self.text += &(statement.text() + "\n");
    }

    fn items(&self) -> Vec<Vec<(u32, Item)>> {
        let function = self.function;
        let mut items = vec![Vec::new(); function.blocks.len()];
        let mut is_output: Vec<bool> = function.uses.iter().map(|used| used.is_root).collect();
        for condition in function.blocks.iter().filter_map(|block| block.exit.condition()) {
            is_output[condition.index()] = false;
        }
        for value in function.values() {
            match (function.as_leaf(value), self.placement.blocks[value.index()]) {
                (Some(Leaf { at, source: Source::Opaque(uses), .. }), _) => {
                    uses.iter().for_each(|used| is_output[used.index()] = false);
                    items[at.block.index()].push((at.index, Item::Leaf(value)));
                }
                (Some(leaf), Some(block)) => {
                    items[block.index()].push((leaf.at.index, Item::Leaf(value)))
                }
                // Those that a statement of their own block reads are written just before it.
                (None, Some(block)) if !self.placement.is_nested[value.index()] => {
                    items[block.index()].push((u32::MAX, Item::Operation(value)));
                }
                _ => {}
            }
        }
        for id in (0..function.uses.len()).filter(|&id| is_output[id]).map(UseId::new) {
            items[function[id].at.block.index()].push((function[id].at.index, Item::Output(id)));
        }
        items
    }

    fn write_block(&mut self, block: BlockId, mut items: Vec<(u32, Item)>) {
        let shape = &self.function.blocks[block.index()];
        if self.cfg.order.len() > 1 || !self.given.prefix.is_empty() {
            self.text += if block.index() == 0 { "" } else { "\n" };
            self.write(datum!("block" {self.block_name(block)}));
        }
        items.sort_unstable();
        let mut shows_effect = false;
        for (_, item) in items {
            match item {
                Item::Leaf(value) => shows_effect |= self.write_leaf(value),
                Item::Operation(value) => self.write_needed_for(value),
                Item::Output(id) => {
                    let given = self.given.outputs.get(&id).cloned();
                    let name = given.unwrap_or_else(|| format!("{}out{}", self.given.prefix, id.0));
                    let value = self.used(id);
                    self.write(datum!("output" name value));
                    shows_effect = true;
                }
            }
        }
        if shape.has_effects && !shows_effect {
            self.write(datum!("effect"));
        }
        self.write_exit(&shape.exit);
    }

    fn write_exit(&mut self, exit: &Exit) {
        let statement = match exit {
            Exit::Leave => return,
            Exit::Jump(next) => datum!("jump" {self.block_name(*next)}),
            Exit::Branch { condition, if_true, if_false } => {
                let arms = [*if_true, *if_false].map(|next| self.block_name(next));
                datum!("branch" {self.used(*condition)} [arms])
            }
            Exit::Switch { selector, default, cases } => {
                let (ty, selector) =
                    (self.function.ty(self.function[*selector].value), self.used(*selector));
                let case =
                    |&(label, next): &_| datum!({Const::new(ty, label)} {self.block_name(next)});
                datum!("switch" selector {self.block_name(*default)} [cases.iter().map(case)])
            }
        };
        self.write(statement);
    }

    /// Tells whether the statement counts as an effect.
    fn write_leaf(&mut self, value: Value) -> bool {
        let function = self.function;
        let Some(leaf) = function.as_leaf(value) else { return false };
        let (name, ty, options) =
            (self.name(value), leaf.ty, write_options(leaf, Uniformity::Varying));
        let statement = match &leaf.source {
            Source::Undefined => datum!("undefined" name ty),
            Source::Opaque(uses) if uses.is_empty() => datum!("input" name ty [options]),
            Source::Opaque(uses) => {
                datum!("input" name ty [options] ("from" [self.all_used(uses)]))
            }
            Source::Lanes(op, inputs) => {
                let (kind, implied) = write_lane_op(*op, leaf.bounds.uniformity);
                datum!("lanes" name ([kind] [self.all_used(inputs)]) [write_options(leaf, implied)])
            }
            Source::Phi(_) => {
                let inputs = Vec::from_iter(
                    function.reachable_inputs(leaf, &self.cfg).map(|id| &function[id]),
                );
                let input = |used: &Use| datum!({self.block_name(used.at.block)} {self.reference(used.value)});
                datum!("phi" name ty [inputs.into_iter().map(input)] [options])
            }
        };
        self.write(statement);
        self.is_written[value.index()] = true;
        matches!(leaf.source, Source::Opaque(_) | Source::Lanes(..))
    }

    /// Writes the `let`s that `value` needs, its own included.
    fn write_needed_for(&mut self, value: Value) {
        let function = self.function;
        let mut stack = vec![(value, false)];
        while let Some((value, is_ready)) = stack.pop() {
            let Some(node) = function.as_node(value) else { continue };
            if is_ready {
                let (name, operation) = (self.name(value), self.operation(node));
                self.write(datum!("let" name operation));
            } else if !std::mem::replace(&mut self.is_written[value.index()], true) {
                stack.extend((!self.placement.is_nested[value.index()]).then_some((value, true)));
                stack.extend(node.args.iter().rev().map(|&arg| (arg, false)));
            }
        }
    }

    fn used(&mut self, id: UseId) -> Datum {
        self.write_needed_for(self.function[id].value);
        self.reference(self.function[id].value)
    }

    fn all_used(&mut self, uses: &[UseId]) -> Vec<Datum> {
        uses.iter().map(|&id| self.used(id)).collect()
    }

    fn reference(&mut self, value: Value) -> Datum {
        match &self.function[value] {
            Def::Const(constant) => Datum::of(write_literal(*constant)),
            Def::Node(node) if self.placement.is_nested[value.index()] => self.operation(node),
            _ => Datum::of(self.name(value)),
        }
    }

    fn operation(&mut self, Node { op, ty, flags, args, .. }: &Node) -> Datum {
        let head = if op.is_conversion() { format!("{op}:{ty}") } else { op.to_string() };
        datum!(head[write_flags(*flags)][args.iter().map(|&arg| self.reference(arg))])
    }

    fn name(&mut self, value: Value) -> String {
        let invent = || loop {
            self.invented += 1;
            let name = format!("{}v{}", self.given.prefix, self.invented);
            if !self.taken.contains(name.as_str()) {
                break name;
            }
        };
        self.names[value.index()].get_or_insert_with(invent).clone()
    }

    fn block_name(&self, block: BlockId) -> String {
        let given = self.given.blocks.get(block.index()).cloned();
        given.unwrap_or_else(|| format!("{}block.{}", self.given.prefix, block.0))
    }
}
