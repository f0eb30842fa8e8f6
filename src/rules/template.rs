//! `for` forms, which write one rule for a family of operations.

use std::borrow::Cow;
use std::sync::Arc;

use crate::sexp::{Datum, Position, Sexp, TextError};

/// The most rules that one file may expand to.
const MAX_RULES: usize = 20_000;
/// The most placeholders around one rule.
const MAX_PLACEHOLDERS: usize = 32;

/// What each `$placeholder` stands for.
type Row = Arc<[(Arc<str>, Arc<str>)]>;

/// A `rule` form, with the values of the placeholders around it.
#[derive(Clone, Debug)]
pub struct Template {
    pub form: Arc<Sexp>,
    row: Row,
}

impl Template {
    /// An atom with its placeholders replaced. Each ends at a `-` or a `:`.
    pub fn fill<'a>(&'a self, atom: &'a str, at: &Sexp) -> Result<Cow<'a, str>, TextError> {
        if !atom.contains('$') {
            return Ok(atom.into());
        }
        let mut filled = String::with_capacity(2 * atom.len());
        for piece in atom.split_inclusive(['-', ':']) {
            let word = piece.trim_end_matches(['-', ':']);
            match self.row.iter().rfind(|(name, _)| **name == *word) {
                Some((_, value)) => filled.extend([value, &piece[word.len()..]]),
                None if word.contains('$') => {
                    return Err(at.error(format!("no `for` around this rule has `{word}`")));
                }
                None => filled.push_str(piece),
            }
        }
        Ok(filled.into())
    }

    /// A part of the form as text, with its placeholders replaced.
    pub fn show(&self, part: &Sexp) -> String {
        part.map(&|atom, at| Datum::of(self.fill(atom, at).unwrap_or(atom.into()))).text()
    }
}

/// One template for each `rule` form and each row of the `for` forms around it.
pub fn expand(forms: Vec<Sexp>) -> Result<Vec<Template>, TextError> {
    let mut templates = Vec::new();
    forms.into_iter().try_for_each(|form| expand_into(form, &[Row::default()], &mut templates))?;
    Ok(templates)
}

fn expand_into(form: Sexp, rows: &[Row], templates: &mut Vec<Template>) -> Result<(), TextError> {
    let at = form.position();
    match form.form() {
        Some(("rule", _)) => {
            check_count(templates.len() + rows.len(), at)?;
            let form = Arc::new(form);
            templates
                .extend(rows.iter().map(|row| Template { form: form.clone(), row: row.clone() }));
            Ok(())
        }
        Some(("for", [names, Sexp::List(table, _), ..])) => {
            check_count(rows.len() * table.len(), at)?;
            let rows = extend_rows(rows, names, table)?;
            let Sexp::List(items, _) = form else { return Ok(()) };
            items.into_iter().skip(3).try_for_each(|form| expand_into(form, &rows, templates))
        }
        _ => Err(at.error("expected `(rule NAME LEFT RIGHT ...)` or `(for NAMES (ROWS) RULES)`")),
    }
}

fn check_count(count: usize, at: Position) -> Result<(), TextError> {
    let too_many = || at.error(format!("a file may expand to at most {MAX_RULES} rules"));
    (count <= MAX_RULES).then_some(()).ok_or_else(too_many)
}

fn extend_rows(outer: &[Row], header: &Sexp, table: &[Sexp]) -> Result<Vec<Row>, TextError> {
    let names = words(header)?;
    if names.iter().any(|name| !name.starts_with('$') || name.contains(['-', ':'])) {
        return Err(header.error("a placeholder starts with `$` and has no `-` or `:`"));
    }
    if outer.first().map_or(0, |row| row.len()) + names.len() > MAX_PLACEHOLDERS {
        return Err(header.error(format!("a rule has at most {MAX_PLACEHOLDERS} placeholders")));
    }
    let mut rows = Vec::new();
    for row in table {
        let values = words(row)?;
        if values.len() != names.len() {
            return Err(row.error(format!("expected one word for each of `{header}`")));
        }
        let added = || names.iter().cloned().zip(values.iter().cloned());
        rows.extend(outer.iter().map(|row| row.iter().cloned().chain(added()).collect::<Row>()));
    }
    Ok(rows)
}

/// One atom, or a list of atoms.
fn words(form: &Sexp) -> Result<Vec<Arc<str>>, TextError> {
    let items = match form {
        Sexp::List(items, _) => items,
        Sexp::Atom(..) => std::slice::from_ref(form),
    };
    let word =
        |item: &Sexp| item.atom().map(Arc::from).ok_or_else(|| item.error("expected a word"));
    items.iter().map(word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sexp;

    /// A copy in each row would let a small file take hundreds of megabytes.
    #[test]
    fn rows_share_the_words_of_an_outer_for() {
        let word = "w".repeat(1000);
        let text = format!("(for $outer ({word}) (for $inner (a b) (rule $inner ?x ?x)))");
        let templates = expand(sexp::parse(&text).unwrap()).unwrap();
        let [first, second] = [0, 1].map(|index| &templates[index].row[0].1);
        assert_eq!(**first, word);
        assert_eq!(first.as_ptr(), second.as_ptr());
    }
}
