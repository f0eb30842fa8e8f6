//! Seeded, well-typed shaders.
//!
//! They read words and floats from set 0, binding 0, and write each result to its own eight
//! bytes of binding 1.

mod builder;
mod debug;
mod expressions;
mod fill;
mod generator;
mod hazards;
mod scope;
mod shader;
mod shapes;
mod statements;
mod variables;
mod vectors;

pub use self::generator::Audience;
use self::generator::Generator;
pub use self::shader::FIRST_FLOAT;
use crate::spirv::Module;

pub fn generate(seed: u64, audience: Audience) -> Module {
    let mut generator = Generator::new(seed, audience);
    generator.shader();
    generator.code.module
}
