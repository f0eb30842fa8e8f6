//! What the user promises about a shader's inputs and about the device: the `--assume` file.

mod read;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use crate::ir::{Bounds, Range, Ty};

/// Promises about values and about the device. A false one makes the output wrong.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assumptions {
    entries: Vec<Entry>,
    pub(crate) device: DeviceLimits,
}

/// Limits of the device. By default, only those that hold on every device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceLimits {
    pub min_subgroup_size: u32,
    pub max_subgroup_size: u32,
    pub max_workgroup_count: [u32; 3],
    pub max_workgroup_size: [u32; 3],
    pub max_workgroup_invocations: u32,
}

impl Default for DeviceLimits {
    fn default() -> Self {
        Self {
            min_subgroup_size: 1,
            max_subgroup_size: 128,
            max_workgroup_count: [u32::MAX; 3],
            max_workgroup_size: [u32::MAX; 3],
            max_workgroup_invocations: u32::MAX,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// An input of any stage.
    #[default]
    Input,
    /// An input of a vertex shader.
    Attribute,
    /// Part of a uniform, push constant or read-only storage block.
    Uniform,
    /// A texel.
    Texture,
    /// An input of a `.sx` shader, which stands for any of the others.
    Text,
}

/// A scalar that a shader reads from outside.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject<'a> {
    pub kind: Kind,
    /// Its dotted paths, without indices: `params.size` by variable and `Params.size` by block.
    pub paths: &'a [&'a str],
    pub location: Option<u32>,
    /// The descriptor set and the binding.
    pub binding: Option<(u32, u32)>,
    /// The byte offset of the block member that holds it.
    pub offset: Option<u32>,
    /// Its lane in a vector.
    pub component: u32,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    /// How reports refer to it.
    label: String,
    kind: Kind,
    name: Option<String>,
    location: Option<u32>,
    binding: Option<(u32, u32)>,
    offset: Option<u32>,
    component: Option<u32>,
    range: Option<[Number; 2]>,
    not_nan: bool,
    integral: bool,
}

/// An end of a range. A double cannot hold every 64-bit integer.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    fn as_float(self) -> f64 {
        match self {
            Number::Int(whole) => whole as f64,
            Number::Float(real) => real,
        }
    }

    fn as_int(self, round: fn(f64) -> f64) -> i128 {
        match self {
            Number::Int(whole) => whole.into(),
            Number::Float(real) => round(real) as i128,
        }
    }
}

impl Assumptions {
    /// A label for each entry about values, in the order of the file.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.label.as_str())
    }

    /// Promises `bounds` about the input at `location`.
    pub(crate) fn promise_input(&mut self, location: u32, bounds: &Bounds) {
        let whole = |end: u64| end.try_into().map_or(Number::Float(end as f64), Number::Int);
        self.entries.push(Entry {
            label: String::new(),
            kind: Kind::Input,
            name: None,
            location: Some(location),
            binding: None,
            offset: None,
            component: None,
            range: match bounds.range {
                Range::Any => None,
                Range::Unsigned(lo, hi) => Some([lo, hi].map(whole)),
                Range::Signed(lo, hi) => Some([lo, hi].map(Number::Int)),
                Range::Float(lo, hi) => Some([lo, hi].map(Number::Float)),
            },
            not_nan: bounds.not_nan,
            integral: bounds.integral,
        });
    }

    /// Adds what is promised about `subject`, of type `ty`, to `bounds`, and the labels of the
    /// entries that promise it to `matched`.
    pub(crate) fn apply(
        &self,
        subject: &Subject,
        ty: Ty,
        bounds: &mut Bounds,
        matched: &mut BTreeSet<String>,
    ) {
        for entry in self.entries.iter().filter(|entry| entry.describes(subject, ty)) {
            matched.insert(entry.label.clone());
            bounds.not_nan |= entry.not_nan;
            bounds.integral |= entry.integral;
            if let Some(range) = entry.range {
                bounds.range = intersection(bounds.range, range, ty);
            }
        }
    }
}

impl Entry {
    fn describes(&self, subject: &Subject, ty: Ty) -> bool {
        let is_kind = match (self.kind, subject.kind) {
            (Kind::Texture, _) if !ty.is_float() => false,
            (_, Kind::Text) | (Kind::Input, Kind::Attribute) => true,
            (own, other) => own == other,
        };
        let is_named = |name: &String| {
            let ends_in_name = |path: &&str| {
                path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            };
            subject.paths.iter().any(ends_in_name)
        };
        is_kind
            && ty != Ty::Bool
            && self.name.as_ref().is_none_or(is_named)
            && self.location.is_none_or(|location| subject.location == Some(location))
            && self.binding.is_none_or(|binding| subject.binding == Some(binding))
            && self.offset.is_none_or(|offset| subject.offset == Some(offset))
            && self.component.is_none_or(|component| subject.component == component)
    }
}

/// The part of `known` from `lo` to `hi`. An integer range is signed if it starts below zero.
fn intersection(known: Range, [lo, hi]: [Number; 2], ty: Ty) -> Range {
    if ty.is_float() {
        let (lo, hi) = (lo.as_float(), hi.as_float());
        return match known {
            Range::Float(a, b) => Range::Float(
                std::cmp::max_by(lo, a, f64::total_cmp),
                std::cmp::min_by(hi, b, f64::total_cmp),
            ),
            _ => Range::Float(lo, hi),
        };
    }
    let (lo, hi) = (lo.as_int(f64::ceil), hi.as_int(f64::floor));
    let signed_max = i128::from(ty.sign_bit() - 1);
    // Above the signed limit, the two readings name different bits.
    let (lo, hi) = match known {
        Range::Unsigned(a, b) if lo >= 0 || i128::from(b) <= signed_max => {
            (lo.max(a.into()), hi.min(b.into()))
        }
        Range::Signed(a, b) if lo < 0 || hi <= signed_max => (lo.max(a.into()), hi.min(b.into())),
        _ => (lo, hi),
    };
    match (u64::try_from(lo), hi) {
        (Ok(lo), 0..) => Range::Unsigned(lo, hi.min(ty.ones().into()) as u64),
        (Err(_), _) if lo < 0 && hi <= signed_max => {
            Range::Signed(lo.max(i64::MIN.into()) as i64, hi.max(i64::MIN.into()) as i64)
        }
        _ => known,
    }
}
