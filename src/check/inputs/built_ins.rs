//! Built-in inputs, which agree with each other and with the workgroup size.

use rspirv::spirv::BuiltIn;

use super::values::{Inputs, Integers, Role};
use crate::check::cell::{Cell, Marks, Scalar, is_ordinary};
use crate::check::random::{fraction, mix, pick};

impl Inputs<'_> {
    /// An index below `count`, the same whichever built-in it goes into.
    fn index(&self, name: BuiltIn, lane: u64, count: u64) -> u64 {
        if let Some((_, invocation)) = self.given {
            return if (name, lane) == (BuiltIn::LocalInvocationId, 0) { invocation } else { 0 };
        }
        let name = (name as u64) << 8 | lane;
        let random = self.random(name);
        match (self.style(self.recipe.seed_of(name), Role::Index), random & 7) {
            (Integers::Random, 0 | 1) => count - 1,
            (style, _) => self.integer(random >> 3, Scalar::WORD, style) % count,
        }
    }

    pub(super) fn built_in(&self, name: BuiltIn, lane: u64, ty: Scalar, input: u64) -> Cell {
        use BuiltIn::*;
        let random = self.random(input);
        let size = |lane: u64| u64::from(self.workgroup_size[lane as usize % 3]);
        let local = |lane| self.index(LocalInvocationId, lane, size(lane));
        let flat = || local(0).wrapping_add(size(0).wrapping_mul(local(1) + size(1) * local(2)));
        let device = &self.limits.device;
        let most_groups = |lane| u64::from(device.max_workgroup_count[lane as usize % 3].max(1));
        // A workgroup's id has no bound, but the global id must not wrap.
        let group =
            |lane| self.index(WorkgroupId, lane, most_groups(lane).min((1 << 32) / size(lane)));
        let subgroup_size = pick(mix(self.recipe.seed, 6), &[1, 4, 8, 16, 32, 32, 32, 64, 64, 128])
            .min(device.max_subgroup_size)
            .max(device.min_subgroup_size);
        let subgroup_size = u64::from(subgroup_size.max(1));
        let bits = match name {
            _ if ty.is_float() => return self.position(name, lane, ty, random),
            LocalInvocationId => local(lane),
            LocalInvocationIndex => flat(),
            WorkgroupSize => size(lane),
            WorkgroupId => group(lane),
            GlobalInvocationId => group(lane) * size(lane) + local(lane),
            NumWorkgroups => group(lane).saturating_add(1 + random % 4).min(most_groups(lane)),
            SubgroupSize => subgroup_size,
            SubgroupLocalInvocationId => flat() % subgroup_size,
            SubgroupId => flat() / subgroup_size,
            NumSubgroups => (size(0) * size(1)).wrapping_mul(size(2)).div_ceil(subgroup_size),
            LaunchIdKHR => self.index(name, lane, 1 << 15),
            LaunchSizeKHR => self.index(LaunchIdKHR, lane, 1 << 15) + 1 + random % 64,
            HelperInvocation => 0,
            InvocationId => self.index(name, lane, size(0)),
            SampleId | ViewIndex => self.index(name, lane, 4),
            _ => return self.scalar(input, ty, Role::Index),
        };
        Cell::marked(bits & ty.mask(), Marks::LARGE.when(bits > 1 << 20))
    }

    fn position(&self, name: BuiltIn, lane: u64, ty: Scalar, random: u64) -> Cell {
        let value = match (name, lane) {
            (BuiltIn::FragCoord, 0 | 1) => self.index(name, lane, 1024) as f64 + 0.5,
            (
                BuiltIn::FragCoord
                | BuiltIn::PointCoord
                | BuiltIn::SamplePosition
                | BuiltIn::TessCoord,
                _,
            ) => fraction(random),
            _ => return self.float(random, ty),
        };
        Cell::marked(ty.encode(value), Marks::EXTREME.when(!is_ordinary(value)))
    }
}
