//! The checker against a real driver and against mutants, and the optimizer against the checker.

#![allow(clippy::print_stdout)]

mod device;
mod generate;
mod identity;
#[path = "../../../tests/main/lavapipe.rs"]
mod lavapipe;
mod mutation;
mod optimizer;
mod shrink;
mod tools;
