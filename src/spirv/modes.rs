//! Float permissions, from execution modes and decorations and back.

use std::collections::BTreeMap;

use rspirv::spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as Mode};

use super::editor::Editor;
use super::{Function, Id, Op};
use crate::ir::{Flags, Ty};

const FAST_MATH_BITS: [(Mode, Flags); 7] = [
    (Mode::NOT_NAN, Flags::NOT_NAN),
    (Mode::NOT_INF, Flags::NOT_INF),
    (Mode::NSZ, Flags::NSZ),
    (Mode::ALLOW_RECIP, Flags::RECIPROCAL),
    (Mode::ALLOW_CONTRACT, Flags::CONTRACT),
    (Mode::ALLOW_REASSOC, Flags::REASSOCIATE),
    (Mode::ALLOW_TRANSFORM, Flags::TRANSFORM),
];

/// The decorations that become flags, or that may be dropped.
pub const UNDERSTOOD: [Decoration; 5] = [
    Decoration::RelaxedPrecision,
    Decoration::NoContraction,
    Decoration::FPFastMathMode,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
];

/// What one entry point allows an undecorated instruction.
#[derive(Clone, Copy, PartialEq)]
struct Defaults {
    by_type: [Flags; Ty::ALL.len()],
    /// They come from `FPFastMathDefault`.
    are_listed: bool,
}

impl Defaults {
    /// A listed default of any of an instruction's types applies to it, and so does a type's
    /// `SignedZeroInfNanPreserve`. So the first kind adds up, and the second takes away.
    fn of(&self, types: &[Ty]) -> Flags {
        let each = types.iter().filter(|ty| ty.is_float()).map(|&ty| self.by_type[ty as usize]);
        let both = |a: Flags, b: Flags| if self.are_listed { a | b } else { a & b };
        each.reduce(both).unwrap_or(Flags::INTEGER)
    }
}

/// What a module allows, for each type.
pub struct Modes {
    /// Those of its entry points, each kind once.
    defaults: Vec<Defaults>,
    /// The flags that every instruction of a type has. Lacking another may need a device feature.
    least: [Flags; Ty::ALL.len()],
    /// The flags that some instruction of a type may have.
    most: [Flags; Ty::ALL.len()],
    /// Rounding or flushing differs from the evaluator's, so nothing of this type is touched.
    nonstandard: [bool; Ty::ALL.len()],
}

impl Modes {
    pub fn new(editor: &Editor, functions: &[Function]) -> Self {
        let mut nonstandard = [false; Ty::ALL.len()];
        let plain = Defaults { by_type: [Flags::FAST; Ty::ALL.len()], are_listed: false };
        let mut entries: BTreeMap<Id, Defaults> =
            editor.module.entry_points().map(|entry| (entry.word(1), plain)).collect();
        let is_mode = |op| matches!(op, Op::ExecutionMode | Op::ExecutionModeId);
        for inst in editor.module.preamble.iter().filter(|inst| is_mode(inst.op)) {
            let entry = entries.entry(inst.word(0)).or_insert(plain);
            match (ExecutionMode::from_u32(inst.word(1)), Ty::float(inst.word(2))) {
                (Some(ExecutionMode::FPFastMathDefault), _) => {
                    if !std::mem::replace(&mut entry.are_listed, true) {
                        entry.by_type.fill(Flags::NONE);
                    }
                    if let Some(ty) = editor.scalar(inst.word(2))
                        && let Some(bits) = editor.constant_value(inst.word(3))
                    {
                        entry.by_type[ty as usize] = flags_of(bits.bits as u32);
                    }
                }
                (Some(ExecutionMode::SignedZeroInfNanPreserve), Some(ty)) => {
                    entry.by_type[ty as usize] = entry.by_type[ty as usize] & Flags::REARRANGE;
                }
                (
                    Some(ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ),
                    Some(ty),
                ) => nonstandard[ty as usize] = true,
                _ => {}
            }
        }
        let mut defaults: Vec<Defaults> = entries.into_values().collect();
        defaults.dedup();
        let (least, most) = Default::default();
        let mut modes = Self { defaults, least, most, nonstandard };
        modes.least = Ty::ALL.map(|ty| modes.default_for(&[ty]));
        modes.most = modes.least;
        if editor.has(Capability::FloatControls2) {
            functions.iter().for_each(|function| modes.survey(editor, function));
        }
        modes
    }

    fn survey(&mut self, editor: &Editor, function: &Function) {
        let locals = function.local_types();
        let type_of = |id: Id| locals.get(id).copied().or(editor.global(id).map(|inst| inst.ty));
        for inst in function.insts().filter(|inst| editor.decorations(inst.id).next().is_some()) {
            let types = inst.ids().filter_map(type_of).chain([inst.ty]);
            let types: Vec<Ty> = types.flat_map(|ty| editor.scalars(ty)).collect();
            let flags = self.flags(editor, inst.id, &types) & Flags::FAST;
            for ty in types {
                self.least[ty as usize] = self.least[ty as usize] & flags;
                self.most[ty as usize] = self.most[ty as usize] | flags;
            }
        }
    }

    pub fn is_standard(&self, ty: Ty) -> bool {
        !self.nonstandard[ty as usize]
    }

    /// What every entry point allows.
    fn default_for(&self, types: &[Ty]) -> Flags {
        self.defaults.iter().fold(Flags::FAST, |flags, entry| flags & entry.of(types))
    }

    /// The flags of instruction `id`, whose result and operands have these types.
    pub fn flags(&self, editor: &Editor, id: Id, types: &[Ty]) -> Flags {
        let mut flags = Flags::INTEGER;
        if types.iter().any(|ty| ty.is_float()) {
            flags = editor
                .decoration(id, Decoration::FPFastMathMode)
                .map_or_else(|| self.default_for(types), flags_of);
            if editor.is_decorated(id, Decoration::NoContraction) {
                flags = flags.without(Flags::REARRANGE);
            }
        }
        if editor.is_decorated(id, Decoration::RelaxedPrecision) {
            flags | Flags::RELAXED
        } else {
            flags
        }
    }

    /// Decorates the new float instruction `id` with `flags`, within what the module's own
    /// instructions of these types have: so it gains no permission, and needs no new feature.
    pub fn restrict(&self, editor: &mut Editor, id: Id, types: &[Ty], flags: Flags) {
        if editor.has(Capability::FloatControls2) {
            let over_types = |table: &[Flags]| {
                let floats = types.iter().filter(|ty| ty.is_float());
                floats.fold(Flags::NONE, |all, &ty| all | table[ty as usize])
            };
            let flags = flags & over_types(&self.most) | over_types(&self.least);
            if self.defaults.iter().any(|entry| entry.of(types) != flags) {
                let allowed = FAST_MATH_BITS.iter().filter(|(_, flag)| flags.contains(*flag));
                let bits = allowed.map(|(bit, _)| bit.bits()).sum();
                editor.decorate(id, Decoration::FPFastMathMode, Some(bits));
            }
        } else if !flags.contains(Flags::REARRANGE) {
            editor.decorate(id, Decoration::NoContraction, None);
        }
    }

    /// Keeps a new move of type `ty` from ignoring a special value that some instruction heeds.
    pub fn restrict_move(&self, editor: &mut Editor, id: Id, ty: Id) {
        if editor.has(Capability::FloatControls2) {
            let types = editor.scalars(ty);
            let flags = self.default_for(&types).without(Flags::IGNORE_SPECIALS);
            if types.iter().any(|ty| ty.is_float()) && editor.is_scalar_or_vector(ty) {
                self.restrict(editor, id, &types, flags);
            }
        }
    }
}

fn flags_of(bits: u32) -> Flags {
    let listed = FAST_MATH_BITS.iter().filter(|(bit, _)| bits & (*bit | Mode::FAST).bits() != 0);
    listed.fold(Flags::NONE, |flags, &(_, flag)| flags | flag)
}
