//! Gathers operations into the instructions that the cost model counted on.

use super::{Constant, Form, Function, Input, Instruction, Operand, Permissions, Precision, Value};
use crate::cost::{Modifier, Priced, Sharing};
use crate::facts;
use crate::ir::{self, Cfg, Node, Op};
use crate::optimize::{FloatMode, Options};

impl Function {
    pub(super) fn operand(&self, value: ir::Value) -> Operand {
        match self.ir.as_const(value) {
            Some(constant) => Operand::Constant(Constant(constant)),
            None => Operand::Value(Value(self.owner, value)),
        }
    }
}

/// For each value, the instruction that makes it, unless it is dead or only a part of others.
pub fn instructions(
    function: &Function,
    cfg: &Cfg,
    live: &[bool],
    options: &Options,
) -> Vec<Option<Instruction>> {
    let ir = &function.ir;
    let priced = Priced::new(ir, cfg, &facts::analyze(ir, cfg), &options.target);
    let sharing = ir.values().map(|value| priced.sharing(value)).collect();
    let selector = Selector { function, options, sharing };

    let mut is_needed = vec![false; ir.value_count()];
    ir.live_uses(cfg, live).into_iter().for_each(|used| is_needed[ir[used].value.index()] = true);
    let mut instructions = vec![None; ir.value_count()];
    for value in ir.values().rev() {
        let instruction = is_needed[value.index()].then(|| selector.instruction(value)).flatten();
        for input in instruction.iter().flat_map(|instruction| &instruction.inputs) {
            if let Operand::Value(read) = input.operand {
                is_needed[read.index()] = true;
            }
        }
        instructions[value.index()] = instruction;
    }
    instructions
}

struct Selector<'a> {
    function: &'a Function,
    options: &'a Options,
    sharing: Vec<Sharing>,
}

impl Selector<'_> {
    fn instruction(&self, result: ir::Value) -> Option<Instruction> {
        let ir = &self.function.ir;
        let clamp = self.result_modifier(result, &[Op::FSat, Op::NSat]);
        let unclamped = clamp.map_or(result, |clamp| clamp.args[0]);
        let scaling = self.result_modifier(unclamped, &[Op::FMul]);
        let scale =
            scaling.and_then(|scaling| Some((scaling.args[0], ir.as_const(scaling.args[1])?)));
        let core = scale.map_or(unclamped, |(operand, _)| operand);

        let node = ir.as_node(core)?;
        let plain =
            || (Form::Plain(node.op), node.args.iter().map(|&arg| self.input(arg)).collect());
        let fused = self.sharing[core.index()].fused;
        let fusion = fused.and_then(|at| self.fusion(node, at));
        let inner = fused.and_then(|at| ir.as_node(node.args[at]));
        let parts = [clamp, scaling, inner].into_iter().flatten();
        let (form, inputs) = fusion.unwrap_or_else(plain);
        let flags = parts.fold(node.flags, |flags, part| flags & part.flags);
        Some(Instruction {
            result: Value(self.function.owner, result),
            ty: node.ty,
            form,
            inputs,
            scale: scale.map(|(_, factor)| factor.as_float()),
            saturate: clamp.is_some(),
            precision: Precision::of(flags),
            permissions: Permissions(flags),
        })
    }

    fn result_modifier(&self, value: ir::Value, ops: &[Op]) -> Option<&Node> {
        let ir = &self.function.ir;
        let node = ir.as_node(value).filter(|node| ops.contains(&node.op))?;
        (self.sharing[value.index()].modifies_result && ir.as_node(node.args[0]).is_some())
            .then_some(node)
    }

    /// `outer` and the operation of its operand `at` as one, if a [`Form`] can say that.
    fn fusion(&self, outer: &Node, at: usize) -> Option<(Form, Vec<Input>)> {
        let inner =
            self.function.ir.as_node(outer.args[at]).filter(|inner| inner.ty == outer.ty)?;
        let (&[a, b], &[left, right]) = (&inner.args[..], &outer.args[..]) else { return None };
        let mut inputs = [a, b, if at == 0 { right } else { left }].map(|arg| self.input(arg));
        let form = match (inner.op, outer.op) {
            // Fusing drops a rounding.
            (Op::FMul, Op::FAdd | Op::FSub) if self.options.float == FloatMode::Exact => {
                return None;
            }
            (Op::FMul, Op::FAdd) => Form::Plain(Op::Fma),
            (Op::FMul, Op::FSub) if self.options.target.has(Modifier::Negate) => {
                inputs[if at == 0 { 2 } else { 0 }].negate ^= true;
                Form::Plain(Op::Fma)
            }
            (inner, outer) if at == 0 || outer.commutes() => Form::Fused { inner, outer },
            _ => return None,
        };
        Some((form, inputs.to_vec()))
    }

    fn input(&self, mut value: ir::Value) -> Input {
        let (mut absolute, mut negate) = (false, false);
        while self.sharing[value.index()].modifies_operand
            && let Some(modifier) = self.function.ir.as_node(value)
        {
            // From the outside in, so a negation under an absolute value has no effect.
            negate ^= modifier.op == Op::FNeg && !absolute;
            absolute |= modifier.op == Op::FAbs;
            value = modifier.args[0];
        }
        Input { operand: self.function.operand(value), absolute, negate }
    }
}
