//! The method area's memory: plain data in arenas, linked by typed 32-bit handles.
//!
//! The whole area lies below 2 GB, so a handle is its target's address, which compiled code can use as an
//! immediate. Nothing stored here owns outside memory or points into the executable, and nothing is dropped:
//! an arena is freed whole, when `unload` finds that nothing needs its classes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::io;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Deref, Range};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::free_list::FreeList;
use crate::os::memory::{self, FilePart, Mapping};

const PREFERRED_START: usize = 0x0100_0000;
const LARGEST_AREA: u64 = 1 << 30;
const FIRST_CHUNK: usize = 1 << 10;
const LARGEST_CHUNK: usize = 1 << 17;

static AREA: OnceLock<Mapping> = OnceLock::new();
static AREA_USED: AtomicUsize = AtomicUsize::new(0);
static HOLES: Mutex<FreeList> = Mutex::new(FreeList::new());

/// Reserves the address range that all arenas share.
pub fn reserve() -> io::Result<()> {
    let size = memory::address_space_limit().map_or(LARGEST_AREA, |limit| LARGEST_AREA.min(limit / 8));
    let mapping = Mapping::low(PREFERRED_START, (size as usize).next_multiple_of(LARGEST_CHUNK), 1 << 31)?;
    AREA.get_or_init(|| mapping);
    Ok(())
}

/// How much of the area the arenas have taken.
pub fn used_bytes() -> u64 {
    (AREA_USED.load(Ordering::Relaxed) - HOLES.lock().bytes()) as u64
}

fn area() -> &'static Mapping {
    AREA.get().expect("the method area is reserved first")
}

pub(super) fn start() -> usize {
    area().start()
}

pub(super) fn save() -> Vec<u8> {
    area().first_bytes(AREA_USED.load(Ordering::Relaxed))
}

/// Fills the empty area with what [`save`] gave in one with the same start.
pub(super) fn adopt(saved: FilePart) -> io::Result<()> {
    AREA_USED.store(saved.len, Ordering::Relaxed);
    area().overlay(saved)
}

fn take_chunk(size: usize) -> usize {
    let area = area();
    if let Some(start) = HOLES.lock().take(size) {
        // SAFETY: a hole lies in the area, and nothing refers to it.
        unsafe { std::ptr::write_bytes(start as *mut u8, 0, size) };
        return start;
    }
    // The kernel maps a file's pages in aligned groups, so in a boot image a big chunk should not share one.
    let start = |used: usize| if size == LARGEST_CHUNK { used.next_multiple_of(LARGEST_CHUNK / 2) } else { used };
    let offset = start(AREA_USED.update(Ordering::Relaxed, Ordering::Relaxed, |used| start(used) + size));
    if offset + size > area.len() {
        super::fatal(format_args!("the method area is full ({} MB of classes)", area.len() >> 20));
    }
    area.start() + offset
}

/// Takes back the chunks of arenas, given in the order of their addresses.
///
/// # Safety
/// No handle into them is used again.
pub(super) unsafe fn free(chunks: Vec<Range<usize>>) {
    let (area, mut holes) = (area(), HOLES.lock());
    let runs = chunks.chunk_by(|lower, upper| lower.end == upper.start);
    for run in runs.map(|run| run[0].start..run[run.len() - 1].end) {
        // A hole is zeroed when it is taken, but a use after this should not find what it expects.
        area.discard(run.clone());
        holes.give(run);
    }
}

/// A handle to one value in the method area.
#[repr(transparent)]
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// # Safety
    /// `bits` is zero or came from [`Id::bits`] of an `Id<T>`.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(|bits| Self(bits, PhantomData))
    }

    /// # Safety
    /// `bits` came from [`Id::bits`] of an `Id<T>`.
    #[inline(always)]
    pub unsafe fn from_bits_unchecked(bits: u32) -> Self {
        // SAFETY: a handle's bits are never zero.
        Self(unsafe { NonZeroU32::new_unchecked(bits) }, PhantomData)
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub fn get(self) -> &'static T {
        // SAFETY: handles are made only from initialised arena memory, which stays mapped.
        unsafe { &*(self.bits() as usize as *const T) }
    }
}

impl<T> Deref for Id<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: as in `get`.
        unsafe { &*(self.bits() as usize as *const T) }
    }
}

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> Hash for Id<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display> fmt::Display for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// A handle to a run of values in the method area.
#[repr(C)]
pub struct Span<T> {
    address: u32,
    len: u32,
    element: PhantomData<fn() -> T>,
}

impl<T> Span<T> {
    pub const EMPTY: Self = Self { address: align_of::<T>() as u32, len: 0, element: PhantomData };

    pub fn address(self) -> u32 {
        self.address
    }

    #[inline(always)]
    pub fn get(self) -> &'static [T] {
        // SAFETY: spans are made only from initialised arena memory, which stays mapped.
        unsafe { std::slice::from_raw_parts(self.address as usize as *const T, self.len as usize) }
    }

    pub fn id(self, index: usize) -> Id<T> {
        assert!(index < self.len as usize);
        // SAFETY: the element lies inside the span.
        unsafe { Id::from_bits_unchecked(self.address + (index * size_of::<T>()) as u32) }
    }

    pub fn ids(self) -> impl DoubleEndedIterator<Item = Id<T>> + ExactSizeIterator + Clone {
        (0..self.len as usize).map(move |index| self.id(index))
    }

    pub fn index_of(self, element: Id<T>) -> Option<usize> {
        let index = element.bits().checked_sub(self.address)? as usize / size_of::<T>();
        (index < self.len as usize).then_some(index)
    }

    /// The span of `part`, which lies inside this one.
    pub fn narrow(self, part: &[T]) -> Self {
        let (whole, inner) = (self.as_ptr_range(), part.as_ptr_range());
        assert!(whole.start <= inner.start && inner.end <= whole.end);
        Self { address: inner.start as usize as u32, len: part.len() as u32, element: PhantomData }
    }
}

impl<T> Deref for Span<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: as in `get`.
        unsafe { std::slice::from_raw_parts(self.address as usize as *const T, self.len as usize) }
    }
}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

/// An optional handle that is set, or changed, after its holder has been published.
#[repr(transparent)]
pub struct Link<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T> Link<T> {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<Id<T>> {
        // SAFETY: only `set` and `set_once` write the cell, with a handle's bits or zero.
        unsafe { Id::from_bits(self.0.load(Ordering::Acquire)) }
    }

    pub fn set(&self, target: Option<Id<T>>) {
        self.0.store(target.map_or(0, Id::bits), Ordering::Release);
    }

    /// Sets an empty link, and returns whichever handle got there first.
    pub fn set_once(&self, target: Id<T>) -> Id<T> {
        let _ = self.0.compare_exchange(0, target.bits(), Ordering::AcqRel, Ordering::Acquire);
        self.get().unwrap_or(target)
    }
}

impl<T> Default for Link<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[derive(Default)]
#[repr(C)]
struct Chunk {
    top: u32,
    end: u32,
    size: u32,
    newest: Option<Id<ChunkHead>>,
}

/// What each piece of an arena starts with.
#[repr(C)]
struct ChunkHead {
    size: u32,
    older: Option<Id<ChunkHead>>,
}

impl Chunk {
    /// Adds a piece of at least `size` bytes, and gives what it has beyond its head.
    fn add_piece(&mut self, size: usize) -> Range<usize> {
        let size = size.next_multiple_of(16);
        let start = take_chunk(size);
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            (start as *mut ChunkHead).write(ChunkHead { size: size as u32, older: self.newest });
            self.newest = Id::from_bits(start as u32);
        }
        start + size_of::<ChunkHead>()..start + size
    }
}

/// A bump allocator over chunks of the method area, which double in size so that small loaders stay small.
#[derive(Default)]
#[repr(C)]
pub struct Arena(Mutex<Chunk>);

impl Arena {
    /// The address of `size` zeroed bytes.
    pub fn allocate_bytes(&self, size: usize, align: usize) -> u32 {
        let (mut chunk, needed) = (self.0.lock(), size_of::<ChunkHead>() + size + align);
        if size > LARGEST_CHUNK / 4 {
            return chunk.add_piece(needed).start.next_multiple_of(align) as u32;
        }
        let mut start = (chunk.top as usize).next_multiple_of(align);
        if start + size >= chunk.end as usize {
            let grown = (chunk.size as usize * 2).clamp(FIRST_CHUNK, LARGEST_CHUNK).max(needed);
            let piece = chunk.add_piece(grown);
            (chunk.end, chunk.size) = (piece.end as u32, grown as u32);
            start = piece.start.next_multiple_of(align);
        }
        chunk.top = (start + size) as u32;
        start as u32
    }

    /// All the memory that the arena has taken.
    pub(super) fn chunks(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let heads = std::iter::successors(self.0.lock().newest, |head| head.older);
        heads.map(|head| head.bits() as usize..(head.bits() + head.size) as usize)
    }

    pub fn allocate<T>(&self, value: T) -> Id<T> {
        self.allocate_with_tail::<T, u8>(align_of::<T>(), &[], |_| value)
    }

    /// Moves a value into the arena that it holds.
    pub fn allocate_owner<T>(owner: T, arena: impl FnOnce(&T) -> &Arena) -> Id<T> {
        let address = arena(&owner).allocate_bytes(size_of::<T>(), align_of::<T>());
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            (address as usize as *mut T).write(owner);
            Id::from_bits_unchecked(address)
        }
    }

    /// Allocates a value with `tail` right behind it. `build` may store the handle, but not look through it.
    pub fn allocate_with_tail<T, E: Copy>(&self, align: usize, tail: &[E], build: impl FnOnce(Id<T>) -> T) -> Id<T> {
        self.allocate_with_tail_from(align, tail.len(), |id| (build(id), tail))
    }

    /// As [`Arena::allocate_with_tail`], for a tail of `len` values that depends on the handle too.
    pub fn allocate_with_tail_from<T, E: Copy, Tail: AsRef<[E]>>(
        &self,
        align: usize,
        len: usize,
        build: impl FnOnce(Id<T>) -> (T, Tail),
    ) -> Id<T> {
        const { assert!(!std::mem::needs_drop::<T>() && size_of::<T>().is_multiple_of(align_of::<E>())) };
        let address = self.allocate_bytes(size_of::<T>() + len * size_of::<E>(), align.max(align_of::<E>()));
        // SAFETY: the memory is fresh, aligned and large enough for the value and its tail.
        unsafe {
            let (id, head) = (Id::from_bits_unchecked(address), address as usize as *mut T);
            let (value, tail) = build(id);
            head.write(value);
            head.add(1).cast::<E>().copy_from_nonoverlapping(tail.as_ref()[..len].as_ptr(), len);
            id
        }
    }

    pub fn collect<T>(&self, values: impl ExactSizeIterator<Item = T>) -> Span<T> {
        const { assert!(!std::mem::needs_drop::<T>()) };
        let room = values.len();
        if room == 0 {
            return Span::EMPTY;
        }
        let address = self.allocate_bytes(room * size_of::<T>(), align_of::<T>());
        let mut len = 0;
        for value in values.take(room) {
            // SAFETY: fewer than `room` values have been written to this fresh allocation.
            unsafe { (address as usize as *mut T).add(len).write(value) };
            len += 1;
        }
        Span { address, len: len as u32, element: PhantomData }
    }

    pub fn copy<T: Copy>(&self, values: &[T]) -> Span<T> {
        if values.is_empty() {
            return Span::EMPTY;
        }
        let address = self.allocate_bytes(size_of_val(values), align_of::<T>());
        // SAFETY: the fresh allocation has the size of `values`.
        unsafe { (address as usize as *mut T).copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        Span { address, len: values.len() as u32, element: PhantomData }
    }
}

/// The `len` values that [`Arena::allocate_with_tail`] put behind `head`.
///
/// # Safety
/// `head` lies in the method area, with a tail of at least `len` values of type `E`.
#[inline(always)]
pub unsafe fn tail<T, E>(head: &T, len: usize) -> &'static [E] {
    // SAFETY: the caller vouches for the tail; the area's provenance is exposed, so the address may leave `head`.
    unsafe { std::slice::from_raw_parts((std::ptr::from_ref(head) as usize + size_of::<T>()) as *const E, len) }
}
