//! Scalars as unbounded integers: an integer is its unsigned value, and a float its rank.
//!
//! Solvers see at once here that order is transitive, which over bits takes them seconds.
//! The rank of +0 is 0, that of -0 is -1, and NaN comes after infinity.

use super::call;
use crate::ir::{Const, Op, Ty};
use crate::prove::formula::{Formula, Kind, Term};

/// Whether `term` needs bits. Those of a NaN are not even a function of its rank.
pub fn needs_bits(formula: &Formula, term: Term) -> bool {
    matches!(formula[term].kind, Kind::Op(Op::Bitcast | Op::Shl | Op::LShr | Op::AShr))
}

pub fn logic(formula: &Formula, terms: &[Term]) -> &'static str {
    let is_nonlinear = |&term: &Term| formula[term].ty.is_int() && formula.multiplies(term);
    if terms.iter().any(is_nonlinear) { "QF_NIA" } else { "QF_LIA" }
}

fn nan(ty: Ty) -> u64 {
    Const::float(ty, f64::INFINITY).bits + 1
}

pub fn literal(value: Const) -> String {
    match value.ty {
        ty if value.is_nan() => nan(ty).to_string(),
        ty if ty.is_float() && value.bits >= ty.sign_bit() => {
            format!("(- {})", value.bits - ty.sign_bit() + 1)
        }
        _ => value.bits.to_string(),
    }
}

/// That `name` is a value of type `ty`.
pub fn range(name: &str, ty: Ty) -> String {
    match ty.is_float() {
        true => format!("(<= (- {0}) {name} {0})", nan(ty)),
        false => format!("(<= 0 {name} {})", ty.ones()),
    }
}

pub fn operation(op: Op, ty: Ty, source: Ty, args: &[Term]) -> Option<String> {
    use Op::*;
    let (a, b) = (args[0], args[args.len() - 1]);
    let [modulus, source_modulus] = [ty, source].map(|ty| 1u128 << ty.width());
    let half = source.sign_bit();
    let signed = |x| format!("(ite (< {x} {half}) {x} (- {x} {source_modulus}))");
    let from_signed = |x: String| format!("(ite (< {x} 0) (+ {x} {modulus}) {x})");
    let nan = nan(source);
    let number = |x| format!("(ite (< {x} 0) (+ {x} 1) {x})");
    let compare =
        |order| format!("(and (< {a} {nan}) (< {b} {nan}) ({order} {} {}))", number(a), number(b));
    Some(match op {
        IAdd => from_signed(format!("(- (+ {a} {b}) {modulus})")),
        ISub | INeg => from_signed(call("-", args)),
        Not => format!("(- {} {a})", ty.ones()),
        IMul => format!("(ite (< (* {a} {b}) {modulus}) (* {a} {b}) (mod (* {a} {b}) {modulus}))"),
        UMulHi => format!("(div (* {a} {b}) {modulus})"),
        UDiv => call("div", args),
        URem => call("mod", args),
        IEq => call("=", args),
        ULt => call("<", args),
        ULe => call("<=", args),
        SLt => format!("(< {} {})", signed(a), signed(b)),
        SLe => format!("(<= {} {})", signed(a), signed(b)),
        ZExt => a.to_string(),
        SExt => from_signed(signed(a)),
        Trunc => format!("(mod {a} {modulus})"),
        FEq => compare("="),
        FLt => compare("<"),
        FLe => compare("<="),
        IsNan => format!("(= {a} {nan})"),
        IsInf => format!("(or (= {a} {}) (= {a} (- {nan})))", nan - 1),
        FNeg => format!("(ite (= {a} {nan}) {a} (- (- 1) {a}))"),
        FAbs => format!("(ite (< {a} 0) (- (- 1) {a}) {a})"),
        NMin => format!("(ite (< {b} {a}) {b} {a})"),
        NMax => format!("(ite (or (= {a} {nan}) (< {a} {b} {nan})) {b} {a})"),
        _ => return None,
    })
}
