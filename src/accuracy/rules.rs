//! Whether a rule over the reals keeps the promises.

use std::fmt;

use serde::Serialize;
use smallvec::SmallVec;

use super::extent::Extent;
use super::promise::{Promise, Promises};
use super::proof::prove;
use super::rewrite::{Leaf, Rewrite, Rounding, Shape, Side};
use crate::facts::{self, Facts, Relation};
use crate::ir::{Bounds, Flags, Op, Range, Ty};
use crate::rules::{Expr, ExprId, Instance, Kind, Rule};

/// The range that is tried for a rule that does not always hold: positive, and of moderate size.
const GUARD: Range = Range::Float(1.0 / 1024.0, 1024.0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "verdict", content = "promise", rename_all = "kebab-case")]
pub enum RuleAccuracy {
    Always,
    /// It holds where facts give its operands a sign and a size.
    Guarded,
    /// With the promise that could not be proved.
    FastOnly(Promise),
}

impl fmt::Display for RuleAccuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Always => f.write_str("always within the bound"),
            Self::Guarded => f.write_str("within the bound under guards"),
            Self::FastOnly(promise) => write!(f, "for --float fast only ({})", promise.name()),
        }
    }
}

/// `None` for a rule that does not round differently. Each use is proved again where it stands.
pub fn accuracy_of(rule: &Rule) -> Option<RuleAccuracy> {
    (rule.kind == Kind::Real).then_some(())?;
    let is_single = |instance: &Instance| {
        instance.ids().all(|id| !matches!(instance.ty(id), Ty::F16 | Ty::F64))
    };
    let verdicts = rule.instances().into_iter().filter(is_single).map(|instance| {
        let holds = |range: Range| {
            let rewrite = Reader::read(&instance, range).ok_or(Promise::Error)?;
            prove(rewrite, Promises::ALL).map_err(|failure| failure.promise())
        };
        match holds(Range::Any).map_err(|_| holds(GUARD)) {
            Ok(_) => RuleAccuracy::Always,
            Err(Ok(_)) => RuleAccuracy::Guarded,
            Err(Err(promise)) => RuleAccuracy::FastOnly(promise),
        }
    });
    Some(verdicts.max().unwrap_or(RuleAccuracy::FastOnly(Promise::Error)))
}

struct Reader<'a> {
    instance: &'a Instance,
    range: Range,
    /// What both sides read is a leaf.
    is_common: Vec<bool>,
    /// For each expression, its node on each side.
    nodes: Vec<[Option<usize>; 2]>,
    rewrite: Rewrite,
}

impl<'a> Reader<'a> {
    fn read(instance: &'a Instance, range: Range) -> Option<Rewrite> {
        let [left, right] =
            [instance.left, instance.right].map(|root| instance.reachable_from(root));
        let is_common = left.iter().zip(right).map(|(&left, right)| left && right).collect();
        let nodes = vec![[None; 2]; left.len()];
        let mut reader = Self { instance, range, is_common, nodes, rewrite: Rewrite::default() };
        reader.is_common[instance.left.index()] = false;
        reader.rewrite.old = reader.node(instance.left, Side::Old)?;
        reader.rewrite.new = reader.node(instance.right, Side::New)?;
        Some(reader.rewrite)
    }

    fn node(&mut self, id: ExprId, side: Side) -> Option<usize> {
        if let Some(node) = self.nodes[id.index()][side as usize] {
            return Some(node);
        }
        let (instance, ty) = (self.instance, self.instance.ty(id));
        let node = match &instance[id] {
            Expr::Const(constant) => self.rewrite.constant(*constant),
            Expr::Op(op, args) if !self.is_common[id.index()] => {
                let args: SmallVec<[usize; 4]> =
                    args.iter().map(|&arg| self.node(arg, side)).collect::<Option<_>>()?;
                let known: SmallVec<[Facts; 4]> =
                    args.iter().map(|&arg| self.rewrite.nodes[arg].facts).collect();
                let facts =
                    facts::transfer(*op, ty, Flags::FAST, &known, Relation::by_identity(&args));
                let rounding =
                    if side == Side::Old { Rounding::Credited } else { Rounding::Charged };
                self.rewrite.apply(*op, &args, side, rounding, facts)
            }
            expr => {
                let facts =
                    Facts::of_bounds(ty, &Bounds { range: self.range, ..Bounds::default() });
                let is_own_product = matches!(expr, Expr::Op(Op::FMul, _));
                let shape = if is_own_product { Shape::Product } else { Shape::Other };
                let leaf =
                    Leaf { extent: Extent::declared(&facts), spare: 0.0, is_own_product, shape };
                let node = self.rewrite.leaf(leaf, facts)?;
                self.nodes[id.index()] = [Some(node); 2];
                node
            }
        };
        self.nodes[id.index()][side as usize] = Some(node);
        Some(node)
    }
}
