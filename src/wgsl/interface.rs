//! What a host sees of a WGSL module.

use std::collections::{BTreeMap, BTreeSet};

use naga::valid::ModuleInfo;
use naga::{
    AddressSpace, Binding, EarlyDepthTest, Handle, Module, ResourceBinding, ShaderStage, Type,
    TypeInner,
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
    /// The type of a texture or a sampler.
    handle: Option<TypeInner>,
    size: u32,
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
                let (space, ty) = (variable.space, &module.types[variable.ty].inner);
                let handle = (space == AddressSpace::Handle).then(|| ty.clone());
                Some((
                    variable.binding?,
                    Resource { space, handle, size: ty.size(module.to_ctx()) },
                ))
            });
            let stage = (entry.stage, entry.workgroup_size, entry.early_depth_test);
            (entry.name.clone(), Entry { stage, varyings, resources: resources.collect() })
        };
        Self { entries: module.entry_points.iter().enumerate().map(entry).collect() }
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
