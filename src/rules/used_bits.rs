//! The rules with a `used-bits` guard, matched on a function.
//!
//! Which bits are used is true of a value's users and not of its class, since rules give a class
//! new users. So the e-graph knows these rules only under a written mask.

use super::expr::{Expr, ExprId};
use super::instance::Instance;
use super::plan::{Heads, IfUndefined, Plan};
use super::set::RuleSet;
use crate::facts::Facts;
use crate::ir::{Const, Flags, Function, Op, Value};

/// Only this many commutative operations of a left side are tried in both orders.
const MAX_SWAPS: usize = 6;

/// A form that has the used bits of a value.
pub struct Replacement<'a> {
    pub instance: &'a Instance,
    /// The two sides without their mask.
    pub sides: [ExprId; 2],
    /// By expression, the value that the left side matched.
    pub values: Vec<Option<Value>>,
    /// By expression, what [`Instance::deduce`] found.
    pub known: Vec<Option<Facts>>,
    /// The permissions that all matched operations have.
    pub flags: Flags,
}

impl RuleSet {
    /// The first form of `value` that `pays`. `used` has the used bits of each value.
    pub(crate) fn with_used_bits(
        &self,
        function: &Function,
        value: Value,
        used: &[u64],
        facts: impl Fn(Value) -> Facts,
        pays: impl Fn(&Replacement<'_>) -> bool,
    ) -> Option<Replacement<'_>> {
        let node = function.as_node(value)?;
        let heads = Heads::of(node.op).with(Heads::CONSTANT);
        let plans = self.plans(Op::And, node.ty).admitted(heads, &[]).filter(|plan| {
            let rule = self.rule(plan.rule);
            rule.masks_used_bits
                && rule.is_bit_exact()
                && plan.sensitive.iter().all(|&(_, fate)| fate != IfUndefined::Fails)
        });
        let tries = plans.flat_map(|plan| (0..orders(&plan.instance)).map(move |it| (plan, it)));
        let holds = |(plan, swaps): (_, u32)| {
            let found = attempt(plan, function, value, swaps, used, &facts)?;
            found.flags.contains(self.rule(plan.rule).needs).then_some(found)
        };
        tries.filter_map(holds).find(pays)
    }
}

/// How many ways the operands of the left side can be ordered.
fn orders(instance: &Instance) -> u32 {
    let commutes = |id: &ExprId| matches!(instance[*id], Expr::Op(op, _) if op.commutes());
    1 << instance.ids().take(instance.left.index()).filter(commutes).count().min(MAX_SWAPS)
}

fn attempt<'a>(
    Plan { instance, .. }: &'a Plan,
    function: &Function,
    root: Value,
    swaps: u32,
    used: &[u64],
    facts: impl Fn(Value) -> Facts,
) -> Option<Replacement<'a>> {
    let &[left, mask] = instance.args(instance.left) else { return None };
    let right = *instance.args(instance.right).first()?;
    let values = vec![None; instance.ids().len()];
    let mut matcher = TreeMatcher { instance, function, swaps, values, flags: Flags::ALL };
    matcher.bind(left, root)?;
    let (TreeMatcher { values, flags, .. }, is_kept) = (matcher, instance.reachable_from(right));
    let facts_of = |id: ExprId| {
        let Some(value) = values[id.index()] else {
            let bits = Const::new(instance.ty(id), used[root.index()]);
            return (id == mask).then(|| Facts::of_const(bits));
        };
        // Its unused bits may change along with the root's, so nothing may rest on them.
        let may_change = used[value.index()] != function.ty(value).ones();
        Some(match function.as_const(value) {
            Some(constant) => Facts::of_const(constant),
            None if may_change && is_kept[id.index()] => Facts::any(function.ty(value)),
            None => facts(value),
        })
    };
    let variables = instance.ids().filter(|&id| matches!(instance[id], Expr::Variable(_)));
    let known = instance.deduce(&variables.map(facts_of).collect::<Option<Vec<_>>>()?);
    let holds = known[left.index()].is_some()
        && instance.guards.iter().all(|guard| guard.follows_from(&known));
    holds.then_some(Replacement { instance, sides: [left, right], values, known, flags })
}

struct TreeMatcher<'a> {
    instance: &'a Instance,
    function: &'a Function,
    /// One bit for each commutative operation that is still to come.
    swaps: u32,
    values: Vec<Option<Value>>,
    flags: Flags,
}

impl TreeMatcher<'_> {
    /// The recursion is as deep as the rule.
    fn bind(&mut self, id: ExprId, value: Value) -> Option<()> {
        let Self { instance, function, .. } = *self;
        if let Some(bound) = self.values[id.index()].replace(value) {
            return (bound == value).then_some(());
        }
        let constant = function.as_const(value);
        let fits = match &instance[id] {
            _ if function.ty(value) != instance.ty(id) => false,
            Expr::Const(literal) => constant.is_some_and(|constant| constant.same(*literal)),
            Expr::Variable(index) => {
                constant.is_some() || !instance.variables[*index].is_constant()
            }
            Expr::Op(op, patterns) => {
                let args = function.args_of(value, *op)?;
                let swap = usize::from(op.commutes() && self.swaps & 1 == 1);
                self.swaps >>= u32::from(op.commutes());
                self.flags = self.flags & function.as_node(value)?.flags;
                let arg = |at: usize| args[if at < 2 { at ^ swap } else { at }];
                patterns.iter().enumerate().all(|(at, &part)| self.bind(part, arg(at)).is_some())
            }
        };
        fits.then_some(())
    }
}
