//! From a module to a [`Program`]. Whatever would let a step leave its cells is refused here.

mod arithmetic;
mod composite;
mod control;
mod decoder;
mod decorations;
mod globals;
mod glsl;
mod interface;
mod memory;
mod modes;
mod opaque;
mod promises;
mod types;
mod unsupported;

use self::decoder::Decoder;
pub use self::decoder::Request;
use self::unsupported::Decoded;
pub use self::unsupported::Unsupported;
use super::limits::Limits;
use super::program::Program;
use crate::assume::Assumptions;

pub fn decode(request: Request<'_>) -> Decoded<Program> {
    let mut decoder = with_globals(request)?;
    decoder.functions()?;
    Ok(decoder.program)
}

/// What `assumptions` promise about the inputs of the requested entry point.
pub fn limits(request: Request<'_>, assumptions: &Assumptions) -> Decoded<Limits> {
    if *assumptions == Assumptions::default() {
        return Ok(Limits::default());
    }
    with_globals(request)?.limits(assumptions)
}

fn with_globals(request: Request<'_>) -> Decoded<Decoder<'_>> {
    let mut decoder = Decoder::new(request);
    decoder.globals()?;
    Ok(decoder)
}
