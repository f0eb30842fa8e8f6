//! What is known about each value of a shader, under its source name.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::assume::Assumptions;
use crate::facts::{Facts, analyze};
use crate::ir::{Def, Function, Source, Value};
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
        let module = Module::read(&spirv::words_of(bytes)?)?;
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
    let (live, analysis) = (function.live_values(&cfg), analyze(function, &cfg));
    let mut names: Vec<Vec<String>> = vec![Vec::new(); function.value_count()];
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    for (name, value) in given {
        let is_shown = live[value.index()] || function.as_const(*value).is_some();
        if is_shown && names[value.index()].first() != Some(name) {
            // A variable has a value for each assignment.
            let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
            names[value.index()].push(if *count == 1 {
                name.clone()
            } else {
                format!("{name}#{count}")
            });
        }
    }
    let unnamed = function
        .values()
        .filter(|&value| live[value.index()] && function.as_const(value).is_none());
    for (value, number) in
        unnamed.filter(|value| names[value.index()].is_empty()).zip(1..).collect::<Vec<_>>()
    {
        names[value.index()].push(format!("%{number}"));
    }
    let reference = |value: Value| match function.as_const(value) {
        Some(constant) => constant.to_string(),
        None => names[value.index()].first().cloned().unwrap_or_default(),
    };
    let applied = |head: &str, args: &mut dyn Iterator<Item = Value>| {
        args.fold(head.to_owned(), |text, arg| text + " " + &reference(arg))
    };
    let mut rows = Vec::new();
    for value in function.values().filter(|value| !names[value.index()].is_empty()) {
        let definition = match &function[value] {
            Def::Const(constant) => constant.to_string(),
            Def::Node(node) => applied(node.op.name(), &mut node.args.iter().copied()),
            Def::Leaf(leaf) => {
                let leaf = &function.leaves[leaf.index()];
                let kind = match leaf.source {
                    Source::Opaque(_) => "input",
                    Source::Phi(_) => "phi",
                    Source::Lanes(..) => "lanes",
                    Source::Undefined => "undefined",
                };
                applied(
                    kind,
                    &mut function.reachable_inputs(leaf, &cfg).map(|id| function[id].value),
                )
            }
        };
        let facts = analysis.everywhere(value);
        let where_used = Some(analysis.where_used(value)).filter(|used| !used.has_range_of(&facts));
        let row = |name: &String| Row {
            name: name.clone(),
            definition: definition.clone(),
            facts,
            where_used,
        };
        rows.extend(names[value.index()].iter().map(row));
    }
    rows
}
