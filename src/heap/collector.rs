//! Hands out memory within the policy's limits, and chooses the collections that answer a request.

use std::time::Instant;

use super::compact::Compactor;
use super::policy::{Cost, FullReport, Policy, YoungReport};
use super::references::{ReferenceOffsets, References};
use super::space::{Claim, Spaces};
use super::verify::verify;
use super::{Collected, HeapError, Request, Roots, Tlab, scavenge};

/// An object bigger than a buffer divided by this is allocated beside the buffer, whose rest would be wasted.
const TLAB_WASTE_DIVISOR: usize = 8;

/// Measures one kind of collection against the time between them.
struct Stopwatch {
    last_end: Instant,
}

impl Stopwatch {
    fn lap(&mut self, started: Instant) -> Cost {
        let now = Instant::now();
        let cost = Cost { pause: now - started, elapsed: now - self.last_end };
        self.last_end = now;
        cost
    }
}

/// All of the heap's state that its lock guards.
pub struct Collector {
    pub spaces: Spaces,
    pub offsets: ReferenceOffsets,
    pub compactor: Compactor,
    policy: Policy,
    max: usize,
    verify: bool,
    young_watch: Stopwatch,
    full_watch: Stopwatch,
}

impl Collector {
    pub fn new(initial: usize, max: usize, verify: bool) -> Result<Collector, HeapError> {
        let spaces = Spaces::new(max)?;
        let last_end = Instant::now();
        Ok(Collector {
            offsets: ReferenceOffsets::default(),
            compactor: Compactor::new(spaces.addresses()).map_err(HeapError::reserving(max))?,
            policy: Policy::new(initial, max, spaces.eden.capacity()),
            spaces,
            max,
            verify,
            young_watch: Stopwatch { last_end },
            full_watch: Stopwatch { last_end },
        })
    }

    /// The size that the heap may reach before it is next collected in full.
    pub fn committed(&self) -> usize {
        (self.policy.old_limit + self.policy.eden).clamp(self.spaces.used(), self.max)
    }

    fn free(&self) -> usize {
        self.max - self.spaces.used()
    }

    /// The bytes that are left in the space where an object of `bytes` is born.
    fn room_for(&self, bytes: usize) -> usize {
        let room = if self.policy.is_large(bytes) {
            self.policy.old_limit.saturating_sub(self.spaces.old.used())
        } else {
            self.policy.eden.saturating_sub(self.spaces.eden.used())
        };
        room.min(self.free())
    }

    /// Finds `bytes` for an object, perhaps in a new buffer. Returns its address and the memory to zero first.
    pub fn allocate(&mut self, tlab: &mut Tlab, bytes: usize) -> Option<(usize, Claim)> {
        let room = self.room_for(bytes);
        if room < bytes {
            return None;
        }
        if self.policy.is_large(bytes) {
            let claim = self.spaces.claim_old(bytes);
            return Some((claim.addresses.start, claim));
        }
        let size = tlab.grow(self.policy.largest_tlab());
        let extends_buffer = tlab.end == self.spaces.eden.top;
        if !extends_buffer && bytes > size / TLAB_WASTE_DIVISOR {
            let claim = self.spaces.eden.claim(bytes);
            return Some((claim.addresses.start, claim));
        }
        let claim = self.spaces.eden.claim(size.clamp(bytes, room));
        let address = if extends_buffer { tlab.top } else { claim.addresses.start };
        (tlab.top, tlab.end) = (address + bytes, claim.addresses.end);
        Some((address, claim))
    }

    /// # Safety
    /// As for [`super::Heap::collect`].
    pub unsafe fn collect(&mut self, request: Request, roots: &mut dyn Roots) -> Collected {
        let references = References::new(self.offsets);
        let mut pause = Pause { collector: self, references, roots, was_full: false };
        pause.verify("before");
        let mut satisfied = true;
        match request {
            Request::Allocation { bytes } => satisfied = pause.make_room(bytes),
            Request::Young => pause.young(),
            Request::Full => pause.full(0),
        }
        let Pause { was_full, references: References { pending: [pending, pending_tail], .. }, .. } = pause;
        // Pages that are about to be filled again are kept, unless the program has asked for a tidy heap.
        match request {
            Request::Full => self.spaces.trim(0, 0),
            _ => self.spaces.trim(self.policy.old_limit, self.policy.eden.min(self.free())),
        }
        Collected { satisfied, was_full, pending, pending_tail }
    }
}

/// One request's collections. It exists only while the contract of [`super::Heap::collect`] holds.
struct Pause<'a> {
    collector: &'a mut Collector,
    references: References,
    roots: &'a mut dyn Roots,
    was_full: bool,
}

impl Pause<'_> {
    fn make_room(&mut self, bytes: usize) -> bool {
        let Collector { policy, spaces, .. } = &*self.collector;
        let born_old = if policy.is_large(bytes) { bytes } else { 0 };
        if spaces.old.used().saturating_add(born_old) <= policy.old_limit {
            self.young();
            // Survivors too can fill a heap, and leave eden next to nothing.
            let Collector { policy, max, .. } = &*self.collector;
            let leaves_eden_room = self.collector.free() >= (max - policy.old_limit) / 2;
            if self.fits(bytes) && leaves_eden_room {
                return true;
            }
        }
        self.references.kept_soft = false;
        self.full(bytes);
        let spare = self.collector.free().saturating_sub(bytes);
        if self.references.kept_soft && self.collector.policy.is_crowded(spare) {
            self.references.clear_soft = true;
            self.full(bytes);
        }
        let free = self.collector.free();
        !self.collector.policy.is_exhausted(free) && self.fits(bytes)
    }

    fn fits(&self, bytes: usize) -> bool {
        bytes <= self.collector.room_for(bytes)
    }

    fn young(&mut self) {
        let started = Instant::now();
        let Collector { spaces, policy, young_watch, .. } = self.collector;
        let (before, eden, survivors) = (spaces.used(), spaces.eden.used(), spaces.survivors.used());
        // SAFETY: a pause exists only while the world is stopped.
        let survival = unsafe { scavenge::collect(spaces, policy.tenuring, &mut self.references, self.roots) };
        let cost = young_watch.lap(started);
        policy.after_young(&YoungReport { cost, eden, survivors, survival, old: spaces.old.used() });
        self.finish("young", before, cost);
    }

    fn full(&mut self, wanted: usize) {
        let started = Instant::now();
        let Collector { spaces, policy, compactor, full_watch, young_watch, .. } = self.collector;
        let (before, old) = (spaces.used(), spaces.old.used());
        // SAFETY: a pause exists only while the world is stopped.
        unsafe { compactor.collect(spaces, &mut self.references, self.roots) };
        let cost = full_watch.lap(started);
        young_watch.lap(started);
        policy.after_full(&FullReport { cost, old, live: spaces.used(), wanted });
        self.was_full = true;
        self.finish(if self.references.clear_soft { "full, clearing soft references" } else { "full" }, before, cost);
    }

    fn finish(&mut self, kind: &str, before: usize, cost: Cost) {
        let Collector { spaces, policy, .. } = &*self.collector;
        log::debug!(
            "{kind}: {}K -> {}K in {:.2?}; old {}K of {}K, eden {}K, tenuring at age {}",
            before >> 10,
            spaces.used() >> 10,
            cost.pause,
            spaces.old.used() >> 10,
            policy.old_limit >> 10,
            policy.eden >> 10,
            policy.tenuring.age,
        );
        self.verify("after");
    }

    fn verify(&mut self, when: &str) {
        let Collector { spaces, compactor, verify: true, .. } = self.collector else { return };
        // SAFETY: a pause exists only while the world is stopped.
        if let Err(corruption) = unsafe { verify(spaces, &mut compactor.marks.live, &self.references, self.roots) } {
            panic!("the heap is corrupt {when} a collection: {corruption}");
        }
    }
}
