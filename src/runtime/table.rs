//! The method area's hash table: 32-bit keys and values, read without a lock, by compiled code too.
//!
//! Entries are never changed, and are removed only while the world is stopped.
//! Probing is linear, and at least half of the slots are empty.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::Mutex;

use super::arena::{self, Arena, Id, Link};

/// The head of a table's slots, each of which is a key in its low half and a value in its high half.
#[repr(C, align(8))]
pub struct Slots {
    /// Selects a slot's byte offset from a [`hash`].
    mask: u32,
    used: AtomicU32,
}

/// Where the slots start, from their head, whose first word is the mask.
pub const FIRST_SLOT_OFFSET: i32 = size_of::<Slots>() as i32;

pub const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
pub const HASH_SHIFT: u8 = 33;

/// Spreads a key, so that it can be masked to the byte offset of the first slot to probe.
#[inline(always)]
pub fn hash(key: u32) -> u32 {
    (u64::from(key).wrapping_mul(HASH_FACTOR) >> HASH_SHIFT) as u32
}

impl Slots {
    fn allocate(arena: &Arena, capacity: usize) -> Id<Self> {
        let head = Self { mask: (capacity as u32 - 1) * 8, used: AtomicU32::new(0) };
        arena.allocate_with_tail(8, &vec![0u64; capacity], |_| head)
    }

    #[inline(always)]
    fn all(&self) -> &'static [AtomicU64] {
        // SAFETY: `allocate` put this many slots behind the head.
        unsafe { arena::tail(self, self.mask as usize / 8 + 1) }
    }

    /// The slot that holds a matching entry, or else the empty one where it belongs, with its content.
    #[inline(always)]
    fn probe(&self, key: u32, mut matches: impl FnMut(u32) -> bool) -> (&'static AtomicU64, u64) {
        let mut offset = hash(key);
        loop {
            offset &= self.mask;
            let slot = &self.all()[offset as usize / 8];
            let entry = slot.load(Ordering::Acquire);
            if entry == 0 || (entry as u32 == key && matches((entry >> 32) as u32)) {
                return (slot, entry);
            }
            offset += 8;
        }
    }

    fn add(&self, entry: u64) {
        self.probe(entry as u32, |_| false).0.store(entry, Ordering::Release);
        self.used.fetch_add(1, Ordering::Relaxed);
    }
}

/// Maps keys, which are never zero and need not be unique, to values.
#[repr(C)]
pub struct Table {
    /// First, for compiled code.
    slots: Link<Slots>,
    writer: Mutex<()>,
}

impl Table {
    /// `capacity` is a power of two.
    pub fn new(arena: &Arena, capacity: usize) -> Self {
        let slots = Link::new();
        slots.set(Some(Slots::allocate(arena, capacity)));
        Self { slots, writer: Mutex::new(()) }
    }

    #[inline(always)]
    pub fn find(&self, key: u32, matches: impl FnMut(u32) -> bool) -> Option<u32> {
        let (_, entry) = self.slots.get()?.probe(key, matches);
        (entry != 0).then_some((entry >> 32) as u32)
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> Option<u32> {
        self.find(key, |_| true)
    }

    /// The matching value, or else the one that `make` gives, which is added.
    pub fn find_or_add(
        &self,
        arena: &Arena,
        key: u32,
        mut matches: impl FnMut(u32) -> bool,
        make: impl FnOnce() -> u32,
    ) -> u32 {
        let _writer = self.writer.lock();
        if let Some(value) = self.find(key, &mut matches) {
            return value;
        }
        let mut slots = self.slots.get().expect("a table always has slots");
        if (slots.used.load(Ordering::Relaxed) as usize + 1) * 2 > slots.all().len() {
            let grown = Slots::allocate(arena, (slots.all().len() * 2).max(8));
            let entries = slots.all().iter().map(|slot| slot.load(Ordering::Relaxed));
            entries.filter(|&entry| entry != 0).for_each(|entry| grown.add(entry));
            self.slots.set(Some(grown));
            slots = grown;
        }
        let value = make();
        slots.add(u64::from(value) << 32 | u64::from(key));
        value
    }

    /// Removes the entries whose keys and values are not wanted. No other thread may be using the table.
    pub(super) fn retain(&self, is_wanted: impl Fn(u32, u32) -> bool) {
        let Some(slots) = self.slots.get() else { return };
        let entries = || slots.all().iter().map(|slot| slot.load(Ordering::Relaxed)).filter(|&entry| entry != 0);
        let is_wanted = |entry: &u64| is_wanted(*entry as u32, (entry >> 32) as u32);
        if !entries().all(|entry| is_wanted(&entry)) {
            let kept: Vec<u64> = entries().filter(is_wanted).collect();
            slots.all().iter().for_each(|slot| slot.store(0, Ordering::Relaxed));
            slots.used.store(0, Ordering::Relaxed);
            kept.into_iter().for_each(|entry| slots.add(entry));
        }
    }

    pub fn values(&self) -> impl Iterator<Item = u32> + use<> {
        let slots = self.slots.get().into_iter().flat_map(|slots| slots.all());
        slots.map(|slot| slot.load(Ordering::Acquire)).filter(|&entry| entry != 0).map(|entry| (entry >> 32) as u32)
    }
}

/// A [`Table`] from handles to handles.
#[repr(C)]
pub struct Map<K, V>(Table, PhantomData<fn(K) -> V>);

impl<K, V> Map<K, V> {
    pub fn new(arena: &Arena) -> Self {
        Self(Table::new(arena, 1), PhantomData)
    }

    #[inline]
    pub fn get(&self, key: Id<K>) -> Option<Id<V>> {
        // SAFETY: `get_or_add` stores only the bits of `Id<V>`s.
        self.0.get(key.bits()).map(|bits| unsafe { Id::from_bits_unchecked(bits) })
    }

    pub fn get_or_add(&self, arena: &Arena, key: Id<K>, make: impl FnOnce() -> Id<V>) -> Id<V> {
        self.get(key).unwrap_or_else(|| {
            let bits = self.0.find_or_add(arena, key.bits(), |_| true, || make().bits());
            // SAFETY: as in `get`.
            unsafe { Id::from_bits_unchecked(bits) }
        })
    }

    pub fn values(&self) -> impl Iterator<Item = Id<V>> + use<K, V> {
        // SAFETY: as in `get`.
        self.0.values().map(|bits| unsafe { Id::from_bits_unchecked(bits) })
    }
}
