//! The functions of another language's module, as one text.

use rustc_hash::FxHashMap;

use super::expression::is_literal;
use super::print::print;
use super::{Names, Shader};
use crate::ir::{Function, Value};
use crate::sexp::datum;

/// Each function comes with the source's names for its values. A text has one entry, so several
/// functions become the cases of a switch.
pub fn print_lifted(functions: Vec<(Function, Vec<(Value, String)>)>) -> String {
    let (count, mut text) = (functions.len(), String::new());
    if count != 1 {
        let cases = (1..count).map(|index| datum!(index {format!("f{index}.block.0")}));
        text += "(input function i32 :constant)\n";
        text.extend(
            (count > 0).then(|| datum!("switch" "function" "f0.block.0" [cases]).text() + "\n"),
        );
    }
    for (index, (function, mut given)) in functions.into_iter().enumerate() {
        let prefix = if count == 1 { String::new() } else { format!("f{index}.") };
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        given.sort();
        let name = |(value, name): (Value, String)| {
            let name = prefix.clone() + &readable(&name);
            // A variable has a value for each assignment.
            match *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => (name, value),
                count => (format!("{name}#{count}"), value),
            }
        };
        let values = given.into_iter().map(name).collect();
        text += if count == 1 { "" } else { "\n" };
        text += &print(&Shader { function, names: Names { values, prefix, ..Names::default() } });
    }
    text
}

/// A name that the reader takes for one.
fn readable(name: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "_.[]".contains(character);
    let name = name.replace(|character| !is_plain(character), "_");
    if name.is_empty() || is_literal(&name) { format!("_{name}") } else { name }
}
