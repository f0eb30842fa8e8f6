//! Finds the addresses that the entries of an assumption file are about.

use std::collections::BTreeSet;

use rspirv::spirv::{Decoration, ExecutionModel, StorageClass};
use rustc_hash::FxHashMap;

use super::decoder::Decoder;
use super::types::{Layout, Shape};
use super::unsupported::Decoded;
use crate::assume::{Assumptions, Kind, Subject};
use crate::check::cell::{self, Scalar};
use crate::check::limits::{Limits, Promise};
use crate::check::place::{DESCRIPTOR_STRIDE, SLOT_BYTES};
use crate::ir::{Bounds, Ty};
use crate::spirv::{Id, Op};

struct Search<'a, 'b> {
    decoder: &'b mut Decoder<'a>,
    assumptions: &'b Assumptions,
    /// By id and member.
    names: FxHashMap<(Id, Option<u32>), String>,
    storage: Option<StorageClass>,
}

/// What is known of a part of a variable.
#[derive(Clone)]
struct Part {
    subject: Subject<'static>,
    paths: Vec<String>,
    layout: Layout,
}

impl Decoder<'_> {
    pub(super) fn limits(&mut self, assumptions: &Assumptions) -> Decoded<Limits> {
        let module = self.request.module;
        let names = module.preamble.iter().filter_map(|inst| match inst.op {
            Op::Name => Some(((inst.word(0), None), inst.string(1))),
            Op::MemberName => Some(((inst.word(0), Some(inst.word(1))), inst.string(2))),
            _ => None,
        });
        let mut search =
            Search { decoder: self, assumptions, names: names.collect(), storage: None };
        let mut limits = Limits { device: assumptions.device, ..Limits::default() };
        for inst in module.globals.iter().filter(|inst| inst.op == Op::Variable) {
            let pointer = search.decoder.program.cells[search.decoder.scalar(inst.id)? as usize];
            if let Some(promise) = search.variable(inst.id, inst.ty)? {
                limits.promises.entry(pointer.place).or_default().push(promise);
            }
        }
        Ok(limits)
    }
}

impl Search<'_, '_> {
    fn variable(&mut self, id: Id, pointer: Id) -> Decoded<Option<Promise>> {
        use StorageClass::{Input, PushConstant, StorageBuffer, Uniform, UniformConstant};
        let (storage, ty) = self.decoder.pointer_type(pointer)?;
        let is_vertex = self.decoder.request.entry.word(0) == ExecutionModel::Vertex as u32;
        let kind = match storage {
            Some(Input) if is_vertex => Kind::Attribute,
            Some(Input) => Kind::Input,
            Some(Uniform | PushConstant | StorageBuffer) => Kind::Uniform,
            Some(UniformConstant) => Kind::Texture,
            _ => return Ok(None),
        };
        let get = |decoration| self.decoder.types.decorations.get(id, None, decoration);
        let set = get(Decoration::DescriptorSet).unwrap_or(0);
        let binding = get(Decoration::Binding).map(|binding| (set, binding));
        let subject =
            Subject { kind, binding, location: get(Decoration::Location), ..Subject::default() };
        let paths = vec![self.names.get(&(id, None)).cloned().unwrap_or_default()];
        self.storage = storage;
        self.promise(ty, Part { subject, paths, layout: Layout::new(storage) }).map(Some)
    }

    fn promise(&mut self, ty: Id, mut part: Part) -> Decoded<Promise> {
        self.decoder.reserve(1)?;
        let types = &self.decoder.types;
        let members = match types.get(ty).shape {
            Shape::Sequence { op: Op::TypeArray | Op::TypeRuntimeArray, element, .. } => {
                let is_descriptor = self.decoder.is_descriptor(element, self.storage);
                let stride =
                    if is_descriptor { DESCRIPTOR_STRIDE } else { types.stride(ty, part.layout) };
                return Ok(Promise::Each(stride.max(1), Box::new(self.promise(element, part)?)));
            }
            Shape::Struct(ref members) => members.len() as u32,
            _ => return self.scalars(ty, &part),
        };
        if part.paths.len() == 1 {
            part.paths.push(self.names.get(&(ty, None)).cloned().unwrap_or_default());
        }
        let mut parts = Vec::new();
        for member in 0..members {
            let types = &self.decoder.types;
            let Some((inner, offset, layout)) = types.member(ty, member, part.layout) else {
                continue;
            };
            let name = self.names.get(&(ty, Some(member))).map_or("", String::as_str);
            let paths = part.paths.iter().map(|path| format!("{path}.{name}")).collect();
            let get = |decoration| types.decorations.get(ty, Some(member), decoration);
            let subject = Subject {
                offset: part.subject.offset.or(get(Decoration::Offset)),
                location: get(Decoration::Location).or(part.subject.location),
                ..part.subject
            };
            parts.push((offset, self.promise(inner, Part { subject, paths, layout })?));
        }
        parts.sort_by_key(|part| part.0);
        Ok(Promise::Parts(parts))
    }

    /// A scalar, a vector or a matrix, or else the four channels of a texture.
    fn scalars(&mut self, ty: Id, part: &Part) -> Decoded<Promise> {
        let types = &self.decoder.types;
        let rows = match types.get(ty).shape {
            Shape::Sequence { op: Op::TypeMatrix, element, .. } => types.get(element).cells,
            _ => types.get(ty).cells.max(4),
        };
        let fields = self.decoder.fields(ty, Some(part.layout))?;
        let scalars: Vec<(u64, Scalar)> = match part.subject.kind {
            Kind::Texture => {
                (0..4).map(|lane| (lane * SLOT_BYTES, Scalar::new(cell::Kind::Float, 32))).collect()
            }
            _ => fields.iter().map(|field| (field.offset, field.ty)).collect(),
        };
        let paths: Vec<&str> = part.paths.iter().map(String::as_str).collect();
        let mut parts = Vec::new();
        for (lane, (offset, scalar)) in (0..).zip(scalars) {
            let is_same =
                |ty: &Ty| (ty.width(), ty.is_float()) == (scalar.width.into(), scalar.is_float());
            let (mut bounds, component) = (Bounds::default(), lane % rows.max(1));
            if let Some(ty) = Ty::ALL.into_iter().find(is_same) {
                let subject = Subject { paths: &paths, component, ..part.subject };
                self.assumptions.apply(&subject, ty, &mut bounds, &mut BTreeSet::new());
            }
            parts.push((offset, Promise::Scalar(bounds)));
        }
        parts.sort_by_key(|part| part.0);
        Ok(Promise::Parts(parts))
    }
}
