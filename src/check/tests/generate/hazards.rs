//! What an optimizer's own form of a shader tends to leave out: phis that it does not lift, and
//! the bounds on values that may be undefined.

use rspirv::spirv::{Capability, Decoration, Scope, StorageClass};

use super::builder::{Plain, ids, literals};
use super::generator::Generator;
use crate::spirv::{Glsl, Id, Op};

/// The kinds of phi that are more than a choice between numbers.
#[derive(Clone, Copy)]
pub enum KeptPhi {
    Pointer,
    Struct,
    NonUniform,
    Invariant,
}

impl Generator {
    pub(super) fn is_hazardous(&mut self) -> bool {
        self.hazards > 0 && self.chance(self.hazards)
    }

    pub(super) fn kept_phi_kind(&mut self) -> Option<KeptPhi> {
        use KeptPhi::*;
        let kinds = [Pointer, Struct, NonUniform, Invariant, Invariant, Invariant];
        let count = if self.invariant.is_some() { kinds.len() } else { 3 };
        self.is_hazardous().then(|| self.pick(&kinds[..count]))
    }

    fn pair_type(&mut self) -> Id {
        let word = self.code.ty(Plain::WORD);
        self.code.intern(Op::TypeStruct, 0, ids([word, word]))
    }

    pub(super) fn kept_phi_input(&mut self, kind: KeptPhi) -> Id {
        let ty = if matches!(kind, KeptPhi::Invariant) { Plain::FLOAT } else { Plain::WORD };
        let value = if self.chance(60) { self.constant(ty) } else { self.value(ty, 1) };
        match kind {
            KeptPhi::Pointer => {
                let index = self.index_below(8);
                self.element(0, Plain::WORD, index)
            }
            KeptPhi::Struct => {
                let (pair, other) = (self.pair_type(), self.constant(ty));
                self.code.emit(Op::CompositeConstruct, pair, ids([other, value]))
            }
            KeptPhi::NonUniform | KeptPhi::Invariant => value,
        }
    }

    /// Ends the phis of a block with this one, and makes its value visible.
    pub(super) fn kept_phi(&mut self, kind: KeptPhi, incoming: Vec<Id>) {
        let word = self.code.ty(Plain::WORD);
        let ty = match kind {
            KeptPhi::Pointer => self.code.pointer(StorageClass::StorageBuffer, word),
            KeptPhi::Struct => self.pair_type(),
            KeptPhi::NonUniform => word,
            KeptPhi::Invariant => self.code.ty(Plain::FLOAT),
        };
        let phi = self.code.emit(Op::Phi, ty, ids(incoming));
        let value = match kind {
            KeptPhi::Pointer => {
                self.needs(Capability::VariablePointersStorageBuffer, None);
                self.op(Op::Load, Plain::WORD, &[phi])
            }
            KeptPhi::Struct => {
                self.code.emit(Op::CompositeExtract, word, ids([phi]).chain(literals([1])))
            }
            KeptPhi::NonUniform => {
                self.needs(Capability::ShaderNonUniform, Some("SPV_EXT_descriptor_indexing"));
                self.code.decorate(phi, Decoration::NonUniform, None);
                phi
            }
            KeptPhi::Invariant => {
                self.code.emit(Op::Store, 0, ids(self.invariant.into_iter().chain([phi])));
                return;
            }
        };
        self.show(Plain::WORD, value);
    }

    /// A branch with next to nothing in its arms, which invites flattening.
    pub(super) fn light_branch(&mut self) {
        let Some(kind) = self.kept_phi_kind() else { return self.guarded_undefined() };
        let (condition, ty) = (self.value(Plain::BOOL, 1), self.plain_type());
        let plain = [self.constant(ty), self.value(ty, 0)];
        let kept = [self.kept_phi_input(kind), self.kept_phi_input(kind)];
        let [then, otherwise, merge] = self.select_by(condition);
        self.debug_value(ty, plain[0]);
        self.code.jump(merge, otherwise);
        self.code.jump(merge, merge);
        let phi = self.op(Op::Phi, ty, &[plain[0], then, plain[1], otherwise]);
        self.kept_phi(kind, vec![kept[0], then, kept[1], otherwise]);
        self.show(ty, phi);
    }

    /// A word that may be undefined, under a guard that would be idle if it were not.
    fn guarded_undefined(&mut self) {
        let word = Plain::WORD;
        let [x, y] = [(); 2].map(|()| self.value(word, 1));
        let bits = self.random.u32(1..9);
        let [count, rest, most, low] =
            [bits, 32 - bits, (1 << bits) - 1, 15].map(|value| self.code.word(value));
        let some = self.op(Op::BitwiseAnd, word, &[y, low]);
        let offset = self.op(Op::IAdd, word, &[some, rest]);
        let value = match self.random.u32(..4) {
            0 => self.op(Op::ShiftRightLogical, word, &[x, offset]),
            1 => self.op(Op::BitFieldUExtract, word, &[x, offset, count]),
            2 => {
                let (float, top) = (self.value(Plain::FLOAT, 0), self.number(Plain::FLOAT, 1.0));
                let below = self.op(Glsl::NMin, Plain::FLOAT, &[float, top]);
                self.op(Op::ConvertFToU, word, &[below])
            }
            _ => {
                self.needs(Capability::GroupNonUniformShuffle, None);
                let scope = self.code.word(Scope::Subgroup as u32);
                let small = self.op(Op::BitwiseAnd, word, &[x, most]);
                self.op(Op::GroupNonUniformShuffle, word, &[scope, small, some])
            }
        };
        let [zero, limit] = [0, 1 << bits].map(|value| self.code.word(value));
        let guarded = match self.random.u32(..4) {
            0 => self.op(Glsl::UMin, word, &[value, most]),
            1 => self.op(Op::BitwiseAnd, word, &[value, most]),
            2 => self.op(Op::UMod, word, &[value, limit]),
            _ => self.op(Glsl::SClamp, word, &[value, zero, most]),
        };
        self.show(word, guarded);
    }
}
