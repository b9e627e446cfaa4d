//! The write barrier: a byte for each 512 bytes of address space, set by every store of a reference.
//!
//! Between collections, the card of each slot that points from old space to a young object is dirty. The cards of
//! young space mean nothing. One table serves the process, and exists once a heap does.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::{io, ptr};

use parking_lot::Mutex;

use super::ADDRESS_CEILING;
use crate::os::memory::Mapping;

pub const CARD_SHIFT: usize = 9;
pub const CARD_BYTES: usize = 1 << CARD_SHIFT;
pub const DIRTY: u8 = 1;
const CLEAN: u8 = 0;

const PREFERRED_BASE: usize = 0x6000_0000;
/// Compiled code reaches the table through a signed 32-bit displacement.
const TABLE_CEILING: usize = 1 << 31;
/// Clean cards are skipped this many at a time.
const STRIDE: usize = 64;
/// Dirty cards are handed out in runs of at most this many.
const LONGEST_RUN: usize = 8;

static TABLE: Mutex<Option<Mapping>> = Mutex::new(None);
static BASE: AtomicUsize = AtomicUsize::new(0);

/// A slot's card is at `table_base() + (slot address >> CARD_SHIFT)`, below 2 GB.
#[inline]
pub fn table_base() -> usize {
    BASE.load(Relaxed)
}

#[inline]
fn card_of(address: usize) -> *mut u8 {
    (table_base() + (address >> CARD_SHIFT)) as *mut u8
}

/// Records that a reference was stored at `slot_address`.
///
/// # Safety
/// The address lies in a heap.
#[inline]
pub unsafe fn mark(slot_address: usize) {
    // SAFETY: the table covers every heap address.
    unsafe { AtomicU8::from_ptr(card_of(slot_address)) }.store(DIRTY, Relaxed);
}

/// Records that references were stored in the `bytes` bytes from `start`.
///
/// # Safety
/// The range lies in a heap.
#[inline]
pub unsafe fn mark_range(start: usize, bytes: usize) {
    if bytes != 0 {
        let cards = ((start + bytes - 1) >> CARD_SHIFT) - (start >> CARD_SHIFT) + 1;
        // SAFETY: the table covers every heap address, and racing writers all store the same byte.
        unsafe { ptr::write_bytes(card_of(start), DIRTY, cards) };
    }
}

/// Proof that the table exists.
#[derive(Copy, Clone)]
pub(super) struct CardTable(());

impl CardTable {
    pub fn reserve() -> io::Result<CardTable> {
        let mut table = TABLE.lock();
        if table.is_none() {
            let mapping = Mapping::low(PREFERRED_BASE, ADDRESS_CEILING >> CARD_SHIFT, TABLE_CEILING)?;
            BASE.store(table.insert(mapping).start(), Relaxed);
        }
        Ok(CardTable(()))
    }

    /// Cleans the cards of `addresses`, which start at a card's boundary.
    pub fn clean(self, addresses: Range<usize>) {
        if let Some(table) = &*TABLE.lock() {
            let end = addresses.end.next_multiple_of(CARD_BYTES);
            table.discard(card_of(addresses.start) as usize..card_of(end) as usize);
        }
    }

    #[inline]
    pub fn is_dirty(self, address: usize) -> bool {
        assert!(address < ADDRESS_CEILING);
        // SAFETY: the table exists and covers the address.
        unsafe { *card_of(address) != CLEAN }
    }

    /// Yields the parts of `addresses`, which start at a card's boundary, whose cards are dirty, and cleans those.
    pub fn take_dirty(self, addresses: Range<usize>) -> DirtyRuns {
        assert!(addresses.end + STRIDE * CARD_BYTES <= ADDRESS_CEILING);
        DirtyRuns { table: self, rest: addresses }
    }
}

pub(super) struct DirtyRuns {
    table: CardTable,
    rest: Range<usize>,
}

impl DirtyRuns {
    fn skip_clean_cards(&mut self) {
        while !self.rest.is_empty() {
            // SAFETY: `take_dirty` has checked that the table reaches a stride past the range.
            let words = unsafe { card_of(self.rest.start).cast::<[u64; STRIDE / 8]>().read_unaligned() };
            if words.iter().fold(0, |any, word| any | word) == 0 {
                self.rest.start += STRIDE * CARD_BYTES;
                continue;
            }
            let word = words.iter().take_while(|&&word| word == 0).count();
            self.rest.start += (word * 8 + words[word].trailing_zeros() as usize / 8) * CARD_BYTES;
            return;
        }
    }
}

impl Iterator for DirtyRuns {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        self.skip_clean_cards();
        let start = self.rest.start;
        let limit = self.rest.end.min(start + LONGEST_RUN * CARD_BYTES);
        while self.rest.start < limit && self.table.is_dirty(self.rest.start) {
            // A card that reaches past the range also speaks for what is being promoted there, so it stays dirty.
            if self.rest.start + CARD_BYTES <= self.rest.end {
                // SAFETY: the table covers the range.
                unsafe { *card_of(self.rest.start) = CLEAN };
            }
            self.rest.start += CARD_BYTES;
        }
        (start < limit).then(|| start..self.rest.start.min(limit))
    }
}
