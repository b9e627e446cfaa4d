//! Finds the old object that covers a card's first byte.
//!
//! An entry below `SKIP` counts the words back to that object's start. `SKIP + n` says to ask again `2^n` cards
//! earlier, so a look-up inside a big array takes logarithmic time.

use std::io;
use std::ops::Range;

use super::cards::{CARD_BYTES, CARD_SHIFT};
use super::object::{OBJECT_ALIGNMENT, Ref};
use super::table::SideTable;
use crate::os::memory::Mapping;

const SKIP: u8 = (CARD_BYTES / OBJECT_ALIGNMENT) as u8;

pub struct ObjectStarts(SideTable<u8, CARD_SHIFT>);

impl ObjectStarts {
    pub fn new(addresses: Range<usize>) -> io::Result<ObjectStarts> {
        SideTable::new(addresses).map(ObjectStarts)
    }

    pub fn memory(&self) -> &Mapping {
        self.0.memory()
    }

    /// Notes an object of `size` bytes at `start`.
    #[inline]
    pub fn record(&mut self, start: usize, size: usize) {
        let card = (start + CARD_BYTES - 1) & !(CARD_BYTES - 1);
        if card < start + size {
            self.record_cards(start, card..start + size);
        }
    }

    #[inline(never)]
    fn record_cards(&mut self, start: usize, covered: Range<usize>) {
        self.0[covered.start] = ((covered.start - start) / OBJECT_ALIGNMENT) as u8;
        let end = covered.end.next_multiple_of(CARD_BYTES);
        let (mut distance, mut entry) = (CARD_BYTES, SKIP);
        while covered.start + distance < end {
            self.0.fill(covered.start + distance..end.min(covered.start + 2 * distance), entry);
            distance *= 2;
            entry += 1;
        }
    }

    /// The object that covers `card`, a card's first address in the used part of old space.
    #[inline]
    pub fn covering(&self, mut card: usize) -> Ref {
        loop {
            match self.0[card] {
                words @ ..SKIP => return Ref::from_address(card - usize::from(words) * OBJECT_ALIGNMENT),
                skip => card -= CARD_BYTES << (skip - SKIP),
            }
        }
    }

    /// Gives back the memory that describes the cards wholly above `address`.
    pub fn forget_from(&mut self, address: usize) {
        self.0.clear_from(address.next_multiple_of(CARD_BYTES));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_card_finds_its_object() {
        let mut starts = ObjectStarts::new(1 << 20..1 << 24).unwrap();
        let mut address = 1 << 20;
        for size in [8, 504, 512, 8, 1024, 24, 3_000_008, 16, 520, 4096] {
            starts.record(address, size);
            for card in (address.next_multiple_of(CARD_BYTES)..address + size).step_by(CARD_BYTES) {
                assert_eq!(starts.covering(card).address(), address);
            }
            address += size;
        }
    }
}
