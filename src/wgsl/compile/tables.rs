//! Tables with more elements than naga takes in one constructor.
//!
//! `const W = array<f32, 4000>(..);` is read as `var<private> W = array<f32, 4000>();` and a
//! constant for each part. The parts are then joined into the variable's initial value.

use std::fmt::Write;

use naga::compact::{KeepUnused, compact};
use naga::{Expression, Module, Span};

use super::tokens::{Token, tokens};

/// What WGSL requires a compiler to take, and all that naga does.
const PART_ELEMENTS: usize = 2047;

/// A source whose long tables are in parts. Every line keeps its number.
#[derive(Default)]
pub struct Split {
    pub source: String,
    /// Each table's name, and the number of its parts.
    tables: Vec<(String, usize)>,
}

fn part_name(table: &str, index: usize) -> String {
    format!("{table}_satura_part_{index}")
}

impl Split {
    pub fn of(source: &str) -> Self {
        let (mut split, mut copied) = (Self::default(), 0);
        let (mut declaration, mut braces) = (Vec::new(), 0);
        for token in tokens(source) {
            braces += i64::from(token.text == "{") - i64::from(token.text == "}");
            if braces == 0 && !matches!(token.text, ";" | "}") {
                declaration.push(token);
            } else if let Some(table) = Table::parse(&std::mem::take(&mut declaration)) {
                split.source += &source[copied..table.start];
                split.add(&table, source);
                copied = token.start;
            }
        }
        split.source += &source[copied..];
        split
    }

    fn add(&mut self, table: &Table, source: &str) {
        let Table { start, name, element, length, bounds } = table;
        let line_breaks = "\n".repeat(source[*start..bounds[0]].matches('\n').count());
        _ = write!(self.source, "var<private> {name} = array<{element}, {length}>(){line_breaks}");
        let count = bounds.len() - 1;
        for (index, first) in (0..count).step_by(PART_ELEMENTS).enumerate() {
            let (part, size) = (part_name(name, index), PART_ELEMENTS.min(count - first));
            let items = &source[bounds[first] + 1..bounds[first + size]];
            _ = write!(self.source, "; const {part} = array<{element}, {size}>({items})");
        }
        self.tables.push(((*name).to_owned(), count.div_ceil(PART_ELEMENTS)));
    }

    /// Fills in the tables of `module`, which was parsed from [`Self::source`].
    pub fn join(&self, module: &mut Module) {
        for (table, parts) in &self.tables {
            let mut all = Vec::new();
            for name in (0..*parts).map(|index| Some(part_name(table, index))) {
                for (_, part) in module.constants.iter_mut().filter(|(_, part)| part.name == name) {
                    // Without a name, it is dropped as unused.
                    part.name = None;
                    if let Expression::Compose { components, .. } =
                        &module.global_expressions[part.init]
                    {
                        all.extend(components);
                    }
                }
            }
            let mut variables = module.global_variables.iter_mut();
            if let Some((_, variable)) = variables.find(|(_, v)| v.name.as_ref() == Some(table)) {
                let whole = Expression::Compose { ty: variable.ty, components: all };
                variable.init = Some(module.global_expressions.append(whole, Span::UNDEFINED));
            }
        }
        if !self.tables.is_empty() {
            compact(module, KeepUnused::Yes);
        }
    }
}

struct Table<'a> {
    start: usize,
    name: &'a str,
    element: String,
    length: String,
    /// The offsets of the brackets and commas around the elements.
    bounds: Vec<usize>,
}

impl<'a> Table<'a> {
    /// A declaration, if it is that of a long table whose type is written out.
    fn parse(declaration: &[Token<'a>]) -> Option<Self> {
        let start = declaration.get(2 * PART_ELEMENTS).map(|_| declaration[0].start)?;
        let texts: Vec<&str> = declaration.iter().map(|token| token.text).collect();
        let open = texts.iter().position(|&text| text == "(")?;
        let (["const", name, head @ ..] | ["var", "<", "private", ">", name, head @ ..]) =
            &texts[..open]
        else {
            return None;
        };
        let (stated, constructed) = head.split_at(head.iter().position(|&text| text == "=")?);
        let (([":", "array", "<", template @ .., ">"], ["=", "array"])
        | (_, ["=", "array", "<", template @ .., ">"])) = (stated, constructed)
        else {
            return None;
        };
        let (element, length) = template.split_at(template.iter().rposition(|&text| text == ",")?);

        // A comma inside `array<T, N>(..)` separates no elements.
        let (mut bounds, mut depth, mut in_template) = (vec![declaration[open].start], 0, 0);
        for (pair, token) in texts[open..].windows(2).zip(&declaration[open + 1..]) {
            match pair {
                _ if depth < 0 => return None,
                [_, "(" | "["] => depth += 1,
                [",", ")"] if depth == 0 => depth -= 1,
                [_, ")" | "]"] if depth > 0 => depth -= 1,
                ["array", "<"] => in_template += 1,
                [_, "<"] if in_template > 0 => in_template += 1,
                [_, ">"] if in_template > 0 => in_template -= 1,
                [_, last @ ("," | ")")] if depth == 0 && in_template == 0 => {
                    bounds.push(token.start);
                    depth -= i32::from(*last == ")");
                }
                _ => {}
            }
        }
        let (element, length) = (element.concat(), length[1..].concat());
        (depth < 0 && bounds.len() > PART_ELEMENTS + 1).then_some(Self {
            start,
            name,
            element,
            length,
            bounds,
        })
    }
}
