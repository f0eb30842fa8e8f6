//! The rows of Mesa's range analysis by their ids, and soundness against the evaluator.

mod control;
mod float_rows;
mod int_rows;
pub mod programs;
pub mod run;
mod soundness;

use super::{Facts, FloatFacts, IntFacts, analyze};
use crate::ir::Value;
use crate::text::{self, Shader};

/// Inputs that every example can use, named after what is known of them.
const INPUTS: &str = "
    (input x f32) (input y f32) (input number f32 :not-nan) (input finite f32 :range -1e30 1e30)
    (input pos f32 :range 0.5 inf) (input nonneg f32 :range 0 inf) (input unit f32 :range 0 1)
    (input neg f32 :range -inf -0.5) (input nonpos f32 :range -inf 0) (input zero f32 :range -0 0)
    (input whole f32 :range -100 100 :integral) (input tiny f32 :range 1e-44 1e-40)
    (input c bool) (input w i32) (input v i32) (input half i16) (input long i64)
    (input to7 i32 :range 0 7) (input to100 i32 :range 0 100) (input to1000 i32 :range 0 1000)
    (let nonzero (select c pos neg))";

pub fn shader(statements: &str) -> Shader {
    text::parse(&format!("{INPUTS}\n{statements}")).unwrap()
}

fn named(shader: &Shader, name: &str) -> Value {
    shader.names.values.iter().find(|named| named.0 == name).unwrap().1
}

/// What is known of the value `it` where the statements use it.
fn of_it(statements: &str) -> Facts {
    let shader = shader(statements);
    analyze(&shader.function, &shader.function.cfg()).where_used(named(&shader, "it"))
}

fn of(expression: &str) -> Facts {
    of_it(&format!("(let it {expression}) (output it it)"))
}

fn float(expression: &str) -> FloatFacts {
    *of(expression).float().unwrap()
}

fn int(expression: &str) -> IntFacts {
    *of(expression).int().unwrap()
}

fn unsigned(facts: Facts) -> (u64, u64) {
    facts.int().map(|int| (int.umin, int.umax)).unwrap()
}

fn signed(facts: Facts) -> (i64, i64) {
    facts.int().map(|int| (int.smin, int.smax)).unwrap()
}

/// Declares one test for each row, whose cases each give `$measure` of an example.
macro_rules! rows {
    ($measure:expr; $($name:ident: $($example:expr => $expected:expr),+;)*) => {$(
        #[test]
        fn $name() {
            $(assert_eq!($measure($example), $expected, "{}", $example);)+
        }
    )*};
}
pub(crate) use rows;
