//! The least of a VM that a heap needs: a few classes, one thread and its roots.

use std::sync::LazyLock;

use crate::heap::*;
use crate::os::memory::Mapping;

pub const MB: usize = 1 << 20;
pub const OFFSETS: ReferenceOffsets = ReferenceOffsets { referent: 8, next: 16, discovered: 20 };
/// The reference fields of a [`Class::Pair`]. A `Reference` has a strong field at `LEFT` too.
pub const LEFT: usize = 12;
pub const RIGHT: usize = 20;
pub const PAIR_BYTES: usize = 24;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Empty,
    Pair,
    /// An instance that spans several cards.
    Wide,
    Mirror,
    Soft,
    Weak,
    Final,
    Phantom,
    Objects,
    Bytes,
    Longs,
}

impl Class {
    pub const ALL: [Class; 11] = {
        use Class::*;
        [Empty, Pair, Wide, Mirror, Soft, Weak, Final, Phantom, Objects, Bytes, Longs]
    };

    /// The kind, the element shift, the instance size and the reference fields.
    pub fn describe(self) -> (LayoutKind, u8, u32, &'static [u32]) {
        let reference = |kind| (kind, 0, 32, &[12, 16, 20][..]);
        match self {
            Class::Empty => (LayoutKind::Instance, 0, 8, &[]),
            Class::Pair => (LayoutKind::Instance, 0, PAIR_BYTES as u32, &[12, 20]),
            Class::Wide => (LayoutKind::Instance, 0, 1400, &[8, 508, 512, 900, 1396]),
            Class::Mirror => (LayoutKind::Mirror, 0, 32, &[16, 24]),
            Class::Soft => reference(LayoutKind::SoftReference),
            Class::Weak => reference(LayoutKind::WeakReference),
            Class::Final => reference(LayoutKind::FinalReference),
            Class::Phantom => reference(LayoutKind::PhantomReference),
            Class::Objects => (LayoutKind::ReferenceArray, 2, 16, &[]),
            Class::Bytes => (LayoutKind::PrimitiveArray, 0, 16, &[]),
            Class::Longs => (LayoutKind::PrimitiveArray, 3, 16, &[]),
        }
    }

    pub fn address(self) -> u32 {
        (LAYOUTS.start() + 256 * self as usize) as u32
    }

    /// `length` counts an array's elements, or a mirror's static references, which one static `long` follows.
    pub fn size(self, length: usize) -> usize {
        let (_, shift, base, _) = self.describe();
        let extra = match self {
            Class::Mirror => length * REF_BYTES + 8,
            Class::Objects | Class::Bytes | Class::Longs => length << shift,
            _ => 0,
        };
        (base as usize + extra).next_multiple_of(OBJECT_ALIGNMENT)
    }
}

static LAYOUTS: LazyLock<Mapping> = LazyLock::new(|| {
    let memory = Mapping::low(0x4800_0000, 256 * Class::ALL.len(), 1 << 31).unwrap();
    for class in Class::ALL {
        let (kind, element_shift, instance_size, fields) = class.describe();
        let address = memory.start() + 256 * class as usize;
        let ref_offsets = (address + size_of::<Layout>()) as u32;
        let layout = Layout {
            kind,
            element_shift,
            is_watched: false,
            ref_count: fields.len() as u32,
            instance_size,
            ref_offsets,
        };
        // SAFETY: the layout and its offsets fit in the class's 256 bytes of the mapping.
        unsafe {
            (address as *mut Layout).write(layout);
            (ref_offsets as *mut u32).copy_from(fields.as_ptr(), fields.len());
        }
    }
    memory
});

#[derive(Default)]
pub struct Handles {
    pub strong: Vec<Ref>,
    pub weak: Vec<Ref>,
}

impl Roots for Handles {
    fn visit_strong(&mut self, _young_only: bool, visit: &mut dyn FnMut(&mut Ref)) {
        self.strong.iter_mut().for_each(visit);
    }

    fn visit_weak(&mut self, _young_only: bool, visit: &mut dyn FnMut(&mut Ref)) {
        self.weak.iter_mut().for_each(visit);
    }
}

pub struct World {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: Handles,
    pub full_collections: usize,
}

impl World {
    pub fn new(max: usize, verify: bool) -> World {
        let heap = Heap::new(HeapConfig { max: max as u64, initial: 0, verify }).unwrap();
        heap.set_reference_offsets(OFFSETS);
        World { heap, tlab: Tlab::default(), roots: Handles::default(), full_collections: 0 }
    }

    pub fn collect(&mut self, request: Request) -> Collected {
        self.tlab.retire();
        // SAFETY: there is one thread, its buffer is retired, and the tests store references with `set`.
        let collected = unsafe { self.heap.collect(request, &mut self.roots) };
        self.full_collections += usize::from(collected.was_full);
        collected
    }

    /// Allocates without collecting.
    pub fn try_new(&mut self, class: Class, length: usize) -> Option<Ref> {
        let size = class.size(length);
        let object = Ref::from_address(self.heap.allocate(&mut self.tlab, size)?);
        // SAFETY: the allocation has room for these fields.
        unsafe {
            object.write(0, class.address());
            match class {
                Class::Mirror => object.write(MIRROR_SIZE_OFFSET, [size as u32, length as u32]),
                Class::Objects | Class::Bytes | Class::Longs => object.write(ARRAY_LENGTH_OFFSET, length as u32),
                _ => {}
            }
        }
        Some(object)
    }

    /// Allocates, and collects if it must. `None` stands for `OutOfMemoryError`.
    pub fn new_object(&mut self, class: Class, length: usize) -> Option<Ref> {
        self.try_new(class, length).or_else(|| {
            let satisfied = self.collect(Request::Allocation { bytes: class.size(length) }).satisfied;
            satisfied.then(|| self.try_new(class, length).expect("a satisfied request has made room"))
        })
    }

    /// Allocates an object, and returns the index of a new strong root for it.
    pub fn new_root(&mut self, class: Class, length: usize) -> usize {
        let object = self.new_object(class, length).unwrap();
        self.roots.strong.push(object);
        self.roots.strong.len() - 1
    }

    /// Puts a pair at the head of the list in a root, unless memory has run out.
    pub fn prepend(&mut self, root: usize) -> bool {
        let Some(pair) = self.new_object(Class::Pair, 0) else { return false };
        set(pair, LEFT, self.roots.strong[root]);
        self.roots.strong[root] = pair;
        true
    }
}

/// Reads 32 bits of an object. Like `set`, it trusts the tests to pass valid references and offsets.
pub fn word(object: Ref, offset: usize) -> u32 {
    // SAFETY: see above.
    unsafe { object.read(offset) }
}

pub fn set_word(object: Ref, offset: usize, value: u32) {
    // SAFETY: see `word`.
    unsafe { object.write(offset, value) }
}

pub fn get(object: Ref, offset: usize) -> Ref {
    Ref::from_bits(word(object, offset))
}

pub fn set(object: Ref, offset: usize, value: Ref) {
    // SAFETY: see `word`.
    unsafe { object.write_ref(offset, value) }
}

pub fn referent(reference: Ref) -> Ref {
    get(reference, OFFSETS.referent as usize)
}

/// Unlinks the pending list, as the reference handler does.
pub fn take_pending(collected: Collected) -> Vec<Ref> {
    let (mut pending, mut reference) = (Vec::new(), collected.pending);
    while !reference.is_null() {
        pending.push(reference);
        let next = get(reference, OFFSETS.discovered as usize);
        set(reference, OFFSETS.discovered as usize, Ref::NULL);
        reference = next;
    }
    assert_eq!(pending.last().copied().unwrap_or_default(), collected.pending_tail);
    pending
}
