//! The integers that a loop steps by a fixed amount.

use crate::facts::Analysis;
use crate::ir::{BlockId, Cfg, Function, Op, Source, Value};

#[derive(Clone, Copy)]
pub struct Counter {
    pub header: BlockId,
    /// The block with the back edge.
    pub latch: BlockId,
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: Value,
    pub is_subtracted: bool,
}

impl Counter {
    /// All live ones, loop by loop.
    pub fn all(function: &Function, cfg: &Cfg, live: &[bool]) -> Vec<Self> {
        let values = function.values().filter(|value| live[value.index()]);
        let mut all = Vec::from_iter(values.filter_map(|phi| Self::of(function, cfg, phi)));
        all.sort_by_key(|counter| counter.header);
        all
    }

    pub fn of(function: &Function, cfg: &Cfg, phi: Value) -> Option<Self> {
        let leaf = function.as_leaf(phi).filter(|leaf| matches!(leaf.source, Source::Phi(_)))?;
        let header = leaf.at.block;
        (cfg.is_loop_header(header) && !leaf.flags.is_relaxed()).then_some(())?;
        let inputs = function.reachable_inputs(leaf, cfg).map(|input| function[input]);
        let (back, entry): (Vec<_>, Vec<_>) =
            inputs.partition(|input| cfg.dominates(header, input.at.block));
        let (&[back], &[entry]) = (&back[..], &entry[..]) else { return None };
        let node = function.as_node(back.value).filter(|node| !node.flags.is_relaxed())?;
        let step = match (node.op, &node.args[..]) {
            (Op::IAdd | Op::ISub, &[first, step]) | (Op::IAdd, &[step, first]) if first == phi => {
                step
            }
            _ => return None,
        };
        let (latch, start, next) = (back.at.block, entry.value, back.value);
        Some(Self { header, latch, phi, start, next, step, is_subtracted: node.op == Op::ISub })
    }

    /// What each trip adds, if it is a constant.
    pub fn stride(&self, function: &Function) -> Option<i64> {
        let step = function.as_const(self.step)?.as_signed();
        Some(if self.is_subtracted { step.wrapping_neg() } else { step })
    }

    /// Whether it moves one way and never wraps, so that its loop has to end.
    pub fn runs_out(&self, analysis: &Analysis) -> bool {
        let [value, step] = [self.phi, self.step].map(|it| analysis.operand(self.next, it));
        let Some((value, step)) = value.int().zip(step.int()) else { return false };
        let [least, most] = [step.smin, step.smax].map(i128::from);
        let (least, most) = if self.is_subtracted { (-most, -least) } else { (least, most) };
        let stays = |low: i128, high: i128, floor: i128| {
            low + least >= floor && high + most <= floor + i128::from(value.ty.ones())
        };
        (least > 0 || most < 0)
            && (stays(value.umin.into(), value.umax.into(), 0)
                || stays(value.smin.into(), value.smax.into(), -i128::from(value.ty.sign_bit())))
    }
}
