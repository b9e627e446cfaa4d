//! Local, global and weak references.

use jni_sys::jobjectRefType;

use crate::heap::Ref;
use crate::runtime::roots::Strength;
use crate::runtime::thread::HandleMark;
use crate::runtime::{Obj, Root, Thread, vm};

const WEAK: u64 = 1;
const GLOBAL: u64 = 2;
const TAG: u64 = WEAK | GLOBAL;

/// How many deleted cells a frame leaves unused. Libraries get away with deleting a reference twice on HotSpot,
/// which is slow to reuse one.
const QUARANTINE: usize = 16;

/// A `jobject`: null, a handle's cell, or a root with its strength in the low bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Reference(u64);

impl Reference {
    const NULL: Self = Self(0);

    /// # Safety
    /// `bits` is a `jobject` that is still valid.
    #[inline]
    pub unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    fn cell(self) -> *mut Ref {
        (self.0 & !TAG) as *mut Ref
    }

    #[inline]
    pub fn object(self, thread: &Thread) -> Option<Obj> {
        // SAFETY: a valid reference's cell is a root.
        let object = unsafe { Obj::from_cell(self.cell()) }?;
        if self.0 & WEAK == 0 { Some(object) } else { thread.handle(object.raw()) }
    }
}

/// What a thread keeps for its C code.
#[derive(Default)]
pub struct ThreadState {
    pub(super) critical_regions: u32,
    /// Whether C code started the thread, and so may detach it.
    pub(super) is_foreign: bool,
    frames: Vec<LocalFrame>,
    /// The cells of deleted local references, oldest frame first.
    deleted: Vec<*mut Ref>,
}

struct LocalFrame {
    handles: HandleMark,
    first_deleted: usize,
}

/// Starts a frame of local references, and gives the depth that ends it again.
#[inline]
pub(super) fn push_frame(thread: &mut Thread) -> usize {
    let frame = LocalFrame { handles: thread.handle_mark(), first_deleted: thread.jni.deleted.len() };
    thread.jni.frames.push(frame);
    thread.jni.frames.len() - 1
}

#[inline]
pub(super) fn pop_frames(thread: &mut Thread, depth: usize) {
    if let Some(&LocalFrame { handles, first_deleted }) = thread.jni.frames.get(depth) {
        thread.jni.frames.truncate(depth);
        thread.jni.deleted.truncate(first_deleted);
        thread.release_handles(handles);
    }
}

#[inline]
pub(super) fn new_local(thread: &mut Thread, object: Ref) -> Reference {
    let ThreadState { frames, deleted, .. } = &mut thread.jni;
    let reusable = frames.last().map_or(0, |frame| frame.first_deleted) + QUARANTINE;
    if !object.is_null() && deleted.len() > reusable {
        let cell = deleted.swap_remove(reusable);
        // SAFETY: the cell belongs to a frame that has not ended.
        unsafe { cell.write(object) };
        return Reference(cell as u64);
    }
    thread.handle(object).map_or(Reference::NULL, |object| Reference(object.cell() as u64))
}

pub(super) fn delete_local(thread: &mut Thread, reference: Reference) {
    if reference.0 & TAG == 0 && reference.object(thread).is_some() {
        // SAFETY: the cell is one of this thread's handles.
        unsafe { reference.cell().write(Ref::NULL) };
        thread.jni.deleted.push(reference.cell());
    }
}

pub(super) fn push_local_frame(thread: &mut Thread, capacity: i32) -> i32 {
    if capacity >= 0 {
        push_frame(thread);
    }
    ensure_capacity(thread, capacity)
}

pub(super) fn pop_local_frame(thread: &mut Thread, result: Option<Obj>) -> Option<Obj> {
    pop_frames(thread, thread.jni.frames.len().wrapping_sub(1));
    result
}

pub(super) fn ensure_capacity(_: &mut Thread, capacity: i32) -> i32 {
    if capacity < 0 { jni_sys::JNI_ERR } else { jni_sys::JNI_OK }
}

pub(super) fn new_global(_: &mut Thread, object: Option<Obj>) -> Reference {
    new_root(object, Strength::Strong, GLOBAL)
}

pub(super) fn new_weak(_: &mut Thread, object: Option<Obj>) -> Reference {
    new_root(object, Strength::Weak, WEAK)
}

fn new_root(object: Option<Obj>, strength: Strength, tag: u64) -> Reference {
    object.map_or(Reference::NULL, |_| Reference(u64::from(vm().roots.add_global(strength, object).bits()) | tag))
}

pub(super) fn delete_root(_: &mut Thread, reference: Reference) {
    let strength = match reference.0 & TAG {
        GLOBAL => Strength::Strong,
        WEAK => Strength::Weak,
        _ => return,
    };
    // SAFETY: `new_root` made the reference from a root.
    vm().roots.remove_global(strength, unsafe { Root::from_bits_unchecked(reference.cell() as u32) });
}

pub(super) fn kind(thread: &mut Thread, reference: Reference) -> i32 {
    (match reference.0 & TAG {
        GLOBAL => jobjectRefType::JNIGlobalRefType,
        WEAK => jobjectRefType::JNIWeakGlobalRefType,
        _ if reference.object(thread).is_some() => jobjectRefType::JNILocalRefType,
        _ => jobjectRefType::JNIInvalidRefType,
    }) as i32
}

pub(super) fn is_same(_: &mut Thread, one: Option<Obj>, other: Option<Obj>) -> bool {
    Obj::raw_or_null(one) == Obj::raw_or_null(other)
}
