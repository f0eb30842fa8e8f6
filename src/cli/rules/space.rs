//! The options that state a space of terms, and the presets that are written in them.

use clap::Parser;

use super::shared::parse_op;
use crate::cli::failure::Failure;
use crate::ir::{Op, Ty};
use crate::research::Space;
use crate::rules;

#[derive(Clone, Parser)]
pub struct Parts {
    /// The operations
    #[arg(long, value_name = "OP", value_delimiter = ',', value_parser = parse_op)]
    ops: Option<Vec<Op>>,
    /// The types of constants, conversions and variables [default: i32]
    #[arg(long, value_name = "TYPE", value_delimiter = ',', value_parser = parse_type)]
    types: Option<Vec<Ty>>,
    /// Only these types have variables
    #[arg(long, value_name = "TYPE", value_delimiter = ',', value_parser = parse_type)]
    inputs: Option<Vec<Ty>>,
    /// Literals, each taken at every type that has it
    #[arg(long, value_name = "LITERAL", value_delimiter = ',', allow_hyphen_values = true)]
    constants: Option<Vec<String>>,
    /// Shift counts, and bitfield offsets and counts
    #[arg(long, value_name = "N", value_delimiter = ',')]
    counts: Option<Vec<u32>>,
    /// How many variables each type has [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=4))]
    variables: Option<u8>,
    /// The most operations in a term [default: 2]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    size: Option<u8>,
    /// Look for equalities that hold only on ranges between the constants [default: false]
    #[arg(long, value_name = "BOOL")]
    guards: Option<bool>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Preset {
    /// Chains of integer conversions
    Casts,
    /// Minimum, maximum and saturate, with guards
    Saturate,
    /// Shifts, masks and extracts
    Bitfields,
    /// Integer comparisons, with selects and logic
    Comparisons,
    /// Integer comparisons of minimums, maximums and shifts
    Orders,
    /// Two comparisons, joined by logic
    JoinedTests,
    /// Booleans as numbers
    Flags,
    /// Float comparisons of signs, minimums and maximums
    FloatComparisons,
    /// Operations on a select with a constant arm
    ConstantArms,
    /// Bitwise logic, sums and searches
    Bits,
}

impl Preset {
    fn options(self) -> &'static str {
        match self {
            Self::Casts => "--ops zext,sext,trunc --types i8,i16,i32,i64 --variables 1 --size 4",
            Self::Saturate => {
                "--ops nmin,nmax,nsat --types f32 --variables 1 --constants 0.0,0.5,1.0 --size 3 \
                 --guards true"
            }
            Self::Bitfields => {
                "--ops shl,lshr,ashr,and,ubfe,sbfe --variables 1 --constants 0xff,0xff00,0xffff \
                 --counts 0,8,16,24 --size 3"
            }
            Self::Comparisons => {
                "--ops slt,sle,ieq,ine,select,and,or,not --types i32,bool --constants 0,1"
            }
            Self::Orders => "--ops ult,ule,ieq,ine,umin,umax,lshr --constants 0,8 --counts 1,3",
            Self::JoinedTests => "--ops flt,fle,feq,fune,and,or --types f32 --size 3",
            Self::Flags => {
                "--ops select,and,or,xor,iadd,imul,umin,umax,fadd,fmul,nmin,nmax \
                 --types i32,f32 --inputs bool --constants 0,1,0.0,1.0 --size 3"
            }
            Self::FloatComparisons => {
                "--ops flt,fle,feq,fune,not,fneg,fabs,nmin,nmax --types f32 --constants 0.0,1.0"
            }
            Self::ConstantArms => {
                "--ops select,iadd,imul,and,xor,ineg,ult --inputs i32,bool --variables 1 \
                 --constants 0,1,6"
            }
            Self::Bits => "--ops and,or,xor,not,iadd,ineg,findlsb --constants 0,-1",
        }
    }
}

fn parse_type(name: &str) -> Result<Ty, String> {
    let expected = || format!("expected one of {}", Ty::ALL.map(Ty::name).join(", "));
    Ty::from_name(name).ok_or_else(expected)
}

impl Parts {
    /// The space of `preset`, with these parts in place of its own.
    pub fn space(&self, preset: Option<Preset>) -> Result<Space, Failure> {
        let words = preset.map_or("", Preset::options).split_whitespace();
        let base = Self::try_parse_from([""].into_iter().chain(words)).map_err(Failure::usage)?;
        let own = self.clone();
        let types = own.types.or(base.types).unwrap_or(vec![Ty::I32]);
        let mut constants = Vec::new();
        for text in own.constants.or(base.constants).unwrap_or_default() {
            let known = constants.len();
            constants.extend(types.iter().filter_map(|&ty| rules::literal(&text, ty)));
            if constants.len() == known {
                let message =
                    format!("`{text}` is a literal of none of the types; floats have a point");
                return Err(Failure::usage(message));
            }
        }
        Ok(Space {
            ops: own.ops.or(base.ops).unwrap_or_default(),
            inputs: own.inputs.or(base.inputs).unwrap_or_else(|| types.clone()),
            types,
            constants,
            counts: own.counts.or(base.counts).unwrap_or_default(),
            variables: own.variables.or(base.variables).map_or(2, usize::from),
            size: own.size.or(base.size).map_or(2, usize::from),
            guards: own.guards.or(base.guards).unwrap_or_default(),
        })
    }
}
