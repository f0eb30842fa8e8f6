//! Where the host finds the value of a leaf, for a preshader.

use rspirv::spirv::{Decoration, StorageClass};

use super::Lifter;
use super::address::{Address, Index};
use crate::ir::{Const, Ty};
use crate::preshader::{Input, Scalar, SourceKind};
use crate::spirv::{Id, Inst, Op};

impl Lifter<'_> {
    /// A 32-bit scalar at a fixed place in a uniform block or in the push constants.
    pub(super) fn input_at(&self, address: &Address) -> Option<Input> {
        let (editor, variable) = (self.editor, address.variable);
        let (class, block) = editor.pointee(self.type_of(variable))?;
        editor.is_decorated(block, Decoration::Block).then_some(())?;
        let number = |kind: Decoration| editor.decoration(variable, kind).unwrap_or(0);
        let source = match class {
            StorageClass::PushConstant => SourceKind::PushConstants,
            StorageClass::Uniform => SourceKind::Uniform {
                set: number(Decoration::DescriptorSet),
                binding: number(Decoration::Binding),
            },
            _ => return None,
        };
        // The strides of a matrix's columns and of their lanes come from the member that holds it.
        let (mut ty, mut offset, mut strides) = (block, 0u32, [0, 4]);
        for index in &address.path {
            let &Index::Fixed(index) = index else { return None };
            let whole = editor.global(ty)?;
            let of_member = |kind: Decoration| {
                let is_it = |it: &&Inst| {
                    it.op == Op::MemberDecorate && [it.word(1), it.word(2)] == [index, kind as u32]
                };
                editor.decorations(ty).find(is_it).map(|it| it.word(3))
            };
            let (count, stride) = match whole.op {
                Op::TypeStruct => {
                    let major = of_member(Decoration::MatrixStride).unwrap_or(0);
                    strides = if of_member(Decoration::RowMajor).is_some() && major > 0 {
                        [4, major]
                    } else {
                        [major, 4]
                    };
                    offset = offset.checked_add(of_member(Decoration::Offset)?)?;
                    (u64::MAX, 0)
                }
                Op::TypeArray => (
                    editor.constant_value(whole.word(1))?.bits,
                    editor.decoration(ty, Decoration::ArrayStride)?,
                ),
                Op::TypeMatrix => (whole.word(1).into(), strides[0]),
                Op::TypeVector => (whole.word(1).into(), strides[1]),
                _ => return None,
            };
            offset = offset
                .checked_add(index.checked_mul(stride).filter(|_| u64::from(index) < count)?)?;
            ty = editor.member_type(ty, Some(index))?;
        }
        let name_of = |id: Id| editor.names.get(&id).filter(|name| !name.is_empty());
        let source_name = name_of(variable).or(name_of(block)).cloned().unwrap_or_default();
        let ty = self.scalar_of(ty).filter(|_| offset < u32::MAX - 4)?;
        Some(Input { source, source_name, offset, ty, name: self.name_of(address) })
    }

    pub(super) fn specialization_input(&self, constant: &Inst) -> Option<Input> {
        let id = self.editor.decoration(constant.id, Decoration::SpecId)?;
        let default = match constant.op {
            Op::SpecConstant => Const::i32(constant.word(0)),
            op => Const::bool(op == Op::SpecConstantTrue),
        };
        let source = SourceKind::Specialization { id, default: default.bits as u32 };
        let name = self.editor.names.get(&constant.id).cloned().unwrap_or_default();
        Some(Input {
            source,
            source_name: name.clone(),
            offset: 0,
            ty: self.scalar_of(constant.ty)?,
            name,
        })
    }

    fn scalar_of(&self, ty: Id) -> Option<Scalar> {
        match self.editor.scalar(ty)? {
            Ty::F32 => Some(Scalar::Float),
            Ty::I32 if self.editor.is_signed(ty) => Some(Scalar::Int),
            Ty::I32 | Ty::Bool => Some(Scalar::Uint),
            _ => None,
        }
    }
}
