//! The values that a shader is likely to treat specially.

use rustc_hash::FxHashMap;

use crate::check::cell::{Kind, Scalar};
use crate::spirv::{Module, Op};

/// What the original suggests as inputs: its own constants are the values that it tests for.
#[derive(Default)]
pub struct Hints {
    pub(super) integers: Vec<u64>,
    pub(super) floats: Vec<f64>,
    /// Whether it reads words as floats.
    pub(super) has_punned_floats: bool,
}

impl Hints {
    pub fn of(module: &Module) -> Self {
        let mut hints = Self::default();
        let mut float_widths = FxHashMap::default();
        for inst in &module.globals {
            let bits = inst.number(0);
            match (inst.op, float_widths.get(&inst.ty)) {
                (Op::TypeFloat, _) => _ = float_widths.insert(inst.id, inst.word(0) as u8),
                (Op::TypeVector, _) if float_widths.contains_key(&inst.word(0)) => {
                    float_widths.insert(inst.id, 0);
                }
                (Op::Constant, Some(&width)) => {
                    hints.floats.push(Scalar::new(Kind::Float, width).decode(bits));
                }
                (Op::Constant, None) => hints.integers.push(bits),
                _ => {}
            }
        }
        for inst in module.functions.iter().flat_map(|function| function.insts()) {
            hints.has_punned_floats |=
                inst.op == Op::Bitcast && float_widths.contains_key(&inst.ty);
            if inst.op == Op::Switch {
                hints.integers.extend(inst.words_from(2).step_by(2).map(u64::from));
            }
        }
        hints
    }
}
