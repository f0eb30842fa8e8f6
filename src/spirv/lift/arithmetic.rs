//! The instructions that dissolve: arithmetic, and those that only move lanes.

use rspirv::spirv::Decoration;
use smallvec::SmallVec;

use super::Lifter;
use super::census::census_name;
use crate::ir::{self, Bounds, Flags, Leaf, Node, Point, Source, Ty};
use crate::spirv::formula::{Builder, Formula, Lanes};
use crate::spirv::origin::Recipe;
use crate::spirv::spelling::Spelling;
use crate::spirv::{Glsl, Id, Inst, Op};

impl Lifter<'_> {
    /// The lanes of `inst`'s result as pure values, if it needs no place in the skeleton.
    pub(super) fn dissolve(&mut self, inst: &Inst) -> Option<Lanes> {
        let types = self.editor.lanes(inst.ty)?;
        let lanes = match inst.op {
            // A move has nowhere to keep such flags.
            _ if self.editor.is_decorated(inst.id, Decoration::FPFastMathMode) => {
                self.compute(inst, types[0], types.len())?
            }
            Op::Load => self.known_load(inst).or_else(|| self.table_entry(inst))?,
            Op::Undef => types.iter().map(|&ty| self.undefined(ty)).collect(),
            Op::CopyObject | Op::CopyLogical => self.lanes_of(inst.word(0))?,
            Op::CompositeConstruct => inst
                .ids()
                .map(|part| self.lanes_of(part))
                .collect::<Option<Vec<_>>>()?
                .concat()
                .into(),
            Op::CompositeExtract => {
                let (first, _) =
                    self.editor.part_at(self.type_of(inst.word(0)), inst.words_from(1))?;
                self.lanes_of(inst.word(0))?.get(first..first + types.len())?.into()
            }
            Op::CompositeInsert => {
                let (first, _) = self.editor.part_at(inst.ty, inst.words_from(2))?;
                let (part, mut whole) =
                    (self.lanes_of(inst.word(0))?, self.lanes_of(inst.word(1))?);
                whole.get_mut(first..first + part.len())?.copy_from_slice(&part);
                whole
            }
            Op::VectorExtractDynamic => {
                let index = *self.lanes_of(inst.word(1))?.first()?;
                let index = self.out.function.as_const(index)?.bits.try_into().ok()?;
                self.lanes_of(inst.word(0))?.get::<usize>(index).map(std::slice::from_ref)?.into()
            }
            Op::VectorShuffle => {
                let both = [self.lanes_of(inst.word(0))?, self.lanes_of(inst.word(1))?].concat();
                let pick = |index: u32| {
                    both.get(index as usize).copied().unwrap_or_else(|| self.undefined(types[0]))
                };
                inst.words_from(2).map(pick).collect()
            }
            Op::Transpose => {
                let (source, rows) =
                    (self.lanes_of(inst.word(0))?, self.editor.rows(self.type_of(inst.word(0)))?);
                (0..rows).flat_map(|row| source.iter().skip(row).step_by(rows).copied()).collect()
            }
            _ => self.compute(inst, types[0], types.len())?,
        };
        lanes
            .iter()
            .map(|&lane| self.out.function.ty(lane))
            .eq(types.iter().copied())
            .then_some(lanes)
    }

    fn undefined(&mut self, ty: Ty) -> ir::Value {
        self.out.function.add_leaf(Leaf {
            source: Source::Undefined,
            ..Leaf::opaque(ty, Point::default(), Bounds::default())
        })
    }

    fn compute(&mut self, inst: &Inst, ty: Ty, count: usize) -> Option<Lanes> {
        let spelling = census_name(self.editor, inst)?;
        let operands: Vec<Lanes> = inst
            .ids()
            .skip(usize::from(inst.op == Op::ExtInst))
            .map(|id| self.lanes_of(id))
            .collect::<Option<_>>()?;
        let operand_types = operands.iter().map(|lanes| self.out.function.ty(lanes[0]));
        let types: SmallVec<[Ty; 6]> = operand_types.chain([ty]).collect();
        let via_half =
            matches!(spelling, Spelling::Extended(Glsl::PackHalf2x16 | Glsl::UnpackHalf2x16));
        let mut involved = types.iter().copied().chain(via_half.then_some(Ty::F16));
        if !involved.all(|ty| self.setting.modes.is_standard(ty)) {
            return None;
        }
        let mut flags = self.setting.modes.flags(self.editor, inst.id, &types);
        // A relaxed integer extends by its type's sign, which the IR does not keep. Full precision is always allowed.
        let is_promoted = flags.is_relaxed() && types.iter().any(|ty| ty.is_int());
        if is_promoted {
            flags = flags.without(Flags::RELAXED);
        }
        let formula =
            Formula { spelling, flags, ty, count, rows: self.editor.rows(inst.ty).unwrap_or(0) };

        let (cfg, here, pins) = (&self.flow.cfg, self.at.block, &mut self.pins);
        let mut pin = |function: &ir::Function, node: &Node| {
            let divisor = node.args.get(1).and_then(|&divisor| function.as_const(divisor));
            if divisor.is_some_and(|divisor| divisor.as_signed() > 0) {
                return None;
            }
            // One that has already run on the way here is the same value.
            let earlier = pins.entry(node.clone()).or_insert(here);
            if !cfg.dominates(*earlier, here) {
                *earlier = here;
            }
            Some(*earlier)
        };
        let function = &mut self.out.function;
        let (lanes, is_compound) =
            Builder { function, formula, site: Some(self.at), pin: &mut pin }.build(&operands)?;
        if self.editor.is_scalar_or_vector(inst.ty) && count > 1 {
            self.out.function.vectors.push(lanes.clone());
        } else if let Some(rows) = self.editor.rows(inst.ty) {
            self.out.function.vectors.extend(lanes.chunks(rows).map(SmallVec::from_slice));
        }
        // The parts of `modf` are never dearer than a driver's.
        if is_compound && !is_promoted && spelling != Spelling::Extended(Glsl::ModfStruct) {
            let ids = inst.ids().skip(usize::from(inst.op == Op::ExtInst));
            let operand_types = ids.map(|id: Id| self.type_of(id)).collect();
            self.out.origin.recipes.push(Recipe {
                formula,
                inst: inst.clone(),
                operands,
                operand_types,
            });
        }
        Some(lanes)
    }
}
