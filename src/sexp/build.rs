//! S-expressions to print: terms, rules and SMT-LIB.

use std::fmt::Display;

use symbolic_expressions::{Sexp, parser};

/// The deepest nesting of parentheses. Longer chains are written with `let`.
pub const MAX_DEPTH: usize = 200;

/// An S-expression without positions.
#[derive(Clone, Debug, PartialEq)]
pub struct Datum(Sexp);

impl Datum {
    pub fn of(item: impl Item) -> Self {
        item.into_datum()
    }

    /// Reads the items of `text` as one list, with the parser that egg uses.
    /// `None` unless the parentheses pair up, within the limit on nesting.
    pub fn parse(text: &str) -> Option<Self> {
        let step = |depth: usize, character| match character {
            '(' => Some(depth + 1).filter(|&depth| depth <= MAX_DEPTH),
            ')' => depth.checked_sub(1),
            _ => Some(depth),
        };
        (text.chars().try_fold(0, step)? == 0).then_some(())?;
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        parser::parse_str(&format!("({words})")).ok().map(Self)
    }

    pub fn atom(&self) -> Option<&str> {
        self.0.string().ok().map(String::as_str)
    }

    /// Those of a list, and none for an atom.
    pub fn items(&self) -> Vec<Self> {
        self.0.list().into_iter().flatten().cloned().map(Self).collect()
    }

    /// On one line. `Sexp` itself would put a name such as `%12` in quotes, which no reader takes.
    pub fn text(&self) -> String {
        fn spell(sexp: &Sexp) -> String {
            match sexp {
                Sexp::List(items) => {
                    format!("({})", Vec::from_iter(items.iter().map(spell)).join(" "))
                }
                atom => atom.s().unwrap_or_default(),
            }
        }
        spell(&self.0)
    }
}

impl<T: Item> FromIterator<T> for Datum {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Sexp::List(items.into_iter().map(|item| item.into_datum().0).collect()))
    }
}

/// What a list can hold: a datum, or anything that prints, as an atom.
pub trait Item {
    fn into_datum(self) -> Datum;
}

impl<T: Display> Item for T {
    fn into_datum(self) -> Datum {
        Datum(Sexp::String(self.to_string()))
    }
}

impl Item for Datum {
    fn into_datum(self) -> Datum {
        self
    }
}

impl Item for &Datum {
    fn into_datum(self) -> Datum {
        self.clone()
    }
}

/// A list. `datum!("+" x ("-" {y + 1}) [rest])` has a literal, a variable, an inner list with a
/// Rust expression, and each item of `rest`.
macro_rules! datum {
    (@items ($($inner:tt)*)) => { [$crate::sexp::datum!($($inner)*)] };
    (@items [$items:expr]) => { IntoIterator::into_iter($items).map($crate::sexp::Datum::of) };
    (@items {$item:expr}) => { [$crate::sexp::Datum::of($item)] };
    (@items $item:tt) => { [$crate::sexp::Datum::of($item.to_owned())] };
    ($($item:tt)*) => {
        std::iter::empty::<$crate::sexp::Datum>()
            $(.chain($crate::sexp::datum!(@items $item)))*
            .collect::<$crate::sexp::Datum>()
    };
}
pub(crate) use datum;

#[cfg(test)]
mod tests {
    #[test]
    fn lists_nest_and_splice_and_names_stay_bare() {
        let (x, y) = (datum!("f" "%1" ()), 2);
        let built = datum!("+" x ("-" {y + 1}) [["a{", "b}"]] [None::<u8>]);
        assert_eq!(built.text(), "(+ (f %1 ()) (- 3) a{ b})");
    }
}
