//! Extraction as weighted MaxSAT, with the sharing, fusion and modifiers of the cost model.

use std::collections::BTreeMap;

use crate::cost::{self, OPERATION, Part};
use crate::egraph::ClassId;
use crate::extract::{Form, Selection};
use crate::ir::Op;
use crate::prove::{Literal, Problem};

/// A class, and the position of one of its forms.
type Choice = (ClassId, usize);

pub struct Encoding<'a> {
    pub problem: Problem,
    selection: &'a Selection<'a>,
    /// For each form of each class, whether the program has it.
    chosen: Vec<Vec<Literal>>,
    /// For each class, the forms that read it.
    readers: Vec<Vec<Choice>>,
    /// For each form, whether its instruction takes in each operand that it could.
    taken: BTreeMap<Choice, BTreeMap<ClassId, Literal>>,
}

impl<'a> Encoding<'a> {
    pub fn new(selection: &'a Selection<'a>) -> Self {
        let (graph, mut problem) = (&selection.graph, Problem::default());
        let mut variables = |forms: &[Form]| forms.iter().map(|_| problem.variable(0)).collect();
        let chosen = graph.ids().map(|class| variables(&graph[class].forms)).collect();
        let readers = vec![Vec::new(); graph.len()];
        let mut encoding = Self { problem, selection, chosen, readers, taken: BTreeMap::new() };
        encoding.require_a_program();
        let fused = Vec::from_iter(encoding.choices().map(|it| (it, encoding.charge(it))));
        for (choice, is_fused) in fused {
            // An instruction has room for one fused operand, which has none of its own.
            let operands = encoding.taken.get(&choice).into_iter().flat_map(BTreeMap::values);
            encoding.problem.exclude(None, &Vec::from_iter(operands.copied().chain(is_fused)));
        }
        encoding
    }

    pub fn with_our_choices(&self) -> Problem {
        let (selection, mut problem) = (self.selection, self.problem.clone());
        for choice @ (class, at) in self.choices() {
            let is_ours = selection.is_live(class) && selection.choice(class) == at;
            problem.require([if is_ours { self.has(choice) } else { !self.has(choice) }]);
        }
        problem
    }

    fn choices(&self) -> impl Iterator<Item = Choice> + use<'a> {
        let graph = &self.selection.graph;
        graph.ids().flat_map(move |class| (0..graph[class].forms.len()).map(move |at| (class, at)))
    }

    fn form(&self, (class, at): Choice) -> &'a Form {
        &self.selection.graph[class].forms[at]
    }

    fn has(&self, (class, at): Choice) -> Literal {
        self.chosen[class.index()][at]
    }

    fn is_root(&self, class: ClassId) -> bool {
        self.selection.state(class).roots > 0
    }

    /// Each root and each operand has one form, and none needs itself.
    fn require_a_program(&mut self) {
        for class in self.selection.graph.ids() {
            self.problem.exclude(None, &self.chosen[class.index()]);
            if self.is_root(class) {
                self.problem.require(self.chosen[class.index()].iter().copied());
            }
        }
        let may_cycle = self.may_cycle();
        for choice in self.choices() {
            let is_chosen = self.has(choice);
            for child in &self.form(choice).children {
                let forms = self.chosen[child.index()].iter().copied();
                self.problem.require(forms.chain([!is_chosen]));
                if may_cycle[choice.0.index()] && may_cycle[child.index()] {
                    self.problem.order(is_chosen, choice.0.index(), child.index());
                }
                self.readers[child.index()].push(choice);
            }
        }
    }

    /// The classes that remain when those without a reader or an operand are peeled off.
    fn may_cycle(&self) -> Vec<bool> {
        let mut remains = vec![true; self.chosen.len()];
        loop {
            let mut ends = vec![[false; 2]; remains.len()];
            for choice in self.choices().filter(|choice| remains[choice.0.index()]) {
                for child in self.form(choice).children.iter().filter(|it| remains[it.index()]) {
                    (ends[choice.0.index()][0], ends[child.index()][1]) = (true, true);
                }
            }
            let next = Vec::from_iter(ends.iter().map(|&ends| ends == [true; 2]));
            if std::mem::replace(&mut remains, next) == remains {
                return remains;
            }
        }
    }

    /// A chosen form is paid for unless a neighbour absorbs it. Returns whether it is fused.
    fn charge(&mut self, choice: Choice) -> Option<Literal> {
        let price = self.form(choice).price.alone - OPERATION;
        (price > 0).then_some(())?;
        let (is_fused, is_modifier) = (self.fuse(choice), self.modify(choice));
        let is_paid = self.problem.variable(price);
        self.problem
            .require([!self.has(choice), is_paid].into_iter().chain(is_fused).chain(is_modifier));
        is_fused
    }

    fn fuse(&mut self, choice @ (class, _): Choice) -> Option<Literal> {
        let (target, price) = (self.selection.graph.target, &self.form(choice).price);
        let (able, unable): (Vec<Choice>, Vec<Choice>) =
            self.readers[class.index()].iter().partition(|&&reader| {
                let reader = self.form(reader);
                cost::can_fuse(target, &reader.price, price)
                    && reader.children.iter().any(|&other| other != class)
            });
        (!self.is_root(class) && !able.is_empty()).then_some(())?;
        let is_fused = self.forbid(&unable);
        for &reader in &able {
            let operands = self.taken.entry(reader).or_default();
            let is_taken = *operands.entry(class).or_insert_with(|| self.problem.variable(0));
            self.problem.require([!is_fused, !self.has(reader), is_taken]);
        }
        // Only a multiply is worth repeating in several instructions.
        if price.fuses_as != Some(Op::FMul) {
            let readers = Vec::from_iter(able.iter().map(|&reader| self.has(reader)));
            self.problem.exclude(Some(is_fused), &readers);
        }
        Some(is_fused)
    }

    fn modify(&mut self, choice @ (class, _): Choice) -> Option<Literal> {
        let (graph, form) = (&self.selection.graph, self.form(choice));
        let (absorbed, obstacles): (ClassId, Vec<Choice>) = match form.price.part {
            Part::None => return None,
            Part::OfUsers(modifier) => {
                let refuses = |&reader: &Choice| {
                    let reader = self.form(reader);
                    !cost::takes(graph.target, reader.op(), &reader.price, modifier, &form.price)
                };
                (class, self.readers[class.index()].iter().copied().filter(refuses).collect())
            }
            Part::OfOperand(at) => {
                let operand = form.children[usize::from(at)];
                let forms = graph[operand].forms.iter().enumerate();
                let unable =
                    forms.filter(|(_, it)| !cost::takes_result_modifier(it.op(), &it.price));
                let others = self.readers[operand.index()].iter().filter(|&&it| it != choice);
                (operand, unable.map(|(at, _)| (operand, at)).chain(others.copied()).collect())
            }
        };
        (!self.is_root(absorbed)).then(|| self.forbid(&obstacles))
    }

    /// A literal that can be true only if the program has none of these forms.
    fn forbid(&mut self, forms: &[Choice]) -> Literal {
        let literal = self.problem.variable(0);
        for &form in forms {
            self.problem.require([!literal, !self.has(form)]);
        }
        literal
    }
}
