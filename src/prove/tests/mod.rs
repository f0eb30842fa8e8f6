//! The prover against the evaluator, and on rules whose verdict is known.

mod encoding;
mod verdicts;
