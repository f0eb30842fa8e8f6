//! An instance compiled into the steps that match it.

use smallvec::SmallVec;

use super::{Expr, ExprId, Guard, Instance, RuleId};
use crate::ir::{Const, Op};

/// What an operand must be for a plan to be worth trying: a set of operations, and "a constant".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heads(u128);

impl Heads {
    pub const CONSTANT: Self = Self(1 << 127);

    pub fn of(op: Op) -> Self {
        Self(1 << (op as u32 % 127))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// What the operands of a member must hold between them. It is small, since most plans fail here.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    heads: Heads,
    literal: Option<Const>,
}

impl Gate {
    pub fn admits(&self, heads: Heads, constants: &[Const]) -> bool {
        heads.contains(self.heads)
            && self.literal.is_none_or(|literal| constants.iter().any(|it| it.same(literal)))
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Try each member of this expression's class that has its operation. For each
    /// operand, `binds` says whether this is where it first gets a class.
    Descend {
        expr: ExprId,
        binds: SmallVec<[bool; 4]>,
    },
    /// Evaluate an operation on constants.
    Compute(ExprId),
    /// Work out facts about an operation that a guard reads.
    Deduce(ExprId),
    Check(Guard),
}

/// What becomes of a rule when one of its variables may be undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IfUndefined {
    /// It spoils both sides alike.
    Holds,
    /// It may spoil the left side only.
    HoldsOneWay,
    /// It may spoil the right side only.
    Fails,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub rule: RuleId,
    pub instance: Instance,
    /// What each operand of the root must hold.
    pub operands: SmallVec<[Heads; 4]>,
    /// Each guard comes as soon as its variables are bound.
    pub steps: Vec<Step>,
    /// How far below the root the left side reaches.
    pub depth: u8,
    /// The right side's constants and operations, operands first.
    pub build: Vec<ExprId>,
    /// [`Instance::computed`].
    pub computed: Vec<bool>,
    /// The `?` variables that matter if undefined.
    pub sensitive: Vec<(ExprId, IfUndefined)>,
    /// The operations of the left side that some operands leave undefined.
    pub partial: Vec<ExprId>,
    /// The right side lacks a `?` variable of the left.
    pub drops_variable: bool,
}

impl Plan {
    /// Gives nothing if the guards can never be tested, as when two bounds need each other.
    pub fn new(rule: RuleId, instance: Instance) -> Option<Self> {
        let computed = instance.computed();
        let mut schedule = Schedule::new(&instance, &computed);
        let depth = schedule.match_left();
        if !schedule.waiting.is_empty() {
            return None;
        }
        let build = right_side(&instance, &computed);
        build.iter().filter(|id| computed[id.index()]).for_each(|&id| schedule.prepare(id));
        let steps = schedule.steps;
        let head = |&arg: &ExprId| match instance[arg] {
            _ if computed[arg.index()] => Heads::CONSTANT,
            Expr::Op(op, _) => Heads::of(op),
            _ => Heads::default(),
        };
        let operands = instance.args(instance.left).iter().map(head).collect();
        let is_open = |id: &ExprId| !computed[id.index()] && instance.args(*id).is_empty();
        let open = || instance.ids().filter(is_open);
        let sensitive = open().map(|id| (id, if_undefined(&instance, id)));
        let sensitive = sensitive.filter(|&(_, fate)| fate != IfUndefined::Holds).collect();
        let on_right = instance.reachable_from(instance.right);
        let drops_variable = open().any(|id| !on_right[id.index()]);
        let on_left = instance.reachable_from(instance.left);
        let is_partial = |id: &ExprId| {
            on_left[id.index()] && matches!(instance[*id], Expr::Op(op, _) if op.is_partial())
        };
        let partial = instance.ids().filter(is_partial).collect();
        Some(Self {
            partial,
            rule,
            instance,
            operands,
            steps,
            depth,
            build,
            computed,
            sensitive,
            drops_variable,
        })
    }

    pub fn gate(&self) -> Gate {
        let literal = |&arg: &ExprId| match self.instance[arg] {
            Expr::Const(literal) => Some(literal),
            _ => None,
        };
        Gate {
            heads: self.operands.iter().fold(Heads::default(), |all, &heads| all.with(heads)),
            literal: self.instance.args(self.instance.left).iter().find_map(literal),
        }
    }
}

fn right_side(instance: &Instance, computed: &[bool]) -> Vec<ExprId> {
    let mut needed = vec![false; computed.len()];
    needed[instance.right.index()] = true;
    for id in instance.ids().rev() {
        if needed[id.index()] && !computed[id.index()] {
            instance.args(id).iter().for_each(|arg| needed[arg.index()] = true);
        }
    }
    let is_built = |id: &ExprId| computed[id.index()] || !instance.args(*id).is_empty();
    instance.ids().filter(|id| needed[id.index()]).filter(is_built).collect()
}

struct Schedule<'a> {
    instance: &'a Instance,
    computed: &'a [bool],
    steps: Vec<Step>,
    waiting: Vec<Guard>,
    /// Whether each expression has a class, or for a bound a value.
    bound: Vec<bool>,
    /// Whether each operation has been computed or deduced.
    prepared: Vec<bool>,
}

impl<'a> Schedule<'a> {
    fn new(instance: &'a Instance, computed: &'a [bool]) -> Self {
        let none = vec![false; computed.len()];
        let waiting = instance.guards.clone();
        Self { instance, computed, steps: vec![], waiting, bound: none.clone(), prepared: none }
    }

    /// Goes through the left side breadth first, and returns its depth.
    fn match_left(&mut self) -> u8 {
        let mut queue = std::collections::VecDeque::from([(self.instance.left, 1)]);
        let mut deepest = 0;
        while let Some((expr, depth)) = queue.pop_front() {
            deepest = depth;
            let mut binds = SmallVec::new();
            for &arg in self.instance.args(expr) {
                let is_first = !std::mem::replace(&mut self.bound[arg.index()], true);
                binds.push(is_first);
                if is_first && !self.instance.args(arg).is_empty() {
                    queue.push_back((arg, depth + 1));
                }
            }
            self.steps.push(Step::Descend { expr, binds });
            while let Some(ready) = self.waiting.iter().position(|&guard| self.is_ready(guard)) {
                let guard = self.waiting.remove(ready);
                guard.operands().into_iter().for_each(|id| self.prepare(id));
                self.steps.push(Step::Check(guard));
                if let Guard::Bound(_, bound) = guard {
                    self.bound[bound.index()] = true;
                }
            }
        }
        deepest
    }

    fn is_ready(&self, guard: Guard) -> bool {
        let inputs = if matches!(guard, Guard::Bound(..)) { 1 } else { 2 };
        guard.operands().into_iter().take(inputs).all(|operand| {
            let reached = self.instance.reachable_from(operand);
            let is_unbound = |id: ExprId| {
                matches!(self.instance[id], Expr::Variable(_)) && !self.bound[id.index()]
            };
            !self.instance.ids().any(|id| reached[id.index()] && is_unbound(id))
        })
    }

    fn prepare(&mut self, id: ExprId) {
        let is_variable = matches!(self.instance[id], Expr::Variable(_));
        if !is_variable && !std::mem::replace(&mut self.prepared[id.index()], true) {
            self.instance.args(id).iter().for_each(|&arg| self.prepare(arg));
            let is_constant = self.computed[id.index()];
            self.steps.push(if is_constant { Step::Compute(id) } else { Step::Deduce(id) });
        }
    }
}

/// When an undefined variable makes an expression undefined.
#[derive(Clone, Copy, PartialEq)]
enum Spoils {
    Never,
    Always,
    /// Exactly when this condition has this value.
    When(ExprId, bool),
    Sometimes,
}

fn if_undefined(instance: &Instance, variable: ExprId) -> IfUndefined {
    use Spoils::*;
    let when = |condition: ExprId, value: bool| match &instance[condition] {
        Expr::Op(Op::Not, args) => When(args[0], !value),
        _ => When(condition, value),
    };
    let either = |first, second| match (first, second) {
        (Never, other) | (other, Never) => other,
        (Always, _) | (_, Always) => Always,
        _ if first == second => first,
        _ => Sometimes,
    };
    let mut spoils: Vec<Spoils> = Vec::new();
    for id in instance.ids() {
        let of = |arg: &ExprId| spoils[arg.index()];
        spoils.push(match &instance[id] {
            _ if id == variable => Always,
            Expr::Op(Op::Select, args) => {
                let arms = match (of(&args[1]), of(&args[2])) {
                    (Always, Always) => Always,
                    (Never, Never) => Never,
                    (Always, Never) => when(args[0], true),
                    (Never, Always) => when(args[0], false),
                    _ => Sometimes,
                };
                either(of(&args[0]), arms)
            }
            _ => instance.args(id).iter().map(of).fold(Never, either),
        });
    }
    match (spoils[instance.left.index()], spoils[instance.right.index()]) {
        (left, right) if left == right && left != Sometimes => IfUndefined::Holds,
        (Always, _) | (_, Never) => IfUndefined::HoldsOneWay,
        _ => IfUndefined::Fails,
    }
}
