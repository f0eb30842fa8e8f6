//! The value of each input in one run.

use rspirv::spirv::BuiltIn;

use super::hints::Hints;
use super::recipe::{Floats, Recipe};
use crate::check::cell::{Cell, Kind, Marks, Scalar, is_covered};
use crate::check::limits::Limits;
use crate::check::place::{Address, Place, Region, SLOT_BYTES};
use crate::check::random::{fraction, mix, pick};
use crate::preshader::{self, Preshader, SourceKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Integers {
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

/// What an integer is likely to be for.
#[derive(Clone, Copy)]
pub(super) enum Role {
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
    pub(super) recipe: Recipe,
    /// Of 256 floats, how many are zero.
    zeros: u64,
    pub(super) workgroup_size: [u32; 3],
    hints: &'a Hints,
    pub(super) limits: &'a Limits,
    /// In place of seeded values, the words at binding 0 and the index of the invocation.
    pub(super) given: Option<(&'a [u32], u64)>,
    /// The block that a preshader has filled.
    preshaded: Option<(Region, Vec<u32>)>,
}

impl<'a> Inputs<'a> {
    pub fn new(recipe: Recipe, size: [u32; 3], hints: &'a Hints, limits: &'a Limits) -> Self {
        let zeros = match recipe.floats {
            Floats::Sparse => [128, 208, 240, 256],
            _ => [0, 0, 4, 24],
        };
        let zeros = pick(mix(recipe.seed, 1), &zeros);
        let workgroup_size = size.map(|size| size.max(1));
        Self { recipe, zeros, workgroup_size, hints, limits, given: None, preshaded: None }
    }

    /// An invocation of a row that finds `words` at binding 0, zeros elsewhere, and no others.
    #[cfg(test)]
    pub fn alone(self, words: &'a [u32], invocation: u64) -> Self {
        Self { given: Some((words, invocation)), ..self }
    }

    /// Runs a preshader on these inputs. `specialized` has the constants that are not their defaults.
    pub fn preshade(&mut self, preshader: &Preshader, specialized: &[(Address, Scalar, u64)]) {
        let words = preshader.evaluate(|source, offset, ty| {
            let at = |region: Region| Address { place: Place::of(region), offset: offset.into() };
            let address = match preshader.sources()[source].kind {
                SourceKind::Uniform { set, binding } => at(Region::Uniform { set, binding }),
                SourceKind::PushConstants => at(Region::PushConstants),
                SourceKind::Specialization { id, default } => {
                    let given =
                        specialized.iter().find(|it| it.0 == at(Region::Specialization(id)));
                    return Ok(given.map_or(default, |given| given.2 as u32));
                }
            };
            let kind = match ty {
                preshader::Scalar::Float => Kind::Float,
                preshader::Scalar::Int => Kind::Signed,
                preshader::Scalar::Uint => Kind::Unsigned,
            };
            Ok(self.read(address, Scalar::new(kind, 32), 0).bits as u32)
        });
        let region = Region::Uniform { set: preshader.set(), binding: preshader.binding() };
        self.preshaded = words.ok().map(|words| (region, words));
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
        if let Some((_, words)) = self.preshaded.as_ref().filter(|block| block.0 == region) {
            return words
                .get(address.offset as usize / 4)
                .map_or(Cell::UNDEFINED, |&it| Cell::new(it.into()));
        }
        let name = name_of(address, era);
        let steered = self.recipe.steered_value(name).filter(|_| ty.is_float());
        let cell = match region {
            Region::Passed(_) => {
                let cell = steered.map_or_else(|| self.datum(name, ty), |value| covered(ty, value));
                return Cell { marks: cell.marks | Marks::RECEIVED, ..cell };
            }
            _ if steered.is_some() => covered(ty, steered.unwrap_or_default()),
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
    pub(super) fn style(&self, seed: u64, role: Role) -> Integers {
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

    pub(super) fn scalar(&self, name: u64, ty: Scalar, role: Role) -> Cell {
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

    pub(super) fn integer(&self, random: u64, ty: Scalar, style: Integers) -> u64 {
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

    pub(super) fn float(&self, random: u64, ty: Scalar) -> Cell {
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
            Floats::Vast | Floats::Offset | Floats::Close | Floats::Ones => {
                return covered(ty, self.harsh(random, share, sign));
            }
            _ => sign * (2.0 * share).max(1.0 / 1024.0),
        };
        Cell::new(ty.encode(value))
    }

    fn harsh(&self, random: u64, share: f64, sign: f64) -> f64 {
        let (common, more) = (mix(self.recipe.seed, 7), mix(random, 1));
        let binade = |random: u64, least: i32, most: i32| {
            libm::ldexp(1.0, least + (random % (most - least) as u64) as i32)
        };
        let sign = if common & 256 == 0 { sign } else { 1.0 };
        let is_plain = random & 1536 == 0;
        match self.recipe.floats {
            Floats::Offset if is_plain => sign * 2.0 * share,
            Floats::Offset => binade(common, 6, 23) * (1.0 + fraction(common)) + sign * 4.0 * share,
            Floats::Close => {
                let centre = binade(common, -8, 16) * (1.0 + fraction(common));
                let centre = if common & 512 == 0 { centre } else { 1.0 };
                centre * (1.0 + if is_plain { 0.0 } else { sign * share * binade(more, -23, -6) })
            }
            Floats::Ones if random & 512 == 0 => 1.0,
            Floats::Ones => sign * binade(more, -20, 8) * (1.0 + share),
            _ => sign * binade(more, -24, 24) * (1.0 + share),
        }
    }

    fn edge(&self, random: u64, ty: Scalar) -> u64 {
        if random & 2 == 0 && !self.hints.floats.is_empty() {
            return ty.encode(pick(random, &self.hints.floats));
        }
        let [one, infinity] = [1.0, f64::INFINITY].map(|value| ty.encode(value));
        let least_normal = ty.least_normal();
        let magnitudes = [0, 0, 1, least_normal, one - 1, one, one + 1, infinity - 1, infinity];
        let others = [ty.encode(f64::NAN), mix(random, 1), ty.encode(2147483648.0)];
        let magnitude =
            if random & 12 == 0 { pick(random, &others) } else { pick(random, &magnitudes) };
        (magnitude | ((random & 1) * ty.sign_bit())) & ty.mask()
    }
}

fn name_of(address: Address, era: u32) -> u64 {
    mix(u64::from(address.place.0) << 32 | u64::from(era), address.offset)
}

/// The name of an input that can be steered. Built-ins cannot, since they have ranges of their own.
pub fn lever(address: Address, ty: Scalar, era: u32) -> Option<u64> {
    let is_free = ty.is_float() && !matches!(address.place.region(), Region::BuiltIn(_));
    is_free.then(|| name_of(address, era))
}

fn covered(ty: Scalar, value: f64) -> Cell {
    Cell::marked(ty.encode(value), Marks::EXTREME.when(!is_covered(ty, value)))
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
