//! What can go wrong with one shader.

use crate::panics::catch_panic;
use crate::sexp::TextError;
use crate::spirv::ReadError;

/// Why a shader could not be optimized.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is not a SPIR-V shader.
    #[error("{0}")]
    Spirv(String),
    /// The input is not a well-formed `.sx` shader.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The target lacks an instruction that the shader uses, and it could not be lowered.
    #[error("cannot lower bitfield extracts: {0}")]
    Lowering(String),
    /// The shader already has the set and binding that the preshader's block was to get.
    #[error("set {0}, binding {1} is taken; choose another for the preshader")]
    BindingTaken(u32, u32),
    /// A [`Builder`](crate::host::Builder) was given something that makes no well-formed function.
    #[error("{0}")]
    Function(String),
    /// A bug in satura. The optimizer is still fit for other shaders.
    #[error("internal error, please report it with this shader: {0}")]
    Internal(String),
}

impl Error {
    pub(super) fn of_spirv(cause: ReadError) -> Self {
        Self::Spirv(cause.to_string())
    }
}

/// Keeps a panic from unwinding into the host.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_panic(work).map_err(|panicked| Error::Internal(panicked.0))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let result: Result<(), Error> = guarded(|| panic!("no such class"));
        assert!(matches!(result, Err(Error::Internal(message)) if message == "no such class"));
    }
}
