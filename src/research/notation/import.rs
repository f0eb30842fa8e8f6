//! From egg's notation to a rule file.

use super::Translation;
use super::map::{Map, Toward, variables};
use crate::ir::Ty;
use crate::rules::{self, Kind, RuleError, RuleSet};
use crate::sexp::{self, Datum, Position, TextError, datum};

const FORWARD: [&str; 2] = ["=>", "==>"];
const BOTH_WAYS: [&str; 2] = ["<=>", "<==>"];

struct Line {
    sides: [Datum; 2],
    is_both_ways: bool,
    condition: Option<Datum>,
}

/// Each rule is named after its line.
pub fn import(text: &str, map: &Map) -> Result<Translation, TextError> {
    let mut translation = Translation::default();
    for (text, number) in sexp::normalized(text).lines().zip(1..) {
        // Rules come bare, or quoted as in Rust or JSON.
        let code = text.split(';').next().unwrap_or_default().replace('"', " ");
        let code = code.trim().trim_end_matches(',');
        if code.is_empty() || code.starts_with('#') || code.starts_with("//") {
            continue;
        }
        let expected = "expected `LEFT => RIGHT` or `LEFT <=> RIGHT`, and perhaps `if CONDITION`";
        let line =
            read(code).ok_or_else(|| Position { line: number, column: 1 }.error(expected))?;
        let name = format!("line-{number}");
        match forms(&name, &line, map) {
            Ok(forms) => {
                translation.count += forms.len();
                translation.text.extend(forms.into_iter().map(|form| form + "\n"));
            }
            Err(reason) => translation.left_out.push((name, reason)),
        }
    }
    Ok(translation)
}

fn read(code: &str) -> Option<Line> {
    let items = Datum::parse(code)?.items();
    let ([left, arrow, right], rest) = items.split_first_chunk()?;
    let condition = match rest {
        [] => None,
        [word, condition] if word.atom() == Some("if") => Some(condition.clone()),
        _ => return None,
    };
    let is_both_ways = BOTH_WAYS.contains(&arrow.atom()?);
    let sides = [left.clone(), right.clone()];
    (is_both_ways || FORWARD.contains(&arrow.atom()?)).then_some(Line {
        sides,
        is_both_ways,
        condition,
    })
}

/// The directions of a line that are rules here. An equality whose left side is only a variable,
/// as in `?a => (+ ?a 0)`, is turned round.
fn forms(name: &str, line: &Line, map: &Map) -> Result<Vec<String>, String> {
    let translate = |term: &Datum| map.translate(term, Toward::Ours, &|atom| leaf(atom, map.ty));
    let (left, right) = (translate(&line.sides[0])?, translate(&line.sides[1])?);
    let guards = line.condition.iter().map(translate).collect::<Result<Vec<_>, _>>()?;
    let guards: Vec<Datum> = guards.iter().flat_map(conjuncts).collect();
    let forward = form(name, [&left, &right], &guards, map);
    let is_wanted = line.is_both_ways || forward.is_err() && map.kind != Kind::OneWay;
    let reversed = format!("{name}-reversed");
    let backward = is_wanted.then(|| form(&reversed, [&right, &left], &guards, map));
    match (forward, backward) {
        (Err(_), Some(Err(reason))) if left.atom().is_some() => Err(reason),
        (Err(reason), None | Some(Err(_))) => Err(reason),
        (forward, backward) => Ok([forward].into_iter().chain(backward).flatten().collect()),
    }
}

/// A bare word is a variable, and a whole number among floats is a float.
fn leaf(atom: &str, ty: Option<Ty>) -> String {
    let is_literal = Ty::ALL.into_iter().any(|ty| rules::literal(atom, ty).is_some());
    if atom.starts_with(char::is_alphabetic) && !is_literal {
        format!("?{atom}")
    } else if ty.is_some_and(Ty::is_float) && atom.parse::<i64>().is_ok() {
        format!("{atom}.0")
    } else {
        atom.to_owned()
    }
}

fn conjuncts(condition: &Datum) -> Vec<Datum> {
    match condition.items().split_first() {
        Some((head, parts)) if head.atom() == Some("and") => {
            parts.iter().flat_map(conjuncts).collect()
        }
        _ => vec![condition.clone()],
    }
}

/// A `rule` form that reads back, or the reason why there is none.
fn form(
    name: &str,
    [left, right]: [&Datum; 2],
    guards: &[Datum],
    map: &Map,
) -> Result<String, String> {
    let kind = match map.kind {
        Kind::Equality => None,
        Kind::OneWay => Some(":one-way"),
        Kind::Real => Some(":real"),
    };
    let checked = |types: &[Datum]| {
        let (condition, typed) = (guards.first().map(|_| ":if"), types.first().map(|_| ":types"));
        let text =
            datum!("rule" name left right [kind] [condition] [guards] [typed] [types]).text();
        match RuleSet::parse("imported", &text) {
            Err(RuleError::Text { cause, .. }) => Err(cause.message),
            _ => Ok(text),
        }
    };
    // Where the operators make a variable a boolean, it stays one.
    let choices =
        map.ty.into_iter().flat_map(|ty| variables(left).into_iter().map(move |it| datum!(it ty)));
    checked(&Vec::from_iter(choices.filter(|choice| checked(std::slice::from_ref(choice)).is_ok())))
}
