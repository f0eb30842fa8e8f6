//! Spells out `atan(y, x)`, without the care for huge operands that makes a driver's long.
//!
//! Its error is below 80 units in the last place, where Vulkan allows 4096.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::ir::{Const, Def, Flags, Function, Node, Op, Ty, Value};

/// A minimax fit of `atan(t) / t` on [0, 1], in powers of `t²` from the highest down.
const COEFFICIENTS: [f64; 6] =
    [-0.013480475, 0.057477323, -0.121239074, 0.195635923, -0.332994596, 0.99999563];
/// About how many instructions the result takes.
pub const ARCTANGENT_LENGTH: i64 = 19;

pub fn expand_arctangents(function: &mut Function) -> bool {
    function.rewrite(|function, _, def| match def {
        Def::Node(Node { op: Op::Atan2, ty: Ty::F32, flags: Flags::FAST, args, .. }) => {
            Some(angle(function, args[0], args[1]))
        }
        _ => None,
    })
}

fn angle(function: &mut Function, y: Value, x: Value) -> Value {
    use Op::*;
    let mut number = |value: f64| function.constant(Const::float(Ty::F32, value));
    let ([zero, quarter_turn, half_turn], [first, rest @ ..]) =
        ([0.0, FRAC_PI_2, PI].map(&mut number), COEFFICIENTS.map(&mut number));
    let sign_bit = function.constant(Const::i32(1 << 31));
    let mut typed = |op, ty, args: &[Value]| function.add(Node::new(op, ty, Flags::FAST, args));
    let sizes = [x, y].map(|side| typed(FAbs, Ty::F32, &[side]));
    let (is_steep, is_behind) = (typed(FLt, Ty::Bool, &sizes), typed(FLt, Ty::Bool, &[x, zero]));

    let mut op = |op: Op, args: &[Value]| typed(op, Ty::F32, args);
    let sides = [op(FMin, &sizes), op(FMax, &sizes)];
    let quotient = op(FDiv, &sides);
    // This keeps the angle finite where both sides are zero or infinite.
    let slope = op(NSat, &[quotient]);
    let square = op(FMul, &[slope, slope]);
    let series = rest.into_iter().fold(first, |sum, coefficient| {
        let product = op(FMul, &[sum, square]);
        op(FAdd, &[product, coefficient])
    });
    let mut angle = op(FMul, &[series, slope]);
    for (is_mirrored, mirror) in [(is_steep, quarter_turn), (is_behind, half_turn)] {
        let mirrored = op(FSub, &[mirror, angle]);
        angle = op(Select, &[is_mirrored, mirrored, angle]);
    }
    let [size, y] = [angle, y].map(|it| typed(Bitcast, Ty::I32, &[it]));
    let sign = typed(And, Ty::I32, &[y, sign_bit]);
    let signed = typed(Or, Ty::I32, &[size, sign]);
    typed(Bitcast, Ty::F32, &[signed])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_angle_is_close_in_every_direction_and_finite_at_the_edges() {
        let of = |y: f32, x: f32| {
            let mut function = Function::default();
            let [y, x] = [y, x].map(|it| function.constant(Const::float(Ty::F32, it.into())));
            let folded = angle(&mut function, y, x);
            function.as_const(folded).unwrap().as_float()
        };
        let random = &mut fastrand::Rng::with_seed(0);
        for _ in 0..50_000 {
            let spread = random.choice([1, 30]).unwrap();
            let [y, x] =
                [(); 2].map(|()| (random.f32() - 0.5) * 2f32.powi(random.i32(-spread..spread)));
            let exact = f64::from(y).atan2(x.into());
            assert!(
                (of(y, x) - exact).abs() <= 80.0 * exact.abs() * f64::from(f32::EPSILON) / 2.0,
                "{y} {x}"
            );
        }
        assert_eq!([of(0.0, -1.0), of(-0.0, -1.0)].map(|it| it as f32), [PI as f32, -PI as f32]);
        assert_eq!([of(0.0, 0.0), of(f32::INFINITY, f32::INFINITY)], [0.0; 2]);
    }
}
