//! Reading an assumption file.

use serde::Deserialize;
use toml::Spanned;

use super::{Assumptions, DeviceLimits, Entry, Kind, Number};
use crate::sexp::{self, Position, TextError};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    input: Vec<Spanned<Table>>,
    attribute: Vec<Spanned<Table>>,
    uniform: Vec<Spanned<Table>>,
    texture: Vec<Spanned<Table>>,
    device: Option<Spanned<Device>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    name: Option<String>,
    location: Option<u32>,
    set: Option<u32>,
    binding: Option<u32>,
    offset: Option<u32>,
    component: Option<u32>,
    range: Option<Vec<Number>>,
    unorm: Option<bool>,
    not_nan: Option<bool>,
    integral: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Device {
    min_subgroup_size: Option<u32>,
    max_subgroup_size: Option<u32>,
    max_workgroup_count: Option<Vec<u32>>,
    max_workgroup_size: Option<Vec<u32>>,
    max_workgroup_invocations: Option<u32>,
}

impl Assumptions {
    /// Reads the text of an assumption file.
    pub fn parse(text: &str) -> Result<Self, TextError> {
        let text = sexp::normalized(text);
        let at = |offset: usize| Position::of_offset(&text, offset);
        let file: File = toml::from_str(&text).map_err(|error| {
            at(error.span().map_or(0, |span| span.start)).error(error.message().trim_end())
        })?;
        let groups = [
            (Kind::Input, "input", file.input),
            (Kind::Attribute, "attribute", file.attribute),
            (Kind::Uniform, "uniform", file.uniform),
            (Kind::Texture, "texture", file.texture),
        ];
        let mut tables: Vec<_> = groups
            .into_iter()
            .flat_map(|(kind, title, tables)| {
                tables.into_iter().map(move |table| (kind, title, table))
            })
            .collect();
        tables.sort_by_key(|(_, _, table)| table.span().start);
        let mut assumptions = Self::default();
        for (kind, title, table) in tables {
            let start = table.span().start;
            let entry = table.into_inner().into_entry(kind, title);
            let entry = entry.map_err(|cause| at(start).error(format!("this {title} {cause}")))?;
            assumptions.entries.push(entry);
        }
        if let Some(device) = file.device {
            let limits = device.get_ref().limits();
            assumptions.device = limits.map_err(|cause| at(device.span().start).error(cause))?;
        }
        Ok(assumptions)
    }
}

impl Table {
    fn into_entry(self, kind: Kind, title: &str) -> Result<Entry, &'static str> {
        self.check_selectors(kind)?;
        let range = match (self.range.as_deref(), self.unorm == Some(true)) {
            (Some(_), true) => return Err("has both `range` and `unorm`"),
            (None, true) => Some([Number::Int(0), Number::Int(1)]),
            (Some(&[lo, hi]), _) if lo.as_float() <= hi.as_float() => Some([lo, hi]),
            (Some(_), _) => return Err("needs a `range` of two numbers, the lower one first"),
            (None, false) => None,
        };
        let (not_nan, integral) =
            (self.not_nan.unwrap_or(range.is_some()), self.integral == Some(true));
        if range.is_none() && !not_nan && !integral {
            return Err("promises nothing: give it `range`, `unorm`, `not-nan` or `integral`");
        }
        let numbers = [
            ("location", self.location),
            ("set", self.set),
            ("binding", self.binding),
            ("offset", self.offset),
            ("component", self.component),
        ];
        let mut label = vec![title.to_owned()];
        label.extend(self.name.iter().map(|name| format!("`{name}`")));
        label.extend(
            numbers.iter().filter_map(|(key, number)| Some(format!("{key} {}", (*number)?))),
        );
        Ok(Entry {
            label: label.join(" "),
            kind,
            name: self.name,
            location: self.location,
            binding: self.binding.map(|binding| (self.set.unwrap_or(0), binding)),
            offset: self.offset,
            component: self.component,
            range,
            not_nan,
            integral,
        })
    }

    fn check_selectors(&self, kind: Kind) -> Result<(), &'static str> {
        let is_located = matches!(kind, Kind::Input | Kind::Attribute);
        let is_anonymous = self.name.as_deref().is_none_or(str::is_empty);
        let mistakes = [
            (
                is_located && self.set.or(self.binding).is_some(),
                "cannot have a `set` or a `binding`",
            ),
            (!is_located && self.location.is_some(), "cannot have a `location`"),
            (kind != Kind::Uniform && self.offset.is_some(), "cannot have an `offset`"),
            (self.set.is_some() && self.binding.is_none(), "has a `set` but no `binding`"),
            (
                is_anonymous && is_located && self.location.is_none(),
                "needs a `name` or a `location`",
            ),
            (
                is_anonymous && !is_located && self.binding.is_none(),
                "needs a `name` or a `binding`",
            ),
        ];
        mistakes.into_iter().find(|&(is_made, _)| is_made).map_or(Ok(()), |(_, cause)| Err(cause))
    }
}

impl Device {
    fn limits(&self) -> Result<DeviceLimits, &'static str> {
        let default = DeviceLimits::default();
        let per_axis = |given: &Option<Vec<u32>>, default| match given.as_deref() {
            None => Ok(default),
            Some(&[x, y, z]) if x.min(y).min(z) > 0 => Ok([x, y, z]),
            Some(_) => Err("workgroup counts and sizes are lists of three positive numbers"),
        };
        let limits = DeviceLimits {
            min_subgroup_size: self.min_subgroup_size.unwrap_or(default.min_subgroup_size),
            max_subgroup_size: self.max_subgroup_size.unwrap_or(default.max_subgroup_size),
            max_workgroup_count: per_axis(&self.max_workgroup_count, default.max_workgroup_count)?,
            max_workgroup_size: per_axis(&self.max_workgroup_size, default.max_workgroup_size)?,
            max_workgroup_invocations: self
                .max_workgroup_invocations
                .unwrap_or(default.max_workgroup_invocations),
        };
        let (min, max) = (limits.min_subgroup_size, limits.max_subgroup_size);
        if !min.is_power_of_two()
            || !max.is_power_of_two()
            || min > max
            || max > default.max_subgroup_size
        {
            return Err(
                "subgroup sizes are powers of two up to 128, the least not above the greatest",
            );
        }
        if limits.max_workgroup_invocations == 0 {
            return Err("`max-workgroup-invocations` must be positive");
        }
        Ok(limits)
    }
}
