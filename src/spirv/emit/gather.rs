//! Assembles scalars that are already computed into a value of a given type.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{self, BlockId, Cfg, Source, Value};
use crate::spirv::editor::Editor;
use crate::spirv::formula::Lanes;
use crate::spirv::modes::Modes;
use crate::spirv::origin::Origin;
use crate::spirv::{Id, Inst, Op, Operand, Unsupported};

/// Where a scalar can be found: one lane of a SPIR-V value.
#[derive(Clone, Copy)]
pub struct Home {
    id: Id,
    ty: Id,
    lane: usize,
    block: BlockId,
}

pub struct Emitter<'a> {
    pub editor: &'a mut Editor,
    pub modes: &'a Modes,
    pub ir: &'a ir::Function,
    pub cfg: &'a Cfg,
    pub origin: &'a Origin,
    pub homes: Vec<Option<Home>>,
    /// Lanes that have been assembled in a type, and the block where that was done.
    pub gathered: FxHashMap<(Lanes, Id), (Id, BlockId)>,
    pub block: BlockId,
    pub insts: Vec<Inst>,
}

impl Emitter<'_> {
    /// Records that `id`, in the current block, holds `lanes`.
    pub(super) fn define(&mut self, lanes: &[Value], id: Id, ty: Id) {
        for (lane, value) in lanes.iter().enumerate() {
            if self.home(*value).is_err() {
                self.homes[value.index()] = Some(Home { id, ty, lane, block: self.block });
            }
        }
        self.gathered.insert((lanes.into(), ty), (id, self.block));
    }

    fn home(&self, value: Value) -> Result<Home, Unsupported> {
        self.homes[value.index()]
            .filter(|home| self.cfg.dominates(home.block, self.block))
            .ok_or(Unsupported::Dominance)
    }

    pub(super) fn push(
        &mut self,
        op: Op,
        ty: Id,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let id = self.editor.fresh_id();
        self.insts.push(Inst::new(op, ty, id, operands));
        id
    }

    fn push_move(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = self.push(op, ty, operands);
        self.modes.restrict_move(self.editor, id, ty);
        id
    }

    pub(super) fn extract(&mut self, ty: Id, whole: Id, path: &[u32]) -> Id {
        let path = path.iter().map(|&index| Operand::Literal(index));
        self.push_move(Op::CompositeExtract, ty, [Operand::Id(whole)].into_iter().chain(path))
    }

    /// Whether these integers were computed in a signed type, or `None` if they are constants.
    pub(super) fn natural_sign(&self, lanes: &[Value]) -> Option<bool> {
        let home = lanes
            .iter()
            .find_map(|&lane| self.home(lane).ok().filter(|_| self.ir.as_const(lane).is_none()))?;
        Some(self.editor.is_signed(self.editor.descend(home.ty, home.lane, |_| false).1))
    }

    /// A value of type `ty` that holds `lanes`. The recursion follows the type's members.
    pub(super) fn gather(&mut self, lanes: &[Value], ty: Id) -> Result<Id, Unsupported> {
        let known = self.gathered.get(&(lanes.into(), ty));
        if let Some(&(id, _)) = known.filter(|(_, block)| self.cfg.dominates(*block, self.block)) {
            return Ok(id);
        }
        if lanes.len() != self.editor.lane_count(ty) || lanes.is_empty() {
            return Err(Unsupported::Types);
        }
        let is_undefined = |&lane: &Value| {
            self.ir.as_leaf(lane).is_some_and(|leaf| leaf.source == Source::Undefined)
        };
        if lanes.iter().all(is_undefined) {
            return Ok(self.editor.undefined(ty));
        }
        if let (&[lane], Some(_)) = (lanes, self.editor.scalar(ty))
            && let Some(constant) = self.ir.as_const(lane)
        {
            return Ok(self.editor.constant(ty, constant));
        }
        if lanes.iter().all(|&lane| self.ir.as_const(lane).is_some()) {
            let members = self.gather_members(lanes, ty)?;
            return Ok(self.editor.intern(Op::ConstantComposite, ty, members));
        }
        let id = self.assemble(lanes, ty)?;
        self.gathered.insert((lanes.into(), ty), (id, self.block));
        Ok(id)
    }

    fn gather_members(&mut self, mut lanes: &[Value], ty: Id) -> Result<Vec<Operand>, Unsupported> {
        let members: Vec<Id> = self.editor.members(ty).collect();
        let gather = |member: Id| {
            let part =
                lanes.split_off(..self.editor.lane_count(member)).ok_or(Unsupported::Types)?;
            self.gather(part, member).map(Operand::Id)
        };
        members.into_iter().map(gather).collect()
    }

    fn assemble(&mut self, lanes: &[Value], ty: Id) -> Result<Id, Unsupported> {
        let is_numeric = self.editor.is_scalar_or_vector(ty);
        let sign = self.natural_sign(lanes).filter(|_| is_numeric && self.ir.ty(lanes[0]).is_int());
        if let Some(signed) = sign.filter(|&signed| signed != self.editor.is_signed(ty)) {
            let natural = self.editor.numeric_type(self.ir.ty(lanes[0]), signed, lanes.len());
            let value = self.gather(lanes, natural)?;
            return Ok(self.push(Op::Bitcast, ty, [Operand::Id(value)]));
        }
        if let Some(part) = self.existing_part(lanes, ty) {
            return Ok(part);
        }
        if self.editor.scalar(ty).is_some() {
            return Err(Unsupported::Dominance);
        }
        if let Some(shuffled) = is_numeric.then(|| self.shuffle(lanes, ty)).flatten() {
            return Ok(shuffled);
        }
        let members = self.gather_members(lanes, ty)?;
        Ok(self.push_move(Op::CompositeConstruct, ty, members))
    }

    /// Finds `lanes` side by side in a value, as a part of type `ty`.
    fn existing_part(&mut self, lanes: &[Value], ty: Id) -> Option<Id> {
        let first = self.home(lanes[0]).ok()?;
        let follows = |(offset, &lane): (usize, &Value)| {
            self.home(lane)
                .is_ok_and(|home| (home.id, home.lane) == (first.id, first.lane + offset))
        };
        let (path, part, offset) = self.editor.descend(first.ty, first.lane, |part| part == ty);
        if part != ty || offset != 0 || !lanes.iter().enumerate().all(follows) {
            return None;
        }
        Some(if path.is_empty() { first.id } else { self.extract(ty, first.id, &path) })
    }

    /// Picks `lanes` from at most two vectors, one of which may be made of their constants.
    fn shuffle(&mut self, lanes: &[Value], ty: Id) -> Option<Id> {
        let component = self.editor.component(ty);
        // Each source is the value that holds it, the path to it there, and its type.
        let mut sources: SmallVec<[_; 2]> = SmallVec::new();
        let mut picks: SmallVec<[(usize, usize); 4]> = SmallVec::new();
        for (position, &lane) in lanes.iter().enumerate() {
            let (source, index) = if self.ir.as_const(lane).is_some() {
                (None, position)
            } else {
                let home = self.home(lane).ok()?;
                let (path, part, index) = self
                    .editor
                    .descend(home.ty, home.lane, |part| self.editor.is_scalar_or_vector(part));
                if part == component || self.editor.component(part) != component {
                    return None;
                }
                (Some((home.id, path, part)), index)
            };
            if !sources.contains(&source) {
                sources.push(source.clone());
            }
            picks.push((sources.iter().position(|known| *known == source)?, index));
        }
        if sources.len() > 2 {
            return None;
        }
        let mut vectors: SmallVec<[(Id, usize); 2]> = SmallVec::new();
        for source in sources {
            vectors.push(match source {
                Some((id, path, part)) => (
                    if path.is_empty() { id } else { self.extract(part, id, &path) },
                    self.editor.lane_count(part),
                ),
                None => {
                    let filler = *lanes.iter().find(|&&lane| self.ir.as_const(lane).is_some())?;
                    let constant = |&lane: &Value| {
                        if self.ir.as_const(lane).is_some() { lane } else { filler }
                    };
                    (
                        self.gather(&lanes.iter().map(constant).collect::<Vec<_>>(), ty).ok()?,
                        lanes.len(),
                    )
                }
            });
        }
        let pair = [vectors[0].0, vectors.last()?.0].map(Operand::Id);
        let indices = picks
            .iter()
            .map(|&(source, index)| Operand::Literal((source * vectors[0].1 + index) as u32));
        Some(self.push_move(Op::VectorShuffle, ty, pair.into_iter().chain(indices)))
    }
}
