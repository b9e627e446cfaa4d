//! Side tables: an integer for each fixed-size block of the heap, resident only where it is used.

use std::ops::{Index, IndexMut, Range};
use std::{io, marker::PhantomData, slice};

use crate::os::memory::Mapping;

/// Types for which all-zero bytes are a value.
pub trait Entry: Copy {}
impl Entry for u8 {}
impl Entry for u32 {}
impl Entry for u64 {}

/// An entry, at first zero, for each block of `1 << SHIFT` bytes. It is indexed by any address in the block.
pub struct SideTable<T, const SHIFT: usize> {
    memory: Mapping,
    first_address: usize,
    entry: PhantomData<T>,
}

impl<T: Entry, const SHIFT: usize> SideTable<T, SHIFT> {
    /// A table for `addresses`, which start at a block's boundary, and for their end.
    pub fn new(addresses: Range<usize>) -> io::Result<Self> {
        let memory = Mapping::anywhere(((addresses.len() >> SHIFT) + 1) * size_of::<T>())?;
        Ok(SideTable { memory, first_address: addresses.start, entry: PhantomData })
    }

    pub fn memory(&self) -> &Mapping {
        &self.memory
    }

    #[inline]
    fn position(&self, address: usize) -> usize {
        address.wrapping_sub(self.first_address) >> SHIFT
    }

    #[inline]
    fn entries(&self) -> &[T] {
        // SAFETY: the table owns the mapping, which is page-aligned and holds only `T`s.
        unsafe { slice::from_raw_parts(self.memory.start() as *const T, self.memory.len() / size_of::<T>()) }
    }

    #[inline]
    fn entries_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `entries`.
        unsafe { slice::from_raw_parts_mut(self.memory.start() as *mut T, self.memory.len() / size_of::<T>()) }
    }

    /// Sets the entries from that of `addresses.start` up to, but without, that of `addresses.end`.
    pub fn fill(&mut self, addresses: Range<usize>, value: T) {
        let positions = self.position(addresses.start)..self.position(addresses.end);
        self.entries_mut()[positions].fill(value);
    }

    /// Zeroes the entries from that of `address` on, and gives their pages back.
    pub fn clear_from(&mut self, address: usize) {
        self.memory.discard(self.memory.start() + self.position(address) * size_of::<T>()..self.memory.end());
    }

    pub fn clear(&mut self) {
        self.clear_from(self.first_address);
    }
}

impl<T: Entry, const SHIFT: usize> Index<usize> for SideTable<T, SHIFT> {
    type Output = T;

    #[inline]
    fn index(&self, address: usize) -> &T {
        &self.entries()[self.position(address)]
    }
}

impl<T: Entry, const SHIFT: usize> IndexMut<usize> for SideTable<T, SHIFT> {
    #[inline]
    fn index_mut(&mut self, address: usize) -> &mut T {
        let position = self.position(address);
        &mut self.entries_mut()[position]
    }
}
