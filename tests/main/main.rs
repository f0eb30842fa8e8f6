//! Tests of the commands, in one binary to save link time. `.ci/setup` installs the tools they run.

mod common;
mod lavapipe;

mod algebra;
mod batch;
mod builds;
mod cases;
mod check;
mod examples;
mod explain;
mod facts;
mod gains;
mod hard_input;
mod host;
mod host_walk;
mod imports;
mod integration;
mod library;
mod measure;
mod notation;
mod opt;
mod pictures;
mod preshader;
mod reports;
mod research;
mod rewrites;
mod spirv;
mod to_text;
mod trees;
mod verify;
mod wgsl;
