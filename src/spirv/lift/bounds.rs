//! What is known about leaves from where they come: built-ins, narrow storage and subgroup operations.

use rspirv::spirv::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, GroupOperation, StorageClass,
};

use super::memory::{Address, Index};
use super::{Lifter, Read};
use crate::ir::{self, Bounds, Const, LaneOp, Range, Source, Ty, Uniformity, UseId};
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    pub(super) fn memory_bounds(&mut self, address: &Address, ty: Ty) -> Bounds {
        let class = self.storage(address.variable).map(|(class, _)| class);
        let builtin = self
            .editor
            .decoration(address.variable, Decoration::BuiltIn)
            .and_then(BuiltIn::from_u32);
        let is_uniform = match builtin {
            Some(builtin) => matches!(
                builtin,
                BuiltIn::WorkgroupId
                    | BuiltIn::NumWorkgroups
                    | BuiltIn::SubgroupSize
                    | BuiltIn::SubgroupId
                    | BuiltIn::NumSubgroups
                    | BuiltIn::BaseVertex
                    | BuiltIn::BaseInstance
                    | BuiltIn::DrawIndex
                    | BuiltIn::ViewIndex
            ),
            None => !matches!(
                class,
                Some(
                    StorageClass::Input
                        | StorageClass::Output
                        | StorageClass::Function
                        | StorageClass::Private
                )
            ),
        };
        let axis = match address.path[..] {
            [Index::Fixed(axis @ 0..3)] => Some(axis as usize),
            _ => None,
        };
        let range =
            builtin.filter(|_| ty == Ty::I32).and_then(|builtin| self.builtin_range(builtin, axis));
        let range = range
            .map_or(Range::Any, |(low, high)| Range::Unsigned(low, high.clamp(low, ty.ones())));
        let uniformity = if is_uniform { Uniformity::Uniform } else { Uniformity::Varying };
        let mut bounds = Bounds { range, uniformity, ..Bounds::default() };
        self.assume_of_memory(address, ty, &mut bounds);
        bounds
    }

    fn builtin_range(&self, builtin: BuiltIn, axis: Option<usize>) -> Option<(u64, u64)> {
        let device = &self.setting.assumptions.device;
        let count = |axis: usize| u64::from(device.max_workgroup_count[axis]);
        let size = |axis: usize| {
            let declared = self.largest_of_entries(|entry| self.workgroup_size(entry, axis));
            declared.unwrap_or(device.max_workgroup_size[axis].into())
        };
        let invocations = || {
            (0..3)
                .map(size)
                .fold(1, u64::saturating_mul)
                .min(device.max_workgroup_invocations.into())
        };
        let subgroups = || invocations().div_ceil(device.min_subgroup_size.max(1).into());
        let below = |limit: Option<u64>| Some((0, limit?.checked_sub(1)?));
        match builtin {
            BuiltIn::LocalInvocationId => below(axis.map(size)),
            BuiltIn::LocalInvocationIndex => below(Some(invocations())),
            BuiltIn::WorkgroupId => below(axis.map(count)),
            BuiltIn::NumWorkgroups => Some((0, count(axis?))),
            BuiltIn::GlobalInvocationId => {
                below(axis.map(|axis| size(axis).saturating_mul(count(axis))))
            }
            BuiltIn::SubgroupId => below(Some(subgroups())),
            BuiltIn::NumSubgroups => Some((1, subgroups())),
            BuiltIn::SubgroupSize => {
                Some((device.min_subgroup_size.into(), device.max_subgroup_size.into()))
            }
            BuiltIn::SubgroupLocalInvocationId => below(Some(device.max_subgroup_size.into())),
            BuiltIn::InvocationId => below(self.largest_of_entries(|entry| {
                let mode = match ExecutionModel::from_u32(entry.word(0))? {
                    ExecutionModel::TessellationControl => ExecutionMode::OutputVertices,
                    ExecutionModel::Geometry => ExecutionMode::Invocations,
                    _ => return None,
                };
                Some(self.execution_mode(entry, mode)?.word(2).into())
            })),
            _ => None,
        }
    }

    fn largest_subgroup(&self) -> u64 {
        self.setting.assumptions.device.max_subgroup_size.max(1).into()
    }

    /// The largest of some limit over all entry points, if each has one.
    fn largest_of_entries(&self, limit: impl Fn(&Inst) -> Option<u64>) -> Option<u64> {
        self.editor.module.entry_points().map(limit).collect::<Option<Vec<_>>>()?.into_iter().max()
    }

    fn execution_mode(&self, entry: &Inst, mode: ExecutionMode) -> Option<&Inst> {
        let mut modes = self
            .editor
            .module
            .preamble
            .iter()
            .filter(|inst| matches!(inst.op, Op::ExecutionMode | Op::ExecutionModeId));
        modes.find(|inst| inst.word(0) == entry.word(1) && inst.word(1) == mode as u32)
    }

    /// The workgroup size along an axis, unless it can be specialized.
    fn workgroup_size(&self, entry: &Inst, axis: usize) -> Option<u64> {
        let is_override = |inst: &&Inst| {
            inst.op == Op::Decorate
                && inst.word(1) == Decoration::BuiltIn as u32
                && inst.word(2) == BuiltIn::WorkgroupSize as u32
        };
        let of_object = |decoration: &Inst| {
            let object = self.editor.global(decoration.word(0))?;
            matches!(object.op, Op::ConstantComposite | Op::SpecConstantComposite)
                .then(|| object.word(axis))
        };
        // A linked module has several, and does not say whose each is.
        let mut sizes: Vec<Option<Id>> =
            self.editor.module.annotations.iter().filter(is_override).map(of_object).collect();
        let literal = self
            .execution_mode(entry, ExecutionMode::LocalSize)
            .map(|mode| u64::from(mode.word(2 + axis)));
        sizes.extend(
            self.execution_mode(entry, ExecutionMode::LocalSizeId)
                .map(|mode| Some(mode.word(2 + axis))),
        );
        let known = sizes.into_iter().map(|size| Some(self.editor.constant_value(size?)?.bits));
        known.collect::<Option<Vec<u64>>>()?.into_iter().chain(literal).max()
    }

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
        let shuffle = |position: usize, bounds: Bounds| {
            Some((Source::Lanes(LaneOp::Shuffle, vec![input(position)?]), bounds))
        };
        let opaque = |bounds: Bounds| Some((Source::Opaque(Vec::new()), bounds));
        let from_operands = || {
            let lanes = |read: &Read| (read.first.index()..).take(self.editor.lane_count(read.ty));
            Source::Opaque(reads.iter().flat_map(lanes).map(UseId::new).collect())
        };
        let described = match inst.op {
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst => shuffle(1, uniform),
            Op::SubgroupFirstInvocationKHR | Op::SubgroupReadInvocationKHR => shuffle(0, uniform),
            Op::GroupNonUniformShuffle
            | Op::GroupNonUniformShuffleXor
            | Op::GroupNonUniformShuffleUp
            | Op::GroupNonUniformShuffleDown
            | Op::GroupNonUniformQuadBroadcast
            | Op::GroupNonUniformQuadSwap => shuffle(1, Bounds::default()),
            Op::GroupNonUniformBallotBitCount => opaque(Bounds::at_most(self.largest_subgroup())),
            // Of no set bit it is undefined, and drivers give -1.
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => opaque(Bounds {
                range: Range::Signed(-1, self.largest_subgroup() as i64 - 1),
                ..uniform
            }),
            Op::GroupNonUniformBallot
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
            Op::ExtInst if super::arithmetic::census_name(self.editor, inst).is_some() => {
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
