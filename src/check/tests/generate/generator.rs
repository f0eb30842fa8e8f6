//! The state of a shader that is being made, and the odds of its features.

use rspirv::spirv::Capability;

use super::builder::{Builder, Plain};
use super::scope::{Callee, Scope};
use crate::check::random::mix;
use crate::spirv::Id;

/// The ids that all debug instructions of a module share.
#[derive(Clone, Copy)]
pub struct DebugInfo {
    pub set: Id,
    pub name: Id,
    pub source: Id,
    pub function: Id,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Optimizer,
    /// The same, with half of the inputs in a uniform block.
    Preshader,
    /// A compute shader of one invocation, at full precision, with no NaN or infinity written in.
    Device,
}

pub struct Generator {
    pub audience: Audience,
    pub random: fastrand::Rng,
    pub code: Builder,
    pub scope: Scope,
    pub callees: Vec<Callee>,
    pub glsl: Id,
    pub is_fragment: bool,
    /// The variable for each binding and element type.
    pub buffers: Vec<(u32, Plain, Id)>,
    /// A word that differs between invocations, and a specialization constant.
    pub invocation: Id,
    pub specialized: Id,
    pub results: u32,
    /// A float output that is `Invariant`.
    pub invariant: Option<Id>,
    pub debug: Option<DebugInfo>,
    /// What only some shaders declare.
    pub capabilities: Vec<(Capability, Option<&'static str>)>,
    /// How often each of these comes up in this shader, in percent.
    pub floats: u32,
    pub odd_widths: u32,
    pub edges: u32,
    pub precise: u32,
    pub relaxed: u32,
    pub hazards: u32,
}

impl Generator {
    pub fn new(seed: u64, audience: Audience) -> Self {
        let mut random = fastrand::Rng::with_seed(mix(seed, 0));
        let mut code = Builder::new();
        let mut percent = |choices: &[u32]| choices[random.usize(..choices.len())];
        let exotic = u32::from(audience != Audience::Device);
        Self {
            floats: percent(&[0, 10, 50, 90, 100]),
            odd_widths: percent(&[0, 10, 30, 100]),
            edges: percent(&[0, 0, 5, 15]) * exotic,
            precise: percent(&[0, 0, 0, 30, 100]),
            relaxed: percent(&[0, 0, 0, 0, 0, 20]) * exotic,
            is_fragment: percent(&[0, 0, 0, exotic]) == 1,
            hazards: percent(&[0, 15, 30, 60]) * exotic,
            glsl: code.id(),
            audience,
            random,
            code,
            scope: Scope::default(),
            callees: Vec::new(),
            buffers: Vec::new(),
            invocation: 0,
            specialized: 0,
            results: 0,
            invariant: None,
            debug: None,
            capabilities: Vec::new(),
        }
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub(super) fn needs(&mut self, capability: Capability, extension: Option<&'static str>) {
        if !self.capabilities.contains(&(capability, extension)) {
            self.capabilities.push((capability, extension));
        }
    }
}
