//! Reads a small table of whole numbers as a field of a few constant words.

use super::Lifter;
use super::address::Index;
use crate::ir::{Const, Flags, Node, Op, Ty, Value};
use crate::spirv::Inst;
use crate::spirv::formula::Lanes;

/// An operand. A number becomes a constant only where an operation reads it.
#[derive(Clone, Copy)]
enum Arg {
    Made(Value),
    Number(u32),
}

impl Lifter<'_> {
    pub(super) fn table_entry(&mut self, load: &Inst) -> Option<Lanes> {
        let address = &self.memory.pointers.get(&load.word(0))?.address;
        let (&[Index::Dynamic(index)], Some(&table)) =
            (&address.path[..], self.tables.get(&address.variable))
        else {
            return None;
        };
        let ty = self.editor.scalar(load.ty).filter(|&ty| ty == Ty::F32 || ty.is_int())?;
        let is_plain = self.editor.is_pure(load) && self.out.function.ty(index) == Ty::I32;
        let entries = self.editor.global(table).filter(|_| is_plain && ty != Ty::I64)?.ids();
        let numbers: Vec<i64> =
            entries.map(|id| whole(self.editor.constant_value(id)?)).collect::<Option<_>>()?;
        let is_signed = numbers.iter().any(|&number| number < 0);
        let fits = |bits: &u32| {
            numbers.iter().all(|it| matches!(it >> (bits - u32::from(is_signed)), 0 | -1))
        };
        let bits = [1, 2, 4, 8, 16].into_iter().find(fits)?;
        let per_word = 32 / bits;
        let pack = |fields: &[i64]| {
            fields.iter().rfold(0, |word, &field| word << bits | field as u32 & !(u32::MAX << bits))
        };
        let words = Vec::from_iter(numbers.chunks(per_word as usize).map(pack));
        (words.len() <= self.setting.table_words).then_some(())?;
        self.out.table_entries += numbers.len();

        use Arg::{Made, Number};
        let (function, at) = (&mut self.out.function, self.at);
        let mut apply = |op: Op, ty: Ty, args: &[Arg]| {
            let mut value = |arg: &Arg| match *arg {
                Made(value) => value,
                Number(number) => function.constant(Const::i32(number)),
            };
            let args = Vec::from_iter(args.iter().map(&mut value));
            let value = function.add(Node::new(op, ty, Flags::INTEGER, &args));
            function.note_site(value, at);
            value
        };
        let mut word = Number(*words.last()?);
        for (number, &earlier) in words.iter().enumerate().rev().skip(1) {
            let end = (number as u32 + 1) * per_word;
            let is_within = apply(Op::ULt, Ty::Bool, &[Made(index), Number(end)]);
            word = Made(apply(Op::Select, Ty::I32, &[Made(is_within), Number(earlier), word]));
        }
        let offset = apply(Op::Shl, Ty::I32, &[Made(index), Number(bits.ilog2())]);
        let offset = apply(Op::And, Ty::I32, &[Made(offset), Number(31)]);
        let extract = if is_signed { Op::SBfe } else { Op::UBfe };
        let field = apply(extract, Ty::I32, &[word, Made(offset), Number(bits)]);
        let entry = match ty {
            Ty::I32 => field,
            Ty::F32 => apply(Op::SToF, ty, &[Made(field)]),
            _ => apply(Op::Trunc, ty, &[Made(field)]),
        };
        Some([entry][..].into())
    }
}

fn whole(constant: Const) -> Option<i64> {
    if !constant.ty.is_float() {
        return Some(constant.as_signed());
    }
    let number = constant.as_float() as i64;
    (Const::float(constant.ty, number as f64) == constant).then_some(number)
}
