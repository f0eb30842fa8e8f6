//! What is known about a load from its variable: the ranges of built-ins, and uniformity.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::Lifter;
use super::address::{Address, Index};
use crate::ir::{Bounds, Range, Ty, Uniformity};
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    pub(super) fn memory_bounds(&mut self, address: &Address, ty: Ty) -> Bounds {
        let class = self.storage(address.variable).map(|(class, _)| class);
        let builtin = self
            .editor
            .decoration(address.variable, Decoration::BuiltIn)
            .and_then(BuiltIn::from_u32);
        let axis = match address.path[..] {
            [Index::Fixed(axis @ 0..3)] => Some(axis as usize),
            _ => None,
        };
        let is_uniform = match builtin {
            Some(BuiltIn::GlobalInvocationId) => axis.is_some_and(|axis| {
                self.largest_of_entries(|entry| self.workgroup_size(entry, axis)) == Some(1)
            }),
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
        let below = |limit: Option<u64>| Some((0, limit?.checked_sub(1)?));
        match builtin {
            BuiltIn::LocalInvocationId => below(axis.map(size)),
            BuiltIn::LocalInvocationIndex => below(Some(invocations())),
            BuiltIn::WorkgroupId => below(axis.map(count)),
            BuiltIn::NumWorkgroups => Some((0, count(axis?))),
            BuiltIn::GlobalInvocationId => {
                below(axis.map(|axis| size(axis).saturating_mul(count(axis))))
            }
            // Subgroups need not be full, so their size bounds nothing.
            BuiltIn::SubgroupId => below(Some(invocations())),
            BuiltIn::NumSubgroups => Some((1, invocations())),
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
}
