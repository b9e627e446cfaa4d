//! The holes in a range of addresses that is handed out from its start.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Neighbouring holes are joined.
#[derive(Default)]
pub struct FreeList {
    ends_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl FreeList {
    pub const fn new() -> Self {
        Self { ends_by_start: BTreeMap::new(), sizes_and_starts: BTreeSet::new(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds a hole, and gives the one that it has become part of.
    pub fn give(&mut self, mut hole: Range<usize>) -> Range<usize> {
        if let Some((&start, _)) =
            self.ends_by_start.range(..hole.start).next_back().filter(|(_, end)| **end == hole.start)
        {
            self.remove(start);
            hole.start = start;
        }
        hole.end = self.remove(hole.end).unwrap_or(hole.end);
        self.ends_by_start.insert(hole.start, hole.end);
        self.sizes_and_starts.insert((hole.len(), hole.start));
        self.bytes += hole.len();
        hole
    }

    /// The start of `size` bytes of the smallest hole that has them.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(_, start) = self.sizes_and_starts.range((size, 0)..).next()?;
        let rest = start + size..self.remove(start)?;
        if !rest.is_empty() {
            self.give(rest);
        }
        Some(start)
    }

    fn remove(&mut self, start: usize) -> Option<usize> {
        let end = self.ends_by_start.remove(&start)?;
        self.sizes_and_starts.remove(&(end - start, start));
        self.bytes -= end - start;
        Some(end)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn holes_are_joined_and_the_best_fit_is_split() {
        let mut list = super::FreeList::new();
        assert_eq!([0..10, 20..30, 50..55, 10..20].map(|hole| list.give(hole)), [0..10, 20..30, 50..55, 0..30]);
        assert_eq!([4, 31, 25, 5, 2].map(|size| list.take(size)), [Some(50), None, Some(0), Some(25), None]);
        assert_eq!(list.bytes(), 1);
    }
}
