//! S-expressions with comments and positions.
//!
//! `symbolic_expressions` builds the trees. It knows neither comments nor
//! positions and it recurses, so the text is scanned and checked first.

use symbolic_expressions as plain;

/// The deepest nesting of parentheses. Longer chains are written with `let`.
pub const MAX_DEPTH: usize = 200;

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
    Atom(String, Position),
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
}

impl std::fmt::Display for Sexp {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Atom(text, _) => out.write_str(text),
            Self::List(items, _) => {
                let items: Vec<String> = items.iter().map(Self::to_string).collect();
                write!(out, "({})", items.join(" "))
            }
        }
    }
}

/// `text` without a byte order mark, and with LF for every line ending.
pub fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Reads all top-level lists of `text`. A `;` starts a comment, and lines end with LF, CRLF or CR.
pub fn parse(text: &str) -> Result<Vec<Sexp>, TextError> {
    let mut forms = Vec::new();
    // The current form with plain spacing, and where each list and atom of it starts.
    let mut form = String::new();
    let mut starts = Vec::new();
    let mut open = Vec::new();
    let mut in_atom = false;
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (at, character) in lines.zip(1..).flat_map(significant_characters) {
        let was_in_atom = std::mem::take(&mut in_atom);
        match character {
            // The parser is slow, so it gets only the spaces that part atoms.
            _ if character.is_whitespace() => form.extend(was_in_atom.then_some(' ')),
            '(' if open.len() == MAX_DEPTH => {
                return Err(at.error(format!("nested deeper than the limit of {MAX_DEPTH}")));
            }
            '(' => {
                open.push(at);
                starts.push(at);
                form.push_str(if was_in_atom { " (" } else { "(" });
            }
            ')' => {
                let start = open.pop().ok_or_else(|| at.error("this `)` closes nothing"))?;
                form.truncate(form.trim_end_matches(' ').len());
                form.push(')');
                if open.is_empty() {
                    let tree = plain::parser::parse_str(&form);
                    let tree = tree.map_err(|error| start.error(error.to_string()))?;
                    forms.push(locate(tree, &mut starts.drain(..)));
                    form.clear();
                }
            }
            _ if character == '"' || character.is_control() => {
                return Err(at.error(format!("unexpected character {character:?}")));
            }
            _ if open.is_empty() => return Err(at.error("expected `(`")),
            _ => {
                starts.extend((!was_in_atom).then_some(at));
                form.push(character);
                in_atom = true;
            }
        }
    }
    open.pop().map_or(Ok(forms), |at| Err(at.error("this `(` is never closed")))
}

/// The characters of a line before its comment, and a space for its end.
fn significant_characters((text, line): (&str, usize)) -> impl Iterator<Item = (Position, char)> {
    let code = text.split_once(';').map_or(text, |(code, _)| code).chars().chain([' ']);
    code.zip(1..).map(move |(character, column)| (Position { line, column }, character))
}

fn locate(tree: plain::Sexp, starts: &mut impl Iterator<Item = Position>) -> Sexp {
    let at = starts.next().unwrap_or_default();
    match tree {
        plain::Sexp::String(text) => Sexp::Atom(text, at),
        plain::Sexp::List(items) => {
            Sexp::List(items.into_iter().map(|item| locate(item, starts)).collect(), at)
        }
        plain::Sexp::Empty => Sexp::List(Vec::new(), at),
    }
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
    fn errors_say_where() {
        let message = |text| parse(text).unwrap_err().to_string();
        assert_eq!(message("(a\n (b)"), "line 1, column 1: this `(` is never closed");
        assert_eq!(message("(a))"), "line 1, column 4: this `)` closes nothing");
        assert_eq!(message("\n x"), "line 2, column 2: expected `(`");
        assert!(message(&"(".repeat(100_000)).contains("limit of 200"));
    }
}
