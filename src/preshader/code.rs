//! A preshader as source code. Names from the shader pass through [`identifier`] or [`remark`].

use std::collections::BTreeSet;

use super::ops::HostOp;
use super::program::{Preshader, Source, SourceKind, Step};

/// The helpers of one version of the manifest are the same in every header, so several can meet.
const C_PREFIX: &str = "satura1_";

impl Preshader {
    /// A C99 header, which is also C++. Its function is `preshader_` and then `name`.
    pub fn to_c(&self, name: &str) -> String {
        let name = format!("preshader_{}", identifier(name));
        let upper = name.to_uppercase();
        let mut text =
            format!("/* Written by satura. */\n\n#pragma once\n\n{}", include_str!("prelude.h"));
        for op in self.operations() {
            let parameters = listed(op.parameters().iter().map(|it| format!("uint32_t {it}")));
            let (name, body) = (op.name(), op.in_c());
            let guard = format!("SATURA1_{}", name.to_uppercase());
            text += &format!(
                "#ifndef {guard}\n#define {guard}\n\
                 static inline uint32_t ${name}({parameters}) {{ return (uint32_t)({body}); }}\n#endif\n"
            );
        }
        let (set, binding, size) = (self.set(), self.binding(), self.size());
        text += &format!(
            "\n#define {upper}_SET {set}u\n#define {upper}_BINDING {binding}u\n#define {upper}_SIZE {size}u\n\n\
             /* Writes the {size} bytes of `block`.\n{} */\n",
            self.legend(" *")
        );
        let sources = self.parameters().into_iter().map(|it| format!("const void *{it}"));
        text += &format!(
            "static inline void {name}({}) {{\n",
            listed(sources.chain(["void *block".into()]))
        );
        for (at, value, note) in
            self.statements(|source, offset| format!("$read({source}, {offset}u)"), "$", "u")
        {
            let note = note.map(|note| format!(" /* {note} */")).unwrap_or_default();
            text += &format!("    const uint32_t v{at} = {value};{note}\n");
        }
        text += &format!("    const uint32_t words[{}] = {{{}}};\n", size / 4, self.words());
        (text + "    memcpy(block, words, sizeof words);\n}\n").replace('$', C_PREFIX)
    }

    /// A Rust module, whose function is `run`.
    pub fn to_rust(&self) -> String {
        let (set, binding, size) = (self.set(), self.binding(), self.size());
        let sources = listed(self.parameters().into_iter().map(|it| format!("{it}: &[u8]")));
        let mut text = format!(
            "// Written by satura.\n\n\
             /// The descriptor set of the block.\npub const SET: u32 = {set};\n\
             /// Its binding.\npub const BINDING: u32 = {binding};\n\
             /// Its size in bytes.\npub const SIZE: usize = {size};\n\n\
             /// The bytes of the block, or `None` if a source is too short.\n///\n{}\
             #[allow(dead_code, non_snake_case, clippy::all, clippy::pedantic)]\n\
             pub fn run({sources}) -> Option<[u8; SIZE]> {{\n",
            self.legend("///")
        );
        let helpers = include_str!("words.rs").lines().filter(|line| !line.is_empty());
        text.extend(helpers.map(|line| format!("    {}\n", line.trim_start_matches("pub "))));
        text += "    fn read(source: &[u8], at: usize) -> Option<u32> {\n        \
                 source.get(at..at + 4).map(|b| u32::from_ne_bytes([b[0], b[1], b[2], b[3]]))\n    }\n";
        for op in self.operations() {
            let parameters = listed(op.parameters().iter().map(|it| format!("{it}: u32")));
            text += &format!(
                "    fn {}({parameters}) -> u32 {{\n        {}\n    }}\n",
                op.name(),
                op.in_rust()
            );
        }
        for (at, value, note) in
            self.statements(|source, offset| format!("read({source}, {offset})?"), "", "")
        {
            let note = note.map(|note| format!(" // {note}")).unwrap_or_default();
            text += &format!("    let v{at}: u32 = {value};{note}\n");
        }
        text + &format!(
            "    let mut block = [0; SIZE];\n    \
             for (bytes, word) in block.chunks_mut(4).zip([{}].iter()) {{\n        \
             bytes.copy_from_slice(&word.to_ne_bytes());\n    }}\n    Some(block)\n}}\n",
            self.words()
        )
    }

    fn operations(&self) -> BTreeSet<HostOp> {
        let op = |step: &Step| if let Step::Apply { op, .. } = step { Some(*op) } else { None };
        self.program.iter().filter_map(op).collect()
    }

    fn parameters(&self) -> Vec<String> {
        let name = |(at, source): (usize, &Source)| format!("in{at}_{}", identifier(&source.name));
        self.sources.iter().enumerate().map(name).collect()
    }

    /// A line of comment on each parameter.
    fn legend(&self, start: &str) -> String {
        let line = |(name, source): (String, &Source)| {
            let what = match source.kind {
                SourceKind::Uniform { set, binding } => {
                    format!("the uniform block at set {set}, binding {binding}")
                }
                SourceKind::PushConstants => "the push constants".to_owned(),
                SourceKind::Specialization { id, default } => {
                    format!("specialization constant {id}, whose default has the bits {default:#x}")
                }
            };
            format!("{start} - `{name}`: the first {} bytes of {what}\n", source.size)
        };
        self.parameters().into_iter().zip(&self.sources).map(line).collect()
    }

    /// The number, the expression and the remark of each step.
    fn statements(
        &self,
        read: impl Fn(&str, u32) -> String,
        prefix: &str,
        suffix: &str,
    ) -> Vec<(usize, String, Option<String>)> {
        let parameters = self.parameters();
        let statement = |(at, step): (usize, &Step)| match step {
            Step::Read { source, offset, name, .. } => {
                (at, read(&parameters[*source], *offset), Some(remark(name)))
            }
            Step::Constant { bits } => (at, format!("{bits:#x}{suffix}"), None),
            Step::Apply { op, args } => {
                let args = listed(args.iter().map(|arg| format!("v{arg}")));
                (at, format!("{prefix}{}({args})", op.name()), None)
            }
        };
        self.program.iter().enumerate().map(statement).collect()
    }

    fn words(&self) -> String {
        listed(self.members.iter().map(|member| format!("v{}", member.step)))
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

fn identifier(name: &str) -> String {
    remark(name).replace(['.', '[', ']'], "_")
}

fn remark(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && !".[]".contains(c), "_")
}
