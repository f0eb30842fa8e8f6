//! The options of a leaf, and the kinds of lane operation, in and out.

use crate::ir::{Flags, LaneOp, Leaf, Op, Range, Ty, Uniformity};
use crate::sexp::{Sexp, TextError};

/// Applies options such as `:range 0 1 :uniform` to `leaf`.
pub fn read_options(leaf: &mut Leaf, mut options: &[Sexp]) -> Result<(), TextError> {
    let (bounds, is_float) = (&mut leaf.bounds, leaf.ty.is_float());
    let mut or_nan = false;
    while let [keyword, rest @ ..] = options {
        options = rest;
        match (keyword.atom().unwrap_or_default(), rest) {
            (":range", [lo, hi, rest @ ..]) => {
                bounds.range = read_range(leaf.ty, lo, hi).ok_or_else(|| {
                    lo.error(format!(
                        "expected two values of type {}, the lower one first",
                        leaf.ty
                    ))
                })?;
                bounds.not_nan = is_float;
                options = rest;
            }
            (":range", _) => return Err(keyword.error("`:range` needs its two ends")),
            (":or-nan", _) if is_float => or_nan = true,
            (":not-nan", _) if is_float => bounds.not_nan = true,
            (":integral", _) if is_float => bounds.integral = true,
            (":uniform", _) => bounds.uniformity = Uniformity::Uniform,
            (":constant", _) => bounds.uniformity = Uniformity::Constant,
            (":relaxed", _) => leaf.flags = leaf.flags | Flags::RELAXED,
            _ => {
                return Err(keyword.error(format!("`{keyword}` is no option for type {}", leaf.ty)));
            }
        }
    }
    bounds.not_nan &= !or_nan;
    Ok(())
}

fn read_range(ty: Ty, lo: &Sexp, hi: &Sexp) -> Option<Range> {
    let (lo, hi) = (lo.atom()?, hi.atom()?);
    if ty.is_float() {
        let (lo, hi): (f64, f64) = (lo.parse().ok()?, hi.parse().ok()?);
        return (lo <= hi && lo.total_cmp(&hi).is_le()).then_some(Range::Float(lo, hi));
    }
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse().ok(),
    };
    let (lo, hi, half) = (number(lo)?, number(hi)?, i128::from(ty.sign_bit()));
    match lo {
        _ if lo > hi => None,
        0.. => (hi < 2 * half).then_some(Range::Unsigned(lo as u64, hi as u64)),
        _ => (lo >= -half && hi < half).then_some(Range::Signed(lo as i64, hi as i64)),
    }
}

/// The options of `leaf`, each after a space. Its keyword already says `implied`.
pub fn write_options(leaf: &Leaf, implied: Uniformity) -> Vec<String> {
    let (bounds, is_float) = (&leaf.bounds, leaf.ty.is_float());
    let signed_max = (leaf.ty.sign_bit() - 1) as i64;
    let ints =
        |lo: i128, hi: i128| (lo <= hi && !is_float).then(|| [lo, hi].map(|end| end.to_string()));
    let range = match bounds.range {
        Range::Unsigned(lo, hi) => ints(lo.into(), hi.min(leaf.ty.ones()).into()),
        Range::Signed(lo, hi) => ints(lo.max(!signed_max).into(), hi.min(signed_max).into()),
        Range::Float(lo, hi) if is_float && lo.total_cmp(&hi).is_le() => {
            Some([lo, hi].map(|end| format!("{end:?}")))
        }
        Range::Float(..) | Range::Any => None,
    };
    let is_stated = |uniformity| bounds.uniformity == uniformity && implied != uniformity;
    let keywords = [
        (is_float && range.is_some() && !bounds.not_nan, ":or-nan"),
        (is_float && range.is_none() && bounds.not_nan, ":not-nan"),
        (is_float && bounds.integral, ":integral"),
        (is_stated(Uniformity::Uniform), ":uniform"),
        (is_stated(Uniformity::Constant), ":constant"),
        (leaf.flags.is_relaxed(), ":relaxed"),
    ];
    let keywords = keywords.into_iter().filter(|keyword| keyword.0).map(|keyword| keyword.1.into());
    range.into_iter().flat_map(|[lo, hi]| [":range".into(), lo, hi]).chain(keywords).collect()
}

/// Reads a form such as `(reduce iadd x)`, and returns its inputs too.
pub fn read_lane_op(sexp: &Sexp) -> Result<(LaneOp, Uniformity, &[Sexp]), TextError> {
    let combining = |name: &Sexp| {
        let op = name.atom().and_then(Op::from_name).filter(|op| op.operands().len() == 2);
        op.ok_or_else(|| name.error("expected an operation of two operands, such as `iadd`"))
    };
    Ok(match sexp.form() {
        Some(("shuffle", inputs @ [_, ..])) => (LaneOp::Shuffle, Uniformity::Varying, inputs),
        Some(("broadcast", inputs @ [_, ..])) => (LaneOp::Shuffle, Uniformity::Uniform, inputs),
        Some(("reduce", [name, inputs @ ..])) if inputs.len() == 1 => {
            (LaneOp::Reduce(combining(name)?), Uniformity::Uniform, inputs)
        }
        Some(("scan", [name, inputs @ ..])) if inputs.len() == 1 => {
            (LaneOp::Reduce(combining(name)?), Uniformity::Varying, inputs)
        }
        Some(("exclusive-scan", [name, inputs @ ..])) if inputs.len() == 1 => {
            (LaneOp::ExclusiveScan(combining(name)?), Uniformity::Varying, inputs)
        }
        _ => {
            return Err(sexp.error(
                "expected `(shuffle VALUE..)`, `(broadcast VALUE)`, or \
                 `(reduce OP VALUE)` and its like with `scan` or `exclusive-scan`",
            ));
        }
    })
}

/// The words before the inputs, and the uniformity that they stand for.
pub fn write_lane_op(op: LaneOp, uniformity: Uniformity) -> (Vec<&'static str>, Uniformity) {
    match (op, uniformity) {
        (LaneOp::Shuffle, Uniformity::Uniform) => (vec!["broadcast"], uniformity),
        (LaneOp::Reduce(op), Uniformity::Uniform) => (vec!["reduce", op.name()], uniformity),
        (LaneOp::Shuffle, _) => (vec!["shuffle"], Uniformity::Varying),
        (LaneOp::Reduce(op), _) => (vec!["scan", op.name()], Uniformity::Varying),
        (LaneOp::ExclusiveScan(op), _) => (vec!["exclusive-scan", op.name()], Uniformity::Varying),
    }
}
