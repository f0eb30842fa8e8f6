//! What a host sees of a WGSL module.

use std::collections::{BTreeMap, BTreeSet};

use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, ArraySize, Binding, EarlyDepthTest, Handle, Module, ResourceBinding, ShaderStage,
    Type, TypeInner,
};

#[derive(Default, PartialEq)]
pub struct Interface {
    entries: BTreeMap<String, Entry>,
}

#[derive(PartialEq)]
struct Entry {
    stage: (ShaderStage, [u32; 3], Option<EarlyDepthTest>),
    /// Its inputs and its outputs, each spelled with its type.
    varyings: [BTreeSet<String>; 2],
    /// Those that it uses, which decide an automatic layout.
    resources: BTreeMap<ResourceBinding, Resource>,
}

#[derive(PartialEq)]
struct Resource {
    space: AddressSpace,
    size: u32,
    /// Each part that is no structure, with its offset. An array has its first element.
    layout: Vec<(u32, Part)>,
}

#[derive(PartialEq)]
enum Part {
    Array { size: ArraySize, stride: u32 },
    Other(TypeInner),
}

impl Interface {
    pub fn of(module: &Module, info: &ModuleInfo) -> Self {
        let entry = |(index, entry): (usize, &naga::EntryPoint)| {
            let mut varyings = [BTreeSet::new(), BTreeSet::new()];
            for argument in &entry.function.arguments {
                add_varyings(module, argument.ty, &argument.binding, &mut varyings[0]);
            }
            if let Some(result) = &entry.function.result {
                add_varyings(module, result.ty, &result.binding, &mut varyings[1]);
            }
            let used = module
                .global_variables
                .iter()
                .filter(|it| !info.get_entry_point(index)[it.0].is_empty());
            let resources = used.filter_map(|(_, variable)| {
                let (binding, mut layout) = (variable.binding?, Vec::new());
                add_parts(module, variable.ty, 0, &mut layout);
                let size = module.types[variable.ty].inner.size(module.to_ctx());
                Some((binding, Resource { space: variable.space, size, layout }))
            });
            let stage = (entry.stage, entry.workgroup_size, entry.early_depth_test);
            (entry.name.clone(), Entry { stage, varyings, resources: resources.collect() })
        };
        Self { entries: module.entry_points.iter().enumerate().map(entry).collect() }
    }

    /// Those of its entry points.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Gives resources the access that the source declared, which SPIR-V does not always keep.
    pub fn restore(&self, module: &mut Module) {
        for (_, variable) in module.global_variables.iter_mut() {
            let mut known =
                self.entries.values().filter_map(|it| it.resources.get(&variable.binding?));
            if let (Some(resource), AddressSpace::Storage { .. }) = (known.next(), variable.space) {
                variable.space = resource.space;
            }
        }
    }
}

fn add_varyings(
    module: &Module,
    ty: Handle<Type>,
    binding: &Option<Binding>,
    all: &mut BTreeSet<String>,
) {
    match (binding, &module.types[ty].inner) {
        (Some(binding), inner) => _ = all.insert(format!("{binding:?} {inner:?}")),
        (None, TypeInner::Struct { members, .. }) => {
            members.iter().for_each(|member| add_varyings(module, member.ty, &member.binding, all))
        }
        (None, _) => {}
    }
}

/// naga writes neither `@align` nor `@size`, so a member can move.
fn add_parts(module: &Module, ty: Handle<Type>, offset: u32, parts: &mut Vec<(u32, Part)>) {
    match module.types[ty].inner {
        TypeInner::Struct { ref members, .. } => {
            members.iter().for_each(|it| add_parts(module, it.ty, offset + it.offset, parts))
        }
        TypeInner::Array { base, size, stride } => {
            parts.push((offset, Part::Array { size, stride }));
            add_parts(module, base, offset, parts);
        }
        ref other => parts.push((offset, Part::Other(other.clone()))),
    }
}
