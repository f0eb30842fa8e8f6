//! No source files import each other in a circle.
//!
//! A path counts against the file that defines what it names, so re-exports are followed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fancy_regex::Regex;

use crate::common::repository;

/// Paths are absolute, as in `crate::ir::op`.
struct Crate {
    /// For each module, the names that its `use` items bind, and their paths.
    imports: BTreeMap<String, BTreeMap<String, String>>,
    /// For each module, the paths that its code spells out.
    mentions: BTreeMap<String, BTreeSet<String>>,
}

/// The paths of a `use` tree.
fn leaves(tree: &str) -> Vec<String> {
    let (mut prefixes, mut path, mut found) = (Vec::new(), String::new(), Vec::new());
    for c in tree.chars().chain([',']) {
        if c == '{' {
            prefixes.push(std::mem::take(&mut path).trim().to_owned());
        } else if c == ',' || c == '}' {
            found.extend((!path.trim().is_empty()).then(|| prefixes.concat() + path.trim()));
            path.clear();
            prefixes.truncate(prefixes.len() - usize::from(c == '}'));
        } else {
            path.push(c);
        }
    }
    found
}

impl Crate {
    fn read(sources: impl IntoIterator<Item = (String, String)>) -> Self {
        let ignored =
            Regex::new(r#"//.*|"[^"\n]*"|\bmod \w+;|#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)"#);
        let (ignored, uses) = (ignored.unwrap(), Regex::new(r"\buse ([\w:]+[^;]*);").unwrap());
        let paths = Regex::new(r"\.?\w+(?:::\w+)*").unwrap();
        let (mut imports, mut mentions) = (BTreeMap::new(), BTreeMap::new());
        for (module, text) in sources {
            let code = ignored.replace_all(&text, "");
            let trees = uses.captures_iter(&*code).flat_map(|item| leaves(&item.unwrap()[1]));
            let bind = |leaf: String| {
                let (path, name) = leaf.split_once(" as ").unwrap_or((&leaf, &leaf));
                let [path, name] = [path, name].map(|path| path.trim_end_matches("::self"));
                (name.rsplit("::").next().unwrap().to_owned(), path.to_owned())
            };
            imports.insert(module.clone(), trees.map(bind).collect());
            let body = uses.replace_all(&code, "");
            let spelled = paths.find_iter(&*body).map(|path| path.unwrap().as_str().to_owned());
            mentions.insert(module, spelled.collect());
        }
        Self { imports, mentions }
    }

    /// The module that defines the item that `path` names within `module`, if it is ours.
    fn definer(&self, module: &str, path: &str) -> Option<String> {
        let (head, rest) = path.split_once("::").unwrap_or((path, ""));
        let child = format!("{module}::{head}");
        match (head, self.imports[module].get(head)) {
            // As in `pub(crate)`.
            ("crate" | "super", _) if rest.is_empty() => None,
            ("crate", _) => self.definer("crate", rest),
            ("super", _) => self.definer(module.rsplit_once("::")?.0, rest),
            _ if !rest.is_empty() && self.imports.contains_key(&child) => {
                self.definer(&child, rest)
            }
            (_, Some(target)) => {
                let first = target.split("::").next()?;
                let is_ours = matches!(first, "crate" | "super")
                    || self.imports.contains_key(&format!("{module}::{first}"));
                let whole = if rest.is_empty() { target } else { &format!("{target}::{rest}") };
                is_ours.then(|| self.definer(module, whole))?
            }
            // A module's bare name is most likely a variable's.
            _ => (!self.imports.contains_key(&child)).then(|| module.to_owned()),
        }
    }

    /// Each set of modules that all reach each other.
    fn circles(&self) -> BTreeSet<Vec<String>> {
        let needs = |(module, paths): (&String, &BTreeSet<String>)| {
            let definers = paths.iter().filter_map(|path| self.definer(module, path));
            (module.clone(), definers.filter(|definer| definer != module).collect())
        };
        let needs: BTreeMap<String, BTreeSet<String>> = self.mentions.iter().map(needs).collect();
        let reach = |start| {
            let (mut seen, mut stack) = (BTreeSet::new(), vec![start]);
            while let Some(module) = stack.pop() {
                stack.extend(needs[module].iter().filter(|&next| seen.insert(next)));
            }
            (start, seen)
        };
        let reach: BTreeMap<&String, BTreeSet<&String>> = needs.keys().map(reach).collect();
        let circle = |(module, reached): (&&String, &BTreeSet<&String>)| {
            reached.iter().copied().filter(|other| reach[other].contains(module)).cloned().collect()
        };
        reach.iter().map(circle).filter(|circle: &Vec<String>| !circle.is_empty()).collect()
    }
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let circles = |b: &str| {
        let a = "use super::{Second as Other, b::{self}};\npub struct First(Other);";
        let root = "mod a;\nmod b;\npub use a::First;\npub use b::Second;";
        let files = [("crate", root), ("crate::a", a), ("crate::b", b)];
        Crate::read(files.map(|(module, text)| (module.into(), text.into()))).circles()
    };
    assert!(circles("// crate::First\npub struct Second;").is_empty());
    let found = Vec::from_iter(circles("pub struct Second(Box<crate::First>);"));
    assert_eq!(found, [["crate::a", "crate::b"]]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let sources = files.filter(|path| path.extension() == Some("rs".as_ref())).map(|path| {
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        let parts = name.iter().map(|part| part.to_str().unwrap());
        let parts =
            ["crate"].into_iter().chain(parts.filter(|part| !["mod", "lib"].contains(part)));
        (Vec::from_iter(parts).join("::"), fs::read_to_string(path).unwrap())
    });
    let circles = Crate::read(sources).circles();
    assert!(circles.is_empty(), "{circles:#?}");
}
