//! The places in an object that hold references. Only the collector uses them, while the world is stopped.

use std::ops::Range;

use super::object::{ARRAY_DATA_OFFSET, LayoutKind, MIRROR_STATIC_REFS_OFFSET, REF_BYTES, Ref};
use super::{ReferenceOffsets, cards};

/// A long row of slots is traced this many bytes at a time, which bounds the collectors' stacks.
const CHUNK_BYTES: usize = 1024;

/// The address of a reference inside a heap object.
#[derive(Copy, Clone)]
pub struct Slot(usize);

impl Slot {
    /// # Safety
    /// `object` has a reference at `offset`, and does not move while the slot is in use.
    #[inline]
    pub unsafe fn at(object: Ref, offset: u32) -> Slot {
        Slot(object.address() + offset as usize)
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0
    }

    #[inline]
    pub fn load(self) -> Ref {
        // SAFETY: a slot is only ever made from a reference field or element.
        unsafe { *(self.0 as *const Ref) }
    }

    #[inline]
    pub fn store(self, value: Ref) {
        // SAFETY: as in `load`.
        unsafe { *(self.0 as *mut Ref) = value }
    }

    /// Has the next young collection look at this slot.
    #[inline]
    pub fn remember(self) {
        // SAFETY: the slot lies in a heap.
        unsafe { cards::mark(self.0) }
    }
}

/// Adjacent slots: the elements of an array, or the static fields of a mirror.
#[derive(Copy, Clone)]
pub struct Row {
    start: usize,
    end: usize,
}

impl Row {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    #[inline]
    pub fn slots(self) -> impl DoubleEndedIterator<Item = Slot> {
        (0..(self.end - self.start) / REF_BYTES).map(move |index| Slot(self.start + index * REF_BYTES))
    }

    /// The first chunk, and the rest if there is any.
    #[inline]
    pub fn split(self) -> (Row, Option<Row>) {
        let middle = self.end.min(self.start + CHUNK_BYTES);
        (Row { end: middle, ..self }, (middle < self.end).then_some(Row { start: middle, ..self }))
    }

    /// The part that lies within `addresses`.
    #[inline]
    pub fn within(self, addresses: &Range<usize>) -> Row {
        let start = self.start.max(addresses.start);
        Row { start, end: self.end.min(addresses.end).max(start) }
    }
}

/// An object's size and its strong slots, which are all but a `Reference`'s referent.
#[derive(Copy, Clone)]
pub struct Shape {
    pub kind: LayoutKind,
    pub size: usize,
    pub row: Row,
    object: Ref,
    field_offsets: &'static [u32],
}

impl Shape {
    /// # Safety
    /// `object` is valid, and does not move while its slots are in use.
    #[inline(always)]
    pub unsafe fn of(object: Ref) -> Shape {
        // SAFETY: the object is valid, and its layout's kind says which fields it has.
        unsafe {
            let layout = object.layout();
            let (offset, count) = match layout.kind {
                LayoutKind::ReferenceArray => (ARRAY_DATA_OFFSET, object.array_length()),
                LayoutKind::Mirror => (layout.instance_size as usize, object.read(MIRROR_STATIC_REFS_OFFSET)),
                _ => (0, 0),
            };
            let start = object.address() + offset;
            let row = Row { start, end: start + count as usize * REF_BYTES };
            Shape { kind: layout.kind, size: object.size(), row, object, field_offsets: layout.reference_fields() }
        }
    }

    /// The shape of `copy`.
    ///
    /// # Safety
    /// `copy` is a copy of the object, and does not move while its slots are in use.
    #[inline(always)]
    pub unsafe fn moved_to(self, copy: Ref) -> Shape {
        let moved = |address| address - self.object.address() + copy.address();
        Shape { object: copy, row: Row { start: moved(self.row.start), end: moved(self.row.end) }, ..self }
    }

    #[inline]
    pub fn fields(self) -> impl DoubleEndedIterator<Item = Slot> {
        self.field_offsets.iter().map(move |&offset| Slot(self.object.address() + offset as usize))
    }

    /// The referent's slot, if the object is a `Reference`.
    #[inline]
    pub fn referent(self, offsets: ReferenceOffsets) -> Option<Slot> {
        self.kind.has_referent().then(|| Slot(self.object.address() + offsets.referent as usize))
    }

    /// Visits every slot, the referent included.
    #[inline(always)]
    pub fn for_each_slot(self, offsets: ReferenceOffsets, mut visit: impl FnMut(Slot)) {
        self.fields().for_each(&mut visit);
        self.row.slots().for_each(&mut visit);
        if let Some(referent) = self.referent(offsets) {
            visit(referent);
        }
    }
}
