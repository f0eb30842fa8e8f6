//! Cost tables of GPUs. A target changes what is cheap, never what is correct.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use toml::Spanned;

use crate::ir::{Const, Op, Ty};
use crate::sexp::{Position, TextError};

/// A cost, in units of [`INSTRUCTION`].
pub type Cost = i64;
/// The cost of one full-rate vector instruction.
pub const INSTRUCTION: Cost = 1024;
const MAX_NUMBER: f64 = 10_000.0;
/// Deeper loops weigh no more than this many.
const MAX_WEIGHED_DEPTH: u32 = 4;

const BUILTIN: [(&str, &str); 10] = [
    ("gcn5", include_str!("../../targets/gcn5.toml")),
    ("rdna2", include_str!("../../targets/rdna2.toml")),
    ("rdna3", include_str!("../../targets/rdna3.toml")),
    ("rdna4", include_str!("../../targets/rdna4.toml")),
    ("intel", include_str!("../../targets/intel.toml")),
    ("nvidia", include_str!("../../targets/nvidia.toml")),
    ("adreno", include_str!("../../targets/adreno.toml")),
    ("apple", include_str!("../../targets/apple.toml")),
    ("mali", include_str!("../../targets/mali.toml")),
    ("generic", include_str!("../../targets/generic.toml")),
];

/// Work that an instruction can do on its operands or result at no cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Modifier {
    /// Negation and absolute value of a float operand.
    Negate,
    /// Clamping a float result to [0, 1].
    Saturate,
    /// Multiplying a float result by one of the result scales.
    Scale,
    /// Reading one byte or half-word of an integer operand.
    Subword,
    /// Widening a 16-bit operand of a multiply or an add.
    Half,
}

/// A name that is not one of those allowed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no {what} called `{name}`; there are {choices}")]
pub struct UnknownName {
    what: &'static str,
    name: String,
    choices: String,
}

/// What operations cost on one family of GPUs.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    name: String,
    /// How much more an operation counts for each loop around it.
    pub(crate) loop_weight: f64,
    /// How many uniform values and literals one instruction can read.
    pub(crate) scalar_operands: usize,
    /// The cost of an operation on the scalar unit, as a share of its vector cost.
    pub(crate) scalar_share: f64,
    pub(crate) has_scalar_floats: bool,
    /// The same for work on uniform values that the scalar unit does not take.
    pub(crate) uniform_share: f64,
    /// How many values may be kept alive, across a branch or a loop, to save computing them again.
    pub(crate) spare_registers: usize,
    /// One instruction clamps between constants.
    pub(crate) has_median: bool,
    /// A constant table that fits this many words is better read from them than from an array.
    pub(crate) table_words: usize,
    pub(crate) has_scalar_bfe: bool,
    pub(crate) has_vector_bfe: bool,
    /// Integers of up to this many bits multiply as fast as they add.
    pub(crate) fast_multiply_bits: u32,
    /// One instruction converts any byte of a word to a float.
    pub(crate) has_byte_to_float: bool,
    pub(crate) result_scales: Vec<f64>,
    /// The constants that an instruction holds without a literal: magnitudes, and a range.
    inline_floats: Vec<f64>,
    inline_integers: [i64; 2],
    modifiers: Vec<Modifier>,
    scales: [f64; Ty::ALL.len()],
    /// For each operation: its cost, and the types for which that is not just scaled.
    costs: Vec<(f64, Vec<(Ty, f64)>)>,
    /// For each operation, those that it can take into the same instruction.
    fusions: Vec<Vec<Op>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct File {
    name: String,
    base: Option<Spanned<String>>,
    loop_weight: Option<Spanned<f64>>,
    uniform_cost: Option<Spanned<f64>>,
    spare_registers: Option<usize>,
    median: Option<bool>,
    table_words: Option<usize>,
    scalar_operands: Option<usize>,
    modifiers: Option<Vec<Modifier>>,
    fast_multiply_bits: Option<u32>,
    byte_to_float: Option<bool>,
    result_scales: Option<Vec<f64>>,
    inline_floats: Option<Vec<f64>>,
    inline_integers: Option<[i64; 2]>,
    #[serde(default)]
    without: Vec<Spanned<String>>,
    #[serde(default)]
    scalar_unit: ScalarUnit,
    #[serde(default)]
    scale: BTreeMap<String, Spanned<f64>>,
    #[serde(default)]
    cost: BTreeMap<String, Spanned<f64>>,
    #[serde(default)]
    fuse: BTreeMap<String, Spanned<Vec<String>>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ScalarUnit {
    cost: Option<Spanned<f64>>,
    floats: Option<bool>,
}

impl Default for Target {
    /// The `rdna2` target.
    fn default() -> Self {
        Self::builtin("rdna2").unwrap_or_else(|_| Self::plain())
    }
}

impl Target {
    /// What a file without a base starts from. Every operation costs one instruction.
    fn plain() -> Self {
        Self {
            name: String::new(),
            loop_weight: 2.0,
            scalar_operands: 3,
            scalar_share: 1.0,
            has_scalar_floats: false,
            uniform_share: 1.0,
            spare_registers: 8,
            has_median: true,
            table_words: 0,
            has_scalar_bfe: true,
            has_vector_bfe: true,
            fast_multiply_bits: 24,
            has_byte_to_float: true,
            result_scales: vec![0.5, 2.0, 4.0],
            inline_floats: vec![0.0, 0.5, 1.0, 2.0, 4.0],
            inline_integers: [-16, 64],
            modifiers: Vec::new(),
            scales: [1.0; Ty::ALL.len()],
            costs: vec![(1.0, Vec::new()); Op::ALL.len()],
            fusions: vec![Vec::new(); Op::ALL.len()],
        }
    }

    /// One of `gcn5`, `rdna2`, `rdna3`, `rdna4`, `intel`, `nvidia`, `adreno`, `apple`, `mali` and
    /// `generic`.
    pub fn builtin(name: &str) -> Result<Self, UnknownName> {
        static PARSED: [OnceLock<Option<Target>>; BUILTIN.len()] =
            [const { OnceLock::new() }; BUILTIN.len()];
        let parsed = |at: usize| PARSED[at].get_or_init(|| Self::parse(BUILTIN[at].1).ok()).clone();
        BUILTIN.iter().position(|(known, _)| *known == name).and_then(parsed).ok_or_else(|| {
            UnknownName {
                what: "built-in target",
                name: name.to_owned(),
                choices: BUILTIN.map(|(name, _)| name).join(", "),
            }
        })
    }

    /// Reads the text of a target file.
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let text = &crate::sexp::normalized(text);
        let error =
            |offset: usize, message: String| Position::of_offset(text, offset).error(message);
        let file: File = toml::from_str(text).map_err(|cause| {
            error(cause.span().map_or(0, |span| span.start), cause.message().to_owned())
        })?;
        let number = |number: &Spanned<f64>| match *number.get_ref() {
            value @ 0.0..=MAX_NUMBER => Ok(value),
            _ => {
                Err(error(number.span().start, format!("expected a number from 0 to {MAX_NUMBER}")))
            }
        };
        let op = |name: &str, at: usize| {
            Op::from_name(name)
                .ok_or_else(|| error(at, format!("there is no operation called `{name}`")))
        };
        let ty = |name: &str, at: usize| {
            Ty::from_name(name)
                .ok_or_else(|| error(at, format!("there is no type called `{name}`")))
        };

        let mut target = match &file.base {
            Some(base) => Self::builtin(base.get_ref())
                .map_err(|cause| error(base.span().start, cause.to_string()))?,
            None => Self::plain(),
        };
        target.name = file.name;
        target.loop_weight =
            file.loop_weight.as_ref().map_or(Ok(target.loop_weight), number)?.clamp(1.0, 16.0);
        target.scalar_share =
            file.scalar_unit.cost.as_ref().map_or(Ok(target.scalar_share), number)?.min(1.0);
        target.uniform_share =
            file.uniform_cost.as_ref().map_or(Ok(target.uniform_share), number)?.min(1.0);
        target.spare_registers = file.spare_registers.unwrap_or(target.spare_registers);
        target.has_median = file.median.unwrap_or(target.has_median);
        target.table_words = file.table_words.unwrap_or(target.table_words);
        target.has_scalar_floats = file.scalar_unit.floats.unwrap_or(target.has_scalar_floats);
        target.scalar_operands = file.scalar_operands.unwrap_or(target.scalar_operands);
        target.modifiers = file.modifiers.unwrap_or(target.modifiers);
        target.fast_multiply_bits =
            file.fast_multiply_bits.unwrap_or(target.fast_multiply_bits).min(32);
        target.has_byte_to_float = file.byte_to_float.unwrap_or(target.has_byte_to_float);
        target.result_scales = file.result_scales.unwrap_or(target.result_scales);
        target.inline_floats = file.inline_floats.unwrap_or(target.inline_floats);
        target.inline_integers = file.inline_integers.unwrap_or(target.inline_integers);
        for (name, scale) in &file.scale {
            target.scales[ty(name, scale.span().start)? as usize] = number(scale)?;
        }
        for (key, cost) in &file.cost {
            let at = cost.span().start;
            match key.split_once('.') {
                Some((name, width)) => target.costs[op(name, at)? as usize]
                    .1
                    .insert(0, (ty(width, at)?, number(cost)?)),
                None => target.costs[op(key, at)? as usize].0 = number(cost)?,
            }
        }
        for (user, operands) in &file.fuse {
            let at = operands.span().start;
            target.fusions[op(user, at)? as usize] =
                operands.get_ref().iter().map(|name| op(name, at)).collect::<Result<_, _>>()?;
        }
        file.without.iter().try_fold(target, |target, name| {
            target
                .without(name.get_ref())
                .map_err(|cause| error(name.span().start, cause.to_string()))
        })
    }

    /// This target without an instruction, which is then lowered and never formed.
    /// The names are `bfe`, `scalar-bfe` and `vector-bfe`.
    pub fn without(mut self, instruction: &str) -> Result<Self, UnknownName> {
        match instruction {
            "bfe" => (self.has_scalar_bfe, self.has_vector_bfe) = (false, false),
            "scalar-bfe" => self.has_scalar_bfe = false,
            "vector-bfe" => self.has_vector_bfe = false,
            _ => {
                let choices = "bfe, scalar-bfe, vector-bfe".to_owned();
                return Err(UnknownName {
                    what: "optional instruction",
                    name: instruction.to_owned(),
                    choices,
                });
            }
        }
        Ok(self)
    }

    /// The name that its file gives.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cost of `op` on the vector unit, where `ty` is the widest type involved.
    pub(crate) fn cost(&self, op: Op, ty: Ty) -> Cost {
        let (usual, by_type) = &self.costs[op as usize];
        let listed = by_type.iter().find(|(listed, _)| *listed == ty);
        (listed.map_or(usual * self.scales[ty as usize], |&(_, cost)| cost) * INSTRUCTION as f64)
            as Cost
    }

    /// What simple work on uniform values costs, as a share of the usual.
    pub(crate) fn uniform_price(&self, is_float: bool) -> f64 {
        let is_scalar = self.scalar_share < 1.0 && (self.has_scalar_floats || !is_float);
        if is_scalar { self.scalar_share } else { self.uniform_share }
    }

    /// `cost` as it counts inside this many loops.
    pub(crate) fn weigh(&self, cost: Cost, loop_depth: u32) -> Cost {
        (0..loop_depth.min(MAX_WEIGHED_DEPTH))
            .fold(cost, |cost, _| (cost as f64 * self.loop_weight) as Cost)
    }

    pub(crate) fn is_inline(&self, constant: Const) -> bool {
        match constant.ty.is_float() {
            true => self.inline_floats.contains(&constant.as_float().abs()),
            false => {
                (self.inline_integers[0]..=self.inline_integers[1]).contains(&constant.as_signed())
            }
        }
    }

    pub(crate) fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub(crate) fn fuses(&self, user: Op, operand: Op) -> bool {
        self.fusions[user as usize].contains(&operand)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_target_loads_under_its_own_name() {
        for (name, text) in BUILTIN {
            assert_eq!(Target::parse(text).unwrap().name(), name);
        }
    }

    #[test]
    fn a_file_overrides_only_what_it_lists() {
        let text = "name = 'mine'\nbase = 'rdna2'\nwithout = ['vector-bfe']\n[cost]\nfmul = 3\n'fadd.f64' = 16";
        let target = Target::parse(text).unwrap();
        assert_eq!(target.cost(Op::FMul, Ty::F32), 3 * INSTRUCTION);
        assert_eq!(target.cost(Op::FAdd, Ty::F64), 16 * INSTRUCTION);
        assert_eq!(target.cost(Op::Pow, Ty::F32), Target::default().cost(Op::Pow, Ty::F32));
        assert!(
            target.has_scalar_bfe && !target.has_vector_bfe && target.fuses(Op::FAdd, Op::FMul)
        );
    }

    #[test]
    fn mistakes_have_a_line_and_a_column() {
        let message = |text| Target::parse(text).unwrap_err().to_string();
        assert_eq!(
            message("name = 'x'\n[cost]\nfmull = 1"),
            "line 3, column 9: there is no operation called `fmull`"
        );
        assert!(
            message("name = 'x'\n[cost]\nfmul = -1")
                .starts_with("line 3, column 8: expected a number")
        );
        assert!(
            message("name = 'x'\nspeed = 1").starts_with("line 2, column 1: unknown field `speed`")
        );
    }
}
