//! Finds the matches rooted at one class.

use egg::Id;
use smallvec::SmallVec;

use super::analysis::{EGraph, Round};
use super::language::{ENode, Operation};
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Flags, Op, Ty};
use crate::rules::{Expr, ExprId, Guard, Heads, Hint, Kind, Plan, Rule, RuleSet, Step};

/// What an expression of a plan stands for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Binding {
    pub class: Id,
    pub constant: Option<Const>,
}

pub struct Match<'a> {
    pub plan: &'a Plan,
    /// By expression. Set for variables and for the constants of the right side.
    pub bindings: Vec<Binding>,
    /// The operations that the left side matched, the root first.
    pub matched: SmallVec<[Operation; 4]>,
}

pub struct Matcher<'a> {
    rules: &'a RuleSet,
    bindings: Vec<Binding>,
    deduced: Vec<Facts>,
    matched: SmallVec<[Operation; 4]>,
    pub found: Vec<Match<'a>>,
    /// How many more members may be tried.
    pub steps_left: u64,
    /// The greatest depth of the plans met so far, which is how far up a change can matter.
    pub deepest: u8,
}

/// Whether `children` include their own class. Such a member says nothing new, and is never chosen.
pub fn is_circular(egraph: &EGraph, class: Id, children: &[Id]) -> bool {
    children.iter().any(|&child| egraph.find(child) == class)
}

fn heads(members: &[ENode]) -> Heads {
    members.iter().fold(Heads::default(), |heads, node| match node {
        ENode::Const(_) => heads.with(Heads::CONSTANT),
        ENode::Op(operation, _) => heads.with(Heads::of(operation.op)),
        ENode::Leaf(_) => heads,
    })
}

fn continues_chain(egraph: &EGraph, class: Id, op: Op, hint: Hint) -> bool {
    let is_constant = |&child: &Id| egraph[child].data.constant.is_some();
    egraph[class].nodes.iter().any(|node| {
        matches!(node, ENode::Op(operation, children) if operation.op == op
            && !is_circular(egraph, class, children)
            && (hint == Hint::ChainLeaf || children.iter().any(is_constant)))
    })
}

fn permits(rule: &Rule, operation: Operation) -> bool {
    let is_narrow = operation.flags.is_relaxed() || operation.ty == Ty::F16;
    operation.flags.contains(rule.needs)
        && (rule.kind != Kind::Real || rule.any_precision || !is_narrow)
}

impl<'a> Matcher<'a> {
    pub fn new(rules: &'a RuleSet, steps: u64) -> Self {
        let (bindings, deduced, found) = Default::default();
        Self {
            rules,
            bindings,
            deduced,
            matched: SmallVec::new(),
            found,
            steps_left: steps,
            deepest: 1,
        }
    }

    /// Tries the plans that reach at least `depth` below `class`, where something has changed.
    pub fn search(&mut self, egraph: &EGraph, class: Id, depth: u8) {
        let rules = self.rules;
        let runs = |rule: &Rule| match egraph.analysis.round() {
            Round::Algebra => !rule.is_bit_exact() || rule.structural,
            Round::Exact => rule.is_bit_exact(),
        };
        for node in &egraph[class].nodes {
            let ENode::Op(operation, children) = node else { continue };
            if is_circular(egraph, class, children) {
                continue;
            }
            let operand_type = egraph[children[0]].data.facts.ty();
            let ty = Rule::dispatch_type(operation.op, operation.ty, operand_type);
            let plans = rules.plans(operation.op, ty);
            self.deepest = self.deepest.max(plans.depth);
            let (mut held, mut constants) = ([Heads::default(); 4], SmallVec::<[Const; 4]>::new());
            for (held, class) in held.iter_mut().zip(children.iter().map(|&id| &egraph[id])) {
                *held = heads(&class.nodes);
                constants.extend(class.data.constant);
            }
            let all = held.into_iter().fold(Heads::default(), Heads::with);
            let orders = if operation.op.commutes() { 2 } else { 1 };
            for plan in plans.admitted(all, &constants).filter(|plan| plan.depth >= depth) {
                let may_match = |swap: usize| {
                    let mut wanted = plan.operands.iter().enumerate();
                    wanted.all(|(at, &heads)| {
                        held[if at < 2 { at ^ swap } else { at }].contains(heads)
                    })
                };
                if (0..orders).any(may_match) && runs(rules.rule(plan.rule)) {
                    if self.bindings.len() < plan.computed.len() {
                        self.bindings.resize(plan.computed.len(), Binding::default());
                        self.deduced.resize(plan.computed.len(), Facts::any(Ty::Bool));
                    }
                    self.try_member(egraph, plan, 0, *operation, children);
                }
            }
        }
    }

    /// Takes this member for the descent at `step`, in each order of its operands.
    fn try_member(
        &mut self,
        egraph: &EGraph,
        plan: &'a Plan,
        step: usize,
        operation: Operation,
        children: &[Id],
    ) {
        let Step::Descend { expr, binds } = &plan.steps[step] else { return };
        if self.steps_left == 0 || !permits(self.rules.rule(plan.rule), operation) {
            return;
        }
        self.steps_left -= 1;
        self.matched.push(operation);
        let orders = if operation.op.commutes() && children[0] != children[1] { 2 } else { 1 };
        for swap in 0..orders {
            let mut operands = plan.instance.args(*expr).iter().zip(binds).enumerate();
            if operands.all(|(at, (&arg, &is_first))| {
                let child = children[if at < 2 { at ^ swap } else { at }];
                self.bind(egraph, plan, arg, child, is_first)
            }) {
                self.run_from(egraph, plan, step + 1);
            }
        }
        self.matched.pop();
    }

    fn bind(&mut self, egraph: &EGraph, plan: &Plan, expr: ExprId, id: Id, is_first: bool) -> bool {
        if !is_first {
            return self.bindings[expr.index()].class == egraph.find(id);
        }
        let class = &egraph[id];
        let constant = class.data.constant;
        self.bindings[expr.index()] = Binding { class: class.id, constant };
        match plan.instance[expr] {
            Expr::Const(literal) => constant.is_some_and(|constant| constant.same(literal)),
            _ => {
                class.data.facts.ty() == plan.instance.ty(expr)
                    && (constant.is_some() || !plan.computed[expr.index()])
            }
        }
    }

    fn run_from(&mut self, egraph: &EGraph, plan: &'a Plan, first: usize) {
        for (index, step) in plan.steps.iter().enumerate().skip(first) {
            let passes = match *step {
                Step::Descend { expr, .. } => return self.descend(egraph, plan, index, expr),
                Step::Compute(expr) => {
                    let value_of = |arg: ExprId| self.bindings[arg.index()].constant;
                    self.bindings[expr.index()].constant =
                        plan.instance.evaluate_from(expr, value_of);
                    true
                }
                Step::Deduce(expr) => self.deduce(egraph, plan, expr).is_some(),
                Step::Check(guard) => self.check(egraph, plan, guard) == Some(true),
            };
            if !passes {
                return;
            }
        }
        let bindings = self.bindings[..plan.computed.len()].to_vec();
        self.found.push(Match { plan, bindings, matched: self.matched.clone() });
    }

    fn descend(&mut self, egraph: &EGraph, plan: &'a Plan, step: usize, expr: ExprId) {
        let Expr::Op(wanted, _) = plan.instance[expr] else { return };
        let class = self.bindings[expr.index()].class;
        for node in &egraph[class].nodes {
            if let ENode::Op(operation, children) = node
                && operation.op == wanted
                && !is_circular(egraph, class, children)
            {
                self.try_member(egraph, plan, step, *operation, children);
            }
        }
    }

    /// What is known of a guard's operand, given that the variables are defined.
    fn facts(&self, egraph: &EGraph, plan: &Plan, expr: ExprId) -> Option<Facts> {
        let binding = self.bindings[expr.index()];
        let mut facts = match plan.instance[expr] {
            _ if plan.computed[expr.index()] => Facts::of_const(binding.constant?),
            Expr::Op(..) => self.deduced[expr.index()],
            _ => egraph[binding.class].data.facts,
        };
        facts.maybe_undefined = false;
        Some(facts)
    }

    /// Fails unless the operation is certainly defined.
    fn deduce(&mut self, egraph: &EGraph, plan: &Plan, expr: ExprId) -> Option<()> {
        let Expr::Op(op, operands) = &plan.instance[expr] else { return None };
        let mut args = SmallVec::<[Facts; 4]>::new();
        for &arg in operands {
            args.push(self.facts(egraph, plan, arg)?);
        }
        let ty = plan.instance.ty(expr);
        let relation = Relation::by_identity(operands);
        self.deduced[expr.index()] = facts::transfer(*op, ty, Flags::NONE, &args, relation);
        (!Op::is_partial(*op) || facts::is_defined_for(*op, ty, &args)).then_some(())
    }

    fn check(&mut self, egraph: &EGraph, plan: &Plan, guard: Guard) -> Option<bool> {
        let operands = guard.operands();
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        if let Guard::Bound(..) = guard {
            let highest = self.facts(egraph, plan, first)?.int()?.umax;
            self.bindings[last.index()].constant =
                Some(Const::new(plan.instance.ty(last), highest));
        }
        if let Guard::Hint(hint @ (Hint::ChainLeaf | Hint::ChainStart), _) = guard
            && let Expr::Variable(_) = plan.instance[first]
            && !plan.computed[first.index()]
            && let Some(op) = plan.instance.first_reader(first)
        {
            let class = self.bindings[first.index()].class;
            return Some(!continues_chain(egraph, class, op, hint));
        }
        let is_constant = plan.computed[first.index()] && plan.computed[last.index()];
        if is_constant && !matches!(guard, Guard::Hint(..)) {
            return Some(guard.holds(|id| self.bindings[id.index()].constant));
        }
        let (first, last) = (self.facts(egraph, plan, first)?, self.facts(egraph, plan, last)?);
        Some(guard.is_implied(&first, &last))
    }
}
