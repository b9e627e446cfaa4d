//! The young collection: copies what the roots and the dirty cards reach out of eden and the survivor space.
//!
//! Copying is depth-first, which keeps an object near its children. The stack holds slots that still point at a
//! condemned object, each at most once. A [`Scavenger`] has its own stack and its own ranges to copy into.

use std::mem;
use std::ops::Range;

use super::Roots;
use super::cards::CARD_BYTES;
use super::object::{Header, Ref};
use super::references::{self, References, Tracer};
use super::slots::{Row, Shape, Slot};
use super::space::{Spaces, move_bytes};
use super::starts::ObjectStarts;
use crate::os::memory::prefetch;

/// Dirty cards are fetched this many runs at a time, so that their cache misses overlap.
const RUNS_PER_BATCH: usize = 8;
const CACHE_LINE_BYTES: usize = 64;

/// Which survivors stay young.
#[derive(Copy, Clone, Debug)]
pub struct Tenuring {
    /// Objects of this age, which is below [`Header::AGES`], are promoted.
    pub age: usize,
    /// Once this many bytes have stayed young, the rest are promoted.
    pub survivor_bytes: usize,
}

/// The bytes that survived, by the age that they had before.
pub type Survival = [usize; Header::AGES];

/// # Safety
/// As for [`super::Heap::collect`].
pub unsafe fn collect(
    spaces: &mut Spaces,
    tenuring: Tenuring,
    references: &mut References,
    roots: &mut dyn Roots,
) -> Survival {
    let (condemned, reserve) = (spaces.condemned(), &spaces.reserve);
    let mut dirty = spaces.cards.take_dirty(spaces.old.objects());
    let mut pending = references.pending;
    let mut scavenger = Scavenger {
        condemned_start: Ref::from_address(condemned.start).bits(),
        condemned_words: Ref::from_address(condemned.len()).bits(),
        young_start: spaces.young_start(),
        tenuring_age: tenuring.age,
        survivor_room: reserve.start..reserve.start + tenuring.survivor_bytes.min(reserve.capacity()),
        old_top: spaces.old.top,
        starts: &mut spaces.starts,
        stack: Vec::with_capacity(1024),
        rows: Vec::new(),
        survival: Survival::default(),
        references,
    };
    roots.visit_strong(true, &mut |root| scavenger.trace_root(root));
    pending.iter_mut().for_each(|root| scavenger.trace_root(root));
    scavenger.references.pending = pending;
    scavenger.trace_cards(&mut dirty);
    references::process(&mut scavenger, roots, true);

    let Scavenger { old_top, survivor_room, survival, .. } = scavenger;
    spaces.old.set_top(old_top);
    spaces.reserve.set_top(survivor_room.start);
    spaces.eden.empty();
    spaces.survivors.empty();
    mem::swap(&mut spaces.survivors, &mut spaces.reserve);
    survival
}

struct Scavenger<'a> {
    condemned_start: u32,
    condemned_words: u32,
    young_start: usize,
    tenuring_age: usize,
    survivor_room: Range<usize>,
    old_top: usize,
    starts: &'a mut ObjectStarts,
    stack: Vec<Slot>,
    /// The parts of long arrays that are still to be looked at.
    rows: Vec<Row>,
    survival: Survival,
    references: &'a mut References,
}

impl Scavenger<'_> {
    #[inline(always)]
    fn is_condemned(&self, object: Ref) -> bool {
        object.bits().wrapping_sub(self.condemned_start) < self.condemned_words
    }

    fn trace_root(&mut self, root: &mut Ref) {
        if self.is_condemned(*root) {
            *root = self.evacuate(*root);
            self.drain();
        }
    }

    fn trace_cards(&mut self, dirty: &mut impl Iterator<Item = Range<usize>>) {
        let mut batch = Vec::with_capacity(RUNS_PER_BATCH);
        loop {
            for run in dirty.take(RUNS_PER_BATCH) {
                (run.start..run.start + CARD_BYTES).step_by(CACHE_LINE_BYTES).for_each(prefetch);
                let first = self.starts.covering(run.start);
                prefetch(first.address());
                batch.push((first, run));
            }
            if batch.is_empty() {
                return;
            }
            batch.drain(..).for_each(|(first, run)| self.push_run(first, run));
            self.stack.reverse();
            self.drain();
        }
    }

    /// Pushes the slots in a range of old space. An old `Reference` keeps its referent until a full collection.
    fn push_run(&mut self, first: Ref, run: Range<usize>) {
        let mut address = first.address();
        while address < run.end {
            // SAFETY: old space is a gapless row of objects, which a young collection does not move.
            let mut shape = unsafe { Shape::of(Ref::from_address(address)) };
            shape.row = shape.row.within(&run);
            shape.for_each_slot(self.references.offsets, |slot| {
                if run.contains(&slot.address()) {
                    self.push(slot);
                }
            });
            address += shape.size;
        }
    }

    #[inline(always)]
    fn push(&mut self, slot: Slot) {
        let target = slot.load();
        if self.is_condemned(target) {
            prefetch(target.address());
            self.stack.push(slot);
        }
    }

    #[inline(never)]
    fn push_row(&mut self, row: Row) {
        let (chunk, rest) = row.split();
        self.rows.extend(rest);
        chunk.slots().rev().for_each(|slot| self.push(slot));
    }

    fn drain(&mut self) {
        loop {
            while let Some(slot) = self.stack.pop() {
                let copy = self.evacuate(slot.load());
                slot.store(copy);
                if slot.address() < self.young_start && copy.address() >= self.young_start {
                    slot.remember();
                }
            }
            let Some(row) = self.rows.pop() else { return };
            self.push_row(row);
        }
    }

    /// Returns the copy of a condemned object. If there is none yet, makes it and pushes its slots.
    #[inline(always)]
    fn evacuate(&mut self, object: Ref) -> Ref {
        // SAFETY: a condemned reference names an object or the forwarding header that replaced it.
        let header: Header = unsafe { object.read(0) };
        if let Some(copy) = header.forwarded() {
            return copy;
        }
        // SAFETY: the object is not forwarded, so it is intact.
        let shape = unsafe { Shape::of(object) };
        self.survival[header.age()] += shape.size;
        let (copy, header) = self.allocate(header, shape.size);
        // SAFETY: `copy` is fresh memory of the object's size, and stays put for the rest of the collection.
        let shape = unsafe {
            move_bytes(object.address(), copy.address(), shape.size);
            copy.write(0, header);
            object.write(0, Header::forwarding_to(copy));
            shape.moved_to(copy)
        };
        // In reverse, so that children are copied in the order of their fields.
        shape.fields().rev().for_each(|slot| self.push(slot));
        if !shape.row.is_empty() {
            self.push_row(shape.row);
        } else if let Some(referent) = shape.referent(self.references.offsets) {
            // SAFETY: `copy` is a `Reference`, and has reached its place.
            if self.is_condemned(referent.load()) && !unsafe { self.references.discover(copy, shape.kind) } {
                self.push(referent);
            }
        }
        copy
    }

    /// The place and the header for a copy.
    #[inline(always)]
    fn allocate(&mut self, header: Header, size: usize) -> (Ref, Header) {
        let young = self.survivor_room.start;
        if header.age() < self.tenuring_age && young + size <= self.survivor_room.end {
            self.survivor_room.start += size;
            return (Ref::from_address(young), header.older());
        }
        let old = self.old_top;
        self.old_top += size;
        self.starts.record(old, size);
        (Ref::from_address(old), header)
    }
}

impl Tracer for Scavenger<'_> {
    fn references(&mut self) -> &mut References {
        self.references
    }

    fn survivor(&self, object: Ref) -> Option<Ref> {
        if !self.is_condemned(object) {
            return Some(object);
        }
        // SAFETY: a condemned reference names an object or the forwarding header that replaced it.
        unsafe { object.read::<Header>(0) }.forwarded()
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot);
        self.drain();
    }
}
