//! What the builder knows. A fact is filed under the block where it became true, and holds wherever that dominates.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::classfile::BasicType;
use crate::jit::ir::{BlockId, Dominators, Place, element_family};
use crate::runtime::table;

/// How many entries for one key are worth testing.
const LOOK_BACK: usize = 6;

pub struct Facts<K, V>(FxHashMap<K, SmallVec<[(BlockId, V); 1]>>);

impl<K, V> Default for Facts<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V: Copy> Facts<K, V> {
    pub fn add(&mut self, block: BlockId, key: K, fact: V) {
        self.0.entry(key).or_default().push((block, fact));
    }

    /// The facts that hold in `block`, newest first.
    pub fn all<'a>(&'a self, tree: &'a Dominators, block: BlockId, key: &K) -> impl Iterator<Item = V> + use<'a, K, V> {
        let entries = self.0.get(key).into_iter().flat_map(|entries| entries.iter().rev().take(LOOK_BACK));
        entries.filter(move |(since, _)| tree.dominates(*since, block)).map(|&(_, fact)| fact)
    }
}

/// A number for the contents of some part of memory. Two loads of one place in the same version give the same value.
pub type Version = u32;

/// The version of what never changes.
pub const IMMUTABLE: Version = 0;

/// The versions of memory on one path. Places that share a part may be taken to overlap.
#[derive(Clone, Copy)]
pub struct Memory([Version; 32]);

impl Memory {
    pub fn all(version: Version) -> Self {
        Self([version; 32])
    }

    pub fn part(&mut self, place: Place, basic_type: BasicType) -> &mut Version {
        let index = match place {
            Place::Field(field) => 8 + table::hash(field.bits()) as usize % 24,
            _ => element_family(basic_type),
        };
        &mut self.0[index]
    }

    /// Keeps the versions on which two paths agree.
    pub fn meet(&mut self, other: &Self, fresh: Version) {
        self.0.iter_mut().zip(other.0).filter(|(own, other)| **own != *other).for_each(|(own, _)| *own = fresh);
    }
}
