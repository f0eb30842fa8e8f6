//! Scalars as unbounded integers: an integer is its unsigned value, and a float its rank.
//!
//! Solvers see at once here that order is transitive, which over bits takes them seconds.
//! The rank of +0 is 0, that of -0 is -1, and NaN comes after infinity.

use crate::ir::{Const, Op, Ty};
use crate::prove::formula::{Formula, Kind, Term};
use crate::sexp::{Datum, datum};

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

pub fn literal(value: Const) -> Datum {
    match value.ty {
        ty if value.is_nan() => Datum::of(nan(ty)),
        ty if ty.is_float() && value.bits >= ty.sign_bit() => {
            datum!("-" {value.bits - ty.sign_bit() + 1})
        }
        _ => Datum::of(value.bits),
    }
}

/// That `name` is a value of type `ty`.
pub fn range(name: &str, ty: Ty) -> Datum {
    match ty.is_float() {
        true => datum!("<=" ("-" {nan(ty)}) name {nan(ty)}),
        false => datum!("<=" 0 name {ty.ones()}),
    }
}

pub fn operation(op: Op, ty: Ty, source: Ty, args: &[Term]) -> Option<Datum> {
    use Op::*;
    let (a, b) = (args[0], args[args.len() - 1]);
    let [modulus, source_modulus] = [ty, source].map(|ty| 1u128 << ty.width());
    let (half, nan) = (source.sign_bit(), nan(source));
    let signed = |x: Term| datum!("ite" ("<" x half) x ("-" x source_modulus));
    let from_signed = |x: Datum| datum!("ite" ("<" x 0) ("+" x modulus) x);
    let number = |x: Term| datum!("ite" ("<" x 0) ("+" x 1) x);
    let compare =
        |order: &str| datum!("and" ("<" a nan) ("<" b nan) (order {number(a)} {number(b)}));
    Some(match op {
        IAdd => from_signed(datum!("-" ("+" a b) modulus)),
        ISub | INeg => from_signed(datum!("-"[args])),
        Not => datum!("-" {ty.ones()} a),
        IMul => datum!("ite" ("<" ("*" a b) modulus) ("*" a b) ("mod" ("*" a b) modulus)),
        UMulHi => datum!("div" ("*" a b) modulus),
        UDiv => datum!("div" a b),
        URem => datum!("mod" a b),
        IEq => datum!("=" a b),
        ULt => datum!("<" a b),
        ULe => datum!("<=" a b),
        SLt => datum!("<" {signed(a)} {signed(b)}),
        SLe => datum!("<=" {signed(a)} {signed(b)}),
        ZExt => Datum::of(a),
        SExt => from_signed(signed(a)),
        Trunc => datum!("mod" a modulus),
        FEq => compare("="),
        FLt => compare("<"),
        FLe => compare("<="),
        IsNan => datum!("=" a nan),
        IsInf => datum!("or" ("=" a {nan - 1}) ("=" a ("-" nan))),
        FNeg => datum!("ite" ("=" a nan) a ("-" ("-" 1) a)),
        FAbs => datum!("ite" ("<" a 0) ("-" ("-" 1) a) a),
        NMin => datum!("ite" ("<" b a) b a),
        NMax => datum!("ite" ("or" ("=" a nan) ("<" a b nan)) b a),
        _ => return None,
    })
}
