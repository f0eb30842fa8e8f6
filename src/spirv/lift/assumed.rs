//! Describes inputs, uniforms and texels to the user's assumptions.

use rspirv::spirv::{Decoration, ExecutionModel, StorageClass};

use super::Lifter;
use super::address::{Address, Index};
use crate::assume::{Kind, Subject};
use crate::ir::{Bounds, Ty};
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    fn has_assumptions(&self) -> bool {
        self.setting.assumptions.names().next().is_some()
    }

    fn binding(&self, variable: Id) -> Option<(u32, u32)> {
        self.editor
            .decoration(variable, Decoration::DescriptorSet)
            .zip(self.editor.decoration(variable, Decoration::Binding))
    }

    pub(super) fn assume_of_memory(
        &mut self,
        address: &Address,
        ty: Ty,
        bounds: &mut Bounds,
    ) -> Option<()> {
        let (editor, variable) = (self.editor, address.variable);
        let (class, block) = self.storage(variable).filter(|_| self.has_assumptions())?;
        let is_read_only = || {
            editor.is_decorated(variable, Decoration::NonWritable)
                || editor.has_member_decorated(block, Decoration::NonWritable)
        };
        let kind = match class {
            StorageClass::Input
                if editor
                    .module
                    .entry_points()
                    .all(|entry| entry.word(0) == ExecutionModel::Vertex as u32) =>
            {
                Kind::Attribute
            }
            StorageClass::Input => Kind::Input,
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                Kind::Uniform
            }
            StorageClass::StorageBuffer if is_read_only() => Kind::Uniform,
            _ => return None,
        };
        let (mut members, mut offset, mut component) = (String::new(), None, 0);
        let mut part = editor.pointee(self.type_of(variable))?.1;
        // An array or a matrix takes several locations, and only the first is declared.
        let is_one_location = editor.is_scalar_or_vector(part);
        for index in &address.path {
            let fixed = if let Index::Fixed(index) = *index { Some(index) } else { None };
            match editor.global(part)?.op {
                Op::TypeVector => component = fixed.unwrap_or(u32::MAX),
                Op::TypeStruct => {
                    let is_offset = |inst: &&Inst| {
                        inst.op == Op::MemberDecorate
                            && Some(inst.word(1)) == fixed
                            && inst.word(2) == Decoration::Offset as u32
                    };
                    offset = offset
                        .or(editor.decorations(part).find(is_offset).map(|inst| inst.word(3)));
                    members = format!(
                        "{members}.{}",
                        editor.member_names.get(&(part, fixed?)).map_or("?", String::as_str)
                    );
                }
                _ => {}
            }
            part = editor.member_type(part, fixed)?;
        }
        let paths = [variable, block]
            .map(|id| format!("{}{members}", editor.names.get(&id).map_or("", String::as_str)));
        let subject = Subject {
            kind,
            paths: &[&paths[0], &paths[1]],
            location: editor.decoration(variable, Decoration::Location).filter(|_| is_one_location),
            binding: self.binding(variable),
            offset,
            component,
        };
        self.setting.assumptions.apply(&subject, ty, bounds, &mut self.out.assumed);
        Some(())
    }

    /// Follows an image from its variable to the instructions that read it.
    pub(super) fn trace_image(&mut self, inst: &Inst) {
        let variable = match inst.op {
            _ if !self.has_assumptions() => None,
            Op::Load => self.variable_behind(inst.word(0)),
            Op::SampledImage | Op::Image | Op::CopyObject => {
                self.images.get(&inst.word(0)).copied()
            }
            _ => None,
        };
        self.images.extend(variable.map(|variable| (inst.id, variable)));
    }

    /// The bounds of one lane of what an image instruction reads.
    pub(super) fn texel_bounds(&mut self, inst: &Inst, lane: usize) -> Option<Bounds> {
        let variable = *self.images.get(&inst.word(0))?;
        let component = match inst.op {
            Op::ImageGather => self.editor.constant_value(inst.word(2))?.bits as u32,
            _ => lane as u32,
        };
        let name = self.editor.names.get(&variable).map_or("", String::as_str);
        let subject = Subject {
            kind: Kind::Texture,
            paths: &[name],
            binding: self.binding(variable),
            component,
            ..Subject::default()
        };
        let mut bounds = Bounds::default();
        self.setting.assumptions.apply(
            &subject,
            *self.editor.lanes(inst.ty)?.get(lane)?,
            &mut bounds,
            &mut self.out.assumed,
        );
        Some(bounds)
    }
}
