//! Float permissions, from execution modes and decorations and back.

use rspirv::spirv::{Capability, Decoration, ExecutionMode, FPFastMathMode as Mode};
use rustc_hash::FxHashMap;

use super::Id;
use super::editor::Editor;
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

/// What all entry points of a module allow, for each type.
pub struct Modes {
    defaults: [Flags; Ty::ALL.len()],
    /// Rounding or flushing differs from the evaluator's, so nothing of this type is touched.
    nonstandard: [bool; Ty::ALL.len()],
    /// Some entry point allows more than `defaults`.
    entries_differ: bool,
}

impl Modes {
    pub fn new(editor: &Editor) -> Self {
        let mut nonstandard = [false; Ty::ALL.len()];
        // For each entry point and type, the flags that a mode sets.
        let mut preserving: FxHashMap<(Id, Ty), Flags> = FxHashMap::default();
        let mut explicit: FxHashMap<Id, FxHashMap<Ty, Flags>> = FxHashMap::default();
        let is_mode = |op| matches!(op, super::Op::ExecutionMode | super::Op::ExecutionModeId);
        for inst in editor.module.preamble.iter().filter(|inst| is_mode(inst.op)) {
            let entry = inst.word(0);
            match (ExecutionMode::from_u32(inst.word(1)), Ty::float(inst.word(2))) {
                (Some(ExecutionMode::FPFastMathDefault), _) => {
                    let flags = editor
                        .constant_value(inst.word(3))
                        .map_or(Flags::NONE, |bits| flags_of(bits.bits as u32));
                    explicit
                        .entry(entry)
                        .or_default()
                        .extend(editor.scalar(inst.word(2)).map(|ty| (ty, flags)));
                }
                (Some(ExecutionMode::SignedZeroInfNanPreserve), Some(ty)) => {
                    preserving.insert((entry, ty), Flags::REARRANGE);
                }
                (
                    Some(ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ),
                    Some(ty),
                ) => {
                    nonstandard[ty as usize] = true;
                }
                _ => {}
            }
        }
        let mut modes =
            Self { defaults: [Flags::FAST; Ty::ALL.len()], nonstandard, entries_differ: false };
        for ty in Ty::FLOATS {
            let of_entry = |entry: Id| match explicit.get(&entry) {
                Some(listed) => listed.get(&ty).copied().unwrap_or(Flags::NONE),
                None => preserving.get(&(entry, ty)).copied().unwrap_or(Flags::FAST),
            };
            let all: Vec<Flags> =
                editor.module.entry_points().map(|entry| of_entry(entry.word(1))).collect();
            modes.defaults[ty as usize] =
                all.iter().fold(Flags::FAST, |common, &flags| common & flags);
            modes.entries_differ |= all.windows(2).any(|pair| pair[0] != pair[1]);
        }
        modes
    }

    pub fn is_standard(&self, ty: Ty) -> bool {
        !self.nonstandard[ty as usize]
    }

    fn default_for(&self, types: &[Ty]) -> Flags {
        types.iter().fold(Flags::FAST, |flags, &ty| flags & self.defaults[ty as usize])
    }

    /// The flags of instruction `id`, whose result and operands have these types.
    pub fn flags(&self, editor: &Editor, id: Id, types: &[Ty]) -> Flags {
        let mut flags = Flags::FAST;
        if types.iter().any(|ty| ty.is_float()) {
            flags = editor
                .decoration(id, Decoration::FPFastMathMode)
                .map_or(self.default_for(types), flags_of);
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

    /// Decorates the float instruction `id` so that it has no permission beyond `flags`.
    pub fn restrict(&self, editor: &mut Editor, id: Id, types: &[Ty], flags: Flags) {
        let (default, flags) = (self.default_for(types), flags & Flags::FAST);
        if editor.has(Capability::FloatControls2) {
            if flags != default || self.entries_differ {
                let allowed = FAST_MATH_BITS.iter().filter(|(_, flag)| flags.contains(*flag));
                editor.decorate(
                    id,
                    Decoration::FPFastMathMode,
                    Some(allowed.map(|(bit, _)| bit.bits()).sum()),
                );
            }
        } else if !flags.contains(Flags::REARRANGE) {
            editor.decorate(id, Decoration::NoContraction, None);
        }
    }
}

fn flags_of(bits: u32) -> Flags {
    let listed = FAST_MATH_BITS.iter().filter(|(bit, _)| bits & (*bit | Mode::FAST).bits() != 0);
    listed.fold(Flags::NONE, |flags, &(_, flag)| flags | flag)
}
