//! The heap's address range and the four bump-allocated spaces in it.
//!
//! ```text
//! | old | survivor 0 | eden | survivor 1 |
//! ```
//!
//! One comparison tells young from old, and eden forms one range with either survivor space. All spaces together
//! never hold more than the heap's maximum, and old space alone has room for that much: so promotion cannot fail, and
//! live data can fill the whole heap. Old space is a gapless row of objects. Eden has gaps and is never walked.

use std::ops::Range;
use std::{io, ptr};

use super::cards::{CARD_BYTES, CardTable};
use super::starts::ObjectStarts;
use super::{ADDRESS_CEILING, HeapError};
use crate::os::memory::{FilePart, HUGE_PAGE_BYTES, Mapping};

const PREFERRED_START: usize = 0x8000_0000;
const LARGEST_EDEN: usize = 512 << 20;
/// Eden is this many times as big as the survivors that a collection may keep young.
pub const EDEN_PER_SURVIVOR: usize = 4;
/// The greatest maximum for which all the spaces lie within the reach of references.
pub const LARGEST_HEAP: usize = ADDRESS_CEILING - PREFERRED_START - 2 * LARGEST_EDEN;

pub struct Space {
    pub start: usize,
    pub top: usize,
    end: usize,
    /// Memory above both this and `top` is zero and not resident.
    touched: usize,
}

/// Newly allocated memory that may still hold dead objects.
#[must_use]
pub struct Claim {
    pub addresses: Range<usize>,
    stale_end: usize,
}

impl Claim {
    pub fn zero(&self) {
        let stale = self.addresses.start..self.stale_end.min(self.addresses.end);
        // SAFETY: a claim is the only owner of its part of a space.
        unsafe { ptr::write_bytes(stale.start as *mut u8, 0, stale.len()) };
    }
}

impl Space {
    pub fn used(&self) -> usize {
        self.top - self.start
    }

    pub fn capacity(&self) -> usize {
        self.end - self.start
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn claim(&mut self, bytes: usize) -> Claim {
        assert!(bytes <= self.end - self.top);
        self.top += bytes;
        Claim { addresses: self.top - bytes..self.top, stale_end: self.touched }
    }

    pub fn set_top(&mut self, top: usize) {
        self.touched = self.touched.max(self.top);
        self.top = top;
    }

    pub fn empty(&mut self) {
        self.set_top(self.start);
    }

    /// Gives back the unused pages beyond the first `bytes`.
    fn trim(&mut self, memory: &Mapping, bytes: usize) {
        let kept_end = self.start + bytes.max(self.used()).next_multiple_of(HUGE_PAGE_BYTES);
        if kept_end < self.touched {
            memory.discard(kept_end..self.touched.next_multiple_of(HUGE_PAGE_BYTES));
            self.touched = kept_end;
        }
    }
}

pub struct Spaces {
    pub old: Space,
    pub eden: Space,
    /// Holds the survivors of the last young collection.
    pub survivors: Space,
    /// The other survivor space, which is empty between collections.
    pub reserve: Space,
    pub starts: ObjectStarts,
    pub cards: CardTable,
    memory: Mapping,
    /// How much of old space a file backs. Discarding that part would not zero it.
    adopted_bytes: usize,
}

impl Spaces {
    /// Reserves the addresses for a heap of at most `max` bytes.
    pub fn new(max: usize) -> Result<Spaces, HeapError> {
        let eden = (max / 3).min(LARGEST_EDEN);
        let sizes = [max, eden / EDEN_PER_SURVIVOR, eden, eden / EDEN_PER_SURVIVOR];
        Spaces::reserve(sizes.map(|size| size.next_multiple_of(HUGE_PAGE_BYTES))).map_err(HeapError::reserving(max))
    }

    fn reserve(sizes: [usize; 4]) -> io::Result<Spaces> {
        let cards = CardTable::reserve()?;
        let memory = Mapping::low(PREFERRED_START, sizes.iter().sum(), ADDRESS_CEILING)?;
        let mut end = memory.start();
        let [old, survivors, eden, reserve] = sizes.map(|size| {
            let start = end;
            end += size;
            // A small program stays within the small pages at the start of each space.
            memory.prefer_huge_pages(start + HUGE_PAGE_BYTES..end);
            Space { start, top: start, end, touched: start }
        });
        let starts = ObjectStarts::new(old.start..old.end)?;
        Ok(Spaces { old, eden, survivors, reserve, starts, cards, memory, adopted_bytes: 0 })
    }

    /// Old space's objects, and the table of their starts.
    pub fn save_old(&self) -> [Vec<u8>; 2] {
        let used = self.old.used();
        [self.memory.first_bytes(used), self.starts.memory().first_bytes(used.div_ceil(CARD_BYTES))]
    }

    /// Fills an empty old space with what [`Spaces::save_old`] gave.
    pub fn adopt_old(&mut self, [objects, starts]: [FilePart; 2]) -> io::Result<()> {
        self.memory.overlay(objects)?;
        self.adopted_bytes = objects.len;
        self.old.set_top(self.old.start + objects.len);
        self.starts.memory().overlay(starts)
    }

    pub fn addresses(&self) -> Range<usize> {
        self.memory.start()..self.memory.end()
    }

    pub fn young_start(&self) -> usize {
        self.old.end
    }

    /// The range that a young collection empties.
    pub fn condemned(&self) -> Range<usize> {
        self.eden.start.min(self.survivors.start)..self.eden.end.max(self.survivors.end)
    }

    /// The ranges that hold objects, in ascending order.
    pub fn occupied(&self) -> [Range<usize>; 3] {
        let mut ranges = [self.old.objects(), self.eden.objects(), self.survivors.objects()];
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    pub fn used(&self) -> usize {
        self.old.used() + self.eden.used() + self.survivors.used()
    }

    /// Allocates one object in old space.
    pub fn claim_old(&mut self, bytes: usize) -> Claim {
        self.starts.record(self.old.top, bytes);
        self.old.claim(bytes)
    }

    /// Gives back the unused pages that spaces of these sizes do not need.
    pub fn trim(&mut self, old: usize, eden: usize) {
        self.old.trim(&self.memory, old.max(self.adopted_bytes));
        self.eden.trim(&self.memory, eden);
        self.survivors.trim(&self.memory, eden / EDEN_PER_SURVIVOR);
        self.reserve.trim(&self.memory, eden / EDEN_PER_SURVIVOR);
    }
}

impl Drop for Spaces {
    fn drop(&mut self) {
        self.cards.clean(self.addresses());
    }
}

/// Moves `bytes` bytes, a positive multiple of 8. Most objects are small enough to need no loop and no call.
///
/// # Safety
/// Both ranges, which may overlap, lie in the heap.
#[inline(always)]
pub unsafe fn move_bytes(from: usize, to: usize, bytes: usize) {
    /// Moves 16 bytes at each offset, all read before any is written.
    #[inline(always)]
    unsafe fn move_pieces<const N: usize>(from: usize, to: usize, offsets: [usize; N]) {
        // SAFETY: the pieces lie within the ranges.
        unsafe {
            let pieces = offsets.map(|offset| (offset, ((from + offset) as *const u128).read_unaligned()));
            for (offset, piece) in pieces {
                ((to + offset) as *mut u128).write_unaligned(piece);
            }
        }
    }

    // SAFETY: by the caller's contract.
    unsafe {
        match bytes {
            16..=32 => move_pieces(from, to, [0, bytes - 16]),
            33..=64 => move_pieces(from, to, [0, 16, bytes - 32, bytes - 16]),
            _ => ptr::copy(from as *const u8, to as *mut u8, bytes),
        }
    }
}
