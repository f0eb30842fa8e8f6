//! Tells ids from literals, by rspirv's grammar tables.

use std::sync::LazyLock;

use rspirv::dr;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind as Kind, OperandQuantifier};
use rspirv::spirv as spv;
use rustc_hash::FxHashMap;

use super::{Id, Inst, Op, Operand};

static LAYOUTS: LazyLock<FxHashMap<u32, &[LogicalOperand]>> = LazyLock::new(|| {
    INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode as u32, entry.operands)).collect()
});

/// What earlier instructions say about the layout of later ones.
pub trait Context {
    /// How many words a literal of this value's type takes.
    fn literal_words(&self, value: Id) -> usize;
    /// Whether all operands of this instruction of an extended set are ids.
    fn takes_only_ids(&self, set: Id, instruction: u32) -> bool;
}

/// Why some words are not an instruction.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("lacks operands")]
    TooShort,
    /// Zero stands for "none" in an [`Inst`], so it must never name anything.
    #[error("has the id 0, and ids start at 1")]
    ZeroId,
}

/// Decodes the words that follow an opcode.
pub fn decode(opcode: u16, words: &[u32], context: &impl Context) -> Result<Inst, Flaw> {
    let mut decoder = Decoder { rest: words, inst: Inst::new(Op::Nop, 0, 0, []), lost: false };
    match Op::from_u32(opcode.into()).zip(LAYOUTS.get(&opcode.into())) {
        Some((op, layout)) => {
            decoder.inst.op = op;
            decoder.operands(layout, context)?;
        }
        None => decoder.inst.foreign_opcode = Some(opcode),
    }
    decoder.inst.operands.extend(decoder.rest.iter().map(|&word| Operand::Unknown(word)));
    Ok(decoder.inst)
}

struct Decoder<'a> {
    rest: &'a [u32],
    inst: Inst,
    /// Set once the meaning of the remaining words cannot be known.
    lost: bool,
}

impl Decoder<'_> {
    fn next(&mut self) -> Result<u32, Flaw> {
        self.rest.split_off_first().copied().ok_or(Flaw::TooShort)
    }

    fn next_id(&mut self) -> Result<Id, Flaw> {
        Some(self.next()?).filter(|&id| id != 0).ok_or(Flaw::ZeroId)
    }

    fn push_id(&mut self) -> Result<(), Flaw> {
        let id = self.next_id()?;
        self.inst.operands.push(Operand::Id(id));
        Ok(())
    }

    fn push_literal(&mut self) -> Result<u32, Flaw> {
        let word = self.next()?;
        self.inst.operands.push(Operand::Literal(word));
        Ok(word)
    }

    fn operands(&mut self, layout: &[LogicalOperand], context: &impl Context) -> Result<(), Flaw> {
        for operand in layout {
            let (mut required, mut allowed) = match operand.quantifier {
                OperandQuantifier::One => (true, 1),
                OperandQuantifier::ZeroOrOne => (false, 1),
                OperandQuantifier::ZeroOrMore => (false, usize::MAX),
            };
            while !self.lost && allowed > 0 && (required || !self.rest.is_empty()) {
                self.operand(operand.kind, context)?;
                (required, allowed) = (false, allowed - 1);
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: Kind, context: &impl Context) -> Result<(), Flaw> {
        match kind {
            Kind::IdResultType => self.inst.ty = self.next_id()?,
            Kind::IdResult => self.inst.id = self.next_id()?,
            Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => self.push_id()?,
            Kind::LiteralString => while !self.push_literal()?.to_le_bytes().contains(&0) {},
            Kind::LiteralContextDependentNumber => {
                self.push_literal()?;
                while self.push_literal().is_ok() {}
            }
            Kind::LiteralExtInstInteger => {
                let instruction = self.push_literal()?;
                self.lost = !context.takes_only_ids(self.inst.word(0), instruction);
            }
            Kind::LiteralSpecConstantOpInteger => {
                let opcode = self.push_literal()?;
                match LAYOUTS.get(&opcode).filter(|_| opcode != Op::SpecConstantOp as u32) {
                    Some(layout) => self.operands(layout.get(2..).unwrap_or_default(), context)?,
                    None => self.lost = true,
                }
            }
            Kind::PairLiteralIntegerIdRef => {
                for _ in 0..context.literal_words(self.inst.word(0)) {
                    self.push_literal()?;
                }
                self.push_id()?;
            }
            Kind::PairIdRefLiteralInteger => _ = (self.push_id()?, self.push_literal()?),
            Kind::PairIdRefIdRef => _ = (self.push_id()?, self.push_id()?),
            _ => {
                let word = self.push_literal()?;
                match parameters(kind, word) {
                    Some(layout) => self.operands(&layout, context)?,
                    None => self.lost = true,
                }
            }
        }
        Ok(())
    }
}

/// The operands that follow an enumerant, or `None` if it is too new to say.
fn parameters(kind: Kind, word: u32) -> Option<Vec<LogicalOperand>> {
    let of = |value: u32| {
        let operand: dr::Operand = match kind {
            Kind::ImageOperands => spv::ImageOperands::from_bits(value)?.into(),
            Kind::LoopControl => spv::LoopControl::from_bits(value)?.into(),
            Kind::MemoryAccess => spv::MemoryAccess::from_bits(value)?.into(),
            Kind::TensorAddressingOperands => {
                spv::TensorAddressingOperands::from_bits(value)?.into()
            }
            Kind::TensorOperands => spv::TensorOperands::from_bits(value)?.into(),
            Kind::ExecutionMode => spv::ExecutionMode::from_u32(value)?.into(),
            _ => spv::Decoration::from_u32(value)?.into(),
        };
        Some(operand.additional_operands())
    };
    match kind {
        Kind::ExecutionMode | Kind::Decoration => of(word),
        Kind::ImageOperands
        | Kind::LoopControl
        | Kind::MemoryAccess
        | Kind::TensorAddressingOperands
        | Kind::TensorOperands => {
            // A mask's parameters follow in the order of its bits.
            let bits = (0..32).map(|bit| word & (1 << bit)).filter(|&bit| bit != 0);
            Some(bits.map(of).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => Some(Vec::new()),
    }
}
