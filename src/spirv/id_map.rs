//! A table by id that keeps neighbouring ids side by side.
//!
//! Instructions mostly read ids near their own. A hash table scatters those, and misses the cache
//! on each one in a large function; a plain vector would cost every function the module's bound.

use rustc_hash::FxHashMap;

/// A result id. Zero means none.
pub type Id = u32;

/// The ids that share a page.
const PAGE: Id = 32;

pub struct IdMap<T> {
    /// Where each page starts among the slots.
    pages: FxHashMap<Id, u32>,
    slots: Vec<Option<T>>,
    len: usize,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { pages: FxHashMap::default(), slots: Vec::new(), len: 0 }
    }
}

impl<T> IdMap<T> {
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, id: Id) -> Option<&T> {
        self.slots[self.slot(id)?].as_ref()
    }

    pub fn into_values(self) -> impl Iterator<Item = T> {
        self.slots.into_iter().flatten()
    }

    /// Returns the value that this one replaces.
    pub fn insert(&mut self, id: Id, value: T) -> Option<T> {
        let start = *self.pages.entry(id / PAGE).or_insert_with(|| {
            let start = self.slots.len();
            self.slots.resize_with(start + PAGE as usize, || None);
            start as u32
        });
        let old = self.slots[(start + id % PAGE) as usize].replace(value);
        self.len += usize::from(old.is_none());
        old
    }

    pub fn remove(&mut self, id: Id) -> Option<T> {
        let slot = self.slot(id)?;
        self.slots[slot].take().inspect(|_| self.len -= 1)
    }

    fn slot(&self, id: Id) -> Option<usize> {
        self.pages.get(&(id / PAGE)).map(|start| (start + id % PAGE) as usize)
    }
}

impl IdMap<Id> {
    /// Follows replacements from `id` to the last one. A cycle ends anywhere on it.
    pub fn resolve(&self, id: Id) -> Id {
        let chain = std::iter::successors(Some(id), |&id| self.get(id).copied());
        chain.take(self.len + 1).last().unwrap_or(id)
    }
}

impl<T> Extend<(Id, T)> for IdMap<T> {
    fn extend<I: IntoIterator<Item = (Id, T)>>(&mut self, entries: I) {
        for (id, value) in entries {
            self.insert(id, value);
        }
    }
}

impl<T> FromIterator<(Id, T)> for IdMap<T> {
    fn from_iter<I: IntoIterator<Item = (Id, T)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_as_a_hash_table_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ours, mut model) = (IdMap::default(), FxHashMap::default());
        for step in 0..20_000 {
            let id = [0, 1 << 22, Id::MAX - 199][random.usize(..3)] + random.u32(..200);
            match random.u8(..3) {
                0 => assert_eq!(ours.insert(id, step), model.insert(id, step)),
                1 => assert_eq!(ours.remove(id), model.remove(&id)),
                _ => assert_eq!(ours.get(id), model.get(&id)),
            }
            assert_eq!(ours.len, model.len());
        }
        assert_eq!(ours.into_values().sum::<i32>(), model.into_values().sum::<i32>());
    }

    #[test]
    fn replacements_are_followed_and_a_cycle_ends() {
        let replacements = IdMap::from_iter([(1, 40), (40, 3), (7, 8), (8, 7)]);
        assert_eq!([1, 40, 3].map(|id| replacements.resolve(id)), [3; 3]);
        assert!([7, 8].contains(&replacements.resolve(7)));
    }
}
