//! Just enough of WGSL's syntax to size a source up before naga reads it.

/// A word, a number or one other character.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub start: usize,
    pub text: &'a str,
}

/// The tokens of `source`, without its comments.
pub fn tokens(source: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = source;
    std::iter::from_fn(move || {
        rest = skip_blanks(rest);
        let first = rest.chars().next()?;
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '.' && first.is_numeric();
        let length = rest.find(|c| !is_part(c)).unwrap_or(rest.len()).max(first.len_utf8());
        let token = Token { start: source.len() - rest.len(), text: &rest[..length] };
        rest = &rest[length..];
        Some(token)
    })
}

fn skip_blanks(mut text: &str) -> &str {
    let is_line_break = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut open_comments = 0;
    loop {
        let mut chars = text.chars();
        (text, open_comments) = match (chars.next(), chars.clone().next(), open_comments) {
            (Some('/'), Some('*'), open) => (&text[2..], open + 1),
            (Some('*'), Some('/'), open @ 1..) => (&text[2..], open - 1),
            (Some('/'), Some('/'), 0) => (text.trim_start_matches(|c| !is_line_break(c)), 0),
            (Some(c), _, open) if open > 0 || c.is_whitespace() => (chars.as_str(), open),
            _ => return text,
        };
    }
}

/// How far naga may have to recurse.
#[derive(Default)]
pub struct Extent {
    /// The most links on one path down the syntax tree. A link is an operator, a bracket or an
    /// `else`, so `a + b + c` is two deep, and a list is as deep as its deepest item.
    pub depth: usize,
    /// Where that depth is reached.
    pub deepest_at: usize,
    /// Those at module scope, each of which may refer to the next.
    pub declarations: usize,
}

/// The inside of one pair of brackets.
#[derive(Default)]
struct Level {
    /// Of the current item or statement: its own links, and the depth of its deepest bracket.
    links: usize,
    inner: usize,
    deepest: usize,
}

impl Extent {
    pub fn of(source: &str) -> Self {
        let (mut extent, mut level, mut outer) = (Self::default(), Level::default(), Vec::new());
        let mut tokens = tokens(source).peekable();
        while let Some(Token { start, text }) = tokens.next() {
            match text {
                "(" | "[" | "{" => {
                    level.links += 1;
                    outer.push(std::mem::take(&mut level));
                }
                ")" | "]" | "}" => {
                    let inside = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                    level.inner = level.inner.max(inside.deepest);
                }
                _ => level.links += usize::from(text == "else" || "+-*/%&|^<>!~.".contains(text)),
            }
            level.deepest = level.deepest.max(level.links + level.inner);
            if level.deepest + outer.len() > extent.depth {
                (extent.depth, extent.deepest_at) = (level.deepest + outer.len(), start);
            }
            let is_last_arm = text == "}" && tokens.peek().is_none_or(|next| next.text != "else");
            if matches!(text, "," | ";") || is_last_arm {
                (level.links, level.inner) = (0, 0);
                extent.declarations += usize::from(outer.is_empty());
            }
        }
        extent
    }
}

#[cfg(test)]
mod tests {
    use super::Extent;

    #[test]
    fn only_chains_and_nesting_are_deep() {
        let depth = |item: &str| Extent::of(&format!("fn f() {{ {} }}", item.repeat(1000))).depth;
        for flat in ["x = a + b;", "-1.5,", "if a < b { x = 1; }", "// a + b\n", "/* /* */ + */"] {
            assert!(depth(flat) < 10, "{flat}");
        }
        for chain in ["a + ", "f(a, b) * ", "a + /* ; */", "if a { x = 1; } else ", "(", ".xy"] {
            assert!(depth(chain) >= 1000, "{chain}");
        }
    }
}
