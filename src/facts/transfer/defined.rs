//! Where partial operations are defined.

use super::float::scale;
use crate::facts::rounding::max_finite;
use crate::facts::{Facts, FloatFacts};
use crate::ir::{Op, Ty};

/// Whether `op` certainly has a result, and cannot trap, on defined operands with these facts.
pub fn is_defined_for(op: Op, ty: Ty, args: &[Facts]) -> bool {
    !op.is_partial() || is_in_domain(op, ty, args).unwrap_or(false)
}

fn is_in_domain(op: Op, ty: Ty, args: &[Facts]) -> Option<bool> {
    use Op::*;
    let i = |index: usize| args.get(index)?.int();
    let f = |index: usize| args.get(index)?.float().map(FloatFacts::flushed);
    let (width, half_range) = (u64::from(ty.width()), ty.sign_bit() as f64);
    Some(match op {
        UDiv | URem => i(1)?.umin > 0,
        SDiv => i(1)?.umin > 0 && !(i(0)?.contains(ty.sign_bit()) && i(1)?.contains(ty.ones())),
        // Vulkan defines these for negative operands only with `maintenance8`.
        SRem | SMod => i(0)?.smin >= 0 && i(1)?.smin > 0,
        UClamp => i(1)?.umax <= i(2)?.umin,
        SClamp => i(1)?.smax <= i(2)?.smin,
        Shl | LShr | AShr => i(1)?.umax < width,
        UBfe | SBfe => i(1)?.umax + i(2)?.umax <= width,
        Bfi => i(2)?.umax + i(3)?.umax <= width,
        FToU => f(0).map(|x| !x.maybe_nan && x.lo > -1.0 && x.hi < 2.0 * half_range)?,
        FToS => f(0).map(|x| !x.maybe_nan && x.lo.trunc() >= -half_range && x.hi < half_range)?,
        FClamp | NClamp => f(1)?.hi <= f(2)?.lo,
        FMod | FRem => !f(1)?.maybe_zero(),
        SmoothStep => f(0)?.hi < f(1)?.lo,
        Ldexp => {
            let is_small = libm::ldexp(0.5, i(1)?.smax as i32) <= max_finite(ty);
            is_small && !scale(&f(0)?, i(1)?).maybe_infinite()
        }
        Pow => f(0)?.lo > 0.0 || f(0)?.lo >= 0.0 && f(1)?.lo > 0.0,
        Asin | Acos => f(0)?.lo >= -1.0 && f(0)?.hi <= 1.0,
        Atan2 => !f(0)?.maybe_zero() || !f(1)?.maybe_zero(),
        _ => false,
    })
}
