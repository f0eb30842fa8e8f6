//! What is known of each class: facts by intersection, and constants.

use egg::{DidMerge, Id};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::language::{ENode, Operation};
use crate::facts::{self, Facts, Relation};
use crate::ir::{Const, Op, Ty, Value, evaluate};

/// How often a class's operands may narrow its facts. A cycle could do so almost for ever.
const MAX_NARROWINGS: u8 = 8;

pub type EGraph = egg::EGraph<ENode, FactAnalysis>;

/// Which rules run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// Real rules, where flags allow them, and structural ones. Facts decide no exact rule.
    Algebra,
    /// Bit-exact rules.
    Exact,
}

/// One value was found to have facts that exclude each other: a rule or an assumption is false.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("one value would be both ({first}) and ({second})")]
pub struct Contradiction {
    first: String,
    second: String,
}

impl Contradiction {
    fn new(first: &Facts, second: &Facts) -> Self {
        Self { first: first.to_string(), second: second.to_string() }
    }
}

#[derive(Clone, Debug)]
pub struct ClassData {
    /// In the algebra round, those of the first member only.
    pub facts: Facts,
    /// If set, this is the class's only member.
    pub constant: Option<Const>,
    first_member: Id,
    narrowings: u8,
    /// It comes from a second look at a member, not from another class.
    is_revision: bool,
}

pub struct FactAnalysis {
    round: Round,
    usable: [bool; Ty::ALL.len()],
    /// No rule has run yet.
    pub has_only_input: bool,
    pub leaves: FxHashMap<Value, Facts>,
    /// Classes that have gained members or facts.
    pub changed: Vec<Id>,
    pub contradiction: Option<Contradiction>,
}

impl FactAnalysis {
    pub fn new(round: Round, types: &[Ty]) -> Self {
        let usable = Ty::ALL.map(|ty| ty == Ty::Bool || types.contains(&ty));
        let (leaves, changed, contradiction) = Default::default();
        Self { round, usable, has_only_input: true, leaves, changed, contradiction }
    }

    pub fn round(&self) -> Round {
        self.round
    }

    /// Whether the module may hold constants and arithmetic of this type.
    pub fn is_usable(&self, ty: Ty) -> bool {
        self.usable[ty as usize]
    }

    /// The one value that `facts` leave, if this round may use it.
    pub fn only_value(&self, facts: &Facts) -> Option<Const> {
        facts.as_const().filter(|only| self.round == Round::Exact && self.is_usable(only.ty))
    }

    /// The constant that a class with these facts merges with.
    ///
    /// Folding `x & 0` for an undefined `x` makes its users more defined than the other members
    /// that rules gave them. So it is safe only before any rule has run.
    fn constant_of(&self, facts: &Facts) -> Option<Const> {
        self.only_value(facts).filter(|_| self.has_only_input || !facts.maybe_undefined)
    }

    /// The facts of a class that has these two, or `None` if no value has both.
    fn combine(&self, old: &ClassData, new: &ClassData) -> Option<Facts> {
        match (old.constant, new.constant) {
            (Some(first), Some(second)) => {
                (first == second || new.is_revision && first.same(second)).then_some(old.facts)
            }
            (Some(constant), None) | (None, Some(constant)) => {
                let fits = || old.facts.contains(constant) && new.facts.contains(constant);
                (self.round == Round::Algebra || fits()).then(|| Facts::of_const(constant))
            }
            (None, None) if self.round == Round::Algebra => {
                let is_older = !new.is_revision && new.first_member < old.first_member;
                Some(if is_older { new.facts } else { old.facts })
            }
            (None, None) if new.is_revision && old.narrowings >= MAX_NARROWINGS => Some(old.facts),
            (None, None) => old.facts.meet(&new.facts),
        }
    }
}

/// Facts about an operation on these classes, and its value if they are constants.
fn deduce(egraph: &EGraph, operation: Operation, children: &[Id]) -> (Facts, Option<Const>) {
    let Operation { op, ty, flags, .. } = operation;
    let mut args: SmallVec<[Facts; 4]> = SmallVec::new();
    let mut constants: SmallVec<[Const; 4]> = SmallVec::new();
    for known in children.iter().map(|&id| &egraph[id].data) {
        args.push(known.facts);
        constants.extend(known.constant);
    }
    if constants.len() == args.len()
        && let Some(result) = evaluate(op, ty, &constants)
    {
        return (Facts::of_const(result), egraph.analysis.is_usable(ty).then_some(result));
    }
    let facts = facts::transfer(op, ty, flags, &args, relation(egraph, op, children));
    (facts, egraph.analysis.constant_of(&facts))
}

fn relation(egraph: &EGraph, op: Op, children: &[Id]) -> Relation {
    let negates = |class: Id, other: Id| {
        egraph[class].nodes.iter().any(|node| {
            matches!(node, ENode::Op(Operation { op: Op::FNeg, flags, .. }, operand)
                if !flags.is_relaxed() && egraph.find(operand[0]) == egraph.find(other))
        })
    };
    let multiplies = matches!(op, Op::FMul | Op::FMulLegacy | Op::Fma);
    match *children {
        [a, b, ..] if egraph.find(a) == egraph.find(b) => Relation::Same,
        [a, b, ..] if multiplies && (negates(a, b) || negates(b, a)) => Relation::Negated,
        _ => Relation::Unrelated,
    }
}

impl egg::Analysis<ENode> for FactAnalysis {
    type Data = ClassData;

    fn make(egraph: &mut EGraph, node: &ENode, id: Id) -> ClassData {
        let (facts, constant) = match node {
            ENode::Const(constant) => (Facts::of_const(*constant), Some(*constant)),
            ENode::Leaf(value) => {
                let facts = egraph.analysis.leaves[value];
                (facts, egraph.analysis.constant_of(&facts))
            }
            ENode::Op(operation, children) => deduce(egraph, *operation, children),
        };
        ClassData { facts, constant, first_member: id, narrowings: 0, is_revision: false }
    }

    fn remake(egraph: &mut EGraph, node: &ENode, id: Id) -> ClassData {
        ClassData { is_revision: true, ..Self::make(egraph, node, id) }
    }

    fn merge(&mut self, old: &mut ClassData, new: ClassData) -> DidMerge {
        let Some(facts) = self.combine(old, &new) else {
            // Anything is true of a member that is never defined, and inexact members may disagree.
            let is_excused = self.round == Round::Algebra || new.facts.maybe_undefined;
            if !(new.is_revision && is_excused) {
                self.contradiction
                    .get_or_insert_with(|| Contradiction::new(&old.facts, &new.facts));
            }
            return DidMerge(false, false);
        };
        let constant = old.constant.or(new.constant).or_else(|| self.constant_of(&facts));
        let differs = |known: &ClassData| known.facts != facts || known.constant != constant;
        let did_merge = DidMerge(differs(old), differs(&new));
        let narrowed = u8::from(new.is_revision && did_merge.0);
        old.narrowings = old.narrowings.max(new.narrowings).saturating_add(narrowed);
        old.first_member = old.first_member.min(new.first_member);
        (old.facts, old.constant) = (facts, constant);
        did_merge
    }

    /// A constant class keeps nothing else, so a member that may be undefined is never extracted.
    fn modify(egraph: &mut EGraph, id: Id) {
        egraph.analysis.changed.push(id);
        let class = &egraph[id];
        if let Some(constant) = class.data.constant
            && class.nodes != [ENode::Const(constant)]
            && egraph.analysis.contradiction.is_none()
        {
            let added = egraph.add(ENode::Const(constant));
            egraph.union(id, added);
            egraph[id].nodes.retain(|node| matches!(node, ENode::Const(_)));
        }
    }
}
