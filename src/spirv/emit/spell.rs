//! Writes one step as an instruction, with the operand types that SPIR-V demands.

use std::f64::consts::TAU;

use rspirv::spirv::{Capability, Decoration};

use super::gather::Emitter;
use super::packs::Step;
use crate::ir::is_splat;
use crate::ir::{Const, Family, Flags, Node, Op, Ty, Value};
use crate::spirv::spelling::{self, LOGICAL, Spelling};
use crate::spirv::{Glsl, Id, Op as Spv, Operand, Unsupported};

impl Emitter<'_> {
    pub(super) fn write_step(&mut self, step: &Step) -> Result<(), Unsupported> {
        let (id, ty) = match step.recipe {
            Some(index) => self.repeat(index, step)?,
            None => {
                self.spell(self.ir.as_node(step.results[0]).ok_or(Unsupported::Types)?, step)?
            }
        };
        self.define(&step.results, id, ty);
        Ok(())
    }

    fn repeat(&mut self, index: usize, step: &Step) -> Result<(Id, Id), Unsupported> {
        let recipe = &self.origin.recipes[index];
        let mut inst = recipe.inst.clone();
        let first = inst.operands.len() - step.operands.len();
        for ((operand, lanes), &ty) in
            inst.operands[first..].iter_mut().zip(&step.operands).zip(&recipe.operand_types)
        {
            *operand = Operand::Id(self.gather(lanes, ty)?);
        }
        inst.id = self.editor.twin(inst.id);
        let result = (inst.id, inst.ty);
        self.insts.push(inst);
        Ok(result)
    }

    /// `lanes` as a vector. Without a demand for one sign, whichever needs no cast.
    fn vector(&mut self, lanes: &[Value], signed: Option<bool>) -> Result<Id, Unsupported> {
        let signed = signed.or_else(|| self.natural_sign(lanes)).unwrap_or(false);
        let ty = self.editor.numeric_type(self.ir.ty(lanes[0]), signed, lanes.len());
        self.gather(lanes, ty)
    }

    fn splat(&mut self, node: &Node, count: usize, number: f64) -> Id {
        let scalar = self.editor.plain_constant(Const::float(node.ty, number));
        let ty = self.editor.numeric_type(node.ty, false, count);
        if count == 1 {
            scalar
        } else {
            self.editor.intern(Spv::ConstantComposite, ty, vec![Operand::Id(scalar); count])
        }
    }

    /// Writes an instruction that has the permissions of `node`.
    fn write(&mut self, node: &Node, spelling: Spelling, ty: Id, args: &[Id]) -> Id {
        let args = args.iter().map(|&id| Operand::Id(id));
        let id = match spelling {
            Spelling::Core(op) => self.push(op, ty, args),
            Spelling::Extended(op) => {
                let head = [Operand::Id(self.editor.glsl_set()), Operand::Literal(op as u32)];
                self.push(Spv::ExtInst, ty, head.into_iter().chain(args))
            }
        };
        let types = [node.ty, self.ir.ty(node.args[0])];
        let is_arithmetic = !matches!(node.op, Op::Select | Op::Bitcast);
        if types.iter().any(|ty| ty.is_float())
            && (is_arithmetic || self.editor.has(Capability::FloatControls2))
        {
            self.modes.restrict(self.editor, id, &types, node.flags);
        }
        if node.flags.contains(Flags::RELAXED) {
            self.editor.decorate(id, Decoration::RelaxedPrecision, None);
        }
        id
    }

    fn spell(&mut self, node: &Node, step: &Step) -> Result<(Id, Id), Unsupported> {
        use Op::*;
        let (op, count, operands) = (node.op, step.results.len(), &step.operands[..]);
        if !op.is_in_vulkan(node.ty) {
            return Err(Unsupported::Operation(op));
        }
        let signed = match op {
            UDiv | URem | ZExt | FToU | UMulHi | UMin | UMax | UClamp | FindUMsb => false,
            SDiv | SRem | SMod | SExt | FToS | SMulHi | SMin | SMax | SClamp | IAbs | ISign
            | FindSMsb => true,
            _ => step.signed && op.family() != Family::Pack,
        };
        let ty = self.editor.numeric_type(node.ty, signed, count);
        let is_logical = self.ir.ty(node.args[0]) == Ty::Bool;
        let logical = LOGICAL
            .iter()
            .find(|entry| is_logical && entry.0 == op)
            .map(|entry| Spelling::Core(entry.1));
        let plain = logical.or(spelling::spelling(op)).ok_or(Unsupported::Operation(op));

        let unpacked = spelling::unpacked_lanes(op);
        let id = match (op, operands) {
            _ if op.family() == Family::Pack => {
                let lanes = self.vector(&node.args, None)?;
                self.write(node, plain?, ty, &[lanes])
            }
            _ if unpacked.is_some() => {
                let lanes = unpacked.unwrap_or(1);
                let lane = self.ir.as_const(node.args[1]).ok_or(Unsupported::Operation(op))?.bits
                    as usize
                    % lanes;
                let (word, all) = (
                    self.vector(&operands[0], Some(false))?,
                    self.editor.numeric_type(Ty::F32, false, lanes),
                );
                let unpacked = self.write(node, plain?, all, &[word]);
                self.extract(ty, unpacked, &[lane as u32])
            }
            (FMul, [a, b] | [b, a])
                if count > 1 && is_splat(b) && self.ir.as_const(b[0]).is_none() =>
            {
                let args = [self.vector(a, None)?, self.vector(&b[..1], None)?];
                self.write(node, Spelling::Core(Spv::VectorTimesScalar), ty, &args)
            }
            (Trunc, [x]) => {
                let x = self.vector(x, None)?;
                self.write(
                    node,
                    Spelling::Core(if signed { Spv::SConvert } else { Spv::UConvert }),
                    ty,
                    &[x],
                )
            }
            (UMulHi | SMulHi, [a, b]) => {
                let args = [self.gather(a, ty)?, self.gather(b, ty)?];
                let pair = self.editor.intern(Spv::TypeStruct, 0, [Operand::Id(ty); 2]);
                let product = self.write(
                    node,
                    Spelling::Core(if signed { Spv::SMulExtended } else { Spv::UMulExtended }),
                    pair,
                    &args,
                );
                self.extract(ty, product, &[1])
            }
            (FSat | NSat, [x]) => {
                let args = [
                    self.gather(x, ty)?,
                    self.splat(node, count, 0.0),
                    self.splat(node, count, 1.0),
                ];
                self.write(
                    node,
                    Spelling::Extended(if op == FSat { Glsl::FClamp } else { Glsl::NClamp }),
                    ty,
                    &args,
                )
            }
            (FRcp, [x]) => {
                let args = [self.splat(node, count, 1.0), self.gather(x, ty)?];
                self.write(node, Spelling::Core(Spv::FDiv), ty, &args)
            }
            (SinTurns | CosTurns, [x]) => {
                let args = [self.gather(x, ty)?, self.splat(node, count, TAU)];
                let angle = self.write(node, Spelling::Core(Spv::FMul), ty, &args);
                self.write(
                    node,
                    Spelling::Extended(if op == SinTurns { Glsl::Sin } else { Glsl::Cos }),
                    ty,
                    &[angle],
                )
            }
            _ => {
                let takes_any_sign = matches!(
                    op,
                    IAdd | ISub | IMul | INeg | And | Or | Xor | Not | Shl | LShr | AShr
                );
                let mut args = Vec::new();
                for (lanes, slot) in operands.iter().zip(op.operands()) {
                    let is_same = *slot == crate::ir::Slot::Same;
                    args.push(match op {
                        UBfe | SBfe | Bfi if !is_same => self.vector(&lanes[..1], None)?,
                        _ if is_same && !takes_any_sign => self.gather(lanes, ty)?,
                        Ldexp => self.vector(lanes, Some(true))?,
                        _ => self.vector(lanes, None)?,
                    });
                }
                self.write(node, plain?, ty, &args)
            }
        };
        Ok((id, ty))
    }
}
