//! Moves between composites.

use super::decoder::{Decoder, Value};
use super::unsupported::Decoded;
use crate::check::program::{Span, Step};
use crate::spirv::{Inst, Op};

impl Decoder<'_> {
    /// Decodes `inst` if it only moves scalars around.
    pub(super) fn composite(&mut self, inst: &Inst) -> Decoded<bool> {
        let Ok(Value { span: result, .. }) = self.value(inst.id) else { return Ok(false) };
        match inst.op {
            Op::Undef => {}
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                let source = self.value(inst.word(0))?;
                self.copy(result, source.span)?;
                self.values.entry(inst.id).and_modify(|value| value.layout = source.layout);
            }
            Op::CompositeConstruct => {
                let mut filled = 0;
                for id in inst.words_from(0) {
                    let part = self.value(id)?.span;
                    self.require(filled + part.count <= result.count)?;
                    self.copy(result.part(filled, part.count), part)?;
                    filled += part.count;
                }
            }
            Op::CompositeExtract => {
                let part = self.part(self.value(inst.word(0))?, inst.words_from(1))?;
                self.copy(result, part)?;
            }
            Op::CompositeInsert => {
                self.copy(result, self.operand(inst, 1)?)?;
                let part = self.part(self.value(inst.id)?, inst.words_from(2))?;
                self.copy(part, self.operand(inst, 0)?)?;
            }
            Op::VectorShuffle => {
                let (first, second) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                for (lane, index) in (0..result.count).zip(inst.words_from(2)) {
                    if index < first.count {
                        self.copy(result.lane(lane), first.lane(index))?;
                    } else if index - first.count < second.count {
                        self.copy(result.lane(lane), second.lane(index - first.count))?;
                    }
                }
            }
            Op::VectorExtractDynamic => {
                let pointer = self.lane_pointer(self.operand(inst, 0)?, inst.word(1))?;
                self.emit(Step::LoadLocal { to: result, pointer });
            }
            Op::VectorInsertDynamic => {
                self.copy(result, self.operand(inst, 0)?)?;
                let pointer = self.lane_pointer(result, inst.word(2))?;
                self.emit(Step::StoreLocal { from: self.operand(inst, 1)?, pointer });
            }
            Op::Transpose => {
                let (matrix, rows, columns) = self.matrix(inst.word(0))?;
                self.require(matrix.count == result.count)?;
                for at in 0..matrix.count {
                    self.copy(result.lane(at % rows * columns + at / rows), matrix.lane(at))?;
                }
            }
            Op::Bitcast => self.bitcast(result, self.operand(inst, 0)?)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn bitcast(&mut self, to: Span, from: Span) -> Decoded {
        let bits = |span: Span| span.count * u32::from(span.ty.width);
        self.require(bits(to) == bits(from))?;
        self.emit(Step::Bitcast { to, from });
        Ok(())
    }

    fn part(&self, whole: Value, indices: impl Iterator<Item = u32>) -> Decoded<Span> {
        let (mut ty, mut start) = (whole.ty, whole.span.start);
        for index in indices {
            let (part, first) = self.types.part(ty, index).ok_or_else(|| self.malformed())?;
            (ty, start) = (part, start + first);
        }
        let found = self.types.get(ty);
        Ok(Span { start, count: found.cells, ty: found.scalar })
    }
}
