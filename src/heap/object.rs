//! References, headers and layouts.
//!
//! ```text
//! bits 63..32     31..8            7          5..2   1          0
//! identity hash   layout address   forwarded  age    contended  locked
//! ```
//!
//! The hash and the lock bits belong to the runtime, and move with the object.

use std::sync::atomic::{AtomicU8, AtomicU32};
use std::{fmt, slice};

use super::cards;

pub const HEADER_SIZE: usize = 8;
pub const HASH_OFFSET: usize = 4;
pub const OBJECT_ALIGNMENT: usize = 8;
/// A reference's bits, shifted left by this much, are its object's address.
pub const REF_SHIFT: usize = 3;
pub const REF_BYTES: usize = size_of::<Ref>();
pub const ARRAY_LENGTH_OFFSET: usize = 8;
pub const ARRAY_DATA_OFFSET: usize = 16;
/// Where a mirror keeps its whole size in bytes, as a `u32`.
pub const MIRROR_SIZE_OFFSET: usize = 8;
/// Where a mirror keeps, as a `u32`, the number of reference slots that start at its layout's `instance_size`.
pub const MIRROR_STATIC_REFS_OFFSET: usize = 12;

/// Selects the layout's address from the header's low word.
pub const CLASS_MASK: u32 = !0xff;
pub const LOCKED: u8 = 1;
pub const CONTENDED: u8 = 2;

/// Rounds a size up, in fewer instructions than `next_multiple_of` takes.
#[inline]
fn aligned(bytes: usize) -> usize {
    (bytes + OBJECT_ALIGNMENT - 1) & !(OBJECT_ALIGNMENT - 1)
}

#[repr(u8)]
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum LayoutKind {
    Instance,
    /// A `java.lang.Class`, followed by the static fields of the class that it stands for.
    Mirror,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
    ReferenceArray,
    PrimitiveArray,
}

impl LayoutKind {
    /// Whether such objects extend `java.lang.ref.Reference`.
    #[inline]
    pub fn has_referent(self) -> bool {
        matches!(self, Self::SoftReference | Self::WeakReference | Self::FinalReference | Self::PhantomReference)
    }
}

/// All that the collector knows of a class. It lies at a multiple of 256, below 2 GB.
#[repr(C)]
#[derive(Copy, Clone, Debug)]
pub struct Layout {
    pub kind: LayoutKind,
    /// The base-2 logarithm of an array element's size.
    pub element_shift: u8,
    /// Whether a full collection tells the [`Watcher`](super::Watcher) of each live instance.
    pub is_watched: bool,
    pub ref_count: u32,
    /// In bytes, a multiple of 8.
    pub instance_size: u32,
    /// The address of `ref_count` ascending `u32` byte offsets: every reference field but a `Reference`'s referent.
    pub ref_offsets: u32,
}

impl Layout {
    /// The size in bytes of an array of this layout.
    #[inline]
    pub fn array_size(&self, length: u32) -> usize {
        aligned(ARRAY_DATA_OFFSET + ((length as usize) << self.element_shift))
    }

    /// The offsets of the reference fields.
    ///
    /// # Safety
    /// `ref_offsets` is as documented, unless `ref_count` is zero.
    #[inline]
    pub unsafe fn reference_fields(&self) -> &[u32] {
        if self.ref_count == 0 {
            return &[];
        }
        // SAFETY: by the caller's contract.
        unsafe { slice::from_raw_parts(self.ref_offsets as usize as *const u32, self.ref_count as usize) }
    }
}

/// A compressed reference to an object, or null.
///
/// It is *valid* if it names an object whose header is written, and no collection has run since it was read.
#[repr(transparent)]
#[derive(Copy, Clone, PartialEq, Eq, Hash, Default)]
pub struct Ref(u32);

impl Ref {
    pub const NULL: Ref = Ref(0);

    #[inline]
    pub const fn from_bits(bits: u32) -> Ref {
        Ref(bits)
    }

    #[inline]
    pub const fn from_address(address: usize) -> Ref {
        Ref((address >> REF_SHIFT) as u32)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn address(self) -> usize {
        (self.0 as usize) << REF_SHIFT
    }

    /// # Safety
    /// The reference is valid, and a `T`, aligned or not, lies at `offset` in its object.
    #[inline]
    pub unsafe fn read<T: Copy>(self, offset: usize) -> T {
        // SAFETY: by the caller's contract.
        unsafe { ((self.address() + offset) as *const T).read_unaligned() }
    }

    /// Stores without marking a card.
    ///
    /// # Safety
    /// The object has room for a `T` at `offset`.
    #[inline]
    pub unsafe fn write<T: Copy>(self, offset: usize, value: T) {
        // SAFETY: by the caller's contract.
        unsafe { ((self.address() + offset) as *mut T).write_unaligned(value) }
    }

    /// Stores a reference and marks its card.
    ///
    /// # Safety
    /// The reference is valid, its object has a reference slot at `offset`, and `value` is valid or null.
    #[inline]
    pub unsafe fn write_ref(self, offset: usize, value: Ref) {
        // SAFETY: by the caller's contract.
        unsafe {
            self.write(offset, value);
            cards::mark(self.address() + offset);
        }
    }

    /// # Safety
    /// The reference is valid.
    #[inline]
    pub unsafe fn class_address(self) -> u32 {
        // SAFETY: every object starts with a header.
        unsafe { self.read::<u32>(0) & CLASS_MASK }
    }

    /// # Safety
    /// The reference is valid.
    #[inline]
    pub unsafe fn layout(self) -> &'static Layout {
        // SAFETY: a header names a layout that outlives the object.
        unsafe { &*(self.class_address() as usize as *const Layout) }
    }

    /// The object's size in bytes, a multiple of 8.
    ///
    /// # Safety
    /// The reference is valid.
    #[inline]
    pub unsafe fn size(self) -> usize {
        // SAFETY: the layout's kind says which fields the object has.
        unsafe {
            let layout = self.layout();
            match layout.kind {
                LayoutKind::ReferenceArray | LayoutKind::PrimitiveArray => layout.array_size(self.array_length()),
                LayoutKind::Mirror => aligned(self.read::<u32>(MIRROR_SIZE_OFFSET) as usize),
                _ => layout.instance_size as usize,
            }
        }
    }

    /// # Safety
    /// The reference is valid and names an array.
    #[inline]
    pub unsafe fn array_length(self) -> u32 {
        // SAFETY: by the caller's contract.
        unsafe { self.read(ARRAY_LENGTH_OFFSET) }
    }

    /// The byte that holds [`LOCKED`] and [`CONTENDED`]. Its other bits are the collector's.
    ///
    /// # Safety
    /// The reference stays valid for `'a`.
    #[inline]
    pub unsafe fn lock_byte<'a>(self) -> &'a AtomicU8 {
        // SAFETY: every object starts with a header.
        unsafe { AtomicU8::from_ptr(self.address() as *mut u8) }
    }

    /// The identity hash, which is zero until one is assigned.
    ///
    /// # Safety
    /// The reference stays valid for `'a`.
    #[inline]
    pub unsafe fn hash_word<'a>(self) -> &'a AtomicU32 {
        // SAFETY: every object starts with an aligned header.
        unsafe { AtomicU32::from_ptr((self.address() + HASH_OFFSET) as *mut u32) }
    }
}

impl fmt::Debug for Ref {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Ref({:#x})", self.address())
    }
}

/// A whole header, as the young collector reads it.
#[repr(transparent)]
#[derive(Copy, Clone)]
pub(super) struct Header(u64);

impl Header {
    /// The number of distinct ages.
    pub const AGES: usize = 16;
    const AGE_SHIFT: u32 = 2;
    const FORWARDED: u64 = 0x80;

    /// What is left in place of an object that has moved to `copy`.
    #[inline]
    pub fn forwarding_to(copy: Ref) -> Header {
        Header(u64::from(copy.0) << 32 | Self::FORWARDED)
    }

    #[inline]
    pub fn forwarded(self) -> Option<Ref> {
        (self.0 & Self::FORWARDED != 0).then_some(Ref((self.0 >> 32) as u32))
    }

    /// The number of young collections that the object has survived.
    #[inline]
    pub fn age(self) -> usize {
        (self.0 >> Self::AGE_SHIFT) as usize % Self::AGES
    }

    /// The header at the next age, which must exist.
    #[inline]
    pub fn older(self) -> Header {
        Header(self.0 + (1 << Self::AGE_SHIFT))
    }
}
