//! Writes a host program, with each operation of the IR spelled by its reference formula.

use std::f32::consts::TAU;

use rustc_hash::FxHashMap;

use super::ops::HostOp;
use super::program::{
    Member, Preshader, PreshaderOptions, Scalar, Source, SourceKind, Step, WORD_BYTES,
};
use crate::ir::{Op, Ty};

/// One scalar of a source.
#[derive(Clone, Debug)]
pub struct Input {
    pub source: SourceKind,
    pub source_name: String,
    pub offset: u32,
    pub ty: Scalar,
    pub name: String,
}

#[derive(Clone)]
pub struct Builder {
    pub options: PreshaderOptions,
    sources: Vec<Source>,
    members: Vec<Member>,
    program: Vec<Step>,
    known: FxHashMap<Step, usize>,
}

impl Builder {
    pub fn new(options: PreshaderOptions) -> Self {
        let (sources, members, program, known) = Default::default();
        Self { options, sources, members, program, known }
    }

    /// How many more words the block may take.
    pub fn room(&self) -> usize {
        self.options.max_words().saturating_sub(self.members.len())
    }

    /// The number of the block's member that holds `step`.
    pub fn export(&mut self, step: usize, ty: Ty) -> u32 {
        let ty = if ty.is_float() { Scalar::Float } else { Scalar::Uint };
        let known = self.members.iter().position(|it| (it.step, it.ty) == (step, ty));
        known.unwrap_or_else(|| {
            self.members.push(Member { offset: self.members.len() as u32 * WORD_BYTES, ty, step });
            self.members.len() - 1
        }) as u32
    }

    /// `None` if the block is empty.
    pub fn finish(self) -> Option<Preshader> {
        let Self { options, sources, members, mut program, .. } = self;
        let mut sorted = sources.clone();
        sorted.sort_by_key(|source| source.kind);
        for step in &mut program {
            if let Step::Read { source, .. } = step {
                *source = sorted.partition_point(|other| other.kind < sources[*source].kind);
            }
        }
        (!members.is_empty()).then(|| Preshader::new(options, sorted, members, program))
    }

    fn step(&mut self, step: Step) -> usize {
        *self.known.entry(step).or_insert_with_key(|step| {
            self.program.push(step.clone());
            self.program.len() - 1
        })
    }

    pub(super) fn read(&mut self, input: &Input) -> usize {
        let Input { source: kind, offset, ty, .. } = *input;
        let source =
            self.sources.iter().position(|known| known.kind == kind).unwrap_or_else(|| {
                self.sources.push(Source { kind, name: input.source_name.clone(), size: 0 });
                self.sources.len() - 1
            });
        self.sources[source].size = self.sources[source].size.max(offset + WORD_BYTES);
        self.step(Step::Read { source, offset, ty, name: input.name.clone() })
    }

    pub(super) fn constant(&mut self, bits: u32) -> usize {
        self.step(Step::Constant { bits })
    }

    pub(super) fn apply(&mut self, op: HostOp, args: &[usize]) -> usize {
        self.step(Step::Apply { op, args: args.to_vec() })
    }

    /// `None` if the host lacks the operation. A boolean is 0 or 1.
    pub(super) fn lower(&mut self, op: Op, ty: Ty, args: &[usize]) -> Option<usize> {
        // A formula, in which `[bits]` is a constant and `{op a b}` is a part of another formula.
        macro_rules! host {
            (($op:ident $($arg:tt)*)) => {{ let args = [$(host!($arg)),*]; self.apply(HostOp::$op, &args) }};
            ({$op:ident $($arg:tt)*}) => {{ let args = [$(host!($arg)),*]; self.lower(Op::$op, ty, &args)? }};
            ([$bits:expr]) => { self.constant($bits) };
            ($step:ident) => { $step };
        }
        macro_rules! alike {
            ($($op:ident)*) => { match op { $(Op::$op => return Some(self.apply(HostOp::$op, args)),)* _ => {} } };
        }
        alike!(IAdd ISub IMul UMulHi UDiv SDiv And Or Xor Shl LShr AShr IEq ULt SLt Select);
        alike!(UToF SToF FToU FToS FEq FLt FLe FAdd FSub FMul FDiv Fma FMin FMax Floor Ceil Round);
        alike!(Sqrt RSqrt Exp Exp2 Log Log2 Pow Sin Cos Tan Asin Acos Atan Atan2 Tanh);

        const SIGN: u32 = 1 << 31;
        let [one, two, three] = [1.0, 2.0, 3.0].map(f32::to_bits);
        let [a, b, c] = [0, 1, 2].map(|at: usize| args[at.min(args.len() - 1)]);
        Some(match op {
            Op::Bitcast => a,
            Op::Not => host!((Xor a [ty.ones() as u32])),
            Op::INeg => host!((ISub [0] a)),
            Op::IAbs => host!({SMax a {INeg a}}),
            Op::URem => host!((ISub a (IMul (UDiv a b) b))),
            Op::SRem => host!((ISub a (IMul (SDiv a b) b))),
            Op::SMod => {
                let rest = host!({SRem a b});
                host!((Select (Select rest (SLt (Xor rest b) [0]) [0]) (IAdd rest b) rest))
            }
            Op::UMin => host!((Select (ULt a b) a b)),
            Op::UMax => host!((Select (ULt a b) b a)),
            Op::SMin => host!((Select (SLt a b) a b)),
            Op::SMax => host!((Select (SLt a b) b a)),
            Op::UClamp => host!({UMin {UMax a b} c}),
            Op::SClamp => host!({SMin {SMax a b} c}),
            Op::UBfe => host!((Select c (LShr (Shl a (ISub (ISub [32] b) c)) (ISub [32] c)) [0])),
            Op::SBfe => host!((Select c (AShr (Shl a (ISub (ISub [32] b) c)) (ISub [32] c)) [0])),
            Op::INe => host!((Xor (IEq a b) [1])),
            Op::ULe => host!((Xor (ULt b a) [1])),
            Op::SLe => host!((Xor (SLt b a) [1])),
            Op::FNe => host!((Or (FLt a b) (FLt b a))),
            Op::FUEq => host!((Xor {FNe a b} [1])),
            Op::FUNe => host!((Xor (FEq a b) [1])),
            Op::FULt => host!((Xor (FLe b a) [1])),
            Op::FULe => host!((Xor (FLt b a) [1])),
            Op::IsNan => host!({FUNe a a}),
            Op::IsInf => host!((IEq {FAbs a} [f32::INFINITY.to_bits()])),
            Op::FNeg => host!((Xor a [SIGN])),
            Op::FAbs => host!((And a [!SIGN])),
            Op::FSign => {
                host!((Select {FNe a [0]} (Or (And a [SIGN]) [one]) (Select (FEq a a) a [0])))
            }
            Op::FRcp => host!((FDiv [one] a)),
            Op::NMin => host!((FMin a b)),
            Op::NMax => host!((FMax a b)),
            Op::FClamp | Op::NClamp => host!((FMin (FMax a b) c)),
            Op::FSat | Op::NSat => host!({FClamp a [0] [one]}),
            Op::FTrunc => host!((Trunc a)),
            Op::RoundEven => host!((Round a)),
            Op::Fract => host!((FSub a (Floor a))),
            Op::FMod => host!((FSub a (FMul b (Floor (FDiv a b))))),
            Op::FRem => host!((FSub a (FMul b (Trunc (FDiv a b))))),
            Op::FMix => host!((FAdd a (FMul (FSub b a) c))),
            Op::Step => host!((Select (FLt b a) [0] [one])),
            Op::SmoothStep => {
                let t = host!({FSat (FDiv (FSub c a) (FSub b a))});
                host!((FMul (FMul t t) (FSub [three] (FMul [two] t))))
            }
            Op::SinTurns => host!((Sin (FMul a [TAU.to_bits()]))),
            Op::CosTurns => host!((Cos (FMul a [TAU.to_bits()]))),
            _ => return None,
        })
    }
}
