//! The `.sx` text form of a shader, which `docs/sx.md` describes.

mod expression;
mod leaf;
mod lifted;
mod place;
mod print;
mod read;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

pub use lifted::print_lifted;
pub use print::print;
pub use read::parse;

use crate::assume::{Assumptions, Kind, Subject};
use crate::ir::{Def, Function, Source, UseId, Value};

/// A function with the names that its text gave to things.
#[derive(Clone, Debug, Default)]
pub struct Shader {
    pub function: Function,
    pub names: Names,
}

#[derive(Clone, Debug, Default)]
pub struct Names {
    /// In the order of the text. A value can have several.
    pub values: Vec<(String, Value)>,
    pub outputs: BTreeMap<UseId, String>,
    pub blocks: Vec<String>,
    /// What starts each invented name, where several functions share a text.
    pub prefix: String,
}

impl Shader {
    /// Adds what `assumptions` promise to the inputs, and the entries that did to `matched`.
    pub fn assume(&mut self, assumptions: &Assumptions, matched: &mut BTreeSet<String>) {
        let mut seen = BTreeSet::new();
        for (name, value) in &self.names.values {
            let Def::Leaf(id) = self.function[*value] else { continue };
            let leaf = &mut self.function.leaves[id.index()];
            // A leaf's first name is its own, and the others come from `let`.
            if seen.insert(id) && matches!(leaf.source, Source::Opaque(_)) {
                let subject = Subject { kind: Kind::Text, paths: &[name], ..Subject::default() };
                assumptions.apply(&subject, leaf.ty, &mut leaf.bounds, matched);
            }
        }
    }
}
