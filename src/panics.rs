//! Panics as errors.

use std::panic::{self, AssertUnwindSafe};

/// A panic, which is a bug of ours whatever the input.
#[derive(Debug, thiserror::Error)]
#[error("internal error, please report it with this file: {0}")]
pub struct Panicked(pub String);

pub fn catch_panic<R>(work: impl FnOnce() -> R) -> Result<R, Panicked> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        Panicked(message.unwrap_or("a panic").to_owned())
    })
}
