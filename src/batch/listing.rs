//! A shader's code as short text, for the before and after view of a report.

use rustc_hash::FxHashMap;

use crate::files;
use crate::spirv::{Glsl, Id, Inst, Module, Op, Operand};

/// Keeps a page about thousands of shaders small enough to open.
const MAX_LINES: usize = 600;

/// The function bodies of a SPIR-V module, or the text of any other file.
pub fn of(bytes: &[u8]) -> String {
    match Module::from_bytes(bytes) {
        Ok(module) => shortened(Speller::new(&module).lines(&module)),
        Err(_) => shortened(files::decode_text(bytes).lines().map(Into::into)),
    }
}

fn shortened(mut lines: impl Iterator<Item = String>) -> String {
    let text: String = lines.by_ref().take(MAX_LINES).map(|line| line + "\n").collect();
    match lines.count() {
        0 => text,
        more => format!("{text}... and {more} more lines\n"),
    }
}

/// Spells constants by value and variables by name.
struct Speller {
    spellings: FxHashMap<Id, String>,
    glsl: Option<Id>,
}

impl Speller {
    fn new(module: &Module) -> Self {
        let names = module.preamble.iter().filter(|inst| inst.op == Op::Name);
        let names = names.map(|inst| (inst.word(0), inst.string(1)));
        let names = names.filter(|(_, name)| !name.is_empty());
        let spellings = names.map(|(id, name)| (id, format!("%{name}"))).collect();
        let mut speller = Self { spellings, glsl: module.import("GLSL.std.450") };
        let mut types = FxHashMap::default();
        for inst in &module.globals {
            let spelling = match (inst.op, types.get(&inst.ty)) {
                (Op::TypeInt | Op::TypeFloat | Op::TypeVector, _) => {
                    types.insert(inst.id, inst);
                    continue;
                }
                (Op::ConstantTrue, _) => "true".into(),
                (Op::ConstantFalse, _) => "false".into(),
                (Op::Constant, Some(ty)) => number(ty, inst),
                (Op::ConstantComposite, Some(_)) => {
                    let short = |id| speller.id(id).chars().take(24).collect();
                    format!("({})", inst.ids().map(short).collect::<Vec<String>>().join(", "))
                }
                _ => continue,
            };
            speller.spellings.insert(inst.id, spelling);
        }
        speller
    }

    fn id(&self, id: Id) -> String {
        self.spellings.get(&id).cloned().unwrap_or_else(|| format!("%{id}"))
    }

    fn lines<'a>(&'a self, module: &'a Module) -> impl Iterator<Item = String> {
        module.functions.iter().flat_map(move |function| {
            let blocks = function.blocks.iter().flat_map(move |block| {
                let lines = block.all_insts().filter_map(move |inst| self.line(inst));
                [format!("{}:", self.id(block.label))].into_iter().chain(lines)
            });
            [format!("function {}", self.id(function.id))].into_iter().chain(blocks)
        })
    }

    fn line(&self, inst: &Inst) -> Option<String> {
        if matches!(inst.op, Op::Line | Op::NoLine | Op::Variable) {
            return None;
        }
        let is_glsl = inst.op == Op::ExtInst && Some(inst.word(0)) == self.glsl;
        let (mut line, skipped) = match (Glsl::from_u32(inst.word(1)), inst.foreign_opcode) {
            (Some(op), _) if is_glsl => (format!("{op:?}"), 2),
            (_, Some(opcode)) => (format!("Op{opcode}"), 0),
            _ => (format!("{:?}", inst.op), 0),
        };
        for operand in inst.operands.iter().skip(skipped) {
            line.push(' ');
            line += &match *operand {
                Operand::Id(id) => self.id(id),
                other => other.word().to_string(),
            };
        }
        Some(if inst.id == 0 {
            format!("  {line}")
        } else {
            format!("  {} = {line}", self.id(inst.id))
        })
    }
}

fn number(ty: &Inst, constant: &Inst) -> String {
    let bits = constant.number(0);
    let is_signed = ty.word(1) != 0;
    match (ty.op, ty.word(0)) {
        (Op::TypeFloat, 16) => format!("{:?}", half::f16::from_bits(bits as u16)),
        (Op::TypeFloat, 32) => format!("{:?}", f32::from_bits(bits as u32)),
        (Op::TypeFloat, 64) => format!("{:?}", f64::from_bits(bits)),
        (Op::TypeInt, 64) if is_signed => (bits as i64).to_string(),
        (Op::TypeInt, _) if is_signed => (bits as i32).to_string(),
        _ => bits.to_string(),
    }
}
