//! Execution modes, and the latitude that they and decorations give to floats.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode};

use super::decoder::Decoder;
use crate::check::cell::{Marks, Scalar};
use crate::check::program::{Hold, Operation, is_between};
use crate::spirv::{Glsl, Inst, Op};

impl Decoder<'_> {
    pub(super) fn execution_modes(&mut self) {
        let (module, function) = (self.request.module, self.request.entry.word(1));
        let modes = module.preamble.iter().filter(|inst| {
            matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId) && inst.word(0) == function
        });
        let is_patch = self.stage() == Some(ExecutionModel::TessellationControl);
        let slot = |width: u32| (width as usize / 32).min(2);
        let mut usual = [Marks::ROUNDED | Marks::LAX; 3];
        let mut declared = None;
        for mode in modes {
            let known = |index: usize| self.known(mode.word(index)).unwrap_or(0) as u32;
            match ExecutionMode::from_u32(mode.word(1)) {
                Some(ExecutionMode::LocalSize) => {
                    self.program.workgroup_size = [2, 3, 4].map(|index| mode.word(index));
                }
                Some(ExecutionMode::Invocations) => self.program.workgroup_size[0] = mode.word(2),
                Some(ExecutionMode::OutputVertices) if is_patch => {
                    self.program.workgroup_size[0] = mode.word(2);
                }
                Some(ExecutionMode::LocalSizeId) => {
                    self.program.workgroup_size = [2, 3, 4].map(known)
                }
                Some(ExecutionMode::SignedZeroInfNanPreserve) => {
                    usual[slot(mode.word(2))] = Marks::ROUNDED;
                }
                Some(ExecutionMode::FPFastMathDefault) => {
                    let width = self.types.get(mode.word(2)).scalar.width;
                    declared.get_or_insert([Marks::NONE; 3])[slot(width.into())] =
                        latitude_of(known(3));
                }
                _ => {}
            }
        }
        self.default_latitude = declared.unwrap_or(usual);
        self.program.negative_zero =
            self.default_latitude[1] & Marks::LAX.when(self.request.tracks_latitude);
        let is_size = |inst: &&Inst| {
            let built_in = self.types.decorations.get(inst.id, None, Decoration::BuiltIn);
            built_in == Some(BuiltIn::WorkgroupSize as u32)
        };
        if let Some(value) =
            module.globals.iter().find(is_size).and_then(|at| self.values.get(&at.id))
            && let [x, y, z] = self.program.cells[value.span.range()]
        {
            self.program.workgroup_size = [x, y, z].map(|cell| cell.bits as u32);
        }
    }

    pub(super) fn latitude_for(&self, inst: &Inst, operand: Scalar, result: Scalar) -> Marks {
        let ty = if operand.is_float() { operand } else { result };
        if !self.request.tracks_latitude || !ty.is_float() {
            return Marks::NONE;
        }
        let decorations = &self.types.decorations;
        let usual = self.default_latitude[usize::from(ty.width / 32)];
        let own = decorations.get(inst.id, None, Decoration::FPFastMathMode);
        let is_precise = decorations.has(inst.id, None, Decoration::NoContraction);
        own.map_or(usual, latitude_of).without(Marks::ROUNDED.when(is_precise))
    }
}

/// The marks that go with a set of fast-math flags.
fn latitude_of(flags: u32) -> Marks {
    let specials = (FPFastMathMode::NOT_NAN | FPFastMathMode::NOT_INF | FPFastMathMode::NSZ).bits();
    let is_fast = flags & FPFastMathMode::FAST.bits() != 0;
    Marks::LAX.when(flags & specials != 0 || is_fast) | Marks::ROUNDED.when(flags & !specials != 0)
}

/// The marks that an operation can add: one that never rounds is never rearranged by itself.
pub fn latitude_used_by(operation: Operation) -> Marks {
    use Glsl::*;
    match operation {
        Operation::Core(
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FMod | Op::FRem | Op::FmaKHR,
        ) => Marks::ROUNDED | Marks::LAX,
        Operation::Core(Op::FNegate | Op::FConvert | Op::QuantizeToF16) => Marks::LAX,
        Operation::Core(_) => Marks::NONE,
        Operation::Glsl(
            FAbs | FSign | Floor | Ceil | Trunc | Round | RoundEven | FMin | FMax | FClamp,
        ) => Marks::LAX,
        Operation::Glsl(
            Step | NMin | NMax | NClamp | PackUnorm4x8 | PackSnorm4x8 | PackUnorm2x16
            | PackSnorm2x16,
        ) => Marks::NONE,
        Operation::Glsl(_) => Marks::ROUNDED | Marks::LAX,
    }
}

/// What an undecorated operation holds to its bits.
pub fn hold_of(operation: Operation) -> Hold {
    use Glsl::*;
    match operation {
        Operation::Core(Op::FmaKHR) | Operation::Glsl(Fma) => Hold::Everything,
        Operation::Core(op) if is_between(op, Op::FOrdEqual, Op::FUnordNotEqual) => Hold::Operands,
        Operation::Core(Op::FMod | Op::FRem | Op::ConvertFToU | Op::ConvertFToS)
        | Operation::Glsl(
            Floor | Ceil | Trunc | Round | RoundEven | Fract | Modf | Frexp | FrexpStruct
            | PackUnorm4x8 | PackSnorm4x8 | PackUnorm2x16 | PackSnorm2x16,
        ) => Hold::Operands,
        _ => Hold::Nothing,
    }
}
