//! Class unloading.
//!
//! Each class has an *owner*, whose arenas and roots it uses: its loader, or for a hidden class that its loader does
//! not hold, a stand-in loader of its own. A full collection marks an owner when it meets its `ClassLoader`, or a mirror,
//! an instance or a frame of one of its classes, and only then traces the owner's roots. The others are freed in the
//! same pause.
//!
//! Whatever needs another owner's class therefore holds an object of that owner. What merely remembers one, like a
//! profile or an answer, is purged here.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::arena::{self, Id};
use super::frames::physical_frames;
use super::object::class_of;
use super::safepoint::Stopped;
use super::{Loader, LoaderId, Obj, Root, Thread, constraints, resolve, vm};
use crate::heap::{LayoutKind, Ref, Request};
use crate::interpreter::{BodyId, profile};
use crate::jdk::known;
use crate::jit;

/// How much the method area may grow, at least, before a collection looks for classes to unload.
const LEAST_GROWTH: u64 = 16 << 20;

/// The method area's size after the last full collection, or when the first class came that can be unloaded.
static SETTLED_BYTES: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Life {
    Permanent,
    /// The stand-in for a hidden class that has no mirror yet.
    Unfinished,
    Marked,
    Unmarked,
}

impl Life {
    pub fn cell(self) -> AtomicU8 {
        AtomicU8::new(self as u8)
    }
}

impl Loader {
    #[inline]
    fn is(&self, life: Life) -> bool {
        self.life.load(Relaxed) == life as u8
    }

    #[inline]
    pub fn can_be_unloaded(&self) -> bool {
        !self.is(Life::Permanent)
    }

    /// A handle that keeps the owner's classes loaded, if they need one.
    pub fn hold(&self, thread: &Thread) -> Option<Obj> {
        thread.handle(self.object().filter(|_| self.can_be_unloaded())?.raw())
    }

    /// Keeps another owner's classes loaded for as long as this one's are.
    pub fn depend_on(&self, other: LoaderId) {
        if other.can_be_unloaded() && !std::ptr::eq(self, &*other) {
            self.keep(other.object());
        }
    }

    /// Lets a stand-in live for as long as the mirror of its class, if that could be made.
    pub(super) fn finish(&self, thread: &Thread, mirror: Root) {
        if self.is(Life::Unfinished) {
            self.object.inspect(|&anchor| self.roots.set(anchor, mirror.object()));
            self.life.store(Life::Marked as u8, Relaxed);
            self.hold(thread);
        }
    }

    fn mark(&self, push: &mut dyn FnMut(Ref)) {
        if self.is(Life::Unmarked) {
            self.life.store(Life::Marked as u8, Relaxed);
            self.roots.visit(&mut |root| push(*root));
        }
    }
}

/// What goes into the boot image stays for good: its pages cannot be used again.
pub(super) fn is_allowed() -> bool {
    !vm().options.builds_image
}

/// Forgets the marks, and then marks the owners of running code.
pub(super) fn begin_marking(world: &mut Stopped, push: &mut dyn FnMut(Ref)) {
    for owner in Loader::all() {
        if owner.is(Life::Marked) {
            owner.life.store(Life::Unmarked as u8, Relaxed);
        } else if owner.is(Life::Unfinished) {
            owner.roots.visit(&mut |root| push(*root));
        }
    }
    let frames = world.threads().flat_map(|thread| physical_frames(thread));
    frames.for_each(|frame| frame.owners().for_each(|owner| owner.mark(push)));
}

/// Marks the owner of an object's class, and the one that a mirror or a `ClassLoader` stands for.
///
/// # Safety
/// The object is live.
pub(super) unsafe fn mark_owners(mut object: Ref, push: &mut dyn FnMut(Ref)) {
    // SAFETY: nothing moves while the collector marks.
    let (class, Some(handle)) = (unsafe { class_of(object) }, unsafe { Obj::from_cell(&raw mut object) }) else {
        return;
    };
    class.owner.mark(push);
    if class.layout.kind == LayoutKind::Mirror {
        handle.mirrored().owner.mark(push);
    } else if known::CLASS_LOADER.loaded().is_some_and(|loaders| class.is_subtype_of(loaders)) {
        known::LOADER_DATA.get(handle).inspect(|loader| loader.mark(push));
    }
}

/// The memory of the owners that are being unloaded.
pub struct Dead(Vec<Range<usize>>);

impl Dead {
    pub fn holds_address(&self, address: usize) -> bool {
        self.0.get(self.0.partition_point(|chunk| chunk.end <= address)).is_some_and(|chunk| chunk.start <= address)
    }

    pub fn holds<T>(&self, handle: Id<T>) -> bool {
        self.holds_address(handle.bits() as usize)
    }
}

/// Frees the owners that a full collection has left unmarked.
pub(super) fn sweep(world: &mut Stopped) {
    let owners = Loader::remove_all(|owner| owner.is(Life::Unmarked));
    if !owners.is_empty() {
        // What the compiler is working on may yet add to their arenas.
        jit::wait_for_back_ends();
        let mut dead = Dead(owners.iter().flat_map(|owner| owner.arena.chunks().chain(owner.cold.chunks())).collect());
        dead.0.sort_unstable_by_key(|chunk| chunk.start);
        let classes = owners.iter().flat_map(|owner| owner.classes()).inspect(|class| log::debug!("unloading {class}"));
        vm().core.unloaded_classes.fetch_add(classes.count() as u64, Relaxed);
        jit::forget_unloaded(world, &dead);
        purge(&dead);
        // SAFETY: nothing refers to the chunks any more.
        unsafe { arena::free(dead.0) };
    }
    if SETTLED_BYTES.load(Relaxed) != 0 {
        SETTLED_BYTES.store(arena::used_bytes(), Relaxed);
    }
}

fn purge(dead: &Dead) {
    let is_live = |key: u32, value: u32| !dead.holds_address(key as usize) && !dead.holds_address(value as usize);
    for class in Loader::all().flat_map(|owner| owner.classes()) {
        class.answers.retain(is_live);
        let has_seen_dead =
            |body: &BodyId| body.instructions().filter_map(|at| at.receivers()).flatten().any(|it| dead.holds(it));
        class.bodies().filter(has_seen_dead).for_each(profile::forget_receivers);
    }
    let packages = Loader::all().flat_map(|loader| loader.packages.values());
    for module in packages.filter_map(|package| package.named_module.get()).collect::<FxHashSet<_>>() {
        module.reads.retain(is_live);
        module.exports.retain(is_live);
    }
    constraints::forget(dead);
    resolve::forget_failures(dead);
}

/// Collects if so many classes have come since the last full collection that some are likely to be unused.
pub(super) fn make_room(thread: &mut Thread) {
    let (used, settled) = (arena::used_bytes(), SETTLED_BYTES.load(Relaxed));
    if settled == 0 {
        SETTLED_BYTES.store(used, Relaxed);
    } else if used > settled + LEAST_GROWTH.max(settled / 2) && SETTLED_BYTES.swap(used, Relaxed) == settled {
        thread.collect(Request::Full);
    }
}
