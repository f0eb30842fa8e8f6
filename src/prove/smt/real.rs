//! Floats as real numbers: their operations, and what is assumed of the transcendental ones.

use std::f64::consts::{LN_2, LN_10, TAU};

use super::call;
use crate::ir::{Const, Op, Ty};
use crate::prove::formula::{Formula, Kind, Term};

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
pub fn declarations(formula: &Formula, terms: &[Term]) -> String {
    let used: Vec<String> =
        terms.iter().filter_map(|&t| irrational(formula.as_const(t)?)).collect();
    let has_wave = terms.iter().any(|&t| matches!(formula[t].kind, Kind::Op(Op::Sin | Op::Cos)));
    let is_used = |&(name, _): &(&str, f64)| {
        name == "tau" && has_wave || used.iter().any(|text| text.contains(name))
    };
    let declare = |(name, value): (&str, f64)| {
        let (low, high) = (value - 1e-6, value + 1e-6);
        format!(
            "(declare-const {name} Real)\n(declare-const per-{name} Real)\n\
             (assert (and (< {low:.7} {name} {high:.7}) (= (* {name} per-{name}) 1.0)))\n"
        )
    };
    IRRATIONALS.into_iter().filter(is_used).map(declare).collect()
}

/// The number that a rule's author meant: `0.1` is a tenth, and `6.2831855` is 2π.
pub fn literal(value: Const) -> Option<String> {
    let number = value.as_float();
    let decimal = || match value.ty {
        Ty::F64 => with_point(number.abs().to_string()),
        _ => with_point((number.abs() as f32).to_string()),
    };
    let magnitude = irrational(value).or_else(|| fraction(value, 1.0, 0)).unwrap_or_else(decimal);
    number.is_finite().then(|| if number < 0.0 { format!("(- {magnitude})") } else { magnitude })
}

fn with_point(digits: String) -> String {
    if digits.contains('.') { digits } else { digits + ".0" }
}

/// The magnitude of `value` as a small fraction of `unit`, to within `ulps`.
fn fraction(value: Const, unit: f64, ulps: u64) -> Option<String> {
    let magnitude = Const::new(value.ty, value.bits & !value.ty.sign_bit());
    (1..=MAX_FRACTION).map(f64::from).find_map(|below| {
        let above = (magnitude.as_float() / unit * below).round();
        let nearest = Const::float(value.ty, above * unit / below);
        // With a free numerator and denominator, almost any literal would pass for a multiple.
        let is_simple = unit == 1.0 || above.min(below) <= 2.0;
        (is_simple
            && (1.0..=MAX_FRACTION.into()).contains(&above)
            && nearest.bits.abs_diff(magnitude.bits) <= ulps)
            .then(|| format!("(/ {above:.1} {below:.1})"))
    })
}

/// The magnitude of `value`, if it is a rounded multiple of an irrational number.
pub fn irrational(value: Const) -> Option<String> {
    if !value.ty.is_float() || fraction(value, 1.0, 0).is_some() {
        return None;
    }
    let mut units = vec![("ln10 per-ln2".to_owned(), LN_10 / LN_2)];
    units.push(("ln2 per-ln10".to_owned(), LN_2 / LN_10));
    for (name, unit) in IRRATIONALS {
        units.extend([(name.to_owned(), unit), (format!("per-{name}"), 1.0 / unit)]);
    }
    units.iter().find_map(|(name, unit)| Some(format!("(* {} {name})", fraction(value, *unit, 1)?)))
}

/// `None` for the operations that only [`axioms`] describe.
pub fn operation(op: Op, source: Ty, args: &[Term]) -> Option<String> {
    use Op::*;
    let a = args[0];
    Some(match op {
        FEq => call("=", args),
        FLt => call("<", args),
        FLe => call("<=", args),
        FAdd => call("+", args),
        FMul => call("*", args),
        FNeg => call("-", args),
        FAbs => format!("(ite (< {a} 0.0) (- {a}) {a})"),
        FConvert => a.to_string(),
        UToF | SToF => {
            let weigh = |bit: u32| {
                let weight = format!("{}.0", 1u64 << bit);
                let is_sign = op == SToF && bit + 1 == source.width();
                let weight = if is_sign { format!("(- {weight})") } else { weight };
                format!(" (ite (= ((_ extract {bit} {bit}) {a}) #b1) {weight} 0.0)")
            };
            format!("(+{})", (0..source.width()).map(weigh).collect::<String>())
        }
        _ => return None,
    })
}

/// Instances of true statements about the uninterpreted operations, at the arguments in `terms`.
pub fn axioms(formula: &Formula, terms: &[Term]) -> Vec<String> {
    let mut axioms = Vec::new();
    // Each is a condition, an exponent, and two to that power.
    let mut powers = Vec::new();
    let mut waves = Vec::new();
    let mut whole = Vec::new();
    for &term in terms {
        let Kind::Op(op) = formula[term].kind else { continue };
        let a = formula[term].args[0];
        match op {
            Op::FRcp => axioms.push(format!("(or (= {a} 0.0) (= (* {a} {term}) 1.0))")),
            Op::Sqrt => {
                axioms.push(format!(
                    "(and (>= {term} 0.0) (or (< {a} 0.0) (= (* {term} {term}) {a})))"
                ));
            }
            Op::Floor => {
                axioms.push(format!("(and (<= {term} {a}) (< {a} (+ {term} 1.0)))"));
                whole.push(term);
            }
            Op::UToF | Op::SToF => whole.push(term),
            Op::Exp2 => powers.push(["true".to_owned(), a.to_string(), term.to_string()]),
            Op::Log2 => powers.push([format!("(> {a} 0.0)"), term.to_string(), a.to_string()]),
            Op::Sin => waves.push((a.to_string(), term)),
            Op::Cos => waves.push((format!("(+ {a} (/ tau 4.0))"), term)),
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

fn power_axioms(mut points: Vec<[String; 3]>, literals: &[f64], axioms: &mut Vec<String>) {
    let ratio = |literal: &f64| {
        let below = [1.0, 2.0, 4.0].into_iter().find(|below| (literal * below).fract() == 0.0)?;
        let above = literal * below;
        (above != 0.0 && above.abs() <= MAX_POWER && *literal != 1.0).then_some((above, below))
    };
    let ratios: Vec<(f64, f64)> = literals.iter().filter_map(ratio).collect();
    let product = |factor: &str, count: f64| format!(" {factor}").repeat(count.max(0.0) as usize);
    let used = points.len();
    points.extend([["true", "0.0", "1.0"], ["true", "1.0", "2.0"]].map(|p| p.map(str::to_owned)));
    for (i, [if_a, a, x]) in points.iter().enumerate() {
        axioms.push(format!("(=> {if_a} (> {x} 0.0))"));
        for (j, [if_b, b, y]) in points.iter().enumerate() {
            if i != j {
                axioms.push(format!("(=> (and {if_a} {if_b}) (= (< {a} {b}) (< {x} {y})))"));
            }
            for &(above, below) in ratios.iter().filter(|_| i != j && i < used) {
                let scale =
                    if above < 0.0 { format!("(- {:.1})", -above) } else { format!("{above:.1}") };
                let scaled = format!("(= (* {below:.1} {a}) (* {scale} {b}))");
                let (left, right) = (product(x, below) + &product(y, -above), product(y, above));
                axioms.push(format!(
                    "(=> (and {if_a} {if_b} {scaled}) (= (* 1.0{left}) (* 1.0 1.0{right})))"
                ));
            }
            for (k, [if_c, c, z]) in points.iter().enumerate() {
                if i <= j && i < used && j != used && k != i && k != j {
                    let sum = format!("(and {if_a} {if_b} {if_c} (= (+ {a} {b}) {c}))");
                    axioms.push(format!("(=> {sum} (= (* {x} {y}) {z}))"));
                }
            }
        }
    }
}

/// Each point is an angle and its sine.
fn wave_axioms(points: &[(String, Term)], axioms: &mut Vec<String>) {
    for (i, (a, x)) in points.iter().enumerate() {
        axioms.push(format!("(<= (- 1.0) {x} 1.0)"));
        for (b, y) in &points[..i] {
            let (equal, opposite) = (format!("(= {x} {y})"), format!("(= {x} (- {y}))"));
            let circle = format!("(= (+ (* {x} {x}) (* {y} {y})) 1.0)");
            for quarters in -4i32..=4 {
                let sign = if quarters < 0 { "(- tau)" } else { "tau" };
                let angle = format!("(* {sign} (/ {}.0 4.0))", quarters.abs());
                let (apart, mirrored) = match quarters.rem_euclid(4) {
                    0 => (&equal, &opposite),
                    2 => (&opposite, &equal),
                    _ => (&circle, &circle),
                };
                axioms.push(format!("(=> (= (- {a} {b}) {angle}) {apart})"));
                axioms.push(format!("(=> (= (+ {a} {b}) {angle}) {mirrored})"));
            }
        }
    }
}

/// A sum of up to three whole numbers, of either sign, lies in no gap near zero.
/// This proves more than integer arithmetic does, in which solvers rarely finish.
fn whole_number_axioms(numbers: &[Term], axioms: &mut Vec<String>) {
    let mut sums = vec![(String::new(), 0)];
    for number in numbers {
        let extend = |(sum, count): &(String, u32)| {
            [format!("{sum} {number}"), format!("{sum} (- {number})")].map(|sum| (sum, count + 1))
        };
        let longer: Vec<_> = sums.iter().filter(|sum| sum.1 < 3).flat_map(extend).collect();
        sums.extend(longer);
    }
    for (sum, _) in &sums[1..] {
        axioms.push(format!("(not (or (< 0.0 (+ 0.0{sum}) 1.0) (< 1.0 (+ 0.0{sum}) 2.0)))"));
    }
}
