//! The mark bitmap: a bit for each word of the heap, all clear between full collections.

use std::io;
use std::ops::Range;

use super::object::{OBJECT_ALIGNMENT, Ref};
use super::table::SideTable;

/// One `u64` of the bitmap describes a block of this many bytes.
pub const BLOCK_BYTES: usize = 1 << BLOCK_SHIFT;
pub const BLOCK_SHIFT: usize = 9;

pub struct Bitmap(SideTable<u64, BLOCK_SHIFT>);

#[inline]
fn bit_of(address: usize) -> usize {
    address % BLOCK_BYTES / OBJECT_ALIGNMENT
}

#[inline]
fn block_of(address: usize) -> usize {
    address & !(BLOCK_BYTES - 1)
}

impl Bitmap {
    pub fn new(addresses: Range<usize>) -> io::Result<Bitmap> {
        SideTable::new(addresses).map(Bitmap)
    }

    #[inline]
    pub fn is_marked(&self, object: Ref) -> bool {
        self.0[object.address()] >> bit_of(object.address()) & 1 != 0
    }

    /// Marks the object's first word, and tells whether it was unmarked.
    #[inline]
    pub fn claim(&mut self, object: Ref) -> bool {
        let (bits, bit) = (&mut self.0[object.address()], 1 << bit_of(object.address()));
        let unmarked = *bits & bit == 0;
        *bits |= bit;
        unmarked
    }

    /// Marks every word of an object.
    #[inline]
    pub fn mark_words(&mut self, object: Ref, size: usize) {
        let (first, last) = (object.address(), object.address() + size - OBJECT_ALIGNMENT);
        let (from_first, up_to_last) = (u64::MAX << bit_of(first), u64::MAX >> (63 - bit_of(last)));
        if block_of(first) == block_of(last) {
            self.0[first] |= from_first & up_to_last;
        } else {
            self.0[first] |= from_first;
            self.0.fill(first + BLOCK_BYTES..last, u64::MAX);
            self.0[last] |= up_to_last;
        }
    }

    /// The marked bytes in the block of `address`.
    #[inline]
    pub fn marked_in_block(&self, address: usize) -> usize {
        self.0[address].count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The marked bytes that precede `address` in its block.
    #[inline]
    pub fn marked_before(&self, address: usize) -> usize {
        (self.0[address] & !(u64::MAX << bit_of(address))).count_ones() as usize * OBJECT_ALIGNMENT
    }

    /// The first marked word in `addresses`, or else their end.
    #[inline]
    pub fn next_marked(&self, addresses: Range<usize>) -> usize {
        self.next_differing(0, addresses)
    }

    /// The first unmarked word in `addresses`, or else their end.
    #[inline]
    pub fn next_unmarked(&self, addresses: Range<usize>) -> usize {
        self.next_differing(u64::MAX, addresses)
    }

    #[inline]
    fn next_differing(&self, from: u64, addresses: Range<usize>) -> usize {
        let mut address = addresses.start;
        while address < addresses.end {
            let bits = (self.0[address] ^ from) >> bit_of(address);
            if bits != 0 {
                return addresses.end.min(address + bits.trailing_zeros() as usize * OBJECT_ALIGNMENT);
            }
            address = block_of(address) + BLOCK_BYTES;
        }
        addresses.end
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_words_are_found_and_counted() {
        let mut bitmap = Bitmap::new(4096..65536).unwrap();
        for (start, size) in [(4096, 8), (4112, 496), (5000, 24), (5112, 16), (6000, 9000)] {
            let before = bitmap.marked_in_block(start);
            assert!(bitmap.claim(Ref::from_address(start)) && !bitmap.claim(Ref::from_address(start)));
            bitmap.mark_words(Ref::from_address(start), size);
            assert_eq!(bitmap.next_unmarked(start..65536), start + size);
            assert_eq!(bitmap.marked_before(start), before);
        }
        assert_eq!(bitmap.next_marked(4608..65536), 5000);
        assert_eq!(bitmap.next_marked(15000..65536), 65536);
    }
}
