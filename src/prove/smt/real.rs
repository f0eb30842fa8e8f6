//! Floats as real numbers: their operations, and what is assumed of the transcendental ones.

use std::f64::consts::{LN_2, LN_10, TAU};
use std::iter::repeat_n;

use crate::ir::{Const, Op, Ty};
use crate::prove::formula::{Formula, Kind, Term};
use crate::sexp::{Datum, datum};

/// The irrational numbers that a literal can stand for, each with its reciprocal.
const IRRATIONALS: [(&str, f64); 3] = [("tau", TAU), ("ln2", LN_2), ("ln10", LN_10)];
/// The largest numerator or denominator of a fraction that is recognised in a rounded literal.
const MAX_FRACTION: u32 = 360;
/// The highest power that the axioms of `exp2` spell out as a product.
const MAX_POWER: f64 = 64.0;

pub fn logic(formula: &Formula, terms: &[Term]) -> &'static str {
    if terms.iter().any(|&term| formula[term].ty.is_int()) { "ALL" } else { "QF_NRA" }
}

/// Declares the irrational numbers that `terms` use.
pub fn declarations(formula: &Formula, terms: &[Term]) -> Vec<Datum> {
    let used: Vec<String> =
        terms.iter().filter_map(|&t| Some(irrational(formula.as_const(t)?)?.text())).collect();
    let has_wave = terms.iter().any(|&t| matches!(formula[t].kind, Kind::Op(Op::Sin | Op::Cos)));
    let is_used = |&(name, _): &(&str, f64)| {
        name == "tau" && has_wave || used.iter().any(|text| text.contains(name))
    };
    let declare = |(name, value): (&str, f64)| {
        let [low, high] = [value - 1e-6, value + 1e-6].map(|end| format!("{end:.7}"));
        let per = format!("per-{name}");
        let bounds = datum!("assert" ("and" ("<" low name high) ("=" ("*" name per) "1.0")));
        [datum!("declare-const" name "Real"), datum!("declare-const" per "Real"), bounds]
    };
    IRRATIONALS.into_iter().filter(is_used).flat_map(declare).collect()
}

/// The number that a rule's author meant: `0.1` is a tenth, and `6.2831855` is 2π.
pub fn literal(value: Const) -> Option<Datum> {
    let number = value.as_float();
    let written = || match value.ty {
        Ty::F64 => decimal(number.abs()),
        _ => decimal(number.abs() as f32),
    };
    let magnitude = irrational(value).or_else(|| fraction(value, 1.0, 0)).unwrap_or_else(written);
    number.is_finite().then(|| negated_if(number < 0.0, magnitude))
}

fn decimal(magnitude: impl ToString) -> Datum {
    let digits = magnitude.to_string();
    Datum::of(if digits.contains('.') { digits } else { digits + ".0" })
}

fn negated_if(is_negative: bool, magnitude: Datum) -> Datum {
    if is_negative { datum!("-" magnitude) } else { magnitude }
}

/// The magnitude of `value` as a small fraction of `unit`, to within `ulps`.
fn fraction(value: Const, unit: f64, ulps: u64) -> Option<Datum> {
    let magnitude = Const::new(value.ty, value.bits & !value.ty.sign_bit());
    (1..=MAX_FRACTION).map(f64::from).find_map(|below| {
        let above = (magnitude.as_float() / unit * below).round();
        let nearest = Const::float(value.ty, above * unit / below);
        // With a free numerator and denominator, almost any literal would pass for a multiple.
        let is_simple = unit == 1.0 || above.min(below) <= 2.0;
        (is_simple
            && (1.0..=MAX_FRACTION.into()).contains(&above)
            && nearest.bits.abs_diff(magnitude.bits) <= ulps)
            .then(|| datum!("/" {decimal(above)} {decimal(below)}))
    })
}

/// The magnitude of `value`, if it is a rounded multiple of an irrational number.
pub fn irrational(value: Const) -> Option<Datum> {
    if !value.ty.is_float() || fraction(value, 1.0, 0).is_some() {
        return None;
    }
    let mut units = vec![(vec!["ln10".to_owned(), "per-ln2".to_owned()], LN_10 / LN_2)];
    units.push((vec!["ln2".to_owned(), "per-ln10".to_owned()], LN_2 / LN_10));
    for (name, unit) in IRRATIONALS {
        units.extend([(vec![name.to_owned()], unit), (vec![format!("per-{name}")], 1.0 / unit)]);
    }
    units
        .iter()
        .find_map(|(factors, unit)| Some(datum!("*" {fraction(value, *unit, 1)?} [factors])))
}

/// `None` for the operations that only [`axioms`] describe.
pub fn operation(op: Op, source: Ty, args: &[Term]) -> Option<Datum> {
    use Op::*;
    let a = args[0];
    Some(match op {
        FEq => datum!("="[args]),
        FLt => datum!("<"[args]),
        FLe => datum!("<="[args]),
        FAdd => datum!("+"[args]),
        FMul => datum!("*"[args]),
        FNeg => datum!("-"[args]),
        FAbs => datum!("ite" ("<" a "0.0") ("-" a) a),
        FConvert => Datum::of(a),
        UToF | SToF => number(a, source, op == SToF),
        _ => return None,
    })
}

/// The number that an integer's bits stand for.
fn number(bits: Term, ty: Ty, is_signed: bool) -> Datum {
    let weigh = |bit: u32| {
        let weight = negated_if(is_signed && bit + 1 == ty.width(), decimal(1u64 << bit));
        datum!("ite" ("=" (("_" "extract" bit bit) bits) "#b1") weight "0.0")
    };
    datum!("+"[(0..ty.width()).map(weigh)])
}

/// That `whole` is `a` rounded toward zero, if that fits in `ty`.
fn truncation_axiom(whole: Term, a: Term, ty: Ty, is_signed: bool) -> Datum {
    let value = number(whole, ty, is_signed);
    let above = u128::from(ty.sign_bit()) << u32::from(!is_signed);
    let below = if is_signed { above + 1 } else { 1 };
    let fits = datum!("<" ("-" {decimal(below)}) a {decimal(above)});
    let down = datum!("and" ("<=" value a) ("<" a ("+" value "1.0")));
    let up = datum!("and" ("<=" a value) ("<" ("-" value "1.0") a));
    datum!("=>" fits ("ite" ("<" a "0.0") up down))
}

/// Instances of true statements about the uninterpreted operations, at the arguments in `terms`.
pub fn axioms(formula: &Formula, terms: &[Term]) -> Vec<Datum> {
    let mut axioms = Vec::new();
    // Each is a condition, an exponent, and two to that power.
    let mut powers = Vec::new();
    let mut waves = Vec::new();
    let mut whole = Vec::new();
    for &term in terms {
        let Kind::Op(op) = formula[term].kind else { continue };
        let a = formula[term].args[0];
        match op {
            Op::FRcp => axioms.push(datum!("or" ("=" a "0.0") ("=" ("*" a term) "1.0"))),
            Op::Sqrt => axioms
                .push(datum!("and" (">=" term "0.0") ("or" ("<" a "0.0") ("=" ("*" term term) a)))),
            Op::Floor => {
                axioms.push(datum!("and" ("<=" term a) ("<" a ("+" term "1.0"))));
                whole.push(term);
            }
            Op::UToF | Op::SToF => whole.push(term),
            Op::FToU | Op::FToS => {
                axioms.push(truncation_axiom(term, a, formula[term].ty, op == Op::FToS))
            }
            Op::Exp2 => powers.push([Datum::of(true), Datum::of(a), Datum::of(term)]),
            Op::Log2 => powers.push([datum!(">" a "0.0"), Datum::of(term), Datum::of(a)]),
            Op::Sin => waves.push((Datum::of(a), term)),
            Op::Cos => waves.push((datum!("+" a ("/" "tau" "4.0")), term)),
            _ => {}
        }
    }
    if !powers.is_empty() {
        let literals = terms.iter().filter_map(|&term| formula.as_const(term));
        let numbers = literals.filter(|value| value.ty.is_float()).map(Const::as_float);
        power_axioms(powers, &numbers.collect::<Vec<_>>(), &mut axioms);
    }
    wave_axioms(&waves, &mut axioms);
    if terms.iter().any(|&term| formula[term].kind == Kind::Op(Op::Floor)) {
        whole_number_axioms(&whole, &mut axioms);
    }
    axioms
}

fn power_axioms(mut points: Vec<[Datum; 3]>, literals: &[f64], axioms: &mut Vec<Datum>) {
    let ratio = |literal: &f64| {
        let below = [1.0, 2.0, 4.0].into_iter().find(|below| (literal * below).fract() == 0.0)?;
        let above = literal * below;
        (above != 0.0 && above.abs() <= MAX_POWER && *literal != 1.0).then_some((above, below))
    };
    let ratios: Vec<(f64, f64)> = literals.iter().chain(&[-1.0]).filter_map(ratio).collect();
    let power = |factor: &Datum, count: f64| repeat_n(factor.clone(), count.max(0.0) as usize);
    let used = points.len();
    points.extend([["true", "0.0", "1.0"], ["true", "1.0", "2.0"]].map(|p| p.map(Datum::of)));
    for (i, [if_a, a, x]) in points.iter().enumerate() {
        axioms.push(datum!("=>" if_a (">" x "0.0")));
        for (j, [if_b, b, y]) in points.iter().enumerate() {
            if i != j {
                axioms.push(datum!("=>" ("and" if_a if_b) ("=" ("<" a b) ("<" x y))));
            }
            for &(above, below) in ratios.iter().filter(|_| i != j && i < used) {
                let scale = negated_if(above < 0.0, decimal(above.abs()));
                let scaled = datum!("=" ("*" {decimal(below)} a) ("*" scale b));
                let left = datum!("*" "1.0" [power(x, below)] [power(y, -above)]);
                let right = datum!("*" "1.0" "1.0" [power(y, above)]);
                axioms.push(datum!("=>" ("and" if_a if_b) ("=" scaled ("=" left right))));
            }
            for (k, [if_c, c, z]) in points.iter().enumerate() {
                if i <= j && i < used && j != used && k != i && k != j {
                    let sum = datum!("and" if_a if_b if_c ("=" ("+" a b) c));
                    axioms.push(datum!("=>" sum ("=" ("*" x y) z)));
                }
            }
        }
    }
}

/// Each point is an angle and its sine.
fn wave_axioms(points: &[(Datum, Term)], axioms: &mut Vec<Datum>) {
    for (i, (a, x)) in points.iter().enumerate() {
        axioms.push(datum!("<=" ("-" "1.0") x "1.0"));
        for (b, y) in &points[..i] {
            let (equal, opposite) = (datum!("=" x y), datum!("=" x ("-" y)));
            let circle = datum!("=" ("+" ("*" x x) ("*" y y)) "1.0");
            for quarters in -4i32..=4 {
                let turn = negated_if(quarters < 0, Datum::of("tau"));
                let angle = datum!("*" turn ("/" {decimal(quarters.abs())} "4.0"));
                let (apart, mirrored) = match quarters.rem_euclid(4) {
                    0 => (&equal, &opposite),
                    2 => (&opposite, &equal),
                    _ => (&circle, &circle),
                };
                axioms.push(datum!("=>" ("=" ("-" a b) angle) apart));
                axioms.push(datum!("=>" ("=" ("+" a b) angle) mirrored));
            }
        }
    }
}

/// A sum of up to three whole numbers, of either sign, lies in no gap near zero.
/// This proves more than integer arithmetic does, in which solvers rarely finish.
fn whole_number_axioms(numbers: &[Term], axioms: &mut Vec<Datum>) {
    let mut sums = vec![Vec::new()];
    for number in numbers {
        let extend = |sum: &Vec<Datum>| {
            [Datum::of(number), datum!("-" number)].map(|last| [sum.clone(), vec![last]].concat())
        };
        let longer: Vec<_> = sums.iter().filter(|sum| sum.len() < 3).flat_map(extend).collect();
        sums.extend(longer);
    }
    for sum in sums[1..].iter().map(|terms| datum!("+" "0.0" [terms])) {
        axioms.push(datum!("not" ("or" ("<" "0.0" sum "1.0") ("<" "1.0" sum "2.0"))));
    }
}
