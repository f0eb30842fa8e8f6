//! What is known about each value of a shader, under its source name.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::assume::Assumptions;
use crate::facts::{Facts, analyze};
use crate::ir::{Cfg, Def, Function, Source, Value};
use crate::sexp::TextError;
use crate::spirv::{self, Module, ReadError, Unsupported};
use crate::text;

/// Why a shader could not be looked at. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum SurveyError {
    #[error(transparent)]
    Spirv(#[from] ReadError),
    #[error("cannot analyze it: {0}")]
    Unsupported(#[from] Unsupported),
    #[error(transparent)]
    Text(#[from] TextError),
}

#[derive(Default)]
pub struct Survey {
    /// Each function's name, which a `.sx` shader lacks, and its values, operands first.
    pub functions: Vec<(Option<String>, Vec<Row>)>,
    /// The assumptions that matched something.
    pub assumed: BTreeSet<String>,
}

pub struct Row {
    pub name: String,
    /// An operation on other rows, or the kind of leaf.
    pub definition: String,
    pub facts: Facts,
    /// What branch conditions add, if anything.
    pub where_used: Option<Facts>,
}

impl Survey {
    pub fn of_spirv(bytes: &[u8], assumptions: &Assumptions) -> Result<Self, SurveyError> {
        let module = Module::from_bytes(bytes)?;
        let mut survey = Self::default();
        for mut named in spirv::lift_module(module, assumptions)? {
            survey.assumed.append(&mut named.lifted.assumed);
            let mut names: Vec<_> =
                named.names.into_iter().map(|(value, name)| (name, value)).collect();
            names.sort_by_key(|named| named.1);
            survey.functions.push((Some(named.name), rows(&named.lifted.function, &names)));
        }
        Ok(survey)
    }

    pub fn of_text(source: &str, assumptions: &Assumptions) -> Result<Self, SurveyError> {
        let (mut shader, mut assumed) = (text::parse(source)?, BTreeSet::new());
        shader.assume(assumptions, &mut assumed);
        let (function, mut names) = (&mut shader.function, shader.names.values);
        // Whoever names a value wants to see it, even if nothing uses it.
        let live = function.live_values(&function.cfg());
        for &(_, value) in names.iter().filter(|named| !live[named.1.index()]) {
            let at = function.as_leaf(value).map(|leaf| leaf.at).or(function.site(value));
            function.add_use(value, at.unwrap_or_default(), true);
        }
        names.extend(
            shader.names.outputs.into_iter().map(|(used, name)| (name, function[used].value)),
        );
        Ok(Self { functions: vec![(None, rows(function, &names))], assumed })
    }
}

/// A row for each name of a live value, and for each other live value but a constant.
fn rows(function: &Function, given: &[(String, Value)]) -> Vec<Row> {
    let cfg = function.cfg();
    let (names, analysis) = (names(function, &cfg, given), analyze(function, &cfg));
    let mut rows = Vec::new();
    for value in function.values() {
        for name in &names[value.index()] {
            let definition = definition(function, &cfg, value, &names);
            let (facts, used) = (analysis.everywhere(value), analysis.where_used(value));
            let where_used = (!used.has_range_of(&facts)).then_some(used);
            rows.push(Row { name: name.clone(), definition, facts, where_used });
        }
    }
    rows
}

/// The names that each value is shown under.
fn names(function: &Function, cfg: &Cfg, given: &[(String, Value)]) -> Vec<Vec<String>> {
    let live = function.live_values(cfg);
    let mut names: Vec<Vec<String>> = vec![Vec::new(); function.value_count()];
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for (name, value) in given {
        let is_shown = live[value.index()] || function.as_const(*value).is_some();
        if is_shown && names[value.index()].first() != Some(name) {
            // A variable has a value for each assignment.
            let count = *counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            let name = if count == 1 { name.clone() } else { format!("{name}#{count}") };
            names[value.index()].push(name);
        }
    }
    let mut unnamed = 0;
    for (value, names) in function.values().zip(&mut names) {
        if names.is_empty() && live[value.index()] && function.as_const(value).is_none() {
            unnamed += 1;
            names.push(format!("%{unnamed}"));
        }
    }
    names
}

fn definition(function: &Function, cfg: &Cfg, value: Value, names: &[Vec<String>]) -> String {
    let (head, args) = match &function[value] {
        Def::Const(constant) => return constant.to_string(),
        Def::Node(node) => (node.op.name(), node.args.to_vec()),
        Def::Leaf(leaf) => {
            let leaf = &function.leaves[leaf.index()];
            let kind = match leaf.source {
                Source::Opaque(_) => "input",
                Source::Phi(_) => "phi",
                Source::Lanes(..) => "lanes",
                Source::Undefined => "undefined",
            };
            (kind, function.reachable_inputs(leaf, cfg).map(|id| function[id].value).collect())
        }
    };
    let reference = |arg: Value| match function.as_const(arg) {
        Some(constant) => constant.to_string(),
        None => names[arg.index()].first().cloned().unwrap_or_default(),
    };
    args.into_iter().fold(head.to_owned(), |text, arg| text + " " + &reference(arg))
}
