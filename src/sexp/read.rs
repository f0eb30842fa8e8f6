//! Reading S-expressions, with comments and positions.
//!
//! egg's parser knows neither, and is too slow for the rules that every process reads.

use compact_str::CompactString;

use super::build::{Datum, MAX_DEPTH};

/// A place in a text, counted from one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A mistake in a text, and where it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {}, column {}: {message}", at.line, at.column)]
pub struct TextError {
    pub(crate) at: Position,
    pub(crate) message: String,
}

impl TextError {
    /// The line, counted from one.
    pub fn line(&self) -> usize {
        self.at.line
    }

    /// The column in characters, counted from one.
    pub fn column(&self) -> usize {
        self.at.column
    }
}

impl Position {
    /// The place of a byte of `text`.
    pub fn of_offset(text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let column = before.chars().rev().take_while(|&character| character != '\n').count();
        Self { line: before.matches('\n').count() + 1, column: column + 1 }
    }

    pub fn error(self, message: impl Into<String>) -> TextError {
        TextError { at: self, message: message.into() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sexp {
    Atom(CompactString, Position),
    List(Vec<Sexp>, Position),
}

impl Sexp {
    pub fn position(&self) -> Position {
        let (Self::Atom(_, at) | Self::List(_, at)) = self;
        *at
    }

    pub fn error(&self, message: impl Into<String>) -> TextError {
        self.position().error(message)
    }

    pub fn atom(&self) -> Option<&str> {
        match self {
            Self::Atom(text, _) => Some(text),
            Self::List(..) => None,
        }
    }

    /// The head and the rest of a list that starts with an atom.
    pub fn form(&self) -> Option<(&str, &[Sexp])> {
        let Self::List(items, _) = self else { return None };
        let (head, rest) = items.split_first()?;
        Some((head.atom()?, rest))
    }

    /// The same shape without positions, and with what `atom` makes of each atom.
    pub fn map(&self, atom: &impl Fn(&str, &Self) -> Datum) -> Datum {
        match self {
            Self::Atom(text, _) => atom(text, self),
            Self::List(items, _) => items.iter().map(|item| item.map(atom)).collect(),
        }
    }
}

impl std::fmt::Display for Sexp {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.map(&|text, _| Datum::of(text)).text())
    }
}

/// `text` without a byte order mark, and with LF for every line ending.
pub fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads all top-level lists of `text`. A `;` starts a comment, and lines end with LF, CRLF or CR.
pub fn parse(text: &str) -> Result<Vec<Sexp>, TextError> {
    // The finished forms, then the items so far of each open list.
    let mut items = Vec::new();
    // Where each open list starts, in the text and in `items`.
    let mut open: Vec<(Position, usize)> = Vec::new();
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (at, token) in lines.zip(1..).flat_map(tokens) {
        match token {
            "(" if open.len() == MAX_DEPTH => {
                return Err(at.error(format!("nested deeper than the limit of {MAX_DEPTH}")));
            }
            "(" => open.push((at, items.len())),
            ")" => {
                let (start, first) =
                    open.pop().ok_or_else(|| at.error("this `)` closes nothing"))?;
                let list = items.drain(first..).collect();
                items.push(Sexp::List(list, start));
            }
            "\u{fffd}" => return Err(at.error("this is not UTF-8 text; save the file as UTF-8")),
            _ if token.starts_with(is_forbidden) => {
                let character = token.chars().next().unwrap_or_default();
                return Err(at.error(format!("unexpected character {character:?}")));
            }
            _ if open.is_empty() => return Err(at.error("expected `(`")),
            _ => items.push(Sexp::Atom(token.into(), at)),
        }
    }
    open.pop().map_or(Ok(items), |(at, _)| Err(at.error("this `(` is never closed")))
}

/// The atoms of a line before its comment, and each other character that is not a space.
fn tokens((text, line): (&str, usize)) -> impl Iterator<Item = (Position, &str)> {
    let code = text.split_once(';').map_or(text, |(code, _)| code);
    let mut characters = code.char_indices().zip(1..).peekable();
    std::iter::from_fn(move || {
        let ((start, first), column) = characters.find(|((_, each), _)| !each.is_whitespace())?;
        if is_in_atom(first) {
            while characters.next_if(|&((_, each), _)| is_in_atom(each)).is_some() {}
        }
        let end = characters.peek().map_or(code.len(), |&((offset, _), _)| offset);
        Some((Position { line, column }, &code[start..end]))
    })
}

fn is_in_atom(character: char) -> bool {
    match character {
        '(' | ')' | '"' => false,
        '!'..='~' => true,
        _ => !character.is_whitespace() && !is_forbidden(character),
    }
}

fn is_forbidden(character: char) -> bool {
    matches!(character, '"' | char::REPLACEMENT_CHARACTER) || character.is_control()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_positions_through_comments_tabs_and_line_endings() {
        let forms = parse("\u{feff}; (\r\n(a\t( b () ) é)\r(c)").unwrap();
        assert_eq!(forms[0].to_string(), "(a (b ()) é)");
        let (_, rest) = forms[0].form().unwrap();
        assert_eq!(rest[1].position(), Position { line: 2, column: 13 });
        assert_eq!(forms[1].position(), Position { line: 3, column: 1 });
    }

    #[test]
    fn an_atom_ends_at_a_parenthesis_a_comment_or_any_space() {
        let forms = parse("(a(b)c;d)\né\u{a0}f\n)()").unwrap();
        let shown: Vec<String> = forms.iter().map(Sexp::to_string).collect();
        assert_eq!(shown, ["(a (b) c é f)", "()"]);
        let (_, rest) = forms[0].form().unwrap();
        assert_eq!(rest[3].position(), Position { line: 2, column: 3 });
    }

    #[test]
    fn errors_say_where() {
        let message = |text| parse(text).unwrap_err().to_string();
        assert_eq!(message("(a\n (b)"), "line 1, column 1: this `(` is never closed");
        assert_eq!(message("(a))"), "line 1, column 4: this `)` closes nothing");
        assert_eq!(message("\n x"), "line 2, column 2: expected `(`");
        assert_eq!(message("(é\"b)"), "line 1, column 3: unexpected character '\"'");
        assert_eq!(message("(a\0)"), "line 1, column 3: unexpected character '\\0'");
        assert!(message(&"(".repeat(100_000)).contains("limit of 200"));
    }
}
