//! The first half of a full collection: marks every word of every live object.
//!
//! An object's first bit is set when it is pushed, and the rest when it is scanned, so that finding an object does not
//! touch it. Popped objects wait in a short queue while they are prefetched.

use std::io;
use std::ops::Range;

use super::bitmap::Bitmap;
use super::object::Ref;
use super::references::{self, References, Tracer};
use super::slots::{Row, Shape, Slot};
use super::table::SideTable;
use super::{Roots, Watcher};
use crate::os::memory::prefetch;

pub const REGION_SHIFT: usize = 16;
const QUEUE_LENGTH: usize = 8;

/// What marking learns. It is all zero between full collections.
pub struct Marks {
    pub live: Bitmap,
    /// For each region, an upper bound on the references in the live objects that start there.
    pub reach: SideTable<u32, REGION_SHIFT>,
}

impl Marks {
    pub fn new(addresses: Range<usize>) -> io::Result<Marks> {
        Ok(Marks { live: Bitmap::new(addresses.clone())?, reach: SideTable::new(addresses)? })
    }

    /// Marks what lives, settles the references and nulls the dead weak roots.
    ///
    /// # Safety
    /// As for [`super::Heap::collect`].
    pub unsafe fn mark(&mut self, references: &mut References, roots: &mut dyn Roots) {
        let pending = references.pending;
        let mut marker =
            Marker { marks: self, references, stack: Vec::with_capacity(1024), rows: Vec::new(), watcher: |_, _| () };
        marker.watcher = roots.begin_marking(&mut |object| marker.push(object));
        roots.visit_strong(false, &mut |root| marker.push(*root));
        pending.into_iter().for_each(|root| marker.push(root));
        marker.drain();
        references::process(&mut marker, roots, false);
    }

    pub fn clear(&mut self) {
        self.live.clear();
        self.reach.clear();
    }
}

struct Marker<'a> {
    marks: &'a mut Marks,
    references: &'a mut References,
    stack: Vec<Ref>,
    /// The parts of long arrays that are still to be looked at, each with its array.
    rows: Vec<(Ref, Row)>,
    watcher: Watcher,
}

impl Marker<'_> {
    #[inline(always)]
    fn push(&mut self, object: Ref) {
        if !object.is_null() && self.marks.live.claim(object) {
            self.stack.push(object);
        }
    }

    #[inline(always)]
    fn push_slots(&mut self, holder: Ref, slots: impl DoubleEndedIterator<Item = Slot>) {
        let mut reach = 0;
        for target in slots.rev().map(Slot::load) {
            reach = reach.max(target.bits());
            self.push(target);
        }
        let region_reach = &mut self.marks.reach[holder.address()];
        *region_reach = reach.max(*region_reach);
    }

    #[inline(never)]
    fn push_row(&mut self, holder: Ref, row: Row) {
        let (chunk, rest) = row.split();
        self.rows.extend(rest.map(|rest| (holder, rest)));
        self.push_slots(holder, chunk.slots());
    }

    fn drain(&mut self) {
        let mut queue = [Ref::NULL; QUEUE_LENGTH];
        let (mut queued, mut scanned) = (0, 0);
        loop {
            while queued - scanned < QUEUE_LENGTH
                && let Some(object) = self.stack.pop()
            {
                prefetch(object.address());
                queue[queued % QUEUE_LENGTH] = object;
                queued += 1;
            }
            if scanned < queued {
                self.scan(queue[scanned % QUEUE_LENGTH]);
                scanned += 1;
            } else if let Some((holder, row)) = self.rows.pop() {
                self.push_row(holder, row);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Ref) {
        // SAFETY: the object is reachable, and marking moves nothing.
        let shape = unsafe { Shape::of(object) };
        self.marks.live.mark_words(object, shape.size);
        // SAFETY: as above.
        unsafe {
            if object.layout().is_watched {
                (self.watcher)(object, &mut |kept| self.push(kept));
            }
        }
        self.push_slots(object, shape.fields());
        if !shape.row.is_empty() {
            self.push_row(object, shape.row);
        } else if let Some(referent) = shape.referent(self.references.offsets) {
            // Joining the pending list may yet point it anywhere.
            self.marks.reach[object.address()] = u32::MAX;
            let referent = referent.load();
            let may_die = !referent.is_null() && !self.marks.live.is_marked(referent);
            // SAFETY: the object is a live `Reference`, and marking moves nothing.
            if may_die && !unsafe { self.references.discover(object, shape.kind) } {
                self.push(referent);
            }
        }
    }
}

impl Tracer for Marker<'_> {
    fn references(&mut self) -> &mut References {
        self.references
    }

    fn survivor(&self, object: Ref) -> Option<Ref> {
        self.marks.live.is_marked(object).then_some(object)
    }

    fn keep_alive(&mut self, slot: Slot) {
        self.push(slot.load());
        self.drain();
    }
}
