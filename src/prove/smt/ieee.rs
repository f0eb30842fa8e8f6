//! Integers as bit vectors, and floats as IEEE 754 has them.

use crate::ir::{Const, Op, Ty};
use crate::prove::formula::Term;
use crate::prove::lower::exponent_bits;
use crate::sexp::{Datum, datum};

/// A name with the format of `ty` as its indices.
pub fn with_format(name: &str, ty: Ty) -> Datum {
    datum!("_" name {exponent_bits(ty)} {ty.width() - exponent_bits(ty)})
}

pub fn from_bits(ty: Ty, bits: &Datum) -> Datum {
    datum!({with_format("to_fp", ty)} {bits})
}

pub fn literal(value: Const) -> Datum {
    let bits = datum!("_" {format!("bv{}", value.bits)} {value.ty.width()});
    match value.ty {
        Ty::Bool => Datum::of(value),
        ty if ty.is_float() => from_bits(ty, &bits),
        _ => bits,
    }
}

fn resize(term: Term, from: u32, to: u32, signed: bool) -> Datum {
    let extend = if signed { "sign_extend" } else { "zero_extend" };
    match to.checked_sub(from) {
        Some(extra) => datum!(("_" extend extra) term),
        None => datum!(("_" "extract" {to - 1} 0) term),
    }
}

pub fn integer_operation(op: Op, ty: Ty, source: Ty, args: &[Term]) -> Option<Datum> {
    use Op::*;
    let width = ty.width();
    let shift = |name: &str| Some(datum!(name {args[0]} {resize(args[1], 32, width, false)}));
    let function = match op {
        IAdd => "bvadd",
        ISub => "bvsub",
        IMul => "bvmul",
        INeg => "bvneg",
        UMulHi | SMulHi => {
            let wide = args.iter().map(|&arg| resize(arg, width, 2 * width, op == SMulHi));
            return Some(datum!(("_" "extract" {2 * width - 1} width) ("bvmul" [wide])));
        }
        And | Or | Xor | Not if ty == Ty::Bool => op.name(),
        And | Or | Xor | Not | ULt | ULe | SLt | SLe => &format!("bv{op}"),
        UDiv | SDiv | URem | SRem | SMod => &format!("bv{op}"),
        Shl => return shift("bvshl"),
        LShr => return shift("bvlshr"),
        AShr => return shift("bvashr"),
        IEq => "=",
        ZExt | SExt | Trunc => return Some(resize(args[0], source.width(), width, op == SExt)),
        _ => return None,
    };
    Some(datum!(function[args]))
}

pub fn float_operation(op: Op, ty: Ty, args: &[Term]) -> Option<Datum> {
    use Op::*;
    let (a, b) = (args[0], args[args.len() - 1]);
    let plain = |function: &str| datum!(function[args]);
    let nearest = |function: &str| datum!(function "RNE" [args]);
    let whole = |mode: &str| datum!("fp.roundToIntegral" mode a);
    let pick = |order: &str, sign: &str| datum!("ite" ("or" ("fp.isNaN" a) (order b a) ("and" ("fp.eq" a b) (sign b))) b a);
    Some(match op {
        FEq => plain("fp.eq"),
        FLt => plain("fp.lt"),
        FLe => plain("fp.leq"),
        IsNan => plain("fp.isNaN"),
        IsInf => plain("fp.isInfinite"),
        UToF => datum!({with_format("to_fp_unsigned", ty)} "RNE" a),
        SToF | FConvert => datum!({with_format("to_fp", ty)} "RNE" a),
        FToU => datum!(("_" "fp.to_ubv" {ty.width()}) "RTZ" a),
        FToS => datum!(("_" "fp.to_sbv" {ty.width()}) "RTZ" a),
        Bitcast => from_bits(ty, &Datum::of(a)),
        FAdd => nearest("fp.add"),
        FMul => nearest("fp.mul"),
        FDiv => nearest("fp.div"),
        Fma => nearest("fp.fma"),
        FNeg => plain("fp.neg"),
        FAbs => plain("fp.abs"),
        NMin => pick("fp.lt", "fp.isNegative"),
        NMax => pick("fp.gt", "fp.isPositive"),
        Floor => whole("RTN"),
        Ceil => whole("RTP"),
        FTrunc => whole("RTZ"),
        RoundEven => whole("RNE"),
        Sqrt => nearest("fp.sqrt"),
        Ldexp => {
            // With 14 exponent bits, scaling by up to 2^±4096 is exact, and more changes nothing.
            let digits = ty.width() - exponent_bits(ty);
            let (low, high) = ("#xfffff000", "#x00001000");
            let scale = datum!("ite" ("bvslt" b low) low ("ite" ("bvslt" high b) high b));
            let biased = datum!(("_" "extract" 13 0) ("bvadd" scale "#x00001fff"));
            let power = datum!("fp" "#b0" biased ("_" "bv0" {digits - 1}));
            let wide = datum!(("_" "to_fp" 14 digits) "RNE" a);
            datum!({with_format("to_fp", ty)} "RNE" ("fp.mul" "RNE" wide power))
        }
        _ => return None,
    })
}
