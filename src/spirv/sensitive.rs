//! Finds what has to keep its bits, where the IR of one function cannot see why.
//!
//! The IR traces what feeds a step or a precise operation through its own values. This follows the
//! same needs through memory, calls and the instructions that are not lifted.

use rspirv::spirv::Decoration;
use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::modes::Modes;
use super::slice::Dependences;
use super::spelling::Spelling;
use super::{Function, Glsl, Id, Inst, Op};
use crate::ir::{Flags, Ty};

#[derive(Default)]
pub struct Sensitive {
    /// Compound instructions that feed a step. A driver has its own formula for each.
    pub compounds: FxHashSet<Id>,
    /// What feeds a step or a precise operation.
    feeds_step: FxHashSet<Id>,
    /// What feeds a root, a divisor or their like.
    feeds_domain: FxHashSet<Id>,
    /// The pointers into memory that holds any of these.
    pointers: FxHashSet<Id>,
}

impl Sensitive {
    /// What feeds an operation with a limited domain counts only if `keeps_domains`.
    pub fn new(
        editor: &Editor,
        modes: &Modes,
        functions: &[Function],
        keeps_domains: bool,
    ) -> Self {
        let (mut steps, mut domains) = (Vec::new(), Vec::new());
        let insts = || functions.iter().flat_map(Function::insts);
        for function in functions {
            let locals = function.local_types();
            let is_float = |id: &Id| {
                let ty = locals.get(*id).copied().or(editor.global(*id).map(|inst| inst.ty));
                ty.and_then(|ty| editor.lanes(ty)).is_some_and(|lanes| lanes[0].is_float())
            };
            for inst in function.insts() {
                let Some((spelling, first)) = Spelling::of(editor, inst) else { continue };
                let floats = || inst.words_from(first).filter(is_float);
                if is_step(spelling) || is_precise(editor, modes, inst) {
                    steps.extend(floats().next().map(|_| inst.id));
                } else if keeps_domains && has_domain(spelling) {
                    domains.extend(floats().skip(usize::from(inst.op == Op::FDiv)));
                }
            }
        }
        domains.retain(|&id| editor.global(id).is_none());
        if steps.is_empty() && domains.is_empty() {
            return Self::default();
        }
        let dependences = Dependences::new(editor, functions);
        let (feeds_step, feeds_domain) = (dependences.slice(steps), dependences.slice(domains));
        let is_read = |id: Id| feeds_step.contains(&id) || feeds_domain.contains(&id);
        let stores = insts().filter(|inst| inst.op == Op::Store).map(|inst| inst.word(0));
        let pointers = stores.filter(|&pointer| is_read(dependences.root(pointer))).collect();
        let is_compound = |inst: &&Inst| {
            feeds_step.contains(&inst.id)
                && Spelling::of(editor, inst).is_some_and(|it| is_compound(it.0))
        };
        let compounds = insts().filter(is_compound).map(|inst| inst.id).collect();
        Self { compounds, feeds_step, feeds_domain, pointers }
    }

    /// Whether an instruction that is not lifted needs every bit of `operand`.
    pub fn keeps_bits(&self, inst: &Inst, operand: Id) -> bool {
        let feeds_step = self.feeds_step.contains(&operand);
        match inst.op {
            // What stands between here and the root or divisor is out of sight.
            Op::Store | Op::FunctionCall | Op::ReturnValue => {
                (feeds_step || self.feeds_domain.contains(&operand))
                    && (inst.op != Op::Store || self.pointers.contains(&inst.word(0)))
            }
            _ => {
                feeds_step
                    && (inst.id == 0 || self.feeds_step.contains(&inst.id) || is_atomic(inst.op))
            }
        }
    }
}

fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

fn is_precise(editor: &Editor, modes: &Modes, inst: &Inst) -> bool {
    let is_marked = editor.is_decorated(inst.id, Decoration::NoContraction)
        || editor.is_decorated(inst.id, Decoration::FPFastMathMode);
    is_marked && !modes.flags(editor, inst.id, &[Ty::F32]).contains(Flags::CONTRACT)
}

/// Its result jumps, or else the source asks for its bits, as with `Fma`.
fn is_step(spelling: Spelling) -> bool {
    use {Glsl::*, Op::*};
    match spelling {
        Spelling::Core(op) => matches!(
            op,
            ConvertFToU
                | ConvertFToS
                | Bitcast
                | QuantizeToF16
                | FMod
                | FRem
                | IsNan
                | IsInf
                | FOrdEqual
                | FOrdNotEqual
                | FUnordEqual
                | FUnordNotEqual
                | GroupNonUniformAllEqual
        ),
        Spelling::Extended(op) => matches!(
            op,
            Floor
                | Ceil
                | Round
                | RoundEven
                | Trunc
                | Fract
                | Modf
                | ModfStruct
                | Frexp
                | FrexpStruct
                | Fma
                | PackSnorm4x8
                | PackUnorm4x8
                | PackSnorm2x16
                | PackUnorm2x16
                | PackHalf2x16
                | UnpackDouble2x32
        ),
    }
}

fn has_domain(spelling: Spelling) -> bool {
    use Glsl::*;
    matches!(
        spelling,
        Spelling::Core(Op::FDiv)
            | Spelling::Extended(
                Sqrt | InverseSqrt
                    | Log
                    | Log2
                    | Pow
                    | Asin
                    | Acos
                    | Acosh
                    | Atanh
                    | Normalize
                    | Refract
                    | MatrixInverse
            )
    )
}

fn is_compound(spelling: Spelling) -> bool {
    use Glsl::*;
    matches!(
        spelling,
        Spelling::Core(
            Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix
        ) | Spelling::Extended(Length | Distance | Normalize | Cross | Reflect | Refract)
    )
}
