//! Two files of any format, compared by the interpreter.

use std::error::Error;
use std::path::Path;

use super::format::Format;
use super::manifest::read_manifest;
use super::shader::compile;
use super::tree::Pair;
use crate::assume::Assumptions;
use crate::check::{self, Report, Settings, Verdict};
use crate::ir::{Def, Function, Range, Source};
use crate::preshader::{Preshader, PreshaderOptions};
use crate::spirv::{self, Interface, Module};
use crate::wgsl::WgslOptions;
use crate::{files, text};

enum Code {
    Spirv(Module),
    Text(Box<text::Shader>),
}

/// An error names the file that could not be read.
pub fn check_pair(pair: &Pair, settings: &Settings, wgsl: &WgslOptions) -> Result<Report, String> {
    let ((old, old_bytes), (new, new_bytes)) = (read(&pair.old, wgsl)?, read(&pair.new, wgsl)?);
    let report = match (old, new) {
        (Code::Spirv(old), Code::Spirv(new)) => {
            let is_its_own = |it: &Preshader| {
                let place = PreshaderOptions::new(it.set(), it.binding());
                new.has_binding(place) && !old.has_binding(place)
            };
            let preshader = read_manifest(&pair.new)?.filter(is_its_own);
            check::check(&old, &new, &Settings { preshader, ..settings.clone() })
        }
        (Code::Text(old), Code::Text(new)) => check_text(*old, &new, settings),
        _ => return Err(format!("{}: .sx text is compared only with .sx", pair.new.display())),
    };
    Ok(Report { identical: old_bytes == new_bytes, ..report })
}

fn read(path: &Path, wgsl: &WgslOptions) -> Result<(Code, Vec<u8>), String> {
    let bytes = files::read(path).map_err(|error| error.to_string())?;
    let decode = || -> Result<Code, Box<dyn Error>> {
        Ok(match Format::of(path, &bytes) {
            Format::Sx => Code::Text(text::parse(&files::decode_text(&bytes))?.into()),
            format => Code::Spirv(Module::from_bytes(&compile(format, &bytes, wgsl)?.0)?),
        })
    };
    Ok((decode().map_err(|error| format!("{}: {error}", path.display()))?, bytes))
}

/// Both become modules in which one name has one location, and the original's ranges are promises.
fn check_text(mut old: text::Shader, new: &text::Shader, settings: &Settings) -> Report {
    if has_inner_promises(&old.function) {
        let reason = "a promise about a phi or a subgroup operation cannot be kept by inputs";
        let reason = Some(reason.to_owned());
        return Report { verdict: Verdict::NotJudged, reason, ..Report::default() };
    }
    old.assume(&settings.assumptions, &mut Default::default());
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    let [old_interface, new_interface] = [&old, new].map(|shader| {
        let mut interface = Interface::default();
        // A leaf's first name is its own.
        for (name, value) in &shader.names.values {
            let Def::Leaf(id) = shader.function[*value] else { continue };
            let Source::Opaque(operands) = &shader.function.leaves[id.index()].source else {
                continue;
            };
            interface.inputs.entry(*value).or_insert_with(|| {
                for (index, &operand) in operands.iter().enumerate() {
                    let label = format!("operand {index} of {name}");
                    interface.outputs.insert(operand, location(&mut outputs, &label));
                }
                location(&mut inputs, name)
            });
        }
        for (&used, name) in &shader.names.outputs {
            interface.outputs.insert(used, location(&mut outputs, name));
        }
        interface
    });
    let mut assumptions = Assumptions::default();
    for (&value, &location) in &old_interface.inputs {
        if let Some(leaf) = old.function.as_leaf(value) {
            assumptions.promise_input(location, &leaf.bounds);
        }
    }
    let mut report = check::check(
        &spirv::standalone(&old.function, &old_interface),
        &spirv::standalone(&new.function, &new_interface),
        &Settings { assumptions, ..settings.clone() },
    );
    if let Some(difference) = &mut report.difference {
        rename(&mut difference.mismatch.place, &outputs);
        difference.inputs.iter_mut().for_each(|input| rename(&mut input.place, &inputs));
    }
    report
}

fn has_inner_promises(function: &Function) -> bool {
    let mut inner = function.leaves.iter().filter(|leaf| !leaf.inputs().is_empty());
    inner.any(|leaf| leaf.bounds.range != Range::Any || leaf.bounds.not_nan || leaf.bounds.integral)
}

/// The position of `name`, which is added if it is new.
fn location(names: &mut Vec<String>, name: &str) -> u32 {
    names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.to_owned());
        names.len() - 1
    }) as u32
}

/// Turns `location 2 [0]` back into the name that the text has for it.
fn rename(place: &mut String, names: &[String]) {
    let number = place.split("location ").nth(1).and_then(|rest| rest.split(' ').next());
    if let Some(name) = number.and_then(|number| names.get(number.parse::<usize>().ok()?)) {
        place.clone_from(name);
    }
}
