//! The Java heap: object layout, allocation and a precise, moving, generational collector.
//!
//! Threads allocate from their own [`Tlab`]s in eden. A young collection (`scavenge`) copies the survivors and in time
//! promotes them; [`cards`] record where old objects point to young ones. A full collection (`mark`, `compact`) slides
//! all that lives to the bottom of old space. `policy` decides sizes, and `collector` what to run when.
//!
//! Objects move only inside [`Heap::collect`]. The heap learns of classes through [`Layout`] and of the rest of the VM
//! through [`Roots`].

mod bitmap;
pub mod cards;
mod collector;
mod compact;
mod mark;
mod object;
mod policy;
mod references;
mod scavenge;
mod slots;
mod space;
mod starts;
mod table;
#[cfg(test)]
mod tests;
mod tlab;
mod verify;

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use thiserror::Error;

use crate::os::memory::FilePart;
use collector::Collector;
pub use object::{
    ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_MASK, CONTENDED, HASH_OFFSET, HEADER_SIZE, LOCKED, Layout,
    LayoutKind, MIRROR_SIZE_OFFSET, MIRROR_STATIC_REFS_OFFSET, OBJECT_ALIGNMENT, REF_BYTES, REF_SHIFT, Ref,
};
pub use references::ReferenceOffsets;
pub use space::LARGEST_HEAP;
pub use tlab::Tlab;

/// Objects of at most this size are always born young. Bigger ones may be born in either generation.
pub const LARGE_OBJECT_BYTES: usize = 256 << 10;
/// References reach the addresses below this.
const ADDRESS_CEILING: usize = 1 << (u32::BITS as usize + REF_SHIFT);
const SMALLEST_HEAP: u64 = 2 << 20;

#[derive(Copy, Clone, Debug, Default)]
pub struct HeapConfig {
    /// `-Xmx`, which is capped at what references reach.
    pub max: u64,
    /// `-Xms`: how full old space may get before it is collected at all.
    pub initial: u64,
    /// Audit the heap around each collection.
    pub verify: bool,
}

#[derive(Debug, Error)]
pub enum HeapError {
    #[error("Too small maximum heap")]
    TooSmall,
    #[error("Initial heap size set to a larger value than the maximum heap size")]
    InitialExceedsMax,
    #[error("Could not reserve enough space for {}KB object heap: {source}", bytes >> 10)]
    Reserve { bytes: usize, source: io::Error },
}

impl HeapError {
    fn reserving(bytes: usize) -> impl FnOnce(io::Error) -> HeapError {
        move |source| HeapError::Reserve { bytes, source }
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Do as little as lets an allocation of `bytes` succeed: collect young space, then all, then soft references too.
    Allocation {
        bytes: usize,
    },
    Young,
    /// Collect everything but soft references, and give all unused memory back to the system.
    Full,
}

#[derive(Copy, Clone, Debug)]
pub struct Collected {
    /// False if the allocation is to throw `OutOfMemoryError`.
    pub satisfied: bool,
    pub was_full: bool,
    /// The newly cleared or finalizable `Reference` objects, chained through `discovered` and ending in null.
    pub pending: Ref,
    pub pending_tail: Ref,
}

/// The references into the heap from outside it.
///
/// A collection may visit several times. Each visit presents each root once, and roots may be null. With `young_only`,
/// roots that are known to be old may be left out.
pub trait Roots {
    fn visit_strong(&mut self, young_only: bool, visit: &mut dyn FnMut(&mut Ref));

    /// These roots become null when phantom references to their objects would be cleared.
    fn visit_weak(&mut self, young_only: bool, visit: &mut dyn FnMut(&mut Ref));

    /// Starts a full collection. Like the watcher that it gives, it may keep objects of weak roots alive.
    fn begin_marking(&mut self, _keep_alive: &mut dyn FnMut(Ref)) -> Watcher {
        |_, _| ()
    }
}

/// Is given a live object, and passes on the objects that live because it does, though it has no reference to them.
pub type Watcher = unsafe fn(Ref, &mut dyn FnMut(Ref));

pub struct Heap {
    collector: Mutex<Collector>,
    collections: AtomicU64,
    nanos_collecting: AtomicU64,
    /// The most bytes that were in use when a collection began.
    peak: AtomicU64,
    young_start: usize,
    max: usize,
}

impl Heap {
    /// Reserves the heap's addresses, and touches none of its pages.
    pub fn new(config: HeapConfig) -> Result<Heap, HeapError> {
        let HeapConfig { max, initial, .. } = config;
        if max < SMALLEST_HEAP {
            return Err(HeapError::TooSmall);
        }
        if initial > max {
            return Err(HeapError::InitialExceedsMax);
        }
        let max = (max as usize).min(space::LARGEST_HEAP).next_multiple_of(OBJECT_ALIGNMENT);
        let collector = Collector::new(initial as usize, max, config.verify)?;
        let young_start = collector.spaces.young_start();
        let (collections, nanos_collecting, peak) = Default::default();
        Ok(Heap { collector: Mutex::new(collector), collections, nanos_collecting, peak, young_start, max })
    }

    /// The address of `bytes` zeroed bytes, a multiple of 8, or `None` if a collection must come first.
    ///
    /// The caller writes the header, and the length of an array or the size of a mirror, before the next collection.
    pub fn allocate(&self, tlab: &mut Tlab, bytes: usize) -> Option<usize> {
        debug_assert!(bytes >= HEADER_SIZE && bytes.is_multiple_of(OBJECT_ALIGNMENT));
        tlab.bump(bytes).or_else(|| {
            let allocated = tlab.allocated() + bytes;
            let (address, claim) = self.collector.lock().allocate(tlab, bytes)?;
            tlab.claimed = allocated + (tlab.end - tlab.top);
            claim.zero();
            Some(address)
        })
    }

    /// Must be called before a collection can meet a `Reference`.
    pub fn set_reference_offsets(&self, offsets: ReferenceOffsets) {
        self.collector.lock().offsets = offsets;
    }

    /// Collects garbage. Of this heap's methods, `roots` may call `is_young`, `collections` and `max_bytes`.
    ///
    /// # Safety
    /// No other thread touches the heap, every [`Tlab`] is retired, every root and reference field is valid or null,
    /// and every store of a reference into an old object has marked its card.
    pub unsafe fn collect(&self, request: Request, roots: &mut dyn Roots) -> Collected {
        let started = Instant::now();
        self.peak.fetch_max(self.used_bytes(), Relaxed);
        // SAFETY: by the caller's contract.
        let collected = unsafe { self.collector.lock().collect(request, roots) };
        self.collections.fetch_add(1, Relaxed);
        self.nanos_collecting.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        collected
    }

    /// Presents every old object. Straight after a full collection, those are the live ones.
    ///
    /// # Safety
    /// No other thread touches the heap.
    pub unsafe fn for_each_old(&self, mut visit: impl FnMut(Ref)) {
        let mut rest = self.collector.lock().spaces.old.objects();
        while !rest.is_empty() {
            let object = Ref::from_address(rest.start);
            // SAFETY: old objects lie end to end.
            rest.start += unsafe { object.size() };
            visit(object);
        }
    }

    /// Presents the objects that `object` refers to, a `Reference`'s referent too.
    ///
    /// # Safety
    /// No other thread touches the heap, and the object is live.
    pub unsafe fn for_each_referred(&self, object: Ref, mut visit: impl FnMut(Ref)) {
        let offsets = self.collector.lock().offsets;
        // SAFETY: by the caller's contract.
        unsafe { slots::Shape::of(object) }.for_each_slot(offsets, |slot| {
            if !slot.load().is_null() {
                visit(slot.load());
            }
        });
    }

    /// The address of the first old object.
    pub fn start(&self) -> usize {
        self.collector.lock().spaces.old.start
    }

    /// The whole heap, straight after a full collection.
    pub fn save(&self) -> [Vec<u8>; 2] {
        self.collector.lock().spaces.save_old()
    }

    /// Takes in, as old objects, what [`Heap::save`] gave in a heap with the same start. Nothing has been allocated yet.
    pub fn adopt(&self, saved: [FilePart; 2]) -> io::Result<()> {
        self.collector.lock().spaces.adopt_old(saved)
    }

    /// How many calls of [`Heap::collect`] have returned.
    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    pub fn time_collecting(&self) -> Duration {
        Duration::from_nanos(self.nanos_collecting.load(Relaxed))
    }

    /// The highest [`Heap::used_bytes`] since the start, or since [`Heap::reset_peak`].
    pub fn peak_bytes(&self) -> u64 {
        self.peak.load(Relaxed).max(self.used_bytes())
    }

    pub fn reset_peak(&self) {
        self.peak.store(0, Relaxed);
    }

    pub fn max_bytes(&self) -> u64 {
        self.max as u64
    }

    /// The heap's present size, between [`Heap::used_bytes`] and [`Heap::max_bytes`]. Not all of it is resident.
    pub fn committed_bytes(&self) -> u64 {
        self.collector.lock().committed() as u64
    }

    /// The bytes in objects, live or dead, and in the threads' buffers.
    pub fn used_bytes(&self) -> u64 {
        self.collector.lock().spaces.used() as u64
    }

    #[inline]
    pub fn is_young(&self, object: Ref) -> bool {
        object.address() >= self.young_start
    }
}
