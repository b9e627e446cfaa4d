//! Running the collector: the VM's roots, and the hand-over of cleared references to the class library.

use parking_lot::{Condvar, Mutex};

use super::collections::{self, Collection, Moment};
use super::object::class_of;
use super::roots::Strength;
use super::safepoint::Stopped;
use super::{ClassId, Loader, Obj, Thread, frames, unload, vm};
use crate::heap::{Collected, Ref, Request, Roots, Watcher};
use crate::jdk::known;

/// Whether the list of pending references has any.
static HAS_PENDING: Mutex<bool> = Mutex::new(false);
static PENDING_ADDED: Condvar = Condvar::new();

impl Roots for Stopped<'_> {
    fn visit_strong(&mut self, young_only: bool, visit: &mut dyn FnMut(&mut Ref)) {
        for thread in self.threads() {
            thread.visit_own_roots(visit);
            frames::visit_references(thread, visit);
        }
        if young_only {
            return vm().roots.visit_young(Strength::Strong, visit);
        }
        vm().core.global_roots[Strength::Strong as usize].visit(visit);
        Loader::all().filter(|loader| !loader.can_be_unloaded()).for_each(|loader| loader.roots.visit(visit));
    }

    fn visit_weak(&mut self, young_only: bool, visit: &mut dyn FnMut(&mut Ref)) {
        if young_only {
            return vm().roots.visit_young(Strength::Weak, visit);
        }
        vm().core.global_roots[Strength::Weak as usize].visit(visit);
        Loader::all().filter(|loader| loader.can_be_unloaded()).for_each(|loader| loader.roots.visit(visit));
    }

    fn begin_marking(&mut self, keep_alive: &mut dyn FnMut(Ref)) -> Watcher {
        unload::begin_marking(self, keep_alive);
        unload::mark_owners
    }
}

impl Stopped<'_> {
    /// Finds all live instances of a class, which takes a full collection. They are good until the world runs again.
    pub fn instances_of(&mut self, class: ClassId) -> Vec<Ref> {
        collect(self, Request::Full);
        let mut found = Vec::new();
        // SAFETY: the world is stopped, and the heap presents live objects.
        unsafe {
            vm().heap.for_each_old(|object| found.extend(class_of(object).is_subtype_of(class).then_some(object)))
        };
        found
    }
}

impl Thread {
    /// Collects garbage, as `System.gc` does for [`Request::Full`].
    pub fn collect(&mut self, request: Request) {
        self.stop_world(|world| collect(world, request));
    }

    /// Waits until a collection has cleared some references.
    pub fn wait_for_pending_references(&mut self) {
        self.blocking(|| PENDING_ADDED.wait_while(&mut HAS_PENDING.lock(), |has_pending| !*has_pending));
    }

    pub fn has_pending_references(&self) -> bool {
        *HAS_PENDING.lock()
    }

    /// Takes the cleared references, which are chained through `Reference.discovered`.
    pub fn take_pending_references(&self) -> Option<Obj> {
        let (core, mut has_pending) = (vm().core, HAS_PENDING.lock());
        let head = self.handle(core.pending_references.raw());
        core.global_roots[Strength::Strong as usize].set(core.pending_references, None);
        *has_pending = false;
        head
    }
}

/// Returns whether the request was satisfied.
pub(super) fn collect(world: &mut Stopped, request: Request) -> bool {
    let vm = vm();
    for thread in world.threads() {
        thread.tlab.retire();
        thread.closed_buffer_end = 0;
    }
    let before = Moment::now();
    // SAFETY: the world is stopped, and its buffers are retired.
    let Collected { satisfied, was_full, mut pending, pending_tail } = unsafe { vm.heap.collect(request, world) };
    let (number, was_explicit) = (vm.heap.collections(), request == Request::Full);
    collections::record(Collection { number, before, after: Moment::now(), was_full, was_explicit });
    vm.roots.forget_old();
    if was_full {
        vm.strings.forget_dead();
        unload::sweep(world);
    }
    // SAFETY: nothing moves while the world is stopped, and both ends of the chain are live references.
    if let Some(head) = unsafe { Obj::from_cell(&raw mut pending) } {
        let earlier = vm.core.pending_references;
        // SAFETY: as above.
        unsafe { pending_tail.write_ref(known::reference_offsets().discovered as usize, earlier.raw()) };
        vm.core.global_roots[Strength::Strong as usize].set(earlier, Some(head));
        *HAS_PENDING.lock() = true;
        PENDING_ADDED.notify_all();
    }
    satisfied
}
