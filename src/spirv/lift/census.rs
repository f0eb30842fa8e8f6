//! Counts the arithmetic that was lifted, and that which was not.

use std::collections::BTreeMap;

use crate::spirv::editor::Editor;
use crate::spirv::spelling::Spelling;
use crate::spirv::{Function, Glsl, Inst, Op};

/// How much of some code's arithmetic was lifted.
#[derive(Clone, Debug, Default)]
pub struct Census {
    pub lifted: u64,
    /// The arithmetic instructions that were not, by name.
    pub opaque: BTreeMap<String, u64>,
}

impl Census {
    /// Counts the arithmetic of a function that cannot be lifted.
    pub fn of_skipped(editor: &Editor, function: &Function) -> Self {
        let mut census = Self::default();
        for spelling in function.insts().filter_map(|inst| census_name(editor, inst)) {
            *census.opaque.entry(spelling.name()).or_default() += 1;
        }
        census
    }
}

/// The spelling of an instruction that counts as arithmetic.
pub fn census_name(editor: &Editor, inst: &Inst) -> Option<Spelling> {
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(inst.op as u32));
    let (spelling, _) = Spelling::of(editor, inst)?;
    let counts = match spelling {
        Spelling::Extended(op) => !matches!(
            op,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset
        ),
        Spelling::Core(_) => {
            within(Op::ConvertFToU, Op::QuantizeToF16)
                || within(Op::Bitcast, Op::BitCount)
                || within(Op::SDot, Op::SUDotAccSat)
        }
    };
    counts.then_some(spelling)
}
