//! Tests of the commands, in one binary to save link time. `.ci/setup` installs the tools they run.

mod common;
mod lavapipe;

mod algebra;
mod batch;
mod cases;
mod examples;
mod facts;
mod host;
mod host_walk;
mod library;
mod check;
mod hard_input;
mod measure;
mod opt;
mod reports;
mod rewrites;
mod spirv;
mod verify;
mod wgsl;
