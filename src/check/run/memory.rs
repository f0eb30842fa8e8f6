//! Outside memory: seeded contents, under whatever the shader has written.

use rustc_hash::FxHashMap;

use crate::check::cell::{Cell, Marks, Scalar};
use crate::check::place::Address;

/// What was written to eight aligned bytes.
#[derive(Default)]
struct Chunk {
    bytes: [u8; 8],
    marks: [Marks; 8],
    /// When each byte was written, or zero.
    eras: [u32; 8],
    /// [`Cell::aside`] of the float that starts at each even byte.
    asides: [[u64; 2]; 4],
    /// The type that was last written from each even byte.
    types: [Option<Scalar>; 4],
}

#[derive(Default)]
pub struct Memory {
    chunks: FxHashMap<Address, Chunk>,
}

/// The address of the chunk, and the bytes of it that a scalar takes.
fn locate(address: Address, ty: Scalar) -> (Address, std::ops::Range<usize>) {
    let first = (address.offset % 8) as usize;
    let chunk = Address { offset: address.offset & !7, ..address };
    (chunk, first..(first + ty.bytes() as usize).min(8))
}

impl Memory {
    pub fn clear(&mut self) {
        self.chunks.clear();
    }

    /// `era` counts from one.
    pub fn write(&mut self, address: Address, ty: Scalar, cell: &Cell, era: u32) {
        let (key, range) = locate(address, ty);
        let chunk = self.chunks.entry(key).or_default();
        chunk.asides[range.start / 2] = cell.aside;
        chunk.types[range.start / 2] = Some(ty);
        chunk.marks[range.clone()].fill(cell.marks.without(Marks::SOME_VALUE).detached());
        chunk.eras[range.clone()].fill(era);
        chunk.bytes[range.clone()].copy_from_slice(&cell.bits.to_le_bytes()[..range.len()]);
    }

    /// Lays what was written in era `since` or later over the `seeded` value.
    pub fn read(
        &self,
        address: Address,
        ty: Scalar,
        since: u32,
        seeded: impl FnOnce() -> Cell,
    ) -> Cell {
        let (key, range) = locate(address, ty);
        let Some(chunk) = self.chunks.get(&key) else { return seeded() };
        let is_written = |at: &usize| chunk.eras[*at] >= since.max(1);
        let is_whole = range.clone().all(|at| is_written(&at));
        let mut cell = if is_whole { Cell::new(0) } else { seeded() };
        let mut bytes = cell.bits.to_le_bytes();
        for at in range.clone().filter(is_written) {
            bytes[at - range.start] = chunk.bytes[at];
            cell.marks |= chunk.marks[at];
        }
        cell.bits = u64::from_le_bytes(bytes) & ty.mask();
        if is_whole && chunk.types[range.start / 2] == Some(ty) {
            cell.aside = chunk.asides[range.start / 2];
        } else if cell.marks.has(Marks::SHADOWED) {
            // The bits of a rearranged float, read as something else.
            cell.marks = cell.marks.without(Marks::SHADOWED) | Marks::FREE;
        }
        cell
    }
}
