//! What the builder knows. A fact is filed under the block where it became true, and holds wherever that dominates.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::classfile::BasicType;
use crate::jit::ir::{BlockId, Place};
use crate::runtime::table;

/// How many entries for one key are worth testing.
const LOOK_BACK: usize = 6;

#[derive(Clone, Copy)]
struct Link {
    parent: BlockId,
    /// An ancestor further up, chosen so that climbing takes logarithmic time.
    skip: BlockId,
    depth: u32,
}

/// The dominator tree, which grows with the graph.
#[derive(Default)]
pub struct Dominators(Vec<Link>);

impl Dominators {
    /// Adds the next block; the first one names itself.
    pub fn add(&mut self, parent: BlockId) {
        let link = self.0.get(parent.index()).map_or(Link { parent, skip: parent, depth: 0 }, |above| {
            let middle = self.0[above.skip.index()];
            let is_even = above.depth - middle.depth == middle.depth - self.0[middle.skip.index()].depth;
            Link { parent, skip: if is_even { middle.skip } else { parent }, depth: above.depth + 1 }
        });
        self.0.push(link);
    }

    pub fn dominates(&self, upper: BlockId, mut lower: BlockId) -> bool {
        let depth = self.0[upper.index()].depth;
        while self.0[lower.index()].depth > depth {
            let link = self.0[lower.index()];
            lower = if self.0[link.skip.index()].depth >= depth { link.skip } else { link.parent };
        }
        lower == upper
    }

    pub fn common(&self, mut first: BlockId, second: BlockId) -> BlockId {
        while !self.dominates(first, second) {
            let link = self.0[first.index()];
            first = if self.dominates(link.skip, second) { link.parent } else { link.skip };
        }
        first
    }
}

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
            Place::Field(field) => 4 + table::hash(field.bits()) as usize % 28,
            _ => basic_type.size().trailing_zeros() as usize,
        };
        &mut self.0[index]
    }

    /// Keeps the versions on which two paths agree.
    pub fn meet(&mut self, other: &Self, fresh: Version) {
        self.0.iter_mut().zip(other.0).filter(|(own, other)| **own != *other).for_each(|(own, _)| *own = fresh);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dominance_agrees_with_walking_up_the_tree() {
        let (mut random, mut tree, mut parents) = (fastrand::Rng::with_seed(7), Dominators::default(), vec![0]);
        tree.add(BlockId(0));
        for block in 1..300u32 {
            parents.push(random.u32(block.saturating_sub(4)..block));
            tree.add(BlockId(parents[block as usize]));
        }
        let ancestors = |block: u32| {
            std::iter::successors(Some(block), |&block| (block != 0).then(|| parents[block as usize]))
                .collect::<Vec<_>>()
        };
        for _ in 0..2000 {
            let (first, second) = (random.u32(..300), random.u32(..300));
            let above_second = ancestors(second);
            let common = ancestors(first).into_iter().find(|block| above_second.contains(block));
            assert_eq!(tree.dominates(BlockId(first), BlockId(second)), above_second.contains(&first));
            assert_eq!(Some(tree.common(BlockId(first), BlockId(second)).0), common);
        }
    }
}
