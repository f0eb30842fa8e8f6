//! Names for what lies outside a shader. They do not depend on ids, so two modules share them.

use std::fmt;

use rspirv::spirv::{BuiltIn, StorageClass};

/// A [`Region`], packed to fit in a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Memory that is reached by address.
    Addressed,
    /// A uniform block, an image or a sampler.
    Uniform {
        set: u32,
        binding: u32,
    },
    Storage {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// A workgroup variable, by its position among them.
    Shared(u32),
    /// An input or output. The component counts from 4 for a second blend source, and from 8
    /// for a patch.
    Location {
        location: u32,
        component: u32,
    },
    BuiltIn(u32),
    Specialization(u32),
    /// What one stage passes to another, such as a payload, by its storage class.
    Passed(u32),
    /// A block of built-in inputs. Offsets name the member, until [`Address::new`] resolves them.
    BuiltInBlock,
}

/// How far apart the elements of an array of descriptors or of built-in blocks are taken to lie.
pub const DESCRIPTOR_STRIDE: u64 = 1 << 40;
/// A member of a block of built-ins lies at this times its number.
pub const BUILT_IN_STRIDE: u64 = 1 << 24;

const LOW_BITS: u32 = 18;
const TAG_SHIFT: u32 = 28;

impl Place {
    pub const ADDRESSED: Self = Self(0);

    pub fn of(region: Region) -> Self {
        let (tag, high, low) = match region {
            Region::Addressed => (0, 0, 0),
            Region::Uniform { set, binding } => (1, set, binding),
            Region::Storage { set, binding } => (2, set, binding),
            Region::PushConstants => (3, 0, 0),
            Region::Shared(number) => (4, 0, number),
            Region::Location { location, component } => (5, location, component),
            Region::BuiltIn(number) => (6, 0, number),
            Region::Specialization(number) => (7, 0, number),
            Region::Passed(storage) => (8, 0, storage),
            Region::BuiltInBlock => (9, 0, 0),
        };
        Self(tag << TAG_SHIFT | (high << LOW_BITS ^ low) & ((1 << TAG_SHIFT) - 1))
    }

    /// The bits of the image or sampler that lies at `offset` here.
    pub fn handle(self, offset: u64) -> u64 {
        u64::from(self.0) << 32 | (offset / DESCRIPTOR_STRIDE) & u64::from(u32::MAX)
    }

    pub fn of_handle(bits: u64) -> Self {
        Self((bits >> 32) as u32)
    }

    pub fn region(self) -> Region {
        let number = self.0 & ((1 << TAG_SHIFT) - 1);
        let (high, low) = (number >> LOW_BITS, number & ((1 << LOW_BITS) - 1));
        match self.0 >> TAG_SHIFT {
            1 => Region::Uniform { set: high, binding: low },
            2 => Region::Storage { set: high, binding: low },
            3 => Region::PushConstants,
            4 => Region::Shared(number),
            5 => Region::Location { location: high, component: low },
            6 => Region::BuiltIn(number),
            7 => Region::Specialization(number),
            8 => Region::Passed(number),
            9 => Region::BuiltInBlock,
            _ => Region::Addressed,
        }
    }
}

/// One scalar of a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub place: Place,
    /// In bytes. Memory without a declared layout gives each scalar [`SLOT_BYTES`].
    pub offset: u64,
}

pub const SLOT_BYTES: u64 = 8;

impl Address {
    pub fn new(place: Place, offset: u64) -> Self {
        if place.region() != Region::BuiltInBlock {
            return Self { place, offset };
        }
        let number = offset % DESCRIPTOR_STRIDE / BUILT_IN_STRIDE;
        let place = Place::of(Region::BuiltIn(number as u32));
        Self { place, offset: offset - number * BUILT_IN_STRIDE }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (offset, slot) = (self.offset, self.offset / SLOT_BYTES);
        match self.place.region() {
            Region::Addressed => write!(out, "address {offset:#x}"),
            Region::Uniform { set, binding } | Region::Storage { set, binding } => {
                write!(out, "set {set} binding {binding}")?;
                if offset >= DESCRIPTOR_STRIDE {
                    write!(out, " element {}", offset / DESCRIPTOR_STRIDE)?;
                }
                write!(out, " byte {}", offset % DESCRIPTOR_STRIDE)
            }
            Region::PushConstants => write!(out, "push constant byte {offset}"),
            Region::Shared(number) => write!(out, "workgroup variable {number} [{slot}]"),
            Region::Location { location, component } => {
                let patch = if component < 8 { "" } else { "patch " };
                write!(out, "{patch}location {location} [{}]", slot + u64::from(component % 8))
            }
            Region::BuiltIn(number) => {
                match BuiltIn::from_u32(number) {
                    Some(name) => write!(out, "{name:?}")?,
                    None => write!(out, "built-in {number}")?,
                }
                if offset >= DESCRIPTOR_STRIDE {
                    write!(out, " of vertex {}", offset / DESCRIPTOR_STRIDE)?;
                }
                write!(out, " [{}]", offset % DESCRIPTOR_STRIDE / SLOT_BYTES)
            }
            Region::BuiltInBlock => write!(out, "a block of built-ins"),
            Region::Passed(storage) => match StorageClass::from_u32(storage) {
                Some(StorageClass::ShaderRecordBufferKHR) => {
                    write!(out, "shader record byte {offset}")
                }
                Some(name) => write!(out, "{name:?} [{slot}]"),
                None => write!(out, "storage class {storage} [{slot}]"),
            },
            Region::Specialization(number) => write!(out, "specialization constant {number}"),
        }
    }
}
