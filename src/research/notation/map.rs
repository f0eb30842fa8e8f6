//! The file that says what another tool's operators mean.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::ir::Ty;
use crate::rules::Kind;
use crate::sexp::{self, Datum, Position, TextError};

/// An entry that repeats its operand doubles a term at each level, so its text is limited.
const MAX_TEXT: usize = 1 << 14;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "type")]
    ty: Option<Spanned<String>>,
    claim: Option<Claim>,
    #[serde(default)]
    operators: BTreeMap<String, Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Claim {
    Equality,
    OneWay,
    Real,
}

/// The default leaves every operator as it is.
pub struct Map {
    /// The type of each variable that can have it.
    pub ty: Option<Ty>,
    pub kind: Kind,
    /// Theirs and ours: two words, or two terms over the same variables.
    entries: Vec<[Datum; 2]>,
}

impl Default for Map {
    fn default() -> Self {
        Self { ty: None, kind: Kind::Equality, entries: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Toward {
    Theirs,
    Ours,
}

impl Map {
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let text = sexp::normalized(text);
        let at = |offset: usize| Position::of_offset(&text, offset);
        let file: File = toml::from_str(&text).map_err(|error| {
            at(error.span().map_or(0, |span| span.start)).error(error.message().trim_end())
        })?;
        let ty = file.ty.map(|name| {
            let expected = format!("expected one of {}", Ty::ALL.map(Ty::name).join(", "));
            Ty::from_name(name.get_ref()).ok_or_else(|| at(name.span().start).error(expected))
        });
        let entry = |(theirs, ours): (&String, &Spanned<String>)| {
            let expected = "expected two words, or two terms over the same variables";
            entry(theirs, ours.get_ref()).ok_or_else(|| at(ours.span().start).error(expected))
        };
        let kind = match file.claim {
            None | Some(Claim::Equality) => Kind::Equality,
            Some(Claim::OneWay) => Kind::OneWay,
            Some(Claim::Real) => Kind::Real,
        };
        let entries = file.operators.iter().map(entry).collect::<Result<_, _>>()?;
        Ok(Self { ty: ty.transpose()?, kind, entries })
    }

    /// `term` in the other language. `leaf` spells the atoms that no entry names.
    pub(super) fn translate(
        &self,
        term: &Datum,
        toward: Toward,
        leaf: &impl Fn(&str) -> String,
    ) -> Result<Datum, String> {
        let (from, to) = (1 - toward as usize, toward as usize);
        let word = |word: &Datum| {
            self.entries.iter().find(|it| it[from] == *word).map(|it| it[to].clone())
        };
        if let Some(atom) = term.atom() {
            return Ok(word(term).unwrap_or_else(|| Datum::of(leaf(atom))));
        }
        let items = term.items();
        let (head, args) = items.split_first().ok_or("`()` is no term")?;
        let translate = |part: &Datum| self.translate(part, toward, leaf);
        let pattern = self.entries.iter().filter(|it| it[from].atom().is_none()).find_map(|it| {
            let mut bound = BTreeMap::new();
            bind(&it[from], term, &mut bound).then_some((&it[to], bound))
        });
        // Theirs may be one word for several arities. Ours is better written as a plain word.
        let result = match (pattern, word(head)) {
            (Some((template, bound)), word) if toward == Toward::Ours || word.is_none() => {
                let bound = bound.into_iter().map(|(name, part)| Ok((name, translate(&part)?)));
                fill(template, &bound.collect::<Result<_, String>>()?)
            }
            (_, None) if toward == Toward::Theirs && !self.entries.is_empty() => {
                return Err("the map lacks an operator".to_owned());
            }
            (_, word) => {
                let head = Ok(word.unwrap_or_else(|| head.clone()));
                [head].into_iter().chain(args.iter().map(translate)).collect::<Result<_, _>>()?
            }
        };
        (result.text().len() <= MAX_TEXT)
            .then_some(result)
            .ok_or_else(|| "it is too large".to_owned())
    }
}

fn entry(theirs: &str, ours: &str) -> Option<[Datum; 2]> {
    let only = |text| <[Datum; 1]>::try_from(Datum::parse(text)?.items()).ok().map(|[it]| it);
    let sides = [only(theirs)?, only(ours)?];
    let is_whole =
        |side: &Datum| side.items().first().is_none_or(|head| variables(head).is_empty());
    (variables(&sides[0]) == variables(&sides[1]) && sides.iter().all(is_whole)).then_some(sides)
}

/// The `?` variables of a term, sorted.
pub(super) fn variables(term: &Datum) -> Vec<String> {
    let own = term.atom().filter(|atom| atom.starts_with('?')).map(str::to_owned);
    let mut all: Vec<String> = term.items().iter().flat_map(variables).chain(own).collect();
    all.sort();
    all.dedup();
    all
}

fn bind(pattern: &Datum, term: &Datum, bound: &mut BTreeMap<String, Datum>) -> bool {
    let (patterns, items) = (pattern.items(), term.items());
    match pattern.atom() {
        Some(name) if name.starts_with('?') => {
            bound.entry(name.into()).or_insert(term.clone()) == term
        }
        Some(_) => pattern == term,
        None => {
            patterns.len() == items.len()
                && patterns.iter().zip(&items).all(|(pattern, item)| bind(pattern, item, bound))
        }
    }
}

fn fill(template: &Datum, bound: &BTreeMap<String, Datum>) -> Datum {
    match template.atom() {
        Some(name) => bound.get(name).unwrap_or(template).clone(),
        None => template.items().iter().map(|item| fill(item, bound)).collect(),
    }
}
