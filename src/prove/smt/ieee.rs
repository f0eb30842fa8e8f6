//! Integers as bit vectors, and floats as IEEE 754 has them.

use super::call;
use crate::ir::{Const, Op, Ty};
use crate::prove::formula::Term;
use crate::prove::lower::exponent_bits;

pub fn float_format(ty: Ty) -> String {
    format!("{} {}", exponent_bits(ty), ty.width() - exponent_bits(ty))
}

pub fn from_bits(ty: Ty, bits: &str) -> String {
    format!("((_ to_fp {}) {bits})", float_format(ty))
}

pub fn literal(value: Const) -> String {
    let bits = format!("(_ bv{} {})", value.bits, value.ty.width());
    match value.ty {
        Ty::Bool => value.to_string(),
        ty if ty.is_float() => from_bits(ty, &bits),
        _ => bits,
    }
}

fn resize(term: Term, from: u32, to: u32, signed: bool) -> String {
    match to.checked_sub(from) {
        Some(extra) => {
            format!("((_ {}_extend {extra}) {term})", if signed { "sign" } else { "zero" })
        }
        None => format!("((_ extract {} 0) {term})", to - 1),
    }
}

pub fn integer_operation(op: Op, ty: Ty, source: Ty, args: &[Term]) -> Option<String> {
    use Op::*;
    let width = ty.width();
    let logical = |name: &str| if ty == Ty::Bool { name.into() } else { format!("bv{name}") };
    let shift = |name| format!("({name} {} {})", args[0], resize(args[1], 32, width, false));
    Some(match op {
        IAdd => call("bvadd", args),
        ISub => call("bvsub", args),
        IMul => call("bvmul", args),
        INeg => call("bvneg", args),
        UMulHi | SMulHi => {
            let [a, b] = [0, 1].map(|index| resize(args[index], width, 2 * width, op == SMulHi));
            format!("((_ extract {} {width}) (bvmul {a} {b}))", 2 * width - 1)
        }
        UDiv => call("bvudiv", args),
        SDiv => call("bvsdiv", args),
        URem => call("bvurem", args),
        SRem => call("bvsrem", args),
        SMod => call("bvsmod", args),
        And | Or | Xor | Not => call(&logical(op.name()), args),
        Shl => shift("bvshl"),
        LShr => shift("bvlshr"),
        AShr => shift("bvashr"),
        IEq => call("=", args),
        ULt | ULe | SLt | SLe => call(&format!("bv{op}"), args),
        ZExt | SExt | Trunc => resize(args[0], source.width(), width, op == SExt),
        _ => return None,
    })
}

pub fn float_operation(op: Op, ty: Ty, args: &[Term]) -> Option<String> {
    use Op::*;
    let (a, b) = (args[0], args[args.len() - 1]);
    let convert = || format!("(_ to_fp {}) RNE", float_format(ty));
    let pick = |order, sign| {
        let tie = format!("(and (fp.eq {a} {b}) (fp.is{sign} {b}))");
        format!("(ite (or (fp.isNaN {a}) (fp.{order} {b} {a}) {tie}) {b} {a})")
    };
    let function = match op {
        FEq => "fp.eq",
        FLt => "fp.lt",
        FLe => "fp.leq",
        IsNan => "fp.isNaN",
        IsInf => "fp.isInfinite",
        UToF => &format!("(_ to_fp_unsigned {}) RNE", float_format(ty)),
        SToF | FConvert => &convert(),
        FToU => &format!("(_ fp.to_ubv {}) RTZ", ty.width()),
        FToS => &format!("(_ fp.to_sbv {}) RTZ", ty.width()),
        Bitcast => return Some(from_bits(ty, &a.to_string())),
        FAdd => "fp.add RNE",
        FMul => "fp.mul RNE",
        FDiv => "fp.div RNE",
        Fma => "fp.fma RNE",
        FNeg => "fp.neg",
        FAbs => "fp.abs",
        NMin => return Some(pick("lt", "Negative")),
        NMax => return Some(pick("gt", "Positive")),
        Floor => "fp.roundToIntegral RTN",
        Ceil => "fp.roundToIntegral RTP",
        FTrunc => "fp.roundToIntegral RTZ",
        RoundEven => "fp.roundToIntegral RNE",
        Sqrt => "fp.sqrt RNE",
        Ldexp => {
            // With 14 exponent bits, scaling by up to 2^±4096 is exact, and more changes nothing.
            let digits = ty.width() - exponent_bits(ty);
            let (low, high) = ("#xfffff000", "#x00001000");
            let scale =
                format!("(ite (bvslt {b} {low}) {low} (ite (bvslt {high} {b}) {high} {b}))");
            let biased = format!("((_ extract 13 0) (bvadd {scale} #x00001fff))");
            let power = format!("(fp #b0 {biased} (_ bv0 {}))", digits - 1);
            let wide = format!("((_ to_fp 14 {digits}) RNE {a})");
            return Some(format!("({} (fp.mul RNE {wide} {power}))", convert()));
        }
        _ => return None,
    };
    Some(call(function, args))
}
