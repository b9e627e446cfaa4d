//! The full collection: marks, then slides all that lives, young or old, to the bottom of old space.
//!
//! An object's new address is its block's destination plus the marked bytes before it in the block. That needs nothing
//! from the object, so one pass both updates references and moves objects. The *dense prefix*, the part of old space
//! below the first dead object, stays put, and only those of its regions that point beyond it are read.

use std::io;
use std::ops::Range;

use super::Roots;
use super::bitmap::{BLOCK_BYTES, BLOCK_SHIFT, Bitmap};
use super::mark::{Marks, REGION_SHIFT};
use super::object::Ref;
use super::references::{ReferenceOffsets, References};
use super::slots::Shape;
use super::space::{Spaces, move_bytes};
use super::starts::ObjectStarts;
use super::table::SideTable;

const REGION_BYTES: usize = 1 << REGION_SHIFT;
/// Adjacent live objects move together, but before so many have been read that they leave the cache.
const BATCH_BYTES: usize = 8 << 10;

/// The side tables of full collections, which are resident only during one.
pub struct Compactor {
    pub marks: Marks,
    /// For each block, the bits of a reference to where its first live word goes.
    destinations: SideTable<u32, BLOCK_SHIFT>,
}

impl Compactor {
    pub fn new(addresses: Range<usize>) -> io::Result<Compactor> {
        Ok(Compactor { marks: Marks::new(addresses.clone())?, destinations: SideTable::new(addresses)? })
    }

    /// # Safety
    /// As for [`super::Heap::collect`].
    pub unsafe fn collect(&mut self, spaces: &mut Spaces, references: &mut References, roots: &mut dyn Roots) {
        // SAFETY: by the caller's contract.
        unsafe { self.marks.mark(references, roots) };
        let prefix = spaces.old.start..self.marks.live.next_unmarked(spaces.old.objects());
        let mut moving = spaces.occupied();
        moving[0].start = prefix.end;
        self.plan(&moving);

        let forwarding = Forwarding {
            live: &self.marks.live,
            destinations: &self.destinations,
            first_moved: Ref::from_address(prefix.end).bits(),
            offsets: references.offsets,
        };
        let mut update_root = |root: &mut Ref| *root = forwarding.destination(*root);
        roots.visit_strong(false, &mut update_root);
        roots.visit_weak(false, &mut update_root);
        references.pending.iter_mut().for_each(update_root);
        for region in prefix.clone().step_by(REGION_BYTES) {
            if self.marks.reach[region] >= forwarding.first_moved {
                forwarding.update_in_place(&spaces.starts, region..prefix.end.min(region + REGION_BYTES));
            }
        }
        let top = moving.into_iter().fold(prefix.end, |top, range| forwarding.slide(&mut spaces.starts, range, top));

        spaces.cards.clean(spaces.old.objects());
        spaces.starts.forget_from(top);
        spaces.old.set_top(top);
        spaces.eden.empty();
        spaces.survivors.empty();
        self.marks.clear();
        self.destinations.clear();
    }

    /// Gives a destination to each block of the `moving` ranges. All that lies below the first of them is live.
    fn plan(&mut self, moving: &[Range<usize>]) {
        let block_start = |address: usize| address - address % BLOCK_BYTES;
        let mut top = block_start(moving[0].start);
        for block in moving.iter().flat_map(|range| (block_start(range.start)..range.end).step_by(BLOCK_BYTES)) {
            let live = self.marks.live.marked_in_block(block);
            if live != 0 {
                self.destinations[block] = Ref::from_address(top).bits();
                top += live;
            }
        }
    }
}

struct Forwarding<'a> {
    live: &'a Bitmap,
    destinations: &'a SideTable<u32, BLOCK_SHIFT>,
    /// References with lower bits, null among them, stay as they are.
    first_moved: u32,
    offsets: ReferenceOffsets,
}

impl Forwarding<'_> {
    #[inline(always)]
    fn destination(&self, object: Ref) -> Ref {
        if object.bits() < self.first_moved {
            return object;
        }
        let block = Ref::from_bits(self.destinations[object.address()]);
        Ref::from_address(block.address() + self.live.marked_before(object.address()))
    }

    /// Updates the references in the object at `address`, and returns its size.
    ///
    /// # Safety
    /// A live object starts there, and has been neither updated nor moved.
    #[inline(always)]
    unsafe fn update(&self, address: usize) -> usize {
        // SAFETY: by the caller's contract.
        let shape = unsafe { Shape::of(Ref::from_address(address)) };
        shape.for_each_slot(self.offsets, |slot| {
            if slot.load().bits() >= self.first_moved {
                slot.store(self.destination(slot.load()));
            }
        });
        shape.size
    }

    /// Updates the objects that start in a region of the dense prefix.
    fn update_in_place(&self, starts: &ObjectStarts, region: Range<usize>) {
        let first = starts.covering(region.start);
        // SAFETY: the prefix is a gapless row of live objects, and each starts in only one region.
        unsafe {
            let mut address = first.address() + if first.address() < region.start { first.size() } else { 0 };
            while address < region.end {
                address += self.update(address);
            }
        }
    }

    /// Updates the live objects in `range` and moves them down to `top`. Returns the new top.
    fn slide(&self, starts: &mut ObjectStarts, range: Range<usize>, mut top: usize) -> usize {
        let mut address = self.live.next_marked(range.clone());
        while address < range.end {
            let (source, target) = (address, top);
            let batch_end = self.live.next_unmarked(address..range.end.min(address + BATCH_BYTES));
            while address < batch_end {
                // SAFETY: marked words that follow a gap or an object start an object, and nothing has moved so high.
                let size = unsafe { self.update(address) };
                starts.record(top, size);
                address += size;
                top += size;
            }
            // SAFETY: the target is below the source, and all that lived there has moved.
            unsafe { move_bytes(source, target, address - source) };
            address = self.live.next_marked(address..range.end);
        }
        top
    }
}
