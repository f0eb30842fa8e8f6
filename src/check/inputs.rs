//! Seeded inputs. Each is a function of the run and of its address, never of who reads it when.

use rspirv::spirv::BuiltIn;
use rustc_hash::FxHashMap;

use super::cell::{Cell, Kind, Marks, Scalar, fraction, is_ordinary, mix};
use super::limits::Limits;
use super::place::{Address, Place, Region, SLOT_BYTES};
use crate::spirv::{Module, Op};

/// What the original suggests as inputs: its own constants are the values that it tests for.
#[derive(Default)]
pub struct Hints {
    integers: Vec<u64>,
    floats: Vec<f64>,
    /// Whether it reads words as floats.
    has_punned_floats: bool,
}

impl Hints {
    pub fn of(module: &Module) -> Self {
        let mut hints = Self::default();
        let mut float_widths = FxHashMap::default();
        for inst in &module.globals {
            let bits = u64::from(inst.word(0)) | u64::from(inst.word(1)) << 32;
            match (inst.op, float_widths.get(&inst.ty)) {
                (Op::TypeFloat, _) => _ = float_widths.insert(inst.id, inst.word(0) as u8),
                (Op::TypeVector, _) if float_widths.contains_key(&inst.word(0)) => {
                    float_widths.insert(inst.id, 0);
                }
                (Op::Constant, Some(&width)) => {
                    hints.floats.push(Scalar::new(Kind::Float, width).decode(bits));
                }
                (Op::Constant, None) => hints.integers.push(bits),
                _ => {}
            }
        }
        for inst in module.functions.iter().flat_map(|function| function.insts()) {
            hints.has_punned_floats |=
                inst.op == Op::Bitcast && float_widths.contains_key(&inst.ty);
            if inst.op == Op::Switch {
                hints.integers.extend(inst.words_from(2).step_by(2).map(u64::from));
            }
        }
        hints
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Floats {
    /// From 0 to 1, like colours and texture coordinates.
    Unit,
    /// From -2 to 2.
    Signed,
    /// Magnitudes from 2^-10 to 2^10, of either sign or positive.
    Wide { is_signed: bool },
    /// Small multiples of a quarter, which make comparisons tie.
    Round,
    /// Also NaN, infinities, subnormals and the shader's own constants.
    Edges,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Integers {
    /// From the first number to the second, favouring the low end.
    Between(u64, u64),
    /// Small multiples of a power of two, like sizes and strides.
    Aligned,
    /// Small, or near one of the shader's own constants.
    Hinted,
    /// Also negative, or near a power of two.
    Edges,
    Random,
    /// The bits of floats, half of the time.
    Punned,
}

/// What decides the inputs of a run: a seed, and for some inputs the seeds of variations.
#[derive(Clone, Copy)]
pub struct Recipe {
    seed: u64,
    floats: Floats,
    /// The latest first. Zero is none.
    variations: [u64; 6],
}

impl Recipe {
    pub fn fresh(seed: u64, run: u64) -> Self {
        use Floats::{Edges, Round, Signed, Unit, Wide};
        let (signed, positive) = (Wide { is_signed: true }, Wide { is_signed: false });
        let floats = [Unit, Signed, signed, Unit, positive, Signed, Round, Edges];
        Self {
            seed: mix(seed, run),
            floats: floats[run as usize % floats.len()],
            variations: [0; 6],
        }
    }

    /// The same inputs, but for some.
    pub fn varied(mut self, run: u64) -> Self {
        if self.variations.contains(&0) {
            self.variations.rotate_right(1);
        }
        self.variations[0] = mix(self.seed, run) | 1;
        self
    }

    /// Whether the tolerance for floats covers this run.
    pub fn is_ordinary(&self) -> bool {
        self.floats != Floats::Edges
    }

    /// The seed in charge of the input that `name` stands for.
    fn seed_of(&self, name: u64) -> u64 {
        let mut variations = self.variations.iter().take_while(|&&seed| seed != 0);
        // Each variation redraws a half, a quarter, an eighth or a sixteenth of the inputs.
        *variations
            .find(|&&seed| mix(!seed, name) >> (63 - (seed >> 62)) == 0)
            .unwrap_or(&self.seed)
    }
}

/// What an integer is likely to be for.
#[derive(Clone, Copy)]
enum Role {
    /// A uniform or an attribute.
    Parameter,
    /// The contents of a buffer or an image.
    Datum,
    /// A built-in.
    Index,
}

/// The inputs of one run.
#[derive(Clone)]
pub struct Inputs<'a> {
    recipe: Recipe,
    /// Of 256 floats, how many are zero.
    zeros: u64,
    workgroup_size: [u32; 3],
    hints: &'a Hints,
    limits: &'a Limits,
    /// In place of seeded values, the words at binding 0 and the index of the invocation.
    given: Option<(&'a [u32], u64)>,
}

fn pick<T: Copy>(random: u64, choices: &[T]) -> T {
    choices[(random >> 32) as usize % choices.len()]
}

impl<'a> Inputs<'a> {
    pub fn new(recipe: Recipe, size: [u32; 3], hints: &'a Hints, limits: &'a Limits) -> Self {
        let (zeros, workgroup_size) =
            (pick(mix(recipe.seed, 1), &[0, 0, 4, 24]), size.map(|size| size.max(1)));
        Self { recipe, zeros, workgroup_size, hints, limits, given: None }
    }

    /// An invocation of a row that finds `words` at binding 0, zeros elsewhere, and no others.
    #[cfg(test)]
    pub fn alone(self, words: &'a [u32], invocation: u64) -> Self {
        Self { given: Some((words, invocation)), ..self }
    }

    pub fn is_alone(&self) -> bool {
        self.given.is_some()
    }

    /// The random number behind the texture or other function that `name` stands for.
    pub fn random(&self, name: u64) -> u64 {
        mix(self.recipe.seed_of(name), name)
    }

    /// What memory holds at `address`, after others have had `era` chances to write it.
    pub fn read(&self, address: Address, ty: Scalar, era: u32) -> Cell {
        let region = address.place.region();
        if let Some((words, _)) = self.given
            && !matches!(region, Region::BuiltIn(_))
        {
            let is_given = region == Region::Storage { set: 0, binding: 0 };
            let word = words.get(address.offset as usize / 4).filter(|_| is_given);
            return Cell::new(word.map_or(0, |&word| u64::from(word) & ty.mask()));
        }
        let name = u64::from(address.place.0) << 32 | u64::from(era);
        let name = mix(name, address.offset);
        let cell = match region {
            _ if ty.kind == Kind::Handle => return Cell::new(address.place.handle(address.offset)),
            Region::BuiltIn(number) => match BuiltIn::from_u32(number) {
                Some(which) => self.built_in(which, address.offset / SLOT_BYTES, ty, name),
                None => self.scalar(name, ty, Role::Index),
            },
            Region::Storage { .. } | Region::Shared(_) | Region::Addressed => self.datum(name, ty),
            _ => self.scalar(name, ty, Role::Parameter),
        };
        self.limits.confine(address, ty, cell, mix(cell.bits, name))
    }

    /// A value such as a buffer or an image could hold.
    pub fn datum(&self, name: u64, ty: Scalar) -> Cell {
        self.scalar(name, ty, Role::Datum)
    }

    /// A channel of a texture, which in some runs is blank or full.
    pub fn texel(&self, key: u64, wave: f64) -> f64 {
        match key & 255 {
            roll if roll < self.zeros => 0.0,
            roll if roll < 2 * self.zeros => 1.0,
            _ if self.recipe.floats == (Floats::Wide { is_signed: false }) => wave * 4.0,
            _ => wave,
        }
    }

    /// `texel`, kept within what is promised about that channel of the image.
    pub fn confine_texel(&self, image: &Cell, channel: usize, ty: Scalar, texel: Cell) -> Cell {
        let address =
            Address { place: Place::of_handle(image.bits), offset: channel as u64 * SLOT_BYTES };
        self.limits.confine(address, ty, texel, mix(self.recipe.seed, address.offset))
    }

    /// The integers of one role and one seed are all of a style.
    fn style(&self, seed: u64, role: Role) -> Integers {
        use Integers::{Aligned, Between, Edges, Hinted, Punned, Random};
        let words = if self.hints.has_punned_floats { Punned } else { Random };
        let small = [Between(0, 1), Between(0, 3), Between(1, 4), Between(0, 16), Between(1, 16)];
        let random = mix(seed, role as u64 + 2);
        match role {
            Role::Parameter if random & 3 == 0 || random & 7 == 1 => pick(random, &small),
            Role::Parameter => pick(
                random,
                &[Between(8, 80), Between(1, 600), Aligned, Aligned, Hinted, Hinted, Edges],
            ),
            Role::Datum => pick(
                random,
                &[Between(0, 3), Between(0, 40), Hinted, Edges, Random, Random, words, words],
            ),
            Role::Index if random & 15 == 0 => Random,
            Role::Index => Between(0, pick(random, &[0, 1, 3, 7, 40, 1024])),
        }
    }

    fn scalar(&self, name: u64, ty: Scalar, role: Role) -> Cell {
        let seed = self.recipe.seed_of(name);
        let random = mix(seed, name);
        match ty.kind {
            Kind::Float => self.float(random, ty),
            Kind::Bool => Cell::new(random >> 63),
            Kind::Pointer | Kind::Handle => Cell::new(random >> 24 << 8),
            Kind::Signed | Kind::Unsigned => {
                let bits = self.integer(random, ty, self.style(seed, role)) & ty.mask();
                Cell::marked(bits, Marks::LARGE.when(bits > 1024))
            }
        }
    }

    fn integer(&self, random: u64, ty: Scalar, style: Integers) -> u64 {
        let (roll, more) = (random & 15, mix(random, 1));
        let between = |low: u64, high: u64| {
            let share = fraction(more) * if roll & 1 == 0 { 1.0 } else { fraction(more << 24) };
            low + (share * (high - low + 1) as f64) as u64
        };
        let near = |bits: u64| bits.wrapping_add_signed(pick(random << 16, &[0, 0, 0, 1, -1]));
        match style {
            Integers::Between(low, high) => between(low, high),
            Integers::Aligned if roll < 10 => between(1, 3) << (more % 11),
            Integers::Hinted if roll < 10 && !self.hints.integers.is_empty() => {
                near(pick(more, &self.hints.integers))
            }
            Integers::Edges if roll < 2 => near(pick(more, &[0, ty.sign_bit(), ty.mask()])),
            Integers::Edges if roll < 5 => near(1 << (more % u64::from(ty.width))),
            Integers::Edges if roll < 8 => between(1, 40).wrapping_neg(),
            Integers::Edges if roll < 9 => more,
            Integers::Random => more,
            Integers::Punned if roll < 12 && ty.width > 8 => {
                self.float(more, Scalar::new(Kind::Float, ty.width)).bits
            }
            _ => between(0, 9),
        }
    }

    fn float(&self, random: u64, ty: Scalar) -> Cell {
        let share = fraction(random);
        let sign = if random & 256 == 0 { 1.0 } else { -1.0 };
        let value = match self.recipe.floats {
            _ if random & 255 < self.zeros => 0.0,
            Floats::Unit => share.max(1.0 / 1024.0),
            Floats::Wide { is_signed } => {
                let binade = (1u32 << (mix(random, 1) % 20)) as f64 / 1024.0;
                binade * (1.0 + share) * if is_signed { sign } else { 1.0 }
            }
            Floats::Round if random & 1536 != 0 => {
                pick(random, &[0.0, 0.25, 0.5, 0.75, 1.0, 1.0, 2.0, 3.0, 4.0, -1.0, -0.5])
            }
            Floats::Edges if random & 1536 == 0 => {
                return Cell::marked(self.edge(mix(random, 1), ty), Marks::EXTREME);
            }
            _ => sign * (2.0 * share).max(1.0 / 1024.0),
        };
        Cell::new(ty.encode(value))
    }

    fn edge(&self, random: u64, ty: Scalar) -> u64 {
        if random & 2 == 0 && !self.hints.floats.is_empty() {
            return ty.encode(pick(random, &self.hints.floats));
        }
        let [one, infinity] = [1.0, f64::INFINITY].map(|value| ty.encode(value));
        let least_normal = infinity & infinity.wrapping_neg();
        let magnitudes = [0, 0, 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity];
        let others = [ty.encode(f64::NAN), mix(random, 1), ty.encode(2147483648.0)];
        let magnitude =
            if random & 12 == 0 { pick(random, &others) } else { pick(random, &magnitudes) };
        (magnitude | ((random & 1) * ty.sign_bit())) & ty.mask()
    }

    /// An index below `count`, the same whichever built-in it goes into.
    fn index(&self, name: BuiltIn, lane: u64, count: u64) -> u64 {
        if let Some((_, invocation)) = self.given {
            return if (name, lane) == (BuiltIn::LocalInvocationId, 0) { invocation } else { 0 };
        }
        let name = (name as u64) << 8 | lane;
        let random = self.random(name);
        match (self.style(self.recipe.seed_of(name), Role::Index), random & 7) {
            (Integers::Random, 0 | 1) => count - 1,
            (style, _) => self.integer(random >> 3, Scalar::WORD, style) % count,
        }
    }

    fn built_in(&self, name: BuiltIn, lane: u64, ty: Scalar, input: u64) -> Cell {
        use BuiltIn::*;
        let random = self.random(input);
        let size = |lane: u64| u64::from(self.workgroup_size[lane as usize % 3]);
        let local = |lane| self.index(LocalInvocationId, lane, size(lane));
        let flat = || local(0).wrapping_add(size(0).wrapping_mul(local(1) + size(1) * local(2)));
        let device = &self.limits.device;
        let most_groups = |lane| u64::from(device.max_workgroup_count[lane as usize % 3].max(1));
        // A workgroup's id has no bound, but the global id must not wrap.
        let group =
            |lane| self.index(WorkgroupId, lane, most_groups(lane).min((1 << 32) / size(lane)));
        let subgroup_size = pick(mix(self.recipe.seed, 6), &[1, 4, 8, 16, 32, 32, 32, 64, 64, 128])
            .min(device.max_subgroup_size)
            .max(device.min_subgroup_size);
        let subgroup_size = u64::from(subgroup_size.max(1));
        let bits = match name {
            _ if ty.is_float() => return self.position(name, lane, ty, random),
            LocalInvocationId => local(lane),
            LocalInvocationIndex => flat(),
            WorkgroupSize => size(lane),
            WorkgroupId => group(lane),
            GlobalInvocationId => group(lane) * size(lane) + local(lane),
            NumWorkgroups => group(lane).saturating_add(1 + random % 4).min(most_groups(lane)),
            SubgroupSize => subgroup_size,
            SubgroupLocalInvocationId => flat() % subgroup_size,
            SubgroupId => flat() / subgroup_size,
            NumSubgroups => (size(0) * size(1)).wrapping_mul(size(2)).div_ceil(subgroup_size),
            HelperInvocation => 0,
            InvocationId => self.index(name, lane, size(0)),
            SampleId | ViewIndex => self.index(name, lane, 4),
            _ => return self.scalar(input, ty, Role::Index),
        };
        Cell::marked(bits & ty.mask(), Marks::LARGE.when(bits > 1 << 20))
    }

    fn position(&self, name: BuiltIn, lane: u64, ty: Scalar, random: u64) -> Cell {
        let value = match (name, lane) {
            (BuiltIn::FragCoord, 0 | 1) => self.index(name, lane, 1024) as f64 + 0.5,
            (
                BuiltIn::FragCoord
                | BuiltIn::PointCoord
                | BuiltIn::SamplePosition
                | BuiltIn::TessCoord,
                _,
            ) => fraction(random),
            _ => return self.float(random, ty),
        };
        Cell::marked(ty.encode(value), Marks::EXTREME.when(!is_ordinary(value)))
    }
}

/// A value for the specialization constant `number`: its default, one near it, or a small one.
pub fn specialize(seed: u64, number: u32, ty: Scalar, default: u64) -> u64 {
    let random = mix(seed, number.into());
    let bits = match ty.kind {
        _ if random & 3 == 0 => default,
        Kind::Bool => random >> 63,
        Kind::Float => ty.encode(pick(random, &[2.0, 2.0, -2.0]) * (fraction(random << 32) + 0.01)),
        _ if random & 3 == 1 => pick(random, &[default / 2, default.wrapping_mul(2), default ^ 1]),
        _ => pick(random, &[1, 1, 2, 2, 3, 4, 4, 8, 16, 32]),
    };
    bits & ty.mask()
}
