//! What is known about the result of a kept instruction, such as a subgroup operation.

use rspirv::spirv::GroupOperation;

use super::Lifter;
use super::census::census_name;
use crate::ir::{self, Bounds, Const, LaneOp, Range, Source, Uniformity, UseId};
use crate::spirv::origin::Read;
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    /// The source and bounds of one lane of a kept instruction's result.
    pub(super) fn describe_result(
        &mut self,
        inst: &Inst,
        reads: &[Read],
        lane: usize,
    ) -> (Source, Bounds) {
        let input = |position: usize| {
            let read = reads.iter().find(|read| read.position == position && read.ty == inst.ty)?;
            Some(UseId::new(read.first.index() + lane))
        };
        let uniform = Bounds { uniformity: Uniformity::Uniform, ..Bounds::default() };
        let first_lane =
            |position| Some((Source::Lanes(LaneOp::Shuffle, vec![input(position)?]), uniform));
        let opaque = |bounds: Bounds| Some((Source::Opaque(Vec::new()), bounds));
        let from_operands = || {
            let lanes = |read: &Read| (read.first.index()..).take(self.editor.lane_count(read.ty));
            Source::Opaque(reads.iter().flat_map(lanes).map(UseId::new).collect())
        };
        let described = match inst.op {
            // These two alone are sure to read an active lane. Any other gives an undefined value.
            Op::GroupNonUniformBroadcastFirst => first_lane(1),
            Op::SubgroupFirstInvocationKHR => first_lane(0),
            Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown
            | Op::GroupNonUniformQuadBroadcast
            | Op::GroupNonUniformQuadSwap => Some((from_operands(), uniform)),
            Op::GroupNonUniformBallotBitCount => opaque(Bounds::at_most(self.largest_subgroup())),
            Op::GroupNonUniformBroadcast
            | Op::SubgroupReadInvocationKHR
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB
            | Op::GroupNonUniformBallot
            | Op::GroupNonUniformAll
            | Op::GroupNonUniformAny
            | Op::GroupNonUniformAllEqual
            | Op::ImageQuerySize
            | Op::ImageQueryLevels
            | Op::ArrayLength => opaque(uniform),
            Op::ImageSampleImplicitLod
            | Op::ImageSampleExplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageFetch
            | Op::ImageGather
            | Op::ImageRead => self.texel_bounds(inst, lane).and_then(opaque),
            Op::ExtInst if census_name(self.editor, inst).is_some() => {
                Some((from_operands(), uniform))
            }
            Op::ImageQuerySizeLod => Some((from_operands(), uniform)),
            Op::UConvert | Op::SConvert | Op::FConvert => opaque(self.widened_bounds(inst)),
            Op::ExtInst
                if Some(inst.word(0)) == self.editor.module.import("SPV_AMD_shader_ballot") =>
            {
                // A constant operand has no use yet.
                let [first, second] = [2, 3].map(|position| {
                    input(position).or_else(|| {
                        let id = inst.ids().nth(position - 1)?;
                        let read = self.read(position, id, self.at, false)?;
                        (read.ty == inst.ty).then(|| UseId::new(read.first.index() + lane))
                    })
                });
                self.describe_amd_ballot(inst, first, second)
            }
            op => reduction(op).zip(input(2)).map(|(op, input)| {
                match GroupOperation::from_u32(inst.word(1)) {
                    Some(GroupOperation::Reduce) => {
                        (Source::Lanes(LaneOp::Reduce(op), vec![input]), uniform)
                    }
                    Some(GroupOperation::InclusiveScan | GroupOperation::ClusteredReduce) => {
                        (Source::Lanes(LaneOp::Reduce(op), vec![input]), Bounds::default())
                    }
                    _ => (Source::Lanes(LaneOp::ExclusiveScan(op), vec![input]), Bounds::default()),
                }
            }),
        };
        described.unwrap_or((Source::Opaque(Vec::new()), Bounds::default()))
    }

    fn largest_subgroup(&self) -> u64 {
        self.setting.assumptions.device.max_subgroup_size.max(1).into()
    }

    fn describe_amd_ballot(
        &mut self,
        inst: &Inst,
        first: Option<UseId>,
        second: Option<UseId>,
    ) -> Option<(Source, Bounds)> {
        use rspirv::spirv::SpvAmdShaderBallotOp as Amd;
        let other = match Amd::from_u32(inst.word(1))? {
            Amd::MbcntAMD => {
                return Some((
                    Source::Opaque(Vec::new()),
                    Bounds::at_most(self.largest_subgroup() - 1),
                ));
            }
            Amd::WriteInvocationAMD => second?,
            // An inactive lane gives zero.
            Amd::SwizzleInvocationsAMD | Amd::SwizzleInvocationsMaskedAMD => {
                let function = &mut self.out.function;
                let zero = function.constant(Const::new(function.ty(function[first?].value), 0));
                function.add_use(zero, self.at, false)
            }
        };
        Some((Source::Lanes(LaneOp::Shuffle, vec![first?, other]), Bounds::default()))
    }

    /// The range of a conversion from a type that is only for storage.
    fn widened_bounds(&self, inst: &Inst) -> Bounds {
        let scalar = |ty: Id| self.editor.scalar(self.editor.component(ty));
        let range = match (inst.op, scalar(self.type_of(inst.word(0))), scalar(inst.ty)) {
            (_, Some(from), Some(to))
                if from.width() >= to.width() || !from.is_int() || !to.is_int() =>
            {
                Range::Any
            }
            (Op::UConvert, Some(from), Some(_)) => Range::Unsigned(0, from.ones()),
            (Op::SConvert, Some(from), Some(_)) => {
                Range::Signed(-(from.sign_bit() as i64), from.sign_bit() as i64 - 1)
            }
            _ => Range::Any,
        };
        Bounds { range, ..Bounds::default() }
    }
}

fn reduction(op: Op) -> Option<ir::Op> {
    Some(match op {
        Op::GroupNonUniformIAdd => ir::Op::IAdd,
        Op::GroupNonUniformIMul => ir::Op::IMul,
        Op::GroupNonUniformUMin => ir::Op::UMin,
        Op::GroupNonUniformUMax => ir::Op::UMax,
        Op::GroupNonUniformSMin => ir::Op::SMin,
        Op::GroupNonUniformSMax => ir::Op::SMax,
        Op::GroupNonUniformBitwiseAnd => ir::Op::And,
        Op::GroupNonUniformBitwiseOr => ir::Op::Or,
        Op::GroupNonUniformBitwiseXor => ir::Op::Xor,
        _ => return None,
    })
}
